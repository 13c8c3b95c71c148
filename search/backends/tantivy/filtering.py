"""Filters, and the counts of their choices."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from tantivy import FieldType, Query, Searcher

from search.backends.tantivy.documents import SCHEMA
from search.backends.tantivy.matching import all_of, count, has_value, on_sites
from search.query import cost
from search.query.filters import FACETS, FILTERS, Comparison, Filter, Filters

_MOST_FACET_VALUES = 5000
_LARGEST_INTEGER = 2**63 - 1

Facets = dict[str, list[tuple[Any, int]]]


def limits(sites: Sequence[int], filters: Filters) -> dict[str, Query]:
    """What a page must pass besides the query, by the name of each filter."""
    chosen = {name: _passing(FILTERS[name], value) for name, value in filters.chosen().items()}
    return {"visible sites": on_sites(sites), **chosen}


def failed_by(searcher: Searcher, filters: Filters, page_id: int) -> list[str]:
    itself = has_value("id", page_id)
    passing = {name: _passing(FILTERS[name], value) for name, value in filters.chosen().items()}
    return [name for name, limit in passing.items() if not count(searcher, all_of([itself, limit]))]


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


def facets(searcher: Searcher, found: Query, chosen: dict[str, Query], find: Callable[[Query], Query]) -> Facets:
    """A facet's counts leave out its own choice. So each chosen one takes a search, and the rest share one.

    `found` are the matches within all the `chosen` limits, and `find` gives those within others.
    """
    counts: Facets = {}
    if unchosen := [name for name in FACETS if name not in chosen]:
        counts |= _count_values(searcher, found, unchosen)
    for name in FACETS:
        if name in chosen:
            others = all_of(limit for other, limit in chosen.items() if other != name)
            elsewhere = all_of([find(others)], without=[chosen[name]])
            counts |= _count_values(searcher, Query.disjunction_max_query([found, elsewhere]), [name])
    return counts


def _count_values(searcher: Searcher, matches: Query, fields: list[str]) -> Facets:
    cost.check_time()
    wanted = {field: {"terms": {"field": field, "size": _MOST_FACET_VALUES}} for field in fields}
    return {
        field: [(bucket["key"], bucket["doc_count"]) for bucket in answer["buckets"]]
        for field, answer in searcher.aggregate(matches, wanted).items()
    }
