"""Reading a request, and making its response."""

import json
from collections.abc import Awaitable, Callable

import trio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sayso.core.operation import as_json
from sayso.interfaces.http import failures
from sayso_router.errors import SaysoError

MAX_BODY_BYTES = 1 << 20
_BODY_SECONDS = 30

Handler = Callable[[Request], Awaitable[Response]]


def route(method: str, path: str, handler: Handler) -> Route:
    """A wrong method is refused in JSON too, which starlette would not do."""
    allowed = [method, "HEAD"] if method == "GET" and path != "/v1/events" else [method]

    class AsgiApp:
        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            if scope["method"] in allowed:
                response = await handler(Request(scope, receive))
            else:
                wrong = SaysoError("bad-method", f"{path} takes {method}")
                response = failures.response(wrong, {"Allow": ", ".join(allowed)})
            await response(scope, receive, send)

    return Route(path, AsgiApp())


def bearer_secret(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise SaysoError(
            "unauthorized",
            "send the header `Authorization: Bearer TOKEN`; `sayso token create` makes a token",
        )
    return secret.strip()


async def read_body(request: Request, max_bytes: int = MAX_BODY_BYTES) -> bytes:
    too_large = SaysoError("too-large", f"this request takes at most {max_bytes:,} bytes")
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > max_bytes:
        raise too_large
    body = bytearray()
    try:
        with trio.fail_after(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > max_bytes:
                    raise too_large
    except (trio.TooSlowError, ClientDisconnect):
        raise SaysoError("slow-request", "the request's body did not arrive") from None
    return bytes(body) or b"{}"


def json_response(result: object, status: int = 200) -> Response:
    return Response(json.dumps(as_json(result)), status, media_type="application/json")


async def fixed_response(content: bytes, media_type: str, request: Request) -> Response:
    return Response(content, media_type=media_type)
