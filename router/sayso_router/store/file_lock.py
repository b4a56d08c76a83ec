"""Locks that show that a process is at work, such as the one server of a home.

Each is SQLite's lock on an empty file, which works on every platform and is released by a crash.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sayso_router.errors import SaysoError, StoreError
from sayso_router.store import failures

_TIMEOUT_SECONDS = 1.0


@contextmanager
def holding(path: Path) -> Iterator[None]:
    lock = sqlite3.connect(path, timeout=_TIMEOUT_SECONDS, check_same_thread=False)
    with closing(lock):
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise StoreError("file", f"cannot lock {path}: {error}") from None
            raise SaysoError(
                "already-serving",
                f"`sayso serve` is already running in {path.parent}: stop it first",
            ) from None
        yield


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    with closing(sqlite3.connect(path, timeout=0)) as probe:
        try:
            probe.execute("PRAGMA user_version")
        except sqlite3.OperationalError:
            return True
    return False


@contextmanager
def sharing(path: Path) -> Iterator[None]:
    """Any number of processes can hold a file in this way."""
    with failures.translated(path):
        lock = sqlite3.connect(path, check_same_thread=False)
        lock.executescript("BEGIN; PRAGMA user_version")
    with closing(lock):
        yield


def is_shared(path: Path) -> bool:
    if not path.exists():
        return False
    with closing(sqlite3.connect(path, timeout=0)) as probe:
        try:
            probe.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
