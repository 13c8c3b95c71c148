"""What changed in a text: by character in Chinese, by word elsewhere. It can be slow, so it runs in a child."""

import re
from difflib import SequenceMatcher

from crawls.web.text import UNSPACED

_TOKEN = re.compile(rf"[^\W{UNSPACED}]+|\s|.")

# "same", "del" or "ins", and the text.
Piece = tuple[str, str]


def compare(old: str, new: str) -> list[list[Piece]]:
    """The changed passages, each with a line before and after it."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    return [
        [piece for _, a, b, c, d in group for piece in _within("".join(before[a:b]), "".join(after[c:d]))]
        for group in SequenceMatcher(None, before, after).get_grouped_opcodes(1)
    ]


def _within(old: str, new: str) -> list[Piece]:
    if old == new:
        return [("same", old)]
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    pieces = []
    for tag, a, b, c, d in SequenceMatcher(None, before, after, autojunk=len(after) > 3000).get_opcodes():
        gone, come = "".join(before[a:b]), "".join(after[c:d])
        pieces += [("same", gone)] if tag == "equal" else [("del", gone), ("ins", come)]
    return [piece for piece in pieces if piece[1]]
