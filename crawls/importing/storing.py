"""Reading imported entries in the children, and storing them through a crawl of their site."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.utils import timezone

from crawls import sites
from crawls.database import atomically
from crawls.engine import changes
from crawls.engine.batch import max_packet
from crawls.engine.frontier import Frontier
from crawls.engine.pages import PageWriter
from crawls.engine.reading import limits_for
from crawls.importing.sources import Entry
from crawls.models import Crawl, Site
from crawls.options import DEFAULTS, Options
from crawls.web import extract, urls
from crawls.web.links import LinkPolicy
from crawls.web.outcomes import FAILURES, NoPage, Outcome
from crawls.web.readings import Reading

_ROWS, _BYTES = 100, 8 * 1024 * 1024


class Importer:
    def __init__(self, public: bool, complain: Callable[[str], None]) -> None:
        self.counts: Counter[str] = Counter()
        self._public, self._complain = public, complain
        self._crawls: dict[str, Crawl] = {}

    def run(self, entries: Iterable[Entry | str], on_batch: Callable[[], None]) -> None:
        batch: list[Entry] = []
        for entry in entries:
            if isinstance(entry, str):
                self._fail(entry)
                continue
            batch.append(entry)
            if len(batch) >= _ROWS or sum(len(each.source.body) for each in batch) > _BYTES:
                self._store(batch)
                batch = []
                on_batch()
        self._store(batch)
        for crawl in Crawl.objects.filter(pk__in=[each.pk for each in self._crawls.values()]):
            atomically(partial(changes.decide, crawl, is_complete=False))
            crawl.finished_at = timezone.now()
            crawl.save()
            self.counts.update({outcome: n for outcome, n in crawl.counts.items() if outcome not in FAILURES})
            if crawl.held:
                self._complain(f"{crawl.site}: changes are held. {crawl.held}")
        while changes.apply_some():
            pass

    def _fail(self, problem: str) -> None:
        self.counts[Outcome.ERROR] += 1
        self._complain(problem)

    def _store(self, batch: list[Entry]) -> None:
        by_crawl = defaultdict(list)
        with ThreadPoolExecutor(4) as pool:
            for entry, reading in zip(batch, pool.map(_read, batch), strict=True):
                if reading.outcome in FAILURES:
                    self._fail(f"{entry.source.url}: {reading.reason}")
                by_crawl[self._crawl_for(entry).pk].append((entry, reading))
        for pk, read in by_crawl.items():
            for problem in atomically(partial(_write, pk, read)):
                self._fail(problem)

    def _crawl_for(self, entry: Entry) -> Crawl:
        """An export names its sites. Other pages go to the site of their host."""
        url = entry.source.url
        root = url[: url.index("/", 8) + 1]
        if (name := entry.site or root) not in self._crawls:
            start = url if entry.site else root
            site = Site.objects.live().named(name).first() or Site.objects.filter(key=sites.key_of([start])).first()
            if site is None:
                site = sites.save([start], DEFAULTS, trusted=False)
                site.name = entry.site or site.name
            site.access = Site.Access.PUBLIC if self._public else site.access
            site.save()
            # It is finished from the start, so that no worker takes it up.
            now = timezone.now()
            ended = {"state": Crawl.State.FINISHED, "started_at": now, "finished_at": now, "message": "Imported."}
            self._crawls[name] = site.crawls.create(saved_options=site.saved_options, is_partial=True, **ended)
        return self._crawls[name]


def _read(entry: Entry) -> Reading:
    try:
        limits = limits_for(entry.source, DEFAULTS)
        if entry.document:
            return limits.run(extract.of_document, entry.source, entry.document, LinkPolicy())
        return limits.run(extract.read, entry.source, LinkPolicy())
    except NoPage as failure:
        return Reading(failure.outcome, failure.reason)


def _write(crawl_id: int, read: list[tuple[Entry, Reading]]) -> list[str]:
    """Returns what was too large to store."""
    frontier = Frontier(Crawl.objects.select_for_update().get(pk=crawl_id))
    ignored = Options.load(frontier.crawl.saved_options).ignored_params
    keyed = {urls.request_key(entry.source.url, ignored): (entry, reading) for entry, reading in read}
    frontier.load(keyed)
    for key, (entry, reading) in keyed.items():
        if key not in frontier.visits:
            frontier.add(key, entry.source.url, entry.depth, outcome=reading.outcome, reason=reading.reason)
            # Three tries, so that a duplicate is never queued to be fetched.
            frontier.visits[key].attempts = 3
    fetched = [(frontier.visits[key], reading) for key, (_, reading) in keyed.items() if reading.content]
    pages = PageWriter(frontier, fetched, max_packet())
    for visit, reading in fetched:
        pages.put(visit, reading)
    pages.save()
    frontier.save()
    return [f"{visit.url}: {visit.reason}" for visit, _ in fetched if visit.outcome in FAILURES]
