"""What the methods for deciding return."""

from dataclasses import field
from datetime import datetime
from typing import Any, Literal

from sayso.core.result_base import Result
from sayso.core.results import Belief, Effect
from sayso.reasoners.contract import Question

Outcome = Literal["accepted", "rejected", "deferred", "overtaken", "failed", "unasked"]


class Consultation(Result):
    """`overtaken` means that the question changed while it was out, so the answer was dropped.

    `reason` is the reasoner's own, or the cause of a failure, which then has a `code`.
    """

    proposal: str
    outcome: Outcome
    reason: str | None = None
    code: str | None = None
    question: Question


class Consulted(Result):
    """`stopped` says that failures ended it early. `pending` counts what still awaits a verdict."""

    reasoner: str | None
    dry_run: bool
    consultations: list[Consultation]
    accepted: int
    rejected: int
    failed: int
    stopped: bool
    pending: int


class Unconsulted(Effect):
    """`reopened` are the proposals on which a reasoner's verdict was taken back."""

    reopened: list[str]


class Deferred(Result):
    """`unapproved_in` names the group, if the author is a member who waits for approval."""

    proposal: str
    author: str
    node: str
    area: str
    subject: str
    predicate: str
    value: Any
    time: datetime
    rule: str
    reason: str
    unapproved_in: str | None = None


class Pending(Result):
    """`challenged` are notes, with their challengers. `disputed` are believed over some dissent.

    The totals count those past the limit too.
    """

    pending: list[Deferred]
    contested: list[Belief]
    total_pending: int
    total_contested: int
    challenged: list[Belief] = field(default_factory=list)
    total_challenged: int = 0
    disputed: list[Belief] = field(default_factory=list)
    total_disputed: int = 0


class Decided(Result):
    """The proposals that were ruled on, and what is now believed on their key.

    `decision` is the id by which all of it is undone. After an undo it is there only if some of
    that decision still stands, and `accepted` and `rejected` are the verdicts that came back.
    `passed_over` are strangers' proposals of the value that `resolve`
    chose, and `retracted` is the claim that it had made itself.
    """

    accepted: list[str]
    rejected: list[str]
    beliefs: list[Belief]
    decision: str | None = None
    passed_over: list[str] = field(default_factory=list)
    undone: list[str] = field(default_factory=list)
    retracted: list[str] = field(default_factory=list)


class Ruling(Result):
    """A proposal with its verdict. It is no longer `live` once it is withdrawn or revoked."""

    proposal: str
    author: str
    node: str
    area: str
    subject: str
    predicate: str
    value: Any
    time: datetime
    verdict: Literal["accept", "reject"]
    rule: str
    reason: str
    live: bool


class PastDecision(Result):
    """What still stands of one decision: the first 20 of its `total` verdicts, accepted first."""

    id: str
    time: datetime
    by: str
    reason: str | None
    rulings: list[Ruling]
    total: int


class Decisions(Result):
    """Only the list that was asked for is filled. `total` counts what is past the limit too."""

    decisions: list[PastDecision]
    rejected: list[Ruling]
    total: int


class Published(Result):
    areas: list[str]
