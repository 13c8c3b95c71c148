"""The answers of one commit of the index."""

import string
from collections.abc import Iterable, Sequence
from typing import Any

from tantivy import Query, Searcher

from search.backends.plans.conditions import Condition, Native, Scoring
from search.backends.plans.fields import SEARCHED
from search.backends.plans.snapshot import MOST_FACET_VALUES, Facets, Found, Snapshot
from search.backends.tantivy import wildcards
from search.backends.tantivy.documents import PRIOR_SCALE
from search.backends.tantivy.queries import Translator
from search.query import cost
from search.query.syntax import Term


class TantivySnapshot(Snapshot):
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self.translator = Translator(searcher)

    def counts(self, conditions: Sequence[Condition]) -> list[int]:
        # Tantivy panics at a limit of 0. Ordering by a field spares it the scores.
        return [self._search(self.translator.query(each), 1, order_by_field="day").count for each in conditions]

    def top(
        self, matches: Condition, order: Scoring | str, start: int, end: int, with_fingerprints: bool = False
    ) -> tuple[list[Found], int]:
        if end <= start:
            return [], self.count(matches)
        query = self.translator.query(matches)
        if isinstance(order, str):
            result = self._search(query, end - start, offset=start, order_by_field=order)
            scores = [0.0] * len(result.hits)
        else:
            prior, scale = ("prior", PRIOR_SCALE) if order.uses_priors else (None, 1)
            scored = self.translator.scored(query, order)
            result = self._search(scored, end - start, offset=start, weight_by_field=prior)
            scores = [score / scale for score, _address in result.hits]
        addresses = [address for _value, address in result.hits]
        ids = [int(pk or 0) for pk in self._searcher.fast_field_values("id", addresses)]
        fingerprints = [self._searcher.doc(each)["fingerprint"][0] if with_fingerprints else b"" for each in addresses]
        return list(map(Found, ids, scores, fingerprints)), result.count

    def _search(self, query: Query, limit: int, **how: Any) -> Any:
        cost.check_time()
        return self._searcher.search(query, limit, **how)

    def count_values(self, matches: Sequence[Condition], fields: Sequence[str]) -> Facets:
        cost.check_time()
        queries = list(map(self.translator.query, matches))
        query = Query.disjunction_max_query(queries) if len(queries) > 1 else queries[0]
        wanted = {field: {"terms": {"field": field, "size": MOST_FACET_VALUES}} for field in fields}
        return {
            field: [(bucket["key"], bucket["doc_count"]) for bucket in answer["buckets"]]
            for field, answer in self._searcher.aggregate(query, wanted).items()
        }

    def wildcard(self, term: Term, fields: Sequence[str]) -> Condition:
        return Native(wildcards.matching(self._searcher, term, fields))

    def expect(self, words: Iterable[str]) -> None:
        """Each is as quick to look up when it is needed."""

    def documents_with(self, field: str, word: str) -> int:
        return self._searcher.doc_freq(field, word)

    def documents(self) -> int:
        return self.translator.documents

    def words_starting(self, field: str, start: str, within: Condition, most: int) -> dict[str, int]:
        words = self._searcher.terms_with_prefix(field, start, self.translator.query(within), most)
        return {word: pages for word, pages in words if pages}

    def words_near(self, word: str) -> set[str]:
        """Tantivy's fuzzy query finds pages, and does not say which words it took."""
        near = {each for field in SEARCHED for each, _pages in self._searcher.terms_with_prefix(field, word[:2])}
        cost.check_time()
        others = _with_a_typo_at_the_start(word)
        return near | {other for other in others if any(self.documents_with(field, other) for field in SEARCHED)}


def _with_a_typo_at_the_start(word: str) -> set[str]:
    spellings = set()
    for place in (0, 1):
        before, after = word[:place], word[place:]
        spellings.add(before + after[1:])
        spellings.add(before + after[1:2] + after[:1] + after[2:])
        spellings.update(before + letter + rest for letter in string.ascii_lowercase for rest in (after, after[1:]))
    return spellings
