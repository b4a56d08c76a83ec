"""A copy in memory of a store that this process may not write, or whose disk is full.

Reading can need writes, such as dropping a claim that has expired, and a copy can take those.
Other processes may be writing to the store while it is copied. SQLite's locks guard against them
only if its two side files exist (https://sqlite.org/wal.html#readonly), and the last process to
close the store deletes those. A reader must not create them: they would be read-only like the
store, and would still block writes once the store was writable again.
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sayso_router.platforms import sqlite_uri

# File times advance in ticks of the kernel's clock. Within one, a second write would not show.
_TICK_NS = 20_000_000
_PAGES_PER_STEP = 1024
_RETRY_SECONDS = 0.002
# What SQLite answers while a writer is setting up or clearing away the side files.
_PASSING = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)
# What SQLite needs to open a store, for the index of its log.
_ROOM_TO_OPEN = 32 * 1024
_numbers = count(1)


class _Stamp(NamedTuple):
    inode: int
    size: int
    written: int


class _Files(NamedTuple):
    """The store, its write-ahead log (`-wal`) and the log's index (`-shm`), where they exist."""

    store: _Stamp | None
    log: _Stamp | None
    log_index: _Stamp | None


class _Changed(Exception):
    """A writer may have spoilt a copy that was made without locks."""


class Snapshot:
    """All threads share its one connection, and take turns through `pinned`."""

    def __init__(self, path: Path, busy_seconds: float) -> None:
        self._path = path.resolve()  # SQLite keeps the side files beside the target of a link.
        self._busy_seconds = busy_seconds
        self._lock = threading.RLock()
        self._depth = 0
        self._source: sqlite3.Connection | None = None
        self._copied: _Files | int | None = None
        # Each copy that this process makes has its own.
        self.number = 0
        self.connection = self._copy()

    @contextmanager
    def pinned(self, *, renew: bool = False) -> Iterator[sqlite3.Connection]:
        """With `renew`, the outermost block first takes a new copy if the store has changed."""
        with self._lock:
            if renew and not self._depth and not self._is_current():
                old, self.connection = self.connection, self._copy()
                old.close()
            self._depth += 1
            try:
                yield self.connection
            finally:
                self._depth -= 1

    def close(self) -> None:
        with self._lock:
            self._close_source()
            self.connection.close()

    def let_go_if_room(self) -> bool:
        """Whether the disk has room to open the store. If so, this stops holding it open.

        While it does, every connection of this process shares its read-only view of the log.
        """
        import shutil

        if has_room := shutil.disk_usage(self._path.parent).free >= _ROOM_TO_OPEN:
            self._close_source()
        return has_room

    def _is_current(self) -> bool:
        try:
            return self._copied == (_version(self._source) if self._source else self._files())
        except sqlite3.Error:
            return False

    def _copy(self) -> sqlite3.Connection:
        give_up = time.monotonic() + self._busy_seconds
        while True:
            self._close_source()
            files = self._files()
            copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            try:
                if files.log and files.log_index:
                    self._copied = self._copy_under_locks(copy)
                else:
                    self._copy_unused_store(copy, files)
                    self._copied = files
            except (sqlite3.Error, OSError, _Changed) as error:
                copy.close()
                self._close_source()
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if not (isinstance(error, _Changed) or code in _PASSING or self._files() != files):
                    raise
                if time.monotonic() > give_up:
                    raise TimeoutError from error
                time.sleep(_RETRY_SECONDS)
            else:
                copy.execute("PRAGMA temp_store = MEMORY")
                self.number = next(_numbers)
                return copy

    def _copy_under_locks(self, copy: sqlite3.Connection) -> int:
        """Keeps the connection, as only SQLite can tell when the log holds a new commit."""
        source = self._source = _connect(self._path, "mode=ro&readonly_shm=1")
        source.execute("BEGIN")
        version = _version(source)
        source.backup(copy)
        source.execute("ROLLBACK")
        return version

    def _copy_unused_store(self, copy: sqlite3.Connection, files: _Files) -> None:
        """Nobody has the store open, and the copy counts only if that stays so until it is done."""

        def check(*progress: int) -> None:
            if self._files() != files:
                raise _Changed

        if any(each and abs(time.time_ns() - each.written) < _TICK_NS for each in files):
            raise _Changed
        if files.log and files.log.size:
            self._replay_log(copy)
        else:
            with closing(_connect(self._path, "mode=ro&immutable=1")) as source:
                source.backup(copy, pages=_PAGES_PER_STEP, progress=check)
        check()

    def _replay_log(self, copy: sqlite3.Connection) -> None:
        """A log that has lost its index can be read only where SQLite may write a new index."""
        import shutil
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            store = Path(folder, self._path.name)
            for suffix in ("", "-wal"):
                shutil.copyfile(f"{self._path}{suffix}", f"{store}{suffix}")
            with closing(_connect(store, "mode=rw")) as source:
                source.backup(copy)

    def _files(self) -> _Files:
        return _Files(*(_stamp(Path(f"{self._path}{suffix}")) for suffix in ("", "-wal", "-shm")))

    def _close_source(self) -> None:
        if self._source:
            self._source.close()
        self._source = self._copied = None


def _connect(path: Path, options: str) -> sqlite3.Connection:
    uri = f"{sqlite_uri(path)}?{options}"
    return sqlite3.connect(uri, uri=True, timeout=0, isolation_level=None, check_same_thread=False)


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA data_version").fetchone()[0])


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return _Stamp(status.st_ino, status.st_size, status.st_mtime_ns)
