"""Applying and undoing the changes of records. Only here does a record gain history or leave its table.

A removed record lives on in its change, history and all, so that it can come back. The caller holds the site's lock.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from crawls.changes import versions
from crawls.database import chunks, write_rows
from crawls.models import Change, Record, RecordChange

Kind, State = Change.Kind, Change.State

MAX_HISTORY = 200
_AT_ONCE = 200
_COLUMNS = [field.name for field in Record._meta.fields if field.name != "id"]


def is_same(one: Any, other: Any) -> bool:
    """A float that has been through MySQL's JSON type can be off in its last digit."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(value, other[name]) for name, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=5e-16)
    return bool(one == other)


def set_values(record: Record, values: dict[str, Any]) -> None:
    parts = (part for value in values.values() for part in (value if isinstance(value, list) else [value]))
    record.values = values
    record.text = "\n".join(map(str, parts))


def write(records: Sequence[Record]) -> None:
    write_rows([record for record in records if not record.pk], _COLUMNS)
    write_rows([record for record in records if record.pk], ["id", *_COLUMNS], _COLUMNS)


def carry_on(earlier: Record, later: Record, at: datetime) -> Record:
    """`later`, as the same record as `earlier`: with its id, and with the values that it replaces as history."""
    replaced = [
        [name, value, at.isoformat()]
        for name, value in earlier.values.items()
        if not is_same(value, later.values.get(name))
    ]
    history = [*earlier.history, *replaced, *later.history]
    later.pk = earlier.pk
    later.first_seen = earlier.first_seen
    later.history = history[-MAX_HISTORY:]
    return later


def _removals(site_id: int) -> QuerySet[RecordChange]:
    is_back = Exists(Record.objects.filter(pk=OuterRef("record_id")))
    return RecordChange.objects.filter(~is_back, site=site_id, state=State.APPLIED, kind=Kind.REMOVED)


def _as_they_last_were(removals: Iterable[RecordChange]) -> list[Record]:
    latest = {change.record_id: change for change in sorted(removals, key=lambda change: change.at)}
    return [versions.unpack(Record, change.content) for change in latest.values()]


def removed(site_id: int, record_ids: Iterable[int]) -> list[Record]:
    """Those of these records that were removed and have not come back."""
    return _as_they_last_were(_removals(site_id).filter(record_id__in=record_ids))


def removed_like(site_id: int, wanted: Sequence[tuple[int, int]]) -> list[Record]:
    """The removed records with the keys in these pairs of a page's key and a record's key."""
    keys = {key for _, key in wanted}
    on_these_pages = _removals(site_id).filter(page_key__in={page_key for page_key, _ in wanted})
    ids = {pk for pk, key in on_these_pages.values_list("record_id", "key") if key in keys}
    # Only so many from other pages, since a key that is no id can be on thousands.
    ids.update(_removals(site_id).filter(key__in=keys).values_list("record_id", flat=True)[: 4 * len(wanted)])
    return [record for chunk in chunks(sorted(ids)) for record in removed(site_id, chunk)]


def only_moved(removals: QuerySet[RecordChange]) -> list[int]:
    """Those of these removals whose records have only moved to another page."""
    moved = []
    for chunk in chunks(list(removals.values_list("pk", flat=True)), _AT_ONCE):
        changes = list(RecordChange.objects.filter(pk__in=chunk).only("site", "record_id", "record_kind", "key"))
        successors = _successors(changes)
        moved += [change.pk for change in changes if change.record_id in successors]
    return moved


def _successors(removals: Sequence[RecordChange]) -> dict[int, int]:
    """By a leaving record's id, the id of one with its kind and key that turned up after it was last seen.

    A key that is no id may stand on two pages at once, so only its leaving one of them shows that a row has moved.
    """
    leaving = Record.objects.filter(pk__in=[change.record_id for change in removals])
    last_seen = dict(leaving.values_list("pk", "last_seen"))
    if not last_seen:
        return {}
    namesakes = Record.objects.filter(site=removals[0].site_id, key__in={change.key for change in removals})
    later = namesakes.filter(first_seen__gt=min(last_seen.values())).exclude(pk__in=last_seen)
    candidates: dict[tuple[str, int], dict[int, datetime]] = defaultdict(dict)
    for pk, kind, key, first_seen in later.values_list("pk", "kind", "key", "first_seen"):
        candidates[kind, key][pk] = first_seen
    successors = {}
    for change in (each for each in removals if each.record_id in last_seen):
        unclaimed = candidates[change.record_kind, change.key]
        fitting = (pk for pk, first_seen in unclaimed.items() if first_seen > last_seen[change.record_id])
        if successor := next(fitting, None):
            successors[change.record_id] = successor
            del unclaimed[successor]
    return successors


def apply_some(site_id: int) -> bool:
    """False when none are left. Removals come last, so that they find where their records have moved to."""
    approved = RecordChange.objects.filter(site=site_id, state=State.APPROVED)
    edits = list(approved.filter(kind=Kind.CHANGED)[:_AT_ONCE])
    arrivals = list(approved.filter(kind=Kind.NEW)[:_AT_ONCE])
    _apply_edits(edits)
    _apply_arrivals(site_id, arrivals)
    may_have_more = _AT_ONCE in (len(edits), len(arrivals))
    if may_have_more:
        return True
    removals = list(approved.filter(kind=Kind.REMOVED)[:_AT_ONCE])
    _apply_removals(removals)
    return bool(edits or arrivals or removals)


def _apply_edits(changes: list[RecordChange]) -> None:
    live = Record.objects.in_bulk([change.record_id for change in changes])
    edited = []
    for change in changes:
        if old := live.get(change.record_id):
            edited.append(carry_on(old, versions.unpack(Record, change.content), change.at))
            change.content = versions.pack(old, without=["history"])
    write(edited)
    _finish(changes, applied=set(live))


def _apply_arrivals(site_id: int, changes: list[RecordChange]) -> None:
    ids = [change.record_id for change in changes]
    taken = set(Record.objects.filter(pk__in=ids).values_list("pk", flat=True))
    earlier = {record.pk: record for record in removed(site_id, ids)}
    arrivals = []
    for change in changes:
        if change.record_id not in taken:
            new = versions.unpack(Record, change.content)
            arrivals.append(carry_on(earlier[new.pk], new, change.at) if new.pk in earlier else new)
    write(arrivals)
    _finish(changes, applied=set())


def _apply_removals(changes: list[RecordChange]) -> None:
    live = Record.objects.in_bulk([change.record_id for change in changes])
    successors = _successors(changes)
    arrived = Record.objects.in_bulk(list(successors.values()))
    gone = live.keys() - successors.keys()
    for change in changes:
        if change.record_id in gone:
            record = live[change.record_id]
            change.key = record.key
            change.content = versions.pack(record)
    Record.objects.filter(pk__in=[*gone, *arrived]).delete()
    write(
        [carry_on(live[pk], arrived[successor], arrived[successor].first_seen) for pk, successor in successors.items()]
    )
    _finish(changes, applied=gone)


def _finish(changes: list[RecordChange], applied: set[int]) -> None:
    """Keep the changes of the `applied` records, to undo them by. The others have nothing to undo."""
    kept = [change for change in changes if change.record_id in applied]
    for change in kept:
        change.state, change.at = State.APPLIED, timezone.now()
    write_changes(kept)
    RecordChange.objects.filter(pk__in=[change.pk for change in changes if change.record_id not in applied]).delete()


def write_changes(changes: Sequence[RecordChange]) -> None:
    columns = [field.name for field in RecordChange._meta.fields if field.name != "id"]
    write_rows([change for change in changes if not change.pk], columns)
    write_rows([change for change in changes if change.pk], ["id", *columns], ["state", "at", "key", "content"])


def undo(change: RecordChange) -> bool:
    """Bring back the record that an applied change removed, or the values that it replaced. False if it cannot be."""
    live = Record.objects.filter(pk=change.record_id, site=change.site_id).first()
    if change.kind == Kind.REMOVED:
        back = removed(change.site_id, [change.record_id])
        write(back)
        return bool(back)
    if live:
        earlier = versions.unpack(Record, change.content)
        # It stays where it was last seen, or the next crawl would look for it on a page that it has left.
        for name in ("kind", "key", "url", "page_key", "page_digest", "last_seen"):
            setattr(earlier, name, getattr(live, name))
        RecordChange.objects.filter(site=change.site_id, state__in=Change.UNAPPLIED, record_id=live.pk).delete()
        write([carry_on(live, earlier, timezone.now())])
    return bool(live)
