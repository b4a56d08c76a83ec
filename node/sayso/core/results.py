"""The results that several features return."""

from dataclasses import field
from datetime import datetime
from typing import Any, Literal

from sayso.core.result_base import Result


class Rival(Result):
    """What another live session of the same actor claims."""

    session: str
    value: Any
    proposal: str


class Related(Result):
    """A belief that bears on another. `value` and `challenged_by` are as for `Belief`."""

    id: str
    subject: str
    predicate: str
    value: Any
    author: str
    challenged_by: list[str]


class Claimed(Result):
    """`replaced` lists the actor's earlier values. `believed` says whether this one now is.

    `similar` are the nearest notes and any that oppose them, or the beliefs whose subject or
    predicate differs only in spelling. `challenged` has the texts of the notes that it challenges.
    `notice` says why it stays on this node, if it was meant for a group that this node is not in.
    """

    area: str
    observation: str
    proposal: str
    replaced: list[Any]
    believed: bool
    disagrees: list[Rival] = field(default_factory=list)
    similar: list[Related] = field(default_factory=list)
    challenged: list[Any] = field(default_factory=list)
    notice: str | None = None


class GroupName(Result):
    area: str
    name: str


class LinkState(Result):
    """`behind` counts what the peer has yet to be offered or has put off, as far as is known here.

    `postponed_by_peer` is how many it has put off, as it does past a quota. `groups` names the
    group areas among its patterns.
    """

    node: str
    name: str
    read: list[str]
    write: list[str]
    endpoints: list[str]
    uplink: bool
    rate: int | None
    connected: bool
    last_seen: datetime | None
    behind: int
    trouble: str | None
    postponed_by_peer: int
    groups: list[GroupName] = field(default_factory=list)


class Links(Result):
    """`ended_groups` names those that this node is no longer in, whose links end with that."""

    links: list[LinkState]
    ended_groups: list[str] = field(default_factory=list)


class Fault(Result):
    """`place` is the position in the packet or the journal, from 1."""

    place: int
    code: str
    text: str


class Dissent(Result):
    value: Any
    weight: int
    voices: list[str]
    time: datetime


class Belief(Result):
    """`value` is None when contested.

    `time`, `author` and `id` are those of its newest support. It is `stale` if that is older than
    the ontology allows. `likelihood` is a percentage, and is there when learned trust chose the
    value. `aliases` are some of the subject's other names. `opposing` are the notes that this one
    challenges or is challenged by, and `challenged_by` has the ids of the latter.
    """

    area: str
    subject: str
    predicate: str
    status: Literal["believed", "contested"]
    value: Any
    many: bool
    weight: int
    voices: list[str]
    dissent: list[Dissent]
    time: datetime
    author: str
    id: str
    stale: bool
    likelihood: int | None
    aliases: list[str]
    challenged_by: list[str] = field(default_factory=list)
    opposing: list[Related] = field(default_factory=list)


class Change(Result):
    """None stands for no belief. Where a key holds many, each value changes by itself."""

    area: str
    subject: str
    predicate: str
    before: Belief | None
    after: Belief | None


class LogEntry(Result):
    """`content` is None if the body is erased, missing or unreadable."""

    position: int
    id: str
    kind: str
    node: str
    actor: str
    author: str
    session: str | None
    area: str | None
    time: datetime
    received: datetime
    written_here: bool
    standing: bool
    erased: bool
    withdraws: list[str]
    content: Any


class Refusal(Result):
    """`via` is the peer that brought it, or None for a packet."""

    time: datetime
    via: str | None
    code: str
    text: str


class Fork(Result):
    node: str
    area: str | None
    seq: int
    ids: list[str]


class Refusals(Result):
    refusals: list[Refusal]
    total: int


class Effect(Result):
    """The first of the beliefs that an operation changed, and the counts afterwards.

    After a dry run, the changes have been undone.
    """

    changes: list[Change]
    total_changes: int
    believed: int
    contested: int
    pending: int
    dry_run: bool


class GroupState(Result):
    """A group that this node follows. `area` is the one in which it travels.

    `reason` says why this node cannot write in it, and what it waits for, and `trouble` why what
    it writes reaches nobody. Nodes are given by their nicknames.

    `member_nodes` has the ids of the `members`, in the same order. Under `review`, the
    `unapproved` members have no voice yet. `invitations` counts those that are open, and `expiring`
    says when each ends. The `joiners` have used one, and wait for the keeper to admit them.
    """

    name: str
    area: str
    state: Literal["member", "waiting", "removed"]
    reason: str | None
    trouble: str | None
    keeper: str
    keeper_node: str
    hub: str | None
    members: list[str]
    member_nodes: list[str]
    leavers: list[str]
    review: bool
    unapproved: list[str]
    invitations: int
    expiring: list[datetime] = field(default_factory=list)
    joiners: list[str] = field(default_factory=list)
