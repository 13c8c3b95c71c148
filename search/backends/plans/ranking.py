"""The order of the pages that match: BM25 over their fields, with bonuses for words that stand together or name it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from search.backends.plans.conditions import (
    BestOf,
    Flat,
    Frequency,
    Phrase,
    Score,
    Scoring,
    Value,
    any_of,
)
from search.backends.plans.fields import LINE_END, LINE_START
from search.backends.plans.matching import Matcher, fitting
from search.query import parts, syntax
from search.query.parts import MOST_TOKENS, Kind
from search.query.syntax import Term

# The weights were fitted together, on the halves of the benchmarks' queries that are kept for tuning.
WEIGHTS = {
    "title": 0.6,
    "headline": 0.25,
    "names": 0.5,
    "headings": 0.05,
    "leads": 1.3,
    "content": 1.0,
    "extras": 0.8,
    "menus": 0.5,
    "url": 0.7,
}
# Another form of a word, and one word of a compound, where the word as it was typed counts 1.
INFLECTED = 0.85
PARTS = 0.8
# The single characters of a Chinese run, which are seldom rare, and its pairs of characters.
CHARACTERS = 3.2
PAIRS = 1.45
KINDS = {Kind.WORD: 1.0, Kind.PIECE: PARTS, Kind.PAIR: PAIRS, Kind.CHARACTER: CHARACTERS, Kind.SMALL: 1.0}
# The page has a part at all, however long it is; and it has a word in the very form that was typed.
HAS = 4.4
HAS_AS_TYPED = 1.7
# A word in the title, by how few titles have it.
RARE_IN_TITLES = 0.75
# A heading or a definition is just one of the query's words, or starts with it.
DEFINES = 2.4
STARTS_A_HEADING = 0.3
# A heading is all of a longer query, with its last word in any form.
HEADS_A_SECTION = 1.5
# By field: all of the query's words are in a row, and they are a whole line.
PHRASE = 0.15
IN_A_ROW = {"headline": 0.1, "headings": 0.4, "content": PHRASE}
WHOLE_LINE = {"headline": 0.5, "names": 2.5, "headings": 0.4}
# The name of a home page ends with the query, as "Welcome to the library" does with "library".
HOME = 6.0
# Two of the query's words with at most NEAR_WORDS between them, and the share of that for the other order.
NEAR = 0.65
NEAR_WORDS = 6
SWAPPED = 0.5
# A page whose meaning is as close to the query's as can be.
MEANING = 20.0
# An unfinished word is ranked as the commonest words that start so.
_MOST_COMPLETIONS = 8


class Ranker:
    def __init__(self, matcher: Matcher, closeness: Mapping[int, float] | None = None) -> None:
        """`closeness` has, by page id, how close each page is to the query in meaning."""
        self._matcher = matcher
        self._index = matcher.index
        self._terms = parts.ranked_terms(matcher.query)
        self._whole_weight = sum(matcher.weights.values())
        scores = [*self._parts(), *self._headings(), *self._in_a_row(), *self._nearness()]
        scores += self._meaning(closeness or {})
        self.scoring = Scoring(scores, uses_priors=True, site_weights=matcher.query.site_weights)

    def _parts(self) -> Iterator[Score]:
        for part, rarity in self._matcher.rarities.items():
            term = part.term
            tokens = term.tokens[:MOST_TOKENS]
            forms = self._ranked_forms(term)
            for field in _fields_for(term):
                weight = WEIGHTS[field] * KINDS[part.kind] * rarity
                if field == "title":
                    weight += RARE_IN_TITLES * parts.SHARES[part.kind] * self._rarity_in_titles(tokens)
                yield _best_form(fitting(forms, field), field, weight)
            yield Flat(self._matcher.named_or_in_article(term), HAS * self._matcher.weights[part])
            if not term.is_run or term.tokens in self._matcher.query.synonyms:
                yield Flat(Phrase("content", tokens), HAS_AS_TYPED * self._matcher.weights[part])

    def _headings(self) -> Iterator[Score]:
        for term in self._terms:
            tokens = term.tokens[:MOST_TOKENS]
            yield Flat(Phrase("headings", [LINE_START, *tokens, LINE_END]), DEFINES * self._weight_of(term))
            yield Flat(Phrase("headings", [LINE_START, *tokens]), STARTS_A_HEADING * self._weight_of(term))
        if len(self._terms) > 1:
            *earlier, last = self._terms
            start = [token for term in earlier for token in term.tokens][:MOST_TOKENS]
            lines = ([LINE_START, *start, *form[:MOST_TOKENS], LINE_END] for form in self._matcher.forms(last))
            yield Flat(any_of(Phrase("headings", line) for line in lines), HEADS_A_SECTION * self._whole_weight)

    def _in_a_row(self) -> Iterator[Score]:
        wordings = [self._terms, self._matcher.query.sentence, self._terms[::-1] if len(self._terms) == 2 else []]
        for terms in filter(None, wordings):
            tokens = [token for term in terms for token in term.tokens][:MOST_TOKENS]
            for field, weight in WHOLE_LINE.items():
                yield Flat(Phrase(field, [LINE_START, *tokens, LINE_END]), weight * self._whole_weight)
            yield Flat(Phrase("home_of", [*tokens, LINE_END]), HOME * self._whole_weight)
            if len(terms) > 1 or len(tokens) > 2:
                for field, weight in IN_A_ROW.items():
                    yield Frequency(Phrase(field, tokens), weight * self._whole_weight)

    def _nearness(self) -> Iterator[Score]:
        for one, other in pairwise(self._terms):
            weight = NEAR * (self._weight_of(one) + self._weight_of(other))
            for before, after, share in ((one, other, 1), (other, one, SWAPPED)):
                tokens = (*before.tokens[-2:], *after.tokens[:2])
                yield Frequency(Phrase("content", tokens, NEAR_WORDS), share * weight)

    def _meaning(self, closeness: Mapping[int, float]) -> Iterator[Score]:
        for page_id, close in closeness.items():
            yield Flat(Value("id", page_id), MEANING * close * self._whole_weight)

    def _weight_of(self, term: Term) -> float:
        return sum(self._matcher.weights.get(part, 0) for part in parts.of(syntax.Query([[term]])))

    def _ranked_forms(self, term: Term) -> list[tuple[str, ...]]:
        forms = self._matcher.forms(term)
        *head, last = term.tokens
        if (term.unfinished or term.open_end) and len(last) > 1:
            words = self._index.words_starting("content", last, self._matcher.visible, _MOST_COMPLETIONS)
            forms = [*forms, *((*head, word) for word in words)]
        return list(dict.fromkeys(form[:MOST_TOKENS] for form in forms))

    def _rarity_in_titles(self, tokens: Sequence[str]) -> float:
        counts = (self._index.documents_with("title", token) for token in tokens)
        return sum(parts.rarity(count, self._index.documents()) for count in counts) / len(tokens)


def _best_form(forms: Sequence[tuple[str, ...]], field: str, weight: float) -> Score:
    scores: list[Score] = [
        Frequency(Phrase(field, form), weight if form == forms[0] else weight * INFLECTED) for form in forms
    ]
    return scores[0] if len(scores) == 1 else BestOf(scores, others_share=0.4)


def _fields_for(term: Term) -> list[str]:
    if term.is_run:
        return [field for field in WEIGHTS if field not in ("leads", "url", "extras")]
    # The extras have no positions, so they cannot be asked for a phrase.
    return [field for field in WEIGHTS if field != "extras" or len(term.tokens) == 1]
