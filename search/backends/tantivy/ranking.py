"""The order of the pages that match: BM25 over their fields, with bonuses for words that stand together."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

from tantivy import Occur, Query

from search.backends.tantivy.matching import Matcher, pairs, phrase
from search.query import cost
from search.query.syntax import Term

WEIGHTS = {"title": 0.85, "headings": 0.5, "leads": 0.7, "content": 1.0, "menus": 0.15, "url": 0.15}
INFLECTED = 0.6
CHARACTERS, PAIRS = 0.8, 0.7
PARTS = 0.3
PHRASE, NEAR = 0.2, 0.3
NEAR_WORDS = 6
# A pasted paragraph is ranked well enough by its start.
MOST_TOKENS = 40

Scores = Iterator[tuple[Query, float]]


class Ranking:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._searcher = matcher.searcher
        self._pages_with = cache(self._count)
        self._scores = [(Occur.Should, Query.boost_query(query, weight)) for query, weight in self._all()]

    def of(self, matches: Query) -> Query:
        return Query.boolean_query([(Occur.Must, Query.const_score_query(matches, 0)), *self._scores])

    def _all(self) -> Scores:
        terms, room = [], MOST_TOKENS
        for term in dict.fromkeys(self._matcher.query.terms):
            if term.field in ("", "title", "url") and room > 0:
                terms.append(term)
                room -= len(term.tokens)
        for field, weight in WEIGHTS.items():
            for term in terms:
                if not (term.is_run and field in ("leads", "url")):
                    yield from ((query, weight * share) for query, share in self._term(term, field))
            if len(terms) > 1:
                yield phrase(field, [token for term in terms for token in term.tokens]), weight * PHRASE
            if len(terms) == 2:
                yield phrase(field, terms[1].tokens + terms[0].tokens), weight * PHRASE * 0.9
        for before, after in zip(terms, terms[1:], strict=False):
            yield phrase("content", (*before.tokens[-2:], *after.tokens[:2]), NEAR_WORDS), NEAR
        for term in terms:
            if term.open_start or term.open_end:
                yield self._matcher.term(Term(term.tokens, "title", False, term.open_start, term.open_end)), 2

    def _term(self, term: Term, field: str) -> Scores:
        tokens = term.tokens[:MOST_TOKENS]
        if term.is_run and len(tokens) > 1:
            yield from (self._weighed(field, (char,), CHARACTERS) for char in dict.fromkeys(tokens))
            yield from (self._weighed(field, pair, PAIRS) for pair in pairs(tokens))
            return
        yield self._best_form(self._matcher.forms(term), field), 1
        if len(tokens) > 1:
            yield from (self._weighed(field, (word,), PARTS) for word in dict.fromkeys(tokens) if not word.isupper())

    def _weighed(self, field: str, tokens: tuple[str, ...], weight: float) -> tuple[Query, float]:
        """By how rare the tokens are together in pages' content. Tantivy would add up their rarities in the field."""
        return phrase(field, tokens), weight * self._rarity(self._pages_with(tokens)) / self._own_rarity(field, tokens)

    def _best_form(self, forms: Sequence[tuple[str, ...]], field: str) -> Query:
        """All forms count as equally rare. Else an odd spelling would beat the word that was asked for."""
        rarities = [self._own_rarity(field, form) for form in forms]
        shares = [min(rarities) / own * (INFLECTED if number else 1) for number, own in enumerate(rarities)]
        boosted = [Query.boost_query(phrase(field, form), share) for form, share in zip(forms, shares, strict=True)]
        return Query.disjunction_max_query(boosted, 0.2)

    def _count(self, tokens: tuple[str, ...]) -> int:
        if len(tokens) == 1:
            return self._searcher.doc_freq("content", tokens[0])
        cost.check_time()
        return int(self._searcher.search(phrase("content", tokens), 1).count)  # type: ignore[attr-defined]

    def _own_rarity(self, field: str, tokens: Sequence[str]) -> float:
        return sum(self._rarity(self._searcher.doc_freq(field, token)) for token in tokens)

    def _rarity(self, pages: int) -> float:
        return math.log(1 + (max(self._searcher.num_docs - pages, 0) + 0.5) / (pages + 0.5))
