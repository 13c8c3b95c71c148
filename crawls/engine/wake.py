"""Wake-up calls. Each carries an id at most; if one is lost, the next sweep makes up for it."""

import logging
import time
from typing import Any

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from crawls.database import after
from crawls.engine.leases import FREE, ready_lanes
from crawls.models import Crawl, Lane

log = logging.getLogger(__name__)

SWEEP_SECONDS = 2
# A call that has not been answered by then is taken as lost, and is dropped if it turns up later.
CALL_SECONDS = 15

_indexer_woken = 0.0


def send(task: str, *args: Any) -> None:
    # Loaded only when needed: the `crawl` command does its own work, and starts faster without it.
    from kombu.exceptions import KombuError

    try:
        import_string(settings.TASK_APP).send_task(task, args, expires=CALL_SECONDS, retry=False)
    except (KombuError, OSError) as error:
        log.warning("The broker cannot be reached (%s). Work starts once it is back.", error)


def crawl(crawl_id: int) -> None:
    unwoken = Q(woken_at=None) | Q(woken_at__lt=after(-CALL_SECONDS))
    if Crawl.objects.filter(unwoken, pk=crawl_id, state__in=Crawl.ACTIVE).update(woken_at=Now()):
        send("crawls.crawl", crawl_id)


def waiting_crawls(last: int | None = None) -> None:
    """Wake each crawl with a lane that is free, or held by another crawl that it must ask. `last` goes last."""
    rivals = Lane.objects.filter(host=OuterRef("host"), crawl__state__in=Crawl.ACTIVE).exclude(pk=OuterRef("pk"))
    lanes = ready_lanes().filter(FREE | Exists(rivals)).order_by(F("crawl__woken_at").asc(nulls_first=True), "crawl")
    crawl_ids = dict.fromkeys(lanes.values_list("crawl", flat=True))
    for crawl_id in sorted(crawl_ids, key=lambda pk: pk == last):
        crawl(crawl_id)


def indexer() -> None:
    global _indexer_woken
    if time.monotonic() - _indexer_woken > 1:
        _indexer_woken = time.monotonic()
        send("search.update_index")
