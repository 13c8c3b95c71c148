"""Files and folders on an FTP server, with or without TLS."""

import ftplib
import re
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import unquote_to_bytes

import urllib3

from crawls.web import names, urls
from crawls.web.net import connection, folders, tls
from crawls.web.net.body import BodyLimits
from crawls.web.net.folders import Place
from crawls.web.net.ftp_connection import FtpConnection, SignInRefused
from crawls.web.net.messages import Client, Request, Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.reasons import Reason, joined
from crawls.web.why import Why

# FTP servers allow an address few connections.
MOST_CONNECTIONS = 4
_IDLE_SECONDS = 2
_MOST_LISTINGS_KEPT = 100
_ERRORS = (OSError, EOFError, ftplib.Error)
_TOO_MANY = re.compile("421|.*(?:too many|maximum)", re.I)


class _Server:
    """The connections to one server."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._changed = threading.Condition()
        self._idle: list[tuple[FtpConnection, float]] = []
        self._open = 0
        # Until the password is known to be right, it is tried on one connection.
        self._most = 1
        self._has_signed_in = False
        self._refusal: NoPage | None = None

    def close(self) -> None:
        with self._changed:
            for each, _since in self._idle:
                each.close()
            self._open -= len(self._idle)
            self._idle.clear()

    @contextmanager
    def connected(self, url: str, on_sent: Callable[[], None]) -> Iterator[FtpConnection]:
        ftp = None
        while ftp is None:
            ftp = self._take(url, on_sent)
        try:
            yield ftp
        except (NoPage, ftplib.error_perm):
            raise
        except BaseException:
            ftp.close()
            raise
        finally:
            self._give_back(ftp)

    def _take(self, url: str, on_sent: Callable[[], None]) -> FtpConnection | None:
        """None means to try again. Waiting for a free connection does not count for the timeout."""
        with self._changed:
            self._changed.wait_for(lambda: self._refusal or self._idle or self._open < self._most)
            if self._refusal:
                raise self._refusal
            ftp, since = self._idle.pop() if self._idle else (None, 0.0)
            self._open += ftp is None
        deadline = time.monotonic() + self._client.timeout
        connection.current.attempt = connection.Attempt(url, url, self._client.guard, deadline, on_sent)
        if ftp is None:
            return self._connect(url)
        try:
            if time.monotonic() - since > _IDLE_SECONDS:
                ftp.ping()
        except _ERRORS:
            ftp.close()
            self._give_back(ftp)
            return None
        return ftp

    def _connect(self, url: str) -> FtpConnection | None:
        ftp = None
        try:
            ftp = FtpConnection(self._client, url)
            ftp.sign_in()
        except BaseException as error:
            if ftp:
                ftp.close()
            with self._changed:
                self._open -= 1
                self._changed.notify_all()
                if self._open and isinstance(error, SignInRefused | ftplib.Error | EOFError):
                    # The server allows no more than it has.
                    self._most = self._open
                    return None
                if isinstance(error, SignInRefused):
                    raise self._refused(str(error)) from None
            raise
        with self._changed:
            if not self._has_signed_in:
                self._has_signed_in = True
                self._most = min(MOST_CONNECTIONS, self._client.connections)
                self._changed.notify_all()
        return ftp

    def _refused(self, answer: str) -> NoPage:
        if _TOO_MANY.match(answer):
            return NoPage(Outcome.CONNECTION, _answered(answer), transient=True)
        advice = Why.FTP_REFUSED_PASSWORD() if self._client.auth else Why.FTP_WANTS_PASSWORD()
        self._refusal = NoPage(Outcome.SIGN_IN_FAILED, joined(_answered(answer), advice))
        return self._refusal

    def _give_back(self, ftp: FtpConnection) -> None:
        with self._changed:
            if ftp.is_closed:
                self._open -= 1
            else:
                self._idle.append((ftp, time.monotonic()))
            self._changed.notify()


class FtpTransport:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._servers = {urls.origin_of(url): _Server(client) for url in client.folders if not urls.is_local(url)}
        # By start URL, its steps as the server spells them.
        self._roots: dict[str, list[bytes]] = {}
        self._listings: dict[tuple[str, tuple[bytes, ...]], set[bytes]] = {}

    def close(self) -> None:
        for server in self._servers.values():
            server.close()

    def send(self, request: Request, limits: BodyLimits, on_sent: Callable[[], None]) -> Response:
        """HEAD only asks whether the server is up, and lets the crawler in."""
        url = request.url
        if request.method == "HEAD":
            url = next((root for root in self._client.folders if urls.origin_of(root) == urls.origin_of(url)), url)
        place = folders.place_of(url, self._client.folders)
        if any(set(step) & set(b"\r\n") for step in (*place.root, *place.below)):
            raise NoPage(Outcome.OUT_OF_SCOPE, Why.OUTSIDE_FOLDER())
        try:
            with self._servers[urls.origin_of(url)].connected(url, on_sent) as ftp:
                on_sent()
                if request.method == "HEAD":
                    ftp.ping()
                    return Response(url, 200, "", urllib3.HTTPHeaderDict(), b"")
                return self._answer(ftp, request, place._replace(root=self._root_of(ftp, place)), limits)
        except _ERRORS as error:
            raise self._explain(error, url) from None

    def _root_of(self, ftp: FtpConnection, place: Place) -> list[bytes]:
        """Someone types a Chinese name, and the server may have it in GBK."""
        if place.root_url not in self._roots:
            in_gbk = unquote_to_bytes(urls.target_of(urls.in_gbk(urls.archive_of(place.root_url)))).split(b"/")
            for steps in (place.root, list(filter(None, in_gbk))):
                if ftp.enter(steps) or ftp.size_and_time(steps) != (None, ""):
                    return self._roots.setdefault(place.root_url, steps)
            raise folders.unavailable(Why.FOLDER_MISSING(folder=place.folder_name().removesuffix("/")))
        return self._roots[place.root_url]

    def _answer(self, ftp: FtpConnection, request: Request, place: Place, limits: BodyLimits) -> Response:
        url, steps = request.url, [*place.root, *place.below]
        if ftp.enter(steps):
            return folders.listing(url, place, ftp.entries())
        size, changed_at = ftp.size_and_time(steps)
        stamp = f"{size}-{changed_at}" if size is not None and changed_at else ""
        if stamp and stamp == request.headers.get("If-None-Match"):
            return folders.unchanged(url)
        try:
            with ftp.download(steps) as chunks:
                return folders.file(url, stamp, size, chunks, limits)
        except ftplib.error_perm as error:
            raise self._missing(ftp, place) or folders.unavailable(_answered(str(error))) from None

    def _missing(self, ftp: FtpConnection, place: Place) -> NoPage | None:
        """Servers answer 550 both for what is gone and for what may not be read. Only a listing tells which."""
        for number in reversed(range(len(place.below))):
            steps = [*place.root, *place.below[:number]]
            key = (place.root_url, tuple(steps))
            listed = self._listings.get(key)
            if listed is None:
                if not ftp.enter(steps):
                    continue
                if len(self._listings) >= _MOST_LISTINGS_KEPT:
                    self._listings.clear()
                listed = self._listings[key] = {name for name, _is_folder in ftp.entries()}
            if not listed and number == 0:
                return folders.unavailable(Why.FOLDER_EMPTY(folder=place.folder_name()))
            return None if place.below[number] in listed else NoPage(Outcome.GONE, Why.NO_SUCH_FILE())
        return None

    def _explain(self, error: Exception, url: str) -> NoPage:
        host = urls.host_of(url)
        if isinstance(error, TimeoutError):
            return NoPage(Outcome.TIMEOUT, Why.TIMED_OUT(seconds=self._client.timeout), transient=True)
        if isinstance(error, ssl.SSLError):
            return NoPage(Outcome.TLS, tls.explain(error), transient=isinstance(error, ssl.SSLEOFError))
        if isinstance(error, ftplib.error_perm):
            return folders.unavailable(_answered(str(error)))
        if isinstance(error, ftplib.Error):
            reason = _answered(str(error))
        elif isinstance(error, ConnectionRefusedError):
            reason = Why.CONNECTION_REFUSED(host=host)
        elif isinstance(error, OSError):
            reason = Why.CONNECTION_FAILED(host=host, detail=error.strerror or str(error))
        else:
            reason = Why.BODY_CUT_SHORT(host=host)
        return NoPage(Outcome.CONNECTION, reason, transient=True)


def _answered(answer: str) -> Reason:
    """A Chinese server answers in Chinese, in either encoding."""
    words = " ".join(names.decode(answer.encode("latin-1", "replace")).split())
    return Why.FTP_ANSWERED(answer="".join(filter(str.isprintable, words))[:200])
