"""The store as a schema in PostgreSQL, which a hub's replicas share."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import psycopg

from sayso_router.errors import StoreError
from sayso_router.store import layout
from sayso_router.store.db import BRIEF_SECONDS, BUSY_SECONDS, Database, ThreadState
from sayso_router.store.dialect import for_postgres
from sayso_router.store.postgres_pool import Connection, Pool, last_value
from sayso_router.store.postgres_text import storable
from sayso_router.store.queries import Parameters

# Every write takes this lock first. Positions are then in the order of their commits, which a
# sequence would not give, and without which a cursor would skip rows.
_WRITE_LOCK = 0x5341_5953
# A replica that freezes in a write loses its connection after this, and with it the lock.
_FROZEN_SECONDS = 5
# No timeout of the server's covers a client that stops in a COPY or a pipeline, so whoever waits
# for the lock ends such a connection.
_END_FROZEN_WRITER = f"""
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE (locktype, classid, objid) = ('advisory', 0, {_WRITE_LOCK}) AND granted
    AND datname = current_database() AND wait_event_type = 'Client'
    AND state_change < clock_timestamp() - make_interval(secs => ?)
"""
_FORMAT = "SELECT number FROM format"
_COMMIT = "SELECT pg_notify('sayso', '') WHERE pg_current_xact_id_if_assigned() IS NOT NULL; COMMIT"
_ROWS_PER_FETCH = 512
_OLDEST_SERVER = 13


class _Listener:
    def __init__(self, pool: Pool, connection: Connection, session: int) -> None:
        self._pool, self._connection, self._session = pool, connection, session

    def fileno(self) -> int:
        return self._connection.fileno()

    def clear(self) -> None:
        """It never waits. A lost connection is an error."""
        with self._pool.translated(self._connection, self._session):
            self._connection.pgconn.consume_input()
            while self._connection.pgconn.notifies():
                pass


class PostgresDatabase(Database):
    is_shared = True

    def __init__(self, url: str, *, busy_seconds: float = BUSY_SECONDS) -> None:
        """Nothing is connected until its first use. `require_hub` checks what is there."""
        self._pool = Pool(url)
        super().__init__(self._pool.name, ThreadState())
        self._busy_seconds = busy_seconds
        self._cursor_numbers = count()
        self._column_types: dict[tuple[str, str], list[int]] = {}

    @property
    def session(self) -> int:
        return self._pool.session

    @property
    def has_groups(self) -> bool:
        return True

    @property
    def has_password(self) -> bool:
        """Whether the URL has one."""
        return self._pool.has_password

    def end_session(self) -> None:
        self._pool.end_session(self.session)

    def has_hub(self) -> bool:
        return self.has_table("format")

    def require_hub(self) -> None:
        if not self.has_hub():
            remedy = "create one with `sayso init --name NAME`, with the same database"
            raise StoreError("no-node", f"there is no hub in {self.name}: {remedy}")
        layout.check_number(self.name, self.value(_FORMAT))

    @contextmanager
    def creating(self) -> Iterator[None]:
        """Makes the tables. They appear with what the block writes, or not at all."""
        with self._transaction(f"BEGIN; SELECT pg_advisory_xact_lock({_WRITE_LOCK})", "COMMIT"):
            self._thread.writing = True
            info = self._thread.connection.info
            version, encoding = (
                info.server_version // 10_000,
                info.parameter_status("server_encoding"),
            )
            if version < _OLDEST_SERVER or encoding != "UTF8":
                cause = f"{self.name} is PostgreSQL {version}, with the encoding {encoding}"
                raise StoreError(
                    "bad-database", f"{cause}: use {_OLDEST_SERVER} or later, with UTF8"
                )
            if self.value("SELECT to_regnamespace('sayso') IS NOT NULL"):
                raise StoreError("node-exists", f"{self.name} already holds a hub: choose another")
            self._thread.connection.execute(Path(__file__).with_suffix(".sql").read_bytes())
            self.run("INSERT INTO format VALUES (?)", (layout.FORMAT,))
            yield

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        if self._thread.connection:
            yield
            return
        with self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", "COMMIT"):
            yield

    @contextmanager
    def writing(
        self, *, durable: bool = True, wait: bool = True, for_reading: bool = False
    ) -> Iterator[None]:
        thread = self._thread
        if thread.connection:
            assert thread.writing, "a read transaction cannot become a write"
            yield
            return
        seconds = (self._busy_seconds if wait else BRIEF_SECONDS) if thread.may_wait else 0
        with self._turn_to_write(wait), self._transaction(None, _COMMIT):
            # A newer replica may have migrated the tables since this one started.
            layout.check_number(self.name, _begin_write(thread.connection, durable, seconds))
            thread.writing, thread.skips_fsync = True, not durable
            yield
        self.on_commit()

    @contextmanager
    def _transaction(self, begin: str | None, end: str) -> Iterator[None]:
        thread = self._thread
        with self._pool.borrowed() as connection:
            thread.connection = connection
            try:
                if begin:
                    connection.execute(begin.encode(), prepare=False)
                yield
                connection.execute(end.encode(), prepare=False)
            except Exception:
                with suppress(psycopg.Error):  # The first error is the one to report.
                    connection.execute("ROLLBACK")
                raise
            finally:
                thread.connection, thread.writing, thread.skips_fsync = None, False, False

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        if self._thread.connection:
            return _fetch(self._thread.connection, sql, parameters)
        with self._pool.borrowed() as connection:
            return _fetch(connection, sql, parameters)

    def rows_for(self, sql: str, members: Iterable[Any]) -> list[Any]:
        listed = list(members)
        return self.rows(sql.replace("IN (?)", "= ANY(?)"), (listed,)) if listed else []

    def scan(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        assert self._thread.connection, "scan needs a transaction"
        cursor = f"scan_{next(self._cursor_numbers)}"  # It ends with the transaction.
        execute = self._thread.connection.execute
        execute(*_statement(f"DECLARE {cursor} CURSOR FOR {sql}", parameters), prepare=False)
        fetch = f"FETCH {_ROWS_PER_FETCH} FROM {cursor}"
        while len(rows := execute(fetch, prepare=False, binary=True).fetchall()) == _ROWS_PER_FETCH:
            yield from rows
        execute(f"CLOSE {cursor}", prepare=False)
        yield from rows

    def run(self, sql: str, parameters: Parameters = ()) -> int:
        return self._write_connection().execute(*_statement(sql, parameters)).rowcount

    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        if values := [_statement(sql, each)[1] for each in rows]:
            self._write_connection().cursor().executemany(for_postgres(sql)[0].encode(), values)

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[Any]]) -> None:
        """Any text that may hold a control character has to be `storable` already."""
        cursor = self._write_connection().cursor()
        if not (types := self._column_types.get((table, columns))):
            found = cursor.execute(f"SELECT {columns} FROM {table} LIMIT 0".encode()).description
            types = self._column_types[table, columns] = [each.type_code for each in found or ()]
        with cursor.copy(f"COPY {table} ({columns}) FROM STDIN (FORMAT BINARY)".encode()) as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)

    def has_table(self, name: str) -> bool:
        return bool(self.value("SELECT to_regclass(?) IS NOT NULL", (f"sayso.{name}",)))

    def _write_connection(self) -> Connection:
        assert self._thread.connection and self._thread.writing, "a change needs `writing`"
        connection: Connection = self._thread.connection
        return connection

    @contextmanager
    def listening(self) -> Iterator[_Listener]:
        connection, session = self._pool.connect()
        with closing(connection):
            with self._pool.translated(connection, session):
                connection.execute("LISTEN sayso")
            yield _Listener(self._pool, connection, session)

    def tables(self) -> list[str]:
        return self.column("SELECT tablename FROM pg_tables WHERE schemaname = 'sayso' ORDER BY 1")

    def size(self) -> int:
        return int(
            self.value(
                "SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
                " WHERE relnamespace = to_regnamespace('sayso') AND relkind = 'r'"
            )
        )

    def vacuum(self) -> None:
        """Readers wait too, but for those of the two small tables that every command reads."""
        tables = ", ".join(each for each in self.tables() if each not in ("replicas", "format"))
        with self._pool.borrowed() as connection:
            # While it waits for a table, as behind a frozen reader, everyone else waits behind it.
            connection.execute(f"SET lock_timeout = '{_FROZEN_SECONDS}s'".encode())
            try:
                connection.execute(f"VACUUM (FULL, ANALYZE) {tables}".encode())
            finally:
                connection.execute("RESET lock_timeout")

    def damaged(self) -> StoreError:
        return StoreError("corrupt", f"{self.name} is damaged: restore a backup of the database")


def _begin_write(connection: Connection, durable: bool, seconds: float) -> int:
    """Waits at most so long for the write lock. Returns the store's format."""
    give_up = time.monotonic() + seconds
    script = (
        # Under a stricter level, the snapshot would be from before the wait for the lock.
        "BEGIN ISOLATION LEVEL READ COMMITTED;"
        f"SET LOCAL lock_timeout = {min(seconds, _FROZEN_SECONDS / 2) * 1000 + 1:.0f};"
        f"SET LOCAL idle_in_transaction_session_timeout = '{_FROZEN_SECONDS}s';"
        f"{'' if durable else 'SET LOCAL synchronous_commit = off;'}"
        f"SELECT pg_advisory_xact_lock({_WRITE_LOCK});"
        f"SET LOCAL lock_timeout = {seconds * 1000 + 1:.0f}; {_FORMAT}"
    )
    while True:
        try:
            return int(last_value(connection, script))
        except psycopg.errors.LockNotAvailable:
            if time.monotonic() >= give_up:
                raise
        connection.execute("ROLLBACK")
        _fetch(connection, _END_FROZEN_WRITER, (_FROZEN_SECONDS,))


def _fetch(connection: Connection, sql: str, parameters: Parameters) -> list[Any]:
    cursor = connection.execute(*_statement(sql, parameters), binary=True)
    return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []


def _statement(sql: str, parameters: Parameters) -> tuple[bytes, list[Any]]:
    text, names = for_postgres(sql)
    values = [parameters[name] for name in names] if isinstance(parameters, dict) else parameters
    return text.encode(), [storable(each) for each in values]
