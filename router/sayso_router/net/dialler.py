"""Reaches a peer at the first of its endpoints that answers, and says why none does."""

import ssl
from collections.abc import Sequence
from hashlib import sha256

import trio

from sayso_router.errors import LinkFailure
from sayso_router.link.connection import HANDSHAKE_MS
from sayso_router.net import tls
from sayso_router.wire.tickets import Endpoint


async def connect(endpoints: Sequence[Endpoint]) -> tuple[trio.abc.Stream, bytes]:
    causes = []
    for endpoint in endpoints:
        try:
            with trio.fail_after(HANDSHAKE_MS / 1000):
                socket = await trio.open_tcp_stream(*endpoint)
            stream = trio.SSLStream(socket, tls.client_context(), https_compatible=True)
            await start_tls(stream)
            return stream, sha256(stream.getpeercert(binary_form=True) or b"").digest()
        except (OSError, UnicodeError, trio.TooSlowError, LinkFailure) as error:
            causes.append(f"{endpoint} ({_cause(error)})")
    raise LinkFailure(
        "unreachable",
        f"cannot reach {' or '.join(causes)}: check that `sayso serve --listen` is running there",
    )


async def start_tls(stream: "trio.SSLStream[trio.SocketStream]") -> None:
    try:
        with trio.fail_after(HANDSHAKE_MS / 1000):
            await stream.do_handshake()
    except BaseException as error:
        await trio.aclose_forcefully(stream)
        if isinstance(error, trio.BrokenResourceError | trio.TooSlowError):
            raise LinkFailure("unreachable", _why_no_tls(error)) from error
        raise


def _why_no_tls(error: Exception) -> str:
    if isinstance(error, trio.TooSlowError):
        return f"it took the call, and then did not answer for {HANDSHAKE_MS / 1000:g} seconds"
    cause = error.__cause__
    if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
        return "what answers there does not speak TLS 1.3"
    return "it took the call, and then hung up"


def _cause(error: BaseException) -> str:
    while isinstance(inner := error.__cause__ or error, BaseExceptionGroup):
        error = inner.exceptions[0]
    if isinstance(error, LinkFailure):
        return error.text
    if isinstance(error, trio.TooSlowError):
        return "no answer in time"
    if isinstance(inner, ConnectionRefusedError):
        return "connection refused"
    return str(getattr(inner, "strerror", None) or inner).lower()
