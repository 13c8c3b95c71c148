"""A few long-lived child processes do all parsing and pattern matching, so that no page can stall a crawl."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from queue import LifoQueue
from typing import Any, NamedTuple, TypeVar, cast

from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

T = TypeVar("T")

# One more than there are cores, since a child is idle while its answer waits to be taken.
_COUNT = min((os.cpu_count() or 1) + 1, 5)
# Else glibc returns each page's memory to the system, and faults it in again for the next.
_KEEP_HEAP = {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(8 << 20)}
# Else each thread that a document's reader starts keeps 128 MB of the memory limit for itself.
_ONE_ARENA = {"MALLOC_ARENA_MAX": "1"}
_SPARE_WAIT_SECONDS = 1
# It loads the code that reads pages before the first job comes.
_PROGRAM = "import crawls.web.read_step; from crawls.web.sandbox import worker; worker.main()"
_ROOT = str(Path(__file__).parents[3])


class _Died(NamedTuple):
    # Negative for a signal.
    status: int


class Child:
    """It starts when it is first asked, and again after a job has ended it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "PYTHONPATH": _ROOT, **_KEEP_HEAP, **_ONE_ARENA},
                pipesize=256 * 1024,
            )
        return self._process

    def stop(self) -> None:
        """Between jobs."""
        if self._process and self._process.poll() is None:
            self._process.communicate()

    def ask(self, job: tuple[Any, ...]) -> Any:
        """The answer, or `_Died` if the job ended the process."""
        process = self.start()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps(job))
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            with contextlib.suppress(OSError):
                process.stdin.close()
            process.stdout.close()
            return _Died(process.wait())


_all = [Child() for _ in range(_COUNT)]
_idle: LifoQueue[Child] = LifoQueue()
for _child in _all:
    _idle.put(_child)
_spare = threading.BoundedSemaphore(_COUNT - 1)


def start_early() -> None:
    """Let the children load while a command is still starting. Call it before any job."""
    for child in _all:
        child.start()


@dataclass(frozen=True)
class Limits:
    seconds: float = 4
    megabytes: int = 512
    # Documents have limits of their own, and a reason must name the right one.
    are_for_documents: bool = False

    def run_if_spare(self, function: Callable[..., T], *args: object) -> T:
        """As `run`, for work that anyone can ask for. It leaves a child to other work, and does not wait long."""
        if not _spare.acquire(timeout=_SPARE_WAIT_SECONDS):
            raise NoPage(Outcome.ERROR, "", transient=True)
        try:
            return self.run(function, *args)
        finally:
            _spare.release()

    def run(self, function: Callable[..., T], *args: object) -> T:
        """Call a function in a child. Its module must import without Django's settings. Raises NoPage."""
        child = _idle.get()
        try:
            return self.run_in(child, function, *args)
        finally:
            _idle.put(child)

    def run_in(self, child: Child, function: Callable[..., T], *args: object) -> T:
        """As `run`, in a child of the caller's own, for work that is too long for those that crawls share."""
        answer = child.ask((function, args, self.seconds, self.megabytes))
        if isinstance(answer, NoPage):
            raise answer
        if not isinstance(answer, _Died):
            return cast(T, answer)
        if answer.status == -signal.SIGPROF:
            over_time = Why.DOCUMENT_OVER_TIME_LIMIT if self.are_for_documents else Why.OVER_TIME_LIMIT
            raise NoPage(Outcome.TOO_COMPLEX, over_time())
        if answer.status in (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT):
            raise NoPage(Outcome.ERROR, Why.READING_KILLED(), transient=True)
        over_memory = Why.DOCUMENT_OVER_MEMORY_LIMIT if self.are_for_documents else Why.OVER_MEMORY_LIMIT
        raise NoPage(Outcome.TOO_COMPLEX, over_memory(megabytes=self.megabytes))
