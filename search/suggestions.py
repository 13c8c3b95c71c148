"""Titles while typing, and spellings. Both come from pages that the user may see, so none can leak."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher, get_close_matches

from django.db.models.functions import Left

from crawls.models import Page
from search.backends import configured
from search.backends.base import Elsewhere
from search.query import cost, syntax
from search.query.folding import fold

_MOST_TITLES = 8
_MOST_WORDS = 6
# A spelling is looked for in this much of each page, and no further word is begun after this much CPU time.
MOST_CHARS = 200_000
MOST_SECONDS = 0.3


def titles(typed: str, sites: Sequence[int]) -> list[str]:
    terms = [replace(term, field="headline") for term in syntax.parse(typed).terms if not term.field]
    if not terms:
        return []
    if not terms[-1].is_run and typed[-1].isalnum():
        terms[-1] = replace(terms[-1], open_end=True)
    query = syntax.Query([[term] for term in terms])
    try:
        ids = configured.backend().best(query, sites)
    except (Elsewhere, cost.Refused):
        return []
    rows = Page.objects.filter(pk__in=ids).values_list("pk", "headline", "title")
    title_of = {pk: headline or title for pk, headline, title in rows}
    distinct = dict.fromkeys(title_of[pk] for pk in ids if pk in title_of)
    return list(distinct)[:_MOST_TITLES]


def spelling(typed: str, query: syntax.Query, sites: Sequence[int]) -> str:
    """The query with its misspelled words corrected, or "" if it has none."""
    words = [word for term in query.terms if term.is_plain or term.quoted for word in term.tokens]
    checkable = [word for word in dict.fromkeys(words) if re.fullmatch("[a-z]{3,30}", word)]
    corrected = typed
    with cost.limited(MOST_SECONDS), suppress(Elsewhere, cost.Refused):
        for word in checkable[:_MOST_WORDS]:
            cost.check_time()
            page_ids = configured.backend().with_similar(word, sites)
            if page_ids and (better := _closest(word, page_ids)):
                corrected = re.sub(rf"(?<![a-z]){word}(?![a-z])", better, corrected, flags=re.IGNORECASE)
    return corrected if corrected != typed else ""


def _closest(word: str, page_ids: list[int]) -> str:
    """The word on these pages that was most likely meant."""
    of_similar_length = re.compile(rf"(?<![a-z0-9])[a-z]{{{len(word) - 2},{len(word) + 2}}}(?![a-z0-9])")
    counts: Counter[str] = Counter()
    for title, text in Page.objects.filter(pk__in=page_ids).values_list("title", Left("puredata", MOST_CHARS)):
        counts.update(of_similar_length.findall(fold(f"{title}\n{text}")))

    def merit(other: str) -> tuple[bool, float, int]:
        has_same_letters = sorted(other) == sorted(word)
        likeness = round(SequenceMatcher(None, word, other).ratio(), 1)
        return has_same_letters, likeness, counts[other]

    return max(get_close_matches(word, counts, n=10, cutoff=0.6), key=merit, default="")
