"""Who is asking, and the one shape of errors and of lists."""

from typing import Annotated, Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import get_language
from ninja import Field, NinjaAPI, Schema
from ninja.errors import HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.pagination import LimitOffsetPagination
from ninja.security import HttpBearer

from webcrawl import __version__
from webcrawl.models import Token

Id = Annotated[int, Field(ge=0, le=2**62)]


class Error(Schema):
    error: str


class Paged(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(50, ge=1, le=100)
        offset: int = Field(0, ge=0, le=10**9)


class Bearer(HttpBearer):
    """A token, or for reading, the browser's session or nobody. A session cannot write, so there is no CSRF."""

    def __call__(self, request: HttpRequest) -> Any:
        if request.headers.get("Authorization") or request.method != "GET":
            return super().__call__(request)
        return request.user

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        if user := Token.owner_of(token):
            request.user = user
        return user


def must_sign_in(request: HttpRequest) -> None:
    if not request.user.is_authenticated:
        raise HttpError(401, "Send a token, as Authorization: Bearer TOKEN.")


def must_crawl(request: HttpRequest, permission: str = "crawls.add_crawl") -> None:
    must_sign_in(request)
    if not request.user.has_perm(permission):
        raise PermissionDenied


def answers(schema: Any, status: int = 200) -> dict[Any, Any]:
    return {status: schema, frozenset({400, 401, 403, 404, 429}): Error}


class _Api(NinjaAPI):
    # Anyone may ask for the description, and making it takes as long as ten searches.
    _descriptions: dict[tuple[str, str | None], OpenAPISchema] = {}

    def get_openapi_schema(
        self, *, path_prefix: str | None = None, path_params: dict[str, Any] | None = None
    ) -> OpenAPISchema:
        prefix = self.get_root_path(path_params or {}) if path_prefix is None else path_prefix
        key = (prefix, get_language())
        if key not in self._descriptions:
            self._descriptions[key] = super().get_openapi_schema(path_prefix=prefix)
        return self._descriptions[key]


api = _Api(title="Webcrawl", version=__version__, auth=Bearer(), docs_url=None, urls_namespace="api")


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, ValidationError):
        status = 400
        message = " ".join(f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors)
    elif isinstance(error, HttpError):
        status, message = error.status_code, str(error)
    elif isinstance(error, Http404):
        status, message = 404, "There is no such thing."
    else:
        status, message = 403, "You may not do this."
    return api.create_response(request, {"error": message}, status=status)


for _kind in (ValidationError, HttpError, Http404, PermissionDenied):
    api.add_exception_handler(_kind, _refuse)
