"""Reaches a peer at the first of its endpoints that answers, and says why none does."""

import ssl
from collections.abc import Sequence
from hashlib import sha256

import trio

from sayso_router.errors import LinkFailure
from sayso_router.link.connection import HANDSHAKE_MS
from sayso_router.net import tls
from sayso_router.net.idle_watch import IdleWatch
from sayso_router.net.obstacles import Obstacle, cause_of
from sayso_router.net.proxy import Proxy, or_exempt, proxy_for
from sayso_router.net.tls_stream import TlsStream
from sayso_router.wire.tickets import PLACEHOLDER, Endpoint

_NOT_TLS = "what answers there does not speak TLS 1.3"


async def connect(endpoints: Sequence[Endpoint]) -> tuple[TlsStream, bytes]:
    """The link's own TLS, and the hash of the listener's certificate (WS-2)."""
    causes, remedies = [], []
    for endpoint in endpoints:
        try:
            stream = await _reach(endpoint)
            return stream, sha256(stream.certificate()).digest()
        except Obstacle as obstacle:
            option = "--websocket" if endpoint.url else "--listen"
            causes.append(f"{endpoint} ({obstacle.text})")
            remedies.append(
                obstacle.remedy or f"check that `sayso serve {option}` is running there"
            )
    remedy = "; ".join(dict.fromkeys(remedies))
    raise LinkFailure("unreachable", f"cannot reach {' or '.join(causes)}: {remedy}")


async def start_tls(stream: TlsStream) -> None:
    try:
        with trio.fail_after(HANDSHAKE_MS / 1000):
            await stream.do_handshake()
    except BaseException as error:
        await trio.aclose_forcefully(stream.transport)
        if isinstance(error, trio.BrokenResourceError | trio.TooSlowError):
            raise Obstacle(_why_no_tls(error)) from error
        raise


async def _reach(endpoint: Endpoint) -> TlsStream:
    if endpoint == PLACEHOLDER:
        raise Obstacle("it stands for URLs of a kind that is unknown here", "upgrade Sayso")
    proxy = proxy_for(endpoint)
    transport = await (_tunnel(proxy, endpoint) if proxy else _open_tcp(endpoint))
    try:
        if endpoint.url:
            transport = await _open_websocket(transport, endpoint, proxy)
        elif proxy:
            transport = IdleWatch(transport, str(proxy))
        stream = TlsStream(transport, tls.client_context())
        await start_tls(stream)
    except BaseException as error:
        await trio.aclose_forcefully(transport)
        if isinstance(error, Obstacle):
            _add_context(error, endpoint, proxy)
        raise
    return stream


def _add_context(obstacle: Obstacle, endpoint: Endpoint, proxy: Proxy | None) -> None:
    if obstacle.text == _NOT_TLS and not endpoint.url:
        obstacle.remedy = (
            f"if that is the port of `sayso serve --websocket`, dial ws://{endpoint}/, and if it is"
            " a web server's, a wss:// URL"
        )
    if proxy:  # A proxy can open the tunnel, and then cut it or answer in the peer's place.
        obstacle.text = f"through {proxy}, {obstacle.text}"
        obstacle.remedy = or_exempt(obstacle.remedy or "check the peer and the proxy", endpoint)


async def _open_tcp(endpoint: Endpoint) -> trio.abc.Stream:
    try:
        with trio.fail_after(HANDSHAKE_MS / 1000):
            return await trio.open_tcp_stream(endpoint.host, endpoint.port)
    except (OSError, UnicodeError, trio.TooSlowError) as error:
        raise Obstacle(cause_of(error)) from error


async def _tunnel(proxy: Proxy, endpoint: Endpoint) -> trio.abc.Stream:
    from sayso_router.net.tunnel import open_tunnel  # Slow to load, and most nodes have no proxy.

    try:
        stream = await _open_tcp(proxy.endpoint)
    except Obstacle as obstacle:
        remedy = or_exempt("check HTTPS_PROXY", endpoint)
        raise Obstacle(f"no connection to {proxy}, {obstacle.text}", remedy) from None
    try:
        with trio.move_on_after(HANDSHAKE_MS / 1000):
            if proxy.uses_tls:
                try:
                    stream = await _start_outer_tls(stream, proxy.endpoint.host, "http://")
                except Obstacle as obstacle:
                    remedy = or_exempt(obstacle.remedy, endpoint)
                    raise Obstacle(f"at {proxy}, {obstacle.text}", remedy) from None
            await open_tunnel(proxy, stream, endpoint)
            return stream
        remedy = or_exempt("check that the proxy can reach that host", endpoint)
        raise Obstacle(f"{proxy} did not answer for {HANDSHAKE_MS / 1000:g} seconds", remedy)
    except BaseException:
        await trio.aclose_forcefully(stream)
        raise


async def _open_websocket(
    stream: trio.abc.Stream, endpoint: Endpoint, proxy: Proxy | None
) -> trio.abc.Stream:
    from sayso_router.net import upgrade  # Slow to load, and a plain link has no use for it.

    suspects = f"{proxy} or " * bool(proxy) + f"a web server in front of {endpoint}"
    try:
        with trio.fail_after(HANDSHAKE_MS / 1000):
            if endpoint.has_outer_tls:
                stream = await _start_outer_tls(stream, endpoint.host, "ws://")
            return await upgrade.request(IdleWatch(stream, suspects), endpoint)
    except trio.TooSlowError as error:
        raise Obstacle(_why_no_tls(error)) from None
    except UnicodeError as error:  # A name such as `a..b`, which only a proxy would look up.
        raise Obstacle(cause_of(error)) from None


async def _start_outer_tls(socket: trio.abc.Stream, host: str, scheme: str) -> trio.abc.Stream:
    """WS-8. `scheme` is the one to suggest if the other side does not speak TLS."""
    context = await trio.to_thread.run_sync(tls.outer_context)
    try:
        stream = trio.SSLStream(socket, context, server_hostname=host, https_compatible=True)
        await stream.do_handshake()
    except (trio.BrokenResourceError, ValueError) as error:
        if isinstance(refusal := error.__cause__, ssl.SSLCertVerificationError):
            raise Obstacle(
                f"its TLS certificate is not accepted, {refusal.verify_message.rstrip('.')}",
                "check the host and port, and that the system's store or SSL_CERT_FILE has the"
                " certificate's issuer",
            ) from None
        remedy = f"if that port has no TLS, write the URL with {scheme}"
        raise Obstacle(f"TLS failed there, {cause_of(error)}", remedy) from None
    return stream


def _why_no_tls(error: Exception) -> str:
    if isinstance(error, trio.TooSlowError):
        return f"it took the call, and then did not answer for {HANDSHAKE_MS / 1000:g} seconds"
    cause = error.__cause__
    if isinstance(cause, LinkFailure) and cause.code == "bad-websocket":
        return cause.text.partition(": ")[0]
    if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
        return _NOT_TLS
    return "it took the call, and then hung up"
