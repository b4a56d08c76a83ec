"""Gathers what an agent plans by: goals, invariants, commitments and episodes."""

import dataclasses
from functools import partial

from sayso.core.arguments import checked_limit
from sayso.core.context import Context
from sayso.features.team.prompt import SMALLEST_BUDGET, write
from sayso.features.team.results import (
    Briefing,
    Episode,
    Episodes,
    Goal,
    Invariant,
    Mechanism,
    OpenPlan,
    Plan,
    Procedure,
)
from sayso.features.team.rules import foresight, records
from sayso.features.team.rules.board import Board, Standing
from sayso.features.team.to_results import (
    believes,
    condition_texts,
    invariant_result,
    mechanism_result,
    own_address,
    plan_results,
    procedure_result,
    record_fields,
    states_in,
    team_store,
)
from sayso_router.errors import SaysoError

_FAILURES_SHOWN = 5


def briefing(context: Context, area: str | None, budget: int, limit: int) -> Briefing:
    if budget < SMALLEST_BUDGET:
        raise SaysoError("bad-budget", f"the budget has to be {SMALLEST_BUDGET} or more")
    most = checked_limit(limit, False) or 0
    goals: list[Goal] = []
    invariants: list[Invariant] = []
    mechanisms: list[Mechanism] = []
    procedures: list[Procedure] = []
    commitments: list[Plan] = []
    awaiting: list[Plan] = []
    failed: list[Plan] = []
    with context.projection.reading():
        for at, board in states_in(context, area):
            goals += _goals(context, at, board)
            invariants += _invariants(context, at, board)
            for row in [*board.of(records.Mechanism)][-most:]:
                mechanisms.append(mechanism_result(context, at, *row))
            for record, procedure in [*board.of(records.Procedure)][-most:]:
                procedures.append(procedure_result(context, at, record, procedure))
            mine = _my_plans(context, board)
            for standing, view in zip(mine, plan_results(context, at, board, mine), strict=True):
                (commitments if own_address(context) in standing.answers else awaiting).append(view)
            lost = [each for each in board.plans.values() if each.outcome == "failed"]
            failed += plan_results(context, at, board, lost[-_FAILURES_SHOWN:])
    told = Briefing(
        goals=goals,
        invariants=invariants,
        commitments=commitments,
        awaiting=awaiting,
        failed=failed,
        mechanisms=mechanisms,
        procedures=procedures,
        text="",
    )
    return dataclasses.replace(told, text=write(told, budget))


def agenda(context: Context) -> tuple[list[Goal], list[Invariant], list[OpenPlan]]:
    """What `boot` tells of the team. It leaves out all that needs the whole past."""
    goals: list[Goal] = []
    invariants: list[Invariant] = []
    plans: list[OpenPlan] = []
    with context.projection.reading():
        team = team_store(context)
        for at in team.areas():
            board = team.agenda(at)
            goals += _goals(context, at, board)
            invariants += _invariants(context, at, board)
            plans += [
                OpenPlan(
                    **record_fields(context, at, each.record),
                    title=each.record.subject,
                    status="committed" if each.status == "committed" else "proposed",
                    consented=own_address(context) in each.answers,
                )
                for each in _my_plans(context, board)
            ]
    return goals, invariants, plans


def list_episodes(
    context: Context,
    subject: str | None,
    place: str | None,
    area: str | None,
    limit: int,
    all: bool,
) -> Episodes:
    most = checked_limit(limit, all)
    with context.projection.reading():
        found = [
            (at, record, each, changed)
            for at, board in states_in(context, area, episodes=True)
            for record, each, changed in board.history()
            if place in (None, each.place)
            if subject in (None, record.subject, *(seen.subject for seen in each.saw))
        ]
        found.sort(key=lambda row: row[1].order)
        shown = [
            Episode(
                **record_fields(context, at, record),
                subject=record.subject,
                action=each.action,
                place=each.place,
                saw=condition_texts(each.saw),
                changed=condition_texts(changed),
            )
            for at, record, each, changed in found[-(most or 0) :]
        ]
    return Episodes(episodes=shown, total=len(found))


def _goals(context: Context, area: str, board: Board) -> list[Goal]:
    return [
        Goal(
            **record_fields(context, area, record),
            text=record.subject,
            until=condition_texts(each.until),
        )
        for record, each in board.of(records.Goal)
        if not (each.until and believes(context, area, each.until))
    ]


def _invariants(context: Context, area: str, board: Board) -> list[Invariant]:
    held = foresight.in_force(board, partial(believes, context, area))
    return [invariant_result(context, area, *each) for each in held]


def _my_plans(context: Context, board: Board) -> list[Standing]:
    me = own_address(context)
    return [p for p in board.plans.values() if p.is_open and me in p.plan.participants]
