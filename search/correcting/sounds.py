"""The site's own Chinese words for what was typed by its sound."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from django.db.models.functions import Left

from crawls.models import LinkText, Page
from search.backends import configured
from search.query import analysis, cost, pinyin
from search.query.folding import Folded, fold
from search.query.pinyin import Choices
from search.query.syntax import Term

# A word is looked for in this much of each page.
MOST_CHARS = 200_000
_MOST_CANDIDATES = 12
_MOST_SYLLABLES = 20
# Any text has some two characters with given initials, and any sentence some two that sound like a word.
_SHORTEST_BY_CHANCE = 3
_LONGEST_INITIALS = 10
_LONGEST_WORD = 8
_SHORTEST_WORD = 2
_BETWEEN_WORDS = "的了是在和与及于为"


def of_pinyin(letters: str, sites: Sequence[int], unfinished: bool = False) -> str:
    """Several words come with spaces between them."""
    ways = [way for way in pinyin.in_full(letters, unfinished) if _SHORTEST_WORD <= len(way) <= _MOST_SYLLABLES]
    for way in ways:
        if word := word_for(way, sites):
            return word
    return _several_words(ways[0], sites) if ways else ""


def of_start_of_pinyin(letters: str, sites: Sequence[int]) -> str:
    """Without the last syllable, since a site that has 停车场收费 may lack 停车费."""
    ways = [way for way in pinyin.in_full(letters) if len(way) > _SHORTEST_WORD]
    return of_syllables(ways[0][:-1], sites) if ways else ""


def of_syllables(choices: Choices, sites: Sequence[int]) -> str:
    return (word_for(choices, sites) or _several_words(choices, sites)) if len(choices) <= _MOST_SYLLABLES else ""


def _several_words(choices: Choices, sites: Sequence[int]) -> str:
    words = []
    start = 0
    while start < len(choices):
        word = ""
        # A word can be longer only if its start is on some page.
        for end in range(start + _SHORTEST_WORD, min(len(choices), start + _LONGEST_WORD) + 1):
            if not (longer := word_for(choices[start:end], sites)):
                break
            word = longer if len(choices) - end != 1 else word
        if not word:
            return ""
        words.append(word)
        start += len(fold(word))
    return " ".join(words)


def of_initials(letters: str, sites: Sequence[int]) -> str:
    if len(letters) > _LONGEST_INITIALS:
        return ""
    ways = pinyin.as_initials(letters)
    for way in ways:
        if len(way) >= _SHORTEST_WORD and (word := word_for(way, sites, len(way) < _SHORTEST_BY_CHANCE)):
            return word
    return _two_words_of_a_heading(ways[0], sites) if ways else ""


def _two_words_of_a_heading(choices: Choices, sites: Sequence[int]) -> str:
    """Short initials fit many words, so both must be in one heading."""
    for place in range(_SHORTEST_WORD, len(choices) - _SHORTEST_WORD + 1):
        halves = choices[:place], choices[place:]
        first, second = (configured.backend().with_run(half, sites, in_headings=True) for half in halves)
        for heading in "\n".join(_headings(list(set(first) & set(second)))).splitlines():
            cost.check_time()
            words = [_likeliest(_pattern(half), [heading], sites) for half in halves]
            if all(words) and words[0] != words[1]:
                return " ".join(words)
    return ""


def word_for(choices: Choices, sites: Sequence[int], only_in_headings: bool = False) -> str:
    """One from a title or a heading comes before one from the text."""
    backend = configured.backend()
    pattern = _pattern(choices)
    if page_ids := backend.with_run(choices, sites, in_headings=True):
        return _likeliest(pattern, _headings(page_ids), sites)
    if not only_in_headings and (page_ids := backend.with_run(choices, sites, in_headings=False)):
        return _likeliest(pattern, _texts(page_ids), sites)
    return ""


def is_a_word(chinese: str, sites: Sequence[int]) -> bool:
    """Whether it stands free in the site's text. 感疫苗 does not, if it is only ever inside 流感疫苗接种."""
    word = fold(chinese)
    backend = configured.backend()
    in_headings = backend.with_run(word, sites, in_headings=True)
    texts = _headings(in_headings) if in_headings else _texts(backend.with_run(word, sites, in_headings=False))
    neighbours: list[tuple[str, str]] = []
    for text in texts:
        neighbours += re.findall(f"(?<=(.)){word}(?=(.))", fold(f" {text} "), re.DOTALL)
        if cost.is_spent():
            break
    has_an_edge = any(_is_an_edge(set(side)) for side in zip(*neighbours, strict=True))
    return has_an_edge and word[0] not in fold(_BETWEEN_WORDS)


def _is_an_edge(neighbours: set[str]) -> bool:
    first, *others = neighbours
    return bool(others) or first in fold(_BETWEEN_WORDS) or not analysis.RUN.match(first)


def mend_homophones(run: str, near_pages: Sequence[int], sites: Sequence[int]) -> str:
    """For a run that no page has. `near_pages` are its best partial matches."""
    if not _SHORTEST_WORD <= len(run) <= _MOST_SYLLABLES:
        return run
    choices = pinyin.sounding_like(run)
    if len(run) <= _LONGEST_WORD and (word := word_for(choices, sites)):
        return word
    return _mend_by_headings(run, choices, fold("\n".join(_headings(near_pages))), sites)


def _mend_by_headings(run: str, choices: Choices, headings: str, sites: Sequence[int]) -> str:
    """In a longer run, put in each stretch of the headings that sounds like one that no page has."""
    mended = list(run)
    start = 0
    while start < len(run):
        like = _longest_stretch(choices[start:], headings)
        typed = run[start : start + len(like)]
        if len(like) < _SHORTEST_BY_CHANCE or like == typed:
            start += 1
            continue
        if not configured.backend().count_pages([Term(tuple(typed))], sites)[0]:
            mended[start : start + len(like)] = like
        start += len(like)
    return "".join(mended)


def _longest_stretch(choices: Choices, text: str) -> str:
    """Of the text, that sounds like the start of the choices."""
    longest = ""
    for start in (place for place, char in enumerate(text) if char in choices[0]):
        length = 1
        while length < len(choices) and start + length < len(text) and text[start + length] in choices[length]:
            length += 1
        longest = max(longest, text[start : start + length], key=len)
    return longest


def _pattern(choices: Choices) -> re.Pattern[str]:
    # In a look-ahead, so that words which overlap are all found.
    return re.compile(f"(?=({''.join(f'[{each}]' for each in choices)}))")


def _headings(page_ids: Sequence[int]) -> Iterable[str]:
    pages = Page.objects.filter(pk__in=page_ids).order_by("pk")
    rows = pages.values_list("title", "headline", Left("headings", MOST_CHARS // 20), LinkText.of_each_page())
    return ("\n".join(filter(None, row)) for row in rows)


def _texts(page_ids: Sequence[int]) -> Iterable[str]:
    for page_id in page_ids:
        yield from Page.objects.filter(pk=page_id).values_list(Left("puredata", MOST_CHARS), flat=True)


def _likeliest(pattern: re.Pattern[str], texts: Iterable[str], sites: Sequence[int]) -> str:
    """The one on the most pages. One that starts or ends a run is more likely a word, and not halves of two."""
    seen: Counter[str] = Counter()
    as_written: dict[str, str] = {}
    starting: set[str] = set()
    ending: set[str] = set()
    for text in texts:
        if seen and cost.is_spent():
            break
        spaced = f" {text} "
        places = Folded(spaced)
        folded = places.text
        for found in pattern.finditer(folded):
            seen[found[1]] += 1
            as_written.setdefault(found[1], spaced[places.origin(found.start()) : places.origin(found.end(1))])
            if not analysis.RUN.match(folded[found.start() - 1]):
                starting.add(found[1])
            if not analysis.RUN.match(folded[found.end(1)]):
                ending.add(found[1])
    words = [word for word, _times in seen.most_common(_MOST_CANDIDATES)]
    if len(words) <= 1:
        return "".join(as_written.values())
    counts = configured.backend().count_pages([Term(tuple(word)) for word in words], sites)
    pages = dict(zip(words, counts, strict=True))
    return as_written[max(words, key=lambda word: pages[word] * 3 ** ((word in starting) + (word in ending)))]
