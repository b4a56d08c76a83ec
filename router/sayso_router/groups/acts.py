"""What an operator does in a group. None of it uses the network: the caller pairs and syncs."""

from collections.abc import Sequence

from sayso_router.errors import SaysoError
from sayso_router.group_rules.keeper import Offer, has_room
from sayso_router.group_rules.roster import Roster
from sayso_router.groups import advice
from sayso_router.groups.follower import approval_of
from sayso_router.groups.keeper import Keeper
from sayso_router.store.groups import Following, Hosting
from sayso_router.store.links import Areas
from sayso_router.wire import groups
from sayso_router.wire.groups import Request
from sayso_router.wire.tickets import SECRET_BYTES, Endpoint, Invitation, Ticket

# The obstacles that show that a node is not a member. An expired invitation does not show that,
# since the keeper may have admitted the node in time.
_OUT = ("refused", "removed", "left")


class GroupActs(Keeper):
    """Each method is one transaction.

    All but `named` and `check_invitation` need a store in format 2.
    """

    def named(self, name: str) -> Following | None:
        followed = self.table.followed().values()
        return next((each for each in followed if each.name == name), None)

    def check_invitation(self, invitation: Invitation, *, new_keeper: bool = False) -> None:
        """GRP-2."""
        name, known = invitation.name, self.named(invitation.name)
        if invitation.keeper == self._router.node:
            raise SaysoError("own-ticket", "this node made that invitation: use it on another node")
        if known and known.area != invitation.area:
            cause = f"this node already has another group called {name}"
            raise SaysoError("group-exists", f"{cause}: join this one from another --home")
        if known and known.keeper != invitation.keeper.hex() and not new_keeper:
            keeper = self._router.directory.name(bytes.fromhex(known.keeper))
            raise SaysoError(
                "group-exists",
                f"{keeper} keeps {name}, and this invitation is from another node, which would"
                " then say who reads the group: if you have agreed on that, add --new-keeper",
            )

    def found(self, name: str, hub: Ticket | None) -> Following:
        """With no hub, this node hosts the group. Otherwise the first list waits for a sync."""
        with self._router.db.writing():
            following = self._follow(Following(name, self._me, self._me), hub)
            self.table.note(following.area, awaits_sync=bool(hub), needs_epoch=True)
            self._router.groups.settle(following.area)
        return following

    def take_over(self, known: Following, hub: Ticket | None) -> Following:
        """Becomes the keeper of a group that this node follows, or moves it to another hub."""
        with self._router.db.writing():
            area, roster = known.area, self.records.roster(known.area, known.keeper)
            if known.hub and known.hub != (hub.node.hex() if hub else None):
                self._keep_link(bytes.fromhex(known.hub), area)
            following = self._follow(known._replace(keeper=self._me, has_left=False), hub)
            self.table.note(area, awaits_sync=False, invitation=None)
            if known.keeper != self._me and roster.best:
                for leaver in roster.leavers:
                    self.write_removal(
                        area, leaver, sorted(roster.heads(leaver))[: groups.MAX_HEADS]
                    )
                self.table.note(area, needs_epoch=True)
                self.keep(area, roster.best.said)
            self._router.groups.settle(area)
        return following

    def _keep_link(self, old_hub: bytes, area: str) -> None:
        """Makes it the operator's, so that removals reach the members who have yet to move."""
        links = self._router.links
        if links.get(old_hub):
            own = links.own_areas(old_hub) or Areas((), ())
            areas = Areas(*(tuple(sorted({*patterns, area})) for patterns in own))
            links.put(old_hub, areas, self._router.now())

    def join(self, invitation: Invitation, *, review: bool = False) -> Following:
        """GRP-19, once the hub has been shown the secret. `check_invitation` comes first."""
        with self._router.db.writing():
            name, founder, keeper = invitation.name, invitation.founder, invitation.keeper
            known = self.named(name) or Following(name, founder.hex(), keeper.hex())
            chosen = known._replace(
                keeper=keeper.hex(), has_left=False, review=review or known.review
            )
            if review and not known.review and self._router.db.has_groups:
                roster = self.records.roster(known.area, known.keeper)
                so_far = sorted(map(approval_of, {*roster.members, *roster.leavers}))
                chosen = chosen._replace(approved=so_far if self._me in roster.members else None)
            area = invitation.area
            following = self._follow(chosen, invitation.ticket, invitation)
            proof = groups.request_proof(invitation.key, area, self._router.node)
            self._request(area, invitation.hash, proof)
            self._router.groups.settle(area)
        return following

    def _follow(
        self, following: Following, hub: Ticket | None, invitation: Invitation | None = None
    ) -> Following:
        router, area = self._router, following.area
        if hub and hub.node == router.node:
            hub = None
        self._choose(following := following._replace(hub=hub.node.hex() if hub else None))
        if hub:
            self.links.put(hub.node, area, router.now())
            if hub.endpoints:
                router.links.set_endpoints(hub.node, hub.endpoints)
            router.links.set_uplink(router.links.uplink() or hub.node)
            router.refresh_card()
        elif not invitation:
            self._choose(Hosting(area, following.name, self._me, groups.MAX_MEMBERS))
        self.table.note(area, is_cut_off=False)
        if invitation:
            asked = {"invitation": invitation.hash, "expires": invitation.ticket.expires}
            self.table.note(area, **asked, is_invitation_listed=False, was_refused=False)
        self.table.note(area, leave_pos=0)
        router.groups.read_again(area)
        return following

    def _request(self, area: str, invitation: str | None = None, proof: str | None = None) -> None:
        # At least the time, since a restored node may not know its last counter.
        counter = max(self.table.progress(area).counter + 1, self._router.now())
        self._write(area, groups.REQUEST, Request(counter, invitation, proof).content())
        self.table.note(area, counter=counter)

    def invite(
        self, following: Following, endpoints: Sequence[Endpoint], expires: int
    ) -> Invitation:
        router, area = self._router, following.area
        with router.db.writing():
            roster = self.require_keeper(following)
            offers = self.table.progress(area).offers
            offers = {name: o for name, o in offers.items() if router.now() <= Offer(*o).expires}
            if len(offers) >= groups.MAX_INVITATIONS:
                cause = f"{following.name} has {len(offers)} open invitations, which is the limit"
                raise SaysoError(
                    "group-full", f"{cause}: wait until some are used, or --cancel them"
                )
            if not has_room(len(roster.members), len(roster.marks)):
                limits = (
                    f"{groups.MAX_MEMBERS} members, or {groups.MAX_REMOVALS:,} with its leavers"
                )
                raise SaysoError("group-full", f"a group takes {limits}: found another")
            hub = bytes.fromhex(following.hub or self._me)
            ticket = Ticket(hub, tuple(endpoints), router.random(SECRET_BYTES), expires)
            founder, key = bytes.fromhex(following.founder), router.random(SECRET_BYTES)
            invitation = Invitation(following.name, founder, router.node, ticket, key)
            offer = Offer(key.hex(), expires, router.journal.tip().pos)
            self.table.note(area, offers={**offers, invitation.hash: offer})
            router.groups.settle(area)
        return invitation

    def cancel_invitations(self, following: Following) -> None:
        with self._router.db.writing():
            self.require_keeper(following)
            self.table.note(following.area, offers={})
            self._router.groups.settle(following.area)

    def remove(self, following: Following, node: bytes, *, drop: bool = False) -> None:
        with self._router.db.writing():
            roster, name = self.require_keeper(following), self._router.directory.name(node)
            kept = roster.heads(node.hex()) if node.hex() in roster.leavers else set()
            # A leaver is removed again to drop its claims, or to keep those that came late.
            is_change = kept and (
                drop or not kept.issuperset(self.heads(following.area, node.hex()))
            )
            if node == self._router.node:
                raise SaysoError("keeper", "a keeper cannot remove itself: see `sayso group leave`")
            if node.hex() not in roster.members and not is_change:
                cause = f"{name} is not a member of {following.name}"
                raise SaysoError("not-a-member", f"{cause}: `sayso groups` lists them")
            if is_change and len(roster.members) + len(roster.marks) >= groups.MAX_REMOVALS:
                cause = f"{following.name} has no room for a further removal"
                raise SaysoError("group-full", f"{cause}: `sayso block {name}` on each node")
            self.write_removal(following.area, node.hex(), [] if drop else None)
            self._router.groups.settle(following.area)

    def require_keeper(self, following: Following) -> Roster:
        router, name = self._router, following.name
        if following.keeper != self._me:
            keeper = router.directory.name(bytes.fromhex(following.keeper))
            raise SaysoError("not-keeper", f"only {keeper}, who keeps {name}, can do that")
        if following.has_left or self.table.progress(following.area).awaits_sync:
            raise advice.no_key(router, following.area)
        roster = self.records.roster(following.area, self._me)
        if not self.can_sign(roster):
            cause = f"this node's key can no longer sign the list of {name}"
            raise SaysoError("revoked", f"{cause}: run `sayso key rotate`")
        return roster

    def approve(self, following: Following, node: bytes) -> None:
        with self._router.db.writing():
            roster = self.records.roster(following.area, following.keeper)
            if (
                node.hex() not in {*roster.members, *roster.leavers}
                or self._me not in roster.members
            ):
                cause = f"{self._router.directory.name(node)} is not with you in {following.name}"
                raise SaysoError("not-a-member", f"{cause}: `sayso groups` lists the members")
            if following.review:
                approved = sorted({*(following.approved or ()), approval_of(node.hex())})
                self._choose(following._replace(approved=approved))
                self._router.groups.settle(following.area)

    def leave(self, following: Following) -> None:
        area = following.area
        with self._router.db.writing():
            roster = self.records.roster(area, following.keeper)
            if following.keeper == self._me and roster.members.keys() - {self._me}:
                raise SaysoError(
                    "keeper",
                    f"this node keeps {following.name}: remove the other members first, or have"
                    f" one of them run `sayso group create {following.name} --take-over`",
                )
            # A waiting node may have been admitted unawares, so it has to tell the keeper too.
            is_out = advice.obstacle(self._router, following) in _OUT
            # A revocation can cut off the first request, so a member may repeat it.
            asks = following.keeper != self._me and not (following.has_left and is_out)
            if asks:
                self._request(area)
            leave_pos = self._router.journal.tip().pos if asks and not is_out else 0
            self.table.note(area, invitation=None, leave_pos=leave_pos)
            self._choose(following._replace(has_left=True))
            self._router.groups.settle(area)

    def give_up(self, following: Following) -> None:
        """For an invitation that will not admit this node."""
        with self._router.db.writing():
            self.table.note(following.area, invitation=None)
            if not self.forget(following):
                self._router.groups.settle(following.area)

    def forget(self, following: Following) -> bool:
        """Frees a group's name, unless this node has had a key or owes the hub a request.

        Returns whether it did.
        """
        with self._router.db.writing():
            is_leave_unsent = self._router.groups.is_leave_unsent
            if self.table.has_epochs(following.area) or is_leave_unsent(following):
                return False
            self._choose(following, is_ended=True)
            self._router.sealed_rows.vouch_for(following.area, {})
            self._router.groups.settle(following.area)
        return True

    def stop_hosting(self, hosting: Hosting) -> None:
        with self._router.db.writing():
            self._choose(hosting, is_ended=True)
            for peer in set(self.links.peers(hosting.area)) - self.links.granted(hosting.area):
                self.links.remove(peer, hosting.area, self._router.now())
            self._router.groups.settle(hosting.area)
            self._router.refresh_card()
