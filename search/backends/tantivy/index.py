"""Asking the index. It answers with page ids, and only ever looks at the sites that it is given."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, TypeVar

from django.utils.translation import gettext as _
from tantivy import FieldType, Query, Searcher

from search.backends.base import Damaged, Hits
from search.backends.tantivy import store
from search.backends.tantivy.documents import SCHEMA
from search.backends.tantivy.matching import FIELDS, Matcher, all_of, any_of, has_value
from search.backends.tantivy.ranking import Ranking
from search.query import cost, syntax
from search.query.filters import FACETS, FILTERS, Comparison, Filter, Filters

T = TypeVar("T")

_MOST_FACET_VALUES = 30
_MOST_BEST = 20
_MOST_SIMILAR = 8
_LARGEST_INTEGER = 2**63 - 1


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


def find(
    searcher: Searcher,
    query: syntax.Query,
    sites: Sequence[int],
    filters: Filters,
    by_date: bool,
    start: int,
    end: int,
    for_folding: bool = False,
) -> Hits:
    """As `Backend.find`."""
    matcher = Matcher(searcher, query)
    whole = matcher.whole()
    most = matcher.most()
    limits = _limits(sites, filters)
    facets = _facets(searcher, any_of([whole, most]) if most else whole, limits)
    # Every page has one type, so these counts add up to the total, and save a search.
    total = sum(pages for value, pages in facets["type"] if filters.type in ("", value))
    hits = Hits(total, facets=facets)
    if not total:
        return hits
    groups = _Groups(searcher, None if by_date else Ranking(matcher), list(limits.values()), total, start, end)
    in_article = matcher.in_article()
    own = all_of([whole, in_article]) if in_article else whole
    if by_date:
        own_count = groups.add(own)
    else:
        # A listing comes after the articles that it quotes, unless it is what was asked for.
        quoting = all_of([has_value("listing", 1)], without=[matcher.in_headline()])
        own_count = groups.add(all_of([own], without=[quoting])) + groups.add(all_of([own, quoting]))
    if in_article:
        # Where no article matches, one page stands for the rest.
        most_listed = (0 if own_count else 1) if for_folding else total
        hits.outside_article = groups.add(all_of([whole], without=[in_article]), most_listed)
    hits.whole = own_count + hits.outside_article
    if most and groups.wants_more:
        groups.add(all_of([most], without=[whole]))
    hits.ids = _ids(searcher, groups.found)
    if for_folding:
        hits.fingerprints = [searcher.doc(address)["fingerprint"][0] for _score, address in groups.found]
    return hits


class _Groups:
    """Collects the matches from place `start` up to `end`, out of groups that follow one another."""

    def __init__(
        self, searcher: Searcher, ranking: Ranking | None, limits: list[Query], total: int, start: int, end: int
    ) -> None:
        self.found: list[Any] = []
        self._searcher = searcher
        self._ranking = ranking
        self._limits = limits
        self._uncounted = total
        # Both are counted from the start of the next group.
        self._start = start
        self._end = min(end, total)

    @property
    def wants_more(self) -> bool:
        return self._end > self._start

    def add(self, matches: Query, most_listed: int = _LARGEST_INTEGER) -> int:
        """Returns how many pages the group has. Only the first `most_listed` of them take up places."""
        if not self._uncounted:
            return 0
        matches = all_of([matches, *self._limits])
        found, count = _top(self._searcher, matches, self._ranking, self._start, min(self._end, most_listed))
        self.found += found
        self._uncounted -= count
        listed = min(count, most_listed)
        self._start = max(0, self._start - listed)
        self._end = max(0, self._end - listed)
        return count


def _on_sites(sites: Sequence[int]) -> Query:
    return Query.term_set_query(SCHEMA, "site", sites)


def _limits(sites: Sequence[int], filters: Filters) -> dict[str, Query]:
    """What a page must pass besides the query, by the name of each filter."""
    chosen = {name: _passing(FILTERS[name], value) for name, value in filters.chosen().items()}
    return {"visible sites": _on_sites(sites), **chosen}


def _passing(declaration: Filter, value: Any) -> Query:
    lowest, highest = -_LARGEST_INTEGER, _LARGEST_INTEGER
    if isinstance(value, date):
        value = value.toordinal()
        # This leaves out the pages with no date.
        lowest = date.min.toordinal()
    match declaration.comparison:
        case Comparison.EQUAL:
            return has_value(declaration.field, value)
        case Comparison.AT_LEAST:
            return Query.range_query(SCHEMA, declaration.field, FieldType.Integer, value, highest)
        case Comparison.AT_MOST:
            return Query.range_query(SCHEMA, declaration.field, FieldType.Integer, lowest, value)


def _facets(searcher: Searcher, found: Query, limits: dict[str, Query]) -> dict[str, list[tuple[Any, int]]]:
    """A facet's counts leave out its own choice. So each chosen one takes a search, and the rest share one."""
    facets: dict[str, list[tuple[Any, int]]] = {}
    if unchosen := [name for name in FACETS if name not in limits]:
        facets |= _count_values(searcher, all_of([found, *limits.values()]), unchosen)
    for name in FACETS:
        if name in limits:
            other_limits = [limit for other, limit in limits.items() if other != name]
            facets |= _count_values(searcher, all_of([found, *other_limits]), [name])
    return facets


def _count_values(searcher: Searcher, matches: Query, fields: list[str]) -> dict[str, list[tuple[Any, int]]]:
    cost.check_time()
    wanted = {field: {"terms": {"field": field, "size": _MOST_FACET_VALUES, "segment_size": 1000}} for field in fields}
    return {
        field: [(bucket["key"], bucket["doc_count"]) for bucket in answer["buckets"]]
        for field, answer in searcher.aggregate(matches, wanted).items()
    }


def _top(searcher: Searcher, matches: Query, ranking: Ranking | None, start: int, end: int) -> tuple[list[Any], int]:
    """Some of Tantivy's hits, and how many pages match. With no ranking, the newest come first."""
    cost.check_time()
    if end <= start:
        # Tantivy panics at a limit of 0. Ordering by a field spares it the scores.
        counted: Any = searcher.search(matches, 1, order_by_field="day")
        return [], counted.count
    query = ranking.of(matches) if ranking else matches
    result: Any = searcher.search(query, end - start, offset=start, order_by_field=None if ranking else "day")
    return result.hits, result.count


def _ids(searcher: Searcher, hits: list[Any]) -> list[int]:
    addresses = [address for _score, address in hits]
    return [int(pk or 0) for pk in searcher.fast_field_values("id", addresses)]


def best(searcher: Searcher, query: syntax.Query, sites: Sequence[int]) -> list[int]:
    matcher = Matcher(searcher, query)
    found, _count = _top(searcher, all_of([matcher.whole(), _on_sites(sites)]), Ranking(matcher), 0, _MOST_BEST)
    return _ids(searcher, found)


def lacking(searcher: Searcher, query: syntax.Query, page: int) -> list[str] | None:
    """The parts of the query that the page fails; None if the index does not have the page."""
    matcher = Matcher(searcher, query)
    itself = Query.term_query(SCHEMA, "id", page)

    def has(*terms: syntax.Term) -> bool:
        cost.check_time()
        return bool(searcher.search(all_of([itself, any_of(map(matcher.term, terms))]), 1).hits)

    if not searcher.search(itself, 1).hits:
        return None
    missing = [" OR ".join(term.typed for term in choice) for choice in query.wanted if not has(*choice)]
    return missing + [f"-{term.typed}" for term in query.unwanted if has(term)]


def with_similar(searcher: Searcher, word: str, sites: Sequence[int]) -> list[int] | None:
    """Some pages with a word that is spelled nearly like this one; None if a page has the word itself."""
    most_typos = 2 if len(word) > 5 else 1
    for distance in range(most_typos + 1):
        near = any_of(Query.fuzzy_term_query(SCHEMA, name, word, distance) for name in FIELDS)
        if hits := searcher.search(all_of([near, _on_sites(sites)]), _MOST_SIMILAR, count=False).hits:
            return _ids(searcher, hits) if distance else None
    return []
