"""The order of the first results, from what is too costly to know of every match: sections, names and dates.

The index may be a moment behind. So whatever must follow the database at once belongs here, and not in a back end.
"""

import re
from collections.abc import Callable, Sequence
from datetime import date
from difflib import SequenceMatcher
from typing import Any

from search.backends.base import Group
from search.backends.document import is_folder_listing, is_home
from search.matches import Match
from search.query import headings
from search.query.folding import fold
from search.query.syntax import Query
from search.sections import Finder

# So many results are put in order here, whichever of them are asked for, so that pages of results never overlap.
WINDOW = 20

# These are on the scale of the back end's scores, where having all of the query gives about 5.
NAME = 3.0
CALLED_JUST_SO = 1.0
ONE_PASSAGE = 1.0
HEADING = 1.2
# A page of this many bytes gets half of SHORT. It has fewer chances to have the words by accident.
SHORT = 1.0
_SHORT_BYTES = 1500
NAMED_YEAR = 3.0

# Shares of the better score at which two answers are near-equal: any two, and two whose headlines are alike.
_NEAR_EQUAL = 0.98
_NEAR_EQUAL_IN_A_SERIES = 0.75
_ALIKE = 0.6
_LONGEST_NAME = 150
_NUMBERS = re.compile(r"[\d\W_]+")


def rerank(matches: Sequence[Match], query: Query, finder: Finder, query_weight: float) -> list[Match]:
    """`matches` are the first WINDOW of a search by relevance."""
    pinned = sorted(
        (each for each in matches if each.hit.group == Group.PINNED), key=lambda each: query.pinned.index(each.pk)
    )
    others = [match for match in matches if match.hit.group != Group.PINNED]
    return pinned + (_by_merit(others, query, finder, query_weight) if query_weight else others)


def _by_merit(matches: Sequence[Match], query: Query, finder: Finder, query_weight: float) -> list[Match]:
    years = {int(token) for term in query.terms for token in term.tokens if headings.YEAR.fullmatch(token)}
    # The back end has weighed its own score by the site.
    bonuses = {match.pk: _bonus(match, finder, years) * query.site_weights.get(match.site, 1) for match in matches}
    scores = {match.pk: match.hit.score / query_weight + bonuses[match.pk] for match in matches}
    groups = {match.pk: _group(match, finder) for match in matches}
    ordered = sorted(matches, key=lambda match: (groups[match.pk], -scores[match.pk]))
    if years:
        return ordered

    def are_near_equal(better: Match, other: Match) -> bool:
        if groups[better.pk] != groups[other.pk] or better.hit.is_partial != other.hit.is_partial:
            return False
        if finder.is_the_query(better.headline) and not finder.is_the_query(other.headline):
            return False
        least = _NEAR_EQUAL_IN_A_SERIES if _are_a_series(better, other, finder) else _NEAR_EQUAL
        return scores[other.pk] >= least * scores[better.pk]

    return _newest_first(ordered, are_near_equal)


def _group(match: Match, finder: Finder) -> Group:
    """A page that links call just what was typed is an answer, even if its own text lacks the words."""
    return Group.BEST if any(map(finder.is_the_query, match.link_texts)) else match.hit.group


def _bonus(match: Match, finder: Finder, years: set[int]) -> float:
    size = len(match.text[: 100 * _SHORT_BYTES].encode(errors="replace"))
    bonus = ONE_PASSAGE * match.best.share + HEADING * match.best.heading + SHORT / (1 + size / _SHORT_BYTES)
    if is_folder_listing(match.title):
        return bonus
    names = [headings.without_number(match.headline[:_LONGEST_NAME]), match.title[:_LONGEST_NAME], *match.link_texts]
    if is_home(match.url, match.title):
        names += headings.parts_of_title(match.title[:_LONGEST_NAME])[:1]
    bonus += NAME * max(map(finder.fit, names)) ** 2 + CALLED_JUST_SO * any(map(finder.is_the_query, names))
    if years.isdisjoint(_years(match)):
        return bonus
    has_only_the_year = match.hit.is_partial and match.best.share <= finder.share_in(" ".join(map(str, years))) + 0.01
    return bonus - NAMED_YEAR if has_only_the_year else bonus + NAMED_YEAR


def _years(match: Match) -> list[int]:
    """Those that it is about. A notice for 2027 may be published in 2026."""
    named = [int(year) for year in headings.YEAR.findall(fold(match.headline[:_LONGEST_NAME]))]
    return named or ([match.published.year] if match.published else [])


def _are_a_series(one: Match, other: Match, finder: Finder) -> bool:
    """Whether they are the same notice, given again. From one year to the next, its wording may change a little."""
    share = finder.share_in(one.headline)
    if abs(share - finder.share_in(other.headline)) > 0.01:
        return False
    wording, other_wording = (_NUMBERS.sub("", fold(each.headline[:_LONGEST_NAME])) for each in (one, other))
    if wording == other_wording:
        return True
    is_from_another_year = _years(one) != _years(other)
    return is_from_another_year and share > 0 and SequenceMatcher(None, wording, other_wording).ratio() >= _ALIKE


def _newest_first(ordered: list[Match], are_near_equal: Callable[[Match, Match], bool]) -> list[Match]:
    """Near-equal answers swap places among themselves. One with no date stays where it is."""

    def age(match: Match) -> Any:
        return max(_years(match)), match.published or date.min

    result = list(ordered)
    waiting = [place for place, match in enumerate(ordered) if _years(match)]
    while waiting:
        first, *rest = waiting
        places = [first, *(place for place in rest if are_near_equal(ordered[first], ordered[place]))]
        newest_first = sorted((ordered[place] for place in places), key=age, reverse=True)
        for place, match in zip(places, newest_first, strict=True):
            result[place] = match
        waiting = [place for place in rest if place not in places]
    return result
