"""Sharing the server among downloads. Each keeps a thread and a database connection until its client has read it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeGuard, cast
from weakref import WeakSet

from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.translation import gettext as _

from webcrawl import throttle
from webcrawl.middleware import View

# With the web server's other threads, this stays well below MySQL's default of 151 connections.
MOST_AT_ONCE = 48
_PIECE_BYTES = 64 * 1024
# A piece that takes longer than this to make no longer holds up other clients' downloads.
_TURN_SECONDS = 0.2

# Weak, so that a response that nobody reads or closes gives up its place too.
_running: "WeakSet[_Download]" = WeakSet()
_running_lock = threading.Lock()
_next_in_line = threading.Lock()
_turn_is_over = threading.Event()
_turn_is_over.set()


@contextmanager
def _turn() -> Iterator[None]:
    """Downloads make their pieces one after another. Twenty threads at once would leave a search a twentieth."""
    with _next_in_line:
        _turn_is_over.wait(_TURN_SECONDS)
        _turn_is_over.clear()
    try:
        yield
    finally:
        _turn_is_over.set()


class _Download:
    def __init__(self, client: str, client_lock: threading.Lock, rows: Iterator[bytes]) -> None:
        self.client = client
        # One client's downloads share the lock, so that only one of them is ever at work, however long its turn.
        self.client_lock = client_lock
        self._rows = rows

    def __iter__(self) -> Iterator[bytes]:
        while True:
            with self.client_lock, _turn():
                rows = self._next_rows()
            if not rows:
                return
            yield b"".join(rows)

    def _next_rows(self) -> list[bytes]:
        """A source that has long to go before its next bytes can end its turn with an empty row."""
        rows, size = [], 0
        for row in self._rows:
            rows.append(row)
            size += len(row)
            if size >= _PIECE_BYTES or not row:
                break
        return rows

    def close(self) -> None:
        with _running_lock:
            _running.discard(self)


def is_download(response: object) -> TypeGuard[StreamingHttpResponse]:
    """A static file is none: the web server sends it without a thread."""
    return isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse)


def limit(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if is_download(response) and not _admit(request, response):
            return throttle.refusal(request, _("Too many downloads are running. Try again when one has ended."))
        return response

    return middleware


def _admit(request: HttpRequest, response: StreamingHttpResponse) -> bool:
    client = f"user {request.user.pk}" if request.user.is_authenticated else throttle.client_of(request)
    with _running_lock:
        own = [download for download in _running if download.client == client]
        free_places = MOST_AT_ONCE - len(_running)
        # A client gets half of the places that the others have left, so the first to come cannot take them all.
        if len(own) >= free_places:
            return False
        client_lock = own[0].client_lock if own else threading.Lock()
        download = _Download(client, client_lock, cast(Iterator[bytes], response.streaming_content))
        _running.add(download)
    # Django calls its `close` when the response ends.
    response.streaming_content = download
    return True
