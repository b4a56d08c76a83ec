"""Serves HTTP beside a running node."""

import ipaddress
from collections.abc import Sequence
from functools import partial

import trio

from sayso.core.context import Context
from sayso.interfaces.http.api import Api
from sayso.interfaces.http.connection import serve_connection
from sayso.interfaces.http.guard import host_name, log
from sayso.interfaces.http.limiter import ConnectionLimiter
from sayso_router.errors import SaysoError
from sayso_router.net.listener import open_listeners
from sayso_router.wire.tickets import Endpoint

_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}
# How long running calls get to finish, when the server stops.
_GRACE_SECONDS = 2


class HttpServer:
    def __init__(self, context: Context, address: str, names: Sequence[str] = ()) -> None:
        port = address.removeprefix(":")
        self._endpoint = Endpoint.read(f"127.0.0.1:{port}" if port.isdecimal() else address)
        self._context = context
        self._stopping, self._stopped = trio.Event(), trio.Event()
        known = [self._endpoint.host.lower(), *map(_read_host_name, names)]
        self._app = Api(context, self._stopping).app(known)
        self._limiter = ConnectionLimiter()

    async def run(self, task_status: trio.TaskStatus[str] = trio.TASK_STATUS_IGNORED) -> None:
        """Runs until `stop`. Reports its URL once it listens."""
        listeners = await open_listeners(self._endpoint)
        address, port = listeners[0].socket.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            log.warning("HTTP is open to other machines and is not encrypted: put TLS before it")
        host = self._endpoint.host
        url = f"http://{Endpoint(_LOOPBACK.get(host, host), port)}"
        async with trio.open_nursery() as connections:
            async with trio.open_nursery() as accepting:
                accept = partial(trio.serve_listeners, handler_nursery=connections)
                await accepting.start(accept, self._handle_connection, listeners)
                await trio.to_thread.run_sync(self._context.set_http_address, url)
                task_status.started(url)
                await self._stopping.wait()
                accepting.cancel_scope.cancel()
            connections.cancel_scope.relative_deadline = _GRACE_SECONDS
        self._stopped.set()

    async def stop(self) -> None:
        self._stopping.set()
        await self._stopped.wait()

    async def _handle_connection(self, stream: trio.SocketStream) -> None:
        try:
            with self._limiter.track() as record_token:
                state = {"record_token": record_token}
                await serve_connection(self._app, stream, state, self._stopping)
        except Exception as error:  # An exception in one connection must not end the others.
            log.warning("an HTTP connection broke: %r", error)


def _read_host_name(given: str) -> str:
    if name := host_name(given):
        return name
    raise SaysoError(
        "bad-name", f"{given[:80]!r} is not a host name: write it like hub.example.org"
    )
