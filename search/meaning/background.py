"""Embedding while the server runs, in a process of its own that gives way to everything else."""

import logging
import os
import threading
import time

from django.db import close_old_connections
from django.db.models import Sum
from filelock import Timeout

from crawls.database import patiently
from crawls.models import Crawl
from search.backends.base import Elsewhere
from search.meaning import model

log = logging.getLogger(__name__)

_IDLE_SECONDS = 1
_AFTER_TROUBLE_SECONDS = 30
# It lets `embed` in the foreground take the lock.
_BETWEEN_STEPS_SECONDS = 0.1
# Crawls that finish more visits a second than this can use all the processors. A polite one leaves them idle.
_BUSY_CRAWL_RATE = 5


def run(stop: threading.Event) -> None:
    os.nice(19)
    # torch reads it when it is imported.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    pace = _CrawlPace()
    last_trouble = ""
    while not stop.is_set():
        close_old_connections()
        try:
            has_worked = patiently(lambda: not pace.is_high() and _embed_some(), stop)
        except Timeout:
            continue
        except (Elsewhere, model.Unavailable) as error:
            if str(error) != last_trouble:
                log.warning("%s", error)
            last_trouble = str(error)
            stop.wait(_AFTER_TROUBLE_SECONDS)
        else:
            stop.wait(_BETWEEN_STEPS_SECONDS if has_worked else _IDLE_SECONDS)


def _embed_some() -> bool:
    model.check_extra()
    # Here, because it needs the extra.
    from search.meaning import embedding

    return embedding.embed_some()


class _CrawlPace:
    def __init__(self) -> None:
        self._visits = 0
        self._at = 0.0
        self._is_high = False

    def is_high(self) -> bool:
        seconds = time.monotonic() - self._at
        if seconds >= _IDLE_SECONDS:
            visits = Crawl.objects.filter(state=Crawl.State.RUNNING).aggregate(done=Sum("last_seq"))["done"] or 0
            # A crawl that has just begun has no pace yet.
            self._is_high = bool(visits) and (not self._visits or visits - self._visits > _BUSY_CRAWL_RATE * seconds)
            self._visits, self._at = visits, time.monotonic()
        return self._is_high
