"""Calls of version 1 that have changed or are no longer used. Only the table of moved names leads here."""

from collections.abc import Sequence
from typing import Any

import tantivy

from search.backends.base import Hits
from search.backends.document import COLUMNS, Document
from search.backends.plans import finding, matching, ranking
from search.backends.plans.fields import SEARCHED
from search.backends.tantivy.documents import SCHEMA, to_tantivy
from search.backends.tantivy.queries import all_of, any_of, on_sites
from search.backends.tantivy.snapshot import TantivySnapshot
from search.query.filters import Filters
from search.query.syntax import Query, Term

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
    return finding.Search(TantivySnapshot(searcher), query, sites).find(
        filters, by_date, start, end, for_folding=False, may_mix=False
    )


def with_similar(searcher: tantivy.Searcher, word: str, sites: Sequence[int]) -> list[int] | None:
    """Some pages with a word that is spelled nearly like this one; None if a page has the word itself."""
    most_typos = 2 if len(word) > 5 else 1
    for distance in range(most_typos + 1):
        near = any_of(tantivy.Query.fuzzy_term_query(SCHEMA, name, word, distance) for name in SEARCHED)
        if hits := searcher.search(all_of([near, on_sites(sites)]), _MOST_SIMILAR, count=False).hits:
            page_ids = searcher.fast_field_values("id", [address for _score, address in hits])
            return [int(pk or 0) for pk in page_ids] if distance else None
    return []


def pairs(tokens: Sequence[str]) -> list[tuple[str, str]]:
    """Each token with the next, without repeats."""
    return list(dict.fromkeys(zip(tokens, tokens[1:], strict=False)))


def best(searcher: tantivy.Searcher, query: Query, sites: Sequence[int]) -> list[int]:
    return finding.best(TantivySnapshot(searcher), query, sites)


def lacking(searcher: tantivy.Searcher, query: Query, page: int) -> list[str] | None:
    return finding.lacking(TantivySnapshot(searcher), query, page)


class Matcher:
    def __init__(self, searcher: tantivy.Searcher, query: Query) -> None:
        self.searcher, self.query = searcher, query
        snapshot = TantivySnapshot(searcher)
        self.translator = snapshot.translator
        self.planner = matching.Matcher(snapshot, query)
        self.forms = self.planner.forms

    def whole(self) -> tantivy.Query:
        return self.translator.query(self.planner.whole())

    def most(self) -> tantivy.Query | None:
        most = self.planner.most()
        return self.translator.query(most) if most else None

    def term(self, term: Term) -> tantivy.Query:
        return self.translator.query(self.planner.term(term))


class Ranking:
    def __init__(self, matcher: Matcher) -> None:
        self._translator = matcher.translator
        self._scoring = ranking.Ranker(matcher.planner).scoring

    def of(self, matches: tantivy.Query) -> tantivy.Query:
        return self._translator.scored(matches, self._scoring)
