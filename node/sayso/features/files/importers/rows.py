"""The row that every importer yields, and the checks of its fields."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sayso.common import times
from sayso.common.text_files import note
from sayso_router.errors import SaysoError

REQUIRED = ("subject", "predicate", "value")
OPTIONAL = ("actor", "area", "also", "method", "source", "confidence", "valid_from", "valid_until")
# `export` writes these for people and programs. They describe a belief, so a claim has none.
_IGNORED = ("status", "weight", "voices", "dissent", "time")

_MAX_SOURCE = 1024

_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "no", "n", "0"), False),
}


class ImportedRow(NamedTuple):
    """`place` says where it was found, for an error to name."""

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


def place_of(path: Path | str, line: int) -> str:
    return f"{path}, line {line}"


def import_error(place: str, cause: object, code: str = "bad-file") -> SaysoError:
    return SaysoError(code, f"{place}: {cause}. Nothing was imported")


def one_of_many(place: str, subject: str, predicate: str, value: Any, source: str) -> ImportedRow:
    """A row that replaces no earlier value, such as a note or a relation."""
    return ImportedRow(place, subject, predicate, value, also=True, source=source[:_MAX_SOURCE])


def required_text(place: str, record: Mapping[str, Any], name: str) -> str:
    """A field of another program's record."""
    field = record.get(name)
    if type(field) not in (str, int) or not str(field).strip():
        raise import_error(place, f"`{name}` is missing, or is not text")
    return str(field).strip()


def list_field(place: str, record: Mapping[str, Any], name: str, kind: type) -> list[Any]:
    """A list in another program's record, which may be absent."""
    members = [] if record.get(name) is None else record[name]
    if not isinstance(members, list) or not all(isinstance(each, kind) for each in members):
        wanted = "texts" if kind is str else "objects"
        raise import_error(place, f"`{name}` has to be a list of {wanted}")
    return members


def field_name(heading: str) -> str:
    name = "_".join(heading.lower().replace("-", " ").split())
    return "also" if name == "many" else name


def unknown_fields(fields: Iterable[str]) -> set[str]:
    return {*fields} - {"", *REQUIRED, *OPTIONAL, *_IGNORED}


def note_left_out(path: Path, fields: Iterable[str]) -> None:
    """A misspelt `actor` would otherwise silently make the caller the author of every row."""
    if unknown := sorted(fields):
        note(f"{path}: left out {', '.join(each[:40] for each in unknown[:8])}, unknown to import")


def read_row(place: str, fields: Mapping[str, Any]) -> ImportedRow:
    """Takes fields by their proper names. An empty optional field is an absent one."""
    try:
        for name in REQUIRED:
            if name not in fields or (name != "value" and fields[name] in ("", None)):
                raise SaysoError(
                    "bad-file", f"the {name} is missing: fill it in, or delete the row"
                )
        given = {name: fields[name] for name in OPTIONAL if fields.get(name) not in ("", None)}
        return ImportedRow(
            place,
            _text("subject", fields["subject"]),
            _text("predicate", fields["predicate"]),
            fields["value"],
            **{name: _READERS.get(name, _text)(name, field) for name, field in given.items()},
        )
    except SaysoError as error:
        raise import_error(place, error) from None


def _text(name: str, field: Any) -> str:
    if type(field) not in (str, int):
        raise SaysoError("bad-file", f"the {name} has to be text")
    return str(field)


def _flag(name: str, field: Any) -> bool:
    if (flag := _FLAGS.get(str(field).lower())) is None:
        raise SaysoError("bad-file", f"`{name}` has to be true or false, not {str(field)[:40]!r}")
    return flag


def _percent(name: str, field: Any) -> int:
    whole, _, fraction = str(field).removesuffix("%").strip().replace(",", ".").partition(".")
    if not (whole.isascii() and whole.isdigit() and len(whole) <= 3) or fraction.strip("0"):
        cause = f"the {name} has to be a whole number from 0 to 100, not {str(field)[:40]!r}"
        raise SaysoError("bad-file", cause)
    return int(whole)


def _time(name: str, field: Any) -> datetime:
    return times.read_as_written(str(field))


_READERS: dict[str, Any] = {
    "also": _flag,
    "confidence": _percent,
    "valid_from": _time,
    "valid_until": _time,
}
