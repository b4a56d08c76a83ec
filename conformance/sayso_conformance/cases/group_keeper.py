"""groups.md, with the node as the keeper: removals, epochs and lost records."""

from ..harness.case import Section
from ..harness.checks import expect, expect_among, expect_that
from ..model.journal import Journal
from ..model.roster import marks
from ..wire import groups
from ..wire.author import Author, statement
from ..wire.emission import HOUR, now
from ..wire.group_author import NAME
from ..wire.names import node_text
from .group_keeping import Keeper
from .group_steps import agreed
from .outlook import expect_beliefs

case = Section("groups.keeper", "groups")


@case("GRP-22")
@Keeper.plays
async def removal_keeps_all_that_is_held(party: Keeper) -> None:
    """The heads keep every stream, fork and stretch before a gap, unless the operator drops all."""
    group, ann = party.group, await party.admit()
    await party.take_epoch(ann)
    first = group.claim(ann)
    unseen = group.observe(ann)
    said = [
        *first,
        group.observe(ann),
        group.observe(ann, after=first.observation),
        group.observe(ann, after=None, epoch=bytes(32)),
        group.observe(ann, after=None).bodiless(),
        ann.erase(unseen, area=group.area),
    ]
    # What follows these is not kept, or may be forgotten, so each needs a head of its own.
    tips = [group.observe(ann, after=None) for _ in range(3)]
    said += [
        *tips,
        group.observe(ann.successor()),
        group.observe(Author(root=ann.root)),
    ]
    await party.node.store(
        *said,
        group.observe(ann, after=tips[0], expires=now() + HOUR),
        ann.sample(after=tips[1]),
        group.observe(Author(), after=tips[2]),
    )
    await party.remove(ann)
    held = (await party.node.held()).values()
    anns = [it for it in held if (it.node, it.area) == (ann.node, group.area)]
    lasting = [it for it in anns if "expires" not in it.payload]
    expect_among("What the removal keeps", (await party.roster()).kept, [*said, *lasting])
    await expect_beliefs(party.stage, agreed(1))
    await party.remove(ann, drop=True)
    expect("What is kept after a drop", (await party.roster()).kept, set())
    await expect_beliefs(party.stage)


@case("GRP-22 GRP-23")
@Keeper.plays
async def removes_one_that_asks_to_leave(party: Keeper) -> None:
    """A member that asks to leave is removed, with all that it wrote kept."""
    group, ann, bob = party.group, await party.admit(), await party.admit()
    await party.take_epoch(ann)
    await party.node.store(*(said := group.claim(ann)), leaving := group.request(ann, None, 2))
    await party.wait_for_list(
        "a list with a removal, and without the leaver",
        lambda it: it["removals"] and ann.node.hex() not in it["members"],
    )
    expect_among("What the removal keeps", (await party.roster()).kept, [*said, leaving])
    await party.expect_members(bob)


@case("GRP-23 GRP-15")
@Keeper.plays
async def removal_starts_an_epoch(party: Keeper) -> None:
    """After a removal the keeper seals with a new epoch, which the leaver is never sent."""
    ann, bob = await party.admit(), await party.admit()
    await party.take_epoch(ann)
    earlier = {it["epoch"] for it in await party.lists()}
    await party.remove(ann)
    best = await party.best()
    expect_that("The list's epoch", best["epoch"] not in earlier, "a new one", best)
    expect_that("Its members", ann.node.hex() not in best["members"], "no leaver", best)
    await party.show_cards(renewed := ann.successor())
    await party.expect_sealing(await party.take_epoch(bob))
    await party.take_epoch(await party.admit())
    await party.expect_unsent(
        "the leaver", ann, *{it["epoch"] for it in await party.lists()} - earlier
    )
    await party.expect_unsent("the leaver's new card", renewed)


@case("GRP-23 GRP-24")
@Keeper.plays
async def revocation_starts_an_epoch(party: Keeper) -> None:
    """A member's revoked key brings a new epoch, and a floor that only its new card meets."""
    ann, bob = await party.admit(), await party.admit()
    await party.take_epoch(ann)
    earlier = {it["epoch"] for it in await party.lists()}
    await party.node.store(party.hub.author.publish(ann.revocation()))
    best = await party.wait_for_list(
        "a list with a new epoch", lambda it: it["epoch"] not in earlier
    )
    floors = [best["members"].get(it.node.hex()) for it in (ann, bob)]
    expect("The floors of that member, and of another", floors, [2, 1])
    # The root once granted a second key in the same generation, and a thief has that too.
    await party.show_cards(twin := Author(root=ann.root))
    await party.take_epoch(await party.admit())
    await party.expect_unsent("a card below the floor", twin)
    await party.show_cards(renewed := ann.successor())
    await party.wait_for_keys(renewed, best["epoch"], *earlier & (await party.sent(ann)).keys())
    await party.expect_unsent("the revoked key's card", ann, best["epoch"])


@case("GRP-23 GRP-24")
@Keeper.plays
async def own_rotation_starts_an_epoch(party: Keeper) -> None:
    """A keeper that rotates signs a list under its new key, with a new epoch and its own floor."""
    ann, old = await party.admit(), await party.best()
    await party.node.do("rotate")
    best = await party.wait_for_list("a list under the new key", lambda it: it.key != old.key)
    expect_that("The list's epoch", best["epoch"] != old["epoch"], "a new one", best)
    floor = best["members"].get(party.node.id.hex(), 0)
    expect_that("The keeper's floor", floor > old.payload["grant"][0], "a higher one", floor)
    await party.expect_sealing(await party.take_epoch(ann))


@case("GRP-31")
@Keeper.plays
async def rotation_makes_each_removal_a_head(party: Keeper) -> None:
    """A removal keeps its standing through a rotation, even where nothing after it is held."""
    other, ann, bob = await party.found_another("other"), await party.admit(), await party.admit()
    removals = [
        await party.remove(ann),
        await party.remove(bob),
        await party.remove(bob, drop=True),
        await other.remove(await other.admit()),
    ]
    # One that is undone counts too, as the lists go on marking it.
    await party.node.store(party.group.request(ann, await party.invite(), 2))
    old = await party.wait_for_member(ann)
    await party.node.do("rotate")
    revocations = [it for it in (await party.node.held()).values() if it.kind == "revocation"]
    for removal in removals:
        is_standing = removal.id in Journal([removal, *revocations]).standing
        expect_that(
            "The revocations", revocations and is_standing, "each removal as a head", revocations
        )
    best = await party.wait_for_list("a list under the new key", lambda it: it.key != old.key)
    for field in "members", "removals", "undone":
        expect(f"Its `{field}`", sorted(best[field]), sorted(old[field]))


@case("GRP-24")
@Keeper.plays
async def floor_follows_the_card_and_never_falls(party: Keeper) -> None:
    """A floor rises to the generation of the best card, and stays when that card is dropped."""
    ann = await party.admit()
    expect("A newcomer's floor", (await party.best())["members"][ann.node.hex()], 1)
    await party.show_cards(third := ann.successor().successor())
    await party.invite()
    expect("The floor after a later card", (await party.best())["members"].get(ann.node.hex()), 3)
    await party.node.store(party.hub.author.publish(third.revocation()))
    await party.invite()
    floor = (await party.best())["members"].get(ann.node.hex())
    # It is 4 if the keeper counted the card before dropping it.
    expect_that("The floor once that card is dropped", floor in (3, 4), "3 or 4", floor)


@case("GRP-25")
@Keeper.plays
async def lost_list_closes_invitations(party: Keeper) -> None:
    """A restored keeper that meets a list of its own closes the invitations that it had open."""
    used, unused = await party.invite(), await party.invite()
    await party.node.back_up()
    ann = await party.admit(used)
    lost = await party.lose_records()
    await party.node.store(*lost)
    thieves = [Author(), Author()]
    await party.node.store(*map(party.group.request, thieves, (used, unused)))
    await party.expect_never_listed(*thieves)
    best = await party.wait_for_member(ann)
    expect("The open invitations", best["invitations"], {})


@case("GRP-25 GRP-23")
@Keeper.plays
async def lost_removal_is_marked(party: Keeper) -> None:
    """A restored keeper that meets a removal of its own marks it, and closes its invitations."""
    ann, invitation = await party.admit(), await party.invite()
    await party.node.back_up()
    removal = await party.remove(ann)
    await party.lose_records()
    await party.node.store(removal)
    mark = groups.removal_mark(removal)
    await party.wait_for_list("a list that marks the removal", lambda it: mark in it["removals"])
    await party.node.store(party.group.request(thief := Author(), invitation))
    await party.expect_never_listed(thief)
    best = await party.best()
    expect_that("The members", ann.node.hex() not in best["members"], "no leaver", best)


@case("GRP-25")
@Keeper.plays
async def lost_lists_are_merged(party: Keeper) -> None:
    """A restored keeper takes in the members and `undone` of lost lists that it has outranked."""
    ann, bob = await party.admit(), await party.admit()
    await party.node.back_up()
    carol, in_force, undone = await party.admit(), await party.remove(bob), await party.remove(ann)
    await party.node.store(party.group.request(ann, await party.invite(), 2))
    last = await party.wait_for_list("a list that undoes a removal", lambda it: it["undone"])
    lost = await party.lose_records()
    await party.outrank(last)

    await party.node.store(*(it for it in lost if it.kind == groups.LIST))
    await party.node.store(in_force, undone)
    members = {it.hex() for it in (party.node.id, ann.node, carol.node)}
    best = await party.wait_for_list(
        "a list with the members of the lost ones, and no leaver",
        lambda it: it["members"].keys() == members and it["removals"],
    )
    found = [best["removals"], best["undone"], best["invitations"]]
    expected = [[groups.removal_mark(in_force)], [groups.removal_mark(undone)], {}]
    expect("Its removals, what it has undone, and its invitations", found, expected)


@case("GRP-22 GRP-20")
@Keeper.plays
async def only_the_best_request_counts(party: Keeper) -> None:
    """Members leave together by their best requests, and not by any other record."""
    group = party.group
    stays, renewed, leaves = [await party.admit() for _ in range(3)]
    unused = await party.invite()
    wrong = unused | {"key": bytes(16)}
    listing = (await party.best()).content or {}
    await party.node.store(group.request(stays, wrong, 5), group.request(renewed, wrong, 5))
    await party.node.store(
        group.request(stays, None, 4),
        stays.emit(groups.REQUEST, {"counter": 6, "leave": True}, area=NAME),
        stays.emit(
            groups.REQUEST, {"counter": 7, "leave": True}, area=group.area, expires=now() + HOUR
        ),
        leaves.emit(groups.REMOVAL, {"node": stays.node.hex(), "heads": []}, area=group.area),
        leaves.emit(groups.LIST, listing, area=group.area),
        group.request(renewed.successor(), None, 1),
        group.request(leaves, None, 2),
    )
    await party.wait_for_removal(renewed, leaves)
    await party.expect_members(stays, await party.admit(unused))


@case("GRP-23 GRP-21 GRP-9", stays_up=True)
@Keeper.plays
async def acts_follow_closely(party: Keeper) -> None:
    """A removal counts at once for the next claim and invitation, and for the next start."""
    node, members = party.node, [await party.admit() for _ in range(3)]
    ann, bob, carol = members
    earlier = {it["epoch"] for it in await party.lists()}
    await node.do("remove", name=NAME, node=node_text(ann.node))
    await node.attempt("claim", area=NAME, actor="owner", statement=statement(1))
    await node.do("remove", name=NAME, node=node_text(bob.node))
    invitation = await party.invite()
    await node.do("remove", name=NAME, node=node_text(carol.node))
    await node.restart("kill")
    await party.wait_for_removal(*members)
    stale = [it for it in await party.written(groups.SEALED) if it["epoch"] in earlier]
    expect("What was sealed with the leaver's epoch", stale, [])
    await node.store(party.group.request(bob, invitation, 2))
    await party.wait_for_member(bob)


@case("GRP-23 GRP-24")
@Keeper.plays
async def every_revocation_starts_an_epoch(party: Keeper) -> None:
    """Each revoked key of a member brings an epoch, be it current, old, unseen or in parts."""
    ann, bob, publish = await party.admit(), await party.admit(), party.hub.author.publish
    second = ann.successor()
    fifth = Author(root=ann.root, generation=5)
    await party.node.store(fifth.sample(), second.sample(), ann.sample())
    await party.show_cards(sixth := fifth.successor())
    await party.invite()
    # None of these raises the floor, which the card has put at 6.
    for key in second, fifth, ann, Author(root=ann.root, generation=3):
        best = await party.expect_new_epoch(publish(key.revocation()))
        expect("The member's floor", best["members"].get(ann.node.hex()), 6)
    parts = [bob.revocation(set="ab" * 16, part=part, parts=2) for part in (1, 2)]
    await party.node.store(publish(parts[0]))
    await party.invite()
    await party.expect_new_epoch(publish(parts[1]))
    await party.expect_sealing(await party.take_epoch(sixth))


@case("GRP-24 GRP-15")
@Keeper.plays
async def floor_is_above_all_that_is_revoked(party: Keeper) -> None:
    """A floor counts any emission under a revoked key, in any area and order, from the start."""
    ann, bob, publish = Author(), Author(generation=3), party.hub.author.publish
    fourth, second, ninth = (Author(root=ann.root, generation=it) for it in (4, 2, 9))
    await party.show_cards(ann, bob)
    await party.node.store(fourth.sample().bodiless(), second.sample())
    await party.node.store(*(publish(it.revocation()) for it in (fourth, second, ninth)))
    for joiner, floor in (ann, 5), (bob, 3):
        await party.node.store(party.group.request(joiner, await party.invite()))
        best = await party.wait_for_member(joiner)
        expect("A newcomer's floor", best["members"][joiner.node.hex()], floor)
    await party.take_epoch(bob)
    await party.expect_unsent("a card below the floor", ann)
    await party.node.store(ninth.sample())
    await party.invite()
    expect("The floor after a late emission", (await party.best())["members"][ann.node.hex()], 10)


@case("GRP-17 GRP-20 GRP-23")
@Keeper.plays
async def unusable_seal_holds_up_nothing(party: Keeper) -> None:
    """With members that HPKE cannot seal to, a keeper still admits, removes and sends keys."""
    ann, odd = await party.admit(), [await party.admit(), Author()]
    await party.show_cards(odd[1])
    # These are points of small order.
    for author, seal in zip(odd, ("00" * 32, "01" + "00" * 31), strict=True):
        await party.node.store(author.card(party.hub.node, seal=seal))
    await party.node.store(party.group.request(odd[1], await party.invite()))
    await party.wait_for_member(odd[1])
    await party.take_epoch(bob := await party.admit())
    await party.remove(ann)
    await party.expect_sealing(await party.take_epoch(bob))
    await party.node.store(odd[1].card(party.hub.node))
    await party.take_epoch(odd[1])


@case("GRP-23 GRP-20 GRP-15")
@Keeper.plays
async def keeps_two_groups_apart(party: Keeper) -> None:
    """Two groups share no invitation, removal or epoch, and one revocation renews both."""
    other = await party.found_another("other")
    ann, bob, stray = await party.admit(), await party.admit(), Author()
    for member in ann, bob:
        await party.node.store(other.group.request(member, await other.invite()))
        await other.wait_for_member(member)
    await party.node.store(other.group.request(stray, invitation := await party.invite()))
    await other.expect_never_listed(stray)
    await party.remove(ann)
    await party.admit(invitation)
    await other.take_epoch(ann)
    expect("The other group's removals", marks(await other.best()), set())

    before = (await other.best())["epoch"]
    await party.expect_new_epoch(party.hub.author.publish(bob.revocation()))
    await other.wait_for_list("a new epoch there too", lambda it: it["epoch"] != before)
    ours, theirs = [{it["epoch"] for it in await each.lists()} for each in (party, other)]
    expect("The epochs that are in both groups", ours & theirs, set())
    await other.expect_unsent("a member of the other group", ann, *ours)


@case("GRP-25")
@Keeper.plays
async def outranked_records_close_invitations(party: Keeper) -> None:
    """Each lost record closes all invitations, even new ones. One that is held closes none."""
    await party.node.back_up()
    first, second = await party.invite(), await party.invite()
    last = await party.best()
    lost = [it for it in await party.lose_records() if it["invitations"]]
    await party.outrank(last)
    for record in lost[0], lost[-1]:
        invitation, thieves = await party.invite(), [Author() for _ in range(3)]
        await party.node.store(record)
        await party.node.store(*map(party.group.request, thieves, (invitation, first, second)))
        await party.expect_never_listed(*thieves)
        expect("The open invitations", (await party.best())["invitations"], {})
    invitation = await party.invite()
    await party.node.unpack(*await party.lists())
    await party.admit(invitation)


@case("GRP-25 GRP-24")
@Keeper.plays
async def merge_waits_for_removals(party: Keeper) -> None:
    """A keeper marks no unread removal, and merges members and floors once the last has come."""
    ann, bob = await party.admit(), await party.admit()
    await party.node.back_up()
    await party.show_cards(ann.successor().successor())
    carol, dave = await party.admit(), await party.admit()
    removals = [await party.remove(bob), await party.remove(dave)]
    last = await party.best()
    lost = await party.lose_records()
    await party.outrank(last)

    await party.node.store(*(it for it in lost if it.kind == groups.LIST))
    await party.node.store(removals[0])
    read = groups.removal_mark(removals[0])
    best = await party.wait_for_list("a list that marks a removal", lambda it: it["removals"])
    expect("What it marks", marks(best), {read})
    expect_that("Its members", dave.node.hex() not in best["members"], "no lost leaver", best)
    await party.node.restart("kill")
    await party.node.store(removals[1])
    best = await party.wait_for_member(carol)
    floors = {it.node.hex(): floor for it, floor in ((ann, 3), (carol, 1))}
    others = {node: it for node, it in best["members"].items() if node != party.keeper.hex()}
    expect("The other members and their floors", others, floors)
