"""Turns the team's records into results, with nicknames for ids."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sayso.common import times
from sayso.common.quoting import quoted
from sayso.core.context import Context
from sayso.core.to_results import beliefs_on
from sayso.features.team import results
from sayso.features.team.rules import foresight, notation, records, steps
from sayso.features.team.rules.board import Board, Standing
from sayso.features.team.rules.conditions import Condition, Conditions, truth
from sayso.features.team.rules.foresight import Flags
from sayso.features.team.rules.records import Record
from sayso.features.team.store import Store
from sayso.rules.claims import Author, value_text
from sayso_router.wire import names

_UNFLAGGED = Flags([], [], [])


def condition_texts(conditions: Conditions) -> list[str]:
    return [notation.write_conditions((each,)) for each in conditions]


def own_address(context: Context) -> str:
    return steps.address(Author(context.router.node, context.actor))


def team_store(context: Context) -> Store:
    return Store(context.router, context.projection)


def area_state(context: Context, area: str) -> Board:
    return team_store(context).board(area)


def states_in(
    context: Context, pattern: str | None, *, episodes: bool = False
) -> list[tuple[str, Board]]:
    pattern, team = names.require("pattern", pattern or "*"), team_store(context)
    areas = (each for each in team.areas(episodes=episodes) if names.matches(pattern, each))
    return [(each, team.board(each, episodes=episodes)) for each in areas]


def truth_of(context: Context, area: str, conditions: Conditions) -> bool | None:
    held = [
        Condition(subject, predicate, value_text(each.value), many=each.many)
        for subject, predicate in {each[:2] for each in conditions}
        for each in beliefs_on(context, subject, predicate, area)
        if each.status == "believed"
    ]
    return truth(conditions, held)


def believes(context: Context, area: str, conditions: Conditions) -> bool:
    return truth_of(context, area, conditions) is True


def plan_flags(context: Context, area: str, board: Board) -> dict[str, Flags]:
    return foresight.flags(board, partial(believes, context, area))


def address_label(context: Context, address: str) -> str:
    """A procedure may hold any text where a plan holds an address."""
    return (
        context.names.label(*steps.author_at(address)) if records.is_address(address) else address
    )


def record_fields(context: Context, area: str, record: Record) -> dict[str, Any]:
    return {
        "id": record.id,
        "area": area,
        "author": address_label(context, record.who),
        "time": times.moment(record.time),
        "evidence": list(record.sources),
    }


def mechanism_result(
    context: Context, area: str, record: Record, mechanism: records.Mechanism
) -> results.Mechanism:
    confirmed, contradicted = team_store(context).board(area, episodes=True).tally(mechanism)
    return results.Mechanism(
        **record_fields(context, area, record),
        effect=notation.write_conditions((mechanism.effect,)),
        mode=mechanism.mode,
        causes=condition_texts(mechanism.causes),
        confirmed=confirmed,
        contradicted=contradicted,
    )


def invariant_result(
    context: Context, area: str, record: Record, invariant: records.Invariant
) -> results.Invariant:
    return results.Invariant(
        **record_fields(context, area, record),
        name=record.subject,
        owner=address_label(context, record.who),
        keep=condition_texts(invariant.keep),
        until=condition_texts(invariant.until),
        holds=truth_of(context, area, invariant.keep),
    )


def procedure_result(
    context: Context, area: str, record: Record, procedure: records.Procedure
) -> results.Procedure:
    successes, failures = area_state(context, area).track_record(record.id)
    return results.Procedure(
        **record_fields(context, area, record),
        name=record.subject,
        steps=_step_texts(context, procedure.steps),
        goal=condition_texts(procedure.goal),
        parameters=steps.parameters(procedure.steps, procedure.goal),
        adopted=team_store(context).is_adopted(record),
        successes=successes,
        failures=failures,
        proven="repeatedly" if successes > 1 else "once" if successes else "never",
    )


def plan_results(
    context: Context, area: str, board: Board, shown: Sequence[Standing]
) -> list[results.Plan]:
    flags = plan_flags(context, area, board) if any(each.is_open for each in shown) else {}
    return [
        _plan_result(context, area, board, each, flags.get(each.record.id, _UNFLAGGED))
        for each in shown
    ]


def _step_texts(context: Context, listed: Sequence[steps.Step]) -> list[str]:
    labels = {who: address_label(context, who) for who in {each.who for each in listed}}
    return [notation.write_step(each, labels.__getitem__) for each in listed]


def _plan_result(
    context: Context, area: str, board: Board, standing: Standing, flags: Flags
) -> results.Plan:
    plan = standing.plan
    breaks = [
        invariant_result(context, area, record, each)
        for record, each in board.of(records.Invariant)
        if record.id in flags.breaks
    ]
    deadlocked = [address_label(context, each) for each in flags.deadlocked]
    warnings = [
        *(
            f"It would break {quoted(each.name)}, an invariant of {quoted(each.owner)}."
            for each in breaks
        ),
        *(f"It has the steps of plan {each[:12]}, which failed." for each in flags.repeats),
        *(f"{quoted(who)} would wait on someone who waits in turn." for who in deadlocked),
    ]
    return results.Plan(
        **record_fields(context, area, standing.record),
        title=standing.record.subject,
        status=standing.status,
        outcome=standing.outcome,
        open=standing.is_open,
        goal=condition_texts(plan.goal),
        steps=_step_texts(context, plan.steps),
        participants=[
            _participant(context, who, standing.answers.get(who)) for who in plan.participants
        ],
        hypotheses=[
            results.Hypothesis(
                id=key,
                text=board.records[key].subject if board.get(key, records.Hypothesis) else None,
                predicts=condition_texts(predicts),
                finding=standing.findings[key],
                status=board.findings.get(key, "open"),
            )
            for key, predicts in plan.predictions.items()
        ],
        reviews=[
            results.Review(**record_fields(context, area, each), note=each.body.note)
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


def _participant(context: Context, who: str, answer: records.Answer | None) -> results.Participant:
    author = steps.author_at(who)
    return results.Participant(
        who=context.names.label(*author),
        node=names.node_text(author.node),
        actor=author.actor,
        answer=None if answer is None else "consent" if answer.consent else "refuse",
        reason=answer.reason if answer else None,
    )
