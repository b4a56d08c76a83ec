"""The store's format: its number, its tables, and the SQLite that it needs."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from sayso_router.errors import StoreError
from sayso_router.store import failures

# A new store is in format 1, which release 1.0 can use too. A hub or a group raises it.
FORMAT = 2
_APPLICATION_ID = 0x5341_5953  # "SAYS"
_OLDEST_SQLITE = (3, 35)


def check_format(path: Path, value_of: Callable[[str], Any]) -> None:
    found = value_of("PRAGMA user_version")
    if value_of("PRAGMA application_id") != _APPLICATION_ID:
        raise failures.error_for(failures.FOREIGN, path)
    check_number(str(path), found)


def check_number(store: str, found: int) -> None:
    if found > FORMAT:
        raise StoreError(
            "newer-format",
            f"{store} is in format {found}, and this Sayso knows {FORMAT}: upgrade Sayso",
        )


def _schema(name: str = "schema") -> str:
    return Path(__file__).with_name(f"{name}.sql").read_text()


def write_empty(path: Path) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(
            f"PRAGMA journal_mode = WAL; BEGIN; PRAGMA application_id = {_APPLICATION_ID};"
            f"PRAGMA user_version = 1; {_schema()} COMMIT;"
        )


def migration() -> str:
    """The statements that take a store from format 1 to format 2."""
    return f"{_schema('format2')}PRAGMA user_version = {FORMAT};\n"


def unfinished_backup(store: Path) -> Path:
    """The folder in which a migration makes its backup, while it holds the write lock."""
    return store.with_name("unfinished-backup")


def drop_unfinished_backup(store: Path) -> None:
    """Whoever holds the write lock and finds one knows that its maker was killed."""
    if (folder := unfinished_backup(store)).exists():
        import shutil  # Hooks should not pay for loading it.

        shutil.rmtree(folder, ignore_errors=True)


def required_tables(*, has_groups: bool) -> set[str]:
    """Those created `IF NOT EXISTS` are left out, since a store from release 1.0 lacks them."""
    script = _schema() + (migration() if has_groups else "")
    return set(re.findall(r"^CREATE TABLE (?!IF )(\w+)", script, re.MULTILINE))


def require_usable_sqlite() -> None:
    """What an old or cut-down SQLite lacks would otherwise show later, as an error in some SQL."""
    if lacking := _lacking_in_sqlite():
        raise StoreError(
            "old-sqlite",
            f"this Python has SQLite {sqlite3.sqlite_version}, and Sayso needs {lacking}:"
            " install Sayso under another Python, such as one from python.org or `uv`",
        )


def _lacking_in_sqlite() -> str | None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        return "3.35 or later"
    with closing(sqlite3.connect(":memory:")) as connection:
        for part, call in (("FTS5", "fts5_source_id()"), ("the JSON functions", "json(1)")):
            try:
                connection.execute(f"SELECT {call}")
            except sqlite3.OperationalError:
                return f"one that is built with {part}"
    return None
