"""The filters of a search, each declared once.

The form's fields, the API's parameters, the command's flags and the back end's conditions are all made from these.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from datetime import date
from enum import Enum, auto
from typing import Any

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from crawls.web import file_types


class Comparison(Enum):
    """How a page's value must compare with the chosen one."""

    EQUAL = auto()
    AT_LEAST = auto()
    AT_MOST = auto()


@dataclass(frozen=True)
class Filter:
    # The field of the index that it looks at.
    field: str
    help: str
    # What stands for the value in the command's help.
    metavar: str
    comparison: Comparison = Comparison.EQUAL
    # What a visitor gives: a str, an int or a date.
    given_as: type = str
    # For a str: how long it may be, and how it is brought to the form that the index has.
    most_chars: int = 20
    normalize: Callable[[str], str] = str.lower
    # With a title it is a facet: results list its values, each with a count. It must then have its field's name.
    title: Promise | None = None


def language_code(typed: str) -> str:
    """zh for zh-CN and for ZH_tw."""
    return typed.lower().replace("_", "-").partition("-")[0]


def _declare(default: Any, declaration: Filter) -> Any:
    return field(default=default, metadata={"filter": declaration})


@dataclass(frozen=True)
class Filters:
    """What one search has chosen. Add a new filter at the end, because callers may give these by position."""

    site: int | None = _declare(
        None,
        Filter("site", gettext_noop("Only this site, by its name or number."), "SITE", most_chars=300, title=_("Site")),
    )
    language: str = _declare(
        "",
        Filter(
            "language",
            gettext_noop("Only this language, such as zh or en."),
            "CODE",
            normalize=language_code,
            title=_("Language"),
        ),
    )
    type: str = _declare(
        "",
        Filter(
            "type",
            gettext_noop("Only this type, such as html or pdf."),
            "TYPE",
            normalize=file_types.named,
            title=_("Type"),
        ),
    )
    since: date | None = _declare(
        None,
        Filter(
            "day", gettext_noop("Only pages dated on or after it, as 2024-01-31."), "DATE", Comparison.AT_LEAST, date
        ),
    )
    until: date | None = _declare(
        None, Filter("day", gettext_noop("Only pages dated on or before it."), "DATE", Comparison.AT_MOST, date)
    )

    def chosen(self) -> dict[str, Any]:
        """The values of the filters that are in use, by name."""
        return {name: value for name, value in vars(self).items() if value not in (None, "")}


FILTERS: dict[str, Filter] = {each.name: each.metadata["filter"] for each in fields(Filters)}
FACETS = tuple(name for name, declaration in FILTERS.items() if declaration.title is not None)
