"""What the methods for team memory and plans return."""

from datetime import datetime
from typing import Literal, Protocol

from sayso.core.result_base import Result


class Recorded(Result):
    """`counts` is False if this node's own policy has not accepted the record."""

    id: str
    area: str
    counts: bool


class Record(Result):
    """What every record has. `evidence` is what it was drawn or promoted from."""

    id: str
    area: str
    author: str
    time: datetime
    evidence: list[str]


class Episode(Record):
    """`changed` is what it saw that the previous episode to look saw otherwise."""

    subject: str
    action: str
    place: str | None
    saw: list[str]
    changed: list[str]


class Episodes(Result):
    episodes: list[Episode]
    total: int


class Mechanism(Record):
    """`confirmed` and `contradicted` count episodes, whether or not it cites them."""

    effect: str
    mode: Literal["while", "after"]
    causes: list[str]
    confirmed: int
    contradicted: int


class Mechanisms(Result):
    mechanisms: list[Mechanism]
    total: int


class Goal(Record):
    text: str
    until: list[str]


class Invariant(Record):
    """`holds` is None while this node's beliefs do not say."""

    name: str
    owner: str
    keep: list[str]
    until: list[str]
    holds: bool | None


class Procedure(Record):
    name: str
    steps: list[str]
    goal: list[str]
    parameters: list[str]
    adopted: bool
    successes: int
    failures: int
    proven: Literal["never", "once", "repeatedly"]


class Procedures(Result):
    procedures: list[Procedure]
    total: int


class Participant(Result):
    who: str
    node: str
    actor: str
    answer: Literal["consent", "refuse"] | None
    reason: str | None


class Hypothesis(Result):
    """`text` is None unless the hypothesis counts here.

    `finding` is this experiment's, and `status` that of all experiments together.
    """

    id: str
    text: str | None
    predicts: list[str]
    finding: Literal["open", "supported", "refuted"]
    status: Literal["open", "supported", "refuted"]


class Review(Record):
    note: str | None


class Plan(Record):
    """`outcome` is None until it is reviewed. Only an `open` plan has flags.

    The flags are the invariants that it `breaks`, the ids of the failed plans that it `repeats`,
    and the participants who are `deadlocked`. `warnings` says the same in sentences.
    Any other has `ended`. One that is superseded was `revised_by` the plan with that id.
    """

    title: str
    status: Literal["proposed", "committed", "refused", "superseded"]
    outcome: Literal["achieved", "failed", "inconclusive"] | None
    open: bool
    goal: list[str]
    steps: list[str]
    participants: list[Participant]
    hypotheses: list[Hypothesis]
    reviews: list[Review]
    revises: str | None
    procedure: str | None
    breaks: list[Invariant]
    repeats: list[str]
    deadlocked: list[str]
    warnings: list[str]
    ended: datetime | None = None
    revised_by: str | None = None


class Plans(Result):
    plans: list[Plan]
    total: int


class OpenPlan(Record):
    """A plan in which the caller has a step. It awaits the caller's answer until `consented`."""

    title: str
    status: Literal["proposed", "committed"]
    consented: bool


class Briefing(Result):
    """`text` is for a prompt, and never over its budget.

    `commitments` are the open plans that the caller has consented to, `awaiting` those that it has
    yet to answer, and `failed` the latest that failed.
    """

    goals: list[Goal]
    invariants: list[Invariant]
    commitments: list[Plan]
    awaiting: list[Plan]
    failed: list[Plan]
    mechanisms: list[Mechanism]
    procedures: list[Procedure]
    text: str


class Performance(Protocol):
    """The caller's part in a plan, under way."""

    @property
    def step(self) -> int | None:
        """The index, among all the plan's steps, of the one that it is at."""

    def tick(self) -> Literal["running", "waiting", "done", "stopped"]:
        """Keeps up every hold, and calls at most one new action.

        It is `stopped` for good, and calls nothing, once the plan may no longer be performed.
        """
