"""The snippets for one list of results, from a bounded amount of text however long the pages are."""

from collections.abc import Sequence
from typing import Any

from django.db.models.functions import Left

from crawls.models import Page
from search.present.highlight import Highlighter, Marked
from search.query import cost

# The results share this many characters equally, from their starts. The longer ones then share as many again.
MOST_CHARS = 2_000_000
# When this much CPU time has gone, the remaining snippets come from their pages' first lines.
MOST_SECONDS = 0.5
_FIRST_LINES = 1000


def read(ids: Sequence[int], columns: Sequence[str]) -> list[dict[str, Any]]:
    """These pages in this order, each with the start of its text. A page may have been deleted a moment ago."""
    pages = Page.objects.filter(pk__in=ids).values("pk", "menus", *columns, text=Left("puredata", _share(ids)))
    rows = {row["pk"]: row | {"is_cut": len(row["text"]) == _share(ids)} for row in pages}
    return [rows[pk] for pk in ids if pk in rows]


def _share(ids: Sequence[int]) -> int:
    return max(_FIRST_LINES, MOST_CHARS // max(10, len(ids)))


def choose(rows: Sequence[dict[str, Any]], highlighter: Highlighter, partial: set[int]) -> dict[int, Marked]:
    """By page id. `partial` has the ids of the pages that match only part of the query."""

    def snippet(row: dict[str, Any], text: str) -> Marked:
        return highlighter.snippet(text, row["menus"], row["pk"] in partial)

    chosen = {}
    with cost.limited(MOST_SECONDS):
        for row in rows:
            chosen[row["pk"]] = snippet(row, row["text"][:_FIRST_LINES] if cost.is_spent() else row["text"])
        room = MOST_CHARS
        # A page whose start has none of the words gains most from being read further.
        for row in sorted((row for row in rows if row["is_cut"]), key=lambda row: bool(chosen[row["pk"]].spans)):
            if room <= len(row["text"]) or cost.is_spent():
                break
            if text := Page.objects.filter(pk=row["pk"]).values_list(Left("puredata", room), flat=True).first():
                chosen[row["pk"]] = snippet(row, text)
                room -= len(text)
    return chosen
