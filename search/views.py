"""The search page and what serves it."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from crawls.models import Site
from search.forms import SearchForm

PER_PAGE = 10


def home(request: HttpRequest) -> HttpResponse:
    sites = Site.objects.visible_to(request.user)
    number = request.GET.get("page", "")
    page = max(1, int(number)) if number.isdecimal() and len(number) < 10 else 1
    form = SearchForm(request.GET.dict() | {"limit": PER_PAGE, "offset": (page - 1) * PER_PAGE})
    context = {"q": request.GET.get("q", "")[:2000], "has_sites": sites.exists()}
    if not form.is_valid():
        return render(request, "search/results.html", context | {"problem": form.problem}, status=400)
    if not form.cleaned_data["q"]:
        return render(request, "search/home.html", context)
    found = form.search(sites)
    paging = Paginator(range(found.total), PER_PAGE).get_page(page)
    return render(
        request, "search/results.html", context | {"found": found, "page": paging, "chosen": form.cleaned_data}
    )


def api(request: HttpRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        return JsonResponse({"error": form.problem}, status=400)
    found = form.search(Site.objects.visible_to(request.user))
    return JsonResponse(found.as_json(), json_dumps_params={"ensure_ascii": False})
