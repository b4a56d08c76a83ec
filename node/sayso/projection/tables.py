"""Creates, replaces and drops the projection's tables, in time that does not grow with them.

A rebuild fills a second set, the draft, while the first stays in use. Dropping a big table would
hold the lock for seconds, so it is only renamed, and later emptied in steps.
"""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from sayso_router.store.queries import Parameters, Queries

DRAFT = "next_"
_RETIRED = "old_"
_ROWS_PER_STEP = 2048
# The ordinary tables in which FTS5 keeps an index, by what follows the index's name.
_INDEX_PARTS = ("_data", "_idx", "_content", "_docsize", "_config")


class Draft(Queries):
    """Runs the projection's own SQL on the draft's tables."""

    def __init__(self, db: Queries) -> None:
        self._db = db

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return self._db.rows(_for_draft(sql), parameters)

    def scan(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        return self._db.scan(_for_draft(sql), parameters)

    def run(self, sql: str, parameters: Parameters = ()) -> int:
        return self._db.run(_for_draft(sql), parameters)

    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self._db.run_many(_for_draft(sql), rows)


class InMemory(Queries):
    """Tables of this process alone, for what the operator of a hub in PostgreSQL has set."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect(
            ":memory:", check_same_thread=False, isolation_level=None
        )

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return list(self.scan(sql, parameters))

    def scan(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        return self._connection.execute(sql, parameters)

    def run(self, sql: str, parameters: Parameters = ()) -> int:
        return self._connection.execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self._connection.executemany(sql, rows)


def create(db: Queries) -> None:
    """An index or a trigger cannot be renamed with its table, so each set has names of its own."""
    suffix = os.urandom(3).hex()
    db.run_script(re.sub(r"(CREATE (?:UNIQUE )?(?:INDEX|TRIGGER) \w+)", rf"\1_{suffix}", _schema()))


def retire_all(db: Queries, prefix: str = "") -> None:
    """Takes a set of tables out of use. `vectors` belongs to no set."""
    tables = [prefix + each for each in _names()]
    # SQLite renames no table while a trigger refers to one that is gone.
    sql = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name IN (?)"
    for trigger in db.set_for(sql, tables):
        db.run(f"DROP TRIGGER {trigger}")
    for table in tables:
        retire(db, table)


def put_draft_in_use(db: Queries) -> None:
    retire_all(db)
    for table in _names():
        db.run(f"ALTER TABLE {DRAFT}{table} RENAME TO {table}")


def retire(db: Queries, table: str) -> None:
    """It also copes with a table that is missing, and with a search index that is damaged."""
    if not db.has_table(table):
        return
    try:
        if is_small(db, table):
            db.run(f"DROP TABLE {table}")
        else:
            # Release 1.0 gives its indexes fixed names, and would find them taken if it ran again.
            sql = "SELECT name FROM pragma_index_list(?) WHERE origin = 'c'"
            for index in db.column(sql, (table,)):
                if not re.search(r"_[0-9a-f]{6}$", index):
                    db.run(f"DROP INDEX {index}")
            db.run(f"ALTER TABLE {table} RENAME TO {_RETIRED}{os.urandom(3).hex()}_{table}")
    except sqlite3.DatabaseError as error:
        # Other errors, such as a full disk, are no damage and may have ended the transaction.
        is_damage = error.sqlite_errorcode in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT_VTAB)
        if not (is_damage and _dissolve(db, table)):
            raise
        for part in _INDEX_PARTS:
            retire(db, table + part)


def is_small(db: Queries, table: str) -> bool:
    """Whether one step can deal with all its rows."""
    return not db.rows(f"SELECT 1 FROM {table} LIMIT 1 OFFSET {_ROWS_PER_STEP}")


def retired(db: Queries) -> list[str]:
    """In this order, a search index comes before its parts."""
    where = f"type = 'table' AND name GLOB '{_RETIRED}*'"
    return db.column(f"SELECT name FROM sqlite_master WHERE {where} ORDER BY name")


def shrink(db: Queries, table: str) -> None:
    """One step in dropping a retired table."""
    if _dissolve(db, table):
        return
    if is_small(db, table):
        db.run(f"DROP TABLE {table}")
        return
    columns = db.column("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", (table,))
    key = ", ".join(columns or ["rowid"])
    first = f"SELECT {key} FROM {table} ORDER BY {key} LIMIT {_ROWS_PER_STEP}"
    db.run(f"DELETE FROM {table} WHERE ({key}) IN ({first})")


def _dissolve(db: Queries, table: str) -> bool:
    """If the table is a search index, this removes it and leaves its parts as ordinary tables.

    SQLite drops a virtual table only whole, and only if it can open it. Such a table owns no pages,
    so its row can safely be deleted from the schema. The steps are those that SQLite gives for
    editing the schema, in https://sqlite.org/lang_altertable.html.
    """
    if db.value("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)) != 0:
        return False
    version = db.value("PRAGMA schema_version")
    db.run("PRAGMA writable_schema = ON")
    try:
        db.run("DELETE FROM sqlite_master WHERE name = ?", (table,))
        db.run(f"PRAGMA schema_version = {version + 1}")  # Makes connections reload it.
    finally:
        db.run("PRAGMA writable_schema = OFF")
    return True


@cache
def _schema() -> str:
    return Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")


@cache
def _names() -> list[str]:
    return re.findall(r"CREATE (?:VIRTUAL )?TABLE (\w+) (?:\(|USING)", _schema())


@lru_cache(maxsize=512)
def _for_draft(sql: str) -> str:
    """This is why no column or text in the projection's SQL may be named like one of its tables."""
    return re.sub(rf"\b({'|'.join(_names())})\b", rf"{DRAFT}\1", sql)
