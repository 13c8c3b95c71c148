"""Resolving, comparing and showing URLs.

Apart from `start_url` and `resolve`, everything here takes a URL that one of those two returned:
absolute, ASCII, with a path and without a password. It is a web address, or one in a folder: file, ftp or ftps.
The only fragment that one can have is a route, or the path of a file inside an archive.
"""

import re
import unicodedata
from functools import partial
from hashlib import sha256
from urllib.parse import quote, unquote, unquote_to_bytes

import ada_url

from crawls.web import names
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
_FOLDER_SCHEMES = ("file:", "ftp:", "ftps:")
_TYPED_FOLDER = re.compile(r"(file|ftpe?s|ftp)[:：](?!\d)(.*)", re.I | re.S)
_WINDOWS_PATH = re.compile(r"\\\\[^\\/]+\\|[a-z]:\\|(?:smb|cifs|nfs)://", re.I)
_USUAL_PORTS = {"http": 80, "https": 443, "ftp": 21, "ftps": 21}
# It stands between an archive's URL and the path of a file inside. A browser takes it for a fragment.
IN_ARCHIVE = "#!zip/"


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
    """The URL that someone means by what they typed, on the web or in a folder. Raises ValueError with the reason."""
    text = typed.strip().strip("<>\"'")
    if _WINDOWS_PATH.match(text):
        raise ValueError(Why.SHARE_NOT_MOUNTED(written=text[:100]))
    if folder := _TYPED_FOLDER.match("file:" + text if re.match("/(?!/)", text) else text):
        return _folder_url(folder[1].lower().replace("ftpes", "ftps"), folder[2])
    return web_url(typed)


def _folder_url(scheme: str, rest: str) -> str:
    """A name in a folder may have ? and #, so these are no marks here."""
    rest, in_archive, member = rest.replace("／／", "//", 1).partition(IN_ARCHIVE)
    authority, slash, path = rest[2:].partition("/") if rest.startswith("//") else ("", *rest.partition("/")[1:])
    if scheme == "file":
        if authority.lower() not in ("", "localhost") or not (slash and rest.startswith("/")):
            raise ValueError(Why.FOLDER_MISWRITTEN())
        authority = ""
    else:
        if not authority:
            raise ValueError(Why.FTP_MISWRITTEN())
        # A scheme drops its own usual port, so the host is checked under one that keeps this port.
        web_scheme = "https" if authority.endswith(":80") else "http"
        authority = web_url(f"{web_scheme}://{authority}/").split("/")[2].removesuffix(":21")
    steps: list[bytes] = []
    for step in unquote_to_bytes(path.encode(errors="surrogateescape")).split(b"/"):
        if step == b"..":
            del steps[-1:]
        elif step not in (b"", b"."):
            steps.append(step)
    url = f"{scheme}://{authority}/{quote(b'/'.join(steps))}{'/' if steps and path.endswith('/') else ''}"
    return in_archive_at(url, unquote(member)) if in_archive else url


def web_url(typed: str) -> str:
    """As `start_url`, where only http and https will do."""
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
    return in_archive_at(url, member_of(text)) if IN_ARCHIVE in text else url + route_of(text)


def is_in_folder(url: str) -> bool:
    """Whether it names a file or a folder, on this machine or on an FTP server."""
    return url.startswith(_FOLDER_SCHEMES)


def is_local(url: str) -> bool:
    return url.startswith("file:")


def in_archive_at(archive_url: str, path: str) -> str:
    """The archive may itself be inside one."""
    return archive_url + ("/" if IN_ARCHIVE in archive_url else IN_ARCHIVE) + quote(path, errors="replace")


def archive_of(url: str) -> str:
    """The outermost archive that it lies in, or else the URL itself."""
    return url.partition(IN_ARCHIVE)[0]


def member_of(url: str) -> str:
    """Its path inside that archive, if it lies in one."""
    return unquote(url.partition(IN_ARCHIVE)[2])


def file_name(url: str) -> str:
    """The last step of its path, decoded."""
    path = url if IN_ARCHIVE in url else url.partition("#")[0].partition("?")[0].partition(";jsessionid")[0]
    return names.decode(unquote_to_bytes(path.rpartition("/")[2]))


def nearest_names(url: str) -> list[str]:
    """For a file in a folder, its name and those of the two folders above it, which often say what it is."""
    steps = target_of(archive_of(url)).split("/")[-3:] if is_in_folder(url) else []
    return [names.decode(unquote_to_bytes(step)) for step in steps if step]


def route_of(href: str) -> str:
    """A fragment such as #/about, by which a script tells its pages apart."""
    fragment = href.strip().partition("#")[2]
    is_route = fragment.startswith(("/", "!")) and fragment.strip("/!")
    return "#" + quote(fragment, safe="%/!?&=:@+,;$") if is_route else ""


def canonical(url: str, ignored: frozenset[str] = frozenset()) -> str:
    """One spelling for all URLs that ask for the same thing. It is a key and is never fetched."""
    if IN_ARCHIVE in url:
        return in_archive_at(canonical(archive_of(url), ignored), member_of(url))
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    if is_in_folder(url):
        # A folder is the same with and without its slash.
        return origin_of(url) + "/" + target_of(url).strip("/")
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


def digest_of_bytes(content: bytes) -> int:
    return int.from_bytes(sha256(content).digest()[:8], signed=True)


def request_key(url: str, ignored: frozenset[str] = frozenset(), method: str = "GET", body: str = "") -> int:
    return digest(f"{method} {canonical(url, ignored)}\n{body}")


def host_and_port(url: str) -> tuple[str, int]:
    """The host keeps its brackets if it is an IPv6 address."""
    authority = url.split("/", 3)[2]
    name, colon, port = authority.rpartition(":")
    if colon and port.isdigit():
        return name, int(port)
    # RFC 8089 says that a file's URL with no host means this machine.
    return authority or "localhost", _USUAL_PORTS.get(url.partition(":")[0], 0)


def host_of(url: str) -> str:
    """What is leased and paced: a name and a port."""
    return "{}:{}".format(*host_and_port(url))


def server_of(url: str) -> str:
    """What scope and permissions compare: as `host_of`, with ports 80 and 443 counting as one."""
    name, port = host_and_port(url)
    return name if port in (80, 443) else f"{name}:{port}"


def origin_of(url: str) -> str:
    """The scheme, host and port, with no slash after them."""
    return url[: url.index("/", url.index("//") + 2)]


def target_of(url: str) -> str:
    """The path and query."""
    return url[url.index("/", url.index("//") + 2) :]


def readable(url: str) -> str:
    """The URL with Punycode and UTF-8 escapes decoded, where that hides nothing."""
    if "%" not in url and "xn--" not in url:
        return url
    scheme, _, authority, rest = url.split("/", 3)
    parts = _HIDDEN_BY_DECODING.split(rest)
    try:
        parts[::2] = map(_readable_names if is_in_folder(url) else partial(unquote, errors="strict"), parts[::2])
    except UnicodeDecodeError:
        parts = [rest]
    shown = f"{scheme}//{ada_url.idna_to_unicode(authority)}/{''.join(parts)}"
    return shown if shown.isprintable() else url


def _readable_names(path: str) -> str:
    """A folder's names can each be in another encoding."""
    return "".join(names.decode(unquote_to_bytes(piece)) for piece in re.split("([/#])", path))


def in_gbk(url: str, kept_steps: int = 0) -> str:
    """The URL as it would be if its names, after so many steps, were in GBK. `readable` shows both alike."""
    steps = target_of(archive_of(url)).split("/")
    steps[kept_steps + 1 :] = [quote(unquote(step).encode("gb18030")) for step in steps[kept_steps + 1 :]]
    return origin_of(url) + "/".join(steps) + url[len(archive_of(url)) :]
