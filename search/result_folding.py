"""Folding the results that would crowd a list: near-copies, and pages that match only outside their articles."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from search.backends import fingerprints
from search.backends.base import Hits

# Near-copies are looked for among this many of the best matches.
WINDOW = 500
LEAST_RESEMBLANCE = 0.7


class Listed(NamedTuple):
    # With the counts of the list as it is shown.
    hits: Hits
    # The same counts with nothing folded.
    total: int
    whole: int
    # By a result's page id, the ids of its near-copies.
    copies: dict[int, list[int]]
    # How many pages that match only outside their articles were left out.
    outside_article: int


def unfolded(hits: Hits) -> Listed:
    return Listed(hits, hits.total, hits.whole, {}, 0)


def fold(find: Callable[[int, int], Hits], start: int, end: int) -> Listed:
    """The places from `start` up to `end` in the folded list. `find` asks the back end for a range, for folding."""
    best = find(0, WINDOW)
    standing_for_the_rest = 1 if best.outside_article and best.outside_article == best.whole else 0
    copies: dict[int, list[int]] = {}
    # A whole match is never folded under a partial one.
    for is_partial in (False, True):
        copies |= _group({pk: hit.fingerprint for pk, hit in best.by_id.items() if hit.is_partial == is_partial})
    hidden = len(best.ids) - len(copies)
    whole_copies = sum(len(ids) for pk, ids in copies.items() if not best.by_id[pk].is_partial)
    listed = [pk for pk in best.ids if pk in copies]
    by_id = {pk: best.by_id[pk] for pk in listed[start:end]}
    if end > len(listed) and len(best.ids) == WINDOW:
        by_id |= find(max(start, len(listed)) + hidden, end + hidden).by_id
    left_out = best.outside_article - standing_for_the_rest
    hits = replace(
        best,
        total=best.total - left_out - hidden,
        whole=best.whole - left_out - whole_copies,
        outside_article=standing_for_the_rest,
        ids=list(by_id),
        by_id=by_id,
    )
    return Listed(hits, best.total, best.whole, copies, left_out)


def _group(packed: dict[int, bytes]) -> dict[int, list[int]]:
    """In their order, the pages that are no near-copy of a better one, each with its copies."""
    copies: dict[int, list[int]] = {}
    sketches: dict[int, frozenset[int]] = {}
    having: dict[int, list[int]] = defaultdict(list)
    for page_id, fingerprint in packed.items():
        sketch = fingerprints.unpack(fingerprint)
        # Near-copies all but always share one of their lowest hashes, which saves comparing every pair.
        lowest = sorted(sketch)[:4]
        candidates = dict.fromkeys(other for each in lowest for other in having[each][:20])
        alike = (
            other for other in candidates if fingerprints.resemblance(sketch, sketches[other]) >= LEAST_RESEMBLANCE
        )
        if original := next(alike, None):
            copies[original].append(page_id)
            continue
        copies[page_id] = []
        sketches[page_id] = sketch
        for each in lowest:
            having[each].append(page_id)
    return copies
