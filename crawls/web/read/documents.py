"""From a file's bytes to a `Document`: telling its type, calling that type's reader, and saying why that failed."""

import re
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from crawls.web import file_types
from crawls.web.formats.document import Document as Document
from crawls.web.markup import decoding
from crawls.web.markup.disposition import file_name as file_name
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import naming
from crawls.web.why import Why

# By the type's name in `file_types`, its reader in `crawls.web.formats`. Those in `written` take text, and not bytes.
READERS = {
    "pdf": "pdf:read",
    "docx": "office:read_docx",
    "doc": "office:read_doc",
    "pptx": "office:read_pptx",
    "ppt": "office:read_ppt",
    "xlsx": "workbooks:read_xlsx",
    "xls": "workbooks:read_xls",
    **dict.fromkeys(["odt", "ods", "odp", "odg"], "open_document:read"),
    "rtf": "flowing:read_rtf",
    "epub": "flowing:read_epub",
    "ofd": "ofd:read",
    "zip": "archives:read",
    "csv": "written:read_csv",
    "md": "written:read_markdown",
    "text": "written:read_text",
}
_OFFICE_TYPES = ("docx", "doc", "pptx", "ppt", "xlsx", "xls")
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1a]")
_SAYS_ENCRYPTED = re.compile("encrypted|password", re.I)


def read(body: bytes, content_type: str = "", name: str = "", keeps_scans: bool = False) -> Document:
    """Raises NoPage. Unless it `keeps_scans`, a file that has nothing but scanned pages is unreadable."""
    if not body:
        raise NoPage(Outcome.UNREADABLE, Why.FILE_EMPTY())
    try:
        start = file_types.signed_start(body)
        kind, document = _of_unsigned(body, content_type, name) if start is None else _of_signed(body[start:])
    except (NoPage, MemoryError, ImportError):
        raise
    except BaseException as error:  # Each library has errors of its own, and a panic in Rust is no Exception.
        if isinstance(error, KeyboardInterrupt):
            raise
        is_encrypted = _SAYS_ENCRYPTED.search(str(error)) or "EncryptedPackage".encode("utf-16-le") in body
        raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED() if is_encrypted else Why.FILE_DAMAGED()) from None
    if not document.puredata.strip() and not (keeps_scans and document.scanned_leaves):
        raise NoPage(Outcome.UNREADABLE, Why.IS_A_SCAN() if document.scanned_leaves else Why.NO_TEXT())
    document.title = naming.own_title(document.title)
    document.media_type = file_types.BY_NAME[kind].media_type
    return document


def is_binary(decoded: str) -> bool:
    return len(_CONTROL_CHARACTER.findall(decoded, 0, 1024)) > 16


def _loaded(name: str) -> Callable[..., Any]:
    """Most crawls meet no document, and should not wait for these libraries."""
    function: Callable[..., Any] = resolve_name(f"crawls.web.formats.{name}")
    return function


def _of_signed(body: bytes) -> tuple[str, Document]:
    if body.startswith(file_types.ZIP_SIGNATURE):
        _loaded("archives:check_size_of_listing")(body)
    kind = _loaded("detection:of_signed")(body)
    try:
        return kind, _loaded(READERS[kind])(body)
    except (NoPage, MemoryError):
        raise
    except Exception as error:
        if kind in _OFFICE_TYPES and not _SAYS_ENCRYPTED.search(str(error)):
            # The two libraries forgive different faults.
            with suppress(Exception):
                if (second_try := _loaded("flowing:read_any")(body)).puredata:
                    return kind, second_try
        raise


def _of_unsigned(body: bytes, content_type: str, name: str) -> tuple[str, Document]:
    claimed = file_types.claimed(content_type, name)
    kind = claimed.name if claimed else ""
    if kind == "pdf" and file_types.PDF_SIGNATURE in body[:1024]:
        return kind, _loaded(READERS[kind])(body)
    source = decoding.decode(content_type, body)[1]
    if kind in ("csv", "md", "text"):
        if is_binary(source):
            raise NoPage(Outcome.UNREADABLE, Why.NOT_TEXT())
        return kind, _loaded(READERS[kind])(source)
    if is_binary(source):
        raise NoPage(Outcome.UNREADABLE, Why.FILE_DAMAGED())
    if kind.startswith("od") and "<office:document " in source[:2000]:
        return kind, _loaded(READERS[kind])(body)
    if kind not in ("doc", "xls", "rtf"):
        raise NoPage(Outcome.UNREADABLE, Why.FILE_DAMAGED())
    if _loaded("written:is_markup")(source):
        return kind, _loaded("written:read_markup")(source)
    kind = "csv" if kind == "xls" else "text"
    return kind, _loaded(READERS[kind])(source)
