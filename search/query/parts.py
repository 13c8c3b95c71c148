"""The parts of a query, by which a page is scored and may match it in part."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from search.query import analysis, questions
from search.query.syntax import Query, Term

# A pasted paragraph is ranked well enough by its start.
MOST_TOKENS = 40
# They join words, so a pair that has one is seldom a word itself.
_PARTICLES = frozenset("的了是在和与及")
_PARTICLE = re.compile(f"[{''.join(_PARTICLES)}]")


class Kind(Enum):
    # A term as it was typed, unless it is a run of Chinese.
    WORD = auto()
    # One word of a compound, such as "retry" of max_retry_count.
    PIECE = auto()
    # Chinese is taken by its characters and their pairs. That needs no dictionary, so no name or new word is missed.
    PAIR = auto()
    CHARACTER = auto()
    # Such as "the", or a pair with 的.
    SMALL = auto()


# How much of the query each kind stands for, beside a word that is as rare.
SHARES = {Kind.WORD: 1.0, Kind.PIECE: 0.3, Kind.PAIR: 0.5, Kind.CHARACTER: 0.5, Kind.SMALL: 0.1}


@dataclass(frozen=True)
class Part:
    term: Term
    kind: Kind


def of(query: Query) -> list[Part]:
    parts: dict[Term, Part] = {}
    has_a_subject = not all(map(questions.is_small, query.terms))
    for term in ranked_terms(query):
        for part in _of_run(term) if term.is_run else _of_word(term, has_a_subject):
            parts.setdefault(part.term, part)
    return list(parts.values())


def ranked_terms(query: Query) -> list[Term]:
    terms = []
    room = MOST_TOKENS
    for term in dict.fromkeys(query.terms):
        if term.operator.ranks and room > 0:
            terms.append(term)
            room -= len(term.tokens)
    return terms


def _of_word(term: Term, has_a_subject: bool) -> Iterator[Part]:
    is_small = has_a_subject and term.is_plain and not term.unfinished and questions.is_small(term)
    yield Part(replace(term, loose=term.is_plain), Kind.SMALL if is_small else Kind.WORD)
    yield from (Part(piece, Kind.PIECE) for piece in pieces(term))


def pieces(term: Term) -> list[Term]:
    """The words of a compound. C++ is none, since C is another thing."""
    if len(term.tokens) == 1 or term.tokens[-1] in analysis.SUFFIXES:
        return []
    return [Term((token,)) for token in dict.fromkeys(term.tokens[:MOST_TOKENS]) if not token.isupper()]


def _of_run(term: Term) -> Iterator[Part]:
    tokens = term.tokens[:MOST_TOKENS]
    stretches = (term.is_plain and questions.subjects(tokens)) or ["".join(tokens)]
    for stretch in stretches:
        if len(stretch) == 1 and stretch not in _PARTICLES:
            yield Part(Term((stretch,)), Kind.WORD)
            continue
        for pair in pairwise(stretch):
            is_small = len(stretch) > 2 and not _PARTICLES.isdisjoint(pair)
            yield Part(Term(pair), Kind.SMALL if is_small else Kind.PAIR)
        yield from (Part(Term((char,)), Kind.SMALL if char in _PARTICLES else Kind.CHARACTER) for char in stretch)


def as_if_spaced(query: Query) -> list[list[Term]]:
    """A page that has one term of each list has all of the query's words, such as 医院 and 简报 of 医院简报."""
    choices = []
    for term in ranked_terms(query):
        if not term.is_run or not term.is_plain:
            choices.append([term])
            continue
        stretches = questions.subjects(term.tokens[:MOST_TOKENS])
        for words in (words for stretch in stretches for words in _PARTICLE.split(stretch) if words):
            pairs = [Term(pair) for pair in pairwise(words)] or [Term((words,))]
            # Each character must be in a pair that the page has.
            choices += (pairs[max(0, place - 1) : place + 1] for place in range(len(words)))
    return choices


def rarity(pages_with_it: int, pages: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (max(pages - pages_with_it, 0) + 0.5) / (pages_with_it + 0.5))
