"""The site's word for a misspelt one."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA

from search.backends import configured
from search.query import questions
from search.query.syntax import Term

# Shorter words are one letter away from many others that are just as right.
_SURE_OF_ONE_TYPO_FROM = 5
_SURE_OF_TWO_TYPOS_FROM = 8
_TWO_TYPOS_FROM = 6
_MOST_PAGES_WITH_A_TYPO = 2
_TIMES_AS_COMMON = 20
_SHORTEST_HALF = 3
_SHORTEST_START = 4


class Mended(NamedTuple):
    word: str
    # Whether it is unlikely that what was typed is a word of its own.
    is_sure: bool
    # Whether it is more likely than not. Nearly any short word is one letter from another, as "fee" is from "free".
    is_likely: bool = True


def mend(word: str, sites: Sequence[int]) -> Mended | None:
    """For a word that no page has."""
    backend = configured.backend()
    similar = backend.similar_words(word, 2 if len(word) >= _TWO_TYPOS_FROM else 1, sites)

    def merit(other: str) -> tuple[int, bool, bool, int, str]:
        has_same_letters = set(other) == set(word)
        return -OSA.distance(word, other), has_same_letters, other[0] == word[0], similar[other], other

    telling = (other for other in similar if other.isalpha() and not questions.is_small(Term((other,))))
    closest = max((other for other in telling if other != word), key=merit, default="")
    if closest and OSA.distance(word, closest) == 1:
        is_sure = len(word) >= _SURE_OF_ONE_TYPO_FROM
        return Mended(closest, is_sure, is_likely=is_sure or set(closest) == set(word))
    if two_words := _with_a_space(word, sites):
        return Mended(two_words, True)
    if len(word) >= _SHORTEST_START and (longer := backend.words_starting(word, sites)):
        return Mended(max(sorted(longer), key=longer.__getitem__), False)
    return Mended(closest, len(word) >= _SURE_OF_TWO_TYPOS_FROM) if closest else None


def usual_spelling(word: str, sites: Sequence[int]) -> str:
    """For a word that some page has: one that is a typo away, and on far more pages. Empty if there is none."""
    backend = configured.backend()
    if len(word) < _SURE_OF_TWO_TYPOS_FROM:
        return ""
    pages = backend.count_pages([Term((word,))], sites)[0]
    if not 0 < pages <= _MOST_PAGES_WITH_A_TYPO:
        return ""
    similar = backend.similar_words(word, 1, sites)
    commonest = max(sorted(similar), key=similar.__getitem__, default="")
    return commonest if similar.get(commonest, 0) >= _TIMES_AS_COMMON * pages else ""


def _with_a_space(word: str, sites: Sequence[int]) -> str:
    places = range(_SHORTEST_HALF, len(word) - _SHORTEST_HALF + 1)
    halves = [(word[:place], word[place:]) for place in places]
    pages = configured.backend().count_pages([Term(each, quoted=True) for each in halves], sites)
    most, best = max(zip(pages, halves, strict=True), default=(0, ()))
    return " ".join(best) if most else ""
