"""Asking the index. It answers with page ids, and only ever looks at the sites that it is given."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django.utils.translation import gettext as _
from tantivy import Query, Searcher

from search.backends.base import Damaged
from search.backends.tantivy import store
from search.backends.tantivy.finding import Search
from search.backends.tantivy.matching import Matcher, all_of, any_of, count, has_value, on_sites
from search.query import cost, syntax

T = TypeVar("T")

_MOST_BEST = 20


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


def best(searcher: Searcher, query: syntax.Query, sites: Sequence[int]) -> list[int]:
    return Search(searcher, query, sites).best(_MOST_BEST)


def keeping_to(searcher: Searcher, query: syntax.Query, sites: Sequence[int], most: int) -> list[int] | None:
    # Ordered by id, each hit comes with its id, and nothing is scored.
    found: Any = searcher.search(
        all_of([Matcher(searcher, query).exact_parts(), on_sites(sites)]), most, order_by_field="id"
    )
    return [page_id for page_id, _address in found.hits] if found.count <= most else None


def lacking(searcher: Searcher, query: syntax.Query, page: int) -> list[str] | None:
    """The parts of the query that the page fails; None if the index does not have the page."""
    matcher = Matcher(searcher, query)
    itself = has_value("id", page)

    def passes(matches: Query) -> bool:
        return bool(count(searcher, all_of([itself, matches])))

    if not passes(itself):
        return None
    lacked = [choice for choice in query.wanted if not passes(any_of(map(matcher.term, choice)))]
    excluding = [term for term in query.unwanted if passes(matcher.excluded_by(term))]
    return [" OR ".join(term.typed for term in choice) for choice in lacked] + [f"-{term.typed}" for term in excluding]
