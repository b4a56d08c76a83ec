"""Finds and lists plans, and builds their parts."""

import re
from collections.abc import Sequence
from typing import Any

from sayso.core.arguments import checked_limit
from sayso.core.context import Context
from sayso.features.team.results import Plan, Plans
from sayso.features.team.rules import notation, records
from sayso.features.team.rules.board import Standing
from sayso.features.team.rules.steps import bind as bind_steps
from sayso.features.team.rules.steps import parameters
from sayso.features.team.to_results import (
    address_label,
    area_state,
    own_address,
    plan_results,
    states_in,
    team_store,
)
from sayso.features.team.writer import (
    find_record,
    participant_address,
    resolve_evidence,
    write_record,
)
from sayso_router.errors import SaysoError


def list_plans(
    context: Context, id: str | None, open: bool, area: str | None, limit: int, all: bool
) -> Plans:
    most = checked_limit(limit, all)
    with context.projection.reading():
        wanted = id and find_plan(context, id)[1].record.id
        boards = states_in(context, area)
        found = {
            key: each.record.order
            for _, board in boards
            for key, each in board.plans.items()
            if (not wanted or key == wanted) and (each.is_open or not open)
        }
        latest = set(sorted(found, key=found.__getitem__)[-(most or 0) :])
        shown = [
            view
            for at, board in boards
            for view in plan_results(
                context, at, board, [each for key, each in board.plans.items() if key in latest]
            )
        ]
    return Plans(plans=sorted(shown, key=lambda each: found[each.id]), total=len(found))


def find_plan(context: Context, prefix: str) -> tuple[str, Standing]:
    area, record, _ = find_record(context, prefix, records.Plan)
    return area, area_state(context, area).plans[record.id]


def current_plan(context: Context, plan_id: str) -> Plan:
    context.projection.catch_up()
    area, standing = find_plan(context, plan_id)
    return plan_results(context, area, area_state(context, area), [standing])[0]


def own_plan(context: Context, prefix: str) -> str:
    _, record, _ = find_record(context, prefix, records.Plan)
    if record.who != own_address(context):
        raise SaysoError(
            "not-yours",
            f"only {address_label(context, record.who)} can revise that plan:"
            " refuse it, and propose yours",
        )
    return record.id


def require_adopted(context: Context, prefix: str) -> tuple[records.Record, records.Procedure]:
    _, record, procedure = find_record(context, prefix, records.Procedure)
    if not team_store(context).is_adopted(record):  # TEAM-16
        raise SaysoError(
            "not-adopted",
            "that procedure is inert here until the operator has read it and run"
            f" `sayso procedure adopt {record.id[:12]}`",
        )
    return record, procedure


def expand_procedure(context: Context, prefix: str, pairs: Sequence[str]) -> dict[str, Any]:
    record, procedure = require_adopted(context, prefix)
    wanted = parameters(procedure.steps, procedure.goal)
    given = {name.removeprefix("$"): v for name, _, v in (p.partition("=") for p in pairs)}
    if sorted(given) != sorted(wanted) or len(given) < len(pairs) or not all(given.values()):
        listed = ", ".join(map(repr, wanted)) or "none"
        raise SaysoError(
            "bad-binding", f"bind each of its parameters once, as NAME=VALUE. It has: {listed}"
        )
    roles = {each.who for each in procedure.steps}
    bindings = {
        name: participant_address(context, value) if f"${name}" in roles else value
        for name, value in given.items()
    }
    steps, goal = bind_steps(procedure.steps, procedure.goal, bindings)
    return {
        "steps": [each.content() for each in steps],
        "goal": [each.content() for each in goal],
        "procedure": record.id,
        "bindings": bindings,
    }


def predictions(context: Context, area: str, texts: Sequence[str], allow_secret: bool) -> list[Any]:
    known = {each.subject: each.id for each, _ in area_state(context, area).of(records.Hypothesis)}
    predicted: dict[str, list[Any]] = {}
    for text, conditions in map(notation.read_prediction, texts):
        if re.fullmatch("[0-9a-f]{64}", text):
            resolve_evidence(context, [text], area)
            known[text] = find_record(context, text, records.Hypothesis)[1].id
        elif text not in known:
            known[text] = write_record(
                context, area, "hypothesis", text, {}, allow_secret=allow_secret
            )
        predicted.setdefault(known[text], []).extend(each.content() for each in conditions)
    return [{"hypothesis": key, "predicts": said} for key, said in predicted.items()]


def refuse_older_evidence(context: Context, cited: Sequence[str], plan: records.Record) -> None:
    """By this node's own journal, so that nobody's clock is trusted."""
    for entry in context.router.journal.entries_for(map(bytes.fromhex, cited)):
        if entry.pos < plan.order:
            raise SaysoError(
                "stale-evidence",
                f"{entry.id.hex()[:12]} was known before the plan was: look again, and cite that",
            )
