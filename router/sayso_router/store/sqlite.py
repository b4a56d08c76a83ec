"""The store as a SQLite file, which is what every full node has."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from sayso_router.errors import SaysoError, StoreError
from sayso_router.platforms.disk import create_private
from sayso_router.store import failures, layout
from sayso_router.store.connections import WRITER_CACHE_KIB, Connections
from sayso_router.store.db import BRIEF_SECONDS, BUSY_SECONDS, Database, ThreadState
from sayso_router.store.notifier import CommitNotifier, LocalListener
from sayso_router.store.queries import Parameters

if TYPE_CHECKING:
    from sayso_router.store.snapshot import Snapshot

FILE_NAME = "sayso.db"
# This file names the database of a hub that is in PostgreSQL.
NOTE_NAME = "database"

_Result = TypeVar("_Result")


class _StandIn(NamedTuple):
    """A snapshot that is read in place of the store, and why the store cannot be written."""

    snapshot: "Snapshot"
    cause: StoreError


class _ThreadState(ThreadState):
    # The outermost `up_to_date` block, and the snapshot that serves for the rest of it.
    call: ExitStack | None = None
    stand_in: _StandIn | None = None
    connection: sqlite3.Connection | None = None
    rehearsing = False
    # Known for the rest of a transaction, once it has been asked.
    has_groups: bool | None = None


class SqliteDatabase(Database):
    """A store that this process cannot write is read through a snapshot, and `is_read_only`. So is
    one on a full disk, until there is room again.
    """

    _thread: _ThreadState

    def __init__(self, path: Path, *, busy_seconds: float = BUSY_SECONDS) -> None:
        layout.require_usable_sqlite()
        super().__init__(str(path), _ThreadState())
        self.path = path
        # Only the handle that moves the store to PostgreSQL may take the lock once that has begun.
        self.is_mover = False
        self.connections = Connections(path, busy_seconds)
        self._stand_in: _StandIn | None = None
        try:
            if cause := self._why_unwritable():
                self._stand_in = _StandIn(self.take_snapshot(), cause)
            with self.reading():
                self._check_format()
        except BaseException:
            self.close()
            raise
        self.notifier = CommitNotifier(path)
        self._file = path.stat()

    @classmethod
    def create(cls, path: Path) -> "SqliteDatabase":
        with failures.translated(path):
            # The file holds the signing key. SQLite gives its side files the same mode.
            create_private(path)
            layout.write_empty(path)
        return cls(path)

    def close(self) -> None:
        self.connections.is_closed = True
        self.connections.close_readers()
        if self._stand_in:
            self._stand_in.snapshot.close()
        if self._writer.acquire(blocking=False):  # Else the write in progress closes it.
            self.connections.close_writer()
            self._writer.release()

    def require_writable(self) -> None:
        if stand_in := self._thread.stand_in or self._stand_in:
            raise StoreError(stand_in.cause.code, stand_in.cause.text)

    @property
    def is_read_only(self) -> bool:
        return self._snapshot is not None

    @property
    def _snapshot(self) -> "Snapshot | None":
        stand_in = self._thread.stand_in or self._stand_in
        return stand_in.snapshot if stand_in else None

    @contextmanager
    def up_to_date(self) -> Iterator[None]:
        thread = self._thread
        if thread.call or thread.connection or self.connections.is_closed:
            yield
            return
        with ExitStack() as call:
            self._return_to_store()
            if snapshot := self._snapshot:
                with failures.translated_for_snapshot(self.path):
                    call.enter_context(snapshot.pinned(renew=True))
                self._check_format()
            thread.call = call
            try:
                yield
            finally:
                thread.call = thread.stand_in = None

    def even_if_full(self, work: Callable[[], _Result]) -> _Result:
        """If the disk has no room, the work runs again with the store read-only.

        It then stays so for the rest of this thread's `up_to_date` block.
        """
        try:
            return work()
        except StoreError as error:
            call = self._thread.call
            if error.code not in failures.NO_ROOM or not call or self.in_transaction:
                raise
            snapshot = call.enter_context(closing(self.take_snapshot()))
            self._thread.stand_in = _StandIn(snapshot, error)
        return work()

    def _return_to_store(self) -> None:
        """Drops the snapshot of a store that had no room to open, if it now has."""
        stand_in = self._stand_in
        if stand_in and stand_in.cause.code in failures.NO_ROOM:
            with stand_in.snapshot.pinned():
                has_room = self._stand_in and stand_in.snapshot.let_go_if_room()
                if has_room and not self._why_unwritable():
                    self._stand_in = None
                    stand_in.snapshot.close()

    def require_same_file(self, found: os.stat_result | None = None) -> None:
        """After `restore --force` or `move`, this process would write to a file set aside."""
        is_moved = self.path.name == FILE_NAME and self.path.with_name(NOTE_NAME).is_file()
        if is_moved and not self.is_mover:
            raise StoreError("closed", f"{self.path} has been moved to PostgreSQL: open it there")
        with suppress(FileNotFoundError):
            if not os.path.samestat(found or self.path.stat(), self._file):
                raise StoreError("closed", f"{self.path} has been replaced: open the node again")

    @property
    def has_groups(self) -> bool:
        found = self._thread.has_groups
        if found is None:
            number = self.value("PRAGMA user_version")
            # Reads go on after a newer program has raised it further, which need not add these.
            found = bool(number == 2 or (number > 2 and self.has_table("followed")))
            self._thread.has_groups = found if self._thread.connection else None
        return found

    def raise_format(self) -> None:
        """`Home.raise_format` calls this, once it has made a backup."""
        with self.writing():
            if not self.has_groups:
                self.run_script(layout.migration())
                self._thread.has_groups = True

    @property
    def is_private(self) -> bool:
        """Whether this thread's writes go to a copy, which nobody else sees or waits for."""
        return self.is_read_only or self._thread.rehearsing

    @property
    def snapshot_number(self) -> int:
        """When this changes, all that was written `for_reading` to a read-only store is gone."""
        return self._snapshot.number if self._snapshot else 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        if self._thread.connection:
            yield
            return
        with self.borrowed() as connection:
            connection.execute("BEGIN")
            yield

    @contextmanager
    def writing(
        self, *, durable: bool = True, wait: bool = True, for_reading: bool = False
    ) -> Iterator[None]:
        if self._thread.connection:
            assert self._thread.writing, "a read transaction cannot become a write"
            yield
            return
        if self.is_read_only and for_reading:
            with self.reading():
                self._thread.writing = True
                yield
                self.run("COMMIT")
            return
        self.require_writable()
        with self._turn_to_write(wait), self.borrowed(to_write=True) as connection:
            seconds = self.connections.busy_seconds if wait else BRIEF_SECONDS
            self.connections.begin_write(
                connection, durable, seconds if self._thread.may_wait else 0
            )
            self._thread.writing, self._thread.skips_fsync = True, not durable
            self._check_format()  # A newer program may have migrated the file since we opened it.
            self.require_same_file()
            before = connection.total_changes
            yield
            connection.execute("COMMIT")
            changed = connection.total_changes != before
        if changed:
            self.notifier.notify()
            self.on_commit()

    @contextmanager
    def rehearsing(self) -> Iterator[None]:
        """Sends the block's reads and writes to a copy that is then thrown away, and locks nothing.

        SQLite keeps the copy in memory while it is small, and else in a nameless temporary file.
        """
        assert not self.in_transaction, "the copy would lack what the transaction has written"
        with (
            failures.translated("the temporary folder"),
            closing(sqlite3.connect("", isolation_level=None, cached_statements=256)) as copy,
        ):
            copy.executescript(
                f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{WRITER_CACHE_KIB}"
            )
            with self.borrowed() as source:
                source.backup(copy)
            copy.execute("BEGIN")
            thread = self._thread
            thread.connection, thread.writing, thread.rehearsing = copy, True, True
            try:
                yield
            finally:
                thread.connection, thread.writing, thread.rehearsing = None, False, False
                thread.has_groups = None

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        if self._thread.connection:
            return self._thread.connection.execute(sql, parameters).fetchall()
        with self.borrowed() as connection:
            return connection.execute(sql, parameters).fetchall()

    def scan(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        assert self._thread.connection, "scan needs a transaction"
        return self._thread.connection.execute(sql, parameters)

    def run(self, sql: str, parameters: Parameters = ()) -> int:
        return self._write_connection().execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self._write_connection().executemany(sql, rows)

    def listening(self) -> AbstractContextManager[LocalListener]:
        return self.notifier.listening()

    def damaged(self) -> StoreError:
        return failures.damaged(self.path)

    def size(self) -> int:
        """With the write-ahead log."""
        files = (self.path, Path(f"{self.path}-wal"))
        return sum(each.stat().st_size for each in files if each.exists())

    def vacuum(self) -> None:
        self.require_writable()
        with self._writer, self.borrowed() as connection:
            try:
                connection.executescript("PRAGMA temp_store = FILE; VACUUM")
            finally:
                connection.execute("PRAGMA temp_store = MEMORY")

    def _why_unwritable(self) -> StoreError | None:
        # SQLite would create its -wal and -shm files read-only too, and they would still block
        # writes after the user had made the store writable.
        if not os.access(self.path, os.W_OK):
            return failures.error_for(failures.UNWRITABLE, self.path)
        # A sandbox may deny what the file's mode allows, and then only an attempt tells.
        try:
            with self.borrowed(past_snapshot=True) as connection:
                self._check_format()
                with self.connections.waiting_at_most(connection, 0):
                    try:
                        connection.execute("DELETE FROM settings WHERE 0")
                    except sqlite3.Error as error:
                        # Any other failure, such as a held lock, is left for a real write to meet.
                        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_READONLY:
                            raise
        except StoreError as error:
            if error.code not in ("read-only", *failures.NO_ROOM):
                raise
            self.connections.close_readers()
            return error
        return None

    def take_snapshot(self) -> "Snapshot":
        from sayso_router.store.snapshot import Snapshot  # Hooks should not pay for loading it.

        with failures.translated_for_snapshot(self.path):
            return Snapshot(self.path, self.connections.busy_seconds)

    def _write_connection(self) -> sqlite3.Connection:
        assert self._thread.connection and self._thread.writing, "a change needs `writing`"
        return self._thread.connection

    @contextmanager
    def borrowed(
        self, *, to_write: bool = False, past_snapshot: bool = False
    ) -> Iterator[sqlite3.Connection]:
        pool = self.connections
        snapshot = None if past_snapshot or pool.is_closed else self._snapshot
        shared = snapshot and snapshot.pinned()
        with failures.translated(self.path), shared or nullcontext(None) as in_memory:
            connection = in_memory or (pool.take_writer() if to_write else pool.take_reader())
            self._thread.connection = connection
            try:
                yield connection
            finally:
                self._thread.connection = self._thread.has_groups = None
                self._thread.writing = self._thread.skips_fsync = False
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
                if not in_memory:
                    pool.put_back(connection, is_writer=to_write)

    def _check_format(self) -> None:
        layout.check_format(self.path, self.value)


def file_of(db: Database) -> SqliteDatabase:
    """For work that only a full node does, whose store is always a file."""
    if not isinstance(db, SqliteDatabase):
        raise SaysoError("hub", "a hub keeps no beliefs: use a full node")
    return db
