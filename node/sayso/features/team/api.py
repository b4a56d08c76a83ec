"""The methods of `Node` for team memory and plans."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

from sayso.core.arguments import as_list, checked_limit
from sayso.core.base import NodeBase, operator_only
from sayso.features.team.agenda import briefing, list_episodes
from sayso.features.team.performance import RunningPerformance, Sense, performable
from sayso.features.team.plans import (
    current_plan,
    expand_procedure,
    find_plan,
    list_plans,
    own_plan,
    predictions,
    refuse_older_evidence,
)
from sayso.features.team.results import (
    Briefing,
    Episodes,
    Mechanisms,
    Performance,
    Plan,
    Plans,
    Procedure,
    Procedures,
    Recorded,
)
from sayso.features.team.rules import notation, records
from sayso.features.team.rules.interpreter import Action, Interpreter
from sayso.features.team.store import ADOPTION
from sayso.features.team.to_results import (
    address_label,
    mechanism_result,
    own_address,
    procedure_result,
    states_in,
)
from sayso.features.team.writer import (
    condition_contents,
    find_record,
    own_records,
    participant_address,
    promoted_from,
    recorded,
    require_facts,
    resolve_evidence,
    write_record,
)
from sayso.projection.config import CONFIG_AREA
from sayso_router.errors import SaysoError


class Team(NodeBase):
    def briefing(self, *, area: str | None = None, budget: int = 6000, limit: int = 50) -> Briefing:
        """Show the goals, invariants, commitments and know-how to plan by.

        Only what this node has accepted is in it.

        Args:
            area: Only areas that match this pattern.
            budget: The most characters that its text may have.
            limit: At most this many mechanisms, and as many procedures, from each area.
        """
        return briefing(self._context, area, budget, limit)

    def episode(
        self,
        action: str,
        *,
        saw: Sequence[str],
        about: str | None = None,
        place: str | None = None,
        area: str | None = None,
        allow_secret: bool = False,
    ) -> Recorded:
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
        context = self._context
        area, seen = context.area(area), condition_contents(saw)
        if not seen:
            raise SaysoError("bad-episode", "say what followed: give a condition that was seen")
        fields = {"action": action, "place": place, "saw": seen}
        with context.projection.writing():
            subject = about or seen[0]["subject"]
            made = write_record(
                context, area, "episode", subject, fields, allow_secret=allow_secret
            )
            return recorded(context, area, made)

    def episodes(
        self,
        subject: str | None = None,
        *,
        place: str | None = None,
        area: str | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> Episodes:
        """List the latest episodes, oldest first, with what changed in each.

        Args:
            subject: Only those that are about this, or saw it.
            place: Only those that happened here.
            area: Only areas that match this pattern.
            limit: At most this many.
            all: No limit.
        """
        return list_episodes(self._context, subject, place, area, limit, all)

    def mechanism(
        self,
        effect: str,
        mode: Literal["while", "after"],
        causes: Sequence[str],
        *,
        evidence: Sequence[str],
        area: str | None = None,
        allow_secret: bool = False,
    ) -> Recorded:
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
        context = self._context
        made, *others = condition_contents([effect])
        if others:
            raise SaysoError("bad-mechanism", "a mechanism has one effect: record one for each")
        fields = {"effect": made, "mode": mode, "causes": condition_contents(causes)}
        with context.projection.writing():
            area, cited = resolve_evidence(context, evidence, area)
            require_facts(context, area, cited)
            written = write_record(
                context,
                area,
                "mechanism",
                made["subject"],
                fields,
                cited,
                allow_secret=allow_secret,
            )
            return recorded(context, area, written)

    def mechanisms(
        self,
        subject: str | None = None,
        *,
        area: str | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> Mechanisms:
        """List the latest mechanisms, with the episodes for and against each.

        Args:
            subject: Only those with this subject in their effect or causes.
            area: Only areas that match this pattern.
            limit: At most this many.
            all: No limit.
        """
        context = self._context
        most = checked_limit(limit, all)
        with context.projection.reading():
            found = [
                (at, record, each)
                for at, board in states_in(context, area)
                for record, each in board.of(records.Mechanism)
                if subject in (None, *(c.subject for c in (each.effect, *each.causes)))
            ]
            found.sort(key=lambda row: row[1].order)
            shown = [mechanism_result(context, *row) for row in found[-(most or 0) :]]
        return Mechanisms(mechanisms=shown, total=len(found))

    def goal(
        self,
        text: str,
        *,
        until: Sequence[str] = (),
        area: str | None = None,
        allow_secret: bool = False,
    ) -> Recorded:
        """Say what this actor is working towards, in place of its earlier goal.

        Args:
            text: The goal.
            until: A condition of its being reached. It ends when all are believed.
            area: The topic, which decides who gets it and whose trust applies.
            allow_secret: Sign it even if it looks like a credential.
        """
        context = self._context
        area, fields = context.area(area), {"until": condition_contents(until)}
        with context.projection.writing():
            earlier = own_records(context, area, records.Goal)
            written = write_record(
                context, area, "goal", text, fields, replaces=earlier, allow_secret=allow_secret
            )
            return recorded(context, area, written)

    def invariant(
        self,
        name: str,
        *,
        keep: Sequence[str],
        until: Sequence[str] = (),
        evidence: Sequence[str] = (),
        area: str | None = None,
        allow_secret: bool = False,
    ) -> Recorded:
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
        context = self._context
        fields = {"keep": condition_contents(keep), "until": condition_contents(until)}
        with context.projection.writing():
            area, cited = promoted_from(context, evidence, records.Invariant, area)
            earlier = own_records(context, area, records.Invariant, name)
            written = write_record(
                context, area, "invariant", name, fields, cited, earlier, allow_secret=allow_secret
            )
            return recorded(context, area, written)

    def procedure_add(
        self,
        name: str,
        *,
        steps: Sequence[str],
        goal: Sequence[str],
        evidence: Sequence[str] = (),
        area: str | None = None,
        allow_secret: bool = False,
    ) -> Recorded:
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
        context = self._context

        def resolve(who: str) -> str:
            return who if who.startswith("$") else participant_address(context, who)

        with context.projection.writing():
            listed = [notation.read_step(each, resolve).content() for each in as_list(steps)]
            area, cited = promoted_from(context, evidence, records.Procedure, area)
            fields = {"steps": listed, "goal": condition_contents(goal)}
            written = write_record(
                context, area, "procedure", name, fields, cited, allow_secret=allow_secret
            )
            return recorded(context, area, written)

    @operator_only
    def procedure_adopt(self, id: str, *, undo: bool = False) -> Procedure:
        """Let this node use a procedure that came from another.

        Args:
            id: The procedure, in exactly this version.
            undo: Make it inert again, and stop every performance of it.
        """
        context = self._context
        heading = context.heading(ADOPTION, CONFIG_AREA)
        with context.projection.writing():
            at, record, procedure = find_record(context, id, records.Procedure)
            context.router.emit(heading, {"procedure": record.id, "adopted": not undo})
            context.projection.catch_up()
            return procedure_result(context, at, record, procedure)

    def procedures(
        self, *, area: str | None = None, limit: int = 50, all: bool = False
    ) -> Procedures:
        """List the latest procedures, with how often each has worked.

        Args:
            area: Only areas that match this pattern.
            limit: At most this many.
            all: No limit.
        """
        context = self._context
        most = checked_limit(limit, all)
        with context.projection.reading():
            found = [
                (at, record, each)
                for at, board in states_in(context, area)
                for record, each in board.of(records.Procedure)
            ]
            found.sort(key=lambda row: row[1].order)
            shown = [procedure_result(context, *row) for row in found[-(most or 0) :]]
        return Procedures(procedures=shown, total=len(found))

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
    ) -> Plan:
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
        context = self._context
        if bool(steps) == bool(procedure) or (goal and procedure) or (bind and not procedure):
            raise SaysoError(
                "usage", "give either steps and a goal, or a procedure and what to bind in it"
            )
        with context.projection.writing():
            area, _ = resolve_evidence(
                context, [each for each in (procedure, revises) if each], area
            )
            fields: dict[str, Any]
            if procedure:
                fields = expand_procedure(context, procedure, as_list(bind))
            else:
                read = (
                    notation.read_step(s, partial(participant_address, context))
                    for s in as_list(steps)
                )
                fields = {
                    "steps": [each.content() for each in read],
                    "goal": condition_contents(goal),
                }
            fields["revises"] = revises and own_plan(context, revises)
            fields["predictions"] = predictions(context, area, as_list(hypotheses), allow_secret)
            written = write_record(context, area, "plan", title, fields, allow_secret=allow_secret)
            return current_plan(context, written)

    def plan_answer(
        self,
        id: str,
        answer: Literal["consent", "refuse"],
        *,
        reason: str | None = None,
        allow_secret: bool = False,
    ) -> Plan:
        """Consent to a plan or refuse it, for this actor alone.

        It replaces this actor's earlier answer, so refusing takes a consent back.

        Args:
            id: The plan, in exactly this version.
            answer: Whether you will take your steps.
            reason: Why, for the others to read.
            allow_secret: Sign it even if it looks like a credential.
        """
        context = self._context
        if answer not in ("consent", "refuse"):
            raise SaysoError("bad-answer", "the answer is either consent or refuse")
        with context.projection.writing():
            area, standing = find_plan(context, id)
            plan_id = standing.record.id
            if own_address(context) not in standing.plan.participants:
                raise SaysoError(
                    "not-a-participant",
                    f"{address_label(context, own_address(context))} has no step in that plan,"
                    " and nobody answers for another",
                )
            if standing.status == "superseded" or standing.outcome:
                state = "reviewed" if standing.outcome else "superseded"
                raise SaysoError("closed", f"that plan has been {state}: see `sayso plans`")
            fields = {"consent": answer == "consent", "reason": reason}
            earlier = own_records(context, area, records.Answer, plan_id)
            write_record(
                context,
                area,
                "answer",
                plan_id,
                fields,
                replaces=earlier,
                allow_secret=allow_secret,
            )
            return current_plan(context, plan_id)

    def plan_review(
        self,
        id: str,
        *,
        evidence: Sequence[str],
        note: str | None = None,
        allow_secret: bool = False,
    ) -> Plan:
        """Close a plan by citing what was seen. The evidence decides the outcome.

        It replaces this actor's earlier review. Episodes make the best evidence: a claim that is
        replaced later takes the review with it.

        Args:
            id: The plan.
            evidence: The id of an episode, observation or claim made since it was proposed.
            note: What else the team should know.
            allow_secret: Sign it even if it looks like a credential.
        """
        context = self._context
        with context.projection.writing():
            area, standing = find_plan(context, id)
            plan_id = standing.record.id
            if own_address(context) not in (standing.record.who, *standing.plan.participants):
                raise SaysoError(
                    "not-a-participant", "only a plan's proposer and participants review it"
                )
            if standing.status != "committed":
                raise SaysoError(
                    "not-committed",
                    f"that plan is {standing.status}, so there is nothing to review",
                )
            _, cited = resolve_evidence(context, evidence, area)
            require_facts(context, area, cited)
            refuse_older_evidence(context, cited, standing.record)
            earlier = own_records(context, area, records.Review, plan_id)
            write_record(
                context,
                area,
                "review",
                plan_id,
                {"note": note},
                cited,
                earlier,
                allow_secret=allow_secret,
            )
            return current_plan(context, plan_id)

    def plans(
        self,
        id: str | None = None,
        *,
        open: bool = False,
        area: str | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> Plans:
        """List the latest plans, with their answers, warnings and outcomes.

        Args:
            id: Only this plan.
            open: Only those that are neither reviewed, refused nor superseded.
            area: Only areas that match this pattern.
            limit: At most this many.
            all: No limit.
        """
        return list_plans(self._context, id, open, area, limit, all)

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
        context = self._context
        with context.projection.reading():
            area, standing = performable(context, id)
        interpreter = Interpreter(standing.plan.steps, own_address(context), actions)
        return RunningPerformance(context, area, standing.record.id, interpreter, sense)
