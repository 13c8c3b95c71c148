"""The connection to the cluster, and what its errors mean."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

from opensearchpy import OpenSearch, SerializationError, TransportError
from urllib3 import make_headers

from search.backends.base import Damaged, DiskFull, Unreachable
from search.query import cost

SECONDS = 30
# More than a web server has threads.
_CONNECTIONS = 32
_TOO_COSTLY = ("too_many_clauses", "too_many_nested_clauses", "maxClauseCount", "task_cancelled", "too_complex")

# It would log each failed request with a traceback. Those that matter are reported where they are caught.
logging.getLogger("opensearch").setLevel(logging.ERROR)


@cache
def client(url: str, ca_file: str) -> OpenSearch:
    parts = urlsplit(url)
    is_secure = parts.scheme == "https"
    login = unquote(f"{parts.username}:{parts.password or ''}")
    return OpenSearch(
        [{"host": parts.hostname, "port": parts.port or (443 if is_secure else 9200)}],
        # The client's own option for this takes only Latin-1.
        headers=make_headers(basic_auth=login, basic_auth_encoding="utf-8") if parts.username else {},
        use_ssl=is_secure,
        ca_certs=ca_file or None,
        timeout=SECONDS,
        pool_maxsize=_CONNECTIONS,
        # A write that timed out may still arrive. So it is sent again only by a new writer, with a higher version.
        max_retries=0,
    )


@contextmanager
def guarded() -> Iterator[None]:
    try:
        yield
    except TransportError as error:
        raise meaning_of(error.status_code, error.info or error.error) from error
    except SerializationError as error:
        raise Unreachable("What answers at this address is not OpenSearch.") from error


def meaning_of(status: int | str, said: Any) -> Exception:
    """For a failed request, or a failed item of one."""
    text = str(said)
    if "index_not_found" in text:
        return Damaged("the cluster does not have it")
    if "flood-stage" in text:
        return DiskFull("OpenSearch")
    if any(word in text for word in _TOO_COSTLY):
        return cost.TooCostly()
    # With no answer, there is no status, and `said` is the error of the connection.
    return Unreachable((f"{status} {text}" if isinstance(status, int) else text)[:500])
