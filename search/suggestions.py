"""Titles while typing, and spellings. Both come from pages that the user may see, so none can leak."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher, get_close_matches
from functools import partial

from django.db.models.functions import Left

from crawls.models import Page
from search.backends.tantivy import index, store
from search.query import cost, syntax
from search.query.folding import fold

_MOST_TITLES = 8
_MOST_WORDS = 6
# A spelling is looked for in this much of each page, and no further word is begun after this much CPU time.
MOST_CHARS = 200_000
MOST_SECONDS = 0.3


def titles(typed: str, sites: Sequence[int]) -> list[str]:
    terms = [replace(term, field="title") for term in syntax.parse(typed).terms if not term.field]
    if not terms:
        return []
    if not terms[-1].is_run and typed[-1].isalnum():
        terms[-1] = replace(terms[-1], open_end=True)
    query = syntax.Query([[term] for term in terms])
    try:
        ids = index.ask(lambda searcher: index.best(searcher, query, sites), list[int]())[0]
    except (store.Elsewhere, cost.Refused):
        return []
    found = dict(Page.objects.filter(pk__in=ids).values_list("pk", "title"))
    return list(dict.fromkeys(found[pk] for pk in ids if pk in found))[:_MOST_TITLES]


def spelling(typed: str, query: syntax.Query, sites: Sequence[int]) -> str:
    words = [word for term in query.terms if term.is_plain or term.quoted for word in term.tokens]
    mended = typed
    with cost.limited(MOST_SECONDS), suppress(store.Elsewhere, cost.Refused):
        for word in [word for word in dict.fromkeys(words) if re.fullmatch("[a-z]{3,30}", word)][:_MOST_WORDS]:
            cost.check_time()
            ids = index.ask(partial(index.with_similar, word=word, sites=sites), None)[0]
            if ids and (better := _closest(word, ids)):
                mended = re.sub(rf"(?<![a-z]){word}(?![a-z])", better, mended, flags=re.I)
    return mended if mended != typed else ""


def _closest(word: str, ids: list[int]) -> str:
    like = re.compile(rf"(?<![a-z0-9])[a-z]{{{len(word) - 2},{len(word) + 2}}}(?![a-z0-9])")
    texts = Page.objects.filter(pk__in=ids).values_list("title", Left("puredata", MOST_CHARS))
    counts = Counter(found for title, text in texts for found in like.findall(fold(f"{title}\n{text}")))

    def merit(other: str) -> tuple[bool, float, int]:
        swapped = sorted(other) == sorted(word)
        return swapped, round(SequenceMatcher(None, word, other).ratio(), 1), counts[other]

    return max(get_close_matches(word, counts, 10, 0.6), key=merit, default="")
