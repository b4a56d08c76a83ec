"""Tells the formats apart: a file by its name or first character, a JSON object by its keys."""

import re
from collections.abc import Iterator
from pathlib import Path

from sayso.common.text_files import note, read_text
from sayso.features.files.importers import mem0, memory_graph, rows
from sayso.features.files.importers.json_lines import records
from sayso.features.files.importers.rows import ImportedRow, import_error, place_of
from sayso.features.files.importers.tables import read_table

MARKDOWN = (".md", ".markdown")
JSON = (".jsonl", ".ndjson", ".json")


def read_rows(path: Path) -> Iterator[ImportedRow]:
    row, zone_noted = None, False
    for row in _read(path):
        zoneless = [when for when in (row.valid_from, row.valid_until) if when and not when.tzinfo]
        if zoneless and not zone_noted and (local := zoneless[0].astimezone()).utcoffset():
            note(f"{row.place}: times with no zone were read as local time, UTC{local:%z}")
            zone_noted = True
        yield row
    if row is None:
        note(f"{path} holds no claims")


def _read(path: Path) -> Iterator[ImportedRow]:
    if path.is_dir() or path.suffix.lower() in MARKDOWN:
        from sayso.features.files.importers import markdown  # Its two parsers are slow to load.

        return markdown.read_notes(path, MARKDOWN)
    text = read_text(path)
    if path.suffix.lower() in JSON or re.match(r"\s*(\[\s*)?\{", text):
        return _read_objects(path, text)
    return read_table(path, text)


def _read_objects(path: Path, text: str) -> Iterator[ImportedRow]:
    left_out: set[str] = set()
    for line, record in records(path, text):
        # Peers see the source, so it has the file's name and not the folders above it.
        place, source = place_of(path, line), place_of(path.name, line)
        fields = {rows.field_name(name): field for name, field in record.items()}
        if "predicate" not in fields and memory_graph.recognises(record):
            yield from memory_graph.read(place, record, source)
        elif "predicate" not in fields and mem0.recognises(record):
            yield from mem0.read(place, record, path.name)
        elif len(fields) < len(record):
            raise import_error(place, "two keys name the same field")
        else:
            left_out |= rows.unknown_fields(fields)
            yield rows.read_row(place, fields)
    rows.note_left_out(path, left_out)
