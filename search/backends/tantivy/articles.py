"""The pages whose own text matches a whole query, for watches and feeds. Nothing is scored or counted."""

from collections.abc import Sequence
from typing import Any

from tantivy import Query, Searcher

from search.backends.tantivy import filtering
from search.backends.tantivy.matching import Matcher, all_of, has_value, with_ids
from search.query import syntax
from search.query.filters import Filters


def among(
    searcher: Searcher, query: syntax.Query, sites: Sequence[int], filters: Filters, ids: Sequence[int]
) -> list[int]:
    matches = all_of([_matching(searcher, query, sites, filters), with_ids(ids)])
    return _highest(searcher, matches, "id", len(ids)) if ids else []


def newest(searcher: Searcher, query: syntax.Query, sites: Sequence[int], filters: Filters, most: int) -> list[int]:
    matches = _matching(searcher, query, sites, filters)
    return list({*_highest(searcher, matches, "day", most), *_highest(searcher, matches, "id", most)})


def _matching(searcher: Searcher, query: syntax.Query, sites: Sequence[int], filters: Filters) -> Query:
    needed = [Matcher(searcher, query).whole_in_article(), *filtering.limits(sites, filters).values()]
    return all_of(needed, without=[has_value("listing", 1)])


def _highest(searcher: Searcher, matches: Query, field: str, most: int) -> list[int]:
    found: Any = searcher.search(matches, most, count=False, order_by_field=field)
    return [int(pk or 0) for pk in searcher.fast_field_values("id", [address for _value, address in found.hits])]
