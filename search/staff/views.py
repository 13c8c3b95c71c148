"""The screens under /portal/."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from math import ceil
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from crawls.models import Page, Site
from crawls.reports import tables
from crawls.views.access import PER_PAGE
from search import forms as search_forms
from search import tuning
from search.models import Portal
from search.query import syntax
from search.query_log import keeping, report
from search.staff.forms import SynonymListForm
from search.staff.kinds import KINDS
from search.staff.portal_form import PortalForm

_PERIODS = (7, 30, 90)
_ROWS_IN_A_TABLE = 25
_MOST_PROBLEMS_SHOWN = 10
_CHART_HEIGHT = 100


def for_staff(view: Callable[..., Any]) -> Callable[..., Any]:
    @login_required
    @wraps(view)
    def checked(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not request.user.is_staff:
            raise PermissionDenied(_("Only staff can change the portal."))
        return view(request, *args, **kwargs)

    return checked


def _render(request: HttpRequest, name: str, context: dict[str, Any]) -> HttpResponse:
    return render(request, f"search/staff/{name}.html", context | {"kinds": KINDS})


@for_staff
def look(request: HttpRequest) -> HttpResponse:
    portal = Portal.objects.filter(pk=1).first() or Portal(pk=1)
    form = PortalForm(portal, request.POST if request.method == "POST" else None, request.FILES or None)
    if not form.is_valid():
        has_public_sites = Site.objects.visible_to(AnonymousUser()).exists()
        return _render(request, "look", {"form": form, "has_public_sites": has_public_sites})
    form.save()
    messages.success(request, _("The portal is saved."))
    return redirect("portal")


@for_staff
def box(request: HttpRequest) -> HttpResponse:
    public = Site.objects.visible_to(AnonymousUser())
    return _render(request, "box", {"tabs": search_forms.visible_tabs(public), "has_public_sites": public.exists()})


@for_staff
def rows(request: HttpRequest, kind: str, pk: int | None = None) -> HttpResponse:
    """Lists them, with a form for a new one or for the one with this id. The address may give a new one's values."""
    if kind not in KINDS:
        raise Http404
    chosen = KINDS[kind]
    sites = Site.objects.visible_to(request.user)
    edited = get_object_or_404(chosen.rows(sites), pk=pk) if pk else None
    if edited and "delete" in request.POST:
        chosen.delete(edited, sites)
        messages.success(request, _("It is deleted."))
        return redirect("curated", kind)
    is_list = kind == "synonyms" and "add-list" in request.POST
    posted = request.POST if request.method == "POST" and not is_list else None
    form = chosen.form(sites, posted, instance=edited, initial=None if edited else request.GET.dict())
    list_form = SynonymListForm(request.POST, request.FILES) if is_list else SynonymListForm()
    if form.is_valid():
        form.save()
        messages.success(request, _("It is saved, and searches use it from now on."))
        return redirect("curated", kind)
    if list_form.is_valid():
        _add_list(request, list_form)
        return redirect("curated", kind)
    wanted = request.GET.get("find", "").casefold().strip()
    listed = [row for row in chosen.rows(sites) if wanted in str(row).casefold()]
    page = Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))
    for row in page:
        row.is_gone = hasattr(row, "page_key") and not Page.objects.filter(site=row.site_id, key=row.page_key).exists()
    context = {"name": kind, "kind": chosen, "form": form, "list_form": list_form, "edited": edited, "page": page}
    return _render(request, "rows", context)


def _add_list(request: HttpRequest, form: SynonymListForm) -> None:
    form.save()
    said = _("Groups added: %(added)d. Lines left out: %(left)d.")
    messages.success(request, said % {"added": len(form.new_groups), "left": len(form.problems)})
    for problem in form.problems[:_MOST_PROBLEMS_SHOWN]:
        messages.warning(request, problem)


@for_staff
def queries(request: HttpRequest) -> HttpResponseBase:
    keeping.write_waiting()
    if request.method == "POST":
        keeping.prune(before=date.max)
        messages.success(request, _("The log is emptied."))
        return redirect("queries")
    days = next((each for each in _PERIODS if str(each) == request.GET.get("days")), 30)
    logged = report.Report(days)
    if "format" in request.GET:
        table = report.TABLES.get(request.GET.get("table", ""), report.TABLES["frequent"])
        return tables.download("queries", request.GET["format"], report.COLUMNS, logged.download(table))
    shown = {name: list(logged.rows(table)[:_ROWS_IN_A_TABLE]) for name, table in report.TABLES.items()}
    every = [row for each in shown.values() for row in each]
    opened = logged.opened_pages([row["key"] for row in every], Site.objects.visible_to(request.user))
    tuned = tuning.current()
    for row in every:
        row["pages"] = opened[row["key"]]
        row["has_pin"] = syntax.plain_form(row["query"]) in tuned.pins
        row["has_synonym"] = bool(tuned.thesaurus.synonyms_in(syntax.parse(row["query"])))
    by_day = logged.by_day()
    context = {
        "days": days,
        "periods": _PERIODS,
        "tables": [(name, report.TABLES[name].title, rows) for name, rows in shown.items()],
        "bars": _bars(by_day),
        "searches": sum(day.searches for day in by_day),
        "found_nothing": sum(day.found_nothing for day in by_day),
        "is_on": Portal.read().keeps_log and settings.WEBCRAWL_QUERY_LOG_DAYS,
    }
    return _render(request, "queries", context)


def _bars(by_day: list[report.Day]) -> list[dict[str, Any]]:
    """Each day with the heights of its two bars."""
    scale = _CHART_HEIGHT / (max(day.searches for day in by_day) or 1)
    return [
        day._asdict() | {"whole": ceil(day.searches * scale), "failed": ceil(day.found_nothing * scale)}
        for day in by_day
    ]
