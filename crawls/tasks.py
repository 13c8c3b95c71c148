"""Celery's side of crawling. The tasks are thin, take ids, and can be lost or doubled without harm."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from celery import shared_task
from django.db import connection

from crawls import removal, wake
from crawls.engine.leases import free_the_dead
from crawls.engine.slice import run_slice
from crawls.models import Crawl

# Set when the worker shuts down.
stopping = threading.Event()

_running: set[object] = set()
_lock = threading.Lock()


@contextmanager
def _alone(job: object) -> Iterator[bool]:
    """Yields false if another thread of this worker is at the same job."""
    with _lock:
        first = job not in _running
        _running.add(job)
    try:
        yield first
    finally:
        if first:
            _running.discard(job)
        connection.close()


@shared_task(name="crawls.crawl")
def crawl(crawl_id: int) -> None:
    Crawl.objects.filter(pk=crawl_id).update(woken_at=None)
    # One slice of a crawl in each worker, so that its `threads` option holds.
    with _alone(crawl_id) as first:
        worked = first and not stopping.is_set() and run_slice(crawl_id, stopping)
    if worked:
        wake.waiting_crawls(last=crawl_id)


@shared_task(name="crawls.sweep")
def sweep() -> None:
    free_the_dead()
    wake.waiting_crawls()
    if removal.is_pending():
        wake.send("crawls.purge")


@shared_task(name="crawls.purge")
def purge() -> None:
    with _alone("purge") as first:
        while first and not stopping.is_set() and removal.purge_some():
            wake.indexer()
