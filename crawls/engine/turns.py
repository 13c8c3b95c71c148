"""What the threads of a slice and its main loop hand to each other."""

import math
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime

from crawls.engine.pacing import Pace
from crawls.models import Lane, Visit
from crawls.web.net.robots import Robots
from crawls.web.outcomes import NoPage
from crawls.web.types import Memo, Reading
from crawls.web.why import Why


@dataclass(frozen=True)
class Result:
    """How one try at a visit went."""

    visit: Visit
    reading: Reading
    status: int | None = None
    fetched: bool = True
    retry_in: float | None = None
    seconds: float = 0

    @property
    def size(self) -> int:
        content = self.reading.content
        return (content.size if content else 0) + 200 * len(self.reading.links) + len(self.reading.unstored_text)


@dataclass(eq=False)
class Turn:
    """A lane whose host this slice has leased."""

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
