"""A search's parameters, checked alike for the page, the API and the command."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from crawls.models import SiteQuerySet
from search import results
from search.query import cost, syntax
from search.query.filters import FILTERS, Filter, Filters

DEFAULT_LIMIT = 10
MAX_LIMIT = 100
# Of an export.
COLUMNS = ("url", "title", "snippet", "partial", "site", "language", "type", "date")
_DATES = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y年%m月%d日"]
# No site has this id, so a site that is unknown or hidden finds nothing.
_NO_SITE = 0
_LARGEST_NUMBER = 10**18


class _QueryField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return str(super().to_python(value) or "").replace("\0", " ")


def _filter_field(declaration: Filter) -> forms.Field:
    if declaration.given_as is date:
        return forms.DateField(required=False, input_formats=_DATES)
    if declaration.given_as is int:
        return forms.IntegerField(required=False, min_value=0, max_value=_LARGEST_NUMBER)
    return forms.CharField(required=False, max_length=declaration.most_chars)


_FiltersForm: Any = type("FiltersForm", (forms.Form,), {name: _filter_field(each) for name, each in FILTERS.items()})


class SearchForm(_FiltersForm, forms.Form):  # type: ignore[misc]
    """Besides these fields, it has one for each filter."""

    field_order = ["q", "limit", "offset", *FILTERS, "order"]

    q = _QueryField(
        required=False,
        max_length=syntax.MAX_CHARS,
        error_messages={"max_length": _("A query can have %(limit_value)d characters; this one has %(show_value)d.")},
    )
    limit = forms.IntegerField(required=False, min_value=0, max_value=MAX_LIMIT)
    offset = forms.IntegerField(required=False, min_value=0)
    order = forms.ChoiceField(required=False, choices=[("relevance", _("Relevance")), ("date", _("Newest first"))])
    fold = forms.BooleanField(required=False)
    # A form has an attribute of this name too, but its class does not keep fields as attributes.
    prefix = forms.BooleanField(required=False)  # type: ignore[assignment]
    correct = forms.NullBooleanField(required=False)

    def clean_q(self) -> str:
        typed: str = self.cleaned_data["q"]
        try:
            cost.check_query(syntax.parse(typed))
        except cost.TooCostly as error:
            raise forms.ValidationError(str(error)) from None
        return typed

    @property
    def problem(self) -> str:
        return " ".join(f"{name}: {errors[0]}".removeprefix("q: ") for name, errors in self.errors.items())

    def search(self, sites: SiteQuerySet) -> results.Results:
        asked = self.cleaned_data
        limit = DEFAULT_LIMIT if asked["limit"] is None else asked["limit"]
        offset = asked["offset"] or 0
        by_date = asked["order"] == "date"
        # A space after the last word says that it is finished.
        prefix = asked["prefix"] and not str(self.data.get("q"))[-1:].isspace()
        correct = asked["correct"] is not False
        filters = self.filters(sites)
        return results.search(asked["q"], sites, limit, offset, filters, by_date, asked["fold"], prefix, correct)

    def filters(self, sites: SiteQuerySet) -> Filters:
        chosen: dict[str, Any] = {}
        for name, declaration in FILTERS.items():
            value = self.cleaned_data[name]
            chosen[name] = declaration.normalize(value) if declaration.given_as is str else value
        # A visitor names a site, but the index knows only its id.
        chosen["site"] = _site_id(self.cleaned_data["site"], sites)
        return Filters(**chosen)

    def all_rows(self, sites: SiteQuerySet) -> Iterator[dict[str, Any]]:
        """Every result, for an export, which could not say that it is of a correction. Raises Refused, to lose none."""
        self.cleaned_data |= {"offset": 0, "limit": MAX_LIMIT, "fold": False, "correct": False}
        while (found := self.search(sites)).items:
            yield from ({name: row[name] for name in COLUMNS} for row in found.as_json()["results"])
            self.cleaned_data["offset"] += MAX_LIMIT
        if found.is_refused:
            raise cost.Refused(found.notice)


def _site_id(name: str, sites: SiteQuerySet) -> int | None:
    if not name:
        return None
    return sites.named(name).values_list("pk", flat=True).first() or _NO_SITE
