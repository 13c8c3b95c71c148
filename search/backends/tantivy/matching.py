"""Which pages match a query, wholly or in part. Their order is `ranking`'s concern."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, partial

from tantivy import Occur, Query, Searcher

from search.backends.tantivy import wildcards
from search.backends.tantivy.documents import SCHEMA
from search.query import analysis, cost, syntax
from search.query.syntax import Term

# Where a word with no operator is looked for.
FIELDS: tuple[str, ...] = ("title", "content", "menus")
_EXTRAS = ("extras", "menu_extras")


def any_of(queries: Iterable[Query], least: int = 1) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries], least)


def all_of(queries: Iterable[Query], without: Iterable[Query] = ()) -> Query:
    wanted = [(Occur.Must, query) for query in queries]
    unwanted = [(Occur.MustNot, query) for query in without]
    return Query.boolean_query(wanted + unwanted)


def has_value(field: str, value: str | int) -> Query:
    return Query.term_query(SCHEMA, field, value, "basic")


def phrase(field: str, tokens: Sequence[str], slop: int = 0) -> Query:
    # Tantivy panics at a phrase of one word.
    if len(tokens) == 1:
        return Query.term_query(SCHEMA, field, tokens[0], "freq")
    return Query.phrase_query(SCHEMA, field, list(tokens), slop)


def pairs(tokens: Sequence[str]) -> list[tuple[str, str]]:
    """Each token with the next, without repeats."""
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
        if term.quoted or term.is_wildcard or not term.operator.inflects:
            return [term.tokens]
        *head, last = term.tokens
        inflected = [(*head, word) for word in analysis.inflections(last) if self._is_on_some_page(word)]
        return [term.tokens, *inflected]

    def _is_on_some_page(self, word: str) -> bool:
        return any(self.searcher.doc_freq(field, word) for field in FIELDS)

    def whole(self) -> Query:
        return self._without_unwanted([self._any_term(choice) for choice in self._choices()])

    def most(self) -> Query | None:
        """Half of the plain words and a third of the pairs of Chinese characters, with all that is not plain.

        None if the query has no parts that a page could do without.
        """
        needed: list[Query] = []
        optional: list[Query] = []
        least = 0.0
        for choice in self._choices():
            if all(term.is_plain for term in choice):
                parts, parts_needed = self._parts(choice)
                optional += parts
                least += parts_needed
            else:
                needed.append(self._any_term(choice))
        has_compound = any(len(term.tokens) > 1 and not term.is_run for term in self.query.terms if term.is_plain)
        if not optional or (len(optional) == 1 and not has_compound):
            return None
        # Thirds do not add up exactly.
        enough = any_of(optional, math.ceil(least - 0.01))
        return self._without_unwanted([*needed, enough])

    def _parts(self, choice: Sequence[Term]) -> tuple[list[Query], float]:
        """The parts of a plain choice, and what they add to the number of parts that a partial match must have."""
        term, *alternatives = choice
        if not alternatives and term.is_run and len(term.tokens) > 2:
            parts = [self.term(Term(pair)) for pair in pairs(term.tokens)]
            return parts, len(parts) / 3
        if not alternatives and not term.is_run and len(term.tokens) > 1:
            # The words of a compound may stand apart. Its upper-case markers are left out.
            words = [word for word in term.tokens if word.islower() or word.isdigit()]
            return [all_of(self.term(Term((word,))) for word in words)], 0.5
        return [self._any_term(choice)], 0.5

    def _choices(self) -> list[tuple[Term, ...]]:
        """What the query wants, without repeats."""
        return list(dict.fromkeys(map(tuple, self.query.wanted)))

    def _any_term(self, choice: Sequence[Term]) -> Query:
        return any_of(map(self.term, choice))

    def _without_unwanted(self, needed: list[Query]) -> Query:
        return all_of(needed, without=map(self.term, self.query.unwanted))

    def term(self, term: Term) -> Query:
        operator = term.operator
        if term.field == syntax.SYMBOL:
            return any_of(phrase(field, term.tokens) for field in _EXTRAS)
        if term.field == "site":
            return _at_address(term.tokens[0])
        if operator.to_value:
            return has_value(operator.field, term.tokens[0])
        return self._in_fields(term, (operator.field,) if operator.field else FIELDS, _EXTRAS)

    def in_article(self) -> Query | None:
        """The pages with at least one of the query's words in their articles. None if that is not asked of any."""
        words = [term for term in self.query.terms if not term.field]
        names_a_place = any(term.operator.ranks for term in self.query.terms if term.field)
        # Looking for these once more would cost as much as the whole search.
        is_costly = any(term.open_start or (term.open_end and len(term.tokens) > 1) for term in words)
        if not words or names_a_place or is_costly:
            return None
        return any_of(self._in_fields(term, ("headline", "content"), ("extras",)) for term in dict.fromkeys(words))

    def in_headline(self) -> Query:
        """The pages whose headlines have all of the query's plain words."""
        choices = [choice for choice in self._choices() if not any(term.field or term.is_wildcard for term in choice)]
        if not choices:
            return Query.all_query()
        return all_of(any_of(self._in_fields(term, ("headline",), ()) for term in choice) for choice in choices)

    def _in_fields(self, term: Term, fields: tuple[str, ...], extras: tuple[str, ...]) -> Query:
        if term.is_wildcard:
            return self._wildcard(term, fields)
        if len(term.tokens) == 1 and term.is_plain and not term.is_run:
            # It may be a part of a word, as "element" is of getElementById.
            fields = (*fields, *extras)
        return any_of(phrase(field, form) for form in self.forms(term) for field in fields)


def _at_address(address: str) -> Query:
    host, _slash, path = address.partition("/")
    on_host = has_value("host", host)
    if not analysis.tokens(path):
        return on_host
    return all_of([on_host, phrase("url", analysis.tokens(address))])
