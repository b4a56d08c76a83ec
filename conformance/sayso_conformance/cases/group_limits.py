"""The limits of groups.md and its schemas, on the records that a node itself writes."""

from ..harness.case import Section
from ..harness.checks import expect, expect_among, expect_that
from ..harness.stage import Stage
from ..wire import groups
from ..wire.author import Author, statement
from ..wire.emission import MAX_ITEM
from ..wire.group_author import NAME, new_epoch, seal_of
from .emissions import expect_sound
from .group_hub import expect_link, host
from .group_keeping import Keeper
from .group_steps import Member

case = Section("groups.limits", "groups")

# Of the epochs in one record of keys, and of its recipients.
MOST_IN_A_RECORD = 256
MOST_INVITATIONS, MOST_HEADS = 100, 512


@case("GRP-17", stays_up=True, long=True)
@Member.plays
async def keys_for_many_members(party: Member) -> None:
    """More members lack the epoch than one record can name, and each is sent it."""
    newcomers = [Author() for _ in range(MOST_IN_A_RECORD + 1)]
    await party.show_cards(*newcomers)
    await party.node.store(party.group.listing(*(it.node for it in newcomers)))

    async def unserved() -> set[str]:
        records = await party.written(groups.KEYS)
        for record in records:
            expect_that("The node's record of keys", record.is_well_formed, "its schema", record)
        return {*map(seal_of, newcomers)} - {seal for it in records for seal in it["sealed"]}

    await party.stage.eventually("keys for every member", unserved, lambda left: not left)
    await party.wait_for_keys(newcomers[-1], groups.epoch_name(party.group.epoch))


@case("GRP-17", stays_up=True, long=True)
@Member.plays
async def keys_of_many_epochs(party: Member) -> None:
    """A history of more epochs than one record can hold goes to each of several newcomers."""
    group, seal = party.group, await party.seal()
    epochs, lists = [new_epoch() for _ in range(MOST_IN_A_RECORD + 1)], []
    for group.epoch in epochs:
        lists.append(group.listing())
    keys = (
        group.keys(group.keeper, seal, *epochs[:200]),
        group.keys(group.keeper, seal, *epochs[200:]),
    )
    await party.node.store(*keys, *lists)
    # Sealed to so many, even a list of epochs that is short enough outgrows an emission.
    newcomers = [Author() for _ in range(7)]
    await party.show_cards(*newcomers)
    await party.node.store(group.listing(*(it.node for it in newcomers)))
    for newcomer in newcomers[0], newcomers[-1]:
        await party.wait_for_keys(newcomer, *map(groups.epoch_name, epochs))


@case("GRP-8 EM-2", stays_up=True)
@Member.plays
async def sealed_claims_keep_to_the_limit(party: Member) -> None:
    """Asked for a claim that would be too large once sealed, a node refuses."""
    await party.expect_sealing(party.group.epoch, "x" * 40_000)
    for size in [*range(MAX_ITEM * 3 // 4 - 900, MAX_ITEM * 3 // 4, 100), MAX_ITEM - 999]:
        await party.node.attempt("claim", area=NAME, actor="owner", statement=statement("x" * size))
    for emission in await party.written(groups.SEALED):
        expect_sound(emission)


@case("GRP-18 GRP-20", stays_up=True)
@Keeper.plays
async def many_open_invitations(party: Keeper) -> None:
    """Asked for more invitations than a list can hold, a keeper signs only lists that are sound."""
    for _ in range(MOST_INVITATIONS):
        invitation = await party.invite()
    if "error" in await party.node.attempt("invite-member", name=NAME):
        await party.admit(invitation)
    await party.lists()


@case("GRP-27 LINK-5", transit=True)
async def full_list_of_patterns(stage: Stage) -> None:
    """A member's link that has 64 patterns already takes no more, and goes on working."""
    patterns = [f"area{number}" for number in range(64)]
    group, ann = await host(stage), await stage.peer("ann", patterns, patterns)
    await group.publish(ann)
    await (await expect_link(ann, patterns)).sync()

    # Each list is judged alone, and one of 63 has room.
    reader = await stage.peer("reader", patterns[1:], patterns)
    writer = await stage.peer("writer", patterns, patterns[1:])
    await group.publish(reader, writer)
    await stage.node.store(inside := group.observe(group.keeper))
    await (await expect_link(reader, patterns)).expect_given(inside)
    session = await expect_link(writer, [*patterns[1:], group.area])
    expect("What one with a full list may read", await session.fetch(inside.id), [None])


@case("GRP-22", stays_up=True)
@Keeper.plays
async def removal_with_many_heads(party: Keeper) -> None:
    """A removal keeps a stream of any length, and is sound though the streams are too many."""
    group, (ann, bob) = party.group, [await party.admit() for _ in range(2)]
    long = [group.observe(ann) for _ in range(MOST_HEADS + 1)]
    await party.node.store(*long, *(group.observe(bob, after=None) for _ in long))
    await party.remove(ann)
    expect_among("What the removal keeps", (await party.roster()).kept, long)
    await party.remove(bob)

    # With the stream of its request, these take all the heads that there is room for.
    carol = await party.admit()
    await party.node.store(*(most := [group.observe(carol, after=None) for _ in long[2:]]))
    await party.remove(carol)
    expect_among("What the removal keeps", (await party.roster()).kept, most)
