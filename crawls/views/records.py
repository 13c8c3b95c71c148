"""A site's records, for whoever may search the site."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, FloatField, Q, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Left
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from crawls.models import Record, Site
from crawls.reports import exports, tables
from crawls.views.access import PER_PAGE, site_or_404

# Anyone may open a public site's table, so the work for one page of it is bounded.
_MOST_WORDS = 10
_MOST_COUNTED = 2000
_SORTED_CHARS = 200


def table(request: HttpRequest, pk: int) -> HttpResponseBase:
    site = site_or_404(request, pk)
    kinds = dict(site.records.order_by("kind").values_list("kind").annotate(Count("pk")))
    kind = request.GET.get("kind") or next(iter(kinds), "")
    rows = site.records.filter(kind=kind)
    for word in request.GET.get("q", "")[:200].replace("\0", "").split()[:_MOST_WORDS]:
        rows = rows.filter(text__icontains=word)
    if "format" in request.GET:
        return tables.download(
            kind or "records", request.GET["format"], *exports.records([site], rows, kind, request.user)
        )
    sample = rows.values_list("values", flat=True)[:PER_PAGE]
    names = list(dict.fromkeys([*exports.declared_fields(site, kind), *(name for values in sample for name in values)]))
    counted = Record.objects.filter(pk__in=list(rows.values_list("pk", flat=True)[:_MOST_COUNTED]))
    filled = counted.aggregate(
        all=Count("pk"), **{f"n{n}": Count("pk", Q(values__has_key=name)) for n, name in enumerate(names)}
    )
    sort, order = request.GET.get("sort", ""), ["pk"]
    if (name := sort.removeprefix("-")) in names:
        value: Any = Left(Cast(KeyTextTransform(name, "values"), TextField()), _SORTED_CHARS)
        if any(isinstance(values.get(name), int | float) for values in sample):
            value = Cast(value, FloatField())
        order = [value.desc(nulls_last=True) if sort[0] == "-" else value.asc(nulls_last=True), "pk"]
    # Sorting ids alone keeps the values out of the database's sort buffer.
    page = Paginator(rows.order_by(*order).values_list("pk", flat=True), PER_PAGE).get_page(request.GET.get("page"))
    shown = Record.objects.in_bulk(list(page))
    columns = [
        {
            "name": name,
            "filled": 100 * filled[f"n{n}"] // (filled["all"] or 1),
            "sort": f"-{name}" if sort == name else name,
        }
        for n, name in enumerate(names)
    ]
    lines = [(shown[pk], shown[pk].cells(names)) for pk in page if pk in shown]
    context = {"site": site, "kinds": kinds, "kind": kind, "columns": columns, "lines": lines, "page": page}
    return render(request, "crawls/records.html", context)


def record(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Record, pk=pk, site__in=Site.objects.visible_to(request.user))
    names = list(dict.fromkeys([*exports.declared_fields(found.site, found.kind), *found.values]))
    context = {"record": found, "site": found.site, "cells": zip(names, found.cells(names), strict=True)}
    return render(request, "crawls/record.html", context)
