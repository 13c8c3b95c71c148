"""The back-end interface, done with Tantivy."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

import tantivy
from filelock import Timeout

from search.backends.base import Backend, Busy, Hits, IndexNames, Meaning, Writer
from search.backends.document import Document
from search.backends.tantivy import articles, checksums, filtering, index, store, vocabulary
from search.backends.tantivy.documents import to_tantivy
from search.backends.tantivy.finding import Search
from search.query import questions
from search.query.filters import Filters
from search.query.syntax import Query, Term

T = TypeVar("T")

_HEAP_BYTES = 64_000_000


class TantivyBackend(Backend):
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
        def find(searcher: tantivy.Searcher) -> Hits:
            asked = replace(query, pinned=[]) if by_date else query
            may_mix = questions.is_a_sentence(query)
            return Search(searcher, asked, sites, meaning).find(filters, by_date, start, end, for_folding, may_mix)

        hits, is_live = index.ask(find, nothing=Hits())
        return replace(hits, is_incomplete=not is_live)

    def keeping_to(self, query: Query, sites: Sequence[int], most: int) -> list[int] | None:
        return _answer(lambda searcher: index.keeping_to(searcher, query, sites, most), nothing=None)

    def best(self, query: Query, sites: Sequence[int]) -> list[int]:
        return _answer(lambda searcher: index.best(searcher, query, sites), nothing=[])

    def articles_among(
        self, query: Query, sites: Sequence[int], filters: Filters, ids: Sequence[int]
    ) -> list[int] | None:
        found, is_live = index.ask(lambda searcher: articles.among(searcher, query, sites, filters, ids), nothing=None)
        return found if is_live else None

    def newest_articles(self, query: Query, sites: Sequence[int], filters: Filters, most: int) -> list[int]:
        return _answer(lambda searcher: articles.newest(searcher, query, sites, filters, most), nothing=[])

    def lacking(self, query: Query, page_id: int) -> list[str] | None:
        return _answer(lambda searcher: index.lacking(searcher, query, page_id), nothing=None)

    def failed_filters(self, filters: Filters, page_id: int) -> list[str]:
        return _answer(lambda searcher: filtering.failed_by(searcher, filters, page_id), nothing=[])

    def count_pages(self, terms: Sequence[Term], sites: Sequence[int]) -> list[int]:
        return _answer(lambda searcher: vocabulary.count_pages(searcher, terms, sites), nothing=[0] * len(terms))

    def similar_words(self, word: str, most_typos: int, sites: Sequence[int]) -> dict[str, int]:
        return _answer(lambda searcher: vocabulary.similar_words(searcher, word, most_typos, sites), nothing={})

    def words_starting(self, start: str, sites: Sequence[int]) -> dict[str, int]:
        return _answer(lambda searcher: vocabulary.words_starting(searcher, start, sites), nothing={})

    def with_run(self, choices: Sequence[str], sites: Sequence[int], in_headings: bool) -> list[int]:
        return _answer(lambda searcher: vocabulary.with_run(searcher, choices, sites, in_headings), nothing=[])

    def claim(self) -> None:
        store.claim()

    def names(self) -> IndexNames:
        state = store.state()
        return IndexNames(state.live, state.building)

    @contextmanager
    def lock(self, job: str, wait_seconds: float = 0) -> Iterator[None]:
        try:
            held = store.lock(job).acquire(timeout=wait_seconds)
        except Timeout as error:
            raise Busy(error.lock_file) from None
        with held:
            yield

    def create(self) -> str:
        return store.create()

    def writer(self, name: str) -> Writer:
        return _TantivyWriter(store.open_index(name))

    def verify(self, name: str) -> None:
        checksums.verify(name)

    def check_room(self) -> None:
        store.check_room()

    def give_up(self, name: str) -> None:
        store.give_up(name)

    def remove_all_but(self, name: str) -> None:
        store.remove_all_but(name)


def _answer(question: Callable[[tantivy.Searcher], T], nothing: T) -> T:
    answer, _is_live = index.ask(question, nothing)
    return answer


class _TantivyWriter(Writer):
    def __init__(self, opened: tantivy.Index) -> None:
        self._index = opened
        # It is made at the first write. It costs threads and memory, and an idle indexer comes by every few seconds.
        self._writer: tantivy.IndexWriter | None = None

    def replace(self, page_ids: Sequence[int], documents: Sequence[Document]) -> None:
        converted = [to_tantivy(document) for document in documents]
        with store.guarded():
            if self._writer is None:
                self._writer = self._index.writer(_HEAP_BYTES, num_threads=1)
            for pk in page_ids:
                self._writer.delete_documents_by_term("id", pk)
            for document in converted:
                self._writer.add_document(document)

    def commit(self) -> None:
        if self._writer is not None:
            with store.guarded():
                self._writer.commit()

    def finish(self) -> None:
        """Merges that are cut short, because this was not called, are done again by the next writer."""
        if self._writer is not None:
            with store.guarded():
                self._writer.wait_merging_threads()
            self._writer = None
