"""The text that a visitor sees on a page."""

import re
from dataclasses import dataclass
from functools import lru_cache

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

# Han, kana and their punctuation: scripts that put no space between words.
UNSPACED = "\u2e80-\u312f\u31a0-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff9f\U00020000-\U0003347f"

BLOCKS = (
    "address article aside blockquote br button caption center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr img input legend li listing main marquee menu nav ol "
    "optgroup option p plaintext pre search section select summary table td text textarea th tr ul xmp"
).split()
_BEFORE_BLOCK = re.compile(rf"<(?=/?(?:{'|'.join(BLOCKS)})[\s/>])", re.I | re.A)
_BREAK = "\f"
_MENU_START, _MENU_END = "\x01", "\x02"

UNSEEN = "script,style,title,desc,metadata,iframe,noframes,noembed,audio,video,canvas,datalist,rp,annotation"
_HIDDEN = "[hidden],[style*=none]"
_MENUS = "nav,aside,footer,header,div,ul,table"
_MENU_ROLES = frozenset({"navigation", "banner", "contentinfo", "search", "menu", "menubar"})
_MENU_NAME = re.compile(
    r"(?:(?:site|main|top|page|left|right|side|sub|global|doc)[-_]?)?"
    r"(?:nav(?:bar|igation|header|footer)?|menu|sidebar|breadcrumbs?|footer|foot|copyright|toc)",
    re.I,
)
_DISPLAY_NONE = re.compile(r"display\s*:\s*none", re.I)
_INVISIBLE = re.compile("[\x00\x03-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff]")
_WRAP = re.compile(rf"\n(?<=[{UNSPACED}]\n)[ \t\r\n]*(?=[{UNSPACED}])")
_SPACE_BEFORE_WRAP = re.compile(rf"(?<=[{UNSPACED}])[ \t\r]+\n")
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass(frozen=True)
class Text:
    """`whole` has one line for each block. `menus` lists the (start, end) spans of it that are not content."""

    whole: str
    menus: list[tuple[int, int]]
    headings: list[str]


def parse(html: str) -> LexborHTMLParser:
    """Parse a page, with a form feed before every tag of a block.

    A form feed is white space to the parser, so the tree stays as it was, and its text then shows
    where blocks meet. That takes a tenth of the time that finding the blocks in the tree does.
    """
    marked = _BEFORE_BLOCK.sub(_BREAK + "<", html.replace(_BREAK, " "))
    return LexborHTMLParser(marked, options=LexborDocumentOptions.WO_EVENTS)


def visible_text(tree: LexborHTMLParser) -> Text:
    """Takes apart a tree that `parse` made, so read everything else from it first."""
    body = tree.body
    if body is None:
        return Text("", [], [])
    for node in body.css(UNSEEN):
        node.decompose(recursive=False)
    _drop_hidden(body)
    # Left in place, a reading would split the word that it explains.
    for node in body.css("rt"):
        body.insert_child(_BREAK + node.text())
        node.decompose(recursive=False)
    headings = [one_line(node.text()) for node in body.css("h1,h2,h3,h4,h5,h6")]
    for node in body.css("pre"):
        node.replace_with(node.text().replace("\n", _BREAK))
    for node in body.css(_MENUS):
        if _is_menu(node):
            node.insert_before(_MENU_START)
            node.insert_after(_MENU_END)
    whole, menus = _join(body.text())
    return Text(whole, menus, [heading for heading in headings if heading])


def plain_text(source: str) -> Text:
    return Text(_lines(re.sub("[\x01\x02]", "", source).replace("\n", _BREAK)), [], [])


def one_line(raw: str) -> str:
    return _lines(re.sub("[\x01\x02\f]", " ", raw))


def split_menus(whole: str, menus: list[tuple[int, int]]) -> tuple[str, str]:
    """The content, and the rest."""
    edges = [0, *(edge for span in menus for edge in span), len(whole)]
    pieces = [whole[start:end] for start, end in zip(edges, edges[1:], strict=False)]
    return "".join(pieces[::2]), "".join(pieces[1::2])


def _drop_hidden(body: LexborNode) -> None:
    for node in body.css(_HIDDEN):
        attrs = node.attrs
        hidden = attrs.get("hidden", "until-found") != "until-found" or _DISPLAY_NONE.search(attrs.sget("style"))
        # A hidden part with an id is a tab or a folded section that a click opens.
        if hidden and node.tag != "body" and "id" not in attrs and attrs.get("role") != "tabpanel":
            node.decompose(recursive=False)


def _is_menu(node: LexborNode) -> bool:
    tag = node.tag
    if tag in ("nav", "footer"):
        return True
    if tag in ("header", "aside"):
        return node.parent is not None and node.parent.tag == "body"
    attrs = node.attributes
    return attrs.get("role") in _MENU_ROLES or _names_a_menu(attrs.get("class")) or _names_a_menu(attrs.get("id"))


@lru_cache(maxsize=4096)
def _names_a_menu(names: str | None) -> bool:
    return any(_MENU_NAME.fullmatch(name) for name in (names or "").split())


def _join(raw: str) -> tuple[str, list[tuple[int, int]]]:
    pieces: list[str] = []
    menus: list[tuple[int, int]] = []
    nesting = length = 0
    for piece in re.split(f"([{_MENU_START}{_MENU_END}])", raw):
        if piece == _MENU_START:
            nesting += 1
        elif piece == _MENU_END:
            nesting = max(0, nesting - 1)
        elif lines := _lines(piece):
            pieces.append(lines)
            start, length = length, length + len(lines) + 1
            if nesting:
                menus.append((menus.pop()[0] if menus and menus[-1][1] == start else start, length))
    return "\n".join(pieces), menus


def unwrapped(raw: str) -> str:
    """Without invisible characters, and without the line breaks that the source has inside Chinese sentences."""
    raw = _INVISIBLE.sub("", raw)
    if not raw.isascii() and _HAS_UNSPACED.search(raw):
        return _WRAP.sub("", _SPACE_BEFORE_WRAP.sub("\n", raw))
    return raw


def _lines(raw: str) -> str:
    return "\n".join(filter(None, [" ".join(block.split()) for block in unwrapped(raw).split(_BREAK)]))
