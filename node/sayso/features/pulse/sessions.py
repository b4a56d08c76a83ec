"""The caller's own session: its process, and registering it."""

from pathlib import Path

from sayso.common import agents, caller
from sayso.common.processes import Process
from sayso.core.context import Context
from sayso.features.pulse.board import Board
from sayso.features.pulse.registry import Registry
from sayso.features.pulse.signals import Owner
from sayso_router.errors import SaysoError
from sayso_router.wire import cbor


def owner_of(context: Context) -> Owner:
    return Owner(context.router.node, context.actor, context.session)


def session_process(context: Context) -> Process | None:
    """The agent's, if this is its session. A server also acts for sessions that are not."""
    if not context.session:
        return None
    within = agents.enclosing()
    if within.process and context.session in (
        caller.ambient_session(context.home.path, within),
        caller.session_now(context.home.path),
    ):
        return within.process
    known = Registry(context.router).get(context.actor, context.session)
    return known.process if known and known.is_live(context.router.now()) else None


def attend(context: Context, area: str | None, task: str | None = None) -> Board:
    """Within a write, sweeps out dead sessions and registers the caller's."""
    board = Board(context.router)
    board.tend()
    process = session_process(context)
    known = board.registry.get(context.actor, context.session)
    project = None
    if context.session and area and not (known and known.project):
        from sayso.features.pulse.machine import project_of

        project = project_of(working_folder())
    board.attend(owner_of(context), area, process, task=task, project=project)
    if context.session and process and process == agents.enclosing().process:
        caller.note_session(context.home.path, process, context.session)
    return board


def working_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:  # It has been deleted.
        return Path("/")


def checked_text(what: str, text: str, most: int) -> str:
    trimmed = cbor.normalise(text).strip()
    if not 1 <= len(trimmed) <= most:
        raise SaysoError("bad-text", f"the {what} has to be text of 1 to {most:,} characters")
    return str(trimmed)
