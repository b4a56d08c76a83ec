"""One value of a belief, under the names that `import` reads."""

from typing import Any, NamedTuple


class Row(NamedTuple):
    """A contested belief has a row for each rival value. Times are RFC 3339 texts."""

    subject: str
    predicate: str
    value: Any
    area: str
    status: str
    also: bool
    valid_from: str | None
    valid_until: str | None
    method: str | None
    source: str | None
    confidence: int | None
    weight: int
    voices: list[str]
    dissent: list[Any]
    time: str
