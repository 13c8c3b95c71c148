"""The pages whose own text matches a whole query, for watches and feeds. Nothing is scored or counted."""

from collections.abc import Sequence

from search.backends.plans import filtering
from search.backends.plans.conditions import (
    Condition,
    Value,
    all_of,
    with_ids,
)
from search.backends.plans.matching import Matcher
from search.backends.plans.snapshot import Snapshot
from search.query import syntax
from search.query.filters import Filters


def among(
    index: Snapshot, query: syntax.Query, sites: Sequence[int], filters: Filters, ids: Sequence[int]
) -> list[int]:
    matches = all_of([_matching(index, query, sites, filters), with_ids(ids)])
    return _highest(index, matches, "id", len(ids)) if ids else []


def newest(index: Snapshot, query: syntax.Query, sites: Sequence[int], filters: Filters, most: int) -> list[int]:
    matches = _matching(index, query, sites, filters)
    return list({*_highest(index, matches, "day", most), *_highest(index, matches, "id", most)})


def _matching(index: Snapshot, query: syntax.Query, sites: Sequence[int], filters: Filters) -> Condition:
    needed = [Matcher(index, query).whole_in_article(), *filtering.limits(sites, filters).values()]
    return all_of(needed, without=[Value("listing", 1)])


def _highest(index: Snapshot, matches: Condition, field: str, most: int) -> list[int]:
    found, _count = index.top(matches, field, 0, most)
    return [each.page_id for each in found]
