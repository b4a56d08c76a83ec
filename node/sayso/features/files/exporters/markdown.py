"""Markdown to read: a section for each subject. No claim's text is ever taken as markup."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import Any, TextIO

from sayso.features.files.exporters.json_lines import json_text
from sayso.features.files.exporters.rows import Row

# An underscore within a word is no emphasis. `:`, `www.` and `@` would start a bare link.
_MARKUP = re.compile(r"[\\`*\[\]<>#|~&$@]|(?<![^\W_])_|_(?![^\W_])|:(?=/)|(?<=www)\.", re.I)


def write(rows: Iterable[Row], file: TextIO) -> None:
    file.write("# Beliefs\n")
    for subject, about in groupby(rows, attrgetter("subject")):
        file.write(f"\n## {_text(subject)}\n\n")
        file.writelines(map(_item, about))


def _item(row: Row) -> str:
    remarks = [
        "contested" if row.status == "contested" else "",
        f"in {_text(row.area)}",
        f"by {', '.join(map(_text, row.voices))} on {row.time[:10]}",
        f"until {row.valid_until}" if row.valid_until else "",
        f"source: {_text(row.source)}" if row.source else "",
        f"dissent: {', '.join(map(_text, row.dissent))}" if row.dissent else "",
    ]
    prose = row.value.split("\n") if isinstance(row.value, str) else [row.value]
    value = "<br>".join(_text(line) if line != "" else "" for line in prose)
    return f"- **{_text(row.predicate)}**: {value} ({'; '.join(filter(None, remarks))})\n"


def _text(field: Any) -> str:
    plain = isinstance(field, str) and field and field.isprintable() and field == field.strip()
    return _MARKUP.sub(r"\\\g<0>", field if plain else json_text(field))
