"""A crawl's news that no page announces: of records, of removals, and of its own problems."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q

from crawls.changes import versions
from crawls.database import by_key
from crawls.models import Change, Crawl, Record, RecordChange
from crawls.reports import change_lists
from crawls.web import reasons
from crawls.web.outcomes import Outcome
from watches.models import News, Watch

Kind = News.Kind

_VALUE_CHARS = 300
_TEXT_CHARS = 2000
_NAMING_FIELD = re.compile("name|title|名|标题", re.I)
# A look for new pages that fails every few minutes says so no more often.
_BETWEEN_PROBLEMS_OF_LOOKS = timedelta(hours=6)


def news_of(marker: News, watches: list[Watch]) -> Iterator[News]:
    """Only the kinds that some of these watches may want."""
    crawl = Crawl.objects.filter(pk=marker.subject, deleting=False).select_related("site").first()
    if crawl is None:
        return
    if any(watch.record_kind for watch in watches):
        yield from _of_records(crawl)
    if keys := {watch.page_key for watch in watches if watch.page_key is not None}:
        removals = crawl.changes.filter(state=Change.State.APPLIED, kind=Change.Kind.REMOVED, key__in=keys)
        for change in removals.defer("content"):
            facts = {"url": change.url, "title": change.title, "reason": reasons.dump(change.reason)}
            yield News(site_id=crawl.site_id, kind=Kind.REMOVED, subject=change.key, at=change.at, facts=facts)
    if marker.kind == Kind.ENDED and crawl.is_scheduled and (problem := _problem(crawl)):
        kind, reason = problem
        lately = News.objects.filter(site_id=crawl.site_id, kind=kind, at__gt=marker.at - _BETWEEN_PROBLEMS_OF_LOOKS)
        if not crawl.is_new_only or not lately.exists():
            facts = {"reason": reasons.dump(reason)}
            yield News(site_id=crawl.site_id, kind=kind, subject=crawl.pk, at=marker.at, facts=facts)


def _problem(crawl: Crawl) -> tuple[str, str] | None:
    if crawl.held:
        return Kind.HELD, crawl.held
    if crawl.state == Crawl.State.FAILED:
        return Kind.FAILED, crawl.message
    if crawl.state != Crawl.State.FINISHED:
        return None
    if given_up := crawl.visits.filter(outcome=Outcome.HOST_DOWN).first():
        return Kind.FAILED, given_up.reason
    records = crawl.site.records
    if not crawl.is_partial and records.exists() and not records.filter(last_seen__gte=crawl.created_at).exists():
        return Kind.NO_RECORDS, ""
    return None


def _of_records(crawl: Crawl) -> Iterator[News]:
    applied = RecordChange.objects.filter(site=crawl.site_id, state=Change.State.APPLIED, crawl=crawl)
    edited = set()
    for row in by_key(applied, "id", "site_id", "kind", "state", "record_id", "at", "content"):
        change = RecordChange(**row)
        before = versions.unpack(Record, change.content)
        before.pk = change.record_id
        edited.add(change.record_id)
        if change.kind == Change.Kind.REMOVED:
            yield _news(Kind.REMOVED_RECORD, before, change.at, before.values, {})
        else:
            yield from _edit(before, change.at, before.values, change_lists.values_after(change))
    new_kinds = _kinds_of_new_rules(crawl)
    seen = crawl.site.records.filter(
        Q(first_seen__gte=crawl.created_at) | ~Q(history=[]), last_seen__gte=crawl.created_at
    )
    for row in by_key(seen, "id", "site_id", "kind", "url", "values", "history", "first_seen"):
        record = Record(**row)
        if _is_during(crawl, record.first_seen):
            if record.kind not in new_kinds:
                as_first_seen = record.values | {name: value for name, value, _until in record.earlier()}
                yield _news(Kind.NEW_RECORD, record, record.first_seen, {}, as_first_seen)
        elif record.pk not in edited:
            yield from _of_history(crawl, record)


def _kinds_of_new_rules(crawl: Crawl) -> set[str]:
    """For these, it is the first crawl."""
    before = (
        crawl.site.crawls.filter(pk__lt=crawl.pk, is_partial=False, state=Crawl.State.FINISHED).order_by("pk").last()
    )
    if before is None:
        return set()
    now, then = ({rule.get("record", "") for rule in each.saved_options.get("rules", ())} for each in (crawl, before))
    return now - then


def _of_history(crawl: Crawl, record: Record) -> Iterator[News]:
    """A record that has moved to another page, or has come back, gets other values without a change of its own."""
    before, after, at = dict(record.values), dict(record.values), None
    for name, value, until in record.earlier():
        if until < crawl.created_at:
            break
        before[name] = value
        if _is_during(crawl, until):
            at = until
        else:
            after[name] = value
    if at:
        yield from _edit(record, at, before, after)


def _is_during(crawl: Crawl, moment: datetime) -> bool:
    return crawl.created_at <= moment <= (crawl.finished_at or moment)


def _edit(record: Record, at: datetime, old: dict[str, Any], new: dict[str, Any]) -> Iterator[News]:
    if change_lists.differences(old, new):
        yield _news(Kind.CHANGED_RECORD, record, at, old, new)


def _news(kind: str, record: Record, at: datetime, old: dict[str, Any], new: dict[str, Any]) -> News:
    values = new or old
    by_fitness = sorted(values, key=lambda name: not _NAMING_FIELD.search(name))
    texts = [values[name] for name in by_fitness if isinstance(values[name], str)]
    facts = {
        "kind": record.kind,
        "url": record.url,
        "title": (texts[0] if texts else record.kind)[:_VALUE_CHARS],
        "text": "\n".join(News.as_fact(value, _TEXT_CHARS) or "" for value in values.values())[:_TEXT_CHARS],
        "fields": [
            [name, News.as_fact(before), News.as_fact(after)]
            for name, before, after in change_lists.differences(old, new)
        ],
    }
    return News(site_id=record.site_id, kind=kind, subject=record.pk, at=at, facts=facts)
