"""What changed, and what is held."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from crawls.changes import applying
from crawls.engine import wake
from crawls.models import Change, RecordChange, Site
from crawls.reports import change_lists
from crawls.views.access import PER_PAGE, crawl_or_404, for_crawlers, site_or_404
from crawls.web.outcomes import Outcome


@for_crawlers
def of_crawl(request: HttpRequest, pk: int) -> HttpResponse:
    crawl = crawl_or_404(request, pk)
    applied = crawl.changes.filter(state=Change.State.APPLIED).defer("content")
    of_records = crawl.site.record_changes.filter(crawl=crawl)
    lists: dict[str, tuple[str, Any]] = {
        "new": (_("New"), crawl.visits.filter(outcome=Outcome.STORED)),
        "changed": (_("Changed"), applied.filter(kind=Change.Kind.CHANGED)),
        "removed": (_("Removed"), applied.filter(kind=Change.Kind.REMOVED)),
        "records": (_("Changed records"), of_records.filter(state=Change.State.APPLIED)),
        "held": (_("Held"), crawl.changes.filter(state=Change.State.HELD).defer("content")),
        "held-records": (_("Held records"), of_records.filter(state=Change.State.HELD)),
    }
    tabs = [(name, label, rows.count()) for name, (label, rows) in lists.items()]
    filled = [name for name, _label, count in tabs if count]
    most_urgent = next(
        (name for name in ("held", "held-records", "removed", "changed", "records") if name in filled), "new"
    )
    shown = request.GET.get("show") or most_urgent
    if shown not in lists:
        raise Http404
    page = Paginator(lists[shown][1].order_by("pk"), PER_PAGE).get_page(request.GET.get("page"))
    context = {"crawl": crawl, "site": crawl.site, "tabs": tabs, "shown": shown, "page": page}
    if shown == "new":
        new_pages = crawl.site.pages.filter(key__in=[visit.key for visit in page])
        headlines = dict(new_pages.values_list("key", "headline"))
        for visit in page:
            visit.headline = headlines.get(visit.key, "")
    elif shown.endswith("records"):
        for change in page:
            change.fields = change_lists.changed_fields(change)
    return render(request, "crawls/changes/changes.html", context)


@for_crawlers
def change_page(request: HttpRequest, pk: int) -> HttpResponse:
    change = get_object_or_404(Change, pk=pk, site__in=Site.objects.visible_to(request.user))
    if request.method == "POST" and change.is_restorable:
        restored = applying.restore(change)
        wake.indexer()
        messages.info(request, _("The page is restored.") if restored else _("This URL has a page again already."))
        return redirect("change", pk)
    versions = change.site.changes.filter(key=change.key, state=Change.State.APPLIED).order_by("pk")
    live = change.site.pages.filter(key=change.key).first()
    old, new = change_lists.before_and_after(change, live)
    context = {
        "change": change,
        "site": change.site,
        "old": old or new,
        "live": live,
        "passages": change_lists.passages(old, new) if old and new else [],
        "versions": versions.defer("content").reverse()[:50],
    }
    return render(request, "crawls/changes/change.html", context)


@for_crawlers
@require_POST
def restore_record(request: HttpRequest, pk: int) -> HttpResponse:
    visible = Site.objects.visible_to(request.user)
    change = get_object_or_404(RecordChange, pk=pk, state=Change.State.APPLIED, site__in=visible)
    if applying.restore_record(change):
        messages.success(request, _("The record is restored."))
    else:
        messages.info(request, _("The record has come back or been removed since, so nothing was done."))
    is_there = change.site.records.filter(pk=change.record_id).exists()
    return redirect("record", change.record_id) if is_there else redirect("records", change.site_id)


@for_crawlers
@require_POST
def settle(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_or_404(request, pk)
    accept = "accept" in request.POST
    try:
        applying.settle(site, accept, _posted_number(request, "crawl"), _posted_number(request, "decided"))
    except applying.Stale as error:
        messages.error(request, str(error))
        holder = site.crawls.exclude(held="").order_by("pk").last()
        return redirect("changes", holder.pk) if holder else redirect(site)
    wake.send("crawls.purge")
    wake.indexer()
    messages.success(request, _("The changes are accepted.") if accept else _("The changes are discarded."))
    return redirect(site)


def _posted_number(request: HttpRequest, name: str) -> int | None:
    # A longer number would not fit the database's column.
    written = request.POST.get(name, "")[:18]
    return int(written) if written.isdecimal() else None
