"""What the hook does at each moment of a session."""

import os
from contextlib import closing, suppress
from pathlib import Path

from sayso.common import agents, caller
from sayso.common.caller import DEFAULT_AREA, Caller
from sayso.common.processes import Process
from sayso.features.pulse.board import Board
from sayso.features.pulse.signals import Owner
from sayso.interfaces.hook.dialects import Call
from sayso.interfaces.hook.lookout import Lookout
from sayso_router.errors import SaysoError
from sayso_router.router import Router
from sayso_router.store.db import Database
from sayso_router.wire import names

_BRIEFING, _NEWS = 6000, 3000
# The rest of the time is for recording what the probes found, and for the briefing.
_PROBES_SHARE = 0.5
_LONGEST_PROBE = 5.0


def handle(call: Call) -> None:
    uses_git = "git" in call.command()[0]
    if call.moment in ("before", "after") and not (call.written() or uses_git):
        return
    home = caller.home_folder(call.options.get("--home")).absolute()
    with suppress(OSError, ValueError):
        os.chdir(call.folder)
    within = agents.enclosing()
    process = within.process or agents.launcher()
    get = os.environ.get
    actor = names.require("actor", call.options.get("--as") or get("SAYSO_ACTOR") or call.agent)
    session = call.options.get("--session") or get("SAYSO_SESSION") or call.session
    session = session or caller.ambient_session(home, within) or (process and process.session)
    if not session:
        raise SaysoError("no-session", "the event names no session")
    who = Caller(home, actor, names.require("session", session), "agent")
    area = caller.project_area(Path.cwd()) or DEFAULT_AREA
    router = _open(home)
    with closing(router.db):
        me = Owner(router.node, actor, session)
        if process and call.moment != "end":
            caller.note_session(home, process, session)
        if call.moment == "end":
            _end(router, me)
        elif call.moment in ("start", "prompt"):
            _brief(call, router, who, area, process)
        else:
            Lookout(call, router, me, process).watch(area)


def _open(home: Path) -> Router:
    if (store := home / "sayso.db").is_file():
        return Router(Database(store))
    from sayso_router.home import Home  # Slow to load. It says what is wrong.

    return Home(home).open()


def _end(router: Router, me: Owner) -> None:
    board = Board(router)
    with router.db.writing():
        if known := board.registry.get(me.actor, me.session):
            board.end(known)


def _brief(call: Call, router: Router, who: Caller, area: str, process: Process | None) -> None:

    from sayso.briefing.compose import compose_bulletin
    from sayso.core.context import Context
    from sayso.features.pulse import prose

    board = Board(router)
    with router.db.writing():
        if process and call.event.get("source") == "clear":  # In case its end went unheard.
            for each in board.registry.all():
                if each.process == process and each.session != who.session:
                    board.end(each)
        board.attend(Owner(router.node, who.actor, who.session), None, process)
    context = Context(who, router, area)
    if call.moment == "prompt":
        told = compose_bulletin(context, _NEWS, None, news=True, repeat_holds=True)
    else:
        told = compose_bulletin(
            context, _BRIEFING, min(_LONGEST_PROBE, call.time_left() * _PROBES_SHARE)
        )
    call.for_model = "" if told.text == prose.NO_NEWS else told.text
    call.for_person = prose.alarm(told)
