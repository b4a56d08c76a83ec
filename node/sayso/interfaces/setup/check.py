"""Runs the commands that setup wrote, as the agent would, and sees that they reach the node."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple

from sayso.common import agents
from sayso.common.caller import ACTOR_VARIABLE, SESSION_VARIABLE
from sayso.core.context import Context
from sayso.features.pulse.registry import Registry
from sayso.interfaces.setup.agents import HOOK_SECONDS, AgentFiles, Launcher
from sayso.interfaces.setup.report import Check
from sayso_router.platforms import programs, shells

_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "sayso-setup", "version": "1"},
}
_MOST_SHOWN = 300


class _Failed(Exception):
    """Says what is wrong."""


class _Program(NamedTuple):
    input: IO[str]
    output: IO[str]
    # Waits for its end, and gives its last complaint, if there was one.
    complaint: Callable[[], str]

    def send(self, message: Mapping[str, Any]) -> None:
        with suppress(OSError):  # It has ended, and its complaint says more.
            print(json.dumps(message), file=self.input, flush=True)


def run(context: Context, config: AgentFiles, launcher: Launcher, *, server: bool) -> list[Check]:
    if not shutil.which(program := launcher.program[0]):
        cause = (
            f"a project's settings name `{program}` without a path, and it is not on this PATH."
            " Add its folder to the PATH that the agent starts with"
        )
        return [Check(name="PATH", problem=cause)]
    checks = [Check(name="hook", problem=_problem(_try_hook, context, config, launcher))]
    if server:
        problem = _problem(_try_server, context, config, launcher)
        checks.append(Check(name="MCP server", problem=problem))
    return checks


def _problem(
    attempt: Callable[[Context, AgentFiles, Launcher], None],
    context: Context,
    config: AgentFiles,
    launcher: Launcher,
) -> str | None:
    try:
        attempt(context, config, launcher)
    except (_Failed, OSError) as error:
        return f"{str(error)[:_MOST_SHOWN]} (running {shutil.which(launcher.program[0])})"
    return None


def _try_hook(context: Context, config: AgentFiles, launcher: Launcher) -> None:
    """The event is a subagent's start, which is briefed as a session is, but emits nothing."""
    session, registry = f"setup-check-{os.urandom(4).hex()}", Registry(context.router)
    event = {"hook_event_name": "SubagentStart", "session_id": session, "agent_id": "check"}
    try:
        with _started(shells.command_for(launcher.hook(config.agent)), None) as hook:
            hook.send(event)
            complaint, reply = hook.complaint(), hook.output.read()
    finally:
        with context.router.db.writing(durable=False):
            made = [each for each in registry.all() if each.session.startswith(session)]
            for each in made:
                registry.remove(each)
    if complaint:
        raise _Failed(complaint.removeprefix("sayso: "))
    if not made:
        raise _Failed(f"it did not reach the node in {context.home.path}")
    if reply.strip():
        _parsed(reply)


def _try_server(context: Context, config: AgentFiles, launcher: Launcher) -> None:
    entry = launcher.server()
    with _started([entry["command"], *entry["args"]], config.server_variables) as server:
        _ask(server, "initialize", _HELLO)
        server.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        offered = [each["name"] for each in _ask(server, "tools/list", {})["tools"]]
        if missing := [each for each in launcher.allowed() if each not in offered]:
            raise _Failed(f"it does not offer {', '.join(missing)}")
        answer = _ask(server, "tools/call", {"name": "recall", "arguments": {"query": "setup"}})
        if answer.get("isError"):
            raise _Failed(f"`recall` gave {answer['content'][0]['text']}")
        server.complaint()
    # No tool names its node without writing to it, so the same program is asked in the same way.
    command = [*launcher.program, *launcher.options, "--json", "status"]
    with _started(command, config.server_variables) as program:
        status = _parsed(program.output.read())
    if status.get("node") != context.node_id:
        raise _Failed(f"it reaches the node in {status.get('home')}, and not {context.home.path}")


def _ask(server: _Program, method: str, params: Mapping[str, Any]) -> Any:
    server.send({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
    for reply in map(_parsed, server.output):
        if reply.get("id") == method:
            if "result" not in reply:
                raise _Failed(f"it refused `{method}`: {reply.get('error')}")
            return reply["result"]
    raise _Failed(server.complaint().removeprefix("sayso: ") or f"it did not answer `{method}`")


def _parsed(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise _Failed(f"it printed {text.strip()[:80]!r}, where the agent expects JSON")


def _environment(passed: Sequence[str] | None) -> dict[str, str]:
    """If an agent is running this setup, the check must not be taken for that agent's session."""
    hidden = {ACTOR_VARIABLE, SESSION_VARIABLE, "SAYSO_PID", "SAYSO_HOOK_SECONDS"}
    hidden.update(*((*each.variables, *each.session_variables) for each in agents.AGENTS))
    names = {*os.environ}.intersection(passed or os.environ) - hidden
    return {name: os.environ[name] for name in names} | {"SAYSO_TOP_PID": str(os.getpid())}


@contextmanager
def _started(command: Sequence[str], passed: Sequence[str] | None) -> Iterator[_Program]:
    """It runs outside any repository, where it would record a project, and is killed if late."""
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors,
        programs.start(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd="/",
            env=_environment(passed),
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        assert process.stdin and process.stdout
        requests, is_late = process.stdin, threading.Event()

        def give_up() -> None:
            is_late.set()
            programs.kill_group(process)

        def complaint() -> str:
            with suppress(OSError):
                requests.close()
            status = process.wait()
            if is_late.is_set():
                return f"it gave no answer in {HOOK_SECONDS} seconds"
            errors.seek(0)
            lines = errors.read().strip().splitlines()
            if status:
                return lines[-1] if lines else f"it ended with status {status}"
            return next((each for each in lines if each.startswith("sayso: ")), "")

        timer = threading.Timer(HOOK_SECONDS, give_up)
        timer.start()
        try:
            yield _Program(requests, process.stdout, complaint)
        finally:
            timer.cancel()
            programs.kill_group(process)
            complaint()
