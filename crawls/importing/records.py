"""Storing imported records. Of two versions of one record the later gives the values, and both give history."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from crawls.changes import record_changes, staging
from crawls.database import chunks
from crawls.models import Crawl, Record
from crawls.options import Options
from crawls.web import urls
from crawls.web.scrape.record_keys import ID_FIELDS

# A record's site id, kind and key.
Identity = tuple[int, str, int]


def store(crawl: Crawl, records: Sequence[Record], taken: set[Identity]) -> None:
    """`taken` has the records with ids that this import has stored so far. The caller holds the site's lock."""
    ignored = Options.load(crawl.saved_options).ignored_params
    for record in records:
        record.pk = None
        record.site_id = crawl.site_id
        record.page_key = urls.request_key(record.url, ignored)
    for chunk in chunks(records, 200):
        _store_chunk(crawl, chunk, taken)


def _store_chunk(crawl: Crawl, records: Sequence[Record], taken: set[Identity]) -> None:
    by_kind_and_key: dict[tuple[str, int], list[Record]] = defaultdict(list)
    for known in _known_records(crawl, records):
        by_kind_and_key[known.kind, known.key].append(known)
    # By object, since a new record has no primary key yet.
    to_write: dict[int, Record] = {}
    updated_ids = []
    for record in records:
        candidates = by_kind_and_key[record.kind, record.key]
        same = _same_record(record, candidates, taken)
        if same is None:
            same = record
            candidates.append(record)
        elif _merge(same, record):
            updated_ids.append(same.pk)
        to_write[id(same)] = same
    _drop_staged_changes(crawl.site_id, updated_ids)
    record_changes.write(list(to_write.values()))


def _known_records(crawl: Crawl, records: Sequence[Record]) -> list[Record]:
    """The site's records, live or removed, that these may be versions of."""
    keys = {record.key for record in records}
    on_same_pages = crawl.site.records.filter(page_key__in={record.page_key for record in records})
    with_same_ids = crawl.site.records.filter(key__in=[record.key for record in records if _has_id(record)])
    live_pks = {pk for pk, key in on_same_pages.values_list("pk", "key") if key in keys}
    live_pks |= set(with_same_ids.values_list("pk", flat=True))
    removed = record_changes.removed_like(crawl.site_id, [(record.page_key, record.key) for record in records])
    return [*Record.objects.in_bulk(live_pks).values(), *removed]


def _drop_staged_changes(site_id: int, record_ids: list[int]) -> None:
    """A staged change is applied only while it is the newest thing known about its record."""
    staged = staging.unapplied(site_id).of_records
    deleted, _by_model = staged.filter(record_id__in=record_ids).delete()
    if deleted:
        staging.release_crawls(site_id)


def _has_id(record: Record) -> bool:
    return any(name in record.values for name in ID_FIELDS)


def _same_record(record: Record, candidates: list[Record], taken: set[Identity]) -> Record | None:
    """`candidates` have the record's kind and key."""
    same = next((known for known in candidates if known.page_key == record.page_key), None)
    if not _has_id(record):
        return same
    # Version 1 kept one id on two pages as two records, and an export of those must not lose either.
    identity = (record.site_id, record.kind, record.key)
    if same is None and candidates and identity not in taken:
        same = candidates[0]
    taken.add(identity)
    return same


def _merge(known: Record, imported: Record) -> bool:
    """Merges `imported` into `known`. True if the imported version is the later one."""
    without_repeats = {json.dumps(entry): entry for entry in (*known.history, *imported.history)}
    history = list(without_repeats.values())
    is_later = imported.last_seen > known.last_seen
    if is_later:
        history += _replaced_values(known, imported)
        for name in ("url", "page_key", "values", "text", "problems", "last_seen"):
            setattr(known, name, getattr(imported, name))
    history.sort(key=_replaced_at)
    known.history = history[-record_changes.MAX_HISTORY :]
    if imported.first_seen < known.first_seen.replace(microsecond=0):
        known.first_seen = imported.first_seen
    return is_later


def _replaced_values(known: Record, imported: Record) -> list[list[Any]]:
    """History for the values that the import replaces, unless it brings that history along."""
    in_history = [(name, value) for name, value, _until in imported.history]
    return [
        [name, value, imported.last_seen.isoformat()]
        for name, value in known.values.items()
        if (name, value) not in in_history and not record_changes.is_same(value, imported.values.get(name))
    ]


def _replaced_at(history_entry: list[Any]) -> datetime:
    _name, _value, until = history_entry
    return datetime.fromisoformat(until)
