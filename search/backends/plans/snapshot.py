"""What an engine must answer. One snapshot serves one question, in one thread."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from search.backends.plans.conditions import Condition, Scoring
from search.query.syntax import Term

MOST_FACET_VALUES = 5000

Facets = dict[str, list[tuple[Any, int]]]


class Found(NamedTuple):
    page_id: int
    # It is 0 unless the order is by score.
    score: float
    fingerprint: bytes


class Snapshot(ABC):
    @abstractmethod
    def counts(self, conditions: Sequence[Condition]) -> list[int]:
        """How many pages match each."""

    def count(self, matches: Condition) -> int:
        return self.counts([matches])[0]

    @abstractmethod
    def top(
        self, matches: Condition, order: Scoring | str, start: int, end: int, with_fingerprints: bool = False
    ) -> tuple[list[Found], int]:
        """Those from place `start` up to `end`, and how many match. An order that is a field puts its highest first."""

    @abstractmethod
    def count_values(self, matches: Sequence[Condition], fields: Sequence[str]) -> Facets:
        """Among the pages that match any of these, by field, the values with their pages, the commonest first."""

    @abstractmethod
    def wildcard(self, term: Term, fields: Sequence[str]) -> Condition:
        """The pages that match a term with a * at its start or end. Raises TooCostly."""

    @abstractmethod
    def expect(self, words: Iterable[str]) -> None:
        """`documents_with` will be asked for these. An engine that is far away can fetch them all at once."""

    @abstractmethod
    def documents_with(self, field: str, word: str) -> int:
        """Among all sites' pages, and perhaps their older copies."""

    @abstractmethod
    def documents(self) -> int:
        """Counted as in `documents_with`."""

    @abstractmethod
    def words_starting(self, field: str, start: str, within: Condition, most: int) -> dict[str, int]:
        """The commonest of those that these pages have, each with its pages."""

    @abstractmethod
    def words_near(self, word: str) -> set[str]:
        """At least the words that are one typo away, and those two away that start with the same two letters."""
