"""JSON Lines: one value to a line. Values spread over lines, or in one array, are read too."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from sayso.features.files.importers.rows import import_error, place_of
from sayso_router.errors import SaysoError

_BETWEEN = re.compile(r"[\s,\ufeff]*")
_CHUNK_CHARACTERS = 256 * 1024
# When text ends within a word, a number or an escape, the parser blames at most this far back.
_LONGEST_TOKEN = 16


def records(path: Path, file: TextIO) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with the line on which it starts. Only one at a time is held in memory."""
    reader = _Reader(path, file)
    in_array = reader.take("[")
    while reader.has_more():
        if in_array and reader.take("]"):
            if reader.has_more():
                raise reader.error("this is not JSON (there is more after the array)")
            return
        line, record = reader.line, reader.value()
        if not isinstance(record, dict):
            raise import_error(place_of(path, line), "this is not a JSON object")
        yield line, record
    if in_array:
        raise reader.error("this is not JSON (the array is never closed)")


class _Reader:
    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file = path, file
        self._decoder = json.JSONDecoder(object_pairs_hook=_unique_keys)
        self._text, self._at, self.line = "", 0, 1

    def has_more(self) -> bool:
        """Moves on to the next value."""
        while gap := _BETWEEN.match(self._text, self._at):
            self._move_to(gap.end())
            if self._at < len(self._text) or not self._read_more():
                break
        return self._at < len(self._text)

    def take(self, mark: str) -> bool:
        is_next = self.has_more() and self._text[self._at] == mark
        self._at += is_next
        return is_next

    def value(self) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except (RecursionError, ValueError) as error:
                stop = getattr(error, "pos", self._at)
                at_end = len(self._text) - stop <= _LONGEST_TOKEN
                if (at_end or str(error).startswith("Unterminated")) and self._read_more():
                    continue
                # The parser notices a truncated line only on the next one, so step back to it.
                self._move_to(len(self._text[:stop].rstrip()))
                raise self.error(_not_json(error)) from None
            self._move_to(end)
            if end > _CHUNK_CHARACTERS:  # Let go of a large value's text.
                self._text, self._at = self._text[end:], 0
            return value

    def error(self, cause: object) -> SaysoError:
        return import_error(place_of(self._path, self.line), cause)

    def _move_to(self, at: int) -> None:
        self.line, self._at = self.line + self._text.count("\n", self._at, at), at

    def _read_more(self) -> bool:
        """Doubles what is held, so that a large value is parsed only a few times."""
        more = self._file.read(max(_CHUNK_CHARACTERS, len(self._text) - self._at))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


def read_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique_keys)
    except (RecursionError, ValueError) as error:
        raise _not_json(error) from None


def _not_json(error: Exception) -> SaysoError:
    if isinstance(error, RecursionError):
        return SaysoError("too-deep", "the JSON is nested too deeply")
    return SaysoError("bad-value", f"this is not JSON ({getattr(error, 'msg', error)})")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last of two equal keys, and silently lose the other."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found
