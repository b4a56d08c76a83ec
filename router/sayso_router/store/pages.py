"""Reads rows straight from the pages of a SQLite file (https://sqlite.org/fileformat2.html).

SQLite gives up at a damaged page, and so loses every sound page below it in the same b-tree. Most
builds lack its own recovery extension, and Python does not expose it.
"""

import struct
from collections.abc import Iterator
from mmap import mmap
from typing import Any, NamedTuple

HEADER_BYTES = 100
# The first byte of a page. A table WITHOUT ROWID is stored as an index.
_INDEX_BRANCH, _TABLE_BRANCH, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13
TABLE_PAGES, INDEX_PAGES = (_TABLE_BRANCH, _TABLE_LEAF), (_INDEX_BRANCH, _INDEX_LEAF)
# The bytes that a value takes, by its serial type. Higher types are blobs and texts.
_VALUE_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)
_CONSTANTS = {0: None, 8: 0, 9: 1}
_FLOAT = 7
_GARBLED = (IndexError, ValueError, struct.error)


class Tree(NamedTuple):
    """The pages of a table or index that can be reached, and whether those are all."""

    pages: list[int]
    is_whole: bool


class Record(NamedTuple):
    """Text that is not UTF-8 is given as bytes."""

    rowid: int | None
    values: list[Any]


class Pages:
    def __init__(self, data: mmap) -> None:
        self._data = data
        self._size = int.from_bytes(data[16:18])
        self._reached: set[int] = set()

    def kind(self, number: int) -> int:
        """The type of a page: 0 if it is blank, or past the end of the file."""
        page = self._page(number)
        return page[_header_at(number)] if page else 0

    def tree(self, root: int) -> Tree:
        kinds = TABLE_PAGES if self.kind(root) in TABLE_PAGES else INDEX_PAGES
        pages, is_whole, waiting = [], True, [root]
        while waiting:
            number = waiting.pop()
            if number in self._reached or self.kind(number) not in kinds:
                is_whole = False
                continue
            self._reached.add(number)
            pages.append(number)
            page, start = self._page(number), _header_at(number)
            # Only a root is ever empty.
            is_whole &= number == root or any(page[start + 3 : start + 5])
            if page[start] in (_INDEX_BRANCH, _TABLE_BRANCH):
                children = [*_cells(page, start), start + 8]
                waiting += [int.from_bytes(page[at : at + 4]) for at in reversed(children)]
        return Tree(pages, is_whole)

    def user_version(self) -> int:
        return int.from_bytes(self._data[60:64])

    def unreached(self, kinds: tuple[int, int]) -> list[int]:
        """The pages of these types that belong to no tree that has been walked."""
        numbers = range(1, len(self._data) // self._size + 1)
        return [n for n in numbers if n not in self._reached and self.kind(n) in kinds]

    def records(self, numbers: list[int]) -> Iterator[Record | None]:
        """The rows in these pages, with None for each that cannot be read."""
        for number in numbers:
            page, start = self._page(number), _header_at(number)
            for at in _cells(page, start) if page[start] != _TABLE_BRANCH else ():
                try:
                    yield self._record(page, page[start], at)
                except _GARBLED:
                    yield None

    def _record(self, page: bytes, kind: int, at: int) -> Record:
        length, at = _varint(page, at + 4 * (kind == _INDEX_BRANCH))
        rowid, at = _varint(page, at) if kind == _TABLE_LEAF else (None, at)
        # The format fixes how much of a long record stays in its page. The rest is in a chain.
        most = self._size - 35 if kind == _TABLE_LEAF else (self._size - 12) * 64 // 255 - 23
        least = (self._size - 12) * 32 // 255 - 23
        fitting = least + (length - least) % (self._size - 4)
        local = length if length <= most else fitting if fitting <= most else least
        if length > len(self._data):
            raise ValueError
        payload, link = bytearray(page[at : at + local]), page[at + local : at + local + 4]
        while len(payload) < length:
            if not (overflow := self._page(int.from_bytes(link))):
                raise ValueError
            link = overflow[:4]
            payload += overflow[4 : 4 + length - len(payload)]
        return Record(rowid, _values(bytes(payload)))

    def _page(self, number: int) -> bytes:
        return self._data[(number - 1) * self._size : number * self._size] if number > 0 else b""


def _header_at(number: int) -> int:
    return HEADER_BYTES if number == 1 else 0


def _cells(page: bytes, start: int) -> list[int]:
    """Where each cell starts, in the page whose header is at `start`."""
    first = start + (12 if page[start] in (_INDEX_BRANCH, _TABLE_BRANCH) else 8)
    end = first + 2 * int.from_bytes(page[start + 3 : start + 5])
    return [int.from_bytes(page[at : at + 2]) for at in range(first, min(end, len(page)), 2)]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """A number, and where it ends. No length or position in a store takes the longest form."""
    number = 0
    for end, byte in enumerate(data[at : at + 8], at + 1):
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            return number, end
    raise ValueError


def _values(payload: bytes) -> list[Any]:
    header_end, at = _varint(payload, 0)
    values, end = [], header_end
    while at < header_end:
        serial, at = _varint(payload, at)
        start, end = end, end + (_VALUE_BYTES[serial] if serial < 12 else (serial - 12) // 2)
        values.append(_value(serial, payload[start:end]))
    if end != len(payload):
        raise ValueError
    return values


def _value(serial: int, data: bytes) -> Any:
    if serial in _CONSTANTS:
        return _CONSTANTS[serial]
    if serial < 12:
        return (
            struct.unpack(">d", data)[0] if serial == _FLOAT else int.from_bytes(data, signed=True)
        )
    try:
        return data.decode() if serial % 2 else data
    except UnicodeDecodeError:
        return data
