"""A running node: it listens, keeps its links connected, and notices other processes' writes."""

import logging
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import trio

from sayso_router import faults, upkeep
from sayso_router.errors import LinkFailure, StoreError
from sayso_router.link.advice import explain
from sayso_router.link.connection import Connection
from sayso_router.mailer import Mailer
from sayso_router.net.channel import Wakeup
from sayso_router.net.listener import Listener, open_listeners
from sayso_router.net.manager import ConnectionManager
from sayso_router.router import Router
from sayso_router.store.journal import Point
from sayso_router.store.notifier import CommitListener
from sayso_router.wire import names
from sayso_router.wire.tickets import Endpoint

log = logging.getLogger("sayso")

# With commit notifications, polling only catches a writer that died before it could send one.
# Without them, the quick poll is used.
_POLL_SECONDS, _QUICK_POLL_SECONDS = 0.5, 0.02
_LINKS_PAUSE_SECONDS = 0.05
# `follow` need not hurry: a reader catches up by itself, and is faster with the GIL to itself.
_FOLLOW_PAUSE_SECONDS = 0.01
_MAINTENANCE_SECONDS = 5
# Judging that keeps failing is tried less and less often, as each try may hold the write lock.
_FIRST_RETRY_SECONDS, _MAX_RETRY_SECONDS = 1, 16
_FIRST_REDIAL_PAUSE_SECONDS = 0.1
_MAX_REDIAL_PAUSE_SECONDS = 30
_STEADY_SECONDS = 5


class _StoreState(NamedTuple):
    """The parts of the store whose change is a reason to wake the connections.

    Most commits only note an acknowledgement. If each woke every link, a hub's work would grow
    with the square of its links.
    """

    tip: Point | None = None
    change: int | None = None
    topology: int | None = None
    custody: int | None = None


class Server:
    def __init__(
        self, router: Router, mailer: Mailer, follow: Callable[[], object] | None = None
    ) -> None:
        """`follow` runs in a worker thread after the store has changed. A hub has none."""
        self._router = router
        self._mailer = mailer
        self._follow = follow
        self.faults = faults.FaultLog(router)
        self._manager = ConnectionManager(router, mailer, serving=True)
        self._manager.on_change = _log_change
        self._follow_wakeup, self._dial_wakeup = Wakeup(), Wakeup()

    async def run(
        self,
        listen: Endpoint | None,
        prepare: Callable[[], object],
        task_status: trio.TaskStatus[str | None] = trio.TASK_STATUS_IGNORED,
    ) -> None:
        """Runs until cancelled. Reports the address that it listens on, once it does.

        `prepare` runs once it has the address, so that a port that is in use changes nothing.
        """
        is_up = False
        listeners = await open_listeners(listen) if listen else []
        try:
            bound = listen and Endpoint(listen.host, listeners[0].socket.getsockname()[1])
            await trio.to_thread.run_sync(prepare)
            await trio.to_thread.run_sync(self._start, bound)
            async with trio.open_nursery() as nursery:
                for task in (
                    self._watch_store,
                    self._keep_links,
                    self._run_maintenance,
                    self._run_follow,
                ):
                    nursery.start_soon(task)
                if listeners:
                    await nursery.start(Listener(self._manager).run, listeners)
                task_status.started(str(bound) if bound else None)
                is_up = True
        except Exception as error:
            if is_up:
                await trio.to_thread.run_sync(self.faults.note, faults.SERVER, error)
            raise
        finally:
            for listener in listeners:
                await trio.aclose_forcefully(listener)

    def _start(self, bound: Endpoint | None) -> None:
        router = self._router
        with router.db.writing():
            # Once it is up, a node only logs its faults, so this is the time to refuse.
            router.settings.check()
            self.faults.clear()
            router.links.note_all_down()
            router.settings.set("listening", bound and str(bound))
            router.settings.set("hub", self._follow is None)
            router.refresh_card()

    async def _watch_store(self) -> None:
        db = self._router.db
        seen_version, seen = None, _StoreState()
        with db.notifier.listening() as listener:
            while True:
                with suppress(StoreError):  # Each connection meets the fault too, and reports it.
                    version = db.version()
                    if version != seen_version and (state := self._store_state()) != seen:
                        self._manager.wake()
                        self._follow_wakeup.set()
                        if state.topology != seen.topology:
                            self._dial_wakeup.set()
                        seen = state
                    seen_version = version
                await _wait_for_commit(listener)

    def _store_state(self) -> _StoreState:
        journal, get = self._router.journal, self._router.settings.get
        with self._router.db.reading():
            return _StoreState(
                journal.tip(), journal.last_change(), get("topology"), get("custody")
            )

    async def _run_follow(self) -> None:
        retry = _FIRST_RETRY_SECONDS
        while self._follow:
            if await self._attempt(faults.JUDGING, self._follow):
                retry = _FIRST_RETRY_SECONDS
                await self._follow_wakeup.wait(_MAINTENANCE_SECONDS)
                await trio.sleep(_FOLLOW_PAUSE_SECONDS)
            else:
                await trio.sleep(retry)
                retry = min(2 * retry, _MAX_RETRY_SECONDS)

    async def _attempt(self, task: str, work: Callable[[], object]) -> bool:
        """Neither a full disk nor a bug may stop the links, and either may pass."""
        return await trio.to_thread.run_sync(self.faults.attempt, task, work)

    async def _run_maintenance(self) -> None:
        while True:
            await self._attempt(
                faults.MAINTENANCE, lambda: upkeep.run_maintenance(self._router, self._mailer)
            )
            await trio.sleep(_MAINTENANCE_SECONDS)

    async def _keep_links(self) -> None:
        """Keeps one dialling task for each link that has endpoints."""
        diallers: dict[tuple[bytes, tuple[Endpoint, ...]], trio.CancelScope] = {}
        wanted: set[tuple[bytes, tuple[Endpoint, ...]]] = set()

        def read_links() -> None:
            nonlocal wanted
            wanted = {(k.peer, k.endpoints) for k in self._router.links.all() if k.endpoints}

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
                await self._dial_wakeup.wait(_MAINTENANCE_SECONDS)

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


async def _wait_for_commit(listener: CommitListener) -> None:
    if listener.socket is None:
        await trio.sleep(_QUICK_POLL_SECONDS)
        return
    with trio.move_on_after(_POLL_SECONDS):
        await trio.lowlevel.wait_readable(listener.socket)
    listener.clear()


def _log_change(peer: bytes, failure: LinkFailure | None) -> None:
    state = "connected" if failure is None else f"down: {explain(failure)}"
    log.info("link %s %s", names.short_node_text(peer), state, extra=_log_fields(peer, failure))


def _log_fields(peer: bytes, failure: LinkFailure | None) -> dict[str, object]:
    """The fields of a structured log's record."""
    event, code = ("link-down", failure.code) if failure else ("link-up", None)
    return {"facts": {"event": event, "peer": names.node_text(peer), "code": code}}
