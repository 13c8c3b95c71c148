"""The day on which an article was published, as the page shows or declares it. It never guesses one."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from crawls.web.article import counters, furniture, written_dates
from crawls.web.article.outline import Box, Line, is_a_sentence
from crawls.web.article.written_dates import ANY_LABEL, PUBLISHING_LABEL

_YEAR = re.compile(r"(?:19|20)\d\d|-\d\d-")
_LABELLED_IN_A_SENTENCE = re.compile(r"(?:时间|時間|日期|published|posted|date)\s*[:：]|^this \w+ was p", re.I)
# In a box with such a name, a date without a label is today's, or that of the whole website.
_CLOCK_NAME = re.compile(r"(?<![a-z])(?:^footer|today|now-?time|current-?(?:date|time))")
_ONLY_A_LABEL = re.compile(r"\w{1,12}[:：]|\w{2,4}(?:时间|日期)")
_PLACE = re.compile(r"\w{0,4}地\s*[点點]\s*[:：]|(?:where|venue|location|place):", re.I)
# A longer line is text that mentions a day.
_LONGEST_BYLINE = 200
# A longer link is the headline of another page, with that page's date.
_LONGEST_DATE = 40
_LINES_BELOW, _LINES_ABOVE, _LINES_AFTER_THE_TEXT = 15, 3, 4
# An official document has a table of its numbers and dates above its headline.
_LINES_OF_A_HEADER = 16

# The number of a line, and the label that a date there needs.
_Place = tuple[int, re.Pattern[str] | None]


def shown(
    lines: Sequence[Line], is_of_others: Sequence[bool], headline: int | None, text_start: int | None, text_end: int
) -> date | None:
    """From the lines between the headline and the text, or just above them, or a labelled one below the text.

    `is_of_others` says for each line whether it is in a comment or a list of other pages.
    """
    for number, needed_label in _places(headline, text_start, text_end):
        if not 0 <= number < len(lines) or is_of_others[number]:
            continue
        may_link = number - 1 == headline and not _is_followed_by_a_date(lines, number)
        if not is_dateline(lines[number], may_link) or is_of_an_event(lines, number):
            continue
        text = _with_its_label(lines, number)
        if (not needed_label or needed_label.search(text)) and (day := written_dates.first_in(text)):
            return day
    return None


def _places(headline: int | None, text_start: int | None, text_end: int) -> Iterator[_Place]:
    """Where to look, in order."""
    if headline is not None:
        last_before_text = headline + _LINES_ABOVE if text_start is None else text_start
        for number in range(headline + 1, headline + 1 + _LINES_BELOW):
            yield number, PUBLISHING_LABEL if number > last_before_text else None
        yield headline - 1, None
        for number in range(headline - 2, headline - _LINES_OF_A_HEADER, -1):
            yield number, PUBLISHING_LABEL
    if text_start is not None:
        yield text_start - 1, None
        for number in range(text_start - 2, text_start - 1 - _LINES_ABOVE, -1):
            yield number, ANY_LABEL
    for number in range(text_end - 2, text_end + _LINES_AFTER_THE_TEXT):
        yield number, PUBLISHING_LABEL if number < text_end else ANY_LABEL


def _is_followed_by_a_date(lines: Sequence[Line], number: int) -> bool:
    """Then it is the first row of a list, and no byline with links to its author and its column."""
    following = lines[number + 1 : number + 2]
    return any(written_dates.first_in(line.text[:_LONGEST_BYLINE]) for line in following if line.links)


def _with_its_label(lines: Sequence[Line], number: int) -> str:
    """In a table, the label has a cell of its own."""
    before = lines[number - 1].text if number else ""
    return f"{before} {lines[number].text}" if _ONLY_A_LABEL.fullmatch(before) else lines[number].text


def is_of_an_event(lines: Sequence[Line], number: int) -> bool:
    """A time that stands next to a place says when something will happen."""
    if PUBLISHING_LABEL.search(lines[number].text):
        return False
    return any(_PLACE.match(line.text) for line in lines[max(0, number - 1) : number + 2])


def is_dateline(line: Line, may_link: bool = False) -> bool:
    """Whether it has a date that is neither part of a sentence, nor that of some event or of another page."""
    text = line.text
    if line.length > _LONGEST_BYLINE or not _YEAR.search(text) or line.box.tag == "pre":
        return False
    if is_a_sentence(text) and not _LABELLED_IN_A_SENTENCE.search(text):
        return False
    if written_dates.first_in(text) is None or counters.is_clock(text) or "通过" in text:
        return False
    if ANY_LABEL.search(text):
        return True
    is_another_headline = line.linked > 0.5 and line.length > _LONGEST_DATE and not may_link
    return not is_another_headline and not _CLOCK_NAME.search(line.box.names)


def is_labelled_dateline(line: Line) -> bool:
    return not line.linked > 0.5 and is_dateline(line) and bool(ANY_LABEL.search(line.text))


def has_one_byline(lines: Sequence[Line], headline: int, text: Sequence[int]) -> bool:
    """Then it is a notice, even if it is mostly links. A listing has no day of publication, or one for each row."""
    if lines[headline].links:
        return False
    below = [number for number in sorted({headline + 1, *text}) if headline < number < len(lines)]
    if not below or lines[below[0]].links or not PUBLISHING_LABEL.search(lines[below[0]].text):
        return False
    return [number for number in below if is_dateline(lines[number], may_link=True)] == below[:1]


def in_time_tag(box: Box) -> date | None:
    """From the first `time` in the box that is not in a sidebar or among the comments."""
    for node in box.node.css("time[datetime]")[:10]:
        parent = node.parent
        while parent is not None and parent.mem_id != box.node.mem_id and not furniture.is_aside(parent):
            parent = parent.parent
        if parent is not None and parent.mem_id == box.node.mem_id:
            return written_dates.first_in(node.attrs.sget("datetime")[:_LONGEST_DATE])
    return None


def in_signature(article: Sequence[str]) -> date | None:
    return next(filter(None, map(written_dates.signed, reversed(article[-_LINES_AFTER_THE_TEXT:]))), None)
