"""The ways to run SQL. All come down to four methods, which a subclass provides."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

# Below the 999 variables that the oldest SQLite builds allow.
_CHUNK = 512
# How many rows of one table a step of upkeep drops.
ROWS_PER_STEP = 512
# For `LIMIT`, since SQLite and PostgreSQL have no word for "none" in common.
ALL_ROWS = 2**62

Parameters = Sequence[Any] | dict[str, Any]


class Queries(ABC):
    @abstractmethod
    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]: ...

    @abstractmethod
    def scan(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        """Rows one by one, for results too big to hold. Needs an open transaction."""

    @abstractmethod
    def run(self, sql: str, parameters: Parameters = ()) -> int:
        """Changes the store, and returns how many rows it touched."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None: ...

    def put(self, table: str, unique: dict[str, Any], /, **values: Any) -> None:
        """Adds a row, or changes the one that has the same primary key."""
        row = unique | values
        self.run(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            f" ON CONFLICT ({', '.join(unique)}) DO UPDATE SET"
            f" {', '.join(f'{name} = excluded.{name}' for name in values)}",
            list(row.values()),
        )

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[Any]]) -> None:
        """Adds rows in the quickest way that the store has. Commas separate the columns."""
        values = ", ".join("?" for _ in columns.split(","))
        self.run_many(f"INSERT INTO {table} ({columns}) VALUES ({values})", rows)

    def row(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0] if rows else None

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        row = self.row(sql, parameters)
        return None if row is None else row[0]

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def rows_for(self, sql: str, members: Iterable[Any]) -> list[Any]:
        """Runs a statement whose one `IN (?)` stands for any number of members."""
        found: list[Any] = []
        listed = list(members)
        for start in range(0, len(listed), _CHUNK):
            chunk = listed[start : start + _CHUNK]
            # Pad to a power of two, as SQLite compiles and caches a statement for each length.
            chunk += chunk[-1:] * ((1 << (len(chunk) - 1).bit_length()) - len(chunk))
            found += self.rows(sql.replace("IN (?)", f"IN ({','.join('?' * len(chunk))})"), chunk)
        return found

    def set_for(self, sql: str, members: Iterable[Any]) -> set[Any]:
        """Like `rows_for`, for a statement that gives one column."""
        return {each for (each,) in self.rows_for(sql, members)}

    def has_table(self, name: str) -> bool:
        return bool(self.value(f"SELECT 1 FROM sqlite_master WHERE name = '{name}'"))

    def has_rows(self, table: str) -> bool:
        """For a table that is usually empty, asking this first saves a lookup for every row."""
        return bool(self.rows(f"SELECT 1 FROM {table} LIMIT 1"))

    def run_script(self, script: str) -> None:
        """Unlike `executescript`, this stays inside the open transaction."""
        statement = ""
        for line in script.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.run(statement)
                statement = ""
