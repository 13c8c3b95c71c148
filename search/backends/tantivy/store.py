"""The index's folders. Each build has its own, and the database says which one is live."""

import os
import re
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import tantivy
from django.conf import settings
from django.utils import timezone
from django.utils.crypto import salted_hmac
from filelock import FileLock

from search.backends import homes
from search.backends.base import Damaged, DiskFull
from search.backends.tantivy import documents
from search.models import IndexState

_LEAST_FREE_BYTES = 20_000_000
# No space, a file too large, a quota; or the writer's thread died, as it does of those.
_NO_ROOM = re.compile(r"os error (?:28|27|122)\)|code: (?:28|27|122),|writer was killed")


def folder(name: str = "") -> Path:
    return Path(settings.WEBCRAWL_DATA_DIR, "index", name)


def lock(name: str) -> FileLock:
    return FileLock(settings.WEBCRAWL_DATA_DIR / f"{name}.lock")


def home() -> str:
    """This data folder's id. A copy of the folder in another place has another."""
    path = settings.WEBCRAWL_DATA_DIR / "home-id"
    if _is_missing_or_empty(path):
        with lock("home"):
            if _is_missing_or_empty(path):
                path.write_text(secrets.token_hex(16))
    return salted_hmac(str(path), path.read_text(), secret="home").hexdigest()[:32]


def _is_missing_or_empty(path: Path) -> bool:
    return not path.exists() or not path.stat().st_size


def claim() -> None:
    homes.claim(home())


def state() -> IndexState:
    """Raises Elsewhere if another place has the index."""
    return homes.state(home())


@contextmanager
def guarded() -> Iterator[None]:
    """Tantivy tells of a damaged file with a ValueError or a panic, which is no Exception."""
    try:
        yield
    except BaseException as error:
        if _NO_ROOM.search(str(error)):
            raise DiskFull(folder()) from error
        if isinstance(error, ValueError | FileNotFoundError) or type(error).__name__ == "PanicException":
            raise Damaged(str(error)) from error
        raise


def check_room() -> None:
    folder().mkdir(exist_ok=True)
    if shutil.disk_usage(folder()).free < _LEAST_FREE_BYTES:
        raise DiskFull(folder())


def create() -> str:
    name = f"v{documents.FORMAT}-{secrets.token_hex(8)}"
    folder(name).mkdir(parents=True)
    with guarded():
        tantivy.Index(documents.SCHEMA, str(folder(name)))
    return name


def open_index(name: str) -> tantivy.Index:
    if not _is_current(name):
        raise Damaged("it is in another format" if name else "there is none")
    with guarded():
        index = tantivy.Index.open(str(folder(name)))
        index.register_tokenizer(documents.TOKENIZER, documents.tokenizer())
        index.config_reader("manual")
    if index.schema != documents.SCHEMA:
        raise Damaged("it has other fields")
    return index


def _is_current(name: str) -> bool:
    return name.startswith(f"v{documents.FORMAT}-")


def give_up(name: str) -> None:
    """Leave a damaged or outdated index to be replaced. Only the indexer may decide that."""
    if name:
        damaged_at = timezone.now() if _is_current(name) else None
        IndexState.objects.filter(live=name, home=home()).update(live="", damaged_at=damaged_at)


def ask_for_check() -> None:
    """All that a searcher can do about an index that fails. However often it asks, the indexer sets the pace."""
    with suppress(OSError):
        (settings.WEBCRAWL_DATA_DIR / "check-index").touch()


def check_asked_at() -> float:
    try:
        return os.stat(settings.WEBCRAWL_DATA_DIR / "check-index").st_mtime
    except FileNotFoundError:
        return 0


def remove_all_but(*names: str) -> None:
    for path in folder().glob("v*-*"):
        if path.name not in names:
            shutil.rmtree(path, ignore_errors=True)


# The last searcher that was opened, after what tells its commit from any other.
_opened: tuple[object, tantivy.Searcher] | None = None
_opening = threading.Lock()


def searcher(name: str) -> tantivy.Searcher:
    """As of the last commit, whichever process made it."""
    global _opened
    with _opening, guarded():
        meta = os.stat(folder(name) / "meta.json")
        version = (name, meta.st_ino, meta.st_mtime_ns, meta.st_size)
        if _opened is None or _opened[0] != version:
            _opened = version, open_index(name).searcher()
        return _opened[1]
