"""The coding agents that Sayso knows, and finding them in the process table.

A command line is read only to recognise an agent. None is kept or shown.
"""

import os
from typing import NamedTuple

from sayso.common.processes import Process
from sayso_router.platforms import process_table
from sayso_router.platforms.process_table import ProcessInfo


class Agent(NamedTuple):
    """It sets some of `variables` in the environment of each command that it runs."""

    name: str
    program: str
    package: str
    variables: tuple[str, ...]
    session_variables: tuple[str, ...]


AGENTS = (
    Agent(
        "claude-code",
        "claude",
        "/@anthropic-ai/claude-code/",
        ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PID"),
        ("CLAUDE_CODE_SESSION_ID",),
    ),
    Agent(
        "codex",
        "codex",
        "/@openai/codex/",
        ("CODEX_THREAD_ID", "CODEX_SANDBOX"),
        ("CODEX_SESSION_ID", "CODEX_THREAD_ID"),  # A subagent has a thread of its own.
    ),
    Agent("gemini-cli", "gemini", "/@google/gemini-cli/", ("GEMINI_CLI",), ("GEMINI_SESSION_ID",)),
    Agent(
        "cursor", "cursor-agent", "/cursor-agent/", ("CURSOR_AGENT",), ("CURSOR_CONVERSATION_ID",)
    ),
)
_SHELLS = ("sh", "bash", "dash", "zsh", "fish", "pwsh", "powershell", "cmd")
_INTERPRETERS = ("node", "nodejs", "bun", "python", *_SHELLS)
_LAUNCHERS = ("env", "timeout", "nice", "uv", "uvx", "pipx", "sayso", *_SHELLS)


class EnclosingAgent(NamedTuple):
    """The coding agent that runs this command, and the process whose life is the session's.

    There is no such process if the agent's `is_shared`.
    """

    agent: Agent | None
    process: Process | None
    is_shared: bool = False


def enclosing() -> EnclosingAgent:
    """The nearest agent among the ancestors; else the one whose variables are set."""
    above = ancestors()
    agent, pid = next(((a, each.pid) for each in above if (a := recognise(each))), (None, None))
    agent = agent or next((a for a in AGENTS if any(map(os.environ.get, a.variables))), None)
    stated = _pid_in("CLAUDE_PID") if agent is AGENTS[0] else None
    # A CLAUDE_PID that is further up was inherited from an agent that started this one.
    if stated and not (pid and stated in [each.pid for each in above]):
        pid = stated
    if pid and not _pid_in("SAYSO_PID") and is_shared(pid):
        return EnclosingAgent(agent, None, True)
    pid = _pid_in("SAYSO_PID") or pid
    return EnclosingAgent(agent, Process.of(pid) if pid else None)


def launcher() -> Process | None:
    """Whatever started this command, looking through shells and wrappers."""
    pid = next((each.pid for each in ancestors() if _program(each.name) not in _LAUNCHERS), None)
    return Process.of(pid) if pid else None


def ancestors() -> list[ProcessInfo]:
    """Nearest first, up to but without SAYSO_TOP_PID."""
    top = _pid_in("SAYSO_TOP_PID")
    found: dict[int, ProcessInfo] = {}
    pid = process_table.parent_pid() if top != os.getpid() else 0
    while pid not in (0, top, *found) and (info := process_table.info(pid)):
        # On Windows a process keeps the pid of a parent that has gone, and a later one may get it.
        if any(info.start > each.start for each in found.values()):
            break
        found[pid], pid = info, info.parent
    return list(found.values())


def recognise(info: ProcessInfo) -> Agent | None:
    """By the name of the program, or of the script that an interpreter runs."""
    words = process_table.command_line(info.pid)
    program = _program(words[0]) if words else ""
    script = ""
    if program.rstrip("0123456789.") in _INTERPRETERS and "-c" not in words[:2]:
        script = next((each for each in words[1:] if not each.startswith("-")), "")
    names = (_program(info.name), program, _program(script))
    path = script.replace("\\", "/")
    return next((each for each in AGENTS if each.program in names or each.package in path), None)


def is_shared(pid: int) -> bool:
    """Whether an agent's process is a daemon of Codex's, which outlives its many sessions."""
    return "app-server" in process_table.command_line(pid)[1:]


def _program(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


def _pid_in(variable: str) -> int | None:
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None
