"""Two settings of the process's memory that a long crawl needs."""

import contextlib
import ctypes
import gc

_M_ARENA_MAX = -8


def tune() -> None:
    # Loading Django makes only lasting objects, and a crawl makes many with few cycles.
    gc.set_threshold(50_000)
    # Tantivy starts a thread for each commit, and glibc would keep an index buffer for each, in up to 8 pools a core.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
