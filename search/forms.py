"""A search's parameters, checked alike for the page, the API and the command."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from crawls.models import SiteQuerySet
from search import results
from search.backends.tantivy.index import Filters
from search.query import cost, syntax

MAX_LIMIT = 100
COLUMNS = ("url", "title", "snippet", "partial", "site", "language", "type", "date")
_DATES = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y年%m月%d日"]


class _QueryField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return str(super().to_python(value) or "").replace("\0", " ")


class SearchForm(forms.Form):
    q = _QueryField(
        required=False,
        max_length=syntax.MAX_CHARS,
        error_messages={"max_length": _("A query can have %(limit_value)d characters; this one has %(show_value)d.")},
    )
    limit = forms.IntegerField(required=False, min_value=0, max_value=MAX_LIMIT)
    offset = forms.IntegerField(required=False, min_value=0)
    site = forms.CharField(required=False, max_length=300)
    language = forms.CharField(required=False, max_length=20)
    type = forms.CharField(required=False, max_length=20)
    since = forms.DateField(required=False, input_formats=_DATES)
    until = forms.DateField(required=False, input_formats=_DATES)
    order = forms.ChoiceField(required=False, choices=[("relevance", _("Relevance")), ("date", _("Newest first"))])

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
        data, site = self.cleaned_data, None
        if named := data["site"]:
            site = sites.named(named).values_list("pk", flat=True).first() or 0
        language = data["language"].lower().replace("_", "-").partition("-")[0]
        filters = Filters(site, language, data["type"].lower(), data["since"], data["until"])
        limit = 10 if data["limit"] is None else data["limit"]
        return results.search(data["q"], sites, limit, data["offset"] or 0, filters, data["order"] == "date")

    def all_rows(self, sites: SiteQuerySet) -> Iterator[dict[str, Any]]:
        """Every result, for an export. Raises Refused rather than end early."""
        self.cleaned_data |= {"offset": 0, "limit": MAX_LIMIT}
        while (found := self.search(sites)).items:
            yield from ({name: row[name] for name in COLUMNS} for row in found.as_json()["results"])
            self.cleaned_data["offset"] += MAX_LIMIT
        if found.is_refused:
            raise cost.Refused(found.notice)
