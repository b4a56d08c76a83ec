"""CSV that is safe to open in a spreadsheet, and that `import` reads back unchanged.

A cell that could be run as a formula, or be altered on the way, is written as JSON, and the row's
`as_json` cell says so. A JSON text starts with a quotation mark, which no spreadsheet acts on.
"""

import csv
import re
from collections.abc import Iterable
from typing import Any, TextIO

from sayso.features.files.exporters.json_lines import json_text
from sayso.features.files.exporters.rows import Row
from sayso.features.files.importers.tables import AS_JSON

_OPENS_FORMULA = r"""[\s"'\\]*[=+\-@\uff1d\uff0b\uff0d\uff20]"""
_FORMULA = re.compile(_OPENS_FORMULA)
# Where the list separator is a semicolon, a spreadsheet starts a cell after one, quoted or not.
_FORMULA_WITHIN = re.compile(f";(?={_OPENS_FORMULA})")
# Saved again, 007 would be 7, 1.10 would be 1.1, true would be TRUE and 3-4 a date.
_RETYPED = re.compile(r"(?![1-9]\d{0,10}$|0$)[.($]?\d[\d\s.,:/%e+)-]*|true|false|'.*", re.I)
_TEXTS = ("subject", "predicate", "value", "area", "method", "source")


def write(rows: Iterable[Row], file: TextIO) -> None:
    file.write("\ufeff")  # Without it Excel does not read the file as UTF-8.
    writer = csv.writer(file)
    writer.writerow([*Row._fields, AS_JSON])
    for row in rows:
        cells = row._asdict() | {"also": "true" if row.also else ""}
        given = [name for name in _TEXTS if name == "value" or cells[name] is not None]
        as_json = [name for name in given if not _survives(cells[name])]
        cells |= {name: _json(cells[name]) for name in as_json}
        cells |= {name: _json(cells[name]) if cells[name] else "" for name in ("voices", "dissent")}
        writer.writerow([*cells.values(), " ".join(as_json)])


def _survives(field: Any) -> bool:
    if not (isinstance(field, str) and field and field.isprintable() and field == field.strip()):
        return False
    return not (_FORMULA.match(field) or _FORMULA_WITHIN.search(field) or _RETYPED.fullmatch(field))


def _json(field: Any) -> str:
    return _FORMULA_WITHIN.sub(r"\\u003b", json_text(field))
