"""Requests and answers, whatever the scheme, and the settings that a site is fetched with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

import urllib3

from crawls.web import PRODUCT, urls
from crawls.web.net import addresses

USER_AGENT = f"Mozilla/5.0 (compatible; {PRODUCT}/1.0)"
REDIRECTS = frozenset({301, 302, 303, 307, 308})
MB = 1024 * 1024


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
    cookie_file: str = ""
    # The start URLs that are folders. No file outside them is fetched, and none inside `data_folder`.
    folders: Sequence[str] = ()
    data_folder: str = ""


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
        return urls.resolve(self.url, self.header_with_url("location"))

    def header_with_url(self, name: str) -> str:
        """The header was decoded as Latin-1; a browser passes its bytes on as they came."""
        first, *_others = self.headers.getlist(name) or [""]
        return quote(first.encode("latin-1", "replace"), safe=bytes(range(32, 127)))
