"""Waitress, set up so that no client can use up its connections, buffers or threads.

Left alone, it stops accepting at its limit of connections, never closes one that has stopped reading, and gives its
threads to whoever came first.
"""

import contextlib
import re
import resource
import socket
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import unquote

from django.conf import settings
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer
from waitress.task import WSGITask

from webcrawl import downloads, throttle
from webcrawl.runtime.web_threads import DOWNLOADS, WebThreads

MB = 1024 * 1024

MOST_CONNECTIONS = 1000
# A connection on which nothing has moved for this long is closed, unless its answer is being worked out.
IDLE_SECONDS = 120
# For all connections together: the requests' bodies, and the answers that have not been read yet.
MOST_BUFFERED = 256 * MB
# A download waits while this much of it is unread.
_DOWNLOAD_BUFFER = MB // 2
# A larger buffer is a temporary file, so there can be 128 of those.
_BUFFER_IN_MEMORY = 2 * MB
# Those files, and what the threads and downloads have open: database connections and spreadsheets.
_OTHER_FILES = 400
_TIDY_SECONDS = 0.25

Application = Callable[[dict[str, Any], Callable[..., Any]], Iterable[bytes]]


class _Task(WSGITask):  # type: ignore[misc]
    def finish(self) -> None:
        super().finish()
        # The answer to a request that was sent along with this one would hold a thread until this answer is read.
        with self.channel.requests_lock:
            if len(self.channel.requests) > 1 and self.channel.total_outbufs_len > _DOWNLOAD_BUFFER // 2:
                self.close_on_finish = True


class _Connection(HTTPChannel):  # type: ignore[misc]
    task_class = _Task

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Those of its latest request.
        self.client = throttle.network(self.addr[0])
        self.route = ""

    @property
    def buffered(self) -> int:
        requests = filter(None, (self.request, *self.requests))
        return int(self.total_outbufs_len + sum(request.body_bytes_received for request in requests))

    @property
    def waits_for_client(self) -> bool:
        return bool(self.total_outbufs_len or not self.requests)


class Server(TcpWSGIServer):  # type: ignore[misc]
    channel_class = _Connection

    def __init__(self, application: Application, listener: socket.socket) -> None:
        self._application = application
        self._threads = WebThreads()
        self._most_connections = _connections_possible()
        behind_proxy = {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
        super().__init__(
            self._answer,
            _sock=listener,
            sockinfo=(listener.family, listener.type, listener.proto, listener.getsockname()),
            bind_socket=False,
            dispatcher=self._threads,
            ident="Webcrawl",
            # Never reached, because room is made first.
            connection_limit=2 * self._most_connections,
            max_request_header_size=64 * 1024,
            max_request_body_size=10 * MB,
            inbuf_overflow=_BUFFER_IN_MEMORY,
            outbuf_overflow=_BUFFER_IN_MEMORY,
            outbuf_high_watermark=_DOWNLOAD_BUFFER,
            **(behind_proxy if settings.WEBCRAWL_URL else {}),
        )

    def _answer(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        response = self._application(environ, start_response)
        if downloads.is_download(response):
            self._threads.step_aside()
        return response

    def add_task(self, connection: _Connection) -> None:
        request = connection.requests[0]
        forwarded = request.headers.get("X_FORWARDED_FOR", "") if settings.WEBCRAWL_URL else ""
        # The proxy adds the last address. The client can write any before it.
        seen_by_proxy = forwarded.rpartition(",")[2].strip()
        connection.client = throttle.network(seen_by_proxy or connection.addr[0])
        connection.route = _route(request)
        self._threads.add(connection.client, connection.route, connection.service)

    def run(self) -> None:
        # A search gives up the interpreter dozens of times, and would wait 5 ms for each busy thread each time.
        sys.setswitchinterval(0.001)
        next_tidy = 0.0
        while True:
            # With poll, because select takes no descriptor above 1,023.
            wasyncore.loop(timeout=1, use_poll=True, map=self._map, count=1)
            self._make_room()
            if time.monotonic() >= next_tidy:
                self._close_idle()
                self._free_buffers()
                next_tidy = time.monotonic() + _TIDY_SECONDS

    def maintenance(self, now: float) -> None:
        """`_close_idle` does it instead, and for connections that cannot be written to as well."""

    def _make_room(self) -> None:
        """The client with the most connections gives up the one that it has left alone for longest."""
        while len(self.active_channels) > self._most_connections:
            connections = list(self.active_channels.values())
            held = Counter(each.client for each in connections)
            first_to_go = max(
                connections, key=lambda each: (held[each.client], each.waits_for_client, -each.last_activity)
            )
            self._close(first_to_go)

    def _close_idle(self) -> None:
        for connection in list(self.active_channels.values()):
            if connection.waits_for_client and time.time() - connection.last_activity > IDLE_SECONDS:
                self._close(connection)

    def _free_buffers(self) -> None:
        """The client with the most in buffers loses connections. One answer may be as large as it is."""
        sizes = {each: size for each in list(self.active_channels.values()) if (size := each.buffered)}
        held: Counter[str] = Counter()
        for connection, size in sizes.items():
            held[connection.client] += size
        while held.total() > MOST_BUFFERED and len(sizes) > 1:
            connection = max(sizes, key=lambda each: (held[each.client], -each.last_activity))
            held[connection.client] -= sizes.pop(connection)
            self._close(connection)

    def _close(self, connection: _Connection) -> None:
        self._threads.withdraw(connection.client, connection.route, connection.service)
        connection.handle_close()


def _route(request: Any) -> str:
    """Near enough, without the URL map. A request that could not be parsed has neither path nor query."""
    parameters = unquote(getattr(request, "query", "")).split("&")
    if any(parameter.startswith("format=") for parameter in parameters):
        return DOWNLOADS
    # Paths that differ only in their ids are one route.
    return re.sub(r"\d+", "", getattr(request, "path", ""))


def _connections_possible() -> int:
    """Raises this process's limit on open files, as far as is needed and allowed."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # A connection that is sending a static file has that open too.
    wanted = 2 * MOST_CONNECTIONS + _OTHER_FILES
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return MOST_CONNECTIONS
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
        soft = allowed
    return min(MOST_CONNECTIONS, max(soft // 4, soft - _OTHER_FILES))
