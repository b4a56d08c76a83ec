"""RFC 6455, by hand, since cases have to break it. All that the node sends is checked."""

import base64
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress

import trio

from ..wire.urls import Address
from .checks import Failure
from .context import FROM_NODE
from .display import show, start_of_bytes
from .http import Head, Http

CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10
MAX_MESSAGE, MAX_REQUEST = 65_536, 16_384
SWITCHING = "HTTP/1.1 101 Switching Protocols"

_FINAL, _RESERVED, _MASKED = 0x80, 0x70, 0x80
_UPGRADE = {"Upgrade": "websocket", "Connection": "Upgrade"}
_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


def request_headers(address: Address) -> dict[str, str]:
    key = base64.b64encode(os.urandom(16)).decode()
    own = {"Sec-WebSocket-Key": key, "Sec-WebSocket-Version": "13"}
    return {"Host": address.host_header, **_UPGRADE, **own}


def answer_headers(key: str) -> dict[str, str]:
    proof = base64.b64encode(hashlib.sha1((key + _GUID).encode()).digest()).decode()
    return {**_UPGRADE, "Sec-WebSocket-Accept": proof}


async def ask_upgrade(http: Http, path: str, headers: dict[str, str]) -> "WebSocket":
    await http.send(f"GET {path} HTTP/1.1", headers)
    answer = await http.receive("an answer to the upgrade")
    proof = answer_headers(headers["Sec-WebSocket-Key"])["Sec-WebSocket-Accept"]
    if not (
        answer.words[:2] == ["HTTP/1.1", "101"]
        and _is_plain_upgrade(answer)
        and answer.headers.get("sec-websocket-accept") == proof
    ):
        expected = "a valid 101, with no extension or subprotocol"
        raise Failure("The answer to the upgrade", expected, show(list(answer)), ("WS-5",))
    return WebSocket(http, is_client=True)


async def read_upgrade(http: Http) -> Head:
    request = await http.receive("a request for a WebSocket")
    if not (
        request.words[::2] == ["GET", "HTTP/1.1"]
        and _is_plain_upgrade(request)
        and request.headers.get("sec-websocket-version") == "13"
        and len(request.headers.get("sec-websocket-key", "")) == 24
        and "host" in request.headers
    ):
        expected = "a valid upgrade, with no extension or subprotocol"
        raise Failure("The node's request", expected, show(list(request)), ("WS-4",))
    return request


async def grant_upgrade(http: Http, request: Head) -> "WebSocket":
    await http.send(SWITCHING, answer_headers(request.headers["sec-websocket-key"]))
    return WebSocket(http, is_client=False)


def _is_plain_upgrade(head: Head) -> bool:
    extras = {"sec-websocket-extensions", "sec-websocket-protocol"} & head.headers.keys()
    return head.lists("upgrade", "websocket") and head.lists("connection", "upgrade") and not extras


def _masked(data: bytes, key: bytes) -> bytes:
    mask = (key * (len(data) // 4 + 1))[: len(data)]
    return (int.from_bytes(data) ^ int.from_bytes(mask)).to_bytes(len(data))


class WebSocket:
    """It stands in for the socket under `Tls`."""

    def __init__(self, http: Http, *, is_client: bool) -> None:
        self.is_client = is_client
        # How the bytes of one write become frames. A case may put its own here.
        self.framing: Callable[[bytes], bytes] = self.messages
        self.pongs: list[bytes] = []
        # That of the node's Close, if one has come with a status.
        self.status: int | None = None
        self._http, self._stream = http, http.stream
        self._buffer = bytearray(http.rest)
        self._message_size = 0
        self._has_ended = False
        self._sending = trio.Lock()

    @property
    def socket(self) -> trio.socket.SocketType:
        stream = getattr(self._stream, "transport_stream", self._stream)
        assert isinstance(stream, trio.SocketStream)
        return stream.socket

    def frame(
        self,
        opcode: int,
        payload: bytes = b"",
        *,
        final: bool = True,
        reserved: int = 0,
        wrong_mask: bool = False,
    ) -> bytes:
        size, has_mask = len(payload), self.is_client != wrong_mask
        short, width = (size, 0) if size < 126 else (126, 2) if size < 1 << 16 else (127, 8)
        head = bytes([_FINAL * final | reserved << 4 | opcode, _MASKED * has_mask | short])
        head += size.to_bytes(width) if width else b""
        return head + (key := os.urandom(4)) + _masked(payload, key) if has_mask else head + payload

    def messages(self, data: bytes, size: int = MAX_MESSAGE) -> bytes:
        starts = range(0, len(data), size)
        return b"".join(self.frame(BINARY, data[at : at + size]) for at in starts)

    def fragments(self, data: bytes, size: int, between: bytes = b"") -> bytes:
        """One message, in fragments of that size and an empty last one."""
        frames = [
            self.frame(CONTINUATION if at else BINARY, data[at : at + size], final=False)
            for at in range(0, len(data), size)
        ]
        return between.join([*frames, self.frame(CONTINUATION)])

    async def send_raw(self, frames: bytes) -> None:
        async with self._sending:
            with suppress(trio.BrokenResourceError):
                await self._stream.send_all(frames)

    async def send_all(self, data: bytes) -> None:
        await self.send_raw(self.framing(data))

    async def send_eof(self) -> None:
        await self.send_raw(self.frame(CLOSE, (1000).to_bytes(2)))

    async def receive_some(self) -> bytes:
        while not self._has_ended:
            if not (frame := self._take_frame()):
                data = await self._stream.receive_some()
                self._buffer += data
                self._has_ended = not data
                continue
            opcode, payload = frame
            if opcode == CLOSE:
                self.status = int.from_bytes(payload[:2]) if payload else None
                self._http.context.record(self._http.party, FROM_NODE, "Close", self.status)
                self._has_ended = True
            elif opcode == PING:
                await self.send_raw(self.frame(PONG, payload))
            elif opcode == PONG:
                self.pongs.append(payload)
            elif payload:
                return payload
        return b""

    def _take_frame(self) -> tuple[int, bytes] | None:
        buffer = self._buffer
        if len(buffer) < 2:
            return None
        opcode, has_mask, short = buffer[0] & 0x0F, bool(buffer[1] & _MASKED), buffer[1] & 0x7F
        is_data = opcode in (CONTINUATION, BINARY)
        is_known = is_data or opcode in (CLOSE, PING, PONG)
        if buffer[0] & _RESERVED or has_mask == self.is_client or not is_known:
            expected = "a binary or control frame, uncompressed, and masked only by a dialler"
            raise Failure(
                "A WebSocket frame", expected, start_of_bytes(bytes(buffer), 2), ("WS-9",)
            )
        key_at = 2 + {126: 2, 127: 8}.get(short, 0)
        start = key_at + 4 * has_mask
        if len(buffer) < start:
            return None
        size = int.from_bytes(buffer[2:key_at]) if key_at > 2 else short
        if (whole := size + self._message_size * is_data) > MAX_MESSAGE:
            raise Failure("A message's length", f"at most {MAX_MESSAGE}", str(whole), ("WS-9",))
        if len(buffer) < start + size:
            return None
        if is_data:
            self._message_size = 0 if buffer[0] & _FINAL else whole
        key, payload = bytes(buffer[key_at:start]), bytes(buffer[start : start + size])
        del buffer[: start + size]
        return opcode, _masked(payload, key) if has_mask else payload
