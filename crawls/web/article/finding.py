"""Finding the article of one HTML page: which lines are its headline and its text, and what its date is."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from crawls.web.article import dates, headline, links, outline, template, written_dates
from crawls.web.article.body import BodyFinder
from crawls.web.article.outline import Box, Outline
from crawls.web.article.template import TemplateLines
from crawls.web.markup import metadata, text
from crawls.web.types import Recipe


class Head(NamedTuple):
    """What a page says of itself outside its text."""

    # As the page's `title` column has it.
    title: str
    social_title: str
    published: date | None
    base: str
    encoding: str
    # Knowing this spares most pages a search of their trees.
    has_time_tags: bool


class Finding(NamedTuple):
    outline: Outline
    headline: str
    published: date | None
    # The numbers of the article's lines.
    lines: list[int]
    is_listing: bool
    used_template: bool = False

    @property
    def texts(self) -> list[str]:
        return [self.outline.lines[number].text for number in self.lines]


def find(tree: LexborHTMLParser, head: Head, recipe: Recipe) -> Finding:
    """It changes the tree. The template is used only where the page alone gives an article with parts of it."""
    chosen_headline = _selected_text(tree, recipe.headline)
    chosen_date = _selected_date(tree, recipe.published)
    if recipe.leave_out:
        text.remove(tree.css(",".join(recipe.leave_out)))
    chosen_nodes = tree.css(recipe.article) if recipe.article else []
    page = outline.of(tree, also_boxes=chosen_nodes)
    chosen_ids = {node.mem_id for node in chosen_nodes}
    chosen_boxes = [box for box in page.boxes if box.node.mem_id in chosen_ids]

    def with_template(lines: TemplateLines) -> Finding:
        found = _guess(page, head, lines)
        found = found._replace(headline=chosen_headline or found.headline, published=chosen_date or found.published)
        return _with_boxes(found, chosen_boxes) if chosen_boxes else found

    alone = with_template(frozenset())
    if not recipe.template or not template.shows_in(recipe.template, head.title, alone.headline, alone.texts):
        return alone
    informed = with_template(recipe.template - _quoted_opening(alone, head.title, recipe.template) - _data(alone))
    # Where all pages say the same, that is still what each of them says.
    if not informed.lines:
        informed = informed._replace(lines=alone.lines, is_listing=alone.is_listing)
    return informed._replace(used_template=True)


def _quoted_opening(alone: Finding, title: str, shared: TemplateLines) -> set[str]:
    """On a small blog, so many listings repeat a post's headline and opening that these pass for template."""
    is_quoted = alone.headline in shared and headline.opens_the_title(alone.headline, title)
    if not is_quoted or alone.is_listing or template.title_line(title) in shared:
        return set()
    return set(takewhile(shared.__contains__, alone.texts))


def _data(alone: Finding) -> set[str]:
    """The lines of code and of tables of facts. They are a page's own, however many other pages have them too."""
    lines = alone.outline.lines
    is_data = cache(lambda table: table.end - table.start >= 4 and not table.node.css_first("a[href]"))
    own = set()
    for line in (lines[number] for number in alone.lines):
        is_a_cell = line.box.tag in ("td", "th") and line.box.end - line.box.start == 1
        if line.box.tag == "pre" or (is_a_cell and is_data(line.box.parent)):
            own.add(line.text)
    return own


def _guess(page: Outline, head: Head, shared: TemplateLines, keeps_lists: bool = False) -> Finding:
    if not page.lines:
        return Finding(page, head.title, head.published, [], is_listing=False)
    has_shared_title = template.title_line(head.title) in shared
    titles = [head.social_title] if has_shared_title else [head.title, head.social_title]
    named = headline.named_by_titles(page, titles, shared)
    finder = BodyFinder(page, named, shared, head.base, head.encoding, keeps_lists)
    text_start = finder.text_start
    above = headline.above_the_text(page, finder.first_own_line if text_start is None else text_start, shared)
    number = headline.choose(page, head.title, named, above)
    headline_lines = range(0) if number is None else headline.with_its_other_lines(page, number, head.title)
    body = finder.body(headline_lines)
    written = text.one_line("\n".join(page.lines[each].text for each in headline_lines))
    # Sphinx and others end a heading with a sign that links to it.
    written = written.rstrip("¶#🔗 ") if headline_lines and page.lines[headline_lines[-1]].links else written
    if body.is_listing and headline_lines and dates.has_one_byline(page.lines, headline_lines[-1], body.lines):
        body = body._replace(is_listing=False)
    published = head.published
    if not body.is_listing:
        text_end = body.lines[-1] + 1 if body.lines else 0
        last_of_headline = headline_lines[-1] if headline_lines else None
        shown = dates.shown(page.lines, finder.is_of_others, last_of_headline, text_start, text_end)
        published = shown or published
        if not published and head.has_time_tags:
            published = dates.in_time_tag(_around(finder.box, headline_lines))
        published = published or dates.in_signature([page.lines[each].text for each in body.lines])
    if not body.lines and not published and not keeps_lists and any(finder.is_of_others):
        return _guess(page, head, shared, keeps_lists=True)
    if body.is_listing and number is not None and links.is_teaser(page.lines[number], head.base, head.encoding):
        written = ""
    name = written[: metadata.MAX_TITLE] or head.social_title or head.title
    return Finding(page, name, published, body.lines, body.is_listing)


def _around(box: Box, headline_lines: range) -> Box:
    while headline_lines and box.parent and not box.holds(headline_lines.start):
        box = box.parent
    return box


def _with_boxes(found: Finding, boxes: Sequence[Box]) -> Finding:
    numbers = sorted({number for box in boxes for number in range(box.start, box.end)})
    lines = [number for number in numbers if found.outline.lines[number].text != found.headline]
    return found._replace(lines=lines)


def _selected_text(tree: LexborHTMLParser, selector: str) -> str:
    """Of the first element that has any. A meta tag's text is its content."""
    for node in tree.css(selector) if selector else ():
        if written := text.one_line(node.text() or node.attrs.sget("content")):
            return written[: metadata.MAX_TITLE]
    return ""


def _selected_date(tree: LexborHTMLParser, selector: str) -> date | None:
    for node in tree.css(selector) if selector else ():
        written = f"{node.attrs.sget('datetime')} {node.attrs.sget('content')} {node.text()}"
        # The label lets a year of two digits count.
        if day := written_dates.first_in(f"date: {text.one_line(written)[:200]}"):
            return day
    return None
