"""One request over HTTP or HTTPS, through a proxy if there is one. No other module sends such a request."""

import ssl
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter

from crawls.web import urls
from crawls.web.markup import disposition
from crawls.web.net import addresses, connection, cookie_files, proxies, tls
from crawls.web.net.body import BodyLimits
from crawls.web.net.cookies import Cookies
from crawls.web.net.messages import MB, Client, Request, Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

# Whoever asks for --insecure is told once, on the crawl's page, and not for every request.
warnings.filterwarnings("ignore", category=urllib3.exceptions.InsecureRequestWarning)


class _Adapter(HTTPAdapter):
    """Used without a Session, which is not thread-safe and follows redirects unchecked."""

    def __init__(self, client: Client) -> None:
        self._client = client
        super().__init__(pool_connections=100, pool_maxsize=client.connections)
        self.poolmanager.pool_classes_by_scheme = connection.POOLS

    def proxy_manager_for(self, proxy: str, **proxy_kwargs: Any) -> Any:
        manager = super().proxy_manager_for(proxy, **proxy_kwargs)
        manager.pool_classes_by_scheme = connection.POOLS
        return manager

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        client = self._client
        name, port = urls.host_and_port(request.url)
        scheme = request.url.partition(":")[0]
        pool: dict[str, Any] = {}
        if scheme == "https":
            pool["ssl_context"] = tls.context(client.ca_pem, client.insecure, client.old_tls)
            pool["cert_reqs"] = "CERT_NONE" if client.insecure else "CERT_REQUIRED"
        return {"scheme": scheme, "host": name.strip("[]"), "port": port}, pool

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """The shared TLS context verifies. Naming a bundle here would reload it for every connection."""

    def build_response(self, req: Any, resp: Any) -> requests.Response:
        response = requests.Response()
        response.raw = resp
        return response


class HttpTransport:
    def __init__(self, client: Client, cookies: Cookies) -> None:
        self._client = client
        self._cookies = cookies
        self._adapter = _Adapter(client)
        self._proxies = proxies.Proxies(client.proxies)
        self._credentials = _credential_headers(client)
        self._file_cookies = cookie_files.parse(client.cookie_file)
        self._headers = {
            "User-Agent": client.user_agent,
            "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
            "Accept-Encoding": "gzip, deflate, br",
        }

    def close(self) -> None:
        self._adapter.close()

    def send(self, request: Request, limits: BodyLimits, on_sent: Callable[[], None]) -> Response:
        url = request.url
        for proxy in self._proxies.routes(url):
            try:
                raw = self._open(request, proxy, on_sent)
                try:
                    self._cookies.take(url, raw)
                    body = _body(url, raw, limits)
                finally:
                    # A body that was read to its end has already given its connection back for reuse.
                    raw.close()
                    raw.release_conn()
                return Response(url, raw.status, raw.reason or "", raw.headers, body)
            except (requests.RequestException, urllib3.exceptions.HTTPError, OSError, NoPage) as error:
                failure = self._explain(error, url, proxy)
                if proxy is None or failure.outcome not in (Outcome.PROXY, Outcome.TIMEOUT):
                    break
                self._proxies.rest(proxy)
        raise failure

    def _open(self, request: Request, proxy: str | None, on_sent: Callable[[], None]) -> urllib3.HTTPResponse:
        client = self._client
        peer = request.url
        if proxy:
            client.guard.check(request.url, addresses.look_up(request.url))
            try:
                peer = proxies.address_of(proxy)
            except ValueError as error:
                raise NoPage(Outcome.PROXY, str(error)) from None
        is_operators_proxy = proxy and not self._proxies.own
        guard = None if is_operators_proxy else client.guard
        deadline = time.monotonic() + client.timeout
        connection.current.attempt = connection.Attempt(request.url, peer, guard, deadline, on_sent)
        raw: urllib3.HTTPResponse = self._adapter.send(
            self._prepared(request), stream=True, timeout=client.timeout, proxies={"all": proxy} if proxy else None
        ).raw
        if proxy and raw.status == 407:
            raw.close()
            raise NoPage(Outcome.PROXY, Why.PROXY_REFUSED_PASSWORD(proxy=urls.host_of(peer)))
        return raw

    def _prepared(self, request: Request) -> requests.PreparedRequest:
        headers = self._headers_for(request.url)
        headers.update((name.title(), value) for name, value in request.headers.items())
        if request.method != "GET" or request.body:
            headers["Content-Length"] = str(len(request.body))
        prepared = requests.PreparedRequest()
        prepared.method = request.method
        prepared.url = request.url
        prepared.headers = headers  # type: ignore[assignment]
        prepared.body = request.body or None
        return prepared

    def _headers_for(self, url: str) -> dict[str, str]:
        headers = self._headers.copy()
        if (self._credentials or self._file_cookies) and self._client.is_own(url):
            credentials = self._credentials.copy()
            if from_file := cookie_files.pairs_for(self._file_cookies, url):
                credentials["Cookie"] = "; ".join(filter(None, [credentials.get("Cookie"), *from_file]))
            # http.client sends Latin-1, so this puts UTF-8 on the wire.
            headers.update((name, value.encode().decode("latin-1")) for name, value in credentials.items())
        if cookie := self._cookies.header(url, headers.get("Cookie", "")):
            headers["Cookie"] = cookie
        return headers

    def _explain(self, error: Exception, url: str, proxy: str | None) -> NoPage:
        causes = list(_causes(error))
        root = causes[-1]
        if isinstance(error, NoPage) and not (proxy and error.outcome == Outcome.DNS):
            return error
        detail = getattr(root, "strerror", None) or getattr(root, "reason", None) or str(root)[:200]
        if proxy and isinstance(error, requests.exceptions.ProxyError | NoPage):
            name = urls.host_of(proxies.address_of(proxy))
            return NoPage(Outcome.PROXY, Why.PROXY_FAILED(proxy=name, detail=str(detail)), transient=True)
        if any(isinstance(cause, TimeoutError) for cause in causes):
            reason = Why.TIMED_OUT(seconds=self._client.timeout)
            return NoPage(Outcome.TIMEOUT, reason, transient=True)
        if isinstance(root, ssl.SSLError):
            return NoPage(Outcome.TLS, tls.explain(root), transient=isinstance(root, ssl.SSLEOFError))
        host = urls.host_of(url)
        if isinstance(error, urllib3.exceptions.DecodeError):
            reason = Why.BODY_DAMAGED(host=host)
        elif "IncompleteRead" in repr(error):
            reason = Why.BODY_CUT_SHORT(host=host)
        elif isinstance(root, ConnectionRefusedError):
            reason = Why.CONNECTION_REFUSED(host=host)
        else:
            reason = Why.CONNECTION_FAILED(host=host, detail=str(detail))
        return NoPage(Outcome.CONNECTION, reason, transient=True)


def _credential_headers(client: Client) -> dict[str, str]:
    headers = {}
    for line in client.headers:
        name, _, value = line.partition(":")
        headers[name.strip().title()] = value.strip()
    if client.cookies:
        headers["Cookie"] = "; ".join(client.cookies)
    return headers


def _body(url: str, raw: urllib3.HTTPResponse, limits: BodyLimits) -> bytes:
    if 200 <= raw.status < 300:
        chunks = raw.stream(MB // 4, decode_content=True)
        content_type = raw.headers.get("content-type", "")
        name = "" if "html" in content_type else disposition.name_of(url, raw.headers.get("content-disposition", ""))
        return limits.download(chunks, content_type, raw.length_remaining, name)
    # Reading a short body is cheaper for both sides than a new connection.
    if raw.length_remaining is not None and raw.length_remaining <= 65536:
        raw.drain_conn()
    return b""


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
