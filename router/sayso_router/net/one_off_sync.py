"""One sync with every peer that can be dialled, for a node that is not always on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import trio

from sayso_router.errors import LinkFailure
from sayso_router.link.connection import Connection
from sayso_router.link.tally import Tally
from sayso_router.net.manager import ConnectionManager
from sayso_router.progress import Progress
from sayso_router.store.links import Link

# A peer that never stops writing must not keep `sync` from returning.
_MAX_ROUNDS = 8
_MAX_REDIALS = 3
_BIG_BATCH = 512


@dataclass
class PeerResult:
    """What became of the items that were sent to one peer, and of those received from it."""

    link: Link
    sent: Tally = field(default_factory=Tally)
    received: Tally = field(default_factory=Tally)
    failure: LinkFailure | None = None


class OneOffSync:
    """Connections stay open together, so that what one peer brings reaches the others."""

    def __init__(
        self,
        manager: ConnectionManager,
        links: Sequence[Link],
        progress: Progress,
        follow: Callable[[], object] | None = None,
    ) -> None:
        """`follow` runs after each big batch, while a worker process verifies the next one."""
        self._follow, self._followed = follow, 0
        self._manager = manager
        self._progress = progress
        self._results = [PeerResult(link) for link in links]
        self._busy = {link.peer for link in links}
        self._disconnected: set[bytes] = set()
        self._round = 1
        self._items_before_round = 0

    async def run(self) -> list[PeerResult]:
        async with trio.open_nursery() as nursery:
            for result in self._results:
                nursery.start_soon(self._sync_with, result)
        return self._results

    async def _sync_with(self, result: PeerResult) -> None:
        for _ in range(_MAX_REDIALS):
            result.failure = await self._connect(result)
            # A peer that has just rotated its key, or changed the link, expects a new connection.
            if not result.failure or result.failure.code not in ("link-changed", "revoked"):
                break
        self._mark_idle(result.link.peer, disconnected=True)

    async def _connect(self, result: PeerResult) -> LinkFailure | None:
        peer, asked_in = result.link.peer, 0

        async def is_done(connection: Connection) -> bool:
            nonlocal asked_in
            if connection.sender is None:
                return False
            self._progress(self._items_moved(), None)
            stored = sum(each.received.stored for each in self._results)
            if self._follow and stored >= self._followed + _BIG_BATCH:
                self._followed = stored
                await trio.to_thread.run_sync(self._follow)
            if asked_in == self._round and connection.synced:
                self._mark_idle(peer)
            if asked_in < self._round:
                asked_in = self._round
                self._busy.add(peer)
                connection.request_sync()
            return not self._busy

        try:
            await self._manager.dial(
                peer, result.link.endpoints, is_done, result.sent, result.received
            )
        except LinkFailure as failure:
            return failure
        return None

    def _mark_idle(self, peer: bytes, *, disconnected: bool = False) -> None:
        """Once every peer is idle, another round begins if the last one moved any items."""
        if disconnected:
            self._disconnected.add(peer)
        if peer not in self._busy:
            return
        self._busy.remove(peer)
        if not self._busy:
            if self._items_moved() > self._items_before_round and self._round < _MAX_ROUNDS:
                self._items_before_round, self._round = self._items_moved(), self._round + 1
                self._busy = {result.link.peer for result in self._results} - self._disconnected
            self._manager.wake()

    def _items_moved(self) -> int:
        tallies = (tally for each in self._results for tally in (each.sent, each.received))
        return sum(each.stored + each.duplicates for each in tallies)
