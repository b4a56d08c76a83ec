"""Keeps count, during one import, of which claims its files hold and which they held before."""

from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sayso.features.files.import_log import ImportLog, LoggedFile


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
    """Claims are given by their proposals' ids. Use it inside the import's transaction."""

    def __init__(self, log: ImportLog, target: Target) -> None:
        self._log = log
        self.target = target
        self._before = {e.name: e for e in log.earlier(target.path) if e.area == target.area}
        self._now: dict[tuple[str, str], LoggedFile] = {}
        callers_last = sorted(self._before.values(), key=lambda each: each.actor == target.actor)
        # The claims that earlier imports of the target made, each with the actor who imported.
        self.importers = {each: entry.actor for entry in callers_last for each in entry.made}

    def adopt(self, file: str, claim: bytes) -> None:
        """Counts a claim that no entry lists as one that an earlier import of this file made."""
        blank = self._entry(file, self.target.actor)
        if blank.name not in self._before:
            self._before[blank.name] = self._blank(file, self.target.actor)
        self._before[blank.name].made.add(claim)
        self.importers[claim] = self.target.actor

    def hold(self, files: Iterable[str], claim: bytes, *, is_new: bool = False) -> None:
        for file in files:
            entry = self._entry(file, self.importers.get(claim, self.target.actor))
            (entry.made if is_new or self.is_logged(claim) else entry.found).add(claim)

    def is_logged(self, claim: bytes) -> bool:
        """Whether an import of any file is known to have made it."""
        return claim in self.importers or self._elsewhere.get(claim, False)

    def is_held_elsewhere(self, claim: bytes) -> bool:
        return claim in self._elsewhere

    def is_only_ours(self, claim: bytes) -> bool:
        return claim in self.importers and claim not in self._elsewhere

    def dropped(self) -> list[bytes]:
        """The claims that an earlier import of the target made, and no file holds any longer."""
        held = {each for entry in self._now.values() for each in entry.made}
        return [each for each in self.importers if each not in held and self.is_only_ours(each)]

    def save(self, keep: Collection[bytes] | None, withdrawn: set[bytes]) -> None:
        """Logs what the files hold now, and of what they held those in `keep`, or with None all."""
        entries = {each.name: each for each in self._now.values()}
        for name, before in self._before.items():
            made, found = before.made - withdrawn, before.found - withdrawn
            if keep is not None:
                made, found = {each for each in made if each in keep}, set()
            if name in entries:
                entries[name].made |= made
                entries[name].found |= found
            else:
                before.made, before.found, entries[name] = made, found, before
        for entry in entries.values():
            self._log.save(entry)

    @cached_property
    def _elsewhere(self) -> dict[bytes, bool]:
        """What other files hold, and whether an import made it. Most imports never need this."""
        others = [each for each in self._log.all() if each.name not in self._before]
        found = {each: False for entry in others for each in entry.found}
        return found | {each: True for entry in others for each in entry.made}

    def _entry(self, file: str, actor: str) -> LoggedFile:
        if (file, actor) not in self._now:
            self._now[file, actor] = self._blank(file, actor)
        return self._now[file, actor]

    def _blank(self, file: str, actor: str) -> LoggedFile:
        target = self.target
        return self._log.blank(target.path_of(file), target.area, actor, len(target.root.parts))
