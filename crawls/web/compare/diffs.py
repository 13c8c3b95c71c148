"""What changed in a text: by character in Chinese, by word elsewhere. It takes time in proportion to the text.

difflib takes the square of the length or more, so it only ever sees short stretches. A long text is first cut at
the places that occur just once in each version, as in a patience diff.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

from crawls.web.read.text import UNSPACED

_TOKEN = re.compile(rf"[^\W{UNSPACED}]+|\s|.")
# The most lines or tokens of each version that difflib compares at once.
WINDOW = 100
# Runs of four are tried before single items, because a single one can be unique in both versions by chance.
_ANCHOR_LENGTHS = (4, 1)

# "same", "del" or "ins", and the text.
Piece = tuple[str, str]
# The places of one item in the old and in the new version.
_Pair = tuple[int, int]


def compare(old: str, new: str) -> list[list[Piece]]:
    """The changed passages, each with a line before and after it."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    return [
        [piece for _, a, b, c, d in group for piece in _within("".join(before[a:b]), "".join(after[c:d]))]
        for group in _Matcher(before, after).get_grouped_opcodes(1)
    ]


def _within(old: str, new: str) -> list[Piece]:
    if old == new:
        return [("same", old)]
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    pieces = []
    for tag, a, b, c, d in _Matcher(before, after).get_opcodes():
        gone, come = "".join(before[a:b]), "".join(after[c:d])
        pieces += [("same", gone)] if tag == "equal" else [("del", gone), ("ins", come)]
    return [piece for piece in pieces if piece[1]]


class _Matcher(SequenceMatcher[str]):
    """difflib's way of listing changes, over the matches that `_pairs` finds."""

    def __init__(self, before: Sequence[str], after: Sequence[str]) -> None:
        super().__init__(None, before, after)
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        blocks = [Match(0, 0, 0)]
        for a, b in _pairs(self._before, self._after, _ANCHOR_LENGTHS):
            last = blocks[-1]
            if (a, b) == (last.a + last.size, last.b + last.size):
                blocks[-1] = Match(last.a, last.b, last.size + 1)
            else:
                blocks.append(Match(a, b, 1))
        return [*blocks, Match(len(self._before), len(self._after), 0)]


def _pairs(before: Sequence[str], after: Sequence[str], anchor_lengths: Sequence[int]) -> Iterator[_Pair]:
    """The items that stay, in order."""
    if not anchor_lengths or max(len(before), len(after)) <= WINDOW:
        yield from _nearby_pairs(before, after)
        return
    a, b, end = 0, 0, (len(before), len(after))
    for anchor in [*_anchors(before, after, anchor_lengths[0]), end]:
        between = _pairs(before[a : anchor[0]], after[b : anchor[1]], anchor_lengths[1:])
        yield from ((a + i, b + j) for i, j in between)
        if anchor != end:
            yield anchor
        a, b = anchor[0] + 1, anchor[1] + 1


def _anchors(before: Sequence[str], after: Sequence[str], length: int) -> list[_Pair]:
    """Where runs of this length start that each version has once: as many as stand in the same order in both."""
    in_after = _unique_runs(after, length)
    pairs = [(a, in_after[run]) for run, a in _unique_runs(before, length).items() if run in in_after]
    # For each length, the ordered chain of that length that ends soonest in the new version.
    ends: list[_Pair] = []
    previous: dict[_Pair, _Pair | None] = {}
    for pair in pairs:
        place = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[place - 1] if place else None
        ends[place : place + 1] = [pair]
    chain = []
    link = ends[-1] if ends else None
    while link:
        chain.append(link)
        link = previous[link]
    return chain[::-1]


def _unique_runs(items: Sequence[str], length: int) -> dict[tuple[str, ...], int]:
    runs = list(zip(*(items[start:] for start in range(length)), strict=False))
    counts = Counter(runs)
    return {run: place for place, run in enumerate(runs) if counts[run] == 1}


def _nearby_pairs(before: Sequence[str], after: Sequence[str]) -> Iterator[_Pair]:
    """Goes through both versions with a window. Each step takes it at least half a window on."""
    a, b = 0, 0
    while a < len(before) and b < len(after):
        if before[a] == after[b]:
            yield a, b
            a, b = a + 1, b + 1
            continue
        # Spaces are everywhere, so in a long stretch, matching by them is slow and leads astray.
        is_junk = str.isspace if max(len(before), len(after)) > WINDOW else None
        matcher = SequenceMatcher(is_junk, before[a : a + WINDOW], after[b : b + WINDOW], autojunk=False)
        found = [(i + n, j + n) for i, j, size in matcher.get_matching_blocks() for n in range(size)]
        yield from ((a + i, b + j) for i, j in found)
        last = found[-1] if found else (-1, -1)
        skipped = max(0, WINDOW // 2 - max(last))
        a, b = a + last[0] + 1 + skipped, b + last[1] + 1 + skipped
