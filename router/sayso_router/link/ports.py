"""What the link machine needs from the node around it."""

from collections.abc import Container, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from sayso_router.wire.emission import Item, Outcome, Parcel
from sayso_router.wire.keys import NodeSigner


class JournalPage(NamedTuple):
    """The ids that are due to a peer in one range of journal positions."""

    start: int
    end: int
    ids: list[bytes]
    cursor: bytes


class StoreView(Protocol):
    """One connection's view of the store. Any method raises LinkFailure if the link has ended."""

    def use_news(self, position: int | None) -> bool:
        """Whether the calls that follow need no store, for a link that is up to date to here.

        They may then only send new rows, and note `ack`s that refuse nothing. None ends that.
        """

    def may_be_due(self, areas: Iterable[str]) -> bool:
        """False if no row in these areas can be due. Any thread may call it."""

    def snapshot(self) -> AbstractContextManager[None]:
        """Every call in the block sees one state, and none may write."""

    def check(self) -> None:
        """Fails if the link was changed or removed, or the peer's key revoked."""

    def subscription(self) -> tuple[Sequence[str], bytes | None]:
        """The areas that the peer may write, and the cursor that we keep for it."""

    def resume(self, areas: Sequence[str], cursor: bytes | None) -> int:
        """Takes the peer's subscription, and returns the position to offer from."""

    def tip(self) -> int:
        """The position of the journal's last row."""

    def due(self, after: int) -> JournalPage | None:
        """The page of the journal that follows this position; None at the journal's end."""

    def fetch(self, ids: Sequence[bytes]) -> list[Item | None]:
        """The items that the peer may have, in order; None for each that it may not."""

    def acknowledged(
        self, ids: Sequence[bytes], outcomes: Sequence[Outcome], position: int
    ) -> None:
        """Notes the peer's answers, and that it was sent all that it wanted up to the position."""

    def caught_up(self, position: int) -> None:
        """Notes that nothing up to here is on its way to the peer, or asked for by it."""

    def lacking(self, ids: Sequence[bytes]) -> list[bytes]:
        """Those of the ids whose envelope or body this node still needs."""

    def wanted_again(self) -> list[bytes]:
        """Ids to ask for without an offer: missing bodies, and items refused for the time being."""

    def has_unasked(self) -> bool:
        """Whether `wanted_again` has yet to name some missing body on this connection."""

    def delay(self, items: Sequence[Item]) -> int:
        """Charges the link's quota; returns the milliseconds to wait before storing these."""

    def expect(self, items: Sequence[Item]) -> None:
        """Says that `admit` will be given these, so that work on them can start early."""

    def admit(
        self, items: Sequence[Item], gone: Sequence[bytes], cursor: bytes | None
    ) -> list[Outcome]:
        """Admits items and keeps the cursor, in one durable transaction."""

    def ready_parcels(self, in_flight: Container[bytes]) -> list[Parcel]:
        """A frame's worth of parcels whose next hop is this peer."""

    def note_takes_parcels(self, takes_parcels: bool) -> None:
        """Records whether this peer accepts parcels, and acknowledges them in time."""

    def next_parcel_time(self, after: int) -> int | None:
        """When the next parcel falls due, if any does after this time."""

    def parcels_answered(self, parcels: Sequence[Parcel], outcomes: Sequence[Outcome]) -> None:
        """Acts on the peer's answers to parcels that we sent."""

    def take_parcels(self, parcels: Sequence[Parcel]) -> list[Outcome]:
        """Receives or takes custody of parcels that the peer sent."""


class Peer(NamedTuple):
    """Who the handshake has proved the other side to be."""

    node: bytes
    key: bytes
    name: str | None = None
    ticket: bytes | None = None


class Host(Protocol):
    """The node, as a handshake sees it."""

    extensions: Sequence[str]

    def name(self) -> str: ...

    def signer(self) -> NodeSigner: ...

    def nonce(self) -> bytes: ...

    def is_revoked(self, node: bytes, key: bytes) -> bool: ...

    def open(self, peer: Peer) -> StoreView:
        """Finds the link, or makes it from a ticket. Raises LinkFailure if there is to be none."""
