"""A crawl's cookie jar, shared by its threads and handed from one slice to the next."""

import re
import threading
from collections.abc import Iterable
from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.request import Request

from crawls.web import urls

MAX_COOKIES = 1000

_DOMAIN_ATTRIBUTE = re.compile(r";\s*+domain\s*+(?:=([^;]*)|(?=;|$))", re.I)
# No host has this name.
_NOTES = "notes.invalid"

# A cookie as it is saved: the arguments of `Cookie`.
_Fields = dict[str, Any]
_WITHOUT_FLAGS: _Fields = {"rest": {}}


class _Key(NamedTuple):
    domain: str
    path: str
    name: str


class Cookies:
    """It also keeps notes on how signing in went, since they must reach the next slice together with the session."""

    def __init__(self, saved: list[_Fields] | None = None) -> None:
        # By default, a cookie that names no domain would also go to its host's subdomains.
        self._jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
        self._notes: dict[str, Any] = {}
        self._lock = threading.Lock()
        # None for a cookie that was deleted.
        self._unsaved: dict[_Key, _Fields | None] = {}
        # It grows with every change of a cookie.
        self.version = 0
        for fields in saved or []:
            if fields["domain"] == _NOTES:
                self._notes[fields["name"]] = fields["value"]
            else:
                self._jar.set_cookie(Cookie(**_WITHOUT_FLAGS | fields))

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
        if "set-cookie" in response.headers:
            self.set(url, response.headers.getlist("set-cookie"))

    def set(self, url: str, lines: Iterable[str]) -> None:
        """Each line is the value of a Set-Cookie header from this URL."""
        host, _port = urls.host_and_port(url)
        headers = Message()
        for line in lines:
            headers["Set-Cookie"] = _without_needless_domain(line, host)
        response: Any = SimpleNamespace(info=lambda: headers)
        with self._lock:
            before = self._snapshot()
            self._jar.extract_cookies(response, Request(url))
            after = self._snapshot()
            over_the_limit = list(after)[:-MAX_COOKIES]
            for key in over_the_limit:
                self._jar.clear(key.domain, key.path, key.name)
                del after[key]
            for key in before | after:
                if before.get(key) != after.get(key):
                    self._unsaved[key] = after.get(key)
                    self.version += 1

    def all(self) -> list[Cookie]:
        with self._lock:
            return list(self._jar)

    def noted(self, name: str) -> Any:
        return self._notes.get(name)

    def note(self, name: str, value: Any) -> None:
        """The value is saved as JSON."""
        with self._lock:
            self._notes[name] = value
            fields = {"domain": _NOTES, "path": "/", "name": name, "value": value}
            self._unsaved[_key_of(fields)] = fields

    @property
    def changed(self) -> bool:
        return bool(self._unsaved)

    def merged_into(self, saved: list[_Fields]) -> list[_Fields]:
        """`saved` with this jar's changes. Other workers keep their hosts' cookies in the same list."""
        with self._lock:
            unsaved, self._unsaved = self._unsaved, {}
        merged = {_key_of(fields): fields for fields in saved} | unsaved
        not_deleted = [fields for fields in merged.values() if fields]
        notes_last = sorted(not_deleted, key=lambda fields: fields["domain"] == _NOTES)
        return notes_last[-MAX_COOKIES:]

    def _snapshot(self) -> dict[_Key, _Fields]:
        all_fields = map(_fields_of, self._jar)
        return {_key_of(fields): fields for fields in all_fields}


def _without_needless_domain(line: str, host: str) -> str:
    """http.cookiejar refuses an empty domain, and one such as "intranet". To a browser, both mean the host itself."""
    has_no_subdomains = "." not in host or host[-1].isdigit()

    def unless_needless(attribute: re.Match[str]) -> str:
        domain = (attribute[1] or "").strip().lstrip(".").lower()
        return "" if not domain or (domain == host and has_no_subdomains) else attribute[0]

    return _DOMAIN_ATTRIBUTE.sub(unless_needless, line)


def _fields_of(cookie: Cookie) -> _Fields:
    fields = vars(cookie).copy()
    if any(name.lower() == "httponly" for name in fields.pop("_rest")):
        fields["rest"] = {"HttpOnly": None}
    return fields


def _key_of(fields: _Fields) -> _Key:
    return _Key(fields["domain"], fields["path"], fields["name"])


def _name_of(pair: str) -> str:
    return pair.partition("=")[0]
