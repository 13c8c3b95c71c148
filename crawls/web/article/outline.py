"""A page as lines of text, and the boxes that hold them. Judging these is much faster than walking the tree."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawls.web.markup import text

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

# A paragraph is only a line, unless it has a name that may tell what it is.
# Ruling out the commonest tags first makes the selector twice as fast.
_BOXES = (
    ":not(span,a,code):is(article,aside,blockquote,button,center,details,div,dl,figcaption,figure,footer,form,"
    "h1,h2,h3,h4,h5,h6,header,main,nav,ol,p[class],p[id],pre,section,select,table,td,th,ul)"
)
# Characters that are put into the tree, so that its text shows where the boxes and the links are.
_OPEN, _CLOSE, _LINK_START, _LINK_END = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_ALL_MARKS = _OPEN + _CLOSE + _LINK_START + _LINK_END
MARKS = re.compile(f"[{_ALL_MARKS}]")
_WIDE = re.compile(f"[{text.UNSPACED}]+")
_LOWER_CASE_WORD = re.compile(r" [a-z]{2,}\b")
_NOT_A_LETTER = re.compile("[^A-Za-z]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(eq=False, slots=True)
class Box:
    node: LexborNode
    tag: str
    parent: "Box | None"
    # The numbers of its first line, and of the line after its last.
    start: int
    end: int = 0
    _names: str | None = None

    @property
    def names(self) -> str:
        """Its classes, id, role and itemprop, in lower case and with camelCase as camel-case."""
        if self._names is None:
            get = self.node.attributes.get
            own_id = get("id")
            if own_id and self._has_an_id_only_as_an_anchor(own_id):
                own_id = None
            self._names = _as_names(get("class"), own_id, get("role"), get("itemprop"))
        return self._names

    def _has_an_id_only_as_an_anchor(self, own_id: str) -> bool:
        """A manual makes ids from its headings, so "more-on-lists" and "cookies" are what its sections are about."""
        if self.tag in HEADINGS:
            return _NOT_A_LETTER.sub("", own_id).lower() == _NOT_A_LETTER.sub("", self.node.text()).lower()
        return _is_a_plain_section(self.node) and _is_a_plain_section(self.node.parent)

    def holds(self, line_number: int) -> bool:
        return self.start <= line_number < self.end


def _is_a_plain_section(node: LexborNode | None) -> bool:
    if node is None or node.tag not in ("section", "div") or "id" not in node.attrs:
        return False
    return node.attrs.sget("class") == ("" if node.tag == "section" else "section")


@lru_cache(maxsize=8192)
def _as_names(*attributes: str | None) -> str:
    return _CAMEL_CASE.sub("-", " ".join(each or "" for each in attributes)).lower()


@dataclass(slots=True)
class Line:
    text: str
    # The innermost one.
    box: Box
    # In letters. A Chinese character says about as much as three.
    length: int
    # How much of it is the text of links, from 0 to 1.
    linked: float
    # The links that start in it.
    links: Sequence[LexborNode]


@dataclass
class Outline:
    lines: list[Line] = field(default_factory=list)
    # In the order of the page, so each comes before those inside it. The first is the body.
    boxes: list[Box] = field(default_factory=list)


def of(tree: LexborHTMLParser, also_boxes: Sequence[LexborNode] = ()) -> Outline:
    """Of a tree that `text.parse` made, without its hidden parts. It leaves `MARKS` in the tree."""
    if tree.body is None:
        return Outline()
    seen = tree.body.text()
    if any(mark in seen for mark in _ALL_MARKS):
        _remove_marks(tree.body)
    nodes = tree.body.css(_BOXES)
    if also_boxes:
        wanted = {node.mem_id for node in (*nodes, *also_boxes)}
        nodes = [node for node in tree.body.css("*") if node.mem_id in wanted and node.tag != "body"]
    for node in nodes:
        node.insert_before(_OPEN)
        node.insert_after(_CLOSE)
    links = tree.body.css("a[href]")
    for link in links:
        link.insert_before(_LINK_START)
        link.insert_after(_LINK_END)
    return _from_marked_text(tree.body, nodes, links)


def _remove_marks(body: LexborNode) -> None:
    """Unicode keeps these characters out of texts, but a page can still have them."""
    for node in list(body.traverse(include_text=True)):
        if node.tag == "-text" and MARKS.search(node.text()):
            node.replace_with(MARKS.sub("", node.text()))


def _from_marked_text(body: LexborNode, nodes: list[LexborNode], links: list[LexborNode]) -> Outline:
    box = Box(body, "body", None, 0)
    outline = Outline(boxes=[box])
    lines = outline.lines
    unopened = iter(nodes)
    links_seen = 0
    # A link can go on over several lines.
    is_in_link = False
    marked = body.text().replace(_OPEN, f"\f{_OPEN}\f").replace(_CLOSE, f"\f{_CLOSE}\f")
    # Most English pages can do without two costly steps for each line.
    is_plain = text.is_plain(marked)
    for block in filter(str.strip, marked.split("\f")):
        if block == _OPEN:
            node = next(unopened)
            box = Box(node, node.tag or "", box, len(lines))
            outline.boxes.append(box)
            continue
        if block == _CLOSE:
            box.end = len(lines)
            box = box.parent or box
            continue
        for piece in block.split("\n") if box.tag == "pre" else (block,):
            linked_length = 0
            own_links: Sequence[LexborNode] = ()
            if is_in_link or _LINK_START in piece:
                linked_length, is_in_link = _linked_length(piece, is_in_link)
                own_links = links[links_seen : links_seen + piece.count(_LINK_START)]
                links_seen += len(own_links)
                piece = piece.replace(_LINK_START, "").replace(_LINK_END, "")
            if line := " ".join((piece if is_plain else text.unwrapped(piece)).split()):
                length = len(line) if is_plain else length_of(line)
                lines.append(Line(line, box, length, linked_length and min(1, linked_length / length), own_links))
    box.end = len(lines)
    return outline


def _linked_length(piece: str, is_in_link: bool) -> tuple[int, bool]:
    """How much of the piece is in links, and whether it ends in one."""
    count = 0
    for number, part in enumerate(piece.split(_LINK_START)):
        if number or is_in_link:
            link_text, end_mark, _rest = part.partition(_LINK_END)
            count += length_of(" ".join(link_text.split()))
            is_in_link = not end_mark
    return count, is_in_link


def line_of(marked: str) -> str:
    return text.one_line(MARKS.sub("", marked))


def length_of(line: str) -> int:
    if line.isascii():
        return len(line)
    wide_characters = len(line) - len(_WIDE.sub("", line))
    return len(line) + 2 * wide_characters


def is_a_sentence(text: str) -> bool:
    """A byline can end in a full stop too, but it has few words besides names."""
    if text.endswith("."):
        return len(_LOWER_CASE_WORD.findall(text)) >= 5
    return text.endswith(("。", "！", "？", "；"))
