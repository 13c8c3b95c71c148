"""Which of a page's lines are its own text."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from crawls.web.article import bylines, counters, dates, furniture, links, side_lists
from crawls.web.article.outline import HEADINGS, Box, Line, Outline
from crawls.web.article.template import TemplateLines

_SENTENCE_END = re.compile(r"""[.!?。！？；…:：]["'”’」)）]?$""")
_MOSTLY = 0.5
# A box inside the best one is taken in its place if it has this much of its worth.
_NEARLY_ALL = 0.8
# These are all in letters, as `Line.length` counts them.
_LONG_LINE, _SHORT_SENTENCE = 100, 25
# With less prose than this, a page has no text to tell from the rest.
_LEAST_PROSE = 100
# With more than this under a linked heading, it is the page's own text and not another's opening.
_LONGEST_TEASER = 1000
# Attachments often have a box of their own, this many lines below the text at most.
_LINES_TO_ATTACHMENTS = 6
_LINES_TO_A_POST = 10
_LINES_OF_A_FOOTER = 10


class Body(NamedTuple):
    # The numbers of the lines that belong to the article.
    lines: list[int]
    is_listing: bool


class _Sums:
    """Adds up a value of each line over any box, in one step."""

    def __init__(self, values: Iterable[float]) -> None:
        self._before = [0, *accumulate(values)]

    def __getitem__(self, box: Box) -> float:
        return self._before[box.end] - self._before[box.start]

    def of_each(self, boxes: list[Box]) -> list[float]:
        before = self._before
        return [before[box.end] - before[box.start] for box in boxes]


class BodyFinder:
    """First it finds the `box` with the text. Once the headline is known, `body` says which lines count."""

    def __init__(
        self,
        outline: Outline,
        headline: int | None,
        template: TemplateLines,
        url: str,
        encoding: str,
        keeps_lists: bool,
    ) -> None:
        """`headline` is the number of a line that may be the headline. No box around it is taken for furniture.

        With `keeps_lists`, a list of the latest pages is taken for what the page is about.
        """
        self._outline = outline
        self._lines = outline.lines
        self._template = template
        self._url = url
        self._encoding = encoding
        self._prose = [0 if line.text in template else _prose_length(line) for line in self._lines]
        for number in range(len(self._lines))[-_LINES_OF_A_FOOTER:]:
            if bylines.is_footer(self._lines[number]):
                self._prose[number] = 0
        self._is_out = [False] * len(self._lines)
        # The lines of comments and of lists of other pages. A date in them is not the article's.
        self.is_of_others = [False] * len(self._lines)
        for side_list in () if keeps_lists else side_lists.find(outline, headline, template, url, encoding):
            self.is_of_others[side_list.start : side_list.stop] = [True] * len(side_list)
        self._leave_out_furniture(headline)
        self._is_out = [out or of_others for out, of_others in zip(self._is_out, self.is_of_others, strict=True)]
        self._own_prose = _Sums(0 if out else length for length, out in zip(self._prose, self._is_out, strict=True))
        self.box = self._best_box()
        self._has_text = self._own_prose[self.box] >= _LEAST_PROSE
        if not self._has_text:
            self.box = outline.boxes[0]

    @property
    def text_start(self) -> int | None:
        """The number of the first line of prose. A sentence or two above a labelled date are a sidebar's."""
        prose_lines = [number for number in self._remaining() if self._prose[number]]
        before = 0.0
        for number, following in pairwise(prose_lines):
            before += self._prose[number]
            if before > _MOSTLY * self._own_prose[self.box] or before > 2 * _LONG_LINE:
                break
            # The line straight after the sentence is left out: above a date, that would make it a lead.
            between = (self._lines[each] for each in range(number + 2, following) if not self._is_out[each])
            if any(map(dates.is_labelled_dateline, between)):
                return following
        return prose_lines[0] if prose_lines else None

    @property
    def first_own_line(self) -> int:
        """Where to look for a headline on a page without prose."""
        own = [number for number in self._remaining() if self._lines[number].text not in self._template]
        for number in own:
            if dates.is_dateline(self._lines[number]):
                return number
        headings = [number for number in own if self._lines[number].box.tag in HEADINGS]
        return (headings or own or [0])[0]

    def body(self, headline: range) -> Body:
        self._widen_to(headline)
        kept = [number for number in self._remaining() if number not in headline]
        if headline and self.box.holds(headline.start) and self._is_near_the_top(headline.start, kept):
            kept = [number for number in kept if number > headline.start]
        if self._is_listing(kept, headline):
            return Body(self._trimmed(kept, keeps_links=True), is_listing=True)
        self._leave_out_link_lists()
        kept = [*self._lead(headline), *kept]
        text = self._trimmed([number for number in kept if not self._is_out[number]], keeps_links=not self._has_text)
        return Body([*text, *self._attachments_after(text[-1])] if text else text, is_listing=False)

    def _lead(self, headline: range) -> list[int]:
        """The sentences that sum up the text, between the headline and the box."""
        if not headline or self.box.start - headline.stop > _LINES_TO_A_POST:
            return []
        between = [number for number in range(headline.stop, self.box.start) if not self._is_out[number]]
        return [number for number in between if self._prose[number] and not bylines.is_byline(self._lines[number])]

    def _remaining(self) -> list[int]:
        return [number for number in range(self.box.start, self.box.end) if not self._is_out[number]]

    def _leave_out(self, box: Box) -> None:
        self._is_out[box.start : box.end] = [True] * (box.end - box.start)

    def _leave_out_furniture(self, headline: int | None) -> None:
        page, *inner = self._outline.boxes
        prose = _Sums(self._prose)
        candidates = [box for box in inner if box.start < box.end and (headline is None or not box.holds(headline))]
        # Comments can be longer than their article, so they go first, and do not count below.
        all_prose = prose[page]
        for box in filter(furniture.is_comments, candidates):
            if not self._is_out[box.start] and (prose[box] < all_prose or self._follows_a_post(box, headline)):
                self._leave_out(box)
                self.is_of_others[box.start : box.end] = [True] * (box.end - box.start)
                all_prose -= prose[box]
        has_a_heading = headline is not None or any(box.tag == "h1" for box in inner)
        for boxes in (self._mostly_template(candidates, prose), filter(furniture.is_furniture, candidates)):
            done_to = 0
            for box in boxes:
                if box.start < done_to:
                    continue
                # A name such as "content-with-sidebar" can be that of the article's own box. A footer's cannot.
                if prose[box] <= _MOSTLY * all_prose or (has_a_heading and furniture.is_footer(box)):
                    self._leave_out(box)
                    done_to = box.end

    def _mostly_template(self, boxes: list[Box], prose: _Sums) -> Iterator[Box]:
        """A box of the latest posts has a line or two that the template does not know yet."""
        if not self._template:
            return
        shared = _Sums(line.text in self._template for line in self._lines)
        linking = _Sums(bool(line.links) for line in self._lines)
        for box in boxes:
            if shared[box] >= 3 and shared[box] > 0.6 * (box.end - box.start) and linking[box] and not prose[box]:
                yield box

    def _follows_a_post(self, comments: Box, headline: int | None) -> bool:
        """If nothing stands between the headline and the comments, they are the page, as in a forum."""
        between = () if headline is None else range(headline + 1, min(comments.start, headline + _LINES_TO_A_POST))
        return any(not bylines.is_byline(self._lines[number]) for number in between)

    def _best_box(self) -> Box:
        """The smallest box that has nearly all of the prose and little else."""
        worth = _Sums(map(self._worth_of, self._lines, self._prose, self._is_out))
        worths = worth.of_each(self._outline.boxes)
        best = self._outline.boxes[worths.index(max(worths))]
        enough = _NEARLY_ALL * worth[best]
        good = [box for box, its_worth in zip(self._outline.boxes, worths, strict=True) if its_worth >= enough]
        inside = [box for box in good if best.start <= box.start and box.end <= best.end]
        nearly_as_good = [box for box in inside if box.tag not in ("p", "pre", "li")]
        return nearly_as_good[-1] if nearly_as_good else best

    def _worth_of(self, line: Line, prose: float, is_out: bool) -> float:
        if is_out or line.text in self._template:
            return -0.1 * line.length
        if prose:
            return prose
        if line.linked:
            return -line.length * line.linked
        # The cells of a table are short, but they are no buttons.
        return 0.5 * line.length if line.box.tag in ("td", "th", "table") else 0

    def _widen_to(self, headline: range) -> None:
        """Take in what stands with the headline, such as a price, a table of facts or a manual's first sections."""
        if not headline or not self._has_text or headline.start >= self.box.end:
            return
        around = self.box
        while around.parent and not around.holds(headline.start):
            around = around.parent
        beside = (number for number in range(headline.stop, around.end) if not self.box.holds(number))
        added = [self._lines[number] for number in beside if not self._is_out[number]]
        is_short = self._own_prose[self.box] < 10 * _LEAST_PROSE
        is_a_manual = (
            sum(line.box.tag in ("h2", "h3", "h4", "pre") and not line.linked > _MOSTLY for line in added) >= 2
        )
        # Under the headline of a manual's page, all of the text is in the same box.
        stands_together = around.start >= headline.start - 2
        if is_short or (is_a_manual and stands_together):
            self.box = around

    def _is_near_the_top(self, headline: int, kept: list[int]) -> bool:
        before = sum(self._prose[number] for number in kept if number < headline)
        return before <= 0.2 * self._own_prose[self.box] or headline < (self.text_start or 0)

    def _is_listing(self, kept: list[int], headline: range) -> bool:
        unshared = [line for number in kept if (line := self._lines[number]).text not in self._template]
        if self._is_mostly_links(unshared):
            return True
        linked = (number for number in kept if self._lines[number].links)
        teasers = {number for number in linked if links.is_teaser(self._lines[number], self._url, self._encoding)}
        if not teasers:
            return False
        # The prose before the first teaser, and under each. What looked like the headline may be the first of them.
        starts_with_one = headline and links.is_teaser(self._lines[headline.start], self._url, self._encoding)
        amounts = [0.0, 0.0] if starts_with_one else [0.0]
        for number in kept:
            if number in teasers:
                amounts.append(0)
            amounts[-1] += self._prose[number]
        own, *openings = amounts
        has_openings = sum(map(bool, openings)) > _MOSTLY * len(openings)
        # An archive may show its posts whole.
        are_other_pages = max(openings) <= _LONGEST_TEASER or (len(openings) > 1 and not own)
        return has_openings and own < 0.5 * sum(openings) and are_other_pages

    def _is_mostly_links(self, lines: list[Line]) -> bool:
        linking = [line for line in lines if line.linked > _MOSTLY]
        # Most pages are told by this, which spares them the costly steps below.
        long_text = sum(line.length for line in lines if line.length > side_lists.LONGEST_FIGURES and not line.links)
        if sum(line.length for line in linking) <= long_text:
            return False
        to_pages = [line for line in linking if not links.attachments(line, self._url, self._encoding)]
        with_words = [line for line in lines if line.links or not side_lists.is_only_figures(line)]
        if sum(line.length for line in to_pages) <= _MOSTLY * sum(line.length for line in with_words):
            return False
        # Two links can be those of a short notice, unless each has its date or count beside it.
        has_figures = len(lines) - len(with_words) >= 2
        return sum(len(line.links) for line in to_pages) >= (2 if has_figures else 3)

    def _leave_out_link_lists(self) -> None:
        lengths = _Sums([line.length for line in self._lines])
        linked = _Sums([line.length * line.linked for line in self._lines])
        done_to = 0
        for box in self._outline.boxes:
            if box.end - box.start < 2:
                continue
            is_inside = self.box.start <= box.start and box.end <= self.box.end and lengths[box] < lengths[self.box]
            if not is_inside or box.start < done_to or self._is_out[box.start]:
                continue
            if linked[box] > _MOSTLY * lengths[box] and not self._own_prose[box] >= _LEAST_PROSE:
                numbers = range(box.start, box.end)
                # Beside attachments, the lines that are no links say what they are.
                keeps_text = any(map(self._has_attachments, numbers))
                for number in numbers:
                    is_kept = self._has_attachments(number) or (keeps_text and not self._lines[number].links)
                    self._is_out[number] = self._is_out[number] or not is_kept
                done_to = box.end

    def _trimmed(self, kept: list[int], keeps_links: bool) -> list[int]:
        """Without the bylines before the text, and the buttons and links after it."""

        def is_text(number: int, is_byline: Callable[[Line], bool]) -> bool:
            line = self._lines[number]
            if line.text in self._template or bylines.is_button(line) or bylines.is_footer(line):
                return False
            if self._has_attachments(number):
                return True
            if line.linked > _MOSTLY:
                return keeps_links and not is_byline(line)
            if self._prose[number] > 2 * _LONG_LINE or not is_byline(line):
                return True
            return self._is_a_sentence(number) or dates.is_of_an_event(self._lines, number)

        places = range(len(kept))
        first = next((place for place in places if is_text(kept[place], bylines.is_byline)), None)
        if first is None:
            return []
        last = next(place for place in reversed(places) if is_text(kept[place], bylines.is_closing_byline))
        return kept[first : last + 1]

    def _is_a_sentence(self, number: int) -> bool:
        text = self._lines[number].text
        return bool(self._prose[number]) and text.endswith(("。", ".")) and bool(counters.steady_part(text))

    def _has_attachments(self, number: int) -> bool:
        return bool(links.attachments(self._lines[number], self._url, self._encoding))

    def _attachments_after(self, last: int) -> list[int]:
        found: list[int] = []
        number = last + 1
        while number < min(len(self._lines), max([last, *found[-1:]]) + 1 + _LINES_TO_ATTACHMENTS):
            is_own = not self._is_out[number] and self._lines[number].text not in self._template
            if is_own and self._has_attachments(number):
                found.append(number)
            number += 1
        return found


def _prose_length(line: Line) -> float:
    """How much of the line is running text."""
    if line.linked > _MOSTLY or line.box.tag in HEADINGS:
        return 0
    is_prose = line.length >= _LONG_LINE or line.box.tag == "pre"
    if is_prose or (line.length >= _SHORT_SENTENCE and _SENTENCE_END.search(line.text, len(line.text) - 2)):
        return line.length * (1 - line.linked)
    return 0
