"""The packet format (spec/packets.md), read so that damage costs only the item that it hits."""

from collections.abc import Iterator
from typing import Any

from sayso_router.errors import Refusal
from sayso_router.wire import cbor, emission, shapes
from sayso_router.wire.emission import Item

_TYPE = "sayso packet"
_MAX_HEADER_BYTES = 1024
_PAIR = 0x82
_NULL = 0xF6
# An item's array head, then the head of an envelope, which is always longer than 255 bytes.
_ITEM_PREFIX_BYTES = 4


def header(count: int) -> bytes:
    return cbor.encode({"type": _TYPE, "v": emission.VERSION, "count": count})


def write_item(item: Item) -> bytes:
    return cbor.encode(list(item))


class Reader:
    """Yields each item of a packet, or the refusal that stands in its place.

    `data` is bytes or a memory map, so a packet of any size takes little memory.
    """

    def __init__(self, data: Any) -> None:
        self._data = data
        self.count, self._start = _read_header(bytes(data[:_MAX_HEADER_BYTES]))

    def __iter__(self) -> Iterator[Item | Refusal]:
        at, seen, damaged = self._start, 0, False
        size = len(self._data)
        while at < size:
            result, end = self._item_at(at)
            if end == at:
                # PKT-5. A damaged length can claim any size, so search from the item's start.
                end = self._search(at, size)
                if damaged or end < size:
                    result = Refusal("bad-packet", f"the packet is damaged at byte {at:,}")
                damaged = True
            elif isinstance(result, Item):
                # Damage can stretch an item over the next, but an intact body may contain one too.
                if (inner := self._search(at, end)) < end and not _is_intact(result):
                    end = inner
            elif end < size and self._item_at(end)[1] == end:
                # It claims to be too large, but no item follows it, so its length is damaged.
                end = self._search(at, end)
            yield result
            at, seen = end, seen + 1
        if seen < self.count and not damaged:
            yield Refusal("truncated", f"the packet ends after {seen:,} of {self.count:,} items")

    def _item_at(self, start: int) -> tuple[Item | Refusal, int]:
        """The item that starts here and where it ends; it ends at `start` if there is none."""
        data = self._data
        envelope = cbor.read_bytes_head(data, start + 1) if data[start] == _PAIR else None
        bodiless = envelope and envelope[1] < len(data) and data[envelope[1]] == _NULL
        body = envelope and (
            (envelope[1] + 1,) * 2 if bodiless else cbor.read_bytes_head(data, envelope[1])
        )
        if not envelope or not body:
            return Refusal("bad-packet", f"the packet is damaged at byte {start:,}"), start
        if body[1] > len(data):
            return Refusal("truncated", "the packet ends in the middle of an item"), start
        size = envelope[1] - envelope[0] + body[1] - body[0]
        if size > emission.MAX_BYTES:
            refusal = Refusal("too-large", f"the emission is {size:,} bytes; the limit is 65,536")
            return refusal, body[1]
        return Item(data[slice(*envelope)], None if bodiless else data[slice(*body)]), body[1]

    def _search(self, after: int, before: int) -> int:
        """The start of the first item between these that has an intact opening; else `before`."""
        at, stop = (
            after + _ITEM_PREFIX_BYTES + 1,
            before + _ITEM_PREFIX_BYTES + len(emission.OPENING) - 1,
        )
        while (at := self._data.find(emission.OPENING, at, stop)) >= 0:
            if self._data[at - _ITEM_PREFIX_BYTES : at - 2] == bytes([_PAIR, 0x59]):
                return int(at - _ITEM_PREFIX_BYTES)
            at += 1
        return before


def _is_intact(item: Item) -> bool:
    try:
        return emission.is_signed(emission.read(item).envelope)
    except Refusal:
        return False


def _read_header(opening: bytes) -> tuple[int, int]:
    """PKT-2. Returns the count of items, and where the first starts."""
    refusal = Refusal("bad-packet", "this is not a Sayso packet: make one with `sayso pack`")
    try:
        length = cbor.first_length(opening)
        fields = cbor.decode(opening[:length])
    except Refusal:
        raise refusal from None
    shape = shapes.Fields({"count": shapes.NATURAL, "type": lambda value: value == _TYPE})
    if shape.fault(fields) or type(fields.get("v")) is not int:
        raise refusal
    if fields["v"] != emission.VERSION:
        raise Refusal(
            "unsupported-version", f"the packet is of version {fields['v']}: upgrade Sayso"
        )
    return fields["count"], length
