"""What a back end must do, in plain types. The tests in tests/search/backends/contract/ hold each back end to it.

A back end keeps whole indexes, each under a name of its own. The live one answers searches, and one more may be under
construction beside it. The database says which is which, in `search.models.IndexState`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from filelock import Timeout

from search.backends.document import Document
from search.query.filters import Filters
from search.query.syntax import Query


@dataclass
class Hits:
    # How many pages match, and how many of them match the whole query.
    total: int = 0
    whole: int = 0
    # The ids of the pages in the range that was asked for, in order.
    ids: list[int] = field(default_factory=list)
    # For each facet, its most common values with their numbers of pages.
    facets: dict[str, list[tuple[Any, int]]] = field(default_factory=dict)
    # There is no live index, so pages may be missing.
    is_incomplete: bool = False
    # How many of the whole matches have none of the query's words in their articles. They are the last of those.
    outside_article: int = 0
    # For folding, that of each page in `ids`. See `fingerprints`.
    fingerprints: list[bytes] = field(default_factory=list)


class IndexNames(NamedTuple):
    """Each is empty if there is no such index."""

    live: str
    building: str


class Damaged(Exception):
    """The index is missing, unreadable or in another format."""


class DiskFull(Exception):
    def __init__(self, place: object = "the index") -> None:
        super().__init__(f"The disk of {place} is full. Indexing is paused, and goes on once there is room.")


class Elsewhere(Exception):
    def __init__(self) -> None:
        super().__init__(
            "This database's index is in another data folder. Use the WEBCRAWL_DATA_DIR that holds it, "
            "or run `reindex` or `serve` to build it here."
        )


class Busy(Timeout):
    """Another process has the lock. It is a `Timeout` because programs that call `indexer.rebuild` catch that."""


class Writer(ABC):
    """Changes one index. Each method may raise Damaged or DiskFull."""

    @abstractmethod
    def replace(self, page_ids: Sequence[int], documents: Sequence[Document]) -> None:
        """Remove these pages, and add the documents of those that still exist. Doing so twice changes nothing."""

    @abstractmethod
    def commit(self) -> None:
        """When this returns, what was written survives a crash, and every process's searches see it."""

    @abstractmethod
    def finish(self) -> None:
        """Wait for any tidying that goes on in the background. A caller in a hurry may just drop the writer."""


class Backend(ABC):
    # Asking. These look at the live index, or else at the one being built. With neither, they find nothing.
    # Each may raise Elsewhere or cost.Refused, but never Damaged: nothing that a visitor types may cost the index.
    # No answer, not even a count, may tell of a page outside `sites`.

    @abstractmethod
    def find(
        self,
        query: Query,
        sites: Sequence[int],
        filters: Filters,
        by_date: bool,
        start: int,
        end: int,
        for_folding: bool = False,
    ) -> Hits:
        """The matches from place `start` up to `end`. They come in four groups.

        1. Whole matches with some of the query in their articles.
        2. Such matches that are listings, and lack the query in their headlines. `by_date`, these are in group 1.
        3. The other whole matches. `for_folding`, they take up no places, or one if groups 1 and 2 are empty.
        4. Partial matches.

        Each group has its best page first or, `by_date`, its newest. A facet's counts leave out its own filter, so
        that they show what choosing another value would give.
        """

    @abstractmethod
    def best(self, query: Query, sites: Sequence[int]) -> list[int]:
        """The 20 best whole matches, without the cost of counting facets."""

    @abstractmethod
    def lacking(self, query: Query, page_id: int) -> list[str] | None:
        """The parts of the query, as typed, that the page fails. None if the index does not have the page."""

    @abstractmethod
    def with_similar(self, word: str, sites: Sequence[int]) -> list[int] | None:
        """A few pages with a word that is spelled nearly like this one. None if a page has the word itself."""

    # Writing and rebuilding. Only `search.indexer` calls these.

    @abstractmethod
    def claim(self) -> None:
        """Record that this database's index belongs here. Indexes that were elsewhere are forgotten."""

    @abstractmethod
    def names(self) -> IndexNames:
        """Raises Elsewhere if this database's index has been claimed by another place."""

    @abstractmethod
    def lock(self, job: str, wait_seconds: float = 0) -> AbstractContextManager[object]:
        """Keep every other process from this job, until the block ends or this process dies. Raises Busy."""

    @abstractmethod
    def create(self) -> str:
        """Make an empty index, and return its name."""

    @abstractmethod
    def writer(self, name: str) -> Writer:
        """Raises Damaged if the index is missing or outdated. The caller must hold the lock of its job."""

    @abstractmethod
    def verify(self, name: str) -> None:
        """Raises Damaged if it finds damage. It is called every second, so it should check a little at a time."""

    @abstractmethod
    def check_room(self) -> None:
        """Raises DiskFull."""

    @abstractmethod
    def give_up(self, name: str) -> None:
        """Record that this index is not to be the live one, because it is damaged or outdated."""

    @abstractmethod
    def remove_all_but(self, name: str) -> None:
        """Delete every other index."""
