"""Which of the pages that have only a part of a query are worth showing. Every back end asks here."""

from collections.abc import Mapping
from itertools import groupby

from search.query.parts import SHARES, Kind, Part

# Only this many pages, those with most of the query, are compared. Of those that pass, this many are shown.
MOST_COMPARED = 500
MOST = 100
# A page with no more than this share of the query is a weak match.
WEAK_SHARE = 0.5
# This is added to the share of a page that has every word of a run of Chinese, so that it is never weak.
WITH_EVERY_WORD = WEAK_SHARE
# Weak matches are shown only while that leaves the list no longer than this.
FEW = 30
# Beside anything better, one that has less than this share, and only in a common word, is not shown at all.
TRIVIAL_SHARE = 0.4
TRIVIAL_WEIGHT = 1.2
# A single character tells nothing unless it is this rare, which is on about one page in twenty.
TELLING_CHARACTER = 3.0


def weight(part: Part, rarity: float) -> float:
    """How much the part tells. On a small site every word is common, so none counts for less than 1."""
    return SHARES[part.kind] * max(rarity, 1)


def is_telling(part: Part, rarity: float) -> bool:
    """Whether a page that has this part alone can match."""
    return part.kind in (Kind.WORD, Kind.PAIR) or (part.kind == Kind.CHARACTER and rarity >= TELLING_CHARACTER)


def choose(shares: Mapping[int, float], query_weight: float, whole_matches: int) -> list[int]:
    """`shares` has, by page id, how much of the query each page has. Equal pages are taken or left together."""
    chosen: list[int] = []
    best_first = sorted(shares, key=shares.__getitem__, reverse=True)
    for share, equals in groupby(best_first, key=lambda page: round(shares[page], 3)):
        pages = list(equals)
        listed = whole_matches + len(chosen)
        is_flood = share <= WEAK_SHARE and listed + len(pages) > FEW
        is_trivial = share < TRIVIAL_SHARE and share * query_weight < TRIVIAL_WEIGHT
        if listed and (is_flood or is_trivial):
            break
        chosen += pages
    return chosen
