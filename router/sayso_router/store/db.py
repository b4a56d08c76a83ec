"""Transactions on a node's store, from any thread of any process. Two drivers provide them."""

import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Protocol, TypeVar

from sayso_router.errors import StoreError
from sayso_router.store import failures
from sayso_router.store.queries import Queries

BUSY_SECONDS, BRIEF_SECONDS = 60.0, 0.2
_GAP_SECONDS = 0.006

_Result = TypeVar("_Result")


class NotDurable(Exception):
    """Something that will leave the node was signed in a transaction that a power cut can undo."""


class CommitListener(Protocol):
    def fileno(self) -> int | None:
        """It becomes readable after each commit. None if the caller has to poll."""

    def clear(self) -> None:
        """Takes the notifications that have come."""


class ThreadState(threading.local):
    connection: Any = None
    writing = False
    skips_fsync = False
    may_wait = True


class Database(Queries):
    """A transaction belongs to its thread, and nests: an inner block joins the outer one."""

    # Whether this is a hub's store on a database server, which any number of replicas may serve.
    is_shared = False

    def __init__(self, name: str, thread: ThreadState) -> None:
        self.name = name
        self._thread = thread
        # A store's own lock makes waiters poll or takes a connection, so threads queue here first.
        self._writer = threading.Lock()
        # Called after each commit that changed something. The simulator sets it.
        self.on_commit: Callable[[], None] = lambda: None

    @abstractmethod
    def reading(self) -> AbstractContextManager[None]:
        """Makes every query in the block see one state of the store."""

    @abstractmethod
    def writing(
        self, *, durable: bool = True, wait: bool = True, for_reading: bool = False
    ) -> AbstractContextManager[None]:
        """Commits the block, or none of it. Only what can be computed again need not be durable.

        Without `wait`, it soon fails as `busy` if someone else is writing. A read-only store takes
        only a write `for_reading`, which nobody but this reader needs, and into its snapshot.
        """

    @property
    @abstractmethod
    def has_groups(self) -> bool:
        """Whether the store is in format 2. Another process may raise it at any time."""

    @abstractmethod
    def listening(self) -> AbstractContextManager[CommitListener]:
        """Read the store only after entering the block, or a commit can be missed."""

    @abstractmethod
    def size(self) -> int:
        """In bytes."""

    @abstractmethod
    def vacuum(self) -> None:
        """Rewrites the store without its unused space. Other writers wait until it is done."""

    @abstractmethod
    def damaged(self) -> StoreError:
        """The error for a store that does not hold what it should."""

    @abstractmethod
    def close(self) -> None: ...

    @property
    def session(self) -> int:
        """Goes up when commits may have been undone, so that nothing read before still counts."""
        return 0

    def end_session(self) -> None:
        """For whoever finds that the store has gone back. A file has other guards against that."""

    @property
    def in_transaction(self) -> bool:
        return self._thread.connection is not None

    def require_durable(self) -> None:
        if self._thread.skips_fsync:
            raise NotDurable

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

    @contextmanager
    def _turn_to_write(self, wait: bool) -> Iterator[None]:
        seconds = -1 if wait else BRIEF_SECONDS
        if not self._writer.acquire(timeout=seconds if self._thread.may_wait else 0):
            raise failures.error_for(failures.BUSY, self.name)
        try:
            yield
        finally:
            self._writer.release()

    # The rest are for snapshots, which only a file has, so `sqlite.py` overrides them.

    @property
    def is_read_only(self) -> bool:
        return False

    def require_writable(self) -> None:
        """For work that has effects outside the store before its first write."""

    def up_to_date(self) -> AbstractContextManager[None]:
        """Renews a read-only store's snapshot, and keeps it for the block."""
        return nullcontext()

    def even_if_full(self, work: Callable[[], _Result]) -> _Result:
        """For work that writes only in order to read, and that may be repeated."""
        return work()
