"""Excel's workbooks, with office-oxide. It writes each date in one form, so those cells are formatted here."""

import re
import zipfile
from typing import Any

import office_oxide
from lxml import etree

from crawls.web.formats import cell_formats, document, office, old_workbooks, packages
from crawls.web.formats.document import Document

_STYLES = "xl/styles.xml"
_COMMENTS = re.compile(r"xl/(?:comments/)?comments?\d*\.xml")
# A format that makes the library write a cell's own format number and its bare value.
_MARKING_FORMAT = '"\ufdd0{number}\ufdd0"0.0000000'
_MARKED_CELL = re.compile("(-?)\ufdd0(\\d+)\ufdd0(-?[\\d.]+)")
_FIRST_FREE_FORMAT = 10_000
_COUNTS_FROM_1904 = re.compile(rb'date1904="(?:1|true)"')
_SHEET_NAME = re.compile(r"^## (?!Chart \d+$)(.*)", re.M)
# What the library writes by itself: the fields of a header, the place of a comment, and the parts of a chart.
_LABELS = re.compile(r"&\[\w+\]|^[A-Z]{1,3}\d+ \([^()\n]*\): ", re.M)
_CHART_LABELS = re.compile("^(?:Title|Categories): ", re.M)
_PAGE_NUMBER = re.compile(r"^(?:Page|第)? ?&\[Page\] ?(?:页|of &\[Pages\])?$", re.M)


def read_xlsx(body: bytes) -> Document:
    package = packages.opened(body)
    styles = packages.parse(package.read(_STYLES)) if _STYLES in package.NameToInfo else None
    codes = [] if styles is None else _mark_formats(styles)
    edited = _bare_comments(package) | ({_STYLES: etree.tostring(styles)} if codes else {})
    cells, sheet_names = _cells_and_sheet_names(packages.with_parts(body, edited), "xlsx")
    has_workbook = "xl/workbook.xml" in package.NameToInfo
    counts_from_1904 = has_workbook and bool(_COUNTS_FROM_1904.search(package.read("xl/workbook.xml")))

    def as_shown(cell: re.Match[str]) -> str:
        return cell_formats.shown(float(cell[1] + cell[3]), codes[int(cell[2])], counts_from_1904)

    cells = _MARKED_CELL.sub(as_shown, cells) if codes else cells
    cells = _CHART_LABELS.sub("", cells) if b"/charts/" in body else cells
    return document.of_lines(office.title_of(body), cells.split("\n"), sheet_names)


def read_xls(body: bytes) -> Document:
    book = old_workbooks.Workbook(body)
    cells, sheet_names = _cells_and_sheet_names(book.with_stand_ins(), "xls")
    lines = [*book.without_stand_ins(cells).split("\n"), *book.texts_outside_cells(known=cells)]
    return document.of_lines(office.title_of(body), lines, sheet_names)


def _cells_and_sheet_names(body: bytes, kind: Any) -> tuple[str, list[str]]:
    """The library's HTML and its model of a file stop at a sheet's 10,000th row."""
    book = office_oxide.Document.from_bytes(body, kind)
    sheet_names = [re.sub(r"\\(.)", r"\1", name) for name in _SHEET_NAME.findall(book.to_markdown())]
    return _LABELS.sub("", _PAGE_NUMBER.sub("", book.plain_text())), sheet_names


def _bare_comments(package: zipfile.ZipFile) -> dict[str, bytes]:
    """The library would take the numbers that say where a comment's box stands for more of its text."""
    parts = {}
    for name in filter(_COMMENTS.fullmatch, package.namelist()):
        if b"commentPr" in (xml := package.read(name)):
            etree.strip_elements(root := packages.parse(xml), "{*}commentPr")
            parts[name] = etree.tostring(root)
    return parts


def _mark_formats(styles: Any) -> list[str]:
    """Give a marking format to the styles whose cells are formatted here. Returns the codes that they had."""
    known = {str(number): code for number, code in cell_formats.BUILT_IN.items()}
    known |= {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    namespace = etree.QName(styles).namespace
    if (formats := styles.find("{*}numFmts")) is None:
        styles.insert(0, formats := etree.Element(etree.QName(namespace, "numFmts")))
    codes: list[str] = []
    for style in styles.iterfind("{*}cellXfs/{*}xf"):
        code = known.get(style.get("numFmtId"), "")
        if not cell_formats.is_ours(code):
            continue
        if code not in codes:
            marking = _MARKING_FORMAT.format(number=len(codes))
            number = str(_FIRST_FREE_FORMAT + len(codes))
            etree.SubElement(formats, etree.QName(namespace, "numFmt"), numFmtId=number, formatCode=marking)
            codes.append(code)
        style.set("numFmtId", str(_FIRST_FREE_FORMAT + codes.index(code)))
    return codes
