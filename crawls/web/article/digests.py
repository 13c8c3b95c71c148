"""The hash by which a later crawl tells whether an article has changed."""

from collections.abc import Iterator

from crawls.web import urls
from crawls.web.article import counters
from crawls.web.article.finding import Finding
from crawls.web.article.outline import HEADINGS, Box

# The order of the lines has a meaning in code, in a numbered list, and in a row of a table.
_ORDERED = ("pre", "ol", "td", "th")


def of(found: Finding) -> int:
    """Neither a counter nor the order of the blocks under a heading changes it."""
    return urls.digest("\n".join([found.headline, *sorted(_blocks(found))]))


def _blocks(found: Finding) -> Iterator[str]:
    """Each starts with a hash of its heading, which costs less than a long heading would."""
    under = 0
    block = ""
    last_place = None
    for number in found.lines:
        line = found.outline.lines[number]
        text = line.text
        if counters.may_be_in(text):
            # In a list of pages, a cell with only a number counts views or replies.
            text = "" if found.is_listing and text.isdigit() else counters.steady_part(text)
        if not text:
            continue
        if line.box.tag in HEADINGS:
            under = urls.digest(text)
        place = _ordered_place(line.box) if line.box.tag in _ORDERED else None
        if place and place == last_place:
            block += f"\t{text}"
        else:
            yield block
            block = f"{under} {text}"
        last_place = place
    yield block


def _ordered_place(box: Box) -> int | None:
    """What a box has in common with the others of its block. A cell with several lines only lays the page out."""
    if box.tag in ("pre", "ol"):
        return box.node.mem_id
    row = box.node.parent
    return row.mem_id if row is not None and box.end - box.start == 1 else None
