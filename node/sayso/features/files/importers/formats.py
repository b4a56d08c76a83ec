"""Tells the formats apart: a file by its name or first character, a JSON object by its keys."""

import re
from collections.abc import Iterator
from pathlib import Path

from sayso.common.text_files import note, read_text
from sayso.features.files.importers import mem0, memory_graph
from sayso.features.files.importers.claim_rows import REQUIRED, ClaimRows, field_name
from sayso.features.files.importers.folders import find_notes, is_note
from sayso.features.files.importers.foreign import Record, Remarks
from sayso.features.files.importers.json_lines import records
from sayso.features.files.importers.rows import (
    ImportedFile,
    ImportedRow,
    import_error,
    listed,
    place_of,
)
from sayso.features.files.importers.tables import read_table
from sayso_router.errors import SaysoError

_JSON = (".jsonl", ".ndjson", ".json")


def read_files(path: Path, above: Path = Path(), *, emptied: bool = False) -> list[ImportedFile]:
    """Reads a file, or a folder's notes.

    `above` goes in front of each note's name. With `emptied`, a blank file or a folder with no
    notes is no mistake.
    """
    if path.is_dir() or is_note(path.name):
        from sayso.features.files.importers import markdown  # Its two parsers are slow to load.

        folder, notes = (path, find_notes(path)) if path.is_dir() else (path.parent, [path])
        if not notes and not emptied:
            remedy = "name a file, or a folder of notes"
            raise SaysoError("bad-file", f"there is no Markdown note under {path}: {remedy}")
        found = markdown.read_notes({each: above / each.relative_to(folder) for each in notes})
    elif not (text := read_text(path)).strip() and emptied:
        found = [ImportedFile(path.name, [])]
    elif path.suffix.lower() in _JSON or re.match(r"\s*(\[\s*)?\{", text):
        found = [_read_objects(path, text)]
    else:
        found = [ImportedFile(path.name, read_table(path, text))]
    if not any(each.rows for each in found):
        note(f"{path} holds no claims")
    _note_local_times(row for each in found for row in each.rows)
    return found


def read_rows(path: Path) -> list[ImportedRow]:
    return [row for each in read_files(path) for row in each.rows]


def _note_local_times(rows: Iterator[ImportedRow]) -> None:
    for row in rows:
        for when in (row.valid_from, row.valid_until):
            if when and not when.tzinfo and (local := when.astimezone()).utcoffset():
                note(f"{row.place}: times with no zone were read as local time, UTC{local:%z}")
                return


def _read_objects(path: Path, text: str) -> ImportedFile:
    claims, remarks, derived = ClaimRows(path), Remarks(path), list[ImportedRow]()
    for line, record in records(path, text):
        place = place_of(path, line)
        fields = {field_name(name): field for name, field in record.items()}
        if "predicate" not in fields and mem0.recognises(record):
            is_list = "memory" not in record
            derived += mem0.read(Record(place, record), path.name, remarks, is_list=is_list)
        elif "predicate" not in fields and memory_graph.recognises(record):
            derived += memory_graph.read(Record(place, record), place_of(path.name, line), remarks)
        elif len(fields) < len(record):
            raise import_error(place, "two keys name the same field")
        elif fields and fields.keys().isdisjoint(REQUIRED):
            known = "a claim (subject, predicate, value), an entity, a relation or a mem0 memory"
            raise import_error(place, f"an object with the keys {listed(record)} is not {known}")
        else:
            claims.add(place, fields)
    remarks.say()
    return ImportedFile(path.name, claims.finish() + derived, partial=remarks.partial)
