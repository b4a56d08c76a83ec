"""routing.md: routes and custody."""

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_among
from ..harness.peer import Peer
from ..harness.session import Session, refused
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author
from ..wire.emission import SKEW_MARGIN, Emission, Parcel, now
from ..wire.names import node_text
from .parties import (
    MAIL,
    SECONDS_TO_RETRY,
    card_of,
    copies,
    correspondent,
    handed,
    joined,
    mail_from_node,
    next_hop,
)
from .trials import flipped

case = Section("routes", "routing")


def parcel_for(node: bytes, **fields: object) -> Emission:
    """Mail that a hop cannot tell from the real thing, as it cannot open either."""
    return Author().emit("mail", {"seal": "00" * 32, "sealed": "A" * 80}, to=node, **fields)


async def hub(stage: Stage, name: str, *neighbours: Author) -> Session:
    return await correspondent(stage, name, *(it.node for it in neighbours), transit=True)


async def uplink(stage: Stage, name: str) -> Session:
    """A peer that the node has joined, with a connection that the node dialled."""
    session = await (await joined(stage, name, MAIL)).be_dialled()
    await session.store(session.author.card(stage.node.id, transit=True))
    return session


async def way_back_or_long_wait(stage: Stage) -> tuple[Author, Session, Peer]:
    """A recipient, a connected hub beside it, and a hub two hops from it that is not connected."""
    recipient, relay = Author(), Author()
    source, long = await hub(stage, "source", recipient), await stage.peer("long", extensions=MAIL)
    await stage.node.store(
        long.author.card(stage.node.id, relay.node, transit=True),
        relay.card(long.node, recipient.node, transit=True),
        recipient.card(relay.node, source.node),
    )
    return recipient, source, long


async def expect_route(stage: Stage, to: bytes, expected: str, *sessions: Session) -> None:
    mail = await stage.node.send(to, "hello")
    expect(
        "The peers that were handed the mail", await next_hop(stage, mail, *sessions), [expected]
    )


@case("MAIL-1", slow=True)
async def straight_to_a_peer(stage: Stage) -> None:
    """Mail for a peer goes to that peer, though its card lists no one and there is an uplink."""
    up, ann = await uplink(stage, "uplink"), await stage.session("ann", extensions=MAIL)
    await up.store(up.author.card(stage.node.id, ann.node, transit=True))
    await ann.store(ann.author.card(up.node))
    await expect_route(stage, ann.node, "ann", up, ann)


@case("MAIL-1")
async def shortest_path(stage: Stage) -> None:
    """Each of two recipients is reached through the peer that is nearer to it."""
    near_east, near_west, relay = Author(), Author(), Author()
    east, west = (
        await hub(stage, "east", near_east, relay),
        await hub(stage, "west", near_west, relay),
    )
    await stage.node.store(
        relay.card(east.node, west.node, near_east.node, near_west.node, transit=True),
        near_east.card(east.node, relay.node),
        near_west.card(west.node, relay.node),
    )
    await expect_route(stage, near_east.node, "east", east, west)
    await expect_route(stage, near_west.node, "west", east, west)


async def long_way(stage: Stage, recipient: Author, *also: bytes) -> Session:
    """A peer with a sound path to the recipient, by way of a relay."""
    relay = Author()
    long = await hub(stage, "long", relay)
    await stage.node.store(
        relay.card(long.node, recipient.node, transit=True), recipient.card(relay.node, *also)
    )
    return long


@case("MAIL-1")
async def edge_needs_both_cards(stage: Stage) -> None:
    """A short cut is no path if either of its ends does not list the other."""
    recipient = Author()
    boaster, unaware = await hub(stage, "boaster", recipient), await hub(stage, "unaware")
    long = await long_way(stage, recipient, unaware.node)
    await expect_route(stage, recipient.node, "long", boaster, unaware, long)


@case("MAIL-1")
async def path_needs_transit(stage: Stage) -> None:
    """A short cut is no path if a node on it offers no transit."""
    recipient = Author()
    leaf = await correspondent(stage, "leaf", recipient.node, transit=False)
    long = await long_way(stage, recipient, leaf.node)
    await expect_route(stage, recipient.node, "long", leaf, long)


@case("MAIL-1", slow=True)
async def default_uplink(stage: Stage) -> None:
    """With no path, mail goes to the first peer that was joined; with one, it takes the path."""
    lost, found = Author(), Author()
    guest = await hub(stage, "guest", found)
    peers = guest, await uplink(stage, "first"), await uplink(stage, "second")
    await stage.node.store(lost.card(), found.card(guest.node))
    await expect_route(stage, lost.node, "first", *peers)
    await expect_route(stage, found.node, "guest", *peers)


@case("MAIL-2", transit=True)
async def not_back_along_a_path(stage: Stage) -> None:
    """A parcel takes a longer path if the shortest leads back the way that it came."""
    recipient = Author()
    source = await hub(stage, "source", recipient)
    long = await long_way(stage, recipient, source.node)
    parcel = parcel_for(recipient.node)
    expect("The outcome", await source.carry(parcel), "stored")
    expect("The next hop", await next_hop(stage, parcel.id, source, long), ["long"])


@case("MAIL-2 MAIL-7", transit=True)
async def not_back_while_it_waits(stage: Stage) -> None:
    """A parcel whose only way on is not connected waits for that, and does not go back."""
    recipient, source, long = await way_back_or_long_wait(stage)
    expect("The outcome", await source.carry(parcel := parcel_for(recipient.node)), "stored")
    expect_among("The parcels in custody", await stage.node.held(), [parcel])
    await source.settle()
    expect("Copies handed back", copies(source, parcel.id), [])
    await handed(await long.connect(), parcel.id, allowance=SECONDS_TO_RETRY)


@case("MAIL-1 CARD-2")
async def routes_follow_cards_and_links(stage: Stage) -> None:
    """Mail takes another way when a better card moves its recipient, and when a link is removed."""
    recipient = Author()
    east, west = await hub(stage, "east", recipient), await hub(stage, "west", recipient)
    for way in (east, west):
        await stage.node.store(recipient.card(way.node))
        await expect_route(stage, recipient.node, "east" if way is east else "west", east, west)
    long = await long_way(stage, recipient, west.node)
    await west.hang_up()
    await stage.node.do("unlink", node=node_text(west.node))
    await expect_route(stage, recipient.node, "long", east, long)


@case("MAIL-2 MAIL-6", refusals="no-route", transit=True, slow=True)
async def not_back_to_the_uplink(stage: Stage) -> None:
    """A parcel from the uplink has no route if the only way on is back. Another peer's has."""
    up, ann = await uplink(stage, "uplink"), await correspondent(stage, "ann")
    down, upward = parcel_for(Author().node), parcel_for(Author().node)
    expect("A parcel from the uplink", await up.carry(down), "no-route")
    expect("A parcel from another peer", await ann.carry(upward), "stored")
    await handed(up, upward.id)
    expect("Copies handed back", copies(up, down.id), [])


@case("MAIL-2", transit=True)
async def back_to_its_recipient(stage: Stage) -> None:
    """A parcel does go back to the peer that it came from, if that peer is its recipient."""
    ann = await correspondent(stage, "ann")
    parcel = parcel_for(ann.node)
    expect("The outcome", await ann.carry(parcel), "stored")
    expect("The parcel", (await handed(ann, parcel.id)).emission, parcel)


@case("MAIL-4")
async def origin_counts_from_zero(stage: Stage) -> None:
    """The node's own mail leaves in a `carry`, with `hops` 0 and `attempt` 0."""
    ann = await correspondent(stage, "ann")
    parcel = await mail_from_node(stage, ann)
    expect("`hops` and `attempt`", [parcel.hops, parcel.attempt], [0, 0])
    await ann.sync()
    expect_absent("What was offered or pushed", ann.announced, [parcel.emission])


@case("MAIL-4 EM-15 VER-2", transit=True)
async def hub_counts_hops(stage: Stage) -> None:
    """A hub passes on a parcel of any kind with one more hop, and tells no one else of it."""
    ann, eve = await correspondent(stage, "ann"), await correspondent(stage, "eve")
    bob = await stage.session("bob", read=[], write=[], extensions=MAIL)
    for parcel in (parcel_for(bob.node, x=0.5), Author().emit(UNKNOWN_KIND, b"?", to=bob.node)):
        expect("The outcome", await ann.carry(parcel, hops=3, attempt=7), "stored")
        expect("What is passed on", await handed(bob, parcel.id), Parcel(parcel, 4, 7))
        for session in (ann, bob, eve):
            await session.sync()
            expect_absent("What was offered or pushed", session.revealed, [parcel])
    expect("Parcels handed to other peers", ann.parcels + eve.parcels, [])


@case("MAIL-5", refusals="wrong-lane", transit=True)
async def area_traffic_in_carry(stage: Stage) -> None:
    """An emission of an area is refused in a `carry`, which would evade the write patterns."""
    session = await stage.session(write=[], extensions=MAIL)
    smuggled = [Author().sample(), Author().card()]
    for emission in smuggled:
        expect("The outcome", await session.carry(emission), "wrong-lane")
    expect("The outcome of a parcel", await session.carry(parcel_for(session.node)), "stored")
    expect_absent("The node's packet", await stage.node.held(), smuggled)


@case(
    "MAIL-4 EM-7 EM-8 EM-9 EM-10 EM-23",
    refusals="bad-grant bad-signature body-mismatch bad-body expired",
    transit=True,
)
async def parcels_go_through_admission(stage: Stage) -> None:
    """A hub checks a parcel as it checks any item, and passes on only the sound one."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    sound = parcel_for(bob.node)
    trials = {
        "bad-grant": parcel_for(bob.node, grant=Author().grant),
        "bad-signature": Emission(flipped(sound.envelope, -1), sound.body),
        "body-mismatch": Emission(sound.envelope, b"x"),
        "bad-body": Author().emit("receipt", {"mail": "00" * 32, "outcome": "lost"}, to=bob.node),
        "expired": parcel_for(bob.node, expires=now() - 2 * SKEW_MARGIN),
        "stored": sound,
    }
    expect("The outcomes", await ann.exchange(ann.carry_frame(*trials.values())), list(trials))
    await handed(bob, sound.id)
    await bob.sync()
    expect("What was passed on", {it.emission for it in bob.parcels}, {sound})


@case("MAIL-6", refusals="no-transit")
async def no_transit(stage: Stage) -> None:
    """A node that is no hub refuses others' parcels as such, before any other reason."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    for to, hops in [(bob.node, 0), (bob.node, 15), (Author().node, 0)]:
        expect("The outcome", await ann.carry(parcel_for(to), hops=hops), "no-transit")
    mail = ann.author.mail(await card_of(stage, ann), "hello")
    expect("Mail for the node itself, at 15 hops", await ann.carry(mail, hops=15), "stored")


@case("MAIL-6", refusals="hop-limit", transit=True)
async def hop_limit(stage: Stage) -> None:
    """A hub takes a parcel at 14 hops, and refuses one at 15, whether or not it has a route."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    for to, hops in [(bob.node, 15), (bob.node, 2**40), (Author().node, 15)]:
        expect(f"At {hops} hops", await ann.carry(parcel_for(to), hops=hops), "hop-limit")
    parcel = parcel_for(bob.node)
    expect("At 14 hops", await ann.carry(parcel, hops=14), "stored")
    expect("The hops passed on", (await handed(bob, parcel.id)).hops, 15)


@case("MAIL-6", refusals="no-route", transit=True)
async def no_route(stage: Stage) -> None:
    """A hub refuses a parcel that it knows no way for, and takes it once a card shows one."""
    recipient = Author()
    ann, relay = await correspondent(stage, "ann"), await hub(stage, "relay", recipient)
    parcel = parcel_for(recipient.node)
    expect("With no card for the recipient", await ann.carry(parcel), "no-route")
    await relay.store(recipient.card(relay.node))
    expect("With its card", await ann.carry(parcel), "stored")
    await handed(relay, parcel.id)


@case("MAIL-7 MAIL-6", transit=True)
async def custody_survives_a_kill(stage: Stage) -> None:
    """A parcel for a peer that is away is kept through a kill, and handed over when it comes."""
    ann, bob = await correspondent(stage, "ann"), await stage.peer("bob", extensions=MAIL)
    parcel = parcel_for(bob.node)
    expect("The outcome", await ann.carry(parcel, hops=2, attempt=5), "stored")
    await stage.node.restart("kill")
    expect("The parcel", await handed(await bob.connect(), parcel.id), Parcel(parcel, 3, 5))


@case("MAIL-7", transit=True)
async def custody_outlasts_a_lost_ack(stage: Stage) -> None:
    """A parcel that was handed over, and never acknowledged, is handed over again."""
    ann, bob = await correspondent(stage, "ann"), await stage.peer("bob", extensions=MAIL)
    parcel, first = parcel_for(bob.node), await bob.connect()
    await first.sync()
    first.withholding = {"ack"}
    expect("The outcome", await ann.carry(parcel), "stored")
    await handed(first, parcel.id)
    await first.hang_up()
    await handed(await bob.connect(), parcel.id, allowance=SECONDS_TO_RETRY)


async def answered_by_next_hop(ann: Session, bob: Session, result: list[str]) -> Emission:
    await bob.sync()
    parcel, bob.outcome = parcel_for(bob.node), result
    expect("The outcome", await ann.carry(parcel), "stored")
    await handed(bob, parcel.id)
    await bob.sync()
    return parcel


@case("MAIL-7", transit=True)
async def custody_outlasts_temporary_refusals(stage: Stage) -> None:
    """A parcel stays in custody when the next hop refuses it for now."""
    ann = await correspondent(stage, "ann")
    for code in ("over-quota", "no-route", "no-transit"):
        parcel = await answered_by_next_hop(ann, await correspondent(stage, "bob"), refused(code))
        expect_among(f"The parcels in custody after `{code}`", await stage.node.held(), [parcel])


@case("MAIL-8", transit=True)
async def duplicate_while_in_custody(stage: Stage) -> None:
    """A parcel in custody is a duplicate, and goes on with the highest attempt that was seen."""
    ann, bob = await correspondent(stage, "ann"), await stage.peer("bob", extensions=MAIL)
    parcel = parcel_for(bob.node)
    outcomes = [await ann.carry(parcel, attempt=attempt) for attempt in (1, 4, 2)]
    expect("The outcomes", outcomes, ["stored", "duplicate", "duplicate"])
    expect("The attempt passed on", (await handed(await bob.connect(), parcel.id)).attempt, 4)


@case("MAIL-8 MAIL-7", transit=True)
async def custody_is_taken_again(stage: Stage) -> None:
    """A retry of a parcel that the hub has let go is carried again, and is no duplicate."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    for result in (["stored"], ["duplicate"], refused("hop-limit"), refused("org.example.unknown")):
        with stage.context.trying(f"the next hop answered {result[:2]}"):
            parcel = await answered_by_next_hop(ann, bob, result)
            expect("The retry", await ann.carry(parcel, attempt=1), "stored")
            expect("Its attempt", (await handed(bob, parcel.id, times=2)).attempt, 1)
