"""The pages for starting, watching and steering crawls."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required, permission_required
from django.core.paginator import Paginator
from django.db.models import Max
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from crawls import control, labels, report, wake
from crawls.forms import CrawlForm
from crawls.models import Crawl, Site
from crawls.web.outcomes import FAILURES, PAGES

PER_PAGE = 50
may_crawl = permission_required("crawls.add_crawl", raise_exception=True)


@login_required
@may_crawl
def new_crawl(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    site = get_object_or_404(Site.objects.visible_to(request.user), pk=pk) if pk else None
    form = CrawlForm(request.POST if request.method == "POST" else None, request.user, site)
    if not form.is_valid():
        return render(request, "crawls/new.html", {"form": form, "site": site})
    for problem in form.skipped[:20]:
        messages.warning(request, problem)
    return _start(request, form.save())


def _start(request: HttpRequest, site: Site) -> HttpResponse:
    crawl, is_new = control.start(site)
    if not is_new:
        messages.info(request, _("This site was already being crawled, so that crawl goes on."))
    wake.crawl(crawl.pk)
    return redirect(crawl)


@login_required
@may_crawl
@require_POST
def steer(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    crawl = _crawl(request, pk)
    match action:
        case "pause":
            control.pause(crawl)
        case "resume":
            control.resume(crawl)
            wake.crawl(crawl.pk)
        case "cancel":
            control.cancel(crawl)
        case "again":
            return _start(request, crawl.site)
        case "follow-traps":
            crawl.site.saved_options["follow_traps"] = True
            crawl.site.save(update_fields=["saved_options"])
            return _start(request, crawl.site)
        case _:
            raise Http404
    return redirect(crawl)


def _crawl(request: HttpRequest, pk: int) -> Crawl:
    return get_object_or_404(Crawl.objects.visible_to(request.user).select_related("site"), pk=pk)


@login_required
@may_crawl
def crawl_page(request: HttpRequest, pk: int) -> HttpResponse:
    crawl = _crawl(request, pk)
    context = {
        "crawl": crawl,
        "notes": report.notes(crawl),
        "unattended": report.is_unattended(crawl),
        "outcomes": report.outcomes(crawl),
        "depths": report.depths(crawl),
        "latest": crawl.visits.filter(seq__gt=crawl.last_seq - 2000, attempts__gt=0).order_by("-seq")[:12],
    }
    return render(request, "crawls/live.html" if "HX-Request" in request.headers else "crawls/crawl.html", context)


@login_required
@may_crawl
def visits(request: HttpRequest, pk: int) -> HttpResponse:
    crawl = _crawl(request, pk)
    wanted, depth = request.GET.get("outcome", "all"), request.GET.get("depth", "")
    groups: dict[str, tuple[str, list[Any]]] = {
        **{outcome or "queued": (str(label), [outcome]) for outcome, label in labels.OUTCOMES.items()},
        "all": (_("All visits"), list(labels.OUTCOMES)),
        "pages": (_("Pages stored"), sorted(PAGES)),
        "failed": (_("Failed"), sorted(FAILURES)),
    }
    if wanted not in groups or not (depth == "" or (depth.isdecimal() and len(depth) < 10)):
        raise Http404
    title, outcomes = groups[wanted]
    rows = crawl.visits.filter(outcome__in=outcomes, **({"depth": depth} if depth else {}))
    # Paging over the index alone, and then reading one page of rows, stays fast in a large crawl.
    page = Paginator(rows.order_by("outcome", "depth", "pk").values_list("pk", flat=True), PER_PAGE).get_page(
        request.GET.get("page")
    )
    shown = crawl.visits.filter(pk__in=list(page)).order_by("outcome", "depth", "pk")
    return render(
        request, "crawls/visits.html", {"crawl": crawl, "title": title, "depth": depth, "page": page, "visits": shown}
    )


@login_required
@may_crawl
def crawl_list(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """All crawls, or one site's."""
    site = get_object_or_404(Site.objects.visible_to(request.user), pk=pk) if pk else None
    crawls = Crawl.objects.visible_to(request.user).filter(**({"site": site} if site else {}))
    page = Paginator(crawls.select_related("site").order_by("-pk"), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "crawls/crawls.html", {"site": site, "page": page})


@login_required
@may_crawl
def site_list(request: HttpRequest) -> HttpResponse:
    sites = Site.objects.visible_to(request.user).order_by("name")
    page = Paginator(sites, PER_PAGE).get_page(request.GET.get("page"))
    newest = Crawl.objects.filter(site__in=list(page), deleting=False).values("site").annotate(last=Max("pk"))
    last = {crawl.site_id: crawl for crawl in Crawl.objects.filter(pk__in=[row["last"] for row in newest])}
    return render(request, "crawls/sites.html", {"page": page, "rows": [(site, last.get(site.pk)) for site in page]})
