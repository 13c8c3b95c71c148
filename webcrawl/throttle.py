"""Rate limits by the client's address. They are counted in the web server's one process."""

from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from limits import RateLimitItemPerMinute, parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from webcrawl.middleware import View
from webcrawl.models import Token

_limiter = MovingWindowRateLimiter(MemoryStorage())
_FOR_ONE_NAME, _FOR_ALL_NAMES = parse("10 per 15 minutes"), parse("200 per 15 minutes")


class Backend(ModelBackend):
    """Counts failed sign-ins, at the admin's form too."""

    def authenticate(self, request: HttpRequest | None, username: Any = None, password: Any = None, **more: Any) -> Any:
        address = request.META.get("REMOTE_ADDR", "") if request else ""
        counts = [(_FOR_ONE_NAME, address, str(username).casefold()), (_FOR_ALL_NAMES, address, "")]
        if not all(_limiter.test(*count) for count in counts):
            raise ValidationError(_("Too many failed sign-ins. Wait 15 minutes, or ask an admin for a sign-in link."))
        user = super().authenticate(request, username, password, **more)
        if user is None:
            for count in counts:
                _limiter.hit(*count)
        return user


def anonymous_searches(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if "q" in request.GET and not request.user.is_authenticated:
            limit = RateLimitItemPerMinute(settings.WEBCRAWL_SEARCHES_PER_MINUTE)
            token = request.headers.get("Authorization", "").partition(" ")[2]
            if not _limiter.hit(limit, request.META.get("REMOTE_ADDR", "")) and not (token and Token.owner_of(token)):
                said = _("Too many searches from this address. Wait a minute, or sign in.")
                return JsonResponse({"error": said}, status=429, headers={"Retry-After": "60"})
        return get_response(request)

    return middleware
