"""Cutting an article into the passages that each get a vector."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from crawls.web import urls
from search.backends.document import Document

# In UTF-8, where a Chinese character takes three. A small model reads no further than about this.
PASSAGE_BYTES = 450
MOST_FOR_A_PAGE = 2000
_LONGEST_HEADING = 60
_SENTENCE_END = re.compile(r"\n|[.!?] |[。！？；]")


class Passage(NamedTuple):
    # Where it is in the article.
    start: int
    end: int
    # What is embedded: the passage under its heading.
    text: str

    @property
    def digest(self) -> int:
        return urls.digest(self.text)


class Near(NamedTuple):
    """A stored passage, and how near it is to a query."""

    page_id: int
    start: int
    end: int
    cosine: float


def of(document: Document) -> list[Passage]:
    """A listing's text is that of other pages, so it has one passage: its headline."""
    headline = document.headline or document.title
    text = document.article or document.puredata
    if document.listing or not text.strip():
        return [Passage(0, 0, headline)] if headline else []
    sections = document.sections if document.article else ()
    heading_at = {0: headline} | {section["start"]: section["heading"] for section in sections}
    passages = (
        _under(heading_at[section_start], text, start, end)
        for section_start, section_end in pairwise([*sorted(heading_at), len(text)])
        for start, end in _spans(text, section_start, section_end)
    )
    return list(islice(passages, MOST_FOR_A_PAGE))


def _under(heading: str, text: str, start: int, end: int) -> Passage:
    own_text = text[start:end].strip()
    short = heading[:_LONGEST_HEADING]
    # A page with no title is called by its opening words, which say nothing of its other passages.
    is_needless = own_text.startswith(short) or (text.startswith(heading) and len(heading) > _LONGEST_HEADING)
    return Passage(start, end, own_text if is_needless else f"{short}\n{own_text}")


def _spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """They end with a sentence, where that leaves them half full."""
    while start < end:
        fitting = text[start : min(end, start + PASSAGE_BYTES)].encode()[:PASSAGE_BYTES].decode(errors="ignore")
        length = len(fitting)
        if start + length < end:
            sentence_ends = [found.end() for found in _SENTENCE_END.finditer(fitting, length // 2)]
            length = max(sentence_ends, default=fitting.rfind(" ", length // 2) + 1) or length
        if fitting[:length].strip():
            yield start, start + length
        start += length
