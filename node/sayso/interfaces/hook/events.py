"""What the hook does at each stage of a session: its start and end, a prompt, and a tool's use."""

import os
from contextlib import closing, suppress
from pathlib import Path

from sayso.common import agents, caller
from sayso.common.caller import ACTOR_VARIABLE, SESSION_VARIABLE, Caller
from sayso.common.processes import Process
from sayso.core.projects import Projects
from sayso.features.pulse.prompt import alert_lines
from sayso.features.pulse.signal_journal import SignalJournal
from sayso.features.pulse.signals import Owner
from sayso.interfaces.hook.dialects import HookCall
from sayso.interfaces.hook.hold_checker import HoldChecker
from sayso_router.errors import SaysoError
from sayso_router.router import Router
from sayso_router.store.db import FILE_NAME, Database
from sayso_router.wire import names

_BOOT_BUDGET, _NEWS_BUDGET = 6000, 3000
# The rest of the time is for recording what the probes found, and for the briefing.
_PROBES_SHARE = 0.5
_LONGEST_PROBE = 5.0


def handle(call: HookCall) -> None:
    if call.stage in ("before", "after") and not (call.written_paths() or "git" in call.command):
        return
    home = caller.home_folder(call.options.get("--home")).absolute()
    with suppress(OSError, ValueError):
        os.chdir(call.folder)
    agent = agents.enclosing()
    process = agent.process or agents.launcher()
    # Not `Caller.resolve`: the event names the agent and the session better than a guess can.
    get = os.environ.get
    actor = names.require("actor", call.options.get("--as") or get(ACTOR_VARIABLE) or call.agent)
    session = call.options.get("--session") or get(SESSION_VARIABLE) or call.session
    session = session or caller.ambient_session(home, agent) or (process and process.session)
    if not session:
        raise SaysoError("no-session", "the event names no session")
    who = Caller(home, actor, names.require("session", session), "agent")
    router = _open(home)
    with closing(router.db):
        area = Projects(router).scope_of(Path.cwd()).area
        me = Owner(router.node, actor, session)
        if process and call.stage != "end":
            caller.note_session(home, process, session)
        if call.stage == "end":
            with router.db.writing():
                pulse = SignalJournal(router)
                pulse.end_session(pulse.registry.get(actor, session))
        elif call.stage in ("start", "prompt"):
            _brief(call, router, who, area, process)
        else:
            HoldChecker(call, router, me, process).warn_and_hold(area)


def _open(home: Path) -> Router:
    if (path := home / FILE_NAME).is_file():
        return Router(Database(path))
    from sayso_router.home import Home  # Slow to import, but its errors name the cause.

    return Home(home).open()


def _brief(call: HookCall, router: Router, who: Caller, area: str, process: Process | None) -> None:
    # Imported here, so that the hook before a write does not pay for them.
    from sayso.briefing.compose import compose_bulletin
    from sayso.briefing.prompt import NO_NEWS
    from sayso.core.context import Context

    pulse = SignalJournal(router)
    with router.db.writing():
        if process and call.event.get("source") == "clear":  # The end event may have been missed.
            for each in pulse.registry.all():
                if each.process == process and each.session != who.session:
                    pulse.end_session(each)
        pulse.register(Owner(router.node, who.actor, who.session), None, process)
    context = Context(who, router)
    context.work_in(Path.cwd())
    if call.stage == "prompt":
        bulletin = compose_bulletin(context, _NEWS_BUDGET, None, news=True, repeat_holds=True)
    else:
        probe_seconds = min(_LONGEST_PROBE, call.time_left() * _PROBES_SHARE)
        bulletin = compose_bulletin(context, _BOOT_BUDGET, probe_seconds)
    call.for_model = "" if bulletin.text == NO_NEWS else bulletin.text
    call.for_user = "\n".join(f"Sayso: {each}" for each in alert_lines(bulletin))
