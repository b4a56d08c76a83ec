"""Runs one participant's steps, a tick at a time, against the actions that a host supplies."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from sayso.features.team.rules.conditions import Conditions
from sayso.features.team.rules.steps import Step, awaited_handoffs
from sayso_router.errors import SaysoError

# Called with a step's arguments. It returns False if it has to be called again to finish.
Action = Callable[..., bool | None]
RunState = Literal["running", "waiting", "done", "stopped"]


class Interpreter:
    def __init__(self, steps: Sequence[Step], who: str, actions: Mapping[str, Action]) -> None:
        self._steps, self._actions = steps, actions
        self._remaining = [at for at, each in enumerate(steps) if each.who == who]
        self._held: list[Step] = []
        named = {steps[at].action[0] for at in self._remaining if steps[at].action}
        if unknown := sorted(named - actions.keys()):  # TEAM-17
            raise SaysoError(
                "unknown-action",
                f"the plan calls for {unknown[0][:80]!r}, which this program does not supply",
            )

    @property
    def step(self) -> int | None:
        """The index of the step that it is at."""
        return self._remaining[0] if self._remaining else None

    def tick(
        self,
        is_met: Callable[[Conditions], bool],
        handoffs_made: set[int],
        hand_off: Callable[[int], None],
    ) -> RunState:
        """Calls each held action again, and calls at most one new action."""
        while self._remaining:
            at = self._remaining[0]
            step = self._steps[at]
            awaited = set(awaited_handoffs(self._steps, at)) - handoffs_made
            if awaited or (step.until and not is_met(step.until)):
                self._keep_holding()
                return "waiting"
            if step.action:
                self._keep_holding()
                if self._call(step) is not False:
                    self._remaining.pop(0)
                    self._held += [step] if step.verb == "hold" else []
                return "running"
            if step.verb == "release":
                self._held.clear()
            elif step.verb == "handoff" and at not in handoffs_made:
                hand_off(at)
            self._remaining.pop(0)
        self._held.clear()
        return "done"

    def _keep_holding(self) -> None:
        for step in self._held:
            self._call(step)

    def _call(self, step: Step) -> bool | None:
        name, *arguments = step.action
        return self._actions[name](*arguments)
