"""Writes rows as JSON Lines, Markdown or CSV, for other programs, people and spreadsheets."""

import csv
import re
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, TextIO

from sayso.common.quoting import printable_json
from sayso.features.files.importers.tables import AS_JSON

# An underscore within a word is not Markdown emphasis. `:`, `www.` and `@` would start a bare link.
_MARKUP = re.compile(r"[\\`*\[\]<>#|~&$@]|(?<![^\W_])_|_(?![^\W_])|:(?=/)|(?<=www)\.", re.I)
_OPENS_FORMULA = r"""[\s"'\\]*[=+\-@\uff1d\uff0b\uff0d\uff20]"""
_FORMULA = re.compile(_OPENS_FORMULA)
# Where the list separator is a semicolon, a spreadsheet starts a cell after one, quoted or not.
_FORMULA_WITHIN = re.compile(f";(?={_OPENS_FORMULA})")
# Saved by a spreadsheet, 007 would be 7, 1.10 would be 1.1, true would be TRUE and 3-4 a date.
_RETYPED = re.compile(r"(?![1-9]\d{0,10}$|0$)[.($]?\d[\d\s.,:/%e+)-]*|true|false|'.*", re.I)
_TEXT_COLUMNS = ("subject", "predicate", "value", "area", "method", "source")


class ExportedRow(NamedTuple):
    """One value of a belief, under the names that `import` reads. Times are RFC 3339 texts."""

    subject: str
    predicate: str
    value: Any
    area: str
    status: str
    also: bool
    valid_from: str | None
    valid_until: str | None
    method: str | None
    source: str | None
    confidence: int | None
    weight: int
    voices: list[str]
    dissent: list[Any]
    time: str


def write_json_lines(rows: Iterable[ExportedRow], file: TextIO) -> None:
    file.writelines(f"{printable_json(row._asdict())}\n" for row in rows)


def write_markdown(rows: Iterable[ExportedRow], file: TextIO) -> None:
    """Writes a section for each subject. No claim's text is ever taken as markup."""
    file.write("# Beliefs\n")
    for subject, about in groupby(rows, attrgetter("subject")):
        file.write(f"\n## {_escape(subject)}\n\n")
        file.writelines(map(_list_item, about))


def write_csv(rows: Iterable[ExportedRow], file: TextIO) -> None:
    """Writes CSV that is safe to open in a spreadsheet, and that `import` reads back unchanged.

    A cell that could be run as a formula, or be altered on the way, is written as JSON, and the
    row's `as_json` cell says so. No spreadsheet acts on a text that starts with a quotation mark.
    """
    file.write("\ufeff")  # Without it Excel does not read the file as UTF-8.
    writer = csv.writer(file)
    writer.writerow([*ExportedRow._fields, AS_JSON])
    for row in rows:
        cells = row._asdict() | {"also": "true" if row.also else ""}
        given = [name for name in _TEXT_COLUMNS if name == "value" or cells[name] is not None]
        as_json = [name for name in given if not _survives_spreadsheet(cells[name])]
        cells |= {name: _json_cell(cells[name]) for name in as_json}
        cells |= {n: _json_cell(cells[n]) if cells[n] else "" for n in ("voices", "dissent")}
        writer.writerow([*cells.values(), " ".join(as_json)])


def _list_item(row: ExportedRow) -> str:
    remarks = [
        "contested" if row.status == "contested" else "",
        f"in {_escape(row.area)}",
        f"by {', '.join(map(_escape, row.voices))} on {row.time[:10]}",
        f"until {row.valid_until}" if row.valid_until else "",
        f"source: {_escape(row.source)}" if row.source else "",
        f"dissent: {', '.join(map(_escape, row.dissent))}" if row.dissent else "",
    ]
    prose = row.value.split("\n") if isinstance(row.value, str) else [row.value]
    value = "<br>".join(_escape(line) if line != "" else "" for line in prose)
    return f"- **{_escape(row.predicate)}**: {value} ({'; '.join(filter(None, remarks))})\n"


def _escape(field: Any) -> str:
    return _MARKUP.sub(r"\\\g<0>", field if _is_plain_text(field) else printable_json(field))


def _survives_spreadsheet(field: Any) -> bool:
    return _is_plain_text(field) and not (
        _FORMULA.match(field) or _FORMULA_WITHIN.search(field) or _RETYPED.fullmatch(field)
    )


def _json_cell(field: Any) -> str:
    return _FORMULA_WITHIN.sub(r"\\u003b", printable_json(field))


def _is_plain_text(field: Any) -> bool:
    return isinstance(field, str) and field != "" and field.isprintable() and field == field.strip()
