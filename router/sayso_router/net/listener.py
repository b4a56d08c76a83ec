"""Listens for peers, and keeps their unfinished handshakes within bounds."""

import errno
import logging

import trio

from sayso_router.errors import SaysoError
from sayso_router.net import tls
from sayso_router.net.manager import ConnectionManager
from sayso_router.wire.tickets import Endpoint

log = logging.getLogger("sayso")

_MAX_HANDSHAKES = 256


class Listener:
    def __init__(self, manager: ConnectionManager) -> None:
        self._manager = manager
        self._handshakes: dict[trio.CancelScope, None] = {}

    async def run(
        self, listeners: list[trio.SocketListener], task_status: trio.TaskStatus[object]
    ) -> None:
        context, certificate = await trio.to_thread.run_sync(tls.server_context)

        async def answer(socket: trio.SocketStream) -> None:
            def handshake_over() -> None:
                self._handshakes.pop(scope, None)

            # Drop the oldest handshake, so that idle sockets cannot lock honest peers out.
            if len(self._handshakes) >= _MAX_HANDSHAKES:
                oldest = next(iter(self._handshakes))
                del self._handshakes[oldest]
                oldest.cancel()
            with trio.CancelScope() as scope:
                self._handshakes[scope] = None
                try:
                    await self._manager.accept(socket, context, certificate, handshake_over)
                except Exception:  # SYNC-25: whatever one connection meets, the others go on.
                    log.exception("a connection ended with a fault in Sayso")
                finally:
                    handshake_over()

        await trio.serve_listeners(answer, listeners, task_status=task_status)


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
