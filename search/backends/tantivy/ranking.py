"""The order of the pages that match: BM25 over their fields, with bonuses for words that stand together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from tantivy import Occur, Query

from search.backends.tantivy.matching import Matcher, pairs, phrase
from search.query import cost
from search.query.syntax import Term

WEIGHTS = {"headline": 0.6, "title": 0.25, "headings": 0.5, "leads": 0.7, "content": 1.0, "menus": 0.15, "url": 0.15}
# What each kind of evidence counts, where a word as it was typed counts 1.
INFLECTED = 0.6
# The single characters of a Chinese run, and its pairs of characters.
CHARACTERS = 0.8
PAIRS = 0.7
# The words of a compound, such as max_retry_count.
PARTS = 0.3
# All of the query's words in a row, and the share of that for two words in the other order.
PHRASE = 0.2
SWAPPED = 0.9
# Two of the query's words with at most NEAR_WORDS between them.
NEAR = 0.3
NEAR_WORDS = 6
WILDCARD_IN_TITLE = 2
# A pasted paragraph is ranked well enough by its start.
MOST_TOKENS = 40

# Queries, each with the weight of its score.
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
        terms = self._ranked_terms()
        for field, weight in WEIGHTS.items():
            for term in terms:
                if not (term.is_run and field in ("leads", "url")):
                    yield from ((query, weight * share) for query, share in self._term(term, field))
            if len(terms) > 1:
                yield phrase(field, [token for term in terms for token in term.tokens]), weight * PHRASE
            if len(terms) == 2:
                yield phrase(field, terms[1].tokens + terms[0].tokens), weight * PHRASE * SWAPPED
        for before, after in pairwise(terms):
            yield phrase("content", (*before.tokens[-2:], *after.tokens[:2]), NEAR_WORDS), NEAR
        for term in terms:
            if term.is_wildcard:
                yield self._matcher.term(replace(term, field="title")), WILDCARD_IN_TITLE

    def _ranked_terms(self) -> list[Term]:
        terms = []
        room = MOST_TOKENS
        for term in dict.fromkeys(self._matcher.query.terms):
            if term.operator.ranks and room > 0:
                terms.append(term)
                room -= len(term.tokens)
        return terms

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
        rarity = self._rarity(self._pages_with(tokens))
        return phrase(field, tokens), weight * rarity / self._own_rarity(field, tokens)

    def _best_form(self, forms: Sequence[tuple[str, ...]], field: str) -> Query:
        """All forms count as equally rare. Else an odd spelling would beat the word that was asked for."""
        rarities = [self._own_rarity(field, form) for form in forms]
        boosted = []
        for form, rarity in zip(forms, rarities, strict=True):
            weight = 1 if form == forms[0] else INFLECTED
            boosted.append(Query.boost_query(phrase(field, form), min(rarities) / rarity * weight))
        return Query.disjunction_max_query(boosted, 0.2)

    def _count(self, tokens: tuple[str, ...]) -> int:
        if len(tokens) == 1:
            return self._searcher.doc_freq("content", tokens[0])
        cost.check_time()
        return int(self._searcher.search(phrase("content", tokens), 1).count)  # type: ignore[attr-defined]

    def _own_rarity(self, field: str, tokens: Sequence[str]) -> float:
        return sum(self._rarity(self._searcher.doc_freq(field, token)) for token in tokens)

    def _rarity(self, pages: int) -> float:
        """BM25's inverse document frequency."""
        return math.log(1 + (max(self._searcher.num_docs - pages, 0) + 0.5) / (pages + 0.5))
