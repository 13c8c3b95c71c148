"""Which words the pages have, for mending a query. Every count is of the given sites alone."""

from collections.abc import Sequence
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import OSA

from crawls.database import chunks
from search.backends.plans.conditions import (
    Flat,
    Phrase,
    Run,
    Scoring,
    all_of,
    any_of,
    on_sites,
)
from search.backends.plans.fields import SEARCHED
from search.backends.plans.matching import Matcher
from search.backends.plans.snapshot import Snapshot
from search.query import cost, syntax

_MOST_SIMILAR = 30
_MOST_COMPLETIONS = 8
_MOST_PAGES_WITH_A_RUN = 20
_HEADINGS = ("title", "headings", "names")


def count_pages(index: Snapshot, terms: Sequence[syntax.Term], sites: Sequence[int]) -> list[int]:
    matcher = Matcher(index, syntax.Query([[term] for term in terms]))
    return index.counts([all_of([matcher.term(term), on_sites(sites)]) for term in terms])


def similar_words(index: Snapshot, word: str, most_typos: int, sites: Sequence[int]) -> dict[str, int]:
    candidates = sorted(index.words_near(word))
    near = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=most_typos, limit=None)
    found: dict[str, int] = {}
    for others in chunks([other for other, _typos, _place in near], _MOST_SIMILAR):
        anywhere = (any_of(Phrase(field, (other,)) for field in SEARCHED) for other in others)
        counts = index.counts([all_of([each, on_sites(sites)]) for each in anywhere])
        found |= {other: pages for other, pages in zip(others, counts, strict=True) if pages}
        if len(found) >= _MOST_SIMILAR:
            break
    return dict(islice(found.items(), _MOST_SIMILAR))


def words_starting(index: Snapshot, start: str, sites: Sequence[int]) -> dict[str, int]:
    found: dict[str, int] = {}
    for field in ("title", "content"):
        for word, pages in index.words_starting(field, start, on_sites(sites), _MOST_COMPLETIONS).items():
            found[word] = max(pages, found.get(word, 0))
    return found


def with_run(index: Snapshot, choices: Sequence[str], sites: Sequence[int], in_headings: bool) -> list[int]:
    index.expect(char for choice in choices for char in choice)
    runs = []
    for field in _HEADINGS if in_headings else SEARCHED:
        cost.check_time()
        # A run is costly to look for, and most characters are on no page.
        present = ["".join(char for char in choice if index.documents_with(field, char)) for choice in choices]
        if all(present):
            runs.append(Run(field, present))
    matches = all_of([any_of(runs), on_sites(sites)])
    found, _count = index.top(matches, Scoring([Flat(run, 1) for run in runs]), 0, _MOST_PAGES_WITH_A_RUN)
    return [each.page_id for each in found]
