"""Makes and accepts connections, and keeps track of those that are open."""

import ssl
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256

import trio

from sayso_router.errors import FailedByPeer, LinkFailure, StoreError
from sayso_router.ledger import LinkHost
from sayso_router.link.connection import HANDSHAKE_MS, Connection
from sayso_router.link.handshake import Dial
from sayso_router.net import tls
from sayso_router.net.channel import Channel
from sayso_router.post import Post
from sayso_router.router import Router
from sayso_router.store.links import Areas
from sayso_router.wire.tickets import Endpoint, Ticket

_MAX_CONNECTIONS_PER_LINK = 8
# No step waits for a peer, and more threads would only queue for the interpreter and the store.
_THREADS = 6

# A peer's own words are never shown as advice; only its code chooses among ours.
_ADVICE = {
    "bad-ticket": "the inviter does not know this ticket: ask for a new one",
    "ticket-used": "the ticket has already been used: ask for a new one",
    "ticket-expired": "the ticket has expired: ask for a new one",
    "not-linked": "the peer has no link with this node: pair again with a new ticket",
    "revoked": "the peer says that this node's key is revoked: run `sayso key rotate`",
    "unavailable": "the peer cannot use its store just now, and its disk may be full: try later",
    "unsupported-version": "the peer speaks no version that this node does: upgrade one of them",
}

Watch = Callable[[Connection], Awaitable[bool]]


def explain(failure: LinkFailure) -> str:
    if not isinstance(failure, FailedByPeer):
        return failure.text
    return _ADVICE.get(failure.code, f"the peer hung up with {failure.code!r}: {failure.text!r}")


async def _never(connection: Connection) -> bool:
    return False


class Switchboard:
    def __init__(self, router: Router, post: Post, *, serving: bool = False) -> None:
        """Only the switchboard that is `serving` says which links are connected."""
        self._router = router
        self._serving = serving
        self._post = post
        self._channels: set[Channel] = set()
        self._turns: dict[bytes, trio.Lock] = {}
        self._threads = trio.CapacityLimiter(_THREADS)
        self.on_change: Callable[[bytes, LinkFailure | None], None] = lambda peer, failure: None

    def wake(self) -> None:
        """Tells every connection that the store may have changed."""
        for channel in self._channels:
            channel.wake()

    async def join(self, ticket: Ticket, areas: Areas) -> None:
        async def paired(connection: Connection) -> bool:
            return connection.peer is not None

        host = LinkHost(self._router, self._post, (ticket, areas))
        stream, certificate = await self._connect(ticket.endpoints)
        dial = Dial(ticket.node, ticket.secret)
        await self._run(
            stream, partial(Connection, host, certificate, dial=dial, pair_only=True), paired
        )

    async def dial(self, peer: bytes, endpoints: Sequence[Endpoint], watch: Watch = _never) -> None:
        """Runs a connection until `watch` says that it is done, or raises why it ended."""
        try:
            stream, certificate = await self._connect(endpoints)
            host = LinkHost(self._router, self._post)
            await self._run(stream, partial(Connection, host, certificate, dial=Dial(peer)), watch)
        except LinkFailure as failure:
            if not self._post.online[peer]:
                await self._note(peer, explain(failure))
            raise

    async def answer(
        self,
        socket: trio.SocketStream,
        context: ssl.SSLContext,
        certificate: bytes,
        welcomed: Callable[[], object],
    ) -> None:
        """`welcomed` is called as the handshake ends, before anything that could wait."""
        stream = trio.SSLStream(socket, context, server_side=True, https_compatible=True)
        host = LinkHost(self._router, self._post)
        with suppress(LinkFailure):
            await _secure(stream)
            await self._run(stream, partial(Connection, host, certificate), _never, welcomed)

    async def _connect(self, endpoints: Sequence[Endpoint]) -> tuple[trio.abc.Stream, bytes]:
        causes = []
        for endpoint in endpoints:
            try:
                with trio.fail_after(HANDSHAKE_MS / 1000):
                    socket = await trio.open_tcp_stream(*endpoint)
                stream = trio.SSLStream(socket, tls.client_context(), https_compatible=True)
                await _secure(stream)
                return stream, sha256(stream.getpeercert(binary_form=True) or b"").digest()
            except (OSError, UnicodeError, trio.TooSlowError, LinkFailure) as error:
                causes.append(f"{endpoint} ({_cause(error)})")
        raise LinkFailure(
            "unreachable",
            f"cannot reach {' or '.join(causes)}:"
            " check that `sayso serve --listen` is running there",
        )

    async def _run(
        self,
        stream: trio.abc.Stream,
        make: Callable[[int], Connection],
        watch: Watch,
        welcomed: Callable[[], object] = lambda: None,
    ) -> None:
        online = self._post.online
        peer: bytes | None = None
        failure: LinkFailure | None = None
        was_unhelpful = False

        async def finished() -> bool:
            nonlocal peer, was_unhelpful
            if peer is None and connection.peer and connection.receiver:
                welcomed()
                peer = connection.peer.node
                online[peer] += 1
                if online[peer] > _MAX_CONNECTIONS_PER_LINK:
                    connection.refuse(LinkFailure("flooding", "this link has too many connections"))
                channel.turn = self._turns.setdefault(peer, channel.turn)
                self._channels.add(channel)
                await self._note(peer, None)
                self.on_change(peer, None)
                channel.wake()
                self._reroute()
            if was_unhelpful != (peer in self._post.unhelpful):
                was_unhelpful = not was_unhelpful
                self._reroute()
            return await watch(connection)

        try:
            connection = await trio.to_thread.run_sync(make, self._router.now())
            channel = Channel(stream, connection, self._router.now, self._threads)
            await channel.run(finished)
        except StoreError as error:
            raise LinkFailure(error.code, error.text) from error
        except LinkFailure as ended:
            failure = ended
            raise
        finally:
            await trio.aclose_forcefully(stream)
            if peer:
                self._channels.discard(channel)
                online[peer] -= 1
                if not online[peer]:
                    del online[peer], self._turns[peer]
                    ordinary = failure is None or failure.code in ("disconnected", "link-changed")
                    await self._note(peer, None if ordinary or not failure else explain(failure))
                self.on_change(
                    peer, failure or LinkFailure("disconnected", "we closed the connection")
                )
                self._reroute()

    def _reroute(self) -> None:
        """When a link comes, goes or stalls, parcels may have a better hop."""
        with suppress(StoreError):
            if not self._router.custody.is_empty():
                self.wake()

    async def _note(self, peer: bytes, trouble: str | None) -> None:
        router, links = self._router, self._router.links

        def note() -> None:
            with suppress(StoreError), router.db.writing(durable=False):
                # Read under the lock, as two connections' notes may run in either order.
                connected = peer in self._post.online
                if self._serving:
                    links.note_state(peer, router.now(), connected=connected, trouble=trouble)
                else:
                    links.note_visit(peer, router.now(), reached=connected, trouble=trouble)

        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(note)


async def _secure(stream: "trio.SSLStream[trio.SocketStream]") -> None:
    try:
        with trio.fail_after(HANDSHAKE_MS / 1000):
            await stream.do_handshake()
    except BaseException as error:
        await trio.aclose_forcefully(stream)
        if isinstance(error, trio.BrokenResourceError | trio.TooSlowError):
            raise LinkFailure("unreachable", "what answers there does not speak TLS 1.3") from error
        raise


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
