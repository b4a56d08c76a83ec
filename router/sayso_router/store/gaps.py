"""Zeroes the unused middle of the store's pages, where SQLite leaves copies of rows that it moved.

`secure_delete` clears a deleted row, but not those copies. VACUUM would, but it keeps all writers
out while it rewrites the whole file, and needs room for a second one. This follows
https://sqlite.org/fileformat2.html#b_tree_pages, and writes only zeros, only where SQLite never
reads.
"""

import io
import os
import struct
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from sayso_router.platforms import disk
from sayso_router.store.sqlite import SqliteDatabase

_BYTES_PER_STEP = 16 << 20
# The length of a page's header, by its first byte. Every other kind of page starts with a page
# number, whose first byte is below 2 as long as the file has fewer pages than this.
_HEADER_BYTES, _MOST_PAGES = {2: 12, 5: 12, 10: 8, 13: 8}, 1 << 25
_FILE_HEADER_BYTES = 100

# Closing a descriptor drops every lock that this process has on the file, SQLite's among them. So
# each stays open until its file has been deleted. They are kept by device and inode.
_files: dict[tuple[int, int], io.FileIO] = {}
_files_lock = threading.Lock()


def can_clear(db: SqliteDatabase) -> bool:
    """With `auto_vacuum`, which Sayso never sets, a file has pages that could be mistaken."""
    return not db.value("PRAGMA auto_vacuum") and db.value("PRAGMA page_count") < _MOST_PAGES


def clear(db: SqliteDatabase, start: int) -> int | None:
    """Clears a stretch of the file from this offset. Returns where to go on, or None at its end.

    The caller holds the write lock and has flushed the log, so nobody else writes to the file. It
    must change nothing else in this transaction, which may still read uncleared pages from the log.
    """
    size = db.value("PRAGMA page_size")
    with _opened(db.path) as file:
        db.require_same_file(os.fstat(file.fileno()))
        file.seek(start)
        data = file.read(_BYTES_PER_STEP)
        for first, end in _used_gaps(data, size, start == 0):
            file.seek(start + first)
            file.write(bytes(end - first))
        disk.flush_descriptor(file.fileno())
    # No connection may write an uncleared page back from its cache. Ours is emptied here, and the
    # others' by any commit, so this rewrites the file's header as it is.
    db.run("PRAGMA shrink_memory")
    db.run(f"PRAGMA user_version = {db.value('PRAGMA user_version')}")
    return start + len(data) if len(data) == _BYTES_PER_STEP else None


def _used_gaps(data: bytes, size: int, has_file_header: bool) -> Iterator[tuple[int, int]]:
    zeros = memoryview(bytes(size))
    for page in range(0, len(data) - size + 1, size):
        header = page or _FILE_HEADER_BYTES * has_file_header
        if length := _HEADER_BYTES.get(data[header]):
            cells, content = struct.unpack_from(">HH", data, header + 3)
            first, end = header + length + 2 * cells, page + (content or 65536)
            if first < end <= page + size and not data.startswith(zeros[: end - first], first):
                # In a damaged page the header may be wrong, and the rows still worth saving.
                places = struct.unpack_from(f">{cells}H", data, header + length)
                if page + min(places, default=size) >= end:
                    yield first, end


def _opened(path: Path) -> AbstractContextManager[io.FileIO]:
    if not disk.CLOSING_DROPS_LOCKS:
        return io.FileIO(path, "r+")
    status = path.stat()
    with _files_lock:
        for deleted in [
            key for key, each in _files.items() if not os.fstat(each.fileno()).st_nlink
        ]:
            _files.pop(deleted).close()
        if (key := (status.st_dev, status.st_ino)) not in _files:
            _files[key] = io.FileIO(path, "r+")
        return nullcontext(_files[key])
