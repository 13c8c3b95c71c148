"""The search page and what serves it."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from html import escape
from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from crawls.changes import applying
from crawls.engine import wake
from crawls.models import Change, Page, Site
from crawls.reports import exports, markdown, tables
from crawls.sites import mends
from crawls.views.access import for_crawlers
from crawls.web import urls
from crawls.web.outcomes import NoPage
from crawls.web.sandbox.pool import Limits
from search import explaining, feeds, portal, results, retrieving, sections, suggestions
from search.explaining import explain
from search.forms import COLUMNS, FILTER_NAMES, PERIODS, SearchForm
from search.present import saved_copy
from search.present.highlight import Highlighter
from search.query import parts, syntax
from search.query.filters import FACETS, FILTERS
from search.query_log import keeping

PER_PAGE = 10
# In characters. A saved copy of more HTML is shown as plain text, and a longer text in parts of this length.
LONGEST_COPY = 2_000_000
# The form beside the results has inputs for these, and passes the other filters on unseen.
_FILTERS_WITH_INPUTS = ("since", "until")


def home(request: HttpRequest) -> HttpResponseBase:
    sites = Site.objects.visible_to(request.user)
    page = _page_number(request)
    form = SearchForm(
        request.GET.dict() | {"limit": PER_PAGE, "offset": (page - 1) * PER_PAGE, "fold": "all" not in request.GET}
    )
    context: dict[str, Any] = {"q": request.GET.get("q", "")[:2000], "has_sites": sites.exists()}
    if not form.is_valid():
        return render(request, "search/results.html", context | {"problem": form.problem}, status=400)
    chosen = form.cleaned_data
    if not chosen["q"]:
        return render(request, "search/home.html", context)
    if request.GET.get("format") == "atom":
        return feeds.of_search(request, form, sites)
    found = form.search(sites)
    is_an_export = "format" in request.GET and request.user.is_authenticated
    if found.is_refused or (is_an_export and found.is_incomplete):
        status = 503 if found.is_incomplete else 400
        return render(request, "search/results.html", context | {"problem": found.notice}, status=status)
    if is_an_export:
        return tables.download("results", request.GET["format"], COLUMNS, form.all_rows(sites))
    in_use = [name for name in FILTER_NAMES if chosen[name] not in (None, "")]
    context |= {
        "found": found,
        "page": Paginator(range(found.total - found.folded), PER_PAGE).get_page(page),
        "facets": list(_facets(request, found)),
        "chosen": chosen,
        "kept": [(name, chosen[name]) for name in ("q", *in_use) if name not in _FILTERS_WITH_INPUTS],
        "is_filtered": bool(in_use),
        "shown_for": found.suggestion if found.is_corrected else context["q"],
        "tabs": list(_tabs(request, form, found)),
        "periods": PERIODS,
        "ticket": keeping.note_search(form, found, request),
        "first_partial": _first_of_only_partial(found),
    }
    return render(request, "search/results.html", context)


def _first_of_only_partial(found: results.Results) -> int | None:
    """The id of the result from which on all on this page are partial. For a sentence, the kinds may take turns."""
    flags = [item.partial for item in found.items]
    if found.is_corrected or True not in flags or flags != sorted(flags):
        return None
    return found.items[flags.index(True)].id


def _page_number(request: HttpRequest) -> int:
    typed = request.GET.get("page", "")
    if not typed.isdecimal() or len(typed) >= 10:
        return 1
    return max(1, int(typed))


def _facets(request: HttpRequest, found: results.Results) -> Iterator[dict[str, Any]]:
    for name in FACETS:
        choices = []
        for choice in found.filters.get(name, ()):
            params = request.GET.copy()
            params.pop("page", None)
            # Following the link of the chosen one lifts the filter.
            is_chosen = params.pop(name, [""])[-1] == str(choice.value)
            if not is_chosen:
                params[name] = str(choice.value)
            choices.append(choice._asdict() | {"link": f"?{params.urlencode()}", "is_chosen": is_chosen})
        if choices:
            yield {"title": FILTERS[name].title, "choices": choices}


def _tabs(request: HttpRequest, form: SearchForm, found: results.Results) -> Iterator[dict[str, Any]]:
    """All sites, and then each collection. A site that was chosen may be in none of the others, so it is dropped."""
    collections = found.filters.get("collection", [])
    chosen = form.chosen_tab()
    everything = results.Choice("", _("All"), sum(found.pages_by_site.values()))
    for choice in [everything, *collections] if collections else ():
        params = {name: value for name, value in request.GET.items() if name not in ("page", "site", "collection")}
        link = urlencode(params | ({"collection": choice.value} if choice.value else {}))
        yield choice._asdict() | {"link": f"?{link}", "is_chosen": choice.value == (chosen.id if chosen else "")}


@csrf_exempt
@require_POST
def opened(request: HttpRequest) -> HttpResponse:
    """A results page or a box says that a search was meant or, with `page`, that a result was opened."""
    page_id = request.POST.get("page", "")[:18]
    keeping.note_ticket(request.POST.get("ticket", ""), int(page_id) if page_id.isdecimal() else None)
    return HttpResponse(status=204)


@login_required
def export_pages(request: HttpRequest) -> HttpResponseBase:
    sites = Site.objects.visible_to(request.user).order_by("pk")
    if name := request.GET.get("site"):
        sites = sites.named(name)
    if request.GET.get("format") == "markdown":
        return markdown.download(sites)
    rows = exports.pages(sites, request.user)
    return tables.download("pages", request.GET.get("format", "jsonl"), exports.PAGE_COLUMNS, rows)


def suggest(request: HttpRequest) -> HttpResponse:
    """In the OpenSearch form, which browsers' address bars read too."""
    typed = request.GET.get("q", "")[:100]
    site = request.GET.get("site", "")
    form = SearchForm({"collection": request.GET.get("collection")})
    visible = Site.objects.visible_to(request.user)
    chosen = form.in_collection(visible) if form.is_valid() else visible.none()
    site_ids = [pk for pk in chosen.values_list("pk", flat=True) if site in ("", str(pk))]
    return JsonResponse([typed, suggestions.for_typing(typed, site_ids)], safe=False)


def opensearch(request: HttpRequest) -> HttpResponse:
    origin = request.build_absolute_uri("/").rstrip("/")
    return render(request, "search/opensearch.xml", {"origin": origin}, "application/opensearchdescription+xml")


def why_missing(request: HttpRequest) -> HttpResponse:
    """A POST carries out one of the mends that the same address offers."""
    if portal.context(request)["is_visitor"]:
        raise Http404
    asked = request.GET
    context: dict[str, Any] = {"kept": [(name, asked[name]) for name in explaining.PARAMETERS if asked.get(name)]}
    context["kept"] += [("all", "")] * ("all" in asked)
    chosen = asked.dict() | {"fold": "all" not in asked}
    typed = asked.get("url", "")[:10_000].strip()
    try:
        found = explain(typed, Site.objects.visible_to(request.user), asked.get("q", ""), chosen) if typed else None
        if found and found.site:
            context["mends"] = [each for each in found.mends if each.is_open_to(request.user, found.site)]
            for mend in context["mends"]:
                if mend.name == request.POST.get("mend"):
                    crawl = mends.apply(mend, found.site, found.url, request.user)
                    wake.crawl(crawl.pk)
                    return redirect(crawl)
        context["found"] = found
    except ValueError as error:
        context["problem"] = str(error)
    return render(request, "search/explain.html", context)


def saved(request: HttpRequest, pk: int) -> HttpResponse:
    return _copy(request, get_object_or_404(Page, pk=pk, site__in=Site.objects.visible_to(request.user)))


@for_crawlers
def version(request: HttpRequest, pk: int) -> HttpResponse:
    change = get_object_or_404(
        Change, pk=pk, state=Change.State.APPLIED, site__in=Site.objects.visible_to(request.user)
    )
    return _copy(request, applying.unpack(change.content))


def _copy(request: HttpRequest, page: Page) -> HttpResponse:
    typed = request.GET.get("q", "")[: syntax.MAX_CHARS]
    query = retrieving.read_query(typed, [page.site_id])
    place = _place_in_article(request.GET.get("at", ""), page, query)
    body = ""
    if page.media_type == "text/html" and len(page.html) <= LONGEST_COPY:
        article = f"{page.headline}\n{page.article}"
        anchor = sections.anchor_at(page.sections, place) if place else ""
        with suppress(NoPage):
            html = page.html + "".join(f"<p>{escape(line)}</p>" for line in page.recognised.splitlines())
            body = Limits(seconds=4).run_if_spare(saved_copy.render, html, page.url, query, article, anchor)
    nonce = secrets.token_urlsafe()
    context: dict[str, Any] = {"page": page, "q": typed, "body": body, "marked": None, "nonce": nonce}
    if not body:
        context |= _as_text(page, query, place, request.GET.get("page"))
    response = render(request, "search/saved.html", context)
    sandbox = "sandbox allow-downloads" if urls.is_in_folder(page.url) else "sandbox"
    response["Content-Security-Policy"] = f"{sandbox}; default-src 'none'; style-src 'nonce-{nonce}'"
    response["X-DNS-Prefetch-Control"] = "off"
    return response


def _place_in_article(asked: str, page: Page, query: syntax.Query) -> int:
    """Where the copy opens. A result's link says so; for any other, the best section is looked for again."""
    if asked.isdecimal() and len(asked) < 10:
        return int(asked)
    finder = sections.Finder(query, {part: parts.SHARES[part.kind] for part in parts.of(query)})
    best = finder.best(sections.Outline(str(page), page.article[:LONGEST_COPY], page.sections, page.leaves))
    return 0 if best.is_whole_page and not page.leaves else best.start


def _as_text(page: Page, query: syntax.Query, place: int, part_number: str | None) -> dict[str, Any]:
    """One part of the page's text, in two pieces. The copy opens at the second."""
    opening = page.article[place : place + 100].partition("\n")[0]
    # The whole text has the article's lines among others, so each stands there no earlier.
    start = max(0, page.puredata.find(opening, place)) if place and opening else 0
    part = Paginator(page.puredata, LONGEST_COPY).get_page(part_number or 1 + start // LONGEST_COPY)
    text = str(part.object_list)
    split = start % LONGEST_COPY if part.number == 1 + start // LONGEST_COPY else 0
    mark = partial(Highlighter(query).mark, partial=True, most=saved_copy.MOST_MARKS // (2 if split else 1))
    return {"part": part, "before": mark(text[:split]), "marked": mark(text[split:])}
