"""Celery's side of crawling. The tasks are thin, take ids, and can be lost or doubled without harm."""

import logging
import threading
import time
from collections.abc import Callable

from celery import shared_task
from django.db import connection

from crawls import control
from crawls.articles import refreshing
from crawls.database import GAP_SECONDS, patiently
from crawls.engine import wake
from crawls.engine.heartbeat import stopping
from crawls.engine.leases import free_the_dead
from crawls.engine.slice import run_slice
from crawls.models import Crawl
from crawls.scans import recognising
from crawls.sites import removal

log = logging.getLogger(__name__)

# Then the thread is given back, since crawls need it too. The next sweep wakes the task again.
_RECOGNISING_SECONDS = 30

_running: set[object] = set()
_lock = threading.Lock()


def run_alone(job: object, work: Callable[[], object]) -> bool:
    """Do the work, unless another thread of this worker is at the same job."""
    with _lock:
        if job in _running or stopping.is_set():
            return False
        _running.add(job)
    try:
        return bool(patiently(work, stopping))
    finally:
        _running.discard(job)
        connection.close()


@shared_task(name="crawls.crawl")
def crawl(crawl_id: int) -> None:
    run_alone(object(), lambda: Crawl.objects.filter(pk=crawl_id).update(woken_at=None))
    # One slice of a crawl in each worker, so that its `threads` option holds.
    if run_alone(crawl_id, lambda: run_slice(crawl_id, stopping)):
        run_alone(object(), lambda: wake.waiting_crawls(last=crawl_id))


@shared_task(name="crawls.sweep")
def sweep() -> None:
    def work() -> None:
        free_the_dead()
        control.start_due()
        wake.waiting_crawls()
        if removal.is_pending():
            wake.send("crawls.purge")
        if refreshing.due_site():
            wake.send("crawls.refresh_articles")
        if recognising.is_due():
            wake.send("crawls.recognise")

    run_alone("sweep", work)


@shared_task(name="crawls.purge")
def purge() -> None:
    def work() -> None:
        while not stopping.is_set() and removal.purge_some():
            wake.indexer()
            stopping.wait(GAP_SECONDS)

    run_alone("purge", work)


@shared_task(name="crawls.refresh_articles")
def refresh_articles() -> None:
    def work() -> None:
        while not stopping.is_set() and (site_id := refreshing.due_site()):
            refreshing.refresh_some(site_id)
            wake.indexer()
            stopping.wait(GAP_SECONDS)

    run_alone("articles", work)


@shared_task(name="crawls.recognise")
def recognise() -> None:
    def work() -> None:
        until = time.monotonic() + _RECOGNISING_SECONDS
        try:
            while not stopping.is_set() and time.monotonic() < until and recognising.step():
                wake.indexer()
        except recognising.NotInstalled as error:
            log.warning("%s", error)
        if not recognising.is_due():
            recognising.rest()

    run_alone("scans", work)
