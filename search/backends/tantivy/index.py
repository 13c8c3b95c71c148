"""Opening the index for a question, and refusing the question if Tantivy fails at it."""

from collections.abc import Callable
from typing import TypeVar

from django.utils.translation import gettext as _
from tantivy import Searcher

from search.backends.base import Damaged
from search.backends.tantivy import store
from search.query import cost

T = TypeVar("T")


def ask(question: Callable[[Searcher], T], nothing: T) -> tuple[T, bool]:
    """The answer, or `nothing` if no index opens; and whether the live index gave it. Raises Elsewhere or Refused."""
    try:
        searcher, is_live = _searcher()
    except Damaged:
        # The indexer opens the index every few seconds, and will find the same.
        return nothing, False
    try:
        with store.guarded(), cost.limited(cost.MOST_SECONDS):
            return question(searcher), is_live
    except Damaged as error:
        # Tantivy fails alike at a damaged file and at a query that is beyond it, so this proves nothing.
        store.ask_for_check()
        said = _("The index could not answer this query, and will be checked. Try other words, or try again later.")
        raise cost.Refused(said) from error


def _searcher() -> tuple[Searcher, bool]:
    try:
        return _current_searcher()
    except Damaged:
        # It may only have been swapped for a newer one.
        return _current_searcher()


def _current_searcher() -> tuple[Searcher, bool]:
    state = store.state()
    name = state.live or state.building
    if not name:
        raise Damaged("there is none")
    return store.searcher(name), bool(state.live)
