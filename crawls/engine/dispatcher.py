"""Hands visits to threads as their hosts' pace allows, and collects the results for the main loop.

Everything that the threads and the main loop share is in here, under one private lock.
"""

import math
import threading
import time
from collections.abc import Collection, Mapping, Sequence

from crawls.engine.turns import Turn
from crawls.models import Visit
from crawls.storage.results import Result
from crawls.web.outcomes import NoPage
from crawls.web.types import Memo

BATCH_ROWS = 250
BATCH_BYTES = 8 * 1024 * 1024


class Dispatcher:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._lock = threading.RLock()
        self._for_threads = threading.Condition(self._lock)
        self._for_main = threading.Condition(self._lock)
        self._turns: tuple[Turn, ...] = ()
        # No request starts after this time: the leases may have run out.
        self._leased_until = 0.0
        # How many more visits may start before the page limit could be passed.
        self._allowance: float = math.inf
        self._results: list[Result] = []
        self._bytes = 0
        self._closed = False

    @property
    def turns(self) -> Sequence[Turn]:
        return self._turns

    @property
    def active(self) -> int:
        return sum(turn.active for turn in self._turns)

    @property
    def unstored(self) -> int:
        with self._lock:
            return self.active + len(self._results)

    # For the threads, in the order of a visit.

    def take(self) -> tuple[Turn, Visit] | None:
        """Wait for a visit that may start; None once closed. If `turn.checking`, it stands for its host's check."""
        with self._lock:
            while not self._closed:
                now = time.monotonic()
                turns = self._with_room() if now < self._leased_until else []
                due = [turn for turn in turns if turn.pace.next_at <= now]
                if due:
                    least_busy = min(due, key=lambda turn: (turn.requests, turn.pace.next_at))
                    visit = self._start(least_busy)
                    # Each thread wakes the next, so that one is always watching the clock.
                    self._for_threads.notify()
                    return least_busy, visit
                until_the_next = min((turn.pace.next_at - now for turn in turns), default=None)
                self._for_threads.wait(until_the_next)
        return None

    def _with_room(self) -> list[Turn]:
        if self._bytes > 2 * BATCH_BYTES or self._allowance <= 0:
            return []
        if sum(turn.requests for turn in self._turns) >= self.threads:
            return []
        with_work = [turn for turn in self._turns if turn.waiting and not turn.given_up]
        share = math.ceil(self.threads / max(1, len(with_work)))
        return [turn for turn in with_work if _has_room(turn, share)]

    def _start(self, turn: Turn) -> Visit:
        turn.active += 1
        turn.checking = not turn.checked
        if turn.checking:
            return turn.waiting[0]
        visit = turn.waiting.popleft()
        self._allowance -= 1
        turn.starting = visit if turn.pace.gap else None
        return visit

    def take_memo(self, turn: Turn, visit: Visit) -> Memo | None:
        with self._lock:
            return turn.memos.pop(visit.key, None)

    def sent(self, turn: Turn, visit: Visit) -> None:
        with self._lock:
            turn.pace.sent()
            if turn.starting is visit:
                turn.starting = None
                self._for_threads.notify()

    def request_succeeded(self, turn: Turn) -> None:
        with self._lock:
            turn.pace.succeeded()

    def request_failed(self, turn: Turn, started: float, status: int | None, wait: float) -> None:
        """`wait` is the seconds that the host asked for."""
        with self._lock:
            turn.pace.failed(started, status)
            if wait:
                turn.pace.hold(wait)

    def answered(self, turn: Turn, visit: Visit) -> None:
        """Another thread may make the next request while this one has the page read."""
        with self._lock:
            turn.answered.add(visit.pk)
            self._for_threads.notify()

    def finish(self, turn: Turn, visit: Visit, result: Result | None) -> None:
        """A host's check has no result."""
        with self._lock:
            turn.active -= 1
            turn.answered.discard(visit.pk)
            turn.checking = False
            if turn.starting is visit:
                turn.starting = None
            if result:
                turn.seconds = result.seconds
                self._results.append(result)
                self._bytes += result.size
            if self._is_due():
                self._for_main.notify()

    def host_checked(self, turn: Turn, delay: float) -> None:
        with self._lock:
            turn.pace.delay = delay
            turn.pace.failures_in_a_row = 0
            turn.checked = True

    def check_host_again(self, turn: Turn) -> None:
        with self._lock:
            turn.checked = False

    def give_up(self, turn: Turn, failure: NoPage) -> None:
        """The next batch ends all of the lane's visits with this failure."""
        with self._lock:
            turn.given_up = failure

    # For the main loop.

    def add(self, turn: Turn) -> None:
        with self._lock:
            self._turns += (turn,)

    def remove(self, turns: Collection[Turn]) -> None:
        with self._lock:
            self._turns = tuple(turn for turn in self._turns if turn not in turns)

    def leased_until(self, deadline: float) -> None:
        with self._lock:
            self._leased_until = deadline

    def spare_threads(self) -> int:
        with self._lock:
            return self.threads - round(sum(turn.load for turn in self._turns))

    def count_waiting(self, turn: Turn) -> int:
        with self._lock:
            return len(turn.waiting)

    def in_hand(self, turn: Turn) -> set[int]:
        """The ids of the visits that were supplied, and are not stored yet."""
        with self._lock:
            return set(turn.in_hand)

    def idle_for(self, turn: Turn) -> float | None:
        """For how long no visit of this host can start: 0 while any is under way, and None if none is in hand."""
        with self._lock:
            has_unstored_results = len(turn.in_hand) > len(turn.waiting)
            if turn.active or has_unstored_results or turn.given_up:
                return 0
            return turn.pace.next_at - time.monotonic() if turn.waiting else None

    def supply(self, turn: Turn, visits: Sequence[Visit], memos: Mapping[int, Memo]) -> None:
        with self._lock:
            turn.memos.update(memos)
            turn.waiting.extend(visits)
            turn.in_hand.update(visit.pk for visit in visits)

    def collect(self, timeout: float) -> list[Result]:
        with self._lock:
            self._for_main.wait_for(self._is_due, timeout)
            results = self._results
            self._results = []
            self._bytes = 0
            self._for_threads.notify()
            return results

    def _is_due(self) -> bool:
        if len(self._results) >= BATCH_ROWS or self._bytes >= BATCH_BYTES:
            return True
        if not self._results:
            return any(turn.given_up for turn in self._turns)
        # Links become visits only by being stored, so threads that are running dry need it done now.
        running_dry = sum(len(turn.waiting) for turn in self._turns) < self.threads or self._allowance <= 0
        ran_dry = any(turn.in_hand and turn.is_empty for turn in self._turns)
        return running_dry or ran_dry or self._closed

    def stored(self, visit_ids: set[int], pages_left: float) -> None:
        """`pages_left` is how far the crawl now is from its page limit."""
        with self._lock:
            for turn in self._turns:
                turn.in_hand -= visit_ids
            self._allowance = pages_left - self.unstored

    def wake(self) -> None:
        with self._lock:
            self._for_threads.notify()

    def close(self) -> None:
        """Start no more visits. Those under way still finish."""
        with self._lock:
            self._closed = True
            self._for_threads.notify_all()


def _has_room(turn: Turn, share: int) -> bool:
    if turn.starting:
        return False
    # A host's check runs alone.
    return turn.requests < share if turn.checked else not turn.active
