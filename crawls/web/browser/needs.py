"""Deciding which pages need a browser, from the signs in their HTML and from what their scripts do."""

import re
from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from crawls.web import urls
from crawls.web.browser import signs
from crawls.web.browser.script_cache import ScriptCache
from crawls.web.browser.signs import Signs
from crawls.web.net.messages import Request, Response
from crawls.web.sandbox.pool import Limits

# Pages are of one make if they have the same scripts, empty elements and folder. After this many in a row have gained
# nothing from a browser, the others are spared it. A menu that the crawl has seen before is no gain.
MOST_TRIES = 3
_MOST_SCRIPTS = 10
_MOST_MAKES = 10_000
_MOST_LINKS = 200_000
_SHORT_PROSE = 1500
# A script that is shorter cannot hold a page's content.
_LONG_SCRIPT = 500

_ANY_SCRIPT = re.compile(rb"<script|onclick|onload|javascript:", re.I)
_LOADS_DATA = re.compile(
    r"\bfetch\s*\(|XMLHttpRequest|ajax|axios|getJSON|getScript|\$\.(?:get|post)\b|\.load\(\s*['\"]"
)
_WRITES_HTML = re.compile(
    r"inner(?:HTML|Text)|textContent|insertAdjacent|\.(?:append\w*|prepend|html|render|replaceChildren)\(|"
    r"attachShadow|createApp|new Vue|laypage|pagination\("
)
_WRITES_LINKS = re.compile(
    r"""href=\\?["']?(?:[^"'\s<>]*\\?["']{1,2}\s*\+|[^"'\s<>]*\$\{)|createElement\(["']a["']\)"""
)
_WATCHES_SCROLLING = re.compile(
    r"""IntersectionObserver|["']scroll["']|\.scroll\(|onscroll|[iI]nfinite-?[sS]croll|dropload|flow\.load"""
)
_HANDLES_CLICKS = re.compile(r"""["']click["']|\.click\(|onclick""")
_WORD = re.compile(r"[A-Za-z_][\w-]*", re.A)
_LIST_NAME = re.compile(r"list|pag(?:e|ing|inat)|result|feed|rows|items|tbody", re.I)


class Need(Enum):
    NONE = auto()
    # The page is of use without a browser, and would have more with one.
    MORE = auto()
    # Its own content is missing.
    ALL = auto()


class Verdict(NamedTuple):
    need: Need
    # If the signs are weak: what the page is compared with afterwards, and what tells pages of its make.
    signs: Signs | None = None
    make: int = 0


class _Script(NamedTuple):
    loads_data: bool
    writes_html: bool
    writes_links: bool
    watches_scrolling: bool
    handles_clicks: bool
    is_long: bool
    words: frozenset[str]


class NeedCheck:
    """Safe to share between threads. Its methods raise NoPage."""

    def __init__(self, cache: ScriptCache, limits: Limits) -> None:
        self._cache = cache
        self._limits = limits
        self._vain_tries: Counter[int] = Counter()
        self._gaining_makes: set[int] = set()
        self._gained_links: set[int] = set()
        self._habits_of = lru_cache(maxsize=32)(self._read_script)

    def of(self, url: str, page: Response, may_fetch: Callable[[str], bool] = lambda url: True) -> Verdict:
        if urls.route_of(url):
            return Verdict(Need.ALL)
        if not _ANY_SCRIPT.search(page.body):
            return Verdict(Need.NONE)
        found = self._limits.run(signs.of, page)
        need = Need.ALL if found.is_bare else Need.MORE
        if found.is_sure:
            return Verdict(need)
        inline = self._limits.run(_habits, found.inline_script)
        responses = [self._cache.get(Request(each)) for each in found.script_urls[:_MOST_SCRIPTS] if may_fetch(each)]
        loaded = [self._habits_of(response.body) for response in responses if response and response.body]
        if _may_be_paged(found, [inline, *loaded]):
            return Verdict(Need.MORE)
        if not _may_be_built(found, inline, loaded):
            return Verdict(Need.NONE)
        folder = re.sub(r"\d", "", url.partition("?")[0].rpartition("/")[0])
        make = hash((folder, found.empty_names, found.script_urls, inline._replace(words=frozenset())))
        is_vain = self._vain_tries[make] >= MOST_TRIES and make not in self._gaining_makes
        return Verdict(Need.NONE) if is_vain and not found.is_bare else Verdict(need, found, make)

    def learn(self, verdict: Verdict, rendered: Response, has_more_links: bool) -> None:
        before = verdict.signs
        if before is None or verdict.make in self._gaining_makes or len(self._vain_tries) > _MOST_MAKES:
            return
        after = self._limits.run(signs.of, rendered)
        if has_more_links or rendered.location or after.own_text > 1.1 * before.own_text + 30:
            self._gaining_makes.add(verdict.make)
        if len(self._gained_links) > _MOST_LINKS:
            self._gained_links.clear()
        new_links = after.link_keys - before.link_keys - self._gained_links
        self._gained_links |= new_links
        self._vain_tries[verdict.make] = 0 if new_links else self._vain_tries[verdict.make] + 1

    def _read_script(self, body: bytes) -> _Script:
        return self._limits.run(_habits, body.decode("latin-1"))


def _habits(script: str) -> _Script:
    return _Script(
        loads_data=bool(_LOADS_DATA.search(script)),
        writes_html=bool(_WRITES_HTML.search(script)),
        writes_links=bool(_WRITES_LINKS.search(script)),
        watches_scrolling=bool(_WATCHES_SCROLLING.search(script)),
        handles_clicks=bool(_HANDLES_CLICKS.search(script)),
        is_long=len(script) > _LONG_SCRIPT,
        words=frozenset(_WORD.findall(script)),
    )


def _may_be_paged(found: Signs, scripts: list[_Script]) -> bool:
    is_list = found.is_unpaged_list or found.prose < _SHORT_PROSE
    if found.awaits_handlers and is_list and any(script.handles_clicks for script in scripts):
        return True
    return found.is_unpaged_list and any(map(_scrolls_on, scripts))


def _scrolls_on(script: _Script) -> bool:
    return script.watches_scrolling and (script.loads_data or script.writes_links)


def _may_be_built(found: Signs, inline: _Script, loaded: list[_Script]) -> bool:
    if _scrolls_on(inline) or (inline.writes_links and not found.has_known_pager):
        return True
    if found.is_bare and any(script.writes_html for script in (inline, *loaded)):
        return True
    has_little_text = found.prose < _SHORT_PROSE
    awaiting = {name for name in found.empty_names if has_little_text or _LIST_NAME.search(name)}
    if found.has_known_pager:
        awaiting = {name for name in awaiting if "pag" not in name.lower()}
    scripts = [inline, *loaded]
    has_content_to_give = any(script.loads_data or script.writes_links or script.is_long for script in scripts)
    is_named = any(not awaiting.isdisjoint(script.words) for script in scripts)
    return is_named and has_content_to_give and any(script.writes_html or script.loads_data for script in scripts)
