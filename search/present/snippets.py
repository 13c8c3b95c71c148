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
            if text := _read_text(match.pk, match.text_column, room):
                chosen[match.pk] = highlighter.snippet(text, match.menus, match.is_partial)
                room -= len(text)
        for match in matches:
            if not cost.is_spent() and _shows_no_match(match, chosen[match.pk], highlighter):
                elsewhere = highlighter.snippet(_read_text(match.pk, "puredata", text_chars), [], match.is_partial)
                chosen[match.pk] = elsewhere if elsewhere.spans else chosen[match.pk]
    return chosen


def _shows_no_match(match: Match, snippet: Marked, highlighter: Highlighter) -> bool:
    """Then the words may stand outside the article, as in a comment."""
    if match.text_column != "article" or snippet.spans:
        return False
    return not highlighter.mark(match.title, match.is_partial).spans


def _read_text(page_id: int, column: str, most_chars: int) -> str:
    """It is empty if the page was deleted a moment ago."""
    return Page.objects.filter(pk=page_id).values_list(Left(column, most_chars), flat=True).first() or ""
