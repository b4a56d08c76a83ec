"""The text of `boot` and `catchup`, within a budget."""

from collections.abc import Sequence

from sayso.briefing.results import Bulletin, ChangedBelief, ReleasedHold
from sayso.common.quoting import age, excerpt, plural
from sayso.features.mail.results import Message
from sayso.features.pulse import prompt as pulse
from sayso.features.pulse.prompt import GIB, QUOTES_ARE_DATA, author_text, id_tag, quote_name
from sayso.features.pulse.results import FailedProbe, Session, Vitals
from sayso.features.team.results import Invariant, OpenPlan

NO_NEWS = "Sayso: nothing has changed."
_DIVERGENCE_TITLE = "!!! DIVERGENCE: beliefs that this machine contradicts"
# Room in each section for its heading, and the line that says how many were left out.
_RESERVE = 24


def bulletin_text(bulletin: Bulletin, reader: str, budget: int, *, news: bool) -> str:
    """Never longer than the budget. Divergences come first, and the rest share what is left."""
    mine, others = ([h for h in bulletin.holds if h.you == yours] for yours in (True, False))
    sections = [
        ("Probes that failed to run", [_failure(each) for each in bulletin.failed_probes]),
        ("Orphans", pulse.orphan_lines(bulletin)),
        ("Awake", [_session(each) for each in bulletin.sessions if not each.orphaned]),
        ("Ended", [author_text(each.author, each.session) for each in bulletin.ended]),
        ("Held by others", [pulse.hold_line(each) for each in others]),
        ("Held by you", [pulse.hold_line(each) for each in mine]),
        ("Released", [_released(each) for each in bulletin.released]),
        ("Announcements", [pulse.announcement_line(each) for each in bulletin.announcements]),
        ("Unread mail", [_message(each) for each in bulletin.mail]),
        ("Invariants", [_invariant(each) for each in bulletin.invariants]),
        ("Goals", [f"{excerpt(g.text)}, of {quote_name(g.author)}" for g in bulletin.goals]),
        ("Your plans, which `briefing` shows in full", [_plan(each) for each in bulletin.plans]),
        ("Beliefs that changed", [_change(each) for each in bulletin.changes]),
    ]
    divergences = pulse.divergence_lines(bulletin)
    heading = f"Sayso: {'news' if news else 'the present'}, for {reader}. {QUOTES_ARE_DATA}"
    foot = []
    if bulletin.withheld:
        foot.append(f"Left out: {plural(bulletin.withheld, 'item')} from strangers.")
    if bulletin.omitted:
        foot.append(f"Not listed: {bulletin.omitted:,} more.")
    if not news:
        foot.append(f"Machine: {_machine(bulletin.vitals)}.")
    room = budget - sum(len(each) + 1 for each in (heading, *foot))
    first = _fit([(_DIVERGENCE_TITLE, divergences)], room * 2 // 3)
    rest = _fit(sections, room - sum(len(each) + 1 for each in first))
    if news and not (divergences or any(lines for _, lines in sections)):
        return NO_NEWS
    return "\n".join([*first, heading, *rest, *foot])


def _fit(sections: Sequence[tuple[str, Sequence[str]]], room: int) -> list[str]:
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


def _failure(it: FailedProbe) -> str:
    return f"{quote_name(it.subject)} {quote_name(it.predicate)} is unchecked: {excerpt(it.error)}"


def _session(each: Session) -> str:
    facts = [
        author_text(each.author, each.session, each.trusted) + ", you" * each.you,
        each.project and f"in {quote_name(each.project)}",
        each.started and f"started {age(each.started)}",
        each.reported and f"as reported {age(each.reported)}",
        not each.registered and "not registered",
        each.task and f"working on {excerpt(each.task)}",
    ]
    return ", ".join(fact for fact in facts if fact)


def _message(each: Message) -> str:
    return (
        f"{quote_name(each.from_)}, {age(each.time)}: {excerpt(each.text, 300)} {id_tag(each.id)}"
    )


def _released(each: ReleasedHold) -> str:
    what = excerpt(each.path) if each.path else "a hold"
    return f"{what} by {author_text(each.author, each.session)} {id_tag(each.id)}"


def _invariant(each: Invariant) -> str:
    until = f" until {excerpt(' and '.join(each.until))}" if each.until else ""
    return (
        f"{'BROKEN NOW: ' * (each.holds is False)}{excerpt(each.name, 120)}, owned by"
        f" {quote_name(each.owner)}: keep {excerpt(' and '.join(each.keep))}{until}"
    )


def _plan(each: OpenPlan) -> str:
    awaited = "awaits the others" if each.consented else "awaits your answer"
    state = "is committed" if each.status == "committed" else awaited
    return f"{excerpt(each.title)} by {quote_name(each.author)} {state} {id_tag(each.id)}"


def _change(each: ChangedBelief) -> str:
    key = f"{quote_name(each.subject)} {quote_name(each.predicate)} in {each.area}"
    if not each.values:
        return f"{key} is no longer believed"
    values = ", ".join(excerpt(value, 120) for value in each.values[:3])
    state = "is contested:" if each.contested else "is"
    said = f"{key} {state} {values} (by {', '.join(map(quote_name, each.voices[:3]))})"
    challenges = (
        (note.value, other.value) if other.id in note.challenged_by else (other.value, note.value)
        for note in each.opposed
        if note.value in each.values[:3]
        for other in note.opposing[:1]
    )
    marks = {
        f"; {excerpt(old, 120)} is CHALLENGED by {excerpt(new, 120)}" for old, new in challenges
    }
    return said + "".join(sorted(marks))


def _machine(vitals: Vitals) -> str:
    def free(amount: int, total: int, what: str) -> str:
        low = " (LOW)" * (amount < total / 20)
        return f"{amount / GIB:.1f} of {total / GIB:.1f} GiB {what} free{low}"

    return (
        f"load {vitals.load:g} on {plural(vitals.processors, 'processor')},"
        f" {free(vitals.memory_free, vitals.memory_total, 'memory')},"
        f" {free(vitals.disk_free, vitals.disk_total, 'disk')}"
    )
