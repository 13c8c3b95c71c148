"""Writing a batch's pages: each one once, with a note for the index and a copy of what it replaces."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from crawls.database import write_rows
from crawls.engine import changes
from crawls.engine.frontier import Frontier
from crawls.labels import QUEUED
from crawls.models import Change, ChangedPage, Page, Visit
from crawls.web.outcomes import PAGES, Outcome
from crawls.web.readings import Content, Reading

_FIELDS = [field.name for field in Page._meta.fields if field.name != "id"]
_AS_READ = [name for name in _FIELDS if name in Content.__annotations__ and name != "headings"]


class _Held(NamedTuple):
    """What comparing pages needs to know of one."""

    key: int
    url: str
    digest: int
    canonical_digest: int
    is_canonical: bool
    text_digest: int
    watched_digest: int
    html_digest: int
    depth: int
    first_seen: datetime
    changed_at: datetime
    id: int | None

    @property
    def rank(self) -> tuple[bool, int, str]:
        """The least of some duplicates is kept, so the order in which they arrive does not matter."""
        return not self.is_canonical, len(self.url), self.url


class PageWriter:
    def __init__(self, frontier: Frontier, fetched: Sequence[tuple[Visit, Reading]], max_packet: int) -> None:
        self._frontier = frontier
        self._max_packet = max_packet
        self._pages = Page.objects.filter(site=frontier.crawl.site_id)
        self._held: dict[int, _Held] = {}
        self._by_digest: dict[int, set[int]] = {}
        self._to_write: dict[int, Page] = {}
        self._to_index: set[int] = set()
        self._evicted: list[tuple[_Held, str]] = []
        self._outdated: list[int] = []
        contents = [reading.content for _, reading in fetched if reading.content]
        # Three queries, because one with OR would not use the indexes.
        for condition in (
            Q(key__in=[visit.key for visit, _ in fetched]),
            Q(digest__in=[content.digest for content in contents]),
            Q(canonical_digest__in=[content.canonical_digest for content in contents]),
        ):
            for row in self._pages.filter(condition).values_list(*_Held._fields):
                self._hold(_Held(*row))

    def _hold(self, page: _Held) -> None:
        self._held[page.key] = page
        for digest in (page.digest, page.canonical_digest):
            self._by_digest.setdefault(digest, set()).add(page.key)

    def keep(self, visit: Visit) -> None:
        """The server says that the page is as it was. If it has gone from here meanwhile, it is fetched again."""
        old = self._held.get(visit.key)
        self._frontier.change(visit, outcome=self._outcome(old, False) if old else QUEUED, reason="")
        if old and old.depth != visit.depth:
            self._pages.filter(key=visit.key).update(depth=visit.depth)

    def put(self, visit: Visit, reading: Reading) -> None:
        """End the visit as new, changed, unchanged or a duplicate."""
        frontier, content = self._frontier, reading.content
        assert content
        old = self._held.get(visit.key)
        page = _page(frontier.crawl.site_id, visit, content, reading, old)
        if _escaped_size(page, self._max_packet) > self._max_packet:
            reason = (
                f"Its HTML and text come to {content.size:,} bytes, too many for the database. "
                f"Raise MySQL's max_allowed_packet, which is {self._max_packet:,}."
            )
            frontier.change(visit, outcome=Outcome.TOO_LARGE, reason=reason)
            return
        new = _Held(*(getattr(page, name) for name in _Held._fields))
        differs = bool(old and old.text_digest != new.text_digest)
        is_change = bool(old and differs and old.watched_digest != new.watched_digest and not self._is_new(old))
        rivals = sorted(self._duplicates_of(new), key=lambda rival: rival.rank)
        if old and old.digest != new.digest:
            self._outdated.append(new.key)
        if rivals and (rivals[0].rank < new.rank or is_change):
            # Whether a page that has become a copy of another is removed is decided when the crawl ends.
            (self._set_aside if is_change else self._evict)(new.key, rivals[0])
            self._mark_duplicate(visit, rivals[0])
            return
        frontier.change(visit, outcome=self._outcome(old, is_change), reason="")
        if is_change and not changes.admit(frontier.crawl, page):
            self._set_aside(new.key, new)
            return
        frontier.load(rival.key for rival in rivals)
        for rival in rivals:
            self._evict(rival.key, new)
            # A page from an earlier crawl may have no visit yet, or one that is still to be fetched.
            if (beaten := frontier.visits.get(rival.key)) and beaten.outcome in PAGES:
                self._mark_duplicate(beaten, new)
        self._hold(new)
        if old and not is_change:
            page.changed_at = old.changed_at
        if old and (old.html_digest, old.digest, differs) == (new.html_digest, new.digest, False):
            small = {name: getattr(page, name) for name in ("depth", "watched_digest", *changes.FOR_REUSE)}
            self._pages.filter(key=new.key).update(**small)
        else:
            self._to_write[new.key] = page
            self._to_index |= {new.key} if differs or not old else set()

    def _is_new(self, old: _Held | None) -> bool:
        return old is None or old.first_seen >= self._frontier.crawl.created_at

    def _outcome(self, old: _Held | None, is_change: bool) -> Outcome:
        return Outcome.STORED if self._is_new(old) else Outcome.CHANGED if is_change else Outcome.UNCHANGED

    def _duplicates_of(self, page: _Held) -> Iterator[_Held]:
        for key in self._by_digest.get(page.digest, set()) | self._by_digest.get(page.canonical_digest, set()):
            other = self._held.get(key)
            if (
                other
                and key != page.key
                and (other.digest == page.digest or other.canonical_digest == page.canonical_digest)
            ):
                yield other

    def _mark_duplicate(self, visit: Visit, keeper: _Held) -> None:
        reason = f"It has the same content as {keeper.url}"
        self._frontier.change(visit, outcome=Outcome.DUPLICATE, reason=reason, target=keeper.key)

    def _evict(self, key: int, keeper: _Held) -> None:
        self._to_write.pop(key, None)
        if (old := self._held.pop(key, None)) and old.id:
            self._evicted.append((old, f"It has the same content as {keeper.url}"))

    def _set_aside(self, key: int, successor: _Held) -> None:
        """It stays searchable for now, but no other page is a duplicate of what it no longer says."""
        self._held.pop(key, None)
        self._pages.filter(key=key).update(digest=0, canonical_digest=0, reading_key=0)

    def save(self) -> bool:
        """True if the index has work."""
        self._refetch_duplicates()
        for old, reason in self._evicted:
            if self._is_new(old):
                changes.delete_pages([old.id or 0])
            else:
                changes.remove(
                    Change(crawl=self._frontier.crawl, key=old.key, reason=reason), Page.objects.get(pk=old.id or 0)
                )
        for group in self._groups(page for page in self._to_write.values() if not page.pk):
            write_rows(group, _FIELDS, at_once=True)
        for group in self._groups(page for page in self._to_write.values() if page.pk):
            write_rows(group, ["id", *_FIELDS], _FIELDS, at_once=True)
        written = self._pages.filter(key__in=self._to_index).values_list("pk", flat=True)
        ChangedPage.objects.bulk_create([ChangedPage(page_id=pk) for pk in written])
        return bool(self._to_index or self._evicted)

    def _refetch_duplicates(self) -> None:
        """A visit that matched a page's old content must be stored after all, now that the page has changed."""
        if not self._outdated:
            return
        frontier = self._frontier
        frontier.adopt(frontier.crawl.visits.filter(outcome=Outcome.DUPLICATE, target__in=self._outdated))
        for visit in frontier.visits.values():
            if visit.outcome == Outcome.DUPLICATE and visit.target in self._outdated and visit.attempts < 3:
                frontier.change(visit, outcome=QUEUED, reason="", target=None)

    def _groups(self, pages: Iterable[Page]) -> Iterator[list[Page]]:
        """As many pages as one statement can carry."""
        group: list[Page] = []
        size = 0
        for page in pages:
            needed = _escaped_size(page, self._max_packet)
            if group and size + needed > min(self._max_packet, 4_000_000):
                yield group
                group, size = [], 0
            group.append(page)
            size += needed
        if group:
            yield group


def _escaped_size(page: Page, limit: int) -> int:
    """At most how many bytes the page takes in a statement. It is counted closely only near the limit."""
    rest = 20_000 + 4 * len(page.headings) + 20 * len(page.menus) + 2 * len(page.memo)
    if 2 * page.size + rest <= limit:
        return 2 * page.size + rest
    return page.size + rest + sum(page.html.count(char) + page.puredata.count(char) for char in "\"'\\\n\r\x1a")


def _page(site_id: int, visit: Visit, content: Content, reading: Reading, old: _Held | None) -> Page:
    now = timezone.now()
    return Page(
        id=old.id if old else None,
        site_id=site_id,
        key=visit.key,
        url=visit.url,
        depth=visit.depth,
        first_seen=old.first_seen if old else now,
        changed_at=now,
        carried=(visit.trail or {}).get("carried"),
        headings="\n".join(content.headings),
        **reading.memo._asdict(),
        **{name: getattr(content, name) for name in _AS_READ},
    )
