"""Keeping one tab's cookies and the crawl's jar alike, so that scripts read and set cookies as in any browser."""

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


class CookieSync:
    """The crawl's jar is what is sent. The tab gets a copy of the cookies that scripts may read."""

    def __init__(self, cdp: Any, fetcher: Fetcher) -> None:
        self._cdp = cdp
        self._fetcher = fetcher
        self._in_tab: dict[_Key, str] = {}
        self._copied: tuple[int, str] | None = None
        self._page_url = ""

    async def to_tab(self, page_url: str = "") -> None:
        self._page_url = page_url or self._page_url
        state = (self._fetcher.cookies.version, urls.origin_of(self._page_url))
        if state == self._copied:
            return
        self._copied = state
        wanted = self._readable_cookies()
        for key in self._in_tab.keys() - wanted.keys():
            await self._cdp.send("Network.deleteCookies", key._asdict())
        for key, value in wanted.items() - self._in_tab.items():
            # Chromium refuses some cookies that servers set, which then are only sent.
            with suppress(Exception):
                await self._cdp.send("Network.setCookie", key._asdict() | {"value": value})
        self._in_tab = await self._read_tab()

    async def from_tab(self) -> None:
        before, self._in_tab = self._in_tab, await self._read_tab()
        for key in before.keys() | self._in_tab.keys():
            if before.get(key) == self._in_tab.get(key):
                continue
            line = f"{key.name}={self._in_tab.get(key, '')}; Path={key.path}"
            line += f"; Domain={key.domain}" if key.domain.startswith(".") else ""
            line += "" if key in self._in_tab else "; Max-Age=0"
            self._fetcher.cookies.set(f"http://{key.domain.lstrip('.')}/", [line])

    async def _read_tab(self) -> dict[_Key, str]:
        found = (await self._cdp.send("Network.getAllCookies"))["cookies"]
        return {_Key(each["domain"], each["path"], each["name"]): each["value"] for each in found}

    def _readable_cookies(self) -> dict[_Key, str]:
        client, url = self._fetcher.client, self._page_url
        host, _port = urls.host_and_port(url)
        readable = {}
        if client.is_own(url):
            in_file = cookie_files.pairs_for(cookie_files.parse(client.cookie_file), url)
            for pair in ";".join([*client.cookies, *in_file]).split(";"):
                name, _, value = pair.strip().partition("=")
                if name and not _SESSION_NAME.search(name):
                    readable[_Key(host, "/", name)] = value
        for cookie in self._fetcher.cookies.all():
            # http.cookiejar adds .local to a host that has no dot.
            domain = host if cookie.domain == f"{host}.local" else cookie.domain
            if not cookie.has_nonstandard_attr("HttpOnly"):
                readable[_Key(domain, cookie.path, cookie.name)] = cookie.value or ""
        return readable
