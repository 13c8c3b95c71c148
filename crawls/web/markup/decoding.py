"""From a page's bytes to its text, as a browser decodes it."""

from w3lib.encoding import html_body_declared_encoding, html_to_unicode

# w3lib's parser panics if a page ends in just these characters.
_FATAL_END = "<meta"


def decode(content_type: str | None, body: bytes, url: str | None = None) -> tuple[str, str]:
    """The name of the encoding, and the text."""
    if body[-len(_FATAL_END) :].lower() == _FATAL_END.encode():
        body += b" "
    return html_to_unicode(content_type, body, url=url)


def declared_encoding(html: str) -> str:
    """For a stored page, whose bytes and headers are gone."""
    return html_body_declared_encoding(html + " ") or "utf-8"
