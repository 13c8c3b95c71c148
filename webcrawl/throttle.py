"""Rate limits by the client's address. They are counted in the web server's one process."""

from ipaddress import ip_network
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from limits import RateLimitItemPerMinute, parse
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter, MovingWindowRateLimiter

from webcrawl.middleware import View
from webcrawl.models import Token

_limiter = MovingWindowRateLimiter(MemoryStorage())
# For every visitor. A moving window would keep each address for ever, and go through them all at each request.
_requests = FixedWindowRateLimiter(MemoryStorage())
_FOR_ONE_NAME, _FOR_ALL_NAMES = parse("10 per 15 minutes"), parse("200 per 15 minutes")
_SEARCH_PATHS = ("/explain/", "/api/explain")
# Each monitor asks every few seconds at most.
LEAST_HEALTH_CHECKS_PER_MINUTE = 600


class Backend(ModelBackend):
    """Counts failed sign-ins, at the admin's form too."""

    def authenticate(self, request: HttpRequest | None, username: Any = None, password: Any = None, **more: Any) -> Any:
        client = network(address(request)) if request else ""
        counts = [(_FOR_ONE_NAME, client, str(username).casefold()), (_FOR_ALL_NAMES, client, "")]
        if not all(_limiter.test(*count) for count in counts):
            raise ValidationError(_("Too many failed sign-ins. Wait 15 minutes, or ask an admin for a sign-in link."))
        user = super().authenticate(request, username, password, **more)
        if user is None:
            for count in counts:
                _limiter.hit(*count)
        return user


def address(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


def network(address: str) -> str:
    """What counts as one client: an IPv4 address, or an IPv6 /64, since one machine can use all of those."""
    if ":" not in address or "." in address:
        return address
    try:
        return str(ip_network((address.partition("%")[0], 64), strict=False))
    except ValueError:
        return address


def anonymous_requests(get_response: View) -> View:
    """Counts every request that no user makes, whatever its path, so that a new route cannot be left out."""

    def middleware(request: HttpRequest) -> HttpResponse:
        reason = _count(request)
        return refusal(request, reason) if reason else get_response(request)

    return middleware


# The name that settings files of other projects may have.
anonymous_searches = anonymous_requests


def _count(request: HttpRequest) -> str:
    """Why the request is refused, if it is. Searches, health checks and the rest cannot use up each other's share."""
    most, client = settings.WEBCRAWL_REQUESTS_PER_MINUTE, network(address(request))
    too_many = _("Too many requests from this address. Wait a minute, or sign in.")
    # Without a look at who is asking, which would need the database to be up.
    if request.path_info == "/healthz":
        return "" if _hit("health", client, max(most, LEAST_HEALTH_CHECKS_PER_MINUTE)) else too_many
    if _is_from_a_user(request):
        return ""
    if "q" in request.GET or request.path_info in _SEARCH_PATHS:
        is_allowed = _hit("search", client, settings.WEBCRAWL_SEARCHES_PER_MINUTE)
        return "" if is_allowed else _("Too many searches from this address. Wait a minute, or sign in.")
    # Its own count, since signing in is the way out for someone who shares an address with a busy program.
    kind = "sign-in" if request.path_info.startswith("/login/") else "other"
    return "" if _hit(kind, client, most) else too_many


def _hit(kind: str, client: str, per_minute: int) -> bool:
    return _requests.hit(RateLimitItemPerMinute(per_minute), kind, client)


def _is_from_a_user(request: HttpRequest) -> bool:
    token = request.headers.get("Authorization", "").partition(" ")[2]
    return request.user.is_authenticated or bool(token and Token.owner_of(token))


def refusal(request: HttpRequest, reason: str) -> HttpResponse:
    """A page where the route gives pages, and otherwise the API's error."""
    path = request.path_info
    if path in ("/suggest", "/healthz") or (path.startswith("/api/") and path != "/api/docs"):
        response: HttpResponse = JsonResponse({"error": reason}, status=429)
    else:
        response = render(request, "429.html", {"reason": reason}, status=429)
    response["Retry-After"] = "60"
    return response
