"""Replaces all that a damaged store holds in one transaction, while others have the file open.

If the file were renamed instead, they would go on writing to the old one.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from sayso_router.store import failures
from sayso_router.store.db import BUSY_SECONDS
from sayso_router.store.layout import check_format
from sayso_router.store.pages import HEADER_BYTES

# Fewer than an empty store has, so that the first step is never the last.
_PAGES_PER_STEP = 16

_Result = TypeVar("_Result")


def overwrite(store: Path, kept: Path, draft: Path, fill: Callable[[], _Result]) -> _Result:
    """Locks the store, copies it to `kept`, calls `fill`, and copies `draft` over the store.

    `draft` is an empty store, for `fill` to fill. SQLite's backup cannot start on a connection that
    holds the write lock, but it takes that lock at its first step, and starts over if its source
    changes. So the work is done after the first step, and no commit of another's can slip between.
    """
    results: list[_Result] = []

    def after_step(status: int, *pages: int) -> None:
        if status == sqlite3.SQLITE_BUSY:
            raise failures.error_for(failures.BUSY, store)
        if not results:
            with _connected(store) as reader, _connected(kept) as copy:
                reader.backup(copy)
            results.append(fill())

    with failures.translated(store), _readable_header(store, draft), _connected(store) as target:
        check_format(store, lambda sql: target.execute(sql).fetchone()[0])
        with _connected(draft) as source:
            source.backup(target, pages=_PAGES_PER_STEP, progress=after_step)
    return results[0]


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
        # Only with a writable schema does SQLite open a file that has been cut short.
        connection.executescript("PRAGMA writable_schema = ON; PRAGMA fullfsync = ON")
        yield connection


@contextmanager
def _readable_header(store: Path, draft: Path) -> Iterator[None]:
    """SQLite cannot lock a file whose header is gone. This lends it the draft's for the block."""
    if _has_header(store):
        yield
        return
    header = bytearray(draft.read_bytes()[:HEADER_BYTES])
    # The size and the free pages are unknown. A new schema number makes others read the schema.
    header[28:44] = bytes(13) + os.urandom(3)
    # It is never closed, as that would drop every lock that this process holds on the store.
    descriptor = os.open(store, os.O_RDWR | getattr(os, "O_BINARY", 0))
    with open(descriptor, "r+b", buffering=0, closefd=False) as file:
        found = file.read(HEADER_BYTES)
        file.seek(0)
        file.write(header[: len(found)])
        try:
            yield
        except Exception:  # Not Ctrl-C, which may come after the commit.
            file.seek(0)
            file.write(found)
            raise


def _has_header(store: Path) -> bool:
    with _connected(store) as connection:
        try:
            connection.execute("PRAGMA user_version")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
                raise
            return False
    return True
