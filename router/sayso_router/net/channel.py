"""Runs one connection's state machine over one stream."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress

import trio

from sayso_router import faults
from sayso_router.errors import LinkFailure
from sayso_router.link.connection import Connection
from sayso_router.net.tls_stream import TlsStream
from sayso_router.wire import frames

# Reading stops at this backlog, and TCP then slows the peer.
_READ_AHEAD = 2 * frames.MAX_BYTES
_HANDSHAKE_READ_AHEAD = 4 * frames.MAX_HANDSHAKE_BYTES
# A peer that does not read its answers gets no more of its requests read.
_UNSENT_LIMIT = 4 * frames.MAX_BYTES
_CLOSE_SECONDS = 2

_BROKEN = (trio.BrokenResourceError, trio.ClosedResourceError)


class Wakeup:
    """An event that resets itself after each wait. It stays set if nobody is waiting yet."""

    def __init__(self) -> None:
        self._event = trio.Event()

    def set(self) -> None:
        self._event.set()

    def is_set(self) -> bool:
        return self._event.is_set()

    async def wait(self, seconds: float | None = None) -> None:
        with nullcontext() if seconds is None else trio.move_on_after(max(0, seconds)):
            await self._event.wait()
        self._event = trio.Event()


class Channel:
    """Three tasks: one reads, one writes, and one steps the machine in a thread.

    While that one sleeps, whoever has news or bytes takes a step that needs no store at once.
    """

    def __init__(
        self,
        stream: TlsStream,
        connection: Connection,
        now: Callable[[], int],
        threads: trio.CapacityLimiter,
    ) -> None:
        self.connection = connection
        # Shared by the connections of one link, so that no peer takes more than one thread.
        self.link_lock = trio.Lock()
        self._stream = stream
        self._now = now
        self._threads = threads
        self._arrived = bytearray()
        self._unsent = bytearray()
        self._sending = 0
        self._ended = self._closing = False
        self._why_ended = LinkFailure("disconnected", "the connection was closed")
        self._work, self._space, self._output = Wakeup(), Wakeup(), Wakeup()
        self._flushed = trio.Event()
        # The deadline that the stepping task sleeps until. None if it is awake, or about to be.
        self._asleep_until: int | None = None

    def wake(self, data: bytes = b"") -> None:
        """Says that the store may have changed, or that these bytes have come."""
        connection = self.connection
        if self._asleep_until is None:
            self._arrived += data
        elif (output := self._step(connection.step_without_store, data)) is not None:
            self._queue(output)
            if not connection.failure and connection.deadline >= self._asleep_until:
                return
        self._rouse()

    def _rouse(self) -> None:
        self._asleep_until = None
        self._work.set()

    def _queue(self, output: bytes) -> None:
        if not output:
            return
        encrypted = self._stream.encrypt(output)
        sent = 0 if self._unsent or self._sending else self._stream.send_at_once(encrypted)
        if sent < len(encrypted):
            self._unsent += memoryview(encrypted)[sent:]
            self._output.set()
        elif self.connection.sender and self.connection.sender.has_more:
            self._rouse()

    async def run(self, finished: Callable[[], Awaitable[bool]]) -> None:
        """Returns once `finished`, asked between steps, says so. Any other end is a LinkFailure."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._read)
                nursery.start_soon(self._write)
                failure = await self._drive(finished)
                self._closing = True
                self._output.set()
                self._space.set()
                with trio.move_on_after(_CLOSE_SECONDS):
                    await self._flushed.wait()
                    # Closing with bytes unread resets the socket, and the peer loses our `error`.
                    while self.connection.failure and not self._ended:
                        await self._work.wait()
                nursery.cancel_scope.cancel()
        finally:
            await trio.aclose_forcefully(self._stream.transport)
        if failure:
            raise failure

    async def _drive(self, finished: Callable[[], Awaitable[bool]]) -> LinkFailure | None:
        connection = self.connection
        while True:
            ended, data = self._ended, bytes(self._arrived)
            self._arrived.clear()
            if (output := self._step(connection.step_without_store, data)) is None:
                async with self.link_lock:
                    output = await trio.to_thread.run_sync(
                        self._step, connection.step, b"", limiter=self._threads
                    )
            self._queue(output or b"")
            self._space.set()
            if connection.failure:
                return connection.failure
            if await finished():
                return None
            pause = (connection.deadline - self._now()) / 1000
            if ended and pause > 0:
                return self._why_ended
            if not self._work.is_set():
                self._asleep_until = connection.deadline
            await self._work.wait(pause)
            self._asleep_until = None

    def _step(self, step: Callable[[bytes, int, int], bytes | None], data: bytes) -> bytes | None:
        try:
            return step(data, self._now(), frames.MAX_BYTES - len(self._unsent) - self._sending)
        except Exception as error:  # SYNC-25: whatever one connection meets, the others go on.
            fault = faults.describe("the connection", error)
            self.connection.failure = LinkFailure(fault.code, fault.text)
            self.connection.failure.__cause__ = error
            return b""

    async def _read(self) -> None:
        try:
            while data := await self._stream.receive():
                if not self._closing:
                    self.wake(data)
                while self._is_full() and not self._closing:
                    await self._space.wait()
        except _BROKEN as error:
            if isinstance(error.__cause__, LinkFailure):  # The stream can say what broke it.
                self._why_ended = error.__cause__
        self._ended = True
        self._rouse()

    def _is_full(self) -> bool:
        limit = _READ_AHEAD if self.connection.peer else _HANDSHAKE_READ_AHEAD
        backlog = len(self._arrived) + self.connection.backlog
        return backlog > limit or len(self._unsent) > _UNSENT_LIMIT

    async def _write(self) -> None:
        with suppress(*_BROKEN):
            while self._unsent or not self._closing:
                if not self._unsent:
                    await self._output.wait()
                    continue
                data, self._unsent = self._unsent, bytearray()
                self._sending = len(data)
                await self._stream.transport.send_all(data)
                self._sending = 0
                self._space.set()
                if self.connection.sender and self.connection.sender.has_more:
                    self._rouse()
            await self._hang_up()
        self._flushed.set()

    async def _hang_up(self) -> None:
        transport = self._stream.transport
        if isinstance(transport, trio.abc.HalfCloseableStream):
            await transport.send_eof()
