"""Finds the process of the caller's session, and registers the session."""

from sayso.common import agents, caller
from sayso.common.processes import Process
from sayso.core.context import Context
from sayso.core.repositories import project_name
from sayso.features.pulse import misdated
from sayso.features.pulse.registry import Registry
from sayso.features.pulse.signal_journal import CurrentSignals, SignalJournal
from sayso.features.pulse.signals import Owner, Signal
from sayso_router.errors import SaysoError
from sayso_router.wire import cbor


def owner_of(context: Context) -> Owner:
    return Owner(context.router.node, context.actor, context.session)


def session_process(context: Context) -> Process | None:
    """The enclosing agent's process if the session is its own, or else the registered one."""
    if not context.session:
        return None
    agent = agents.enclosing()  # A server also acts for sessions that are not this agent's.
    if agent.process and context.session in (
        caller.ambient_session(context.home.path, agent),
        caller.session_now(context.home.path),
    ):
        return agent.process
    known = Registry(context.router).get(context.actor, context.session)
    return known.process if known and known.is_live(context.router.now()) else None


def own_holds(context: Context, pulse: SignalJournal, now: CurrentSignals) -> list[Signal]:
    others = {h.id for h in pulse.others_holds(now, owner_of(context), session_process(context))}
    return [each for each in now.holds if each.id not in others]


def maintain(context: Context) -> SignalJournal:
    """Ends the sessions that have died, and then clears up after a wrong clock."""
    pulse = SignalJournal(context.router)
    pulse.run_maintenance()
    misdated.clear_up(context.router)
    return pulse


def register_caller(context: Context, area: str | None, task: str | None = None) -> SignalJournal:
    """Inside a write transaction, ends dead sessions and registers the caller's."""
    pulse = maintain(context)
    process = session_process(context)
    known = pulse.registry.get(context.actor, context.session)
    project = None
    if context.session and area and not (known and known.project):
        project = project_name(caller.working_folder())
    pulse.register(owner_of(context), area, process, task=task, project=project)
    if context.session and process and process == agents.enclosing().process:
        caller.note_session(context.home.path, process, context.session)
    return pulse


def checked_text(what: str, text: str, most: int) -> str:
    trimmed = cbor.normalise(text).strip()
    if not 1 <= len(trimmed) <= most:
        raise SaysoError("bad-text", f"the {what} has to be text of 1 to {most:,} characters")
    return str(trimmed)
