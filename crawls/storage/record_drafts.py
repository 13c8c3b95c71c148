"""A site's records as one crawl has seen them so far: the stored ones, under that crawl's staged changes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass

from crawls.changes import record_changes, staging, versions
from crawls.database import chunks, count_deleted
from crawls.models import Change, Crawl, Record, RecordChange
from crawls.web.why import Why

Kind = Change.Kind


@dataclass(eq=False)
class Draft:
    record: Record
    # As the table has it. None for a record that is new, or that comes back after a removal.
    stored: Record | None = None
    is_gone: bool = False
    # See `Change.group`.
    group: int = 0


class Drafts:
    """For one transaction, which holds the site's lock."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._loaded: set[int] = set()
        self._edited: dict[Draft, None] = {}
        # A draft stays listed under its earlier values too, so `having` looks again.
        self._listed: dict[tuple[str, int], dict[Draft, None]] = defaultdict(dict)

    def load(self, column: str, values: Iterable[int]) -> None:
        """Make `having` complete for these values of "key", "page_key" or "page_digest"."""
        crawl = self._crawl
        pending = staging.pending_record_changes(crawl)
        for chunk in chunks(list(set(values))):
            only = {f"{column}__in": chunk}
            ids = {*Record.objects.filter(site=crawl.site_id, **only).values_list("pk", flat=True)}
            ids |= {*pending.filter(**only).values_list("record_id", flat=True)}
            for some in chunks(sorted(ids - self._loaded)):
                staged = {change.record_id: change for change in pending.filter(record_id__in=some)}
                stored = Record.objects.in_bulk(some)
                for pk in some:
                    self._list(_draft(stored.get(pk), staged.get(pk)))

    def load_removed(self, wanted: Sequence[tuple[int, int]]) -> None:
        """The removed records that these pairs of a page's key and a record's key may be."""
        for chunk in chunks(wanted, 400):
            for record in record_changes.removed_like(self._crawl.site_id, chunk):
                if record.pk not in self._loaded:
                    self._list(Draft(record, is_gone=True))

    def having(self, column: str, value: int) -> list[Draft]:
        return [draft for draft in self._listed.get((column, value), ()) if getattr(draft.record, column) == value]

    def edited(self, draft: Draft) -> None:
        self._edited[draft] = None
        self._list(draft)

    def _list(self, draft: Draft | None) -> None:
        if draft:
            self._loaded.add(draft.record.pk)
            for column in ("key", "page_key", "page_digest"):
                self._listed[column, getattr(draft.record, column)][draft] = None

    def save(self) -> None:
        """Write what loses nothing, and stage the rest."""
        crawl = self._crawl
        written = []
        deleted = []
        staged = []
        for draft in self._edited:
            if change := self._change_for(draft):
                staged.append(change)
            elif draft.is_gone:
                deleted.append(draft.record.pk)
            else:
                draft.record.history = draft.stored.history if draft.stored else []
                written.append(draft.record)
        outdated = staging.unapplied(crawl.site_id).of_records
        ids = [draft.record.pk for draft in self._edited if draft.record.pk]
        if sum(count_deleted(outdated.filter(record_id__in=chunk)) for chunk in chunks(ids)):
            staging.release_crawls(crawl.site_id)
        for chunk in chunks(list(filter(None, deleted))):
            Record.objects.filter(pk__in=chunk).delete()
        record_changes.write(written)
        record_changes.write_changes(staged)

    def _change_for(self, draft: Draft) -> RecordChange | None:
        """None if the draft replaces nothing that an earlier crawl stored."""
        crawl, record, stored = self._crawl, draft.record, draft.stored
        is_from_this_crawl = not record.pk or (stored and stored.first_seen >= crawl.began_at)
        if is_from_this_crawl or (draft.is_gone and not stored):
            return None
        if draft.is_gone and stored:
            reason = Why.RECORD_LEFT_PAGE()
            return staging.record_change(crawl, stored, Kind.REMOVED, reason=reason, group=draft.group)
        if stored and record_changes.is_same(stored.values, record.values):
            return None
        kind = Kind.CHANGED if stored else Kind.NEW
        content = versions.pack(record, without=["history"])
        return staging.record_change(crawl, record, kind, content=content, group=draft.group)


def _draft(stored: Record | None, change: RecordChange | None) -> Draft | None:
    if change and change.kind != Kind.REMOVED and (stored or change.kind == Kind.NEW):
        return Draft(versions.unpack(Record, change.content), stored, group=change.group)
    return Draft(copy(stored), stored, is_gone=bool(change)) if stored else None
