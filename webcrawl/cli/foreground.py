"""The `crawl` command as one more worker: it crawls, indexes and reports until every page can be found."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial

from django.core.management import CommandError
from django.db import connection
from django.db.models import Count

from crawls.articles import refreshing
from crawls.changes import applying, consumers
from crawls.database import patiently
from crawls.engine.slice import run_slice
from crawls.models import Crawl, Worker
from crawls.reports import crawl_report
from crawls.scans import progress, recognising
from crawls.sites import removal
from crawls.terminal import plain, progress_bar
from search import indexer
from search.backends.base import DiskFull, Elsewhere
from webcrawl.cli.crawl_log import CrawlLog
from webcrawl.runtime.supervisor import stop_on_signals


def run(crawl: Crawl, log: CrawlLog, write: Callable[[str], None], accept_changes: bool) -> None:
    """Raises CommandError unless the crawl finishes."""
    stop = stop_on_signals()
    crawled = threading.Event()
    log.follow(crawl)
    with ThreadPoolExecutor() as pool, progress_bar() as show:
        crawling = pool.submit(_crawl, crawl, stop, accept_changes)
        crawling.add_done_callback(lambda future: crawled.set())
        indexing = pool.submit(index, stop, crawled)
        try:
            for crawl in _watch(crawl, crawling, stop):  # noqa: B020 - the same crawl, read again
                log.follow(crawl)
                if not crawl.is_open and crawl.saved_options.get("ocr"):
                    scans = patiently(partial(progress.of, crawl.site_id), stop)
                    show("scanned pages recognised", scans.done, scans.total)
                    log.follow_scans(scans.done, scans.total)
                    continue
                text = f"{crawl.stored:,} stored, {crawl.failed:,} failed, {crawl.rate:.0f} pages/s"
                done = crawl.stored + crawl.failed
                show(text, done, done + crawl.queued)
            index_problem = indexing.result()
            interrupted = stop.is_set()
        finally:
            stop.set()
    for line in _summary(crawl, time.monotonic() - log.began):
        write(plain(line))
        log.progress(line)
    if index_problem:
        print(index_problem, file=sys.stderr)
    was_recognising = interrupted and recognising.waiting(crawl.site_id).exists()
    if crawl.state in Crawl.ACTIVE or was_recognising:
        raise CommandError(_after_interruption(crawl), returncode=130)
    if crawl.state != Crawl.State.FINISHED:
        problem = crawl.message or f"The crawl was {crawl.state}."
        log.write("ERROR", problem)
        raise CommandError(plain(problem))


def _after_interruption(crawl: Crawl) -> str:
    if Worker.objects.alive().filter(crawls=True).exists():
        return f"Interrupted here, but the running server carries on. Stop it at {crawl.get_absolute_url()}"
    return "Interrupted. The same command carries on from here."


def _watch(crawl: Crawl, crawling: "Future[None]", stop: threading.Event) -> Iterator[Crawl]:
    ended = False
    while not ended:
        ended = bool(wait([crawling], 0.4).done)
        try:
            yield patiently(partial(Crawl.objects.get, pk=crawl.pk), stop)
        except Crawl.DoesNotExist:
            raise CommandError("The crawl was deleted.") from None
    crawling.result()


def _crawl(crawl: Crawl, stop: threading.Event, accept_changes: bool) -> None:
    def work() -> bool:
        if not run_slice(crawl.pk, stop, on_pages=lambda: None, shared=False):
            stop.wait(0.2)
        return Crawl.objects.filter(pk=crawl.pk, state__in=Crawl.ACTIVE).exists()

    try:
        while patiently(work, stop) and not stop.is_set():
            pass
        if accept_changes and not stop.is_set():
            # Only this crawl's. It may hold none, while an import beside it holds some.
            with suppress(applying.Stale):
                applying.settle(crawl.site, accept=True, crawl_id=crawl.pk)
        # With no server running, nothing else would apply the crawl's last changes or prune old ones.
        while not stop.is_set() and patiently(removal.purge_some, stop):
            pass
        while not stop.is_set() and patiently(partial(refreshing.refresh_some, crawl.site_id), stop):
            pass
        _recognise(crawl, stop)
    finally:
        connection.close()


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
        return f"The pages are stored, but not yet searchable. {error}"
    finally:
        connection.close()
    return ""


def _summary(crawl: Crawl, seconds: float) -> Iterator[str]:
    state = "Stopped" if crawl.state in Crawl.ACTIVE else crawl.get_state_display()
    rate = f" ({crawl.stored / seconds:.1f} pages/s)" if crawl.state == Crawl.State.FINISHED else ""
    yield f"{state}: {crawl.stored:,} pages in {seconds:.1f} s{rate}, {crawl.failed:,} failed"
    yield from (f"{count.number:>9,}  {count.label}" for count in crawl_report.outcomes(crawl))
    if crawl.site.crawls.filter(pk__lt=crawl.pk).exists():
        yield "{new:,} new, {changed:,} changed, {removed:,} removed".format(**crawl_report.changes(crawl))
    if crawl.held:
        yield f"Changes are held, and the old pages stay searchable. {crawl.held}"
        yield "Accept or discard them on the site's page, or crawl again with --accept-changes."
    for kind, number in crawl.site.records.order_by("kind").values_list("kind").annotate(Count("pk")):
        yield f"{number:>9,}  records of kind “{kind}”; `export --records` writes them"
    yield from crawl_report.notes(crawl)
    if crawl.saved_options.get("ocr") and (scans := progress.of(crawl.site_id)).total:
        yield f"Scanned pages and pictures recognised: {scans.done:,} of {scans.total:,}"
        yield from scans.problems
    if crawl.state == Crawl.State.FINISHED and crawl.message:
        yield crawl.message
