"""The short lists of the latest or most read pages. They change while the page that they stand on does not."""

import re
from collections.abc import Iterator

from crawls.web.article import counters, dates, links
from crawls.web.article.outline import Line, Outline
from crawls.web.article.template import TemplateLines

_LABEL = re.compile(
    r"\W*(?:(?:最新|最近|近期|[热熱][门門点點文]|相[关關]|推[荐薦]|[随隨][机機])\w{0,4}|\w{0,4}排行榜?"
    r"|(?:latest|recent(?:ly)?|popular|related|trending|most (?:read|viewed|popular))(?: \w+){0,2})(?:\W|更多|more)*",
    re.I,
)
_FIGURES = re.compile(r"[\d\W年月日]*")
# In letters, as `Line.length` counts them.
_LONGEST_LABEL = 40
LONGEST_FIGURES = 24
# A longer list is what its page is for.
_MOST_ROWS = 15


def find(outline: Outline, headline: int | None, template: TemplateLines, url: str, encoding: str) -> Iterator[range]:
    """The numbers of each list's lines, with its label.

    A label may say what the list is. Or it belongs to the template, and the page has something else to show.
    """
    lines = outline.lines
    lists = list(_labelled_lists(outline))
    lengths = [sum(lines[number].length for number in each if lines[number].text not in template) for each in lists]
    longest = max(lengths, default=0)
    has_a_main_list = 2 * longest > sum(lengths)
    is_dated = bool(template and lists) and any(map(dates.is_labelled_dateline, lines))
    for each, length in zip(lists, lengths, strict=True):
        label, rows = lines[each.start], [lines[number] for number in each[1:] if lines[number].links]
        if each.start == headline or label.box.tag == "h1" or label.length > _LONGEST_LABEL or len(rows) > _MOST_ROWS:
            continue
        is_beside_the_point = is_dated or (has_a_main_list and length < longest)
        is_of_other_pages = _is_telling(label) or (label.text in template and is_beside_the_point)
        if is_of_other_pages and not any(links.attachments(row, url, encoding) for row in rows):
            yield each


def _labelled_lists(outline: Outline) -> Iterator[range]:
    """Each line that two or more links follow, with those of them that are in the same box."""
    lines = outline.lines
    label = 0
    while label < len(lines) - 2:
        end = label + 1
        if _is_link(lines[end]) and (not _is_link(lines[label]) or _is_telling(lines[label])):
            box = lines[label].box
            while box.parent and not box.holds(label + 2):
                box = box.parent
            while end < box.end and (_is_link(lines[end]) or is_only_figures(lines[end])):
                end += 1
        if end - label > 2:
            yield range(label, end)
        label = end


def _is_telling(label: Line) -> bool:
    return label.length <= _LONGEST_LABEL and bool(_LABEL.fullmatch(label.text))


def _is_link(line: Line) -> bool:
    return line.linked > 0.5


def is_only_figures(line: Line) -> bool:
    """Whether it is a date or a count, as a list has them beside each link."""
    return line.length <= LONGEST_FIGURES and bool(_FIGURES.fullmatch(counters.steady_part(line.text)))
