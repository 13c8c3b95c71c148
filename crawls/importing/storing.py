"""Reading imported entries in the children, and storing them through a crawl of their site."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from crawls.articles import recipes, refreshing
from crawls.changes import applying, staging
from crawls.database import atomically, max_packet
from crawls.engine.reader import archive_limits, limits_for
from crawls.importing import records
from crawls.importing.destinations import Destinations
from crawls.importing.exported import ExportedSite
from crawls.importing.sources import Entry, RecordsEntry
from crawls.models import Crawl, Record, Site
from crawls.options import DEFAULTS, Options
from crawls.sites.edits import Refused
from crawls.storage.frontier import Frontier
from crawls.storage.pages import PageWriter
from crawls.web import archive_step, urls
from crawls.web.links import LinkPolicy
from crawls.web.outcomes import FAILURES, NoPage, Outcome
from crawls.web.read import extract
from crawls.web.types import Reading, Source
from crawls.web.why import Why

_ROWS, _BYTES = 100, 8 * 1024 * 1024
# An export gives times to the millisecond.
_PRECISION = timedelta(milliseconds=1)


class _Deleted(Exception):
    """The site, or the crawl that stands for the import, was deleted."""


class Importer:
    def __init__(self, public: bool, complain: Callable[[str], None], other_secret_key: str = "") -> None:
        self.counts: Counter[str] = Counter()
        self.records = 0
        # The names of the sites that were deleted before all their pages were in.
        self.deleted: set[str] = set()
        self._ids_taken: set[tuple[int, str, int]] = set()
        self._complain = complain
        self._destinations = Destinations(public, complain, other_secret_key)
        self._crawls: dict[tuple[ExportedSite, str], Crawl] = {}

    def run(self, entries: Iterable[Entry | RecordsEntry | str], on_batch: Callable[[], None]) -> None:
        batch: list[Entry | RecordsEntry] = []
        for entry in entries:
            if isinstance(entry, str):
                self._fail(entry)
                continue
            batch.append(entry)
            if len(batch) >= _ROWS or sum(each.size for each in batch) > _BYTES:
                self._store(batch)
                batch = []
                on_batch()
        self._store(batch)
        for crawl in dict.fromkeys(self._crawls.values()):
            self._end(crawl)
        while applying.apply_some():
            pass
        for site_id in {crawl.site_id for crawl in self._crawls.values()}:
            while refreshing.refresh_some(site_id):
                on_batch()

    def _fail(self, problem: str) -> None:
        self.counts[Outcome.ERROR] += 1
        self._complain(problem)

    def _store(self, batch: list[Entry | RecordsEntry]) -> None:
        crawls = [self._crawl_for(entry) for entry in batch]
        recipe_of = {crawl: recipes.of(crawl.site) for crawl in set(crawls)}
        to_read = [
            replace(entry, source=entry.source._replace(recipe=recipe_of[crawl]))
            for crawl, entry in zip(crawls, batch, strict=True)
            if isinstance(entry, Entry)
        ]
        with ThreadPoolExecutor(4) as pool:
            readings = pool.map(_read, to_read)
        pages: dict[Crawl, list[tuple[Entry, Reading]]] = defaultdict(list)
        found: dict[Crawl, list[Record]] = defaultdict(list)
        for crawl, entry in zip(crawls, batch, strict=True):
            if isinstance(entry, RecordsEntry):
                found[crawl] += entry.records
                continue
            reading = next(readings)
            inside = [(replace(entry, source=Source(each.url, b"")), each.reading) for each in reading.members]
            for each, its_reading in [(entry, reading), *inside]:
                pages[crawl].append((each, its_reading))
                if its_reading.outcome in FAILURES:
                    self._fail(f"{each.source.url}: {its_reading.reason}")
        for crawl in dict.fromkeys(crawls):
            try:
                for problem in atomically(partial(_write, crawl, pages[crawl], found[crawl], self._ids_taken)):
                    self._fail(problem)
                self.records += len(found[crawl])
            except _Deleted:
                self.deleted.add(crawl.site.name)

    def _crawl_for(self, entry: Entry | RecordsEntry) -> Crawl:
        """An export names its sites. Other pages go to the site of their host."""
        if isinstance(entry, Entry):
            exported_site, url = entry.exported_site or ExportedSite(entry.site), entry.source.url
        else:
            exported_site, url = entry.exported_site, entry.records[0].url
        place = (exported_site, "" if exported_site.uuid else urls.host_of(url))
        if place not in self._crawls:
            try:
                site = self._destinations.site_for(exported_site, url)
            except Refused:
                # It was deleted in this very moment, so the second try makes it anew.
                site = self._destinations.site_for(exported_site, url)
            begun = (crawl for crawl in self._crawls.values() if crawl.site_id == site.pk)
            self._crawls[place] = next(begun, None) or _begin(site)
        if exported_site.settings:
            # If the site has been deleted, its next batch says so.
            with suppress(Refused):
                self._destinations.complete(self._crawls[place].site, exported_site)
        return self._crawls[place]

    def _end(self, begun: Crawl) -> None:
        try:
            crawl = atomically(partial(_decide, begun))
        except _Deleted:
            self.deleted.add(begun.site.name)
            return
        self.counts.update({outcome: n for outcome, n in crawl.counts.items() if outcome not in FAILURES})
        if crawl.held:
            self._complain(f"{crawl.site}: changes are held. {crawl.held}")


def _begin(site: Site) -> Crawl:
    # What is imported is compared with the stored articles, so both must be found in the same way.
    while refreshing.refresh_some(site.pk):
        pass
    # It is finished from the start, so that no worker takes it up.
    now = timezone.now()
    ended = {"state": Crawl.State.FINISHED, "started_at": now, "finished_at": now, "message": Why.IMPORTED()}
    return site.crawls.create(site_key=site.key, saved_options=site.saved_options, is_partial=True, **ended)


def _locked(begun: Crawl) -> Crawl:
    site = Site.objects.only("deleting").lock(begun.site_id)
    crawl = Crawl.objects.select_for_update().filter(pk=begun.pk, deleting=False).first()
    if site is None or site.deleting or crawl is None:
        raise _Deleted
    return crawl


def _decide(begun: Crawl) -> Crawl:
    crawl = _locked(begun)
    applying.decide(crawl, is_complete=False)
    crawl.finished_at = timezone.now()
    crawl.save()
    return crawl


def _read(entry: Entry) -> Reading:
    try:
        limits = limits_for(entry.source, DEFAULTS)
        if entry.document:
            reading = limits.run(extract.of_document, entry.source, entry.document, LinkPolicy())
        else:
            reading = limits.run(extract.read, entry.source, LinkPolicy())
        if reading.packed:
            return archive_step.with_members(reading, entry.source, LinkPolicy(), archive_limits(DEFAULTS))
    except NoPage as failure:
        return Reading(failure.outcome, failure.reason)
    return replace(reading, content=reading.content and replace(reading.content, recognised=entry.recognised))


def _write(
    begun: Crawl, read: list[tuple[Entry, Reading]], found: list[Record], ids_taken: set[tuple[int, str, int]]
) -> list[str]:
    """Returns what was too large to store."""
    frontier = Frontier(_locked(begun))
    ignored = Options.load(frontier.crawl.saved_options).ignored_params
    keyed = {urls.request_key(entry.source.url, ignored): (entry, reading) for entry, reading in read}
    frontier.load(keyed)
    for key, (entry, reading) in keyed.items():
        if key not in frontier.visits:
            frontier.add(key, entry.source.url, entry.depth, outcome=reading.outcome, reason=reading.reason)
            # Three tries, so that a duplicate is never queued to be fetched.
            frontier.visits[key].attempts = 3
    fetched = [(frontier.visits[key], keyed[key][1]) for key in _not_outdated(frontier, keyed)]
    pages = PageWriter(frontier, fetched, max_packet())
    for visit, reading in fetched:
        pages.put(visit, reading, as_of=keyed[visit.key][0].changed_at)
    pages.save()
    frontier.save()
    records.store(frontier.crawl, found, ids_taken)
    return [f"{visit.url}: {visit.reason}" for visit, _ in fetched if visit.outcome in FAILURES]


def _not_outdated(frontier: Frontier, keyed: dict[int, tuple[Entry, Reading]]) -> list[int]:
    """The keys of the pages to store. Last month's export must not undo this week's crawl."""
    site = frontier.crawl.site
    rows = site.pages.filter(key__in=keyed).values_list("key", "changed_at", "text_digest")
    stored: dict[int, tuple[datetime, int]] = {key: (changed_at, digest) for key, changed_at, digest in rows}
    wanted, news = [], []
    for key, (entry, reading) in keyed.items():
        if reading.content is None:
            continue
        changed_at, text_digest = stored.get(key, (None, None))
        if changed_at and entry.changed_at and changed_at > entry.changed_at + _PRECISION:
            frontier.change(frontier.visits[key], outcome=Outcome.UNCHANGED, reason=Why.NEWER_VERSION_STORED())
            continue
        wanted.append(key)
        if text_digest != reading.content.text_digest:
            news.append(key)
    staging.supersede(site.pk, news)
    return wanted
