"""The state of the groups that this node follows, which more than one command reports."""

from collections import Counter
from datetime import datetime
from typing import Literal

from sayso.common import times
from sayso.common.quoting import plural
from sayso.core.context import Context
from sayso.core.results import GroupState
from sayso_router.errors import SaysoError
from sayso_router.group_rules.roster import Roster
from sayso_router.groups import advice
from sayso_router.groups.acts import GroupActs
from sayso_router.groups.follower import counts
from sayso_router.store.groups import Following
from sayso_router.wire import names

_STATES: dict[str | None, Literal["waiting", "removed"]] = {
    **dict.fromkeys(("unadmitted", "expired", "refused", "cut-off", "unlisted"), "waiting"),
    **dict.fromkeys(("leaving", "left", "closed", "removed"), "removed"),
}


def find_group(context: Context, name: str) -> Following:
    if following := GroupActs(context.router).named(name):
        return following
    cause = f"this node is in no group called {name[:80]!r}"
    raise SaysoError("unknown-group", f"{cause}: `sayso groups` lists its groups")


def group_states(context: Context) -> list[GroupState]:
    router = context.router
    with router.db.reading():
        followed = router.groups.table.followed()
        return [group_state(context, each) for each in followed.values()]


def group_state(context: Context, following: Following) -> GroupState:
    router, me = context.router, context.router.node.hex()

    def name(node: str) -> str:
        return context.names.name(bytes.fromhex(node))

    with router.db.reading():
        following = router.groups.table.following(following.area) or following
        roster = router.groups.records.roster(following.area, following.keeper)
        members = sorted(roster.members, key=name)
        expiring, joiners = open_invitations(context, following.area, roster)
        is_member = me in roster.members
        return GroupState(
            name=following.name,
            area=following.area,
            state=_STATES.get(advice.obstacle(router, following))
            or ("member" if is_member else "waiting"),
            reason=advice.explain(router, following),
            trouble=advice.why_cut_off(router, following),
            keeper=name(following.keeper),
            keeper_node=names.node_text(bytes.fromhex(following.keeper)),
            hub=name(following.hub) if following.hub else None,
            members=list(map(name, members)),
            member_nodes=[names.node_text(bytes.fromhex(each)) for each in members],
            leavers=sorted(map(name, roster.leavers)),
            review=following.review,
            unapproved=[name(e) for e in members if is_member and not counts(following, e)],
            invitations=len(expiring),
            expiring=expiring,
            joiners=joiners,
        )


def open_invitations(
    context: Context, area: str, roster: Roster
) -> tuple[list[datetime], list[str]]:
    """When each ends, and the names of the nodes that have asked to be admitted by one."""
    router = context.router
    listed = roster.best.said.invitations if roster.best else {}
    still_open = {name: end for name, end in listed.items() if roster.is_open(name, router.now())}
    requests = router.groups.records.requests(area, still_open) if still_open else {}
    asking = {node for node, each in requests.items() if each.invitation} - roster.members.keys()
    return (
        sorted(map(times.moment, still_open.values())),
        sorted(context.names.name(bytes.fromhex(each)) for each in asking),
    )


def group_warnings(context: Context, *, for_keeper: bool = False) -> list[str]:
    """Each is a cause, a colon and a remedy. `for_keeper` adds who waits to be admitted."""
    found = []
    for each in group_states(context):
        if each.reason:
            remedy = "" if ": " in each.reason else ": `sayso groups` shows how far it has got"
            found.append(
                f"nothing can be written in the group {each.name}, since {each.reason}{remedy}"
            )
        if each.trouble:
            found.append(each.trouble)
        is_awaited = for_keeper and each.invitations and each.keeper_node == context.node_id
        if is_awaited and not context.home.is_served():
            invitations = plural(each.invitations, "open invitation")
            cause = f"{each.name} has {invitations}, and no server is running to admit anyone"
            found.append(
                f"{cause}: run `sayso service install`, or `sayso sync` once they have joined"
            )
    return found


def ended_groups(context: Context) -> list[str]:
    """The names of those that this node has left, or was removed from."""
    return [each.name for each in group_states(context) if each.state == "removed"]


def group_names(context: Context) -> dict[str, str]:
    """By group area, the name of each group that is followed or hosted, unless two share it."""
    if not context.router.db.has_groups:
        return {}
    table = context.router.groups.table
    named = {area: each.name for area, each in table.hosted().items() if each.name != area}
    named |= {area: each.name for area, each in table.followed().items()}
    counts = Counter(named.values())
    return {area: name for area, name in named.items() if counts[name] == 1}
