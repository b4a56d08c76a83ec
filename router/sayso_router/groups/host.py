"""A hub's part: it takes tickets and invitations, and links the members (GRP-27 to GRP-30)."""

from sayso_router.errors import LinkFailure
from sayso_router.group_rules import hub as rules
from sayso_router.group_rules.roster import Roster
from sayso_router.groups.parts import Part
from sayso_router.store.group_links import Farewell
from sayso_router.store.groups import SPENT, Hosting
from sayso_router.wire import groups


class Host(Part):
    def redeem_ticket(self, secret: bytes, keeper: bytes, name: str, cap: int) -> str:
        """Returns the area of the group that is now hosted."""
        area = name if groups.is_group_area(name) else groups.group_area(keeper, name)
        if self._router.links.spend(secret, keeper, self._router.now()):
            known = self.table.hosting(area)
            self._choose(Hosting(area, known.name if known else name, keeper.hex(), cap))
        return area

    def redeem_invitation(self, secret: bytes, joiner: str) -> str | None:
        """GRP-28. Returns the group's area, or None if no group has such an invitation."""
        for area, hosting in self.table.hosted().items():
            name = groups.invitation_hash(area, secret)
            if found := self.table.invitation(area, name):
                self._let_in(hosting, name, *found, joiner)
                return area
        return None

    def _let_in(
        self, hosting: Hosting, name: str, expires: int, used_by: str | None, joiner: str
    ) -> None:
        area, now = hosting.area, self._router.now()
        granted = {each.hex() for each in self.links.granted(area)} | {hosting.keeper}
        if used_by == joiner or (used_by == SPENT + joiner and joiner in granted):  # LINK-18
            return
        if used_by is None and now > expires:
            raise LinkFailure("ticket-expired", "the invitation has expired")
        if used_by or not self.records.roster(area, hosting.keeper).is_open(name, now):
            raise LinkFailure("ticket-used", "the invitation has been used or cancelled")
        if joiner not in granted and len(granted) >= hosting.cap:
            raise LinkFailure("group-full", "this hub takes no more members of the group")
        self.table.set_joiner(area, name, joiner)

    def granted(self, hosting: Hosting, roster: Roster) -> set[bytes]:
        area, now = hosting.area, self._router.now()
        if roster.is_behind:  # The list that is left may name a leaver, or lack a member.
            staying = self.links.granted(area) - set(map(bytes.fromhex, roster.leavers))
            return staying | {bytes.fromhex(hosting.keeper)}
        joiners = self.table.joiners(area)
        for name, joiner in joiners.items():
            if not roster.is_open(name, now):
                self.table.set_joiner(area, name, SPENT + joiner)
        so_far = {self._me, *(each.hex() for each in self.links.granted(area))}
        return set(map(bytes.fromhex, rules.granted(roster, joiners, so_far, hosting.cap, now)))

    def farewell(self, roster: Roster, peer: bytes) -> Farewell | None:
        removals = [each.id for each in roster.leavers.get(peer.hex(), ())]
        return Farewell(removals, self._router.now() + rules.FAREWELL_MS) if removals else None
