"""Turns the team's records into results, with nicknames for ids."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sayso.common import times
from sayso.common.quoting import quoted, short
from sayso.core.context import Context
from sayso.features.team import results
from sayso.features.team.lookup import address_label, believed_truth
from sayso.features.team.rules import notation, records, steps
from sayso.features.team.rules.conditions import Conditions
from sayso.features.team.rules.flags import NO_FLAGS, Flags, in_force, plan_flags
from sayso.features.team.rules.records import TeamRecord
from sayso.features.team.rules.state import PlanState, TeamState
from sayso.features.team.store import TeamStore
from sayso_router.wire import names


class AreaView:
    """Builds the results of one area. Like a `TeamStore`, it is valid only until the next write."""

    def __init__(self, context: Context, area: str, state: TeamState | None = None) -> None:
        self._context, self._area, self._store = context, area, TeamStore(context)
        self.state = state or self._store.state(area)

    @cached_property
    def flags(self) -> dict[str, Flags]:
        return plan_flags(self.state, self._believes)

    def goals(self) -> list[results.Goal]:
        """Those that have not been reached."""
        return [
            results.Goal(**self._fields(record), text=record.subject, until=_texts(each.until))
            for record, each in self.state.of(records.GoalBody)
            if not (each.until and self._believes(each.until))
        ]

    def invariants(self) -> list[results.Invariant]:
        """Those that are in force."""
        return [self._invariant(*each) for each in in_force(self.state, self._believes)]

    def episode(
        self, record: TeamRecord, body: records.EpisodeBody, changed: Conditions
    ) -> results.Episode:
        return results.Episode(
            **self._fields(record),
            subject=record.subject,
            action=body.action,
            place=body.place,
            saw=_texts(body.saw),
            changed=_texts(changed),
        )

    def mechanism(self, record: TeamRecord, body: records.MechanismBody) -> results.Mechanism:
        confirmed, contradicted = self._store.state(self._area, episodes=True).count_episodes(body)
        return results.Mechanism(
            **self._fields(record),
            effect=notation.write_conditions((body.effect,)),
            mode=body.mode,
            causes=_texts(body.causes),
            confirmed=confirmed,
            contradicted=contradicted,
        )

    def procedure(self, record: TeamRecord, body: records.ProcedureBody) -> results.Procedure:
        successes, failures = self.state.track_record(record.id)
        return results.Procedure(
            **self._fields(record),
            name=record.subject,
            steps=self._step_texts(body.steps),
            goal=_texts(body.goal),
            parameters=steps.parameters(body.steps, body.goal),
            adopted=self._store.is_adopted(record),
            successes=successes,
            failures=failures,
            proven="repeatedly" if successes > 1 else "once" if successes else "never",
        )

    def open_plan(self, plan: PlanState, participant: str) -> results.OpenPlan:
        return results.OpenPlan(
            **self._fields(plan.record),
            title=plan.record.subject,
            status="committed" if plan.status == "committed" else "proposed",
            consented=participant in plan.answers,
        )

    def plan(self, plan: PlanState) -> results.Plan:
        body, invariants = plan.body, self.state.of(records.InvariantBody)
        flags = self.flags[plan.record.id] if plan.is_open else NO_FLAGS
        breaks = [self._invariant(r, each) for r, each in invariants if r.id in flags.breaks]
        deadlocked = [address_label(self._context, each) for each in flags.deadlocked]
        warnings = [
            *(
                f"It would break {quoted(each.name)}, an invariant of {quoted(each.owner)}."
                for each in breaks
            ),
            *(f"It has the steps of plan {short(each)}, which failed." for each in flags.repeats),
            *(f"{quoted(who)} would wait on someone who waits in turn." for who in deadlocked),
        ]
        endings = self.state.endings(plan)
        return results.Plan(
            **self._fields(plan.record),
            title=plan.record.subject,
            status=plan.status,
            outcome=plan.outcome,
            open=plan.is_open,
            goal=_texts(body.goal),
            steps=self._step_texts(body.steps),
            participants=[self._participant(plan, who) for who in body.participants],
            hypotheses=[self._hypothesis(plan, each) for each in body.predictions],
            reviews=[
                results.Review(**self._fields(each), note=each.body.note)
                for each in plan.reviews
                if isinstance(each.body, records.ReviewBody)
            ],
            revises=body.revises,
            procedure=body.procedure,
            breaks=breaks,
            repeats=list(flags.repeats),
            deadlocked=deadlocked,
            warnings=warnings,
            ended=times.moment(max(each.time for each in endings)) if endings else None,
            revised_by=endings[-1].id if plan.status == "superseded" else None,
        )

    def _invariant(self, record: TeamRecord, body: records.InvariantBody) -> results.Invariant:
        return results.Invariant(
            **self._fields(record),
            name=record.subject,
            owner=address_label(self._context, record.author),
            keep=_texts(body.keep),
            until=_texts(body.until),
            holds=believed_truth(self._context, self._area, body.keep),
        )

    def _hypothesis(self, plan: PlanState, id: str) -> results.Hypothesis:
        counts = self.state.get(id, records.HypothesisBody)
        return results.Hypothesis(
            id=id,
            text=self.state.records[id].subject if counts else None,
            predicts=_texts(plan.body.predictions[id]),
            finding=plan.findings[id],
            status=self.state.findings.get(id, "open"),
        )

    def _participant(self, plan: PlanState, who: str) -> results.Participant:
        author, answer = steps.author_at(who), plan.answers.get(who)
        return results.Participant(
            who=self._context.names.label(*author),
            node=names.node_text(author.node),
            actor=author.actor,
            answer=None if answer is None else "consent" if answer.consent else "refuse",
            reason=answer.reason if answer else None,
        )

    def _fields(self, record: TeamRecord) -> dict[str, Any]:
        """The fields that every kind of record has."""
        return {
            "id": record.id,
            "area": self._area,
            "author": address_label(self._context, record.author),
            "time": times.moment(record.time),
            "evidence": list(record.sources),
        }

    def _step_texts(self, listed: Sequence[steps.Step]) -> list[str]:
        labels = {who: address_label(self._context, who) for who in {each.who for each in listed}}
        return [notation.write_step(each, labels.__getitem__) for each in listed]

    def _believes(self, conditions: Conditions) -> bool:
        return believed_truth(self._context, self._area, conditions) is True


def _texts(conditions: Conditions) -> list[str]:
    return [notation.write_conditions((each,)) for each in conditions]
