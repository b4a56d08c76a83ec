"""Tells the model what it has not asked for: as it starts, with a prompt, and after a tool."""

from pathlib import Path

from sayso.briefing import memory
from sayso.briefing.compose import compose_news, compose_start
from sayso.briefing.prompt import NO_NEWS
from sayso.briefing.results import Bulletin
from sayso.core.context import Context
from sayso.core.upkeep import upkeep_afterwards
from sayso.features.pulse.prompt import alert_lines
from sayso.features.pulse.sessions import owner_of
from sayso.interfaces.hook.dialects import HookCall

# In bytes, of which about four make a token. docs/agents/hook.md states them.
START_BUDGET, SUBAGENT_BUDGET = 6000, 4000
NEWS_BUDGET, MEMORY_BUDGET = 3000, 1600
# The rest of the time is for recording what the probes found, and for the briefing.
_PROBES_SHARE = 0.5
_LONGEST_PROBE = 2.0


def at_start(call: HookCall, context: Context) -> None:
    with upkeep_afterwards(context):
        if owner_of(context).parent:
            call.tell(compose_start(context, SUBAGENT_BUDGET, None).text)
        else:
            probe_seconds = min(_LONGEST_PROBE, call.time_left() * _PROBES_SHARE)
            _tell_bulletin(call, compose_start(context, START_BUDGET, probe_seconds))


def with_prompt(call: HookCall, context: Context) -> None:
    """The news comes first, so that it is told even if the model does not load in time."""
    with upkeep_afterwards(context):
        _tell_bulletin(call, compose_news(context, NEWS_BUDGET, None, "prompt"))
        _tell_memory(call, context, memory.for_prompt(context, call.prompt, MEMORY_BUDGET))


def after_tool(call: HookCall, context: Context, cited: list[Path], *, has_news: bool) -> None:
    with upkeep_afterwards(context):
        if has_news:
            _tell_bulletin(call, compose_news(context, NEWS_BUDGET, None, "tool"))
        if cited:
            _tell_memory(call, context, memory.for_files(context, cited, MEMORY_BUDGET))


def _tell_bulletin(call: HookCall, bulletin: Bulletin) -> None:
    if bulletin.text != NO_NEWS:
        call.tell(bulletin.text)
    alerts = *alert_lines(bulletin), *bulletin.connection_warnings, *bulletin.group_warnings
    call.for_user = "\n".join(f"Sayso: {each}" for each in alerts)


def _tell_memory(call: HookCall, context: Context, known: memory.Memory) -> None:
    """In this order, running out of time may repeat a belief, but cannot lose one."""
    call.tell(known.text)
    memory.mark_told(context, known)
