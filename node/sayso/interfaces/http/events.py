"""The stream of server-sent events. It shows only what its token's actor and role may read."""

import json
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable

import trio
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.core.operation import as_json
from sayso.node import Node
from sayso_router.errors import SaysoError

_MAX_STREAMS = 32
_POLL_SECONDS = 0.1
# Proxies close a connection that stays silent, and the console takes silence for a dead server.
_KEEP_ALIVE_SECONDS = 5

_InThread = Callable[[Callable[[], str | None]], Awaitable[str | None]]


class EventStream:
    def __init__(
        self, context: Context, request: Request, is_token_valid: Callable[[], object]
    ) -> None:
        self._context = context
        self._is_token_valid = is_token_valid
        self._position = context.router.journal.tip().pos
        self._change = context.router.journal.last_change()
        self._watch = None
        if not context.is_hub:
            self._watch = with_context(Node, context).watch(
                request.query_params.get("subject"),
                area=request.query_params.get("area"),
                since=request.headers.get("last-event-id") or None,
            )

    async def chunks(self, in_thread: _InThread, stopping: trio.Event) -> AsyncGenerator[str]:
        yield _event("ready", {}, self._watch.cursor if self._watch else None)
        last_sent = trio.current_time()
        while not stopping.is_set() and (events := await in_thread(self._poll)) is not None:
            if events or trio.current_time() > last_sent + _KEEP_ALIVE_SECONDS:
                yield events or ":\n\n"
                last_sent = trio.current_time()
            else:
                with trio.move_on_after(_POLL_SECONDS):
                    await stopping.wait()

    def _poll(self) -> str | None:
        """The events since the last call, or None once the token is expired or revoked."""
        events = [
            _event("reset" if change.reset else "belief", as_json(change), change.cursor)
            for change in (self._watch.poll() if self._watch else ())
        ]
        if kinds := self._new_kinds():
            events.append(_event("journal", {"kinds": kinds}))
        if self._has_erased():
            events.append(_event("erasure", {}))
        # The token is checked last, so that nothing written after its revocation is sent.
        return "".join(events) if self._is_token_valid() else None

    def _has_erased(self) -> bool:
        router = self._context.router
        with router.db.reading():
            after, self._change = self._change, router.journal.last_change()
            return after != self._change and router.journal.has_erased_since(after)

    def _new_kinds(self) -> list[str]:
        """An agent is not told of mail, which may be another actor's."""
        router = self._context.router
        with router.db.reading():
            after, self._position = self._position, router.journal.tip().pos
            return router.journal.kinds_after(
                after, addressed=self._context.caller.role == "operator"
            )


class LimitedStreamResponse(StreamingResponse):
    """A streaming response that is refused if its token already has too many open."""

    def __init__(self, chunks: AsyncGenerator[str], streams: Counter[str], token: str) -> None:
        super().__init__(chunks, media_type="text/event-stream")
        self._chunks, self._streams, self._token = chunks, streams, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._streams[self._token] >= _MAX_STREAMS:
            raise SaysoError(
                "too-many-streams", f"a token may keep {_MAX_STREAMS} streams open: close one"
            )
        self._streams[self._token] += 1
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._streams -= Counter([self._token])
            await self._chunks.aclose()


def _event(name: str, data: object, cursor: str | None = None) -> str:
    return (
        f"event: {name}\n" + (f"id: {cursor}\n" if cursor else "") + f"data: {json.dumps(data)}\n\n"
    )
