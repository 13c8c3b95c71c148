"""Filters, and the counts of their choices."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from search.backends.plans.conditions import (
    Between,
    Condition,
    Value,
    all_of,
    on_sites,
)
from search.backends.plans.snapshot import Facets, Snapshot
from search.query.filters import FACETS, FILTERS, Comparison, Filter, Filters

_LARGEST_INTEGER = 2**63 - 1


def limits(sites: Sequence[int], filters: Filters) -> dict[str, Condition]:
    """What a page must pass besides the query, by the name of each filter."""
    chosen = {name: _passing(FILTERS[name], value) for name, value in filters.chosen().items()}
    return {"visible sites": on_sites(sites), **chosen}


def failed_by(index: Snapshot, filters: Filters, page_id: int) -> list[str]:
    itself = Value("id", page_id)
    passing = {name: _passing(FILTERS[name], value) for name, value in filters.chosen().items()}
    return [name for name, limit in passing.items() if not index.count(all_of([itself, limit]))]


def _passing(declaration: Filter, value: Any) -> Condition:
    lowest, highest = -_LARGEST_INTEGER, _LARGEST_INTEGER
    if isinstance(value, date):
        value = value.toordinal()
        # This leaves out the pages with no date.
        lowest = date.min.toordinal()
    match declaration.comparison:
        case Comparison.EQUAL:
            return Value(declaration.field, value)
        case Comparison.AT_LEAST:
            return Between(declaration.field, value, highest)
        case Comparison.AT_MOST:
            return Between(declaration.field, lowest, value)


def facets(
    index: Snapshot, found: Condition, chosen: dict[str, Condition], find: Callable[[Condition], Condition]
) -> Facets:
    """A facet's counts leave out its own choice. So each chosen one takes a search, and the rest share one.

    `found` are the matches within all the `chosen` limits, and `find` gives those within others.
    """
    counts: Facets = {}
    if unchosen := [name for name in FACETS if name not in chosen]:
        counts |= index.count_values([found], unchosen)
    for name in FACETS:
        if name in chosen:
            others = all_of(limit for other, limit in chosen.items() if other != name)
            elsewhere = all_of([find(others)], without=[chosen[name]])
            counts |= index.count_values([found, elsewhere], [name])
    return counts
