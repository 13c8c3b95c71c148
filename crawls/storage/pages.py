"""Writing a batch's pages, each one once, and announcing them. A change of text is staged instead."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from crawls.changes import applying, consumers, staging, versions
from crawls.database import write_rows
from crawls.models import Change, Page, Visit
from crawls.scans import filling
from crawls.storage.frontier import Frontier
from crawls.web.compare import articles
from crawls.web.outcomes import PAGES, Outcome
from crawls.web.trail import Trail, dump_carried
from crawls.web.types import Content, Reading
from crawls.web.why import Why
from crawls.wording.labels import QUEUED

_FIELDS = [field.name for field in Page._meta.fields if field.name != "id"]
_CONVERTED = ("headings", "article", "scans", "recognised")
_AS_READ = [name for name in _FIELDS if name in Content.__annotations__ and name not in _CONVERTED]


class _Known(NamedTuple):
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
    article_digest: int
    article_recipe: int
    published: date | None
    scans: list[int] | None
    etag: str
    last_modified: str
    reading_key: int

    @property
    def rank(self) -> tuple[bool, int, str]:
        """The least of some duplicates is kept, so the order in which they arrive does not matter."""
        return not self.is_canonical, len(self.url), self.url


class PageWriter:
    def __init__(self, frontier: Frontier, fetched: Sequence[tuple[Visit, Reading]], max_packet: int) -> None:
        self._frontier = frontier
        self._max_packet = max_packet
        self._pages = Page.objects.filter(site=frontier.crawl.site_id)
        self._known: dict[int, _Known] = {}
        self._by_digest: dict[int, set[int]] = {}
        self._to_write: dict[int, Page] = {}
        self._to_announce: set[int] = set()
        self._evicted: list[tuple[_Known, str]] = []
        self._outdated: list[int] = []
        contents = [reading.content for _, reading in fetched if reading.content]
        # Three queries, because one with OR would not use the indexes.
        for condition in (
            Q(key__in=[visit.key for visit, _ in fetched]),
            Q(digest__in=[content.digest for content in contents]),
            Q(canonical_digest__in=[content.canonical_digest for content in contents]),
        ):
            for row in self._pages.filter(condition).values_list(*_Known._fields):
                self._remember(_Known(*row))
        self._leaving = staging.leaving(frontier.crawl, list(self._known.keys() - {visit.key for visit, _ in fetched}))
        # By digest, the key and URL of each page that this crawl would give that content.
        self._staged: dict[int, tuple[int, str]] = {}
        self._load_staged([reading.content for visit, reading in fetched if visit.key not in self._known])

    def _load_staged(self, contents: Sequence[Content | None]) -> None:
        # A first crawl stages nothing, and should not pay for these lookups in every batch.
        if not self._frontier.has_staged_pages:
            return
        staged = self._frontier.crawl.changes.filter(state=Change.State.PENDING, kind=Change.Kind.CHANGED)
        for column in ("digest", "canonical_digest"):
            digests = [getattr(content, column) for content in contents if content]
            for digest, key, url in staged.filter(**{f"{column}__in": digests}).values_list(column, "key", "url"):
                self._staged[digest] = key, url

    def _remember(self, page: _Known) -> None:
        self._known[page.key] = page
        for digest in (page.digest, page.canonical_digest):
            self._by_digest.setdefault(digest, set()).add(page.key)

    def keep(self, visit: Visit) -> None:
        """The server says that the page is as it was. If it has gone from here meanwhile, it is fetched again."""
        old = self._known.get(visit.key)
        self._frontier.change(visit, outcome=self._new_or_unchanged(old) if old else QUEUED, reason="")
        if old and old.depth != visit.depth:
            self._pages.filter(key=visit.key).update(depth=visit.depth)

    def put(self, visit: Visit, reading: Reading, as_of: datetime | None = None) -> None:
        """End the visit as new, changed, unchanged or a duplicate. An import says when the page was as it is read."""
        frontier, content = self._frontier, reading.content
        assert content
        old = self._known.get(visit.key)
        page = _page(frontier.crawl.site_id, visit, content, reading, old)
        if page.scans:
            filling.add_known_text(page)
        if as_of:
            page.changed_at = as_of
            page.first_seen = min(as_of, page.first_seen)
        if _escaped_size(page, self._max_packet) > self._max_packet:
            # When the crawl has ended, the article is found again and written in a statement of its own.
            page.article, page.article_recipe = "", 0
        if _escaped_size(page, self._max_packet) > self._max_packet:
            reason = Why.TOO_LARGE_FOR_DATABASE(size=content.size, limit=self._max_packet)
            frontier.change(visit, outcome=Outcome.TOO_LARGE, reason=reason)
            return
        new = _Known(*(getattr(page, name) for name in _Known._fields))
        differs = bool(old and old.text_digest != new.text_digest)
        is_change = bool(old and differs and not self._is_new(old) and self._is_edited(old, page))
        rivals = sorted(self._duplicates_of(new), key=lambda rival: rival.rank)
        if frontier.crawl.is_new_only:
            # It removes nothing, so no page that was there before gives way to its duplicate.
            if not self._is_new(old):
                rivals = []
            elif earlier := next((rival for rival in rivals if not self._is_new(rival)), None):
                self._mark_duplicate(visit, earlier.key, earlier.url)
                return
        if old and old.digest != new.digest:
            self._outdated.append(new.key)
        if is_change:
            self._stage(visit, page, new, rivals)
            return
        if not old and (keeper := self._staged.get(new.digest) or self._staged.get(new.canonical_digest)):
            self._mark_duplicate(visit, *keeper)
            return
        if rivals and rivals[0].rank < new.rank:
            self._evict(new.key, rivals[0])
            self._mark_duplicate(visit, rivals[0].key, rivals[0].url)
            return
        frontier.change(visit, outcome=self._new_or_unchanged(old), reason="")
        self._displace(rivals, new)
        self._remember(new)
        if old:
            page.changed_at = old.changed_at
        is_same_throughout = old and not differs and (old.html_digest, old.digest) == (new.html_digest, new.digest)
        if is_same_throughout and not page.scans:
            small = {name: getattr(page, name) for name in ("depth", "watched_digest", *versions.FOR_REUSE)}
            self._pages.filter(key=new.key).update(**small)
        else:
            self._to_write[new.key] = page
            has_other_article = not old or (old.article_digest, old.published) != (new.article_digest, new.published)
            if differs or has_other_article or page.scans or (old and old.scans):
                self._to_announce.add(new.key)

    def _is_edited(self, old: _Known, page: Page) -> bool:
        """Articles can be compared only if they were found in the same way. Else all of the text counts."""
        if old.watched_digest == page.watched_digest or _is_only_read_better(old, page):
            return False
        if not old.article_recipe or old.article_recipe != page.article_recipe:
            return True
        if old.article_digest == page.article_digest:
            return False
        before = self._pages.values_list(*articles.Texts._fields).get(key=old.key)
        after = (getattr(page, name) for name in articles.Texts._fields)
        return articles.is_edited(articles.Texts(*before), articles.Texts(*after))

    def _stage(self, visit: Visit, page: Page, new: _Known, rivals: list[_Known]) -> None:
        """The old page stays as it is, and searchable, until the crawl ends."""
        self._leaving.add(new.key)
        if keeper := next((each for each in rivals if each.rank < new.rank or not self._is_new(each)), None):
            self._mark_duplicate(visit, keeper.key, keeper.url)
            staging.stage_copy(self._frontier.crawl, page, visit.reason)
            return
        self._frontier.change(visit, outcome=Outcome.CHANGED, reason="")
        self._displace(rivals, new)
        staging.stage_rewrite(self._frontier.crawl, page)
        self._staged |= dict.fromkeys((new.digest, new.canonical_digest), (new.key, new.url))

    def _displace(self, rivals: list[_Known], keeper: _Known) -> None:
        self._frontier.load(rival.key for rival in rivals)
        for rival in rivals:
            self._evict(rival.key, keeper)
            # A page from an earlier crawl may have no visit yet, or one that is still to be fetched.
            if (beaten := self._frontier.visits.get(rival.key)) and beaten.outcome in PAGES:
                self._mark_duplicate(beaten, keeper.key, keeper.url)

    def _is_new(self, old: _Known | None) -> bool:
        return old is None or old.first_seen >= self._frontier.crawl.began_at

    def _new_or_unchanged(self, old: _Known | None) -> Outcome:
        return Outcome.STORED if self._is_new(old) else Outcome.UNCHANGED

    def _duplicates_of(self, page: _Known) -> Iterator[_Known]:
        for key in self._by_digest.get(page.digest, set()) | self._by_digest.get(page.canonical_digest, set()):
            other = self._known.get(key)
            if other is None or key == page.key or key in self._leaving:
                continue
            # A page stays listed under the digests that it had earlier in this batch.
            if other.digest == page.digest or other.canonical_digest == page.canonical_digest:
                yield other

    def _mark_duplicate(self, visit: Visit, key: int, url: str) -> None:
        self._frontier.change(visit, outcome=Outcome.DUPLICATE, reason=Why.SAME_CONTENT(url=url), target=key)

    def _evict(self, key: int, keeper: _Known) -> None:
        self._to_write.pop(key, None)
        if (old := self._known.pop(key, None)) and old.id:
            self._evicted.append((old, Why.SAME_CONTENT(url=keeper.url)))

    def save(self) -> bool:
        """True if the consumers of changes have work."""
        self._refetch_duplicates()
        for old, reason in self._evicted:
            if self._is_new(old):
                applying.delete_pages([old.id or 0])
            else:
                applying.remove(
                    Change(crawl=self._frontier.crawl, key=old.key, reason=reason), Page.objects.get(pk=old.id or 0)
                )
        for group in self._groups(page for page in self._to_write.values() if not page.pk):
            write_rows(group, _FIELDS, at_once=True)
        for group in self._groups(page for page in self._to_write.values() if page.pk):
            write_rows(group, ["id", *_FIELDS], _FIELDS, at_once=True)
        written = self._pages.filter(key__in=self._to_announce).values_list("pk", flat=True)
        consumers.announce(written)
        return bool(self._to_announce or self._evicted)

    def _refetch_duplicates(self) -> None:
        """A visit that matched a page's old content must be stored after all, now that the page has changed."""
        if not self._outdated:
            return
        frontier = self._frontier
        frontier.adopt(frontier.crawl.visits.filter(outcome=Outcome.DUPLICATE, target__in=self._outdated))
        for visit in list(frontier.visits.values()):
            if visit.outcome == Outcome.DUPLICATE and visit.target in self._outdated and visit.attempts < 3:
                frontier.queue_again(visit)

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


def _is_only_read_better(old: _Known, page: Page) -> bool:
    """The server says that the file is as it was. Its text differs because a later release finds more of it."""
    stamps = (page.etag, page.last_modified)
    is_same_file = any(stamps) and stamps == (old.etag, old.last_modified)
    return is_same_file and page.media_type != "text/html" and old.reading_key not in (0, page.reading_key)


def _escaped_size(page: Page, limit: int) -> int:
    """At most how many bytes the page takes in a statement. It is counted closely only near the limit."""
    rest = 20_000 + 4 * len(page.headings) + 20 * len(page.menus) + 2 * len(page.memo)
    rest += 2 * len(json.dumps([page.sections, page.attachments, page.run_together]))
    texts = page.size + len(page.article.encode()) + len(page.recognised.encode())
    if 2 * texts + rest <= limit:
        return 2 * texts + rest
    escapes = sum(text.count(char) for text in (page.html, page.puredata, page.article) for char in "\"'\\\n\r\x1a")
    return texts + rest + escapes


def _page(site_id: int, visit: Visit, content: Content, reading: Reading, old: _Known | None) -> Page:
    now = timezone.now()
    as_read = {name: getattr(content, name) for name in _AS_READ}
    if content.article:
        as_read |= Page.columns_of(content.article)
    page = Page(
        id=old.id if old else None,
        site_id=site_id,
        key=visit.key,
        url=visit.url,
        depth=visit.depth,
        first_seen=old.first_seen if old else now,
        changed_at=now,
        carried=dump_carried(Trail.load(visit.trail).carried) or None,
        headings="\n".join(content.headings),
        **reading.memo._asdict(),
        scans=content.scans or None,
        **as_read,
    )
    if content.recognised and content.html:
        filling.add_to_notice(page, content.recognised)
    page.recognised = content.recognised
    return page
