"""The protocol's streamable HTTP, at /mcp. Each request stands alone, so any web server can answer it."""

from typing import Any

from asgiref.sync import async_to_sync
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from crawls.models import Site
from webcrawl.models import Token

_MOST_BYTES = 100_000


# No session counts here, so there is nothing to forge.
@csrf_exempt
@require_POST
def serve(request: HttpRequest) -> HttpResponse:
    user: Any = AnonymousUser()
    if request.headers.get("Authorization"):
        user = Token.sender_of(request)
        if user is None:
            return JsonResponse({"error": "The token is unknown."}, status=401, headers={"WWW-Authenticate": "Bearer"})
    return async_to_sync(_answer)(request, request.read(_MOST_BYTES + 1), user)


async def _answer(request: HttpRequest, body: bytes, user: Any) -> HttpResponse:
    """The SDK speaks ASGI. Its tools come back to this request's thread, which has the database's connection."""
    # It takes a second to load, and most servers never meet an agent.
    import anyio
    from mcp.server.transport_security import TransportSecuritySettings

    from webcrawl.agents import server

    made = server.make(lambda: Site.objects.visible_to(user))
    # Django has checked the Host header.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    made.streamable_http_app(
        json_response=True, stateless_http=True, transport_security=unchecked, max_request_body_size=_MOST_BYTES
    )
    headers = [(name.lower().encode(), value.encode("latin-1", "replace")) for name, value in request.headers.items()]
    scope = {"type": "http", "method": "POST", "path": "/mcp", "query_string": b"", "headers": headers}
    unread = [{"type": "http.request", "body": body}]
    response = HttpResponse()

    async def receive() -> Any:
        return unread.pop() if unread else await anyio.sleep_forever()

    async def send(message: Any) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            response[name.decode()] = value.decode()
        response.write(message.get("body", b""))

    async with made.session_manager.run():
        await made.session_manager.handle_request(scope, receive, send)
    return response
