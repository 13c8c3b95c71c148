"""The snippets for one list of results, from a bounded amount of text however long the pages are."""

from collections.abc import Sequence

from django.db.models.functions import Left

from crawls.models import Page
from search.present.highlight import Highlighter, Marked
from search.query import cost
from search.reranking import Match

# The results share this many characters equally, from their starts. The longer ones then share as many again.
MOST_CHARS = 2_000_000
# When this much CPU time has gone, the remaining snippets come from their pages' first lines.
MOST_SECONDS = 0.5
_FIRST_LINES_CHARS = 1000


def chars_for_each(pages: int) -> int:
    """How much of each page's text to read at first."""
    return max(_FIRST_LINES_CHARS, MOST_CHARS // max(10, pages))


def choose(matches: Sequence[Match], highlighter: Highlighter, text_chars: int) -> dict[int, Marked]:
    """The snippets by page id. `text_chars` is where the matches' texts were cut."""
    chosen = {}
    with cost.limited(MOST_SECONDS):
        for match in matches:
            text = match.text_start[:_FIRST_LINES_CHARS] if cost.is_spent() else match.text_start
            chosen[match.pk] = highlighter.snippet(text, match.menus, match.is_partial)
        longer = [match for match in matches if len(match.text_start) == text_chars]
        # A page whose start has none of the words gains most from being read further.
        longer.sort(key=lambda match: bool(chosen[match.pk].spans))
        room = MOST_CHARS
        for match in longer:
            if room <= text_chars or cost.is_spent():
                break
            if text := _read_text(match.pk, room):
                chosen[match.pk] = highlighter.snippet(text, match.menus, match.is_partial)
                room -= len(text)
    return chosen


def _read_text(page_id: int, most_chars: int) -> str:
    """It is empty if the page was deleted a moment ago."""
    return Page.objects.filter(pk=page_id).values_list(Left("puredata", most_chars), flat=True).first() or ""
