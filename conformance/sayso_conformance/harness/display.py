"""Values as short, readable lines. They come from the node, so nothing in them is trusted."""

import json
import sys
from collections.abc import Callable
from itertools import zip_longest
from typing import Any, NamedTuple

from ..wire import shapes
from ..wire.admission import check_fields
from ..wire.cbor import Malformed, Raw
from ..wire.emission import Emission, Parcel


class _Limits(NamedTuple):
    entries: int
    characters: int
    # Longer byte strings are cut to half of this.
    bytes: int
    envelope: int
    depth: int
    content_depth: int


_SHORT = _Limits(entries=12, characters=160, bytes=8, envelope=320, depth=8, content_depth=3)
# Only depth is limited, so that a value cannot exhaust Python's stack.
_WHOLE = _Limits(sys.maxsize, sys.maxsize, sys.maxsize, sys.maxsize, depth=128, content_depth=128)


class Abridged(str):
    """A text from which parts may have been cut, and which can give them back by `whole`.

    Joining with `+` keeps that ability. An f-string makes a plain text, and loses it.
    """

    # A function, since most texts are never asked for it and it may be long.
    make_whole: Callable[[], str]

    def __new__(cls, short: str, make_whole: Callable[[], str]) -> "Abridged":
        text = super().__new__(cls, short)
        text.make_whole = make_whole
        return text

    def __add__(self, other: str) -> "Abridged":
        return Abridged(f"{self}{other}", lambda: whole(self) + whole(other))

    def __radd__(self, other: str) -> "Abridged":
        return Abridged(f"{other}{self}", lambda: whole(other) + whole(self))


def whole(text: str) -> str:
    """The text with nothing cut."""
    return text.make_whole() if isinstance(text, Abridged) else text


def printable(text: str) -> str:
    """The text with escapes for all that a terminal or an XML parser could act on."""
    if isinstance(text, Abridged):
        return Abridged(printable(str(text)), lambda: printable(whole(text)))
    if text.isprintable():
        return text
    return "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)


def start_of_text(text: str, most: int) -> str:
    return printable(Abridged(text[:most] + "…" * (len(text) > most), lambda: text))


def start_of_bytes(data: bytes, most: int) -> str:
    return Abridged(_hex(data, most), lambda: _hex(data, len(data)))


def show(value: Any) -> str:
    """Something like CBOR's diagnostic notation, with long values cut and items opened."""
    return Abridged(_show(value, _SHORT), lambda: _show(value, _WHOLE))


def _show(value: Any, limits: _Limits, depth: int = 0) -> str:
    if depth > limits.depth:
        return "…"
    match value:
        case Emission():
            return _show_emission(value, limits)
        case Parcel():
            emission = _show_emission(value.emission, limits)
            return f"{emission} hops {value.hops} attempt {value.attempt}"
        case Raw():
            return f"raw {_show(value.data, limits)}"
        case bytes() if len(value) > limits.bytes:
            return _hex(value, limits.bytes // 2) + ("" if len(value) == 32 else f"({len(value)})")
        case bytes():
            return f"h'{value.hex()}'"
        case str() if len(value) > limits.characters:
            return f"{_show(value[: limits.characters - 1] + '…', limits)}({len(value)})"
        case dict():
            pairs = [
                f"{_show_key(key, limits)}: {_show(_opened(key, item), limits, depth + 1)}"
                for key, item in list(value.items())[: 2 * limits.entries]
            ]
            return "{" + _joined(pairs, len(value)) + "}"
        case list() | tuple() | set():
            entries = [_show(item, limits, depth + 1) for item in list(value)[: limits.entries]]
            return "[" + _joined(entries, len(value)) + "]"
        case _:
            return printable(json.dumps(value, ensure_ascii=False))


def contrast(expected: Any, actual: Any) -> tuple[str, str]:
    """Shows two unequal values. For bytes, and for what looks alike, it shows where they part."""
    ours, theirs = _contrast(expected, actual, "")
    return (
        Abridged(ours, lambda: _show(expected, _WHOLE)),
        Abridged(theirs, lambda: _show(actual, _WHOLE)),
    )


def _contrast(expected: Any, actual: Any, place: str) -> tuple[str, str]:
    if isinstance(expected, bytes) and isinstance(actual, bytes):
        pairs = enumerate(zip_longest(expected, actual))
        at = next((at for at, (ours, theirs) in pairs if ours != theirs), len(expected))
        return _from_byte(expected, at, place), _from_byte(actual, at, place)
    shown = _show(expected, _SHORT), _show(actual, _SHORT)
    if shown[0] == shown[1] or _differ_only_in_bytes(expected, actual):
        for step, ours, theirs in _parts(expected, actual):
            if not _is_same(ours, theirs):
                return _contrast(ours, theirs, f"{place}[{step}]")
    prefix = f"at {place}: " if place else ""
    return prefix + shown[0], prefix + shown[1]


def _is_same(one: Any, other: Any) -> bool:
    """As `==`, but `true` is not 1. A number is the same however the adapter's JSON wrote it."""
    if one != other or isinstance(one, bool) != isinstance(other, bool):
        return False
    is_nested = isinstance(one, dict | list | tuple)
    return not is_nested or all(_is_same(a, b) for _, a, b in _parts(one, other))


def _from_byte(data: bytes, at: int, place: str) -> str:
    rest = _hex(data[at:], _SHORT.bytes) if at < len(data) else "the end"
    return f"at {place + ' ' if place else ''}byte {at} of {len(data)}: {rest}"


def _differ_only_in_bytes(one: Any, other: Any) -> bool:
    """Whether the two have the same shape, and just one pair of byte strings tells them apart."""
    if isinstance(one, bytes) and isinstance(other, bytes):
        return True
    if isinstance(one, Emission) and isinstance(other, Emission):
        return one.envelope == other.envelope and None not in (one.body, other.body)
    parts = [(a, b) for _, a, b in _parts(one, other) if a != b]
    is_nested = isinstance(one, dict | list | tuple) and len(parts) == 1
    return is_nested and len(one) == len(other) and _differ_only_in_bytes(*parts[0])


def _parts(one: Any, other: Any) -> list[tuple[str, Any, Any]]:
    match one, other:
        case Emission(), Emission():
            return [("envelope", one.envelope, other.envelope), ("body", one.body, other.body)]
        case dict(), dict():
            return [(_show_key(key, _SHORT), one.get(key), other.get(key)) for key in one | other]
        case str(), str():
            width = _SHORT.characters // 2
            starts = range(0, max(len(one), len(other)), width)
            return [(f"{at}:", one[at : at + width], other[at : at + width]) for at in starts]
        case (list() | tuple(), list() | tuple()):
            return [(str(at), *pair) for at, pair in enumerate(zip(one, other, strict=False))]
    return []


def _joined(shown: list[str], count: int) -> str:
    return ", ".join(shown + [f"… {count - len(shown)} more"] * (count > len(shown)))


def _hex(data: bytes, most: int) -> str:
    return f"h'{data[:most].hex()}{'…' * (len(data) > most)}'"


def _show_key(key: Any, limits: _Limits) -> str:
    is_word = isinstance(key, str) and key.isidentifier() and len(key) < 40
    return str(key) if is_word else _show(key, limits)


def _opened(key: Any, value: Any) -> Any:
    if key == "items" and shapes.array(shapes.ITEM)(value):
        value = [Emission(*item) for item in value]
    if key == "parcels" and shapes.array(_is_parcel)(value):
        value = [Parcel(Emission(*parcel[:2]), *parcel[2:]) for parcel in value]
    return value


def _is_parcel(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 4 and shapes.ITEM(value[:2])


def _show_emission(emission: Emission, limits: _Limits) -> str:
    width = limits.bytes // 2
    name = emission.id[:width].hex()
    try:
        check_fields(emission)
    except Malformed:
        size = len(emission.envelope)
        return f"<item {name}, {size} bytes of envelope {_start(emission, limits)}>"
    payload = emission.payload
    place = f"in {emission.area}" if emission.area else f"to {payload['to'][:width].hex()}"
    body = "no body" if emission.body is None else f"{len(emission.body)} bytes of body"
    content = body if emission.content is None else _show_content(emission.content, limits)
    origin = f"by {emission.node[:width].hex()} {place} seq {payload['seq']}"
    return f"<{emission.kind} {name} {origin}: {content}>"


def _show_content(content: Any, limits: _Limits) -> str:
    return _show(content, limits, limits.depth - limits.content_depth)


def _start(emission: Emission, limits: _Limits) -> str:
    """Enough of a faulty envelope to find the fault in: the payload, if it can be decoded."""
    try:
        return _show_content(emission.payload, limits)
    except Malformed:
        return _hex(emission.envelope, limits.envelope)
