"""The asking half of the back-end interface, for any engine that gives snapshots."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from search.backends.base import Backend, Hits, Meaning
from search.backends.plans import articles, filtering, finding, vocabulary
from search.backends.plans.finding import Search
from search.backends.plans.snapshot import Snapshot
from search.query import questions
from search.query.filters import Filters
from search.query.syntax import Query, Term

T = TypeVar("T")


class PlanningBackend(Backend):
    @abstractmethod
    def ask(self, question: Callable[[Snapshot], T], nothing: T) -> tuple[T, bool]:
        """The answer, or `nothing` if there is no index; and whether the live one gave it."""

    def _answer(self, question: Callable[[Snapshot], T], nothing: T) -> T:
        answer, _is_live = self.ask(question, nothing)
        return answer

    def find(
        self,
        query: Query,
        sites: Sequence[int],
        filters: Filters,
        by_date: bool,
        start: int,
        end: int,
        for_folding: bool = False,
        meaning: Meaning | None = None,
    ) -> Hits:
        def find(index: Snapshot) -> Hits:
            asked = replace(query, pinned=[]) if by_date else query
            may_mix = questions.is_a_sentence(query)
            return Search(index, asked, sites, meaning).find(filters, by_date, start, end, for_folding, may_mix)

        hits, is_live = self.ask(find, nothing=Hits())
        return replace(hits, is_incomplete=not is_live)

    def keeping_to(self, query: Query, sites: Sequence[int], most: int) -> list[int] | None:
        return self._answer(lambda index: finding.keeping_to(index, query, sites, most), nothing=None)

    def best(self, query: Query, sites: Sequence[int]) -> list[int]:
        return self._answer(lambda index: finding.best(index, query, sites), nothing=[])

    def articles_among(
        self, query: Query, sites: Sequence[int], filters: Filters, ids: Sequence[int]
    ) -> list[int] | None:
        found, is_live = self.ask(lambda index: articles.among(index, query, sites, filters, ids), nothing=None)
        return found if is_live else None

    def newest_articles(self, query: Query, sites: Sequence[int], filters: Filters, most: int) -> list[int]:
        return self._answer(lambda index: articles.newest(index, query, sites, filters, most), nothing=[])

    def lacking(self, query: Query, page_id: int) -> list[str] | None:
        return self._answer(lambda index: finding.lacking(index, query, page_id), nothing=None)

    def failed_filters(self, filters: Filters, page_id: int) -> list[str]:
        return self._answer(lambda index: filtering.failed_by(index, filters, page_id), nothing=[])

    def count_pages(self, terms: Sequence[Term], sites: Sequence[int]) -> list[int]:
        return self._answer(lambda index: vocabulary.count_pages(index, terms, sites), nothing=[0] * len(terms))

    def similar_words(self, word: str, most_typos: int, sites: Sequence[int]) -> dict[str, int]:
        return self._answer(lambda index: vocabulary.similar_words(index, word, most_typos, sites), nothing={})

    def words_starting(self, start: str, sites: Sequence[int]) -> dict[str, int]:
        return self._answer(lambda index: vocabulary.words_starting(index, start, sites), nothing={})

    def with_run(self, choices: Sequence[str], sites: Sequence[int], in_headings: bool) -> list[int]:
        return self._answer(lambda index: vocabulary.with_run(index, choices, sites, in_headings), nothing=[])
