"""One connection to the node, frame by frame. Every frame that arrives is checked for form."""

from typing import Any

import trio

from ..wire.cbor import Malformed, Map
from ..wire.frames import FRAMES, MAX_FRAME, MAX_HANDSHAKE_FRAME, frame, framed, read_frame
from .checks import Failure, expect
from .context import FROM_NODE, NOTE, TO_NODE, Context
from .display import show, start_of_bytes, start_of_text
from .tls import Tls
from .websocket import WebSocket

_SECONDS_TO_HANG_UP = 1


class Closed(Failure):
    """The node closed the connection, with or without an `error`."""


class Connection:
    def __init__(self, context: Context, party: str, tls: Tls, certificate: bytes) -> None:
        self.context, self.party = context, party
        # The listener's, whichever side that is.
        self.certificate = certificate
        self.established = False
        self.is_open = True
        self.extensions: set[str] = set()
        self._tls = tls
        self._buffer = bytearray()

    @property
    def socket(self) -> trio.socket.SocketType:
        return self._tls.stream.socket

    @property
    def websocket(self) -> WebSocket:
        assert isinstance(self._tls.stream, WebSocket), "the case has to set `websocket`"
        return self._tls.stream

    async def send(self, frame_type: str, **fields: Any) -> None:
        await self.send_frames(frame(frame_type, **fields))

    async def send_frames(self, *frames: Any, piece: int | None = None) -> None:
        """Sends values as frames: in one write, or in TLS records of `piece` bytes."""
        for value in frames:
            self._record(TO_NODE, value)
        await self._write(b"".join(map(framed, frames)), piece)

    async def send_bytes(self, data: bytes) -> None:
        self.context.record(self.party, TO_NODE, "bytes", data)
        await self._write(data, None)

    async def _write(self, data: bytes, piece: int | None) -> None:
        with self.context.waiting_for("the node to read what it was sent"):
            if piece is None:
                await self._tls.send(data)
            else:
                for start in range(0, len(data), piece):
                    await self._tls.send(data[start : start + piece], segment=16)

    def _record(self, direction: str, value: Any) -> None:
        if isinstance(value, dict) and isinstance(value.get("type"), str):
            fields = {name: it for name, it in value.items() if name != "type"}
            self.context.record(self.party, direction, start_of_text(value["type"], 64), fields)
        else:
            self.context.record(self.party, direction, "", value)

    async def _fill(self, size: int) -> bool:
        while len(self._buffer) < size:
            if not (data := await self._tls.receive()):
                return False
            self._buffer += data
        return True

    async def receive(self) -> Map | None:
        """The next frame of a type that the spec defines, or None if the node has closed."""
        while await self._fill(4):
            size = int.from_bytes(self._buffer[:4], "big")
            limit = MAX_FRAME if self.established else MAX_HANDSHAKE_FRAME
            if size > limit:
                raise Failure("A frame's length", f"at most {limit}", str(size), ("LINK-4",))
            if not await self._fill(4 + size):
                break
            data = bytes(self._buffer[4 : 4 + size])
            del self._buffer[: 4 + size]
            try:
                received = read_frame(data)
            except Malformed as fault:
                broken = "LINK-5" if fault.code == "bad-frame" else "ENC-1"
                actual = f"{fault}, in " + start_of_bytes(data, 200)
                raise Failure("A frame from the node", "a valid frame", actual, (broken,)) from None
            self._record(FROM_NODE, received)
            if received["type"] == "error":
                self.context.refusals.add(received["code"])
                self.is_open = False
            if received["type"] in FRAMES:
                return received
        self.context.record(self.party, NOTE, "the node closed the connection")
        self.is_open = False
        return None

    async def next_frame(self, expected: str) -> Map:
        """The next frame, on a connection that has to stay open until `expected` comes."""
        received = await self.receive()
        if received is None or received["type"] == "error":
            actual = show(received) if received else "a bare disconnect"
            raise Closed("The node ended the connection", expected, actual)
        return received

    async def expect(self, frame_type: str) -> Map:
        with self.context.waiting_for(f"`{frame_type}`"):
            received = await self.next_frame(f"`{frame_type}`")
        if received["type"] != frame_type:
            raise Failure("The node's next frame", f"`{frame_type}`", show(received))
        return received

    async def expect_failure(self, *codes: str, at_once: bool = False) -> list[Map]:
        """Checks that the node fails with one of the codes, and returns the frames before that.

        With `at_once` there may be none. Nothing is written meanwhile, since writing to a closed
        socket can cost us the `error`.
        """
        expected = "`error` with " + " or ".join(f"`{code}`" for code in codes)
        before: list[Map] = []
        with self.context.waiting_for(expected, instead=lambda: "an open connection"):
            while (received := await self.receive()) and received["type"] != "error":
                if at_once:
                    raise Failure("The node's next frame", expected, show(received))
                if not self.established and received["type"] not in ("hello", "auth"):
                    raise Failure("The node went on with the handshake", expected, show(received))
                before.append(received)
        if received is None:
            raise Failure("The node closed without saying why", expected, "a bare disconnect")
        if received["code"] not in codes:
            raise Failure("The node failed with another code", expected, show(received))
        expect("What follows `error`", await self.frames_until_closed(), [])
        return before

    async def frames_until_closed(self) -> list[Map]:
        frames = []
        with self.context.waiting_for("the node to close", instead=lambda: "an open connection"):
            while received := await self.receive():
                frames.append(received)
        self.close()
        return frames

    async def hang_up(self) -> None:
        """Gives the node a moment to notice, so that this one no longer counts as open."""
        self.context.record(self.party, NOTE, "hung up")
        with trio.move_on_after(_SECONDS_TO_HANG_UP):
            await self._tls.finish()
        self.close()

    def close(self) -> None:
        self.is_open = False
        self._tls.close()
