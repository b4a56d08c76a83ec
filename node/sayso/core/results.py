"""The results that several features return."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Rival:
    """What another live session of the same actor claims."""

    session: str
    value: Any
    proposal: str


@dataclass(frozen=True, kw_only=True)
class Claimed:
    """`replaced` lists the actor's earlier values. `believed` says whether this one now is."""

    area: str
    observation: str
    proposal: str
    replaced: list[Any]
    believed: bool
    disagrees: list[Rival] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class LinkState:
    """`behind` counts what the peer has yet to be offered, as far as is known here."""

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


@dataclass(frozen=True, kw_only=True)
class Links:
    links: list[LinkState]


@dataclass(frozen=True, kw_only=True)
class Fault:
    """`place` is the position in the packet or the journal, from 1."""

    place: int
    code: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Dissent:
    value: Any
    weight: int
    voices: list[str]
    time: datetime


@dataclass(frozen=True, kw_only=True)
class Belief:
    """`value` is None when contested.

    `time`, `author` and `id` are those of its newest support. It is `stale` if that is older than
    the ontology allows. `likelihood` is a percentage, and is there when learned trust chose the
    value. `aliases` are some of the subject's other names.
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


@dataclass(frozen=True, kw_only=True)
class Change:
    """None stands for no belief. Where a key holds many, each value changes by itself."""

    area: str
    subject: str
    predicate: str
    before: Belief | None
    after: Belief | None


@dataclass(frozen=True, kw_only=True)
class LogEntry:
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


@dataclass(frozen=True, kw_only=True)
class Refusal:
    """`via` is the peer that brought it, or None for a packet."""

    time: datetime
    via: str | None
    code: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Fork:
    node: str
    area: str | None
    seq: int
    ids: list[str]


@dataclass(frozen=True, kw_only=True)
class Refusals:
    refusals: list[Refusal]
    total: int


@dataclass(frozen=True, kw_only=True)
class Effect:
    """The first of the beliefs that an operation changed, and the counts afterwards.

    After a dry run, the changes have been undone.
    """

    changes: list[Change]
    total_changes: int
    believed: int
    contested: int
    pending: int
    dry_run: bool
