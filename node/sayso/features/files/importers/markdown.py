"""Markdown notes: each section becomes a note, and each field of the front matter a claim."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from sayso.common import setup_block
from sayso.common.text_files import note, read_text
from sayso.features.files.importers import dates
from sayso.features.files.importers.front_matter import Field, split_front_matter
from sayso.features.files.importers.prose.document import Document
from sayso.features.files.importers.prose.leads import shortened
from sayso.features.files.importers.prose.notes import notes_of
from sayso.features.files.importers.rows import (
    ImportedFile,
    ImportedRow,
    Places,
    one_of_many,
    place_of,
    plain_name,
)
from sayso.rules.ontology import NOTE

_NAMING = ("subject", "about", "title", "name")
# With these Cursor, Copilot and Claude Code limit a rule to some files.
_SCOPES = ("globs", "applyto", "paths")
_EVERY_FILE = ("*", "**", "**/*")


def read_notes(names: Mapping[Path, Path]) -> Iterator[ImportedFile]:
    """Takes each file with the name that its sources are to give it."""
    comments = Places()
    for path, name in names.items():
        text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
        fields, body = split_front_matter(path, text)
        if setup_block.BEGIN in body and text.startswith(setup_block.CURSOR_FRONT_MATTER):
            fields = {}
        document = Document(body)
        for at in document.comments:
            comments.add(place_of(path, at + 1))
        yield ImportedFile(name.as_posix(), _rows(path, name, fields, document), markdown=text)
    if comments:
        note(f"{comments}: left out an HTML comment")


def _rows(
    path: Path, name: Path, fields: dict[str, Field], document: Document
) -> Iterator[ImportedRow]:
    subject = _take_subject(fields) or name.with_suffix("").as_posix()
    settings = _settings(fields)
    written = _written(settings)

    def row(line: int, predicate: str, value: Any) -> ImportedRow:
        place, source = place_of(path, line), place_of(name.as_posix(), line)
        return one_of_many(place, subject, predicate, value, source)._replace(written=written)

    for predicate, (line, value) in fields.items():
        for member in filter(None, value if isinstance(value, list) else [value]):
            yield row(line, predicate, member)._replace(also=isinstance(value, list))
    for line, text in notes_of(document, _scope(settings)):
        yield row(line, NOTE, text)


def _take_subject(fields: dict[str, Field]) -> str | None:
    for naming in _NAMING:
        for name, (_, value) in fields.items():
            if name.lower() == naming and value and isinstance(value, str):
                del fields[name]
                return value
    return None


def _settings(fields: Mapping[str, Field]) -> dict[str, Any]:
    """The fields by their plain names. Claude Code puts a memory's own under `metadata`."""
    outer = {plain_name(name): field.value for name, field in fields.items()}
    inner = outer["metadata"] if isinstance(outer.get("metadata"), dict) else {}
    return {plain_name(name): value for name, value in inner.items()} | outer


def _written(settings: Mapping[str, Any]) -> datetime | None:
    found = (dates.time_if_any(settings[name]) for name in dates.WRITTEN if name in settings)
    return next(filter(None, found), None)


def _scope(settings: Mapping[str, Any]) -> str:
    given: Any = next(filter(None, map(settings.get, _SCOPES)), [])
    patterns = [each for each in (given if isinstance(given, list) else [given]) if each]
    if str(settings.get("alwaysapply")).lower() == "true":  # Cursor then ignores the patterns.
        return ""
    if not all(isinstance(each, str) and each not in _EVERY_FILE for each in patterns):
        return ""
    return shortened(f"For {', '.join(patterns)}") if patterns else ""
