"""Which pages match a query, wholly or in part. Their order is `ranking`'s concern."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, partial

from tantivy import Occur, Query, Searcher

from search.backends.tantivy import wildcards
from search.backends.tantivy.documents import SCHEMA
from search.query import analysis, cost, syntax
from search.query.syntax import Term

FIELDS = ("title", "content", "menus")


def any_of(queries: Iterable[Query], least: int = 1) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries], least)


def all_of(queries: Iterable[Query], without: Iterable[Query] = ()) -> Query:
    return Query.boolean_query([*((Occur.Must, q) for q in queries), *((Occur.MustNot, q) for q in without)])


def phrase(field: str, tokens: Sequence[str], slop: int = 0) -> Query:
    # Tantivy panics at a phrase of one word.
    if len(tokens) == 1:
        return Query.term_query(SCHEMA, field, tokens[0], "freq")
    return Query.phrase_query(SCHEMA, field, list(tokens), slop)


def pairs(tokens: Sequence[str]) -> list[tuple[str, str]]:
    return list(dict.fromkeys(zip(tokens, tokens[1:], strict=False)))


class Matcher:
    def __init__(self, searcher: Searcher, query: syntax.Query) -> None:
        cost.check_query(query)
        self.searcher = searcher
        self.query = query
        self.forms = cache(self._forms)
        self._wildcard = cache(partial(wildcards.matching, searcher))

    def _forms(self, term: Term) -> list[tuple[str, ...]]:
        """The term, then those of its inflections that some page has. In a compound, the last word inflects."""
        if term.quoted or term.open_start or term.open_end or term.field not in ("", "title"):
            return [term.tokens]
        *head, last = term.tokens
        known = (word for word in analysis.inflections(last) if any(self.searcher.doc_freq(f, word) for f in FIELDS))
        return [term.tokens, *((*head, word) for word in known)]

    def whole(self) -> Query:
        return self._with([any_of(map(self.term, choice)) for choice in dict.fromkeys(map(tuple, self.query.wanted))])

    def most(self) -> Query | None:
        """Half of the plain words and a third of the pairs of Chinese characters, with all that is not plain."""
        needed, loose, least = [], [], 0.0
        for choice in dict.fromkeys(map(tuple, self.query.wanted)):
            term = choice[0]
            if not all(each.is_plain for each in choice):
                needed.append(any_of(map(self.term, choice)))
            elif len(choice) == 1 and term.is_run and len(term.tokens) > 2:
                loose += [self.term(Term(pair)) for pair in pairs(term.tokens)]
                least += len(pairs(term.tokens)) / 3
            elif len(choice) == 1 and not term.is_run and len(term.tokens) > 1:
                loose.append(
                    all_of(self.term(Term((word,))) for word in term.tokens if word.islower() or word.isdigit())
                )
                least += 0.5
            else:
                loose.append(any_of(map(self.term, choice)))
                least += 0.5
        if not loose or (
            len(loose) == 1 and all(len(t.tokens) == 1 or t.is_run for t in self.query.terms if t.is_plain)
        ):
            return None
        return self._with([*needed, any_of(loose, math.ceil(least - 0.01))])

    def _with(self, needed: list[Query]) -> Query:
        return all_of(needed, map(self.term, self.query.unwanted))

    def term(self, term: Term) -> Query:
        if term.field == "symbol":
            return phrase("extras", term.tokens)
        if term.field == "site":
            host, slash, path = term.tokens[0].partition("/")
            on_host = Query.term_query(SCHEMA, "host", host, "basic")
            return (
                all_of([on_host, phrase("url", analysis.tokens(term.tokens[0]))]) if analysis.tokens(path) else on_host
            )
        fields = [term.field] if term.field else [*FIELDS]
        if term.open_start or term.open_end:
            return self._wildcard(term, tuple(fields))
        if len(term.tokens) == 1 and term.is_plain and not term.is_run:
            fields.append("extras")
        return any_of(phrase(field, form) for form in self.forms(term) for field in fields)
