"""Keeps count, during one import, of which claims its files hold and which they held before."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sayso.features.files.import_log import ImportLog, LoggedFile
from sayso.features.files.store import Staging


class Target(NamedTuple):
    """The file or folder that is imported, by its real path. Files are named from `root`."""

    path: Path
    is_folder: bool
    root: Path
    area: str
    actor: str

    def path_of(self, name: str) -> Path:
        return self.root / name if self.is_folder else self.path


class Holdings:
    """Claims are given by their proposals' ids."""

    def __init__(self, log: ImportLog, staged: Staging, target: Target, *, sync: bool) -> None:
        """For a sync it reads the whole log, so make it outside any transaction."""
        self.log = log
        self.target = target
        self._staged = staged
        self._sync = sync
        self._entry = cache(self._new_entry)
        # The actor of each of the target's entries, by its id.
        self._ours = {e.id: e.actor for e in log.earlier(target.path) if e.area == target.area}
        self.other_importers = sorted({*self._ours.values()} - {target.actor})
        for claim, holders in log.claims() if sync and self._ours else ():
            staged.expect(claim, filter(self._ours.__contains__, holders))

    def adopt(self, file: str, claim: bytes) -> None:
        """Counts a claim that no entry lists as one that an earlier import of this file made."""
        entry = self._entry(file, self.target.actor)
        self.log.add(claim, entry, made=True)
        self._staged.expect(claim, [entry.id])

    def hold(self, files: Iterable[str], claim: bytes, *, is_new: bool = False) -> None:
        actor = (None if is_new else self.importer(claim)) or self.target.actor
        made = is_new or self.is_logged(claim)
        for file in files:
            entry = self._entry(file, actor)
            self.log.add(claim, entry, made=made)
            if self._sync:
                self._staged.see(claim, entry.id)

    def forget(self, claim: bytes) -> None:
        """No file holds a claim that has been withdrawn."""
        self.log.remove(claim, self.log.holders(claim))

    def importer(self, claim: bytes) -> str | None:
        """Whose import of the target made it, if anyone's did. The caller comes first."""
        actors = {self._ours.get(file) for file, made in self.log.holders(claim).items() if made}
        is_callers = self.target.actor in actors
        return self.target.actor if is_callers else min(filter(None, actors), default=None)

    def is_logged(self, claim: bytes) -> bool:
        """Whether an import of any file is known to have made it."""
        return any(self.log.holders(claim).values())

    def is_held_elsewhere(self, claim: bytes) -> bool:
        return any(file not in self._ours for file in self.log.holders(claim))

    def is_only_ours(self, claim: bytes) -> bool:
        return self.importer(claim) is not None and not self.is_held_elsewhere(claim)

    def is_left_by_all(self, claim: bytes, files: set[str]) -> bool:
        """Whether an import made it, and only these files held it."""
        holders = self.log.holders(claim)
        return any(holders.values()) and files.issuperset(holders)

    def _new_entry(self, file: str, actor: str) -> LoggedFile:
        target = self.target
        entry = self.log.entry(target.path_of(file), target.area, actor, len(target.root.parts))
        self._ours[entry.id] = actor
        return entry
