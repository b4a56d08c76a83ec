"""Reads an agent's files, works out every change, and only then writes any."""

import codecs
import difflib
import json
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from sayso.common.caller import Caller, default_home
from sayso.core.page import BAD, FAINT, GOOD, STRONG, Page
from sayso.core.result_base import Result
from sayso.interfaces.setup.agents import AGENT_FILES, AgentFiles, AgentName, Launcher
from sayso.interfaces.setup.edits import CannotEdit, Found, has_own_server
from sayso_router import files
from sayso_router.errors import SaysoError
from sayso_router.home import Home

# In the agent's folder: which of the files, folders and keys were there before the first setup.
_RECORD = "sayso-setup.json"
_MAX_BYTES = 64 * 1024 * 1024
_BOM = "\ufeff"
_DIFF = {"+": GOOD, "-": BAD}
_WOULD = {"created": "would create", "changed": "would change", "removed": "would remove"}

FoundByFile = dict[str, Found]


class FileChange(Result):
    """`diff` is given only with `--print`."""

    file: str
    change: Literal["created", "changed", "removed", "unchanged"]
    diff: str | None


class Setup(Result):
    agent: str
    undone: bool
    written: bool
    files: list[FileChange]
    advice: list[str]


class _PlannedEdit(NamedTuple):
    """None stands for no file."""

    path: Path
    before: str | None
    after: str | None

    @property
    def changes(self) -> bool:
        return self.after != self.before


def setup(
    caller: Caller,
    agent: AgentName,
    *,
    print: bool = False,
    undo: bool = False,
    project: bool = False,
) -> Setup:
    """Give a coding agent Sayso's hooks, MCP server and usage notes.

    Its other settings stay as they are. It is safe to repeat.

    Args:
        agent: The agent to set up.
        print: Show what would change, and change nothing.
        undo: Take out what setup put in.
        project: Use the settings of the project in this folder, and not the user's.
    """
    config = AGENT_FILES[agent](_launcher(caller, project), Path.cwd() if project else None)
    record = _read_record(config)
    if record is None:
        record = _survey(config)
        # If Sayso's hooks or notes are there, the record was lost, and the server is Sayso's too.
        if undo and any(_plan(config, path, record, undo).changes for path in config.edits):
            record = {}
    plans = [_plan(config, path, record, undo) for path in config.edits]
    if not print:
        _apply(config, plans, record, undo)
    advice = [] if undo else list(config.advice)
    if not undo and not Home(caller.home).store.exists():
        advice.insert(0, f"There is no node in {caller.home} yet: run `sayso init --name NAME`.")
    advice += [
        f"{path} has a server called sayso that setup did not put there, so it was left as it is."
        for path in config.edits
        if has_own_server(record.get(_key(config, path), {}))
    ]
    changes = [_describe(each, print) for each in plans]
    return Setup(agent=agent, undone=undo, written=not print, files=changes, advice=advice)


def _launcher(caller: Caller, project: bool) -> Launcher:
    """An agent's PATH may lack Sayso, but a project's settings have to work on other machines."""
    script = Path(sys.executable).with_name("sayso")
    program = [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "sayso"]
    usual = caller.home == Path(default_home()).expanduser()
    options = [] if usual else ["--home", str(caller.home.absolute())]
    return Launcher(["sayso"] if project else program, options)


def _key(config: AgentFiles, path: Path) -> str:
    return os.path.relpath(path, config.folder)


def _folders(config: AgentFiles) -> list[Path]:
    """Those that setup may have to make, the deepest first."""
    inside = {path.parent for path in config.edits if path.is_relative_to(config.folder)}
    return sorted(inside | {config.folder}, reverse=True)


def _survey(config: AgentFiles) -> FoundByFile:
    record: FoundByFile = {_key(config, each): {} for each in _folders(config) if each.is_dir()}
    for path, edit in config.edits.items():
        with _explaining_errors(path):
            if (text := _read(path)) is not None:
                record[_key(config, path)] = edit.survey(text.removeprefix(_BOM))
    return record


def _read_record(config: AgentFiles) -> FoundByFile | None:
    path = config.folder / _RECORD
    with _explaining_errors(path):
        if (text := _read(path)) is None:
            return None
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            return {name: dict(found) for name, found in json.loads(text)["found"].items()}
        raise CannotEdit("it is not the record that setup wrote, and can be deleted")


def _plan(config: AgentFiles, path: Path, record: FoundByFile, undo: bool) -> _PlannedEdit:
    edit, found = config.edits[path], record.get(_key(config, path))
    with _explaining_errors(path):
        before = _read(path)
        text = (before or "").removeprefix(_BOM)
        edited = (edit.undo if undo else edit.install)(text, found or {})
        if edited == text:
            return _PlannedEdit(path, before, before)
        if before is not None and not os.access(path, os.W_OK):
            raise CannotEdit("it is read-only, and `--print` shows what to add by hand")
    mark = _BOM if before and before.startswith(_BOM) else ""
    return _PlannedEdit(path, before, mark + edited if edited or found is not None else None)


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (CannotEdit, OSError) as error:
        cause = (error.strerror or "").lower() if isinstance(error, OSError) else error
        raise SaysoError(
            "bad-settings", f"cannot edit {path}: {cause}. No file was changed: mend it, and repeat"
        ) from None


def _read(path: Path) -> str | None:
    """Bytes that are not UTF-8 pass through unchanged."""
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise CannotEdit("it is not an ordinary file of at most 64 MiB")
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data:
        raise CannotEdit("it has to be saved as UTF-8")
    return data.decode(errors="surrogateescape")


def _apply(config: AgentFiles, plans: list[_PlannedEdit], record: FoundByFile, undo: bool) -> None:
    """The record is written first and removed last, so that an interrupted run can be repeated."""
    kept = config.folder / _RECORD
    if not undo and not kept.exists():
        about = "What `sayso setup` found here, for `sayso setup --undo` to leave standing."
        _write(kept, json.dumps({"about": about, "found": record}, indent=2) + "\n")
    for plan in plans:
        if plan.changes:
            _write(plan.path, plan.after)
    if undo and kept.exists():
        _write(kept, None)
        for folder in _folders(config):
            if _key(config, folder) not in record:
                with suppress(OSError):
                    folder.rmdir()


def _write(path: Path, text: str | None) -> None:
    target = path.resolve()  # A link into a folder of dotfiles stays a link.
    with files.explained("write", path):
        if text is None:
            target.unlink()
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        old = target.stat() if target.exists() else None
    with files.replacing(target) as draft:
        draft.write_bytes(text.encode(errors="surrogateescape"))
        if old:
            draft.chmod(stat.S_IMODE(old.st_mode))
            with suppress(PermissionError):
                os.chown(draft, old.st_uid, old.st_gid)


def _describe(plan: _PlannedEdit, with_diff: bool) -> FileChange:
    path, before, after = plan
    old, new = (before or "").splitlines(), (after or "").splitlines()
    # No context, as the lines nearby may hold another server's secrets.
    lines = difflib.unified_diff(old, new, n=0, lineterm="")
    diff = "\n".join(list(lines)[2:]) if with_diff else None
    if not plan.changes:
        return FileChange(file=str(path), change="unchanged", diff=diff)
    if before is None:
        return FileChange(file=str(path), change="created", diff=diff)
    return FileChange(file=str(path), change="removed" if after is None else "changed", diff=diff)


def show_setup(page: Page, result: Setup) -> None:
    for each in result.files:
        change = each.change if result.written else _WOULD.get(each.change, each.change)
        page.line((f"{change:<9} ", FAINT if each.change == "unchanged" else STRONG), each.file)
        for line in (each.diff or "").splitlines():
            page.line((line.expandtabs(), _DIFF.get(line[:1], FAINT)))
    if all(each.change == "unchanged" for each in result.files):
        state = "not" if result.undone else "already"
        page.line(f"Sayso is {state} set up for {result.agent} here.")
    elif result.written:
        verb = "Took Sayso out of" if result.undone else "Set up"
        page.line((verb, GOOD), f" {result.agent}.")
    for advice in result.advice:
        page.hint(advice)
