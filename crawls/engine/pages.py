"""Writing a batch's pages: each one once, with a note for the index."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import Q

from crawls.engine.frontier import Frontier, upsert_options
from crawls.labels import QUEUED
from crawls.models import ChangedPage, Page, Visit
from crawls.web.outcomes import PAGES, Outcome
from crawls.web.readings import Content

_CHANGING = [field.name for field in Page._meta.fields if field.name not in ("id", "site", "key")]


class _Held(NamedTuple):
    """What comparing pages needs to know of one."""

    key: int
    url: str
    digest: int
    canonical_digest: int
    is_canonical: bool
    html_digest: int
    depth: int

    @property
    def rank(self) -> tuple[bool, int, str]:
        """The least of some duplicates is kept, so the order in which they arrive does not matter."""
        return not self.is_canonical, len(self.url), self.url


def delete_pages(ids: Sequence[int]) -> None:
    Page.objects.filter(pk__in=ids).only("pk").delete()
    ChangedPage.objects.bulk_create(ChangedPage(page_id=pk) for pk in ids)


class PageWriter:
    def __init__(self, frontier: Frontier, fetched: Sequence[tuple[Visit, Content]], max_packet: int) -> None:
        self._frontier = frontier
        self._max_packet = max_packet
        self._pages = Page.objects.filter(site=frontier.crawl.site_id)
        self._held: dict[int, _Held] = {}
        self._by_digest: dict[int, set[int]] = {}
        self._to_write: dict[int, tuple[Visit, Content]] = {}
        self._to_delete: set[int] = set()
        self._outdated: list[int] = []
        # Three queries, because one with OR would not use the indexes.
        for condition in (
            Q(key__in=[visit.key for visit, _ in fetched]),
            Q(digest__in=[content.digest for _, content in fetched]),
            Q(canonical_digest__in=[content.canonical_digest for _, content in fetched]),
        ):
            for row in self._pages.filter(condition).values_list(*_Held._fields):
                self._hold(_Held(*row))

    def _hold(self, page: _Held) -> None:
        self._held[page.key] = page
        self._to_delete.discard(page.key)
        for digest in (page.digest, page.canonical_digest):
            self._by_digest.setdefault(digest, set()).add(page.key)

    def put(self, visit: Visit, content: Content) -> None:
        """End the visit as stored, unchanged or a duplicate."""
        frontier = self._frontier
        if _escaped_size(content, self._max_packet) > self._max_packet:
            reason = (
                f"Its HTML and text come to {content.size:,} bytes, too many for the database. "
                f"Raise MySQL's max_allowed_packet, which is {self._max_packet:,}."
            )
            frontier.change(visit, outcome=Outcome.TOO_LARGE, reason=reason)
            return
        page = _Held(
            visit.key,
            visit.url,
            content.digest,
            content.canonical_digest,
            content.is_canonical,
            content.html_digest,
            visit.depth,
        )
        old = self._held.get(page.key)
        if old and old.digest != page.digest:
            self._outdated.append(page.key)
        rivals = sorted(self._duplicates_of(page), key=lambda rival: rival.rank)
        if rivals and rivals[0].rank < page.rank:
            self._give_way(page.key, visit, rivals[0])
            return
        frontier.load(rival.key for rival in rivals)
        for rival in rivals:
            # A page from an earlier crawl may have no visit yet, or one that is still to be fetched.
            beaten = frontier.visits.get(rival.key)
            self._give_way(rival.key, beaten if beaten and beaten.outcome in PAGES else None, page)
        self._hold(page)
        if old and (old.html_digest, old.digest) == (page.html_digest, page.digest):
            frontier.change(visit, outcome=Outcome.UNCHANGED, reason="")
            if old.depth != page.depth:
                self._pages.filter(key=page.key).update(depth=page.depth)
        else:
            frontier.change(visit, outcome=Outcome.STORED, reason="")
            self._to_write[page.key] = visit, content

    def _duplicates_of(self, page: _Held) -> Iterator[_Held]:
        for key in self._by_digest.get(page.digest, set()) | self._by_digest.get(page.canonical_digest, set()):
            other = self._held.get(key)
            if (
                other
                and key != page.key
                and (other.digest == page.digest or other.canonical_digest == page.canonical_digest)
            ):
                yield other

    def _give_way(self, key: int, visit: Visit | None, keeper: _Held) -> None:
        if self._held.pop(key, None):
            self._to_write.pop(key, None)
            self._to_delete.add(key)
        if visit:
            reason = f"It has the same content as {keeper.url}"
            self._frontier.change(visit, outcome=Outcome.DUPLICATE, reason=reason, target=keeper.key)

    def remove(self, key: int) -> None:
        self._held.pop(key, None)
        self._to_delete.add(key)
        self._outdated.append(key)

    def save(self) -> bool:
        """True if any page changed."""
        self._refetch_duplicates()
        if self._to_delete:
            delete_pages(list(self._pages.filter(key__in=self._to_delete).values_list("pk", flat=True)))
        for group in self._groups(self._to_write.values()):
            Page.objects.bulk_create(group, **upsert_options(["site", "key"], _CHANGING))
        written = self._pages.filter(key__in=self._to_write).values_list("pk", flat=True)
        ChangedPage.objects.bulk_create([ChangedPage(page_id=pk) for pk in written])
        return bool(self._to_write or self._to_delete)

    def _refetch_duplicates(self) -> None:
        """A visit that matched a page's old content must be stored after all, now that the page has changed."""
        if not self._outdated:
            return
        frontier = self._frontier
        frontier.adopt(frontier.crawl.visits.filter(outcome=Outcome.DUPLICATE, target__in=self._outdated))
        for visit in frontier.visits.values():
            if visit.outcome == Outcome.DUPLICATE and visit.target in self._outdated:
                frontier.change(visit, outcome=QUEUED, reason="", target=None)

    def _groups(self, pages: Iterable[tuple[Visit, Content]]) -> Iterator[list[Page]]:
        """As many pages as one statement can carry."""
        group: list[Page] = []
        size = 0
        for visit, content in pages:
            needed = _escaped_size(content, self._max_packet)
            if group and size + needed > min(self._max_packet, 4_000_000):
                yield group
                group, size = [], 0
            group.append(_page(self._frontier.crawl.site_id, visit, content))
            size += needed
        if group:
            yield group


def _escaped_size(content: Content, limit: int) -> int:
    """At most how many bytes the page takes in a statement. It is counted closely only near the limit."""
    rest = 20_000 + 4 * sum(map(len, content.headings)) + 20 * len(content.menus)
    if 2 * content.size + rest <= limit:
        return 2 * content.size + rest
    return (
        content.size + rest + sum(content.html.count(char) + content.puredata.count(char) for char in "\"'\\\n\r\x1a")
    )


def _page(site_id: int, visit: Visit, content: Content) -> Page:
    return Page(
        site_id=site_id,
        key=visit.key,
        url=visit.url,
        depth=visit.depth,
        html=content.html,
        puredata=content.puredata,
        title=content.title,
        description=content.description,
        language=content.language,
        media_type=content.media_type,
        published=content.published,
        headings="\n".join(content.headings),
        menus=content.menus,
        html_digest=content.html_digest,
        digest=content.digest,
        canonical_digest=content.canonical_digest,
        is_canonical=content.is_canonical,
    )
