"""A copy of a node's vectors in memory, which is scanned in full for the nearest."""

import threading
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any, Protocol

import numpy
from numpy.typing import NDArray

from sayso.embeddings.model import DIMENSIONS, SCALE, as_numbers

# Bytes are turned into floats a block at a time, which stays in the processor's cache.
_BLOCK = 256
_ROWS_READ = 4096
_ROW = numpy.dtype([("id", "i8"), ("pos", "i8"), ("passage", "i2"), ("area", "i4"), ("note", "?")])
# In place of an area's number, for a row whose vector has been removed from the store.
_REMOVED = 0


class Stored(Protocol):
    """The store's side, which is `sayso.projection.vectors.Vectors`."""

    def removals(self) -> tuple[int, list[int]]: ...
    def ids(self) -> list[int]: ...
    def after(self, id: int) -> Iterator[tuple[int, int, int, str, bool, bytes]]: ...


class Cosines:
    """How near one text is to each belief. A belief is named by the position of its claim."""

    def __init__(self, rows: NDArray[Any], cosines: NDArray[numpy.float32]) -> None:
        self._rows, self._cosines = rows, cosines

    def nearest(self, most: int, floor: float) -> dict[int, float]:
        """The nearest first."""
        at = numpy.flatnonzero(self._cosines >= floor)
        if len(at) > most:
            at = at[numpy.argpartition(-self._cosines[at], most)[:most]]
        return {pos: cosine for pos, (cosine, _) in self._by_position(at).items()}

    def at(self, positions: Sequence[int]) -> dict[int, tuple[float, int]]:
        """For each that has vectors: the cosine of its nearest passage, and which that is."""
        wanted = numpy.isin(self._rows["pos"], positions) & (self._cosines > -numpy.inf)
        return self._by_position(numpy.flatnonzero(wanted))

    def _by_position(self, at: NDArray[numpy.intp]) -> dict[int, tuple[float, int]]:
        at = at[numpy.argsort(-self._cosines[at], kind="stable")]
        found: dict[int, tuple[float, int]] = {}
        for row, cosine in zip(self._rows[at].tolist(), self._cosines[at].tolist(), strict=True):
            found.setdefault(row[1], (cosine, row[2]))
        return found


class Matrix:
    """Threads share it. Call its methods in a read transaction, which no rollback can undo."""

    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self._lock = threading.Lock()
        self._rows = numpy.zeros(0, _ROW)
        self._numbers = numpy.zeros((0, DIMENSIONS), numpy.int8)
        self._count = 0
        self._removals = 0
        self._areas: dict[str, int] = {}

    def cosines(
        self, vector: bytes, patterns: Sequence[str], *, notes_only: bool = False
    ) -> Cosines:
        rows, numbers, areas = self._current()
        cosines = _products(numbers, as_numbers(vector))
        wanted = _in_areas(rows, areas, patterns)
        cosines[~(wanted & rows["note"] if notes_only else wanted)] = -numpy.inf
        return Cosines(rows, cosines)

    def count(self, patterns: Sequence[str]) -> int:
        """How many passages these areas have vectors for."""
        rows, _, areas = self._current()
        return int(_in_areas(rows, areas, patterns).sum())

    def near_notes(
        self, positions: Sequence[int], most: int, floor: float
    ) -> Iterator[tuple[int, dict[int, float]]]:
        """For each of these notes that has a vector, the notes of its area that are nearest it."""
        rows, numbers, _ = self._current()
        notes = numpy.where(rows["note"], rows["area"], _REMOVED)
        own = numpy.isin(rows["pos"], positions) & (rows["passage"] == 0) & (notes != _REMOVED)
        chosen = numpy.flatnonzero(own)
        for start in range(0, len(chosen), _BLOCK // 4):
            block = chosen[start : start + _BLOCK // 4]
            products = _products(numbers, numbers[block].T.astype(numpy.float32))
            for at, column in zip(block, products.T, strict=True):
                pos = int(rows["pos"][at])
                others = (notes == notes[at]) & (rows["pos"] != pos)
                cosines = Cosines(rows, numpy.where(others, column, -numpy.inf))
                yield pos, cosines.nearest(most, floor)

    def _current(self) -> tuple[NDArray[Any], NDArray[numpy.int8], list[str]]:
        with self._lock:
            # A thread whose transaction is older than the copy sees no higher count, nor new rows.
            removals, latest = self._stored.removals()
            if removals > self._removals and self._count:
                ids = self._rows["id"]
                has_all = removals - self._removals <= len(latest)
                gone = numpy.isin(ids, latest) if has_all else ~numpy.isin(ids, self._stored.ids())
                self._rows["area"][gone], self._numbers[gone] = _REMOVED, 0
            self._removals = max(removals, self._removals)
            last = int(self._rows["id"][self._count - 1]) if self._count else 0
            later = self._stored.after(last)
            while batch := list(islice(later, _ROWS_READ)):
                self._append(batch)
            return self._rows[: self._count], self._numbers[: self._count], list(self._areas)

    def _append(self, batch: Sequence[tuple[int, int, int, str, bool, bytes]]) -> None:
        start, end = self._count, self._count + len(batch)
        if end > len(self._rows):  # With room to spare, or each new note would copy them all.
            spare = end // 2 + end - len(self._rows)
            self._rows = numpy.concatenate([self._rows, numpy.zeros(spare, _ROW)])
            self._numbers = numpy.pad(self._numbers, ((0, spare), (0, 0)))
        self._rows[start:end] = [
            (id, pos, passage, self._areas.setdefault(area, len(self._areas) + 1), is_note)
            for id, pos, passage, area, is_note, _ in batch
        ]
        joined = numpy.frombuffer(b"".join(each[-1] for each in batch), numpy.int8)
        self._numbers[start:end] = joined.reshape(-1, DIMENSIONS)
        self._count = end


def _in_areas(rows: NDArray[Any], areas: Sequence[str], patterns: Sequence[str]) -> NDArray[Any]:
    """With no patterns, every row that has not been removed."""
    matching = (any(fnmatchcase(each, p) for p in patterns or ["*"]) for each in areas)
    wanted: NDArray[Any] = numpy.array([False, *matching])[rows["area"]]
    return wanted


def _products(
    numbers: NDArray[numpy.int8], vectors: NDArray[numpy.float32]
) -> NDArray[numpy.float32]:
    products = numpy.empty((len(numbers), *vectors.shape[1:]), numpy.float32)
    for start in range(0, len(numbers), _BLOCK):
        block = slice(start, start + _BLOCK)
        numpy.matmul(numbers[block].astype(numpy.float32), vectors, out=products[block])
    products /= SCALE**2
    return products
