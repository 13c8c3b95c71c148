"""Reading a list of synonyms as people paste it or save it: a group on each line."""

import csv
import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from django.utils.translation import gettext as _

from crawls.terminal import plain
from search.query import synonyms

MOST_WORDS = 30

_BETWEEN_WORDS = re.compile(r"=>|<=>|(?<!\d):|[\t;、|=]")
_LIST_MARK = re.compile(r"^\s*(?:\(?\d+[.)](?!\d)|[-*•]\s)")
_SPACE_BY_CHINESE = re.compile(r"(?<=[\u3400-\u9fff])\s+|\s+(?=[\u3400-\u9fff])")
_COLUMN_NAME = re.compile(
    r"(?:id|no\.?|序号|编号|words?|terms?|synonyms?|keywords?|alias(?:es)?|[原主]?词语?|[同近]义词|关键词|别名)\s*\d*",
    re.I,
)


class Listed(NamedTuple):
    groups: list[list[str]]
    # For each line that gave no group, why.
    problems: list[str]


def parse(text: str) -> Listed:
    listed = Listed([], [])
    lines = enumerate(text.lstrip("\ufeff").splitlines(), 1)
    rows = {number: words_in(line) for number, line in lines if not line.lstrip().startswith("#")}
    rows = {number: words for number, words in rows.items() if not all(map(_COLUMN_NAME.fullmatch, words))}
    is_numbered = _are_numbered([words for words in rows.values() if len(words) > 1])
    for number, words in rows.items():
        if is_numbered and len(words) > 1:
            words = words[1:]
        try:
            listed.groups.append(checked(words))
        except ValueError as error:
            listed.problems.append(_("Line %(number)d: %(problem)s") % {"number": number, "problem": error})
    return listed


def _are_numbered(rows: list[list[str]]) -> bool:
    """A number can be a synonym too, as 110 is of the police. Those that count the rows are not."""
    firsts = [words[0] for words in rows]
    if not firsts or not all(first.isdecimal() and len(first) < 7 for first in firsts):
        return False
    return firsts == ["1"] or (len(firsts) > 1 and all(int(a) + 1 == int(b) for a, b in pairwise(firsts)))


def words_in(line: str) -> list[str]:
    narrow = _LIST_MARK.sub("", unicodedata.normalize("NFKC", line[:10_000]))
    cells = next(csv.reader([plain(_BETWEEN_WORDS.sub(",", narrow))], skipinitialspace=True), [])
    # A spreadsheet can have all of a word's synonyms in one cell.
    words = [word.strip() for cell in cells for word in cell.split(",") if word.strip()]
    # Spaces part Chinese words. Between English ones, they may as well be inside a name.
    return [word.strip() for word in _SPACE_BY_CHINESE.split(words[0])] if len(cells) == 1 == len(words) else words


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
