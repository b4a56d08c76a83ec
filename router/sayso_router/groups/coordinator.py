"""Reads what arrives for the groups of this node, and has each of its roles act on it.

All that a record calls for is done in the transaction that stores it, so none of it can be
forgotten. Only opening a long history takes further steps.

Three things grow with a group's records. A keeper looks through all the requests whenever the
group changes. A member reads all its keys whenever something sealed arrives. And when a node joins
or is removed, each member goes through that node's emissions in one transaction.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from sayso_router.errors import Refusal, StoreError
from sayso_router.groups.host import Host
from sayso_router.groups.keeper import Keeper
from sayso_router.groups.parts import Part
from sayso_router.router import Router
from sayso_router.store.groups import Following
from sayso_router.wire import groups, names
from sayso_router.wire.emission import RECORD_KINDS, SEALED, Emission
from sayso_router.wire.groups import MemberList, Removal, Request


class Groups(Part):
    def __init__(self, router: Router) -> None:
        super().__init__(router)
        # A `Keeper` is a `Follower` too, so one object plays both roles.
        self._member, self._host = Keeper(router), Host(router)
        # The areas that `settle` has to look at. Only the holder of the write lock uses it.
        self._unsettled: set[str] = set()

    def take(self, batch: Sequence[Emission], rejudged: Sequence[bytes], *, here: bool) -> None:
        """Takes in rows that were just appended, and those whose standing has changed."""
        by_area: dict[str | None, list[Emission]] = {}
        for each in batch:
            by_area.setdefault(each.area, []).append(each)
        known = self.table.areas()
        for area in known.intersection(by_area):
            self._router.sealed_rows.keep_ancestors(area, by_area[area])
            self._read(area, by_area[area], here=here)
            if not here and any(each.kind == SEALED for each in by_area[area]):
                self._router.sealed_rows.open_again(
                    area, self._router.journal.tip().pos - len(batch)
                )
        for area in known & self.records.areas_among(rejudged):
            self.read_again(area)
        if names.NETWORK_AREA in by_area:  # A member may have a new card, or a revoked key.
            self._unsettled.update(self.table.followed())

    def take_body(self, emission: Emission) -> None:
        """For a body that has come after its envelope."""
        if emission.area and emission.area in self.table.areas():
            self._read(emission.area, [emission], here=False)
            self._router.sealed_rows.close(emission.id)
            [entry] = self._router.journal.entries_for([emission.id])
            self._router.sealed_rows.open_again(emission.area, entry.pos - 1)

    def read_again(self, area: str) -> None:
        """Goes through all the records of a group, as is needed when it is new here."""
        self.records.forget_sent(area)
        self._read(area, self.records.in_journal(area), here=False)
        if self.table.following(area):
            self.table.note(area, needs_merge=True)
        self._unsettled.add(area)

    def _read(self, area: str, emissions: Iterable[Emission], *, here: bool) -> None:
        following, hosting = self.table.following(area), self.table.hosting(area)
        keepers = {each.keeper for each in (following, hosting) if each}
        for each in emissions:
            if each.kind not in RECORD_KINDS or each.expires is not None:
                continue
            with suppress(Refusal):  # A record that breaks its schema is ignored.
                if each.kind in (groups.LIST, groups.REMOVAL):
                    is_news = each.node.hex() in keepers and self._read_keepers(area, each, here)
                elif each.kind == groups.KEYS:
                    is_news = bool(following) and self._member.take_keys(area, each)
                else:  # Only the keeper acts on a request. The others report who waits.
                    request = Request.read(each.body)
                    is_new = self.records.add(each, request.counter, request.invitation)
                    is_news = is_new and bool(following and following.keeper == self._me)
                if is_news:
                    self._unsettled.add(area)

    def _read_keepers(self, area: str, record: Emission, here: bool) -> bool:
        """Reads a keeper's record, which is a list or a removal. Returns whether it is new."""
        progress = self.table.progress(area) if self.table.following(area) else None
        if record.kind == groups.LIST:
            said = MemberList.read(record.body)
            is_new = self.records.add(record, said.counter, said.epoch)
            if self.table.hosting(area):
                self.table.add_invitations(area, said.invitations)
            if progress and progress.invitation in said.invitations:
                self.table.note(area, is_invitation_listed=True)
        else:
            leaver, is_new = Removal.read(record.body).node, self.records.add(record)
            # A hub sends a leaver only its removal, and not the list that admitted it.
            if progress and is_new and leaver == self._me and progress.is_invitation_listed:
                self.table.note(area, invitation=None, leave_pos=0)
        if progress and is_new and not here and record.node == self._router.node:  # GRP-25
            self.table.note(area, offers={}, needs_merge=True)
        return is_new

    def settle(self, *areas: str) -> None:
        """Does all that is due in these groups, and in those that have had news."""
        for area in sorted({*areas, *self._unsettled}):
            following = self.table.following(area)
            if following and following.keeper == self._me and not following.has_left:
                self._member.keep(area)
            if following:
                self._member.refresh(following, self.records.roster(area, following.keeper))
            if self._relink(area):
                self._router.refresh_card()
        self._unsettled.clear()
        self._member.open_some()

    def _relink(self, area: str, *, is_upkeep: bool = False) -> bool:
        """Returns whether a link has changed."""
        now, granted = self._router.now(), self.links.granted(area)
        following, hosting = self.table.following(area), self.table.hosting(area)
        roster = hosting and self.records.roster(area, hosting.keeper)
        wanted = self._host.granted(hosting, roster) if hosting and roster else set()
        if following and following.hub:
            # A leaver's link is left to upkeep, so that the sync which brings the news ends well.
            hub = bytes.fromhex(following.hub)
            if not self._has_ended(following) or (hub in granted and not is_upkeep):
                wanted.add(hub)
        wanted.discard(self._router.node)
        for peer in sorted(wanted - granted):
            self.links.put(peer, area, now)
        for peer in sorted(granted - wanted):
            if farewell := roster and self._host.farewell(roster, peer):
                self.links.put(peer, area, now, farewell)
            else:
                self.links.remove(peer, area, now)
        return wanted != granted

    def _has_ended(self, following: Following) -> bool:
        """Whether this node has nothing more to hear from its hub."""
        area, keeper = following.area, following.keeper
        if (obstacle := self.table.progress(area).obstacle) != "removed":
            return obstacle == "left" and not self.is_leave_unsent(following)
        # A keeper that has forgotten a readmission will make it again (GRP-25).
        undone = {mark for each in self.records.lists(area, keeper) for mark in each.undone}
        against = self.records.roster(area, keeper).leavers.get(self._me, ())
        return any(each.mark not in undone for each in against)

    def is_leave_unsent(self, following: Following) -> bool:
        hub = following.hub_link(self._router.links)
        return bool(hub and hub.acknowledged < self.table.progress(following.area).leave_pos)

    def members(self) -> set[bytes]:
        """The members of all the groups that this node follows."""
        rosters = (self.records.roster(a, each.keeper) for a, each in self.table.followed().items())
        return {bytes.fromhex(node) for each in rosters for node in each.members}

    def possible_ends(self) -> set[bytes]:
        """Where this node's streams end for the members, if it has been removed.

        That is at the heads of its removal or, until it hears, at anything that was on its way.
        """
        ends: set[bytes] = set()
        for area, following in self.table.followed().items():
            for removal in self.records.removals(area, following.keeper):
                ends.update(map(bytes.fromhex, removal.heads if removal.node == self._me else ()))
            if hub := following.hub_link(self._router.links):
                unsent = self._router.sealed_rows.written_after
                ends.update(unsent(area, hub.acknowledged, groups.MAX_HEADS))
        return ends

    def open_some(self) -> bool:
        """Takes a step of opening what came ahead of its key. Returns whether more may be due."""
        return self._member.open_some()

    def end_lapsed_links(self) -> None:
        """Ends the links of expired joiners and of leavers.

        It signs nothing, so the caller has to refresh the card.
        """
        now = self._router.now()
        self.links.end_farewells(now)
        for area in self.table.with_expired_joiners(now):
            self._relink(area)
        for area, following in self.table.followed().items():
            hub = following.hub_link(self._router.links)
            if hub and area in hub.areas.read and self._has_ended(following):
                self._relink(area, is_upkeep=True)

    def redeem(self, secret: bytes, joiner: bytes) -> bool:
        """Returns whether the secret is a hosting ticket's or an invitation's."""
        if ticket := self.table.hosting_ticket(secret):
            self.read_again(self._host.redeem_ticket(secret, joiner, *ticket))
        elif area := self._host.redeem_invitation(secret, joiner.hex()):
            self._unsettled.add(area)
        else:
            return False
        self.settle()
        return True

    def note_subscription(self, peer: bytes, patterns: tuple[str, ...]) -> None:
        """Only reports depend on it, so a full disk need not end the connection."""
        for area, each in self.table.followed().items():
            is_cut_off = not names.carries(patterns, area)
            if each.hub == peer.hex() and self.table.progress(area).is_cut_off != is_cut_off:
                with suppress(StoreError), self._router.db.writing(durable=False):
                    self.table.note(area, is_cut_off=is_cut_off)

    def awaiting_sync(self, peer: bytes) -> list[str]:
        """The groups whose keeper, this node, signs nothing until it has synced with the peer."""
        with self._router.db.reading():
            hubbed = (
                area for area, each in self.table.followed().items() if each.hub == peer.hex()
            )
            return [area for area in hubbed if self.table.progress(area).awaits_sync]

    def note_synced(self, peer: bytes) -> None:
        with self._router.db.writing():
            for area in self.awaiting_sync(peer):
                self.table.note(area, awaits_sync=False)
                self.settle(area)

    def note_restored(self) -> None:
        """GRP-26: this node may have forgotten what it signed."""
        for area, each in self.table.followed().items():
            if each.keeper == self._me:
                self.table.note(area, awaits_sync=bool(each.hub), offers={}, needs_epoch=True)
            self._unsettled.add(area)
