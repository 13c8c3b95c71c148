"""Which pages are wanted, and how they are scored, in no engine's terms.

They are compared by identity, so that an engine can translate a shared one once.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False, slots=True)
class AllOf:
    """With nothing that is needed, no page matches."""

    needed: list["Condition"]
    without: list["Condition"]


@dataclass(eq=False, slots=True)
class AnyOf:
    options: list["Condition"]


@dataclass(eq=False, slots=True)
class Value:
    field: str
    value: str | int


@dataclass(eq=False, slots=True)
class AnyValue:
    field: str
    values: list[int]


@dataclass(eq=False, slots=True)
class Between:
    field: str
    lowest: int
    highest: int


@dataclass(eq=False, slots=True)
class Phrase:
    field: str
    tokens: Sequence[str]
    # How many other tokens may stand among them.
    slop: int = 0


@dataclass(eq=False, slots=True)
class Run:
    """One character of each choice, in a row."""

    field: str
    choices: Sequence[str]


@dataclass(eq=False, slots=True)
class Native:
    """A query in the engine's own terms."""

    query: Any


class Everything:
    pass


Condition = AllOf | AnyOf | Value | AnyValue | Between | Phrase | Run | Native | Everything


@dataclass(eq=False, slots=True)
class Flat:
    """The weight, for each page that matches."""

    matches: Condition
    weight: float


@dataclass(eq=False, slots=True)
class Frequency:
    """The weight times BM25, but for its factor of rarity. Else an odd spelling would beat the word that was typed."""

    phrase: Phrase
    weight: float


@dataclass(eq=False, slots=True)
class BestOf:
    scores: list["Score"]
    # What each of the others adds, as a share of its own score.
    others_share: float = 0.0


Score = Flat | Frequency | BestOf


@dataclass(eq=False, slots=True)
class Scoring:
    """A page's score is the sum of these."""

    scores: list[Score]
    # If so, that is multiplied by the page's prior, and by the weight of its site.
    uses_priors: bool = False
    site_weights: Mapping[int, float] = field(default_factory=dict)


def any_of(options: Iterable[Condition]) -> Condition:
    listed = list(options)
    return listed[0] if len(listed) == 1 else AnyOf(listed)


def all_of(needed: Iterable[Condition], without: Iterable[Condition] = ()) -> Condition:
    both = AllOf(list(needed), list(without))
    return both.needed[0] if len(both.needed) == 1 and not both.without else both


def on_sites(sites: Iterable[int]) -> Condition:
    return AnyValue("site", list(sites))


def with_ids(page_ids: Iterable[int]) -> Condition:
    return AnyValue("id", list(page_ids))
