"""Resolving links, and judging each by its URL alone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from crawls.web import agents, file_types, traps, urls
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.trail import Carried, Kind
from crawls.web.why import Why

PATTERN_SECONDS = 0.1
# A scheme, a name of 253 characters and a port.
_LONGEST_ORIGIN = 267
_MOST_CACHED = 30_000


@dataclass(frozen=True)
class LinkPolicy:
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    ignored_params: frozenset[str] = frozenset()
    max_url_length: int = 4096
    max_links: int = 50_000
    follow_traps: bool = False
    # Whether #/ and #! fragments are pages of their own.
    routes: bool = False
    ignore_robots: bool = False
    # What robots meta tags and headers may call this crawler.
    own_names: tuple[str, ...] = agents.names("")
    # Whether the scripts that a page loads are fetched for the links in them.
    reads_scripts: bool = False
    avoids_sign_out: bool = False
    # How many of a file's scanned pages are recognised. With 0, no pictures are fetched either.
    scanned_pages: int = 0
    # Whether a page's pictures are recorded as links, so that they can be checked.
    notes_pictures: bool = False


class Via(NamedTuple):
    """The rule that chose a link, and the values that the link carries."""

    rule: int
    carried: dict[str, Carried]
    is_next_page: bool
    priority: int


class Link(NamedTuple):
    """With an `outcome`, the link is recorded but not fetched."""

    key: int
    url: str
    outcome: str = ""
    reason: str = ""
    via: Via | None = None
    # Its text, if it may lead to a document, which may have no better name.
    label: str = ""
    # One of `trail.Kind`, or none.
    kind: str = ""
    # For a script, the address that its page resolves links against. For a picture, its URL before any redirect.
    base: str = ""

    def __reduce__(self) -> tuple[Any, ...]:
        # Hundreds cross from a child for each page, and this spares each a call to a Python-level __new__.
        return tuple.__new__, (Link, tuple(self))


def resolve_all(base: str, written: Iterable[str], encoding: str, policy: LinkPolicy) -> list[Link]:
    """The distinct web links among `written`, in their order."""
    written = list(written)
    routes = []
    if policy.routes:
        routes = list(dict.fromkeys(href for href in written if ("#/" in href or "#!" in href) and urls.route_of(href)))
    distinct = dict.fromkeys(href.partition("#")[0].strip(" \t\r\n\f") for href in written)
    distinct.pop("", None)
    if len(distinct) > policy.max_links:
        raise NoPage(Outcome.TOO_LARGE, Why.TOO_MANY_LINKS(limit=policy.max_links))
    # A folder's pages share most of their links, and these resolve alike for all of them.
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    root = urls.origin_of(base) + "/"
    cache = _cache(encoding, policy)
    found: dict[int, Link] = {}
    for href in distinct:
        if href[0] == "/" or href.startswith(("http://", "https://")):
            start = root
        elif href[0] <= " " or href[0] == "?" or ":" in href[:6]:
            start = base
        else:
            start = folder
        if (start, href) not in cache:
            url = urls.resolve(start, href, encoding)
            cache[start, href] = judge(url, policy) if url else None
        if link := cache[start, href]:
            found.setdefault(link.key, link)
    for href in routes[: policy.max_links]:
        if url := urls.resolve(base, href, encoding):
            link = judge(url + urls.route_of(href), policy)
            found.setdefault(link.key, link)
    if len(cache) > _MOST_CACHED:
        cache.clear()
    return list(found.values())


@lru_cache(maxsize=4)
def _cache(encoding: str, policy: LinkPolicy) -> dict[tuple[str, str], Link | None]:
    return {}


def judge(url: str, policy: LinkPolicy) -> Link:
    key = urls.request_key(url, policy.ignored_params)
    if len(url) > policy.max_url_length or len(urls.origin_of(url)) > _LONGEST_ORIGIN:
        too_long = Why.URL_TOO_LONG(length=len(url), limit=policy.max_url_length)
        return Link(key, url[: policy.max_url_length], Outcome.TOO_LARGE, too_long)
    if reason := exclusion(url, policy.allow, policy.deny):
        return Link(key, url, Outcome.EXCLUDED, reason)
    if extension := _skipped_extension(url):
        return Link(key, url, Outcome.NOT_A_PAGE, Why.EXTENSION_NOT_DOWNLOADED(extension=extension))
    if not policy.follow_traps and (reason := traps.in_url(url)):
        return Link(key, url, Outcome.TRAP, reason)
    return Link(key, url)


def to_picture(url: str, policy: LinkPolicy, first_url: str = "") -> Link:
    """It has a key of its own, because an ordinary link to the same picture is not followed."""
    link = judge(url, replace(policy, allow=()))
    if link.outcome == Outcome.NOT_A_PAGE:
        link = Link(link.key, url)
    return link._replace(key=picture_key(url), kind=Kind.PICTURE, base=first_url or url)


def to_check(url: str) -> Link:
    """It has a key of its own, so that its answer is never taken for that of a stored page."""
    return Link(urls.request_key(url, method="CHECK"), url, kind=Kind.CHECK)


def to_shown_picture(url: str) -> Link:
    """It has a key of its own, because a link to the same address may lead to a page."""
    return Link(urls.request_key(url, method="SHOWN"), url, Outcome.NOT_A_PAGE, Why.IS_A_PICTURE())


def picture_key(url: str) -> int:
    return urls.request_key(url, method="PICTURE")


def _skipped_extension(url: str) -> str:
    name = url.rpartition("/")[2]
    _stem, dot, extension = name.lower().rpartition(".")
    if not dot or extension not in file_types.SKIPPED_EXTENSIONS:
        return ""
    # The extension is not sure in a wiki's "File:Map.png" or in "view?name=map.png".
    is_sure = "?" not in url and not re.search(":|%3A", name, re.I)
    return extension if is_sure else ""


def letting_in(url: str, allow: tuple[str, ...], deny: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The same patterns, with the least change that lets the URL in."""
    is_allowed = not exclusion(url, allow, ())
    kept = tuple(pattern for pattern in deny if not exclusion(url, (), (pattern,)))
    return allow if is_allowed else (*allow, f"^{re.escape(url)}$"), kept


def exclusion(url: str, allow: tuple[str, ...], deny: tuple[str, ...]) -> str:
    """Why these patterns keep the URL out, if they do."""
    if not (allow or deny):
        return ""
    # Unlike re, it can give up on a pattern that backtracks without end.
    import regex

    # People write 新闻 in a pattern, not %E6%96%B0%E9%97%BB.
    spellings = {url, urls.readable(url)}

    def matches(pattern: str) -> bool:
        return any(regex.search(pattern, spelling, timeout=PATTERN_SECONDS) for spelling in spellings)

    try:
        if denied := next(filter(matches, deny), None):
            return Why.DENIED(pattern=denied)
        if allow and not any(map(matches, allow)):
            return Why.NOT_ALLOWED()
    except TimeoutError:
        return Why.PATTERN_TOO_SLOW(seconds=PATTERN_SECONDS)
    return ""
