"""Transactions on the node's SQLite file, from any thread of any process."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from sayso_router.errors import StoreError
from sayso_router.platforms import sqlite_uri
from sayso_router.platforms.disk import create_private
from sayso_router.store import failures, layout
from sayso_router.store.notifier import CommitNotifier
from sayso_router.store.queries import Parameters, Queries

if TYPE_CHECKING:
    from sayso_router.store.snapshot import Snapshot

FILE_NAME = "sayso.db"
BUSY_SECONDS, _BRIEF_SECONDS = 60.0, 0.2
_IDLE_READERS = 8
# A connection drops its cache whenever another commits, so only the writer gets a big one.
_WRITER_CACHE_KIB, _READER_CACHE_KIB = 24_000, 2000
# SQLite's own wait for a lock sleeps up to 100 ms at a time, and would miss the gap that long work
# leaves between its steps. So a writer waits this long at most, and then asks again.
_POLL_SECONDS = 0.003
_GAP_SECONDS = 0.006

_Result = TypeVar("_Result")


class Damage(NamedTuple):
    text: str
    in_index: bool


class NotDurable(Exception):
    """Something that will leave the node was signed in a transaction that a power cut can undo."""


class _StandIn(NamedTuple):
    """A snapshot that is read in place of the store, and why the store cannot be written."""

    snapshot: "Snapshot"
    cause: StoreError


class _ThreadState(threading.local):
    # The outermost `up_to_date` block, and the snapshot that serves for the rest of it.
    call: ExitStack | None = None
    stand_in: _StandIn | None = None
    connection: sqlite3.Connection | None = None
    writing = False
    skips_fsync = False
    rehearsing = False
    may_wait = True
    # Known for the rest of a transaction, once it has been asked.
    has_groups: bool | None = None


class Database(Queries):
    """A transaction belongs to its thread, and nests: an inner block joins the outer one.

    A store that this process cannot write is read through a snapshot, and `is_read_only`. So is
    one on a full disk, until there is room again.
    """

    def __init__(self, path: Path, *, busy_seconds: float = BUSY_SECONDS) -> None:
        layout.require_usable_sqlite()
        self.path = path
        self._busy_seconds = busy_seconds
        self._idle: list[sqlite3.Connection] = []
        self._thread = _ThreadState()
        # SQLite's own lock makes waiters sleep and poll, so threads queue here first.
        self._writer = threading.Lock()
        self._writing_connection: sqlite3.Connection | None = None
        self._durable: bool | None = None
        self._version_connection: sqlite3.Connection | None = None
        self._closed = False
        # Called after each commit that changed something. The simulator sets it.
        self.on_commit: Callable[[], None] = lambda: None
        self._stand_in: _StandIn | None = None
        try:
            if cause := self._why_unwritable():
                self._stand_in = _StandIn(self._take_snapshot(), cause)
            with self.reading():
                self._check_format()
        except BaseException:
            self.close()
            raise
        self.notifier = CommitNotifier(path)
        self._file = path.stat()

    @classmethod
    def create(cls, path: Path) -> "Database":
        with failures.translated(path):
            # The file holds the signing key. SQLite gives its side files the same mode.
            create_private(path)
            layout.write_empty(path)
        return cls(path)

    def close(self) -> None:
        self._closed = True
        self._close_readers()
        if self._stand_in:
            self._stand_in.snapshot.close()
        if self._version_connection:
            self._version_connection.close()
        if self._writer.acquire(blocking=False):  # Else the write in progress closes it.
            if self._writing_connection:
                self._writing_connection.close()
                self._writing_connection = None
            self._writer.release()

    def require_writable(self) -> None:
        """For work that has effects outside the store before its first write."""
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
        """Renews a read-only store's snapshot, and keeps it for the block."""
        thread = self._thread
        if thread.call or thread.connection or self._closed:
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
        """For work that writes only in order to read, and that may be repeated.

        If the disk has no room, it runs again with the store read-only, which that then stays for
        the rest of this thread's `up_to_date` block.
        """
        try:
            return work()
        except StoreError as error:
            call = self._thread.call
            if error.code not in failures.NO_ROOM or not call or self.in_transaction:
                raise
            snapshot = call.enter_context(closing(self._take_snapshot()))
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
        """After `restore --force`, this process would write to the file that was set aside."""
        with suppress(FileNotFoundError):
            if not os.path.samestat(found or self.path.stat(), self._file):
                raise StoreError("closed", f"{self.path} has been replaced: open the node again")

    def require_durable(self) -> None:
        if self._thread.skips_fsync:
            raise NotDurable

    @property
    def has_groups(self) -> bool:
        """Whether the store is in format 2. Another process may raise it at any time."""
        found = self._thread.has_groups
        if found is None:
            number = self.value("PRAGMA user_version")
            # Reads go on after a newer program has raised it further, which need not add these.
            found = bool(number == 2 or (number > 2 and self.has_table("followed")))
            self._thread.has_groups = found if self._thread.connection else None
        return found

    def raise_format(self) -> None:
        """`Home.make_room_for_groups` calls this, once it has made a backup."""
        with self.writing():
            if not self.has_groups:
                self.run_script(layout.migration())
                self._thread.has_groups = True

    @property
    def in_transaction(self) -> bool:
        return self._thread.connection is not None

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
        """Makes every query in the block see one state of the store."""
        if self._thread.connection:
            yield
            return
        with self._borrowed() as connection:
            connection.execute("BEGIN")
            yield

    @contextmanager
    def writing(
        self, *, durable: bool = True, wait: bool = True, for_reading: bool = False
    ) -> Iterator[None]:
        """Commits the block, or none of it. Only what can be computed again need not be durable.

        Without `wait`, it soon fails as `busy` if someone else is writing. A read-only store takes
        only a write `for_reading`, which nobody but this reader needs, and into its snapshot.
        """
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
        with self._turn_to_write(wait), self._borrowed(to_write=True) as connection:
            self._begin_write(connection, durable, self._busy_seconds if wait else _BRIEF_SECONDS)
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
                f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{_WRITER_CACHE_KIB}"
            )
            with self._borrowed() as source:
                source.backup(copy)
            copy.execute("BEGIN")
            thread = self._thread
            thread.connection, thread.writing, thread.rehearsing = copy, True, True
            try:
                yield
            finally:
                thread.connection, thread.writing, thread.rehearsing = None, False, False
                thread.has_groups = None

    def let_others_write(self) -> None:
        """Long work calls this between its steps, or it would take the lock again at once."""
        if not self.in_transaction and not self.is_read_only:
            time.sleep(_GAP_SECONDS)

    @contextmanager
    def without_waiting(self) -> Iterator[None]:
        """Makes each write in the block fail at once as `busy` if someone else is writing."""
        could_wait, self._thread.may_wait = self._thread.may_wait, False
        try:
            yield
        finally:
            self._thread.may_wait = could_wait

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        if self._thread.connection:
            return self._thread.connection.execute(sql, parameters).fetchall()
        with self._borrowed() as connection:
            return connection.execute(sql, parameters).fetchall()

    def scan(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        assert self._thread.connection, "scan needs a transaction"
        return self._thread.connection.execute(sql, parameters)

    def run(self, sql: str, parameters: Parameters = ()) -> int:
        return self._write_connection().execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self._write_connection().executemany(sql, rows)

    def version(self) -> int:
        """Changes whenever anyone commits. For one caller at a time; it takes microseconds."""
        if self.is_read_only:
            with self.up_to_date():
                return self.snapshot_number
        with failures.translated(self.path):
            self._version_connection = self._version_connection or self._connect()
            return int(self._version_connection.execute("PRAGMA data_version").fetchone()[0])

    def damage(self) -> list[Damage]:
        """The first ten things that SQLite's own check finds wrong. It reads the whole file.

        Newer versions also check the search index, which is mended without touching the rest.
        """
        lines = (line for line in self.column("PRAGMA integrity_check(10)") if line != "ok")
        return [Damage(line, in_index="fts5" in line.lower()) for line in lines]

    def size(self) -> int:
        """In bytes, with what is still in the write-ahead log."""
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def check_tables(self) -> None:
        """Raises if one of the router's tables is missing, or any table's first row is damaged."""
        with self.reading():
            tables = self.column("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
            if not layout.required_tables(has_groups=self.has_groups) <= set(tables):
                raise failures.damaged(self.path)
            for table in tables:
                self.rows(f'SELECT * FROM "{table}" LIMIT 1')

    def vacuum(self) -> None:
        """Rewrites the file without its unused space. Other writers wait until it is done."""
        self.require_writable()
        with self._writer, self._borrowed() as connection:
            try:
                connection.executescript("PRAGMA temp_store = FILE; VACUUM")
            finally:
                connection.execute("PRAGMA temp_store = MEMORY")

    def flush_log(self) -> bool:
        """Under the write lock: whether the file itself could be brought fully up to date."""
        other = self._take_reader()
        try:
            is_busy, frames, copied = other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        finally:
            self._put_back(other, False)
        return not is_busy and bool(frames == copied)

    def truncate_log(self, timeout: float = 10.0) -> bool:
        """Empties the write-ahead log, which keeps deleted text. False if a reader prevents it."""
        self.require_writable()
        give_up = time.monotonic() + timeout
        with self._borrowed() as connection, self._waiting_briefly(connection):
            # A blocked checkpoint says so in its result; it does not raise.
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > give_up:
                    return False
                time.sleep(0.02)
        return True

    def copy_to(self, path: Path) -> None:
        """Writes a consistent copy into an empty file, while others go on writing."""
        with ExitStack() as stack:
            if self.is_read_only:
                # Ours may hold verdicts, signed for slots that the real store will fill otherwise.
                source = stack.enter_context(closing(self._take_snapshot())).connection
            else:
                source = stack.enter_context(self._borrowed())
            with failures.translated(path), closing(sqlite3.connect(path)) as copy:
                source.backup(copy)

    def _why_unwritable(self) -> StoreError | None:
        # SQLite would create its -wal and -shm files read-only too, and they would still block
        # writes after the user had made the store writable.
        if not os.access(self.path, os.W_OK):
            return failures.error_for(failures.UNWRITABLE, self.path)
        # A sandbox may deny what the file's mode allows, and then only an attempt tells.
        try:
            with self._borrowed(past_snapshot=True) as connection:
                self._check_format()
                with self._waiting_briefly(connection, seconds=0):
                    try:
                        connection.execute("DELETE FROM settings WHERE 0")
                    except sqlite3.Error as error:
                        # Any other failure, such as a held lock, is left for a real write to meet.
                        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_READONLY:
                            raise
        except StoreError as error:
            if error.code not in ("read-only", *failures.NO_ROOM):
                raise
            self._close_readers()
            return error
        return None

    def _take_snapshot(self) -> "Snapshot":
        from sayso_router.store.snapshot import Snapshot  # Hooks should not pay for loading it.

        with failures.translated_for_snapshot(self.path):
            return Snapshot(self.path, self._busy_seconds)

    def _close_readers(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _turn_to_write(self, wait: bool) -> Iterator[None]:
        seconds = -1 if wait else _BRIEF_SECONDS
        if not self._writer.acquire(timeout=seconds if self._thread.may_wait else 0):
            raise failures.error_for(failures.BUSY, self.path)
        try:
            yield
        finally:
            self._writer.release()

    @contextmanager
    def _waiting_briefly(
        self, connection: sqlite3.Connection, seconds: float = _BRIEF_SECONDS
    ) -> Iterator[None]:
        connection.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
        try:
            yield
        finally:
            connection.execute(f"PRAGMA busy_timeout = {int(self._busy_seconds * 1000)}")

    def _begin_write(self, connection: sqlite3.Connection, durable: bool, seconds: float) -> None:
        give_up = time.monotonic() + seconds
        while True:
            try:
                if durable != self._durable:
                    connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                    self._durable = durable
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not (is_busy and self._thread.may_wait) or time.monotonic() > give_up:
                    raise
            else:
                return

    def _write_connection(self) -> sqlite3.Connection:
        assert self._thread.connection and self._thread.writing, "a change needs `writing`"
        return self._thread.connection

    @contextmanager
    def _borrowed(
        self, *, to_write: bool = False, past_snapshot: bool = False
    ) -> Iterator[sqlite3.Connection]:
        snapshot = None if past_snapshot or self._closed else self._snapshot
        shared = snapshot and snapshot.pinned()
        with failures.translated(self.path), shared or nullcontext(None) as in_memory:
            connection = in_memory or (self._take_writer() if to_write else self._take_reader())
            self._thread.connection = connection
            try:
                yield connection
            finally:
                self._thread.connection = self._thread.has_groups = None
                self._thread.writing = self._thread.skips_fsync = False
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
                if not in_memory:
                    self._put_back(connection, to_write)

    def _put_back(self, connection: sqlite3.Connection, is_writer: bool) -> None:
        if self._closed or (not is_writer and len(self._idle) >= _IDLE_READERS):
            connection.close()
        elif is_writer:
            self._writing_connection = connection
        else:
            self._idle.append(connection)

    def _take_reader(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    def _take_writer(self) -> sqlite3.Connection:
        connection, self._writing_connection = self._writing_connection, None
        if connection is None:
            # A reader has parsed the schema already, which a short process should do only once.
            connection, self._durable = self._take_reader(), None
            connection.executescript(
                f"PRAGMA cache_size = -{_WRITER_CACHE_KIB};"
                f"PRAGMA busy_timeout = {int(_POLL_SECONDS * 1000)}"
            )
        return connection

    def _connect(self) -> sqlite3.Connection:
        if self._closed:
            raise StoreError("closed", "this node has been closed: open it again")
        connection = sqlite3.connect(
            f"{sqlite_uri(self.path)}?mode=rw",
            uri=True,
            timeout=self._busy_seconds,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
        )
        try:
            connection.executescript(
                f"PRAGMA secure_delete = ON; PRAGMA cache_size = -{_READER_CACHE_KIB};"
                # On macOS a plain fsync leaves the data in the drive's cache.
                "PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;"
                "PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432"
            )
        except BaseException:
            connection.close()
            raise
        return connection

    def _check_format(self) -> None:
        layout.check_format(self.path, self.value)
