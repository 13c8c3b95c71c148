import logging
import time

from celery import shared_task

from crawls.engine import heartbeat
from crawls.models import ChangedPage, Crawl
from crawls.tasks import run_alone
from search import indexer
from search.backends.tantivy import store

log = logging.getLogger(__name__)

# Keeping the writer through short lulls saves waiting for its merges.
_LINGER_SECONDS = 3


@shared_task(name="search.update_index")
def update_index() -> None:
    began, last_seen = time.monotonic(), None

    def is_done() -> bool:
        nonlocal began, last_seen
        busy = Crawl.objects.filter(state=Crawl.State.RUNNING).values_list("last_seq", flat=True)
        if (seen := sum(busy)) != last_seen:
            began, last_seen = time.monotonic(), seen
        lingers = seen and time.monotonic() - began < _LINGER_SECONDS
        return not lingers and not ChangedPage.objects.filter(applied=False).exists()

    def work() -> None:
        trouble = ""
        try:
            indexer.update(heartbeat.stopping, is_done)
        except (store.Elsewhere, store.DiskFull) as error:
            trouble = str(error)
        if trouble and trouble != heartbeat.trouble:
            log.warning("%s", trouble)
        heartbeat.trouble = trouble

    run_alone("index", work)
