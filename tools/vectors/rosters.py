"""Records and sealed proposals, with the members and leavers that follow (GRP-3, GRP-9)."""

from collections.abc import Sequence

from tools.vectors.cast import ALICE, BOB, CAROL, DAVE, LATER, STATEMENT, Author, Item, Json
from tools.vectors.group_cast import PROPOSAL, Group, plaintext


def _said(
    group: Group,
    author: Author,
    label: str,
    stream: str = "a",
    after: Item | None = None,
    seq: int = 1,
) -> Item:
    text = plaintext(group.name, content={**PROPOSAL, "statement": {**STATEMENT, "value": label}})
    return group.seal(author, group.place(f"{author.name} {stream}", after, seq), text)


def _roster(
    name: str,
    group: Group,
    items: Sequence[Item],
    best: Item | None,
    members: Sequence[Author],
    *,
    leavers: Sequence[Author] = (),
    kept: Sequence[Item] = (),
    vouched: Sequence[Item] = (),
    current: bool = True,
) -> Json:
    """`vouched` leaves out what is kept, which is vouched for too."""
    return {
        "name": name,
        "group": group.name,
        "keeper": group.founder.node,
        "area": group.area,
        "items": [each.json() for each in items],
        "best": best.id if best else None,
        "members": sorted(each.node for each in members),
        "leavers": sorted(each.node for each in leavers),
        "kept": sorted(each.id for each in kept),
        "vouched": sorted(each.id for each in (*kept, *vouched)),
        "may_seal": sorted(each.node for each in members if current),
    }


def _order() -> Json:
    group, renewed = Group("order"), Author("alice", 2)
    tied = {group.list(2, [each], by=renewed): each for each in (BOB, CAROL)}
    best = max(tied, key=lambda each: each.id)
    worse = [group.list(9, [BOB, CAROL]), group.list(1, [BOB, CAROL], by=renewed)]
    said = {each: _said(group, each, "hello") for each in (BOB, CAROL)}
    items, member = [*tied, *worse, *said.values()], tied[best]
    name = "generation, then counter, then id"
    return _roster(name, group, items, best, [ALICE, member], vouched=[said[member]])


def _ignored() -> Json:
    group = Group("ignored")
    best, said = group.list(1, [BOB]), _said(group, BOB, "hello")
    ignored = [
        group.list(2, [CAROL], by=BOB),
        group.list(3, [CAROL], expires=LATER),
        ALICE.emit("group-list", {"counter": 4, "members": {}}, area=group.area),
        group.removal(BOB, by=CAROL),
        group.removal(ALICE),
        ALICE.emit("retraction", {}, area=group.area, withdraws=[best.id]),
        ALICE.emit("erasure", {"targets": [best.id.hex()]}, area=group.area),
    ]
    items = [*ignored, best, said, _said(group, CAROL, "hello")]
    return _roster("what does not count", group, items, best, [ALICE, BOB], vouched=[said])


def _kept() -> Json:
    group = Group("kept")
    first, stranded = _said(group, BOB, "first"), _said(group, BOB, "behind a gap", "b")
    head = _said(group, BOB, "head", "a", first, 2)
    lost = _said(group, BOB, "never delivered", "b", stranded, 2)
    beyond = _said(group, BOB, "head after a gap", "b", lost, 3)
    late, fork = _said(group, BOB, "late", "a", head, 3), _said(group, BOB, "fork", "a", first, 2)
    removals = [group.removal(BOB, head), group.removal(BOB, beyond)]
    best = group.list(2, [], removals)
    items = [group.list(1, [BOB]), first, head, late, fork, stranded, beyond, *removals, best]
    name, kept = "heads and their ancestors", [first, head, beyond]
    return _roster(name, group, items, best, [ALICE], leavers=[BOB], kept=kept)


def _dropped() -> Json:
    group = Group("dropped")
    said = _said(group, BOB, "hello")
    removals = [group.removal(BOB, said), group.removal(BOB)]
    best = group.list(2, [], removals)
    items = [said, *removals, best]
    return _roster("a removal without heads", group, items, best, [ALICE], leavers=[BOB])


def _forgotten() -> Json:
    group = Group("forgotten")
    removal, best = group.removal(BOB), group.list(3, [BOB, CAROL])
    items = [removal, group.list(2, [CAROL], [removal]), best, _said(group, BOB, "hello")]
    name = "a list that lacks a removal"
    return _roster(name, group, items, best, [ALICE, CAROL], leavers=[BOB], current=False)


def _undone() -> Json:
    group = Group("undone")
    removal, said = group.removal(BOB), _said(group, BOB, "hello")
    best = group.list(3, [BOB], [group.removal(CAROL)], [removal])
    items = [removal, group.list(2, [], [removal]), best, said]
    name = "one removal undone, and one not yet read"
    return _roster(name, group, items, best, [ALICE, BOB], vouched=[said])


def _stolen() -> Json:
    group = Group("stolen", DAVE)
    best, said = group.list(1, [BOB]), _said(group, BOB, "hello")
    thiefs = [group.removal(BOB), group.list(2, [CAROL])]
    revocation = Author("dave", 2).emit("revocation", DAVE.revocation([best])[0], area="sayso.net")
    items = [best, *thiefs, said, _said(group, CAROL, "hello"), revocation]
    name = "the keeper's key is revoked"
    return _roster(name, group, items, best, [DAVE, BOB], vouched=[said], current=False)


def vectors() -> list[Json]:
    return [each() for each in (_order, _ignored, _kept, _dropped, _forgotten, _undone, _stolen)]
