"""What a keeper's next list says (GRP-20 to GRP-25)."""

import hmac
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sayso_router.group_rules.roster import Roster
from sayso_router.wire import groups
from sayso_router.wire.groups import MemberList, Request


class Offer(NamedTuple):
    """What a keeper keeps of an open invitation. `pos` is where its journal ended at the time."""

    key: str
    expires: int
    pos: int


class Draft(NamedTuple):
    """A list that has no counter and no epoch yet. `members` has the floors so far."""

    members: dict[str, int]
    offers: dict[str, Offer]
    removals: list[str]
    undone: list[str]


def asking_to_leave(new: Draft, requests: Mapping[str, Request], keeper: str) -> list[str]:
    """GRP-22, from each node's best request."""
    leaving = (node for node, request in requests.items() if not request.invitation)
    return [node for node in leaving if node in new.members and node != keeper]


def has_room(members: int, removals: int) -> bool:
    """Whether one more may be admitted, and every member still be removed."""
    return members < groups.MAX_MEMBERS and members + removals < groups.MAX_REMOVALS


def draft(
    area: str,
    roster: Roster,
    earlier: Sequence[MemberList],
    offers: Mapping[str, Offer],
    requests: Mapping[str, Request],
    now: int,
) -> Draft:
    """`earlier` are lists to merge with the best (GRP-25). `requests` are in order of arrival."""
    lists = [*earlier, *([roster.best.said] if roster.best else [])]
    undone = roster.marks & {mark for each in lists for mark in each.undone}
    leavers = {each.node for each in roster.removals if each.mark not in undone}
    floors = {roster.keeper: 1}
    for each in lists:
        floors.update((node, max(n, floors.get(node, 1))) for node, n in each.members.items())
    # Merged lists may name too many. Those of the best list then come first.
    staying = sorted(floors.keys() - leavers, key=lambda node: (node not in roster.members, node))
    members = {node: floors[node] for node in (roster.keeper, *staying[: groups.MAX_MEMBERS])}
    still_open = {name: offer for name, offer in offers.items() if now <= offer.expires}

    for node, request in requests.items():
        offer = still_open.get(request.invitation or "")
        if not (offer and _is_proven(request, offer, area, node)):  # GRP-20
            continue
        if node not in members and not has_room(len(members), len(roster.marks)):
            continue
        del still_open[request.invitation or ""]
        against = [e for e in roster.removals if e.node == node and e.mark not in undone]
        if all(each.pos <= offer.pos for each in against):  # GRP-21
            undone.update(each.mark for each in against)
            members.setdefault(node, floors.get(node, 1))
    return Draft(members, still_open, sorted(roster.marks - undone), sorted(undone))


def _is_proven(request: Request, offer: Offer, area: str, node: str) -> bool:
    right = groups.request_proof(bytes.fromhex(offer.key), area, bytes.fromhex(node))
    return hmac.compare_digest(request.proof or "", right)


def is_news(new: Draft, roster: Roster, now: int) -> bool:
    """An invitation that has merely expired is no reason to sign, nor is a mark yet to be read."""
    if not (roster.best and roster.is_current):
        return True
    best = roster.best.said
    still_open = {name for name in best.invitations if roster.is_open(name, now)}
    return (
        new.members.keys() != best.members.keys()
        or new.offers.keys() != still_open
        or not set(new.undone) <= set(best.undone)
    )


def needs_new_epoch(new: Draft, roster: Roster) -> bool:
    """GRP-23, apart from the revocations of members' keys."""
    if not (roster.best and roster.is_current):
        return True
    best = roster.best.said
    return best.marks != roster.marks or not best.members.keys() <= new.members.keys()


def floor(so_far: int, card: int, revoked: Iterable[int]) -> int:
    """GRP-24, from the generations of a member's best card and of its revoked keys."""
    return min(max(so_far, card, *(each + 1 for each in revoked)), groups.MAX_COUNTER)


def next_counter(roster: Roster, generation: int, now: int) -> int | None:
    """GRP-32. None if no list under a key of this generation could be the best."""
    best = roster.best
    if best is None or best.generation < generation:
        return max(1, now)
    can_better = best.generation == generation and best.said.counter < groups.MAX_COUNTER
    return max(best.said.counter + 1, now) if can_better else None
