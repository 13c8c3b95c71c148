"""Resolving, comparing and showing URLs.

Apart from `start_url` and `resolve`, everything here takes a URL that one of those two returned:
absolute, ASCII, http or https, with a path and without a password. The only fragment that one can have is a route.
"""

import re
import unicodedata
from hashlib import sha256
from urllib.parse import quote, unquote

import ada_url

from crawls.web.why import Why

# fmt: off
IGNORED_PARAMS = frozenset({
    "_ga", "_gl", "_hsenc", "_hsmi", "dclid", "fbclid", "gbraid", "gclid", "igshid", "mc_cid", "mc_eid", "msclkid",
    "spm", "wbraid", "yclid",
    "cfid", "cftoken", "jsessionid", "oscsid", "phpsessid", "zenid",
})
# fmt: on
# Sites also use `sid` and `sessionid` for sections and conference sessions, so only a long token counts.
_IGNORED_PAIR = re.compile(r"utm_|aspsessionid|(?:s|sid|session_?id)=[0-9a-f]{26,}$", re.I)
_PATH_SESSION = re.compile(r";jsessionid=[^/;]*|/\(S\(\w{24}\)\)", re.I)
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_UNRESERVED = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~")
_USERINFO = re.compile(r"^(https?://)[^/]*@")
_TYPED_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_HIDDEN_BY_DECODING = re.compile(r"(%(?:2[35Ff]|3[Ff]|26))")


def resolve(base: str, href: str, encoding: str = "utf-8") -> str | None:
    """The URL that a browser would request for this link, or None if it leads to no web address."""
    href = href.partition("#")[0]
    if not href.isascii() and not encoding.startswith("utf"):
        # Browsers send a query in the page's own encoding; ada always uses UTF-8.
        path, mark, query = href.partition("?")
        escaped = "".join(char if char.isascii() else _escape(char, encoding) for char in query)
        href = path + mark + escaped
    try:
        url = ada_url.join_url(base, href)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    return _USERINFO.sub(r"\1", url) if "@" in url else url


def _escape(char: str, encoding: str) -> str:
    return quote(char.encode(encoding, "xmlcharrefreplace"), safe="")


def start_url(typed: str) -> str:
    """The URL that someone means by what they typed. Raises ValueError with the reason."""
    text = typed.strip().strip("<>\"'")
    # An input method gives "http：／／" and "example。com"; the path may really hold such characters.
    head = re.match(r"(?:[^/／]*[/／]{2})?[^/／]*[/／]?", text)
    assert head
    text = unicodedata.normalize("NFKC", head[0]) + text[head.end() :]
    if not _TYPED_SCHEME.match(text):
        text = text.lstrip("/")
        has_tls_port = re.match(r"[^/]*:443(?:/|$)", text)
        text = f"https://{text}" if has_tls_port else f"http://{text}"
    if re.match(r"https?://[^/?#]*@", text, re.I):
        raise ValueError(Why.ADDRESS_HAS_USER())
    url = resolve("http://invalid./", text) if re.match(r"https?://", text, re.I) else None
    if url is None or not re.fullmatch(r"[\w.:\[\]-]{1,259}", url.split("/", 3)[2]):
        raise ValueError(Why.NOT_AN_HTTP_ADDRESS(written=typed.strip()[:100]))
    return url + route_of(text)


def route_of(href: str) -> str:
    """A fragment such as #/about, by which a script tells its pages apart."""
    fragment = href.strip().partition("#")[2]
    is_route = fragment.startswith(("/", "!")) and fragment.strip("/!")
    return "#" + quote(fragment, safe="%/!?&=:@+,;$") if is_route else ""


def canonical(url: str, ignored: frozenset[str] = frozenset()) -> str:
    """One spelling for all URLs that ask for the same thing. It is a key and is never fetched."""
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    path, _, query = url.partition("?")
    if ";" in path or "(" in path:
        path = _PATH_SESSION.sub("", path)
    if not query:
        return path
    pairs = [pair for pair in query.split("&") if pair and not _is_ignored(pair, ignored)]
    # Only by name: the order of one name's values can matter to the server.
    pairs.sort(key=lambda pair: pair.partition("=")[0])
    return f"{path}?{'&'.join(pairs)}" if pairs else path


def _normal_escape(match: re.Match[str]) -> str:
    char = chr(int(match[1], 16))
    return char if char in _UNRESERVED else match[0].upper()


def _is_ignored(pair: str, ignored: frozenset[str]) -> bool:
    name = unquote(pair.partition("=")[0]).lower()
    return name in IGNORED_PARAMS or name in ignored or bool(_IGNORED_PAIR.match(pair))


def digest(text: str) -> int:
    """A 64-bit hash that fits a database's signed BIGINT."""
    return int.from_bytes(sha256(text.encode()).digest()[:8], signed=True)


def request_key(url: str, ignored: frozenset[str] = frozenset(), method: str = "GET", body: str = "") -> int:
    return digest(f"{method} {canonical(url, ignored)}\n{body}")


def host_and_port(url: str) -> tuple[str, int]:
    """The host keeps its brackets if it is an IPv6 address."""
    authority = url.split("/", 3)[2]
    name, colon, port = authority.rpartition(":")
    if colon and port.isdigit():
        return name, int(port)
    return authority, 443 if url.startswith("https") else 80


def host_of(url: str) -> str:
    """What is leased and paced: a name and a port."""
    return "{}:{}".format(*host_and_port(url))


def server_of(url: str) -> str:
    """What scope and permissions compare: as `host_of`, with ports 80 and 443 counting as one."""
    name, port = host_and_port(url)
    return name if port in (80, 443) else f"{name}:{port}"


def origin_of(url: str) -> str:
    """The scheme, host and port, with no slash after them."""
    return url[: url.index("/", 8)]


def target_of(url: str) -> str:
    """The path and query."""
    return url[url.index("/", 8) :]


def readable(url: str) -> str:
    """The URL with Punycode and UTF-8 escapes decoded, where that hides nothing."""
    if "%" not in url and "xn--" not in url:
        return url
    scheme, _, authority, rest = url.split("/", 3)
    parts = _HIDDEN_BY_DECODING.split(rest)
    try:
        parts[::2] = [unquote(part, errors="strict") for part in parts[::2]]
    except UnicodeDecodeError:
        parts = [rest]
    shown = f"{scheme}//{ada_url.idna_to_unicode(authority)}/{''.join(parts)}"
    return shown if shown.isprintable() else url
