"""Has hypercorn speak HTTP on one connection. Nothing else touches hypercorn.

This uses its internals, which is why its version is pinned. Its public `serve` accepts the
connections itself, and then none can be counted or closed, a fault in one stops the node, and a
client that has stopped reading keeps the node from stopping.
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


class _Connection(TCPServer):
    async def _read_data(self) -> None:
        await super()._read_data()
        # The client has left. hypercorn would keep the socket for 5 s, awaiting its next request.
        await self.context.terminated.set()


async def speak(
    app: ASGIApp, stream: trio.SocketStream, state: dict[str, Any], stopping: trio.Event
) -> None:
    """Each request gets `state` in its scope. Once `stopping` is set, no further one is taken."""
    context = WorkerContext(None)

    async def oversee() -> None:
        try:
            await stopping.wait()
            await context.terminated.set()
            await trio.sleep_forever()
        finally:
            stream.socket.close()  # hypercorn shields its writes, and only this ends them.

    async with trio.open_nursery() as nursery:
        nursery.start_soon(oversee)
        await _Connection(ASGIWrapper(app), _CONFIG, context, state, stream).run()  # type: ignore[arg-type]
        nursery.cancel_scope.cancel()
