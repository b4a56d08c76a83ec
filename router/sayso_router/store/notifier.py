"""Tells other threads and processes at once that a store has changed.

It only saves waiting: every listener polls as well. It works only on Linux, whose abstract
sockets vanish with their process, and leave no file in the home that could upset a backup tool.
"""

import _socket  # `socket` takes several milliseconds to load, and any command may commit.
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sayso_router.platforms import HAS_ABSTRACT_SOCKETS, abstract_socket

# Each listener binds one of this many socket names. Any further listener only polls.
_MAX_LISTENERS = 6 if HAS_ABSTRACT_SOCKETS else 0
# More notifications than the kernel will queue for one socket.
_MAX_QUEUED = 1024


class LocalListener:
    """`socket` becomes readable after each commit. It is None if none could be bound."""

    def __init__(self, socket: _socket.socket | None) -> None:
        self.socket = socket

    def fileno(self) -> int | None:
        return self.socket.fileno() if self.socket else None

    def wait(self, seconds: float) -> None:
        if self.socket is None:
            time.sleep(seconds)
            return
        self.socket.settimeout(seconds)
        with suppress(TimeoutError, BlockingIOError):
            self.socket.recv(1)
        self.socket.setblocking(False)
        self.clear()

    def clear(self) -> None:
        if self.socket:
            with suppress(BlockingIOError):
                for _ in range(_MAX_QUEUED):
                    self.socket.recv(1)


class CommitNotifier:
    def __init__(self, store: Path) -> None:
        file = store.stat()
        self._names = [
            f"\0sayso/{file.st_dev}/{file.st_ino}/{slot}" for slot in range(_MAX_LISTENERS)
        ]

    def notify(self) -> None:
        if not self._names:
            return
        with suppress(OSError), closing(abstract_socket()) as sender:
            for name in self._names:
                with suppress(OSError):
                    sender.sendto(b"", name)

    @contextmanager
    def listening(self) -> Iterator[LocalListener]:
        bound = next(filter(None, map(_bind, self._names)), None)
        try:
            yield LocalListener(bound)
        finally:
            if bound:
                bound.close()


def _bind(name: str) -> _socket.socket | None:
    listener = None
    try:
        listener = abstract_socket()
        listener.bind(name)
    except OSError:
        if listener:
            listener.close()
        return None
    return listener
