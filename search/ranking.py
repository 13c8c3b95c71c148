"""The order of the pages that match: BM25 over their fields, with bonuses for words that stand together."""

import math
from collections.abc import Iterator, Sequence

from tantivy import Occur, Query

from search import analysis
from search.matching import Matcher, pairs, phrase
from search.syntax import Term

WEIGHTS = {"title": 0.5, "headings": 0.4, "content": 1.0, "menus": 0.1, "url": 0.1}
INFLECTED = 0.7
CHARACTERS, PAIRS, RUNS = 0.3, 0.4, 0.3
PARTS = 0.3
PHRASE, NEAR = 0.5, 0.2
NEAR_WORDS = 6
# A pasted paragraph is ranked well enough by its start.
MOST_TOKENS = 40


def ranked(matcher: Matcher, matches: Query) -> Query:
    scores = [(Occur.Should, Query.boost_query(query, weight)) for query, weight in _scores(matcher)]
    return Query.boolean_query([(Occur.Must, Query.const_score_query(matches, 0)), *scores])


def _scores(matcher: Matcher) -> Iterator[tuple[Query, float]]:
    terms, room = [], MOST_TOKENS
    for term in dict.fromkeys(matcher.query.terms):
        if term.field in ("", "title", "url") and room > 0:
            terms.append(term)
            room -= len(term.tokens)
    together = [token for term in terms for token in (*term.tokens, *[analysis.GAP] * term.is_run)]
    together = together[:-1] if together[-1:] == [analysis.GAP] else together
    for field, weight in WEIGHTS.items():
        for term in terms:
            yield from ((query, weight * share) for query, share in _term_scores(matcher, term, field))
        if len(terms) > 1:
            yield phrase(field, together), weight * PHRASE
    for before, after in zip(terms, terms[1:], strict=False):
        if not (before.is_run or after.is_run):
            yield phrase("content", (before.tokens[-1], after.tokens[0]), NEAR_WORDS), NEAR
    for term in terms:
        if term.open_start or term.open_end:
            yield matcher.term(Term(term.tokens, "title", False, term.open_start, term.open_end)), 2


def _term_scores(matcher: Matcher, term: Term, field: str) -> Iterator[tuple[Query, float]]:
    tokens = term.tokens[:MOST_TOKENS]
    if term.is_run and len(tokens) > 1:
        yield from ((phrase(field, [char]), CHARACTERS) for char in dict.fromkeys(tokens))
        yield from ((phrase(field, pair), PAIRS) for pair in pairs(tokens))
        yield phrase(field, tokens), RUNS
        return
    yield _best_form(matcher, matcher.forms(term), field), 1
    if len(tokens) > 1:
        yield from ((phrase(field, [word]), PARTS) for word in dict.fromkeys(tokens) if not word.isupper())


def _best_form(matcher: Matcher, forms: Sequence[tuple[str, ...]], field: str) -> Query:
    """All forms count as equally rare. Else an odd spelling would beat the word that was asked for."""
    if len(forms) == 1:
        return phrase(field, forms[0])
    searcher = matcher.searcher
    counts = [searcher.doc_freq(field, form[-1]) for form in forms]
    rarity = [math.log(1 + (max(searcher.num_docs - count, 0) + 0.5) / (count + 0.5)) for count in counts]
    shares = [min(rarity) / own * (INFLECTED if number else 1) for number, own in enumerate(rarity)]
    if len(forms[0]) > 1:
        shares = [1] + [INFLECTED] * (len(forms) - 1)
    boosted = [Query.boost_query(phrase(field, form), share) for form, share in zip(forms, shares, strict=True)]
    return Query.disjunction_max_query(boosted, 0.2)
