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

from crawls.database import chunks, write_rows
from crawls.engine import versions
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
    record.values, record.text = values, "\n".join(map(str, parts))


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
    later.pk, later.first_seen, later.history = earlier.pk, earlier.first_seen, history[-MAX_HISTORY:]
    return later


def removed(site_id: int, **only: Iterable[int]) -> list[Record]:
    """The records that were removed and have not come back, each as it last was."""
    is_back = Exists(Record.objects.filter(pk=OuterRef("record_id")))
    removals = RecordChange.objects.filter(~is_back, site=site_id, state=State.APPLIED, kind=Kind.REMOVED, **only)
    latest = {change.record_id: change for change in sorted(removals, key=lambda change: change.at)}
    return [versions.unpack(Record, change.content) for change in latest.values()]


def with_heirs(removals: QuerySet[RecordChange]) -> list[int]:
    """Those of these removals whose records have only moved to another page."""
    moved = []
    for chunk in chunks(list(removals.values_list("pk", "record_id")), _AT_ONCE):
        leaving = Record.objects.filter(pk__in=[record_id for _, record_id in chunk])
        heirs = _heirs(list(leaving.only("site", "kind", "key", "last_seen")))
        moved += [pk for pk, record_id in chunk if record_id in heirs]
    return moved


def _heirs(leaving: Sequence[Record]) -> dict[int, int]:
    """By a record's id, the id of one with its kind and key that turned up after it was last seen.

    A key that is no id may stand on two pages at once, so only its leaving one of them shows that a row has moved.
    """
    if not leaving:
        return {}
    namesakes = Record.objects.filter(site=leaving[0].site_id, key__in={record.key for record in leaving})
    later = namesakes.filter(first_seen__gt=min(record.last_seen for record in leaving))
    candidates: dict[tuple[str, int], dict[int, datetime]] = defaultdict(dict)
    leaving_ids = {record.pk for record in leaving}
    for pk, kind, key, first_seen in later.values_list("pk", "kind", "key", "first_seen"):
        if pk not in leaving_ids:
            candidates[kind, key][pk] = first_seen
    heirs = {}
    for record in leaving:
        unclaimed = candidates[record.kind, record.key]
        if heir := next((pk for pk, first_seen in unclaimed.items() if first_seen > record.last_seen), None):
            heirs[record.pk] = heir
            del unclaimed[heir]
    return heirs


def apply_some(site_id: int) -> bool:
    """False when none are left. Removals come last, so that they find where their records have moved to."""
    approved = RecordChange.objects.filter(site=site_id, state=State.APPROVED)
    batches = [list(approved.filter(kind=kind)[:_AT_ONCE]) for kind in (Kind.CHANGED, Kind.NEW)]
    _apply_edits(batches[0])
    _apply_arrivals(site_id, batches[1])
    if max(map(len, batches)) == _AT_ONCE:
        return True
    removals = list(approved.filter(kind=Kind.REMOVED)[:_AT_ONCE])
    _apply_removals(removals)
    return any([*batches, removals])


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
    earlier = {record.pk: record for record in removed(site_id, record_id__in=ids)}
    arrivals = []
    for change in changes:
        if change.record_id not in taken:
            new = versions.unpack(Record, change.content)
            arrivals.append(carry_on(earlier[new.pk], new, change.at) if new.pk in earlier else new)
    write(arrivals)
    _finish(changes, applied=set())


def _apply_removals(changes: list[RecordChange]) -> None:
    live = Record.objects.in_bulk([change.record_id for change in changes])
    heirs = _heirs(list(live.values()))
    successors = Record.objects.in_bulk(list(heirs.values()))
    gone = live.keys() - heirs.keys()
    for change in changes:
        if change.record_id in gone:
            change.content = versions.pack(live[change.record_id])
    Record.objects.filter(pk__in=[*gone, *successors]).delete()
    write([carry_on(live[pk], successors[heir], successors[heir].first_seen) for pk, heir in heirs.items()])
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
    write_rows([change for change in changes if change.pk], ["id", *columns], ["state", "at", "content"])


def undo(crawl_id: int, page_key: int) -> None:
    """Give back the records that a crawl removed from a page, and the values that it replaced there."""
    for change in RecordChange.objects.filter(crawl=crawl_id, page_key=page_key, state=State.APPLIED).order_by("pk"):
        live = Record.objects.filter(pk=change.record_id, site=change.site_id).first()
        if change.kind == Kind.REMOVED:
            write(removed(change.site_id, record_id__in=[change.record_id]))
        elif live:
            RecordChange.objects.filter(site=change.site_id, record_id=live.pk, state__in=Change.UNAPPLIED).delete()
            write([carry_on(live, versions.unpack(Record, change.content), timezone.now())])
