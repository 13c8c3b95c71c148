"""Which words the pages have, for mending a query. Every count is of the given sites alone."""

import string
from collections.abc import Sequence
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA
from tantivy import Query, Searcher

from search.backends.tantivy.documents import SCHEMA
from search.backends.tantivy.matching import FIELDS, Matcher, all_of, any_of, count, on_sites, phrase
from search.query import cost, syntax

_MOST_SIMILAR = 30
_MOST_COMPLETIONS = 8
_MOST_PAGES_WITH_A_RUN = 20
_HEADINGS = ("title", "headings", "names")


def count_pages(searcher: Searcher, terms: Sequence[syntax.Term], sites: Sequence[int]) -> list[int]:
    matcher = Matcher(searcher, syntax.Query([[term] for term in terms]))
    return [count(searcher, all_of([matcher.term(term), on_sites(sites)])) for term in terms]


def similar_words(searcher: Searcher, word: str, most_typos: int, sites: Sequence[int]) -> dict[str, int]:
    """Tantivy's fuzzy query finds pages, and does not say which words it took."""
    candidates = {each for field in FIELDS for each, _pages in searcher.terms_with_prefix(field, word[:2])}
    cost.check_time()
    for other in _with_a_typo_at_the_start(word):
        if any(searcher.doc_freq(field, other) for field in FIELDS):
            candidates.add(other)
    near = process.extract(word, sorted(candidates), scorer=OSA.distance, score_cutoff=most_typos, limit=None)
    found: dict[str, int] = {}
    for other, _typos, _place in near:
        anywhere = any_of(phrase(field, (other,)) for field in FIELDS)
        if pages := count(searcher, all_of([anywhere, on_sites(sites)])):
            found[other] = pages
        if len(found) == _MOST_SIMILAR:
            break
    return found


def _with_a_typo_at_the_start(word: str) -> set[str]:
    spellings = set()
    for place in (0, 1):
        before, after = word[:place], word[place:]
        spellings.add(before + after[1:])
        spellings.add(before + after[1:2] + after[:1] + after[2:])
        spellings.update(before + letter + rest for letter in string.ascii_lowercase for rest in (after, after[1:]))
    return spellings


def words_starting(searcher: Searcher, start: str, sites: Sequence[int]) -> dict[str, int]:
    found: dict[str, int] = {}
    for field in ("title", "content"):
        for word, pages in searcher.terms_with_prefix(field, start, on_sites(sites), _MOST_COMPLETIONS):
            found[word] = max(pages, found.get(word, 0))
    return {word: pages for word, pages in found.items() if pages}


def with_run(searcher: Searcher, choices: Sequence[str], sites: Sequence[int], in_headings: bool) -> list[int]:
    runs = []
    for field in _HEADINGS if in_headings else FIELDS:
        cost.check_time()
        # A pattern is costly to build, and most characters are on no page.
        present = ["".join(char for char in choice if searcher.doc_freq(field, char)) for choice in choices]
        if all(present):
            runs.append(Query.regex_phrase_query(SCHEMA, field, [f"[{chars}]" for chars in present]))
    found: Any = searcher.search(all_of([any_of(runs), on_sites(sites)]), _MOST_PAGES_WITH_A_RUN, count=False)
    return [int(pk or 0) for pk in searcher.fast_field_values("id", [address for _score, address in found.hits])]
