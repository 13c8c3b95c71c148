"""A crawl's cookie jar, shared by its threads and handed from one slice to the next."""

import threading
from http.cookiejar import Cookie, CookieJar
from typing import Any, NamedTuple
from urllib.request import Request

MAX_COOKIES = 1000


# A cookie as it is saved: the arguments of `Cookie`.
_Fields = dict[str, Any]


class _Key(NamedTuple):
    domain: str
    path: str
    name: str


class Cookies:
    def __init__(self, saved: list[_Fields] | None = None) -> None:
        self._jar = CookieJar()
        self._lock = threading.Lock()
        # None for a cookie that was deleted.
        self._unsaved: dict[_Key, _Fields | None] = {}
        for fields in saved or []:
            self._jar.set_cookie(Cookie(**fields, rest={}))

    def header(self, url: str, given: str = "") -> str:
        """The Cookie header: the user's `given` cookies, each replaced once the site has set a newer value."""
        with self._lock:
            # `len` would count every cookie.
            is_empty = next(iter(self._jar), None) is None
            if is_empty:
                return given
            request = Request(url)
            self._jar.add_cookie_header(request)
        from_site = [pair for pair in request.get_header("Cookie", "").split("; ") if pair]
        from_user = [pair.strip() for pair in given.split(";") if pair]
        replaced = {_name_of(pair) for pair in from_site}
        kept = [pair for pair in from_user if _name_of(pair) not in replaced]
        return "; ".join(kept + from_site)

    def take(self, url: str, response: Any) -> None:
        if "set-cookie" not in response.headers:
            return
        with self._lock:
            before = self._snapshot()
            self._jar.extract_cookies(response._original_response, Request(url))
            after = self._snapshot()
            over_the_limit = list(after)[:-MAX_COOKIES]
            for key in over_the_limit:
                self._jar.clear(key.domain, key.path, key.name)
                del after[key]
            for key in before | after:
                if before.get(key) != after.get(key):
                    self._unsaved[key] = after.get(key)

    @property
    def changed(self) -> bool:
        return bool(self._unsaved)

    def merged_into(self, saved: list[_Fields]) -> list[_Fields]:
        """`saved` with this jar's changes. Other workers keep their hosts' cookies in the same list."""
        with self._lock:
            unsaved, self._unsaved = self._unsaved, {}
        merged = {_key_of(fields): fields for fields in saved} | unsaved
        not_deleted = [fields for fields in merged.values() if fields]
        return not_deleted[-MAX_COOKIES:]

    def _snapshot(self) -> dict[_Key, _Fields]:
        all_fields = map(_fields_of, self._jar)
        return {_key_of(fields): fields for fields in all_fields}


def _fields_of(cookie: Cookie) -> _Fields:
    fields = vars(cookie).copy()
    del fields["_rest"]
    return fields


def _key_of(fields: _Fields) -> _Key:
    return _Key(fields["domain"], fields["path"], fields["name"])


def _name_of(pair: str) -> str:
    return pair.partition("=")[0]
