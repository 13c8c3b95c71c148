"""Storing imported records. Of two versions of one record the later gives the values, and both give history."""

import json
from collections.abc import Sequence
from datetime import datetime

from crawls.database import chunks
from crawls.engine import record_changes, staging
from crawls.models import Crawl, Record
from crawls.options import Options
from crawls.web import urls
from crawls.web.record_keys import ID_FIELDS


def store(crawl: Crawl, records: Sequence[Record]) -> None:
    """The caller holds the site's lock."""
    ignored = Options.load(crawl.saved_options).ignored_params
    for chunk in chunks(records, 200):
        keys = [record.key for record in chunk]
        live = list(crawl.site.records.filter(key__in=keys))
        by_key: dict[tuple[str, int], list[Record]] = {}
        for known in (*live, *record_changes.removed(crawl.site_id, key__in=keys)):
            by_key.setdefault((known.kind, known.key), []).append(known)
        written, outdated = {}, []
        for record in chunk:
            record.pk, record.site_id, record.page_key = None, crawl.site_id, urls.request_key(record.url, ignored)
            namesakes = by_key.setdefault((record.kind, record.key), [])
            same = _same_record(record, namesakes)
            if same is None:
                namesakes.append(same := record)
            elif _take_in(same, record):
                outdated.append(same.pk)
            written[id(same)] = same
        if staging.unapplied(crawl.site_id)[1].filter(record_id__in=outdated).delete()[0]:
            staging.release_crawls(crawl.site_id)
        record_changes.write(list(written.values()))


def _same_record(record: Record, namesakes: list[Record]) -> Record | None:
    on_its_page = (known for known in namesakes if known.page_key == record.page_key)
    has_id = any(name in record.values for name in ID_FIELDS)
    return next(on_its_page, namesakes[0] if has_id and namesakes else None)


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
