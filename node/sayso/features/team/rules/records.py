"""Records: proposals under a reserved predicate, read into types. Only form is checked (TEAM-2)."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

from sayso.features.team.rules.conditions import Condition, Conditions, read_all
from sayso.features.team.rules.steps import Step, address
from sayso.rules.claims import Proposal
from sayso_router.errors import Refusal
from sayso_router.wire import bodies, names
from sayso_router.wire.bodies import Content

PREFIX = "sayso."


@dataclass(frozen=True)
class Episode:
    action: str
    place: str | None
    saw: Conditions


@dataclass(frozen=True)
class Mechanism:
    effect: Condition
    mode: Literal["while", "after"]
    causes: Conditions


@dataclass(frozen=True)
class Goal:
    until: Conditions


@dataclass(frozen=True)
class Invariant:
    keep: Conditions
    until: Conditions


@dataclass(frozen=True)
class Procedure:
    steps: tuple[Step, ...]
    goal: Conditions


@dataclass(frozen=True)
class Hypothesis:
    """Its text is the record's subject."""


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    goal: Conditions
    predictions: Mapping[str, Conditions]
    revises: str | None
    procedure: str | None
    bindings: Mapping[str, str]

    @property
    def participants(self) -> list[str]:
        return list(dict.fromkeys(each.who for each in self.steps))


@dataclass(frozen=True)
class Answer:
    consent: bool
    reason: str | None


@dataclass(frozen=True)
class Handoff:
    step: int


@dataclass(frozen=True)
class Review:
    note: str | None


Body = (
    Episode
    | Mechanism
    | Goal
    | Invariant
    | Procedure
    | Hypothesis
    | Plan
    | Answer
    | Handoff
    | Review
)


class Record(NamedTuple):
    """`sources` is the evidence, less the observation that only repeats the record.

    `order` is its position in this node's journal, and `here` whether it was written there.
    """

    id: str
    who: str
    subject: str
    body: Body
    sources: tuple[str, ...]
    time: int
    order: int
    here: bool


def is_reserved(predicate: str) -> bool:
    return predicate.startswith(PREFIX)


def is_address(text: str) -> bool:
    actor, _, node = text.rpartition("@")
    return bool(re.fullmatch("[0-9a-f]{64}", node) and names.ACTOR(actor))


def read_body(predicate: str, value: object) -> Body:
    """Raises a Refusal that names what is wrong with the form."""
    kind = predicate.removeprefix(PREFIX)
    if not is_reserved(predicate) or kind not in _READERS:
        raise Refusal("bad-body", "the predicate names no kind of record")
    return _READERS[kind](bodies.validate("team", {predicate: value})[predicate])


def record_of(proposal: Proposal, body: Body, twins: set[bytes], order: int, here: bool) -> Record:
    sources = tuple(dict.fromkeys(each.hex() for each in proposal.evidence if each not in twins))
    who, subject = address(proposal.author), proposal.statement.subject
    return Record(proposal.id.hex(), who, subject, body, sources, proposal.time, order, here)


def _steps(value: Content) -> tuple[Step, ...]:
    steps = tuple(map(Step.read, value["steps"]))
    doers = {each.who for each in steps}
    if any(each.to is not None and each.to not in doers - {each.who} for each in steps):
        raise Refusal("bad-plan", "a handoff has to go to someone else who has a step")
    return steps


def _plan(value: Content) -> Plan:
    steps, goal = _steps(value), read_all(value.get("goal", ()))
    if not all(map(is_address, {each.who for each in steps})):
        raise Refusal("bad-plan", "each step has to name an actor on a node")
    listed = value.get("predictions", ())
    predictions = {each["hypothesis"]: read_all(each["predicts"]) for each in listed}
    if not (goal or predictions):
        raise Refusal("bad-plan", "a plan needs a goal, or rival hypotheses, to be judged by")
    if len(predictions) < len(listed):
        raise Refusal("bad-plan", "a hypothesis is named twice")
    if predictions and not _differ(predictions):
        raise Refusal(
            "bad-plan", "an experiment needs two hypotheses whose predictions cannot both come true"
        )
    get = value.get
    return Plan(steps, goal, predictions, get("revises"), get("procedure"), get("bindings", {}))


def _differ(predictions: Mapping[str, Conditions]) -> bool:
    pairs = combinations(predictions.values(), 2)
    return any(a.contradicts(b) for first, second in pairs for a in first for b in second)


_READERS: dict[str, Callable[[Content], Body]] = {
    "episode": lambda v: Episode(v["action"], v.get("place"), read_all(v["saw"])),
    "mechanism": lambda v: Mechanism(Condition.read(v["effect"]), v["mode"], read_all(v["causes"])),
    "goal": lambda v: Goal(read_all(v.get("until", ()))),
    "invariant": lambda v: Invariant(read_all(v["keep"]), read_all(v.get("until", ()))),
    "procedure": lambda v: Procedure(_steps(v), read_all(v["goal"])),
    "hypothesis": lambda v: Hypothesis(),
    "plan": _plan,
    "answer": lambda v: Answer(v["consent"], v.get("reason")),
    "handoff": lambda v: Handoff(v["step"]),
    "review": lambda v: Review(v.get("note")),
}
