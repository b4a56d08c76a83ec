"""Follows the store for a server: it wakes the links, and saves what their peers acknowledge."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TypeVar

import trio

from sayso_router.errors import StoreError
from sayso_router.net.channel import Wakeup
from sayso_router.net.manager import ConnectionManager
from sayso_router.news import News, Positions, Recent
from sayso_router.router import Router
from sayso_router.store.db import CommitListener

# With commit notifications, polling only catches a writer that died before it could send one.
# Without them, the quick poll is used.
_POLL_SECONDS, _QUICK_POLL_SECONDS = 0.5, 0.02
_RETRY_SECONDS = 0.25
# Acknowledgements are gathered for this long. Only reports depend on them.
_GATHERING_SECONDS = 0.1
_LINKS_BETWEEN_TURNS = 64
# After a kill, "last seen" is out by no more than this.
_SAVING_HEARD_SECONDS = 60

_Result = TypeVar("_Result")


class Watcher:
    def __init__(self, router: Router, news: News, manager: ConnectionManager) -> None:
        self._router, self._news, self._manager = router, news, manager
        self.rows_changed, self.links_changed = Wakeup(), Wakeup()
        self._acknowledged = Wakeup()
        news.on_position = self._acknowledged.set
        # Nothing may hold up the news, not even writers that wait in every other thread.
        self._thread = trio.CapacityLimiter(1)

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keep_saving_positions)
            nursery.start_soon(self._keep_saving_last_heard)
            while True:
                with suppress(StoreError):
                    await self._follow_session()
                # Each connection now asks the store itself, and ends if it meets the fault too.
                if self._news.recent:
                    self._news.recent = None
                    self._news.take_positions()
                    self._manager.wake()
                await trio.sleep(_RETRY_SECONDS)

    async def _follow_session(self) -> None:
        db = self._router.db
        with ExitStack() as stack:
            listener = await self._ask(lambda: stack.enter_context(db.listening()))
            session, seen = db.session, None
            while db.session == session:
                if (recent := await self._ask(self._news.refresh)) is not seen:
                    await self._announce(seen, recent)
                    seen = recent
                await _wait_for_commit(listener)

    async def _ask(self, query: Callable[[], _Result]) -> _Result:
        """A file never makes a reader wait. A database server may, so it is asked in a thread."""
        if self._router.db.is_shared:
            return await trio.to_thread.run_sync(query, limiter=self._thread)
        return query()

    async def _announce(self, seen: Recent | None, recent: Recent) -> None:
        channels, areas = self._manager.channels(), recent.new_areas
        if areas is not None:
            self._manager.wake(recent.hops)
            if seen and seen.state.tip == recent.state.tip:
                return
            channels = [each for each in channels if each.connection.may_send_from(areas)]
        for number, channel in enumerate(channels, 1):
            channel.wake()
            if number % _LINKS_BETWEEN_TURNS == 0:
                await trio.lowlevel.checkpoint()
        self.rows_changed.set()
        if not seen or seen.state.rules.topology != recent.state.rules.topology:
            self.links_changed.set()

    async def _keep_saving_positions(self) -> None:
        db = self._router.db

        def save(positions: Positions, session: int) -> None:
            with suppress(StoreError), db.writing(durable=False):
                if db.session == session:
                    self._router.links.note_positions(positions)

        while True:
            await self._acknowledged.wait()
            try:
                await trio.sleep(_GATHERING_SECONDS)
            finally:  # Also when the server stops.
                if recent := self._news.recent:
                    with trio.CancelScope(shield=True):
                        await trio.to_thread.run_sync(
                            save, self._news.take_positions(), recent.session
                        )

    async def _keep_saving_last_heard(self) -> None:
        def save(times: dict[bytes, int]) -> None:
            with suppress(StoreError), self._router.db.writing(durable=False):
                self._router.links.note_heard(times)

        while True:
            await trio.sleep(_SAVING_HEARD_SECONDS)
            if times := self._manager.last_heard():
                await trio.to_thread.run_sync(save, times)


async def _wait_for_commit(listener: CommitListener) -> None:
    if (descriptor := listener.fileno()) is None:
        await trio.sleep(_QUICK_POLL_SECONDS)
        return
    with trio.move_on_after(_POLL_SECONDS):
        await trio.lowlevel.wait_readable(descriptor)
    listener.clear()
