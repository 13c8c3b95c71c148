"""The web server's threads, shared out among its clients. A request that must wait holds no thread."""

import itertools
import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from django.db import connections

log = logging.getLogger(__name__)

THREADS = 12
FOR_ONE_CLIENT = 8
# For one client's requests to one route. After one that was this slow, the rest go one at a time.
FOR_ONE_ROUTE = 4
SLOW_SECONDS = 0.5
# For all clients' downloads together, until they step aside. Getting one ready can mean reading all its rows.
FOR_DOWNLOADS = 2

# The route of every request for a download.
DOWNLOADS = "downloads"

Work = Callable[[], None]


@dataclass(eq=False)
class _Line:
    """One client's requests to one route, with the numbers that they drew on arrival."""

    client: str
    route: str
    waiting: deque[tuple[int, Work]] = field(default_factory=deque)
    running: int = 0
    is_slow: bool = False


class WebThreads:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._lines: dict[tuple[str, str], _Line] = {}
        self._numbers = itertools.count()
        self._running_for: Counter[str] = Counter()
        # What each busy thread is doing, and since when.
        self._busy: dict[threading.Thread, tuple[_Line, float]] = {}
        for _ in range(THREADS):
            self._start_thread()

    def add(self, client: str, route: str, work: Work) -> None:
        with self._changed:
            line = self._lines.setdefault((client, route), _Line(client, route))
            line.waiting.append((next(self._numbers), work))
            self._changed.notify()

    def withdraw(self, client: str, route: str, work: Work) -> None:
        """Forget work that has not begun."""
        with self._changed:
            if line := self._lines.get((client, route)):
                line.waiting = deque(entry for entry in line.waiting if entry[1] != work)
                self._forget_if_empty(line)

    def step_aside(self) -> None:
        """The calling thread's work may last as long as its client likes, so a new thread takes its place."""
        self._start_thread()
        self._release()

    def _start_thread(self) -> None:
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            work = self._take()
            try:
                work()
            except BaseException:  # A panic in Tantivy is no Exception, and must not cost a thread.
                log.exception("A request failed.")
            if not self._release():
                break
        connections.close_all()

    def _take(self) -> Work:
        with self._changed:
            while (line := self._next_line()) is None:
                self._changed.wait()
            line.running += 1
            self._running_for[line.client] += 1
            self._busy[threading.current_thread()] = line, time.monotonic()
            return line.waiting.popleft()[1]

    def _next_line(self) -> _Line | None:
        downloads = sum(line.route == DOWNLOADS for line, _ in self._busy.values())
        ready = (
            line
            for line in self._lines.values()
            if line.waiting
            and line.running < (1 if line.is_slow else FOR_ONE_ROUTE)
            and self._running_for[line.client] < FOR_ONE_CLIENT
            and (line.route != DOWNLOADS or downloads < FOR_DOWNLOADS)
        )
        return min(ready, key=self._precedence, default=None)

    def _precedence(self, line: _Line) -> tuple[int, int, int]:
        """The client that has the fewest threads goes first, then the route that has, then the oldest request."""
        return self._running_for[line.client], line.running, line.waiting[0][0]

    def _release(self) -> bool:
        """False if this thread has stepped aside."""
        with self._changed:
            if threading.current_thread() not in self._busy:
                return False
            line, began = self._busy.pop(threading.current_thread())
            line.running -= 1
            line.is_slow = time.monotonic() - began > SLOW_SECONDS
            self._running_for -= Counter([line.client])
            self._forget_if_empty(line)
            # Several requests may be free to go now, if this thread is leaving or its line is no longer slow.
            if self._lines:
                self._changed.notify_all()
            return True

    def _forget_if_empty(self, line: _Line) -> None:
        if not line.waiting and not line.running:
            del self._lines[line.client, line.route]
