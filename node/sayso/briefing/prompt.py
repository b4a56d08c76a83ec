"""The text of `boot` and `catchup`, within a budget."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from sayso.briefing.results import Bulletin, ChangedBelief, GroupChange, ReleasedHold
from sayso.common.quoting import age, area_text, excerpt, plural, utf8_size
from sayso.features.mail.results import Message
from sayso.features.pulse import prompt as pulse
from sayso.features.pulse.prompt import GIB, QUOTES_ARE_DATA, author_text, id_tag, quote_name
from sayso.features.pulse.results import FailedProbe, Session, Vitals
from sayso.features.recall.prompt import ID_DIGITS
from sayso.features.team.results import Goal, Invariant, OpenPlan
from sayso.rules.ontology import DEFAULT_SUBJECT

NO_NEWS = "Sayso: nothing has changed."
# So many of the latest beliefs are counted for the digest, which costs no more in a big store.
MOST_COUNTED = 200
_DIVERGENCE_TITLE = "!!! DIVERGENCE: beliefs that this machine contradicts"
# Room in each section for its heading, and the line that says how many were left out.
_RESERVE = 24
_LEAST_FOR_LINES = 200
_LONGEST_MESSAGE, _SUBJECTS = 600, 8

_OF_A_MEMBER = {
    "joined": "{who} has joined {group}",
    "unapproved": "{who} is in {group}, with no voice here until your user approves it",
    "left": "{who} has left {group}",
    "removed": "{who} was removed from {group}",
    "dropped": "{who} was removed from {group}, and its claims there no longer count: recall again"
    " what you relied on",
    "withdrew": "{who}, who is no longer in {group}, has withdrawn {claims} of its own",
    "erased": "{who}, who is no longer in {group}, has erased {claims} of its own",
}
_OF_THIS_NODE = {
    "joined": "This node has been admitted to {group}",
    "waiting": "This node waits to be admitted to {group}, and cannot write there yet",
    "left": "This node has left {group}, and cannot write there",
    "removed": "This node was removed from {group}, and cannot write there",
}

_Item = TypeVar("_Item")


class _Line(NamedTuple):
    """`items` are those that a session has been told, once it is shown this."""

    text: str
    items: Sequence[object] = ()


def bulletin_text(
    bulletin: Bulletin, reader: str, projects: Mapping[str, str], budget: int, *, news: bool
) -> tuple[str, list[object]]:
    """The text, of at most `budget` bytes, and the items that it had room for.

    Divergences come first, and the rest share what is left. `projects` has their names, by area.
    """
    mine, others = ([h for h in bulletin.holds if h.you == yours] for yours in (True, False))
    orphans = [each for each in bulletin.sessions if each.orphaned]

    def most(text: str) -> int:
        """However small the budget, a message has to fit it, or it would be news for ever."""
        return min(_LONGEST_MESSAGE, budget // 5 * len(text) // (utf8_size(text) or 1))

    sections = [
        ("CUT OFF, so memory may be behind", list(map(_Line, bulletin.connection_warnings))),
        ("NOT SHARED with the team", list(map(_Line, bulletin.group_warnings))),
        ("Groups", _lines(_group_change, bulletin.group_changes)),
        ("Probes that failed to run", _lines(_failure, bulletin.failed_probes)),
        ("Orphans", [_Line(each, orphans) for each in pulse.orphan_lines(bulletin)]),
        ("Awake", _lines(_session, (each for each in bulletin.sessions if not each.orphaned))),
        ("Ended", _lines(lambda each: author_text(each.author, each.session), bulletin.ended)),
        ("Held by others", _lines(pulse.hold_line, others)),
        ("Held by you", _lines(pulse.hold_line, mine)),
        ("Released", _lines(_released, bulletin.released)),
        (
            "Announcements",
            _lines(lambda e: pulse.announcement_line(e, most(e.text)), bulletin.announcements),
        ),
        ("Unread mail", _lines(lambda each: _message(each, most(each.text)), bulletin.mail)),
        ("Invariants", _lines(_invariant, bulletin.invariants)),
        ("Goals", _lines(_goal, bulletin.goals)),
        ("Your plans, which `briefing` shows in full", _lines(_plan, bulletin.plans)),
        ("Beliefs that changed", _lines(lambda each: _change(each, projects), bulletin.changes)),
    ]
    pairs = zip(pulse.divergence_lines(bulletin, projects), bulletin.divergences, strict=True)
    divergences = [_Line(text, [each]) for text, each in pairs]
    if news and not (divergences or any(lines for _, lines in sections)):
        return NO_NEWS, []
    heading = f"Sayso: {'news' if news else 'the present'}, for {reader}. {QUOTES_ARE_DATA}"
    foot = []
    if withheld := pulse.withheld_line(bulletin, "item"):
        foot.append(withheld)
    if bulletin.omitted:
        foot.append(f"Not listed: {bulletin.omitted:,} more.")
    if not news:
        foot.append(f"Machine: {_machine(bulletin.vitals)}.")
    room = budget - sum(utf8_size(each) + 1 for each in (heading, *foot))
    first = _fit([(_DIVERGENCE_TITLE, divergences)], room * 2 // 3)
    rest = _fit(sections, room - sum(utf8_size(each.text) + 1 for each in first))
    lines = [*first, _Line(heading), *rest, *map(_Line, foot)]
    return "\n".join(each.text for each in lines), [item for each in lines for item in each.items]


def digest_line(project: str | None, subjects: Sequence[str], *, is_for_task: bool) -> str:
    """Takes the subject of each of the latest beliefs, up to one more than `MOST_COUNTED`."""
    named = Counter(each for each in subjects if each != DEFAULT_SUBJECT)
    commonest = ", ".join(excerpt(each, 30) for each, _ in named.most_common(_SUBJECTS))
    on = f", on {commonest}" * bool(named) + " and more" * (len(named) > _SUBJECTS)
    count = "over " * (len(subjects) > MOST_COUNTED) + plural(
        len(subjects[:MOST_COUNTED]), "belief"
    )
    return (
        f"Memory{f' for the project {excerpt(project, 60)}' if project else ''} has {count}{on}."
        f" `recall` searches it. {'For the task' if is_for_task else 'The latest'}:"
    )


def withdrawn_line(ids: Sequence[str]) -> str:
    listed = ", ".join(each[:ID_DIGITS] for each in ids)
    return f"Sayso: of the notes that you were told, these are no longer believed: {listed}."


def _lines(show: Callable[[_Item], str], items: Iterable[_Item]) -> list[_Line]:
    return [_Line(show(each), [each]) for each in items]


def _fit(sections: Sequence[tuple[str, Sequence[_Line]]], room: int) -> list[_Line]:
    """The sections take a line each in turn, so that a long one cannot crowd out the others."""
    kept: list[tuple[str, Sequence[_Line], list[_Line]]] = []
    for_lines = min(room // 2, _LEAST_FOR_LINES)  # Many headings alone would tell nothing.
    for title, lines in sections:
        if lines and room - for_lines * bool(kept) >= len(title) + _RESERVE:
            room -= len(title) + _RESERVE
            kept.append((title, lines, []))
    for turn in range(max((len(lines) for _, lines, _ in kept), default=0)):
        for _, lines, shown in kept:
            if turn < len(lines) and (size := utf8_size(lines[turn].text) + 3) <= room:
                shown.append(lines[turn]._replace(text=f"- {lines[turn].text}"))
                room -= size
    text = []
    for title, lines, shown in kept:
        left = len(lines) - len(shown)
        text += [_Line(f"{title}:"), *shown, *[_Line(f"- and {left:,} more")] * bool(left)]
    return text


def _group_change(each: GroupChange) -> str:
    wording = (_OF_A_MEMBER | _OF_THIS_NODE if each.you else _OF_A_MEMBER)[each.event]
    who, claims = quote_name(each.member), plural(each.claims, "claim")
    return wording.format(who=who, group=each.group, claims=claims)


def _goal(each: Goal) -> str:
    return f"{excerpt(each.text)}, of {quote_name(each.author)}"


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


def _message(each: Message, most: int) -> str:
    return (
        f"{quote_name(each.from_)}, {age(each.time)}: {excerpt(each.text, most)} {id_tag(each.id)}"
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


def _change(each: ChangedBelief, projects: Mapping[str, str]) -> str:
    area = area_text(each.area, projects)
    key = f"{quote_name(each.subject)} {quote_name(each.predicate)} in {area}"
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
