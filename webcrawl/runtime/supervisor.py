"""Keeps the product's processes running, and stops them all together."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

log = logging.getLogger(__name__)


def stop_on_signals() -> threading.Event:
    """The first Ctrl-C or SIGTERM sets the event. A second one ends the process at once."""
    stop = threading.Event()

    def handle(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # From a thread, because the interrupted code may be holding the event's lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    return stop


def supervise(roles: Mapping[str, Sequence[int]], on_started: Callable[[], None]) -> None:
    """Run each role, with the file descriptors that it inherits, until a signal comes."""
    stop = stop_on_signals()
    children = {role: _start(role, descriptors) for role, descriptors in roles.items()}
    try:
        on_started()
        while not stop.wait(1):
            for role, child in children.items():
                if child.poll() is not None:
                    log.warning("The %s process ended (status %s); starting another.", role, child.returncode)
                    children[role] = _start(role, roles[role])
    finally:
        for child in children.values():
            assert child.stdin
            child.stdin.close()
        deadline = time.monotonic() + 10
        for child in children.values():
            try:
                child.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.kill()


def _start(role: str, descriptors: Sequence[int]) -> "subprocess.Popen[bytes]":
    project_folder = str(Path(__file__).parents[2])
    python_path = os.pathsep.join([project_folder, *sys.path[1:]])
    # In a group of its own, a child hears of Ctrl-C once, from here, and Celery takes a second signal as "now".
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "webcrawl.runtime.roles", role, *map(str, descriptors)],
        stdin=subprocess.PIPE,
        stdout=sys.stderr,
        pass_fds=descriptors,
        process_group=0,
        env={**os.environ, "PYTHONPATH": python_path},
    )
