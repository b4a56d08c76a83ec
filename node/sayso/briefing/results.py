"""What `boot` and `catchup` return."""

from dataclasses import field
from typing import Any, Literal

from sayso.core.result_base import Result
from sayso.core.results import Belief
from sayso.features.mail.results import Message
from sayso.features.pulse.results import Roster
from sayso.features.recall.results import Recalled
from sayso.features.team.results import Goal, Invariant, OpenPlan


class ChangedBelief(Result):
    """A belief whose support has changed. `values` has several if it is contested or holds many.

    `opposed` are those of its notes that challenge another, or are challenged.
    """

    area: str
    subject: str
    predicate: str
    contested: bool
    values: list[Any]
    voices: list[str]
    opposed: list[Belief] = field(default_factory=list)


class EndedSession(Result):
    author: str
    node: str
    session: str


class ReleasedHold(Result):
    """`path` is None for a task, and once the hold has been erased or has long expired."""

    id: str
    author: str
    node: str
    session: str | None
    path: str | None


class GroupChange(Result):
    """What has become of a group's `member`, or with `you` of this node.

    A member is `unapproved` under review. One that is gone `withdrew` or `erased` so many `claims`.
    """

    id: str
    group: str
    member: str
    node: str
    you: bool
    event: Literal[
        "joined", "unapproved", "waiting", "left", "removed", "dropped", "withdrew", "erased"
    ]
    claims: int = 0


class Bulletin(Roster):
    """`text` is all of it for a prompt, within the budget. `withheld` counts strangers' mail too.

    From `catchup` the lists hold only what is new, which includes what the last `text` had no room
    for. Only it has `changes`, `ended` and `released`, and only `boot` has `beliefs`,
    `connection_warnings` and `group_warnings`, which are as for `Status`. Of `group_changes`,
    `boot` has only the members that wait for approval.
    """

    mail: list[Message]
    goals: list[Goal]
    invariants: list[Invariant]
    plans: list[OpenPlan]
    changes: list[ChangedBelief]
    ended: list[EndedSession]
    released: list[ReleasedHold]
    text: str
    connection_warnings: list[str] = field(default_factory=list)
    beliefs: list[Recalled] = field(default_factory=list)
    group_changes: list[GroupChange] = field(default_factory=list)
    group_warnings: list[str] = field(default_factory=list)
