"""From pinyin, its initials, or a mistyped character to the characters that may have been meant.

Nothing here chooses among them. The site's own text does that. The tables are built once, when they are first needed,
and that must not use up the time of the query that needs them.
"""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from search.query import cost
from search.query.folding import fold

# A character's further readings are mostly of old texts.
_MOST_READINGS = 3
_MOST_SPELLINGS = 3
_LONGEST_SYLLABLE = 6

# For each place in a word, the characters that can stand there, folded.
Choices = tuple[str, ...]


@cache
@cost.not_counted()
def _readings() -> dict[str, tuple[str, ...]]:
    """Each character's readings without their tones, the commonest first."""
    # Importing pypinyin would load its phrases too, which take 40 MB.
    package = find_spec("pypinyin")
    assert package and package.origin
    table = json.loads(Path(package.origin).with_name("pinyin_dict.json").read_bytes())
    toneless = cache(_without_tone)
    return {
        chr(int(code)): tuple(dict.fromkeys(map(toneless, readings.split(","))))[:_MOST_READINGS]
        for code, readings in table.items()
        if 0x4E00 <= int(code) <= 0x9FFF
    }


def _without_tone(reading: str) -> str:
    """An input method has v for ü."""
    return unicodedata.normalize("NFD", reading).replace("u\u0308", "v").encode("ascii", "ignore").decode()


@cache
@cost.not_counted()
def _characters() -> dict[str, str]:
    """By syllable."""
    found: dict[str, str] = defaultdict(str)
    for char, readings in _readings().items():
        for syllable in {*readings, *(reading.replace("v", "u") for reading in readings)}:
            # Grunts such as "m" and "ng" would make pinyin of anything.
            if not set(syllable).isdisjoint("aeiouv"):
                found[syllable] += char
    return dict(found)


@cache
@cost.not_counted()
def _common_characters_starting(letters: str) -> str:
    fitting = (char for char, readings in _readings().items() if any(each.startswith(letters) for each in readings[:2]))
    return _folded("".join(char for char in fitting if char.encode("gb2312", "ignore")))


def _folded(characters: str) -> str:
    return "".join(dict.fromkeys(fold(characters)))


def in_full(letters: str, unfinished: bool = False) -> list[Choices]:
    """The ways to read the letters as syllables. If they are `unfinished`, the last one may be only begun."""
    return list(islice(_spellings(letters, unfinished, set()), _MOST_SPELLINGS))


def _spellings(letters: str, unfinished: bool, dead_ends: set[str]) -> Iterator[Choices]:
    if not letters:
        yield ()
        return
    if letters in dead_ends:
        return
    is_dead_end = True
    if unfinished and any(syllable.startswith(letters) for syllable in _characters()):
        is_dead_end = False
        yield (_common_characters_starting(letters),)
    for length in range(min(len(letters), _LONGEST_SYLLABLE), 0, -1):
        if characters := _characters().get(letters[:length]):
            for rest in _spellings(letters[length:], unfinished, dead_ends):
                is_dead_end = False
                yield _folded(characters), *rest
    if is_dead_end:
        dead_ends.add(letters)


def as_initials(letters: str) -> list[Choices]:
    """Some people type zh, ch and sh, and others only their first letters."""
    one_each = list(letters)
    with_digraphs = letters.replace("zh", "Z").replace("ch", "C").replace("sh", "S")
    spellings = [one_each, [f"{letter.lower()}h" if letter.isupper() else letter for letter in with_digraphs]]
    ways = (tuple(map(_common_characters_starting, spelling)) for spelling in spellings)
    return [way for way in dict.fromkeys(ways) if all(way)]


def sounding_like(run: str) -> Choices:
    """Each character, with those that an input method offers beside it."""
    return tuple(
        _folded(char + "".join(_characters().get(each, "") for each in _readings().get(char, ())[:2])) for char in run
    )
