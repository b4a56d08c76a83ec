"""TLS over a socket or a WebSocket.

trio's own stream cannot be read once a write has failed, and a node's last words, the `error`
frame, are often still there to be read. Hence this small one.
"""

import datetime
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import trio
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from .websocket import WebSocket

T = TypeVar("T")

TLS_1_2, TLS_1_3 = ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3


class Certified(NamedTuple):
    context: ssl.SSLContext
    certificate: bytes


@cache
def dialler_context(version: ssl.TLSVersion = TLS_1_3) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.minimum_version = context.maximum_version = version
    return context


def client_hello() -> bytes:
    """The first message of a dialler's TLS."""
    outgoing = ssl.MemoryBIO()
    with suppress(ssl.SSLWantReadError):
        dialler_context().wrap_bio(ssl.MemoryBIO(), outgoing).do_handshake()
    return outgoing.read()


@cache
def listener_context(
    curve: str = "ed25519",
    years: tuple[int, int] = (2000, 2200),
    version: ssl.TLSVersion = TLS_1_3,
) -> Certified:
    key: ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey
    if curve == "ed25519":
        key, algorithm = ed25519.Ed25519PrivateKey.generate(), None
    else:
        key, algorithm = ec.generate_private_key(ec.SECP256R1()), hashes.SHA256()
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "unrelated.invalid")])
    start, end = (datetime.datetime(year, 1, 1) for year in years)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, start, end)
    certificate = builder.sign(key, algorithm)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = context.maximum_version = version
    # A resumed session would carry no certificate for the handshake to bind.
    context.num_tickets = 0
    load_certificate(context, key, certificate)
    return Certified(context, certificate.public_bytes(serialization.Encoding.DER))


def load_certificate(
    context: ssl.SSLContext,
    key: ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey,
    certificate: x509.Certificate,
) -> None:
    pem = serialization.Encoding.PEM
    with TemporaryDirectory() as folder:
        path = Path(folder, "listener.pem")
        private = key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        path.write_bytes(private + certificate.public_bytes(pem))
        context.load_cert_chain(path)


class Tls:
    def __init__(self, stream: trio.SocketStream | WebSocket, context: ssl.SSLContext) -> None:
        self.stream = stream
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        listening = context.protocol == ssl.PROTOCOL_TLS_SERVER
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=listening)

    async def handshake(self) -> None:
        """Raises `ssl.SSLError` if the two sides do not agree."""
        try:
            await self._drive(self._tls.do_handshake)
        finally:
            await self._flush()

    @property
    def peer_certificate(self) -> bytes:
        return self._tls.getpeercert(binary_form=True) or b""

    async def send(self, data: bytes, segment: int | None = None) -> None:
        """Writes the data, in TCP segments of the given size. A closed socket shows on reading."""
        with suppress(ssl.SSLError):
            self._tls.write(data)
        await self._flush(segment)

    async def receive(self) -> bytes:
        """Some bytes, or none once the other side has closed in whatever way."""
        try:
            return await self._drive(lambda: self._tls.read(1 << 16))
        except ssl.SSLError:
            return b""

    async def finish(self) -> None:
        """Closes politely, and returns when the other side has closed too."""
        with suppress(ssl.SSLError):
            self._tls.unwrap()
        await self._flush()
        with suppress(trio.BrokenResourceError):
            await self.stream.send_eof()
            while await self.stream.receive_some():
                pass

    def close(self) -> None:
        self.stream.socket.close()

    async def _drive(self, step: Callable[[], T]) -> T:
        while True:
            try:
                return step()
            except ssl.SSLWantReadError:
                await self._flush()
            try:
                data = await self.stream.receive_some()
            except trio.BrokenResourceError:
                data = b""
            if data:
                self._incoming.write(data)
            else:
                self._incoming.write_eof()

    async def _flush(self, segment: int | None = None) -> None:
        with suppress(trio.BrokenResourceError):
            while data := self._outgoing.read(segment or -1):
                await self.stream.send_all(data)
