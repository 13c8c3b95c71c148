"""The step between retrieving and presenting: which of the back end's hits are shown, and in what order.

The index may be a moment behind. So whatever must follow the database at once belongs here, and not in a back end.
"""

from collections.abc import Container
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Case, Q, Value, When
from django.db.models.functions import Left

from crawls.models import Page
from search.backends.base import Hits

_COLUMNS = ("pk", "site", "url", "title", "language", "media_type", "published", "menus", "leaves", "parent_key")


@dataclass(frozen=True)
class Match:
    """A page that was found, as the database has it."""

    pk: int
    site: int
    url: str
    # Its headline.
    title: str
    language: str
    media_type: str
    published: date | None
    # The start and end of each menu in the text.
    menus: list[tuple[int, int]]
    # For a PDF, where in the text each of its own pages starts.
    leaves: list[int]
    text_start: str
    # It matches only part of the query.
    is_partial: bool
    # For a document, the key of the page that it hangs on.
    parent_key: int | None = None
    is_outside_article: bool = False
    # The column that `text_start` is from.
    text_column: str = "puredata"


def rerank(hits: Hits, offset: int, sites: Container[int], text_chars: int) -> list[Match]:
    """`hits` start at place `offset` among all results. Each match comes with `text_chars` of its text."""
    matches = [match for match in _still_stored(hits, offset, text_chars) if match.site in sites]
    # The sort is stable, so each of the two groups keeps the back end's order.
    return sorted(matches, key=lambda match: match.is_partial)


def _still_stored(hits: Hits, offset: int, text_chars: int) -> list[Match]:
    whole_ids = set(hits.ids[: max(0, hits.whole - offset)])
    own_ids = set(hits.ids[: max(0, hits.whole - hits.outside_article - offset)])
    outside_ids = whole_ids - own_ids
    from_all_text = Q(pk__in=outside_ids) | Q(article="")
    column = Case(When(from_all_text, then=Value("puredata")), default=Value("article"))
    text = Case(When(from_all_text, then=Left("puredata", text_chars)), default=Left("article", text_chars))
    rows = Page.objects.filter(pk__in=hits.ids).values(*_COLUMNS, "headline", text_column=column, text_start=text)
    stored = {}
    for row in map(dict[str, Any], rows):
        row["title"] = row.pop("headline") or row["title"]
        if row["text_column"] == "article":
            row["menus"] = []
        pk = row["pk"]
        stored[pk] = Match(**row, is_partial=pk not in whole_ids, is_outside_article=pk in outside_ids)
    return [stored[pk] for pk in hits.ids if pk in stored]
