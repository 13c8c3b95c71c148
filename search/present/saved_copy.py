"""A stored page, written anew from a short list of harmless tags, with a query's words marked.

Nothing of the page's own markup is passed on: every tag and attribute here is made by this module.
It runs in a child process, like all parsing.
"""

import re
from collections.abc import Iterator
from html import escape

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement

from crawls.web import urls
from crawls.web.read import text
from search.present.highlight import Highlighter
from search.query import syntax

_BLOCKS = frozenset(
    "blockquote br caption dd div dl dt h1 h2 h3 h4 h5 h6 hr li ol p pre table tbody td tfoot th thead tr ul".split()
)
_INLINE = frozenset("a b code del em i ins kbd s samp small strong sub sup tt u var".split())
_DROPPED = frozenset({"head", "template", *text.UNSEEN.split(",")})
MOST_MARKS = 5000


def render(html: str, url: str, query: syntax.Query) -> str:
    # lexbor first, so that the tree is the one a browser would build from sloppy markup.
    soup = BeautifulSoup((text.parse(html).html or "").replace("\f", ""), "html.parser")
    base = soup.find("base", href=True)
    pieces = list(_pieces(soup, (base and urls.resolve(url, str(base["href"]))) or url))
    # Words are found in the whole text, since one may run across inline tags.
    spans = Highlighter(query).mark("".join(seen for _, seen in pieces), partial=True).spans[:MOST_MARKS]
    written, at, anchor = [], 0, ' id="match"'
    spans.reverse()
    for markup, seen in pieces:
        start, end = at, at + len(seen)
        while not markup and spans and spans[-1][0] < end:
            first, last = max(spans[-1][0], at), min(max(spans[-1][1], at), end)
            if first < last:
                marked = escape(seen[first - start : last - start])
                written += [escape(seen[at - start : first - start]), f"<mark{anchor}>{marked}</mark>"]
                at, anchor = last, ""
            if spans[-1][1] > end:
                break
            spans.pop()
        written.append(markup or escape(seen[at - start :]))
        at = end
    return "".join(written)


def _pieces(soup: BeautifulSoup, base: str) -> Iterator[tuple[str, str]]:
    """Markup, if any, and the text that a visitor would see for it. No recursion: old pages nest thousands deep."""
    stack: list[PageElement | tuple[str, str]] = [soup]
    while stack:
        node = stack.pop()
        if isinstance(node, tuple):
            yield node
        elif type(node) is NavigableString:
            yield "", text.unwrapped(node)
        elif isinstance(node, Tag) and node.name not in _DROPPED:
            name = node.name if node.name in _BLOCKS | _INLINE else "div" if node.name in text.BLOCKS else ""
            if node.name == "img":
                yield "", f" {node.get('alt', '')} "
            elif name:
                gap = "\n" if name in _BLOCKS else ""
                yield f"<{name}{_attributes(node, base)}>", gap
                if name not in ("br", "hr"):
                    stack.append((f"</{name}>", gap))
            stack += reversed(node.contents)


def _attributes(tag: Tag, base: str) -> str:
    if tag.name == "a" and tag.get("href") and (url := urls.resolve(base, str(tag["href"]))):
        return f' href="{escape(url)}" rel="noreferrer"'
    spans = (name for name in ("colspan", "rowspan") if re.fullmatch("[0-9]{1,3}", str(tag.get(name))))
    return "".join(f' {name}="{tag[name]}"' for name in spans)
