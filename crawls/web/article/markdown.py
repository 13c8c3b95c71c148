"""A stored page's article as Markdown."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from selectolax.lexbor import LexborHTMLParser

from crawls.web import urls
from crawls.web.article import outline
from crawls.web.article.finding import Finding, Head
from crawls.web.markup import text
from crawls.web.types import Section

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&#]|^[-+=]|(?<=\d)[.)](?= )", re.M)
_UNSAFE_IN_AN_ADDRESS = re.compile(r"[()<>\s\\]")
_TABLE_PARTS = ["thead", "tbody", "tfoot", "tr", "td", "th"]
_BLOCKS = list(text.BLOCKS)
# Only inside these can Markdown have a block of code.
_AROUND_CODE = {"[document]", "body", "div", "blockquote", "ul", "ol", "li", "pre"}
# It shows where two pieces of code touch, whose backticks would run together.
_CODE_EDGE = "\ufdd0"
_IN_A_LAYOUT_CELL = "table,h1,h2,h3,h4,h5,h6,pre,ul,ol"


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        """Before a link, an exclamation mark would make it a picture."""
        escaped: str = super().escape(text, parent_tags)  # type: ignore[misc]
        return escaped[:-1] + "\\!" if escaped.endswith("!") else escaped

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """markdownify's fence is always three backticks, which code that has three itself would close."""
        fence = _backticks_for(text, least=3)
        code = text.strip("\n")
        return f"\n\n{fence}\n{code}\n{fence}\n\n" if code else ""

    def convert_code(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """A line break or a cell's border would end markdownify's, and leave the rest to be read as HTML."""
        if "_noformat" in parent_tags:
            return text
        code = " ".join(el.get_text(" " if el.find(_BLOCKS) else "").split())
        if not code:
            return ""
        if "td" in parent_tags or "th" in parent_tags:
            # Renderers differ on whether a backslash before an escaped border undoes it.
            if "\\|" in code:
                return _escaped(code)
            code = code.replace("|", "\\|")
        ticks = _backticks_for(code, least=1)
        padded = f" {code} " if "`" in code else code
        before = " " if text[:1].isspace() else ""
        after = " " if text[-1:].isspace() else ""
        return f"{before}{_CODE_EDGE}{ticks}{padded}{ticks}{_CODE_EDGE}{after}"


def _backticks_for(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def of_text(headline: str, article: str, sections: Sequence[Section] = ()) -> str:
    """For a page without markup."""
    return f"# {_escaped(headline)}\n" + ("\n" + of_lines(article, sections) if article.strip() else "")


def of_lines(article: str, sections: Sequence[Section] = ()) -> str:
    """Each line is a paragraph, or the heading of a section."""
    headings = {section["heading"] for section in sections}
    return "\n\n".join("## " * (line in headings) + _escaped(line) for line in article.split("\n") if line) + "\n"


def of_html(tree: LexborHTMLParser, found: Finding, head: Head) -> str:
    """`found` must be from this tree, which is then changed."""
    if tree.body is None or not found.lines:
        return of_text(found.headline, "")
    _keep_only_the_article(tree, found)
    _make_addresses_absolute(tree, head)
    html = outline.MARKS.sub("", tree.body.html or "").replace("\f", "")
    soup = BeautifulSoup(html, "html.parser")
    _undo_layout_tables(soup)
    _simplify_tags(soup)
    for table in soup.find_all("table"):
        _fill_spanned_rows(soup, table)
    converter = _Converter(
        heading_style="ATX",
        bullets="-",
        escape_misc=True,
        table_infer_header=True,
        sup_symbol="<sup>",
        sub_symbol="<sub>",
    )
    body = converter.convert_soup(soup).replace(2 * _CODE_EDGE, " ").replace(_CODE_EDGE, "")
    return f"# {_escaped(found.headline)}\n\n{body.strip()}\n"


def _keep_only_the_article(tree: LexborHTMLParser, found: Finding) -> None:
    lines = found.outline.lines
    kept = set(found.lines)
    first, last = found.lines[0], found.lines[-1]
    kept_texts = set(found.texts)
    left_out_texts = {line.text for line in lines} - kept_texts
    # A box without text, such as a picture's, counts if it stands inside the article.
    empty = [box.node for box in found.outline.boxes if box.start == box.end and not first <= box.start <= last + 1]
    with_text = [box for box in found.outline.boxes if box.start < box.end]
    outside = [box.node for box in with_text if kept.isdisjoint(range(box.start, box.end))]
    paragraphs = [node for node in tree.css("p,li,dt,dd") if outline.line_of(node.text()) in left_out_texts]
    text.remove([*empty, *outside, *paragraphs])
    for box in with_text:
        if not kept.isdisjoint(range(box.start, box.end)):
            _remove_bare_lines(box, left_out_texts)


def _remove_bare_lines(box: outline.Box, left_out_texts: set[str]) -> None:
    """Those that stand directly in the box, between its blocks."""
    run = []
    for child in [*box.node.iter(include_text=True), None]:
        if child is not None and child.tag not in text.BLOCKS:
            run.append(child)
            continue
        if outline.line_of("".join(node.text() for node in run)) in left_out_texts:
            text.remove(run)
        run = []


def _make_addresses_absolute(tree: LexborHTMLParser, head: Head) -> None:
    """An address that is not on the web, such as a script, is dropped."""
    for node in tree.css("a[href],img[src]"):
        name = "href" if node.tag == "a" else "src"
        address, hash_mark, fragment = node.attrs.sget(name).strip().partition("#")
        url = urls.resolve(head.base, address, head.encoding)
        if url:
            node.attrs[name] = _UNSAFE_IN_AN_ADDRESS.sub(lambda char: quote(char[0]), url + hash_mark + fragment)
        else:
            del node.attrs[name]
        # markdownify escapes neither of these.
        if "title" in node.attrs:
            del node.attrs["title"]
        if node.tag == "img":
            node.attrs["alt"] = _escaped(text.one_line(node.attrs.sget("alt")))


def _undo_layout_tables(soup: BeautifulSoup) -> None:
    """Old sites lay out whole pages with tables. A cell of Markdown's holds only one line."""
    layouts = [
        table
        for table in soup.find_all("table")
        if table.select_one(_IN_A_LAYOUT_CELL) or not table.select_one(":is(td,th) ~ :is(td,th)")
    ]
    for table in layouts:
        parts = [part for part in table.find_all(_TABLE_PARTS) if part.find_parent("table") is table]
        for part in (table, *parts):
            part.name = "div"


def _simplify_tags(soup: BeautifulSoup) -> None:
    for tag in soup.find_all(["kbd", "samp", "tt", "summary"]):
        tag.name = "p" if tag.name == "summary" else "code"
    for pre in soup.find_all("pre"):
        for parent in pre.parents:
            if parent.name not in _AROUND_CODE:
                parent.name = "div"


def _fill_spanned_rows(soup: BeautifulSoup, table: Tag) -> None:
    """Markdown has no rowspan, so the rows below such a cell get an empty one in its column."""
    # By column, how many more rows a cell from above covers.
    covered: Counter[int] = Counter()
    for row in table.find_all("tr"):
        column = 0
        covered = Counter({place: rows - 1 for place, rows in covered.items() if rows > 1})
        for cell in row.find_all(["td", "th"], recursive=False):
            while covered[column]:
                cell.insert_before(soup.new_tag("td"))
                column += 1
            for _ in range(_span(cell, "colspan")):
                covered[column] = _span(cell, "rowspan")
                column += 1


def _span(cell: Tag, name: str) -> int:
    written = str(cell.get(name, ""))
    return max(1, int(written)) if re.fullmatch("[0-9]{1,3}", written) else 1


def _escaped(plain: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", plain)
