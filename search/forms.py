"""A search's parameters, checked alike for the page, the API and the command."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from crawls.models import SiteQuerySet
from search import results, tuning
from search.query import cost, syntax
from search.query.filters import FILTERS, Filter, Filters
from search.tuning import Tab

DEFAULT_LIMIT = 10
MAX_LIMIT = 100
# Of an export.
COLUMNS = ("url", "title", "snippet", "partial", "site", "language", "type", "date")
_DATES = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y年%m月%d日"]
# No site has this id, so a site that is unknown or hidden finds nothing.
_NO_SITE = 0
_LARGEST_NUMBER = 10**18
PERIOD_DAYS = {"week": 7, "month": 31, "year": 366}
PERIODS = {"week": _("Past week"), "month": _("Past month"), "year": _("Past year")}
# The filters that the form turns into others, each with its help.
DERIVED_FILTERS = {
    "collection": gettext_noop("Only the sites of this collection, by its name or number."),
    "period": gettext_noop("Only pages dated in the past week, month or year."),
}
FILTER_LABELS = {
    "site": _("Site"),
    "collection": _("Collection"),
    "language": _("Language"),
    "type": _("Type"),
    "since": _("Earliest date"),
    "until": _("Latest date"),
    "period": _("Date"),
}
FILTER_NAMES = (*FILTERS, *DERIVED_FILTERS)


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

    field_order = ["q", "limit", "offset", *FILTER_NAMES, "order"]

    q = _QueryField(
        required=False,
        max_length=syntax.MAX_CHARS,
        error_messages={"max_length": _("A query can have %(limit_value)d characters; this one has %(show_value)d.")},
    )
    collection = forms.CharField(required=False, max_length=300)
    period = forms.ChoiceField(required=False, choices=PERIODS)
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

    def search(self, sites: SiteQuerySet, counts_tabs: bool = True) -> results.Results:
        asked = self.cleaned_data
        limit = DEFAULT_LIMIT if asked["limit"] is None else asked["limit"]
        offset = asked["offset"] or 0
        by_date = asked["order"] == "date"
        # A space after the last word says that it is finished.
        prefix = asked["prefix"] and not str(self.data.get("q"))[-1:].isspace()
        correct = asked["correct"] is not False
        filters = self.filters(sites)
        within = self.in_collection(sites)
        found = results.search(asked["q"], within, limit, offset, filters, by_date, asked["fold"], prefix, correct)
        if counts_tabs and (tabs := visible_tabs(sites)):
            shown_for = found.suggestion if found.is_corrected else asked["q"]
            if asked["collection"] and not prefix:
                everywhere = results.search(shown_for, sites, 0, 0, filters, by_date, prefix=prefix, correct=False)
                found.pages_by_site = everywhere.pages_by_site | found.pages_by_site
            counts = {tab.id: sum(found.pages_by_site.get(site, 0) for site in tab.site_ids) for tab in tabs}
            found.filters["collection"] = [results.Choice(tab.id, tab.name, counts[tab.id]) for tab in tabs]
        if asked["collection"] and self.chosen_tab() not in visible_tabs(sites):
            found.notice = str(_("No collection has this name."))
        return found

    def in_collection(self, sites: SiteQuerySet) -> SiteQuerySet:
        """A collection that is unknown or hidden has no sites."""
        if not self.cleaned_data["collection"]:
            return sites
        tab = self.chosen_tab()
        return sites.filter(pk__in=tab.site_ids if tab else ())

    def chosen_tab(self) -> Tab | None:
        name = " ".join(self.cleaned_data["collection"].split()).casefold()
        tabs = tuning.current().tabs if name else []
        by_name = {tab.name.casefold(): tab for tab in tabs} | {str(tab.id): tab for tab in tabs}
        return by_name.get(name)

    def filters(self, sites: SiteQuerySet) -> Filters:
        chosen: dict[str, Any] = {}
        for name, declaration in FILTERS.items():
            value = self.cleaned_data[name]
            chosen[name] = declaration.normalize(value) if declaration.given_as is str else value
        # A visitor names a site, but the index knows only its id.
        chosen["site"] = _site_id(self.cleaned_data["site"], sites)
        if days := PERIOD_DAYS.get(self.cleaned_data["period"]):
            chosen["since"] = max(timezone.localdate() - timedelta(days=days), chosen["since"] or date.min)
        return Filters(**chosen)

    def all_rows(self, sites: SiteQuerySet) -> Iterator[dict[str, Any]]:
        """Every result, for an export, which could not say that it is of a correction. Raises Refused, to lose none."""
        self.cleaned_data |= {"offset": 0, "limit": MAX_LIMIT, "fold": False, "correct": False}
        while True:
            found = self.search(sites, counts_tabs=False)
            if found.is_refused or found.is_incomplete:
                raise cost.Refused(found.notice)
            if not found.items:
                return
            yield from ({name: row[name] for name in COLUMNS} for row in found.as_json()["results"])
            self.cleaned_data["offset"] += MAX_LIMIT


def filter_in_words(name: str, value: str) -> str:
    """For any filter but the site."""
    tabs = {str(tab.id): tab.name for tab in tuning.current().tabs} if name == "collection" else {}
    shown = PERIODS.get(value) if name == "period" else tabs.get(value) or results.label_of(name, value, {})
    return f"{FILTER_LABELS[name]}: {shown or value}"


def visible_tabs(sites: SiteQuerySet) -> list[Tab]:
    """The collections that have one of these sites."""
    tabs = tuning.current().tabs
    site_ids = set(sites.values_list("pk", flat=True)) if tabs else set()
    return [tab for tab in tabs if tab.site_ids & site_ids]


def _site_id(name: str, sites: SiteQuerySet) -> int | None:
    if not name:
        return None
    return sites.named(name).values_list("pk", flat=True).first() or _NO_SITE
