"""Connections that check the address they connect to, keep one deadline, and send a URL as it was written."""

import contextlib
import http.client
import io
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util.connection import create_connection

from crawls.web import urls
from crawls.web.net import addresses, heads
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why


@dataclass(frozen=True)
class Attempt:
    """What a connection must know about the request that its thread is making."""

    url: str
    peer: str  # the URL again, or its proxy's
    guard: addresses.Guard | None  # None for a proxy that the operator set
    deadline: float
    on_sent: Callable[[], None]

    def time_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return left


class _Current(threading.local):
    attempt: Attempt


# urllib3 has no way to pass anything from a request to the connection that carries it.
current = _Current()


class _DeadlineReader(io.RawIOBase):
    """A socket timeout starts anew with every byte, so a dripping server would never reach it."""

    def __init__(self, sock: socket.socket, raw: io.RawIOBase) -> None:
        self._sock = sock
        self._raw = raw
        self._received = 0

    def tell(self) -> int:
        return self._received

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._sock.settimeout(current.attempt.time_left())
        count = self._raw.readinto(buffer)
        self._received += count or 0
        return count

    def close(self) -> None:
        self._raw.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self.fp = io.BufferedReader(_DeadlineReader(sock, self.fp.detach()), 65536)
        self._sock = sock

    def begin(self) -> None:
        stream = self.fp
        head = heads.read(stream)
        self.fp = io.BytesIO(head.framing)  # type: ignore[assignment]
        try:
            super().begin()
        finally:
            self.fp = stream
        self.headers = self.msg = http.client.HTTPMessage()
        for name, value in head.headers:
            self.headers[name] = value

    def _close_conn(self) -> None:
        """http.client calls this when it has read the whole body."""
        has_surplus = not self.fp.closed and self.fp.tell() < self.fp.raw.tell()
        if has_surplus:
            # More may follow. urllib3 takes a new connection when it finds this one shut.
            with contextlib.suppress(OSError):
                self._sock.shutdown(socket.SHUT_RDWR)
        super()._close_conn()  # type: ignore[misc]


def connect(attempt: Attempt, socket_options: Any = None) -> socket.socket:
    """To the first of the peer's addresses that is permitted and answers. Raises NoPage or OSError."""
    name, port = urls.host_and_port(attempt.peer)
    found = addresses.look_up(attempt.peer)
    if attempt.guard:
        found = attempt.guard.check(attempt.peer, found)
    for index, address in enumerate(found):
        others = len(found) - index - 1
        try:
            # Connecting to the checked address itself leaves no room for a second DNS answer.
            sock = create_connection(
                (address, port), attempt.time_left() / (2 if others else 1), socket_options=socket_options
            )
        except OSError:
            if not others:
                raise
        else:
            sock.settimeout(attempt.time_left())
            return sock
    raise NoPage(Outcome.DNS, Why.NAME_NOT_FOUND(name=name), transient=True)


def reader_of(sock: socket.socket) -> io.BufferedReader:
    """It keeps to the deadline of whichever attempt its thread is making."""
    return io.BufferedReader(_DeadlineReader(sock, sock.makefile("rb", buffering=0)), 65536)


class _Connection(HTTPConnection):
    response_class = _Response

    def _new_conn(self) -> socket.socket:
        return connect(current.attempt, self.socket_options)

    def request(self, method: str, url: str, *args: Any, **kwargs: Any) -> None:
        # urllib3 rewrites escapes, and one stray % makes it encode all the others twice.
        attempt = current.attempt
        super().request(method, urls.target_of(attempt.url) if url.startswith("/") else attempt.url, *args, **kwargs)
        attempt.on_sent()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


POOLS = {"http": _Pool, "https": _SecurePool}
