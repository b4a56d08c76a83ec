"""`group create`: founds a group on a hub, or takes one over."""

from pathlib import Path

from sayso.core import dialling
from sayso.core.context import Context
from sayso.core.group_status import find_group, group_state
from sayso_router.errors import SaysoError
from sayso_router.groups.acts import GroupActs
from sayso_router.store.groups import Following
from sayso_router.wire import groups
from sayso_router.wire.tickets import Ticket

_LONGEST_NODE_NAME = 56


def create(
    context: Context, name: str, hub: str | None, take_over: bool
) -> tuple[list[str], Path | None]:
    """Returns warnings, and the backup if the store's format was raised."""
    known = find_group(context, name) if take_over else None
    following, ticket, backup = found(context, name, hub, take_over=take_over)
    warnings = []
    if trouble := dialling.sync_with_hub(context, following):
        warnings.append(f"the hub has not heard of this yet, so run `sayso sync`: {trouble}")
    if ticket and not ticket.group:
        by_hand = "each member needs a link to it, made by hand, before it uses an invitation"
        warnings.append(
            f"{context.names.name(ticket.node)} was not asked to host {name}: {by_hand}"
        )
    if known and known.keeper != following.keeper:
        warnings.append("each member now needs an invitation, and `sayso join --new-keeper`")
    if known and known.hub and known.hub != following.hub:
        old = context.names.name(bytes.fromhex(known.hub))
        cause = f"members stay on {old} until they join by a new invitation, so its link is kept"
        warnings.append(f"{cause}: run `sayso unlink {old}` once all have moved")
    return warnings, backup


def found(
    context: Context, name: str, hub: str | None, *, take_over: bool
) -> tuple[Following, Ticket | None, Path | None]:
    """Whatever would make it fail shows before the ticket is spent."""
    router, acts = context.router, GroupActs(context.router)
    context.require_beliefs()
    known = _to_take_over(context, name) if take_over else None
    if not known and acts.named(groups.require_name(name)):
        remedy = "choose another name, or see --take-over"
        raise SaysoError("group-exists", f"this node already has a group called {name}: {remedy}")
    ticket = _hub_ticket(context, hub) if hub is not None else None
    if ticket and ticket.group:
        _check_hosting(context, ticket.group, name, known)
    if ticket and ticket.secret:
        dialling.pair(context, ticket, None)
    backup = context.home.raise_format(router)
    following = acts.take_over(known, ticket) if known else acts.found(name, ticket)
    return following, ticket, backup


def _to_take_over(context: Context, name: str) -> Following:
    known = find_group(context, name)
    state = group_state(context, known)
    if state.state != "member" and known.keeper != context.router.node.hex():
        raise SaysoError("not-a-member", f"only a member can take {name} over, and {state.reason}")
    return known


def _hub_ticket(context: Context, hub: str) -> Ticket:
    """For a peer that is linked already, it makes up one that has no secret."""
    if len(hub) > _LONGEST_NODE_NAME or hub.lower().startswith("sayso1"):
        ticket = Ticket.read(hub)
        if ticket.node == context.router.node:
            raise SaysoError("own-ticket", "this node made that ticket: leave --hub out to host it")
        return ticket
    node = context.names.node(hub)
    if not (link := context.router.links.get(node)):
        remedy = "give the ticket from its `sayso invite --group`"
        raise SaysoError("not-linked", f"there is no link to {context.names.name(node)}: {remedy}")
    return Ticket(node, link.endpoints, b"", 0)


def _check_hosting(context: Context, offered: str, name: str, known: Following | None) -> None:
    """A ticket with a name is for the group that its user founds."""
    founded_here = groups.group_area(context.router.node, name)
    area = known.area if known else founded_here
    if offered != area and (offered, area) != (name, founded_here):
        wanted = name if area == founded_here else area
        remedy = f"ask the hub's operator for `sayso invite --group {wanted}`"
        raise SaysoError("wrong-group", f"that ticket is to host {offered}: {remedy}")
