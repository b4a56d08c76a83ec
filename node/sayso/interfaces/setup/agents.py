"""Where each coding agent keeps its settings, and what Sayso puts there."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sayso.common.caller import ACTOR_VARIABLE, SESSION_VARIABLE
from sayso.common.setup_block import CURSOR_FRONT_MATTER
from sayso.interfaces.mcp import DAILY_TOOLS, Toolset
from sayso.interfaces.setup.edits import SERVER, Edit, Rules
from sayso.interfaces.setup.json_edits import JsonList, JsonServerSwitch, JsonSettings
from sayso.interfaces.setup.notes import MarkdownBlock, usage_notes
from sayso.interfaces.setup.toml_edits import TomlApprovals, TomlGrace, TomlPolicy, TomlServer
from sayso_router.platforms import shells

AgentName = Literal["claude-code", "codex", "gemini-cli", "cursor"]

# These may run unasked. `send` may not, as mail can reach nodes that no link of the user's names.
# Nor may the tools for plans, which commit the agent to work or judge that of others.
MEMORY_TOOLS = (
    *("recall", "beliefs", "why", "note", "claim", "retract", "briefing", "episode"),
    *("boot", "catchup", "who", "hold", "release", "announce", "inbox", "ack"),
)
HOME_VARIABLES = ("SAYSO_HOME", "XDG_DATA_HOME")
# Codex gives a server only its own few variables, and those that the server's entry names.
_CODEX_VARIABLES = (
    *("HOME", "PATH", "LANG", "TMPDIR"),
    *("SYSTEMROOT", "USERNAME", "USERPROFILE", "LOCALAPPDATA", "TEMP"),  # On Windows.
)
_FORWARDED = (*HOME_VARIABLES, "SAYSO_CACHE", "XDG_CACHE_HOME", ACTOR_VARIABLE, SESSION_VARIABLE)
HOOK_SECONDS = 30
# An agent waits for the last hook as it exits. Codex warns of any longer wait than its own.
_END_SECONDS, _CODEX_END_SECONDS = 5, 3
_FOR_THE_TEAM = (
    "Once committed, these files allow the same tools for everyone who trusts the project."
    " `--ask` leaves that to each."
)


class Launcher(NamedTuple):
    """How an agent starts Sayso. `options` choose the node, and a shell may find it without."""

    program: Sequence[str]
    options: Sequence[str]
    shell_needs_options: bool = True
    guard: bool = False
    ask: bool = False
    tools: Toolset = "daily"

    def hook(self, agent: AgentName) -> str:
        flags = ["--timeout", str(HOOK_SECONDS), *["--guard"] * self.guard]
        return shells.join([*self.program, *self.options, "hook", agent, *flags])

    def server(self) -> dict[str, Any]:
        flags = [] if self.tools == "all" else ["--tools", self.tools]
        args = [*self.program[1:], *self.options, "mcp", *flags]
        return {"command": self.program[0], "args": args}

    def notes(self) -> str:
        return usage_notes(self.options if self.shell_needs_options else ())

    def allowed(self) -> list[str]:
        offered = MEMORY_TOOLS if self.tools == "all" else DAILY_TOOLS
        return [] if self.ask else [each for each in MEMORY_TOOLS if each in offered]


class AgentFiles(NamedTuple):
    """`folder` is the agent's own, and `advice` what the person still has to do.

    `server_variables` are all that the agent passes to a server, unless it passes everything.
    """

    agent: AgentName
    folder: Path
    edits: Mapping[Path, Edit]
    rules: Mapping[Path, Sequence[Rules]]
    advice: Sequence[str]
    server_variables: Sequence[str] | None = None

    @property
    def paths(self) -> list[Path]:
        return [*dict.fromkeys([*self.edits, *self.rules])]

    @property
    def notes(self) -> tuple[Path, MarkdownBlock]:
        return next((p, e) for p, e in self.edits.items() if isinstance(e, MarkdownBlock))


def _folder_in(variable: str) -> Path | None:
    return Path(value).expanduser().absolute() if (value := os.environ.get(variable)) else None


def _hook_groups(
    command: str, matchers: Mapping[str, str | None], end_seconds: int, per_second: int = 1
) -> dict[str, Any]:
    """An event with no matcher is sent for every tool, or whatever its cause."""
    groups = {}
    for event, matcher in {**matchers, "SessionEnd": None}.items():
        seconds = end_seconds if event == "SessionEnd" else HOOK_SECONDS
        hook = {"type": "command", "command": command, "timeout": seconds * per_second}
        groups[event] = ({"matcher": matcher} if matcher else {}) | {"hooks": [hook]}
    return groups


def _claude_code(launcher: Launcher, project: Path | None) -> AgentFiles:
    moved = _folder_in("CLAUDE_CONFIG_DIR")
    folder = project / ".claude" if project else moved or Path.home() / ".claude"
    servers = project / ".mcp.json" if project else (moved or Path.home()) / ".claude.json"
    events = {
        "SessionStart": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": "Edit|Write|MultiEdit|NotebookEdit|Bash",
        "PostToolUse": None,
        "PostToolUseFailure": None,
        "SubagentStop": None,
    }
    hooks = _hook_groups(launcher.hook("claude-code"), events, _END_SECONDS)
    # On Windows the other agents always use PowerShell, but this one prefers Git Bash.
    if shells.needs_powershell(launcher.hook("claude-code")):
        for group in hooks.values():
            group["hooks"][0]["shell"] = "powershell"
    edits: dict[Path, Edit] = {
        folder / "settings.json": JsonSettings(hooks),
        servers: JsonSettings(server=launcher.server()),
        (project or folder) / "CLAUDE.md": MarkdownBlock(launcher.notes()),
    }
    allow = JsonList(("permissions", "allow"), f"mcp__{SERVER}__{{}}", launcher.allowed())
    # Otherwise Claude Code does not wait for the server, and its model has to search for the tools.
    rules: dict[Path, list[Rules]] = {
        servers: [JsonServerSwitch("alwaysLoad", launcher.tools == "daily")]
    }
    advice = ["Start a new Claude Code session; `/mcp` should list sayso."]
    if project:
        enable = JsonList(("enabledMcpjsonServers",), "{}", [SERVER])
        rules[folder / "settings.local.json"] = [enable, allow]
        advice.append(
            "Do not commit .claude/settings.local.json: it enables the server for you alone."
            " Teammates run this command too."
        )
    else:
        rules[folder / "settings.json"] = [allow]
    return AgentFiles("claude-code", folder, edits, rules, advice)


def _codex(launcher: Launcher, project: Path | None) -> AgentFiles:
    folder = project / ".codex" if project else _folder_in("CODEX_HOME") or Path.home() / ".codex"
    events = {
        "SessionStart": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": "apply_patch|Bash",
        "PostToolUse": None,
        "PreCompact": None,
        "SubagentStop": None,
    }
    hooks = _hook_groups(launcher.hook("codex"), events, _CODEX_END_SECONDS)
    edits: dict[Path, Edit] = {
        folder / "hooks.json": JsonSettings(hooks),
        folder / "config.toml": TomlServer(**launcher.server(), env_vars=_FORWARDED),
        (project or folder) / "AGENTS.md": MarkdownBlock(launcher.notes()),
    }
    rules: list[Rules] = [TomlApprovals(launcher.allowed())]
    advice = ["Start Codex and trust the new hooks under `/hooks`: it runs none until you have."]
    if not project:  # The wait is for all servers, and a project's would override each user's own.
        rules.append(TomlGrace())
    elif launcher.allowed():
        advice.append(_FOR_THE_TEAM)
    passed = (*_CODEX_VARIABLES, *_FORWARDED)
    return AgentFiles("codex", folder, edits, {folder / "config.toml": rules}, advice, passed)


def _gemini_cli(launcher: Launcher, project: Path | None) -> AgentFiles:
    folder = (project or _folder_in("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    events = {
        "SessionStart": None,
        "BeforeAgent": None,
        "BeforeTool": "write_file|replace|run_shell_command|invoke_agent",
        "AfterTool": None,
        "PreCompress": "manual",  # With the trigger `auto` it comes before every request.
    }
    hooks = _hook_groups(launcher.hook("gemini-cli"), events, _END_SECONDS, per_second=1000)
    edits: dict[Path, Edit] = {
        folder / "settings.json": JsonSettings(hooks, launcher.server()),
        (project or folder) / "GEMINI.md": MarkdownBlock(launcher.notes()),
    }
    advice = ["Start a new Gemini CLI session; `/mcp` should list sayso."]
    allowed = launcher.allowed()
    rules: dict[Path, list[Rules]] = {folder / "policies" / "sayso.toml": [TomlPolicy(allowed)]}
    if project:  # It reads no policy from a project, and can only trust a server as a whole.
        trust = JsonServerSwitch("trust", bool(allowed), "includeTools", allowed)
        rules = {folder / "settings.json": [trust]}
        if allowed:
            advice += ["In a project, Gemini CLI is offered only the allowed tools.", _FOR_THE_TEAM]
    return AgentFiles("gemini-cli", folder, edits, rules, advice)


def _cursor(launcher: Launcher, project: Path | None) -> AgentFiles:
    folder = (project or Path.home()) / ".cursor"
    # Before a tool Cursor can only be told to deny it, so there is no point without the guard.
    before = ["preToolUse"] * launcher.guard
    events = ("sessionStart", "beforeSubmitPrompt", *before, "postToolUse", "preCompact")
    seconds = dict.fromkeys(events, HOOK_SECONDS) | {"sessionEnd": _END_SECONDS}
    command = launcher.hook("cursor")
    hooks = {event: {"command": command, "timeout": each} for event, each in seconds.items()}
    edits: dict[Path, Edit] = {
        folder / "hooks.json": JsonSettings(hooks, version=1),
        folder / "mcp.json": JsonSettings(server=launcher.server()),
        folder / "rules" / "sayso.mdc": MarkdownBlock(launcher.notes(), CURSOR_FRONT_MATTER),
    }
    # A list in this file replaces the one that the user keeps in Cursor itself.
    allow = JsonList(("mcpAllowlist",), f"{SERVER}:{{}}", launcher.allowed(), may_start_list=False)
    advice = ["Restart Cursor, and enable the sayso server in its MCP settings."]
    if launcher.allowed():
        advice.append("Unless permissions.json has an `mcpAllowlist`, allow its tools there too.")
    if not project:
        advice.append("If it does not list the sayso rule, paste that file into its User Rules.")
    return AgentFiles("cursor", folder, edits, {folder / "permissions.json": [allow]}, advice)


AGENT_FILES: dict[AgentName, Callable[[Launcher, Path | None], AgentFiles]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini-cli": _gemini_cli,
    "cursor": _cursor,
}
