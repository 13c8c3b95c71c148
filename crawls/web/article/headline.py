"""Which of a page's lines a reader would call it by."""

import re
import unicodedata

from selectolax.lexbor import LexborNode

from crawls.web.article import bylines, dates
from crawls.web.article.outline import HEADINGS, Line, Outline, is_a_sentence
from crawls.web.article.template import TemplateLines

_NOT_A_LETTER = re.compile(r"[\W_]+")
_TITLE_NAME = re.compile(r"title|headline|biaoti|(?<![a-z])(?:tit|bt)(?![a-z])")
_REPLY = re.compile(r"(?:re|回复)\s*[:：]", re.I)
_TITLE_SEPARATOR = re.compile(r"[|｜—–»·]|--| - |(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
# All three are in letters, as `Line.length` counts them.
_LONGEST = 400
# A line that is not marked as a heading must be this long, or it may only be a menu's item.
_LEAST_UNMARKED = 20
# The name of a site or a column is seldom longer.
_LONGEST_NAME = 45
_LINES_ABOVE_THE_TEXT = 12
_MOST_LINES = 3
_MOST_MENU_ITEMS = 50


def named_by_titles(outline: Outline, titles: list[str], template: TemplateLines) -> int | None:
    """The longest line that is also a part of the page's title. The rest of a title is the site's name."""
    wanted = [letters for title in titles if (letters := _letters(title))]
    most_chars = min(2 * max(map(len, titles), default=0), _LONGEST)
    all_letters = " ".join(wanted)
    merits = {}
    for number, line in enumerate(outline.lines):
        if len(line.text) > most_chars:
            continue
        # Nearly every line is ruled out by its first letters, without the costly steps below.
        opening = line.text[:3].lower()
        if opening not in all_letters and opening.isalnum() and opening.isascii():
            continue
        rank = _marking(line)
        if not rank and (line.length < _LEAST_UNMARKED or line.linked > 0.5):
            continue
        letters = _letters(line.text)
        if letters and any(letters in title for title in wanted):
            merits[number] = (line.text not in template, len(letters), rank)
    for number in _naming_with_a_kind(outline, titles[0] if titles else ""):
        line = outline.lines[number]
        merits.setdefault(number, (line.text not in template, len(_letters(titles[0].partition(" (")[0])), 5))
    return max(merits, key=merits.__getitem__, default=None)


def _naming_with_a_kind(outline: Outline, title: str) -> list[int]:
    """A reference has the title "Set (Java SE 17)" for the heading "Interface Set<E>"."""
    name, bracket, _edition = title.partition(" (")
    if not bracket or " " in name:
        return []
    with_a_kind = re.compile(rf"(?:\w+ ){{1,2}}{re.escape(name)}(?:<.*)?")
    starts = (box.start for box in outline.boxes if box.tag == "h1" and box.end > box.start)
    return [start for start in starts if with_a_kind.fullmatch(outline.lines[start].text)]


def above_the_text(outline: Outline, text_start: int, template: TemplateLines) -> int | None:
    """The line that looks most like a heading, shortly before the text or at its start."""
    first = max(0, text_start - _LINES_ABOVE_THE_TEXT)
    has_a_date_nearby = any(map(dates.is_dateline, outline.lines[first : text_start + 4]))
    merits = {}
    for number in range(first, min(text_start + 1, len(outline.lines))):
        line = outline.lines[number]
        has_dateline = has_a_date_nearby and _has_dateline(outline, number)
        if line.length > _LONGEST or not (_marking(line) or (has_dateline and line.linked < 0.5)):
            continue
        if not _marking(line) and (bylines.is_byline(line) or is_a_sentence(line.text)):
            continue
        merit = _marking(line) + min(line.length, 60) / 20 - (text_start - number) / 8 - line.linked
        is_above_a_menu = sum(each.linked > 0.5 for each in outline.lines[number + 1 : text_start]) >= 3
        merits[number] = merit + 2 * (has_dateline - is_above_a_menu - (line.text in template))
    return max(merits, key=merits.__getitem__, default=None)


def choose(outline: Outline, title: str, named: int | None, above: int | None) -> int | None:
    """On many sites the title names only the site and the column, and so does the line that it leads to."""
    if named is None or above is None:
        return above if named is None else named
    in_title, candidate = outline.lines[named], outline.lines[above]
    if above == named or in_title.length > _LONGEST_NAME:
        return named
    if _REPLY.match(candidate.text):
        return named
    has_the_dateline = _has_dateline(outline, above) and not _has_dateline(outline, named)
    is_clearer = _marking(candidate) > _marking(in_title)
    if above < named:
        # Such a name also stands in the footer.
        return above if has_the_dateline or is_clearer else named
    menu = [link for line in outline.lines[named + 1 : above] if line.linked > 0.5 for link in line.links]
    if len(menu) >= 3 and (is_clearer or in_title.linked > 0.5 or _names_a_column(title, in_title, menu)):
        return above
    is_as_clear = _marking(candidate) >= _marking(in_title) and bool(_TITLE_SEPARATOR.search(title))
    says_more = candidate.length > in_title.length
    return above if has_the_dateline or (says_more and is_as_clear) else named


def _names_a_column(title: str, in_title: Line, menu: list[LexborNode]) -> bool:
    """Whether the rest of the title is an item of the menu under the line."""
    rest = {_letters(part) for part in _TITLE_SEPARATOR.split(title)} - {"", _letters(in_title.text)}
    return any(_letters(link.text()) in rest for link in menu[:_MOST_MENU_ITEMS])


def _has_dateline(outline: Outline, number: int) -> bool:
    """Whether a date follows, with nothing but other bylines in between."""
    for place, line in enumerate(outline.lines[number + 1 : number + 4], number + 1):
        if dates.is_dateline(line):
            two_lines = outline.lines[place : place + 2]
            starts_a_dated_list = sum(each.linked > 0.3 and dates.is_dateline(each) for each in two_lines) == 2
            return not starts_a_dated_list
        if not bylines.is_byline(line):
            break
    return False


def _marking(line: Line) -> int:
    """How clearly the page marks the line as a heading, from 0 to 4."""
    box = line.box
    if box.tag in HEADINGS:
        return {"h1": 4, "h2": 3}.get(box.tag, 2)
    return 2 if box.end - box.start == 1 and _TITLE_NAME.search(box.names) else 0


def with_its_other_lines(outline: Outline, number: int, title: str) -> range:
    """A long headline is often broken into lines. They are all in its heading, or they follow on in the title."""
    lines = outline.lines
    box = lines[number].box
    if box.tag in HEADINGS and box.end - box.start <= _MOST_LINES:
        return range(box.start, box.end)
    # Within one part of the title, or the site's name could be taken in.
    parts = [_letters(part) for part in _TITLE_SEPARATOR.split(title)]
    best = range(number, number + 1)
    for start in range(max(0, number - _MOST_LINES + 1), number + 1):
        for stop in range(number + 1, min(start + _MOST_LINES, len(lines)) + 1):
            if stop - start > len(best) and all(line.length <= _LONGEST for line in lines[start:stop]):
                pieces = [_letters(line.text) for line in lines[start:stop]]
                if all(pieces) and "".join(pieces) in parts:
                    best = range(start, stop)
    return best


def opens_the_title(line: str, title: str) -> bool:
    """The site's name nearly always comes after the page's."""
    return _letters(title).startswith(_letters(line))


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", text)).casefold()
