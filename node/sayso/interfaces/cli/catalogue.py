"""Which commands there are, and how `--help` groups them."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from sayso.operations import OPERATIONS, description

# Commands that need a terminal, a process of their own, or no node; by the module that has each.
_OWN = {
    **dict.fromkeys(("init", "restore", "verify", "erase"), "sayso.interfaces.cli.commands"),
    **{name: f"sayso.interfaces.cli.{name}" for name in ("serve", "retract", "console", "hook")},
    **{name: f"sayso.interfaces.{name}" for name in ("demo", "setup", "doctor", "mcp")},
    "completion": "sayso.interfaces.cli.completion",
}

GROUPS = {
    "Start here": ("demo", "init", "claim", "beliefs", "why", "trust"),
    "Remembering": ("note", "recall", "flipbook", "import", "export"),
    "Claiming": ("observe", "propose", "retract", "erase", "grace"),
    "Deciding": (
        "pending",
        "decide",
        "resolve",
        "consult",
        "unconsult",
        "untrust",
        "block",
        "voices",
        "publish",
    ),
    "Policy": (
        *("ontology show", "ontology predicate", "ontology subject", "ontology same-as"),
        *("ontology distinct", "ontology claims"),
        *("policy rule", "policy learn", "policy export", "policy import", "policy schema"),
    ),
    "Ways in": ("setup", "mcp", "hook", "console", "token create", "token list", "token revoke"),
    "Working together": (
        *("boot", "who", "catchup", "hold", "release", "announce", "promote", "leave"),
        *("probe add", "probe remove", "probe list"),
    ),
    "Team memory and plans": (
        *("briefing", "episode", "episodes", "mechanism", "mechanisms", "goal", "invariant"),
        *("procedure add", "procedure adopt", "procedures"),
        *("plan propose", "plan answer", "plan review", "plans"),
    ),
    "Federating": (
        *("serve", "invite", "join", "sync", "links", "link set", "unlink", "nodes", "nick"),
        *("card", "quota", "pack", "unpack"),
        *("network map", "network custody", "network forks", "network refusals"),
    ),
    "Mail": ("send", "inbox", "ack", "outbox", "route"),
    "Looking after a node": (
        *("status", "doctor", "log", "digest", "rebuild", "verify", "backup", "restore"),
        *("key rotate", "key export-root", "key revoke", "completion"),
    ),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)


def is_operation(command: str) -> bool:
    return command not in _OWN


def function_of(command: str) -> Callable[..., Any]:
    """A facet's method, or else a function whose first argument is the caller."""
    if is_operation(command):
        return OPERATIONS[command].function
    function: Callable[..., Any] = getattr(import_module(_OWN[command]), command.replace(" ", "_"))
    return function


def overview(word: str | None = None) -> str:
    """The list of commands, or of those that start with one word."""
    lines = [
        "usage: sayso [--home DIR] [--as ACTOR] [--session ID] [--role ROLE] [--json] COMMAND ...",
        "",
        "Shared memory for AI agents in which nobody can write into your beliefs.",
    ]
    for group, names in GROUPS.items():
        if shown := [name for name in names if word in (None, name.split()[0])]:
            lines += ["", f"{group}:"]
            lines += [f"  {n:<20}{description(function_of(n)).splitlines()[0]}" for n in shown]
    return "\n".join([*lines, "", "Run `sayso COMMAND --help` for one command's options."])
