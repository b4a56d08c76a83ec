"""Notices when a proxy or a web server cuts a connection for being idle."""

import trio

from sayso_router.errors import LinkFailure

# Timeouts are set in whole seconds, and their clocks start a little before ours.
_LEAST_SILENCE_SECONDS = 0.9


class IdleWatch(trio.abc.HalfCloseableStream):
    """Passes bytes on. An end after a silence is a BrokenResourceError from a LinkFailure.

    A WebSocket above it stops reading at a Close, so a peer that says goodbye raises no suspicion.
    """

    def __init__(self, transport: trio.abc.Stream, suspects: str) -> None:
        self._transport, self._suspects = transport, suspects
        self._last_used = trio.current_time()

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await self._transport.send_all(data)
        self._last_used = trio.current_time()

    async def wait_send_all_might_not_block(self) -> None:
        await self._transport.wait_send_all_might_not_block()

    async def send_eof(self) -> None:
        if isinstance(self._transport, trio.abc.HalfCloseableStream):
            await self._transport.send_eof()

    async def receive_some(self, max_bytes: int | None = None) -> bytes | bytearray:
        try:
            data = await self._transport.receive_some(max_bytes)
        except trio.BrokenResourceError:  # Some proxies reset the connection.
            data = b""
        now = trio.current_time()
        silence, self._last_used = now - self._last_used, now
        if data or silence < _LEAST_SILENCE_SECONDS:
            return data
        raise trio.BrokenResourceError from LinkFailure(
            "idle-timeout",
            f"the connection was cut after {silence:.0f} s of silence, as by an idle timeout at"
            f" {self._suspects}: unless the peer has stopped, raise that timeout to 60 s, since a"
            " quiet link pings every 30",
        )

    async def aclose(self) -> None:
        await self._transport.aclose()
