"""A link's own TLS, on any stream. The `ssl` module does all of it but the waiting.

trio's `SSLStream` takes several turns of the event loop for each message, which was a third of what
a hub paid to pass on a claim. Here encrypting never waits, so the caller can send at once.
"""

import ssl
from contextlib import suppress

import trio

from sayso_router import platforms

_READ_SIZE, _RECORD_SIZE = 256 * 1024, 16 * 1024


class TlsStream:
    """For one task that receives. Whatever breaks the stream is a BrokenResourceError."""

    def __init__(
        self, transport: trio.abc.Stream, context: ssl.SSLContext, *, server_side: bool = False
    ) -> None:
        self.transport = transport
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=server_side)
        self._has_unread = False
        self._end: ssl.SSLError | None = None

    async def do_handshake(self) -> None:
        while True:
            try:
                self._tls.do_handshake()
            except ssl.SSLWantReadError:
                await self._flush()
                await self._fill()
                if self._end:
                    raise trio.BrokenResourceError from self._end
            except ssl.SSLError as error:
                with suppress(trio.BrokenResourceError):
                    await self._flush()  # The alert tells the other side why.
                raise trio.BrokenResourceError from error
            else:
                return await self._flush()

    def certificate(self) -> bytes:
        return self._tls.getpeercert(binary_form=True) or b""

    def encrypt(self, data: bytes) -> bytes:
        """The caller sends the results on `transport`, in order. A broken stream gives none."""
        with suppress(ssl.SSLError):
            self._tls.write(data)
        return self._outgoing.read()

    def send_at_once(self, encrypted: bytes) -> int:
        """How many bytes a plain socket has taken without waiting. Any other stream takes none."""
        if isinstance(self.transport, trio.SocketStream):
            return platforms.send_at_once(self.transport.socket.fileno(), encrypted)
        return 0

    async def receive(self) -> bytes:
        """All that has arrived, which is empty only at the end. A peer need not announce that."""
        while not (data := self._decrypt() if self._has_unread else b""):
            if isinstance(self._end, ssl.SSLZeroReturnError | ssl.SSLEOFError):
                break
            if self._end:
                raise trio.BrokenResourceError from self._end
            await self._fill()
        return data

    def _decrypt(self) -> bytes:
        pieces, self._has_unread = [], False
        try:
            while piece := self._tls.read(_RECORD_SIZE):
                pieces.append(piece)
            self._end = ssl.SSLZeroReturnError()
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLError as error:
            self._end = error
        return b"".join(pieces)

    async def _fill(self) -> None:
        if data := await self.transport.receive_some(_READ_SIZE):
            self._incoming.write(data)
            self._has_unread = True
        else:
            self._end = ssl.SSLEOFError()

    async def _flush(self) -> None:
        if self._outgoing.pending:
            await self.transport.send_all(self._outgoing.read())
