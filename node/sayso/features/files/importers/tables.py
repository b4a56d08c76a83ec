"""CSV as spreadsheets save it. Every value stays text, so `007` is not 7."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.features.files.importers import rows
from sayso.features.files.importers.json_lines import read_json
from sayso.features.files.importers.rows import ImportedRow, import_error, place_of
from sayso_router.errors import SaysoError

# The column that names those cells of its row which are written as JSON.
AS_JSON = "as_json"

_DELIMITERS = ",;\t|"
_EXCEL_DELIMITER = re.compile(r'"?sep=([^\w "\n]|\t)', re.IGNORECASE)
_HEADER_SEARCH_LINES = 50


def read_table(path: Path, text: str) -> Iterator[ImportedRow]:
    # Line ends are made alike inside cells too, so a value is the same wherever it was saved.
    lines = io.StringIO(text, newline=None)
    header_line, delimiter, header = _find_header(path, lines)
    rows.note_left_out(path, rows.unknown_fields(header) - {AS_JSON})
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells) and [rows.field_name(cell) for cell in cells] != header:
                place = place_of(path, line)
                yield rows.read_row(place, _fields(place, header, cells, delimiter))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        too_long = "field limit" in str(error)
        cause = "a cell is too long for a claim" if too_long else "a quotation mark is out of place"
        raise import_error(place_of(path, line), cause) from None


def _fields(place: str, header: list[str], cells: list[str], delimiter: str) -> dict[str, Any]:
    # A spreadsheet pads every row to the widest, so a stray cell may sit under an empty heading.
    last = max(at for at, name in enumerate(header) if name)
    if any(cells[last + 1 :]):
        cause = f"there are more cells than headings; quote text that holds {delimiter!r}"
        raise import_error(place, cause)
    fields: dict[str, Any] = {name: cell for name, cell in zip(header, cells, strict=False) if cell}
    for name in {*fields.pop(AS_JSON, "").lower().split()}.intersection(fields):
        # A spreadsheet saves true as TRUE.
        cell = fields[name].lower() if fields[name] in ("TRUE", "FALSE") else fields[name]
        try:
            fields[name] = read_json(cell)
        except SaysoError as error:
            raise import_error(place, f"{AS_JSON} names the {name}, but {error}") from None
    return fields


def _find_header(path: Path, lines: io.StringIO) -> tuple[int, str, list[str]]:
    """The header is the first line that names the required columns; it shows the delimiter too."""
    delimiters = _DELIMITERS
    for number in range(1, _HEADER_SEARCH_LINES + 1):
        line = lines.readline()[:10_000]
        if declared := _EXCEL_DELIMITER.match(line):
            delimiters = declared[1] + _DELIMITERS
        for delimiter in delimiters:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [rows.field_name(cell) for cell in cells]
            if set(rows.REQUIRED) <= set(header):
                for name in (*rows.REQUIRED, *rows.OPTIONAL):
                    if header.count(name) > 1:
                        raise import_error(place_of(path, number), f"two columns are called {name}")
                return number, delimiter, header
    cause = f"{path} has no header that names the columns subject, predicate and value"
    raise SaysoError("bad-file", f"{cause}: add one as its first line")
