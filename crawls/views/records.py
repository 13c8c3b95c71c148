"""A site's records, for whoever may search the site."""

from collections.abc import Iterable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, FloatField, Q, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Left
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from crawls.models import Record, Site
from crawls.reports import exports, number_charts, tables
from crawls.views.access import PER_PAGE, site_or_404

# Anyone may open a public site's table, so the work for one page of it is bounded.
_MOST_QUERY_CHARS = 200
_MOST_WORDS = 10
_MOST_COUNTED = 2000
_SORTED_CHARS = 200


def table(request: HttpRequest, pk: int) -> HttpResponseBase:
    site = site_or_404(request, pk)
    kinds = dict(site.records.order_by("kind").values_list("kind").annotate(Count("pk")))
    kind = request.GET.get("kind") or next(iter(kinds), "")
    records = _containing(site.records.filter(kind=kind), request.GET.get("q", ""))
    if "format" in request.GET:
        column_names, rows = exports.records([site], records, kind, request.user)
        return tables.download(kind or "records", request.GET["format"], column_names, rows)

    sample = list(records.values_list("values", flat=True)[:PER_PAGE])
    names = _field_names(site, kind, sample)
    percent_filled = _percent_filled(records, names)
    sort = request.GET.get("sort", "")
    columns = [
        {"name": name, "filled": percent_filled[name], "sort": f"-{name}" if sort == name else name} for name in names
    ]

    # Sorting ids alone keeps the values out of the database's sort buffer.
    sorted_ids = records.order_by(*_ordering(sort, names, sample)).values_list("pk", flat=True)
    page = Paginator(sorted_ids, PER_PAGE).get_page(request.GET.get("page"))
    by_id = Record.objects.in_bulk(list(page))
    shown = [by_id[record_id] for record_id in page if record_id in by_id]
    lines = [(each, each.cells(names)) for each in shown]
    context = {"site": site, "kinds": kinds, "kind": kind, "columns": columns, "lines": lines, "page": page}
    return render(request, "crawls/records/records.html", context)


def record(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Record, pk=pk, site__in=Site.objects.visible_to(request.user))
    names = _field_names(found.site, found.kind, [found.values])
    context = {"record": found, "site": found.site, "cells": zip(names, found.cells(names), strict=True)}
    context["charts"] = number_charts.of(found)
    return render(request, "crawls/records/record.html", context)


def _containing(records: QuerySet[Record], typed: str) -> QuerySet[Record]:
    words = typed[:_MOST_QUERY_CHARS].replace("\0", "").split()
    for word in words[:_MOST_WORDS]:
        records = records.filter(text__icontains=word)
    return records


def _field_names(site: Site, kind: str, sample: Iterable[dict[str, Any]]) -> list[str]:
    """Those that the rules declare, and then any others that these records' values have."""
    names = exports.declared_fields(site, kind)
    for values in sample:
        names.extend(values)
    return list(dict.fromkeys(names))


def _percent_filled(records: QuerySet[Record], names: list[str]) -> dict[str, int]:
    """For each field, how many in a hundred of the first records have it."""
    first_ids = list(records.values_list("pk", flat=True)[:_MOST_COUNTED])
    # Not every name of a field can be a name in SQL.
    aliases = {name: f"field{number}" for number, name in enumerate(names)}
    counters = {alias: Count("pk", Q(values__has_key=name)) for name, alias in aliases.items()}
    counts = Record.objects.filter(pk__in=first_ids).aggregate(total=Count("pk"), **counters)
    total = counts["total"] or 1
    return {name: 100 * counts[alias] // total for name, alias in aliases.items()}


def _ordering(sort: str, names: list[str], sample: list[dict[str, Any]]) -> list[Any]:
    """`sort` is a field's name, with "-" before it for descending order. The sample tells whether it holds numbers."""
    name = sort.removeprefix("-")
    if name not in names:
        return ["pk"]
    value: Any = Left(Cast(KeyTextTransform(name, "values"), TextField()), _SORTED_CHARS)
    if any(isinstance(values.get(name), int | float) for values in sample):
        value = Cast(value, FloatField())
    if sort.startswith("-"):
        return [value.desc(nulls_last=True), "pk"]
    return [value.asc(nulls_last=True), "pk"]
