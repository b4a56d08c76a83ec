"""CSV as spreadsheets save it. Every value stays text, so `007` is not 7."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from sayso.common.text_files import note
from sayso.features.files.importers.claim_rows import OPTIONAL, REQUIRED, ClaimRows, field_name
from sayso.features.files.importers.json_lines import read_json
from sayso.features.files.importers.rows import (
    ImportedFile,
    ImportedRow,
    Places,
    import_error,
    place_of,
)
from sayso_router.errors import SaysoError

# The column that names those cells of its row which are written as JSON.
AS_JSON = "as_json"

_DELIMITERS = ",;\t|"
_EXCEL_DELIMITER = re.compile(r'"?sep=([^\w "\n]|\t)', re.IGNORECASE)
_HEADER_SEARCH_LINES = 50


def read_table(path: Path, lines: TextIO, file: ImportedFile) -> Iterator[ImportedRow]:
    header_line, delimiter, header = _find_header(path, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = ClaimRows(path), header_line + 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells) and [field_name(cell) for cell in cells] != header:
                place = place_of(path, line)
                yield rows.read(place, _fields(place, header, cells, delimiter))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        too_long = "field limit" in str(error)
        cause = "a cell is too long for a claim" if too_long else "a quotation mark is out of place"
        raise import_error(place_of(path, line), cause) from None
    file.bare_one = rows.finish()


def _fields(place: str, header: list[str], cells: list[str], delimiter: str) -> dict[str, Any]:
    # A spreadsheet pads every row to the widest, so a stray cell may sit under an empty heading.
    last = max(at for at, name in enumerate(header) if name)
    if any(cells[last + 1 :]):
        cause = f"there are more cells than headings; quote text that holds {delimiter!r}"
        raise import_error(place, cause)
    fields: dict[str, Any] = {name: "" for name in header if name and name != "value"}
    for number, (name, cell) in enumerate(zip(header, cells, strict=False), 1):
        if cell:
            fields[name or f"column {number} (no heading)"] = cell
    for name in filter(fields.get, {*fields.pop(AS_JSON, "").lower().split()}):
        # A spreadsheet saves true as TRUE.
        cell = fields[name].lower() if fields[name] in ("TRUE", "FALSE") else fields[name]
        try:
            fields[name] = read_json(cell)
        except SaysoError as error:
            raise import_error(place, f"{AS_JSON} names the {name}, but {error}") from None
    return fields


def _find_header(path: Path, lines: TextIO) -> tuple[int, str, list[str]]:
    """The header is the first line that names the required columns; it shows the delimiter too."""
    delimiters, above = _DELIMITERS, list[str]()
    for number in range(1, _HEADER_SEARCH_LINES + 1):
        line = lines.readline()[:10_000]
        if declared := _EXCEL_DELIMITER.match(line):
            delimiters = declared[1] + _DELIMITERS
        for delimiter in delimiters:
            header = [field_name(cell) for cell in _cells(line, delimiter)]
            if set(REQUIRED) <= set(header):
                for name in (*REQUIRED, *OPTIONAL, AS_JSON):
                    if header.count(name) > 1:
                        raise import_error(place_of(path, number), f"two columns are called {name}")
                _note_rows_above(path, above, delimiter)
                return number, delimiter, header
        above.append(line)
    cause = f"{path} has no header that names the columns subject, predicate and value"
    raise SaysoError("bad-file", f"{cause}: add one as its first line")


def _note_rows_above(path: Path, above: list[str], delimiter: str) -> None:
    """A title has a cell or two. With more it may be a claim, since sorting can move the header."""
    places = Places()
    for number, line in enumerate(above, 1):
        if sum(map(bool, _cells(line, delimiter))) >= len(REQUIRED):
            places.add(place_of(path, number))
    if places:
        note(f"{places}: left out, as it is above the header")


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
