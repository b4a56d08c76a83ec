"""Turns SQLite's errors into Sayso's, each with its code and its remedy."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sayso_router.errors import Refusal, StoreError

REBUILD = "run `sayso rebuild`, which saves all that is sound and keeps the damaged file"
RESTORE = "restore a backup with `sayso restore FILE --force`"
_DAMAGED = "corrupt", "{path} is damaged: " + REBUILD
FOREIGN = "corrupt", "{path} is not a Sayso store: " + RESTORE
_BAD_INDEX = "corrupt-index", "the search index in {path} is damaged: run `sayso rebuild`"
UNWRITABLE = (
    "read-only",
    "cannot write to {path}: check its owner, mode and file system; in an agent's sandbox, write"
    " with Sayso's MCP tools, which run outside it",
)
_UNREADABLE = "read-only", "cannot read or write {path}: check its owner, mode and file system"
BUSY = "busy", "another process has kept {path} locked: stop it, or try again"
FULL = "disk-full", "the disk that holds {path} is full: free some space, then try again"
# A quota or a limit on the size of files gives the second.
NO_ROOM = ("disk-full", "disk-error")
_ERRORS_BY_CODE = {
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_IOERR_SHMSIZE: FULL,
    sqlite3.SQLITE_IOERR: (
        "disk-error",
        "cannot write to {path}: the disk is full or failing; free some space, then try again",
    ),
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_CORRUPT_VTAB: _BAD_INDEX,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_READONLY: UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: UNWRITABLE,
}
# These come with no code of their own.
_ERRORS_BY_TEXT = {"Could not decode to UTF-8": _DAMAGED, "invalid fts5 file format": _BAD_INDEX}


def damaged(path: Path) -> StoreError:
    return error_for(_DAMAGED, path)


def error_for(code_and_text: tuple[str, str], path: Path | str) -> StoreError:
    return StoreError(code_and_text[0], code_and_text[1].format(path=path))


@contextmanager
def translated_for_snapshot(path: Path) -> Iterator[None]:
    try:
        with translated(path):
            yield
    except TimeoutError as error:
        raise error_for(BUSY, path) from error
    except (OSError, StoreError) as error:
        if isinstance(error, StoreError) and error.code != "read-only":
            raise
        raise error_for(_UNREADABLE, path) from error


@contextmanager
def translated(path: Path | str) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:  # Half a surrogate pair, given as a parameter.
        raise Refusal("bad-value", "the text is not valid Unicode") from None
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0)
        by_text = (each for text, each in _ERRORS_BY_TEXT.items() if str(error).startswith(text))
        code_and_text = (
            _ERRORS_BY_CODE.get(code) or _ERRORS_BY_CODE.get(code & 0xFF) or next(by_text, None)
        )
        if code_and_text is None:
            raise
        raise error_for(code_and_text, path) from error
