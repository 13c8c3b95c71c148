"""A crawl's cookie jar, shared by its threads and handed from one slice to the next."""

import threading
from http.cookiejar import Cookie, CookieJar
from typing import Any
from urllib.request import Request

MAX_COOKIES = 1000


class Cookies:
    def __init__(self, saved: list[dict[str, Any]] | None = None) -> None:
        self._jar = CookieJar()
        self._lock = threading.Lock()
        self._unsaved: dict[tuple[str, str, str], dict[str, Any] | None] = {}
        for fields in saved or []:
            self._jar.set_cookie(Cookie(**fields, rest={}))

    def header(self, url: str, given: str = "") -> str:
        """The Cookie header: the user's `given` cookies, each replaced once the site has set a newer value."""
        with self._lock:
            if next(iter(self._jar), None) is None:
                return given
            request = Request(url)
            self._jar.add_cookie_header(request)
        own = [pair for pair in request.get_header("Cookie", "").split("; ") if pair]
        names = {pair.partition("=")[0] for pair in own}
        kept = [pair.strip() for pair in given.split(";") if pair and pair.strip().partition("=")[0] not in names]
        return "; ".join(kept + own)

    def take(self, url: str, response: Any) -> None:
        if "set-cookie" not in response.headers:
            return
        with self._lock:
            before = self._fields()
            self._jar.extract_cookies(response._original_response, Request(url))
            after = self._fields()
            for key in list(after)[:-MAX_COOKIES]:
                self._jar.clear(*key)
                del after[key]
            self._unsaved |= {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}

    @property
    def changed(self) -> bool:
        return bool(self._unsaved)

    def merged_into(self, saved: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """`saved` with this jar's changes. Other workers keep their hosts' cookies in the same list."""
        with self._lock:
            unsaved, self._unsaved = self._unsaved, {}
        merged = {(fields["domain"], fields["path"], fields["name"]): fields for fields in saved} | unsaved
        return [fields for fields in merged.values() if fields][-MAX_COOKIES:]

    def _fields(self) -> dict[tuple[str, str, str], dict[str, Any]]:
        return {
            (cookie.domain, cookie.path, cookie.name): {k: v for k, v in vars(cookie).items() if k != "_rest"}
            for cookie in self._jar
        }
