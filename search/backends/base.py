"""What a back end must do, in plain types. The tests in tests/search/backends/contract/ hold each back end to it.

A back end keeps whole indexes, each under a name of its own. The live one answers searches, and one more may be under
construction beside it. The database says which is which, in `search.models.IndexState`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from filelock import Timeout

from search.backends.document import Document
from search.query.filters import Filters
from search.query.parts import Part
from search.query.syntax import Query, Term


class Group(IntEnum):
    """Matches come in these groups, in this order."""

    # The query's pinned pages. They count as whole matches, and there are none by date.
    PINNED = 0
    # Whole matches with some of the query in their articles. Partial ones too, if `questions.is_a_sentence`.
    BEST = 1
    # Such matches that are listings, and lack the query in their headlines.
    QUOTING = 2
    # Whole matches with none of the query in their articles.
    OUTSIDE_ARTICLE = 3
    PARTIAL = 4


class Hit(NamedTuple):
    group: Group
    is_partial: bool
    # Only scores of one search can be compared. They are 0 by date.
    score: float
    # Only for folding. See `fingerprints`.
    fingerprint: bytes = b""
    is_by_meaning_alone: bool = False


@dataclass
class Hits:
    # How many pages match, and how many of them match the whole query.
    total: int = 0
    whole: int = 0
    # The ids of the pages in the range that was asked for, in order.
    ids: list[int] = field(default_factory=list)
    # For each facet, its values with their numbers of pages, the commonest first.
    facets: dict[str, list[tuple[Any, int]]] = field(default_factory=dict)
    # There is no live index, so pages may be missing.
    is_incomplete: bool = False
    # How many of the whole matches have none of the query's words in their articles.
    outside_article: int = 0
    # For each of `ids`.
    by_id: dict[int, Hit] = field(default_factory=dict)
    # How much each part of the query tells. A page with all of them, in its text alone, scores 4 to 8 times their sum.
    weights: dict[Part, float] = field(default_factory=dict)


@dataclass
class Meaning:
    """What a model makes of a query, by page id."""

    # From 0, for the farthest of these pages, towards 1. It adds to a page's score.
    closeness: dict[int, float] = field(default_factory=dict)
    # Those that are so close that they match without any of the query's words.
    matches: list[int] = field(default_factory=list)


class IndexNames(NamedTuple):
    """Each is empty if there is no such index."""

    live: str
    building: str


class Damaged(Exception):
    """The index is missing, unreadable or in another format."""


class DiskFull(Exception):
    def __init__(self, place: object = "the index") -> None:
        super().__init__(_("The disk of %s is full. Indexing is paused, and goes on once there is room.") % place)


class Elsewhere(Exception):
    def __init__(self) -> None:
        super().__init__(
            _(
                "This database's index is in another data folder. Use the WEBCRAWL_DATA_DIR that holds it, "
                "or run `reindex` or `serve` to build it here."
            )
        )


class OtherSetting(Elsewhere):
    def __init__(self) -> None:
        Exception.__init__(
            self,
            _(
                "This database's index was made with another WEBCRAWL_SEARCH_URL. "
                "Give every server and command the same one, or run `reindex` to move the index."
            ),
        )


class Unreachable(Elsewhere):
    """The cluster does not answer. Those who can wait for an index that is elsewhere can wait for this one too."""

    def __init__(self, cause: str) -> None:
        Exception.__init__(self, _("Search is not available at the moment. Try again in a minute; nothing is lost."))
        # For the log. It may name hosts, which are no business of a visitor's.
        self.cause = f"OpenSearch at WEBCRAWL_SEARCH_URL: {cause}"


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
        meaning: Meaning | None = None,
    ) -> Hits:
        """The matches from place `start` up to `end`, one `Group` after another.

        Each group has its best page first or, `by_date`, its newest. By date, listings are in the first group, and
        partial matches always in the last. `for_folding`, the matches outside their articles take up no places, or
        one if no article matches wholly. `partial_matches` says which partial matches there are.

        A term matches by its `query.synonyms` too, and a score is multiplied by the `query.site_weights`.

        The matches of `meaning` are partial ones, if they keep to the query's phrases, operators and exclusions.

        A facet's counts leave out its own filter, so that they show what choosing another value would give.
        """

    @abstractmethod
    def keeping_to(self, query: Query, sites: Sequence[int], most: int) -> list[int] | None:
        """The pages that keep to the query's phrases, operators and exclusions. None if there are over `most`."""

    @abstractmethod
    def best(self, query: Query, sites: Sequence[int]) -> list[int]:
        """The 20 best whole matches, without the cost of counting facets."""

    @abstractmethod
    def articles_among(
        self, query: Query, sites: Sequence[int], filters: Filters, ids: Sequence[int]
    ) -> list[int] | None:
        """Those of these pages that are no listings, and whose headlines and articles match the whole query.

        It is None while there is no live index.
        """

    @abstractmethod
    def newest_articles(self, query: Query, sites: Sequence[int], filters: Filters, most: int) -> list[int]:
        """Of all such pages, the `most` with the latest dates, and the `most` with the highest ids."""

    @abstractmethod
    def lacking(self, query: Query, page_id: int) -> list[str] | None:
        """The parts of the query, as typed, that the page fails. None if the index does not have the page."""

    @abstractmethod
    def failed_filters(self, filters: Filters, page_id: int) -> list[str]:
        """The names of those that the page does not pass."""

    @abstractmethod
    def count_pages(self, terms: Sequence[Term], sites: Sequence[int]) -> list[int]:
        """How many pages have each of the terms."""

    @abstractmethod
    def similar_words(self, word: str, most_typos: int, sites: Sequence[int]) -> dict[str, int]:
        """The words that are spelled nearly like this one, with their numbers of pages.

        A word that is two typos away need only be among them if it starts with the same two letters.
        """

    @abstractmethod
    def words_starting(self, start: str, sites: Sequence[int]) -> dict[str, int]:
        """A few of the commonest words that start so, with their numbers of pages."""

    @abstractmethod
    def with_run(self, choices: Sequence[str], sites: Sequence[int], in_headings: bool) -> list[int]:
        """A few pages with a run of Chinese that has one of each choice's characters, in this order.

        The run is anywhere in the page or, `in_headings`, in its title, headline or headings.
        """

    # Writing and rebuilding. Only `search.indexer` calls these, though anyone may ask for the `names`.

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

    def is_reachable(self) -> bool:
        """For a monitor, so it waits only a moment."""
        return True

    @abstractmethod
    def check_room(self) -> None:
        """Raises DiskFull."""

    @abstractmethod
    def give_up(self, name: str) -> None:
        """Record that this index is not to be the live one, because it is damaged or outdated."""

    @abstractmethod
    def remove_all_but(self, name: str) -> None:
        """Delete every other index."""
