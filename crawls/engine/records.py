"""Writing a batch's records, and filling in the fields that wait for second requests."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.utils import timezone

from crawls import labels
from crawls.database import chunks
from crawls.engine.frontier import Frontier, upsert_options
from crawls.models import Crawl, Record, Visit, Wait
from crawls.web import urls
from crawls.web.readings import Found, Lookup, Reading

MAX_HISTORY = 200
# Second requests go ahead of all pages, so that few records are ever incomplete.
_LOOKUP_PRIORITY = 2000
_CHANGING = [field.name for field in Record._meta.fields if field.name not in ("id", "site", "page_key", "key")]


def save(frontier: Frontier, fetched: Sequence[tuple[Visit, Reading]]) -> set[int]:
    """Make each page's records what was just read there. Returns the keys of the second requests that they need."""
    crawl, pages = frontier.crawl, [(visit, reading) for visit, reading in fetched if reading.records is not None]
    if not pages:
        return set()
    mine = Record.objects.filter(site=crawl.site_id)
    old: dict[int, dict[int, Record]] = defaultdict(dict)
    twins = set(mine.filter(page_digest__in=[r.records_digest for _, r in pages]).values_list("page_key", flat=True))
    for record in mine.filter(page_key__in=twins | {visit.key for visit, _ in pages}):
        old[record.page_key][record.key] = record
    owners = {each.page_digest: each for records in old.values() for each in records.values()}
    rows, gone, waits = [], [], []
    for visit, reading in pages:
        before, found = old.pop(visit.key, {}), reading.records or []
        # The same page under another URL: whichever this crawl read first has the records.
        if (twin := owners.get(reading.records_digest)) and twin.page_key != visit.key and found:
            if twin.last_seen >= crawl.created_at:
                found = []
            else:
                gone += [each.pk for each in before.values()]
                before = old.pop(twin.page_key, {})
        for each in found:
            earlier = before.get(each.key)
            rows.append(owner := _row(crawl, visit, reading.records_digest, each, earlier))
            owners[reading.records_digest] = owner
            waits += [(visit, each.key, lookup) for lookup in each.lookups]
        kept = {each.key for each in found}
        gone += [each.pk for each in before.values() if each.key not in kept or each.page_key != visit.key]
    for chunk in chunks(gone):
        Record.objects.filter(pk__in=chunk).delete()
    _write(rows)
    return _request(frontier, waits)


def _row(crawl: Crawl, visit: Visit, digest: int, found: Found, earlier: Record | None) -> Record:
    now = timezone.now()
    record = Record(site_id=crawl.site_id, page_key=visit.key, key=found.key, kind=found.kind, url=visit.url)
    record.page_digest, record.last_seen, record.first_seen = digest, now, earlier.first_seen if earlier else now
    record.values, record.history = (earlier.values, earlier.history) if earlier else ({}, [])
    # A field that is being fetched keeps its value until the answer is in.
    waiting = {name for lookup in found.lookups for name in lookup.fields}
    _set(
        record,
        {name: value for name, value in record.values.items() if name in waiting} | found.values,
        crawl.created_at,
    )
    record.problems = dict.fromkeys(waiting, "Its request has not been made yet.") | found.problems
    return record


def _set(record: Record, values: dict[str, Any], since: datetime) -> None:
    """A page may be read twice in the crawl that began at `since`. Only what it had before that is history."""
    older = [entry for entry in record.history if datetime.fromisoformat(entry[2]) < since]
    before = record.values | {name: value for name, value, _ in record.history[len(older) :]}
    until = timezone.now().isoformat()
    replaced = [[name, value, until] for name, value in before.items() if values.get(name) != value]
    record.values, record.history = values, [*older, *replaced][-MAX_HISTORY:] if record.first_seen < since else []
    parts = (part for value in values.values() for part in (value if isinstance(value, list) else [value]))
    record.text = "\n".join(map(str, parts))


def _write(rows: list[Record]) -> None:
    longest = max((len(row.text) for row in rows), default=0)
    options = upsert_options(["site", "page_key", "key"], _CHANGING)
    Record.objects.bulk_create(rows, batch_size=100_000 // (longest + 300) or 1, **options)


def _request(frontier: Frontier, waits: list[tuple[Visit, int, Lookup]]) -> set[int]:
    keys = [urls.digest(f"lookup {lookup!r}") for _, _, lookup in waits]
    frontier.load(keys)
    for key, (visit, _, lookup) in zip(keys, waits, strict=True):
        if key not in frontier.visits:
            trail = {"lookup": list(lookup), "priority": _LOOKUP_PRIORITY}
            frontier.add(key, lookup.url, visit.depth, visit.url, trail)
    crawl = frontier.crawl
    rows = (
        Wait(crawl=crawl, key=key, page_key=v.key, record_key=r) for key, (v, r, _) in zip(keys, waits, strict=True)
    )
    Wait.objects.bulk_create(rows, batch_size=500)
    return set(keys)


def fill(frontier: Frontier, keys: Iterable[int]) -> None:
    """Give the waiting records what these second requests brought, if they have ended."""
    crawl, keys = frontier.crawl, set(keys)
    frontier.load(keys)
    for chunk in chunks([key for key in keys if frontier.visits[key].outcome], 200):
        waits = list(Wait.objects.filter(crawl=crawl, key__in=chunk))
        rows = Record.objects.filter(site=crawl.site_id, page_key__in={wait.page_key for wait in waits})
        records, changed = {(row.page_key, row.key): row for row in rows}, {}
        for wait in waits:
            if record := records.get((wait.page_key, wait.record_key)):
                _answer(record, frontier.visits[wait.key], crawl.created_at)
                changed[record.pk] = record
        for record in changed.values():
            record.pk = None
        _write(list(changed.values()))
        Wait.objects.filter(crawl=crawl, key__in=chunk).delete()


def _answer(record: Record, visit: Visit, since: datetime) -> None:
    trail = visit.trail or {}
    names = Lookup(*trail["lookup"]).fields
    failed = dict.fromkeys(names, f"{labels.OUTCOMES[visit.outcome]}: {visit.reason}")
    answers = trail.get("answers") or {"values": {}, "problems": failed}
    _set(record, {name: value for name, value in record.values.items() if name not in names} | answers["values"], since)
    record.problems = {name: why for name, why in record.problems.items() if name not in names} | answers["problems"]
