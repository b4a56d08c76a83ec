"""Serves HTTP on one accepted connection. This is the only module that imports hypercorn.

It runs hypercorn's class for one connection, because `hypercorn.trio.serve` accepts connections
itself. They could then be neither counted nor closed, an exception in one would stop the node,
and a client that has stopped reading would keep the node from stopping.
"""

import logging
from typing import Any

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from starlette.types import ASGIApp

_CONFIG = Config()
_CONFIG.errorlog = logging.getLogger("sayso.http")
_CONFIG.include_server_header = False


class _ClientStream:
    """Ends keep-alive when the client leaves. Otherwise hypercorn holds the socket for 5 s more."""

    def __init__(self, stream: trio.SocketStream, context: WorkerContext) -> None:
        self._stream, self._context = stream, context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        received = b""
        try:
            return (received := await self._stream.receive_some(max_bytes))
        finally:
            if not received:
                await self._context.terminated.set()


async def serve_connection(
    app: ASGIApp, stream: trio.SocketStream, state: dict[str, Any], stopping: trio.Event
) -> None:
    """Each request gets `state` in its scope. Once `stopping` is set, no new request is taken."""
    context = WorkerContext(None)

    async def handle_shutdown() -> None:
        try:
            await stopping.wait()
            await context.terminated.set()
            await trio.sleep_forever()
        finally:
            # hypercorn's writes ignore cancellation, so only closing the socket ends them.
            stream.socket.close()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(handle_shutdown)
        client = _ClientStream(stream, context)
        await TCPServer(ASGIWrapper(app), _CONFIG, context, state, client).run()  # type: ignore[arg-type]
        nursery.cancel_scope.cancel()
