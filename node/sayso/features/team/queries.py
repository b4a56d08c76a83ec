"""Reads across areas: the team's briefing, its part of `boot`, and the lists of records."""

import dataclasses
from collections import deque
from collections.abc import Iterable
from typing import TypeVar

from sayso.core.arguments import checked_limit
from sayso.core.context import Context
from sayso.features.team import results
from sayso.features.team.lookup import find_plan, own_address
from sayso.features.team.prompt import SMALLEST_BUDGET, briefing_text
from sayso.features.team.results import Goal, Invariant, OpenPlan
from sayso.features.team.rules.records import MechanismBody, ProcedureBody
from sayso.features.team.rules.state import PlanState
from sayso.features.team.store import TeamStore
from sayso.features.team.to_results import AreaView
from sayso_router.errors import SaysoError
from sayso_router.wire import names

_FAILURES_SHOWN = 5
_Item = TypeVar("_Item")


def briefing(context: Context, area: str | None, *, budget: int, limit: int) -> results.Briefing:
    if budget < SMALLEST_BUDGET:
        raise SaysoError("bad-budget", f"the budget has to be {SMALLEST_BUDGET} or more")
    most, me = checked_limit(limit, False), own_address(context)
    with context.projection.reading():
        views = _views(context, area)
        mine = _open_plans(views, me)
        result = results.Briefing(
            goals=[each for view in views for each in view.goals()],
            invariants=[each for view in views for each in view.invariants()],
            commitments=[view.plan(each) for view, each in mine if me in each.answers],
            awaiting=[view.plan(each) for view, each in mine if me not in each.answers],
            failed=[view.plan(each) for view in views for each in _latest_failures(view)],
            mechanisms=[
                v.mechanism(*each) for v in views for each in _last(v.state.of(MechanismBody), most)
            ],
            procedures=[
                v.procedure(*each) for v in views for each in _last(v.state.of(ProcedureBody), most)
            ],
            text="",
        )
    return dataclasses.replace(result, text=briefing_text(result, budget))


def agenda(context: Context) -> tuple[list[Goal], list[Invariant], list[OpenPlan]]:
    """What `boot` says of the team. It leaves out whatever would take reading every record."""
    with context.projection.reading():
        store, me = TeamStore(context), own_address(context)
        views = {each: AreaView(context, each, store.agenda(each)) for each in store.areas()}
        # A plan asks something of this actor, in whichever project it was made.
        here = [v for at, v in views.items() if not context.scope.hides(at)]
        return (
            [each for view in here for each in view.goals()],
            [each for view in here for each in view.invariants()],
            [view.open_plan(each, me) for view, each in _open_plans([*views.values()], me)],
        )


def list_episodes(
    context: Context, area: str | None, most: int | None, *, subject: str | None, place: str | None
) -> results.Episodes:
    with context.projection.reading():
        found = {
            record.pos: (view, (record, body, changed))
            for view in _views(context, area, episodes=True)
            for record, body, changed in view.state.history()
            if place in (None, body.place)
            if subject in (None, record.subject, *(seen.subject for seen in body.saw))
        }
        shown = [view.episode(*episode) for view, episode in _latest(found, most)]
    return results.Episodes(episodes=shown, total=len(found))


def list_mechanisms(
    context: Context, area: str | None, most: int | None, subject: str | None
) -> results.Mechanisms:
    with context.projection.reading():
        found = {
            record.pos: (view, record, body)
            for view in _views(context, area)
            for record, body in view.state.of(MechanismBody)
            if subject in (None, *(each.subject for each in (body.effect, *body.causes)))
        }
        shown = [view.mechanism(record, body) for view, record, body in _latest(found, most)]
    return results.Mechanisms(mechanisms=shown, total=len(found))


def list_procedures(context: Context, area: str | None, most: int | None) -> results.Procedures:
    with context.projection.reading():
        views = _views(context, area)
        found = {r.pos: (v, r, body) for v in views for r, body in v.state.of(ProcedureBody)}
        shown = [view.procedure(record, body) for view, record, body in _latest(found, most)]
    return results.Procedures(procedures=shown, total=len(found))


def list_plans(
    context: Context,
    area: str | None,
    most: int | None,
    *,
    prefix: str | None,
    only_open: bool,
    ended_since: int | None,
) -> results.Plans:
    def is_recent(view: AreaView, plan: PlanState) -> bool:
        return ended_since is None or any(e.time >= ended_since for e in view.state.endings(plan))

    with context.projection.reading():
        wanted = prefix and find_plan(context, prefix)[1].record.id
        found = {
            plan.record.pos: (view, plan)
            for view in _views(context, area)
            for plan in view.state.plans.values()
            if (not wanted or plan.record.id == wanted) and (plan.is_open or not only_open)
            if is_recent(view, plan)
        }
        shown = [view.plan(plan) for view, plan in _latest(found, most)]
    return results.Plans(plans=shown, total=len(found))


def _views(context: Context, pattern: str | None, *, episodes: bool = False) -> list[AreaView]:
    pattern, store = names.require("pattern", pattern or "*"), TeamStore(context)
    areas = (each for each in store.areas(episodes=episodes) if names.matches(pattern, each))
    return [AreaView(context, each, store.state(each, episodes=episodes)) for each in areas]


def _open_plans(views: list[AreaView], participant: str) -> list[tuple[AreaView, PlanState]]:
    plans = ((view, each) for view in views for each in view.state.plans.values())
    return [(view, p) for view, p in plans if p.is_open and participant in p.body.participants]


def _latest_failures(view: AreaView) -> list[PlanState]:
    return _last((p for p in view.state.plans.values() if p.outcome == "failed"), _FAILURES_SHOWN)


def _latest(by_position: dict[int, _Item], most: int | None) -> list[_Item]:
    return [by_position[each] for each in _last(sorted(by_position), most)]


def _last(items: Iterable[_Item], most: int | None) -> list[_Item]:
    return list(deque(items, maxlen=most))
