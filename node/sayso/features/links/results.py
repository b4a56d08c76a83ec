"""What the methods for links return."""

from dataclasses import dataclass
from datetime import datetime

from sayso.core.results import Fork, LinkState


@dataclass(frozen=True, kw_only=True)
class Invitation:
    """`read` and `write` are the areas that the joiner will be able to read and write."""

    ticket: str
    endpoints: list[str]
    read: list[str]
    write: list[str]
    expires: datetime


@dataclass(frozen=True, kw_only=True)
class Joined:
    node: str
    name: str
    read: list[str]
    write: list[str]
    trusted: bool


@dataclass(frozen=True, kw_only=True)
class PeerSync:
    """`refused` counts what we refused, and `refused_by_peer` what the peer did."""

    node: str
    name: str
    received: int
    sent: int
    refused: int
    refused_by_peer: int
    code: str | None
    error: str | None


@dataclass(frozen=True, kw_only=True)
class Synced:
    """`postponed` counts emissions held back by a quota here, which a later sync will fetch.

    `pending` counts the proposals that now await trust or a verdict.
    """

    received: int
    sent: int
    postponed: int
    pending: int
    peers: list[PeerSync]


@dataclass(frozen=True, kw_only=True)
class KnownNode:
    """The last three fields are from its card. `neighbours` are nicknames, or ids cut short."""

    node: str
    name: str | None
    is_self: bool
    linked: bool
    has_card: bool
    transit: bool
    neighbours: list[str]
    endpoints: list[str]


@dataclass(frozen=True, kw_only=True)
class Nodes:
    nodes: list[KnownNode]


@dataclass(frozen=True, kw_only=True)
class Quotas:
    """In emissions of up to 1 KiB; a larger one counts once for each KiB."""

    link_per_second: int
    author_per_hour: int
    custody_per_link: int


@dataclass(frozen=True, kw_only=True)
class MappedNode:
    """`route` is the ids that mail would pass, from the next hop on; None if there is no way.

    `hops` counts links from here, whether or not they carry mail. `neighbours` are ids, and only
    of nodes on this page. `link` is this node's own link to it.
    """

    node: str
    name: str
    hops: int | None
    route: list[str] | None
    by_uplink: bool
    transit: bool
    neighbours: list[str]
    link: LinkState | None
    in_custody: int


@dataclass(frozen=True, kw_only=True)
class NetworkMap:
    """`waypoints` are this node, and those from other pages that this page's routes pass."""

    nodes: list[MappedNode]
    waypoints: list[MappedNode]
    total: int


@dataclass(frozen=True, kw_only=True)
class HeldParcel:
    """`via` is the peer that brought it. `attempts` counts retries from the sender."""

    id: str
    kind: str
    from_: str
    to: str
    via: str | None
    attempts: int
    expires: datetime


@dataclass(frozen=True, kw_only=True)
class Parcels:
    parcels: list[HeldParcel]
    total: int


@dataclass(frozen=True, kw_only=True)
class SeenFork(Fork):
    """`time` is when the latest of the rival emissions came."""

    name: str
    time: datetime


@dataclass(frozen=True, kw_only=True)
class Forks:
    forks: list[SeenFork]
    total: int
