"""Files that are text themselves: plain text, CSV, Markdown, and what web applications export as "Word" or "Excel"."""

import csv
import email
import io
import re
from collections import Counter

from crawls.web.formats import document, packages
from crawls.web.formats.document import Document
from crawls.web.markup import decoding, metadata, text

# Where two fit equally, the first is the likelier: a comma is also a decimal mark, and stands in sentences.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARS = 50_000
_QUOTED = re.compile(r'"[^"]*"')
_EXCELS_HINT = re.compile(r'"?sep=(.)"?\r?\n', re.I)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_FRONT_MATTER = re.compile(r"---\r?\n((?:\w[^\n]*:[^\n]*\n)(?:[^\n]*\n){0,100}?)---\r?\n")
_FRONT_TITLE = re.compile(r"^title:(.*)", re.M)
_OFFICE_XML = re.compile(r"<(?:\w+:)?(?:wordDocument|Workbook|package)\b")
_WEB_ARCHIVE = re.compile(r"(?:[\w-]+:.*\r?\n){0,10}?mime-version:", re.I)


def read_text(source: str) -> Document:
    return document.of_lines("", source.splitlines())


def read_csv(source: str) -> Document:
    hint = _EXCELS_HINT.match(source)
    table = source[hint.end() :] if hint else source
    # An unclosed quote makes one cell of all the rest.
    csv.field_size_limit(max(csv.field_size_limit(), len(table) + 1))
    rows = csv.reader(io.StringIO(table, newline=None), delimiter=hint[1] if hint else _separator(table))
    return document.of_lines("", (" ".join(_KEPT_AS_TEXT.sub(r"\1", cell) for cell in row) for row in rows))


def _separator(table: str) -> str:
    """The one that most rows have equally often. `csv.Sniffer` gives up at a title above the header."""
    rows = _QUOTED.sub("", table[:_SAMPLE_CHARS]).splitlines()

    def rows_that_agree(separator: str) -> int:
        return max(Counter(row.count(separator) for row in rows if separator in row).values(), default=0)

    return max(_SEPARATORS, key=rows_that_agree)


def read_markdown(source: str) -> Document:
    from markdown_it import MarkdownIt

    front = _FRONT_MATTER.match(source)
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source[front.end() if front else 0 :])
    found = _of_html(html)
    stated = _FRONT_TITLE.search(front[1]) if front else None
    opening = found.headings[0] if found.headings and html.startswith("<h1>") else ""
    found.title = stated[1].strip(" \r\"'") if stated else opening
    return found


def is_markup(source: str) -> bool:
    return source.lstrip().startswith("<") or bool(_WEB_ARCHIVE.match(source))


def read_markup(source: str) -> Document:
    """HTML, a web archive or the XML of Office 2003. Word and Excel open all of these under their own extensions."""
    if _WEB_ARCHIVE.match(source):
        parts = (part for part in email.message_from_bytes(source.encode()).walk())
        pages = [part for part in parts if part.get_content_type() == "text/html"]
        bodies = ((page["content-type"], page.get_payload(decode=True)) for page in pages)
        return _of_html("".join(decoding.decode(kind, body)[1] for kind, body in bodies if isinstance(body, bytes)))
    if not _OFFICE_XML.search(source, 0, 2000):
        return _of_html(source)
    root = packages.parse(re.sub(r"^\s*<\?xml[^>]*>", "", source).encode())
    lines, sheet_names = [], []
    for each in root.iter("{*}Worksheet", "{*}Row", "{*}p"):
        if each.tag.endswith("Worksheet"):
            sheet_names += [value for key, value in each.items() if key.endswith("Name")]
            lines += sheet_names[-1:]
        else:
            cells = " ".join("".join(cell.itertext()) for cell in each.iter("{*}Data"))
            lines.append(cells or "".join(run.text or "" for run in each.iter("{*}t")))
    return document.of_lines("", lines, sheet_names)


def _of_html(html: str) -> Document:
    tree = text.parse(html)
    title = metadata.own_title(tree)
    seen = text.visible_text(tree)
    return document.of_lines(title, seen.whole.split("\n"), seen.headings)
