"""Ties a note to text in a repository by its hash (spec/notes.md). No I/O."""

import codecs
import re
from collections.abc import Sequence
from hashlib import sha256
from itertools import accumulate
from typing import Any, NamedTuple

MAX_CITATIONS = 16
MAX_PATH = 512
# In a file of very like lines, every run has the right size. Hashing stops after this many bytes.
_MOST_HASHED = 256 * 2**20
_MOST_ADDED = 20


class Citation(NamedTuple):
    """`lines` are the first and the last, counted from 1. Without them the whole file is cited."""

    repository: tuple[str, ...]
    path: str
    size: int
    hash: str
    lines: tuple[int, int] | None = None

    @classmethod
    def read(cls, field: Any) -> "Citation":
        lines = tuple(field["lines"]) if "lines" in field else None
        return cls(tuple(field["repository"]), field["path"], field["size"], field["hash"], lines)

    @classmethod
    def of(
        cls, marks: Sequence[str], path: str, file: Sequence[bytes], lines: tuple[int, int] | None
    ) -> "Citation":
        lines = lines and _distinctive(file, *lines)
        text = b"".join(file[lines[0] - 1 : lines[1]] if lines else file)
        return cls(tuple(marks), path, len(text), sha256(text).hexdigest(), lines)

    def content(self) -> dict[str, Any]:
        fields = self._asdict() | {"repository": list(self.repository)}
        lines = fields.pop("lines")
        return fields | ({"lines": list(lines)} if lines else {})

    @property
    def says_something(self) -> bool:
        return is_plain_path(self.path) and (not self.lines or self.lines[0] <= self.lines[1])

    def is_unchanged_in(self, file: Sequence[bytes]) -> bool:
        """NOTE-3. Takes what `lines_of` gives."""
        count = self.lines[1] - self.lines[0] + 1 if self.lines else len(file)
        text, ends = memoryview(b"".join(file)), [0, *accumulate(map(len, file))]
        starts = [n for n in range(len(ends) - count) if ends[n + count] - ends[n] == self.size]
        was_at = self.lines[0] - 1 if self.lines else 0
        starts.sort(key=lambda start: abs(start - was_at))
        return any(
            sha256(text[ends[start] : ends[start + count]]).hexdigest() == self.hash
            for start in starts[: 1 + _MOST_HASHED // max(1, self.size)]
        )


def lines_of(data: bytes) -> list[bytes]:
    """A file's lines, each with a newline, and the same whichever system checked the file out."""
    pieces = data.removeprefix(codecs.BOM_UTF8).split(b"\n")
    return [each.rstrip(b" \t\r") + b"\n" for each in (pieces if pieces[-1] else pieces[:-1])]


def _distinctive(file: Sequence[bytes], first: int, last: int) -> tuple[int, int]:
    """Widens lines that occur twice, or after a change their twin would pass for them, moved."""
    whole = b"\n" + b"".join(file)
    for step in range(_MOST_ADDED):
        run = b"\n" + b"".join(file[first - 1 : last])
        if whole.find(run) == whole.rfind(run):
            break
        goes_up = first > 1 and (step % 2 == 0 or last == len(file))
        first, last = (first - 1, last) if goes_up else (first, last + 1)
    return first, last


def is_plain_path(path: str) -> bool:
    parts = set(path.lower().split("/"))
    return not re.search(r"[\\:\0]", path) and parts.isdisjoint(("", ".", "..", ".git"))
