"""Choosing the reader for a file. Both functions give the name of its type too, and may raise any error."""

import re
from collections.abc import Callable
from contextlib import suppress

from crawls.web import file_types
from crawls.web.formats import archives, detection, flowing, ofd, office, open_document, pdf, workbooks, written
from crawls.web.formats.document import Document
from crawls.web.markup import decoding
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

# Both by the type's name in `file_types`.
OF_BYTES: dict[str, Callable[[bytes], Document]] = {
    "pdf": pdf.read,
    "docx": office.read_docx,
    "doc": office.read_doc,
    "pptx": office.read_pptx,
    "ppt": office.read_ppt,
    "xlsx": workbooks.read_xlsx,
    "xls": workbooks.read_xls,
    **dict.fromkeys(["odt", "ods", "odp", "odg"], open_document.read),
    "rtf": flowing.read_rtf,
    "epub": flowing.read_epub,
    "ofd": ofd.read,
    "zip": archives.read,
}
OF_TEXT = {"csv": written.read_csv, "md": written.read_markdown, "text": written.read_text}
SAYS_ENCRYPTED = re.compile("encrypted|password", re.I)
_OFFICE_TYPES = ("docx", "doc", "pptx", "ppt", "xlsx", "xls")


def read_signed(body: bytes) -> tuple[str, Document]:
    if body.startswith(file_types.ZIP_SIGNATURE):
        archives.check_size_of_listing(body)
    kind = detection.of_signed(body)
    try:
        return kind, OF_BYTES[kind](body)
    except (NoPage, MemoryError):
        raise
    except Exception as error:
        if kind in _OFFICE_TYPES and not SAYS_ENCRYPTED.search(str(error)):
            # The two libraries forgive different faults.
            with suppress(Exception):
                if (second_try := flowing.read_any(body)).puredata:
                    return kind, second_try
        raise


def read_unsigned(body: bytes, content_type: str, name: str) -> tuple[str, Document]:
    claimed = file_types.claimed(content_type, name)
    kind = claimed.name if claimed else ""
    if kind == "pdf" and file_types.PDF_SIGNATURE in body[:1024]:
        return kind, pdf.read(body)
    source = decoding.decode(content_type, body)[1]
    if file_types.is_binary(source):
        raise NoPage(Outcome.UNREADABLE, Why.NOT_TEXT() if kind in OF_TEXT else Why.FILE_DAMAGED())
    if kind in OF_TEXT:
        return kind, OF_TEXT[kind](source)
    if kind.startswith("od") and "<office:document " in source[:2000]:
        return kind, open_document.read(body)
    if kind not in ("doc", "xls", "rtf"):
        raise NoPage(Outcome.UNREADABLE, Why.FILE_DAMAGED())
    if written.is_markup(source):
        return kind, written.read_markup(source)
    kind = "csv" if kind == "xls" else "text"
    return kind, OF_TEXT[kind](source)
