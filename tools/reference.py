"""Writes the table of commands in docs/reference.md."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from sayso.core.operation import description
from sayso.interfaces.cli import catalogue, parsing
from sayso.operations import OPERATIONS

TARGET = Path(__file__).parent.parent / "docs" / "reference.md"

_MARK = "<!-- make docs writes the rest -->\n"
_COMMON = {"help", "home", "as_actor", "session", "role", "database", "json"}


def render() -> str:
    return TARGET.read_text(encoding="utf-8").partition(_MARK)[0] + _MARK + "".join(_lines())


def _lines() -> Iterator[str]:
    for topic, about in catalogue.TOPICS.items():
        yield f"\n### {about}\n\n| Command | Does | Options |\n|---|---|---|\n"
        for command in [name for name, row in catalogue.COMMANDS.items() if row.topic == topic]:
            function = catalogue.COMMANDS[command].function
            actions = [a for a in parsing.parser_of(command)._actions if a.dest not in _COMMON]
            usage = " ".join([command, *(_word(a) for a in actions if not a.option_strings)])
            mark = " †" * (command in OPERATIONS and OPERATIONS[command].role == "operator")
            flags = " ".join(f"`{a.option_strings[0]}`" for a in actions if a.option_strings)
            yield f"| `{usage}`{mark} | {description(function).splitlines()[0]} | {flags} |\n"


def _word(action: argparse.Action) -> str:
    word = "\\|".join(action.choices) if action.choices else str(action.metavar or action.dest)
    return {"?": f"[{word}]", "*": f"[{word}...]", "+": f"{word}..."}.get(str(action.nargs), word)


if __name__ == "__main__":
    TARGET.write_text(render(), encoding="utf-8")
