"""What a case is handed: the node under test, and the means to make peers for it."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar

import trio

from ..wire.author import AREA, UNKNOWN_KIND, Author
from ..wire.cbor import Map
from ..wire.emission import Emission, now
from ..wire.names import matches_any
from ..wire.urls import Address, addresses_in
from .checks import Inapplicable
from .context import Context
from .display import show
from .hub import Hub
from .node import EVERYTHING, Node
from .peer import Inviter, Peer, Target
from .session import Session

T = TypeVar("T")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.01, 0.25


class Stage:
    """A node that an adapter runs. It is fresh, unless the case is one that can share a node."""

    def __init__(self, context: Context, sockets: ExitStack, target: Target) -> None:
        self.context = context
        self._sockets, self._target = sockets, target

    @property
    def node(self) -> Node:
        assert isinstance(self._target, Node), "a case for a live node cannot use the adapter"
        return self._target

    @property
    def node_id(self) -> bytes:
        return self._target.id

    def author(self) -> Author:
        """An author whose samples are fit to be left in this node."""
        return Author()

    def stranger(self, name: str = "stranger", extensions: Sequence[str] = ()) -> Peer:
        return Peer(self.context, self._sockets, self._target, name, Author(), extensions)

    async def peer(
        self,
        name: str = "peer",
        read: Sequence[str] = EVERYTHING,
        write: Sequence[str] = EVERYTHING,
        extensions: Sequence[str] = (),
    ) -> Peer:
        """A peer that has a link, and no connection."""
        peer = self.stranger(name, extensions)
        async with self.context.killer.one_step("look"):
            await (await peer.shake_hands(await self.node.invite(read, write))).hang_up()
        return peer

    async def session(
        self,
        name: str = "peer",
        read: Sequence[str] = EVERYTHING,
        write: Sequence[str] = EVERYTHING,
        extensions: Sequence[str] = (),
    ) -> Session:
        """A peer that has a link, and has connected and subscribed."""
        async with self.context.killer.one_step("look"):
            ticket = await self.node.invite(read, write)
            return await self.stranger(name, extensions).connect(ticket=ticket)

    async def writer(self) -> Session:
        """A session that may write the suite's area."""
        return await self.session()

    async def inviter(self, name: str = "inviter", extensions: Sequence[str] = ()) -> Inviter:
        inviter = Inviter(self.context, self._sockets, self._target, name, Author(), extensions)
        await inviter.listen()
        self.context.killer.inviters.append(inviter)
        return inviter

    def hub(self) -> AbstractAsyncContextManager[Hub]:
        return Hub(self.context, self._sockets, self._target, "hub", Author()).serving()

    async def eventually(
        self,
        expected: str,
        look: Callable[[], Awaitable[T]],
        done: Callable[[T], object] = bool,
        allowance: float = 0,
    ) -> T:
        """Polls, for what the spec promises without giving a barrier for it."""
        seen: list[T] = []
        pause = _FIRST_PAUSE
        with self.context.waiting_for(
            expected,
            allowance=allowance,
            instead=lambda: "still " + show(seen[0] if seen else None),
        ):
            while True:
                seen[:] = [await look()]
                if done(seen[0]):
                    break
                await trio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
        return seen[0]

    def deadlines(self) -> Iterator[int]:
        """Ever more distant moments, for a case that has to act before one and then see it pass.

        The case breaks out of its loop if it was in time, so a slow machine only costs retries.
        """
        for lead in (700, 2_000, 6_000, 20_000):
            yield now() + lead
        raise Inapplicable("The machine is too slow for the suite to act before a deadline.")

    async def pass_moment(self, moment: int) -> None:
        """Returns once the clock, which the node shares, is past `moment`."""
        while (left := moment + 20 - now()) > 0:  # noqa: ASYNC110 (nothing signals the time of day)
            await trio.sleep(left / 1000)


class Prober(Author):
    """Its samples are of a kind that means nothing, and a node may forget them in five minutes."""

    def sample(self, **fields: Any) -> Emission:
        return self.emit(UNKNOWN_KIND, {"probe": True}, **({"expires": now()} | fields))


@dataclass
class LiveNode:
    """A node in service, known only by its ticket, and the one identity that pairs with it."""

    ticket: Map
    only_urls: bool = False
    guest: Author = field(default_factory=Author)

    @property
    def id(self) -> bytes:
        return bytes(self.ticket["node"])

    @property
    def addresses(self) -> list[Address]:
        return [it for it in addresses_in(self.ticket) if it.scheme or not self.only_urls]


class LiveStage(Stage):
    def __init__(self, context: Context, sockets: ExitStack, live: LiveNode) -> None:
        super().__init__(context, sockets, live)
        # Subscribing to nothing but our own area keeps the node's data out of the reports.
        self.guest = Peer(context, sockets, live, "conformance", live.guest, areas=[AREA])

    def author(self) -> Author:
        return Prober()

    async def peer(self, *names: Any, **patterns: Any) -> Peer:
        assert not names and not patterns, "a live node has one link with the suite"
        return self.guest

    async def session(self, *names: Any, **patterns: Any) -> Session:
        return await (await self.peer(*names, **patterns)).connect()

    async def writer(self) -> Session:
        session = await self.session()
        if not matches_any(session.subscription["areas"], AREA):
            raise Inapplicable(f"The ticket does not let the suite write the area `{AREA}`.")
        return session
