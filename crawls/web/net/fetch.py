"""The one door to the network. It hands each request to the transport for its URL's scheme."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from crawls.web import urls
from crawls.web.net.body import BodyLimits
from crawls.web.net.cookies import Cookies
from crawls.web.net.file import FileTransport
from crawls.web.net.ftp import FtpTransport
from crawls.web.net.http import HttpTransport
from crawls.web.net.messages import Client, Request, Response
from crawls.web.net.passwords import Password
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

_MOST_REDIRECTS = 10


class Transport(Protocol):
    """What a scheme needs in order to be fetched. It must be safe to share between threads."""

    def send(self, request: Request, limits: BodyLimits, on_sent: Callable[[], None]) -> Response:
        """Make one request, within the client's timeout and address check. Raises NoPage if there is no answer.

        It calls `on_sent` once the request is on its way, and gives the result as an HTTP status.
        """

    def close(self) -> None: ...


class Fetcher:
    """Safe to share between threads."""

    def __init__(self, client: Client, cookies: Cookies | None = None) -> None:
        self.client = client
        self.cookies = cookies or Cookies()
        self._password = Password(client.auth, self.cookies) if client.auth else None
        http = HttpTransport(client, self.cookies)
        self._transports: dict[str, Transport] = {"http": http, "https": http}
        if client.folders:
            ftp = FtpTransport(client)
            self._transports |= {"file": FileTransport(client), "ftp": ftp, "ftps": ftp}

    def close(self) -> None:
        for transport in set(self._transports.values()):
            transport.close()

    def send(
        self,
        request: Request,
        max_bytes: int,
        *,
        wanted: Callable[[str], bool] = lambda content_type: True,
        cut: bool = False,
        document_bytes: int = 0,
        sitemap_bytes: int = 0,
        on_sent: Callable[[], None] = lambda: None,
    ) -> Response:
        """Make one request, following no redirect. Raises NoPage if there is no usable answer.

        Only a 2xx answer has a body. `BodyLimits` says what the limits mean.
        """
        url = request.url.partition("#")[0]
        scheme = url.partition(":")[0].lower()
        if scheme not in self._transports:
            raise NoPage(Outcome.ERROR, Why.NOT_AN_HTTP_ADDRESS(written=url[:100]))
        limits = BodyLimits(max_bytes, wanted, cut, document_bytes, sitemap_bytes)
        request = replace(request, url=url)
        transport = self._transports[scheme]
        if self._password and not urls.is_in_folder(url) and self.client.is_own(url):
            return self._password.send(request, lambda each: transport.send(each, limits, on_sent))
        return transport.send(request, limits, on_sent)

    def follow(self, request: Request, max_bytes: int) -> Response:
        """A side request, to where its redirects end."""
        for _ in range(_MOST_REDIRECTS):
            response = self.send(request, max_bytes)
            if not response.location:
                return response
            request = redirected(request, response.status, response.location)
        raise NoPage(Outcome.BAD_REDIRECT, Why.TOO_MANY_REDIRECTS())


def redirected(request: Request, status: int, location: str) -> Request:
    """307 and 308 ask for the same request again. What it sends may be a password, so it stays on its own host."""
    if status not in (307, 308) or request.method == "GET":
        return Request(location)
    is_same_host = urls.host_and_port(location)[0] == urls.host_and_port(request.url)[0]
    loses_tls = request.url.startswith("https:") and location.startswith("http:")
    if loses_tls or not is_same_host:
        raise NoPage(Outcome.BAD_REDIRECT, Why.FORM_SENT_ELSEWHERE(url=location))
    return replace(request, url=location)
