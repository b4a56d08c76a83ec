"""How a parameter is spelt on the command line, and how one command's help reads."""

import argparse
import textwrap
import typing
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from sayso.core.operation import Parameter
from sayso.interfaces.schemas import duration_text

# A repeatable flag is named for one of its values.
_SINGULAR = {
    "areas": "area",
    "endpoints": "endpoint",
    "hypotheses": "hypothesis",
    "ids": "id",
    "steps": "step",
}
# By the parameter's name, with the command's in front where the two differ.
_METAVARS = {
    **dict.fromkeys(("areas", "read", "write"), "PATTERN"),
    **dict.fromkeys(("listen", "websocket", "serve http"), "HOST:PORT"),
    **dict.fromkeys(("evidence", "replaces", "cut", "ids", "procedure", "revises"), "ID"),
    **dict.fromkeys(("saw", "keep", "until", "goal", "effect", "causes"), "CONDITION"),
    **dict.fromkeys(("openai", "anthropic"), "MODEL"),
    **dict.fromkeys(("instructions", "note", "reason", "task"), "TEXT"),
    "about": "SUBJECT",
    "author": "WHO",
    "bind": "NAME=VALUE",
    "cite": "PATH[:FIRST-LAST]",
    "endpoints": "ENDPOINT",
    "from_": "DIR",
    "http": "URL",
    "http_name": "NAME",
    "hypotheses": "'TEXT => CONDITION'",
    "in_session": "ID",
    "key_from": "VARIABLE",
    "program": "COMMAND",
    "root": "FILE",
    "search": "WORDS",
    "steps": "STEP",
    "stop": "DIR",
    "subjects": "SUBJECT",
    "voice": "NAME",
}


def flag_of(name: str) -> str:
    return "--" + _SINGULAR.get(name, name).rstrip("_").replace("_", "-")


def metavar_of(command: str, parameter: Parameter) -> str:
    name = parameter.name
    if name == "area" and "pattern" in parameter.help:
        return "PATTERN"
    return _METAVARS.get(f"{command} {name}") or _METAVARS.get(name, name.upper())


def help_of(parameter: Parameter) -> str:
    default = parameter.default
    if isinstance(default, tuple):
        default = " ".join(default)
    elif isinstance(default, timedelta):
        default = duration_text(default)
    repeats = typing.get_origin(parameter.type) is Sequence
    notes = ["Repeatable."] * (repeats and not parameter.positional)
    notes += [f"Default: {default}."] * bool(default)
    return " ".join([parameter.help, *notes]).replace("%", "%%")


class Formatter(argparse.HelpFormatter):
    """Keeps a description's paragraphs, and leaves optional flags out of the usage line."""

    def add_usage(
        self,
        usage: str | None,
        actions: Iterable[argparse.Action],
        groups: Any,
        prefix: str | None = None,
    ) -> None:
        listed = list(actions)
        words = [self._format_args(a, a.dest) for a in listed if not a.option_strings]
        required = [a for a in listed if a.option_strings and a.required]
        words += [f"{a.option_strings[0]} {self._format_args(a, a.dest)}" for a in required]
        super().add_usage(usage or " ".join(["%(prog)s", *words, "[options]"]), [], groups, prefix)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        paragraphs = (" ".join(each.split()) for each in text.split("\n\n"))
        return "\n\n".join(textwrap.indent(textwrap.fill(p, width), indent) for p in paragraphs)
