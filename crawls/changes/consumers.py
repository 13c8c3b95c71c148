"""Telling each consumer of changes, such as the index, which pages to look at again.

A writer announces a page with one row, however many consumers there are. The first consumer to look hands that change
out, which gives every consumer a row of its own. A consumer's progress is the rows that it has left. It is never a
"last id seen", because a transaction with lower ids may commit later.

    consumers.subscribe("vectors")
    while changes := consumers.take("vectors"):
        work_on({change.page_id for change in changes})
        consumers.acknowledge(changes)

A consumer reads each page as it is at that moment, and may find it deleted. It must take a repeat without harm, since
it gets a change again if it dies before it has acknowledged it. Only one process at a time should work for a consumer.
"""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import Count, Max, Min, QuerySet
from django.db.models.functions import Now
from django.dispatch import Signal

from crawls.database import atomically, chunks
from crawls.models import ChangedPage, Consumer

# The live search index. It is always subscribed.
INDEX = "index"
BATCH_ROWS = 1000
# Sent inside the transaction in which a crawl ends or, with `is_accepted`, its held changes are accepted.
# It has `site_id` and `crawl_id` too. Some of the crawl's changes may not have been applied yet.
decided = Signal()

_NOT_HANDED_OUT = ""


class Taken(NamedTuple):
    """A change that one consumer is to work on."""

    row_id: int
    page_id: int


class Backlog(NamedTuple):
    changes: int
    # How long the oldest of them has waited.
    seconds: float


def announce(page_ids: Iterable[int]) -> None:
    """Call this in the transaction that writes or deletes these pages."""
    ChangedPage.objects.bulk_create([ChangedPage(page_id=pk) for pk in page_ids])


def subscribe(name: str) -> bool:
    """Keep every later change for this consumer, even while it is off. Returns whether it is new.

    A new consumer is not told of earlier changes. If it needs the pages that are already stored, it reads them after
    this call. Then it misses nothing in between.
    """
    # MySQL ignores case, and would give a consumer called "Index" the index's rows.
    if not re.fullmatch(r"[a-z][a-z0-9 _-]{0,48}[a-z0-9]", name):
        raise ValueError("A consumer needs a name of 2 to 50 lower-case letters, digits, spaces and dashes.")
    if is_subscribed(name):
        return False
    _hand_out_all()
    return Consumer.objects.get_or_create(name=name)[1]


def is_subscribed(name: str) -> bool:
    return name == INDEX or Consumer.objects.filter(name=name).exists()


@transaction.atomic
def retire(name: str, leave_to_index: bool = False) -> None:
    """Keep no more changes for this consumer. Those that it has not acknowledged are dropped, or left to the index."""
    if name in (INDEX, _NOT_HANDED_OUT):
        raise ValueError("The index's changes cannot be dropped.")
    # This waits for a handing out that is under way, so no row is added afterwards.
    Consumer.objects.filter(name=name).delete()
    rows = ChangedPage.objects.filter(consumer=name)
    if leave_to_index:
        rows.update(consumer=INDEX, applied=False)
    else:
        rows.delete()


def take(name: str, most: int = BATCH_ROWS) -> list[Taken]:
    """The first changes that wait for this consumer. They keep coming until it acknowledges them."""
    if name == INDEX:
        waiting = _first(_waiting_for(INDEX), most)
        # With no other consumer there is nothing to hand out. One that subscribes after this sees these in the pages.
        if not Consumer.objects.exists():
            return waiting
    announced = _first(ChangedPage.objects.filter(consumer=_NOT_HANDED_OUT), most)
    _hand_out([change.row_id for change in announced])
    return _first(ChangedPage.objects.filter(consumer=name), most)


def _first(rows: QuerySet[ChangedPage], most: int) -> list[Taken]:
    return [Taken(*row) for row in rows.order_by("pk").values_list("pk", "page_id")[:most]]


def acknowledge(changes: Sequence[Taken]) -> None:
    """Call this only once the work on these changes would survive a crash."""
    for chunk in chunks(changes):
        _delete([change.row_id for change in chunk])


def _delete(row_ids: list[int]) -> None:
    if connection.vendor != "mysql":
        ChangedPage.objects.filter(pk__in=row_ids).delete()
        return
    # With IN, MySQL scans a table that these are most of. It then waits at each row that a crawl or another consumer
    # is writing, and can deadlock. A join makes it look up each id.
    ids = " UNION ALL ".join(["SELECT %s AS id"] * len(row_ids))
    table = f"{ChangedPage._meta.db_table} AS changed FORCE INDEX (PRIMARY)"
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE changed FROM ({ids}) AS ids STRAIGHT_JOIN {table} ON changed.id = ids.id", row_ids)


def is_caught_up(name: str) -> bool:
    return not _waiting_for(name).exists()


def newest_row_id() -> int:
    """A mark for `index_has_reached`."""
    return ChangedPage.objects.aggregate(newest=Max("pk"))["newest"] or 0


def index_has_reached(row_id: int) -> bool:
    """Whether the index has all that was committed when the mark was taken. Busy crawls cannot put that off."""
    return not _waiting_for(INDEX).filter(pk__lte=row_id).exists()


def backlog(name: str) -> Backlog:
    # Both times are by the database's clock.
    found = _waiting_for(name).aggregate(changes=Count("pk"), oldest=Min("changed_at"), now=Max(Now()))
    if not found["changes"]:
        return Backlog(0, 0)
    return Backlog(found["changes"], (found["now"] - found["oldest"]).total_seconds())


def _waiting_for(name: str) -> QuerySet[ChangedPage]:
    return ChangedPage.objects.filter(consumer__in=[name, _NOT_HANDED_OUT])


def _hand_out_all() -> None:
    """Up to the newest row at this moment, so that it ends even while crawls go on."""
    announced = ChangedPage.objects.filter(consumer=_NOT_HANDED_OUT, pk__lte=newest_row_id())
    while row_ids := list(announced.order_by("pk").values_list("pk", flat=True)[:BATCH_ROWS]):
        _hand_out(row_ids)


def _hand_out(row_ids: Sequence[int]) -> None:
    for chunk in chunks(row_ids):
        atomically(partial(_give_each_consumer_a_row, chunk))


def _give_each_consumer_a_row(row_ids: Sequence[int]) -> None:
    """The index gets the announced row itself, and the others get copies."""
    # The consumers are read after the ids were. So one that subscribes too late for a change will see it in the page.
    # Their lock makes two processes take turns. A lock on the announced rows would wait for crawls' transactions.
    others = list(Consumer.objects.select_for_update().order_by("name").values_list("name", flat=True))
    rows = ChangedPage.objects.filter(pk__in=row_ids, consumer=_NOT_HANDED_OUT)
    if others:
        ChangedPage.objects.bulk_create(
            ChangedPage(page_id=page_id, changed_at=changed_at, consumer=name, applied=True)
            for page_id, changed_at in rows.order_by("pk").values_list("page_id", "changed_at")
            for name in others
        )
    rows.update(consumer=INDEX, applied=False)
