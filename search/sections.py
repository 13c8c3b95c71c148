"""Finding the section of a page, or the page of a PDF, that answers a query best."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import islice, pairwise
from typing import NamedTuple

from crawls.web.types import Section
from search.query import headings, parts, patterns
from search.query.folding import Folded, fold
from search.query.parts import Part
from search.query.syntax import Query, Term

# A longer section is judged a passage at a time. A Chinese character counts as three.
PASSAGE_BYTES = 2000
_USUAL_BYTES = 600
# BM25's parameters.
_K1 = 1.2
_B = 0.5
_MOST_PLACES = 1000
_MOST_LINES_TRIED = 300
_LONGEST_HEADING = 150
_SHORTEST_PROSE_BYTES = 45
# What a heading's words count beside those of its text, in choosing the section.
_IN_HEADING = 2.0
_IN_CONTENTS = 0.3
_MOST_LEAVES_TRIED = 20
_UNMARKED_HEADING = 0.4
# Shares do not add up to 1 exactly.
_EXACT = 0.99
_NOT_A_WORD = re.compile(r"[\W_]+")
_ENTRY_WITH_PAGE_NUMBER = re.compile(r"[^\W\d].*[ .…·)）][0-9]{1,4}$", re.MULTILINE)
_CONTENTS_HEADING = re.compile(r"^(?:(?:table of )?contents|目 ?[录錄次])$", re.MULTILINE | re.IGNORECASE)


class Best(NamedTuple):
    """The best passage of a page, and what speaks for it. Each figure is from 0 to 1."""

    # Where it starts and ends in the text. Both are 0 if no passage has any of the query.
    start: int = 0
    end: int = 0
    # The most of the query that one passage has, with the headline.
    share: float = 0
    # How well a heading names the query, if the text under it is about the query too.
    heading: float = 0
    # Whether the page as a whole is what was asked for, and not one of its sections.
    is_whole_page: bool = False


class Outline(NamedTuple):
    """A page as it is judged here."""

    headline: str
    text: str
    sections: Sequence[Section]
    # For a PDF, where in the text each of its own pages starts.
    leaves: Sequence[int]


class Finder:
    def __init__(self, query: Query, weights: Mapping[Part, float]) -> None:
        total = sum(weights.values())
        # Each part's pattern, with its share of the query.
        self._shares: dict[re.Pattern[str], float] = defaultdict(float)
        # The word that a pattern is for, if a page may have it with punctuation inside.
        self._words: dict[re.Pattern[str], str] = {}
        for part, weight in weights.items():
            self._shares[pattern := _part_pattern(part, query)] += weight / total
            self._words[pattern] = patterns.word_that_may_be_joined(part.term)
        wordings = [parts.ranked_terms(query), query.sentence]
        self._wordings = {_plain("".join(term.typed for term in terms)) for terms in wordings if terms}
        tokens = tuple(token for term in wordings[0] for token in term.tokens)[: parts.MOST_TOKENS]
        self._in_a_row = re.compile(patterns.in_a_row(tokens))

    def best(self, page: Outline) -> Best:
        if not self._shares or not page.text:
            return Best()
        folded = Folded(page.text)
        sample = page.text[:1000]
        bytes_per_char = len(sample.encode(errors="replace")) / len(sample)
        edges = _edges(page, int(PASSAGE_BYTES / bytes_per_char))
        in_headline = self._found_in(page.headline)
        section_at = {section["start"]: section for section in page.sections}
        scores: dict[tuple[int, int], float] = {}
        share = heading = best_fit = 0.0
        for number, counts in self._counts(folded, edges).items():
            start, end = edges[number : number + 2]
            score = self._bm25(counts, (end - start) * bytes_per_char)
            names = headings.names_in(section_at[start]) if start in section_at else []
            fit = max((self.fit(name, in_headline) for name in names), default=0)
            scores[start, end] = score + _IN_HEADING * fit
            share = max(share, self._share_of(counts.keys() | in_headline))
            heading = max(heading, fit * score / (_K1 + 1))
            best_fit = max(best_fit, fit)
        if not scores:
            return Best()
        if page.leaves:
            for start, end in sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_LEAVES_TRIED]:
                scores[start, end] *= _IN_CONTENTS if _is_contents(_leaf_at(page, start)) else 1
        start, end = max(sorted(scores), key=scores.__getitem__)
        if best_fit < _EXACT and (line := self._heading_line(page, folded)) is not None:
            start, end = line, edges[bisect_right(edges, line)]
            heading = max(heading, _UNMARKED_HEADING)
        return Best(start, end, share, heading, is_whole_page=self._share_of(in_headline) >= _EXACT)

    def _bm25(self, counts: Counter[re.Pattern[str]], size: float) -> float:
        damping = _K1 * (1 - _B + _B * size / _USUAL_BYTES)
        return sum(self._shares[pattern] * count * (_K1 + 1) / (count + damping) for pattern, count in counts.items())

    def _counts(self, folded: Folded, edges: list[int]) -> dict[int, Counter[re.Pattern[str]]]:
        """By the number of each passage that has any, how often it has each part of the query."""
        counts: dict[int, Counter[re.Pattern[str]]] = defaultdict(Counter)
        for pattern, as_written in self._as_written_in(folded.text):
            for found in islice(as_written.finditer(folded.text), _MOST_PLACES):
                counts[bisect_right(edges, folded.origin(found.start()), hi=len(edges) - 1) - 1][pattern] += 1
        return counts

    def _found_in(self, text: str) -> set[re.Pattern[str]]:
        folded = fold(text[:_LONGEST_HEADING])
        return {pattern for pattern, as_written in self._as_written_in(folded) if as_written.search(folded)}

    def _as_written_in(self, folded: str) -> Iterator[tuple[re.Pattern[str], re.Pattern[str]]]:
        """Each pattern, with the one that finds its word in this text, which may have Wi-Fi for "wifi"."""
        joined = ""
        for pattern, word in self._words.items():
            if word and word not in folded and word in (joined := joined or patterns.without_punctuation(folded)):
                yield pattern, re.compile(f"(?<![a-z]){patterns.with_punctuation(word)}(?![a-z])")
            else:
                yield pattern, pattern

    def _share_of(self, found: set[re.Pattern[str]]) -> float:
        return sum(self._shares[pattern] for pattern in found)

    def share_in(self, text: str) -> float:
        """How much of the query a short text has."""
        return self._share_of(self._found_in(text))

    def is_the_query(self, text: str) -> bool:
        return not self._wordings.isdisjoint({_plain(text), _plain(headings.without_number(text))})

    def fit(self, name: str, in_headline: Set[re.Pattern[str]] = frozenset()) -> float:
        """From 0 to 1: how much of the query a heading has, and how little else. It need not repeat the headline."""
        folded = fold(name[:_LONGEST_HEADING])
        found = set()
        covered: set[int] = set()
        for pattern, as_written in self._as_written_in(folded):
            if match := as_written.search(folded):
                found.add(pattern)
                covered.update(range(*match.span()))
        if found <= in_headline:
            return 0
        letters = {place for place, char in enumerate(folded) if char.isalnum()}
        own_share = len(covered & letters) / max(1, len(letters))
        return self._share_of(found | in_headline) * (1 + 2 * own_share) / 3

    def _heading_line(self, page: Outline, folded: Folded) -> int | None:
        """The start of a line that is the query, and heads a passage without being marked as a heading."""
        starts = []
        for found in islice(self._in_a_row.finditer(folded.text), _MOST_LINES_TRIED):
            place = folded.origin(found.start())
            near = max(0, place - _LONGEST_HEADING)
            start = page.text.rfind("\n", near, place) + 1
            line, _break, rest = page.text[start : start + 2 * _LONGEST_HEADING].partition("\n")
            if (near and not start) or len(line) > _LONGEST_HEADING or not self.is_the_query(line):
                continue
            if page.leaves and _is_contents(_leaf_at(page, start)):
                continue
            if len(rest.partition("\n")[0].encode(errors="replace")) >= _SHORTEST_PROSE_BYTES:
                return start
            starts.append(start)
        # A table of contents comes first.
        return starts[-1] if starts and not page.sections else None


def anchor_at(sections: Sequence[Section], place: int) -> str:
    """That of the section which has this place or, if it has none, of the last one before it that has."""
    return next((each["anchor"] for each in reversed(sections) if each["start"] <= place and each["anchor"]), "")


def _part_pattern(part: Part, query: Query) -> re.Pattern[str]:
    synonyms = map(Term, query.synonyms.get(part.term.tokens, ()))
    return re.compile("|".join(map(_word_pattern, [part.term, *synonyms])))


def _word_pattern(term: Term) -> str:
    pattern = patterns.of(term)
    if term.is_run or term.open_start:
        return pattern
    # The edge is tested after the first letters, so that the search can skip ahead to those.
    start = re.match(r"\w*", pattern)
    first = start[0] if start else ""
    return f"{first}(?<![a-z].{{{len(first)}}}){pattern[len(first) :]}(?![a-z])"


def _edges(page: Outline, longest: int) -> list[int]:
    """Where each passage starts, and then the end of the text."""
    starts = {0, *page.leaves, *(section["start"] for section in page.sections)}
    bounds = [*sorted(start for start in starts if start < len(page.text)), len(page.text)]
    edges: list[int] = []
    for start, end in pairwise(bounds):
        passages = -((start - end) // longest)
        edges += (start + number * (end - start) // passages for number in range(passages))
    return [*edges, len(page.text)]


def _leaf_at(page: Outline, place: int) -> str:
    following = bisect_right(page.leaves, place)
    end = page.leaves[following] if following < len(page.leaves) else len(page.text)
    return page.text[page.leaves[following - 1] if following else 0 : end][:10_000]


def _is_contents(leaf: str) -> bool:
    """Whether a page of a PDF is a table of contents or an index."""
    lines = leaf.strip().split("\n")
    entries = sum(bool(_ENTRY_WITH_PAGE_NUMBER.search(line[-100:])) for line in lines)
    return bool(_CONTENTS_HEADING.search(leaf[:200])) or (entries >= 3 and 2 * entries >= len(lines))


def _plain(text: str) -> str:
    return _NOT_A_WORD.sub("", fold(text))
