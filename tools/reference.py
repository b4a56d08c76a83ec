"""Writes the index of commands in docs/reference.md."""

from collections.abc import Iterator
from pathlib import Path

from sayso.interfaces.cli.catalogue import COMMANDS, TOPICS
from sayso.operations import OPERATIONS

TARGET = Path(__file__).parent.parent / "docs" / "reference.md"

_MARK = "<!-- make docs writes the rest -->\n"
_OPERATORS = {name for name, each in OPERATIONS.items() if each.role == "operator"}
# These are no operations, and check the caller's role themselves.
_OPERATORS |= {"move", "restore", "service install", "service remove"}


def render() -> str:
    return TARGET.read_text(encoding="utf-8").partition(_MARK)[0] + _MARK + "".join(_lines())


def _lines() -> Iterator[str]:
    yield "\n| Topic | Commands for any role | Commands for the operator |\n|---|---|---|\n"
    for topic in TOPICS:
        names = [name for name, row in COMMANDS.items() if row.topic == topic]
        anyones = ", ".join(f"`{each}`" for each in names if each not in _OPERATORS)
        operators = ", ".join(f"`{each}`" for each in names if each in _OPERATORS)
        yield f"| {topic} | {anyones} | {operators} |\n"


if __name__ == "__main__":
    TARGET.write_text(render(), encoding="utf-8")
