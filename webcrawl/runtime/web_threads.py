"""The web server's threads, shared out among its clients. A request that must wait holds no thread."""

import itertools
import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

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


class _Waiting(NamedTuple):
    # Requests are numbered as they arrive.
    arrival: int
    work: Work


@dataclass(eq=False)
class _Queue:
    """One client's requests to one route."""

    client: str
    route: str
    waiting: deque[_Waiting] = field(default_factory=deque)
    running: int = 0
    is_slow: bool = False


class _Running(NamedTuple):
    queue: _Queue
    began: float


class WebThreads:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queues: dict[tuple[str, str], _Queue] = {}
        self._arrivals = itertools.count()
        self._running_for: Counter[str] = Counter()
        self._busy: dict[threading.Thread, _Running] = {}
        for _ in range(THREADS):
            self._start_thread()

    def add(self, client: str, route: str, work: Work) -> None:
        with self._changed:
            queue = self._queues.setdefault((client, route), _Queue(client, route))
            queue.waiting.append(_Waiting(next(self._arrivals), work))
            self._changed.notify()

    def withdraw(self, client: str, route: str, work: Work) -> None:
        """Forget work that has not begun."""
        with self._changed:
            if queue := self._queues.get((client, route)):
                queue.waiting = deque(waiting for waiting in queue.waiting if waiting.work != work)
                self._forget_if_empty(queue)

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
            while (queue := self._next_queue()) is None:
                self._changed.wait()
            queue.running += 1
            self._running_for[queue.client] += 1
            self._busy[threading.current_thread()] = _Running(queue, time.monotonic())
            return queue.waiting.popleft().work

    def _next_queue(self) -> _Queue | None:
        downloads = sum(running.queue.route == DOWNLOADS for running in self._busy.values())
        ready = (
            queue
            for queue in self._queues.values()
            if queue.waiting
            and queue.running < (1 if queue.is_slow else FOR_ONE_ROUTE)
            and self._running_for[queue.client] < FOR_ONE_CLIENT
            and (queue.route != DOWNLOADS or downloads < FOR_DOWNLOADS)
        )
        return min(ready, key=self._precedence, default=None)

    def _precedence(self, queue: _Queue) -> tuple[int, int, int]:
        """The client that has the fewest threads goes first, then the route that has, then the oldest request."""
        return self._running_for[queue.client], queue.running, queue.waiting[0].arrival

    def _release(self) -> bool:
        """False if this thread has stepped aside."""
        with self._changed:
            if threading.current_thread() not in self._busy:
                return False
            queue, began = self._busy.pop(threading.current_thread())
            queue.running -= 1
            queue.is_slow = time.monotonic() - began > SLOW_SECONDS
            self._running_for -= Counter([queue.client])
            self._forget_if_empty(queue)
            # Several requests may be free to go now, if this thread is leaving or its queue is no longer slow.
            if self._queues:
                self._changed.notify_all()
            return True

    def _forget_if_empty(self, queue: _Queue) -> None:
        if not queue.waiting and not queue.running:
            del self._queues[queue.client, queue.route]
