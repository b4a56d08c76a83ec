"""Remembers which claims came from which file, for `import --sync`.

The log is kept in settings, so it is never signed or sent. It holds ids and hashes and no text, so
that erasing a text, or a file's name, leaves no copy here. Each file has a setting. The claims are
spread over up to 65,536 more by the first two bytes of their ids, so that looking one up or
changing it touches little of the log.
"""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from sayso.features.files.importers.folders import is_note, is_passed_over
from sayso_router.router import Router

_FILES, _CLAIMS = "imported file", "imported claims"
# Without a limit, importing the same rows under a new name each day would grow the log for ever.
_MOST_FILES = 32

# By the id of each file that holds a claim, oldest first: whether an import made the claim, so that
# a sync may retract it. If not, the file repeats what was claimed in another way, such as by hand.
Holders = dict[str, bool]


class LoggedFile(NamedTuple):
    """One actor's imports of one file into one area. `path` is hashed.

    A folder's depth is the number of parts in its path. The file's name in sources is its path
    from the folder at `root_depth`. A search for notes finds it from any folder above it whose
    depth is `search_depth` or more, and never if that is None.
    """

    id: str
    path: str
    area: str
    actor: str
    root_depth: int
    search_depth: int | None


class ImportLog:
    """Takes absolute paths, with their symbolic links resolved, and claims by their proposals' ids.

    Call `save` before the end of a transaction that has changed it.
    """

    def __init__(self, router: Router) -> None:
        self._settings = router.settings
        self._node = router.node
        self._gained: Counter[str] = Counter()
        self._used: dict[str, LoggedFile] = {}

    def earlier(self, path: Path) -> list[LoggedFile]:
        """The entries of a file, or of the notes that a search of a folder finds or once found."""
        hashed = self._hashed(path)
        every = (LoggedFile(**each["file"]) for each in self._settings.under(_FILES))
        entries = [each for each in every if each.path.startswith(hashed)]
        if not path.is_dir():
            return entries
        depth = len(path.parts)
        return [each for each in entries if each.search_depth and each.search_depth <= depth]

    def entry(self, path: Path, area: str, actor: str, root_depth: int) -> LoggedFile:
        hidden = [depth for depth, part in enumerate(path.parts, 1) if is_passed_over(part)]
        search_depth = max(hidden, default=1) if is_note(path.name) else None
        hashed = self._hashed(path)
        file_id = self._hash(f"{hashed} {area} {actor}")
        return LoggedFile(file_id, hashed, area, actor, root_depth, search_depth)

    def holders(self, claim: bytes) -> Holders:
        found: Holders = self._settings.get(_setting_of(claim), {}).get(claim.hex(), {})
        return found

    def claims(self) -> Iterator[tuple[bytes, Holders]]:
        for first in range(256):
            for setting in self._settings.under(f"{_CLAIMS} {first:02x}"):
                yield from ((bytes.fromhex(claim), files) for claim, files in setting.items())

    def add(self, claim: bytes, file: LoggedFile, *, made: bool) -> None:
        self._used[file.id] = file
        self._change(claim, {file.id: made}, ())

    def remove(self, claim: bytes, files: Collection[str]) -> None:
        self._change(claim, {}, files)

    def save(self) -> None:
        """A file's entry counts its claims, and goes with the last of them."""
        for file_id in {*self._gained, *self._used}:
            stored = self._settings.get(f"{_FILES} {file_id}", {"claims": 0})
            stored["claims"] += self._gained.pop(file_id, 0)
            if used := self._used.pop(file_id, None):
                stored["file"] = used._asdict()
            self._settings.set(f"{_FILES} {file_id}", stored if stored["claims"] > 0 else None)

    def _change(self, claim: bytes, added: Holders, removed: Collection[str]) -> None:
        setting = self._settings.get(_setting_of(claim), {})
        old = setting.pop(claim.hex(), {})
        new = dict(
            [each for each in (old | added).items() if each[0] not in removed][-_MOST_FILES:]
        )
        if new != old:
            self._gained.update(new.keys() - old.keys())
            self._gained.subtract(old.keys() - new.keys())
            setting |= {claim.hex(): new} if new else {}
            self._settings.set(_setting_of(claim), setting or None)

    def _hashed(self, path: Path) -> str:
        """One hash for each folder on the way, so that a folder's text starts its files'."""
        return " ".join(self._hash(each) for each in (*path.parents[::-1], path))

    def _hash(self, text: Path | str) -> str:
        return sha256(self._node + os.fsencode(text)).hexdigest()[:16]


def _setting_of(claim: bytes) -> str:
    return f"{_CLAIMS} {claim[:2].hex(' ')}"
