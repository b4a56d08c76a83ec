"""The connections of one process to a SQLite file: one writer, and a few idle readers."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sayso_router.errors import StoreError
from sayso_router.platforms import sqlite_uri

_IDLE_READERS = 8
# A connection drops its cache whenever another commits, so only the writer gets a big one.
WRITER_CACHE_KIB, _READER_CACHE_KIB = 24_000, 2000
# SQLite's own wait for a lock sleeps up to 100 ms at a time, and would miss the gap that long work
# leaves between its steps. So a writer waits this long at most, and then asks again.
_POLL_SECONDS = 0.003

# Without an adapter, the module looks for two special methods on each such parameter, which takes a
# third of the time of an insert. These give what it would bind anyway, and replace nobody's own.
for _type, _adapt in ((bytes, bytes), (bool, int), (type(None), lambda _: None)):
    sqlite3.adapters.setdefault((_type, sqlite3.PrepareProtocol), _adapt)


class Connections:
    """The caller lets only one thread at a time have the writer."""

    def __init__(self, path: Path, busy_seconds: float) -> None:
        self._path = path
        self.busy_seconds = busy_seconds
        self.is_closed = False
        self._idle: list[sqlite3.Connection] = []
        self._writer: sqlite3.Connection | None = None
        self._durable: bool | None = None

    def take_reader(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self.connect()

    def take_writer(self) -> sqlite3.Connection:
        connection, self._writer = self._writer, None
        if connection is None:
            # A reader has parsed the schema already, which a short process should do only once.
            connection, self._durable = self.take_reader(), None
            connection.executescript(
                f"PRAGMA cache_size = -{WRITER_CACHE_KIB};"
                f"PRAGMA busy_timeout = {int(_POLL_SECONDS * 1000)}"
            )
        return connection

    def put_back(self, connection: sqlite3.Connection, *, is_writer: bool = False) -> None:
        if self.is_closed or (not is_writer and len(self._idle) >= _IDLE_READERS):
            connection.close()
        elif is_writer:
            self._writer = connection
        else:
            self._idle.append(connection)

    def close_readers(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def close_writer(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None

    def begin_write(self, connection: sqlite3.Connection, durable: bool, seconds: float) -> None:
        give_up = time.monotonic() + seconds
        while True:
            try:
                if durable != self._durable:
                    connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                    self._durable = durable
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not is_busy or time.monotonic() >= give_up:
                    raise
            else:
                return

    @contextmanager
    def waiting_at_most(self, connection: sqlite3.Connection, seconds: float) -> Iterator[None]:
        connection.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
        try:
            yield
        finally:
            connection.execute(f"PRAGMA busy_timeout = {int(self.busy_seconds * 1000)}")

    def connect(self) -> sqlite3.Connection:
        if self.is_closed:
            raise StoreError("closed", "this node has been closed: open it again")
        connection = sqlite3.connect(
            f"{sqlite_uri(self._path)}?mode=rw",
            uri=True,
            timeout=self.busy_seconds,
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
