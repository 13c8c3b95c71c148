"""A user's own watches, and what each has sent."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from crawls.models import Page, Site, Worker
from crawls.views.access import PER_PAGE
from search.forms import filter_in_words
from watches import channels, forms, steering
from watches.messages.items import Contents
from watches.models import Report, Watch
from watches.notifier.jobs import Failure
from watches.views import feeds


def own_watches(request: HttpRequest) -> QuerySet[Watch]:
    return Watch.objects.filter(owner=request.user.pk).select_related("owner", "site").order_by("-pk")


def failures_of(report: Report) -> list[str]:
    said = ((each["channel"], channels.worded(Failure(each["code"], each["detail"]))) for each in report.failures)
    return [": ".join(filter(None, parts)) for parts in said]


def problems_of(watch: Watch) -> list[str]:
    """Why it may not be reaching its owner."""
    tried = watch.reports.filter(attempts__gt=0).defer("news_ids").order_by("-pk")
    telling = tried.filter(due_at__isnull=False).exclude(failures=[]).first() or tried.first()
    return [*filter(None, [watch.problem]), *(failures_of(telling) if telling else ())]


@login_required
def watch_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(own_watches(request), PER_PAGE).get_page(request.GET.get("page"))
    rows = [
        (watch, problems_of(watch), watch.reports.exclude(sent_at=None).defer("news_ids").order_by("pk").last())
        for watch in page
    ]
    return render(request, "watches/watches.html", {"page": page, "rows": rows, "feeds": feeds.own_feeds(request)})


@sensitive_post_parameters()
@login_required
def new_watch(request: HttpRequest) -> HttpResponse:
    """The address says what to watch: a search's parameters, a `site`, a `page`, or a site's `records` of one kind."""
    asked = request.GET
    visible = Site.objects.visible_to(request.user)
    site = get_object_or_404(visible.named(asked["site"])) if asked.get("site") else None
    page = None
    if page_id := asked.get("page"):
        if not page_id.isdecimal():
            raise Http404
        page = get_object_or_404(Page.objects.defer(*Page.BODIES), pk=page_id[:18], site__in=visible)
    record_kind = asked.get("records", "") if site and not page else ""
    if site and record_kind and not forms.has_record_kind(site, record_kind):
        raise Http404
    watch = forms.draft(request, site, page, record_kind)
    if not page:
        watch.query = asked.get("q", "")
        watch.filters = {name: asked[name] for name in forms.FILTER_NAMES if asked.get(name) and not record_kind}
    return _edit(request, watch)


@sensitive_post_parameters()
@login_required
def edit_watch(request: HttpRequest, pk: int) -> HttpResponse:
    return _edit(request, get_object_or_404(own_watches(request), pk=pk))


def _edit(request: HttpRequest, watch: Watch) -> HttpResponse:
    for name in request.POST.getlist("lift"):
        watch.filters.pop(name, None)
    form = forms.WatchForm(watch, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "watches/edit.html", {"form": form} | _about(watch))
    form.save()
    messages.success(request, _("The watch is saved."))
    return redirect(watch)


def _about(watch: Watch) -> dict[str, Any]:
    site = watch.visible_sites().first() if watch.site_id else None
    filters = [(name, filter_in_words(name, value)) for name, value in watch.filters.items()]
    return {"watch": watch, "site": site, "filters": filters}


@login_required
def watch_page(request: HttpRequest, pk: int) -> HttpResponse:
    watch = get_object_or_404(own_watches(request), pk=pk)
    page = Paginator(watch.reports.defer("news_ids").order_by("-pk"), PER_PAGE).get_page(request.GET.get("page"))
    sites = watch.visible_sites()
    context: dict[str, Any] = {
        **_about(watch),
        "channels": channels.of(watch),
        "page": page,
        "reports": [(report, failures_of(report)) for report in page],
        "is_sending": any(report.is_test and report.due_at for report in page),
        "is_unattended": not Worker.objects.alive().filter(indexes=True).exists(),
        "is_unscheduled": sites.exists() and not sites.exclude(next_run_at=None, next_new_only_at=None).exists(),
    }
    return render(request, "watches/reports.html" if "HX-Request" in request.headers else "watches/watch.html", context)


@login_required
@require_POST
def steer(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    watch = get_object_or_404(own_watches(request), pk=pk)
    match action:
        case "pause" | "resume":
            steering.set_paused(watch, action == "pause")
        case "retry":
            steering.try_again_now(watch)
        case "test":
            try:
                steering.test(watch)
            except ValueError as error:
                messages.error(request, str(error))
        case "delete":
            watch.delete()
            messages.success(request, _("The watch is deleted."))
            return redirect("watches")
        case _:
            raise Http404
    return redirect(watch)


@login_required
def report_page(request: HttpRequest, pk: int) -> HttpResponse:
    report = get_object_or_404(Report, pk=pk, watch__owner=request.user.pk)
    contents = Contents(report)
    page = Paginator(contents.news, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "report": report,
        "page": page,
        "items": list(contents.items(list(page))),
        "unlisted": contents.size - len(contents.news),
    }
    return render(request, "watches/report.html", context)
