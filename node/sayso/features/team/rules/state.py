"""One area's records: which of them count, and where each plan stands."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Literal, NamedTuple, TypeVar

from sayso.features.team.rules import records
from sayso.features.team.rules.conditions import Condition, Conditions, truth
from sayso.features.team.rules.records import Body, PlanBody, TeamRecord
from sayso.features.team.rules.steps import bind

Status = Literal["proposed", "committed", "refused", "superseded"]
Outcome = Literal["achieved", "failed", "inconclusive"]
HypothesisStatus = Literal["open", "supported", "refuted"]

_Body = TypeVar("_Body", bound=Body)
_FINDINGS: dict[bool | None, HypothesisStatus] = {True: "supported", False: "refuted", None: "open"}
# TEAM-5: the kind of record that each of these has to cite, if it cites any.
PROMOTED_FROM: dict[type[Body], type[Body]] = {
    records.InvariantBody: records.MechanismBody,
    records.ProcedureBody: records.InvariantBody,
}


class PlanState(NamedTuple):
    """A plan with its answers and reviews. `evidence` is the facts that the reviews cite."""

    record: TeamRecord
    body: PlanBody
    status: Status
    answers: dict[str, records.AnswerBody]
    reviews: list[TeamRecord]
    evidence: frozenset[str]
    outcome: Outcome | None
    findings: dict[str, HypothesisStatus]

    @property
    def is_open(self) -> bool:
        return self.status in ("proposed", "committed") and self.outcome is None


class TeamState:
    def __init__(
        self, candidates: Iterable[TeamRecord], facts: Mapping[str, Conditions], reserved: set[str]
    ) -> None:
        """Takes the accepted records, in the order in which to list them.

        `facts` is what each cited fact says. `reserved` is the ids that have a reserved predicate.
        """
        self.facts = dict(facts)
        listed = {each.id: each for each in candidates}
        self.records: dict[str, TeamRecord] = {}
        # Ids are hashes, so citations have no cycle.
        for cited in TopologicalSorter({k: r.sources for k, r in listed.items()}).static_order():
            if (record := listed.get(cited)) and self._counts(record, reserved):
                self.records[cited] = record
                if isinstance(record.body, records.EpisodeBody):
                    self.facts[cited] = record.body.saw
        self.records = {key: each for key, each in listed.items() if key in self.records}
        self._by_subject: dict[str, list[TeamRecord]] = {}
        for record in self.records.values():
            self._by_subject.setdefault(record.subject, []).append(record)

    def _counts(self, record: TeamRecord, reserved: set[str]) -> bool:
        if any(each in reserved and each not in self.records for each in record.sources):  # TEAM-6
            return False
        if isinstance(record.body, records.MechanismBody | records.ReviewBody):  # TEAM-4
            return any(each in self.facts for each in record.sources)
        if (kind := PROMOTED_FROM.get(type(record.body))) and record.sources:
            return any(self.get(each, kind) for each in record.sources)
        return True

    def of(
        self, kind: type[_Body], subject: str | None = None
    ) -> Iterator[tuple[TeamRecord, _Body]]:
        found = self.records.values() if subject is None else self._by_subject.get(subject, ())
        return ((each, each.body) for each in found if isinstance(each.body, kind))

    def get(self, record_id: str, kind: type[_Body]) -> _Body | None:
        record = self.records.get(record_id)
        return record.body if record and isinstance(record.body, kind) else None

    @cached_property
    def plans(self) -> dict[str, PlanState]:
        revised = {(plan.revises, record.author) for record, plan in self.of(PlanBody)}
        return {
            record.id: self._plan_state(record, plan, (record.id, record.author) in revised)
            for record, plan in self.of(PlanBody)
        }

    def endings(self, plan: PlanState) -> list[TeamRecord]:
        """The records that have ended a plan: its revisions, or else its reviews or refusals."""
        own = (record for record, each in self.of(PlanBody) if each.revises == plan.record.id)
        if plan.status == "superseded":
            return [each for each in own if each.author == plan.record.author]
        return plan.reviews or [
            record
            for record, answer in self.of(records.AnswerBody, plan.record.id)
            if not answer.consent and record.author in plan.body.participants
        ]

    def _plan_state(self, record: TeamRecord, plan: PlanBody, is_revised: bool) -> PlanState:
        participants = plan.participants
        answers: dict[str, records.AnswerBody] = {}
        for each, answer in self.of(records.AnswerBody, record.id):  # TEAM-7
            who = each.author
            if who in participants and answers.get(who, answer).consent >= answer.consent:
                answers[who] = answer  # TEAM-8: a consent never replaces a refusal.
        status: Status = "committed" if len(answers) == len(participants) else "proposed"
        if is_revised:  # TEAM-9
            status = "superseded"
        elif not all(each.consent for each in answers.values()):
            status = "refused"

        reviewers = {record.author, *participants}
        reviews = [r for r, _ in self.of(records.ReviewBody, record.id) if r.author in reviewers]
        evidence = frozenset(s for each in reviews for s in each.sources if s in self.facts)
        seen = {said for each in evidence for said in self.facts[each]}
        findings = {key: _FINDINGS[truth(said, seen)] for key, said in plan.predictions.items()}
        # TEAM-10: nothing that a reviewer asserts takes part, only what was seen.
        met = truth(plan.goal, seen) if plan.goal else "refuted" in findings.values() or None
        outcome: Outcome = "inconclusive" if met is None else "achieved" if met else "failed"
        return PlanState(
            record, plan, status, answers, reviews, evidence, outcome if reviews else None, findings
        )

    @cached_property
    def findings(self) -> dict[str, HypothesisStatus]:
        """TEAM-11: each hypothesis's status over all experiments. One that is absent is open."""
        found: dict[str, HypothesisStatus] = {}
        for plan in self.plans.values():
            for hypothesis, finding in plan.findings.items():
                if finding != "open" and found.get(hypothesis) != "refuted":
                    found[hypothesis] = finding
        return found

    def history(self) -> Iterator[tuple[TeamRecord, records.EpisodeBody, Conditions]]:
        """Each episode, with the conditions in it that contradict what was last seen."""
        last: dict[tuple[str, str], Condition] = {}
        for record, episode in self.of(records.EpisodeBody):
            changed = tuple(c for c in episode.saw if c.contradicts(last.get(c.key, c)))
            last.update((each.key, each) for each in episode.saw)
            yield record, episode, changed

    @cached_property
    def _seen_by_key(self) -> dict[tuple[str, str], list[Conditions]]:
        found: dict[tuple[str, str], list[Conditions]] = {}
        for _, episode in self.of(records.EpisodeBody):
            for key in {each.key for each in episode.saw}:
                found.setdefault(key, []).append(episode.saw)
        return found

    def count_episodes(self, mechanism: records.MechanismBody) -> tuple[int, int]:
        """How many episodes saw the causes with the effect, and how many saw what it rules out."""
        keys = {each.key for each in (mechanism.effect, *mechanism.causes)}
        seen = [
            (truth(mechanism.causes, relevant), truth([mechanism.effect], relevant))
            for saw in self._seen_by_key.get(mechanism.effect.key, ())
            if (relevant := [each for each in saw if each.key in keys])
        ]
        uncaused = seen.count((False, True)) if mechanism.mode == "while" else 0
        return seen.count((True, True)), seen.count((True, False)) + uncaused

    def handoffs(self, plan_id: str) -> set[int]:
        """The indexes of the plan's steps whose handoff is on record."""
        steps = self.plans[plan_id].body.steps
        return {
            handoff.step
            for record, handoff in self.of(records.HandoffBody, plan_id)
            if handoff.step < len(steps) and steps[handoff.step].who == record.author
        }

    def track_record(self, procedure_id: str) -> tuple[int, int]:
        """TEAM-15: successes and failures. Trials that share a fact count once."""
        trials = [
            each
            for each in self.plans.values()
            if each.body.procedure == procedure_id and self.follows_procedure(each.body)
            if {who for who, it in each.answers.items() if it.consent} == {*each.body.participants}
        ]
        counts = []
        for outcome in ("achieved", "failed"):
            groups: list[frozenset[str]] = []
            for evidence in (each.evidence for each in trials if each.outcome == outcome):
                joined = evidence.union(*(group for group in groups if group & evidence))
                groups = [*(group for group in groups if not group & evidence), joined]
            counts.append(len(groups))
        return counts[0], counts[1]

    def follows_procedure(self, plan: PlanBody) -> bool:
        procedure = self.get(plan.procedure or "", records.ProcedureBody)
        bound = procedure and bind(procedure.steps, procedure.goal, plan.bindings)
        return bound == (plan.steps, plan.goal)
