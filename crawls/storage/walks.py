"""Walking the ids of a start URL.

Threads fetch ahead, but a page is stored only once a one-by-one walk is sure to have reached it.
"""

from typing import Any

from crawls.models import Visit
from crawls.options import Options
from crawls.storage.frontier import Frontier
from crawls.web import ids, urls
from crawls.web.outcomes import FAILURES, Outcome
from crawls.web.why import Why
from crawls.wording.labels import QUEUED

_MISSES = {Outcome.NO_SUCH_ID, Outcome.DUPLICATE, Outcome.NOT_A_PAGE}
_ERRORS = (FAILURES - {Outcome.TOO_LARGE, Outcome.TOO_COMPLEX}) | {Outcome.ROBOTS}
_AHEAD_IN_A_RANGE = 1000


def begin(template: str, options: Options) -> dict[str, Any]:
    """A walk's state. All ids up to `decided` are known to be hits, misses or errors."""
    first = ids.id_range(options.ids)[0]
    return {"template": template, "next": first, "decided": first - 1, "misses": 0, "errors": 0, "ended": ""}


def reopen(walk: dict[str, Any]) -> None:
    if walk["ended"] == "outage":
        walk.update(ended="", errors=0)


def problem(walks: list[dict[str, Any]]) -> str:
    """Why a crawl that has run out of visits did not reach the end of its ids."""
    for walk in walks:
        if walk["ended"] != "end":
            return Why.WALK_FAILED(id=walk["decided"])
    return ""


class Walks:
    def __init__(self, frontier: Frontier, options: Options) -> None:
        self._frontier = frontier
        self._options = options
        self._last = ids.id_range(options.ids)[1]

    def is_early(self, visit: Visit) -> bool:
        if "walk" not in (visit.trail or {}) or self._last is not None:
            return False
        index, number = (visit.trail or {})["walk"]
        walk = self._frontier.crawl.walks[index]
        self._decide(walk)
        return bool(number > walk["decided"] + self._options.max_misses - max(walk["misses"], walk["errors"]))

    def go_on(self) -> None:
        for index, walk in enumerate(self._frontier.crawl.walks):
            self._decide(walk)
            if walk["ended"]:
                self._drop_the_rest(walk)
                continue
            ahead = walk["decided"] + self._options.max_misses + 2 * self._options.threads
            end = ahead if self._last is None else min(self._last, walk["decided"] + _AHEAD_IN_A_RANGE)
            numbers = range(walk["next"], end + 1)
            self._frontier.load(self._key(walk, number) for number in numbers)
            for number in numbers:
                self._queue(walk, number, {"walk": [index, number]})
                walk["next"] = number + 1

    def _key(self, walk: dict[str, Any], number: int) -> int:
        return urls.request_key(ids.filled(walk["template"], number), self._options.ignored_params)

    def _queue(self, walk: dict[str, Any], number: int, trail: dict[str, Any]) -> None:
        key = self._key(walk, number)
        if (visit := self._frontier.visits.get(key)) is None:
            self._frontier.add(key, ids.filled(walk["template"], number), 0, trail=trail)
        else:
            # A link led here first, and its answer was not judged as an id's.
            self._frontier.change(visit, depth=0, trail=trail, outcome=QUEUED, reason="", attempts=0, target=None)

    def _landing(self, walk: dict[str, Any], number: int) -> Visit | None:
        """The visit at which an id's redirects end."""
        key: int | None = self._key(walk, number)
        for _ in range(self._options.max_redirects + 2):
            self._frontier.load([key] if key else [])
            visit = self._frontier.visits.get(key or 0)
            if visit is None or visit.outcome != Outcome.REDIRECTED:
                break
            key = visit.target
        return visit

    def _decide(self, walk: dict[str, Any]) -> None:
        while not walk["ended"] and (number := walk["decided"] + 1) < walk["next"]:
            visit = self._landing(walk, number)
            if visit is None:
                return
            # Where several ids lead, none of them is.
            shared = visit.key == walk.get("landing") or (visit.trail or {}).get("walk", [0, number])[1] != number
            if not visit.outcome and not shared:
                return
            if visit.outcome in _ERRORS and visit.status not in (404, 410):
                walk["misses"], walk["errors"] = 0, walk["errors"] + 1
            elif shared or visit.outcome in _MISSES or visit.status in (404, 410):
                walk["misses"] += 1
            else:
                walk["misses"] = walk["errors"] = 0
            walk["decided"], walk["landing"] = number, visit.key
            if number == self._last or (self._last is None and walk["misses"] >= self._options.max_misses):
                walk["ended"] = "end"
            elif self._last is None and walk["errors"] >= self._options.max_misses:
                walk["ended"] = "outage"

    def _drop_the_rest(self, walk: dict[str, Any]) -> None:
        for number in range(walk["decided"] + 1, walk["next"]):
            if (visit := self._landing(walk, number)) and not visit.outcome and "walk" in (visit.trail or {}):
                self._frontier.change(visit, outcome=Outcome.PAST_THE_WALK, reason=Why.WALK_ENDED(id=walk["decided"]))
        walk["next"] = walk["decided"] + 1
