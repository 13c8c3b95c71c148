"""The snippets for one list of results, and the links that open each page at its snippet."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from search import matches, sections
from search.matches import Match
from search.present.highlight import Highlighter, Marked, Span
from search.query import cost

# When this much CPU time has gone, the remaining snippets come from their pages' first lines.
MOST_SECONDS = 0.5
_FIRST_LINES_CHARS = 1000
_LONGEST_HEADING = 150
_MOST_CHARS_ELSEWHERE = 100_000
# If no passage has more of the query's words than this, the one that is closest in meaning is shown.
_LITTLE_OF_THE_QUERY = 0.125


def choose(shown: Sequence[Match], highlighter: Highlighter, meant: Mapping[int, Span]) -> dict[int, Marked]:
    """The snippets by page id. `meant` has the passages that are closest to the query in meaning."""
    with cost.limited(MOST_SECONDS):
        return {match.pk: _snippet(match, highlighter, meant.get(match.pk)) for match in shown}


def _snippet(match: Match, highlighter: Highlighter, meant: Span | None) -> Marked:
    is_partial = match.hit.is_partial
    has_little = is_partial and match.best.share <= _LITTLE_OF_THE_QUERY
    if meant and (match.hit.is_by_meaning_alone or has_little) and match.text[slice(*meant)].strip():
        marked = highlighter.mark(_under_its_heading(match, *meant), is_partial)
        return Marked(marked.text, marked.spans, place=meant[0])
    if match.best.end:
        snippet = highlighter.snippet(match.text, [], is_partial, within=(match.best.start, match.best.end))
        if snippet.spans:
            return snippet
    if cost.is_spent():
        return highlighter.snippet(match.text[:_FIRST_LINES_CHARS], match.menus, is_partial)
    snippet = highlighter.snippet(match.text, match.menus, is_partial)
    if snippet.spans or not match.is_article or highlighter.mark(match.headline, is_partial).spans:
        return snippet
    # The words may stand outside the article, as in a comment.
    elsewhere = highlighter.snippet(matches.read_text(match.pk, "puredata", _MOST_CHARS_ELSEWHERE), [], is_partial)
    return Marked(elsewhere.text, elsewhere.spans) if elsewhere.spans else snippet


def _under_its_heading(match: Match, start: int, end: int) -> str:
    """The model read the passage with its heading, and that may be what matched."""
    passage = match.text[start:end].strip().replace("\n", " ")
    section = next((each for each in reversed(match.sections) if each["start"] <= start), None)
    return f"{section['heading']} … {passage}" if section and section["start"] < start else passage


def opens_at(match: Match, snippet: Marked) -> int:
    """A place in the page's text. It is 0 if the page as a whole is the answer."""
    return 0 if match.best.is_whole_page and not match.leaves else snippet.place


def section(match: Match, place: int) -> str:
    """The heading above this place, unless it is the page's own."""
    heading = (
        next((each["heading"] for each in reversed(match.sections) if each["start"] <= place), "") if place else ""
    )
    return "" if heading == match.headline else heading[:_LONGEST_HEADING]


def link(match: Match, place: int) -> str:
    if match.leaves and "#" not in match.url:
        return f"{match.url}#page={max(1, bisect_right(match.leaves, place))}"
    # A page that a script routes has a fragment of its own.
    anchor = sections.anchor_at(match.sections, place) if place and "#" not in match.url else ""
    return f"{match.url}#{quote(anchor, safe='/?:@!$&()*+,;=')}" if anchor else match.url
