"""Judging an ended crawl's staged changes: those that look like a site's bad day wait for a person."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from crawls import tables
from crawls.database import chunks
from crawls.engine import record_changes, staging, versions
from crawls.models import Change, ChangedPage, Crawl, Page, Record, RecordChange, Visit
from crawls.web import likeness
from crawls.web.outcomes import FAILURES, Outcome

Kind, State = Change.Kind, Change.State

_SAME_TEXT_PAGES = 3


class Judge:
    """Afterwards none of the crawl's changes is pending. The caller holds the site's lock."""

    def __init__(self, crawl: Crawl) -> None:
        self.crawl = crawl
        self.pages = crawl.changes.filter(state=State.PENDING)
        self.records = crawl.record_changes.filter(state=State.PENDING)
        self.page_removals = self.pages.filter(kind=Kind.REMOVED)
        self.record_removals = self.records.filter(kind=Kind.REMOVED)
        # Fetching one page while the others are held must not slip the same change through.
        self.waiting = Q(state=State.HELD) | Q(state=State.PENDING, crawl=crawl)

    def decide(self, is_complete: bool, is_cancelled: bool) -> None:
        crawl = self.crawl
        if not self.pages.exists() and not self.records.exists():
            return
        total = crawl.site.pages.filter(first_seen__lt=crawl.began_at).count()
        _set_state(Change, self._moved_pages(), State.APPROVED)
        moved_records = record_changes.with_heirs(self.record_removals)
        self._spare_rows_of_failed_lists(moved_records)
        crawl.held = self._hold_sameness(total)
        if is_complete and not crawl.held:
            crawl.held = self._hold_lost_pages(total) or self._hold_lost_records()
        if not crawl.held:
            _set_state(RecordChange, moved_records, State.APPROVED)
        for changes in (crawl.changes, crawl.record_changes):
            undecided = changes.filter(state__in=[State.PENDING, State.HELD])
            if is_cancelled:
                undecided.delete()
            elif not is_complete:
                undecided.filter(kind=Kind.REMOVED).delete()
            changes.filter(state=State.PENDING).update(state=State.APPROVED)
        if not any(changes.filter(state=State.HELD).exists() for changes in (crawl.changes, crawl.record_changes)):
            crawl.held = ""

    def _moved_pages(self) -> list[int]:
        """The removals that lose nothing, because the page's content lives on at another URL."""
        removals = list(self.page_removals.exclude(digest=0).values_list("pk", "digest"))
        is_changing = Exists(self.pages.filter(key=OuterRef("key")))
        staying = self.crawl.site.pages.filter(~is_changing).values_list("digest", flat=True)
        moved = []
        for chunk in chunks(removals):
            kept = set(staying.filter(digest__in=[digest for _, digest in chunk]))
            moved += [pk for pk, digest in chunk if digest in kept]
        return moved

    def _spare_rows_of_failed_lists(self, moved: list[int]) -> None:
        """A row that has left its page may be on a page of the same list that could not be read."""
        crawl = self.crawl
        lists = {rule.get("record") for rule in crawl.saved_options.get("rules", ()) if rule.get("each")}
        failed = crawl.visits.filter(outcome__in=FAILURES).exclude(status__in=staging.GONE_STATUSES).values("key")
        unread = crawl.site.records.filter(kind__in=lists, page_key__in=failed)
        page_is_gone = Exists(crawl.visits.filter(staging.GONE, key=OuterRef("page_key")).exclude(outcome=Outcome.READ))
        in_doubt = self.record_removals.filter(
            ~page_is_gone, record_kind__in=set(unread.values_list("kind", flat=True))
        )
        for chunk in chunks(list(set(in_doubt.values_list("pk", flat=True)) - set(moved))):
            RecordChange.objects.filter(pk__in=chunk).delete()

    def _hold_sameness(self, total: int) -> str:
        crawl, least = self.crawl, 2 if total == 2 else _SAME_TEXT_PAGES
        # Pages that said the same before, as the shells of script-built pages do, count as one.
        page_groups = _groups(crawl.site.changes.filter(self.waiting), "digest_before", least)
        record_groups = _groups(crawl.site.record_changes.filter(self.waiting), "page_key", least)
        alike = self.pages.filter(group__in=page_groups)
        alike_keys = {*alike.values_list("key", flat=True)}
        alike_keys |= {*self.records.filter(group__in=record_groups).values_list("page_key", flat=True)}
        if not alike_keys:
            return ""
        likenesses = set(alike.exclude(likeness=0).values_list("likeness", flat=True))
        in_doubt = Q(kind=Kind.REMOVED) | Q(is_rewrite=True) | Q(group__in=page_groups) | Q(likeness__in=likenesses)
        self.pages.filter(in_doubt).update(state=State.HELD)
        self.record_removals.update(state=State.HELD)
        landings = staging.landings(crawl, alike_keys)
        self._withdraw_new_pages(likenesses, landings)
        held_keys = crawl.changes.filter(state=State.HELD).values_list("key", flat=True)
        self._hold_records_of({*alike_keys, *landings, *held_keys})
        largest = max([*page_groups.values(), *record_groups.values()])
        return f"{largest:,} different pages now show one and the same page, as in maintenance or a block."

    def _hold_lost_pages(self, total: int) -> str:
        gone = self.crawl.site.changes.filter(self.waiting, kind=Kind.REMOVED).count()
        if not self.page_removals.exists() or not (gone >= total or _is_sweeping(gone, total)):
            return ""
        self.page_removals.update(state=State.HELD)
        self.record_removals.update(state=State.HELD)
        return f"The crawl would remove {gone:,} of the site's {total:,} pages."

    def _hold_lost_records(self) -> str:
        """For records that would go while their pages stay."""
        crawl = self.crawl
        leaving_alone = self.record_removals.filter(~Exists(self.page_removals.filter(key=OuterRef("page_key"))))
        for kind, leaving in leaving_alone.values_list("record_kind").annotate(Count("pk")).order_by("record_kind"):
            of_kind = crawl.site.records.filter(kind=kind)
            total = of_kind.filter(first_seen__lt=crawl.began_at).count()
            # A list of the latest notices replaces all its rows, and rows that move come back as new ones.
            arrived = of_kind.count() - total + self.records.filter(kind=Kind.NEW, record_kind=kind).count()
            if _is_sweeping(leaving - arrived, total):
                page_keys = set(leaving_alone.values_list("page_key", flat=True))
                _set_state(RecordChange, list(leaving_alone.values_list("pk", flat=True)), State.HELD)
                for chunk in chunks(list(page_keys)):
                    self.pages.filter(key__in=chunk, is_rewrite=True).update(state=State.HELD)
                self._hold_records_of(page_keys)
                return f"The crawl would remove {leaving:,} of the site's {total:,} records."
        return ""

    def _withdraw_new_pages(self, likenesses: set[int], landings: set[int]) -> None:
        """The maintenance page was stored as a new page wherever it had a new URL. It waits with the rest."""
        crawl = self.crawl
        is_new = Exists(Visit.objects.filter(crawl=crawl, key=OuterRef("key"), outcome=Outcome.STORED))
        new_pages = Page.objects.filter(is_new, site=crawl.site_id, first_seen__gte=crawl.began_at)
        for row in tables.by_key(new_pages, "id", "key", "menus", "puredata", step=20):
            if row["key"] in landings or likeness.loose(staging.main_text(Page(**row))) in likenesses:
                page = Page.objects.get(pk=row["id"])
                facts = {"key": page.key, "url": page.url, "title": page.title, "content": versions.pack(page, ["id"])}
                crawl.changes.create(site_id=crawl.site_id, kind=Kind.NEW, state=State.HELD, **facts)
                Page.objects.filter(pk=page.pk).delete()
                ChangedPage.objects.create(page_id=page.pk)

    def _hold_records_of(self, page_keys: Iterable[int]) -> None:
        """Whatever these pages now give waits too, new records included."""
        crawl = self.crawl
        for chunk in chunks(list(page_keys), 100):
            self.records.filter(page_key__in=chunk).update(state=State.HELD)
            new_records = Record.objects.filter(site=crawl.site_id, page_key__in=chunk, first_seen__gte=crawl.began_at)
            for record in new_records:
                staging.record_change(crawl, record, Kind.NEW, state=State.HELD, content=versions.pack(record)).save()
            new_records.delete()


def _groups(changes: QuerySet[Any], counted: str, least: int) -> dict[int, int]:
    """The size of each group that has enough different values in the `counted` column."""
    sizes = changes.exclude(group=0).values_list("group").annotate(size=Count(counted, distinct=True))
    return dict(sizes.filter(size__gte=least))


def _is_sweeping(gone: int, total: int) -> bool:
    return (gone >= 3 and gone > total / 2) or (gone >= 20 and gone > 0.3 * total)


def _set_state(model: type[Change] | type[RecordChange], ids: list[int], state: str) -> None:
    for chunk in chunks(ids):
        model.objects.filter(pk__in=chunk).update(state=state)
