"""Running the caller's part in a plan. It needs the host's actions, so only the library has it."""

from collections.abc import Callable
from typing import Any

from sayso.core.context import Context
from sayso.features.team.plans import find_plan, require_adopted
from sayso.features.team.rules import records
from sayso.features.team.rules.board import Standing
from sayso.features.team.rules.conditions import Condition, Conditions, truth
from sayso.features.team.rules.interpreter import Interpreter, State
from sayso.features.team.to_results import (
    address_label,
    area_state,
    believes,
    own_address,
    team_store,
)
from sayso.features.team.writer import own_records, write_record
from sayso.rules.claims import value_text
from sayso_router.errors import SaysoError
from sayso_router.wire import cbor

Sense = Callable[[str, str], Any]


class RunningPerformance:
    def __init__(
        self, context: Context, area: str, plan: str, interpreter: Interpreter, sense: Sense | None
    ) -> None:
        self._context, self._area, self._plan = context, area, plan
        self._interpreter, self._sense = interpreter, sense
        self._state: State = "running"
        self._checked: object = None
        self._handed: set[int] = set()

    @property
    def step(self) -> int | None:
        return self._interpreter.step

    def tick(self) -> State:
        if self._state in ("done", "stopped"):
            return self._state
        with self._context.projection.reading():
            if (
                version := team_store(
                    self._context,
                ).version
            ) != self._checked:
                try:
                    performable(self._context, self._plan)
                except SaysoError:
                    self._state = "stopped"
                    return self._state
                self._checked = version
                self._handed = area_state(self._context, self._area).handoffs(self._plan)
        # The host's code runs outside any transaction.
        self._state = self._interpreter.tick(self._is_met, self._handed, self._hand_off)
        return self._state

    def _is_met(self, conditions: Conditions) -> bool:
        return all(map(self._meets, conditions))

    def _meets(self, condition: Condition) -> bool:
        key = condition.subject, condition.predicate
        if self._sense and (value := self._sense(*key)) is not None:
            return truth([condition], [Condition(*key, value_text(cbor.normalise(value)))]) is True
        with self._context.projection.reading():
            return believes(self._context, self._area, (condition,))

    def _hand_off(self, step: int) -> None:
        with self._context.projection.writing():
            write_record(self._context, self._area, "handoff", self._plan, {"step": step})


def performable(context: Context, plan_id: str) -> tuple[str, Standing]:
    """TEAM-17."""
    area, standing = find_plan(context, plan_id)
    if own_address(context) not in standing.plan.participants:
        raise SaysoError(
            "not-a-participant",
            f"{address_label(context, own_address(context))} has no step in that plan",
        )
    if standing.status != "committed" or standing.outcome:
        state = "reviewed" if standing.outcome else standing.status
        raise SaysoError("not-committed", f"that plan is {state}, so it cannot be performed")
    if not any(r.here for r in own_records(context, area, records.Answer, standing.record.id)):
        raise SaysoError("not-committed", "your consent was not given on this node: give it")
    if standing.plan.procedure:
        require_adopted(context, standing.plan.procedure)
        if not area_state(context, area).follows_procedure(standing.plan):
            raise SaysoError(
                "bad-plan", "the plan's steps are not those of the procedure that it names"
            )
    return area, standing
