"""Rate limits by the client's address. They are counted in the web server's one process or, for several, in Redis."""

import time
from collections.abc import Callable
from ipaddress import ip_network
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from limits import RateLimitItem, RateLimitItemPerMinute, parse
from limits.errors import StorageError
from limits.storage import MemoryStorage, storage_from_string
from limits.strategies import FixedWindowRateLimiter, MovingWindowRateLimiter, RateLimiter

from webcrawl.middleware import View
from webcrawl.models import Token


class _Limiter:
    def __init__(self, strategy: type[RateLimiter]) -> None:
        self._own = strategy(MemoryStorage())
        self._shared = None
        self._redis_is_down_until = 0.0
        if settings.WEBCRAWL_SEARCH_URL and settings.CELERY_BROKER_URL.startswith(("redis://", "rediss://")):
            patience = {"socket_timeout": 1, "socket_connect_timeout": 1}
            self._shared = strategy(storage_from_string(settings.CELERY_BROKER_URL, wrap_exceptions=True, **patience))

    def hit(self, limit: RateLimitItem, *keys: str) -> bool:
        return self._ask(lambda limiter: limiter.hit(limit, *keys))

    def test(self, limit: RateLimitItem, *keys: str) -> bool:
        return self._ask(lambda limiter: limiter.test(limit, *keys))

    def _ask(self, question: Callable[[RateLimiter], bool]) -> bool:
        """Searching needs no broker, so it must neither fail nor wait while that is down."""
        if self._shared and time.monotonic() > self._redis_is_down_until:
            try:
                return question(self._shared)
            except StorageError:
                self._redis_is_down_until = time.monotonic() + 10
        return question(self._own)


_failed_sign_ins = _Limiter(MovingWindowRateLimiter)
# For every visitor. A moving window would keep each address for ever, and go through them all at each request.
_requests = _Limiter(FixedWindowRateLimiter)
_FOR_ONE_NAME = parse("10 per 15 minutes")
_FOR_ALL_NAMES = parse("200 per 15 minutes")
_SEARCH_PATHS = ("/explain/", "/api/explain", "/mcp", "/mcp/")
# Each monitor asks every few seconds at most.
LEAST_HEALTH_CHECKS_PER_MINUTE = 600


class Backend(ModelBackend):
    """Counts failed sign-ins, at the admin's form too."""

    def authenticate(self, request: HttpRequest | None, username: Any = None, password: Any = None, **more: Any) -> Any:
        client = client_of(request) if request else ""
        name = str(username).casefold()
        may_try_name = _failed_sign_ins.test(_FOR_ONE_NAME, client, name)
        may_try_any = _failed_sign_ins.test(_FOR_ALL_NAMES, client)
        if not (may_try_name and may_try_any):
            raise ValidationError(_("Too many failed sign-ins. Wait 15 minutes, or ask an admin for a sign-in link."))
        user = super().authenticate(request, username, password, **more)
        if user is None:
            _failed_sign_ins.hit(_FOR_ONE_NAME, client, name)
            _failed_sign_ins.hit(_FOR_ALL_NAMES, client)
        return user


def client_of(request: HttpRequest) -> str:
    return network(request.META.get("REMOTE_ADDR", ""))


def network(address: str) -> str:
    """What counts as one client: an IPv4 address, or an IPv6 /64, since one machine can use all of those."""
    is_ipv6 = ":" in address and "." not in address
    if not is_ipv6:
        return address
    without_zone = address.partition("%")[0]
    try:
        return str(ip_network((without_zone, 64), strict=False))
    except ValueError:
        return address


def anonymous_requests(get_response: View) -> View:
    """Counts every request that no user makes, whatever its path, so that a new route cannot be left out."""

    def middleware(request: HttpRequest) -> HttpResponse:
        reason = _count_and_judge(request)
        return refusal(request, reason) if reason else get_response(request)

    return middleware


def _count_and_judge(request: HttpRequest) -> str:
    """Why the request is refused, if it is. Searches, health checks and the rest cannot use up each other's share."""
    per_minute = settings.WEBCRAWL_REQUESTS_PER_MINUTE
    # Health checks come before a look at who is asking, which would need the database to be up.
    if request.path_info == "/healthz":
        kind = "health"
        per_minute = max(per_minute, LEAST_HEALTH_CHECKS_PER_MINUTE)
    elif _is_from_a_user(request):
        return ""
    elif "q" in request.GET or request.path_info in _SEARCH_PATHS:
        kind = "search"
        per_minute = settings.WEBCRAWL_SEARCHES_PER_MINUTE
    elif request.path_info.startswith("/login/"):
        # Its own count, since signing in is the way out for someone who shares an address with a busy program.
        kind = "sign-in"
    else:
        kind = "other"
    is_allowed = _requests.hit(RateLimitItemPerMinute(per_minute), kind, client_of(request))
    if is_allowed:
        return ""
    if kind == "search":
        return _("Too many searches from this address. Wait a minute, or sign in.")
    return _("Too many requests from this address. Wait a minute, or sign in.")


def _is_from_a_user(request: HttpRequest) -> bool:
    return request.user.is_authenticated or Token.sender_of(request) is not None


def refusal(request: HttpRequest, reason: str) -> HttpResponse:
    """A page where the route gives pages, and otherwise the API's error."""
    path = request.path_info
    is_api_endpoint = path.startswith("/api/") and path != "/api/docs"
    if is_api_endpoint or path in ("/suggest", "/healthz", "/metrics", "/mcp", "/mcp/"):
        response: HttpResponse = JsonResponse({"error": reason}, status=429)
        # So that a search box on another website can show it.
        response["Access-Control-Allow-Origin"] = "*"
    else:
        response = render(request, "429.html", {"reason": reason}, status=429)
    response["Retry-After"] = "60"
    return response
