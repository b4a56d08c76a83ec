"""groups.md, with the node as a follower: who the members are, and whom it believes."""

from ..harness.case import Section
from ..harness.checks import expect
from ..spec import vectors
from ..wire import groups
from ..wire.author import ABSENT, AREA, Author, hex_ids, statement
from ..wire.emission import HOUR, now
from ..wire.group_author import NAME, KeptGroup
from ..wire.names import node_text
from .group_steps import Member, Outsider, agreed, tied
from .outlook import BLOCKED, MISSING, STRANGER, WITNESSED, expect_beliefs
from .vectors import item

case = Section("groups.members", "groups")


@case("GRP-5")
@Member.plays
async def member_is_one_voice(party: Member) -> None:
    """A member has the voice of its node and weight 1. One who only has the key is a stranger."""
    group, stage, outsider = party.group, party.stage, Author()
    ours, theirs = group.claim(party.ann, 1, inner=f"{NAME}.db"), group.claim(outsider, 2)
    await party.node.store(*ours, *theirs)
    await party.expect_verdicts(
        ("a member's claim", ours.proposal, WITNESSED),
        ("an outsider's claim", theirs.proposal, STRANGER),
    )
    await party.node.store(*(it for who in "ab" for it in group.claim(party.ann, 1, actor=who)))
    await party.node.trust(outsider.node)
    below = agreed(1, area=f"{NAME}.db")
    await expect_beliefs(stage, tied(1, 2), below)
    await party.node.store(*group.claim(party.bob, 1))
    await expect_beliefs(stage, agreed(1, 2), below)


@case("GRP-5")
@Member.plays
async def entries_come_first(party: Member) -> None:
    """An entry or a block for a member outranks the group, for as long as it is there."""
    group, node, stage = party.group, party.node, party.stage
    anns = group.claim(party.ann, 1)
    await node.store(*anns, *group.claim(party.bob, 2))
    await node.trust(party.ann.node, 2, NAME)
    await expect_beliefs(stage, agreed(1, 2))
    await node.block(party.ann.node, NAME)
    await party.expect_verdicts(("a blocked member's claim", anns.proposal, BLOCKED))
    await node.untrust(party.ann.node, NAME)
    await expect_beliefs(stage, tied(1, 2))


@case("GRP-3 EM-12")
@Member.plays
async def records_count_once_read(party: Member) -> None:
    """A list or a removal that first comes without its body counts when the body comes."""
    group, carol = party.group, Author()
    for record, before, after in [
        (group.listing(carol.node), [party.bob], [party.bob, carol]),
        (group.removal(party.bob.node), [party.bob, carol], [carol]),
    ]:
        for arrival, others in [(record.bodiless(), before), (record, after)]:
            await party.node.store(arrival)
            await party.expect_members(party.ann, *others)


@case("GRP-6")
@Member.plays
async def trust_stops_at_the_seal(party: Member) -> None:
    """A member is a stranger in the clear, even in an inner area, and in another group."""
    group, other, carol = party.group, KeptGroup(Author(), "other"), Author()
    await party.join(other)
    await party.publish(carol)
    claims = {
        f"a clear claim in {area}": carol.claim(statement(2), area=area)
        for area in (NAME, f"{NAME}.db", group.area, AREA)
    }
    claims["the keeper's clear claim"] = group.keeper.claim(statement(2), area=NAME)
    claims["a claim in another group"] = other.claim(carol, 2)
    await party.node.store(*group.claim(carol, 1), *(it for pair in claims.values() for it in pair))
    await party.expect_verdicts(*((name, it.proposal, STRANGER) for name, it in claims.items()))
    await expect_beliefs(party.stage, agreed(1))


@case("GRP-3")
@Member.plays
async def best_list_counts(party: Member) -> None:
    """Lists go by generation, then counter, then id, and never by arrival."""
    group, ann, bob, carol = party.group, party.ann, party.bob, Author()
    await party.node.store(group.record(groups.LIST, group.list_content(carol.node, counter=50)))
    await party.node.store(group.listing())
    await party.expect_members(ann, bob, carol)

    late = group.listing(counter=99)
    group.keeper = group.keeper.successor()
    rivals = {
        group.record(groups.LIST, group.list_content(it.node, counter=1)): it
        for it in (Author(), Author(), Author())
    }
    least, middle, best = sorted(rivals, key=lambda it: it.id)
    await party.store_each([least, best, middle, late])
    await party.expect_members(ann, bob, rivals[best])


@case("GRP-3")
@Member.plays
async def ignores_false_records(party: Member) -> None:
    """Records of another node, malformed or expiring ones, and a withdrawal change nothing."""
    group, ann, bob, intruder = party.group, party.ann, party.bob, Author().node
    await party.node.store(best := group.listing((carol := Author()).node))
    soon, hub = now() + HOUR, party.hub.author
    variants = {
        "a member's list": group.record(groups.LIST, group.list_content(intruder), ann),
        "the hub's list": group.record(groups.LIST, group.list_content(intruder), hub),
        "a list that expires": group.record(
            groups.LIST, group.list_content(intruder), expires=soon
        ),
        "a malformed list": group.record(groups.LIST, group.list_content(intruder, undone=ABSENT)),
        "a list in an inner area": group.record(
            groups.LIST, group.list_content(intruder), area=NAME
        ),
        "a member's removal": group.removal(bob.node, by=ann),
        "a removal that expires": group.removal(bob.node, expires=soon),
        "a malformed removal": group.record(groups.REMOVAL, {"node": bob.node.hex()}),
        "a removal of the keeper": group.removal(party.keeper),
        "a withdrawal of the best list": group.keeper.retract(best, area=group.area),
    }
    for variant, record in variants.items():
        with party.stage.context.trying(variant):
            await party.node.store(record)
            await party.expect_members(ann, bob, carol)
    await party.expect_sealing(group.epoch)


@case("GRP-3")
@Member.plays
async def leaver_keeps_its_heads(party: Member) -> None:
    """A leaver is believed up to its heads: not after them, on a fork, or behind a gap."""
    group, ann = party.group, party.ann
    first, head, late = (group.claim(ann, it) for it in range(3))
    fork = group.claim(ann, 3, after=first.proposal)
    stranded = group.claim(ann, 4, after=None)
    gap = group.observe(ann, after=stranded.proposal)
    beyond = group.claim(ann, 5, after=gap)
    await party.node.store(*first, *late, *fork, *stranded)
    await party.expect_verdicts(("a member's claim", late.proposal, WITNESSED))

    await party.node.store(*(group.remove(ann.node, [it.proposal]) for it in (head, beyond)))
    await party.node.store(*head, *beyond, *(unseen := group.claim(ann, 6, after=None)))
    await party.publish()
    await party.expect_members(party.bob)
    await party.expect_verdicts(
        ("an ancestor of a head", first.proposal, WITNESSED),
        ("a head", head.proposal, WITNESSED),
        ("the head of a second removal", beyond.proposal, WITNESSED),
        ("a claim after the head", late.proposal, STRANGER),
        ("a fork beside the head", fork.proposal, STRANGER),
        ("a claim in a new stream", unseen.proposal, STRANGER),
        ("an ancestor behind a gap", stranded.proposal, STRANGER),
    )
    await party.node.store(gap.bodiless())
    await party.expect_verdicts(("an ancestor, with the gap filled", stranded.proposal, WITNESSED))
    await party.node.store(group.remove(ann.node))
    await expect_beliefs(party.stage)


@case("GRP-3 GRP-9")
@Member.plays
async def forgotten_removal_readmits_nobody(party: Member) -> None:
    """A restored keeper's list that lacks a removal leaves it in force. Only `undone` ends it."""
    group, ann = party.group, party.ann
    old = group.list_content(counter=50)
    await party.node.store(*(said := group.claim(ann)), removal := group.remove(ann.node))
    await party.publish()
    await party.node.store(group.record(groups.LIST, old))
    await party.node.store(group.keeper.retract(removal, area=group.area))
    await party.expect_members(party.bob)
    await party.expect_verdicts(("the leaver's claim", said.proposal, STRANGER))
    await party.expect_no_key()

    group.undo(removal)
    await party.node.store(group.listing(counter=51))
    await party.expect_members(ann, party.bob)
    await party.expect_verdicts(("its claim, once it is back", said.proposal, WITNESSED))
    await party.expect_sealing(group.epoch)


@case("GRP-3 GRP-9")
@Member.plays
async def thiefs_records_lose_standing(party: Member) -> None:
    """Once the keeper's key is revoked, a thief's list and removal no longer count."""
    group, thief = party.group, Author()
    anns, thiefs, genuine = group.claim(party.ann), group.claim(thief), group.listing()
    stolen = (
        group.removal(party.ann.node),
        group.record(groups.LIST, group.list_content(thief.node)),
    )
    await party.node.store(*anns, *thiefs, genuine, *stolen)
    await party.expect_members(party.bob, thief)

    await party.node.store(group.keeper.revoked(genuine))
    await party.expect_members(party.ann, party.bob)
    await party.expect_verdicts(
        ("the claim of a member that a thief removed", anns.proposal, WITNESSED),
        ("the claim of a node that a thief listed", thiefs.proposal, STRANGER),
    )
    await party.expect_no_key()
    group.keeper = group.keeper.successor()
    await party.publish()
    await party.expect_sealing(group.epoch)


@case("GRP-4")
@Member.plays
async def records_are_never_erased(party: Member) -> None:
    """A record of any kind outlasts its author's erasure, whichever of the two comes first."""
    group, node, keeper = party.group, party.node, party.group.keeper
    early = [group.remove(party.ann.node), group.request(keeper, None)]
    late = [group.listing(), group.keys(keeper, await party.seal())]
    other = keeper.sample(area=group.area)
    await node.store(*early, other)
    await party.store_each([keeper.erase(*early, *late, other, area=group.area), *late])
    own = await party.written(groups.REQUEST)
    await node.attempt("erase", ids=hex_ids(own))
    await node.expect_holding(*early, *late, *own, other.bodiless())
    await party.expect_members(party.bob)
    await party.expect_sealing(group.epoch)


@case("GRP-7")
@Outsider.plays
async def reviews_later_members(party: Outsider) -> None:
    """Under review, those who came first are believed, and later members only once approved."""
    group, node, gone, carol, dave = party.group, party.node, Author(), Author(), Author()
    first_epoch, kept = group.epoch, group.claim(gone)
    await node.store(*kept, group.listing(gone.node), group.remove(gone.node, [kept.proposal]))
    await party.join(review=True)
    await node.store(group.keys(group.keeper, await party.seal(), first_epoch))
    await party.expect_state("member")
    await node.store(group.listing(carol.node, dave.node))
    anns, carols, daves = (group.claim(it) for it in (party.ann, carol, dave))
    await node.store(*anns, *carols, *daves)
    await party.expect_verdicts(
        ("the kept claim of an earlier leaver", kept.proposal, WITNESSED),
        ("an earlier member's claim", anns.proposal, WITNESSED),
        ("a later member's claim", carols.proposal, STRANGER),
    )
    await node.do("approve", name=NAME, node=node_text(carol.node))
    await node.store(group.remove(dave.node, [daves.proposal]), group.listing())
    await node.restart("kill")
    await party.expect_verdicts(
        ("an approved member's claim", carols.proposal, WITNESSED),
        ("the kept claim of a leaver that was never approved", daves.proposal, STRANGER),
    )


@case("GRP-3 GRP-5")
@Outsider.plays
async def roster_vectors(party: Outsider) -> None:
    """Each roster of the vectors gives its members, and the proposals that are vouched for."""
    listed, sender = vectors("groups"), Author()
    epochs = [bytes.fromhex(it["key"]) for it in listed["epochs"]]
    for vector in listed["rosters"]:
        with party.stage.context.trying(vector["name"]):
            group = await party.follow_vector(vector)
            await party.node.store(group.keys(sender, await party.seal(), *epochs))
            await party.node.store(*(items := [item(it) for it in reversed(vector["items"])]))
            rows = (await party.node.do("groups"))["groups"]
            members = [it for row in rows if row["area"] == group.area for it in row["members"]]
            expected = (node_text(bytes.fromhex(it)) for it in vector["members"])
            expect("The members", sorted(members), sorted(expected))
            await party.expect_verdicts(
                *(
                    (it.id.hex(), it, MISSING if it.id.hex() in vector["vouched"] else STRANGER)
                    for it in items
                    if it.kind == groups.SEALED
                )
            )
