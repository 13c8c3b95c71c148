"""Recognising URL spaces that never end.

No rule counts the URLs under a path, so a forum can have any number of `?tid=N` pages. The rules
look at one URL, or at the run of links that led to it: its trail.
"""

import re
from collections import Counter
from datetime import date

from crawls.web import urls
from crawls.web.reasons import joined
from crawls.web.trail import EMPTY, Trail
from crawls.web.why import Why

MAX_REPEATS = 3
MAX_REFINEMENTS = 3
# A step to a page that says nothing new uses up patience: a calendar has 25 such steps, identical pages have 10,
# and pages that differ only in their numbers, which may be real data, have 1,000.
PATIENCE = 1000
_IDENTICAL_STEP, _CALENDAR_STEP, _NUMBERS_STEP = 100, 40, 1
MAX_YEARS_AHEAD = 2

LIFT = Why.TRY_FOLLOW_TRAPS()

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NUMBERS = re.compile(rf"-?\d+|\b(?:{_MONTHS})[a-z]*", re.I)
# Looking at the first letter before anything else makes it twice as fast.
_DATE_WORDS = re.compile(
    rf"(?=[adfjmnostw一二三四五六七八九十星周])(?:\b(?:{_MONTHS}|mon|tue|wed|thu|fri|sat|sun)[a-z]*"
    r"|[一二三四五六七八九十]+月|(?:星期|周)[一二三四五六日天])",
    re.I,
)
_DIGITS = re.compile(r"[\d-][\d-]*")
_YEAR = re.compile(r"(?<!\d)([12]\d{3})(?:[-/_][01]?\d(?!\d)|[01]\d[0-3]\d(?!\d))|[?&]y(?:ear|r)?=(\d{4})", re.I)
_CALENDAR = re.compile(r"calendar|/cal\b|[?&](?:month|week|day|date|ym)=", re.I)
_SKELETON_CHARS = 3000


def in_url(url: str) -> str:
    """Why the URL alone looks like a trap, or ""."""
    path, _, query = urls.target_of(url).partition("?")
    if path.count("/") > MAX_REPEATS:
        segments = Counter(segment for segment in path.split("/") if segment and not segment.isdigit())
        if segments and max(segments.values()) > MAX_REPEATS:
            return joined(Why.PATH_REPEATS(), LIFT)
    if query:
        repeats_a_pair = max(Counter(query.split("&")).values()) > MAX_REPEATS
        # A link that passes its own page's address on escapes it once more each time.
        holds_itself = "%252525" in query or query.count("?") > 3
        if repeats_a_pair or holds_itself:
            return joined(Why.QUERY_REPEATS(), LIFT)
    return ""


def skeleton(content: str) -> int:
    """A hash that stays the same when only a page's numbers and dates change. Long pages are never empty ones."""
    if len(content) >= _SKELETON_CHARS:
        return 0
    without_spaces = "".join(_DATE_WORDS.sub("", content).split())
    return urls.digest(_DIGITS.sub("", without_spaces))


class TrapCheck:
    """Carries the signs of a trap from one fetched page on to its links."""

    def __init__(self, url: str, trail: Trail, skeleton: int, digest: int) -> None:
        self._shape = _NUMBERS.sub("0", url)
        self._path, self._params = _split(url)
        self._refinements = trail.refinements
        self._spent = 0
        if skeleton and skeleton == trail.skeleton:
            self._spent = trail.spent + _cost_of_step(url, is_identical=digest == trail.digest)
        self._in_the_run = Trail(skeleton=skeleton, digest=digest, spent=self._spent)

    def follow(self, url: str) -> tuple[Trail, str]:
        """The link's trail, and why it is cut, or ""."""
        trail = EMPTY
        if self._in_the_run.skeleton and _NUMBERS.sub("0", url) == self._shape:
            if self._spent >= PATIENCE or (self._spent >= _CALENDAR_STEP and _is_far_ahead(url)):
                return EMPTY, joined(Why.SAYS_NOTHING_NEW(), LIFT)
            trail = self._in_the_run
        if "?" in url and url.startswith(self._path + "?"):
            refinements = self._refinements + self._change_in_refinements(url)
            if refinements > MAX_REFINEMENTS:
                return EMPTY, joined(Why.QUERY_GROWS(), LIFT)
            if refinements > 0:
                trail = trail._replace(refinements=refinements)
        return trail, ""

    def _change_in_refinements(self, url: str) -> int:
        _path, params = _split(url)
        if len(params) == len(self._params):
            return 0
        only_adds = len(params) > len(self._params) and set(params) >= set(self._params)
        return 1 if only_adds else -1


def _cost_of_step(url: str, is_identical: bool) -> int:
    if is_identical:
        return _IDENTICAL_STEP
    return _CALENDAR_STEP if _YEAR.search(url) or _CALENDAR.search(url) else _NUMBERS_STEP


def _is_far_ahead(url: str) -> bool:
    year = _YEAR.search(url)
    return year is not None and int(year[1] or year[2]) > date.today().year + MAX_YEARS_AHEAD


def _split(url: str) -> tuple[str, list[str]]:
    path, _, query = url.partition("?")
    return path, re.findall(r"[^&,|;=]+(?:=[^&,|;]*)?", re.sub("%2C|%7C", ",", query, flags=re.I))
