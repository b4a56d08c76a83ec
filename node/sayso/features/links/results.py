"""What the methods for links return."""

from datetime import datetime

from sayso.core.result_base import Result
from sayso.core.results import Fork, LinkState


class Invitation(Result):
    """`read` and `write` are the areas that the joiner will be able to read and write.

    A ticket with `group` lets its user have that group hosted, with up to `members` members.
    `backup` is the copy of the store that was made first, if this raised its format.
    """

    ticket: str
    endpoints: list[str]
    read: list[str]
    write: list[str]
    expires: datetime
    group: str | None = None
    members: int | None = None
    backup: str | None = None


class Joined(Result):
    """`node` and `name` are the inviter's. The fields from `group` on are for an invitation to one.

    `state`, `reason` and `members` are then as in `GroupState`, and `backup` as in `Invitation`.
    """

    node: str
    name: str
    read: list[str]
    write: list[str]
    trusted: bool
    group: str | None = None
    state: str | None = None
    reason: str | None = None
    members: list[str] | None = None
    is_served: bool | None = None
    backup: str | None = None


class SyncRefusal(Result):
    """Why `count` emissions were refused. With `by_peer`, `code` and `text` are the peer's words.

    What is refused for a `temporary` reason is only put off, and is sent again later.
    """

    by_peer: bool
    temporary: bool
    count: int
    code: str
    text: str


class PeerSync(Result):
    """`refused` counts what we refused in this sync, and `refused_by_peer` what the peer did.

    Both take in what was only put off. `postponed` and `postponed_by_peer` count all that now is,
    from earlier syncs too.
    """

    node: str
    name: str
    received: int
    sent: int
    refused: int
    refused_by_peer: int
    code: str | None
    error: str | None
    postponed: int
    postponed_by_peer: int
    refusals: list[SyncRefusal]


class Synced(Result):
    """`postponed` counts emissions held back by a quota here, which a later sync will fetch.

    `pending` counts the proposals that now await trust or a verdict. `fault` says what failed
    after the emissions were stored, such as judging them. `ended_groups` is as for `Links`.
    """

    received: int
    sent: int
    postponed: int
    pending: int
    peers: list[PeerSync]
    warnings: list[str]
    fault: str | None
    fault_code: str | None
    ended_groups: list[str]


class KnownNode(Result):
    """The last three fields are from its card. `neighbours` are nicknames, or ids cut short."""

    node: str
    name: str | None
    is_self: bool
    linked: bool
    has_card: bool
    transit: bool
    neighbours: list[str]
    endpoints: list[str]


class Nodes(Result):
    nodes: list[KnownNode]


class Quotas(Result):
    """In emissions of up to 1 KiB; a larger one counts once for each KiB."""

    link_per_second: int
    author_per_hour: int
    custody_per_link: int


class MappedNode(Result):
    """`route` is the ids that mail would pass, from the next hop on; None if there is no way.

    `hops` counts links from here, whether or not they carry mail. `neighbours` are ids, and only
    of nodes on this page. `link` is this node's own link to it. Unless `route_is_open`, the next
    hop is not connected, and mail waits.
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
    route_is_open: bool = False


class NetworkMap(Result):
    """`waypoints` are this node, and those from other pages that this page's routes pass."""

    nodes: list[MappedNode]
    waypoints: list[MappedNode]
    total: int


class HeldParcel(Result):
    """`via` is the peer that brought it. `attempts` counts retries from the sender.

    `waiting` says why it is still here.
    """

    id: str
    kind: str
    from_: str
    to: str
    via: str | None
    attempts: int
    expires: datetime
    waiting: str = ""


class Parcels(Result):
    parcels: list[HeldParcel]
    total: int


class SeenFork(Fork):
    """`time` is when the latest of the rival emissions came."""

    name: str
    time: datetime


class Forks(Result):
    forks: list[SeenFork]
    total: int
