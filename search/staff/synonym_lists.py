"""Reading a list of synonyms as people paste it or save it: a group on each line."""

import csv
import re
import unicodedata
from typing import NamedTuple

from django.utils.translation import gettext as _

from crawls.terminal import plain
from search.query import analysis, synonyms

MOST_WORDS = 30

_BETWEEN_WORDS = re.compile(r"=>|<=>|[\t;、|=]")
_COLUMN_NAME = re.compile(
    r"(?:words?|terms?|synonyms?|keywords?|alias(?:es)?|[原主]?词语?|[同近]义词|关键词|别名)\s*\d*", re.I
)


class Listed(NamedTuple):
    groups: list[list[str]]
    # For each line that gave no group, why.
    problems: list[str]


def parse(text: str) -> Listed:
    listed = Listed([], [])
    for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1):
        words = [] if line.lstrip().startswith("#") else words_in(line)
        if all(map(_COLUMN_NAME.fullmatch, words)):
            continue
        try:
            listed.groups.append(checked(words))
        except ValueError as error:
            listed.problems.append(_("Line %(number)d: %(problem)s") % {"number": number, "problem": error})
    return listed


def words_in(line: str) -> list[str]:
    narrow = unicodedata.normalize("NFKC", line[:10_000])
    cells = next(csv.reader([plain(_BETWEEN_WORDS.sub(",", narrow))], skipinitialspace=True), [])
    words = [cell.strip() for cell in cells if cell.strip()]
    # Spaces part Chinese words. Between English ones, they may as well be inside a name.
    is_spaced = len(cells) == 1 and all(map(analysis.RUN.fullmatch, cells[0].split()))
    return cells[0].split() if is_spaced else words


def checked(typed: list[str]) -> list[str]:
    """Without repeats. Raises ValueError."""
    words: dict[tuple[str, ...], str] = {}
    for word in filter(None, (" ".join(plain(each).encode(errors="replace").decode().split()) for each in typed)):
        tokens = synonyms.tokens_of(word[:500])
        if not tokens or len(tokens) > synonyms.LONGEST_WORD or len(word) > 100:
            said = _("“%(word)s” must have from 1 to %(most)d words or Chinese characters.")
            raise ValueError(said % {"word": word[:60], "most": synonyms.LONGEST_WORD})
        words.setdefault(tokens, word)
    if not 2 <= len(words) <= MOST_WORDS:
        raise ValueError(_("Give from 2 to %d different words, with commas between them.") % MOST_WORDS)
    return list(words.values())
