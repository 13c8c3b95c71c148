"""The pages that were found, as the database has them, each with its best passage.

The index may be a moment behind. A page that has since been deleted or hidden is left out here.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from django.db.models import Case, Q, Value, When
from django.db.models.functions import Left

from crawls.models import LinkText, Page
from crawls.web.types import Section
from search.backends.base import Group, Hit
from search.models import HiddenPage
from search.query import cost
from search.sections import Best, Finder, Outline

# The matches share this many characters equally, from their starts. The longer ones then share as many again.
MOST_CHARS = 2_000_000
# When this much CPU time has gone, only the first lines of the remaining pages are looked at.
MOST_SECONDS = 0.5
_FIRST_LINES_CHARS = 1000
_COLUMNS = "pk site url title headline language media_type published menus leaves parent_key sections".split()


@dataclass(frozen=True)
class Match:
    hit: Hit
    pk: int
    site: int
    url: str
    title: str
    # Its title, if it has no other.
    headline: str
    link_texts: list[str]
    language: str
    media_type: str
    published: date | None
    # For a document, the key of the page that it hangs on.
    parent_key: int | None
    # Its article or, where that cannot show the match, all its text. The end of a very long one is left out.
    text: str
    is_article: bool
    # These three are places in that text. The leaves are where each page of a PDF starts.
    menus: list[tuple[int, int]]
    sections: list[Section]
    leaves: list[int]
    # Some of its text was recognised from pictures.
    is_recognised: bool = False
    best: Best = Best()


def load(hits: Mapping[int, Hit], sites: Container[int], finder: Finder) -> list[Match]:
    """In the order of `hits`."""
    text_chars = max(_FIRST_LINES_CHARS, MOST_CHARS // max(10, len(hits)))
    stored = {match.pk: match for match in _stored(hits, text_chars) if match.site in sites}
    with cost.limited(MOST_SECONDS):
        matches = {pk: _with_best(stored[pk], finder) for pk in hits if pk in stored}
        longer = [match for match in matches.values() if len(match.text) == text_chars]
        # A page whose start has none of the words gains most from being read further.
        longer.sort(key=lambda match: bool(match.best.end))
        room = MOST_CHARS
        for match in longer:
            if room <= text_chars or cost.is_spent():
                break
            if text := read_text(match.pk, "article" if match.is_article else "puredata", room):
                matches[match.pk] = _with_best(replace(match, text=text), finder)
                room -= len(text)
    return list(matches.values())


def _stored(hits: Mapping[int, Hit], text_chars: int) -> Sequence[Match]:
    outside_ids = [pk for pk, hit in hits.items() if hit.group == Group.OUTSIDE_ARTICLE]
    from_all_text = Q(pk__in=outside_ids) | Q(article="")
    rows = Page.objects.filter(~HiddenPage.has_each_page(), pk__in=hits).values(
        *_COLUMNS,
        link_texts=LinkText.of_each_page(),
        is_recognised=Case(When(recognised="", then=Value(False)), default=Value(True)),
        is_article=Case(When(from_all_text, then=Value(False)), default=Value(True)),
        text=Case(When(from_all_text, then=Left("puredata", text_chars)), default=Left("article", text_chars)),
    )
    matches = []
    for row in map(dict[str, Any], rows):
        row["headline"] = row["headline"] or row["title"]
        row["link_texts"] = (row["link_texts"] or "").splitlines()
        row["menus" if row["is_article"] else "sections"] = []
        matches.append(Match(hits[row["pk"]], **row))
    return matches


def _with_best(match: Match, finder: Finder) -> Match:
    if cost.is_spent():
        return replace(match, text=match.text[:_FIRST_LINES_CHARS])
    if match.menus or match.hit.group == Group.OUTSIDE_ARTICLE:
        return match
    return replace(match, best=finder.best(Outline(match.headline, match.text, match.sections, match.leaves)))


def read_text(page_id: int, column: str, most_chars: int) -> str:
    """It is empty if the page was deleted a moment ago."""
    return Page.objects.filter(pk=page_id).values_list(Left(column, most_chars), flat=True).first() or ""
