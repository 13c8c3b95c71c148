"""Judging an ended crawl's staged changes: those that look like a site's bad day wait for a person."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from crawls.changes import consumers, record_changes, staging, versions
from crawls.database import by_key, chunks
from crawls.models import Change, Crawl, Page, Record, RecordChange, Visit
from crawls.web.compare import likeness
from crawls.web.outcomes import FAILURES, GONE_STATUSES, Outcome
from crawls.web.why import Why

Kind, State = Change.Kind, Change.State

_SAME_TEXT_PAGES = 3


class Judge:
    """Afterwards none of the crawl's changes is pending. The caller holds the site's lock."""

    def __init__(self, crawl: Crawl) -> None:
        self.crawl = crawl
        self.pages = crawl.changes.filter(state=State.PENDING)
        self.records = staging.pending_record_changes(crawl)
        self.page_removals = self.pages.filter(kind=Kind.REMOVED)
        self.record_removals = self.records.filter(kind=Kind.REMOVED)
        # Fetching one page while the others are held must not slip the same change through.
        self.waiting = Q(state=State.HELD) | Q(state=State.PENDING, crawl=crawl)

    def decide(self, is_complete: bool, is_cancelled: bool) -> None:
        crawl = self.crawl
        if not self.pages.exists() and not self.records.exists():
            return
        # Not what a first pass added: a retry judges by the same measure.
        total = crawl.site.pages.filter(first_seen__lt=crawl.created_at).count() or crawl.site.pages.count()
        _set_state(Change, self._moved_pages(), State.APPROVED)
        moved_records = record_changes.only_moved(self.record_removals)
        if crawl.is_new_only:
            _delete_but(self.record_removals, moved_records)
        self._spare_rows_of_unread_lists(moved_records)
        crawl.held = self._hold_sameness(total)
        if not crawl.held:
            self._drop_withdrawn_pages()
        if not is_complete:
            self._drop_removals_of_pages(moved_records)
        if not crawl.held:
            # These lead to a page that says mostly the same.
            self.page_removals.filter(is_rewrite=False).exclude(likeness=0).update(state=State.APPROVED)
            crawl.held = self._hold_lost_pages(total) or self._hold_lost_records()
        if not crawl.held:
            _set_state(RecordChange, moved_records, State.APPROVED)
        own = [changes.filter(crawl=crawl) for changes in staging.unapplied(crawl.site_id)]
        for changes in own:
            if is_cancelled:
                changes.exclude(state=State.APPROVED).delete()
            changes.filter(state=State.PENDING).update(state=State.APPROVED)
        if not any(changes.filter(state=State.HELD).exists() for changes in own):
            crawl.held = ""

    def _drop_withdrawn_pages(self) -> None:
        """After a retry, the maintenance page that was held back is of no use any more."""
        withdrawn = self.pages.filter(kind=Kind.NEW)
        for chunk in chunks(list(withdrawn.values_list("key", flat=True))):
            self.records.filter(page_key__in=chunk).delete()
        withdrawn.delete()

    def _drop_removals_of_pages(self, moved_records: list[int]) -> None:
        """A crawl that was cut short has not seen enough to remove a page. What the pages that it read say, counts."""
        undecided = {"crawl": self.crawl, "kind": Kind.REMOVED, "state__in": [State.PENDING, State.HELD]}
        Change.objects.filter(**undecided).delete()
        with_their_pages = RecordChange.objects.filter(self._page_is_gone(), **undecided)
        _delete_but(with_their_pages, moved_records)

    def _page_is_gone(self) -> Exists:
        return Exists(self.crawl.visits.filter(staging.GONE, key=OuterRef("page_key")).exclude(outcome=Outcome.READ))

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

    def _spare_rows_of_unread_lists(self, moved: list[int]) -> None:
        """A row that has left its page may be on a page of the same list that could not be read."""
        crawl = self.crawl
        if not self.record_removals.exists():
            return
        visit = crawl.visits.filter(key=OuterRef("page_key"))
        in_doubt = Q(Exists(visit.filter(outcome__in=FAILURES).exclude(status__in=GONE_STATUSES)))
        # A page that gave no rows, or was not reached, counts for one crawl only. The list may have grown shorter.
        if previous := crawl.site.crawls.filter(pk__lt=crawl.pk, is_partial=False).order_by("pk").last():
            in_doubt |= Q(Exists(visit), last_seen__gte=previous.created_at)
        lists = {rule.get("record") for rule in crawl.saved_options.get("rules", ()) if rule.get("each")}
        is_staged = Exists(self.records.filter(record_id=OuterRef("pk")))
        unread = crawl.site.records.filter(in_doubt, ~is_staged, kind__in=lists, last_seen__lt=crawl.created_at)
        kinds = set(unread.values_list("kind", flat=True).distinct())
        _delete_but(self.record_removals.filter(~self._page_is_gone(), record_kind__in=kinds), moved)

    def _hold_sameness(self, total: int) -> str:
        crawl = self.crawl
        least = 2 if total == 2 else _SAME_TEXT_PAGES
        # Pages that said the same before, as the shells of script-built pages do, count as one.
        page_groups = _sizes(crawl.site.changes.filter(self.waiting), "group", "digest_before", least)
        record_groups = _sizes(crawl.site.record_changes.filter(self.waiting), "group", "page_key", least)
        # A few products may all become "sold out", so the same new lines count only on much of the site.
        gains = _sizes(crawl.site.changes.filter(self.waiting), "gain", "digest_before", least)
        gains = {gain: size for gain, size in gains.items() if _is_sweeping(size, total)}
        is_alike = Q(group__in=page_groups) | Q(gain__in=gains)
        alike = self.pages.filter(is_alike)
        alike_keys = {*alike.values_list("key", flat=True)}
        alike_keys |= {*self.records.filter(group__in=record_groups).values_list("page_key", flat=True)}
        if not alike_keys:
            return ""
        likenesses = set(alike.exclude(likeness=0).values_list("likeness", flat=True))
        in_doubt = is_alike | Q(likeness__in=likenesses) | Q(is_rewrite=True) | ~Q(kind=Kind.CHANGED)
        self.pages.filter(in_doubt).update(state=State.HELD)
        self.record_removals.update(state=State.HELD)
        landings = staging.landings(crawl, alike_keys)
        self._withdraw_new_pages(likenesses, landings)
        held_keys = crawl.changes.filter(state=State.HELD).values_list("key", flat=True)
        self._hold_records_of({*alike_keys, *landings, *held_keys, *self._alike_already(likenesses)})
        largest = max([*page_groups.values(), *record_groups.values(), *gains.values()])
        return Why.PAGES_ALL_ALIKE(count=largest)

    def _alike_already(self, likenesses: set[int]) -> Iterator[int]:
        """The keys of pages that were stored as the maintenance page earlier, and whose records would follow now."""
        pages = self.crawl.site.pages.filter(Exists(self.records.filter(page_key=OuterRef("key"))))
        for row in by_key(pages, "key", "menus", "puredata", step=20):
            if likeness.loose(staging.main_text(Page(**row))) in likenesses:
                yield row["key"]

    def _hold_lost_pages(self, total: int) -> str:
        gone = self.crawl.site.changes.filter(self.waiting, kind=Kind.REMOVED).count()
        if not self.page_removals.exists() or not (gone >= total or _is_sweeping(gone, total)):
            return ""
        self.page_removals.update(state=State.HELD)
        self.record_removals.update(state=State.HELD)
        return Why.WOULD_REMOVE_PAGES(count=gone, total=total)

    def _hold_lost_records(self) -> str:
        """For records that would go while their pages stay."""
        crawl = self.crawl
        leaving_alone = self.record_removals.filter(~Exists(self.page_removals.filter(key=OuterRef("page_key"))))
        for kind, leaving in leaving_alone.values_list("record_kind").annotate(Count("pk")).order_by("record_kind"):
            of_kind = crawl.site.records.filter(kind=kind)
            total = of_kind.filter(first_seen__lt=crawl.created_at).count()
            # A list of the latest notices replaces all its rows, and rows that move come back as new ones.
            arrived = of_kind.count() - total + self.records.filter(kind=Kind.NEW, record_kind=kind).count()
            if _is_sweeping(leaving - arrived, total):
                page_keys = set(leaving_alone.values_list("page_key", flat=True))
                _set_state(RecordChange, list(leaving_alone.values_list("pk", flat=True)), State.HELD)
                for chunk in chunks(list(page_keys)):
                    self.pages.filter(key__in=chunk, is_rewrite=True).update(state=State.HELD)
                self._hold_records_of(page_keys)
                return Why.WOULD_REMOVE_RECORDS(count=leaving, total=total)
        return ""

    def _withdraw_new_pages(self, likenesses: set[int], landings: set[int]) -> None:
        """The maintenance page was stored as a new page wherever it had a new URL. It waits with the rest."""
        crawl = self.crawl
        is_new = Exists(Visit.objects.filter(crawl=crawl, key=OuterRef("key"), outcome=Outcome.STORED))
        new_pages = Page.objects.filter(is_new, site=crawl.site_id, first_seen__gte=crawl.began_at)
        # One that has taken the place of its duplicate is all that is left of that page.
        new_pages = new_pages.filter(~Exists(crawl.changes.filter(state=State.APPLIED, digest=OuterRef("digest"))))
        for row in by_key(new_pages, "id", "key", "menus", "puredata", step=20):
            if row["key"] in landings or likeness.loose(staging.main_text(Page(**row))) in likenesses:
                page = Page.objects.get(pk=row["id"])
                facts = {"key": page.key, "url": page.url, "title": str(page), "content": versions.pack(page, ["id"])}
                crawl.changes.create(site_id=crawl.site_id, kind=Kind.NEW, state=State.HELD, **facts)
                Page.objects.filter(pk=page.pk).delete()
                consumers.announce([page.pk])

    def _hold_records_of(self, page_keys: Iterable[int]) -> None:
        """Whatever these pages now give waits too, new records included."""
        crawl = self.crawl
        for chunk in chunks(list(page_keys), 100):
            self.records.filter(page_key__in=chunk).update(state=State.HELD)
            new_records = Record.objects.filter(site=crawl.site_id, page_key__in=chunk, first_seen__gte=crawl.began_at)
            for record in new_records:
                staging.record_change(crawl, record, Kind.NEW, state=State.HELD, content=versions.pack(record)).save()
            new_records.delete()


def _sizes(changes: QuerySet[Any], sign: str, counted: str, least: int) -> dict[int, int]:
    """For each value of the `sign` column, how many different values the `counted` one has, if that is enough."""
    sizes = changes.exclude(**{sign: 0}).values_list(sign).annotate(size=Count(counted, distinct=True))
    return dict(sizes.filter(size__gte=least))


def _delete_but(changes: QuerySet[RecordChange], kept: list[int]) -> None:
    for chunk in chunks(list(set(changes.values_list("pk", flat=True)) - set(kept))):
        RecordChange.objects.filter(pk__in=chunk).delete()


def _is_sweeping(gone: int, total: int) -> bool:
    return (gone >= 3 and gone > total / 2) or (gone >= 20 and gone > 0.3 * total)


def _set_state(model: type[Change] | type[RecordChange], ids: list[int], state: str) -> None:
    for chunk in chunks(ids):
        model.objects.filter(pk__in=chunk).update(state=state)
