"""Making case, Unicode forms, accents and the two Chinese scripts not matter.

Each character is folded alone. A converter that looked at neighbours would fold a word one way
in a page and another way in a query, and the page would be missed.
"""

import re
import unicodedata
from bisect import bisect_right
from functools import cache
from itertools import accumulate
from typing import Any

_NOT_ASCII = re.compile("([^\x00-\x7f][^\x00-\x7f]*)")
# Accents of Latin, Greek and Cyrillic, variation selectors, and characters that take no room.
_DROPPED = re.compile("[\u0300-\u036f\xad\u200b-\u200d\u2060\ufe00-\ufe0f\ufeff\ud800-\udfff\U000e0100-\U000e01ef]")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# Some PDFs give a radical in place of the character that looks the same. Unicode decomposes only the Kangxi ones.
_RADICALS = str.maketrans(
    "⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲",
    "民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀",
)
# Voicing marks and jamo that join the character before them.
_JOINING = re.compile("[\u3099\u309a\u1160-\u11ff]")


@cache
def _converters() -> tuple[Any, ...]:
    import opencc

    return opencc.OpenCC("t2s"), opencc.OpenCC("tw2s")


def _simplified(char: str) -> str:
    # A result can have a simpler form of its own, and all of such a chain must end alike.
    for converter in _converters() * 2:
        char = converter.convert(char)
    return char


class _Table(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        # ™ and ½ would become letters and digits, and join the word before them.
        if unicodedata.category(char) in ("So", "No", "Sk") and not "\u2e80" <= char <= "\u2fdf":
            spelled = unicodedata.normalize("NFKD", char)
            char = char if spelled == char else f" {spelled} "
        bare = _DROPPED.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold()))
        folded = unicodedata.normalize("NFC", bare).lower().translate(_UNDECOMPOSED | _RADICALS)
        folded = "".join(_simplified(c) if "\u3400" <= c <= "\u9fff" or c >= "\U00020000" else c for c in folded)
        if len(folded) != 1:
            _CHANGING_LENGTH.add(chr(code))
        self[code] = folded
        return folded


# Those of the characters in the table that do not become exactly one.
_CHANGING_LENGTH: set[str] = set()
_TABLE = _Table()


def _fold_run(run: str) -> str:
    return unicodedata.normalize("NFC", run.translate(_TABLE))


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    pieces = _NOT_ASCII.split(text)
    # All runs at once is twice as fast as each alone. No run has a NUL, and none is folded to one.
    pieces[1::2] = _fold_run("\0".join(pieces[1::2])).split("\0")
    return "".join(pieces).lower()


class Folded:
    """A folded text that knows where its characters came from."""

    def __init__(self, original: str) -> None:
        # From each of these places in the folded text on, the original is that much further along.
        self._places, self._shifts = [0], [0]
        self.text = (original if original.isascii() else self._fold_all(original)).lower()

    def _fold_all(self, original: str) -> str:
        sample = original[:200]
        if len(sample.encode(errors="replace")) > 1.5 * len(sample):
            # Chinese has a run in every clause, and folding them all at once is several times as fast.
            folded = _fold_run(original)
            if len(folded) == len(original) and _CHANGING_LENGTH.isdisjoint(original):
                return folded
        return _NOT_ASCII.sub(self._fold, original)

    def _fold(self, match: re.Match[str]) -> str:
        folded = _fold_run(match[0])
        if len(folded) != len(match[0]):
            start = match.start() - self._shifts[-1]
            widths = (len(_JOINING.sub("", _TABLE[ord(char)])) for char in match[0])
            ends = [min(end, len(folded)) for end in accumulate(widths)][:-1] + [len(folded)]
            for count, end in enumerate(ends, 1):
                self._places.append(start + end)
                self._shifts.append(match.start() + count - start - end)
        return folded

    def origin(self, place: int) -> int:
        following = bisect_right(self._places, place)
        origin = place + self._shifts[following - 1]
        # Inside the several characters that one became, it is the end of that one.
        if following < len(self._places):
            return min(origin, self._places[following] + self._shifts[following])
        return origin
