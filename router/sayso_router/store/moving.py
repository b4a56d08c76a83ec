"""Copies a hub's tables from its SQLite file into new ones in PostgreSQL."""

from collections.abc import Iterator
from typing import Any

from sayso_router.progress import Progress
from sayso_router.store.postgres import PostgresDatabase
from sayso_router.store.postgres_text import storable
from sayso_router.store.sqlite import SqliteDatabase

_ROWS_PER_REPORT = 4096


def copy_tables(source: SqliteDatabase, target: PostgresDatabase, progress: Progress) -> None:
    """Inside a transaction of each. Every row keeps its position, so the peers' cursors hold."""
    total = source.value("SELECT count(*) FROM journal")
    for table in filter(source.has_table, target.tables()):
        # A store in format 1 lacks some.
        names = source.column("SELECT name FROM pragma_table_info(?)", (table,))
        columns = target.rows(
            "SELECT column_name, data_type = 'boolean', is_identity = 'YES'"
            " FROM information_schema.columns"
            " WHERE (table_schema, table_name) = ('sayso', ?) AND column_name = ANY(?)",
            (table, names),
        )
        listed = ", ".join(name for name, _, _ in columns)
        rows = source.scan(f"SELECT {listed} FROM {table}")
        if table == "journal":
            rows = _reporting(rows, total, progress)
        target.run(f"DELETE FROM {table}")
        target.insert(table, listed, (_converted(row, columns) for row in rows))
        for name in (name for name, _, is_counter in columns if is_counter):
            sequence = f"pg_get_serial_sequence('{table}', '{name}')"
            target.rows(f"SELECT setval({sequence}, max({name})) FROM {table}")
    target.run("DELETE FROM settings WHERE name LIKE 'projection%'")
    target.run("ANALYZE journal")


def _converted(row: Any, columns: list[Any]) -> list[Any]:
    return [
        bool(value) if is_boolean and value is not None else storable(value)
        for value, (_, is_boolean, _) in zip(row, columns, strict=True)
    ]


def _reporting(rows: Iterator[Any], total: int, progress: Progress) -> Iterator[Any]:
    for done, row in enumerate(rows):
        if done % _ROWS_PER_REPORT == 0:
            progress(done, total)
        yield row
