"""JSON Lines: an object for each row, with every field."""

import json
from collections.abc import Iterable
from typing import Any, TextIO

from sayso.features.files.exporters.rows import Row


def write(rows: Iterable[Row], file: TextIO) -> None:
    file.writelines(f"{json_text(row._asdict())}\n" for row in rows)


def json_text(value: Any) -> str:
    """Escapes what a terminal would obey, or an editor take for the end of a line."""
    text = json.dumps(value, ensure_ascii=False)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)
