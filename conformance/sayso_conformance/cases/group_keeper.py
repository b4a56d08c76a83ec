"""groups.md, with the node as the keeper."""

from ..harness.case import Section
from ..harness.checks import expect, expect_among, expect_random, expect_that
from ..model.journal import Journal
from ..model.roster import rank
from ..wire import groups
from ..wire.author import Author, statement
from ..wire.emission import HOUR, now
from ..wire.group_author import NAME
from ..wire.urls import addresses_in
from .group_keeping import Keeper
from .group_steps import agreed
from .outlook import expect_beliefs

case = Section("groups.keeper", "groups")


@case("GRP-18 GRP-1")
@Keeper.plays
async def invites(party: Keeper) -> None:
    """An invitation is in the spec's form, is fresh each time, and its list reaches the hub."""
    before, made = now(), [await party.invite() for _ in range(4)]
    expect("The secrets that the hub was shown", {*party.hub.secrets_shown}, {party.hub.secret})
    for it in made:
        found = [it["name"], it["keeper"], groups.invited_area(it), it["node"], addresses_in(it)]
        expected = [
            NAME,
            party.node.id,
            party.group.area,
            party.hub.node,
            addresses_in(party.hub.ticket()),
        ]
        expect("The invitation's name, keeper, area, hub and endpoints", found, expected)
        in_time = before + HOUR <= it["expires"] <= now() + HOUR
        expect_that("Its expiry", in_time, "an hour from now", it["expires"])
    expect_random("The secrets and keys", [it[name] for it in made for name in ("secret", "key")])
    best = await party.best()
    expected_open = {groups.invitation_hash(it): it["expires"] for it in made}
    expect("The open invitations", best["invitations"], expected_open)
    await party.stage.eventually(
        "the list at the hub", party.hub.received, lambda it: best.id in it
    )
    await party.expect_state("member")


@case("GRP-20 GRP-17")
@Keeper.plays
async def admits_a_proven_request(party: Keeper) -> None:
    """A proven request is admitted and its invitation closed. The newcomer gets the history."""
    ann, node = Author(), party.node
    history = await node.claim(statement(1), area=NAME)
    used, unused = await party.invite(), await party.invite()
    await node.restart("kill")
    await party.show_cards(ann)
    await node.store(party.group.request(ann, used))
    best = await party.wait_for_member(ann)
    expect("The open invitations", [*best["invitations"]], [groups.invitation_hash(unused)])
    await party.expect_members(ann)
    epochs = await party.wait_for_keys(ann, history.proposal["epoch"], best["epoch"])
    inner = groups.unseal(history.proposal, NAME, epochs.values())
    expect("What the newcomer can open", inner and inner[:2], (NAME, "proposal"))
    await party.take_epoch(ann)
    await node.store(*party.group.claim(ann, 2, inner=f"{NAME}.db"))
    await expect_beliefs(party.stage, agreed(1), agreed(2, area=f"{NAME}.db"))


@case("GRP-20")
@Keeper.plays
async def admits_no_wrong_proof(party: Keeper) -> None:
    """A wrong or copied proof, an unknown invitation and a bettered request admit nobody."""
    group, node, invitation = party.group, party.node, await party.invite()
    guesser, copier, unknown, passing, elsewhere, wavering = (Author() for _ in range(6))
    await party.show_cards(guesser)
    await node.store(group.request(wavering, None, 2))
    await node.store(
        # The hub knows the secret, and not the key.
        group.request(guesser, invitation | {"key": invitation["secret"]}),
        copier.emit(groups.REQUEST, group.asking(Author().node, invitation), area=group.area),
        group.request(unknown, invitation | {"secret": bytes(16)}),
        passing.emit(
            groups.REQUEST,
            group.asking(passing.node, invitation),
            area=group.area,
            expires=now() + HOUR,
        ),
        elsewhere.emit(groups.REQUEST, group.asking(elsewhere.node, invitation), area=NAME),
        group.request(wavering, invitation, 1),
    )
    await party.expect_never_listed(guesser, copier, unknown, passing, elsewhere, wavering)
    await party.expect_unsent("a node with a wrong proof", guesser)


@case("GRP-20")
@Keeper.plays
async def invitation_admits_once(party: Keeper) -> None:
    """Of two that prove one invitation together, one is admitted, and nobody is afterwards."""
    invitation, rivals, late = await party.invite(), [Author(), Author()], Author()
    await party.node.store(*(party.group.request(it, invitation) for it in rivals))
    best = await party.wait_for_list("a list with a joiner", lambda it: len(it["members"]) > 1)
    await party.node.store(party.group.request(late, invitation))
    rivals.sort(key=lambda it: it.node.hex() in best["members"])
    await party.expect_never_listed(rivals[0], late)


@case("GRP-20", slow=True)
@Keeper.plays
async def expired_invitation_admits_nobody(party: Keeper) -> None:
    """An invitation is judged by the keeper's clock, whatever time the request gives."""
    invitation, ann = await party.invite(ttl=300), Author()
    request = party.group.request(ann, invitation)
    await party.stage.pass_moment(invitation["expires"])
    await party.node.store(request)
    await party.expect_never_listed(ann)


@case("GRP-21")
@Keeper.plays
async def leaver_needs_a_later_invitation(party: Keeper) -> None:
    """An invitation from before a removal does not admit the leaver. A later one does."""
    ann, earlier = await party.admit(), await party.invite()
    removal = await party.remove(ann)
    await party.node.store(party.group.request(ann, earlier, 2))
    bob = await party.admit()
    await party.expect_members(bob)
    expect("What is undone", [mark for it in await party.lists() for mark in it["undone"]], [])

    await party.node.store(party.group.request(ann, await party.invite(), 3))
    best = await party.wait_for_member(ann)
    found = [best["removals"], best["undone"]]
    expect("Its `removals` and `undone`", found, [[], [groups.removal_mark(removal)]])
    await party.expect_members(ann, bob)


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
    await party.node.store(*said)
    await party.remove(ann)
    held = (await party.node.held()).values()
    anns = [it for it in held if (it.node, it.area) == (ann.node, group.area)]
    expect_among("What the removal keeps", (await party.roster()).kept, [*said, *anns])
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
    removal = await party.remove(await party.admit())
    await party.admit()
    await party.node.do("rotate")
    revocations = [it for it in (await party.node.held()).values() if it.kind == "revocation"]
    is_standing = removal.id in Journal([removal, *revocations]).standing
    expect_that(
        "The revocations", revocations and is_standing, "the removal as a head", revocations
    )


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
    while rank(await party.best())[:2] <= rank(last)[:2]:
        await party.invite()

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
