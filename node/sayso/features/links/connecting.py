"""Joins, syncs and serves. This loads trio, which is slow, so it is imported only on use."""

import logging
import math
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial

import trio

from sayso.core.context import Context
from sayso.core.dialling import pair, run_async, run_in_thread, unwrap_exception_groups
from sayso.core.extensions import extensions
from sayso.core.group_status import ended_groups, group_states
from sayso.core.link_status import clone_warnings
from sayso.features.links.results import Joined, PeerSync, Synced, SyncRefusal
from sayso.rules.trust import TrustSetting
from sayso_router import faults
from sayso_router.errors import SaysoError
from sayso_router.link.advice import explain
from sayso_router.link.tally import Tally
from sayso_router.net.listener import Listener
from sayso_router.net.manager import ConnectionManager
from sayso_router.net.one_off_sync import OneOffSync, PeerResult
from sayso_router.net.server import Server
from sayso_router.progress import Progress
from sayso_router.store.links import Areas, put_off_by
from sayso_router.wire import names
from sayso_router.wire.tickets import Ticket

log = logging.getLogger("sayso")

_MAINTENANCE_SECONDS = 4
# Kept short, because while the server tidies it judges no arrivals and cannot be stopped.
_TIDY_SECONDS = 2


def join(context: Context, ticket: Ticket, exposed: Areas, trust: bool) -> Joined:
    if ticket.node == context.router.node:
        raise SaysoError("own-ticket", "this node made that ticket: use it on the other node")
    if ticket.group:
        use = f"sayso group create {ticket.group} --hub TICKET"
        raise SaysoError("wrong-group", f"that ticket is to host a group: use it in `{use}`")
    # Whatever would make this fail has to show before the ticket is spent.
    if trust:
        if context.is_hub:
            raise SaysoError("hub", "a hub keeps no beliefs, and so no trust: join without --trust")
        context.projection.catch_up()
    pair(context, ticket, exposed)
    if trust:
        with context.projection.writing():
            for pattern in exposed.write:
                entry = TrustSetting(ticket.node, None, pattern, 1)
                context.projection.config.write_trust(context.caller, entry)
    return Joined(
        node=names.node_text(ticket.node),
        name=context.names.name(ticket.node),
        read=list(exposed.read),
        write=list(exposed.write),
        trusted=trust,
    )


def sync(context: Context, progress: Progress) -> Synced:
    router = context.router
    with router.db.writing():
        router.custody.retry_now(router.now())
    context.try_maintenance()  # If it fails, the run after the sync says so.
    links = [link for link in router.links.all() if link.endpoints]
    # A failure here shows again when the rest is judged.
    judge = partial(faults.attempt, faults.JUDGING, context.projection.follow_one_step)
    manager = ConnectionManager(router, context.mailer)
    results = run_async(OneOffSync(manager, links, progress, None if context.is_hub else judge).run)
    pending, fault = context.judge_arrivals(progress)
    peers = [_peer_sync(context, each) for each in results]
    return Synced(
        received=sum(each.received for each in peers),
        sent=sum(each.sent for each in peers),
        postponed=sum(each.postponed for each in peers),
        pending=pending,
        peers=peers,
        warnings=clone_warnings(context) + [e.trouble for e in group_states(context) if e.trouble],
        fault=fault.text if fault else None,
        fault_code=fault.code if fault else None,
        ended_groups=ended_groups(context),
    )


def _peer_sync(context: Context, result: PeerResult) -> PeerSync:
    peer, count_postponed = result.link.peer, context.router.links.count_postponed
    here, there = _refusals(result.received, by_peer=False), _refusals(result.sent, by_peer=True)

    def postponed(refusals: list[SyncRefusal], key: bytes) -> int:
        # The store lists only so many, and a sync tries only some of those from earlier ones.
        over_quota = sum(each.count for each in refusals if each.code == "over-quota")
        return max(over_quota, count_postponed(key))

    return PeerSync(
        node=names.node_text(peer),
        name=context.names.name(peer),
        received=result.received.stored,
        sent=result.sent.stored,
        refused=sum(each.count for each in here),
        refused_by_peer=sum(each.count for each in there),
        code=result.failure.code if result.failure else None,
        error=explain(result.failure) if result.failure else None,
        postponed=postponed(here, peer),
        postponed_by_peer=postponed(there, put_off_by(peer)),
        refusals=here + there,
    )


def _refusals(tally: Tally, *, by_peer: bool) -> list[SyncRefusal]:
    return [
        SyncRefusal(
            by_peer=by_peer, temporary=each.temporary, count=count, code=each.code, text=each.text
        )
        for each, count in tally.refusals()
    ]


async def serve(
    context: Context,
    listener: Listener,
    router_only: bool,
    task_status: trio.TaskStatus[str | None] | None,
) -> None:
    if not trio.lowlevel.in_trio_task():
        raise SaysoError("needs-trio", "`serve` runs under trio: use `with node.serving():`")
    context.router.db.require_writable()
    router_only |= context.router.db.is_shared
    last_maintained = -math.inf

    def follow() -> None:
        nonlocal last_maintained
        context.projection.catch_up()
        if time.monotonic() > last_maintained + _MAINTENANCE_SECONDS:
            last_maintained = time.monotonic()
            context.projection.tidy_in_passing(_TIDY_SECONDS)
            for extension in extensions():
                task = f"the maintenance of {type(extension).__name__}"
                server.faults.attempt(task, partial(extension.run_maintenance, context))

    def prepare() -> None:
        # Another program may by now be listening where the last server's HTTP API did.
        context.set_http_address(None)
        if router_only:
            context.become_hub()
            _raise_hubs_format(context)

    server = Server(context.router, context.mailer, None if router_only else follow)
    with unwrap_exception_groups(), context.home.exclusive():
        await server.run(listener, prepare, task_status or trio.TASK_STATUS_IGNORED)


def _raise_hubs_format(context: Context) -> None:
    """In format 2 a hub packs its envelopes. It can serve without, as on a nearly full disk.

    A backup would keep what peers erase later, so none with their text is made unasked.
    """
    router = context.router
    if router.db.has_groups:
        return
    try:
        if router.journal.kinds_after(0, addressed=True) != ["card"]:
            log.info("this hub would take less room after `sayso compact`")
        elif backup := context.home.raise_format(router):
            log.info("the store is now in format 2. Delete its backup when it suits: %s", backup)
    except SaysoError as error:
        log.warning("the store stays in format 1, which takes more room: %s", error.text)


@contextmanager
def serving(context: Context, listener: Listener, router_only: bool) -> Iterator[str | None]:
    stopped: SaysoError | None = None

    async def run(address: Future[str | None]) -> None:
        nonlocal stopped
        try:
            async with trio.open_nursery() as nursery:
                address.set_result(await nursery.start(serve, context, listener, router_only))
        except Exception as error:
            if not address.done():
                raise
            stopped = faults.describe(faults.SERVER, error)
            raise stopped from error

    try:
        with run_in_thread(run) as address:
            yield address
    except BaseException as error:
        if stopped and error is not stopped:  # The block may have failed for lack of the server.
            error.add_note(f"Before this, {stopped}")
        raise
