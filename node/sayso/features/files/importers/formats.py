"""Tells the formats apart: a file by its name or first character, a JSON object by its keys."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from sayso.common.text_files import note, open_text
from sayso.common.times import zoned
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


def read_files(
    path: Path, above: Path = Path(), *, emptied: bool = False
) -> Iterator[ImportedFile]:
    """Reads a file, or a folder's notes. Take all of a file's rows before the next file.

    `above` goes in front of each note's name. With `emptied`, a blank file or a folder with no
    notes is no mistake.
    """
    has_rows = has_local_times = False

    def look_at(row: ImportedRow) -> ImportedRow:
        nonlocal has_rows, has_local_times
        has_rows, has_local_times = True, has_local_times or _note_local_time(row)
        return row

    for file in _files(path, above, emptied):
        file.rows = map(look_at, file.rows)
        yield file
    if not has_rows:
        note(f"{path} holds no claims")


def _files(path: Path, above: Path, emptied: bool) -> Iterator[ImportedFile]:
    if path.is_dir() or is_note(path.name):
        from sayso.features.files.importers import markdown  # Its two parsers are slow to load.

        folder, notes = (path, find_notes(path)) if path.is_dir() else (path.parent, [path])
        if not notes and not emptied:
            remedy = "name a file, or a folder of notes"
            raise SaysoError("bad-file", f"there is no Markdown note under {path}: {remedy}")
        yield from markdown.read_notes({each: above / each.relative_to(folder) for each in notes})
        return
    with open_text(path) as text:
        file, opening = ImportedFile(path.name), _opening(text)
        if opening or not emptied:
            is_json = path.suffix.lower() in _JSON or opening.startswith(("{", "[{"))
            file.rows = (_read_objects if is_json else read_table)(path, text, file)
        yield file


def _opening(text: TextIO) -> str:
    """The first two characters that are not white space."""
    found = ""
    while len(found) < 2 and (more := text.read(4096)):
        found += "".join(more.split())
    text.seek(0)
    return found[:2]


def _note_local_time(row: ImportedRow) -> bool:
    for when in (row.valid_from, row.valid_until):
        if when and not when.tzinfo and (local := zoned(when)).utcoffset():
            note(f"{row.place}: times with no zone were read as local time, UTC{local:%z}")
            return True
    return False


def _read_objects(path: Path, text: TextIO, file: ImportedFile) -> Iterator[ImportedRow]:
    claims, remarks = ClaimRows(path), Remarks(path)
    for line, record in records(path, text):
        place = place_of(path, line)
        fields = {field_name(name): field for name, field in record.items()}
        if "predicate" not in fields and mem0.recognises(record):
            is_list = "memory" not in record
            yield from mem0.read(Record(place, record), path.name, remarks, is_list=is_list)
        elif "predicate" not in fields and memory_graph.recognises(record):
            yield from memory_graph.read(Record(place, record), place_of(path.name, line), remarks)
        elif len(fields) < len(record):
            raise import_error(place, "two keys name the same field")
        elif fields and fields.keys().isdisjoint(REQUIRED):
            known = "a claim (subject, predicate, value), an entity, a relation or a mem0 memory"
            raise import_error(place, f"an object with the keys {listed(record)} is not {known}")
        else:
            yield claims.read(place, fields)
    remarks.say()
    file.bare_one, file.partial = claims.finish(), remarks.partial
