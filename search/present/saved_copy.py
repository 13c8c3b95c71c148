"""A stored page, written anew from a short list of harmless tags, with a query's words marked.

Nothing of the page's own markup is passed on: every tag and attribute here is made by this module.
It runs in a child process, like all parsing.
"""

import re
from collections import deque
from collections.abc import Iterator
from html import escape

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement

from crawls.web import urls
from crawls.web.markup import text
from search.present.highlight import Highlighter, Span
from search.query import syntax

_BLOCKS = frozenset(
    "blockquote br caption dd div dl dt h1 h2 h3 h4 h5 h6 hr li ol p pre table tbody td tfoot th thead tr ul".split()
)
_INLINE = frozenset("a b code del em i ins kbd s samp small strong sub sup tt u var".split())
_DROPPED = frozenset({"head", "template", *text.UNSEEN.split(",")})
MOST_MARKS = 5000
_MOST_TRIED = 200
_NEAR_THE_ANCHOR = 20_000
# The parser gives attributes in lower case, so no page can have this one.
_OPENS_HERE = "OPENS"
_OPENING = ("<span></span>", "")


def render(html: str, url: str, query: syntax.Query, article: str = "", anchor: str = "") -> str:
    """It opens at the first mark after the `anchor`, or else at the first in the `article`, or else at the first."""
    # lexbor first, so that the tree is the one a browser would build from sloppy markup.
    soup = BeautifulSoup((text.parse(html).html or "").replace("\f", ""), "html.parser")
    base = soup.find("base", href=True)
    base_url = urls.resolve(url, str(base["href"])) if base else None
    target = (soup.find(id=anchor) or soup.find("a", attrs={"name": anchor})) if anchor else None
    if target:
        target.insert_before(soup.new_tag("a", attrs={_OPENS_HERE: ""}))
    pieces = list(_pieces(soup, base_url or url))
    # Words are found in the whole text, since one may run across inline tags.
    whole_text = "".join(seen for _markup, seen in pieces)
    spans = Highlighter(query).mark(whole_text, partial=True).spans
    if _OPENING not in pieces:
        return _with_marks(pieces, spans[:MOST_MARKS], _first_in_article(pieces, spans[:MOST_MARKS], article))
    place = pieces.index(_OPENING)
    opens_at = sum(len(seen) for _markup, seen in pieces[:place])
    before = [span for span in spans if span[0] < opens_at]
    after = spans[len(before) :][: MOST_MARKS // 2]
    if not after or after[0][0] > opens_at + _NEAR_THE_ANCHOR:
        # It was found by its meaning.
        pieces[place] = '<span id="match"></span>', ""
        opens_at = len(whole_text)
    return _with_marks(pieces, before[-MOST_MARKS // 2 :] + after, opens_at)


def _first_in_article(pieces: list[tuple[str, str]], spans: list[Span], article: str) -> int:
    """Where the first of the spans starts that is in the article; 0 if none is."""
    without_spaces = "".join(article.split())
    starts = deque(start for start, _end in spans[:_MOST_TRIED])
    block = ""
    block_is_a_link = False
    at = 0
    for markup, seen in [*pieces, ("end", "\n")]:
        at += len(seen)
        if not markup:
            block += seen
        elif markup.startswith("<a ") and not block.strip():
            block_is_a_link = True
        elif seen:
            inside = []
            while starts and starts[0] < at:
                inside.append(starts.popleft())
            # A link is the same words in a menu, as in a box of the latest posts.
            if inside and not block_is_a_link and "".join(block.split()) in without_spaces:
                return inside[0]
            block = ""
            block_is_a_link = False
    return 0


def _with_marks(pieces: list[tuple[str, str]], spans: list[Span], opens_at: int) -> str:
    """A span that runs across tags gets a mark in each piece of text."""
    waiting = deque(spans)
    written = []
    # How far into the whole text the writing has come.
    at = 0
    # Links to the copy lead to the mark with an id.
    has_anchor = False
    for markup, seen in pieces:
        start, end = at, at + len(seen)
        while not markup and waiting and waiting[0][0] < end:
            span_start, span_end = waiting[0]
            first = max(span_start, at)
            last = min(span_end, end)
            if first < last:
                anchor = ' id="match"' if first >= opens_at and not has_anchor else ""
                has_anchor = has_anchor or bool(anchor)
                marked = escape(seen[first - start : last - start])
                written += [escape(seen[at - start : first - start]), f"<mark{anchor}>{marked}</mark>"]
                at = last
            if span_end > end:
                break
            waiting.popleft()
        written.append(markup or escape(seen[at - start :]))
        at = end
    return "".join(written)


def _pieces(soup: BeautifulSoup, base: str) -> Iterator[tuple[str, str]]:
    """Markup, if any, and the text that a visitor would see for it. No recursion: old pages nest thousands deep."""
    preformatted = {id(string) for pre in soup.select("pre:not(pre pre)") for string in pre.strings}
    stack: list[PageElement | tuple[str, str]] = [soup]
    while stack:
        node = stack.pop()
        if isinstance(node, tuple):
            yield node
        elif type(node) is NavigableString:
            yield "", str(node) if id(node) in preformatted else text.unwrapped(node)
        elif isinstance(node, Tag) and node.name not in _DROPPED:
            name = _harmless_name(node)
            if node.has_attr(_OPENS_HERE):
                yield _OPENING
            elif node.name == "img":
                yield "", f" {node.get('alt', '')} "
            elif name:
                gap = "\n" if name in _BLOCKS else ""
                yield f"<{name}{_attributes(node, base)}>", gap
                if name not in ("br", "hr"):
                    stack.append((f"</{name}>", gap))
            stack += reversed(node.contents)


def _harmless_name(tag: Tag) -> str:
    """It is empty for a tag of which only the content is kept."""
    if tag.name in _BLOCKS or tag.name in _INLINE:
        return tag.name
    return "div" if tag.name in text.BLOCKS else ""


def _attributes(tag: Tag, base: str) -> str:
    if tag.name == "a" and tag.get("href") and (url := urls.resolve(base, str(tag["href"]))):
        return f' href="{escape(url)}" rel="noreferrer"'
    spans = (name for name in ("colspan", "rowspan") if re.fullmatch("[0-9]{1,3}", str(tag.get(name))))
    return "".join(f' {name}="{tag[name]}"' for name in spans)
