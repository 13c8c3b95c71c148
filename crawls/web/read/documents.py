"""The text of PDF, Word, Excel and PowerPoint files. Their libraries load only when one turns up."""

import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from itertools import accumulate
from typing import Any
from urllib.parse import unquote_to_bytes

from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import text
from crawls.web.why import Why

_OFFICE = "application/vnd.openxmlformats-officedocument."
PDF, DOCX = "application/pdf", _OFFICE + "wordprocessingml.document"
XLSX, PPTX = _OFFICE + "spreadsheetml.sheet", _OFFICE + "presentationml.presentation"

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_MAY_BE = re.compile(r"pdf|officedocument|octet|download|msword|vnd\.ms-|binary|unknown", re.I)
_NO_TITLE = re.compile(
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


def may_be(content_type: str) -> bool:
    return bool(_MAY_BE.search(content_type))


def is_one(head: bytes) -> bool:
    """By its first bytes, since servers call documents anything."""
    return head.lstrip()[:5] == b"%PDF-" or head.startswith((b"PK\x03\x04", _OLD_OFFICE))


def read(body: bytes) -> Document:
    if body.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in body:
            raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED())
        raise NoPage(Outcome.UNREADABLE, Why.OLD_OFFICE_FORMAT())
    try:
        document = _office(body) if body.startswith(b"PK") else _pdf(body)
    except (NoPage, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        reason = Why.ENCRYPTED() if re.search("password|security", str(error), re.I) else Why.FILE_DAMAGED()
        raise NoPage(Outcome.UNREADABLE, reason) from None
    if not document.puredata.strip():
        raise NoPage(Outcome.UNREADABLE, Why.NO_TEXT())
    document.title = "" if _NO_TITLE.fullmatch(title := text.one_line(document.title)) else title
    return document


def file_name(disposition: str) -> str:
    """The name in a Content-Disposition header, which is given as Latin-1."""
    from w3lib.encoding import html_to_unicode

    message = Message()
    message["Content-Disposition"] = disposition
    names = [value for key, value in message.get_params([], "Content-Disposition") if key == "filename"]
    if encoded := next((name for name in names if isinstance(name, tuple)), None):
        return html_to_unicode(f"text/plain; charset={encoded[0]}", encoded[2].encode("latin-1"))[1]
    return html_to_unicode(None, unquote_to_bytes(names[0].encode("latin-1", "replace")))[1] if names else ""


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, map(text.one_line, lines)))


def _pdf(body: bytes) -> Document:
    import pypdfium2

    with pypdfium2.PdfDocument(body) as pdf:
        pages = []
        for page in pdf:
            # These two characters are pdfium's marks for a hyphen at the end of a line.
            raw = re.sub("[\x02\ufffe\ud800-\udfff]", "", page.get_textpage().get_text_range())
            pages.append(_lines(text.unwrapped(raw).splitlines()))
            page.close()
        about = pdf.get_metadata_dict()
        headings = [text.one_line(mark.get_title()) for mark in pdf.get_toc()]
    leaves = [0, *accumulate(len(page) + 1 for page in pages[:-1])]
    return Document(PDF, about.get("Title", ""), "\n".join(pages), headings, leaves=leaves)


def _office(body: bytes) -> Document:
    file = io.BytesIO(body)
    folders = {name.partition("/")[0] for name in zipfile.ZipFile(file).namelist()}
    if "word" in folders:
        import docx

        word = docx.Document(file)
        headings = [
            each.text for each in word.paragraphs if re.match("Heading|Title", getattr(each.style, "name", "") or "")
        ]
        return Document(DOCX, word.core_properties.title, _paragraphs(word.element), _lines(headings).splitlines())
    if "ppt" in folders:
        import pptx

        deck = pptx.Presentation(file)
        parts = (part for slide in deck.slides for part in (slide, slide.has_notes_slide and slide.notes_slide) if part)
        headings = [slide.shapes.title.text for slide in deck.slides if slide.shapes.title is not None]
        puredata = "\n".join(filter(None, (_paragraphs(part.element) for part in parts)))
        return Document(PPTX, deck.core_properties.title, puredata, _lines(headings).splitlines())
    if "xl" in folders:
        import openpyxl

        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        lines = []
        for sheet in book.worksheets:
            # Some programs write a wrong size, and the reader would stop there.
            sheet.reset_dimensions()
            rows = sheet.iter_rows(values_only=True)
            lines += [sheet.title, *(" ".join(str(cell) for cell in row if cell is not None) for row in rows)]
        return Document(XLSX, book.properties.title or "", _lines(lines), book.sheetnames)
    raise NoPage(Outcome.NOT_A_PAGE, Why.ARCHIVE())


def _paragraphs(element: Any) -> str:
    """From the XML, so that tables, text boxes and groups are read too."""
    runs = (paragraph.iter("{*}t", "{*}tab", "{*}br") for paragraph in element.iter("{*}p"))
    return _lines("".join(run.text or " " for run in each) for each in runs)
