"""The methods of `Node` for groups. `invite` and `join`, which serve groups too, are the links'."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from sayso.common import times
from sayso.core.base import NodeBase, operator_only
from sayso.core.context import Context
from sayso.core.endpoints import own_endpoints, read_endpoints
from sayso.core.group_status import find_group, group_states, open_invitations
from sayso.features.groups import results
from sayso_router.errors import SaysoError
from sayso_router.groups import advice
from sayso_router.groups.acts import GroupActs
from sayso_router.store.groups import Following, Hosting
from sayso_router.wire.tickets import Endpoint


class GroupsApi(NodeBase):
    def groups(self) -> results.Groups:
        """List this node's groups, with their members and its own state in each."""
        return _report(self._context)

    @operator_only
    def group_create(
        self, name: str, *, hub: str | None = None, take_over: bool = False
    ) -> results.Groups:
        """Found a group, with this node as its keeper.

        Its members believe each other in the areas NAME and NAME.*, which its hub cannot read.

        Args:
            name: Up to 32 lower-case letters, digits, _ or -.
            hub: The ticket from `sayso invite --group` on the hub, or a peer that is linked
                already. Without it, this node is the hub.
            take_over: Carry on a group that this node is in: as its new keeper, or on a new hub.
        """
        from sayso.features.groups import founding

        warnings, backup = founding.create(self._context, name, hub, take_over)
        report = _report(self._context, name, warnings)
        return replace(report, backup=str(backup) if backup else None)

    @operator_only
    def group_invite(
        self,
        name: str,
        *,
        endpoints: Sequence[str] = (),
        ttl: timedelta = timedelta(days=7),
        cancel: bool = False,
    ) -> results.GroupInvitation:
        """Make a one-use invitation to a group that this node keeps.

        Args:
            name: The group.
            endpoints: Where the joiner can reach the hub: HOST:PORT, or a ws:// or wss:// URL. By
                default, where this node does.
            ttl: How long it is good for. This node has to come online in that time, to admit them.
            cancel: Make none, and close all that are open.
        """
        context, acts = self._context, GroupActs(self._context.router)
        following, invitation = find_group(context, name), None
        if context.router.groups.table.progress(following.area).awaits_sync:
            _tell_hub(context, following)
        acts.require_keeper(following)
        if cancel:
            acts.cancel_invitations(following)
        else:
            reachable = _hub_endpoints(context, following, endpoints)
            invitation = acts.invite(following, reachable, context.router.now() + times.span(ttl))
        return results.GroupInvitation(
            ticket=str(invitation) if invitation else None,
            group=name,
            endpoints=[str(each) for each in invitation.ticket.endpoints] if invitation else [],
            expires=times.moment(invitation.ticket.expires) if invitation else None,
            is_served=context.home.is_served(),
            warnings=_tell_hub(context, following),
        )

    @operator_only
    def group_remove(self, name: str, who: str, *, drop_claims: bool = False) -> results.Groups:
        """End a membership in a group that this node keeps.

        What the member has claimed still counts, and it reads nothing new.

        Args:
            name: The group.
            who: The member's nickname, or its id.
            drop_claims: Have the members stop believing all that it has claimed.
        """
        context = self._context
        following = find_group(context, name)
        is_behind = bool(_tell_hub(context, following))
        GroupActs(context.router).remove(following, context.names.node(who), drop=drop_claims)
        warnings = _tell_hub(context, following)
        if drop_claims:
            warnings.append("if that node is ever admitted again, all its claims count again")
        elif is_behind:
            cause = "those of its claims that this node had not received stop counting"
            warnings.append(f"{cause}: to keep them, run this again once the hub can be reached")
        return _report(context, name, warnings)

    @operator_only
    def group_approve(self, name: str, who: str) -> results.Groups:
        """Give a new member its voice, in a group that was joined with --review.

        Args:
            name: The group.
            who: The member's nickname, or its id.
        """
        context = self._context
        GroupActs(context.router).approve(find_group(context, name), context.names.node(who))
        return _report(context, name)

    @operator_only
    def group_leave(self, name: str) -> results.Groups:
        """Leave a group, or on its hub stop hosting it.

        This node keeps what it knows, and the others keep what it has claimed.

        Args:
            name: The group. On a hub, its area will do too.
        """
        context, acts = self._context, GroupActs(self._context.router)
        if not acts.named(name) and (hosting := _find_hosted(context, name)):
            acts.stop_hosting(hosting)
            return _report(context, name, [f"this node no longer hosts {hosting.name}"])
        following = find_group(context, name)
        acts.leave(following)
        warnings = _tell_hub(context, following)
        if advice.is_cut_off(context.router, following):
            # The hub would never take the request, and leaving again stops waiting to deliver it.
            acts.leave(find_group(context, name))
        if acts.forget(following):
            warnings = [f"this node was never admitted to {name}, and has forgotten it"]
        elif warnings and not acts.table.has_epochs(following.area):
            warnings.append(f"to forget {name} without telling its hub, leave it again")
        return _report(context, name, warnings)


def _tell_hub(context: Context, following: Following) -> list[str]:
    """Syncs with the hub, and returns a warning if that fails."""
    from sayso.core.dialling import sync_with_hub

    trouble = sync_with_hub(context, following)
    if not trouble and (cut_off := advice.why_cut_off(context.router, following)):
        return [cut_off]
    return [f"this takes effect at the next `sayso sync`, since {trouble}"] if trouble else []


def _hub_endpoints(
    context: Context, following: Following, given: Sequence[str]
) -> Sequence[Endpoint]:
    if not following.hub:
        return own_endpoints(context, given)
    link = following.hub_link(context.router.links)
    if reachable := read_endpoints(given) or (link and link.endpoints):
        return reachable
    cause = "the invitation has to say where the hub listens"
    raise SaysoError("no-endpoint", f"{cause}: give --endpoint HOST:PORT")


def _hosted(context: Context) -> list[Hosting]:
    router = context.router
    return sorted(router.groups.table.hosted().values()) if router.db.has_groups else []


def _find_hosted(context: Context, name: str) -> Hosting | None:
    found = [each for each in _hosted(context) if name in (each.name, each.area)]
    if len(found) > 1:
        cause = f"{len(found)} groups here are called {name}"
        raise SaysoError("ambiguous", f"{cause}: give the area that `sayso groups` shows")
    return next(iter(found), None)


def _report(
    context: Context, only: str | None = None, warnings: Sequence[str] = ()
) -> results.Groups:
    with context.router.db.reading():
        followed = group_states(context)
        areas = {each.area for each in followed}
        return results.Groups(
            groups=[each for each in followed if only in (None, each.name)],
            hosted=[
                _as_result(context, h) for h in _hosted(context) if not only and h.area not in areas
            ],
            warnings=[each for each in warnings if each not in {g.trouble for g in followed}],
        )


def _as_result(context: Context, hosting: Hosting) -> results.HostedGroup:
    groups, name = context.router.groups, context.names.name
    roster = groups.records.roster(hosting.area, hosting.keeper)
    expiring, joiners = open_invitations(context, hosting.area, roster)
    return results.HostedGroup(
        name=hosting.name,
        area=hosting.area,
        keeper=name(bytes.fromhex(hosting.keeper)),
        members=sorted(name(bytes.fromhex(each)) for each in roster.members),
        linked=len(groups.links.granted(hosting.area)),
        cap=hosting.cap,
        expiring=expiring,
        joiners=joiners,
    )
