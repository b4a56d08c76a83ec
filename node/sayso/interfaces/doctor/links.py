"""Checks each link, by dialling the peer unless a server has it connected already."""

from collections.abc import Iterator, Sequence

import trio

from sayso.common.caller import Caller
from sayso.common.quoting import plural
from sayso.core.connection_warnings import SEE_DOCTOR, connection_warnings
from sayso.core.context import Context
from sayso.core.group_status import ended_groups, group_warnings
from sayso.core.text import link_ended_text
from sayso.interfaces.doctor import Check
from sayso_router.errors import LinkFailure
from sayso_router.link.advice import explain
from sayso_router.link.connection import Connection
from sayso_router.mailer import Mailer
from sayso_router.net.manager import ConnectionManager
from sayso_router.router import Router
from sayso_router.store.links import Link, put_off_by


def links(caller: Caller, router: Router, *, dial: bool) -> Iterator[Check]:
    context = Context(caller, router)
    every, served = router.links.all(), context.home.is_served()
    if not every and (ended := ended_groups(context)):
        yield Check("links", "ok", f"there are none: {link_ended_text(ended)}")
    elif not every:
        yield Check("links", "ok", "there are none; `sayso join TICKET` makes one")
    up = {link.peer for link in every if served and link.connected}
    # A peer may send something at once, and a read-only node would hang up on it with an error.
    dial = dial and not router.db.is_read_only
    to_dial = [link for link in every if dial and link.endpoints and link.peer not in up]
    troubles = trio.run(_dial_all, router, to_dial) if to_dial else {}
    listening = served and router.links.listening_at()
    for link in every:
        name = router.directory.name(link.peer)
        check, backlog = f"link {name}", router.backlog(link)
        behind = f", {plural(backlog, 'emission')} behind" if backlog else ""
        has_url = any(each.url for each in link.endpoints)
        set_endpoint = f"`sayso link set {name} --endpoint {'URL' if has_url else 'HOST:PORT'}`"
        if link.peer in up:
            yield Check(check, "ok", f"connected{behind}")
        elif trouble := troubles.get(link.peer, link.trouble if link.endpoints else None):
            cause, colon, remedy = trouble.rpartition(": ")
            moved = f"if it has moved, {set_endpoint}"
            yield Check(check, "failed", cause or remedy, f"{remedy}; {moved}" if colon else moved)
        elif link.peer in troubles:
            idle = "; `sayso sync` or `sayso serve` catches it up" if backlog and not served else ""
            yield Check(check, "ok", f"it answers and proves its id{behind}{idle}")
        elif link.endpoints:
            yield Check(check, "skipped", f"not dialled, and no trouble is on record{behind}")
        elif listening:
            text = f"it dials this node, and is not connected{behind}"
            yield Check(check, "warning", text, "run `sayso serve` or `sayso doctor` there")
        else:
            text = f"it has no address to dial, and this node is not listening{behind}"
            remedy = f"run `sayso serve --listen HOST:PORT`, or {set_endpoint}"
            yield Check(check, "warning", text, remedy)
        if postponed := router.links.count_postponed(link.peer):
            text = f"{plural(postponed, 'emission')} from it had to be put off"
            yield Check(check, "warning", text, "wait, or raise the limit with `sayso quota`")
        if postponed := router.links.count_postponed(put_off_by(link.peer)):
            text = f"its quota has put off {plural(postponed, 'emission')} from here"
            yield Check(check, "warning", text, "wait, or raise the limit with `sayso quota` there")


def connection(caller: Caller, router: Router) -> Iterator[Check]:
    for warning in connection_warnings(Context(caller, router)):
        cause, _, remedy = warning.rpartition(": ")
        # The checks of the links, just above, have given the reason.
        yield Check("connection", "warning", cause, remedy.replace(SEE_DOCTOR, "see above"))


def groups(caller: Caller, router: Router) -> Iterator[Check]:
    for warning in group_warnings(Context(caller, router), for_keeper=True):
        cause, _, remedy = warning.rpartition(": ")
        yield Check("groups", "warning", cause, remedy)


async def _dial_all(router: Router, to_dial: Sequence[Link]) -> dict[bytes, str | None]:
    manager = ConnectionManager(router, Mailer(router), checking=True)
    troubles: dict[bytes, str | None] = {}

    async def accepted(connection: Connection) -> bool:
        return connection.sender is not None

    async def visit(link: Link) -> None:
        try:
            await manager.dial(link.peer, link.endpoints, accepted)
            troubles[link.peer] = None
        except LinkFailure as failure:
            troubles[link.peer] = explain(failure)

    async with trio.open_nursery() as nursery:
        for link in to_dial:
            nursery.start_soon(visit, link)
    return troubles
