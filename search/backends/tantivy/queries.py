"""Conditions and scores as Tantivy's queries."""

from collections.abc import Iterable, Sequence
from functools import cache

from tantivy import FieldType, Occur, Query, Searcher

from search.backends.plans import conditions
from search.backends.plans.conditions import BestOf, Condition, Flat, Frequency, Score, Scoring
from search.backends.tantivy.documents import SCHEMA
from search.query import parts


def any_of(queries: Iterable[Query], least: int = 1) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries], least)


def all_of(queries: Iterable[Query], without: Iterable[Query] = ()) -> Query:
    wanted = [(Occur.Must, query) for query in queries]
    unwanted = [(Occur.MustNot, query) for query in without]
    return Query.boolean_query(wanted + unwanted)


def on_sites(sites: Sequence[int]) -> Query:
    return Query.term_set_query(SCHEMA, "site", sites)


def phrase(field: str, tokens: Sequence[str], slop: int = 0) -> Query:
    # Tantivy panics at a phrase of one word.
    if len(tokens) == 1:
        return Query.term_query(SCHEMA, field, tokens[0], "freq")
    return Query.phrase_query(SCHEMA, field, list(tokens), slop)


class Translator:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        # Tantivy's rarities count the older copies of pages, until a merge drops them. `num_docs` does not.
        self.documents = sum(searcher.doc_freq("listing", value) for value in (0, 1))
        self.query = cache(self._query)
        self._clauses = cache(self._clauses_of)

    def _query(self, condition: Condition) -> Query:
        match condition:
            case conditions.Phrase(field, tokens, slop):
                return phrase(field, tokens, slop)
            case conditions.AnyOf(options):
                return any_of(map(self.query, options))
            case conditions.AllOf(needed, without):
                return all_of(map(self.query, needed), map(self.query, without))
            case conditions.Value(field, value):
                return Query.term_query(SCHEMA, field, value, "basic")
            case conditions.AnyValue(field, values):
                return Query.term_set_query(SCHEMA, field, values)
            case conditions.Between(field, lowest, highest):
                return Query.range_query(SCHEMA, field, FieldType.Integer, lowest, highest)
            case conditions.Run(field, choices):
                return Query.regex_phrase_query(SCHEMA, field, [f"[{chars}]" for chars in choices])
            case conditions.Native():
                native: Query = condition.query
                return native
        return Query.all_query()

    def scored(self, matches: Query, scoring: Scoring) -> Query:
        """It leaves out the priors."""

        def summed(pages: Query) -> Query:
            return Query.boolean_query([(Occur.Must, Query.const_score_query(pages, 0)), *self._clauses(scoring)])

        weights = scoring.site_weights
        if not weights:
            return summed(matches)
        groups = [summed(all_of([matches], without=[on_sites(list(weights))]))]
        for weight in set(weights.values()):
            sites = on_sites([site for site in weights if weights[site] == weight])
            groups.append(Query.boost_query(summed(all_of([matches, sites])), weight))
        return any_of(groups)

    def _clauses_of(self, scoring: Scoring) -> list[tuple[Occur, Query]]:
        return [(Occur.Should, self._score(score)) for score in scoring.scores]

    def _score(self, score: Score) -> Query:
        match score:
            case Flat(matches, weight):
                return Query.const_score_query(self.query(matches), weight)
            case Frequency(words, weight):
                counts = (self._searcher.doc_freq(words.field, token) for token in words.tokens)
                # Tantivy multiplies by this, and cannot be told not to.
                rarity = sum(parts.rarity(count, self.documents) for count in counts)
                return Query.boost_query(self.query(words), weight / rarity)
            case BestOf(scores, others_share):
                return Query.disjunction_max_query([self._score(each) for each in scores], others_share)
