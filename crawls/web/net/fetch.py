"""The one door to the network. It makes single requests, within limits, and fails with a readable reason."""

import ssl
import time
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

import requests
import urllib3
from requests.adapters import HTTPAdapter

from crawls.web import PRODUCT, urls
from crawls.web.net import addresses, connection, proxies, tls
from crawls.web.net.cookies import Cookies
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import documents
from crawls.web.why import Why

USER_AGENT = f"Mozilla/5.0 (compatible; {PRODUCT}/1.0)"
REDIRECTS = frozenset({301, 302, 303, 307, 308})
MB = 1024 * 1024

# Whoever asks for --insecure is told once, on the crawl's page, and not for every request.
warnings.filterwarnings("ignore", category=urllib3.exceptions.InsecureRequestWarning)


@dataclass(frozen=True)
class Client:
    """How one site is fetched."""

    guard: addresses.Guard = field(default_factory=addresses.Guard)
    timeout: float = 20
    connections: int = 10
    user_agent: str = USER_AGENT
    proxies: Sequence[str] = ()
    ca_pem: str = ""
    insecure: bool = False
    old_tls: bool = False
    # Credentials, sent only to the URLs that `is_own` accepts.
    headers: Sequence[str] = ()
    cookies: Sequence[str] = ()
    auth: str = ""
    is_own: Callable[[str], bool] = lambda url: False


@dataclass
class Request:
    url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""


@dataclass
class Response:
    url: str
    status: int
    phrase: str
    headers: urllib3.HTTPHeaderDict
    body: bytes

    @property
    def location(self) -> str | None:
        """Where a redirect leads, if to a web address."""
        if self.status not in REDIRECTS or "location" not in self.headers:
            return None
        # The header was decoded as Latin-1; a browser passes its bytes on as they came.
        raw = self.headers.getlist("location")[0].encode("latin-1")
        return urls.resolve(self.url, quote(raw, safe=bytes(range(32, 127))))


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


class Fetcher:
    """Safe to share between threads."""

    def __init__(self, client: Client, cookies: Cookies | None = None) -> None:
        self.cookies = cookies or Cookies()
        self._client = client
        self._adapter = _Adapter(client)
        self._proxies = proxies.Proxies(client.proxies)
        self._headers = {
            "User-Agent": client.user_agent,
            "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
            "Accept-Encoding": "gzip, deflate, br",
        }
        self._credentials = {
            name.strip().title(): value.strip() for name, _, value in (line.partition(":") for line in client.headers)
        }
        if client.auth:
            self._credentials["Authorization"] = "Basic " + b64encode(client.auth.encode()).decode()
        if client.cookies:
            self._credentials["Cookie"] = "; ".join(client.cookies)

    def close(self) -> None:
        self._adapter.close()

    def send(
        self,
        request: Request,
        max_bytes: int,
        *,
        wanted: Callable[[str], bool] = lambda content_type: True,
        cut: bool = False,
        document_bytes: int = 0,
        on_sent: Callable[[], None] = lambda: None,
    ) -> Response:
        """Make one request, following no redirect. Raises NoPage if there is no usable answer.

        Only a 2xx answer has a body, and only if its Content-Type is `wanted`. A body over `max_bytes`
        is refused, or shortened if `cut` is set. A document, whatever it is called, may have `document_bytes`.
        """
        request = replace(request, url=(url := request.url.partition("#")[0]))
        for proxy in self._proxies.routes(url):
            try:
                raw = self._open(request, proxy, on_sent)
                try:
                    self.cookies.take(url, raw)
                    body = _read(raw, max_bytes, wanted, cut, document_bytes)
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

    def follow(self, request: Request, max_bytes: int) -> Response:
        """A side request, to where its redirects end. What it sends stays behind at the first."""
        for _ in range(10):
            response = self.send(request, max_bytes)
            if not response.location:
                return response
            request = Request(response.location)
        raise NoPage(Outcome.BAD_REDIRECT, Why.TOO_MANY_REDIRECTS())

    def _open(self, asked: Request, proxy: str | None, on_sent: Callable[[], None]) -> urllib3.HTTPResponse:
        client, url = self._client, asked.url
        peer, guard = url, client.guard
        if proxy:
            guard.check(url, addresses.look_up(url))
            try:
                peer = proxies.address_of(proxy)
            except ValueError as error:
                raise NoPage(Outcome.PROXY, str(error)) from None
        operators_proxy = proxy and not self._proxies.own
        deadline = time.monotonic() + client.timeout
        connection.current.attempt = connection.Attempt(
            url, peer, None if operators_proxy else guard, deadline, on_sent
        )
        request = requests.PreparedRequest()
        request.method, request.url, request.body = asked.method, url, asked.body or None
        length = {} if asked.method == "GET" and not asked.body else {"Content-Length": str(len(asked.body))}
        request.headers = {**self._headers_for(url), **{k.title(): v for k, v in asked.headers.items()}, **length}  # type: ignore[assignment]
        raw: urllib3.HTTPResponse = self._adapter.send(
            request, stream=True, timeout=client.timeout, proxies={"all": proxy} if proxy else None
        ).raw
        if proxy and raw.status == 407:
            raw.close()
            raise NoPage(Outcome.PROXY, Why.PROXY_REFUSED_PASSWORD(proxy=urls.host_of(peer)))
        return raw

    def _headers_for(self, url: str) -> Mapping[str, str]:
        headers = self._headers.copy()
        if self._credentials and self._client.is_own(url):
            # http.client sends Latin-1, so this puts UTF-8 on the wire.
            headers.update((name, value.encode().decode("latin-1")) for name, value in self._credentials.items())
        if cookie := self.cookies.header(url, headers.get("Cookie", "")):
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


def _read(
    raw: urllib3.HTTPResponse, max_bytes: int, wanted: Callable[[str], bool], cut: bool, document_bytes: int
) -> bytes:
    if not 200 <= raw.status < 300:
        # Reading a short body is cheaper for both sides than a new connection.
        if raw.length_remaining is not None and raw.length_remaining <= 65536:
            raw.drain_conn()
        return b""
    kind = raw.headers.get("content-type", "")
    stream, head, flag = raw.stream(MB // 4, decode_content=True), b"", "--max-size"
    if document_bytes and (wanted(kind) or documents.may_be(kind)):
        head = next(stream, b"")
    if documents.is_one(head[:1024]):
        max_bytes, flag = document_bytes, "--max-document-size"
    elif not wanted(kind):
        raise NoPage(Outcome.NOT_A_PAGE, Why.UNWANTED_TYPE(media_type=kind[:100]))
    chunks, size = [head], len(head)
    to_come = 0 if cut else raw.length_remaining or 0
    while size + to_come <= max_bytes and (chunk := next(stream, None)) is not None:
        chunks.append(chunk)
        size, to_come = size + len(chunk), 0
    if size + to_come > max_bytes and not cut:
        raise NoPage(Outcome.TOO_LARGE, Why.BODY_TOO_LARGE(megabytes=max_bytes / MB, flag=flag))
    return b"".join(chunks)[:max_bytes]


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
