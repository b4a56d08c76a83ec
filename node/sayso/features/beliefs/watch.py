"""Following changes of belief, from plain, asyncio and trio programs."""

import time
from collections import deque
from functools import partial
from typing import Self

from sayso.core.context import Context
from sayso.core.to_results import belief_results
from sayso.features.beliefs.results import Update
from sayso.projection.feed import Cursor, Feed
from sayso.rules.fold import Key
from sayso_router.store.notifier import LocalListener
from sayso_router.store.sqlite import file_of

_BATCH = 256
_POLL_SECONDS = 0.05


class Watch:
    """Changes of belief, for one reader. Use it with `for` or `async for`, or call `poll`.

    It holds nothing open. Leaving a loop or being cancelled loses no change: loop again to go on.
    """

    def __init__(self, context: Context, subject: str | None, pattern: str, start: Cursor) -> None:
        self._read = partial(_changes_after, context, subject, pattern)
        self._notifier = file_of(context.router.db).notifier
        self._reached = start
        self._cursor = str(start)
        self._waiting: deque[Update] = deque()
        self._stopped = False

    @property
    def cursor(self) -> str:
        """Give this as `since` to carry on from here, also in another process."""
        return self._cursor

    def poll(self, timeout: float = 0) -> list[Update]:
        """The next changes. It waits up to `timeout` seconds for one, and may then return none."""
        self._wait(timeout)
        return [self._take() for _ in range(len(self._waiting))]

    def stop(self) -> None:
        """Ends the loop over this watch. Any thread or task may call it."""
        self._stopped = True

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Update:
        self._wait(float("inf"))
        if self._stopped:
            raise StopIteration
        return self._take()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Update:
        import anyio  # Slow to load.

        await anyio.lowlevel.checkpoint()
        if not self._waiting:
            with self._notifier.listening() as listener:
                while not (self._waiting or self._stopped):
                    # The thread must not change this object: asyncio abandons it on cancellation.
                    self._enqueue(*await anyio.to_thread.run_sync(self._read, self._reached))
                    if not self._waiting:
                        await _wait_for_commit(listener)
        if self._stopped:
            raise StopAsyncIteration
        return self._take()

    def _wait(self, seconds: float) -> None:
        if not (self._waiting or self._stopped):
            self._enqueue(*self._read(self._reached))
        if self._waiting or seconds <= 0:
            return
        deadline = time.monotonic() + seconds
        with self._notifier.listening() as listener:
            while not self._stopped:
                self._enqueue(*self._read(self._reached))
                if self._waiting or (left := deadline - time.monotonic()) <= 0:
                    return
                listener.wait(min(left, _POLL_SECONDS))

    def _enqueue(self, changes: list[Update], reached: Cursor) -> None:
        self._waiting += changes
        self._reached = reached

    def _take(self) -> Update:
        change = self._waiting.popleft()
        self._cursor = change.cursor
        return change


def _changes_after(
    context: Context, subject: str | None, pattern: str, cursor: Cursor
) -> tuple[list[Update], Cursor]:
    feed = Feed(context.router)
    with context.router.db.up_to_date(), context.projection.reading():
        end = feed.end()
        if not feed.can_resume(cursor, end):
            nothing = dict.fromkeys(Key._fields)
            return [Update(cursor=str(end), reset=True, beliefs=[], **nothing)], end
        merged = context.projection.merges.current()

        def is_wanted(key: Key) -> bool:
            """A subject that has been merged is kept under another name."""
            if subject is None or subject == key.subject:
                return True
            return merged.canonical(key._replace(subject=subject)) == key

        rows, changes = feed.after(cursor.number, pattern, is_wanted, _BATCH), []
        for number, key in rows:
            held = context.projection.beliefs.on(key)
            beliefs = belief_results(context, ((key, each) for each in held))
            after = str(end._replace(number=number))
            changes.append(Update(cursor=after, reset=False, beliefs=beliefs, **key._asdict()))
    return changes, end._replace(number=rows[-1][0]) if len(rows) == _BATCH else end


async def _wait_for_commit(listener: LocalListener) -> None:
    import anyio

    with anyio.move_on_after(_POLL_SECONDS):
        await (anyio.wait_readable(listener.socket) if listener.socket else anyio.sleep_forever())
    listener.clear()
