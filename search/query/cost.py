"""What one search may cost: limits that are known from the query alone, and a clock for all the rest."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.utils.translation import gettext as _

from search.query import syntax

MOST_WILDCARDS = 8
# Each of these is compared with every word in the index.
MOST_LEADING_WILDCARDS = 3
LONGEST_WILDCARD = 100
# Of the thread's own CPU time, so that a busy machine refuses no more than an idle one.
MOST_SECONDS = 2.0

_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


class Refused(Exception):
    """This query gets no answer. The text tells the visitor what to do."""


class TooCostly(Refused):
    def __init__(self, message: str = "") -> None:
        super().__init__(message or _("This query is too costly. Use fewer words, or more letters beside each *."))


def check_query(query: syntax.Query) -> None:
    """Raises TooCostly."""
    wildcards = {term for term in (*query.terms, *query.unwanted) if term.is_wildcard}
    leading = [term for term in wildcards if term.open_start]
    if len(wildcards) > MOST_WILDCARDS or len(leading) > MOST_LEADING_WILDCARDS:
        said = _("A query can have %(most)d words with a *, and %(leading)d of them can start with it.")
        raise TooCostly(said % {"most": MOST_WILDCARDS, "leading": MOST_LEADING_WILDCARDS})
    if any(len("".join(term.tokens)) > LONGEST_WILDCARD for term in wildcards):
        raise TooCostly(_("A word with a * can have %(most)d letters.") % {"most": LONGEST_WILDCARD})


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """Start the clock. Nothing can interrupt a call into the index, so the work looks at it between its steps."""
    token = _deadline.set(min(time.thread_time() + seconds, _deadline.get()))
    try:
        yield
    finally:
        _deadline.reset(token)


@contextmanager
def not_counted() -> Iterator[None]:
    """Stop the clock."""
    seconds_left = _deadline.get() - time.thread_time()
    _deadline.set(float("inf"))
    try:
        yield
    finally:
        _deadline.set(time.thread_time() + seconds_left)


def is_spent() -> bool:
    return time.thread_time() >= _deadline.get()


def check_time() -> None:
    """Raises TooCostly."""
    if is_spent():
        raise TooCostly
