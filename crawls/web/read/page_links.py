"""Finding the links in a page, as they are written. `crawls.web.links` resolves and judges them."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from crawls.web import file_types, urls
from crawls.web.links import Link

_PAGE_RELATIONS = frozenset({"next", "prev", "previous", "index", "contents", "search", "help"})
# A literal that is joined to something else is only the start of a URL.
_LITERAL = r"""\s*(?:'([^'\n]*)'|"([^"\n]*)")(?!\s*\+)"""
_NAVIGATION = re.compile(
    rf"(?:location(?:\.href)?\s*=|location\.(?:replace|assign)\s*\(|window\.(?:open|navigate)\s*\(){_LITERAL}"
)
# In a handler, sites pass the address to a function of their own, such as openWin('a.html').
_PAGE_ARGUMENT = re.compile(r"""[(,]\s*(['"])([^'"\s]+\.(?:s?html?|php|aspx?|jsp|do)(?:\?[^'"\s]*)?)\1\s*[,)]""", re.I)
_LOOKS_LIKE_URL = re.compile(r"(?:https?://|\.{0,2}/|\?\w+=)\S*$|\S+\.(?:s?html?|php|aspx?|jsp|do)(?:[?#]\S*)?$", re.I)
_FILE = re.compile(rf"\.(?:{'|'.join(file_types.DOCUMENT_EXTENSIONS)})|down|attach|file|upload", re.I)
_JUMPS = re.compile(r"location|open|jump|navigate", re.I)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""", re.I | re.S)
_JS_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")


def hrefs(tree: LexborHTMLParser) -> Iterator[str]:
    """Everything that a click could lead to, as written."""
    for href in {node.attrs.get("href"): None for node in tree.tags("a")}:
        if href and href.lstrip()[:11].lower() == "javascript:":
            yield from _handler_targets(href)
        elif href:
            yield href
    for node in tree.css("area,frame,iframe,link,script,select,[onclick]"):
        tag, attrs = node.tag, node.attrs
        if tag == "area" or (tag == "link" and _is_page_relation(attrs.sget("rel"), attrs.sget("type"))):
            yield attrs.sget("href")
        elif tag in ("frame", "iframe"):
            yield attrs.sget("src")
        elif tag == "script":
            yield from _script_targets(node.text())
        elif tag == "select":
            jumps = _JUMPS.search(attrs.sget("onchange"))
            values = (option.attrs.sget("value").strip() for option in node.css("option"))
            yield from (value for value in values if _LOOKS_LIKE_URL.match(value) or (jumps and "/" in value))
        yield from _handler_targets(attrs.sget("onclick"))


def _is_page_relation(rel: str, kind: str) -> bool:
    return kind in ("", "text/html") and not _PAGE_RELATIONS.isdisjoint(rel.lower().split())


def _script_targets(script: str) -> Iterator[str]:
    for match in _NAVIGATION.finditer(script):
        single_quoted, double_quoted = match.groups()
        literal = _JS_ESCAPE.sub(_unescaped, single_quoted or double_quoted or "")
        # Escaped halves of a surrogate pair become one character here.
        yield literal.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    four_digits, two_digits, character = escape.groups()
    return character or chr(int(four_digits or two_digits, 16))


def _handler_targets(handler: str) -> Iterator[str]:
    if handler:
        yield from _script_targets(handler)
        yield from (match[2] for match in _PAGE_ARGUMENT.finditer(handler))


def refresh_target(content: str) -> str:
    """The address in a Refresh header or meta tag, in whichever quotes."""
    match = _REFRESH.match(content)
    return next(filter(None, match.groups()), "") if match else ""


def labelled(found: list[Link], tree: LexborHTMLParser, base: str, encoding: str) -> list[Link]:
    """Give each link that may lead to a document its text, since the document may have no better name."""
    if not any(_may_be_file(link.url) for link in found):
        return found
    labels = {}
    for anchor in tree.tags("a"):
        href = anchor.attrs.sget("href")
        if _may_be_file(href):
            labels[urls.resolve(base, href, encoding)] = " ".join(anchor.text().split())[:200]
    return [link._replace(label=labels[link.url]) if link.url in labels else link for link in found]


def _may_be_file(url: str) -> bool:
    return ".htm" not in url and not url.endswith("/") and bool(_FILE.search(url))
