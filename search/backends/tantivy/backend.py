"""The back-end interface, done with Tantivy."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import tantivy
from filelock import Timeout

from search.backends.base import Busy, IndexNames, Writer
from search.backends.document import Document
from search.backends.plans.backend import PlanningBackend
from search.backends.plans.snapshot import Snapshot
from search.backends.tantivy import checksums, index, store
from search.backends.tantivy.documents import to_tantivy
from search.backends.tantivy.snapshot import TantivySnapshot

T = TypeVar("T")

_HEAP_BYTES = 64_000_000


class TantivyBackend(PlanningBackend):
    def ask(self, question: Callable[[Snapshot], T], nothing: T) -> tuple[T, bool]:
        return index.ask(lambda searcher: question(TantivySnapshot(searcher)), nothing)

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
                # A commit that was killed leaves files, whose names the same commit would need again.
                self._writer.garbage_collect_files()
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
