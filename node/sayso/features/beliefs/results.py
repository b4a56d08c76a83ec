"""What the methods for reading beliefs return."""

from dataclasses import field
from datetime import datetime
from typing import Any, Literal

from sayso.core.result_base import Result
from sayso.core.results import Belief, Change, LogEntry


class Beliefs(Result):
    """`total` counts those beyond the limit too, and `pending` what is deferred in those areas.

    `records` counts the team's records that were left out. With `at` or `known_at` it is 0,
    and counting stops early, so if there are `more`, `total` is only a minimum.
    """

    beliefs: list[Belief]
    total: int
    more: bool
    records: int
    pending: int


class Area(Result):
    """`project` names the repository whose area it is, and `group` the one that seals it."""

    area: str
    project: str | None
    group: str | None
    beliefs: int


class Areas(Result):
    """`total` counts those past the first 1,000 too.

    `carried` has the areas in which the journal holds anything that a link could carry, believed or
    not, but for those of groups. A hub has only these.
    """

    areas: list[Area]
    total: int
    carried: list[str]


class Suggestions(Result):
    names: list[str]


class Signer(Result):
    """Who signed. `verified` is the result of checking grant and signature again just now."""

    author: str
    node: str
    actor: str
    session: str | None
    key: str
    generation: int
    verified: bool


State = Literal["live", "withdrawn", "revoked", "erased", "missing", "unreadable"]


class Evidence(Result):
    """What a proposal cites. All that the node does not have is None."""

    id: str
    state: State
    kind: str | None = None
    signer: Signer | None = None
    time: datetime | None = None
    subject: str | None = None
    predicate: str | None = None
    value: Any = None
    method: str | None = None
    source: str | None = None
    confidence: int | None = None
    cites: list[str] = field(default_factory=list)


class Support(Result):
    voice: str
    weight: int


class Ground(Result):
    """One proposal, with the verdict on it if it is live, and its evidence.

    `group` is the one in which it was sealed. It is `vouched` if that makes its author a voice.
    It is one of `many` if it claims to stand beside other values. For a past time, only a proposal
    that then gave support has a verdict, unless today's verdict had been given already.
    """

    proposal: str
    area: str
    subject: str
    value: Any
    state: State
    signer: Signer
    time: datetime
    valid_from: datetime | None
    valid_until: datetime | None
    verdict: Literal["accept", "reject", "defer"] | None
    rule: str | None
    reason: str | None
    adjudication: str | None
    support: list[Support]
    evidence: list[Evidence]
    group: str | None = None
    vouched: bool = False
    many: bool = False


class Explanation(Result):
    """`total` counts the proposals beyond the limit too."""

    subject: str
    predicate: str
    beliefs: list[Belief]
    proposals: list[Ground]
    total: int


class Log(Result):
    emissions: list[LogEntry]
    more: bool


class LostEmission(Result):
    """`seq` is its number in its stream. A field is None if nothing that survived tells it."""

    position: int
    id: str | None
    node: str | None
    area: str | None
    seq: int | None


class DamagedTable(Result):
    """A table that may have lost rows which nothing can replace. `held` says what those were."""

    name: str
    held: str


class Mended(Result):
    """`kept` is the damaged file. `lost_links` are the nodes that have to be paired with again."""

    kept: str
    lost: list[LostEmission]
    lost_links: list[str]
    tables: list[DamagedTable]


class Digest(Result):
    """`mended` is set by a `rebuild` that found damage. Comparisons leave it out."""

    digest: str
    believed: int
    contested: int
    mended: Mended | None = field(default=None, compare=False)


class Frame(Result):
    """All the beliefs at a time, and how they differ from those just before."""

    time: datetime
    beliefs: list[Belief]
    changes: list[Change]


class Flipbook(Result):
    """The oldest frame comes first. With `more`, there may be earlier ones."""

    frames: list[Frame]
    more: bool


class Timeline(Result):
    """`counts` has the emissions stored in each of equal spans from `start` to `end`."""

    start: datetime
    end: datetime
    counts: list[int]


class Update(Result):
    """What is now believed of one area, subject and predicate: nothing, if `beliefs` is empty.

    With `reset` it names none of the three, and anything may have changed: read beliefs again.
    A watch that is given `cursor` carries on after this change.
    """

    cursor: str
    reset: bool
    area: str | None
    subject: str | None
    predicate: str | None
    beliefs: list[Belief]
