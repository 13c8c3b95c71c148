"""Celery's side of indexing. The task can be lost or doubled without harm."""

import logging
import time

from celery import shared_task

from crawls.engine import heartbeat
from crawls.models import Crawl
from crawls.tasks import run_alone
from search import indexer
from search.backends.base import DiskFull, Elsewhere, Unreachable

log = logging.getLogger(__name__)

# Keeping the writer through short lulls saves waiting for its merges.
_LINGER_SECONDS = 3


@shared_task(name="search.update_index")
def update_index() -> None:
    last_progress = None
    progressed_at = time.monotonic()

    def is_done() -> bool:
        nonlocal last_progress, progressed_at
        progress = sum(Crawl.objects.filter(state=Crawl.State.RUNNING).values_list("last_seq", flat=True))
        if progress != last_progress:
            last_progress = progress
            progressed_at = time.monotonic()
        expects_more = progress and time.monotonic() - progressed_at < _LINGER_SECONDS
        return not expects_more and indexer.is_caught_up()

    def work() -> None:
        trouble = ""
        try:
            indexer.update(heartbeat.stopping, is_done)
        except Unreachable as error:
            trouble = error.cause
        except (Elsewhere, DiskFull) as error:
            trouble = str(error)
        if trouble and trouble != heartbeat.trouble:
            log.warning("%s", trouble)
        heartbeat.trouble = trouble

    run_alone("index", work)
