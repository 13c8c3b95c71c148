"""A reader for each type of document in `file_types`. Their libraries load only when such a file turns up."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from email.message import Message
from itertools import accumulate
from typing import Any
from urllib.parse import unquote_to_bytes

from w3lib.encoding import html_to_unicode

from crawls.web import file_types
from crawls.web.file_types import FileType
from crawls.web.markup import text
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

_DEFAULT_TITLE = re.compile(
    r"untitled|microsoft \w+ - .*|.*\.(?:docx?|indd|dvi|qxd)|powerpoint (?:presentation|演示文稿)|word document", re.I
)


@dataclass
class Document:
    media_type: str
    title: str
    puredata: str
    headings: list[str] = field(default_factory=list)
    # Where in the text each page of a PDF starts.
    leaves: list[int] = field(default_factory=list)


def read(body: bytes, content_type: str = "") -> Document:
    """Raises NoPage."""
    try:
        document = READERS[_type_of(body, content_type).name](body)
    except (NoPage, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        is_encrypted = re.search("password|security", str(error), re.I)
        raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED() if is_encrypted else Why.FILE_DAMAGED()) from None
    if not document.puredata.strip():
        raise NoPage(Outcome.UNREADABLE, Why.NO_TEXT())
    title = text.one_line(document.title)
    document.title = "" if _DEFAULT_TITLE.fullmatch(title) else title
    return document


def _type_of(body: bytes, content_type: str) -> FileType:
    is_zip = body.startswith(file_types.ZIP_SIGNATURE)
    members = zipfile.ZipFile(io.BytesIO(body)).namelist() if is_zip else []
    top_members = {name.partition("/")[0] for name in members}
    for candidate in file_types.candidates(body, content_type):
        if not candidate.zip_member or candidate.zip_member in top_members:
            return candidate
    if is_zip:
        raise NoPage(Outcome.NOT_A_PAGE, Why.ARCHIVE())
    if not body.startswith(file_types.OLD_OFFICE_SIGNATURE):
        raise NoPage(Outcome.UNREADABLE, Why.FILE_DAMAGED())
    is_encrypted = "EncryptedPackage".encode("utf-16-le") in body
    raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED() if is_encrypted else Why.OLD_OFFICE_FORMAT())


def file_name(disposition: str) -> str:
    """The name in a Content-Disposition header, which is given as Latin-1."""
    message = Message()
    message["Content-Disposition"] = disposition
    names = [value for key, value in message.get_params([], "Content-Disposition") if key == "filename"]
    for name in names:
        # The form filename*=, which names its encoding.
        if isinstance(name, tuple):
            charset, _language, written = name
            return html_to_unicode(f"text/plain; charset={charset}", written.encode("latin-1"))[1]
    if not names:
        return ""
    return html_to_unicode(None, unquote_to_bytes(names[0].encode("latin-1", "replace")))[1]


def _read_pdf(body: bytes) -> Document:
    import pypdfium2

    with pypdfium2.PdfDocument(body) as pdf:
        pages = []
        for page in pdf:
            # These two characters are pdfium's marks for a hyphen at the end of a line.
            raw = re.sub("[\x02\ufffe\ud800-\udfff]", "", page.get_textpage().get_text_range())
            pages.append(_tidy_lines(text.unwrapped(raw).splitlines()))
            page.close()
        about = pdf.get_metadata_dict()
        headings = [text.one_line(mark.get_title()) for mark in pdf.get_toc()]
    page_starts = [0, *accumulate(len(page) + 1 for page in pages[:-1])]
    return Document(file_types.PDF, about.get("Title", ""), "\n".join(pages), headings, page_starts)


def _read_docx(body: bytes) -> Document:
    import docx

    word = docx.Document(io.BytesIO(body))
    headings = []
    for paragraph in word.paragraphs:
        style = getattr(paragraph.style, "name", "") or ""
        if style.startswith(("Heading", "Title")):
            headings.append(paragraph.text)
    puredata = _paragraphs(word.element)
    return Document(file_types.DOCX, word.core_properties.title, puredata, _tidy_lines(headings).splitlines())


def _read_xlsx(body: bytes) -> Document:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(body), read_only=True, data_only=True)
    lines = []
    for sheet in book.worksheets:
        # Some programs write a wrong size, and the reader would stop there.
        sheet.reset_dimensions()
        lines.append(sheet.title)
        for row in sheet.iter_rows(values_only=True):
            lines.append(" ".join(str(cell) for cell in row if cell is not None))
    return Document(file_types.XLSX, book.properties.title or "", _tidy_lines(lines), book.sheetnames)


def _read_pptx(body: bytes) -> Document:
    import pptx

    deck = pptx.Presentation(io.BytesIO(body))
    texts = []
    headings = []
    for slide in deck.slides:
        texts.append(_paragraphs(slide.element))
        if slide.has_notes_slide:
            texts.append(_paragraphs(slide.notes_slide.element))
        if slide.shapes.title is not None:
            headings.append(slide.shapes.title.text)
    puredata = "\n".join(filter(None, texts))
    return Document(file_types.PPTX, deck.core_properties.title, puredata, _tidy_lines(headings).splitlines())


def _paragraphs(element: Any) -> str:
    """From the XML, so that tables, text boxes and groups are read too."""
    lines = []
    for paragraph in element.iter("{*}p"):
        runs = paragraph.iter("{*}t", "{*}tab", "{*}br")
        lines.append("".join(run.text or " " for run in runs))
    return _tidy_lines(lines)


def _tidy_lines(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, map(text.one_line, lines)))


# By the type's name in `file_types.DOCUMENTS`. A reader may raise any error for a damaged file.
READERS: dict[str, Callable[[bytes], Document]] = {
    "pdf": _read_pdf,
    "docx": _read_docx,
    "xlsx": _read_xlsx,
    "pptx": _read_pptx,
}
