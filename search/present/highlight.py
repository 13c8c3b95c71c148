"""Finding a query's words in a text, and the passage that answers it best."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import NamedTuple

from search.query import analysis, patterns, questions, syntax
from search.query.folding import Folded

Span = tuple[int, int]

# In columns: a Chinese character takes two.
WIDTH = 240
_MOST_NEEDLES = 40
_MOST_MATCHES = 200
_IS_LETTER = re.compile(patterns.LETTER).match


@dataclass(frozen=True)
class Marked:
    text: str
    spans: list[Span]
    # For a snippet, where in the page its best match is.
    place: int = 0

    def pieces(self) -> list[tuple[str, bool]]:
        """The text in pieces, each with whether it is marked."""
        edges = [0, *(edge for span in self.spans for edge in span), len(self.text)]
        pieces = [self.text[start:end] for start, end in pairwise(edges)]
        return [(piece, number % 2 == 1) for number, piece in enumerate(pieces) if piece]


@dataclass(frozen=True, eq=False)
class _Needle:
    """One thing to look for in a text."""

    pattern: re.Pattern[str]
    weight: float
    open_start: bool = False
    open_end: bool = False
    # A word that a text may have with punctuation inside it.
    word: str = ""


class _Found(NamedTuple):
    start: int
    end: int
    needle: _Needle


class Highlighter:
    def __init__(self, query: syntax.Query) -> None:
        self._needles: list[_Needle] = []
        # The pairs of characters in Chinese runs, which are marked in partial matches.
        self._pairs: list[_Needle] = []
        for term in list(dict.fromkeys(query.terms))[:_MOST_NEEDLES]:
            if term.field == syntax.SYMBOL:
                symbol = analysis.symbol_of(term.tokens[0])
                self._needles.append(_Needle(re.compile(re.escape(symbol)), 1, open_start=True, open_end=True))
            elif term.operator.is_marked:
                self._needles.append(_needle(term))
                if term.is_run and len(term.tokens) > 2 and not term.quoted:
                    self._pairs += [_Needle(re.compile(each), 0.5) for each in _pairs(term)]
        synonyms = dict.fromkeys(tokens for several in query.synonyms.values() for tokens in several)
        self._needles += [_needle(syntax.Term(tokens)) for tokens in islice(synonyms, _MOST_NEEDLES)]
        del self._pairs[_MOST_NEEDLES:]

    def mark(self, text: str, partial: bool = False, most: int | None = None) -> Marked:
        """With `most`, the query's words share about that many marks."""
        most_of_each = most and most // max(1, len(self._needles) + len(self._pairs))
        found = self._find(text, partial, most_of_each)
        return Marked(text, _merged([(each.start, each.end) for each in found]))

    def snippet(self, text: str, menus: list[Span], partial: bool = False, within: Span | None = None) -> Marked:
        """With `within`, it is about a match in that part of the text."""
        first, last = within or (0, len(text))
        found = [
            _Found(first + start, first + end, needle)
            for start, end, needle in self._find(text[first:last], partial, _MOST_MATCHES)
        ]
        width = WIDTH // 2 if _has_many_wide_characters(text) else WIDTH
        place = _best_place(text, found, menus, reach=width * 3 // 4)
        if place is None:
            place = _start_of_content(text, menus)
        start, end = _window(text, place, width)
        before = "… " if start and text[start - 1] != "\n" else ""
        after = " …" if end < len(text) else ""
        marked = self.mark(before + text[start:end].strip() + after, partial)
        return Marked(marked.text.replace("\n", " "), marked.spans, place)

    def _find(self, text: str, partial: bool, most_of_each: int | None) -> list[_Found]:
        folded = Folded(text)
        found: list[_Found] = []
        for needle in self._needles + (self._pairs if partial else []):
            # Most candidates may be in the middle of a word, so more are looked at than are wanted.
            candidates = islice(
                _pattern_for(needle, folded.text).finditer(folded.text), most_of_each and 20 * most_of_each
            )
            spans = ((folded.origin(each.start()), folded.origin(each.end())) for each in candidates)
            fitting = (
                _Found(start, max(end, start + 1), needle)
                for start, end in spans
                if (needle.open_start or _is_edge(text, start)) and (needle.open_end or _is_edge(text, end))
            )
            found += islice(fitting, most_of_each)
        return sorted(found, key=lambda each: each.start)


def _pattern_for(needle: _Needle, text: str) -> re.Pattern[str]:
    if needle.word and not needle.pattern.search(text) and needle.word in patterns.without_punctuation(text):
        return re.compile(patterns.with_punctuation(needle.word))
    return needle.pattern


def _pairs(run: syntax.Term) -> list[str]:
    subjects = questions.subjects(run.tokens)
    return [subject[start : start + 2] for subject in subjects for start in range(max(1, len(subject) - 1))]


def _has_many_wide_characters(text: str) -> bool:
    sample = text[:400]
    return len(analysis.RUN.sub("", sample)) < 0.7 * len(sample)


def _start_of_content(text: str, menus: list[Span]) -> int:
    """After the menu that opens the page, unless that is all there is."""
    if not menus:
        return 0
    menu_start, menu_end = menus[0]
    return menu_end if menu_start == 0 and menu_end < len(text) else 0


def _needle(term: syntax.Term) -> _Needle:
    weight = 1 + len(term.tokens) / 2
    word = patterns.word_that_may_be_joined(term)
    return _Needle(re.compile(patterns.of(replace(term, loose=True))), weight, term.open_start, term.open_end, word)


def _is_edge(text: str, place: int) -> bool:
    """Whether a word, or a part of one like getElement or utf8, starts or ends here."""
    if place <= 0 or place >= len(text):
        return True
    before, after = text[place - 1], text[place]
    if not (_IS_LETTER(before) and _IS_LETTER(after)) or before.isdigit() != after.isdigit():
        return True
    return after.isupper() and (before.islower() or text[place + 1 : place + 2].islower())


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _best_place(text: str, found: list[_Found], menus: list[Span], reach: int) -> int | None:
    """Where the most different words are within reach. Content beats menus, and a sentence a lone word."""
    best, best_score = None, 0.0
    in_reach: Counter[_Needle] = Counter()
    # The first match that is out of reach, and the first menu that has not ended. Both only move forward.
    beyond = menu = 0
    for start, _end, needle in found:
        while beyond < len(found) and found[beyond].start < start + reach:
            in_reach[found[beyond].needle] += 1
            beyond += 1
        while menu < len(menus) and menus[menu][1] <= start:
            menu += 1
        score = sum(each.weight for each, count in in_reach.items() if count)
        is_in_menu = menu < len(menus) and menus[menu][0] <= start
        if is_in_menu:
            score *= 0.4
        around = text[max(0, start - reach // 4) : start + reach // 4]
        is_among_short_lines = around.count("\n") > 1
        if is_among_short_lines:
            score *= 0.9
        if score > best_score:
            best, best_score = start, score
        in_reach[needle] -= 1
    return best


def _window(text: str, first: int, width: int) -> Span:
    """From the start of a sentence, or else of a word, shortly before `first`."""
    start = max(0, first - width // 4)
    lead = text[start:first]
    if ends := list(re.finditer(r"\n|[.!?] |[。！？]", lead)):
        start += ends[-1].end()
    elif start:
        start += lead.find(" ") + 1
    end = min(len(text), start + width)
    space = text.rfind(" ", end - 20, end) if end < len(text) else -1
    return start, space if space > first else end
