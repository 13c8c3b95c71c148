"""The program that a child process runs: read jobs, do each under limits, write the answers."""

import contextlib
import gc
import os
import pickle
import resource
import signal
import sys
from collections.abc import Callable

from selectolax.lexbor import SelectolaxError

from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

MB = 1024 * 1024

_seconds = 0.0


def main() -> None:
    # Ctrl-C reaches the whole process group; the parent decides when this one ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The parent fetches, stores and indexes on about one core. If it has to wait for that, the children run dry.
    os.nice(5)
    # Reading makes many small objects and few cycles.
    gc.set_threshold(50_000)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            answer = _do(*pickle.load(sys.stdin.buffer))
            signal.setitimer(signal.ITIMER_PROF, 0)
            pickle.dump(answer, answers)
            answers.flush()
    os._exit(0)


def allow_time_for(size: int) -> None:
    """Start the job's clock anew, with more time for more bytes. Outside a child it does nothing."""
    # SIGPROF has no handler, so it ends the process even inside a parser's C code.
    if _seconds:
        signal.setitimer(signal.ITIMER_PROF, _seconds * (1 + size / MB / 2))


def _do(function: Callable[..., object], args: tuple[object, ...], seconds: float, megabytes: int) -> object:
    global _seconds
    _seconds = seconds
    # macOS does not take this limit, and a lower hard limit stays in force.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (megabytes * MB, resource.getrlimit(resource.RLIMIT_AS)[1]))
    allow_time_for(0)
    try:
        return function(*args)
    except NoPage as failure:
        return failure
    except (MemoryError, SelectolaxError):
        # The heap stays large, so a fresh process does the next job.
        os._exit(3)
    except Exception as error:
        return NoPage(Outcome.ERROR, Why.READING_FAILED(detail=repr(error)[:200]))
