"""One host's turn in a slice: its pace, its robots.txt, and the visits that are in hand for it."""

import math
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime

from crawls.engine.pacing import Pace
from crawls.models import Lane, Visit
from crawls.web.net.robots import Robots
from crawls.web.outcomes import NoPage
from crawls.web.types import Memo
from crawls.web.why import Why


@dataclass(eq=False)
class Turn:
    """A lane whose host this slice has leased.

    Only the dispatcher changes the fields from `checked` to `seconds`, and it holds its lock while it does.
    """

    lane: Lane
    pace: Pace
    robots: Robots | None
    robots_at: datetime | None
    # Before any visit, and again after a run of failures, a thread checks the host by its robots.txt.
    checked: bool = False
    checking: bool = False
    # Why the host was given up, with all the lane's visits.
    given_up: NoPage | None = None
    waiting: deque[Visit] = field(default_factory=deque)
    # The ids of the visits that are waiting, being fetched, or done but not stored.
    in_hand: set[int] = field(default_factory=set)
    # By their visits' keys, for the waiting ones whose pages are stored already.
    memos: dict[int, Memo] = field(default_factory=dict)
    active: int = 0
    # Those of the active visits that have their answer, and no longer take up a connection.
    answered: set[int] = field(default_factory=set)
    # The visit whose request is not on the wire yet. The gap to the next is counted from when it is.
    starting: Visit | None = None
    # How long the latest visit took.
    seconds: float = math.inf
    # The note and the count of failed checks, as last stored.
    saved: tuple[str, int] | None = None

    @property
    def is_empty(self) -> bool:
        return not self.waiting and not self.active

    @property
    def requests(self) -> int:
        return self.active - len(self.answered)

    @property
    def load(self) -> float:
        """How much of one thread this host keeps busy. Its pace may leave that thread idle."""
        return min(1, self.seconds / self.pace.gap) if self.pace.gap else 1

    @property
    def note(self) -> str:
        """Why this host is slow, for the crawl's page."""
        if self.checked and self.pace.next_at - time.monotonic() > self.pace.gap + 1:
            return Why.ASKED_TO_WAIT()
        if self.checked and self.pace.slowdown > self.pace.delay:
            return Why.SLOWED_DOWN()
        return self.lane.note
