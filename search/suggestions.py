"""What is offered while a visitor types. It all comes from pages that they may see, so none can leak."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from crawls.models import Page
from search.backends import configured
from search.backends.base import Elsewhere
from search.correcting import corrections
from search.query import analysis, cost, headings, patterns, syntax
from search.query.folding import fold
from search.query.syntax import Query, Term

# No further step of a correction, or of the suggestions, is begun after this much CPU time.
MOST_SECONDS = 0.3

_MOST = 8
_MOST_PAGES_FOR_HEADINGS = 5
_LONGEST_HEADING = 80
# A word that one page has is offered only for want of anything else.
_LEAST_PAGES_FOR_A_PHRASE = 2


def for_typing(typed: str, sites: Sequence[int]) -> list[str]:
    """Headlines, then headings of sections, then phrases. If there are none, those for the corrected query."""
    found = _suggestions(typed, sites)
    if not found:
        query = syntax.with_last_word_unfinished(syntax.as_words(typed), typed)
        if corrected := corrections.of(typed, query, sites, MOST_SECONDS).text:
            return list(dict.fromkeys([corrected, *_suggestions(corrected, sites)]))[:_MOST]
    return found


def _suggestions(typed: str, sites: Sequence[int]) -> list[str]:
    found = titles(typed, sites)
    with cost.limited(MOST_SECONDS), suppress(Elsewhere, cost.Refused):
        if len(found) < _MOST:
            found += _section_headings(typed, sites)
        phrases = _phrases(typed, sites, least_pages=_LEAST_PAGES_FOR_A_PHRASE if found else 1)
        # Some places are kept for phrases, since a headline leads to one page only.
        found[max(_MOST - len(phrases), _MOST - 2) :] = phrases
    distinct = {fold(text): text for text in reversed(found)}
    return [text for text in dict.fromkeys(found) if distinct[fold(text)] == text][:_MOST]


def titles(typed: str, sites: Sequence[int]) -> list[str]:
    try:
        ids = _pages_having(typed, "headline", sites)
    except (Elsewhere, cost.Refused):
        return []
    rows = Page.objects.filter(pk__in=ids).values_list("pk", "headline", "title")
    title_of = {pk: headline or title for pk, headline, title in rows}
    distinct = dict.fromkeys(title_of[pk] for pk in ids if pk in title_of)
    series: dict[str, list[str]] = defaultdict(list)
    for headline in distinct:
        series[headings.YEAR.sub("", headline)].append(headline)
    # The same notice for each year comes with the newest first.
    return [headline for each in series.values() for headline in sorted(each, reverse=True)][:_MOST]


def _terms(typed: str) -> list[Term]:
    """The last may be only begun."""
    query = syntax.parse(typed)
    cost.check_query(query)
    if query.unwanted:
        # It may be a headline such as "tar -xzf".
        query = syntax.as_words(typed)
    terms = [term for term in query.terms if not term.field]
    if terms and not analysis.RUN.match(terms[-1].tokens[-1]) and typed[-1].isalnum():
        terms[-1] = replace(terms[-1], open_end=True)
    return terms


def _pages_having(typed: str, field: str, sites: Sequence[int]) -> list[int]:
    wanted = [[replace(term, field=field)] for term in _terms(typed)]
    return configured.backend().best(Query(wanted), sites) if wanted else []


def _section_headings(typed: str, sites: Sequence[int]) -> list[str]:
    page_ids = _pages_having(typed, "headings", sites)[:_MOST_PAGES_FOR_HEADINGS]
    edge = f"(?<!{patterns.LETTER})"
    wanted = [re.compile(("" if term.is_run else edge) + patterns.of(term)) for term in _terms(typed)]

    def fitting() -> Iterator[str]:
        for sections in Page.objects.filter(pk__in=page_ids).order_by("pk").values_list("sections", flat=True):
            for name in map(headings.name_in, sections):
                if len(name) <= _LONGEST_HEADING and all(pattern.search(fold(name)) for pattern in wanted):
                    yield name

    shortest_first = sorted(dict.fromkeys(fitting()), key=len)[:_MOST]
    return [name for name in shortest_first if syntax.parse(name).is_plain]


def _phrases(typed: str, sites: Sequence[int], least_pages: int) -> list[str]:
    """What was typed with its last word finished, if pages have those words in a row."""
    terms = _terms(typed)
    if not terms or not terms[-1].open_end or not syntax.parse(typed).is_plain:
        return []
    *head, begun = (token for term in terms for token in term.tokens)
    if len(begun) < 2 or not fold(typed).endswith(begun):
        return []
    backend = configured.backend()
    words = [word for word in backend.words_starting(begun, sites) if word != begun]
    counts = backend.count_pages([Term((*head, word), quoted=True) for word in words], sites)
    commonest_first = sorted(zip(words, counts, strict=True), key=lambda each: -each[1])
    return [typed + word[len(begun) :] for word, pages in commonest_first if pages >= least_pages]


def pages_called(typed: str, sites: Sequence[int]) -> list[int]:
    """The ids of the pages whose headline is just this."""
    wanted = [[replace(term, field="headline")] for term in syntax.as_words(typed).terms]
    page_ids = configured.backend().best(Query(wanted), sites) if wanted else []
    rows = Page.objects.filter(pk__in=page_ids).values_list("pk", "headline", "title")
    return [pk for pk, headline, title in rows if (headline or title).split() == typed.split()]


def spelling(typed: str, query: Query, sites: Sequence[int]) -> str:
    """The query with its misspelled words corrected, or "" if it has none."""
    return corrections.of(typed, query, sites, MOST_SECONDS).text
