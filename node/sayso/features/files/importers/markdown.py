"""Markdown notes: each section becomes a note, and each field of the front matter a claim."""

import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from sayso.common.text_files import read_text
from sayso.features.files.importers.front_matter import Field, split_front_matter
from sayso.features.files.importers.rows import ImportedRow, one_of_many, place_of
from sayso.rules.ontology import NOTE
from sayso_router import files
from sayso_router.errors import SaysoError

_NAMING = ("subject", "about", "title", "name")
# Several notes of this size fit in what `recall` returns by default.
_NOTE_CHARACTERS = 800
_PARSER = MarkdownIt().enable("table").disable("inline")


class _Block(NamedTuple):
    line: int
    is_heading: bool
    text: str


def read_notes(path: Path, suffixes: tuple[str, ...]) -> Iterator[ImportedRow]:
    folder, found = (path, _search(path, suffixes)) if path.is_dir() else (path.parent, [path])
    if not found:
        raise SaysoError(
            "bad-file", f"there is no Markdown note under {path}: name a file, or a folder of notes"
        )
    for each in found:
        yield from _read_note(each, each.relative_to(folder))


def _search(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Hidden folders hold an editor's settings and its waste bin."""

    def refuse(error: OSError) -> None:
        with files.explained("read", Path(error.filename)):
            raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        found += [Path(parent, n) for n in names if n[0] != "." and n.lower().endswith(suffixes)]
    return sorted(filter(Path.is_file, found))


def _read_note(path: Path, name: Path) -> Iterator[ImportedRow]:
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    fields, body = split_front_matter(path, text)
    subject = _take_subject(fields) or name.with_suffix("").as_posix()
    for predicate, (line, value) in fields.items():
        place, source = place_of(path, line), place_of(name.as_posix(), line)
        many = isinstance(value, list)
        for member in filter(None, value if isinstance(value, list) else [value]):
            yield one_of_many(place, subject, predicate, member, source)._replace(also=many)
    for line, prose in _sections(body):
        source = place_of(name.as_posix(), line)
        yield one_of_many(place_of(path, line), subject, NOTE, prose, source)


def _take_subject(fields: dict[str, Field]) -> str | None:
    for naming in _NAMING:
        for name, (_, value) in fields.items():
            if name.lower() == naming and value and isinstance(value, str):
                del fields[name]
                return value
    return None


def _sections(body: str) -> Iterator[tuple[int, str]]:
    """A long section is cut between its blocks, and each part repeats the heading."""
    heading, text, start, has_prose = "", "", 0, False
    for block in _blocks(body):
        too_long = len(text) + len(block.text) > _NOTE_CHARACTERS
        if has_prose and (block.is_heading or too_long):
            yield start, text.rstrip()
            text, start, has_prose = "" if block.is_heading else heading, 0, False
        heading = block.text if block.is_heading else heading
        text, start = text + block.text, start or block.line
        has_prose = has_prose or not block.is_heading
    if text:
        yield start, text.rstrip()


def _blocks(body: str) -> Iterator[_Block]:
    """Paragraphs, list items, tables and code, each with all the text up to the next."""
    # An editor that trims the ends of lines must not make a note look new.
    lines = [line.rstrip() for line in body.split("\n")]
    filled = next((at for at, line in enumerate(lines) if line), None)
    starts = {} if filled is None else {filled: False}
    for token in _PARSER.parse(body):
        if token.map and token.level == (1 if token.type == "list_item_open" else 0):
            starts[token.map[0]] = token.type == "heading_open"
    for start, end in pairwise([*sorted(starts), len(lines)]):
        yield _Block(start + 1, starts[start], "".join(f"{line}\n" for line in lines[start:end]))
