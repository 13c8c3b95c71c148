"""The text that a visitor sees on a page."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

# Han, kana and their punctuation: scripts that put no space between words.
UNSPACED = "\u2e80-\u312f\u31a0-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff9f\U00020000-\U0003347f"

BLOCKS = (
    "address article aside blockquote br button caption center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr img input legend li listing main marquee menu nav ol "
    "optgroup option p plaintext pre search section select summary table td text textarea th tr ul xmp"
).split()
# Ruling out the commonest tags first, and choosing by first letter, makes it three times as fast.
_BLOCK_NAME = "|".join(
    f"[{letter}{letter.upper()}](?i:{'|'.join(name[1:] for name in names)})"
    for letter, names in groupby(BLOCKS, key=lambda name: name[0])
)
_BEFORE_BLOCK = re.compile(rf"<(?!span|/span|a |/a>)(?=/?+(?:{_BLOCK_NAME})[\s/>])", re.A)
# Control characters that mark, in the tree's text, where blocks meet and where menus are.
_BREAK = "\f"
_MENU_START, _MENU_END = "\x01", "\x02"

UNSEEN = "script,style,title,desc,metadata,iframe,noframes,noembed,audio,video,canvas,datalist,rp,annotation"
_REMOVED = frozenset([*UNSEEN.split(","), "rt"])
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_MENU_ROLES = frozenset({"navigation", "banner", "contentinfo", "search", "menu", "menubar"})
_MENU_NAME = re.compile(
    r"(?:(?:site|main|top|page|left|right|side|sub|global|doc)[-_]?)?"
    r"(?:nav(?:bar|igation|header|footer)?|menu|sidebar|breadcrumbs?|footer|foot|copyright|toc)",
    re.I,
)
_DISPLAY_NONE = re.compile(r"display\s*:\s*none", re.I)
_INVISIBLE_CHARS = "\x00\x03-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff"
_INVISIBLE = re.compile(f"[{_INVISIBLE_CHARS}]")
# A line break between two Chinese characters, and the spaces before one.
_WRAP = re.compile(rf"\n(?<=[{UNSPACED}]\n)[ \t\r\n]*(?=[{UNSPACED}])")
_SPACE_BEFORE_WRAP = re.compile(rf"[ \t\r](?<=[{UNSPACED}].)[ \t\r]*+\n")
_INVISIBLE_OR_UNSPACED = re.compile(f"[{_INVISIBLE_CHARS}{UNSPACED}]")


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
    remove_unseen(tree)
    return remaining_text(tree)


def remaining_text(tree: LexborHTMLParser) -> Text:
    """As `visible_text`, after `remove_unseen`."""
    body = tree.body
    if body is None:
        return Text("", [], [])
    # Each selection walks the whole tree, so there is only one.
    headings, preformatted = [], []
    for node in body.css("h1,h2,h3,h4,h5,h6,pre,nav,aside,footer,header,div,ul,table"):
        tag = node.tag or ""
        if tag == "pre":
            preformatted.append(node)
        elif tag in _HEADINGS:
            headings.append(one_line(node.text()))
        elif _is_menu(node):
            node.insert_before(_MENU_START)
            node.insert_after(_MENU_END)
    for node in reversed(preformatted):
        node.replace_with(node.text().replace("\n", _BREAK))
    whole, menus = _lines_and_menus(body.text())
    return Text(whole, menus, [heading for heading in headings if heading])


def remove(nodes: Iterable[LexborNode]) -> None:
    """Take these out of their tree. A selector may fit the whole page, but that is never what is meant."""
    for node in nodes:
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)


def remove_unseen(tree: LexborHTMLParser) -> None:
    body = tree.body
    if body is None:
        return
    for node in body.css(f"{UNSEEN},rt,[hidden],[style*=none]"):
        if node.tag == "rt":
            # Left in place, a ruby annotation would split the word that it explains.
            body.insert_child(_BREAK + node.text())
        if node.tag in _REMOVED or _is_hidden(node):
            node.decompose(recursive=False)


def plain_text(source: str) -> Text:
    without_marks = source.replace(_MENU_START, "").replace(_MENU_END, "")
    return Text(_lines(without_marks.replace("\n", _BREAK)), menus=[], headings=[])


def one_line(raw: str) -> str:
    without_marks = raw.replace(_MENU_START, " ").replace(_MENU_END, " ")
    return " ".join(unwrapped(without_marks).split())


def split_menus(whole: str, menus: list[tuple[int, int]]) -> tuple[str, str]:
    """The content, and the rest."""
    content, rest = [], []
    content_start = 0
    for menu_start, menu_end in menus:
        content.append(whole[content_start:menu_start])
        rest.append(whole[menu_start:menu_end])
        content_start = menu_end
    content.append(whole[content_start:])
    return "".join(content), "".join(rest)


def _is_hidden(node: LexborNode) -> bool:
    attrs = node.attrs
    hidden = attrs.get("hidden", "until-found") != "until-found" or _DISPLAY_NONE.search(attrs.sget("style"))
    # A hidden part with an id is a tab or a folded section that a click opens.
    return bool(hidden) and node.tag != "body" and "id" not in attrs and attrs.get("role") != "tabpanel"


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


def _lines_and_menus(raw: str) -> tuple[str, list[tuple[int, int]]]:
    """From a tree's text with its marks, the `whole` and the `menus` of a Text."""
    # Splitting at NULs keeps each mark as a piece of its own.
    separated = raw.replace(_MENU_START, f"\0{_MENU_START}\0").replace(_MENU_END, f"\0{_MENU_END}\0")
    pieces: list[str] = []
    menus: list[tuple[int, int]] = []
    open_menus = end = 0
    last_menu_end = None
    for piece in separated.split("\0"):
        if piece == _MENU_START:
            open_menus += 1
        elif piece == _MENU_END:
            open_menus = max(0, open_menus - 1)
        elif lines := _lines(piece):
            pieces.append(lines)
            start = end
            end += len(lines) + 1  # with the line break after it
            if open_menus:
                # Menus that touch become one.
                if start == last_menu_end:
                    start, _ = menus.pop()
                menus.append((start, end))
                last_menu_end = end
    return "\n".join(pieces), menus


def is_plain(raw: str) -> bool:
    """Whether it has neither invisible characters nor those of Chinese or Japanese."""
    return not _INVISIBLE_OR_UNSPACED.search(raw)


def unwrapped(raw: str) -> str:
    """Without invisible characters, and without the line breaks that the source has inside Chinese sentences."""
    if is_plain(raw):
        return raw
    visible = _INVISIBLE.sub("", raw)
    trimmed = _SPACE_BEFORE_WRAP.sub("\n", visible)
    return _WRAP.sub("", trimmed)


def _lines(raw: str) -> str:
    lines = [" ".join(block.split()) for block in unwrapped(raw).split(_BREAK)]
    return "\n".join(filter(None, lines))
