"""Storing imported records. Of two versions of one record the later gives the values, and both give history."""

import json
from collections.abc import Sequence
from datetime import datetime

from crawls.changes import record_changes, staging
from crawls.database import chunks
from crawls.models import Crawl, Record
from crawls.options import Options
from crawls.web import urls
from crawls.web.scrape.record_keys import ID_FIELDS


def store(crawl: Crawl, records: Sequence[Record], taken: set[tuple[int, str, int]]) -> None:
    """`taken` has the site, kind and key of the records with ids that this import has stored so far.

    The caller holds the site's lock.
    """
    ignored = Options.load(crawl.saved_options).ignored_params
    for record in records:
        record.pk, record.site_id, record.page_key = None, crawl.site_id, urls.request_key(record.url, ignored)
    for chunk in chunks(records, 200):
        keys = {record.key for record in chunk}
        on_pages = crawl.site.records.filter(page_key__in={record.page_key for record in chunk})
        with_ids = crawl.site.records.filter(key__in=[record.key for record in chunk if _has_id(record)])
        ids = {pk for pk, key in on_pages.values_list("pk", "key") if key in keys}
        live = Record.objects.in_bulk(ids | set(with_ids.values_list("pk", flat=True))).values()
        removed = record_changes.removed_like(crawl.site_id, [(record.page_key, record.key) for record in chunk])
        by_key: dict[tuple[str, int], list[Record]] = {}
        for known in (*live, *removed):
            by_key.setdefault((known.kind, known.key), []).append(known)
        written, outdated = {}, []
        for record in chunk:
            namesakes = by_key.setdefault((record.kind, record.key), [])
            same = _same_record(record, namesakes, taken)
            if same is None:
                namesakes.append(same := record)
            elif _take_in(same, record):
                outdated.append(same.pk)
            written[id(same)] = same
        if staging.unapplied(crawl.site_id)[1].filter(record_id__in=outdated).delete()[0]:
            staging.release_crawls(crawl.site_id)
        record_changes.write(list(written.values()))


def _has_id(record: Record) -> bool:
    return any(name in record.values for name in ID_FIELDS)


def _same_record(record: Record, namesakes: list[Record], taken: set[tuple[int, str, int]]) -> Record | None:
    same = next((known for known in namesakes if known.page_key == record.page_key), None)
    if not _has_id(record):
        return same
    # Version 1 kept one id on two pages as two records, and an export of those must not lose either.
    identity = (record.site_id, record.kind, record.key)
    if same is None and namesakes and identity not in taken:
        same = namesakes[0]
    taken.add(identity)
    return same


def _take_in(known: Record, imported: Record) -> bool:
    """True if the imported version is the later one."""
    history = list({json.dumps(entry): entry for entry in (*known.history, *imported.history)}.values())
    is_later = imported.last_seen > known.last_seen
    if is_later:
        for name, value in known.values.items():
            is_noted = any(entry[:2] == [name, value] for entry in imported.history)
            if not is_noted and not record_changes.is_same(value, imported.values.get(name)):
                history.append([name, value, imported.last_seen.isoformat()])
        for name in ("url", "page_key", "values", "text", "problems", "last_seen"):
            setattr(known, name, getattr(imported, name))
    history.sort(key=lambda entry: datetime.fromisoformat(entry[2]))
    known.history = history[-record_changes.MAX_HISTORY :]
    if imported.first_seen < known.first_seen.replace(microsecond=0):
        known.first_seen = imported.first_seen
    return is_later
