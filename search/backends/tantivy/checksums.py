"""Finding the damage that Tantivy would not notice.

Tantivy writes each file of a segment once, and ends it with a checksum that it never verifies. A file with a zeroed
part opens well and gives wrong answers. So the indexer reads each new file, any that was touched, and in turn the rest.
"""

import contextlib
import errno
import json
import os
import time
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

from search.backends.base import Damaged
from search.backends.tantivy import store

# What one call reads at most, touched files aside. A larger file is carried on with in the next.
BYTES_AT_ONCE = 32_000_000
# Files that look untouched are read again at this rate on average, and in a small index once a minute.
BYTES_PER_SECOND = 1_000_000
LEAST_SECONDS = 60
# How many times as soon they are read again when a searcher has asked for it.
HASTE = 10

_EXTENSIONS = ("fast", "fieldnorm", "idx", "pos", "store", "term")
_NOTES = "checked.json"
_BLOCK = 1 << 20
_LONGEST_FOOTER = 1000


@dataclass
class _Note:
    """How far the check of one file has come."""

    size: int
    # The inode's change time, which any write moves, even one that puts the modification time back.
    touched_at: int
    checked_at: float = 0
    offset: int = 0
    crc: int = 0


def verify(name: str) -> int:
    """Check the files of this build that are due, and return how many bytes that took. Raises Damaged."""
    folder = store.folder(name)
    earlier = _load(folder)
    notes: dict[str, _Note] = {}
    read = 0
    for file in _files(folder):
        with _unless_merged_away(folder, file):
            status = (folder / file).stat()
            fresh = _Note(status.st_size, status.st_ctime_ns)
            note = earlier.get(file, fresh)
            if (note.size, note.touched_at) != (fresh.size, fresh.touched_at):
                note = fresh
                read += _read_on(folder / file, note, note.size)
            notes[file] = note
    due = _due(notes)
    for file in due:
        if read < BYTES_AT_ONCE:
            with _unless_merged_away(folder, file):
                read += _read_on(folder / file, notes[file], BYTES_AT_ONCE - read)
    if read or due:
        # On a full disk the notes are lost, and the files are only read again.
        with contextlib.suppress(OSError):
            (folder / _NOTES).write_text(json.dumps({file: asdict(note) for file, note in notes.items()}))
    return read


def _load(folder: Path) -> dict[str, _Note]:
    try:
        return {file: _Note(**note) for file, note in json.loads((folder / _NOTES).read_bytes()).items()}
    except (OSError, ValueError, TypeError):
        return {}


def _files(folder: Path) -> list[str]:
    """Those of the last commit."""
    files = []
    try:
        for segment in json.loads((folder / "meta.json").read_bytes())["segments"]:
            stem = segment["segment_id"].replace("-", "")
            files += [f"{stem}.{extension}" for extension in _EXTENSIONS]
            if segment["deletes"]:
                files.append(f"{stem}.{segment['deletes']['opstamp']}.del")
    except (FileNotFoundError, ValueError, KeyError) as error:
        raise Damaged("meta.json cannot be read") from error
    return files


@contextlib.contextmanager
def _unless_merged_away(folder: Path, file: str) -> Iterator[None]:
    """A file that is gone or that the disk cannot read is damage, unless a merge has just replaced it."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EIO):
            raise
        if file in _files(folder):
            raise Damaged(f"{file}: {error.strerror}") from error


def _due(notes: dict[str, _Note]) -> list[str]:
    """The longest unchecked come first, and of new files the smallest."""
    period = max(LEAST_SECONDS, sum(note.size for note in notes.values()) / BYTES_PER_SECOND)
    now = time.time()
    checked_before_if_asked = min(store.check_asked_at(), now - period / HASTE)
    checked_before = max(now - period, checked_before_if_asked)
    due = [file for file, note in notes.items() if note.checked_at <= checked_before]
    return sorted(due, key=lambda file: (notes[file].checked_at, notes[file].size))


def _read_on(path: Path, note: _Note, most: int) -> int:
    start = note.offset
    with path.open("rb") as file:
        length, expected = _footer(file)
        end = min(length, start + most)
        file.seek(start)
        for offset in range(start, end, _BLOCK):
            note.crc = zlib.crc32(file.read(min(_BLOCK, end - offset)), note.crc)
    note.offset = end
    if end == length:
        if note.crc != expected:
            raise Damaged(f"{path.name} does not match its checksum")
        note.checked_at = time.time()
        note.offset = note.crc = 0
    return end - start


def _footer(file: BinaryIO) -> tuple[int, int]:
    """The length of the content, and its CRC-32. After it come some JSON, the JSON's length, and the number 1337."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - _LONGEST_FOOTER))
    tail = file.read()
    footer_length = int.from_bytes(tail[-8:-4], "little") + 8
    with contextlib.suppress(ValueError, KeyError, TypeError):
        if int.from_bytes(tail[-4:], "little") == 1337:
            return size - footer_length, json.loads(tail[-footer_length:-8])["crc"]
    raise Damaged(f"{Path(file.name).name} has lost its checksum")
