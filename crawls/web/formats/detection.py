"""Telling a document's type from its bytes, since servers and people call files anything."""

import io
import zipfile

import anydoc
import olefile

from crawls.web import file_types
from crawls.web.formats import packages
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

_BY_STREAM = {"worddocument": "doc", "workbook": "xls", "book": "xls", "powerpoint document": "ppt"}


def of_signed(body: bytes) -> str:
    """The name of the type, for a body that starts with a signature. Raises NoPage, or any error if it is damaged."""
    if body.startswith(file_types.PDF_SIGNATURE):
        return "pdf"
    if body.startswith(file_types.RTF_SIGNATURE):
        return "rtf"
    return _of_zip(body) if body.startswith(file_types.ZIP_SIGNATURE) else _of_old_office(body)


def _of_zip(body: bytes) -> str:
    package = packages.opened(body)
    parts = {name.lower().replace("\\", "/") for name in package.namelist()}
    if "ofd.xml" in parts:
        return "ofd"
    if not parts & {"mimetype", "[content_types].xml", "meta-inf/manifest.xml", "meta-inf/container.xml"}:
        return "zip"
    if _is_drawing(package):
        return "odg"
    if found := anydoc.format_from_bytes(body):
        return found
    if parts & {"mimetype", "[content_types].xml"}:
        raise NoPage(Outcome.NOT_A_PAGE, Why.UNKNOWN_FORMAT())
    return "zip"


def _is_drawing(package: zipfile.ZipFile) -> bool:
    """anydoc does not know this type."""
    if "mimetype" not in package.NameToInfo:
        return False
    with package.open("mimetype") as part:
        return b"opendocument.graphics" in part.read(100)


def _of_old_office(body: bytes) -> str:
    # At the top only. A workbook that is embedded in a letter has its streams further down.
    streams = {entry.name.lower() for entry in olefile.OleFileIO(io.BytesIO(body)).root.kids}
    if streams & {"encryptedpackage", "encryptedsummary"}:
        raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED())
    if found := next((name for stream, name in _BY_STREAM.items() if stream in streams), None):
        return found
    raise NoPage(Outcome.NOT_A_PAGE, Why.UNKNOWN_FORMAT()) if streams else ValueError("It has no streams.")
