"""Checks decoded maps against the CDDL. JSON Schema cannot, as these hold byte strings."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

Shape = Callable[[Any], object]


class Fields:
    """A map with required and optional fields. Other fields are ignored (VER-1)."""

    def __init__(
        self, required: Mapping[str, Shape], optional: Mapping[str, Shape] | None = None
    ) -> None:
        self._required = tuple(required.items())
        self._optional = tuple((optional or {}).items())
        self.names = frozenset((*required, *(optional or ())))

    def fault(self, value: Any) -> str | None:
        """Says what is wrong with the value, if anything is."""
        if type(value) is not dict:
            return "it is not a map"
        for name, shape in self._required:
            if name not in value:
                return f"`{name}` is missing"
            if not shape(value[name]):
                return f"`{name}` is malformed"
        for name, shape in self._optional:
            if name in value and not shape(value[name]):
                return f"`{name}` is malformed"
        return None


def integer(least: int) -> Shape:
    return lambda value: type(value) is int and value >= least


def octets(least: int, most: int | None = None) -> Shape:
    top = least if most is None else most
    return lambda value: type(value) is bytes and least <= len(value) <= top


def text(least: int, most: int, form: str = "(?s).*") -> Shape:
    """Text whose UTF-8 length is in the range and that has the given form."""
    match = re.compile(form).fullmatch
    return lambda value: (
        type(value) is str
        and least <= len(value if value.isascii() else value.encode(errors="replace")) <= most
        and match(value)
    )


def array(member: Shape, least: int, most: int) -> Shape:
    return lambda value: (
        type(value) is list and least <= len(value) <= most and all(map(member, value))
    )


def row(*members: Shape) -> Shape:
    return lambda value: (
        type(value) is list
        and len(value) == len(members)
        and all(map(operator.call, members, value))
    )


NATURAL = integer(0)
POSITIVE = integer(1)
ID = PUBLIC_KEY = octets(32)
SIGNATURE = octets(64)
GRANT = row(POSITIVE, SIGNATURE)
MAX_URL_BYTES = 255
URLS = array(text(1, MAX_URL_BYTES), 1, 8)
