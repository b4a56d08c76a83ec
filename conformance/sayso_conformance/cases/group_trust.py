"""groups.md, with the node as a follower: whom it believes."""

from ..harness.case import Section
from ..wire.author import AREA, Author, statement
from ..wire.emission import HOUR, now
from ..wire.group_author import NAME, KeptGroup
from ..wire.names import node_text
from .group_steps import Member, Outsider, agreed, tied
from .outlook import BLOCKED, ECHO, FUTURE, REJECTED, STRANGER, WITNESSED, expect_beliefs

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


async def expect_voices(party: Outsider, heard: list[Author], unheard: list[Author]) -> None:
    """Has each make a new claim, and checks whether the node vouches for it."""
    claims = {it: party.group.claim(it) for it in (*heard, *unheard)}
    await party.node.store(*(it for claim in claims.values() for it in claim))
    await party.expect_verdicts(
        *(("the claim of one with a voice", claims[it].proposal, WITNESSED) for it in heard),
        *(("the claim of one with no voice", claims[it].proposal, STRANGER) for it in unheard),
    )


@case("GRP-7")
@Outsider.plays
async def review_starts_at_admission(party: Outsider) -> None:
    """Review spares just those of the admitting list, whether it comes early, late or by link."""
    node, ann, bob, carol, dave = party.node, party.ann, party.bob, Author(), Author()
    for way in ("before-following", "by-packet", "by-link", "body-last"):
        with party.stage.context.trying(f"the list comes {way.replace('-', ' ')}"):
            party.group = group = KeptGroup(Author(), way)
            await node.store(group.keys(group.keeper, await party.seal()))
            if way == "before-following":
                await node.store(group.listing(node.id, ann.node, bob.node))
            await node.store(group.listing(ann.node))
            await party.follow(review=True)
            if way != "before-following":
                await expect_voices(party, [], [ann])
            admitting = group.listing(node.id, bob.node)
            if way == "body-last":
                await node.store(admitting.bodiless())
            if way == "by-link":
                await (session := await party.hub.connect()).store(admitting)
                await session.hang_up()
            else:
                await node.store(admitting)
            await node.store(group.listing(carol.node))
            await node.store(group.listing(dave.node))
            await expect_voices(party, [ann, bob, group.keeper], [carol, dave])


@case("GRP-7")
@Outsider.plays
async def approvals_last_and_go_no_further(party: Outsider) -> None:
    """Approvals add up, hold in one group, and outlast joining again, which approves nobody."""
    group, node, other = party.group, party.node, KeptGroup(party.group.keeper, "other")
    carol, dave, erin, frank = later = [Author() for _ in range(4)]
    for each in group, other:
        await party.join(each, review=True)
        await node.store(each.listing(*(it.node for it in later)))
    await expect_voices(party, [party.ann], later)
    for member in carol, dave, erin:
        await node.do("approve", name=NAME, node=node_text(member.node))
    await expect_voices(party, [party.ann, carol, dave, erin], [frank])

    await node.store(removal := group.remove(node.id), group.remove(erin.node), group.listing())
    await party.follow(review=True)
    group.undo(removal)
    await party.publish()
    await expect_voices(party, [party.ann, carol, dave], [erin, frank])
    party.group = other
    await expect_voices(party, [party.ann], later)


@case("GRP-5 GRP-6")
@Member.plays
async def policy_goes_by_the_inner_area(party: Member) -> None:
    """Entries match by inner area and actor, and every other rule holds for a member's claim."""
    group, node, ann, bob, outsider = party.group, party.node, party.ann, party.bob, Author()
    await node.block(ann.node, f"{NAME}.db")
    await node.block(ann.node, NAME, "spy")
    await node.block(bob.node, "group.*")
    await node.trust(outsider.node, area="group.*")
    hearsay, seen = group.observe(outsider), group.observe(bob)
    claims = {
        "a claim in a blocked inner area": (group.claim(ann, inner=f"{NAME}.db"), BLOCKED),
        "a blocked actor's claim": (group.claim(ann, actor="spy"), BLOCKED),
        "a claim that no entry matches": (group.claim(ann), WITNESSED),
        "the claim of one blocked in the group area": (group.claim(bob), WITNESSED),
        "the claim of one trusted in the group area": (group.claim(outsider), STRANGER),
        "the keeper's claim": (group.claim(group.keeper), WITNESSED),
        "a claim under a member's next key": (group.claim(bob.successor()), WITNESSED),
        "a future-dated claim": (group.claim(bob, time=now() + HOUR, after=None), FUTURE),
        "a member's echo of an outsider": ((hearsay, group.propose(ann, 1, hearsay)), ECHO),
        "a proposal with another witness": ((seen, group.propose(ann, 1, seen)), WITNESSED),
        "a claim that the operator rejected": (doubted := group.claim(bob, 2), REJECTED),
    }
    await node.store(*(it for claim, _ in claims.values() for it in claim))
    await node.decide(doubted.proposal, "reject")
    await party.expect_verdicts(*((name, it[1], rule) for name, (it, rule) in claims.items()))
