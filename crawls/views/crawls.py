"""The pages for starting, watching and steering crawls."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, prefetch_related_objects
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from crawls import control
from crawls.engine import wake
from crawls.models import Crawl, Page, Site
from crawls.reports import attention, crawl_report, outlook
from crawls.scans import progress
from crawls.sites import edits, saving
from crawls.sites.edits import Edit, Refused
from crawls.sites.forms import CrawlForm
from crawls.sites.preview import Probe
from crawls.views.access import PER_PAGE, crawl_or_404, for_crawlers, site_or_404
from crawls.web import urls
from crawls.web.outcomes import FAILURES, PAGES
from crawls.wording import labels
from crawls.wording.reasons import worded


@for_crawlers
def new_crawl(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    site = site_or_404(request, pk) if pk else None
    form = CrawlForm(request.POST if request.method == "POST" else None, request.user, site, request.FILES or None)
    if not site:
        form.initial["url"] = request.GET.get("url", "")
    if not form.is_valid():
        form.focus_first_error()
        return render(request, "crawls/sites/new.html", {"form": form, "site": site})
    if "preview" in request.POST:
        with Probe(*form.draft()) as probe:
            trial = probe.try_url(form.start_urls[0])
        return render(request, "crawls/sites/new.html", {"form": form, "site": site, "trial": trial})
    if form.existing and not site:
        # Its options stay, but a superuser who types a private address still permits it.
        tell_differences(request, saving.apply(form.existing, Edit(permit=form.start_urls), request.user))
        return render(request, "crawls/sites/new.html", {"form": form, "existing": form.existing})
    try:
        saved = saving.apply(site, form.edit, request.user)
    except Refused as refusal:
        form.refuse(refusal)
        form.focus_first_error()
        return render(request, "crawls/sites/new.html", {"form": form, "site": site})
    for problem in form.skipped[:20]:
        messages.warning(request, worded(problem))
    tell_differences(request, saved)
    if "save" in request.POST:
        messages.success(request, _("The options are saved. The next crawl uses them."))
        return redirect(saved.site)
    return redirect("rules", saved.site.pk) if "then-rules" in request.POST else start_and_watch(request, saved.site)


def tell_differences(request: HttpRequest, saved: saving.Saved) -> None:
    if saved.differences:
        messages.info(request, _("Changed: %s") % "; ".join(map(str, saved.differences)))


@for_crawlers
@require_POST
def crawl_site(request: HttpRequest, pk: int) -> HttpResponse:
    return start_and_watch(request, site_or_404(request, pk), "new-only" in request.POST)


@for_crawlers
@require_POST
def fetch_now(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_or_404(request, pk)
    try:
        crawl = control.fetch_now(site, urls.start_url(request.POST.get("url", "")))
    except ValueError as error:
        messages.error(request, worded(str(error)))
        return redirect(site)
    wake.crawl(crawl.pk)
    return redirect(crawl)


def start_and_watch(request: HttpRequest, site: Site, new_only: bool = False) -> HttpResponse:
    crawl, is_new = control.start(site, new_only=new_only)
    if not is_new:
        messages.info(request, _("This site was already being crawled, so that crawl goes on."))
    wake.crawl(crawl.pk)
    return redirect(crawl)


@for_crawlers
@require_POST
def steer(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    crawl = crawl_or_404(request, pk)
    match action:
        case known if known in control.ACTIONS:
            try:
                control.ACTIONS[action](crawl)
                wake.crawl(crawl.pk)
            except ValueError as error:
                messages.error(request, worded(str(error)))
        case "again":
            return start_and_watch(request, crawl.site)
        case "follow-traps" | "render-when-needed" | "whole-lists" | "ocr" | "ignore-robots" | "check-links":
            try:
                saving.apply(crawl.site, Edit(options={action.replace("-", "_"): True}), request.user)
            except Refused as refusal:
                messages.error(request, str(refusal))
            else:
                return start_and_watch(request, crawl.site)
        case _:
            raise Http404
    return redirect(crawl)


@for_crawlers
def crawl_page(request: HttpRequest, pk: int) -> HttpResponse:
    crawl = crawl_or_404(request, pk)
    context = {
        "crawl": crawl,
        "has_records": crawl.site.records.exists(),
        "changes": crawl_report.changes(crawl),
        "notes": crawl_report.notes(crawl),
        "scans": progress.of(crawl.site_id) if crawl.saved_options.get("ocr") else None,
        "may_edit": edits.may_edit(crawl.site, request.user),
        "may_retry": crawl.failed and control.can_retry(crawl),
        "time_left": outlook.time_left(crawl),
        "waiting_for": outlook.waiting_for(crawl),
        "mends": crawl_report.mends(crawl),
        "unattended": crawl_report.is_unattended(crawl),
        **crawl_report.charts(crawl),
        "latest": crawl.visits.filter(seq__gt=crawl.last_seq - 2000, attempts__gt=0).order_by("-seq")[:12],
    }
    return render(request, "crawls/live.html" if "HX-Request" in request.headers else "crawls/crawl.html", context)


@for_crawlers
def visits(request: HttpRequest, pk: int) -> HttpResponse:
    crawl = crawl_or_404(request, pk)
    wanted = request.GET.get("outcome", "all")
    depth = request.GET.get("depth", "")
    groups: dict[str, tuple[str, list[Any]]] = {
        **{outcome or "queued": (str(label), [outcome]) for outcome, label in labels.OUTCOMES.items()},
        "all": (_("All visits"), list(labels.OUTCOMES)),
        "pages": (_("Pages stored"), sorted(PAGES)),
        "failed": (_("Failed"), sorted(FAILURES)),
    }
    if wanted not in groups or not (depth == "" or (depth.isdecimal() and len(depth) < 10)):
        raise Http404
    title, outcomes = groups[wanted]
    rows = crawl.visits.filter(outcome__in=outcomes)
    if depth:
        rows = rows.filter(depth=int(depth))
    # Paging over the index alone, and then reading one page of rows, stays fast in a large crawl.
    paginator = Paginator(rows.order_by("outcome", "depth", "pk").values_list("pk", flat=True), PER_PAGE)
    # Asked to count several outcomes at once, MySQL chooses another index and reads every row.
    paginator.count = sum(rows.filter(outcome=outcome).count() for outcome in outcomes if outcome in crawl.counts)
    page = paginator.get_page(request.GET.get("page"))
    shown = crawl.visits.filter(pk__in=list(page)).order_by("outcome", "depth", "pk")
    return render(
        request, "crawls/visits.html", {"crawl": crawl, "title": title, "depth": depth, "page": page, "visits": shown}
    )


@for_crawlers
def crawl_list(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """All crawls, or one site's."""
    site = site_or_404(request, pk) if pk else None
    crawls = Crawl.objects.visible_to(request.user)
    if site:
        crawls = crawls.filter(site=site)
    page = Paginator(crawls.select_related("site").order_by("-pk"), PER_PAGE).get_page(request.GET.get("page"))
    holding = crawls.exclude(held="").order_by("-pk") if site else ()
    return render(request, "crawls/crawls.html", {"site": site, "page": page, "holding": holding})


@for_crawlers
def site_list(request: HttpRequest) -> HttpResponse:
    """Those that need attention come first."""
    wanted = request.GET.get("find", "").strip().casefold()
    standings = attention.standings(Site.objects.visible_to(request.user).order_by("name"))
    needy = [each for each in standings if each.problem]
    listed = needy if "attention" in request.GET else sorted(standings, key=lambda each: not each.problem)
    found = [each for each in listed if wanted in f"{each.site.name} {each.site.start_urls[:1]}".casefold()]
    page = Paginator(found, PER_PAGE).get_page(request.GET.get("page"))
    sites = [each.site for each in page]
    prefetch_related_objects(sites, "groups")
    # Not the last crawl's count: one that met an outage stored little, but removed nothing.
    page_counts = dict(Page.objects.filter(site__in=sites).values_list("site").annotate(Count("pk")))
    rows = [(each, page_counts.get(each.site.pk, 0)) for each in page]
    context = {"page": page, "rows": rows, "total": len(standings), "needy": len(needy)}
    return render(request, "crawls/sites/sites.html", context)
