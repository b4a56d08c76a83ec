"""Reads an agent's files, works out every change, and only then writes any."""

import copy
import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from sayso.common.setup_block import BEGIN
from sayso.interfaces.setup import disk
from sayso.interfaces.setup.agents import AGENT_FILES, AgentFiles, Launcher
from sayso.interfaces.setup.edits import Found, has_own_server
from sayso.interfaces.setup.notes import Users
from sayso.interfaces.setup.record import FILE_NAME, Record
from sayso_router.errors import SaysoError

_BOM = "\ufeff"


class Change(NamedTuple):
    """None stands for no file."""

    path: Path
    before: str | None
    after: str | None

    @property
    def is_real(self) -> bool:
        return self.after != self.before


class OtherSetup(NamedTuple):
    config: AgentFiles
    record: Record


def other_setups(config: AgentFiles) -> list[OtherSetup]:
    """The user's, and this folder's. Release 1.0 left no other sign of them."""
    found = []
    for project in (None, Path()):
        for describe in AGENT_FILES.values():
            with suppress(SaysoError, OSError):
                other = describe(Launcher(["sayso"], []), project)
                is_other = other.folder.resolve() != config.folder.resolve()
                if is_other and (record := Record.read(other.folder)):
                    found.append(OtherSetup(other, record))
    return found


class Plan:
    """Making one changes nothing, and raises if any file cannot be edited."""

    def __init__(self, config: AgentFiles, others: Sequence[OtherSetup], *, undo: bool) -> None:
        self._config, self._undo = config, undo
        self.earlier = Record.read(config.folder)
        self._record = copy.deepcopy(self.earlier) or Record()
        self._texts: dict[Path, str | None] = {}
        for path in config.paths:
            with disk.explaining_errors(path):
                self._texts[path] = disk.read(path)
        self._record.name = _name_of(config, self._record)
        notes_path, notes = config.notes
        self._notes = notes._replace(name=self._record.name, assumed=self._assumed_users(others))
        self._edits = {**config.edits, notes_path: self._notes}
        with disk.explaining_errors(notes_path):
            is_named = self._record.name in self._notes.users(self._text(notes_path)).names
        # A clone may have a project's settings without their record. They are setup's all the same.
        self._is_repeat = bool(self.earlier) or is_named
        self._survey()
        if undo and not self.earlier and any(map(self._holds_ours, config.edits)):
            # The record was lost, so the server and the rules are taken for Sayso's too.
            self._record.found = {}
            for path, rules in config.rules.items():
                self._record.added[_key(config, path)] = [n for each in rules for n in each.names]
        # The files in which the user has entered a server of their own under Sayso's name.
        self.own_servers = [each for each in config.edits if has_own_server(self._found(each))]
        self.rules_in_force: set[str] = set()
        changes = [self._change(each) for each in config.paths]
        self.changes = [each for each in changes if each.path in config.edits or self._ruled(each)]

    def notes_users(self) -> list[str]:
        """The setups that keep the usage notes there after an undo."""
        text = next(each.after for each in self.changes if each.path == self._config.notes[0])
        return [*self._notes.users(text).names] if text and BEGIN in text else []

    def require_writable(self) -> None:
        paths = [each.path for each in self.changes if each.is_real]
        for path in paths + [self._config.folder / FILE_NAME] * bool(paths):
            with disk.explaining_errors(path):
                disk.require_writable(path)

    def apply(self, home: str | None) -> None:
        """The record is written first and removed last, so that a broken run can be repeated."""
        config, record = self._config, self._record
        record.home = home
        if not self._undo:
            meanwhile = copy.deepcopy(record)
            for key, names in (self.earlier.added if self.earlier else {}).items():
                meanwhile.added[key] = sorted({*names, *record.added.get(key, ())})
            meanwhile.write(config.folder)
        for change in self.changes:
            if change.is_real:
                disk.write(change.path, change.after)
        if not self._undo:
            record.write(config.folder)
        elif self.earlier:
            disk.write(config.folder / FILE_NAME, None)
            for folder in self._folders():
                if _key(config, folder) not in record.found:
                    disk.remove_empty(folder, 1)

    def _text(self, path: Path) -> str:
        return (self._texts[path] or "").removeprefix(_BOM)

    def _found(self, path: Path) -> Found:
        return self._record.found.get(_key(self._config, path), {})

    def _ruled(self, change: Change) -> bool:
        return change.is_real or _key(self._config, change.path) in self._record.added

    def _holds_ours(self, path: Path) -> bool:
        text, edit = self._text(path), self._edits.get(path)
        with disk.explaining_errors(path):
            if edit and edit.undo(text, self._found(path)) != text:
                return True
        return _key(self._config, path) in self._record.added

    def _folders(self) -> list[Path]:
        """Those that setup may have to make, the deepest first."""
        folder = self._config.folder
        inside = {path.parent for path in self._config.paths if path.is_relative_to(folder)}
        return sorted(inside | {folder}, reverse=True)

    def _survey(self) -> None:
        """A later run may touch new places. Setup leaves none empty, so those are the user's."""
        config, found = self._config, self._record.found
        # Release 1.0 knew fewer folders. It left none empty, as `--ask` now may.
        for folder in () if self.earlier and self.earlier.name else self._folders():
            if folder.is_dir() and not (self._is_repeat and any(folder.iterdir())):
                found[_key(config, folder)] = {}
        for path in (each for each in config.paths if self._texts[each] is not None):
            seen: Found = {}
            with disk.explaining_errors(path):
                for part in (self._edits.get(path), *config.rules.get(path, ())):
                    seen |= {} if part is None else part.survey(self._text(path))
            is_touched = self._is_repeat and self._holds_ours(path)
            if is_touched:
                seen = {place: text for place, text in seen.items() if text}
            if seen or not is_touched:
                found[_key(config, path)] = seen | self._found(path)

    def _assumed_users(self, others: Sequence[OtherSetup]) -> Users:
        path = self._config.notes[0]
        if BEGIN not in self._text(path):
            return Users((), self._texts[path] is None)
        users = [OtherSetup(self._config, self._record)] * bool(self.earlier)
        for other in others:
            with suppress(OSError):
                users += [other] * other.config.notes[0].samefile(path)
        made_file = any(_key(c, c.notes[0]) not in record.found for c, record in users)
        return Users([_name_of(*each) for each in users], made_file)

    def _change(self, path: Path) -> Change:
        before, text, edit = self._texts[path], self._text(path), self._edits.get(path)
        with disk.explaining_errors(path):
            edited = edit.install(text, self._found(path)) if edit and not self._undo else text
            edited = self._apply_rules(path, edited)
            edited = edit.undo(edited, self._found(path)) if edit and self._undo else edited
        if edited == text:
            return Change(path, before, before)
        is_new = _key(self._config, path) not in self._record.found
        is_new = is_new or (edit is self._notes and self._notes.users(text).made_file)
        mark = _BOM if before and before.startswith(_BOM) else ""
        return Change(path, before, None if is_new and not edited else mark + edited)

    def _apply_rules(self, path: Path, text: str) -> str:
        """Nothing is allowed to a server that is not known to be Sayso."""
        key, wanted = _key(self._config, path), not (self._undo or self.own_servers)
        earlier, added = {*self._record.added.pop(key, ())}, set[str]()
        for rules in self._config.rules.get(path, ()):
            applied = rules.apply(text, self._found(path), earlier, wanted=wanted)
            text, added = applied.text, added | applied.added
            self.rules_in_force.update(applied.in_force)
        if added:
            self._record.added[key] = sorted(added)
        return text


def _key(config: AgentFiles, path: Path) -> str:
    return _relative(path, config.folder)


def _relative(path: Path, start: Path) -> str:
    """With the same slashes on every system, as a project's files are shared."""
    return Path(os.path.relpath(path, start)).as_posix()


def _name_of(config: AgentFiles, record: Record) -> str:
    """Tells a setup from others that reach the same notes, and is the same in every clone."""
    notes, folder = (Path(os.path.realpath(each)) for each in (config.notes[0], config.folder))
    # From each of its hard links, the way to an agent's folder could be the same.
    is_linked = notes.is_file() and notes.stat().st_nlink > 1
    place = str(folder) if is_linked else _relative(folder, notes.parent)
    return record.name or f"{config.agent}:{sha256(os.fsencode(place)).hexdigest()[:4]}"
