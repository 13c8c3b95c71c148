"""Locks that hold across the servers of one database, and end with their holders."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import Any

from django.db import Error, connection, connections
from filelock import FileLock, Timeout

from search.backends.base import Busy

# MySQL ends a connection that is silent for so long. So a machine that freezes or loses power gives its lock up.
SILENT_SECONDS = 15


@contextmanager
def held(job: str, wait_seconds: float) -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether it is still held. Raises Busy."""
    if connection.vendor == "mysql":
        with _in_mysql(name_of(job), wait_seconds) as is_held:
            yield is_held
        return
    try:
        lock = FileLock(f"{connection.settings_dict['NAME']}.{job}.lock").acquire(timeout=wait_seconds)
    except Timeout:
        raise Busy(job) from None
    with lock:
        yield lambda: True


def name_of(job: str) -> str:
    """The names are shared by all of a MySQL server's databases, and can have 64 characters."""
    return f"webcrawl {job} {sha256(connection.settings_dict['NAME'].encode()).hexdigest()[:32]}"


@contextmanager
def _in_mysql(name: str, wait_seconds: float) -> Iterator[Callable[[], bool]]:
    # Of its own, because Django closes and reopens a thread's connection as it likes.
    own = connections.create_connection("default")
    own.inc_thread_sharing()
    turns, released = threading.Lock(), threading.Event()

    def ask(statement: str, *values: Any) -> Any:
        with turns, own.cursor() as cursor:
            cursor.execute(statement, values)
            return cursor.fetchone()

    def is_held() -> bool:
        with suppress(Error):
            return bool(ask("SELECT IS_USED_LOCK(%s) = CONNECTION_ID()", name)[0])
        return False

    def keep_talking() -> None:
        while not released.wait(SILENT_SECONDS / 5) and is_held():
            pass

    talker = threading.Thread(target=keep_talking, name=name, daemon=True)
    try:
        ask("SET SESSION wait_timeout = %s", SILENT_SECONDS)
        if not ask("SELECT GET_LOCK(%s, %s)", name, round(wait_seconds + 0.49))[0]:
            raise Busy(name)
        talker.start()
        yield is_held
    finally:
        released.set()
        if talker.is_alive():
            talker.join()
        # Closing would release it too, but a moment later.
        with suppress(Error):
            ask("SELECT RELEASE_LOCK(%s)", name)
        with suppress(Error):
            own.close()
