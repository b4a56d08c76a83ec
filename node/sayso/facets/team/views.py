"""Turns the team's records into results, with nicknames for ids."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sayso import times
from sayso.facets.team.store import Store
from sayso.facets.views import Views
from sayso.quoting import quoted
from sayso.results import team as results
from sayso.rules.claims import Author, value_text
from sayso.team import foresight, notation, records, steps
from sayso.team.board import Board, Standing
from sayso.team.conditions import Condition, Conditions, truth
from sayso.team.foresight import Flags
from sayso.team.records import Record
from sayso_router.wire import names

_UNFLAGGED = Flags([], [], [])


def texts(conditions: Conditions) -> list[str]:
    return [notation.write_conditions((each,)) for each in conditions]


class TeamViews(Views):
    @property
    def _me(self) -> str:
        return steps.address(Author(self._router.node, self.actor))

    def _team(self) -> Store:
        return Store(self._router, self._projection)

    def _board(self, area: str) -> Board:
        return self._team().board(area)

    def _boards_in(self, pattern: str | None, *, episodes: bool = False) -> list[tuple[str, Board]]:
        pattern, team = names.require("pattern", pattern or "*"), self._team()
        areas = (each for each in team.areas(episodes=episodes) if names.matches(pattern, each))
        return [(each, team.board(each, episodes=episodes)) for each in areas]

    def _believed(self, area: str, conditions: Conditions) -> bool | None:
        held = [
            Condition(subject, predicate, value_text(each.value), many=each.many)
            for subject, predicate in {each[:2] for each in conditions}
            for each in self._beliefs_on(subject, predicate, area)
            if each.status == "believed"
        ]
        return truth(conditions, held)

    def _believes(self, area: str, conditions: Conditions) -> bool:
        return self._believed(area, conditions) is True

    def _flags(self, area: str, board: Board) -> dict[str, Flags]:
        return foresight.flags(board, partial(self._believes, area))

    def _who(self, address: str) -> str:
        """A procedure may hold any text where a plan holds an address."""
        return self._label(*steps.author_at(address)) if records.is_address(address) else address

    def _step_texts(self, listed: Sequence[steps.Step]) -> list[str]:
        labels = {who: self._who(who) for who in {each.who for each in listed}}
        return [notation.write_step(each, labels.__getitem__) for each in listed]

    def _head(self, area: str, record: Record) -> dict[str, Any]:
        return {
            "id": record.id,
            "area": area,
            "author": self._who(record.who),
            "time": times.moment(record.time),
            "evidence": list(record.sources),
        }

    def _mechanism_view(
        self, area: str, record: Record, mechanism: records.Mechanism
    ) -> results.Mechanism:
        confirmed, contradicted = self._team().board(area, episodes=True).tally(mechanism)
        return results.Mechanism(
            **self._head(area, record),
            effect=notation.write_conditions((mechanism.effect,)),
            mode=mechanism.mode,
            causes=texts(mechanism.causes),
            confirmed=confirmed,
            contradicted=contradicted,
        )

    def _invariant_view(
        self, area: str, record: Record, invariant: records.Invariant
    ) -> results.Invariant:
        return results.Invariant(
            **self._head(area, record),
            name=record.subject,
            owner=self._who(record.who),
            keep=texts(invariant.keep),
            until=texts(invariant.until),
            holds=self._believed(area, invariant.keep),
        )

    def _procedure_view(
        self, area: str, record: Record, procedure: records.Procedure
    ) -> results.Procedure:
        successes, failures = self._board(area).track_record(record.id)
        return results.Procedure(
            **self._head(area, record),
            name=record.subject,
            steps=self._step_texts(procedure.steps),
            goal=texts(procedure.goal),
            parameters=steps.parameters(procedure.steps, procedure.goal),
            adopted=self._team().is_adopted(record),
            successes=successes,
            failures=failures,
            proven="repeatedly" if successes > 1 else "once" if successes else "never",
        )

    def _plan_views(self, area: str, board: Board, shown: Sequence[Standing]) -> list[results.Plan]:
        flags = self._flags(area, board) if any(each.is_open for each in shown) else {}
        return [
            self._plan_view(area, board, each, flags.get(each.record.id, _UNFLAGGED))
            for each in shown
        ]

    def _plan_view(self, area: str, board: Board, standing: Standing, flags: Flags) -> results.Plan:
        plan = standing.plan
        breaks = [
            self._invariant_view(area, record, each)
            for record, each in board.of(records.Invariant)
            if record.id in flags.breaks
        ]
        deadlocked = [self._who(each) for each in flags.deadlocked]
        warnings = [
            *(
                f"It would break {quoted(each.name)}, an invariant of {quoted(each.owner)}."
                for each in breaks
            ),
            *(f"It has the steps of plan {each[:12]}, which failed." for each in flags.repeats),
            *(f"{quoted(who)} would wait on someone who waits in turn." for who in deadlocked),
        ]
        return results.Plan(
            **self._head(area, standing.record),
            title=standing.record.subject,
            status=standing.status,
            outcome=standing.outcome,
            open=standing.is_open,
            goal=texts(plan.goal),
            steps=self._step_texts(plan.steps),
            participants=[
                self._participant(who, standing.answers.get(who)) for who in plan.participants
            ],
            hypotheses=[
                results.Hypothesis(
                    id=key,
                    text=board.records[key].subject if board.get(key, records.Hypothesis) else None,
                    predicts=texts(predicts),
                    finding=standing.findings[key],
                    status=board.findings.get(key, "open"),
                )
                for key, predicts in plan.predictions.items()
            ],
            reviews=[
                results.Review(**self._head(area, each), note=each.body.note)
                for each in standing.reviews
                if isinstance(each.body, records.Review)
            ],
            revises=plan.revises,
            procedure=plan.procedure,
            breaks=breaks,
            repeats=list(flags.repeats),
            deadlocked=deadlocked,
            warnings=warnings,
        )

    def _participant(self, who: str, answer: records.Answer | None) -> results.Participant:
        author = steps.author_at(who)
        return results.Participant(
            who=self._label(*author),
            node=names.node_text(author.node),
            actor=author.actor,
            answer=None if answer is None else "consent" if answer.consent else "refuse",
            reason=answer.reason if answer else None,
        )
