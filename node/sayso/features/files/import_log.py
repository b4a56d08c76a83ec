"""Remembers which claims came from which file, for `import --sync`.

The entries are settings, so they are never signed or sent. They hold ids and hashes and no text,
so that erasing a text, or a file's name, leaves no copy here.
"""

import base64
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from sayso.features.files.importers.folders import is_note, is_passed_over
from sayso_router.router import Router
from sayso_router.store.journal import split_ids

_PREFIX = "import"


@dataclass
class LoggedFile:
    """One actor's imports of one file into one area.

    `made` are the proposals that an import made, and a sync may retract. `found` are those that
    the file repeats, but that were made in another way, such as by hand.

    A folder's depth is the number of parts in its path. The file's name in sources is its path
    from the folder at `root_depth`. A search for notes finds it from any folder above it whose
    depth is `search_depth` or more, and never if that is None.
    """

    name: str
    area: str
    actor: str
    root_depth: int
    search_depth: int | None
    made: set[bytes] = field(default_factory=set)
    found: set[bytes] = field(default_factory=set)


class ImportLog:
    """Takes absolute paths, with their symbolic links resolved."""

    def __init__(self, router: Router) -> None:
        self._settings = router.settings
        self._node = router.node

    def earlier(self, path: Path) -> list[LoggedFile]:
        """The entries of a file, or of the notes that a search of a folder finds or once found."""
        entries = map(_read, self._settings.under(self._prefix(path)))
        if not path.is_dir():
            return list(entries)
        depth = len(path.parts)
        return [each for each in entries if each.search_depth and each.search_depth <= depth]

    def all(self) -> list[LoggedFile]:
        return list(map(_read, self._settings.under(_PREFIX)))

    def blank(self, path: Path, area: str, actor: str, root_depth: int) -> LoggedFile:
        hidden = [depth for depth, part in enumerate(path.parts, 1) if is_passed_over(part)]
        search_depth = max(hidden, default=1) if is_note(path.name) else None
        name = f"{self._prefix(path)} {self._hash(f'{area} {actor}')}"
        return LoggedFile(name, area, actor, root_depth, search_depth)

    def save(self, entry: LoggedFile) -> None:
        stored = vars(entry) | {"made": _packed(entry.made), "found": _packed(entry.found)}
        self._settings.set(entry.name, stored if entry.made or entry.found else None)

    def _prefix(self, path: Path) -> str:
        """One hash for each folder on the way, so that a folder's prefix starts its files'."""
        return " ".join([_PREFIX, *(self._hash(each) for each in (*path.parents[::-1], path))])

    def _hash(self, text: Path | str) -> str:
        return sha256(self._node + os.fsencode(text)).hexdigest()[:16]


def _read(stored: dict[str, Any]) -> LoggedFile:
    ids: dict[str, Any] = {
        name: set(split_ids(base64.b64decode(stored[name]))) for name in ("made", "found")
    }
    return LoggedFile(**stored | ids)


def _packed(ids: Iterable[bytes]) -> str:
    return base64.b64encode(b"".join(sorted(ids))).decode()
