"""Builds the roster and its entries. No text of a stranger's gets into one (PULSE-10)."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from sayso.common import times
from sayso.core.context import Context
from sayso.features.pulse import signals
from sayso.features.pulse.results import Announcement, Hold, Roster, Session
from sayso.features.pulse.sessions import own_holds, session_process
from sayso.features.pulse.signal_journal import CurrentSignals, SignalJournal
from sayso.features.pulse.signals import Owner, Signal
from sayso_router.wire import names

DEFAULT_LIMIT = 100


def build_roster(context: Context, repository: list[str], *, just_run: bool) -> Roster:
    """`repository` is the marks of the caller's. `just_run` says that the probes have just run."""
    from sayso.features.pulse import machine, probes  # They load psutil, and `hold` needs neither.

    pulse = SignalJournal(context.router)
    with context.projection.reading():
        now = pulse.current()
        mine = {each.id for each in own_holds(context, pulse, now)}
        holds = hold_results(context, pulse, reversed(now.holds), repository, mine)
        announced = pulse.unblocked(reversed(now.announcements))
        sessions = _local_sessions(context, pulse, now) + _remote_sessions(context, pulse, now)
        return Roster(
            divergences=probes.divergences(context, just_run=just_run),
            failed_probes=probes.failed_probes(context),
            sessions=sorted(sessions, key=lambda s: (not s.you, not s.trusted, s.orphaned)),
            orphans=sum(each.orphaned for each in sessions),
            holds=sorted(holds, key=lambda h: (not h.trusted, h.you, not h.task, not h.here)),
            announcements=[_announcement(context, s) for s in announced if pulse.is_trusted(s)],
            vitals=machine.vitals(context.home.path),
            omitted=0,
            withheld=sum(not pulse.is_trusted(each) for each in announced),
            more_withheld=now.is_partial,
        )


def in_full(context: Context, roster: Roster, most: int | None) -> Roster:
    """Adds what only `who` shows, and then cuts each list. Holds that collide come first."""
    from sayso.features.pulse import collisions, probes

    with context.projection.reading():
        colliding = collisions.colliding(context, SignalJournal(context.router))
        states, named = probes.probe_states(context, just_run=False), context.projects.names()
    projects = {(each.author, each.session): each.project for each in roster.sessions}
    holds = [
        replace(
            each,
            collides_with=colliding.get(each.id, []),
            project=named.get(each.area or "") or projects.get((each.author, each.session)),
        )
        for each in roster.holds
    ]
    holds.sort(key=lambda each: (not each.trusted, not each.collides_with))
    lists: list[list[Any]] = [roster.sessions, holds, roster.announcements]
    return replace(
        roster,
        sessions=roster.sessions[:most],
        holds=holds[:most],
        announcements=roster.announcements[:most],
        omitted=sum(len(each) - len(each[:most]) for each in lists),
        probes=states,
        total_sessions=len(roster.sessions),
        total_holds=len(holds),
        total_announcements=len(roster.announcements),
    )


def hold_results(
    context: Context,
    pulse: SignalJournal,
    found: Iterable[Signal],
    repository: Iterable[str] = (),
    mine: Collection[bytes] = (),
) -> list[Hold]:
    marks, holds = set(repository), []
    for each in pulse.unblocked(found):
        trusted = pulse.is_trusted(each)
        content = each.content if trusted else {}
        holds.append(
            Hold(
                **_owner_fields(context, each.owner, trusted),
                id=each.id.hex(),
                you=each.id in mine,
                trusted=trusted,
                area=each.area if trusted else None,
                kind="task" if "task" in each.content else each.content["shape"],
                path=content.get("path"),
                task=content.get("task"),
                note=content.get("note"),
                here=not marks.isdisjoint(each.content.get("repository", ())),
                time=times.moment(each.since),
                expires=times.moment(each.until),
            )
        )
    return holds


def _local_sessions(context: Context, pulse: SignalJournal, now: CurrentSignals) -> list[Session]:
    """A blocked actor's registration is ignored, but its process is still listed."""
    from sayso.features.pulse import machine

    node, process, registered = context.router.node, session_process(context), []
    for each in now.registered:
        owner = Owner(node, each.actor, each.session)
        areas = [area for area in each.areas if pulse.trust.of(owner, area) != "blocked"]
        if areas or not each.areas:
            registered.append(each if each.task_area in areas else each._replace(task=None))
    return [
        Session(
            **_owner_fields(context, Owner(node, each.actor, each.session)),
            you=(each.actor, each.session) == (context.actor, context.session)
            or bool(process and not each.registration and each.pid == process.pid),
            trusted=True,
            registered=each.registration is not None,
            task=each.registration.task if each.registration else None,
            project=each.project,
            started=times.optional_moment(each.started),
            pid=each.pid,
            orphaned=each.orphaned,
            memory=each.memory,
        )
        for each in machine.local_sessions(registered)
    ]


def _remote_sessions(context: Context, pulse: SignalJournal, now: CurrentSignals) -> list[Session]:
    presences = pulse.unblocked(now.remote)
    trusted = signals.listed_presences(filter(pulse.is_trusted, presences))
    sessions = []
    for owner, each in (signals.listed_presences(presences) | trusted).items():
        content = each.content if owner in trusted else {}
        sessions.append(
            Session(
                **_owner_fields(context, owner, owner in trusted),
                you=False,
                trusted=owner in trusted,
                registered=True,
                task=content.get("task"),
                project=content.get("project"),
                started=times.optional_moment(content.get("started")),
                reported=times.moment(each.since),
            )
        )
    return sessions


def _announcement(context: Context, signal: Signal) -> Announcement:
    return Announcement(
        **_owner_fields(context, signal.owner),
        id=signal.id.hex(),
        area=signal.area,
        text=signal.content["text"],
        handoff=signal.content.get("handoff", False),
        time=times.moment(signal.since),
        expires=times.moment(signal.until),
    )


def _owner_fields(context: Context, owner: Owner, trusted: bool = True) -> dict[str, Any]:
    """A stranger chooses its actor and session names, so they are left out too."""
    actor, session = (owner.actor, owner.session) if trusted else (None, None)
    author = context.names.label(owner.node, actor)
    return {"author": author, "node": names.node_text(owner.node), "session": session}
