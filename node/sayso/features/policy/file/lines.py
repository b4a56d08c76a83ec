"""Finds the line of a TOML text that sets a value, which the parser does not keep."""

import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Any

Place = Sequence[str | int]


def line_of(text: str, place: Place) -> int:
    """Searches for the shortest beginning of the text that has the value."""
    lines = text.split("\n")

    @cache
    def beginning(count: int) -> tuple[int, Any]:
        """The longest one of at most so many lines that does not stop inside a value."""
        while True:
            try:
                return count, tomllib.loads("\n".join(lines[:count]) + "\n")
            except tomllib.TOMLDecodeError:
                count -= 1

    last = bisect_left(range(len(lines)), True, key=lambda n: _has(beginning(n)[1], place))
    return beginning(max(0, last - 1))[0] + 1


def _has(document: Any, place: Place) -> bool:
    try:
        for step in place:
            document = document[step]
    except (LookupError, TypeError):
        return False
    return True
