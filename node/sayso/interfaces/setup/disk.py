"""Reads and writes an agent's files, keeping their links, modes and odd bytes."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sayso.interfaces.setup.edits import CannotEdit
from sayso_router import files
from sayso_router.errors import SaysoError
from sayso_router.platforms.disk import copy_access

_MAX_BYTES = 64 * 1024 * 1024


@contextmanager
def explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (CannotEdit, OSError) as error:
        cause = (error.strerror or "").lower() if isinstance(error, OSError) else error
        raise SaysoError(
            "bad-settings", f"cannot edit {path}: {cause}. No file was changed: mend it, and repeat"
        ) from None


def read(path: Path) -> str | None:
    """Bytes that are not UTF-8 pass through unchanged."""
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise CannotEdit("it is not an ordinary file of at most 64 MiB")
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data:
        raise CannotEdit("it has to be saved as UTF-8")
    return data.decode(errors="surrogateescape")


def require_writable(path: Path) -> None:
    target = Path(os.path.realpath(path))
    folder = next(each for each in target.parents if each.exists())
    if not folder.is_dir():
        raise CannotEdit(f"{folder} is not a folder")
    if not all(os.access(each, os.W_OK) for each in (target, folder) if each.exists()):
        raise CannotEdit("it is read-only, and `--print` shows what to add by hand")


def write(path: Path, text: str | None) -> None:
    """None removes the file."""
    target = path.resolve()  # A link into a folder of dotfiles stays a link.
    data = (text or "").encode(errors="surrogateescape")
    with files.explained("write", path):
        old = target.stat() if target.exists() else None
        if is_linked := bool(old and old.st_nlink > 1):
            _overwrite(target, data)
        if text is None:
            target.unlink()
        if text is None or is_linked:
            return
        target.parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(target) as draft:
        draft.write_bytes(data)
        if old:
            copy_access(target, draft)


def _overwrite(path: Path, data: bytes) -> None:
    """Replacing a file would part it from its hard links.

    The file grows first, so that a full disk stops the write before any old byte is lost.
    """
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(data[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
    files.flush(path)


def count_missing(folder: Path) -> int:
    """How many folders have to be made for this one to exist."""
    return sum(not each.exists() for each in (folder, *folder.parents))


def remove_empty(folder: Path, count: int) -> None:
    """Removes the folders that `count_missing` counted, as far as they are empty."""
    for each in (folder, *folder.parents)[:count]:
        with suppress(OSError):
            each.rmdir()
