"""Proposes, answers and reviews plans."""

import re
from collections.abc import Sequence
from typing import Any

from sayso.common.quoting import short
from sayso.core.arguments import as_list
from sayso.core.context import Context
from sayso.features.team import lookup
from sayso.features.team.lookup import address_label, find_plan, find_record, own_address
from sayso.features.team.results import Plan
from sayso.features.team.rules import notation, records, steps
from sayso.features.team.store import TeamStore
from sayso.features.team.to_results import AreaView
from sayso.features.team.writer import RecordWriter, require_facts
from sayso_router.errors import SaysoError
from sayso_router.wire.bodies import Content


def propose(
    writer: RecordWriter, title: str, fields: Content, area: str, hypotheses: Sequence[str]
) -> Plan:
    """Call it inside a write transaction."""
    fields = {**fields, "predictions": _predictions(writer, area, hypotheses)}
    return _result(writer.context, writer.write(records.PlanBody, title, fields, area))


def answer(writer: RecordWriter, prefix: str, *, consent: bool, reason: str | None) -> Plan:
    context, me = writer.context, own_address(writer.context)
    with context.projection.writing():
        area, plan = find_plan(context, prefix)
        if me not in plan.body.participants:
            raise SaysoError(
                "not-a-participant",
                f"{address_label(context, me)} has no step in that plan,"
                " and nobody answers for another",
            )
        if plan.status == "superseded" or plan.outcome:
            state = "reviewed" if plan.outcome else "superseded"
            raise SaysoError("closed", f"that plan has been {state}: see `sayso plans`")
        fields = {"consent": consent, "reason": reason}
        writer.write(records.AnswerBody, plan.record.id, fields, area)
        return _result(context, plan.record.id)


def review(writer: RecordWriter, prefix: str, evidence: Sequence[str], note: str | None) -> Plan:
    context = writer.context
    with context.projection.writing():
        area, plan = find_plan(context, prefix)
        if own_address(context) not in (plan.record.author, *plan.body.participants):
            raise SaysoError(
                "not-a-participant", "only a plan's proposer and participants review it"
            )
        if plan.status != "committed":
            raise SaysoError(
                "not-committed", f"that plan is {plan.status}, so there is nothing to review"
            )
        _, cited = lookup.resolve_evidence(context, evidence, area)
        require_facts(context, area, cited)
        for entry in context.router.journal.entries_for(map(bytes.fromhex, cited)):
            if entry.pos < plan.record.pos:  # Not by time, so that nobody's clock is trusted.
                raise SaysoError(
                    "stale-evidence",
                    f"{short(entry.id)} was known before the plan was: look again, and cite that",
                )
        writer.write(records.ReviewBody, plan.record.id, {"note": note}, area, cited)
        return _result(context, plan.record.id)


def own_plan_id(context: Context, prefix: str) -> str:
    _, record, _ = find_record(context, prefix, records.PlanBody)
    if record.author != own_address(context):
        raise SaysoError(
            "not-yours",
            f"only {address_label(context, record.author)} can revise that plan:"
            " refuse it, and propose yours",
        )
    return record.id


def require_adopted(context: Context, prefix: str) -> tuple[str, records.ProcedureBody]:
    """TEAM-16. Returns the procedure's full id, and its body."""
    _, record, procedure = find_record(context, prefix, records.ProcedureBody)
    if not TeamStore(context).is_adopted(record):
        raise SaysoError(
            "not-adopted",
            "that procedure is inert here until the operator has read it and run"
            f" `sayso procedure adopt {short(record.id)}`",
        )
    return record.id, procedure


def expand_procedure(context: Context, prefix: str, bind: Sequence[str]) -> dict[str, Any]:
    """The fields of a plan that follows a procedure. `bind` has a NAME=VALUE for each parameter."""
    procedure_id, procedure = require_adopted(context, prefix)
    wanted, pairs = steps.parameters(procedure.steps, procedure.goal), as_list(bind)
    given = {name.removeprefix("$"): v for name, _, v in (p.partition("=") for p in pairs)}
    if sorted(given) != sorted(wanted) or len(given) < len(pairs) or not all(given.values()):
        listed = ", ".join(map(repr, wanted)) or "none"
        raise SaysoError(
            "bad-binding", f"bind each of its parameters once, as NAME=VALUE. It has: {listed}"
        )
    roles = {each.who for each in procedure.steps}
    bindings = {
        name: lookup.participant_address(context, value) if f"${name}" in roles else value
        for name, value in given.items()
    }
    bound, goal = steps.bind(procedure.steps, procedure.goal, bindings)
    return {
        "steps": [each.content() for each in bound],
        "goal": [each.content() for each in goal],
        "procedure": procedure_id,
        "bindings": bindings,
    }


def _predictions(writer: RecordWriter, area: str, texts: Sequence[str]) -> list[Content]:
    """Reads each `HYPOTHESIS => CONDITION`, and records the hypotheses that are new."""
    context, kind = writer.context, records.HypothesisBody
    ids = {each.subject: each.id for each, _ in TeamStore(context).state(area).of(kind)}
    predicted: dict[str, list[Content]] = {}
    for text, conditions in map(notation.read_prediction, as_list(texts)):
        if re.fullmatch("[0-9a-f]{64}", text):
            lookup.resolve_evidence(context, [text], area)  # Refuses one from another area.
            ids[text] = find_record(context, text, kind)[1].id
        elif text not in ids:
            ids[text] = writer.write(kind, text, {}, area)
        predicted.setdefault(ids[text], []).extend(each.content() for each in conditions)
    return [{"hypothesis": key, "predicts": said} for key, said in predicted.items()]


def _result(context: Context, plan_id: str) -> Plan:
    context.projection.catch_up()
    area, plan = find_plan(context, plan_id)
    return AreaView(context, area).plan(plan)
