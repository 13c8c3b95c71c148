"""Finding the links in a page, as they are written. `crawls.web.links` resolves and judges them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from crawls.web import file_types, urls
from crawls.web.discovery import script_links
from crawls.web.links import Link

_PAGE_RELATIONS = frozenset({"next", "prev", "previous", "index", "contents", "search", "help"})
_LOOKS_LIKE_URL = re.compile(
    rf"(?:https?://|\.{{0,2}}/|\?\w+=)\S*$|\S+\.(?:{script_links.PAGE_EXTENSIONS})(?:[?#]\S*)?$", re.I
)
_FILE = re.compile(rf"\.(?:{'|'.join(file_types.DOCUMENT_EXTENSIONS)})|down|attach|file|upload", re.I)
_JUMPS = re.compile(r"location|open|jump|navigate", re.I)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""", re.I | re.S)
_DOCUMENT = re.compile(rf"\.(?:{'|'.join(file_types.DOCUMENT_EXTENSIONS)})(?:$|[?#])", re.I)
_VIEWER = re.compile(r"view|pdf|reader", re.I)
_VIEWED_FILE = re.compile(r"[?&](?:file|src|url|doc|pdf)=([^&#]+)", re.I)
_SIGN_OUT_LABEL = re.compile(
    r"\W*(?:(?:log|sign)[ -]?o(?:ut|ff)|(?:安全)?(?:退出|注销|登出)(?:登[录陆]|系统)?)\W*", re.I
)
_ASKS_FOR_A_CLICK = re.compile(r"点击|点此|下载|查看|预览|click|here|download|opens? in.*|\W", re.I)
_MEDIA_TYPE = re.compile(r"(?:image|video|audio)/|.*flash", re.I)
# The attribute in which a widespread system for universities names an article's PDF.
_PDF_ATTRIBUTE = "pdfsrc"
_DATA_ATTRIBUTES = ("data-href", "data-url", "data-link")


def hrefs(tree: LexborHTMLParser) -> Iterator[str]:
    """Everything that a click could lead to, and whatever the page embeds, as written."""
    for href in {node.attrs.get("href"): None for node in tree.tags("a")}:
        if href and href.lstrip()[:11].lower() == "javascript:":
            yield from script_links.handler_targets(href)
        elif href:
            yield href
    for node in tree.css(f"area,frame,iframe,embed,object,param,link,script,select,[onclick],[{_PDF_ATTRIBUTE}]"):
        tag, attrs = node.tag, node.attrs
        if tag == "area" or (tag == "link" and _is_page_relation(attrs.sget("rel"), attrs.sget("type"))):
            yield attrs.sget("href")
        elif tag in ("frame", "iframe"):
            yield attrs.sget("src") or attrs.sget("data-src")
        elif tag in ("embed", "object") and not _MEDIA_TYPE.match(attrs.sget("type")):
            yield attrs.sget("src") or attrs.sget("data")
        elif tag == "param" and _DOCUMENT.search(attrs.sget("value")):
            yield attrs.sget("value")
        elif tag == "script":
            yield from script_links.navigations(node.text())
        elif tag == "select":
            jumps = _JUMPS.search(attrs.sget("onchange"))
            values = (option.attrs.sget("value").strip() for option in node.css("option"))
            yield from (value for value in values if _LOOKS_LIKE_URL.match(value) or (jumps and "/" in value))
        yield attrs.sget(_PDF_ATTRIBUTE)
        yield from script_links.handler_targets(attrs.sget("onclick"))


def picture_sources(tree: LexborHTMLParser) -> Iterator[str]:
    return (picture.attrs.sget("data-src") or picture.attrs.sget("src") for picture in tree.tags("img"))


def in_data_attributes(tree: LexborHTMLParser) -> Iterator[str]:
    """Where a script may send a click on a row. What a button has there may be an action, so it is left alone."""
    for node in tree.css(",".join(f"[{name}]" for name in _DATA_ATTRIBUTES)):
        is_a_row = node.tag in ("tr", "li", "article") or len(node.text(strip=True)) > 8
        for value in map(node.attrs.sget, _DATA_ATTRIBUTES):
            if _DOCUMENT.search(value) or (is_a_row and node.tag != "button" and _LOOKS_LIKE_URL.match(value)):
                yield value


def sign_out_hrefs(tree: LexborHTMLParser) -> Iterator[str]:
    """Going by what the links say, since their addresses can be anything."""
    for anchor in tree.tags("a"):
        if _SIGN_OUT_LABEL.fullmatch(anchor.text(strip=True) or anchor.attrs.sget("title")):
            yield anchor.attrs.sget("href")
            yield from script_links.handler_targets(anchor.attrs.sget("onclick") + " " + anchor.attrs.sget("href"))


@lru_cache(maxsize=30_000)
def viewed_file(url: str) -> str | None:
    """The document that a viewer at this address shows, as in viewer.html?file=a.pdf."""
    if "?" not in url or not _VIEWER.search(url.partition("?")[0]):
        return None
    for escaped in _VIEWED_FILE.findall(url):
        # Only the escapes of ASCII are undone, since the others may be in any encoding.
        href = re.sub("%[2-7][0-9a-fA-F]", lambda escape: unquote(escape[0]), escaped)
        if _DOCUMENT.search(href) or href.startswith(("/", "http")):
            return urls.resolve(url, href)
    return None


def _is_page_relation(rel: str, kind: str) -> bool:
    return kind in ("", "text/html") and not _PAGE_RELATIONS.isdisjoint(rel.lower().split())


def refresh_target(content: str) -> str:
    """The address in a Refresh header or meta tag, in whichever quotes."""
    match = _REFRESH.match(content)
    return next(filter(None, match.groups()), "") if match else ""


def labelled(found: list[Link], tree: LexborHTMLParser, base: str, encoding: str) -> list[Link]:
    """Give each link that may lead to a document its text, since the document may have no better name."""
    if not any(_may_be_file(link.url) for link in found):
        return found
    labels: dict[str | None, str] = {}
    for anchor in tree.tags("a"):
        href = anchor.attrs.sget("href")
        if _may_be_file(href):
            url = urls.resolve(base, href, encoding)
            # A file often has two links, of which one is an icon or says only "download".
            names = (labels.get(url, ""), anchor.text(), anchor.attrs.sget("title"), anchor.attrs.sget("download"))
            labels[url] = max((" ".join(name.split())[:200] for name in names), key=_how_telling)
    return [link._replace(label=labels[link.url]) if link.url in labels else link for link in found]


def _how_telling(label: str) -> int:
    return len(_ASKS_FOR_A_CLICK.sub("", label))


def _may_be_file(url: str) -> bool:
    return ".htm" not in url and not url.endswith("/") and bool(_FILE.search(url))
