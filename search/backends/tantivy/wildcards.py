"""Which pages match a word with a * at its start or end."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tantivy import Occur, Query, Searcher

from search.backends.tantivy.documents import SCHEMA
from search.query import cost
from search.query.syntax import Term

# The most pages whose ids are kept for one wildcard.
MOST_PAGES = 200_000
# Tokens are letters and digits, which need no escaping. The class keeps the upper-case markers out.
_ANY = "[^A-Z]*"


def matching(searcher: Searcher, term: Term, fields: Sequence[str]) -> Query:
    """Raises TooCostly."""
    if len(term.tokens) == 1 and not term.open_start:
        return Query.boolean_query([(Occur.Should, _query(term, field)) for field in fields])
    # The other kinds are slow, and a search runs its query up to ten times: for counts, filters and ranks.
    pages = {page for field in fields for page in _pages(searcher, term, field)}
    return Query.term_set_query(SCHEMA, "id", list(pages))


def _query(term: Term, field: str) -> Query:
    patterns = list(term.tokens)
    if term.open_start:
        patterns[0] = _ANY + patterns[0]
    if term.open_end:
        patterns[-1] += _ANY
    if len(patterns) == 1 or term.has_a_short_open_end:
        return Query.boolean_query([(Occur.Must, Query.regex_query(SCHEMA, field, pattern)) for pattern in patterns])
    return Query.regex_phrase_query(SCHEMA, field, list(patterns))


def _pages(searcher: Searcher, term: Term, field: str) -> list[Any]:
    cost.check_time()
    try:
        # Ordered by id, each hit comes with its id, and nothing is scored.
        result: Any = searcher.search(_query(term, field), min(MOST_PAGES, searcher.num_docs + 1), order_by_field="id")
    except ValueError as error:
        # Tantivy gives up when a phrase's patterns fit over 16,384 words.
        if "exceeded max expansions" not in str(error):
            raise
        if term.open_start:
            raise cost.TooCostly from error
        return [page for part in _narrower(searcher, term, field) for page in _pages(searcher, part, field)]
    if result.count > MOST_PAGES:
        raise cost.TooCostly
    return [page for page, _ in result.hits]


def _narrower(searcher: Searcher, term: Term, field: str) -> list[Term]:
    """Terms that together match what this one does: for SKU-10*, they are SKU-10, SKU-100*, SKU-101* and so on."""
    *head, last = term.tokens
    starts = {word[: len(last) + 1] for word, _ in searcher.terms_with_prefix(field, last)}
    return [replace(term, tokens=(*head, start), open_end=start != last) for start in sorted(starts)]
