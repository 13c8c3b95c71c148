"""Listing and unpacking a zip archive's files. `crawls.web.archive_step` has each of them read."""

import io
import zipfile
from collections.abc import Sequence

from crawls.web import file_types, names
from crawls.web.formats import document, packages
from crawls.web.formats.document import Document
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.sandbox import worker
from crawls.web.types import Packed
from crawls.web.why import Why

_IS_ENCRYPTED, _HAS_UTF_8_NAME = 0x1, 0x800
_DIRECTORY_ENTRY = b"PK\x01\x02"
# Listing more takes seconds, and more memory than reading a document may.
MOST_ENTRIES = 200_000


def check_size_of_listing(body: bytes) -> None:
    """Raises NoPage."""
    if body.count(_DIRECTORY_ENTRY) > MOST_ENTRIES:
        raise NoPage(Outcome.UNREADABLE, Why.OVER_LIBRARY_LIMIT(limit=f"{MOST_ENTRIES:,} files"))


def read(body: bytes) -> Document:
    """The archive's own text is the names of its files."""
    packed = files_in(body)
    if packed and all(each.is_encrypted for each in packed):
        raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED())
    return document.of_lines("", (each.path for each in packed))


def files_in(body: bytes) -> list[Packed]:
    found = {}
    for number, entry in enumerate(_opened(body).infolist()):
        name = entry.filename if entry.flag_bits & _HAS_UTF_8_NAME else _name_of(entry)
        steps = [step for step in name.replace("\\", "/").split("/") if step not in ("", ".", "..")]
        is_folder = name.endswith(("/", "\\"))
        if steps and not is_folder and not any(map(names.is_hidden, steps)):
            path = "/".join(steps)
            found[path] = Packed(number, path, entry.file_size, bool(entry.flag_bits & _IS_ENCRYPTED))
    return list(found.values())


def _name_of(entry: zipfile.ZipInfo) -> str:
    """Windows writes names in its own encoding, and `zipfile` takes that for the one of DOS."""
    return names.decode(entry.orig_filename.encode("cp437"))


def unpack(body: bytes, wanted: Sequence[Packed]) -> list[bytes | NoPage]:
    worker.allow_time_for(sum(each.size for each in wanted))
    archive = _opened(body)
    return [_content_of(archive, archive.infolist()[each.number]) for each in wanted]


def _content_of(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes | NoPage:
    try:
        # It reads no more than the size that the archive states, which is what the limits were held against.
        with archive.open(entry) as file:
            return file.read(entry.file_size + io.DEFAULT_BUFFER_SIZE)
    except NotImplementedError:
        return NoPage(Outcome.UNREADABLE, Why.UNKNOWN_COMPRESSION())
    except MemoryError:
        raise
    except Exception:  # Each kind of compression has errors of its own.
        return NoPage(Outcome.UNREADABLE, Why.FILE_DAMAGED())


def _opened(body: bytes) -> zipfile.ZipFile:
    return packages.opened(body[file_types.signed_start(body) :])
