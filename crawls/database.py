"""Working with the database: many rows at a time, and through deadlocks, restarts and a full disk."""

import logging
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import BinaryField, DateField, JSONField, Model, QuerySet
from django.db.models.constants import OnConflict
from django.db.models.functions import Now

T = TypeVar("T")

log = logging.getLogger(__name__)

# Between two transactions of a long job. SQLite gives its one lock to whoever asks first, so others need a gap.
GAP_SECONDS = 0.05
# With the escaping that can double it, a statement stays under 1 MB, the smallest max_allowed_packet in use.
STATEMENT_BYTES = 400_000
_MOST_ROWS = 500

# MySQL's error numbers.
_CONFLICTS = {1205, 1213}
_FULL = {3, 1021, 1030, 1114, 1180}
_LOST = {1040, 1053, 1158, 1159, 1160, 1161, 1290, 1317, 1927, 2002, 2003, 2005, 2006, 2013, 2026, 2055, 4031}


def chunks(items: Sequence[T], size: int = 900) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def by_key(rows: QuerySet[Any], *names: str, step: int = 200) -> Iterator[dict[str, Any]]:
    """In order of primary key, a few at a time, because mysqlclient holds a whole result in memory."""
    last = 0
    while found := list(rows.filter(pk__gt=last).order_by("pk").values("pk", *names)[:step]):
        last = found[-1]["pk"]
        yield from ({name: row[name] for name in names} for row in found)


def count_deleted(rows: QuerySet[Any]) -> int:
    """Delete the rows, and say how many there were."""
    count, _by_model = rows.delete()
    return count


def after(seconds: float) -> Any:
    """A time by the database's clock, which all machines share."""
    return Now() + timedelta(seconds=seconds)


def max_packet() -> int:
    if connection.vendor != "mysql":
        return 10**9
    with connection.cursor() as cursor:
        cursor.execute("SELECT @@max_allowed_packet")
        return int(cursor.fetchone()[0])


def upsert_options(unique: list[str], changing: list[str]) -> dict[str, Any]:
    """Arguments that make `bulk_create` update rows, which it does sixteen times as fast as `bulk_update`."""
    named = connection.features.supports_update_conflicts_with_target
    return {"update_conflicts": True, "update_fields": changing, "unique_fields": unique if named else None}


def write_rows(
    rows: Sequence[Model], names: Sequence[str], changing: Sequence[str] = (), at_once: bool = False
) -> None:
    """Insert rows or, with `changing`, update them by id, without the work that `bulk_create` does for each value.

    With `at_once`, the caller has made sure that the rows fit into one statement.
    """
    if not rows:
        return
    meta = rows[0]._meta
    quote = connection.ops.quote_name
    by_name = {field.name: field for field in meta.fields}
    fields = [by_name[name] for name in names]
    columns = ", ".join(quote(str(field.column)) for field in fields)
    slots = f"({', '.join(['%s'] * len(fields))})"
    on_conflict = ""
    if changing:
        changed_columns = [str(by_name[name].column) for name in changing]
        on_conflict = connection.ops.on_conflict_suffix_sql(fields, OnConflict.UPDATE, changed_columns, ["id"])
    values = _database_values(rows, fields)
    with connection.cursor() as cursor:
        for chunk in chunks(values, _MOST_ROWS if at_once else _rows_that_fit(values)):
            all_slots = ", ".join([slots] * len(chunk))
            sql = f"INSERT INTO {quote(meta.db_table)} ({columns}) VALUES {all_slots} {on_conflict}"
            cursor.execute(sql, [value for row in chunk for value in row])


def _database_values(rows: Sequence[Model], fields: Sequence[Any]) -> list[list[Any]]:
    values_of = attrgetter(*(field.attname for field in fields))
    values = [list(values_of(row)) for row in rows]
    for number, field in enumerate(fields):
        if isinstance(field, JSONField | DateField):
            for row in values:
                if row[number] is not None:
                    row[number] = field.get_db_prep_save(row[number], connection)
        elif isinstance(field, BinaryField):
            for row in values:
                row[number] = bytes(row[number])
    return values


def _rows_that_fit(values: list[list[Any]]) -> int:
    longest = max(sum([len(value) for value in row if isinstance(value, str | bytes)]) for row in values)
    fitting = STATEMENT_BYTES // (longest + 200)
    return max(1, min(fitting, _MOST_ROWS))


def _code(error: Exception) -> object:
    return error.args[0] if error.args else None


def _is_conflict(error: Exception) -> bool:
    return _code(error) in _CONFLICTS or "database is locked" in str(error)


def outage(error: Exception) -> str:
    """What is wrong, if it is something that can pass; else ""."""
    if _code(error) in _FULL or "disk is full" in str(error) or "disk I/O error" in str(error):
        return "The database's disk is full or failing"
    if _code(error) in _LOST or isinstance(error, InterfaceError) or "unable to open database" in str(error):
        return "The database cannot be reached"
    return "The database is busy" if _is_conflict(error) else ""


def atomically(work: Callable[[], T]) -> T:
    """Run `work` in a transaction, and again if the database chose it to lose a deadlock."""
    for _ in range(5):
        try:
            with transaction.atomic():
                return work()
        except DatabaseError as error:
            if not _is_conflict(error) or connection.in_atomic_block:
                raise
            time.sleep(random.uniform(0.01, 0.1))
    with transaction.atomic():
        return work()


def patiently(work: Callable[[], T], stop: threading.Event) -> T:
    """Run `work`, waiting out an outage unless `stop` is set. It must be safe to run twice."""
    failures = 0
    while True:
        try:
            result = work()
        except (DatabaseError, InterfaceError) as error:
            if not outage(error) or (failures and stop.is_set()):
                raise
            connection.close()
            failures += 1
            # The first failure may be no more than an idle connection that the server closed.
            if failures == 2:
                log.warning("%s (%s). Work is paused, and goes on once that is mended.", outage(error), error)
            if failures > 1:
                stop.wait(1)
        else:
            if failures > 1:
                log.warning("The database is back; work goes on.")
            return result
