"""Calls of version 1 that have changed or are no longer used. Only the table of moved names leads here."""

from collections.abc import Sequence
from typing import Any

import tantivy

from search.backends.base import Hits
from search.backends.document import COLUMNS, Document
from search.backends.tantivy.documents import SCHEMA, to_tantivy
from search.backends.tantivy.finding import Search
from search.backends.tantivy.matching import FIELDS, all_of, any_of, on_sites
from search.query.filters import Filters
from search.query.syntax import Query

_MOST_SIMILAR = 8


def document(row: dict[str, Any]) -> tantivy.Document:
    return to_tantivy(Document(**{name: row[name] for name in COLUMNS if name in row}))


def find(
    searcher: tantivy.Searcher,
    query: Query,
    sites: Sequence[int],
    filters: Filters,
    by_date: bool,
    start: int,
    end: int,
) -> Hits:
    return Search(searcher, query, sites).find(filters, by_date, start, end, for_folding=False, may_mix=False)


def with_similar(searcher: tantivy.Searcher, word: str, sites: Sequence[int]) -> list[int] | None:
    """Some pages with a word that is spelled nearly like this one; None if a page has the word itself."""
    most_typos = 2 if len(word) > 5 else 1
    for distance in range(most_typos + 1):
        near = any_of(tantivy.Query.fuzzy_term_query(SCHEMA, name, word, distance) for name in FIELDS)
        if hits := searcher.search(all_of([near, on_sites(sites)]), _MOST_SIMILAR, count=False).hits:
            page_ids = searcher.fast_field_values("id", [address for _score, address in hits])
            return [int(pk or 0) for pk in page_ids] if distance else None
    return []


def pairs(tokens: Sequence[str]) -> list[tuple[str, str]]:
    """Each token with the next, without repeats."""
    return list(dict.fromkeys(zip(tokens, tokens[1:], strict=False)))
