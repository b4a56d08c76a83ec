"""Who the members and leavers are, and what follows from that for one node (GRP-3 to GRP-17)."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sayso_router.wire import groups
from sayso_router.wire.groups import MemberList

_MARK_DIGITS = 16


class SignedList(NamedTuple):
    said: MemberList
    key: bytes
    generation: int
    is_key_revoked: bool = False


class SignedRemoval(NamedTuple):
    """`pos` is its position in this node's journal."""

    id: bytes
    pos: int
    node: str
    heads: Sequence[str]
    standing: bool

    @property
    def mark(self) -> str:
        return self.id.hex()[:_MARK_DIGITS]


class Roster:
    """A group as one node sees it, from the keeper's best list and all its removals.

    It `is_behind` if the node has had a better list, and lost that to damage.
    """

    def __init__(
        self,
        keeper: str,
        best: SignedList | None,
        read: Iterable[SignedRemoval],
        *,
        is_behind: bool = False,
    ) -> None:
        self.keeper, self.best, self.is_behind = keeper, best, is_behind
        self.removals = [each for each in read if each.standing and each.node != keeper]
        self.marks = {each.mark for each in self.removals}
        undone = set(best.said.undone if best else ())
        # The removals in force, by the node that each removes.
        self.leavers: dict[str, list[SignedRemoval]] = {}
        for each in self.removals:
            if each.mark not in undone:
                self.leavers.setdefault(each.node, []).append(each)
        listed = best.said.members if best else {}
        # Each with its floor.
        self.members = {node: floor for node, floor in listed.items() if node not in self.leavers}

    @property
    def is_current(self) -> bool:
        """GRP-9: whether the best list's epoch was begun in knowledge of all that this node has."""
        best = None if self.is_behind else self.best
        return bool(best and not best.is_key_revoked and self.marks <= best.said.marks)

    def heads(self, leaver: str) -> set[str]:
        removals = self.leavers[leaver]
        is_dropped = not all(each.heads for each in removals)
        return set() if is_dropped else {head for each in removals for head in each.heads}

    def is_open(self, invitation: str, now: int) -> bool:
        return bool(self.best and now <= self.best.said.invitations.get(invitation, -1))


def allows_sending(epoch: bytes, lists: Iterable[SignedList], read_marks: set[str]) -> bool:
    """GRP-16, given the lists that name the epoch and the marks of every removal read."""
    return any(
        each.said.proof == groups.list_proof(epoch, each.key) and each.said.marks <= read_marks
        for each in lists
    )


class Recipient(NamedTuple):
    """What a member's best card says."""

    seal: str
    generation: int


def epochs_owed(
    roster: Roster,
    me: str,
    cards: Mapping[str, Recipient],
    held: Collection[str],
    sent: Mapping[tuple[str, str], Collection[str]],
    may_send: Callable[[str], bool],
) -> dict[tuple[str, ...], list[str]]:
    """GRP-15, GRP-17: sets of epochs, each with the sealing keys to which it has to be sent.

    `sent` has the epochs that have gone from each sender to each sealing key.
    """
    owed: dict[tuple[str, ...], list[str]] = {}
    if roster.is_current and me in roster.members:
        for node, floor in roster.members.items():
            if (card := cards.get(node)) and card.generation >= floor:
                had = (sent.get((each, card.seal), ()) for each in {roster.keeper, node, me})
                if missing := tuple(sorted(filter(may_send, set(held).difference(*had)))):
                    owed.setdefault(missing, []).append(card.seal)
    return owed


def heads_of(emissions: Sequence[tuple[bytes, bytes | None]]) -> list[str]:
    """GRP-22, from the id and `prev` of a leaver's emissions. Of too many, the latest are taken."""
    ancestors = {prev for _, prev in emissions}
    return [each.hex() for each, _ in emissions if each not in ancestors][-groups.MAX_HEADS :]
