"""The methods of `Node` for team memory and plans."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Literal

from sayso.common import times
from sayso.core.arguments import checked_limit
from sayso.core.base import NodeBase, operator_only
from sayso.features.team import plans, queries, results
from sayso.features.team.lookup import resolve_evidence
from sayso.features.team.performance import RunningPerformance, Sense
from sayso.features.team.rules import records
from sayso.features.team.rules.interpreter import Action
from sayso.features.team.writer import RecordWriter, adopt_procedure, read_conditions, read_steps
from sayso_router.errors import SaysoError


class TeamApi(NodeBase):
    def briefing(
        self, *, area: str | None = None, budget: int = 6000, limit: int = 50
    ) -> results.Briefing:
        """Show the goals, invariants, commitments and know-how to plan by.

        Only what this node has accepted is in it.

        Args:
            area: Only areas that match this pattern.
            budget: The most characters that its text may have.
            limit: At most this many mechanisms, and as many procedures, from each area.
        """
        return queries.briefing(self._context, area, budget=budget, limit=limit)

    def episode(
        self,
        action: str,
        *,
        saw: Sequence[str],
        about: str | None = None,
        place: str | None = None,
        area: str | None = None,
        allow_secret: bool = False,
    ) -> results.Recorded:
        """Record what was tried, and what followed.

        A condition is `SUBJECT PREDICATE [not] [json] VALUE`, such as "door state open".

        Args:
            action: What was tried, in your own words.
            saw: A condition that was seen afterwards.
            about: Its main subject. By default that of the first condition.
            place: Where it happened.
            area: The topic, which decides who gets it and whose trust applies.
            allow_secret: Sign it even if it looks like a credential.
        """
        area, seen = self._context.area(area), read_conditions(saw)
        if not seen:
            raise SaysoError("bad-episode", "say what followed: give a condition that was seen")
        fields = {"action": action, "place": place, "saw": seen}
        writer = RecordWriter(self._context, allow_secret)
        return writer.add(records.EpisodeBody, about or seen[0]["subject"], fields, area)

    def episodes(
        self,
        subject: str | None = None,
        *,
        place: str | None = None,
        area: str | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> results.Episodes:
        """List the latest episodes, oldest first, with what changed in each.

        Args:
            subject: Only those that are about this, or saw it.
            place: Only those that happened here.
            area: Only areas that match this pattern.
            limit: At most this many.
            all: No limit.
        """
        most = checked_limit(limit, all)
        return queries.list_episodes(self._context, area, most, subject=subject, place=place)

    def mechanism(
        self,
        effect: str,
        mode: Literal["while", "after"],
        causes: Sequence[str],
        *,
        evidence: Sequence[str],
        area: str | None = None,
        allow_secret: bool = False,
    ) -> results.Recorded:
        """Promote facts to a mechanism, which stands beside any rivals.

        It lapses if its evidence is taken back or replaced.

        Args:
            effect: The condition that is brought about, such as "door state open".
            mode: Whether it holds only while all the causes do, or stays after they have.
            causes: The conditions that together bring it about.
            evidence: The id of an episode, observation or claim that shows it.
            area: The topic. By default that of the evidence, which has to be the same.
            allow_secret: Sign it even if it looks like a credential.
        """
        made, *others = read_conditions([effect])
        if others:
            raise SaysoError("bad-mechanism", "a mechanism has one effect: record one for each")
        fields = {"effect": made, "mode": mode, "causes": read_conditions(causes)}
        writer = RecordWriter(self._context, allow_secret)
        return writer.add(records.MechanismBody, made["subject"], fields, area, evidence)

    def mechanisms(
        self,
        subject: str | None = None,
        *,
        area: str | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> results.Mechanisms:
        """List the latest mechanisms, with the episodes for and against each.

        Args:
            subject: Only those with this subject in their effect or causes.
            area: Only areas that match this pattern.
            limit: At most this many.
            all: No limit.
        """
        return queries.list_mechanisms(self._context, area, checked_limit(limit, all), subject)

    def goal(
        self,
        text: str,
        *,
        until: Sequence[str] = (),
        area: str | None = None,
        allow_secret: bool = False,
    ) -> results.Recorded:
        """Say what this actor is working towards, in place of its earlier goal.

        Args:
            text: The goal.
            until: A condition of its being reached. It ends when all are believed.
            area: The topic, which decides who gets it and whose trust applies.
            allow_secret: Sign it even if it looks like a credential.
        """
        area, fields = self._context.area(area), {"until": read_conditions(until)}
        return RecordWriter(self._context, allow_secret).add(records.GoalBody, text, fields, area)

    def invariant(
        self,
        name: str,
        *,
        keep: Sequence[str],
        until: Sequence[str] = (),
        evidence: Sequence[str] = (),
        area: str | None = None,
        allow_secret: bool = False,
    ) -> results.Recorded:
        """Take ownership of something that has to stay true.

        Every briefing shows it, and a plan that would break it is flagged.

        Args:
            name: What to call it. It replaces this actor's own of the same name.
            keep: A condition that has to stay true, such as "door state open".
            until: A condition of its ending. It ends when all are believed.
            evidence: The id of a mechanism that it is promoted from.
            area: The topic. By default that of the evidence, which has to be the same.
            allow_secret: Sign it even if it looks like a credential.
        """
        fields = {"keep": read_conditions(keep), "until": read_conditions(until)}
        writer = RecordWriter(self._context, allow_secret)
        return writer.add(records.InvariantBody, name, fields, area, evidence)

    def procedure_add(
        self,
        name: str,
        *,
        steps: Sequence[str],
        goal: Sequence[str],
        evidence: Sequence[str] = (),
        area: str | None = None,
        allow_secret: bool = False,
    ) -> results.Recorded:
        """Write down steps to use again, with `plan propose --procedure`.

        Any word may be a $parameter, and whoever takes a step usually is one.

        Args:
            name: What to call it.
            steps: A step, written as in `plan propose`: "$holder: hold press $button".
            goal: A condition that is true when it has worked.
            evidence: The id of an invariant that it is promoted from.
            area: The topic. By default that of the evidence, which has to be the same.
            allow_secret: Sign it even if it looks like a credential.
        """
        fields = read_steps(self._context, steps, goal, allow_parameters=True)
        writer = RecordWriter(self._context, allow_secret)
        return writer.add(records.ProcedureBody, name, fields, area, evidence)

    @operator_only
    def procedure_adopt(self, id: str, *, undo: bool = False) -> results.Procedure:
        """Let this node use a procedure that came from another.

        Args:
            id: The procedure, in exactly this version.
            undo: Make it inert again, and stop every performance of it.
        """
        return adopt_procedure(self._context, id, adopted=not undo)

    def procedures(
        self, *, area: str | None = None, limit: int = 50, all: bool = False
    ) -> results.Procedures:
        """List the latest procedures, with how often each has worked.

        Args:
            area: Only areas that match this pattern.
            limit: At most this many.
            all: No limit.
        """
        return queries.list_procedures(self._context, area, checked_limit(limit, all))

    def plan_propose(
        self,
        title: str,
        *,
        steps: Sequence[str] = (),
        goal: Sequence[str] = (),
        hypotheses: Sequence[str] = (),
        procedure: str | None = None,
        bind: Sequence[str] = (),
        revises: str | None = None,
        area: str | None = None,
        allow_secret: bool = False,
    ) -> results.Plan:
        """Propose a plan. It binds nobody, you included, until each consents.

        Read `briefing` first. A condition is `SUBJECT PREDICATE [not] [json] VALUE`. A step is
        `WHO: do ACTION...`, `WHO: hold ACTION...`, `WHO: release`, `WHO: wait CONDITION` or
        `WHO: handoff WHO`, with `=> CONDITION` after it for what it brings about. WHO is
        actor@node, an actor on this node, or self.

        Args:
            title: What the plan is for.
            steps: A step, such as "moss@lab: hold press red => red is down".
            goal: A condition of the world that it is judged by, such as "door state open".
            hypotheses: For an experiment, a rival and its prediction: "TEXT => CONDITION". The
                same text, or a full id, means the same hypothesis as before.
            procedure: The id of an adopted procedure, which supplies the steps and the goal.
            bind: NAME=VALUE, for one of the procedure's parameters.
            revises: The id of a plan of yours that this supersedes. No consent carries over.
            area: The topic. By default that of the procedure or the revised plan.
            allow_secret: Sign it even if it looks like a credential.
        """
        context, writer = self._context, RecordWriter(self._context, allow_secret)
        if bool(steps) == bool(procedure) or (goal and procedure) or (bind and not procedure):
            raise SaysoError(
                "usage", "give either steps and a goal, or a procedure and what to bind in it"
            )
        with context.projection.writing():
            area, _ = resolve_evidence(context, list(filter(None, (procedure, revises))), area)
            if procedure:
                fields = plans.expand_procedure(context, procedure, bind)
            else:
                fields = read_steps(context, steps, goal)
            fields["revises"] = revises and plans.own_plan_id(context, revises)
            return plans.propose(writer, title, fields, area, hypotheses)

    def plan_answer(
        self,
        id: str,
        answer: Literal["consent", "refuse"],
        *,
        reason: str | None = None,
        allow_secret: bool = False,
    ) -> results.Plan:
        """Consent to a plan or refuse it, for this actor alone.

        It replaces this actor's earlier answer, so refusing takes a consent back.

        Args:
            id: The plan, in exactly this version.
            answer: Whether you will take your steps.
            reason: Why, for the others to read.
            allow_secret: Sign it even if it looks like a credential.
        """
        if answer not in ("consent", "refuse"):
            raise SaysoError("bad-answer", "the answer is either consent or refuse")
        writer = RecordWriter(self._context, allow_secret)
        return plans.answer(writer, id, consent=answer == "consent", reason=reason)

    def plan_review(
        self,
        id: str,
        *,
        evidence: Sequence[str],
        note: str | None = None,
        allow_secret: bool = False,
    ) -> results.Plan:
        """Close a plan by citing what was seen. The evidence decides the outcome.

        It replaces this actor's earlier review. Episodes make the best evidence: a claim that is
        replaced later takes the review with it.

        Args:
            id: The plan.
            evidence: The id of an episode, observation or claim made since it was proposed.
            note: What else the team should know.
            allow_secret: Sign it even if it looks like a credential.
        """
        return plans.review(RecordWriter(self._context, allow_secret), id, evidence, note)

    def plans(
        self,
        id: str | None = None,
        *,
        open: bool = False,
        ended: timedelta | None = None,
        area: str | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> results.Plans:
        """List the latest plans, with their answers, warnings and outcomes.

        Args:
            id: Only this plan.
            open: Only those that are neither reviewed, refused nor superseded.
            ended: Only those that have ended within this time.
            area: Only areas that match this pattern.
            limit: At most this many.
            all: No limit.
        """
        if open and ended is not None:
            raise SaysoError("usage", "give either --open or --ended, not both")
        context, most = self._context, checked_limit(limit, all)
        since = None if ended is None else context.router.now() - times.span(ended)
        return queries.list_plans(context, area, most, prefix=id, only_open=open, ended_since=since)

    def perform(
        self, id: str, actions: Mapping[str, Action], *, sense: Sense | None = None
    ) -> results.Performance:
        """Start this actor's steps in a committed plan. Nothing runs until the first `tick`.

        Args:
            id: The plan.
            actions: All that a step may call, by name. Each is given the step's arguments as
                texts, and returns False if it has to be called again to finish. One that is held
                is called on every tick until it is released.
            sense: Given a subject and a predicate, returns their value as the host sees it now,
                or None to go by this node's beliefs. A `wait` asks it.
        """
        return RunningPerformance(self._context, id, actions, sense)
