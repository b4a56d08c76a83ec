"""Spreads the signatures of big batches over the machine's other cores.

The workers are processes, because threads would queue for the interpreter's lock after every
signature. They start on demand and end when idle. Nothing depends on them: the caller checks every
signature that no worker has found good in time. `verifier_worker.py` is the program that they run.
"""

import marshal
import os
import socket
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import Empty, Full, Queue
from subprocess import DEVNULL, Popen

from sayso_router.errors import Refusal
from sayso_router.platforms import programs
from sayso_router.wire import emission
from sayso_router.wire.emission import Emission, Item
from sayso_router.wire.verify import Verified, verify_all

# The caller can check fewer items itself in the time that a worker takes to start.
_MIN_BATCH = 512
_CHUNK_SIZE = 256
_MAX_WORKERS = 2
_MAX_QUEUED_CHUNKS = 16
_IDLE_SECONDS = 2.0
_RESULT_TIMEOUT_SECONDS = 2.0
_WORKER_FILE = Path(__file__).with_name("verifier_worker.py")

# The ids of the envelopes in one chunk whose signatures a worker found good.
_ChunkResult = Future[frozenset[bytes]]


def _worker_count() -> int:
    # In a frozen or embedded program, `sys.executable` would start that program again.
    is_python = Path(sys.executable or "").name.startswith("python")
    return min(programs.cores_for_workers(), _MAX_WORKERS) if is_python else 0


class WorkerPool:
    """Worker processes, each fed by its own thread from one queue of chunks of envelopes."""

    def __init__(self) -> None:
        self.size = _worker_count()
        self.free_slots = threading.Semaphore(self.size)
        self.chunks: Queue[tuple[list[bytes], _ChunkResult]] = Queue(_MAX_QUEUED_CHUNKS)

    def start_worker(self) -> None:
        """Starts one more worker, unless every slot is taken.

        A worker that fails to start keeps its slot taken, so that it is never retried.
        """
        if self.free_slots.acquire(blocking=False):
            with suppress(RuntimeError):  # No more threads can be started.
                threading.Thread(
                    target=self._run_worker, name="sayso-verifier", daemon=True
                ).start()

    def _run_worker(self) -> None:
        with suppress(OSError):
            connection, workers_end = socket.socketpair()
            with connection:
                with workers_end:
                    worker = Popen(
                        # -I keeps the working folder and PYTHONPATH off the import path.
                        [sys.executable, "-I", "-B", _WORKER_FILE],
                        stdin=workers_end.fileno(),
                        stdout=DEVNULL,
                        stderr=DEVNULL,
                        **programs.OWN_GROUP,
                    )
                with worker:
                    try:
                        self._feed_worker(connection)
                    finally:
                        worker.kill()

    def _feed_worker(self, connection: socket.socket) -> None:
        """Returns when the queue has been empty for a while, or the worker has died."""
        connection.settimeout(None)  # The program may have set a default for all sockets.
        # A relative entry would import from the working folder, which may hold untrusted code.
        path = [each for each in sys.path if type(each) is str and Path(each).is_absolute()]
        if not _request(connection, (path, emission.__file__), 1):
            return  # It failed to start, so its slot stays taken.
        with suppress(Empty, OSError):
            while _check_chunk(connection, *self.chunks.get(timeout=_IDLE_SECONDS)):
                pass
        self.free_slots.release()


def _check_chunk(connection: socket.socket, chunk: list[bytes], result: _ChunkResult) -> bool:
    """Has a worker check the chunk, unless it was cancelled. False if the worker has died."""
    if not result.set_running_or_notify_cancel():
        return True
    ids = b""
    try:
        ids = _request(connection, chunk, 32 * len(chunk))
    finally:
        result.set_result(frozenset(ids[at : at + 32] for at in range(0, len(ids), 32)))
    return len(ids) == 32 * len(chunk)


def _request(
    connection: socket.socket, request: tuple[list[str], str] | list[bytes], answer_bytes: int
) -> bytes:
    programs.send_to_worker(connection, marshal.dumps(request))
    return connection.recv(answer_bytes, socket.MSG_WAITALL)


@cache
def _pool(pid: int) -> WorkerPool:
    """Each process has its own pool, as a fork inherits none of the threads that feed workers."""
    return WorkerPool()


class Verifier:
    """Verifies one batch after another, for one thread at a time."""

    def __init__(self) -> None:
        self._pending: dict[bytes, _ChunkResult] = {}  # By envelope.
        self._announced = 0

    def announce(self, count: int) -> None:
        """Says that so many more items will come, or fewer, so a worker can start before them."""
        self._announced = max(0, self._announced + count)
        if count >= _MIN_BATCH:
            _pool(os.getpid()).start_worker()

    def expect(self, items: Sequence[Item]) -> None:
        """Starts on items that `verify` will be given, while the caller does something else."""
        envelopes = [each.envelope for each in items if each.envelope not in self._pending]
        are_many = max(len(envelopes), self._announced) >= _MIN_BATCH
        if not (are_many and (pool := _pool(os.getpid())).size):
            return
        pool.start_worker()
        with suppress(Full):
            for start in range(0, len(envelopes), _CHUNK_SIZE):
                chunk, result = envelopes[start : start + _CHUNK_SIZE], _ChunkResult()
                pool.chunks.put_nowait((chunk, result))
                self._pending.update(dict.fromkeys(chunk, result))

    def verify(
        self, items: Sequence[Item], *, allow_local: bool = False
    ) -> list[Verified | Refusal]:
        self.expect(items)
        self.announce(-len(items))
        if not self._pending:
            return verify_all(items, allow_local=allow_local)
        good_ids = cache(_good_ids)
        results = {e: result for e, _ in items if (result := self._pending.pop(e, None))}

        def is_known_good(each: Emission) -> bool:
            return each.envelope in results and each.id in good_ids(results[each.envelope])

        return verify_all(items, allow_local=allow_local, is_known_good=is_known_good)


def _good_ids(result: _ChunkResult) -> frozenset[bytes]:
    """Waits for a chunk that a worker is checking. One that is still queued is cancelled."""
    with suppress(TimeoutError):
        if not result.cancel():
            return result.result(_RESULT_TIMEOUT_SECONDS)
    return frozenset()
