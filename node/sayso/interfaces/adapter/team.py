"""The adapter's ops for the profile `team`."""

from collections.abc import Callable

from sayso.core.context import Context
from sayso.features.team.rules import records
from sayso.features.team.rules.foresight import Flags
from sayso.features.team.to_results import area_state, plan_flags
from sayso.interfaces.adapter.messages import Message
from sayso.node import Node


class TeamOps:
    _context: Context
    _node: Node

    def team(self, request: Message) -> Message:
        context, area = self._context, request["area"]
        with context.projection.reading():
            board = area_state(context, area)
            flags = plan_flags(context, area, board)
            plans = [
                {"id": key, "status": each.status, "outcome": each.outcome}
                | flags.get(key, Flags([], [], []))._asdict()
                for key, each in board.plans.items()
            ]
            hypotheses = [
                {"id": each.id, "status": board.findings.get(each.id, "open")}
                for each, _ in board.of(records.Hypothesis)
            ]
        procedures = [
            {name: getattr(each, name) for name in ("id", "adopted", "successes", "failures")}
            for each in self._node.procedures(area=area, all=True).procedures
        ]
        return {
            "records": list(board.records),
            "plans": plans,
            "hypotheses": hypotheses,
            "procedures": procedures,
        }

    def answer(self, request: Message) -> None:
        node = self._node.acting_as(request["actor"])
        node.plan_answer(request["plan"], "consent" if request["consent"] else "refuse")

    def adopt(self, request: Message) -> None:
        self._node.procedure_adopt(request["procedure"])

    def perform(self, request: Message) -> Message:
        calls: list[list[str]] = []

        def action(name: str) -> Callable[..., None]:
            return lambda *arguments: calls.append([name, *arguments])

        node = self._node.acting_as(request["actor"])
        performance = node.perform(request["plan"], {n: action(n) for n in request["actions"]})
        while (state := performance.tick()) == "running":
            pass
        return {"calls": calls, "done": state == "done"}
