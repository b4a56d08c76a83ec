"""Listens for peers, and keeps their unfinished handshakes within bounds."""

import errno
import logging
import math
from functools import partial

import trio

from sayso_router.errors import SaysoError
from sayso_router.link.connection import HANDSHAKE_MS
from sayso_router.net import tls
from sayso_router.net.manager import ConnectionManager
from sayso_router.wire.tickets import Endpoint

log = logging.getLogger("sayso")

_MAX_HANDSHAKES = 256
# WS-7: for the upgrade, TLS and the handshake together. The last second is to say `timeout`.
_WEBSOCKET_SECONDS = HANDSHAKE_MS / 1000 + 1


class Listener:
    """A node's ports for links: one for plain connections, one for WebSockets, both or neither."""

    def __init__(self, plain: str | None, websocket: str | None) -> None:
        # Once it is open, these have the ports that it got.
        self.plain = Endpoint.read(plain) if plain else None
        self.websocket = Endpoint.read(websocket) if websocket else None
        self._plain_sockets: list[trio.SocketListener] = []
        self._web_sockets: list[trio.SocketListener] = []
        self._handshakes: dict[trio.CancelScope, None] = {}

    @property
    def address(self) -> str | None:
        return str(self.plain) if self.plain else None

    @property
    def url(self) -> str | None:
        return f"ws://{self.websocket}/" if self.websocket else None

    async def open(self) -> None:
        """The caller has to `aclose` it, even if this fails."""
        if self.plain:
            self._plain_sockets = await open_listeners(self.plain)
            self.plain = _bound(self.plain, self._plain_sockets)
        if self.websocket:
            self._web_sockets = await open_listeners(self.websocket)
            self.websocket = _bound(self.websocket, self._web_sockets)

    async def aclose(self) -> None:
        for each in self._plain_sockets + self._web_sockets:
            await trio.aclose_forcefully(each)

    async def run(self, manager: ConnectionManager, task_status: trio.TaskStatus[None]) -> None:
        async with trio.open_nursery() as nursery:
            for sockets in filter(None, (self._plain_sockets, self._web_sockets)):
                await trio.to_thread.run_sync(tls.server_context)  # Slow only the first time.
                answer = partial(self._answer, manager, sockets is self._web_sockets)
                await nursery.start(trio.serve_listeners, answer, sockets)
            task_status.started()

    async def _answer(
        self, manager: ConnectionManager, is_websocket: bool, socket: trio.SocketStream
    ) -> None:
        def handshake_over() -> None:
            self._handshakes.pop(scope, None)
            scope.deadline = math.inf

        # Drop the oldest handshake, so that idle sockets cannot lock honest peers out.
        if len(self._handshakes) >= _MAX_HANDSHAKES:
            oldest = next(iter(self._handshakes))
            del self._handshakes[oldest]
            oldest.cancel()
        with trio.move_on_after(_WEBSOCKET_SECONDS if is_websocket else math.inf) as scope:
            self._handshakes[scope] = None
            try:
                if stream := await _upgrade(socket) if is_websocket else socket:
                    await manager.accept(stream, *tls.server_context(), handshake_over)
            except Exception:  # SYNC-25: whatever one connection meets, the others go on.
                log.exception("a connection ended with a fault in Sayso")
            finally:
                handshake_over()


async def _upgrade(socket: trio.SocketStream) -> trio.abc.Stream | None:
    from sayso_router.net import upgrade  # Slow to load, and `sync` imports this module too.

    return await upgrade.accept(socket)


def _bound(endpoint: Endpoint, sockets: list[trio.SocketListener]) -> Endpoint:
    return endpoint._replace(port=sockets[0].socket.getsockname()[1])


async def open_listeners(endpoint: Endpoint) -> list[trio.SocketListener]:
    try:
        listeners = await trio.open_tcp_listeners(endpoint.port, host=endpoint.host)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            cause = "the port is in use; stop what is using it, or choose another"
        else:
            cause = f"{str(getattr(error, 'strerror', error)).lower()}; choose another address"
        raise SaysoError("cannot-listen", f"cannot listen on {endpoint}: {cause}") from None
    return listeners
