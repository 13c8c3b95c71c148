"""The name under which a server hands out a file."""

from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from urllib.parse import unquote_to_bytes

from crawls.web import names, urls
from crawls.web.markup import decoding


def name_of(url: str, disposition: str) -> str:
    """The name that a browser would save it under."""
    return (file_name(disposition) if disposition else "") or urls.file_name(url)


def file_name(disposition: str) -> str:
    """The name in a Content-Disposition header, which is given as Latin-1."""
    message = Message()
    message["Content-Disposition"] = disposition
    given = [value for key, value in message.get_params([], "Content-Disposition") if key == "filename"]
    for name in given:
        # The form filename*=, which names its encoding.
        if isinstance(name, tuple):
            charset, _language, written = name
            return decoding.decode(f"text/plain; charset={charset}", written.encode("latin-1", "replace"))[1]
    if not given:
        return ""
    return _from_mail_header(given[0]) or names.decode(unquote_to_bytes(given[0].encode("latin-1", "replace")))


def _from_mail_header(written: str) -> str:
    """The form =?GBK?B?…?= of RFC 2047, which Java's servers send. It is empty for any other."""
    try:
        parts = decode_header(written) if "=?" in written else []
    except HeaderParseError:
        return ""
    return "".join(
        part if isinstance(part, str) else decoding.decode(f"text/plain; charset={charset}", part)[1]
        for part, charset in parts
    )
