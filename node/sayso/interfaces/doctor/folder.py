"""Checks that need only the file system."""

import os
import shlex
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from sayso.embeddings import files as model_files
from sayso.interfaces.doctor import Check
from sayso_router import platforms
from sayso_router.errors import SaysoError
from sayso_router.home import Home

_MIB = 1024 * 1024
# The write-ahead log alone grows to half of this.
_LEAST_FREE = 64 * _MIB


def missing_node(home: Home) -> Check | None:
    try:
        home.store.stat()
    except PermissionError:
        remedy = f"run as its owner, or `chmod 700 {_for_shell(home.path)}`"
        return Check("permissions", "failed", f"{home.path} cannot be entered", remedy)
    except OSError:
        remedy = "create one with `sayso init --name NAME`, or point --home at one"
        if os.path.isfile(home.note_file):  # noqa: PTH113 - Path.is_file can raise.
            remedy = "its hub is in PostgreSQL, so give --database URL, or set SAYSO_DATABASE"
        elif os.path.isfile(home.root_file):  # noqa: PTH113 - Path.is_file can raise.
            remedy = (
                "its root key is still there: `sayso restore FILE`, or move root.key elsewhere and"
                " carry on with `sayso init --name NAME --root FILE`"
            )
        return Check("store", "failed", f"there is no node in {home.path}", remedy)
    return None


def permissions(home: Home) -> Iterator[Check]:
    """Opens no file, since closing one of the store's would drop this process's locks on it."""
    if platforms.user_id() is None:
        yield Check("permissions", "skipped", "Windows has access lists, which `icacls` shows")
        return
    secrets = [home.root_file, *sorted(home.path.glob(f"{home.store.name}*"))]
    paths = [each for each in (home.path, *secrets) if each.exists()]
    faults = [fault for each in paths if (fault := _wrong_permissions(home, each))]
    yield from faults or [Check("permissions", "ok", "only their owner can read the keys")]


def _wrong_permissions(home: Home, path: Path) -> Check | None:
    status, is_folder = path.stat(), path == home.path
    mode = stat.S_IMODE(status.st_mode)
    chmod = f"`chmod {700 if is_folder else 600} {_for_shell(path)}`"
    needed = 0o700 if is_folder else 0o400 if path == home.root_file else 0o600
    if status.st_uid != home.path.stat().st_uid or platforms.user_id() not in (0, status.st_uid):
        remedy = f"run as the node's owner, and `chown -R USER {_for_shell(home.path)}` to them"
        return Check("permissions", "failed", f"{path} belongs to another user", remedy)
    if mode & needed != needed:
        text = f"{path} has mode {mode:03o}, which shuts its owner out"
        return Check("permissions", "failed", text, chmod)
    if mode & 0o077 and not is_folder:
        text = f"{path} holds a secret key and has mode {mode:03o}, which lets others in"
        return Check("permissions", "failed", text, chmod)
    if mode & 0o022:
        text = f"{path} has mode {mode:03o}, so others can replace its files"
        return Check("permissions", "warning", text, chmod)
    return None


def disk(home: Home) -> Iterator[Check]:
    free, size = shutil.disk_usage(home.path).free, home.store.stat().st_size
    text = f"{free // _MIB:,} MiB free, and the store takes {size / _MIB:,.1f} MiB"
    if free < _LEAST_FREE:
        yield Check("disk", "failed", text, "free some space, or writes will be refused")
    elif free < 2 * size:
        yield Check("disk", "warning", text, "free some space: compacting takes twice its size")
    else:
        yield Check("disk", "ok", text)


def _for_shell(path: Path) -> str:
    return shlex.quote(str(path))


def model() -> Iterator[Check]:
    try:
        model_files.load()
    except SaysoError as error:
        if error.code not in model_files.ABSENT:
            cause, _, remedy = error.text.rpartition(": ")
            yield Check("model", "warning", f"{cause}, so recall works by words", remedy)
    else:
        yield Check("model", "ok", f"{model_files.NAME} is whole, in {model_files.folder()}")
