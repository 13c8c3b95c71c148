"""The passages' vectors: one SQLite file in the data folder, searched by sqlite-vec. It is a disposable copy."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import apsw
import numpy
import sqlite_vec
from django.conf import settings
from filelock import FileLock

from search.backends.document import Document, type_of
from search.meaning.model import Model, Unavailable, Vector
from search.meaning.passages import Near, Passage
from search.query.filters import FILTERS, Comparison, Filters

# Raise it when passages are cut or stored differently: the vectors are then made again.
FORMAT = 1

_SIGNS = {Comparison.EQUAL: "=", Comparison.AT_LEAST: ">=", Comparison.AT_MOST: "<="}
_SAME_MODEL = 0.999
_BUSY_MILLISECONDS = 10_000


class Damaged(Exception):
    """The file is missing or unreadable."""


class State(NamedTuple):
    format: int
    model: str
    probe: bytes
    # The name under which this file gets the changes of pages.
    consumer: str
    # Pages from before it subscribed are read in the order of their ids, up to this one so far. None when all are.
    scanned_to: int | None


def path() -> Path:
    return Path(settings.WEBCRAWL_DATA_DIR, "vectors.sqlite3")


def lock() -> FileLock:
    """Whoever writes must hold it."""
    return FileLock(path().with_suffix(".lock"))


def ask_for_check() -> None:
    """A search does not remove the file, since only a process that holds the lock may."""
    with suppress(OSError):
        path().with_suffix(".check").touch()


def remove() -> None:
    for ending in ("", "-wal", "-shm"):
        Path(f"{path()}{ending}").unlink(missing_ok=True)


def packed(vector: Vector) -> bytes:
    """A byte for each number. A cosine does not depend on length, so each vector can use the whole range."""
    return bytes(numpy.round(vector * 127 / max(abs(vector).max(), 1e-9)).astype(numpy.int8).tobytes())


@contextmanager
def opened(may_create: bool = False) -> Iterator["Vectors"]:
    """Raises Damaged or Unavailable."""
    flags = apsw.SQLITE_OPEN_READWRITE | (apsw.SQLITE_OPEN_CREATE if may_create else 0)
    try:
        connection = apsw.Connection(str(path()), flags)
        try:
            connection.set_busy_timeout(_BUSY_MILLISECONDS)
            connection.enable_load_extension(True)
            connection.load_extension(sqlite_vec.loadable_path())
            yield Vectors(connection)
        finally:
            connection.close()
    except (apsw.CantOpenError, apsw.CorruptError, apsw.NotADBError, apsw.SQLError) as error:
        raise Damaged(str(error)) from error
    except apsw.Error as error:
        # Such as a full disk. The vectors are whole, and will do once that is mended.
        raise Unavailable(f"{path()} cannot be used: {error}") from error


class Vectors:
    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection
        self._sql: Any = connection.execute

    def create(self, model: Model) -> None:
        self._sql("PRAGMA journal_mode = WAL").fetchall()
        with self._connection:
            self._sql("CREATE TABLE state (format, model, probe, consumer, scanned_to)")
            self._sql("CREATE TABLE passages (id INTEGER PRIMARY KEY, page, digest, start, end)")
            self._sql("CREATE INDEX passages_of_a_page ON passages (page)")
            self._sql("CREATE INDEX passages_by_digest ON passages (digest)")
            self._sql(
                f"CREATE VIRTUAL TABLE vectors USING vec0(vector int8[{len(model.probe)}] distance_metric=cosine, "
                "page_id integer, site integer, language text, type text, day integer)"
            )
            state = State(FORMAT, model.name, model.probe.tobytes(), f"vectors {secrets.token_hex(8)}", 0)
            self._sql("INSERT INTO state VALUES (?, ?, ?, ?, ?)", state)

    def check_if_asked(self) -> None:
        """It reads the whole file. Raises Damaged."""
        asked = path().with_suffix(".check")
        if asked.exists():
            asked.unlink()
            if (verdict := self._sql("PRAGMA quick_check(1)").fetchall()[0][0]) != "ok":
                raise Damaged(verdict)

    def state(self) -> State:
        return State(*self._sql("SELECT * FROM state").fetchone())

    def is_for(self, name: str) -> bool:
        state = self.state()
        return (state.format, state.model) == (FORMAT, name)

    def is_made_by(self, model: Model) -> bool:
        """A folder, or a name on the hub, may hold another model than it did."""
        probe = numpy.frombuffer(self.state().probe, model.probe.dtype)
        return self.is_for(model.name) and probe.shape == model.probe.shape and probe @ model.probe > _SAME_MODEL

    def set_scanned_to(self, page_id: int | None) -> None:
        self._sql("UPDATE state SET scanned_to = ?", (page_id,))

    def pages_between(self, after: int, up_to: int | None) -> list[int]:
        sql = "SELECT DISTINCT page FROM passages WHERE page > ? AND page <= coalesce(?, page)"
        return [page_id for (page_id,) in self._sql(sql, (after, up_to))]

    def counts(self) -> tuple[int, int]:
        """Of pages and of passages."""
        pages, passages = self._sql("SELECT count(DISTINCT page), count(*) FROM passages").fetchone()
        return pages, passages

    def known(self, digest: int) -> bytes | None:
        """The vector of a passage with this text, on whichever page."""
        sql = "SELECT vector FROM vectors WHERE rowid = (SELECT id FROM passages WHERE digest = ?)"
        row = self._sql(sql, (digest,)).fetchall()
        return bytes(row[0][0]) if row else None

    def replace(
        self, page_ids: Sequence[int], pages: Sequence[tuple[Document, list[Passage]]], by_digest: Mapping[int, bytes]
    ) -> None:
        """Remove these pages, and add those that still exist."""
        with self._connection:
            for page_id in page_ids:
                for (row_id,) in self._sql("DELETE FROM passages WHERE page = ? RETURNING id", (page_id,)).fetchall():
                    self._sql("DELETE FROM vectors WHERE rowid = ?", (row_id,))
            for document, passages in pages:
                day = document.published.toordinal() if document.published else 0
                facts = document.pk, document.site, document.language, type_of(document.media_type), day
                for passage in passages:
                    row = document.pk, passage.digest, passage.start, passage.end
                    self._sql("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", row)
                    self._sql(
                        "INSERT INTO vectors (rowid, vector, page_id, site, language, type, day) "
                        "VALUES (?, vec_int8(?), ?, ?, ?, ?, ?)",
                        (self._connection.last_insert_rowid(), by_digest[passage.digest], *facts),
                    )

    def nearest(
        self,
        vector: Vector,
        most: int,
        sites: Sequence[int],
        filters: Filters,
        page_ids: Sequence[int] | None,
        but_pages: Sequence[int] = (),
    ) -> list[Near]:
        """Of the passages on these sites, within the filters, and on these pages if any are given."""
        conditions = ["site IN (SELECT value FROM json_each(?))", *["page_id != ?"] * len(but_pages)]
        values: list[Any] = [json.dumps(list(sites)), *but_pages]
        for name, value in filters.chosen().items():
            declaration = FILTERS[name]
            conditions.append(f"{declaration.field} {_SIGNS[declaration.comparison]} ?")
            values.append(value.toordinal() if isinstance(value, date) else value)
            if isinstance(value, date):
                # This leaves out the pages with no date.
                conditions.append(f"{declaration.field} > 0")
        if page_ids is not None:
            conditions.append("rowid IN (SELECT id FROM passages WHERE page IN (SELECT value FROM json_each(?)))")
            values.append(json.dumps(list(page_ids)))
        where = " AND ".join(["vector MATCH vec_int8(?)", "k = ?", *conditions])
        sql = (
            f"WITH nearest AS MATERIALIZED (SELECT rowid, distance FROM vectors WHERE {where}) "
            "SELECT page, start, end, 1 - distance FROM nearest JOIN passages ON id = nearest.rowid ORDER BY distance"
        )
        return [Near(*row) for row in self._sql(sql, (packed(vector), most, *values))]
