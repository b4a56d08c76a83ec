"""Finds the line of a TOML text that sets a value, which the parser does not keep."""

import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Any

KeyPath = Sequence[str | int]


def line_of(text: str, path: KeyPath) -> int:
    """Bisects for the shortest prefix of the text that contains the value."""
    lines = text.split("\n")

    @cache
    def prefix(count: int) -> tuple[int, Any]:
        """The longest prefix of at most `count` lines that parses: its length and its content."""
        while True:
            try:
                return count, tomllib.loads("\n".join(lines[:count]) + "\n")
            except tomllib.TOMLDecodeError:
                count -= 1

    last = bisect_left(range(len(lines)), True, key=lambda n: _has(prefix(n)[1], path))
    return prefix(max(0, last - 1))[0] + 1


def _has(document: Any, path: KeyPath) -> bool:
    try:
        for step in path:
            document = document[step]
    except (LookupError, TypeError):
        return False
    return True
