"""A member's part: taking keys and passing them on, opening, and vouching (GRP-3 to GRP-17)."""

from collections.abc import Collection
from functools import cache, partial

from sayso_router.group_rules import roster as rules
from sayso_router.group_rules.roster import Recipient, Roster
from sayso_router.groups.parts import Part
from sayso_router.store.groups import Following, Progress
from sayso_router.wire import groups, sealed_bodies, sealing
from sayso_router.wire.emission import Emission
from sayso_router.wire.groups import Keys
from sayso_router.wire.sealed_bodies import Place

_ROWS_PER_STEP, _BYTES_PER_STEP = 2048, 2_000_000
# These keep a record of keys well within the size of an emission.
_EPOCHS_PER_RECORD, _SEALS_PER_RECORD, _SEALED_BYTES_PER_RECORD = 256, 256, 48_000
_APPROVED_DIGITS = 32


def approval_of(node: str) -> str:
    """Half an id tells nodes apart, and lets every approval fit in one emission."""
    return node[:_APPROVED_DIGITS]


def counts(following: Following, node: str) -> bool:
    """GRP-7: whether the operator's review, if any, lets this node have a voice."""
    return not following.review or approval_of(node) in (following.approved or ())


class Follower(Part):
    def take_keys(self, area: str, record: Emission) -> bool:
        """GRP-14. Returns whether it brought an epoch."""
        keys, is_new = Keys.read(record.body), False
        self.records.note_sent(record, keys)
        for key in sealing.open_keys(area, keys, self._router.keyring.sealing_secrets()):
            is_new |= self.table.add_epoch(area, key)
        if is_new:
            self._router.sealed_rows.open_again(area)
        return is_new

    def open_some(self) -> bool:
        """GRP-10, in steps of bounded size. Returns whether more may be due."""
        stored = self._router.sealed_rows
        if not (due := stored.due()):
            return False
        area, name, after = due
        epochs = cache(partial(self.table.epoch, area))
        # With no epoch nothing opens, and the first to arrive starts from the beginning.
        start = after if self.table.has_epochs(area) else self._router.journal.tip().pos
        opened = [
            (pos, *inner)
            for pos, body, expires, *place in stored.unopened(
                area, start, _ROWS_PER_STEP, _BYTES_PER_STEP
            )
            if (
                inner := sealed_bodies.unseal(
                    body, Place(*place), epochs, name, expires=expires is not None
                )
            )
        ]
        stored.save_opened(area, opened)
        # Whoever has not got this far in the journal will find the rows open.
        followed = max((each.pos for each, _ in self._router.journal.followers()), default=0)
        stored.note_changed(pos for pos, *_ in opened if pos <= followed)
        return stored.due() is not None

    def refresh(self, following: Following, roster: Roster) -> None:
        """Brings all that depends on the roster up to date."""
        area = following.area
        if following.review and following.approved is None and self._me in roster.members:
            following = following._replace(approved=self._present_at_admission(area, roster))
            self._choose(following)
        voices: dict[str, str | None] = dict.fromkeys(roster.members)
        voices |= {node: " ".join(sorted(roster.heads(node))) for node in roster.leavers}
        self._router.sealed_rows.vouch_for(
            area, {bytes.fromhex(n): heads for n, heads in voices.items() if counts(following, n)}
        )
        self._note_answer(area, roster)
        held = self.table.listed_epochs(area)
        obstacle = _obstacle(following, self.table.progress(area), roster, self._me, held)
        self.table.note(area, obstacle=obstacle)
        self.table.seal_with(area, roster.best.said.epoch if roster.best and not obstacle else None)
        if obstacle in (None, "keyless"):
            self.send_epochs(area, roster)

    def _present_at_admission(self, area: str, roster: Roster) -> list[str]:
        first = next(e for e in self.records.lists(area, roster.keeper) if self._me in e.members)
        gone = (each.node for each in roster.removals if each.mark in first.marks)
        return sorted({approval_of(node) for node in (*first.members, *gone)})

    def _note_answer(self, area: str, roster: Roster) -> None:
        """The keeper has answered once a list has had the invitation, and the best one does not."""
        progress = self.table.progress(area)
        listed = roster.best.said.invitations if roster.best else {}
        if (
            progress.invitation
            and progress.is_invitation_listed
            and progress.invitation not in listed
        ):
            self.table.note(area, invitation=None, was_refused=True)
        if self._me in roster.members:
            self.table.note(area, was_refused=False)

    def send_epochs(self, area: str, roster: Roster, *, begun: bytes | None = None) -> None:
        """GRP-17. `begun` is the epoch of a list that is about to be signed."""
        router, held = self._router, self.table.listed_epochs(area)
        if router.is_revoked():
            return
        if begun:
            held[groups.epoch_name(begun)] = begun
        read_marks = self.records.marks_read(area)

        @cache
        def may_send(name: str) -> bool:
            lists = self.records.lists_naming(area, name)
            return held[name] == begun or rules.allows_sending(held[name], lists, read_marks)

        own = Recipient(router.keyring.sealing_key().hex(), router.keyring.signer().generation)
        cards = self.records.cards(roster.members) | {self._me: own}
        sent = self.records.sent(area, roster.members)
        for owed, seals in rules.epochs_owed(roster, self._me, cards, held, sent, may_send).items():
            for start in range(0, len(owed), _EPOCHS_PER_RECORD):
                self._send(area, [held[n] for n in owed[start : start + _EPOCHS_PER_RECORD]], seals)

    def _send(self, area: str, epochs: list[bytes], seals: list[str]) -> None:
        names = [groups.epoch_name(each) for each in epochs]
        sealed = [(s, text) for s in seals if (text := sealing.seal_keys(area, epochs, s))]
        if sealed:
            entry_bytes = len("".join(sealed[0])) + 5
            at_once = min(_SEALS_PER_RECORD, _SEALED_BYTES_PER_RECORD // entry_bytes)
            for start in range(0, len(sealed), at_once):
                keys = Keys(names, dict(sealed[start : start + at_once]))
                self._write(area, groups.KEYS, keys.content())


def _obstacle(
    following: Following, progress: Progress, roster: Roster, me: str, held: Collection[str]
) -> str | None:
    """GRP-9: what keeps this node from sealing."""
    if following.has_left:
        return "leaving" if me in roster.members and me != roster.keeper else "left"
    if progress.awaits_sync:
        return "unsynced"
    if not (roster.best and me in roster.members):
        if progress.invitation:
            return "unadmitted"
        return (
            "removed" if me in roster.leavers else "refused" if progress.was_refused else "unlisted"
        )
    if not roster.is_current:
        return "outdated"
    return None if roster.best.said.epoch in held else "keyless"
