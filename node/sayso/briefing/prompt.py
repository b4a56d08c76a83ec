"""The text of `boot` and `catchup`, within a budget."""

from collections.abc import Sequence

from sayso.briefing.results import Bulletin, ChangedBelief, ReleasedHold
from sayso.common.quoting import age, plural
from sayso.features.pulse import prose
from sayso.features.pulse.prose import FRAME, GIB, NO_NEWS, name, party, quote
from sayso.features.pulse.results import FailedProbe, Session, Vitals
from sayso.features.team.results import Invariant, OpenPlan

# Room in each section for its heading, and the line that says how many were left out.
_RESERVE = 24


def write(told: Bulletin, heading: str, budget: int, *, news: bool) -> str:
    """Never longer than the budget. Divergences come first, and the rest share what is left."""
    mine, others = ([h for h in told.holds if h.you == yours] for yours in (True, False))
    awake = [each for each in told.sessions if not each.orphaned]
    sections = [
        ("Probes that failed to run", [_failure(each) for each in told.failed_probes]),
        ("Orphans", prose.orphans(told)),
        ("Awake", [_session(each) for each in awake]),
        ("Ended", [party(each.author, each.session) for each in told.ended]),
        ("Held by others", [prose.hold(each) for each in others]),
        ("Held by you", [prose.hold(each) for each in mine]),
        ("Released", [_released(each) for each in told.released]),
        ("Announcements", [prose.announcement(each) for each in told.announcements]),
        (
            "Unread mail",
            [
                f"{name(m.from_)}, {age(m.time)}: {quote(m.text, 300)} [{m.id[:8]}]"
                for m in told.mail
            ],
        ),
        ("Invariants", [_invariant(each) for each in told.invariants]),
        ("Goals", [f"{quote(each.text)}, of {name(each.author)}" for each in told.goals]),
        ("Your plans, which `briefing` shows in full", [_plan(each) for each in told.plans]),
        ("Beliefs that changed", [_change(each) for each in told.changes]),
    ]
    loud = ("!!! DIVERGENCE: beliefs that this machine contradicts", prose.divergences(told))
    top, foot = [f"{heading} {FRAME}"], []
    if told.withheld:
        foot.append(f"Left out: {plural(told.withheld, 'item')} from strangers.")
    if told.omitted:
        foot.append(f"Not listed: {told.omitted:,} more.")
    if not news:
        foot.append(f"Machine: {_machine(told.vitals)}.")
    room = budget - sum(len(each) + 1 for each in (*top, *foot))
    first = _fitted([loud], room * 2 // 3)
    rest = _fitted(sections, room - sum(len(each) + 1 for each in first))
    if news and not (loud[1] or any(lines for _, lines in sections)):
        return NO_NEWS
    return "\n".join([*first, *top, *rest, *foot])


def _fitted(sections: Sequence[tuple[str, Sequence[str]]], room: int) -> list[str]:
    """The sections take a line each in turn, so that a long one cannot crowd out the others."""
    kept: list[tuple[str, Sequence[str], list[str]]] = []
    for title, lines in sections:
        if lines and room >= len(title) + _RESERVE:
            room -= len(title) + _RESERVE
            kept.append((title, lines, []))
    for turn in range(max((len(lines) for _, lines, _ in kept), default=0)):
        for _, lines, shown in kept:
            if len(shown) == turn < len(lines) and len(lines[turn]) + 3 <= room:
                shown.append(f"- {lines[turn]}")
                room -= len(lines[turn]) + 3
    text = []
    for title, lines, shown in kept:
        left = len(lines) - len(shown)
        text += [f"{title}:", *shown, *[f"- and {left:,} more"] * bool(left)]
    return text


def _failure(probe: FailedProbe) -> str:
    return f"{name(probe.subject)} {name(probe.predicate)} is unchecked: {quote(probe.error)}"


def _session(each: Session) -> str:
    facts = [
        party(each.author, each.session, each.trusted) + ", you" * each.you,
        each.project and f"in {name(each.project)}",
        each.started and f"started {age(each.started)}",
        each.reported and f"as reported {age(each.reported)}",
        not each.registered and "not registered",
        each.task and f"working on {quote(each.task)}",
    ]
    return ", ".join(fact for fact in facts if fact)


def _released(each: ReleasedHold) -> str:
    what = quote(each.path) if each.path else "a hold"
    return f"{what} by {party(each.author, each.session)} [{each.id[:8]}]"


def _invariant(each: Invariant) -> str:
    until = f" until {quote(' and '.join(each.until))}" if each.until else ""
    return (
        f"{'BROKEN NOW: ' * (each.holds is False)}{quote(each.name, 120)}, owned by"
        f" {name(each.owner)}: keep {quote(' and '.join(each.keep))}{until}"
    )


def _plan(each: OpenPlan) -> str:
    awaited = "awaits the others" if each.consented else "awaits your answer"
    state = "is committed" if each.status == "committed" else awaited
    return f"{quote(each.title)} by {name(each.author)} {state} [{each.id[:8]}]"


def _change(each: ChangedBelief) -> str:
    key = f"{name(each.subject)} {name(each.predicate)} in {each.area}"
    if not each.values:
        return f"{key} is no longer believed"
    values = ", ".join(quote(value, 120) for value in each.values[:3])
    state = "is contested:" if each.contested else "is"
    return f"{key} {state} {values} (by {', '.join(map(name, each.voices[:3]))})"


def _machine(vitals: Vitals) -> str:
    def free(amount: int, total: int, what: str) -> str:
        low = " (LOW)" * (amount < total / 20)
        return f"{amount / GIB:.1f} of {total / GIB:.1f} GiB {what} free{low}"

    return (
        f"load {vitals.load:g} on {plural(vitals.processors, 'processor')},"
        f" {free(vitals.memory_free, vitals.memory_total, 'memory')},"
        f" {free(vitals.disk_free, vitals.disk_total, 'disk')}"
    )
