"""The routes. Whatever touches the node runs in a worker thread."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Literal, TypeVar

import trio
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Router
from starlette.types import ASGIApp, Receive, Scope, Send

from sayso.common import times
from sayso.common.caller import Role
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.core.operation import Parameter
from sayso.features.admin.results import NewToken, Token
from sayso.features.admin.tokens import StoredToken, TokenStore
from sayso.interfaces.http import mcp, metrics, openapi
from sayso.interfaces.http.events import EventStream, LimitedStreamResponse
from sayso.interfaces.http.exchange import (
    bearer_secret,
    fixed_response,
    json_response,
    read_body,
    route,
)
from sayso.interfaces.http.guard import GuardMiddleware
from sayso.interfaces.http.openapi import ExtraRoute
from sayso.interfaces.http.served import ServedOperation, path_of, served
from sayso.interfaces.http.static import static_files
from sayso.interfaces.json_input import Signature, read_json
from sayso.node import Node
from sayso.operations import OPERATIONS
from sayso_router.errors import SaysoError

_SIGN_IN_TTL = timedelta(hours=12)
# Separate from trio's default limit, so that HTTP callers cannot take the links' threads.
_THREADS = 16
_HEALTH_SECONDS = 5
_SIGN_IN = Signature([Parameter("code", str, False, True, None, "From `sayso console`.")])

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Bearer:
    node: str
    name: str
    hub: bool
    actor: str
    role: Role
    expires: datetime | None


@dataclass(frozen=True)
class Health:
    status: Literal["ok"]


class Api:
    def __init__(self, context: Context, stopping: trio.Event) -> None:
        """`context` has the operator's role. Each request acts as its token's actor and role."""
        self._context = context
        self._node = with_context(Node, context)
        self._stopping = stopping
        self._tokens = TokenStore(context.home.path, context.router)
        self._codes = TokenStore(context.home.path, context.router, "code")
        self._threads = trio.CapacityLimiter(_THREADS)
        self._responses: Counter[int] = Counter()
        self._streams: Counter[str] = Counter()

    def app(self, names: Iterable[str]) -> ASGIApp:
        operations = served()
        extra = [
            ExtraRoute("GET", "/healthz", self._health, Health, is_public=True),
            ExtraRoute("POST", "/v1/sign-in", self._sign_in, NewToken, _SIGN_IN, is_public=True),
            ExtraRoute("POST", "/v1/sign-out", self._sign_out, Token),
            ExtraRoute("GET", "/v1/whoami", self._whoami, Bearer),
            ExtraRoute("GET", "/v1/events", self._events, "text/event-stream"),
            ExtraRoute("GET", "/metrics", self._metrics, "text/plain"),
        ]
        not_served = [path for path in map(path_of, OPERATIONS) if path not in operations]
        description = json.dumps(openapi.describe(operations, extra)).encode()
        routes = [
            route("GET", "/openapi.json", partial(fixed_response, description, "application/json")),
            route("POST", "/mcp", self._mcp),
            *(route(each.method, each.path, each.handler) for each in extra),
            *(route("POST", path, partial(self._call, each)) for path, each in operations.items()),
            *(route("POST", path, _not_served) for path in not_served),
            *(route("GET", path, handler) for path, handler in static_files().items()),
        ]
        router = Router(routes, redirect_slashes=False, default=_not_found)
        return GuardMiddleware(router, names, self._responses)

    async def _call(self, target: ServedOperation, request: Request) -> Response:
        _, context = await self._authenticate(request)
        if target.operation.role == "operator":
            context.caller.require_operator(f"`{target.operation.name}`")
        body = await read_body(request)

        def call() -> Response:
            given = target.signature.read(read_json(body))
            return json_response(target.operation.function(with_context(Node, context), **given))

        return await self._in_thread(call)

    async def _mcp(self, request: Request) -> Response:
        _, context = await self._authenticate(request)
        body = await read_body(request)
        return await self._in_thread(partial(mcp.respond, context, request, body))

    async def _health(self, request: Request) -> Response:
        """Say whether the node is up and can read its store."""
        try:
            with trio.move_on_after(_HEALTH_SECONDS) as waiting:
                await self._in_thread(self._context.router.journal.tip)
            if waiting.cancelled_caught:
                raise SaysoError("busy", "the store does not answer")
        except SaysoError as error:
            # This route needs no token, so hide the error's text, which names paths.
            return json_response({"error": "the store cannot be read", "code": error.code}, 503)
        return json_response(Health("ok"))

    async def _sign_in(self, request: Request) -> Response:
        """Exchange a one-use code for a token that lasts 12 hours."""
        body = await read_body(request, max_bytes=1024)

        def redeem() -> NewToken:
            code = self._codes.find(_SIGN_IN.read(read_json(body))["code"])
            if code is None or not self._codes.revoke(code):
                raise SaysoError(
                    "unauthorized", "this link is used or expired: run `sayso console` again"
                )
            is_operator = code.role == "operator"
            return self._node.token_create(code.actor, operator=is_operator, ttl=_SIGN_IN_TTL)

        return json_response(await self._in_thread(redeem))

    async def _sign_out(self, request: Request) -> Response:
        """Revoke the caller's own token."""
        token, _ = await self._authenticate(request)
        return json_response(await self._in_thread(partial(self._node.token_revoke, token.id)))

    async def _whoami(self, request: Request) -> Response:
        """Say which node this is, and who the token makes the caller."""
        token, context = await self._authenticate(request)

        def describe() -> Bearer:
            name, hub = self._node.identity().name, context.is_hub
            expires = times.optional_moment(token.expires)
            return Bearer(context.node_id, name, hub, token.actor, token.role, expires)

        return json_response(await self._in_thread(describe))

    async def _events(self, request: Request) -> Response:
        """Follow server-sent events: `ready`, `belief`, `reset`, `journal`, `erasure`."""
        token, context = await self._authenticate(request)
        is_token_valid = partial(self._tokens.find, bearer_secret(request))
        stream = await self._in_thread(partial(EventStream, context, request, is_token_valid))
        return LimitedStreamResponse(
            stream.chunks(self._in_thread, self._stopping), self._streams, token.id
        )

    async def _metrics(self, request: Request) -> Response:
        """Give figures in the text format of Prometheus."""
        _, context = await self._authenticate(request)
        report = partial(metrics.report, context, dict(self._responses), self._streams.total())
        return Response(await self._in_thread(report), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def _authenticate(self, request: Request) -> tuple[StoredToken, Context]:
        token = await self._in_thread(partial(self._tokens.find, bearer_secret(request)))
        if token is None:
            raise SaysoError(
                "unauthorized",
                "the token is unknown, expired or revoked: make one with `sayso token create`",
            )
        request.state.record_token(token.id)
        session = request.headers.get("sayso-session")
        return token, self._context.acting_as(token.actor, session, token.role)

    async def _in_thread(self, work: Callable[[], _Result]) -> _Result:
        # Shutdown need not wait for the thread, because a call commits fully or not at all.
        return await trio.to_thread.run_sync(work, limiter=self._threads, abandon_on_cancel=True)


async def _not_found(scope: Scope, receive: Receive, send: Send) -> None:
    raise SaysoError("not-found", "there is no such route: /openapi.json lists them")


async def _not_served(request: Request) -> Response:
    raise SaysoError(
        "not-served", "this reaches into the node's machine, so only its command line has it"
    )
