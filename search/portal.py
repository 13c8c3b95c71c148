"""Giving the screens the portal's name, logo, colour and language."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import translation
from django.utils.functional import SimpleLazyObject

from search.models import Portal

# Programs ask these, and a health check must answer while the database is down.
_NO_SCREENS = ("/api/", "/mcp", "/healthz", "/metrics", "/suggest", "/opened")
# Their addresses have the portal's edition in them.
_KEPT_BY_BROWSERS = {"Cache-Control": "public, max-age=86400"}
# From this luminance on, black text stands out more than white. Either has a contrast of 4.5 or more.
_LIGHT = 0.179


def default_language(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """It stands in for the browser's language, and gives way to the visitor's own choice."""

    def middleware(request: HttpRequest) -> HttpResponse:
        has_chosen = settings.LANGUAGE_COOKIE_NAME in request.COOKIES
        if not has_chosen and not request.path_info.startswith(_NO_SCREENS) and (language := _of(request).language):
            translation.activate(language)
            request.LANGUAGE_CODE = language
        return get_response(request)

    return middleware


def _of(request: Any) -> Portal:
    if not hasattr(request, "portal"):
        request.portal = Portal.read()
    portal: Portal = request.portal
    return portal


def context(request: HttpRequest) -> dict[str, Any]:
    """`is_visitor` is true for those who are shown no trace of crawling."""

    def is_visitor() -> bool:
        user = request.user
        return bool(_of(request).name) and not (user.is_staff or user.has_perm("crawls.add_crawl"))

    return {"portal": SimpleLazyObject(lambda: _of(request)), "is_visitor": SimpleLazyObject(is_visitor)}


def logo(request: HttpRequest) -> HttpResponse:
    found = Portal.objects.exclude(logo_type="").values_list("logo", "logo_type").first()
    if found is None:
        raise Http404
    # An SVG file may have scripts.
    headers = _KEPT_BY_BROWSERS | {"Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'"}
    return HttpResponse(bytes(found[0]), found[1], headers=headers)


def stylesheet(request: HttpRequest) -> HttpResponse:
    """The screens' policy allows no inline style."""
    colour = _of(request).colour
    # A light colour would make a faint outline.
    rules = (
        f":root {{ --accent: {colour}; --on-accent: {text_colour_on(colour)}; --focus: var(--link); }}"
        if colour
        else ""
    )
    return HttpResponse(rules, "text/css", headers=_KEPT_BY_BROWSERS)


def text_colour_on(colour: str) -> str:
    """By WCAG's formula for luminance."""
    shares = (each / 255 for each in bytes.fromhex(colour[1:]))
    red, green, blue = (each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares)
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue >= _LIGHT else "#fff"
