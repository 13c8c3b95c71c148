"""A visit's trail: what it inherits from the links that led to it, and how that is stored."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple, TypedDict

from crawls.web import reasons

# Version 1 had no "version" key, and lists where this one has named fields.
VERSION = 2


class Kind(StrEnum):
    """How a link was found. An ordinary link has no kind."""

    # An ordinary link to another page of the same list.
    LIST_PAGE = "list page"
    # An ordinary link that is labelled as a pager's are. It may lead back in a list, or to the next article.
    PAGER = "pager"
    # A literal in a script or its data.
    GUESS = "guess"
    # What a script's pager would link to.
    GUESSED_LIST_PAGE = "guessed list page"
    # A script that a page loads. It is read for its literals.
    SCRIPT = "script"
    # A picture that stands in for a page's text.
    PICTURE = "picture"
    # It is only tried, to see whether the link works.
    CHECK = "check"


# If there is nothing at such an address, no link is broken.
GUESSES = frozenset({Kind.GUESS, Kind.GUESSED_LIST_PAGE, Kind.SCRIPT})


class Carried(NamedTuple):
    """A field's value, on its way to the pages that its own page links to."""

    value: Any
    # How many links away the page that gave it is.
    distance: int


class WalkStep(NamedTuple):
    # Which of the crawl's walks.
    number: int
    id: int


class Lookup(NamedTuple):
    """A second request, and the fields of a rule that its answer fills."""

    url: str
    method: str
    body: str
    content_type: str
    rule: int
    fields: tuple[str, ...]


class Answers(TypedDict):
    """What a second request brought, by the fields' names."""

    values: dict[str, Any]
    problems: dict[str, str]


class Trail(NamedTuple):
    # Redirects and sitemaps in a row.
    hops: int = 0
    # Whether robots.txt or a sitemap named it as a sitemap.
    sitemap: bool = False
    # Whether it is fetched although no link led to it.
    unlinked: bool = False
    # The text of the link to it, which can be a document's only name.
    label: str = ""
    walk: WalkStep | None = None

    # The rule that chose the link.
    rule: int | None = None
    priority: int = 0
    carried: Mapping[str, Carried] = {}
    lookup: Lookup | None = None
    answers: Answers | None = None

    # The signs of a trap. See `traps`. The two hashes are of the page that linked here.
    skeleton: int = 0
    digest: int = 0
    spent: int = 0
    refinements: int = 0

    # See `Link`.
    kind: str = ""
    base: str = ""

    @property
    def reading_inputs(self) -> tuple[int | None, WalkStep | None, dict[str, Any]]:
        """The parts that decide how the page is read. If they change, it must be read again."""
        return self.rule, self.walk, {name: each.value for name, each in self.carried.items()}

    def dump(self) -> dict[str, Any] | None:
        """As the `trail` column has it: without defaults, and None if that leaves nothing."""
        if self == EMPTY:
            return None
        fields = zip(self._fields, self, EMPTY, strict=True)
        stored: dict[str, Any] = {name: value for name, value, default in fields if value != default}
        if self.walk:
            stored["walk"] = self.walk._asdict()
        if self.carried:
            stored["carried"] = dump_carried(self.carried)
        if self.lookup:
            stored["lookup"] = self.lookup._asdict()
        if self.answers:
            stored["answers"] = {"values": self.answers["values"], "problems": dump_problems(self.answers["problems"])}
        return {"version": VERSION, **stored}

    @staticmethod
    def load(stored: Mapping[str, Any] | None) -> "Trail":
        """From any version. Unknown fields are ignored."""
        if not stored:
            return EMPTY
        known = {name: value for name, value in stored.items() if name in Trail._fields}
        if "walk" in known:
            known["walk"] = WalkStep(**named_fields(WalkStep._fields, known["walk"]))
        if "carried" in known:
            known["carried"] = load_carried(known["carried"])
        if "lookup" in known:
            known["lookup"] = load_lookup(known["lookup"])
        if answers := known.get("answers"):
            known["answers"] = Answers(values=answers["values"], problems=load_problems(answers["problems"]))
        return Trail(**known)


EMPTY = Trail()


def named_fields(names: tuple[str, ...], stored: Any) -> dict[str, Any]:
    """The known fields of a stored structure. Version 1 stored a list of them, in the order of `names`."""
    if isinstance(stored, Mapping):
        return {name: stored[name] for name in names if name in stored}
    return dict(zip(names, stored, strict=False))


def dump_carried(carried: Mapping[str, Carried]) -> dict[str, Any]:
    return {name: {"value": value, "distance": distance} for name, (value, distance) in carried.items()}


def load_carried(stored: Mapping[str, Any] | None) -> dict[str, Carried]:
    return {name: Carried(**named_fields(Carried._fields, each)) for name, each in (stored or {}).items()}


def load_lookup(stored: Any) -> Lookup:
    lookup = Lookup(**named_fields(Lookup._fields, stored))
    return lookup._replace(fields=tuple(lookup.fields))


def dump_problems(problems: Mapping[str, str]) -> dict[str, Any]:
    return {name: reasons.dump(problem) for name, problem in problems.items()}


def load_problems(stored: Mapping[str, Any]) -> dict[str, str]:
    return {name: reasons.load(problem) for name, problem in stored.items()}
