"""Works out two things for which Gemini CLI has no event: its subagents, and its compactions."""

import mmap
from contextlib import suppress
from pathlib import Path

from sayso.features.pulse.registry import Registry
from sayso.features.pulse.signal_journal import SignalJournal
from sayso.features.pulse.signals import Owner
from sayso.interfaces.hook.dialects import HookCall
from sayso_router.router import Router

# Nothing tells one subagent's tool calls from another's, so they all have this name.
_SUBAGENT = "any"
# The reply that it puts into its transcript after each summary of the history.
_COMPACTED = b'"text":"Got it. Thanks for the additional context!"'


def acting(call: HookCall, router: Router, session: Owner) -> Owner:
    """Whose event this is. Tools that run during a call of `invoke_agent` are a subagent's."""
    pulse, subagent = SignalJournal(router), session.subagent(_SUBAGENT)
    running = pulse.registry.delegations.get(session.actor, session.session) or 0
    if call.stage in ("before", "after") and not call.delegates:
        return subagent if running else session
    # A new prompt ends any call that was cancelled, and so had no event of its own.
    left = running + 1 if call.stage == "before" else max(0, running - 1) * call.delegates
    if left != running:
        with router.db.writing(durable=False):
            pulse.register(session, None, None)
            pulse.registry.delegations.put(session.actor, session.session, value=left or None)
            if not left:
                pulse.take_over(pulse.registry.get(subagent.actor, subagent.session), session, None)
    return session


def notice_compaction(call: HookCall, router: Router, me: Owner) -> None:
    """Looks for a compaction in the transcript, and so may notice one a prompt late.

    The event `PreCompress` is no sign of one, since it comes before every request.
    """
    found = None
    with (
        suppress(OSError, ValueError),
        Path(call.transcript or "").open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
    ):
        found = text.rfind(_COMPACTED)
    registry = Registry(router)
    if found not in (None, -1, registry.compactions.get(me.actor, me.session)):
        with router.db.writing(durable=False):
            registry.forget_told(me.actor, me.session)
            registry.compactions.put(me.actor, me.session, value=found)
