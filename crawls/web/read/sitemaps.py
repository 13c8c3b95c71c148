"""Reading sitemaps and feeds, as leniently as they are written."""

import html
import re
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from crawls.web import file_types, urls
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

if TYPE_CHECKING:
    from lxml.etree import _Element

# The sitemap protocol's own limit.
MAX_BYTES = 50 * 1024 * 1024
# The protocol allows 50,000, but sites that list all their pages in one file do not count them.
MAX_URLS = 200_000

_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_ATOM = "{http://www.w3.org/2005/Atom}"
# Feeds put raw HTML in these, which would break the tree around the links.
_FREE_TEXT = re.compile(
    r"<((?:\w+:)?(?:title|subtitle|description|summary|content|encoded))(?:\s[^<>]*)?(?<!/)>.*?</\1\s*>", re.S
)
_BARE_LESS_THAN = re.compile(r"<(?![A-Za-z_/!?])")
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
# The parser drops a bare "&" with the name after it, and after any error all entities. So it gets to see none.
_AMPERSAND = "\ue000"
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);")


def unpack(body: bytes) -> bytes:
    """A sitemap is gzip or not whatever its name and headers say."""
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_BYTES + 1)
    except zlib.error as error:
        raise NoPage(Outcome.ERROR, Why.SITEMAP_DAMAGED()) from error
    if len(body) > MAX_BYTES:
        raise NoPage(Outcome.TOO_LARGE, Why.SITEMAP_TOO_LARGE())
    return body


def entries(source: str, url: str = "") -> tuple[list[str], list[str]] | None:
    """The pages and the further sitemaps that `source` lists, or None if it is no sitemap or feed."""
    start = file_types.SITEMAP_ROOT.match(source[:4096])
    if start is None:
        lines = [line.strip() for line in source.splitlines() if line.strip()]
        listed = [line for line in lines if re.fullmatch(r"https?://\S+", line, re.I)]
        return (listed, []) if len(listed) > len(lines) / 2 else None
    root = _parse(source[source.rindex("<", 0, start.start(1)) :])
    if root is None:
        return [], []
    match start[1].lower():
        case "urlset":
            return _locations(root), []
        case "sitemapindex":
            return [], _locations(root)
        case _:
            return list(_feed_links(root, url)), []


def _parse(xml: str) -> "_Element | None":
    # Imported here because it takes longer to load than a hundred pages take to read.
    from lxml import etree

    xml = _FREE_TEXT.sub("", xml)
    xml = _BARE_LESS_THAN.sub("", _CONTROL_CHARACTER.sub("", xml)).replace("&", _AMPERSAND)
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(xml.encode(errors="replace"), parser)


def _locations(root: "_Element") -> list[str]:
    """Pictures and videos have a `loc` too, in a namespace of their own."""
    namespaces = {_namespace(root), ""}
    found = (each for each in root.iter() if _name(each) == "loc" and _namespace(each) in namespaces)
    return [_written(each.text) for each in found]


def _feed_links(root: "_Element", url: str) -> Iterator[str]:
    for item in root.iter():
        if _name(item) not in ("item", "entry"):
            continue
        own = [child for child in item if _namespace(child) in (_namespace(item), _ATOM)]
        links = [child for child in own if _name(child) == "link" and child.get("rel", "alternate") == "alternate"]
        links = [link for link in links if _written(link.get("href") or link.text)]
        guids = [child for child in own if _name(child) == "guid" and _written(child.text).startswith("http")]
        for link in links or guids:
            yield _under_bases(link, _written(link.get("href") or link.text), url)


def _under_bases(link: "_Element", href: str, url: str) -> str:
    bases = [_written(each.get(_XML_BASE)) for each in (link, *link.iterancestors()) if each.get(_XML_BASE)]
    if not bases:
        return href
    for base in reversed(bases):
        url = urls.resolve(url or base, base) or url
    return urls.resolve(url, href) or href


def _name(element: "_Element") -> str:
    """A prefix that was never declared stays a part of the name."""
    return str(element.tag).rpartition("}")[2].lower()


def _namespace(element: "_Element") -> str:
    namespace, brace, _name = str(element.tag).rpartition("}")
    return namespace + brace


def _written(text: str | None) -> str:
    with_entities = (text or "").replace(_AMPERSAND, "&")
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), with_entities).strip()
