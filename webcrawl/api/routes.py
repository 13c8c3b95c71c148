"""The endpoints. Each docstring is shown in the API's description."""

from typing import Any, Literal

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from ninja import Query, Status
from ninja.errors import HttpError
from ninja.pagination import paginate

from crawls import control
from crawls.articles import recipes
from crawls.changes import applying
from crawls.engine import wake
from crawls.models import Page, Site, SiteQuerySet
from crawls.reports import change_lists, markdown
from crawls.sites import removal
from crawls.views.access import crawl_or_404, site_or_404
from crawls.web.outcomes import NoPage
from search import explaining
from search.forms import SearchForm
from search.models import Portal
from search.query_log import keeping
from webcrawl.api import schemas, site_input
from webcrawl.api.base import Error, Id, Paged, answers, api, must_crawl

_TICKET = "Webcrawl-Ticket"


@api.get("/search", response=answers(schemas.SearchOut) | {503: Error})
def search(request: HttpRequest, asked: Query[schemas.SearchIn]) -> HttpResponse:
    """Search the sites that you may see. A result that lacks some of the query is marked as partial."""
    form, sites = SearchForm(asked.model_dump()), Site.objects.visible_to(request.user)
    origin = request.headers.get("Origin", "")
    for_box = _open_to(origin, asked.site, request.user) if origin else None
    if form.is_valid():
        found = form.search(sites if for_box is None else for_box)
        if found.is_unavailable:
            response = JsonResponse({"error": found.notice}, status=503)
        else:
            response = JsonResponse(found.as_json(), json_dumps_params={"ensure_ascii": False})
            response[_TICKET] = keeping.note_search(form, found, request)
    else:
        # Not raised, because a box can read only an answer that has the headers below.
        response = JsonResponse({"error": form.problem}, status=400)
    if for_box is not None:
        response["Access-Control-Allow-Origin"] = origin
        response["Access-Control-Expose-Headers"] = _TICKET
    response["Vary"] = "Origin"
    return response


def _open_to(origin: str, site_name: str, user: Any) -> SiteQuerySet | None:
    """The sites that a box on this website may search. None if no box there may search what was asked for."""
    if user.is_authenticated and not site_name:
        return None
    public = Site.objects.visible_to(AnonymousUser())
    if origin not in Portal.read().origins:
        named = public.values_list("pk", "saved_options__embed_origin")
        public = public.filter(pk__in=[pk for pk, origins in named if origin in (origins or ())])
    return public if (public.named(site_name) if site_name else public).exists() else None


@api.get("/explain", response=answers(schemas.ExplanationOut))
def explain(request: HttpRequest, url: str, q: str = "", asked: Query[schemas.ExplainIn] = None) -> Any:  # type: ignore[assignment]
    """Say why a page is missing. With q and a search's filters, say why that search lacks it or ranks it low."""
    try:
        found = explaining.explain(url, Site.objects.visible_to(request.user), q, asked and asked.model_dump())
    except ValueError as error:
        raise HttpError(400, f"url: {error}") from None
    found.mends = [each for each in found.mends if found.site and each.is_open_to(request.user, found.site)]
    return found.as_json()


@api.get("/sites", response=answers(list[schemas.SiteOut]))
@paginate(Paged)
def list_sites(request: HttpRequest) -> Any:
    """List the sites."""
    must_crawl(request)
    return Site.objects.visible_to(request.user).order_by("pk").prefetch_related("groups")


@api.post("/sites", response=answers(schemas.SavedSiteOut))
def save_site(request: HttpRequest, given: schemas.SiteIn) -> Any:
    """Make a site, or replace the options of the one with these start URLs. Its rules and credentials stay."""
    must_crawl(request)
    return site_input.post(given.model_dump(exclude_unset=True), request.user)


@api.patch("/sites/{id}", response=answers(schemas.SavedSiteOut))
def edit_site(request: HttpRequest, id: Id, given: schemas.SitePatch) -> Any:
    """Change only the keys and options that are given. An option that is null goes back to its default."""
    must_crawl(request)
    return site_input.patch(site_or_404(request, id), given.model_dump(exclude_unset=True), request.user)


@api.get("/sites/{id}", response=answers(schemas.SiteOut))
def get_site(request: HttpRequest, id: Id) -> Any:
    """Get a site. Credentials are never shown."""
    must_crawl(request)
    return site_or_404(request, id)


@api.delete("/sites/{id}", response=answers(None, 204))
def delete_site(request: HttpRequest, id: Id) -> Any:
    """Delete a site with its pages and records. It needs the admin's permission to delete sites."""
    must_crawl(request, "crawls.delete_site")
    removal.delete_site(site_or_404(request, id))
    return Status(204, None)


@api.post("/sites/{id}/crawls", response=answers(schemas.CrawlOut))
def start_crawl(request: HttpRequest, id: Id, new_only: bool = False) -> Any:
    """Start a crawl, or get the one that is open. With new_only, it fetches only listings and what is new on them."""
    must_crawl(request)
    crawl, _is_new = control.start(site_or_404(request, id), new_only=new_only)
    wake.crawl(crawl.pk)
    return crawl


@api.get("/sites/{id}/crawls", response=answers(list[schemas.CrawlOut]))
@paginate(Paged)
def list_crawls(request: HttpRequest, id: Id) -> Any:
    """List a site's crawls, newest first."""
    must_crawl(request)
    return site_or_404(request, id).crawls.filter(deleting=False).order_by("-pk")


@api.get("/sites/{id}/pages", response=answers(list[schemas.PageOut]))
@paginate(Paged)
def list_pages(request: HttpRequest, id: Id) -> Any:
    """List a site's pages, without their bodies."""
    return site_or_404(request, id).pages.defer(*Page.BODIES).order_by("pk")


_ALSO_MARKDOWN = {"responses": {200: {"content": {"text/markdown": {"schema": {"type": "string"}}}}}}


@api.get("/pages/{id}", response=answers(schemas.WholePageOut), openapi_extra=_ALSO_MARKDOWN)
def get_page(request: HttpRequest, id: Id, format: Literal["json", "markdown"] = "json") -> Any:
    """Get a page with its HTML, text and article. With format=markdown, get its article as text/markdown."""
    page = get_object_or_404(Page, pk=id, site__in=Site.objects.visible_to(request.user))
    if format == "json":
        return page
    try:
        return HttpResponse(markdown.of_page(page, recipes.of(page.site)), "text/markdown; charset=utf-8")
    except NoPage:
        raise HttpError(429, "The server is busy with other pages. Try again in a moment.") from None


@api.get("/sites/{id}/records", response=answers(list[schemas.RecordOut]))
@paginate(Paged)
def list_records(request: HttpRequest, id: Id, kind: str = "") -> Any:
    """List a site's records."""
    records = site_or_404(request, id).records.order_by("pk")
    return records.filter(kind=kind) if kind else records


@api.get("/crawls/{id}", response=answers(schemas.CrawlOut))
def get_crawl(request: HttpRequest, id: Id) -> Any:
    """Get a crawl's state and counts."""
    must_crawl(request)
    return crawl_or_404(request, id)


@api.get("/crawls/{id}/visits", response=answers(list[schemas.VisitOut]))
@paginate(Paged)
def list_visits(request: HttpRequest, id: Id, outcome: str | None = None) -> Any:
    """List a crawl's visits. Its new pages have the outcome “stored”."""
    must_crawl(request)
    visits = crawl_or_404(request, id).visits.order_by("outcome", "depth", "pk")
    return visits if outcome is None else visits.filter(outcome=outcome)


@api.get("/crawls/{id}/changes", response=answers(list[schemas.ChangeOut]))
@paginate(Paged)
def list_changes(request: HttpRequest, id: Id, kind: Literal["new", "changed", "removed"] | None = None) -> Any:
    """List the pages that a crawl changed or removed, and its held changes. With kind=new, list its new pages."""
    must_crawl(request)
    crawl = crawl_or_404(request, id)
    if kind == "new":
        return change_lists.new_pages(crawl)
    changes = crawl.changes.defer("content").order_by("pk")
    return changes.filter(kind=kind) if kind else changes


@api.get("/crawls/{id}/record-changes", response=answers(list[schemas.RecordChangeOut]))
@paginate(Paged)
def list_record_changes(request: HttpRequest, id: Id, kind: Literal["changed", "removed"] | None = None) -> Any:
    """List the records that a crawl changed or removed, each with its fields' old and new values."""
    must_crawl(request)
    crawl = crawl_or_404(request, id)
    changes = crawl.site.record_changes.filter(crawl=crawl).order_by("pk")
    return changes.filter(kind=kind) if kind else changes


@api.post("/crawls/{id}/steer", response=answers(schemas.CrawlOut))
def steer(
    request: HttpRequest, id: Id, action: Literal["pause", "resume", "cancel", "retry", "accept", "discard"]
) -> Any:
    """Pause, resume or cancel a crawl; retry its failures; or accept or discard the changes that it holds."""
    must_crawl(request)
    crawl = crawl_or_404(request, id)
    try:
        if action in control.ACTIONS:
            control.ACTIONS[action](crawl)
        else:
            applying.settle(crawl.site, action == "accept", crawl.pk)
    except ValueError as error:
        raise HttpError(400, str(error)) from None
    wake.crawl(crawl.pk)
    return crawl_or_404(request, id)


def docs(request: HttpRequest) -> HttpResponse:
    described = api.get_openapi_schema()
    operations = [
        (method.upper(), path, operation)
        for path, methods in described["paths"].items()
        for method, operation in methods.items()
    ]
    return render(request, "api.html", {"operations": operations, "schemas": described["components"]["schemas"]})


def unknown(request: HttpRequest, rest: str) -> HttpResponse:
    return JsonResponse({"error": "There is no such endpoint. /api/docs lists them."}, status=404)
