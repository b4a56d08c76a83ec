"""What every importer returns, and how it names the place of a fault."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sayso_router.errors import SaysoError

_MOST_LISTED = 20


class ImportedRow(NamedTuple):
    """`place` says where it was found, for an error to name.

    A `derived` row was made from a note or another program's record. Its source starts with the
    file's name, and `written` is when its producer wrote it down, if the file says.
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


class ImportedFile(NamedTuple):
    """`name` is what sources call it. Peers see that, so it has no folders above the import's.

    `markdown` is the text of a Markdown file. A `partial` file is one page of a longer export.
    """

    name: str
    rows: list[ImportedRow]
    markdown: str = ""
    partial: bool = False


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


def first_of(places: list[str]) -> str:
    """Stands for all the places that one message is about."""
    return places[0] + (f" and {len(places) - 1:,} more" if len(places) > 1 else "")
