"""What can be seen to be wrong with a plan before it runs. It warns, and never forbids."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sayso.features.team.rules.board import Board, Standing
from sayso.features.team.rules.conditions import Condition, Conditions
from sayso.features.team.rules.records import Invariant, Mechanism, Plan, Record
from sayso.features.team.rules.steps import Step, gates

# Whether the node believes that all of some conditions are met.
Believes = Callable[[Conditions], bool]
_Lane = tuple[str, str]  # A plan's id, and one of its participants.


class Flags(NamedTuple):
    breaks: list[str]
    repeats: list[str]
    deadlocked: list[str]


def in_force(board: Board, believes: Believes) -> list[tuple[Record, Invariant]]:
    return [
        (r, each) for r, each in board.of(Invariant) if not (each.until and believes(each.until))
    ]


def flags(board: Board, believes: Believes) -> dict[str, Flags]:
    """The flags of every open plan, by its id."""
    current = [each for each in board.plans.values() if each.is_open]
    if not current:
        return {}
    mechanisms = [each for _, each in board.of(Mechanism)]
    guarded = [
        (record.id, _needs(each.keep, mechanisms), each.until)
        for record, each in in_force(board, believes)
    ]
    failed: dict[tuple[Step, ...], list[str]] = {}
    for key, each in board.plans.items():
        if each.outcome == "failed":
            failed.setdefault(each.plan.steps, []).append(key)
    stuck = _deadlocked(board, current, believes)
    found = {}
    for record, plan, *_ in current:
        course = list(_course(plan, mechanisms)) if guarded else []
        found[record.id] = Flags(
            [key for key, needs, until in guarded if _breaks(course, needs, until)],
            failed.get(plan.steps, []),  # TEAM-13
            [who for who in plan.participants if (record.id, who) in stuck],
        )
    return found


def _met(wanted: Conditions, state: set[Condition]) -> bool:
    return all(any(known.entails(each) for known in state) for each in wanted)


def _needs(keep: Conditions, mechanisms: Sequence[Mechanism]) -> set[Condition]:
    """What has to stay true: `keep`, and whatever it holds only while."""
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


def _course(
    plan: Plan, mechanisms: Sequence[Mechanism]
) -> Iterator[tuple[Conditions, set[Condition]]]:
    """For each step and then the goal: what it waits for, and all that is then brought about."""
    made: set[Condition] = set()
    for until, makes in [*((each.until, each.makes) for each in plan.steps), ((), plan.goal)]:
        made = {old for old in made if not any(new.contradicts(old) for new in makes)} | {*makes}
        state = set(made)
        while more := {
            each.effect
            for each in mechanisms
            if each.effect not in state and _met(each.causes, state)
        }:
            state |= more
        yield until, state


def _breaks(
    course: Sequence[tuple[Conditions, set[Condition]]], needs: set[Condition], until: Conditions
) -> bool:
    """TEAM-12."""
    for awaited, state in course:
        if until and _met(until, state | {*awaited}):
            return False
        if any(made.contradicts(each) for made in state for each in needs):
            return True
    return False


def _deadlocked(board: Board, current: Sequence[Standing], believes: Believes) -> set[_Lane]:
    """TEAM-14: runs every lane as far as it can go, then looks for those that wait in a ring."""
    steps = {each.record.id: each.plan.steps for each in current}
    ahead = {
        (key, who): [at for at, step in enumerate(steps[key]) if step.who == who]
        for key in steps
        for who in board.plans[key].plan.participants
    }
    for key in steps:
        for at in board.handoffs(key):  # Whoever made one has come that far.
            lane = key, steps[key][at].who
            ahead[lane] = [each for each in ahead[lane] if each > at]
    made = {
        effect
        for key, listed in steps.items()
        for at, step in enumerate(listed)
        if at not in ahead[key, step.who]
        for effect in step.makes
    }

    def unmet(key: str, at: int) -> tuple[list[_Lane], list[Condition]]:
        givers = [(key, steps[key][gate].who, gate) for gate in gates(steps[key], at)]
        return (
            [(key, who) for key, who, gate in givers if gate in ahead[key, who]],
            [c for c in steps[key][at].until if not (_met((c,), made) or believes((c,)))],
        )

    moved = True
    while moved:
        moved = False
        for (key, _), rest in ahead.items():
            while rest and not any(unmet(key, rest[0])):
                made.update(steps[key][rest.pop(0)].makes)
                moved = True

    promised = {
        lane: {effect for at in rest for effect in steps[lane[0]][at].makes}
        for lane, rest in ahead.items()
        if rest
    }
    waits_on = {}
    for lane in promised:
        givers, wanted = unmet(lane[0], ahead[lane][0])
        makers = (o for o, effects in promised.items() if any(_met((c,), effects) for c in wanted))
        waits_on[lane] = {*givers, *makers} - {lane}
    return {lane for lane in waits_on if lane in _reach(lane, waits_on)}


def _reach(start: _Lane, edges: dict[_Lane, set[_Lane]]) -> set[_Lane]:
    reached: set[_Lane] = set()
    frontier = edges[start]
    while frontier:
        reached |= frontier
        frontier = {beyond for lane in frontier for beyond in edges[lane]} - reached
    return reached
