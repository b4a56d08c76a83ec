"""What the hook does at each stage of a session: its start and end, a prompt, and a tool's use.

It runs around every tool, so whatever only some events need is imported where it is used.
"""

import os
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sayso.common import agents, caller
from sayso.common.caller import ACTOR_VARIABLE, SESSION_VARIABLE, Caller, working_folder
from sayso.common.processes import Process
from sayso.core.repositories import PathNamer
from sayso.features.pulse.registry import Registry, is_renewal_due
from sayso.features.pulse.signal_journal import SignalJournal
from sayso.features.pulse.signals import Owner
from sayso.interfaces.hook.dialects import HookCall
from sayso.interfaces.hook.hold_checker import HoldChecker
from sayso_router.errors import SaysoError
from sayso_router.router import Router
from sayso_router.store.sqlite import FILE_NAME, SqliteDatabase, file_of
from sayso_router.wire import names

if TYPE_CHECKING:
    from sayso.core.context import Context


def handle(call: HookCall) -> None:
    if call.stage == "before" and not (call.written_paths() or call.command or call.delegates):
        return
    home = caller.home_folder(call.options.get("--home")).absolute()
    with suppress(OSError, ValueError):
        os.chdir(call.folder)
    agent = agents.enclosing()
    process = agent.process or (None if agent.is_shared else agents.launcher())
    # Not `Caller.resolve`: the event names the agent and the session better than a guess can.
    get = os.environ.get
    actor = names.require("actor", call.options.get("--as") or get(ACTOR_VARIABLE) or call.sender)
    session = call.options.get("--session") or get(SESSION_VARIABLE) or call.session
    session = session or caller.ambient_session(home, agent) or (process and process.session)
    if not session:
        raise SaysoError("no-session", "the event names no session")
    router = _open(home, call.lock_seconds)
    with closing(router.db):
        me = Owner(router.node, actor, names.require("session", session))
        if process and call.stage != "end":
            caller.note_session(home, process, session)
        if call.subagent:
            me = me.subagent(call.subagent)
            names.require("session", me.session or "")
        elif call.sender == "gemini-cli":
            from sayso.interfaces.hook import gemini

            me = gemini.acting(call, router, me)
        _STAGES[call.stage or ""](call, router, me, process)


def _open(home: Path, lock_seconds: float) -> Router:
    if (path := home / FILE_NAME).is_file():
        return Router(SqliteDatabase(path, busy_seconds=lock_seconds))
    from sayso_router.home import Home  # Slow to import, but its errors name the cause.

    return Home(home).open()


def _start(call: HookCall, router: Router, me: Owner, process: Process | None) -> None:
    from sayso.interfaces.hook import telling

    pulse = SignalJournal(router)
    with router.db.writing():
        if process and call.ends_other_sessions:  # Their end event may have been missed.
            for each in pulse.registry.all():
                if each.process == process and each.session != me.session:
                    pulse.end_session(each)
        pulse.register(me, None, process)
        pulse.registry.forget_told(me.actor, me.session)
    telling.at_start(call, _context(call, router, me))


def _prompt(call: HookCall, router: Router, me: Owner, process: Process | None) -> None:
    from sayso.interfaces.hook import telling

    SignalJournal(router).register(me, None, process)
    telling.with_prompt(call, _context(call, router, me))


def _before(call: HookCall, router: Router, me: Owner, process: Process | None) -> None:
    HoldChecker(call, router, me, process).warn_and_hold()


def _after(call: HookCall, router: Router, me: Owner, process: Process | None) -> None:
    if not call.can_warn_before and (call.written_paths() or call.command):
        HoldChecker(call, router, me, process).warn_and_hold()
    if not call.can_tell_after:
        return
    pulse, now = SignalJournal(router), router.now()
    known = pulse.registry.get(me.actor, me.session)
    heard = pulse.registry.heard.get(me.actor, me.session) or 0
    has_news = pulse.trust.has_news(now, heard)
    # Some subagents have no event for their start, and some none for their compaction.
    is_starting = bool(me.parent) and not pulse.registry.bookmarks.get(me.actor, me.session)
    is_lapsing = known and not known.process and is_renewal_due(known.until, now)
    cited = _cited_files(call, router)
    if cited or has_news or is_starting or is_lapsing:
        from sayso.interfaces.hook import telling

        pulse.register(me, None, process)
        context = _context(call, router, me)
        if is_starting:
            telling.at_start(call, context)
        telling.after_tool(call, context, cited, has_news=has_news and not is_starting)


def _compact(call: HookCall, router: Router, me: Owner, process: Process | None) -> None:
    with router.db.writing(durable=False):
        Registry(router).forget_told(me.actor, me.session)


def _end(call: HookCall, router: Router, me: Owner, process: Process | None) -> None:
    """A subagent whose end is never reported keeps its holds until its session ends."""
    pulse = SignalJournal(router)
    with router.db.writing():
        ended = pulse.registry.get(me.actor, me.session)
        if parent := me.parent:  # What a subagent wrote is still uncommitted work of the session's.
            pulse.take_over(ended, parent, process)
        else:
            pulse.end_session(ended)


_STAGES = {
    "start": _start,
    "prompt": _prompt,
    "before": _before,
    "after": _after,
    "compact": _compact,
    "end": _end,
}


def _cited_files(call: HookCall, router: Router) -> list[Path]:
    """Those that the tool has touched, and that some note may cite."""
    from sayso.projection import cited_paths

    if not cited_paths.any_cited(router.db):
        return []
    touched = list(map(Path, call.touched_paths()))
    if call.command:
        from sayso.features.pulse import shell

        touched += shell.named_paths(call.command, Path(call.command_folder))
    namer = PathNamer(router)
    return [e for e in touched if cited_paths.citing(router.db, [namer.target(e)["path"]])]


def _context(call: HookCall, router: Router, me: Owner) -> "Context":
    from sayso.core.context import Context
    from sayso.interfaces.hook import gemini

    if call.sender == "gemini-cli":
        gemini.notice_compaction(call, router, me)
    context = Context(Caller(file_of(router.db).path.parent, me.actor, me.session, "agent"), router)
    context.projection.is_hurried = True
    context.work_in(working_folder())
    return context
