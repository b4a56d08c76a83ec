"""groups.md, with the node as the keeper: inviting and admitting."""

from ..harness.case import Section
from ..harness.checks import expect, expect_among, expect_random, expect_that
from ..model.roster import marks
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
    # None of them has spent the invitation, nor spoilt its author's next request.
    await node.store(group.request(guesser, invitation, 2))
    await party.wait_for_member(guesser)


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


@case("GRP-20 GRP-17")
@Keeper.plays
async def admits_however_a_request_comes(party: Keeper) -> None:
    """Requests count together, with a late body, when withdrawn or erased, and from a member."""
    group, node, member = party.group, party.node, await party.admit()
    joiners = late, withdrawn, erased, _ = [Author() for _ in range(4)]
    requests = [group.request(it, await party.invite(), 2) for it in (*joiners, member)]
    await node.store(
        requests[0].bodiless(),
        withdrawn.retract(requests[1], area=group.area),
        erased.erase(requests[2], area=group.area),
        *requests[1:],
    )
    await party.wait_for_list("a list with one invitation", lambda it: len(it["invitations"]) == 1)
    await party.expect_members(member, *joiners[1:])
    await node.unpack(requests[0])
    expect("The open invitations", (await party.wait_for_member(late))["invitations"], {})
    # Their cards come last, and call for keys though not for a list.
    await party.show_cards(*joiners)
    for joiner in joiners:
        await party.take_epoch(joiner)


@case("GRP-20 GRP-22 REV-6")
@Keeper.plays
async def requests_need_standing(party: Keeper) -> None:
    """A request to join or leave under a revoked key counts only once it has standing."""
    group, ann, bob = party.group, Author(), await party.admit()
    invitation = await party.invite()
    requests = [group.request(ann, invitation), group.request(bob, None, 2)]
    gaps = [it.sample(area=group.area) for it in (ann, bob)]
    heads = [it.sample(area=group.area) for it in (ann, bob)]
    await party.expect_new_epoch(ann.revoked(heads[0]), bob.revoked(heads[1]), *heads)
    await party.node.store(*requests)
    await party.expect_never_listed(ann)
    expect("The removals", await party.written(groups.REMOVAL), [])
    await party.node.store(*gaps)
    await party.wait_for_member(ann)
    await party.wait_for_removal(bob)


@case("GRP-21 GRP-22 GRP-23")
@Keeper.plays
async def leaving_and_joining_again(party: Keeper) -> None:
    """Each return needs an invitation later than all that leaver's removals, and undoes those."""
    group, node, ann, bob = party.group, party.node, await party.admit(), await party.admit()
    await node.store(said := group.observe(ann), group.request(ann, None, 2))
    await party.wait_for_removal(ann)
    between = await party.invite()
    await party.remove(ann, drop=True)
    anns, after = marks(await party.best()), await party.invite()
    bobs = groups.removal_mark(await party.remove(bob))
    await node.store(group.request(ann, between, 3))
    carol = await party.admit()
    await party.expect_members(carol)

    await node.store(group.request(ann, after, 4))
    await party.wait_for_member(ann)
    earlier = await party.invite()
    best = await party.best()
    expect("Its `removals` and `undone`", [best["removals"], {*best["undone"]}], [[bobs], anns])
    await party.expect_members(ann, carol)

    await party.expect_new_epoch(group.request(ann, None, 5))
    await node.store(group.request(ann, earlier, 6))
    await party.expect_members(carol, await party.admit())
    expect("What stays undone", {*(await party.best())["undone"]}, anns)
    expect_among("What the last removal keeps", (await party.roster()).kept, [said])
