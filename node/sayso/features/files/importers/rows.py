"""What every importer returns, and how it names the place of a fault."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sayso_router.errors import SaysoError

_MOST_LISTED = 20


class ImportedRow(NamedTuple):
    """`place` says where it was found, for an error to name.

    A `derived` row was made from a note or another program's record. Its source starts with the
    file's name, and `written` is when its producer wrote it down, if the file says.

    With `is_bare_one` its confidence was written as 1, which means its file's `bare_one`.
    """

    place: str
    subject: str
    predicate: str
    value: Any
    actor: str | None = None
    area: str | None = None
    also: bool = False
    method: str | None = None
    source: str | None = None
    confidence: int | None = None
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    derived: bool = False
    written: datetime | None = None
    is_bare_one: bool = False


@dataclass
class ImportedFile:
    """`name` is what sources call it. Peers see that, so it has no folders above the import's.

    `markdown` is the text of a Markdown file. `rows` are read as they are taken, and the last two
    fields are known only after that. A `partial` file is one page of a longer export.
    """

    name: str
    rows: Iterable[ImportedRow] = ()
    markdown: str = ""
    partial: bool = False
    bare_one: int = 1


@dataclass
class Places:
    """Stands for all the places that one message is about, and keeps only the first."""

    first: str = ""
    count: int = 0

    def add(self, place: str) -> None:
        self.first, self.count = self.first or place, self.count + 1

    def __add__(self, other: "Places") -> "Places":
        return Places(self.first or other.first, self.count + other.count)

    def __bool__(self) -> bool:
        return self.count > 0

    def __str__(self) -> str:
        return self.first + (f" and {self.count - 1:,} more" if self.count > 1 else "")


def place_of(path: Path | str, line: int) -> str:
    return f"{path}, line {line}"


def import_error(place: str, cause: object, code: str = "bad-file") -> SaysoError:
    return SaysoError(code, f"{place}: {cause}. Nothing was imported")


def one_of_many(place: str, subject: str, predicate: str, value: Any, source: str) -> ImportedRow:
    """A row that replaces no earlier value, such as a note or a relation."""
    return ImportedRow(place, subject, predicate, value, also=True, source=source, derived=True)


def plain_name(name: str) -> str:
    """Programs spell one field `createdAt`, `created_at` and `Created at`."""
    return "".join(filter(str.isalnum, name.lower()))


def listed(names: Iterable[str]) -> str:
    """Names from a file, for a message."""
    ordered = sorted(names)
    more = f" and {len(ordered) - _MOST_LISTED:,} more" if len(ordered) > _MOST_LISTED else ""
    return ", ".join(each[:40] or '""' for each in ordered[:_MOST_LISTED]) + more
