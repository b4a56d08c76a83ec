"""Everything that opens a socket. Only this facet loads trio."""

import math
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import trio

from sayso.facets.base import Facet, operator_only, several
from sayso.facets.federation.linking import link_areas
from sayso.facets.hubs import become_hub
from sayso.projection.follower import Progress, quiet
from sayso.pulse import board
from sayso.results.federating import Joined, PeerSync, Synced
from sayso.rules.trust import Entry
from sayso_router import upkeep
from sayso_router.errors import LinkFailure, SaysoError
from sayso_router.net.exchange import Exchange
from sayso_router.net.server import Server
from sayso_router.net.switchboard import Switchboard, explain
from sayso_router.wire import names
from sayso_router.wire.tickets import Endpoint, Ticket

_TEND_SECONDS = 4

_Result = TypeVar("_Result")


@contextmanager
def ungrouped() -> Iterator[None]:
    """Callers expect Ctrl-C or a failure bare, and not in a group."""
    try:
        yield
    except BaseExceptionGroup as group:
        found: BaseException | None = group.subgroup(KeyboardInterrupt) or group
        while isinstance(found, BaseExceptionGroup):
            found = found.exceptions[0]
        if isinstance(found, KeyboardInterrupt | SaysoError):
            raise found from None
        raise


@contextmanager
def _apart(work: Callable[[Future[_Result]], Awaitable[None]]) -> Iterator[_Result]:
    """Runs work on a thread and an event loop of its own, as the caller's thread may have a loop.

    The block starts when the work gives a result, and leaving it cancels the work.
    """
    result: Future[_Result] = Future()
    cancel: Future[Callable[[], None]] = Future()

    async def main() -> None:
        with trio.CancelScope() as scope:
            cancel.set_result(
                partial(trio.lowlevel.current_trio_token().run_sync_soon, scope.cancel)
            )
            await work(result)

    def run() -> None:
        with ungrouped():
            trio.run(main)

    def stop(started: Future[Callable[[], None]]) -> None:
        with suppress(trio.RunFinishedError):
            started.result()()

    with ThreadPoolExecutor(1, "sayso") as thread:
        try:  # Ctrl-C can land inside `submit`, when the work has already started.
            ended: Future[Any] = thread.submit(run)
            wait([result, ended], return_when=FIRST_COMPLETED)
            yield (result if result.done() else ended).result()
        finally:
            cancel.add_done_callback(stop)
        ended.result()


def _run(work: Callable[[], Awaitable[_Result]]) -> _Result:
    async def finish(result: Future[_Result]) -> None:
        result.set_result(await work())

    with _apart(finish) as result:
        return result


class Networking(Facet):
    @operator_only
    def join(
        self,
        ticket: str,
        *,
        areas: Sequence[str] = ("*",),
        read: Sequence[str] = (),
        write: Sequence[str] = (),
        trust: bool = False,
    ) -> Joined:
        """Pair with the node that made a ticket.

        A link only carries claims. Trust is a separate act.

        Args:
            ticket: From `sayso invite` on the other node.
            areas: The inviter may read and write areas that match this pattern.
            read: It may read these instead, or none.
            write: It may write these instead, or none.
            trust: Also trust the inviter, in the areas that it may write.
        """
        invitation, exposed = Ticket.read(ticket), link_areas(*map(several, (areas, read, write)))
        if invitation.node == self._router.node:
            raise SaysoError("own-ticket", "this node made that ticket: use it on the other node")
        try:
            _run(partial(Switchboard(self._router, self._post).join, invitation, exposed))
        except LinkFailure as failure:
            raise SaysoError(failure.code, explain(failure)) from None
        if trust:
            with self._projection.writing():
                for pattern in exposed.write:
                    entry = Entry(invitation.node, None, pattern, 1)
                    self._projection.config.write_trust(self._caller, entry)
        return Joined(
            node=names.node_text(invitation.node),
            name=self._name(invitation.node),
            read=list(exposed.read),
            write=list(exposed.write),
            trusted=trust,
        )

    def sync(self, *, progress: Progress = quiet) -> Synced:
        """Exchange once with every peer that can be dialled.

        It returns when both sides have stored everything. A peer that fails does not stop the
        others; its entry in `peers` has the error.
        """
        router = self._router
        upkeep.tend(router, self._post)
        with router.db.writing():
            router.custody.hurry(router.now())
        links = [link for link in router.links.all() if link.endpoints]
        tallies = _run(Exchange(Switchboard(router, self._post), links, progress).run)
        pending = self._follow(progress)
        upkeep.tend(router, self._post)
        peers = [
            PeerSync(
                node=names.node_text(tally.link.peer),
                name=self._name(tally.link.peer),
                received=tally.received["stored"],
                sent=tally.sent["stored"],
                refused=tally.received["refused"],
                refused_by_peer=tally.sent["refused"],
                code=tally.failure.code if tally.failure else None,
                error=explain(tally.failure) if tally.failure else None,
            )
            for tally in tallies
        ]
        return Synced(
            received=sum(each.received for each in peers),
            sent=sum(each.sent for each in peers),
            postponed=sum(router.links.count_postponed(link.peer) for link in links),
            pending=pending,
            peers=peers,
        )

    async def serve(
        self,
        *,
        listen: str | None = None,
        router_only: bool = False,
        task_status: trio.TaskStatus[str | None] = trio.TASK_STATUS_IGNORED,
    ) -> None:
        """Run the node and keep its links up, until cancelled.

        It needs trio; other programs use `serving`. With `nursery.start`, it returns the address
        that it listens on once it is ready.

        Args:
            listen: HOST:PORT to accept peers on. Without it the node only dials out.
            router_only: Be a hub: carry emissions and mail, and keep no beliefs.
        """
        if not trio.lowlevel.in_trio_task():
            raise SaysoError("needs-trio", "`serve` runs under trio: use `with node.serving():`")
        endpoint = Endpoint.read(listen) if listen else None
        tended = -math.inf

        def follow() -> None:
            nonlocal tended
            self._projection.catch_up()
            # With no command running, only this tells peers that a session has died.
            if time.monotonic() > tended + _TEND_SECONDS:
                tended = time.monotonic()
                board.tend(self._router)

        server = Server(self._router, self._post, None if router_only else follow)
        with ungrouped(), self._home.exclusive():
            await trio.to_thread.run_sync(self._forget_http)
            if router_only:
                await trio.to_thread.run_sync(become_hub, self._router, self._projection)
            await server.run(endpoint, task_status)

    @contextmanager
    def serving(
        self, *, listen: str | None = None, router_only: bool = False
    ) -> Iterator[str | None]:
        """Run the node in a background thread, for the length of a `with` block.

        It gives the address that it listens on.

        Args:
            listen: HOST:PORT to accept peers on. Without it the node only dials out.
            router_only: Be a hub: carry emissions and mail, and keep no beliefs.
        """

        async def run(address: Future[str | None]) -> None:
            async with trio.open_nursery() as nursery:
                serve = partial(self.serve, listen=listen, router_only=router_only)
                address.set_result(await nursery.start(serve))

        with _apart(run) as address:
            yield address

    def _forget_http(self) -> None:
        """The address of the last server's API may be someone else's by now."""
        with self._router.db.writing():
            self._router.settings.set("http", None)
