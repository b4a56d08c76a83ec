"""Runs the caller's steps in a plan. It needs the host's actions, so only the library has it."""

from collections.abc import Callable, Mapping
from typing import Any

from sayso.core.context import Context
from sayso.features.team import lookup
from sayso.features.team.plans import require_adopted
from sayso.features.team.rules import records
from sayso.features.team.rules.conditions import Condition, Conditions, truth
from sayso.features.team.rules.interpreter import Action, Interpreter, RunState
from sayso.features.team.rules.state import PlanState
from sayso.features.team.store import TeamStore
from sayso.features.team.writer import RecordWriter
from sayso.rules.claims import value_text
from sayso_router.errors import SaysoError
from sayso_router.wire import cbor

Sense = Callable[[str, str], Any]


class RunningPerformance:
    def __init__(
        self, context: Context, prefix: str, actions: Mapping[str, Action], sense: Sense | None
    ) -> None:
        with context.projection.reading():
            self._area, plan = _require_performable(context, prefix)
        self._context, self._plan_id, self._sense = context, plan.record.id, sense
        self._interpreter = Interpreter(plan.body.steps, lookup.own_address(context), actions)
        self._state: RunState = "running"
        self._checked_version: object = None
        self._handoffs: set[int] = set()

    @property
    def step(self) -> int | None:
        return self._interpreter.step

    def tick(self) -> RunState:
        if self._state in ("done", "stopped"):
            return self._state
        with self._context.projection.reading():
            store = TeamStore(self._context)
            if store.version != self._checked_version:
                try:
                    _require_performable(self._context, self._plan_id)
                except SaysoError:
                    self._state = "stopped"
                    return self._state
                self._checked_version = store.version
                self._handoffs = store.state(self._area).handoffs(self._plan_id)
        # The host's code runs outside any transaction.
        self._state = self._interpreter.tick(self._are_true, self._handoffs, self._hand_off)
        return self._state

    def _are_true(self, conditions: Conditions) -> bool:
        return all(map(self._truth, conditions))

    def _truth(self, condition: Condition) -> bool | None:
        if self._sense and (value := self._sense(*condition.key)) is not None:
            return truth(
                [condition], [Condition(*condition.key, value_text(cbor.normalise(value)))]
            )
        with self._context.projection.reading():
            return lookup.believed_truth(self._context, self._area, (condition,))

    def _hand_off(self, step: int) -> None:
        writer = RecordWriter(self._context)
        with self._context.projection.writing():
            writer.write(records.HandoffBody, self._plan_id, {"step": step}, self._area)


def _require_performable(context: Context, prefix: str) -> tuple[str, PlanState]:
    """TEAM-17. Returns the plan with its area."""
    area, plan = lookup.find_plan(context, prefix)
    if (me := lookup.own_address(context)) not in plan.body.participants:
        label = lookup.address_label(context, me)
        raise SaysoError("not-a-participant", f"{label} has no step in that plan")
    if plan.status != "committed" or plan.outcome:
        state = "reviewed" if plan.outcome else plan.status
        raise SaysoError("not-committed", f"that plan is {state}, so it cannot be performed")
    answers = lookup.own_records(context, area, records.AnswerBody, plan.record.id)
    if not any(each.here for each in answers):
        raise SaysoError("not-committed", "your consent was not given on this node: give it")
    if plan.body.procedure:
        require_adopted(context, plan.body.procedure)
        if not TeamStore(context).state(area).follows_procedure(plan.body):
            raise SaysoError(
                "bad-plan", "the plan's steps are not those of the procedure that it names"
            )
    return area, plan
