"""Which files of a folder are notes."""

import os
from pathlib import Path

from sayso_router import files

_SUFFIXES = (".md", ".markdown", ".mdc")


def is_note(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def is_passed_over(name: str) -> bool:
    """Hidden folders hold an editor's settings and its waste bin."""
    return name.startswith(".") or name == "node_modules"


def find_notes(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        with files.explained("read", Path(error.filename)):
            raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not is_passed_over(name)]
        found += [
            Path(parent, name) for name in names if is_note(name) and not is_passed_over(name)
        ]
    return sorted(filter(Path.is_file, found))
