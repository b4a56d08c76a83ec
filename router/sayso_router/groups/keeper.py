"""A keeper's part: it signs the lists and removals that `group_rules/keeper.py` calls for."""

from collections.abc import Mapping, Sequence

from sayso_router.group_rules import keeper as rules
from sayso_router.group_rules.keeper import Draft, Offer
from sayso_router.group_rules.roster import Roster, SignedList, heads_of
from sayso_router.groups.follower import Follower
from sayso_router.wire import groups
from sayso_router.wire.groups import EPOCH_BYTES, MemberList, Removal


class Keeper(Follower):
    def can_sign(self, roster: Roster) -> bool:
        generation = self._router.keyring.signer().generation
        counter = rules.next_counter(roster, generation, self._router.now())
        return not self._router.is_revoked() and bool(counter)

    def heads(self, area: str, node: str) -> list[str]:
        return heads_of(self._router.sealed_rows.lasting(area, bytes.fromhex(node)))

    def write_removal(self, area: str, node: str, heads: Sequence[str] | None = None) -> None:
        """By default it keeps all that the node has written."""
        if heads is None:
            heads = self.heads(area, node)
        self._write(area, groups.REMOVAL, Removal(node, heads).content())

    def keep(self, area: str, inherited: MemberList | None = None) -> None:
        """Does all that is due. `inherited` is the last list of the keeper that it follows on."""
        progress, now = self.table.progress(area), self._router.now()
        roster = self.records.roster(area, self._me)
        if progress.awaits_sync or not self.can_sign(roster):
            return
        earlier = [inherited] if inherited else []
        if progress.needs_merge:  # GRP-25
            lists, read = self.records.lists(area, self._me), self.records.marks_read(area)
            if all(each.marks <= read for each in lists):
                earlier += lists
                self.table.note(area, needs_merge=False)
        offers = {name: Offer(*each) for name, each in progress.offers.items()}
        requests = self.records.requests(area, offers)
        new = rules.draft(area, roster, earlier, offers, requests, now)
        if leaving := rules.asking_to_leave(new, requests, self._me):
            for node in leaving:
                self.write_removal(area, node)
            roster = self.records.roster(area, self._me)
            new = rules.draft(area, roster, earlier, offers, requests, now)

        revoked = self.records.revoked_generations(new.members)
        epoch = self.table.epoch(area, roster.best.said.epoch) if roster.best else None
        # If the clock went back too, a forgotten list may be the best again. Its floors show that.
        was_key_revoked = any(
            len(keys) > progress.revoked.get(node, 0)
            or rules.floor(roster.members[node], 1, keys) > roster.members[node]
            for node, keys in revoked.items()
            if node in roster.members
        )
        if progress.needs_epoch or was_key_revoked:
            epoch = None
        if epoch is None or rules.is_news(new, roster, now):
            self._sign(
                area, roster, new, None if rules.needs_new_epoch(new, roster) else epoch, revoked
            )

    def _sign(
        self,
        area: str,
        roster: Roster,
        new: Draft,
        epoch: bytes | None,
        revoked: Mapping[str, list[int]],
    ) -> None:
        """With no epoch given, it begins one."""
        if len(roster.marks) > groups.MAX_REMOVALS:  # Only a stolen key or a copy can cause this.
            return
        signer, begun = self._router.keyring.signer(), None
        if epoch is None:
            epoch = begun = self._router.random(EPOCH_BYTES)
            self.table.add_epoch(area, epoch)
        cards = {node: card.generation for node, card in self.records.cards(new.members).items()}
        cards[self._me] = signer.generation
        said = MemberList(
            rules.next_counter(roster, signer.generation, self._router.now()) or 1,
            {
                node: rules.floor(so_far, cards.get(node, 1), revoked.get(node, ()))
                for node, so_far in new.members.items()
            },
            groups.epoch_name(epoch),
            groups.list_proof(epoch, signer.key.public),
            {name: offer.expires for name, offer in new.offers.items()},
            new.removals,
            new.undone,
        )
        coming = SignedList(said, signer.key.public, signer.generation)
        self.send_epochs(area, Roster(self._me, coming, roster.removals), begun=begun)
        self._write(area, groups.LIST, said.content())
        counts = {node: len(keys) for node, keys in revoked.items()}
        self.table.note(area, offers=new.offers, revoked=counts, needs_epoch=False)
