"""Running the caller's part in a plan. It needs the host's actions, so only the library has it."""

from collections.abc import Callable, Mapping
from typing import Any

from sayso.facets.team.planning import Planning
from sayso.results.team import Performance
from sayso.rules.claims import value_text
from sayso.team import records
from sayso.team.board import Standing
from sayso.team.conditions import Condition, Conditions, truth
from sayso.team.interpreter import Action, Interpreter, State
from sayso_router.errors import SaysoError
from sayso_router.wire import cbor

Sense = Callable[[str, str], Any]


class Performing(Planning):
    def perform(
        self, id: str, actions: Mapping[str, Action], *, sense: Sense | None = None
    ) -> Performance:
        """Start this actor's steps in a committed plan. Nothing runs until the first `tick`.

        Args:
            id: The plan.
            actions: All that a step may call, by name. Each is given the step's arguments as
                texts, and returns False if it has to be called again to finish. One that is held
                is called on every tick until it is released.
            sense: Given a subject and a predicate, returns their value as the host sees it now,
                or None to go by this node's beliefs. A `wait` asks it.
        """
        with self._projection.reading():
            area, standing = self._performable(id)
        interpreter = Interpreter(standing.plan.steps, self._me, actions)
        return _Performance(self, area, standing.record.id, interpreter, sense)

    def _performable(self, plan_id: str) -> tuple[str, Standing]:
        """TEAM-17."""
        area, standing = self._standing(plan_id)
        if self._me not in standing.plan.participants:
            raise SaysoError("not-a-participant", f"{self._who(self._me)} has no step in that plan")
        if standing.status != "committed" or standing.outcome:
            state = "reviewed" if standing.outcome else standing.status
            raise SaysoError("not-committed", f"that plan is {state}, so it cannot be performed")
        if not any(r.here for r in self._own_records(area, records.Answer, standing.record.id)):
            raise SaysoError("not-committed", "your consent was not given on this node: give it")
        if standing.plan.procedure:
            self._require_adopted(standing.plan.procedure)
            if not self._board(area).follows_procedure(standing.plan):
                raise SaysoError(
                    "bad-plan", "the plan's steps are not those of the procedure that it names"
                )
        return area, standing


class _Performance:
    def __init__(
        self, node: Performing, area: str, plan: str, interpreter: Interpreter, sense: Sense | None
    ) -> None:
        self._node, self._area, self._plan = node, area, plan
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
        with self._node._projection.reading():
            if (version := self._node._team().version) != self._checked:
                try:
                    self._node._performable(self._plan)
                except SaysoError:
                    self._state = "stopped"
                    return self._state
                self._checked = version
                self._handed = self._node._board(self._area).handoffs(self._plan)
        # The host's code runs outside any transaction.
        self._state = self._interpreter.tick(self._is_met, self._handed, self._hand_off)
        return self._state

    def _is_met(self, conditions: Conditions) -> bool:
        return all(map(self._meets, conditions))

    def _meets(self, condition: Condition) -> bool:
        key = condition.subject, condition.predicate
        if self._sense and (value := self._sense(*key)) is not None:
            return truth([condition], [Condition(*key, value_text(cbor.normalise(value)))]) is True
        with self._node._projection.reading():
            return self._node._believes(self._area, (condition,))

    def _hand_off(self, step: int) -> None:
        with self._node._projection.writing():
            self._node._write_record(self._area, "handoff", self._plan, {"step": step})
