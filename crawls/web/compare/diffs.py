"""What changed in a text: by character in Chinese, by word elsewhere. It takes time in proportion to the text.

difflib takes the square of the length or more, so it only ever sees short stretches. A long text is first cut at
the places that occur just once in each version, as in a patience diff.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from operator import attrgetter
from typing import NamedTuple

from crawls.web.markup.text import UNSPACED

_TOKEN = re.compile(rf"[^\W{UNSPACED}]+|\s|.")
# The most lines or tokens of each version that difflib compares at once.
WINDOW = 100
# Runs of four are tried before single items, because a single one can be unique in both versions by chance.
_ANCHOR_LENGTHS = (4, 1)

# "same", "del" or "ins", and the text.
Piece = tuple[str, str]


class _Anchor(NamedTuple):
    """The places, in the old and in the new version, of something that each has once."""

    old: int
    new: int


def compare(old: str, new: str) -> list[list[Piece]]:
    """The changed passages, each with a line before and after it."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    passages = []
    for group in _Matcher(before, after).get_grouped_opcodes(1):
        pieces = []
        for _tag, old_start, old_end, new_start, new_end in group:
            pieces += _compare_tokens("".join(before[old_start:old_end]), "".join(after[new_start:new_end]))
        passages.append(pieces)
    return passages


def _compare_tokens(old: str, new: str) -> list[Piece]:
    if old == new:
        return [("same", old)]
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    pieces = []
    for tag, old_start, old_end, new_start, new_end in _Matcher(before, after).get_opcodes():
        old_text = "".join(before[old_start:old_end])
        new_text = "".join(after[new_start:new_end])
        if tag == "equal":
            pieces.append(("same", old_text))
        else:
            pieces += [("del", old_text), ("ins", new_text)]
    return [(kind, text) for kind, text in pieces if text]


class _Matcher(SequenceMatcher[str]):
    """difflib's way of listing changes, over the matches that `_matches` finds."""

    def __init__(self, before: Sequence[str], after: Sequence[str]) -> None:
        super().__init__(None, before, after)
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        blocks = [Match(0, 0, 0)]
        for old, new in _matches(self._before, self._after, _ANCHOR_LENGTHS):
            last = blocks[-1]
            continues_last = old == last.a + last.size and new == last.b + last.size
            if continues_last:
                blocks[-1] = Match(last.a, last.b, last.size + 1)
            else:
                blocks.append(Match(old, new, 1))
        return [*blocks, Match(len(self._before), len(self._after), 0)]


def _matches(before: Sequence[str], after: Sequence[str], anchor_lengths: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The old and the new place of each item that stays, in order."""
    if not anchor_lengths or max(len(before), len(after)) <= WINDOW:
        yield from _nearby_matches(before, after)
        return
    length, *shorter_lengths = anchor_lengths
    old_start = new_start = 0
    end = _Anchor(len(before), len(after))
    for anchor in [*_anchors(before, after, length), end]:
        for old, new in _matches(before[old_start : anchor.old], after[new_start : anchor.new], shorter_lengths):
            yield old_start + old, new_start + new
        if anchor != end:
            yield anchor
        old_start, new_start = anchor.old + 1, anchor.new + 1


def _anchors(before: Sequence[str], after: Sequence[str], length: int) -> list[_Anchor]:
    """Where runs of this length start that each version has once: as many as stand in the same order in both."""
    in_before, in_after = _unique_runs(before, length), _unique_runs(after, length)
    candidates = [_Anchor(old, in_after[run]) for run, old in in_before.items() if run in in_after]
    return _longest_ordered_chain(candidates)


def _longest_ordered_chain(anchors: list[_Anchor]) -> list[_Anchor]:
    """Of anchors in the old version's order, the most that are in the new version's order too."""
    # For each length, the end of the chain of that length that ends soonest in the new version.
    ends: list[_Anchor] = []
    previous: dict[_Anchor, _Anchor | None] = {}
    new_place = attrgetter("new")
    for anchor in anchors:
        length = bisect_left(ends, anchor.new, key=new_place)
        previous[anchor] = ends[length - 1] if length else None
        if length == len(ends):
            ends.append(anchor)
        else:
            ends[length] = anchor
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


def _nearby_matches(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Goes through both versions with a window. Each step takes it at least half a window on."""
    # Spaces are everywhere, so in a long stretch, matching by them is slow and leads astray.
    is_junk = str.isspace if max(len(before), len(after)) > WINDOW else None
    old = new = 0
    while old < len(before) and new < len(after):
        if before[old] == after[new]:
            yield old, new
            old, new = old + 1, new + 1
            continue
        matcher = SequenceMatcher(is_junk, before[old : old + WINDOW], after[new : new + WINDOW], autojunk=False)
        # Where in the window the last match is.
        last_old = last_new = -1
        for block in matcher.get_matching_blocks():
            for offset in range(block.size):
                last_old, last_new = block.a + offset, block.b + offset
                yield old + last_old, new + last_new
        skipped = max(0, WINDOW // 2 - max(last_old, last_new))
        old += last_old + 1 + skipped
        new += last_new + 1 + skipped
