"""The cookies.txt that a browser's extension or curl writes: a cookie on each line, with the host that it is for."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from crawls.web import urls

_HTTP_ONLY = "#HttpOnly_"
# Pasting often turns its tabs into spaces.
_LINE = re.compile(r"(\S+)\s+(TRUE|FALSE)\s+(/\S*)\s+(TRUE|FALSE)\s+(-?[\d.]*)\s+([^\s;=]+)\s*(.*)", re.I)


class FileCookie(NamedTuple):
    domain: str
    is_for_subdomains: bool
    path: str
    is_secure: bool
    name: str
    value: str
    line: str

    def is_for_host(self, host: str) -> bool:
        return host == self.domain or (self.is_for_subdomains and host.endswith("." + self.domain))


def parse(text: str) -> list[FileCookie]:
    """Comments and other lines are skipped."""
    cookies = []
    for line in map(str.strip, text.splitlines()):
        fields = _LINE.fullmatch(line.removeprefix(_HTTP_ONLY))
        if fields is None or fields[1].startswith("#") or not fields[7].isprintable():
            continue
        written_domain, subdomains, path, secure, _expires, name, value = fields.groups()
        is_for_subdomains = subdomains.upper() == "TRUE" or written_domain.startswith(".")
        # Some extensions write the port too.
        domain = re.sub(r":\d+$", "", written_domain.lower().lstrip("."))
        cookies.append(FileCookie(domain, is_for_subdomains, path, secure.upper() == "TRUE", name, value, line))
    return cookies


def pairs_for(cookies: Iterable[FileCookie], url: str) -> list[str]:
    """Those that a browser would send there, as name=value. The server decides whether one has expired."""
    host, _port = urls.host_and_port(url)
    folder = urls.target_of(url).partition("?")[0] + "/"
    fitting = [
        cookie
        for cookie in cookies
        if cookie.is_for_host(host)
        and folder.startswith(cookie.path.rstrip("/") + "/")
        and (url.startswith("https:") or not cookie.is_secure)
    ]
    return [f"{cookie.name}={cookie.value}" for cookie in sorted(fitting, key=lambda cookie: -len(cookie.path))]
