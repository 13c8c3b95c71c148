"""Which pages match a query, wholly or in part. Their order is `ranking`'s concern."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from search.backends import partial_matches
from search.backends.plans.conditions import (
    BestOf,
    Condition,
    Everything,
    Flat,
    Phrase,
    Score,
    Scoring,
    Value,
    all_of,
    any_of,
    on_sites,
)
from search.backends.plans.fields import EXTRAS, SEARCHED
from search.backends.plans.snapshot import Snapshot
from search.query import analysis, cost, parts, syntax
from search.query.parts import Part
from search.query.syntax import Term

_ARTICLE = ("headline", "content")
_ARTICLE_EXTRAS = ("extras",)
# What a part of the query counts towards a partial match, if the page has it only outside its article.
_OUTSIDE_ARTICLE = 0.3


class Matcher:
    def __init__(self, index: Snapshot, query: syntax.Query, sites: Sequence[int] | None = None) -> None:
        """Only the pages of `sites` say how rare a word is, so that the order tells nothing of other pages' words."""
        cost.check_query(query)
        self.index = index
        self.query = query
        self.forms = cache(self._forms)
        self.named_or_in_article = cache(self._named_or_in_article)
        self.visible = Everything() if sites is None else on_sites(sites)
        self._wildcard = cache(index.wildcard)
        index.expect(self._likely_words())

    def _likely_words(self) -> Iterator[str]:
        for term in (*self.query.terms, *self.query.unwanted):
            yield from (*term.tokens, analysis.joined_form(term.tokens))
            yield from (word for token in term.tokens for word in analysis.inflections(token, loose=True))
        for *_start, end in (other for others in self.query.synonyms.values() for other in others):
            yield from (end, *analysis.inflections(end))

    def _forms(self, term: Term) -> list[tuple[str, ...]]:
        """The term, then those of its other forms that some page has. In a compound, the last word inflects."""
        if term.quoted or term.is_wildcard or not term.operator.inflects:
            return [term.tokens]
        *head, last = term.tokens
        others = [(*head, word) for word in analysis.inflections(last, term.loose)]
        # -U.S. must not leave out the pages that say "us".
        if term not in self.query.unwanted and (joined := analysis.joined_form(term.tokens)):
            others.append((joined,))
        for *start, end in self.query.synonyms.get(term.tokens, ()) if term not in self.query.unwanted else ():
            others += [(*start, word) for word in (end, *analysis.inflections(end))]
        return [term.tokens, *(form for form in others if self._is_on_some_page(form[-1]))]

    def _is_on_some_page(self, word: str) -> bool:
        return any(self.index.documents_with(field, word) for field in SEARCHED)

    @cached_property
    def rarities(self) -> dict[Part, float]:
        """The query's parts, each with how rare it is among articles and titles. A site's name is in every title."""
        every = parts.of(self.query)
        pages, *having = self.index.counts([self.visible, *(self._having(part.term) for part in every)])
        return {part: parts.rarity(count, pages) for part, count in zip(every, having, strict=True)}

    def _having(self, term: Term) -> Condition:
        having = [self.named_or_in_article(term)]
        if term.is_plain and not term.unfinished:
            having.append(Phrase("title", term.tokens))
        return all_of([any_of(having), self.visible])

    @cached_property
    def weights(self) -> dict[Part, float]:
        return {part: partial_matches.weight(part, rarity) for part, rarity in self.rarities.items()}

    def whole(self) -> Condition:
        return self._without_unwanted([self._any_term(choice) for choice in self._choices()])

    def whole_in_article(self) -> Condition:
        return self._without_unwanted([any_of(map(self._in_own_text, choice)) for choice in self._choices()])

    def most(self) -> Condition | None:
        """The pages with some telling part of the query, and all that is not plain. None if it has no plain word."""
        if not any(all(term.is_plain for term in choice) for choice in self._choices()):
            return None
        telling = [
            any_of([self.term(part.term), self._in_fields(part.term, ("names",), ())])
            for part, rarity in self.rarities.items()
            if partial_matches.is_telling(part, rarity) and part.term.field != "url"
        ]
        # The words of a compound may stand apart.
        compounds = (parts.pieces(term) for term in self.query.terms if term.is_plain and not term.is_run)
        telling += [all_of(map(self.term, pieces)) for pieces in compounds if pieces]
        return all_of([self.exact_parts(), any_of(telling)])

    def exact_parts(self) -> Condition:
        """What even a partial match must keep to: phrases, operators, wildcards and exclusions."""
        exact = [choice for choice in self._choices() if not all(term.is_plain for term in choice)]
        return self._without_unwanted([self._any_term(choice) for choice in exact] or [Everything()])

    def share(self) -> Scoring:
        """It scores each page by the share of the query's weight that the page has."""
        scores: list[Score] = []
        for part, weight in self.weights.items():
            share = weight / sum(self.weights.values())
            inside = Flat(self.named_or_in_article(part.term), share)
            anywhere = Flat(self.term(part.term), share * _OUTSIDE_ARTICLE)
            scores.append(BestOf([inside, anywhere]))
        if any(term.is_run for term in self.query.terms):
            has_every_word = all_of(map(self._any_term, parts.as_if_spaced(self.query)))
            scores.append(Flat(has_every_word, partial_matches.WITH_EVERY_WORD))
        return Scoring(scores)

    def _choices(self) -> list[tuple[Term, ...]]:
        """What the query wants, without repeats."""
        return list(dict.fromkeys(map(tuple, self.query.wanted)))

    def _any_term(self, choice: Sequence[Term]) -> Condition:
        return any_of(map(self.term, choice))

    def _without_unwanted(self, needed: list[Condition]) -> Condition:
        return all_of(needed, without=map(self.excluded_by, self.query.unwanted))

    def excluded_by(self, term: Term) -> Condition:
        """A word in a menu must not leave out the whole site."""
        return self._in_own_text(term)

    def _in_own_text(self, term: Term) -> Condition:
        return self.term(term) if term.field else self._in_fields(term, _ARTICLE, _ARTICLE_EXTRAS)

    def term(self, term: Term) -> Condition:
        operator = term.operator
        if term.field == syntax.SYMBOL:
            return any_of(Phrase(field, term.tokens) for field in EXTRAS)
        if term.field == "site":
            return _at_address(term.tokens[0])
        if operator.to_value:
            return Value(operator.field, term.tokens[0])
        return self._in_fields(term, (operator.field,) if operator.field else SEARCHED, EXTRAS)

    def _named_or_in_article(self, term: Term) -> Condition:
        if term.field or _is_costly(term):
            return self.term(term)
        return self._in_fields(term, (*_ARTICLE, "names"), _ARTICLE_EXTRAS)

    def in_article(self) -> Condition | None:
        """The pages with at least one of the query's words in their articles. None if that is not asked of any."""
        words = [term for term in self.query.terms if not term.field]
        names_a_place = any(term.operator.ranks for term in self.query.terms if term.field)
        if not words or names_a_place or any(map(_is_costly, words)):
            return None
        return any_of(map(self.named_or_in_article, dict.fromkeys(words)))

    def in_headline(self) -> Condition:
        """The pages whose headlines or other names have all of the query's plain words."""
        choices = [choice for choice in self._choices() if not any(term.field or term.is_wildcard for term in choice)]
        if not choices:
            return Everything()
        names = ("headline", "names")
        return all_of(any_of(self._in_fields(term, names, ()) for term in choice) for choice in choices)

    def _in_fields(self, term: Term, fields: tuple[str, ...], extras: tuple[str, ...]) -> Condition:
        if term.is_wildcard:
            return self._wildcard(term, fields)
        if len(term.tokens) == 1 and term.is_plain and not term.is_run:
            # It may be a part of a word, as "element" is of getElementById, or lack punctuation, as "wifi" does.
            fields = (*fields, *extras)
        begun = [self._wildcard(replace(term, open_end=True), fields)] if _can_go_on(term) else []
        phrases = (Phrase(field, form) for field in fields for form in fitting(self.forms(term), field))
        return any_of([*begun, *phrases])


def fitting(forms: Sequence[tuple[str, ...]], field: str) -> list[tuple[str, ...]]:
    """The extras have no positions, so they cannot be asked for a synonym of several words."""
    return [form for form in forms if len(form) == 1 or field not in EXTRAS]


def _can_go_on(term: Term) -> bool:
    return term.unfinished and len("".join(term.tokens)) <= cost.LONGEST_WILDCARD


def _is_costly(term: Term) -> bool:
    """Whether looking for it in other fields would cost as much as the whole search."""
    return term.open_start or (term.open_end and len(term.tokens) > 1)


def _at_address(address: str) -> Condition:
    host, _slash, path = address.partition("/")
    on_host = Value("host", host)
    if not analysis.tokens(path):
        return on_host
    return all_of([on_host, Phrase("url", analysis.tokens(address))])
