"""Joins, syncs and serves. This loads trio, which is slow, so it is imported only on use."""

import math
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import trio

from sayso.core.context import Context
from sayso.core.extensions import extensions
from sayso.features.links.results import Joined, PeerSync, Synced
from sayso.rules.trust import TrustSetting
from sayso_router import upkeep
from sayso_router.errors import LinkFailure, SaysoError
from sayso_router.link.advice import explain
from sayso_router.net.manager import ConnectionManager
from sayso_router.net.one_off_sync import OneOffSync
from sayso_router.net.server import Server
from sayso_router.progress import Progress
from sayso_router.store.links import Areas
from sayso_router.wire import names
from sayso_router.wire.tickets import Endpoint, Ticket

_MAINTENANCE_SECONDS = 4
_Result = TypeVar("_Result")


@contextmanager
def unwrap_exception_groups() -> Iterator[None]:
    """Raises Ctrl-C or a `SaysoError` by itself, as callers do not expect trio's groups."""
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
def run_in_thread(work: Callable[[Future[_Result]], Awaitable[None]]) -> Iterator[_Result]:
    """Runs async work on a new thread, because the caller's thread may already have an event loop.

    The block starts when the work sets the future's result, and leaving it cancels the work.
    """
    result: Future[_Result] = Future()
    cancel: Future[Callable[[], None]] = Future()
    ended: Future[Any] = Future()

    async def main() -> None:
        with trio.CancelScope() as scope:
            token = trio.lowlevel.current_trio_token()
            cancel.set_result(partial(token.run_sync_soon, scope.cancel))
            await work(result)

    def run() -> None:
        try:
            with unwrap_exception_groups():
                trio.run(main)
        except BaseException as error:
            ended.set_exception(error)
        else:
            ended.set_result(None)

    def stop(started: Future[Callable[[], None]]) -> None:
        with suppress(trio.RunFinishedError):
            started.result()()

    # Not an executor, which forgets its thread if Ctrl-C lands while it is starting that.
    thread = threading.Thread(target=run, name="sayso")
    try:
        thread.start()
        wait([result, ended], return_when=FIRST_COMPLETED)
        yield (result if result.done() else ended).result()
    finally:
        cancel.add_done_callback(stop)
        if thread.is_alive():
            thread.join()
    ended.result()


def join(context: Context, invitation: Ticket, exposed: Areas, trust: bool) -> Joined:
    if invitation.node == context.router.node:
        raise SaysoError("own-ticket", "this node made that ticket: use it on the other node")
    context.router.db.require_writable()  # Before the ticket is spent.
    try:
        _run_async(
            partial(ConnectionManager(context.router, context.mailer).join, invitation, exposed)
        )
    except LinkFailure as failure:
        raise SaysoError(failure.code, explain(failure)) from None
    if trust:
        with context.projection.writing():
            for pattern in exposed.write:
                entry = TrustSetting(invitation.node, None, pattern, 1)
                context.projection.config.write_trust(context.caller, entry)
    return Joined(
        node=names.node_text(invitation.node),
        name=context.names.name(invitation.node),
        read=list(exposed.read),
        write=list(exposed.write),
        trusted=trust,
    )


def sync(context: Context, progress: Progress) -> Synced:
    router = context.router
    upkeep.run_maintenance(router, context.mailer)
    with router.db.writing():
        router.custody.retry_now(router.now())
    links = [link for link in router.links.all() if link.endpoints]
    tallies = _run_async(OneOffSync(ConnectionManager(router, context.mailer), links, progress).run)
    pending = context.judge_arrivals(progress)
    upkeep.run_maintenance(router, context.mailer)
    peers = [
        PeerSync(
            node=names.node_text(tally.link.peer),
            name=context.names.name(tally.link.peer),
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
    context: Context,
    listen: str | None,
    router_only: bool,
    task_status: trio.TaskStatus[str | None] | None,
) -> None:
    if not trio.lowlevel.in_trio_task():
        raise SaysoError("needs-trio", "`serve` runs under trio: use `with node.serving():`")
    context.router.db.require_writable()
    endpoint = Endpoint.read(listen) if listen else None
    last_maintained = -math.inf

    def follow() -> None:
        nonlocal last_maintained
        context.projection.catch_up()
        if time.monotonic() > last_maintained + _MAINTENANCE_SECONDS:
            last_maintained = time.monotonic()
            for extension in extensions():
                extension.run_maintenance(context)

    server = Server(context.router, context.mailer, None if router_only else follow)
    with unwrap_exception_groups(), context.home.exclusive():
        # Another program may by now be listening where the last server's HTTP API did.
        await trio.to_thread.run_sync(context.set_http_address, None)
        if router_only:
            await trio.to_thread.run_sync(context.become_hub)
        await server.run(endpoint, task_status or trio.TASK_STATUS_IGNORED)


@contextmanager
def serving(context: Context, listen: str | None, router_only: bool) -> Iterator[str | None]:
    async def run(address: Future[str | None]) -> None:
        async with trio.open_nursery() as nursery:
            address.set_result(await nursery.start(serve, context, listen, router_only))

    with run_in_thread(run) as address:
        yield address


def _run_async(work: Callable[[], Awaitable[_Result]]) -> _Result:
    async def finish(result: Future[_Result]) -> None:
        result.set_result(await work())

    with run_in_thread(finish) as result:
        return result
