"""groups.md, with the node as a follower: the keys that it takes, and those that it passes on."""

import os

from ..harness.case import Section
from ..harness.checks import expect_that
from ..model.roster import rank
from ..wire import groups
from ..wire.author import Author
from ..wire.group_author import new_epoch, seal_of
from ..wire.groups import epoch_name
from .group_steps import Member, Outsider
from .outlook import NOT_LIVE, WITNESSED

case = Section("groups.epochs", "groups")


async def admit_newcomer(party: Member, *epochs: bytes) -> Author:
    """Lists a further member, and waits until the node has done its duty by that one."""
    newcomer = Author()
    await party.node.store(party.group.listing(newcomer.node))
    await party.show_cards(newcomer)
    await party.wait_for_keys(newcomer, *map(epoch_name, epochs or [party.group.epoch]))
    return newcomer


@case("GRP-14")
@Member.plays
async def takes_keys_from_anyone(party: Member) -> None:
    """Keys from an outsider or under a revoked key are kept, through a kill and a rotation."""
    group, node, seal, thief = party.group, party.node, await party.seal(), Author()
    epochs = [new_epoch() for _ in range(3)]
    await node.store(thief.revoked())
    await node.store(group.keys(Author(), seal, *epochs[:2]), group.keys(thief, seal, epochs[2]))
    await node.do("rotate")
    await node.restart("kill")
    claims = [group.claim(party.ann, epoch=it) for it in epochs]
    await node.store(*(it for claim in claims for it in claim))
    senders = "an outsider", "an outsider, second in its record", "a revoked key"
    await party.expect_verdicts(
        *(
            (f"a claim whose epoch came from {sender}", claim.proposal, WITNESSED)
            for sender, claim in zip(senders, claims, strict=True)
        )
    )


@case("GRP-14 GRP-9")
@Member.plays
async def checks_the_name_of_a_key(party: Member) -> None:
    """A key under the name of another neither stands in for it nor keeps it out."""
    group, node, seal = party.group, party.node, await party.seal()
    group.epoch, beside = new_epoch(), new_epoch()
    false = groups.seal_keys([new_epoch(), beside], group.area, [seal])
    false["epochs"][0] = epoch_name(group.epoch)
    awaited, other = group.claim(party.ann), group.claim(party.ann, epoch=beside)
    await node.store(group.record(groups.KEYS, false, party.bob), group.listing(), *awaited, *other)
    await party.expect_no_key()
    await party.expect_verdicts(
        ("a claim under the true key", awaited.proposal, NOT_LIVE),
        ("a claim under a key with its right name", other.proposal, WITNESSED),
    )
    await node.store(group.keys(party.ann, seal))
    await party.expect_sealing(group.epoch)


@case("GRP-14")
@Member.plays
async def changes_its_sealing_key(party: Member) -> None:
    """A new signing key comes with a new sealing key, to which epochs can be sent."""
    group, old = party.group, await party.seal()
    card = (await party.written("card"))[0]
    await party.node.do("rotate")
    new = await party.seal(replaced=card.key)
    expect_that("The sealing key after a rotation", new != old, "a new one", new)
    group.epoch = new_epoch()
    await party.publish()
    await party.expect_sealing(group.epoch)


@case("GRP-17")
@Member.plays
async def passes_on_the_history(party: Member) -> None:
    """A newcomer is sent each epoch that the keeper has not sent it. So is a new sealing key."""
    group, ann, carol, first = party.group, party.ann, Author(), party.group.epoch
    await party.node.store(group.remove(party.bob.node))
    await party.publish()
    # What a third member says that it sent may be rubbish, so it does not count.
    given = group.keys(group.keeper, seal_of(carol)), group.keys(ann, seal_of(carol), first)
    await party.node.store(*given, group.listing(carol.node))
    await party.show_cards(carol)
    await party.wait_for_keys(carol, epoch_name(first))
    await party.show_cards(renewed := carol.successor())
    await party.wait_for_keys(renewed, epoch_name(first), epoch_name(group.epoch))


@case("GRP-15")
@Member.plays
async def sends_only_to_a_members_best_card(party: Member) -> None:
    """No epoch goes to an outsider, a leaver, a bettered card, or a card below the floor."""
    group, ann, bob, outsider, carol = party.group, party.ann, party.bob, Author(), Author()
    await party.node.store(group.remove(bob.node))
    await party.show_cards(outsider, bob, carol)
    await party.show_cards(renewed := carol.successor())
    group.members[ann.node] = 2
    await party.publish(carol, bob)
    await party.show_cards(ann)
    await party.wait_for_keys(renewed, epoch_name(group.epoch))
    await admit_newcomer(party)
    await party.expect_unsent("an outsider", outsider)
    await party.expect_unsent("a leaver that is still listed", bob)
    await party.expect_unsent("a bettered card", carol)
    await party.expect_unsent("a card below the floor", ann)
    await party.show_cards(at_floor := ann.successor())
    await party.wait_for_keys(at_floor, epoch_name(group.epoch))


@case("GRP-15")
@Member.plays
async def sends_only_under_a_current_list(party: Member) -> None:
    """While the best list lacks a removal, not even a member is sent an epoch."""
    group = party.group
    await party.node.store(group.remove(party.bob.node))
    await party.show_cards(party.ann)
    await party.node.store(group.remove(party.ann.node))
    await party.publish()
    await admit_newcomer(party)
    await party.expect_unsent("a member, under a list that was not current", party.ann)


@case("GRP-16")
@Member.plays
async def removal_is_held_back(party: Member) -> None:
    """A hub that holds a removal back cannot have the next epoch sent to the leaver's new card."""
    group, node, first = party.group, party.node, party.group.epoch
    restored, renewed = group.list_content(counter=50), party.ann.successor()
    removal, marking = group.remove(party.ann.node), group.listing()
    await node.store(group.keys(group.keeper, await party.seal()))
    await party.show_cards(party.ann)
    await party.wait_for_keys(party.ann, epoch_name(first))
    # A restored keeper's list has the leaver again, and the list between marks an unread removal.
    await node.store(group.record(groups.LIST, restored))
    await node.store(marking)
    await party.show_cards(renewed)
    await party.wait_for_keys(renewed, epoch_name(first))

    await node.store(removal)
    await node.store(group.listing(counter=51))
    await party.show_cards(party.bob)
    await party.wait_for_keys(party.bob, epoch_name(first), epoch_name(group.epoch))
    await party.expect_unsent("the leaver, with no list seen", party.ann, epoch_name(group.epoch))
    await party.expect_unsent("the leaver's new card", renewed, epoch_name(group.epoch))


@case("GRP-16")
@Member.plays
async def epoch_needs_a_proven_list(party: Member) -> None:
    """An epoch is not passed on for a list whose proof is wrong, nor for a member's list."""
    group, node, ann = party.group, party.node, party.ann
    unproven, copied, foreign = epochs = [new_epoch() for _ in range(3)]
    await node.store(group.keys(group.keeper, await party.seal(), *epochs))
    for_ann = {it: groups.list_proof(it, ann.key.public) for it in epochs}
    anns = group.list_content(epoch=epoch_name(foreign), proof=for_ann[foreign])
    await node.store(
        group.listing(epoch=epoch_name(unproven)),
        group.listing(epoch=epoch_name(copied), proof=for_ann[copied]),
        group.record(groups.LIST, anns, ann),
    )
    newcomer = await admit_newcomer(party)
    await admit_newcomer(party)
    await party.expect_unsent("a newcomer", newcomer, *map(epoch_name, epochs))


@case("GRP-17 GRP-16")
@Member.plays
async def epoch_outlasts_its_lists_standing(party: Member) -> None:
    """An epoch is passed on though its only list has lost standing, as members sealed with it."""
    group, first = party.group, party.group.epoch
    await party.node.store(group.keeper.revoked())
    group.keeper, group.epoch = group.keeper.successor(), new_epoch()
    await party.publish()
    await admit_newcomer(party, first, group.epoch)


async def expect_held(party: Outsider, epochs: dict[str, bytes]) -> None:
    """Ann's claim under each of these opens."""
    claims = {name: party.group.claim(party.ann, epoch=it) for name, it in epochs.items()}
    await party.node.store(*(it for claim in claims.values() for it in claim))
    await party.expect_verdicts(
        *((f"a claim whose epoch {name}", it.proposal, WITNESSED) for name, it in claims.items())
    )


@case("GRP-14")
@Outsider.plays
async def takes_keys_however_they_come(party: Outsider) -> None:
    """Keys count before the group, with a late body, among many, and though they are taken back."""
    group, node, bob, seal = party.group, party.node, party.bob, await party.seal()
    early, waiting, slow, beside, last, shared, undone = (new_epoch() for _ in range(7))
    await node.store(group.keys(bob, seal, early))
    await party.follow()
    await node.store(group.keys(bob, seal, waiting))
    await node.store(group.listing(node.id, party.ann.node))

    late, taken_back = group.keys(bob, seal, slow), group.keys(bob, seal, undone)
    others = [seal_of(Author()) for _ in range(255)]
    await node.store(
        late.bodiless(),
        bob.erase(taken_back, area=group.area),
        bob.retract(taken_back, area=group.area),
        group.keys(bob, seal, early, beside, waiting),
        group.keys(bob, seal, *(new_epoch() for _ in range(255)), last),
        group.record(groups.KEYS, groups.seal_keys([shared], group.area, [*others, seal]), bob),
    )
    await party.expect_members(party.ann)
    await node.store(late, taken_back)
    await expect_held(
        party,
        {
            "came before the node followed": early,
            "came before the node was admitted": waiting,
            "came in a late body": slow,
            "came between two that were held": beside,
            "was the last of 256": last,
            "was sealed to 256 members": shared,
            "came in a record that was erased and withdrawn": undone,
        },
    )


@case("GRP-14")
@Member.plays
async def rubbish_keeps_no_key_out(party: Member) -> None:
    """Records of keys that do not open stand in the way of no later one, and of no duty."""
    group, seal = party.group, await party.seal()
    group.epoch = new_epoch()
    sound = groups.seal_keys([group.epoch], group.area, [seal])
    rubbish = [
        groups.base64url(os.urandom(80)),
        # The encapsulated key is of small order.
        groups.base64url(bytes(80)),
        # No bytes have a text of this length.
        "A" * 109,
        groups.seal_keys([group.epoch], groups.group_area(party.keeper, "other"), [seal])["sealed"][
            seal
        ],
        groups.seal_keys([os.urandom(33)], group.area, [seal])["sealed"][seal],
    ]
    contents = [sound | {"sealed": {seal: it}} for it in rubbish]
    # It names more keys than it has.
    short = groups.seal_keys([new_epoch()], group.area, [seal])
    contents.append(short | {"epochs": short["epochs"] + sound["epochs"]})
    await party.node.store(*(group.record(groups.KEYS, it, party.bob) for it in contents))
    await party.node.store(group.listing())
    await party.expect_no_key()
    await party.node.store(group.record(groups.KEYS, sound, party.bob))
    await party.expect_sealing(group.epoch)
    await admit_newcomer(party)


@case("GRP-14 MAIL-13")
@Member.plays
async def takes_keys_for_an_earlier_card(party: Member) -> None:
    """Each rotation brings a new sealing key, and epochs on their way to the old ones are kept."""
    group, seals = party.group, [await party.seal()]
    for _ in range(2):
        card = max(await party.written("card"), key=rank)
        await party.node.do("rotate")
        seals.append(await party.seal(replaced=card.key))
    expect_that("The sealing keys", len({*seals}) == len(seals), "all different", seals)
    epochs = {f"was sealed to {it[:8]}": new_epoch() for it in seals}
    await party.node.store(
        *(group.keys(party.bob, *it) for it in zip(seals, epochs.values(), strict=True))
    )
    await expect_held(party, epochs)
    await party.expect_sealing(group.epoch)
