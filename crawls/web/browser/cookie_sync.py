"""Keeping one tab's cookies and the crawl's jar alike, so that scripts read and set cookies as in any browser."""

import asyncio
import re
from contextlib import suppress
from typing import Any, NamedTuple

from crawls.web import urls
from crawls.web.net import cookie_files
from crawls.web.net.fetch import Fetcher

# A pasted cookie does not say whether it was hidden from scripts. These surely were.
_SESSION_NAME = re.compile(r"sess|aspxauth|\bsid\b", re.I)


class _Key(NamedTuple):
    # With a dot in front if the cookie is for subdomains too.
    domain: str
    path: str
    name: str


class _Value(NamedTuple):
    value: str
    secure: bool


class CookieSync:
    """The crawl's jar is what is sent. The tab gets a copy of the cookies that scripts may read."""

    def __init__(self, cdp: Any, fetcher: Fetcher) -> None:
        self._cdp = cdp
        self._fetcher = fetcher
        self._in_tab: dict[_Key, _Value] = {}
        self._lock = asyncio.Lock()
        self._copied: tuple[int, str] | None = None
        self._page_url = ""

    async def to_tab(self, page_url: str = "") -> None:
        self._page_url = page_url or self._page_url
        state = (self._fetcher.cookies.version, urls.origin_of(self._page_url))
        if state == self._copied:
            return
        self._copied = state
        async with self._lock:
            await self._write(self._readable_cookies())

    async def _write(self, wanted: dict[_Key, _Value]) -> None:
        for key in self._in_tab.keys() - wanted.keys():
            self._in_tab.pop(key, None)
            await self._cdp.send("Network.deleteCookies", key._asdict())
        for key, value in wanted.items() - self._in_tab.items():
            # Chromium refuses some cookies that servers set, which then are only sent.
            with suppress(Exception):
                if (await self._cdp.send("Network.setCookie", key._asdict() | value._asdict()))["success"]:
                    self._in_tab[key] = value

    async def from_tab(self) -> None:
        async with self._lock:
            found = (await self._cdp.send("Network.getAllCookies"))["cookies"]
            before = self._in_tab
            self._in_tab = {
                _Key(each["domain"], each["path"], each["name"]): _Value(each["value"], each["secure"])
                for each in found
            }
            for key in before.keys() | self._in_tab.keys():
                if before.get(key) != self._in_tab.get(key):
                    self._fetcher.cookies.set(f"http://{key.domain.lstrip('.')}/", [_line(key, self._in_tab.get(key))])

    def _readable_cookies(self) -> dict[_Key, _Value]:
        client, url = self._fetcher.client, self._page_url
        host, _port = urls.host_and_port(url)
        readable = {}
        if client.is_own(url):
            in_file = cookie_files.pairs_for(cookie_files.parse(client.cookie_file), url)
            for pair in ";".join([*client.cookies, *in_file]).split(";"):
                name, _, value = pair.strip().partition("=")
                if name and not _SESSION_NAME.search(name):
                    readable[_Key(host, "/", name)] = _Value(value, secure=False)
        for cookie in self._fetcher.cookies.all():
            # http.cookiejar adds .local to a host that has no dot.
            domain = host if cookie.domain == f"{host}.local" else cookie.domain
            if not cookie.has_nonstandard_attr("HttpOnly"):
                readable[_Key(domain, cookie.path, cookie.name)] = _Value(cookie.value or "", cookie.secure)
        return readable


def _line(key: _Key, value: _Value | None) -> str:
    """As a Set-Cookie header has it. None deletes the cookie."""
    parts = [f"{key.name}={value.value if value else ''}", f"Path={key.path}"]
    if key.domain.startswith("."):
        parts.append(f"Domain={key.domain}")
    if value is None:
        parts.append("Max-Age=0")
    elif value.secure:
        parts.append("Secure")
    return "; ".join(parts)
