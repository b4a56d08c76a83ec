"""What each coding agent sends to a hook, and how it wants to be answered.

No reply has a field that could allow, deny or change what the agent is about to do.
"""

import json
import re
import time
from typing import Any

from sayso.interfaces import VALUED_FLAGS

AGENTS = ("claude-code", "codex", "gemini-cli", "cursor")
# These expect a JSON object even when there is nothing to say.
JSON_ONLY = ("gemini-cli", "cursor")

_STAGES = {
    "sessionstart": "start",
    "sessionend": "end",
    **dict.fromkeys(("userpromptsubmit", "beforeagent"), "prompt"),
    **dict.fromkeys(("pretooluse", "beforetool"), "before"),
    **dict.fromkeys(("posttooluse", "aftertool"), "after"),
}
_WRITING_TOOLS = ("edit", "write", "multiedit", "notebookedit", "write_file", "replace", "delete")
_SHELL_TOOLS = ("bash", "shell", "run_shell_command")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"
# Claude Code cuts what it is told at 10,000 characters.
_MAX_CONTEXT = 9_500


class HookCall:
    """One run of the hook. Its reply is built from whatever fields are set by the deadline."""

    def __init__(self, argv: list[str], deadline: float) -> None:
        self._deadline = deadline
        self.event: dict[str, Any] = {}
        self.stage: str | None = None
        self.for_model = self.for_user = ""
        self.error: str | None = None
        self.options: dict[str, str] = {}
        words = []
        rest = iter(argv)
        for word in rest:
            flag, equals, value = word.partition("=")
            if flag in VALUED_FLAGS:
                self.options[flag] = value if equals else next(rest, "")
            elif word != "--json":
                words.append(word)
        self.agent = next((each for each in argv if each in AGENTS), AGENTS[0])
        if words != ["hook", self.agent] or not all(self.options.values()):
            self.error = f"it has to be run as `sayso [--home DIR] hook {'|'.join(AGENTS)}`"

    def time_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def read_event(self, data: bytes) -> None:
        try:
            event = json.loads(data)
        except (ValueError, RecursionError):
            event = None
        if isinstance(event, dict) and _text(event, "hook_event_name"):
            self.event = event
            self.stage = _STAGES.get(event["hook_event_name"].lower())
        else:
            self.error = "its input is not a JSON object with `hook_event_name`"

    @property
    def session(self) -> str | None:
        return _text(self.event, "conversation_id", "session_id")

    @property
    def folder(self) -> str:
        roots = self.event.get("workspace_roots")
        first = roots[0] if isinstance(roots, list) and roots else None
        return _text({**self.event, "root": first}, "cwd", "root") or "."

    @property
    def can_warn_before(self) -> bool:
        """Whether the model can be told anything before a tool runs."""
        return self.agent == "claude-code"

    def written_paths(self) -> list[str]:
        tool, given = self._tool()
        if tool in _WRITING_TOOLS:
            path = _text(given, "file_path", "notebook_path", "path")
            return [path] if path else []
        patch = _text(given, "command", "input", "patch") or ""
        is_patch = tool == "apply_patch" or (tool in _SHELL_TOOLS and "apply_patch" in patch)
        return re.findall(_PATCHED, patch) if is_patch else []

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
    for_model, for_user = call.for_model[:_MAX_CONTEXT], call.for_user
    # An error is reported only as a session starts, which an unreadable event may have been.
    if call.error and not for_model and (call.stage == "start" or not call.event):
        for_user = (
            f"Sayso is broken, so this session is not told of other sessions' work: {call.error}"
        )[:1000]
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


def _text(fields: dict[str, Any], *names: str) -> str | None:
    return next((v for name in names if isinstance(v := fields.get(name), str) and v), None)
