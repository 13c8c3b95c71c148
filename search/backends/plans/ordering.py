"""The best of the pages that match. Of very many, only the most promising are scored in full.

Most of a full score's cost is reading where the words stand in long fields. A rough score does without that.
"""

from collections.abc import Iterator
from dataclasses import replace

from search.backends.plans.conditions import (
    AnyOf,
    BestOf,
    Condition,
    Flat,
    Frequency,
    Phrase,
    Score,
    Scoring,
    with_ids,
)
from search.backends.plans.snapshot import Found, Snapshot

# From this many matches on, a search spares work that cannot matter much among them.
VERY_MANY = 20_000
SCORED_IN_FULL = 1000

_LONG_FIELDS = ("content", "menus")


def top_of_very_many(
    index: Snapshot, matches: Condition, scoring: Scoring, start: int, end: int, with_fingerprints: bool
) -> tuple[list[Found], int]:
    """As `Snapshot.top`. Those that are not scored in full come after, in their rough order."""
    rough = replace(scoring, scores=list(_rough(scoring.scores)))
    if not rough.scores or end <= start:
        return index.top(matches, scoring, start, end, with_fingerprints)
    promising, count = index.top(matches, rough, 0, SCORED_IN_FULL)
    in_full = with_ids(each.page_id for each in promising)
    found, _count = index.top(in_full, scoring, start, min(end, SCORED_IN_FULL), with_fingerprints)
    if end > SCORED_IN_FULL:
        found += index.top(matches, rough, max(start, SCORED_IN_FULL), end, with_fingerprints)[0]
    return found, count


def _rough(scores: list[Score]) -> Iterator[Score]:
    for score in scores:
        match score:
            case Frequency(phrase) if phrase.field not in _LONG_FIELDS or len(phrase.tokens) == 1:
                yield score
            # Nearly all of the matches get the flat scores for a long field, so those tell little.
            case Flat(matches) if not _reads_a_long_field(matches):
                yield score
            case BestOf(options) if kept := list(_rough(options)):
                yield replace(score, scores=kept)


def _reads_a_long_field(condition: Condition) -> bool:
    if isinstance(condition, AnyOf):
        return any(map(_reads_a_long_field, condition.options))
    return isinstance(condition, Phrase) and condition.field in _LONG_FIELDS
