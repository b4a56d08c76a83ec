"""Makes text from users and peers safe to show: it cannot move a cursor or start a line."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime

from sayso_router.wire.names import SHORT_ID_LENGTH

_SPANS = (("y", 31_557_600), ("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def as_text(value: object) -> str:
    """A text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def printable_json(value: object, *, compact: bool = False) -> str:
    """Valid JSON, with escapes for what could end a line, move a cursor or hide from a person."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":") if compact else None)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)


def quoted(value: object, most: int | None = None) -> str:
    """A value as JSON, so that the text "1" and the number 1 look different.

    It has at most `most` characters. A text that is cut keeps its closing quotation mark.
    """
    if most is not None and isinstance(value, str):
        return excerpt(value, most - 2)
    text = printable(json.dumps(value, ensure_ascii=False))
    return text if most is None or len(text) <= most else text[: most - 1] + "…"


def excerpt(value: object, most: int = 200) -> str:
    """Like `quoted`, for a prompt: any value that is cut becomes a text, in quotation marks."""
    if not isinstance(value, str):
        text = quoted(value)
        return text if len(text) <= most else excerpt(text, most)
    while len(quoted(value)) > most + 2:
        value = value[: min(most, len(value) * 9 // 10) - 1] + "…"
    return quoted(value)


def area_text(area: str, projects: Mapping[str, str]) -> str:
    """Takes the projects' names by area. A project is shown by its name, as its area is a hash."""
    return f"project {excerpt(projects[area], 60)}" if area in projects else area


def utf8_size(text: str) -> int:
    """In any script, a model's tokens follow bytes more closely than characters."""
    return len(text.encode(errors="replace"))


def short(identifier: str | bytes) -> str:
    """The start of an id, as people are shown it. Bytes are written in hex."""
    return (identifier if isinstance(identifier, str) else identifier.hex())[:SHORT_ID_LENGTH]


def age(when: datetime, now: datetime | None = None) -> str:
    seconds = ((now or datetime.now(UTC)) - when).total_seconds()
    for unit, size in _SPANS:
        if abs(seconds) >= size:
            amount = f"{round(abs(seconds) / size)}{unit}"
            return f"{amount} ago" if seconds > 0 else f"in {amount}"
    return "just now"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
