"""What each coding agent sends to a hook, and how it wants to be answered.

No reply has a field that could allow or change what the agent is about to do. `--guard` can deny.
"""

import json
import os
import re
import time
from contextlib import suppress
from typing import Any

from sayso.interfaces import VALUED_FLAGS
from sayso_router.platforms import native_path

AGENTS = ("claude-code", "codex", "gemini-cli", "cursor")
# These expect a JSON object even when there is nothing to say.
JSON_ONLY = ("gemini-cli", "cursor")

_STAGES = {
    **dict.fromkeys(("sessionstart", "subagentstart"), "start"),
    **dict.fromkeys(("userpromptsubmit", "beforeagent", "beforesubmitprompt"), "prompt"),
    **dict.fromkeys(("pretooluse", "beforetool"), "before"),
    **dict.fromkeys(("posttooluse", "posttoolusefailure", "aftertool"), "after"),
    **dict.fromkeys(("precompact", "precompress"), "compact"),
    **dict.fromkeys(("sessionend", "subagentstop"), "end"),
}
_WRITING_TOOLS = ("edit", "write", "multiedit", "notebookedit", "write_file", "replace", "delete")
_READING_TOOLS = ("read", "read_file")
_SHELL_TOOLS = ("bash", "shell", "run_shell_command")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"
# Claude Code cuts what it is told at 10,000 characters.
_MAX_CONTEXT = 9_500
_MOST_TOUCHED = 50

# What the agent allows, unless `--timeout` says: release 1.0 set this, and passed no flag.
_ALLOWED_SECONDS = "5"
# Python's start and exit take part of the time that is allowed.
_USABLE_SHARE = 0.8
# A warning is not worth a wait, and the guard or a tool's news only a short one.
_BRIEF_SECONDS, _TOOL_SECONDS = 0.75, 4.0
# However long a busy machine is given, a locked store must not hold up every prompt and tool.
_LOCK_SECONDS, _TOOL_LOCK_SECONDS = 3.0, 0.5
_LATE = (
    "Sayso had no time to brief this session, as the machine is busy."
    " `sayso boot` gives the briefing."
)


class HookCall:
    """One run of the hook. Its reply is built from whatever fields are set by the deadline."""

    def __init__(self, argv: list[str]) -> None:
        self._began = time.monotonic()
        self.event: dict[str, Any] = {}
        self.stage: str | None = None
        self.for_model = self.for_user = self.denial = ""
        self.is_late = False
        self.guards = "--guard" in argv
        self.error: str | None = None
        self.options: dict[str, str] = {}
        words = []
        rest = iter(argv)
        for word in rest:
            flag, equals, value = word.partition("=")
            if flag in (*VALUED_FLAGS, "--timeout"):
                self.options[flag] = value if equals else next(rest, "")
            elif word not in ("--json", "--guard"):
                words.append(word)
        self.agent = next((each for each in argv if each in AGENTS), AGENTS[0])
        self._allowed = _seconds(self.options.get("--timeout", _ALLOWED_SECONDS))
        self._fixed_seconds = _seconds(os.environ.get("SAYSO_HOOK_SECONDS", ""))
        if words != ["hook", self.agent] or not (all(self.options.values()) and self._allowed):
            self.error = f"it has to be run as `sayso [--home DIR] hook {'|'.join(AGENTS)}`"

    def time_left(self) -> float:
        seconds = _BRIEF_SECONDS
        if self._allowed and self.stage in ("start", "prompt"):
            seconds = _USABLE_SHARE * self._allowed
        elif self._allowed and (self.stage == "after" or (self.guards and self.stage == "before")):
            seconds = min(_TOOL_SECONDS, _USABLE_SHARE * self._allowed)
        return max(0.0, self._began + (self._fixed_seconds or seconds) - time.monotonic())

    @property
    def lock_seconds(self) -> float:
        """How long to wait for another writer."""
        is_awaited = self.stage in ("start", "prompt")
        return self._fixed_seconds or (_LOCK_SECONDS if is_awaited else _TOOL_LOCK_SECONDS)

    def tell(self, text: str) -> None:
        self.for_model = "\n".join(filter(None, (self.for_model, text)))

    def read_event(self, data: bytes) -> None:
        try:
            event = json.loads(data)
        except (ValueError, RecursionError):
            event = None
        if isinstance(event, dict) and _text(event, "hook_event_name"):
            self.event = event
            name = event["hook_event_name"].lower()
            # Without its id, a subagent's end would be taken for the session's.
            is_unnamed = name.startswith("subagent") and not self.subagent
            # Gemini CLI sends this before every request, and gemini.py finds the real ones.
            is_idle = name == "precompress" and event.get("trigger") == "auto" and self.transcript
            if not (is_unnamed or is_idle):
                self.stage = _STAGES.get(name)
        else:
            self.error = "its input is not a JSON object with `hook_event_name`"

    @property
    def session(self) -> str | None:
        return _text(self.event, "conversation_id", "session_id")

    @property
    def subagent(self) -> str | None:
        """Its id, if the event is a subagent's. Subagents share their session's."""
        named = _text(self.event, "agent_id", "subagent_id")
        return named and named[-40:]

    @property
    def sender(self) -> str:
        """The agent that sent the event. Cursor runs Claude Code's hooks as well as its own."""
        return "cursor" if _text(self.event, "cursor_version", "conversation_id") else self.agent

    @property
    def ends_other_sessions(self) -> bool:
        """Whether the process has left its last session. One of Codex's runs several at once."""
        return self.event.get("source") == "clear" and self.sender in ("claude-code", "gemini-cli")

    @property
    def prompt(self) -> str:
        """Headless, Gemini CLI puts what the session's start was told in front of it."""
        given = _text(self.event, "prompt") or ""
        return given.rpartition("</hook_context>")[2] if given.startswith("<hook_") else given

    @property
    def transcript(self) -> str | None:
        return _text(self.event, "transcript_path")

    @property
    def delegates(self) -> bool:
        """Whether the tool is Gemini CLI's for running a subagent."""
        return self._tool()[0] == "invoke_agent"

    @property
    def can_tell_after(self) -> bool:
        """Gemini CLI drops what is added to a tool's error, and a subagent's last call ends it."""
        response = self.event.get("tool_response")
        has_failed = isinstance(response, dict) and bool(response.get("error"))
        is_last = self._tool()[0] == "complete_task"
        return not (self.sender == "gemini-cli" and (has_failed or is_last))

    @property
    def folder(self) -> str:
        roots = self.event.get("workspace_roots")
        first = roots[0] if isinstance(roots, list) and roots else None
        return native_path(_text({**self.event, "root": first}, "cwd", "root") or ".")

    @property
    def can_warn_before(self) -> bool:
        """Whether the model can be told anything before a tool runs."""
        return self.sender == "claude-code"

    def written_paths(self) -> list[str]:
        tool, given = self._tool()
        if tool in _WRITING_TOOLS:
            path = _text(given, "file_path", "notebook_path", "path")
            return [path] if path else []
        patch = _text(given, "command", "input", "patch") or ""
        is_patch = tool == "apply_patch" or (tool in _SHELL_TOOLS and "apply_patch" in patch)
        return re.findall(_PATCHED, patch) if is_patch else []

    def touched_paths(self) -> list[str]:
        """The files that the tool reads or writes, unless it is a shell."""
        tool, given = self._tool()
        read = _text(given, "file_path", "path") if tool in _READING_TOOLS else None
        return [read] if read else self.written_paths()[:_MOST_TOUCHED]

    @property
    def command(self) -> str:
        """The shell command that the tool runs, or else nothing."""
        tool, given = self._tool()
        return (_text(given, "command") or "") if tool in _SHELL_TOOLS else ""

    @property
    def command_folder(self) -> str:
        _, given = self._tool()
        return _text(given, "workdir", "dir_path", "working_directory") or "."

    def _tool(self) -> tuple[str, dict[str, Any]]:
        given = self.event.get("tool_input")
        tool = (_text(self.event, "tool_name") or "").lower()
        return tool, given if isinstance(given, dict) else {"command": given}


def reply(call: HookCall) -> dict[str, Any]:
    if call.denial:
        return _denial(call.agent, call.denial[:_MAX_CONTEXT], call.event["hook_event_name"])
    for_model, for_user = call.for_model[:_MAX_CONTEXT], call.for_user
    # An error is reported only as a session starts, which an unreadable event may have been.
    if (call.error or call.is_late) and not for_model and (call.stage == "start" or not call.event):
        broken = f"Sayso is broken, so this session is not told of others' work: {call.error}"
        for_user = broken[:1000] if call.error else _LATE
        for_model = for_user if call.event else ""
    if call.stage == "before" and not call.can_warn_before:
        for_model = ""
    if call.agent == "cursor":
        return {"additional_context": for_model} if for_model else {}
    answer: dict[str, Any] = {"systemMessage": for_user} if for_user else {}
    if for_model:
        name = call.event["hook_event_name"]
        answer["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": for_model}
    return answer


def _denial(agent: str, reason: str, event: str) -> dict[str, Any]:
    if agent == "cursor":
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    if agent == "gemini-cli":
        return {"decision": "deny", "reason": reason}
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event, **denial}}


def _seconds(text: str) -> float | None:
    with suppress(ValueError):
        if 0 < (seconds := float(text)) <= 600:
            return seconds
    return None


def _text(fields: dict[str, Any], *names: str) -> str | None:
    return next((v for name in names if isinstance(v := fields.get(name), str) and v), None)
