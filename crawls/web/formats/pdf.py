"""PDF, with pdfium."""

import ctypes
import re
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from itertools import accumulate, islice
from typing import Any

import pypdfium2
from pypdfium2 import raw

from crawls.web import urls
from crawls.web.formats import document
from crawls.web.formats.document import Document
from crawls.web.markup import text
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

# A scan may have a few words of text, such as its scanner's stamp or a page number.
_STAMP_CHARS = 80
_NUMBER_CHARS = 10
# Some printers draw each letter as a shape.
_DRAWN_LETTERS = 300
_MOST_BOOKMARKS = 10_000
# The first two are pdfium's marks for a hyphen at the end of a line.
_NO_CHARACTERS = re.compile("[\x02\ufffe\ud800-\udfff]")


def read(body: bytes) -> Document:
    texts = []
    scanned = []
    pictures = sha256()
    with _opened(body) as pdf:
        pdf.init_forms()
        for number in range(len(pdf)):
            try:
                page = pdf[number]
            except pypdfium2.PdfiumError:
                # The other pages are still worth having.
                texts.append("")
                continue
            texts.append(_text_of(page))
            if (content := _scanned_content(page, len(texts[-1]))) is not None:
                scanned.append(number)
                pictures.update(b"%d " % number + content)
            page.close()
        if not scanned and not any(texts) and len(pdf):
            # This raises if the pages are empty only because they are damaged.
            pdf[0].close()
        title = _string(partial(raw.FPDF_GetMetaText, pdf, b"Title\0"))
        bookmarks = islice(pdf.get_toc(), _MOST_BOOKMARKS)
        headings = [text.one_line(_string(partial(raw.FPDFBookmark_GetTitle, each))) for each in bookmarks]
    leaves = [0, *accumulate(len(each) + 1 for each in texts[:-1])]
    digest = urls.digest_of_bytes(pictures.digest()) if scanned else 0
    return Document("", title, "\n".join(texts), headings, leaves, scanned, digest)


def _opened(body: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED()) from None
        raise


def _text_of(page: Any) -> str:
    printed = _NO_CHARACTERS.sub("", page.get_textpage().get_text_range())
    return document.tidy([*text.unwrapped(printed).splitlines(), *_notes_and_fields(page)])


def _notes_and_fields(page: Any) -> list[str]:
    """What was typed onto the page afterwards: comments, and the answers in a form."""
    found = []
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        is_hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        if kind == raw.FPDF_ANNOT_WIDGET and page.formenv and not is_hidden:
            typed_in = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX)
            if raw.FPDFAnnot_GetFormFieldType(page.formenv, annotation) in typed_in:
                found.append(_string(partial(raw.FPDFAnnot_GetFormFieldValue, page.formenv, annotation)))
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET) and not is_hidden:
            found.append(_string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents\0")))
        raw.FPDFPage_CloseAnnot(annotation)
    return found


def _string(get: Callable[[Any, int], int]) -> str:
    """pypdfium2's own helpers raise at half of an emoji, which is where a writer has cut a title off."""
    size = get(None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2 + 1))()
    get(buffer, size)
    return ctypes.string_at(buffer, max(0, size - 2)).decode("utf-16-le", "ignore")


def _scanned_content(page: Any, chars: int) -> bytes | None:
    """Bytes that tell this scanned page from others, or None if it is no scan."""
    if chars > _STAMP_CHARS:
        return None
    width, height = page.get_size()
    content = sha256()
    covered = shapes = 0
    for each in page.get_objects(max_depth=5):
        if each.type == raw.FPDF_PAGEOBJ_IMAGE:
            covered += _area_on_page(each)
            content.update(each.get_data(decode_simple=False))
        elif each.type == raw.FPDF_PAGEOBJ_PATH:
            shapes += 1
            content.update(repr(each.get_bounds()).encode())
    if chars > _NUMBER_CHARS:
        is_scan = covered >= 0.8 * width * height
    else:
        is_scan = covered >= 0.1 * width * height or shapes >= _DRAWN_LETTERS
    return content.digest() if is_scan else None


def _area_on_page(picture: Any) -> Any:
    """A picture is a square of size 1, which its own matrix and those of the groups around it scale."""
    area = 1
    while picture is not None:
        matrix = picture.get_matrix()
        area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
        picture = picture.container
    return area
