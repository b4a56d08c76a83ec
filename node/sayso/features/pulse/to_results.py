"""Turns signals and sessions into results, with none of a stranger's text (PULSE-10)."""

from collections.abc import Iterable

from sayso.common import times
from sayso.core.context import Context
from sayso.features.pulse import signals
from sayso.features.pulse.board import Board, Present
from sayso.features.pulse.results import Announcement, Hold, Session
from sayso.features.pulse.sessions import session_process
from sayso.features.pulse.signals import Owner, Signal
from sayso_router.wire import names


def hold_results(
    context: Context,
    board: Board,
    found: Iterable[Signal],
    here: Iterable[str],
    mine: Iterable[bytes] = (),
) -> list[Hold]:
    """`here` marks the caller's repository."""
    marks, own = set(here), set(mine)
    holds = []
    for each in board.heard(found):
        trusted = board.regard(each) == "trusted"
        said = each.content if trusted else {}
        node, actor, session = each.owner
        holds.append(
            Hold(
                id=each.id.hex(),
                author=context.names.label(node, actor if trusted else None),
                node=names.node_text(node),
                session=session if trusted else None,
                you=each.id in own,
                trusted=trusted,
                area=each.area if trusted else None,
                kind="task" if "task" in each.content else each.content["shape"],
                path=said.get("path"),
                task=said.get("task"),
                note=said.get("note"),
                here=not marks.isdisjoint(each.content.get("repository", ())),
                time=times.moment(each.time),
                expires=times.moment(each.expires),
            )
        )
    return holds


def local_sessions(context: Context, board: Board, present: Present) -> list[Session]:
    """A blocked actor's registration is ignored, but its process is there all the same."""
    from sayso.features.pulse import machine  # It loads psutil, which a hold does without.

    process, registered = session_process(context), []
    for each in present.registered:
        owner = Owner(context.router.node, each.actor, each.session)
        heard = [area for area in each.areas if board.regarder.of(owner, area) != "blocked"]
        if heard or not each.areas:
            registered.append(each if each.task_area in heard else each._replace(task=None))
    return [
        Session(
            author=context.names.label(context.router.node, seat.actor),
            node=context.node_id,
            session=seat.session,
            you=(seat.actor, seat.session) == (context.actor, context.session)
            or bool(process and not seat.registration and seat.pid == process.pid),
            trusted=True,
            registered=seat.registration is not None,
            task=seat.registration.task if seat.registration else None,
            project=seat.project,
            started=times.optional_moment(seat.started),
            pid=seat.pid,
            orphaned=seat.orphaned,
            memory=seat.memory,
        )
        for seat in machine.seats(registered)
    ]


def remote_sessions(context: Context, board: Board, present: Present) -> list[Session]:
    heard = board.heard(present.remote)
    shown = signals.leading(each for each in heard if board.regard(each) == "trusted")
    sessions = []
    for owner, each in (signals.leading(heard) | shown).items():
        node, actor, session = owner
        trusted = owner in shown
        said = each.content if trusted else {}
        sessions.append(
            Session(
                author=context.names.label(node, actor if trusted else None),
                node=names.node_text(node),
                session=session if trusted else None,
                you=False,
                trusted=trusted,
                registered=True,
                task=said.get("task"),
                project=said.get("project"),
                started=times.optional_moment(said.get("started")),
                reported=times.moment(each.time),
            )
        )
    return sessions


def announcement_result(context: Context, signal: Signal) -> Announcement:
    node, actor, session = signal.owner
    return Announcement(
        id=signal.id.hex(),
        author=context.names.label(node, actor),
        node=names.node_text(node),
        session=session,
        area=signal.area,
        text=signal.content["text"],
        handoff=signal.content.get("handoff", False),
        time=times.moment(signal.time),
        expires=times.moment(signal.expires),
    )
