"""A running node: it listens, keeps its links connected, and notices other processes' writes."""

import logging
import random
from collections.abc import Callable, Sequence
from contextlib import suppress

import trio

from sayso_router import faults, upkeep
from sayso_router.errors import LinkFailure, StoreError
from sayso_router.link.advice import explain
from sayso_router.link.connection import Connection
from sayso_router.mailer import Mailer
from sayso_router.net.listener import Listener
from sayso_router.net.manager import ConnectionManager
from sayso_router.net.watcher import Watcher
from sayso_router.news import News
from sayso_router.router import Router
from sayso_router.store.replicas import LEASE_SECONDS
from sayso_router.wire import names
from sayso_router.wire.tickets import Endpoint

log = logging.getLogger("sayso")

_LINKS_PAUSE_SECONDS = 0.05
# `follow` need not hurry: a reader catches up by itself, and is faster with the GIL to itself.
_FOLLOW_PAUSE_SECONDS = 0.01
_MAINTENANCE_SECONDS = 5
_HEARTBEAT_SECONDS = LEASE_SECONDS / 4
# Judging that keeps failing is tried less and less often, as each try may hold the write lock.
_FIRST_RETRY_SECONDS, _MAX_RETRY_SECONDS = 1, 16
_FIRST_REDIAL_PAUSE_SECONDS = 0.1
_MAX_REDIAL_PAUSE_SECONDS = 30
_STEADY_SECONDS = 5


class Server:
    def __init__(
        self, router: Router, mailer: Mailer, follow: Callable[[], object] | None = None
    ) -> None:
        """`follow` runs in a worker thread after the store has changed. A hub has none."""
        self._router = router
        self._mailer = mailer
        self._follow = follow
        self.faults = faults.FaultLog(router)
        news = News(router, mailer)
        self._manager = ConnectionManager(router, mailer, news=news)
        self._watcher = Watcher(router, news, self._manager)
        self._manager.on_change = _log_change
        # Of a hub's replicas, one dials its peers and does its upkeep.
        self._leads = True

    async def run(
        self,
        listener: Listener,
        prepare: Callable[[], object],
        task_status: trio.TaskStatus[str | None] = trio.TASK_STATUS_IGNORED,
    ) -> None:
        """Runs until cancelled. Reports the address that it listens on, once it does.

        `prepare` runs once it has the address, so that a port that is in use changes nothing.
        """
        is_up = False
        try:
            await listener.open()
            await trio.to_thread.run_sync(prepare)
            await trio.to_thread.run_sync(self._start, listener)
            async with trio.open_nursery() as nursery:
                for task in (
                    self._watcher.run,
                    self._keep_lease,
                    self._keep_links,
                    self._run_maintenance,
                    self._run_follow,
                ):
                    nursery.start_soon(task)
                await nursery.start(listener.run, self._manager)
                task_status.started(listener.address or listener.url)
                is_up = True
        except Exception as error:
            if is_up:
                await trio.to_thread.run_sync(self.faults.note, faults.SERVER, error)
            raise
        finally:
            if self._router.db.is_shared:
                with trio.CancelScope(shield=True):
                    await trio.to_thread.run_sync(self._leave)
            await listener.aclose()

    def _start(self, listener: Listener) -> None:
        router = self._router
        with router.db.writing():
            # Once it is up, a node only logs its faults, so this is the time to refuse.
            router.settings.check()
            self.faults.clear()
            if router.db.is_shared:
                self._renew_lease()
            else:
                router.links.note_all_down()
            router.settings.set("listening", listener.address)
            router.settings.set("websocket", listener.url)
            router.settings.set("hub", self._follow is None)
            router.refresh_card()

    def _renew_lease(self) -> None:
        mailer = self._mailer
        with self._router.db.writing(durable=False):
            peers = {each: each not in mailer.not_taking_parcels for each in list(mailer.online)}
            self._leads = self._router.replicas.renew(peers)

    def _leave(self) -> None:
        with suppress(StoreError), self._router.db.writing(durable=False, wait=False):
            self._router.replicas.leave()

    async def _keep_lease(self) -> None:
        """It has a thread of its own, so that a crowd of connections cannot make it late."""
        thread = trio.CapacityLimiter(1)
        while self._router.db.is_shared:
            await trio.sleep(_HEARTBEAT_SECONDS)
            led = self._leads
            if not await self._attempt("using the database", self._renew_lease, thread):
                self._leads = False
            if led != self._leads:
                self._watcher.links_changed.set()

    async def _run_follow(self) -> None:
        retry = _FIRST_RETRY_SECONDS
        while self._follow:
            if await self._attempt(faults.JUDGING, self._follow):
                retry = _FIRST_RETRY_SECONDS
                await self._watcher.rows_changed.wait(_MAINTENANCE_SECONDS)
                await trio.sleep(_FOLLOW_PAUSE_SECONDS)
            else:
                await trio.sleep(retry)
                retry = min(2 * retry, _MAX_RETRY_SECONDS)

    async def _attempt(
        self, task: str, work: Callable[[], object], thread: trio.CapacityLimiter | None = None
    ) -> bool:
        """Neither a full disk nor a bug may stop the links, and either may pass."""
        return await trio.to_thread.run_sync(self.faults.attempt, task, work, limiter=thread)

    async def _run_maintenance(self) -> None:
        def work() -> None:
            if self._leads:  # Otherwise it succeeds, which clears a fault from when it led.
                upkeep.run_maintenance(self._router, self._mailer)

        while True:
            await self._attempt(faults.MAINTENANCE, work)
            await trio.sleep(_MAINTENANCE_SECONDS)

    async def _keep_links(self) -> None:
        """Keeps one dialling task for each link that has endpoints."""
        diallers: dict[tuple[bytes, tuple[Endpoint, ...]], trio.CancelScope] = {}
        wanted: set[tuple[bytes, tuple[Endpoint, ...]]] = set()

        def read_links() -> None:
            nonlocal wanted
            links = self._router.links.all() if self._leads else []
            wanted = {(each.peer, each.endpoints) for each in links if each.endpoints}

        async with trio.open_nursery() as nursery:
            while True:
                await self._attempt("reading the links", read_links)
                for stale in diallers.keys() - wanted:
                    # An open connection first has to tell its peer that the link is gone.
                    diallers.pop(stale).relative_deadline = 2
                for new in wanted - diallers.keys():
                    diallers[new] = trio.CancelScope()
                    nursery.start_soon(self._keep_dialling, *new, diallers[new])
                await trio.sleep(_LINKS_PAUSE_SECONDS)
                await self._watcher.links_changed.wait(_MAINTENANCE_SECONDS)

    async def _keep_dialling(
        self, peer: bytes, endpoints: Sequence[Endpoint], scope: trio.CancelScope
    ) -> None:
        """Dials again whenever the connection ends, backing off (LINK-21)."""
        pause, logged_code, steady_at = _FIRST_REDIAL_PAUSE_SECONDS, None, float("inf")

        async def is_done(connection: Connection) -> bool:
            nonlocal steady_at
            if connection.peer:
                steady_at = min(steady_at, trio.current_time() + _STEADY_SECONDS)
            return False

        with scope:
            while scope.deadline == float("inf"):
                steady_at = float("inf")
                try:
                    await self._manager.dial(peer, endpoints, is_done)
                except LinkFailure as failure:
                    if failure.code == "link-changed" or trio.current_time() >= steady_at:
                        pause = _FIRST_REDIAL_PAUSE_SECONDS
                    if failure.code != logged_code and failure.code != "disconnected":
                        log.warning(
                            "link %s: %s",
                            names.short_node_text(peer),
                            explain(failure),
                            extra=_log_fields(peer, failure),
                        )
                    logged_code = failure.code
                except Exception:
                    log.exception("link %s: a fault in Sayso", names.short_node_text(peer))
                # Jitter keeps a hub's peers from all coming back in the same instant.
                await trio.sleep(pause * random.uniform(0.75, 1.25))
                pause = min(1.5 * pause, _MAX_REDIAL_PAUSE_SECONDS)


def _log_change(peer: bytes, failure: LinkFailure | None) -> None:
    state = "connected" if failure is None else f"down: {explain(failure)}"
    log.info("link %s %s", names.short_node_text(peer), state, extra=_log_fields(peer, failure))


def _log_fields(peer: bytes, failure: LinkFailure | None) -> dict[str, object]:
    """The fields of a structured log's record."""
    event, code = ("link-down", failure.code) if failure else ("link-up", None)
    return {"facts": {"event": event, "peer": names.node_text(peer), "code": code}}
