"""Reading sitemaps and feeds, as leniently as they are written."""

import re
import warnings
import zlib

from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

# The sitemap protocol's own limit.
MAX_BYTES = 50 * 1024 * 1024

_PROLOGUE = r"\s*(?:<\?.*?\?>\s*|<!.*?>\s*)*+"
_ROOT = re.compile(_PROLOGUE + r"<(?:\w+:)?(urlset|sitemapindex|rss|feed|rdf)[\s>]", re.I | re.S)
_FEED_ITEM = re.compile(r"^(?:\w+:)?(?:item|entry)$", re.I)
_LOCATION = re.compile(r"^(?!image|video)(?:\w+:)?loc$", re.I)
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)", re.S)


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


def entries(source: str) -> tuple[list[str], list[str]] | None:
    """The pages and the further sitemaps that `source` lists, or None if it is no sitemap or feed."""
    root = _ROOT.match(source[:4096])
    if root is None:
        lines = [line.strip() for line in source.splitlines() if line.strip()]
        listed = [line for line in lines if re.fullmatch(r"https?://\S+", line, re.I)]
        return (listed, []) if len(listed) > len(lines) / 2 else None

    # Imported here because it takes longer to load than a hundred pages take to read.
    from bs4 import BeautifulSoup
    from bs4.filter import SoupStrainer

    # The XML parser would drop a bare "&" and the name after it from a URL.
    without_prologue = source[source.rindex("<", 0, root.start(1)) :]
    xml = _BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", without_prologue)
    kind = root[1].lower()
    is_feed = kind in ("rss", "feed", "rdf")
    wanted = SoupStrainer(_FEED_ITEM if is_feed else _LOCATION)
    with warnings.catch_warnings(action="ignore"):
        soup = BeautifulSoup(xml, "xml", parse_only=wanted)
    if not is_feed:
        locations = [loc.get_text().strip() for loc in soup.find_all(True, recursive=False)]
        return ([], locations) if kind == "sitemapindex" else (locations, [])
    pages = []
    for item in soup.find_all(True, recursive=False):
        links = [link for link in item.find_all("link") if link.get("rel", "alternate") == "alternate"]
        guids = [guid for guid in item.find_all("guid") if guid.get_text().strip().startswith("http")]
        pages += [str(link.get("href") or link.get_text()).strip() for link in links or guids]
    return pages, []
