"""Searches while the cluster is in trouble: the cause is logged, and a silent cluster holds up only one at a time."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from opensearchpy import ConnectionTimeout, OpenSearch

from crawls.terminal import plain
from search.backends.base import Unreachable
from search.backends.opensearch import cluster

log = logging.getLogger(__name__)

REST_SECONDS = 10

# For a client whose last search timed out, when the next may try.
_next_try: dict[OpenSearch, float] = {}


@contextmanager
def watched(client: OpenSearch) -> Iterator[None]:
    if client in _next_try:
        if time.monotonic() < _next_try.get(client, 0):
            raise Unreachable("It did not answer the last search.")
        # While this one tries, the others are still turned away.
        _next_try[client] = time.monotonic() + cluster.SECONDS
    timed_out = False
    try:
        yield
    except Unreachable as error:
        timed_out = isinstance(error.__cause__, ConnectionTimeout)
        _log_once(minute=int(time.monotonic() // 60), cause=error.cause)
        raise
    finally:
        if timed_out:
            _next_try[client] = time.monotonic() + REST_SECONDS
        else:
            _next_try.pop(client, None)


@lru_cache(maxsize=16)
def _log_once(minute: int, cause: str) -> None:
    log.warning("A search failed. %s", plain(cause))
