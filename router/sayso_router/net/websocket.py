"""An open WebSocket as a stream of bytes, for a link's own TLS to run on (WS-9 to WS-13)."""

from contextlib import suppress

import trio
from wsproto import WSConnection, events
from wsproto.connection import ConnectionState
from wsproto.frame_protocol import CloseReason

from sayso_router.errors import LinkFailure

MAX_MESSAGE_BYTES = 65_536
# One read can hold ten thousand tiny frames, and other links must not wait for them all.
_FRAMES_PER_TURN = 128
_CLOSE_SECONDS = 0.1


class WebSocketStream(trio.abc.HalfCloseableStream):
    """If the other side breaks the rules, reading raises BrokenResourceError from a LinkFailure."""

    def __init__(self, transport: trio.abc.Stream, websocket: WSConnection) -> None:
        assert websocket.connection
        self._transport, self._websocket = transport, websocket.connection
        self._received = bytearray()
        self._message_bytes = 0
        self._has_ended = False
        self._failure: LinkFailure | None = None
        self._status: int = CloseReason.NORMAL_CLOSURE
        self._ping: events.Ping | None = None
        # Reading sends too, when it answers a Ping.
        self._send_lock = trio.Lock()
        self._is_between_frames = True

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        if self._websocket.state is not ConnectionState.OPEN:
            # An error would break the TLS above, which may have the peer's last words yet to read.
            await trio.lowlevel.checkpoint()
            return
        size, send = MAX_MESSAGE_BYTES, self._websocket.send
        pieces = (bytes(data[start : start + size]) for start in range(0, len(data), size))
        await self._send(b"".join(send(events.BytesMessage(each)) for each in pieces))

    async def wait_send_all_might_not_block(self) -> None:
        async with self._send_lock:
            await self._transport.wait_send_all_might_not_block()

    async def send_eof(self) -> None:
        """Sends the Close. What the peer sends until it has read that still arrives."""
        if self._websocket.state in (ConnectionState.OPEN, ConnectionState.REMOTE_CLOSING):
            await self._send(self._websocket.send(events.CloseConnection(self._status)))

    async def receive_some(self, max_bytes: int | None = None) -> bytes | bytearray:
        if self._received or self._has_ended:
            await trio.lowlevel.checkpoint()
        while not (self._received or self._has_ended):
            await self._read()
        if self._failure and not self._received:
            raise trio.BrokenResourceError from self._failure
        data = self._received[:max_bytes]
        del self._received[:max_bytes]
        return data

    async def aclose(self) -> None:
        # Even a server that is being stopped says so, or its peers would suspect a proxy.
        with (
            trio.move_on_after(_CLOSE_SECONDS, shield=True),
            suppress(trio.BrokenResourceError, trio.ClosedResourceError),
        ):
            if self._is_between_frames:
                await self.send_eof()
        await self._transport.aclose()

    async def _read(self) -> None:
        if not (data := await self._transport.receive_some()):
            self._has_ended = True
            return
        self._websocket.receive_data(bytes(data))
        for count, event in enumerate(self._websocket.events(), 1):
            self._take(event)
            if self._has_ended:
                return
            if count % _FRAMES_PER_TURN == 0:
                await trio.lowlevel.cancel_shielded_checkpoint()
        # A sender answers once it is done. If this waited for it, both ends could stop reading.
        if self._ping and not self._send_lock.locked():
            await self._send(self._pong())

    def _take(self, event: events.Event) -> None:
        if isinstance(event, events.BytesMessage):
            self._message_bytes += len(event.data)
            if self._message_bytes > MAX_MESSAGE_BYTES:
                what = f"a message of over {MAX_MESSAGE_BYTES:,} bytes"
                self._fail(CloseReason.MESSAGE_TOO_BIG, what)
                return
            self._received += event.data
            if event.message_finished:
                self._message_bytes = 0
        elif isinstance(event, events.TextMessage):
            self._fail(CloseReason.UNSUPPORTED_DATA, "a text message")
        elif isinstance(event, events.Ping):
            self._ping = event
        elif isinstance(event, events.CloseConnection):
            self._has_ended = True
            # wsproto reports a broken frame as a Close, but leaves its state as it was.
            if self._websocket.state in (ConnectionState.OPEN, ConnectionState.LOCAL_CLOSING):
                self._fail(CloseReason.PROTOCOL_ERROR, "a broken frame")

    def _fail(self, status: int, what: str) -> None:
        remedy = "check that the URL leads to `sayso serve --websocket`"
        self._failure = LinkFailure("bad-websocket", f"the WebSocket carried {what}: {remedy}")
        self._has_ended, self._status = True, status

    def _pong(self) -> bytes:
        ping, self._ping = self._ping, None
        is_open = self._websocket.state is ConnectionState.OPEN
        return self._websocket.send(ping.response()) if ping and is_open else b""

    async def _send(self, frames: bytes) -> None:
        try:
            self._send_lock.acquire_nowait()  # This spares each message a turn of the event loop.
        except trio.WouldBlock:
            await self._send_lock.acquire()
        try:
            self._is_between_frames = False
            await self._transport.send_all(frames)
            while self._ping:
                await self._transport.send_all(self._pong())
            self._is_between_frames = True
        finally:
            self._send_lock.release()
