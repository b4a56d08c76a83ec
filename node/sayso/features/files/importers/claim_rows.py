"""Sayso's own fields, as the columns of a CSV file or the keys of JSON objects."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sayso.common.credentials import credential_in
from sayso.common.text_files import note
from sayso.features.files.importers import dates
from sayso.features.files.importers.confidence import Form, meaning_of_one, read_confidence
from sayso.features.files.importers.rows import ImportedRow, Places, import_error, listed
from sayso_router.errors import SaysoError

REQUIRED = ("subject", "predicate", "value")
OPTIONAL = ("actor", "area", "also", "method", "source", "confidence", "valid_from", "valid_until")
_KNOWN = {*REQUIRED, *OPTIONAL}
# `export` writes these for people and programs. They describe a belief, so a claim has none.
_EXPORTED = {"status", "weight", "voices", "dissent", "time"}

_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "no", "n", "0"), False),
}


def field_name(heading: str) -> str:
    name = "_".join(heading.lower().replace("-", " ").split())
    return "also" if name == "many" else name


class ClaimRows:
    """Reads one file's rows. What a confidence means can depend on the other rows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._unknown: set[str] = set()
        self._confidences = defaultdict[Form, Places](Places)
        self._ending_on_a_date = Places()

    def read(self, place: str, fields: Mapping[str, Any]) -> ImportedRow:
        """Takes fields by their proper names. An empty optional field is an absent one."""
        self._unknown |= fields.keys() - _KNOWN
        try:
            return self._read(place, fields)
        except SaysoError as error:
            # The error may quote a cell, and in a shifted row that can be a credential.
            sort = credential_in([fields.get(name) for name in OPTIONAL])
            cause = f"a cell cannot be read, and one looks like {sort}" if sort else error
            raise import_error(place, cause) from None

    def finish(self) -> int:
        """Says what was left out or assumed. Returns the percentage that a bare 1 stands for."""
        exported = self._unknown >= _EXPORTED
        # A misspelt `actor` would otherwise silently make the caller the author of every row.
        if unknown := self._unknown - _EXPORTED if exported else self._unknown:
            note(f"{self._path}: left out {listed(unknown)}, unknown to import")
        percent = meaning_of_one(self._confidences, exported=exported)
        if where := self._ending_on_a_date:
            note(f"{where}: a claim ends as its valid_until day begins, so that day is not in it")
        return percent

    def _read(self, place: str, fields: Mapping[str, Any]) -> ImportedRow:
        for name in REQUIRED:
            if name not in fields or (name != "value" and fields[name] in ("", None)):
                raise SaysoError(
                    "bad-file", f"the {name} is missing: fill it in, or delete the row"
                )
        given = {name: fields[name] for name in OPTIONAL if fields.get(name) not in ("", None)}
        read: dict[str, Any] = {}
        for name, field in given.items():
            if name == "also":
                read[name] = _flag(field)
            elif name == "confidence":
                read[name], form = read_confidence(field)
                read["is_bare_one"] = form == "one"
                self._confidences[form].add(place)
            elif name in ("valid_from", "valid_until"):
                read[name] = dates.read_time(field)
            else:
                read[name] = _text(name, field)
        if "valid_until" in given and dates.is_whole_day(given["valid_until"]):
            if read["valid_until"] == read.get("valid_from"):  # It is about that one day.
                read["valid_until"] = dates.day_after(read["valid_until"])
            else:
                self._ending_on_a_date.add(place)
        subject, predicate = (_text(name, fields[name]) for name in ("subject", "predicate"))
        return ImportedRow(place, subject, predicate, fields["value"], **read)


def _text(name: str, field: Any) -> str:
    if type(field) not in (str, int):
        raise SaysoError("bad-file", f"the {name} has to be text")
    return str(field)


def _flag(field: Any) -> bool:
    if (flag := _FLAGS.get(str(field).lower())) is None:
        raise SaysoError("bad-file", f"`also` has to be true or false, not {str(field)[:40]!r}")
    return flag
