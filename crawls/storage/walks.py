"""Walking the ids of a start URL.

Threads fetch ahead, but a page is stored only once a one-by-one walk is sure to have reached it.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from crawls.models import Visit
from crawls.options import Options
from crawls.storage.frontier import Frontier
from crawls.web import ids, urls
from crawls.web.outcomes import FAILURES, GONE_STATUSES, Outcome
from crawls.web.trail import Trail, WalkStep
from crawls.web.why import Why

# Version 1 had the same fields, and no "version" key.
VERSION = 2
AT_THE_END, IN_AN_OUTAGE = "end", "outage"

_MISSES = {Outcome.NO_SUCH_ID, Outcome.DUPLICATE, Outcome.NOT_A_PAGE}
_ERRORS = (FAILURES - {Outcome.TOO_LARGE, Outcome.TOO_COMPLEX}) | {Outcome.ROBOTS}
_AHEAD_IN_A_RANGE = 1000
# A look for new pages goes back no further for an id that failed, since that one may fail for ever.
_TRIED_AGAIN_WITHIN = 50


@dataclass
class Walk:
    """The state of one walk. `Crawl.walks` has a list of these, as `dump` gives them."""

    template: str
    # The first id that has no visit yet.
    next: int
    # All ids up to this one are known to be hits, misses or errors.
    decided: int
    # Both are counted in a row.
    misses: int = 0
    errors: int = 0
    # Empty while it goes on.
    ended: str = ""
    # The key of the visit at which the redirects of the last decided id ended.
    landing: int | None = None
    # The highest id that this crawl or an earlier one has found. Misses below it are a gap, and not the end.
    highest: int | None = None
    # The lowest id that gave an error.
    first_failed: int | None = None

    def dump(self) -> dict[str, Any]:
        return {"version": VERSION, **asdict(self)}

    @classmethod
    def load(cls, stored: dict[str, Any]) -> "Walk":
        """From any version. Unknown fields are ignored."""
        return cls(**{field.name: stored[field.name] for field in fields(cls) if field.name in stored})


def begin(
    template: str, options: Options, earlier: Sequence[dict[str, Any]] = (), is_new_only: bool = False
) -> dict[str, Any]:
    """`earlier` are the walks of the crawl before."""
    first, last = ids.id_range(options.ids)
    before = next((stored for stored in earlier if stored["template"] == template), None)
    highest = _highest_of(before) if before else None
    if is_new_only and before and highest is not None:
        failed = Walk.load(before).first_failed
        is_tried_again = failed is not None and highest - _TRIED_AGAIN_WITHIN < failed <= highest
        first = max(first, (failed or 0) if is_tried_again else highest + 1)
    ended = AT_THE_END if last is not None and first > last else ""
    return Walk(template, next=first, decided=first - 1, ended=ended, highest=highest).dump()


def _highest_of(stored: dict[str, Any]) -> int | None:
    walk = Walk.load(stored)
    return walk.highest if "highest" in stored else walk.decided - walk.misses - walk.errors


def reopen(walk: dict[str, Any]) -> None:
    state = Walk.load(walk)
    if state.ended == IN_AN_OUTAGE:
        state.ended = ""
        state.errors = 0
        walk.update(state.dump())


def problem(walks: list[dict[str, Any]]) -> str:
    """Why a crawl that has run out of visits did not reach the end of its ids."""
    for walk in map(Walk.load, walks):
        if walk.ended != AT_THE_END:
            return Why.WALK_FAILED(id=walk.decided)
    return ""


class Walks:
    """A crawl's walks, for one transaction. `go_on` writes them back to the crawl."""

    def __init__(self, frontier: Frontier, options: Options) -> None:
        self._frontier = frontier
        self._options = options
        _first, self._last = ids.id_range(options.ids)
        self._walks = [Walk.load(stored) for stored in frontier.crawl.walks]

    def is_early(self, visit: Visit) -> bool:
        """Whether the walk might still end before this visit's id."""
        step = Trail.load(visit.trail).walk
        if step is None or self._last is not None:
            return False
        walk = self._walks[step.number]
        self._decide(walk)
        misses_left = self._options.max_misses - max(walk.misses, walk.errors)
        return step.id > max(walk.decided, walk.highest or 0) + misses_left

    def go_on(self) -> None:
        for number, walk in enumerate(self._walks):
            self._decide(walk)
            if walk.ended:
                self._drop_the_rest(walk)
            else:
                self._queue_ahead(number, walk)
        self._frontier.crawl.walks = [walk.dump() for walk in self._walks]

    def _queue_ahead(self, number: int, walk: Walk) -> None:
        frontier = self._frontier
        if self._last is None:
            furthest = walk.decided + self._options.max_misses + 2 * self._options.threads
        else:
            furthest = min(self._last, walk.decided + _AHEAD_IN_A_RANGE)
        keys = {page_id: self._key(walk, page_id) for page_id in range(walk.next, furthest + 1)}
        frontier.load(keys.values())
        for page_id, key in keys.items():
            trail = Trail(walk=WalkStep(number, page_id)).dump()
            if visit := frontier.visits.get(key):
                # A link led here first, and its answer was not judged as an id's.
                frontier.queue_again(visit, depth=0, trail=trail, attempts=0)
            else:
                frontier.add(key, ids.filled(walk.template, page_id), 0, trail=trail)
            walk.next = page_id + 1

    def _key(self, walk: Walk, page_id: int) -> int:
        return urls.request_key(ids.filled(walk.template, page_id), self._options.ignored_params)

    def _landing(self, walk: Walk, page_id: int) -> Visit | None:
        """The visit at which an id's redirects end."""
        key: int | None = self._key(walk, page_id)
        for _ in range(self._options.max_redirects + 2):
            if key is None:
                return None
            self._frontier.load([key])
            visit = self._frontier.visits.get(key)
            if visit is None or visit.outcome != Outcome.REDIRECTED:
                break
            key = visit.target
        return visit

    def _decide(self, walk: Walk) -> None:
        """Go through the ids in order, as far as their visits have ended."""
        while not walk.ended and walk.decided + 1 < walk.next:
            page_id = walk.decided + 1
            visit = self._landing(walk, page_id)
            if visit is None:
                return
            trail = Trail.load(visit.trail)
            belongs_to_another_id = trail.walk is not None and trail.walk.id != page_id
            # Where several ids lead, none of them is.
            is_shared = belongs_to_another_id or visit.key == walk.landing
            if not visit.outcome and not is_shared:
                return
            _count(walk, page_id, visit, is_shared)
            walk.decided = page_id
            walk.landing = visit.key
            walk.ended = self._ending(walk)

    def _ending(self, walk: Walk) -> str:
        if self._last is not None:
            return AT_THE_END if walk.decided == self._last else ""
        if walk.misses >= self._options.max_misses:
            return AT_THE_END
        return IN_AN_OUTAGE if walk.errors >= self._options.max_misses else ""

    def _drop_the_rest(self, walk: Walk) -> None:
        for page_id in range(walk.decided + 1, walk.next):
            visit = self._landing(walk, page_id)
            if visit and not visit.outcome and Trail.load(visit.trail).walk:
                self._frontier.change(visit, outcome=Outcome.PAST_THE_WALK, reason=Why.WALK_ENDED(id=walk.decided))
        walk.next = walk.decided + 1


def _count(walk: Walk, page_id: int, visit: Visit, is_shared: bool) -> None:
    is_gone = visit.status in GONE_STATUSES
    if visit.outcome in _ERRORS and not is_gone:
        walk.misses = 0
        walk.errors += 1
        walk.first_failed = page_id if walk.first_failed is None else walk.first_failed
    elif is_shared or is_gone or visit.outcome in _MISSES:
        walk.misses += walk.highest is None or page_id > walk.highest
    else:
        walk.misses = walk.errors = 0
        walk.highest = max(page_id, walk.highest or 0)
