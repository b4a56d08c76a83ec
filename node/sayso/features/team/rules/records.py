"""Records: proposals under a reserved predicate, read into types. Only form is checked (TEAM-2)."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple, dataclass_transform

from sayso.features.team.rules.conditions import Condition, Conditions, read_all
from sayso.features.team.rules.steps import Step
from sayso.rules.ontology import RESERVED
from sayso_router.errors import Refusal
from sayso_router.wire import bodies, names
from sayso_router.wire.bodies import Content


@dataclass_transform(frozen_default=True)
class Body:
    """The value of a record. Each kind of record has a frozen dataclass, named after it."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    @classmethod
    def kind(cls) -> str:
        return cls.__name__.removesuffix("Body").lower()


class EpisodeBody(Body):
    action: str
    place: str | None
    saw: Conditions


class MechanismBody(Body):
    effect: Condition
    mode: Literal["while", "after"]
    causes: Conditions


class GoalBody(Body):
    until: Conditions


class InvariantBody(Body):
    keep: Conditions
    until: Conditions


class ProcedureBody(Body):
    steps: tuple[Step, ...]
    goal: Conditions


class HypothesisBody(Body):
    """Its text is the record's subject."""


class PlanBody(Body):
    steps: tuple[Step, ...]
    goal: Conditions
    predictions: Mapping[str, Conditions]
    revises: str | None
    procedure: str | None
    bindings: Mapping[str, str]

    @property
    def participants(self) -> list[str]:
        return list(dict.fromkeys(each.who for each in self.steps))


class AnswerBody(Body):
    consent: bool
    reason: str | None


class HandoffBody(Body):
    step: int


class ReviewBody(Body):
    note: str | None


class TeamRecord(NamedTuple):
    id: str
    author: str  # As ACTOR@NODE, the form in which a step names its participant.
    subject: str
    body: Body
    sources: tuple[str, ...]  # Its evidence, less any observation that only repeats the record.
    time: int
    pos: int  # Its position in this node's journal.
    here: bool  # Whether it was written on this node.


def is_reserved(predicate: str) -> bool:
    return predicate.startswith(RESERVED)


def is_address(text: str) -> bool:
    actor, _, node = text.rpartition("@")
    return bool(re.fullmatch("[0-9a-f]{64}", node) and names.ACTOR(actor))


def read_body(predicate: str, value: object) -> Body:
    """Raises a Refusal that names what is wrong with the form."""
    kind = predicate.removeprefix(RESERVED)
    if not is_reserved(predicate) or kind not in _READERS:
        raise Refusal("bad-body", "the predicate names no kind of record")
    return _READERS[kind](bodies.validate("team", {predicate: value})[predicate])


def _steps(value: Content) -> tuple[Step, ...]:
    steps = tuple(map(Step.read, value["steps"]))
    participants = {each.who for each in steps}
    if any(each.to is not None and each.to not in participants - {each.who} for each in steps):
        raise Refusal("bad-plan", "a handoff has to go to someone else who has a step")
    return steps


def _plan(value: Content) -> PlanBody:
    steps, goal = _steps(value), read_all(value.get("goal", ()))
    if not all(map(is_address, {each.who for each in steps})):
        raise Refusal("bad-plan", "each step has to name an actor on a node")
    listed = value.get("predictions", ())
    predictions = {each["hypothesis"]: read_all(each["predicts"]) for each in listed}
    if not (goal or predictions):
        raise Refusal("bad-plan", "a plan needs a goal, or rival hypotheses, to be judged by")
    if len(predictions) < len(listed):
        raise Refusal("bad-plan", "a hypothesis is named twice")
    if predictions and not _are_rivals(predictions):
        raise Refusal(
            "bad-plan", "an experiment needs two hypotheses whose predictions cannot both come true"
        )
    get = value.get
    return PlanBody(steps, goal, predictions, get("revises"), get("procedure"), get("bindings", {}))


def _are_rivals(predictions: Mapping[str, Conditions]) -> bool:
    pairs = combinations(predictions.values(), 2)
    return any(a.contradicts(b) for first, second in pairs for a in first for b in second)


_READERS: dict[str, Callable[[Content], Body]] = {
    "episode": lambda v: EpisodeBody(v["action"], v.get("place"), read_all(v["saw"])),
    "mechanism": lambda v: MechanismBody(
        Condition.read(v["effect"]), v["mode"], read_all(v["causes"])
    ),
    "goal": lambda v: GoalBody(read_all(v.get("until", ()))),
    "invariant": lambda v: InvariantBody(read_all(v["keep"]), read_all(v.get("until", ()))),
    "procedure": lambda v: ProcedureBody(_steps(v), read_all(v["goal"])),
    "hypothesis": lambda v: HypothesisBody(),
    "plan": _plan,
    "answer": lambda v: AnswerBody(v["consent"], v.get("reason")),
    "handoff": lambda v: HandoffBody(v["step"]),
    "review": lambda v: ReviewBody(v.get("note")),
}
