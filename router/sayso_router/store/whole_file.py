"""Work on a SQLite store as a file: checking it, copying it, and emptying its log."""

import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from sayso_router.store import failures, layout
from sayso_router.store.db import BRIEF_SECONDS
from sayso_router.store.sqlite import SqliteDatabase


class Damage(NamedTuple):
    text: str
    in_index: bool


def damage(db: SqliteDatabase) -> list[Damage]:
    """The first ten things that SQLite's own check finds wrong. It reads the whole file.

    Newer versions also check the search index, which is mended without touching the rest.
    """
    lines = (line for line in db.column("PRAGMA integrity_check(10)") if line != "ok")
    return [Damage(line, in_index="fts5" in line.lower()) for line in lines]


def check_tables(db: SqliteDatabase) -> None:
    """Raises if one of the router's tables is missing, or any table's first row is damaged."""
    with db.reading():
        tables = db.column("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
        if not layout.required_tables(has_groups=db.has_groups) <= set(tables):
            raise db.damaged()
        for table in tables:
            db.rows(f'SELECT * FROM "{table}" LIMIT 1')


def flush_log(db: SqliteDatabase) -> bool:
    """Under the write lock: whether the file itself could be brought fully up to date."""
    other = db.connections.take_reader()
    try:
        is_busy, frames, copied = other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    finally:
        db.connections.put_back(other)
    return not is_busy and bool(frames == copied)


def truncate_log(db: SqliteDatabase, timeout: float = 10.0) -> bool:
    """Empties the write-ahead log, which keeps deleted text. False if a reader prevents it."""
    db.require_writable()
    give_up = time.monotonic() + timeout
    with db.borrowed() as connection, db.connections.waiting_at_most(connection, BRIEF_SECONDS):
        # A blocked checkpoint says so in its result; it does not raise.
        while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > give_up:
                return False
            time.sleep(0.02)
    return True


def copy(db: SqliteDatabase, path: Path) -> None:
    """Writes a consistent copy into an empty file, while others go on writing."""
    with ExitStack() as stack:
        if db.is_read_only:
            # Ours may hold verdicts, signed for slots that the real store will fill otherwise.
            source = stack.enter_context(closing(db.take_snapshot())).connection
        else:
            source = stack.enter_context(db.borrowed())
        with failures.translated(path), closing(sqlite3.connect(path)) as target:
            source.backup(target)
