"""The order of the pages that match: BM25 over their fields, with bonuses for words that stand together or name it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from tantivy import Occur, Query

from search.backends.tantivy.documents import LINE_END, LINE_START
from search.backends.tantivy.matching import Matcher, all_of, any_of, fitting, has_value, on_sites, phrase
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

# Queries, each with the weight of its score.
Scores = Iterator[tuple[Query, float]]


class Ranking:
    def __init__(self, matcher: Matcher, closeness: Mapping[int, float] | None = None) -> None:
        """`closeness` has, by page id, how close each page is to the query in meaning."""
        self._matcher = matcher
        self._searcher = matcher.searcher
        # Tantivy's rarities count the older copies of pages, until a merge drops them. `num_docs` does not.
        self._documents = sum(self._searcher.doc_freq("listing", value) for value in (0, 1))
        self._terms = parts.ranked_terms(matcher.query)
        self._whole_weight = sum(matcher.weights.values())
        scores = [*self._parts(), *self._headings(), *self._in_a_row(), *self._nearness()]
        scores += self._meaning(closeness or {})
        self._scores = [(Occur.Should, Query.boost_query(query, weight)) for query, weight in scores]

    def of(self, matches: Query) -> Query:
        weights = self._matcher.query.site_weights
        if not weights:
            return self._scored(matches)
        usual = self._scored(all_of([matches], without=[on_sites(list(weights))]))
        weighted = []
        for weight in set(weights.values()):
            sites = on_sites([site for site in weights if weights[site] == weight])
            weighted.append(Query.boost_query(self._scored(all_of([matches, sites])), weight))
        return any_of([usual, *weighted])

    def _scored(self, matches: Query) -> Query:
        return Query.boolean_query([(Occur.Must, Query.const_score_query(matches, 0)), *self._scores])

    def _parts(self) -> Scores:
        for part, rarity in self._matcher.rarities.items():
            term = part.term
            tokens = term.tokens[:MOST_TOKENS]
            forms = self._ranked_forms(term)
            for field in _fields_for(term):
                weight = WEIGHTS[field] * KINDS[part.kind] * rarity
                if field == "title":
                    weight += RARE_IN_TITLES * parts.SHARES[part.kind] * self._own_rarity(field, tokens) / len(tokens)
                yield self._best_form(fitting(forms, field), field), weight
            yield _flat(self._matcher.named_or_in_article(term)), HAS * self._matcher.weights[part]
            if not term.is_run or term.tokens in self._matcher.query.synonyms:
                yield _flat(phrase("content", tokens)), HAS_AS_TYPED * self._matcher.weights[part]

    def _headings(self) -> Scores:
        for term in self._terms:
            tokens = term.tokens[:MOST_TOKENS]
            yield _flat(phrase("headings", [LINE_START, *tokens, LINE_END])), DEFINES * self._weight_of(term)
            yield _flat(phrase("headings", [LINE_START, *tokens])), STARTS_A_HEADING * self._weight_of(term)
        if len(self._terms) > 1:
            *earlier, last = self._terms
            start = [token for term in earlier for token in term.tokens][:MOST_TOKENS]
            lines = ([LINE_START, *start, *form[:MOST_TOKENS], LINE_END] for form in self._matcher.forms(last))
            yield _flat(any_of(phrase("headings", line) for line in lines)), HEADS_A_SECTION * self._whole_weight

    def _in_a_row(self) -> Scores:
        wordings = [self._terms, self._matcher.query.sentence, self._terms[::-1] if len(self._terms) == 2 else []]
        for terms in filter(None, wordings):
            tokens = [token for term in terms for token in term.tokens][:MOST_TOKENS]
            for field, weight in WHOLE_LINE.items():
                yield _flat(phrase(field, [LINE_START, *tokens, LINE_END])), weight * self._whole_weight
            yield _flat(phrase("home_of", [*tokens, LINE_END])), HOME * self._whole_weight
            if len(terms) > 1 or len(tokens) > 2:
                for field, weight in IN_A_ROW.items():
                    yield phrase(field, tokens), weight * self._whole_weight / self._own_rarity(field, tokens)

    def _nearness(self) -> Scores:
        for one, other in pairwise(self._terms):
            weight = NEAR * (self._weight_of(one) + self._weight_of(other))
            for before, after, share in ((one, other, 1), (other, one, SWAPPED)):
                tokens = (*before.tokens[-2:], *after.tokens[:2])
                yield phrase("content", tokens, NEAR_WORDS), share * weight / self._own_rarity("content", tokens)

    def _meaning(self, closeness: Mapping[int, float]) -> Scores:
        for page_id, close in closeness.items():
            yield _flat(has_value("id", page_id)), MEANING * close * self._whole_weight

    def _weight_of(self, term: Term) -> float:
        return sum(self._matcher.weights.get(part, 0) for part in parts.of(syntax.Query([[term]])))

    def _ranked_forms(self, term: Term) -> list[tuple[str, ...]]:
        forms = self._matcher.forms(term)
        *head, last = term.tokens
        if (term.unfinished or term.open_end) and len(last) > 1:
            words = self._searcher.terms_with_prefix("content", last, self._matcher.visible, _MOST_COMPLETIONS)
            forms = [*forms, *((*head, word) for word, pages in words if pages)]
        return list(dict.fromkeys(form[:MOST_TOKENS] for form in forms))

    def _best_form(self, forms: Sequence[tuple[str, ...]], field: str) -> Query:
        """Its score leaves out how rare each is. Else an odd spelling would beat the word that was asked for."""
        boosted = []
        for form in forms:
            weight = 1 if form == forms[0] else INFLECTED
            boosted.append(Query.boost_query(phrase(field, form), weight / self._own_rarity(field, form)))
        return Query.disjunction_max_query(boosted, 0.4)

    def _own_rarity(self, field: str, tokens: Sequence[str]) -> float:
        """What Tantivy multiplies the score of these tokens by."""
        return sum(parts.rarity(self._searcher.doc_freq(field, token), self._documents) for token in tokens)


def _fields_for(term: Term) -> list[str]:
    if term.is_run:
        return [field for field in WEIGHTS if field not in ("leads", "url", "extras")]
    # The extras have no positions, so they cannot be asked for a phrase.
    return [field for field in WEIGHTS if field != "extras" or len(term.tokens) == 1]


def _flat(matches: Query) -> Query:
    return Query.const_score_query(matches, 1)
