"""Flags open plans that break an invariant, repeat a failure or deadlock. A flag only warns."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sayso.features.team.rules.conditions import Condition, Conditions
from sayso.features.team.rules.records import InvariantBody, MechanismBody, PlanBody, TeamRecord
from sayso.features.team.rules.state import PlanState, TeamState
from sayso.features.team.rules.steps import Step, awaited_handoffs

# Whether the node believes that all of some conditions are met.
Believes = Callable[[Conditions], bool]
_Lane = tuple[str, str]  # A plan's id, and one of its participants.


class Flags(NamedTuple):
    breaks: list[str]
    repeats: list[str]
    deadlocked: list[str]


NO_FLAGS = Flags([], [], [])


def in_force(team: TeamState, believes: Believes) -> list[tuple[TeamRecord, InvariantBody]]:
    invariants = team.of(InvariantBody)
    return [(r, each) for r, each in invariants if not (each.until and believes(each.until))]


def plan_flags(team: TeamState, believes: Believes) -> dict[str, Flags]:
    """The flags of every open plan, by its id."""
    open_plans = [each for each in team.plans.values() if each.is_open]
    if not open_plans:
        return {}
    mechanisms = [each for _, each in team.of(MechanismBody)]
    invariants = [
        (record.id, _needs(each.keep, mechanisms), each.until)
        for record, each in in_force(team, believes)
    ]
    failed: dict[tuple[Step, ...], list[str]] = {}
    for key, each in team.plans.items():
        if each.outcome == "failed":
            failed.setdefault(each.body.steps, []).append(key)
    stuck = _deadlocked(team, open_plans, believes)
    found = {}
    for record, plan, *_ in open_plans:
        stages = list(_simulate(plan, mechanisms)) if invariants else []
        found[record.id] = Flags(
            [key for key, needs, until in invariants if _breaks(stages, needs, until)],
            failed.get(plan.steps, []),  # TEAM-13
            [who for who in plan.participants if (record.id, who) in stuck],
        )
    return found


def _entailed(wanted: Conditions, state: set[Condition]) -> bool:
    return all(any(known.entails(each) for known in state) for each in wanted)


def _needs(keep: Conditions, mechanisms: Sequence[MechanismBody]) -> set[Condition]:
    """What has to stay true: `keep`, and the causes of each `while` mechanism behind it."""
    needs = set(keep)
    while more := {
        cause
        for each in mechanisms
        if each.mode == "while" and each.effect in needs
        for cause in each.causes
        if cause not in needs
    }:
        needs |= more
    return needs


def _simulate(
    plan: PlanBody, mechanisms: Sequence[MechanismBody]
) -> Iterator[tuple[Conditions, set[Condition]]]:
    """For each step and then the goal: what it waits for, and all that is then brought about."""
    made: set[Condition] = set()
    for until, makes in [*((each.until, each.makes) for each in plan.steps), ((), plan.goal)]:
        made = {old for old in made if not any(new.contradicts(old) for new in makes)} | {*makes}
        state = set(made)
        while more := {
            each.effect
            for each in mechanisms
            if each.effect not in state and _entailed(each.causes, state)
        }:
            state |= more
        yield until, state


def _breaks(
    stages: Sequence[tuple[Conditions, set[Condition]]], needs: set[Condition], until: Conditions
) -> bool:
    """TEAM-12."""
    for awaited, state in stages:
        if until and _entailed(until, state | {*awaited}):
            return False
        if any(made.contradicts(each) for made in state for each in needs):
            return True
    return False


def _deadlocked(team: TeamState, open_plans: Sequence[PlanState], believes: Believes) -> set[_Lane]:
    """TEAM-14: advances every lane as far as it can go, then finds those that wait in a cycle."""
    steps = {each.record.id: each.body.steps for each in open_plans}
    remaining = {
        (key, who): [at for at, step in enumerate(steps[key]) if step.who == who]
        for key in steps
        for who in team.plans[key].body.participants
    }
    for key in steps:
        for at in team.handoffs(key):  # A lane has passed all steps up to its last handoff.
            lane = key, steps[key][at].who
            remaining[lane] = [each for each in remaining[lane] if each > at]
    made = {
        effect
        for key, listed in steps.items()
        for at, step in enumerate(listed)
        if at not in remaining[key, step.who]
        for effect in step.makes
    }

    def unmet(key: str, at: int) -> tuple[list[_Lane], list[Condition]]:
        givers = {each: (key, steps[key][each].who) for each in awaited_handoffs(steps[key], at)}
        return (
            [lane for handoff, lane in givers.items() if handoff in remaining[lane]],
            [c for c in steps[key][at].until if not (_entailed((c,), made) or believes((c,)))],
        )

    moved = True
    while moved:
        moved = False
        for (key, _), rest in remaining.items():
            while rest and not any(unmet(key, rest[0])):
                made.update(steps[key][rest.pop(0)].makes)
                moved = True

    promised = {
        lane: {effect for at in rest for effect in steps[lane[0]][at].makes}
        for lane, rest in remaining.items()
        if rest
    }
    waits_on = {}
    for lane in promised:
        givers, wanted = unmet(lane[0], remaining[lane][0])
        makers = (o for o in promised if any(_entailed((c,), promised[o]) for c in wanted))
        waits_on[lane] = {*givers, *makers} - {lane}
    return {lane for lane in waits_on if lane in _reachable(lane, waits_on)}


def _reachable(start: _Lane, edges: dict[_Lane, set[_Lane]]) -> set[_Lane]:
    reached: set[_Lane] = set()
    frontier = edges[start]
    while frontier:
        reached |= frontier
        frontier = {beyond for lane in frontier for beyond in edges[lane]} - reached
    return reached
