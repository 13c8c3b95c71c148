"""Who gets at what."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from crawls.models import Crawl, Site

PER_PAGE = 50


def for_crawlers(view: Callable[..., Any]) -> Callable[..., Any]:
    return login_required(permission_required("crawls.add_crawl", raise_exception=True)(view))


def site_or_404(request: HttpRequest, pk: int) -> Site:
    return get_object_or_404(Site.objects.visible_to(request.user), pk=pk)


def crawl_or_404(request: HttpRequest, pk: int) -> Crawl:
    return get_object_or_404(Crawl.objects.visible_to(request.user).select_related("site"), pk=pk)
