"""One area's records: which of them count, and where each plan stands."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Literal, NamedTuple, TypeVar

from sayso.features.team.rules.conditions import Condition, Conditions, truth
from sayso.features.team.rules.records import (
    Answer,
    Body,
    Episode,
    Handoff,
    Invariant,
    Mechanism,
    Plan,
    Procedure,
    Record,
    Review,
)
from sayso.features.team.rules.steps import bind

Status = Literal["proposed", "committed", "refused", "superseded"]
Outcome = Literal["achieved", "failed", "inconclusive"]
Finding = Literal["open", "supported", "refuted"]

_Body = TypeVar("_Body", bound=Body)
_FINDINGS: dict[bool | None, Finding] = {True: "supported", False: "refuted", None: "open"}
# TEAM-5: what each rung may be promoted from.
RUNG_BELOW: dict[type, type] = {Invariant: Mechanism, Procedure: Invariant}


class Standing(NamedTuple):
    """`evidence` is the facts that the plan's reviews cite."""

    record: Record
    plan: Plan
    status: Status
    answers: dict[str, Answer]
    reviews: list[Record]
    evidence: frozenset[str]
    outcome: Outcome | None
    findings: dict[str, Finding]

    @property
    def is_open(self) -> bool:
        return self.status in ("proposed", "committed") and self.outcome is None


class Board:
    def __init__(
        self, candidates: Iterable[Record], facts: Mapping[str, Conditions], reserved: set[str]
    ) -> None:
        """Takes the accepted records, in the order in which to list them.

        `facts` is what each cited fact says, and `reserved` those whose predicate is reserved.
        """
        self.facts = dict(facts)
        listed = {each.id: each for each in candidates}
        self.records: dict[str, Record] = {}
        # Ids are hashes, so citations have no cycle.
        for cited in TopologicalSorter({k: r.sources for k, r in listed.items()}).static_order():
            if (record := listed.get(cited)) and self._counts(record, reserved):
                self.records[cited] = record
                if isinstance(record.body, Episode):
                    self.facts[cited] = record.body.saw
        self.records = {key: each for key, each in listed.items() if key in self.records}
        self._about: dict[str, list[Record]] = {}
        for record in self.records.values():
            self._about.setdefault(record.subject, []).append(record)

    def _counts(self, record: Record, reserved: set[str]) -> bool:
        if any(each in reserved and each not in self.records for each in record.sources):  # TEAM-6
            return False
        if isinstance(record.body, Mechanism | Review):  # TEAM-4
            return any(each in self.facts for each in record.sources)
        if (below := RUNG_BELOW.get(type(record.body))) and record.sources:
            return any(self.get(each, below) for each in record.sources)
        return True

    def of(self, kind: type[_Body], subject: str | None = None) -> Iterator[tuple[Record, _Body]]:
        records = self.records.values() if subject is None else self._about.get(subject, ())
        return ((each, each.body) for each in records if isinstance(each.body, kind))

    def get(self, record_id: str, kind: type[_Body]) -> _Body | None:
        record = self.records.get(record_id)
        return record.body if record and isinstance(record.body, kind) else None

    @cached_property
    def plans(self) -> dict[str, Standing]:
        revised = {(plan.revises, record.who) for record, plan in self.of(Plan)}
        return {
            record.id: self._standing(record, plan, (record.id, record.who) in revised)
            for record, plan in self.of(Plan)
        }

    def _standing(self, record: Record, plan: Plan, is_revised: bool) -> Standing:
        participants = plan.participants
        answers: dict[str, Answer] = {}
        for each, answer in self.of(Answer, record.id):  # TEAM-7, TEAM-8
            if each.who in participants and answers.get(each.who, answer).consent >= answer.consent:
                answers[each.who] = answer
        status: Status = "committed" if len(answers) == len(participants) else "proposed"
        if is_revised:  # TEAM-9
            status = "superseded"
        elif not all(each.consent for each in answers.values()):
            status = "refused"

        reviewers = {record.who, *participants}
        reviews = [each for each, _ in self.of(Review, record.id) if each.who in reviewers]
        evidence = frozenset(s for each in reviews for s in each.sources if s in self.facts)
        seen = {said for each in evidence for said in self.facts[each]}
        findings = {key: _FINDINGS[truth(said, seen)] for key, said in plan.predictions.items()}
        # TEAM-10: nothing that a reviewer asserts takes part, only what was seen.
        met = truth(plan.goal, seen) if plan.goal else "refuted" in findings.values() or None
        outcome: Outcome = "inconclusive" if met is None else "achieved" if met else "failed"
        return Standing(
            record, plan, status, answers, reviews, evidence, outcome if reviews else None, findings
        )

    @cached_property
    def findings(self) -> dict[str, Finding]:
        """TEAM-11, by hypothesis. One that is absent is open."""
        found: dict[str, Finding] = {}
        for standing in self.plans.values():
            for hypothesis, finding in standing.findings.items():
                if finding != "open" and found.get(hypothesis) != "refuted":
                    found[hypothesis] = finding
        return found

    def history(self) -> Iterator[tuple[Record, Episode, Conditions]]:
        """Each episode, with what it saw that the last one to look saw otherwise."""
        last: dict[tuple[str, str], Condition] = {}
        for record, episode in self.of(Episode):
            changed = tuple(c for c in episode.saw if c.contradicts(last.get(c[:2], c)))
            last.update((each[:2], each) for each in episode.saw)
            yield record, episode, changed

    @cached_property
    def _sightings(self) -> dict[tuple[str, str], list[Conditions]]:
        found: dict[tuple[str, str], list[Conditions]] = {}
        for _, episode in self.of(Episode):
            for key in {each[:2] for each in episode.saw}:
                found.setdefault(key, []).append(episode.saw)
        return found

    def tally(self, mechanism: Mechanism) -> tuple[int, int]:
        """How many episodes saw the causes with the effect, and how many saw what it rules out."""
        keys = {each[:2] for each in (mechanism.effect, *mechanism.causes)}
        seen = [
            (truth(mechanism.causes, relevant), truth([mechanism.effect], relevant))
            for saw in self._sightings.get(mechanism.effect[:2], ())
            if (relevant := [each for each in saw if each[:2] in keys])
        ]
        uncaused = seen.count((False, True)) if mechanism.mode == "while" else 0
        return seen.count((True, True)), seen.count((True, False)) + uncaused

    def handoffs(self, plan_id: str) -> set[int]:
        steps = self.plans[plan_id].plan.steps
        return {
            handoff.step
            for record, handoff in self.of(Handoff, plan_id)
            if handoff.step < len(steps) and steps[handoff.step].who == record.who
        }

    def track_record(self, procedure_id: str) -> tuple[int, int]:
        """TEAM-15: successes and failures. Trials that share a fact count once."""
        trials = [
            each
            for each in self.plans.values()
            if each.plan.procedure == procedure_id and self.follows_procedure(each.plan)
            if all(each.answers.get(who, _SILENCE).consent for who in each.plan.participants)
        ]
        counts = []
        for outcome in ("achieved", "failed"):
            groups: list[frozenset[str]] = []
            for evidence in (each.evidence for each in trials if each.outcome == outcome):
                joined = evidence.union(*(group for group in groups if group & evidence))
                groups = [*(group for group in groups if not group & evidence), joined]
            counts.append(len(groups))
        return counts[0], counts[1]

    def follows_procedure(self, plan: Plan) -> bool:
        procedure = self.get(plan.procedure or "", Procedure)
        bound = procedure and bind(procedure.steps, procedure.goal, plan.bindings)
        return bound == (plan.steps, plan.goal)


_SILENCE = Answer(False, None)
