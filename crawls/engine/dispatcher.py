"""Hands visits to threads as their hosts' pace allows, and collects the results for the main loop."""

import math
import threading
import time

from crawls.engine.turns import Result, Turn
from crawls.models import Visit

BATCH_ROWS = 250
BATCH_BYTES = 8 * 1024 * 1024


class Dispatcher:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.lock = threading.RLock()
        self.turns: list[Turn] = []
        # No request starts after this time: the leases may have run out.
        self.leased_until = 0.0
        # How many more visits may start before the page limit could be passed.
        self.allowance: float = math.inf
        self._for_threads = threading.Condition(self.lock)
        self._for_main = threading.Condition(self.lock)
        self._results: list[Result] = []
        self._bytes = 0
        self._closed = False

    @property
    def active(self) -> int:
        return sum(turn.active for turn in self.turns)

    @property
    def unstored(self) -> int:
        return self.active + len(self._results)

    def take(self) -> tuple[Turn, Visit] | None:
        """Wait for a visit that may start; None once closed. If `turn.checking`, it stands for its host's check."""
        with self.lock:
            while not self._closed:
                now = time.monotonic()
                turns = self._with_room() if now < self.leased_until else []
                due = [turn for turn in turns if turn.pace.next_at <= now]
                if not due:
                    self._for_threads.wait(min((turn.pace.next_at - now for turn in turns), default=None))
                    continue
                turn = min(due, key=lambda turn: (turn.requests, turn.pace.next_at))
                turn.active += 1
                turn.checking = not turn.checked
                if turn.checking:
                    visit = turn.waiting[0]
                else:
                    visit = turn.waiting.popleft()
                    self.allowance -= 1
                    turn.starting = visit if turn.pace.gap else None
                # Each thread wakes the next, so that one is always watching the clock.
                self._for_threads.notify()
                return turn, visit
        return None

    def _with_room(self) -> list[Turn]:
        if self._bytes > 2 * BATCH_BYTES or self.allowance <= 0:
            return []
        if sum(turn.requests for turn in self.turns) >= self.threads:
            return []
        busy = [turn for turn in self.turns if turn.waiting and not turn.given_up]
        share = math.ceil(self.threads / max(1, len(busy)))
        return [t for t in busy if not t.starting and (t.requests < share if t.checked else not t.active)]

    def sent(self, turn: Turn, visit: Visit) -> None:
        with self.lock:
            turn.pace.sent()
            if turn.starting is visit:
                turn.starting = None
                self._for_threads.notify()

    def answered(self, turn: Turn, visit: Visit) -> None:
        """Another thread may make the next request while this one has the page read."""
        with self.lock:
            turn.answered.add(visit.pk)
            self._for_threads.notify()

    def finish(self, turn: Turn, visit: Visit, result: Result | None) -> None:
        with self.lock:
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

    def _is_due(self) -> bool:
        if len(self._results) >= BATCH_ROWS or self._bytes >= BATCH_BYTES:
            return True
        if not self._results:
            return any(turn.given_up for turn in self.turns)
        # Links become visits only by being stored, so threads that are running dry need it done now.
        running_dry = sum(len(turn.waiting) for turn in self.turns) < self.threads or self.allowance <= 0
        ran_dry = any(turn.in_hand and not turn.waiting and not turn.active for turn in self.turns)
        return running_dry or ran_dry or self._closed

    def collect(self, timeout: float) -> list[Result]:
        with self.lock:
            self._for_main.wait_for(self._is_due, timeout)
            results, self._results, self._bytes = self._results, [], 0
            self._for_threads.notify()
            return results

    def wake(self) -> None:
        with self.lock:
            self._for_threads.notify()

    def close(self) -> None:
        """Start no more visits. Those under way still finish."""
        with self.lock:
            self._closed = True
            self._for_threads.notify_all()
