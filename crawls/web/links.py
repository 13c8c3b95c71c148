"""Finding a page's links, and judging each by its URL alone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from crawls.web import traps, urls
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

PATTERN_SECONDS = 0.1

_NOT_PAGES = frozenset(
    "7z aac apk avi avif bin bmp bz2 cab css deb dll dmg doc eot epub exe flac flv gif gz ico img iso jar jpeg "
    "jpg m4a m4v mkv mov mp3 mp4 mpeg mpg msi odp ods odt ogg ogv otf png ppt psd rar rm rmvb rpm svg svgz "
    "swf tar tgz tif tiff ttf wav webm webp whl wma wmv woff woff2 wps xls xz zip zst".split()
)
_PAGE_RELATIONS = frozenset({"next", "prev", "previous", "index", "contents", "search", "help"})
# A literal that is joined to something else is only the start of a URL.
_LITERAL = r"""\s*(?:'([^'\n]*)'|"([^"\n]*)")(?!\s*\+)"""
_NAVIGATION = re.compile(
    rf"(?:location(?:\.href)?\s*=|location\.(?:replace|assign)\s*\(|window\.(?:open|navigate)\s*\(){_LITERAL}"
)
# In a handler, sites pass the address to a function of their own, such as openWin('a.html').
_PAGE_ARGUMENT = re.compile(r"""[(,]\s*(['"])([^'"\s]+\.(?:s?html?|php|aspx?|jsp|do)(?:\?[^'"\s]*)?)\1\s*[,)]""", re.I)
_LOOKS_LIKE_URL = re.compile(r"(?:https?://|\.{0,2}/|\?\w+=)\S*$|\S+\.(?:s?html?|php|aspx?|jsp|do)(?:[?#]\S*)?$", re.I)
_FILE = re.compile(r"\.(?:pdf|docx|xlsx|pptx)|down|attach|file|upload", re.I)
_JUMPS = re.compile(r"location|open|jump|navigate", re.I)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""", re.I | re.S)
_JS_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")


@dataclass(frozen=True)
class LinkPolicy:
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    ignored_params: frozenset[str] = frozenset()
    max_url_length: int = 4096
    max_links: int = 50_000
    follow_traps: bool = False
    # Whether #/ and #! fragments are pages of their own.
    routes: bool = False
    ignore_robots: bool = False


class Via(NamedTuple):
    """The rule that chose a link, and the values that the link carries."""

    rule: int
    carried: dict[str, list[Any]]
    is_next_page: bool
    priority: int


class Link(NamedTuple):
    """With an `outcome`, the link is recorded but not fetched."""

    key: int
    url: str
    outcome: str = ""
    reason: str = ""
    via: Via | None = None
    # Its text, if it may lead to a document, which may have no better name.
    label: str = ""

    def __reduce__(self) -> tuple[Any, ...]:
        # Hundreds cross from a child for each page, and this spares each a call to a Python-level __new__.
        return tuple.__new__, (Link, tuple(self))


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
        literal = _JS_ESCAPE.sub(lambda m: m[3] or chr(int(m[1] or m[2], 16)), match[1] or match[2] or "")
        # Escaped halves of a surrogate pair become one character here.
        yield literal.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _handler_targets(handler: str) -> Iterator[str]:
    if handler:
        yield from _script_targets(handler)
        yield from (match[2] for match in _PAGE_ARGUMENT.finditer(handler))


def refresh_target(content: str) -> str:
    match = _REFRESH.match(content)
    return (match[1] or match[2] or match[3] or "") if match else ""


def resolve_all(base: str, written: Iterable[str], encoding: str, policy: LinkPolicy) -> list[Link]:
    """The distinct web links among `written`, in their order."""
    written = list(written)
    routes = (
        [href for href in dict.fromkeys(written) if urls.route_of(href)][: policy.max_links] if policy.routes else []
    )
    distinct = dict.fromkeys(href.partition("#")[0].strip(" \t\r\n\f") for href in written)
    distinct.pop("", None)
    if len(distinct) > policy.max_links:
        raise NoPage(Outcome.TOO_LARGE, Why.TOO_MANY_LINKS(limit=policy.max_links))
    # A folder's pages share most of their links, and these resolve alike for all of them.
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    root = base[: base.index("/", 8) + 1]
    cache = _cache(encoding, policy)
    found: dict[int, Link] = {}
    for href in distinct:
        if href[0] == "/" or href.startswith(("http://", "https://")):
            start = root
        else:
            start = base if href[0] <= " " or href[0] == "?" or ":" in href[:6] else folder
        if (start, href) not in cache:
            url = urls.resolve(start, href, encoding)
            cache[start, href] = judge(url, policy) if url else None
        if link := cache[start, href]:
            found.setdefault(link.key, link)
    for href in routes:
        if url := urls.resolve(base, href, encoding):
            link = judge(url + urls.route_of(href), policy)
            found.setdefault(link.key, link)
    if len(cache) > 30_000:
        cache.clear()
    return list(found.values())


def labelled(found: list[Link], tree: LexborHTMLParser, base: str, encoding: str) -> list[Link]:
    if not any(_may_be_file(link.url) for link in found):
        return found
    anchors = (node for node in tree.tags("a") if _may_be_file(node.attrs.sget("href")))
    labels = {urls.resolve(base, node.attrs.sget("href"), encoding): " ".join(node.text().split()) for node in anchors}
    return [link._replace(label=labels[link.url][:200]) if link.url in labels else link for link in found]


def _may_be_file(url: str) -> bool:
    return ".htm" not in url and not url.endswith("/") and bool(_FILE.search(url))


@lru_cache(maxsize=4)
def _cache(encoding: str, policy: LinkPolicy) -> dict[tuple[str, str], Link | None]:
    return {}


def judge(url: str, policy: LinkPolicy) -> Link:
    key = urls.request_key(url, policy.ignored_params)
    if len(url) > policy.max_url_length or url.index("/", 8) > 267:
        too_long = Why.URL_TOO_LONG(length=len(url), limit=policy.max_url_length)
        return Link(key, url[: policy.max_url_length], Outcome.TOO_LARGE, too_long)
    if reason := exclusion(url, policy.allow, policy.deny):
        return Link(key, url, Outcome.EXCLUDED, reason)
    name = url.rpartition("/")[2]
    extension = name.rpartition(".")[2].lower()
    # The extension is not sure in a wiki's "File:Map.png" or in "view?name=map.png".
    if "." in name and extension in _NOT_PAGES and "?" not in url and not re.search(":|%3A", name, re.I):
        return Link(key, url, Outcome.NOT_A_PAGE, Why.EXTENSION_NOT_DOWNLOADED(extension=extension))
    if not policy.follow_traps and (reason := traps.in_url(url)):
        return Link(key, url, Outcome.TRAP, reason)
    return Link(key, url)


def exclusion(url: str, allow: tuple[str, ...], deny: tuple[str, ...]) -> str:
    """Why these patterns keep the URL out, if they do."""
    if not (allow or deny):
        return ""
    # Unlike re, it can give up on a pattern that backtracks without end.
    import regex

    # People write 新闻 in a pattern, not %E6%96%B0%E9%97%BB.
    spellings = {url, urls.readable(url)}

    def matches(pattern: str) -> bool:
        return any(regex.search(pattern, spelling, timeout=PATTERN_SECONDS) for spelling in spellings)

    try:
        if denied := next(filter(matches, deny), None):
            return Why.DENIED(pattern=denied)
        if allow and not any(map(matches, allow)):
            return Why.NOT_ALLOWED()
    except TimeoutError:
        return Why.PATTERN_TOO_SLOW(seconds=PATTERN_SECONDS)
    return ""
