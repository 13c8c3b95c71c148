"""Asking the index. It answers with page ids, and only ever looks at the sites that it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar

from django.utils.translation import gettext as _
from tantivy import FieldType, Query, Searcher

from search.backends.tantivy import store
from search.backends.tantivy.documents import SCHEMA
from search.backends.tantivy.matching import FIELDS, Matcher, all_of, any_of
from search.backends.tantivy.ranking import Ranking
from search.query import cost, syntax

T = TypeVar("T")

FACETS = ("site", "language", "type")
_MOST_FACETS = 30


@dataclass(frozen=True)
class Filters:
    site: int | None = None
    language: str = ""
    type: str = ""
    since: date | None = None
    until: date | None = None


@dataclass
class Hits:
    total: int = 0
    whole: int = 0
    ids: list[int] = field(default_factory=list)
    facets: dict[str, list[tuple[Any, int]]] = field(default_factory=dict)


def ask(question: Callable[[Searcher], T], nothing: T) -> tuple[T, bool]:
    """The answer, and whether a whole index gave it. Raises Elsewhere or Refused."""
    try:
        searcher, is_whole = _searcher()
    except store.Damaged:
        # The indexer opens the index every few seconds, and will find the same.
        return nothing, False
    try:
        with store.guarded(), cost.limited(cost.MOST_SECONDS):
            return question(searcher), is_whole
    except store.Damaged as error:
        # Tantivy fails alike at a damaged file and at a query that is beyond it, so this proves nothing.
        store.ask_for_check()
        said = _("The index could not answer this query, and will be checked. Try other words, or try again later.")
        raise cost.Refused(said) from error


def _searcher() -> tuple[Searcher, bool]:
    state = store.state()
    try:
        return store.searcher(state.live or state.building or "none"), bool(state.live)
    except store.Damaged:
        # It may only have been swapped for a newer one.
        state = store.state()
        return store.searcher(state.live or state.building or "none"), bool(state.live)


def find(
    searcher: Searcher, query: syntax.Query, sites: Sequence[int], filters: Filters, by_date: bool, start: int, end: int
) -> Hits:
    """Whole matches come first, then partial ones."""
    matcher = Matcher(searcher, query)
    whole, most = matcher.whole(), matcher.most()
    found = any_of([whole, most]) if most else whole
    limits = _limits(sites, filters)
    hits = Hits(facets=_facets(searcher, found, limits))
    hits.total = sum(count for value, count in hits.facets["type"] if filters.type in ("", value))
    end = min(end, hits.total)
    ranking = Ranking(matcher) if hits.total and not by_date else None
    if hits.total:
        hits.ids, hits.whole = _top(searcher, all_of([whole, *limits.values()]), ranking, start, end)
    if most and end > max(start, hits.whole):
        partial = all_of([most, *limits.values()], without=[whole])
        hits.ids += _top(searcher, partial, ranking, max(0, start - hits.whole), end - hits.whole)[0]
    return hits


def _on_sites(sites: Sequence[int]) -> Query:
    return Query.term_set_query(SCHEMA, "site", sites)


def _limits(sites: Sequence[int], filters: Filters) -> dict[str, Query]:
    limits = {"access": _on_sites(sites)}
    for name in FACETS:
        if (value := getattr(filters, name)) not in (None, ""):
            limits[name] = Query.term_query(SCHEMA, name, value, "basic")
    if filters.since or filters.until:
        days = (filters.since or date.min).toordinal(), (filters.until or date.max).toordinal()
        limits["day"] = Query.range_query(SCHEMA, "day", FieldType.Integer, *days)
    return limits


def _facets(searcher: Searcher, found: Query, limits: dict[str, Query]) -> dict[str, list[tuple[Any, int]]]:
    """A filter's counts leave out its own choice, so that they show what choosing another would give."""
    facets = {}
    for names in ([name for name in FACETS if name not in limits], *([name] for name in FACETS if name in limits)):
        if names:
            cost.check_time()
            others = [limit for name, limit in limits.items() if name not in names]
            wanted = {name: {"terms": {"field": name, "size": _MOST_FACETS, "segment_size": 1000}} for name in names}
            for name, answer in searcher.aggregate(all_of([found, *others]), wanted).items():
                facets[name] = [(bucket["key"], bucket["doc_count"]) for bucket in answer["buckets"]]
    return facets


def _top(searcher: Searcher, matches: Query, ranking: Ranking | None, start: int, end: int) -> tuple[list[int], int]:
    """Some ids, and how many match. With no ranking, the newest come first."""
    cost.check_time()
    query, order = (ranking.of(matches), None) if ranking else (matches, "day")
    # Tantivy panics at a limit of 0.
    result: Any = searcher.search(query, max(1, end - start), offset=min(start, end), order_by_field=order)
    return _ids(searcher, result.hits[: max(0, end - start)]), result.count


def _ids(searcher: Searcher, hits: list[Any]) -> list[int]:
    return [int(pk or 0) for pk in searcher.fast_field_values("id", [address for _score, address in hits])]


def best(searcher: Searcher, query: syntax.Query, sites: Sequence[int]) -> list[int]:
    matcher = Matcher(searcher, query)
    return _top(searcher, all_of([matcher.whole(), _on_sites(sites)]), Ranking(matcher), 0, 20)[0]


def lacking(searcher: Searcher, query: syntax.Query, page: int) -> list[str] | None:
    """The parts of the query that the page fails; None if the index does not have the page."""
    matcher, itself = Matcher(searcher, query), Query.term_query(SCHEMA, "id", page)

    def has(*terms: syntax.Term) -> bool:
        cost.check_time()
        return bool(searcher.search(all_of([itself, any_of(map(matcher.term, terms))]), 1).hits)

    if not searcher.search(itself, 1).hits:
        return None
    missing = [" OR ".join(term.typed for term in choice) for choice in query.wanted if not has(*choice)]
    return missing + [f"-{term.typed}" for term in query.unwanted if has(term)]


def with_similar(searcher: Searcher, word: str, sites: Sequence[int]) -> list[int] | None:
    """Some pages with a word that is spelled nearly like this one; None if a page has the word itself."""
    for distance in range(3 if len(word) > 5 else 2):
        near = any_of(Query.fuzzy_term_query(SCHEMA, name, word, distance) for name in FIELDS)
        if hits := searcher.search(all_of([near, _on_sites(sites)]), 8, count=False).hits:
            return _ids(searcher, hits) if distance else None
    return []
