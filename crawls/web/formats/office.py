"""Microsoft Office's letters and slides, old and new, with office-oxide."""

import io
import re
from contextlib import suppress

import office_oxide
import olefile

from crawls.web import file_types, names
from crawls.web.formats import document, packages, phonetic_guides
from crawls.web.formats.document import Document
from crawls.web.markup import text

# What the library writes by itself, and no reader of the file sees.
_LABELS = re.compile(
    r"<figcaption>[^<]*</figcaption>|<h2>Slide \d+</h2>|<p><strong>[Cc]omment(?: \([^<]*\))?:</strong></p>"
)
_CHART_LABELS = re.compile("(?<=<p>)(?:Title|Categories): ")
_BETWEEN_SLIDES = "<hr />"


def read_docx(body: bytes) -> Document:
    return _of_html(body, _as_html(phonetic_guides.out_of_docx(body), "docx"))


def read_doc(body: bytes) -> Document:
    return _of_html(body, _as_html(phonetic_guides.out_of_doc(body), "doc"))


def read_pptx(body: bytes) -> Document:
    return _of_slides(body, _as_html(body, "pptx"))


def read_ppt(body: bytes) -> Document:
    return _of_slides(body, _as_html(body, "ppt"))


def _as_html(body: bytes, kind: str) -> str:
    """Of the library's outputs, only this has both the speaker's notes and the headings, and no pictures."""
    html = _LABELS.sub("", office_oxide.Document.from_bytes(body, kind).to_html())  # type: ignore[arg-type]
    # A zip archive's names are not compressed.
    return _CHART_LABELS.sub("", html) if b"/charts/" in body else html


def _of_html(body: bytes, html: str) -> Document:
    seen = text.visible_text(text.parse(html))
    return document.of_lines(title_of(body), seen.whole.split("\n"), seen.headings)


def _of_slides(body: bytes, html: str) -> Document:
    lines, headings = [], []
    for slide in html.split(_BETWEEN_SLIDES):
        seen = text.visible_text(text.parse(slide))
        own_lines = seen.whole.split("\n")
        # A slide with no title is a section too. A title comes first, wherever it was drawn.
        headings.append((seen.headings or own_lines)[0])
        lines += [headings[-1], *(line for line in own_lines if line != headings[-1])]
    return document.of_lines(title_of(body), lines, headings)


def title_of(body: bytes) -> str:
    """The library gives it only with a model of the whole file, and garbles an old file's if it is in UTF-8."""
    if body.startswith(file_types.ZIP_SIGNATURE):
        return packages.title_in(packages.opened(body), "docProps/core.xml")
    with suppress(OSError):
        properties = olefile.OleFileIO(io.BytesIO(body)).getproperties("\x05SummaryInformation")
        code_page, title = properties.get(1, 0) & 0xFFFF, properties.get(2) or ""
        if isinstance(title, bytes):
            try:
                return title.decode(f"cp{code_page}", "replace")
            except LookupError:
                return names.decode(title)
        return str(title)
    return ""
