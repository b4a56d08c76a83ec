"""Makes and accepts connections, and keeps track of those that are open."""

import logging
import ssl
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

import trio

from sayso_router.errors import LinkFailure, StoreError
from sayso_router.link.advice import explain
from sayso_router.link.connection import Connection
from sayso_router.link.handshake import Dial
from sayso_router.link.tally import Tally
from sayso_router.link_host import LinkHost
from sayso_router.mailer import Mailer
from sayso_router.net import dialler
from sayso_router.net.channel import Channel
from sayso_router.net.tls_stream import TlsStream
from sayso_router.news import News
from sayso_router.router import Router
from sayso_router.store.links import Areas
from sayso_router.wire.tickets import Endpoint, Ticket

log = logging.getLogger("sayso")

_MAX_CONNECTIONS_PER_LINK = 8
# A thread never waits for a peer, so more of them would only queue for the GIL and the store.
_THREADS = 6

IsDone = Callable[[Connection], Awaitable[bool]]


async def _never(connection: Connection) -> bool:
    return False


class ConnectionManager:
    def __init__(
        self, router: Router, mailer: Mailer, *, news: News | None = None, checking: bool = False
    ) -> None:
        """Only a server has `news`. It records in the store which links are connected.

        With `checking` it records only their troubles, as a check must not pass for a sync.
        """
        self._checking = checking
        self._router = router
        self._news = news
        self._serving = news is not None
        self._mailer = mailer
        self._logged: set[str] = set()
        self._channels: dict[bytes, set[Channel]] = {}
        self._link_locks: dict[bytes, trio.Lock] = {}
        self._threads = trio.CapacityLimiter(_THREADS)
        self.on_change: Callable[[bytes, LinkFailure | None], None] = lambda peer, failure: None

    def channels(self, peers: Iterable[bytes] | None = None) -> list[Channel]:
        """Those of all peers, or of the given ones, whose handshake is over."""
        by_peer = self._channels
        return [c for peer in (by_peer if peers is None else peers) for c in by_peer.get(peer, ())]

    def last_heard(self) -> dict[bytes, int]:
        """For each connected peer."""
        return {
            peer: max(each.connection.last_heard for each in channels)
            for peer, channels in self._channels.items()
            if channels
        }

    def wake(self, peers: Iterable[bytes] | None = None) -> None:
        """Tells connections that the store may have changed."""
        for channel in self.channels(peers):
            channel.wake()

    async def join(self, ticket: Ticket, areas: Areas | None) -> None:
        async def paired(connection: Connection) -> bool:
            return connection.peer is not None

        host = LinkHost(self._router, self._mailer, (ticket, areas))
        stream, certificate = await dialler.connect(ticket.endpoints)
        dial = Dial(ticket.node, ticket.secret)
        await self._run(
            stream, partial(Connection, host, certificate, dial=dial, pair_only=True), paired
        )

    async def dial(
        self,
        peer: bytes,
        endpoints: Sequence[Endpoint],
        is_done: IsDone = _never,
        sent: Tally | None = None,
        received: Tally | None = None,
    ) -> None:
        """Runs a connection until `is_done` says so, or raises why it ended."""
        try:
            stream, certificate = await dialler.connect(endpoints)
            host = LinkHost(self._router, self._mailer, news=self._news)
            make = partial(
                Connection, host, certificate, dial=Dial(peer), sent=sent, received=received
            )
            await self._run(stream, make, is_done)
        except LinkFailure as failure:
            if not self._mailer.online[peer]:
                await self._save_state(peer, explain(failure))
            raise

    async def accept(
        self,
        socket: trio.abc.Stream,
        context: ssl.SSLContext,
        certificate: bytes,
        on_handshake: Callable[[], object],
    ) -> None:
        """`on_handshake` is called as the handshake ends, before anything that could wait."""
        stream = TlsStream(socket, context, server_side=True)
        host = LinkHost(self._router, self._mailer, news=self._news)
        with suppress(LinkFailure):
            await dialler.start_tls(stream)
            await self._run(stream, partial(Connection, host, certificate), _never, on_handshake)

    async def _run(
        self,
        stream: TlsStream,
        make: Callable[[int], Connection],
        is_done: IsDone,
        on_handshake: Callable[[], object] = lambda: None,
    ) -> None:
        online = self._mailer.online
        peer: bytes | None = None
        failure: LinkFailure | None = None
        was_not_taking = False
        awaits_sync: bool | None = None

        async def finished() -> bool:
            nonlocal peer, was_not_taking, awaits_sync
            if peer is None and connection.peer and connection.receiver:
                on_handshake()
                peer = connection.peer.node
                online[peer] += 1
                if online[peer] > _MAX_CONNECTIONS_PER_LINK:
                    connection.refuse(LinkFailure("flooding", "this link has too many connections"))
                channel.link_lock = self._link_locks.setdefault(peer, channel.link_lock)
                self._channels.setdefault(peer, set()).add(channel)
                await self._save_state(peer, None, connection.last_heard)
                self.on_change(peer, None)
                channel.wake()
                self._reroute()
            if peer and was_not_taking != (peer in self._mailer.not_taking_parcels):
                was_not_taking = not was_not_taking
                if self._router.db.is_shared:
                    await self._save_state(peer, None)
                self._reroute()
            if peer and connection.sender and awaits_sync is None:
                if awaits_sync := await trio.to_thread.run_sync(self._awaits_sync, peer):
                    connection.request_sync()
            elif peer and awaits_sync and connection.synced:
                awaits_sync = False
                await trio.to_thread.run_sync(self._router.groups.note_synced, peer)
                connection.request_sync()  # The connection is not done until the new list is sent.
                channel.wake()
            return await is_done(connection)

        try:
            connection = await trio.to_thread.run_sync(make, self._router.now())
            channel = Channel(stream, connection, self._router.now, self._threads)
            try:
                await channel.run(finished)
            except ExceptionGroup as errors:  # From `finished`, by way of the channel's nursery.
                # Not `except*`, in which Python before 3.11.4 wraps what is raised once more.
                if errors.split(StoreError)[1]:
                    raise
                raise errors.exceptions[0] from None
        except StoreError as error:
            raise LinkFailure(error.code, error.text) from error
        except LinkFailure as ended:
            failure = ended
            if self._serving and ended.code == "internal" and ended.text not in self._logged:
                self._logged.add(ended.text)  # The peer will dial again, and meet it again.
                log.error("%s", ended.text, exc_info=ended.__cause__)
            raise
        finally:
            await trio.aclose_forcefully(stream.transport)
            if peer:
                self._channels[peer].discard(channel)
                online[peer] -= 1
                if not online[peer]:
                    del online[peer], self._link_locks[peer], self._channels[peer]
                    ordinary = failure is None or failure.code in ("disconnected", "link-changed")
                    trouble = None if ordinary or not failure else explain(failure)
                    await self._save_state(peer, trouble, connection.last_heard)
                self.on_change(
                    peer, failure or LinkFailure("disconnected", "we closed the connection")
                )
                self._reroute()

    def _awaits_sync(self, peer: bytes) -> bool:
        """GRP-26: whether this node keeps a group whose next list waits for all that peer has."""
        return self._router.db.has_groups and bool(self._router.groups.awaiting_sync(peer))

    def _reroute(self) -> None:
        """When a link comes, goes or stalls, parcels may have a better hop."""
        recent = self._news.recent if self._news else None
        self.wake(recent.hops if recent else None)

    async def _save_state(self, peer: bytes, trouble: str | None, heard: int | None = None) -> None:
        router, links = self._router, self._router.links

        def save() -> None:
            with suppress(StoreError), router.db.writing(durable=False):
                # Read under the lock, as two connections may get here in either order.
                connected = peer in self._mailer.online
                if self._serving:
                    if router.db.is_shared:
                        takes = peer not in self._mailer.not_taking_parcels if connected else None
                        connected = router.replicas.note_connection(peer, takes)
                    links.note_state(peer, connected=connected, trouble=trouble)
                else:
                    links.note_trouble(peer, trouble)
                if heard is not None and not self._checking:
                    links.note_heard({peer: heard})

        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(save)
