"""The program that a child process runs: read jobs, do each under limits, write the answers."""

import contextlib
import os
import pickle
import resource
import signal
import sys

from selectolax.lexbor import SelectolaxError

from crawls.web import extract, links
from crawls.web.outcomes import NoPage, Outcome

MB = 1024 * 1024


def main() -> None:
    # Ctrl-C reaches the whole process group; the parent decides when this one ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            subject, policy, seconds, megabytes = pickle.load(sys.stdin.buffer)
            answer = _do(subject, policy, seconds, megabytes)
            signal.setitimer(signal.ITIMER_PROF, 0)
            pickle.dump(answer, answers)
            answers.flush()
    os._exit(0)


def _do(subject: extract.Source | str, policy: links.LinkPolicy, seconds: float, megabytes: int) -> object:
    def allow_time(size: int) -> None:
        # SIGPROF has no handler, so it ends the process even inside the parser's C code.
        signal.setitimer(signal.ITIMER_PROF, seconds * (1 + size / MB / 2))

    # macOS does not take this limit, and a lower hard limit stays in force.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (megabytes * MB, resource.getrlimit(resource.RLIMIT_AS)[1]))
    allow_time(0)
    try:
        return links.judge(subject, policy) if isinstance(subject, str) else extract.read(subject, policy, allow_time)
    except NoPage as failure:
        return failure
    except (MemoryError, SelectolaxError):
        # The heap stays large, so a fresh process does the next job.
        os._exit(3)
    except Exception as error:
        return NoPage(Outcome.ERROR, f"The page could not be read: {error!r:.200}")


if __name__ == "__main__":
    main()
