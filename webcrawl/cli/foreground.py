"""The `crawl` command as one more worker: it crawls, indexes and reports until every page can be found."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from itertools import count, islice

from django.core.management import CommandError
from django.db import connection
from django.db.models import Count
from django.utils import translation
from django.utils.translation import gettext as _

from crawls.articles import refreshing
from crawls.changes import applying, consumers
from crawls.command import spoken
from crawls.database import patiently
from crawls.engine.slice import run_slice
from crawls.models import Crawl, Worker
from crawls.reports import crawl_report
from crawls.reports.broken_links import BrokenLinks
from crawls.scans import progress, recognising
from crawls.sites import removal
from crawls.storage import link_checks
from crawls.terminal import progress_bar
from crawls.web.reasons import joined
from search import indexer
from search.backends.base import DiskFull, Elsewhere, Unreachable
from webcrawl.cli.crawl_log import CrawlLog
from webcrawl.runtime.supervisor import stop_on_signals

_BROKEN_LINKS_SHOWN = 20
# A second apart.
_TRIES_AT_A_CLUSTER = 10


def run(crawl: Crawl, log: CrawlLog, write: Callable[[str], None], accept_changes: bool) -> None:
    """Raises CommandError unless the crawl finishes."""
    stop = stop_on_signals()
    crawled = threading.Event()
    log.follow(crawl)
    with ThreadPoolExecutor() as pool, progress_bar() as show:
        crawling = pool.submit(_crawl, crawl, stop, accept_changes)
        crawling.add_done_callback(lambda future: crawled.set())
        indexing = pool.submit(translation.override(translation.get_language())(index), stop, crawled)
        try:
            for crawl in _watch(crawl, crawling, stop):  # noqa: B020 - the same crawl, read again
                log.follow(crawl)
                if not crawl.is_open and crawl.saved_options.get("ocr"):
                    scans = patiently(partial(progress.of, crawl.site_id), stop)
                    show(_("scanned pages recognised"), scans.done, scans.total)
                    log.follow_scans(scans.done, scans.total)
                    continue
                figures = {"stored": f"{crawl.stored:,}", "failed": f"{crawl.failed:,}", "rate": crawl.rate}
                text = _("%(stored)s stored, %(failed)s failed, %(rate).0f pages/s") % figures
                done = crawl.stored + crawl.failed
                show(text, done, done + crawl.queued)
            index_problem = indexing.result()
            interrupted = stop.is_set()
        finally:
            stop.set()
    seconds = time.monotonic() - log.began
    for line in _summary(crawl, seconds):
        write(spoken(line))
    with translation.override("en"):
        for line in _summary(crawl, seconds):
            log.progress(line)
    if index_problem:
        print(index_problem, file=sys.stderr)
    was_recognising = interrupted and recognising.waiting(crawl.site_id).exists()
    if crawl.state in Crawl.ACTIVE or was_recognising:
        raise CommandError(_after_interruption(crawl), returncode=130)
    if crawl.state != Crawl.State.FINISHED:
        log.write("ERROR", crawl.message or f"The crawl was {crawl.state}.")
        raise CommandError(spoken(crawl.message or _("The crawl was %s.") % str(crawl.get_state_display()).lower()))


def _after_interruption(crawl: Crawl) -> str:
    if Worker.objects.alive().filter(crawls=True).exists():
        return _("Interrupted here, but the running server carries on. Stop it at %s") % crawl.get_absolute_url()
    return _("Interrupted. The same command carries on from here.")


def _watch(crawl: Crawl, crawling: "Future[None]", stop: threading.Event) -> Iterator[Crawl]:
    ended = False
    while not ended:
        ended = bool(wait([crawling], 0.4).done)
        try:
            yield patiently(partial(Crawl.objects.get, pk=crawl.pk), stop)
        except Crawl.DoesNotExist:
            raise CommandError(_("The crawl was deleted.")) from None
    crawling.result()


def _crawl(crawl: Crawl, stop: threading.Event, accept_changes: bool) -> None:
    try:
        _work_until_it_ends(crawl, stop)
        if accept_changes and not stop.is_set():
            # Only this crawl's. It may hold none, while an import beside it holds some.
            with suppress(applying.Stale):
                applying.settle(crawl.site, accept=True, crawl_id=crawl.pk)
        # With no server running, nothing else would apply the crawl's last changes or prune old ones.
        while not stop.is_set() and patiently(removal.purge_some, stop):
            pass
        while not stop.is_set() and patiently(partial(refreshing.refresh_some, crawl.site_id), stop):
            pass
        if check := patiently(partial(link_checks.of, crawl), stop):
            _work_until_it_ends(check, stop)
        _recognise(crawl, stop)
    finally:
        connection.close()


def _work_until_it_ends(crawl: Crawl, stop: threading.Event) -> None:
    def work() -> bool:
        if not run_slice(crawl.pk, stop, on_pages=lambda: None, shared=False):
            stop.wait(0.2)
        return Crawl.objects.filter(pk=crawl.pk, state__in=Crawl.ACTIVE).exists()

    while patiently(work, stop) and not stop.is_set():
        pass


def _recognise(crawl: Crawl, stop: threading.Event) -> None:
    """It waits for the pages that a server's workers have taken, too."""

    def work() -> bool:
        if recognising.step(crawl.site_id):
            return True
        is_elsewhere = recognising.waiting(crawl.site_id).exists()
        return is_elsewhere and not stop.wait(0.5)

    # The summary gives the reason.
    with suppress(recognising.NotInstalled):
        patiently(partial(recognising.try_again_now, crawl.site_id), stop)
        while not stop.is_set() and patiently(work, stop):
            pass
    recognising.rest()


def index(stop: threading.Event, crawled: threading.Event) -> str:
    """Index whenever no other process does, until this crawl's pages are in. Returns what prevents that."""
    last_row_id: int | None = None
    tries_after_the_crawl = count(1)
    warn_once = cache(logging.getLogger(__name__).warning)

    def is_done() -> bool:
        nonlocal last_row_id
        if not crawled.is_set():
            return False
        # Other crawls may go on announcing changes, and this command need not wait for those.
        if last_row_id is None:
            last_row_id = consumers.newest_row_id()
        return consumers.index_has_reached(last_row_id)

    def work() -> bool:
        try:
            indexer.update(stop, is_done, hurry=crawled)
        except Unreachable as error:
            warn_once(error.cause)
            if crawled.is_set() and next(tries_after_the_crawl) >= _TRIES_AT_A_CLUSTER:
                raise
            stop.wait(1)
        except Elsewhere:
            # The other data folder's indexer will take the pages, if it is running.
            if crawled.is_set() and not Worker.objects.alive().filter(indexes=True).exists():
                raise
        except DiskFull as error:
            warn_once(str(error))
            stop.wait(1)
        return is_done()

    try:
        while not patiently(work, stop) and not stop.wait(0.1):
            pass
    except Elsewhere as error:
        return _("The pages are stored, but not yet searchable. %s") % error
    finally:
        connection.close()
    return ""


def _summary(crawl: Crawl, seconds: float) -> Iterator[str]:
    is_finished = crawl.state == Crawl.State.FINISHED
    yield _("%(state)s: %(pages)s pages in %(seconds).1f s%(rate)s, %(failed)s failed") % {
        "state": _("Stopped") if crawl.state in Crawl.ACTIVE else crawl.get_state_display(),
        "pages": f"{crawl.stored:,}",
        "seconds": seconds,
        "rate": _(" (%.1f pages/s)") % (crawl.stored / seconds) if is_finished else "",
        "failed": f"{crawl.failed:,}",
    }
    yield from (f"{count.number:>9,}  {count.label}" for count in crawl_report.outcomes(crawl))
    if crawl.site.crawls.filter(pk__lt=crawl.pk).exists():
        changes = {name: f"{count:,}" for name, count in crawl_report.changes(crawl).items()}
        yield _("%(new)s new, %(changed)s changed, %(removed)s removed") % changes
    if crawl.held:
        yield joined(_("Changes are held, and the old pages stay searchable."), crawl.held)
        yield _("Accept or discard them on the site's page, or crawl again with --accept-changes.")
    for kind, number in crawl.site.records.order_by("kind").values_list("kind").annotate(Count("pk")):
        yield f"{number:>9,}  " + _("records of kind “%s”; `export --records` writes them") % kind
    yield from crawl_report.notes(crawl)
    if crawl.saved_options.get("ocr") and (scans := progress.of(crawl.site_id)).total:
        figures = {"done": f"{scans.done:,}", "total": f"{scans.total:,}"}
        yield _("Scanned pages and pictures recognised: %(done)s of %(total)s") % figures
        yield from scans.problems
    if is_finished and crawl.saved_options.get("check_links") and not crawl.is_partial:
        yield from _broken_links(crawl)
    if is_finished and crawl.message:
        yield crawl.message


def _broken_links(crawl: Crawl) -> Iterator[str]:
    broken = BrokenLinks(crawl)
    said = _("Broken links: %(count)s. The site's report has them all: %(path)s")
    yield said % {"count": f"{broken.count():,}", "path": f"{crawl.site.get_absolute_url()}report/"}
    for row in islice(broken.rows(), _BROKEN_LINKS_SHOWN):
        yield joined(" ", row["linked_from"], "→", row["url"], "—", row["problem"])
