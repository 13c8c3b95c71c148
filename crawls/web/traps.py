"""Recognising URL spaces that never end.

No rule counts the URLs under a path, so a forum can have any number of `?tid=N` pages. The rules
look at one URL, or at the run of links that led to it: its trail.
"""

import re
from collections import Counter
from datetime import date
from typing import Any

from crawls.web import urls
from crawls.web.reasons import joined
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
_DATES = re.compile(
    rf"[\d\s-]+|\b(?:{_MONTHS}|mon|tue|wed|thu|fri|sat|sun)[a-z]*|[一二三四五六七八九十]+月|(?:星期|周)[一二三四五六日天]",
    re.I,
)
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
    if query and (max(Counter(query.split("&")).values()) > MAX_REPEATS or "%252525" in query or query.count("?") > 3):
        return joined(Why.QUERY_REPEATS(), LIFT)
    return ""


def skeleton(content: str) -> int:
    """A hash that stays the same when only a page's numbers and dates change. Long pages are never empty ones."""
    return urls.digest(_DATES.sub("", content)) if len(content) < _SKELETON_CHARS else 0


class Step:
    """Follows the trail of one fetched page on to its links."""

    def __init__(self, url: str, trail: dict[str, Any], skeleton: int, digest: int) -> None:
        self._shape = _NUMBERS.sub("0", url)
        self._path, self._params = _split(url)
        self._refinements: int = trail.get("refinements", 0)
        self._marks = {"skeleton": skeleton, "digest": digest}
        self._spent = 0
        if skeleton and trail.get("skeleton") == skeleton:
            dated = _YEAR.search(url) or _CALENDAR.search(url)
            step = _IDENTICAL_STEP if trail["digest"] == digest else _CALENDAR_STEP if dated else _NUMBERS_STEP
            self._spent = trail["spent"] + step

    def to(self, url: str) -> tuple[dict[str, Any], str]:
        """The link's trail, and why it is cut, or ""."""
        trail: dict[str, Any] = {}
        if self._marks["skeleton"] and _NUMBERS.sub("0", url) == self._shape:
            year = _YEAR.search(url) if self._spent >= _CALENDAR_STEP else None
            if self._spent >= PATIENCE or (year and int(year[1] or year[2]) > date.today().year + MAX_YEARS_AHEAD):
                return {}, joined(Why.SAYS_NOTHING_NEW(), LIFT)
            trail = {**self._marks, "spent": self._spent}
        if "?" in url and url.startswith(self._path + "?"):
            params = _split(url)[1]
            refinements = self._refinements
            if len(params) > len(self._params) and set(params) >= set(self._params):
                refinements += 1
            elif len(params) != len(self._params):
                refinements -= 1
            if refinements > MAX_REFINEMENTS:
                return {}, joined(Why.QUERY_GROWS(), LIFT)
            if refinements > 0:
                trail["refinements"] = refinements
        return trail, ""


def _split(url: str) -> tuple[str, list[str]]:
    path, _, query = url.partition("?")
    return path, re.findall(r"[^&,|;=]+(?:=[^&,|;]*)?", re.sub("%2C|%7C", ",", query, flags=re.I))
