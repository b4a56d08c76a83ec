"""The coding agents that Sayso knows, and finding them in the process table.

A command line is read only to recognise an agent. None is kept or shown.
"""

import os
from typing import NamedTuple

from sayso.common import processes
from sayso.common.processes import Process, Row


class Agent(NamedTuple):
    """`marks` are the variables that it sets for the commands that it runs."""

    name: str
    program: str
    package: str
    marks: tuple[str, ...]
    session_variable: str


AGENTS = (
    Agent(
        "claude-code",
        "claude",
        "/@anthropic-ai/claude-code/",
        ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PID"),
        "CLAUDE_CODE_SESSION_ID",
    ),
    Agent(
        "codex", "codex", "/@openai/codex/", ("CODEX_THREAD_ID", "CODEX_SANDBOX"), "CODEX_THREAD_ID"
    ),
    Agent("gemini-cli", "gemini", "/@google/gemini-cli/", ("GEMINI_CLI",), "GEMINI_SESSION_ID"),
    Agent("cursor", "cursor-agent", "/cursor-agent/", ("CURSOR_AGENT",), "CURSOR_CONVERSATION_ID"),
)
_SHELLS = ("sh", "bash", "dash", "zsh", "fish", "pwsh", "powershell", "cmd")
_INTERPRETERS = ("node", "nodejs", "bun", "python", *_SHELLS)
_LAUNCHERS = ("env", "timeout", "nice", "uv", "uvx", "pipx", "sayso", *_SHELLS)


class Enclosing(NamedTuple):
    """The coding agent that runs this command, and the process whose life is the session's."""

    agent: Agent | None
    process: Process | None


def enclosing() -> Enclosing:
    """The nearest agent among the ancestors; else the one that marked the environment."""
    above = ancestors()
    agent, pid = next(((a, each.pid) for each in above if (a := recognise(each))), (None, None))
    agent = agent or next((a for a in AGENTS if any(map(os.environ.get, a.marks))), None)
    stated = _pid_in("CLAUDE_PID") if agent is AGENTS[0] else None
    # One that is further up was inherited from an agent that started this one.
    if stated and not (pid and stated in [each.pid for each in above]):
        pid = stated
    pid = _pid_in("SAYSO_PID") or pid
    return Enclosing(agent, Process.of(pid) if pid else None)


def launcher() -> Process | None:
    """Whatever started this command, looking through shells and wrappers."""
    pid = next((each.pid for each in ancestors() if _program(each.name) not in _LAUNCHERS), None)
    return Process.of(pid) if pid else None


def ancestors() -> list[Row]:
    """Nearest first, up to but without SAYSO_TOP_PID."""
    top = _pid_in("SAYSO_TOP_PID")
    found: dict[int, Row] = {}
    pid = os.getppid() if top != os.getpid() else 0
    while pid not in (0, top, *found) and (row := processes.row(pid)):
        found[pid], pid = row, row.parent
    return list(found.values())


def recognise(row: Row) -> Agent | None:
    """By the name of the program, or of the script that an interpreter runs."""
    words = processes.command_line(row.pid)
    program = _program(words[0]) if words else ""
    script = ""
    if program.rstrip("0123456789.") in _INTERPRETERS and "-c" not in words[:2]:
        script = next((each for each in words[1:] if not each.startswith("-")), "")
    names = (_program(row.name), program, _program(script))
    path = script.replace("\\", "/")
    return next((each for each in AGENTS if each.program in names or each.package in path), None)


def _program(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


def _pid_in(variable: str) -> int | None:
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None
