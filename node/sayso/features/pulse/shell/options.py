"""Separates a program's options from its operands, as getopt and git do."""

from collections.abc import Sequence
from typing import NamedTuple


class Arguments(NamedTuple):
    """`options` has each use's value, by long name. `dashes` counts the operands before `--`."""

    options: dict[str, list[str]]
    operands: list[str]
    dashes: int | None

    def has(self, *names: str) -> bool:
        return any(name in self.options for name in names)

    def value(self, name: str) -> str:
        return self.options.get(name, [""])[-1]


def read_arguments(words: Sequence[str], known: str, *, in_order: bool = False) -> Arguments:
    """`known` lists the options that matter or take a value, as in `f|force m|message= S?`.

    After `=` a value is required, and after `?` one may be attached. Any other option is taken
    for a flag. With `in_order`, options end at the first operand.
    """
    table = {
        spelling: (entry.rstrip("=?").rpartition("|")[2], entry[-1])
        for entry in known.split()
        for spelling in entry.rstrip("=?").split("|")
    }
    options: dict[str, list[str]] = {}
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            return Arguments(options, [*operands, *rest], len(operands))
        if word.startswith("--"):
            given, equals, value = word[2:].partition("=")
            meant = {row for spelling, row in table.items() if spelling.startswith(given)}
            name, takes = table.get(given) or (meant.pop() if len(meant) == 1 else (given, ""))
            if name.startswith("no-"):
                options.pop(name[3:], None)
            needs_next = takes == "=" and not equals
            options.setdefault(name, []).append(next(rest, "") if needs_next else value)
        elif word.startswith("-") and word != "-":
            for after, letter in enumerate(word[1:], 2):
                name, takes = table.get(letter, (letter, ""))
                value = word[after:] if takes in ("=", "?") else ""
                needs_next = takes == "=" and not value
                options.setdefault(name, []).append(next(rest, "") if needs_next else value)
                if takes in ("=", "?"):
                    break
        else:
            operands += [word, *rest] if in_order else [word]
    return Arguments(options, operands, None)
