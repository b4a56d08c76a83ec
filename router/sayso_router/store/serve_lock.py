"""The lock that the one server of a home holds.

It is SQLite's lock on an empty file, which works on every platform and is released by a crash.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sayso_router.errors import SaysoError, StoreError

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
