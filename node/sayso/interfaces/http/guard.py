"""Checks each request's Host and Origin, adds security headers, and turns errors into JSON."""

import ipaddress
import logging
import re
from collections import Counter
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sayso.interfaces.http import failures
from sayso_router.errors import SaysoError

log = logging.getLogger("sayso.http")

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
        " font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none';"
        " frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def host_name(authority: str) -> str | None:
    found = _HOST.fullmatch(authority.lower())
    return (found[1] or found[2]) if found else None


class GuardMiddleware:
    """Refuses requests from other sites' pages, whether cross-origin or by DNS rebinding."""

    def __init__(self, app: ASGIApp, names: Iterable[str], responses: Counter[int]) -> None:
        self._app = app
        self._names = {"localhost", *names}
        self._responses = responses

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        started = False

        async def send_guarded(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
                self._count_and_log(scope, message["status"])
            await send(message)

        try:
            self._check_host_and_origin(Headers(scope=scope))
            await self._app(scope, receive, send_guarded)
            return
        except SaysoError as error:
            failure = error
        except Exception as error:
            log.exception("a request met a fault in Sayso")
            failure = SaysoError("internal", f"a fault in Sayso: {type(error).__name__}")
        if not started:
            await failures.response(failure)(scope, receive, send_guarded)

    def _check_host_and_origin(self, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        name = host_name(host)
        if name is None or not (name in self._names or _is_address(name)):
            raise SaysoError(
                "foreign-host",
                f"this server is not called {host[:80]!r}: use its address, or give"
                " `sayso serve` that name with --http-name",
            )
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise SaysoError("foreign-origin", "pages of other sites cannot use this server")

    def _count_and_log(self, scope: Scope, status: int) -> None:
        self._responses[status] += 1
        if status >= 400:
            # Log the path only if it is a known route, because any other might hold a secret.
            route = getattr(scope.get("route"), "path", None)
            facts = {"event": "request-failed", "status": status, "route": route}
            log.info("http %s: %d", route or "request", status, extra={"facts": facts})


def _is_address(name: str) -> bool:
    """Any IP address is a safe Host, because DNS rebinding needs a name."""
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
