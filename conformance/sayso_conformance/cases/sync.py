"""sync.md: subscribing, offering, sending and acknowledging."""

import os
from typing import NamedTuple

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_among
from ..harness.peer import SECONDS_TO_REDIAL
from ..harness.session import STORED, Session, refused
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, ids, statement
from ..wire.cbor import Map
from ..wire.emission import Emission
from ..wire.frames import MAX_LIST, frame
from ..wire.names import NETWORK_AREA, matches_any
from .parties import correspondent, joined
from .transport import expect_each_fails

case = Section("sync", "link")


def bulky(count: int) -> list[Emission]:
    """Emissions of which only 17 fit in a frame."""
    author = Author()
    return [author.observe(statement("x" * 60_000)) for _ in range(count)]


def network_news() -> Emission:
    """Something in the network area that every profile has to carry."""
    return Author().revoked()


@case("SYNC-1")
async def listener_subscribes_first(stage: Stage) -> None:
    """A listener subscribes without waiting, to the areas that the peer may write."""
    connection = await (await stage.peer(write=["ops.*", "notes"])).shake_hands()
    areas = (await connection.expect("subscribe"))["areas"]
    writable = {area: matches_any(areas, area) for area in ("ops.db", "notes", "other")}
    expect(f"What {areas} matches", writable, {"ops.db": True, "notes": True, "other": False})


@case("SYNC-1", slow=True)
async def dialler_subscribes_first(stage: Stage) -> None:
    """A dialler subscribes without waiting, with no cursor since it has none."""
    inviter = await joined(stage, "inviter")
    handshake = await inviter.accept(allowance=SECONDS_TO_REDIAL)
    await handshake.greet()
    subscription = await (await handshake.conclude()).expect("subscribe")
    expect("The cursor", subscription.get("cursor"), None)


@case("SYNC-1 LINK-6", refusals="unexpected-frame", live=True)
async def second_subscribe(stage: Stage) -> None:
    """A second `subscribe` is out of turn."""
    again = {"`subscribe` again": frame("subscribe", areas=[])}
    await expect_each_fails(stage, await stage.peer(), "unexpected-frame", again)


@case("SYNC-1 LINK-6", refusals="unexpected-frame", live=True)
async def frames_ahead_of_subscribe(stage: Stage) -> None:
    """The frames of sync are out of turn until their sender has subscribed."""
    peer = await stage.peer()
    for early in [
        frame("offer", number=1, ids=[]),
        frame("send", number=1, items=[]),
        frame("want", ids=[]),
        frame("sync", token=1),
        frame("synced", token=1),
        frame("ack", number=1, results=[]),
    ]:
        with stage.context.trying(f"`{early['type']}`"):
            connection = await peer.shake_hands()
            await connection.expect("subscribe")
            await connection.send_frames(early)
            await connection.expect_failure("unexpected-frame")
    await peer.expect_served()


@case("SYNC-2")
async def journal_order(stage: Stage) -> None:
    """A new peer is told of emissions in the order stored, not of their times, ids or streams."""
    ann, bob = Author(), Author()
    emissions = [(ann, bob)[n % 2].sample(time=n * 7 % 10, area=f"a{n % 3}") for n in range(10)]
    emissions.reverse()
    for emission in emissions:
        await stage.node.store(emission)
    session = await stage.session()
    await session.expect_given(*emissions)
    told = [it for it in session.announced if it in ids(emissions)]
    expect("The order of offers and pushes", told, ids(emissions))


@case("SYNC-2")
async def whoever_wrote_it(stage: Stage) -> None:
    """A peer gets what the node wrote, what came by packet or link, and its own emissions."""
    peer, other = await stage.peer(), await stage.session("other")
    by_packet, by_link, its_own = Author().sample(), Author().sample(), peer.author.sample()
    claim = await stage.node.claim(statement(1))
    await stage.node.store(by_packet)
    await other.store(by_link)
    earlier = await peer.connect()
    await earlier.store(its_own)
    await earlier.hang_up()
    await (await peer.connect()).expect_given(*claim, by_packet, by_link, its_own)


@case("SYNC-2 SYNC-13")
async def network_area_is_always_carried(stage: Stage) -> None:
    """`sayso.net` goes both ways on a link that has no patterns and no subscription."""
    news, private = network_news(), Author().sample()
    await stage.node.store(news, private)
    session = await (await stage.peer(read=[], write=[])).connect([])
    await session.expect_given(news)
    await session.store(network_news())
    expect_absent(f"What is not in {NETWORK_AREA}", session.revealed, [private])


@case("SYNC-3")
async def floods_from_peer_to_peers(stage: Stage) -> None:
    """What one peer sends goes to the others without their asking."""
    writer, *readers = [await stage.session(name) for name in ("writer", "ann", "bob")]
    for reader in readers:
        await reader.sync()
    emission = Author().sample()
    await writer.store(emission)
    for reader in readers:
        await expect_unasked(reader, emission)


@case("SYNC-3")
async def floods_what_the_operator_adds(stage: Stage) -> None:
    """A claim, and what a packet brings, go to a connected peer without its asking."""
    session, emission = await stage.session(), Author().sample()
    await session.sync()
    await expect_unasked(session, (await stage.node.claim(statement(1))).proposal)
    await stage.node.store(emission)
    await expect_unasked(session, emission)


async def expect_unasked(session: Session, emission: Emission) -> None:
    await session.until("the new emission, unasked", lambda: emission.id in session.items)
    expect("The item", session.items[emission.id], emission)


@case("SYNC-4")
async def unreadable_area_is_not_offered(stage: Stage) -> None:
    """Subscribing to everything does not reveal an area that the peer may not read."""
    author = Author()
    old = [author.sample(area="shut"), author.sample(area="open")]
    await stage.node.store(*old)
    session = await stage.session(read=["open"])
    await session.expect_given(old[1])
    new = [
        author.sample(area="shut"),
        author.erase(old[0], area="shut"),
        author.sample(area="open"),
    ]
    await stage.node.store(*new)
    await session.expect_given(new[2])
    expect_absent("What the peer was told of", session.revealed, [old[0], *new[:2]])


@case("SYNC-4 SYNC-8")
async def unreadable_area_is_not_sent(stage: Stage) -> None:
    """An id that the peer may not read is gone when wanted, just like one that is not held."""
    hidden, shown = Author().sample(area="shut"), Author().sample(area="open")
    await stage.node.store(hidden, shown)
    session = await stage.session(read=["open"])
    await session.sync()
    answers = await session.fetch(hidden.id, os.urandom(32), shown.id)
    expect("The answers for a hidden, an unknown and a readable id", answers, [None, None, shown])


@case("SYNC-4 SYNC-7 SYNC-8")
async def want_may_name_any_id(stage: Stage) -> None:
    """Ids that are slipped into the answer to an offer are sent if readable, and gone if not."""
    hidden, shown = Author().sample(area="shut"), Author().sample(area="open")
    readable = Author().sample(area="unsubscribed")
    await stage.node.store(hidden, shown, readable)
    session = await (await stage.peer(read=["open", "unsubscribed"])).connect(["open"])
    session.withholding = {"want"}
    await session.until("an offer or a push", lambda: session.announced)
    if session.withheld:
        session.withheld[0]["ids"] += [hidden.id, readable.id]
    else:
        await session.ask([hidden.id, readable.id])
    await session.release()
    await session.expect_given(shown, readable)
    expect_absent("What was sent", session.items, [hidden])
    expect_among("What was listed as gone", session.gone, [hidden])


@case("SYNC-5")
async def subscription_is_respected(stage: Stage) -> None:
    """A peer that may read everything is told only of what it subscribed to."""
    old = [Author().sample(area=area) for area in ("dev", "ops.db")]
    await stage.node.store(*old)
    session = await (await stage.peer()).connect(["ops.*"])
    await session.expect_given(old[1])
    new = [Author().sample(area=area) for area in ("ops", "ops.web")]
    await stage.node.store(*new)
    await session.expect_given(new[1])
    expect_absent("What the peer was told of", session.announced, [old[0], new[0]])


class Patterns(NamedTuple):
    read: list[str]
    write: list[str]
    subscribed: list[str]


# Those that start with `sayso` or `local` only look like the special areas.
AREAS = ["a", "a.b", "ab", "b", "sayso.net.x", "sayso.network", "sayso.other", "locale"]
PATTERNS = [
    Patterns(["a*"], ["*b"], ["*b", "locale"]),
    Patterns(["b", "*.*"], ["a", "sayso.net"], ["*"]),
    Patterns(["*"], [], ["a", "sayso.net", "l*"]),
    Patterns([], ["*"], ["*"]),
]


def within(patterns: list[str], emissions: list[Emission]) -> list[Emission]:
    return [it for it in emissions if matches_any(patterns, it.area or "")]


async def expect_patterns_hold(session: Session, patterns: Patterns, held: list[Emission]) -> None:
    await session.sync()
    readable = within(patterns.read, held)
    due = within(patterns.subscribed, readable)
    expect_among("What the peer was told of", session.announced, due)
    expect_absent("What it was told of", session.announced, [it for it in held if it not in due])
    expect_absent("What was revealed", session.revealed, [it for it in held if it not in readable])
    answers = [it is not None for it in await session.fetch(*ids(held))]
    expect("Which ids are sent when wanted", answers, [it in readable for it in held])


@case("SYNC-4 SYNC-5 SYNC-2 SYNC-8")
async def patterns_hold_for_all_news(stage: Stage) -> None:
    """Each peer's patterns hold for the old, the new, and bodies that come or come back."""
    author, stolen = Author(), Author()
    old, late, new = ([author.sample(area=it) for it in AREAS] for _ in range(3))
    shown, missed = ([stolen.sample(area=it) for it in AREAS] for _ in range(2))
    erasures = [stolen.erase(*it, area=it[0].area) for it in zip(shown, missed, strict=True)]
    await stage.node.store(*old, *shown, *(it.bodiless() for it in late + missed), *erasures)
    sessions = []
    for number, (read, write, subscribed) in enumerate(PATTERNS):
        sessions.append(await (await stage.peer(f"peer{number}", read, write)).connect(subscribed))
        await sessions[-1].sync()
    await stage.node.store(*late, *new, stolen.revoked(*missed))
    held = old + late + new + shown + missed + erasures
    async with stage.context.killer.one_step("look"):
        for session, patterns in zip(sessions, PATTERNS, strict=True):
            with stage.context.trying(str(patterns)):
                await expect_patterns_hold(session, patterns, held)


@case("SYNC-13", refusals="forbidden-area")
async def patterns_hold_for_all_writing(stage: Stage) -> None:
    """A peer's write patterns hold for a late body, an erasure, and an item that it offers."""
    for number, (read, write, _) in enumerate(PATTERNS[:3]):
        author, session = Author(), await stage.session(f"peer{number}", read, write)
        late, offered = ([author.sample(area=it) for it in AREAS] for _ in range(2))
        erasures = [author.erase(Author().sample(), area=it) for it in AREAS]
        await stage.node.store(*(it.bodiless() for it in late))
        expected = ["stored" if matches_any(write, it) else "forbidden-area" for it in AREAS]
        expect(f"The outcomes under {write}", await session.push(*late, *erasures), expected * 2)
        await session.offer(*offered)
        whole = {it.id for it in (await stage.node.held()).values() if it.body is not None}
        kept = [it for it in late + offered + erasures if it.id in whole]
        expect(f"What is held under {write}", kept, within(write, late + offered + erasures))


@case("SYNC-6")
async def wants_what_it_lacks(stage: Stage) -> None:
    """A `want` lists the offered ids that are unknown or lack a body, and no others."""
    held, bare, unknown = Author().samples(3)
    session = await stage.session()
    await session.store(held, bare.bodiless())
    request = session.offer_frame(held, bare, unknown)
    await session.connection.send_frames(request)
    wanted = (await session.answer("want", request["number"]))["ids"]
    expect("The want", sorted(wanted), sorted([bare.id, unknown.id]))
    await session.sync()
    await stage.node.expect_holding(held, bare, unknown)


@case("SYNC-6", live=True)
async def every_offer_is_answered(stage: Stage) -> None:
    """Offers are answered once each and in order: empty, full, and of ids that turn out gone."""
    session = await stage.session()
    lists = [[], [os.urandom(32) for _ in range(MAX_LIST)], [], [os.urandom(32)]]
    offers: list[Map] = [session.offer_frame() | {"ids": offered} for offered in lists]
    await session.connection.send_frames(*offers)
    for offer in offers:
        wanted = (await session.answer("want", offer["number"]))["ids"]
        expect(f"The want for offer {offer['number']}", sorted(wanted), sorted(offer["ids"]))
    await session.sync()


@case("SYNC-7 LINK-4")
async def large_want_is_split(stage: Stage) -> None:
    """A want for more than a frame can hold is answered in full, by several."""
    emissions = bulky(20)
    await stage.node.store(*emissions)
    session = await stage.session()
    await session.expect_given(*emissions)
    expect("The answer to an outright want", await session.fetch(*ids(emissions)), emissions)


@case("SYNC-7 SYNC-9")
async def wants_are_answered_in_order(stage: Stage) -> None:
    """Wants that are sent together are answered in the order sent."""
    emissions = Author().samples(6)
    await stage.node.store(*emissions)
    session = await stage.session()
    await session.sync()
    session.items.clear()
    asked = [emissions[index].id for index in (4, 0, 5, 2)]
    await session.connection.send_frames(*(frame("want", ids=[it]) for it in asked))
    await session.sync()
    expect("The order of the answers", [it for it in session.items if it in asked], asked)


@case("SYNC-8 SYNC-9", live=True)
async def unknown_ids_are_gone(stage: Stage) -> None:
    """Each of 1,024 ids that the node does not hold is listed in `gone`."""
    session = await stage.session()
    unknown = [os.urandom(32) for _ in range(MAX_LIST)]
    await session.ask(unknown)
    await session.sync()
    expect("The ids that are gone", sorted(session.gone), sorted(unknown))


@case("SYNC-8 MAIL-4", profile="routing")
async def parcels_are_gone(stage: Stage) -> None:
    """Mail that the node holds is never sent for a want, even its recipient's."""
    ann, readable = await correspondent(stage, "ann"), Author().sample()
    await stage.node.store(readable)
    mail = await stage.node.send(ann.node, "hello")
    expect("The answers", await ann.fetch(mail, readable.id), [None, readable])


@case("SYNC-9")
async def outright_want(stage: Stage) -> None:
    """An id may be wanted without an offer, again and again, and though it was declined."""
    emission = Author().sample()
    await stage.node.store(emission)
    session = await stage.session()
    session.lacks = lambda _: False
    await session.sync()
    for _ in range(2):
        expect("The answer", await session.fetch(emission.id), [emission])


@case("SYNC-10")
async def push_is_stored(stage: Stage) -> None:
    """A `send` that answers no want is stored and passed on, even while a want is open."""
    session, other = await stage.session(), await stage.session("other")
    pushed, during = Author().samples(2)
    await session.store(pushed)
    offer = session.offer_frame(Author().sample())
    push = session.send_frame(during)
    await session.connection.send_frames(offer, push)
    expect("The push behind an offer", await session.outcomes(push), STORED)
    await other.expect_given(pushed, during)


@case("SYNC-10", live=True)
async def unwanted_ids_in_gone(stage: Stage) -> None:
    """An id in `gone` that was never wanted is ignored, and its item is stored when it comes."""
    session = await stage.writer()
    pushed, later = stage.author().samples(2)
    await session.store(pushed, gone=[later.id])
    await session.store(later)


@case("SYNC-11 SYNC-10", live=True)
async def acks_come_in_order(stage: Stage) -> None:
    """Eight `send` frames at once get eight acks in order, each with a result for every item."""
    session, author = await stage.writer(), stage.author()
    requests = [session.send_frame(*author.samples(size)) for size in (2, 0, 1, 0, 0, 1, 0, 1)]
    await session.connection.send_frames(*requests)
    for request in requests:
        expect("The outcomes", await session.outcomes(request), STORED * len(request["items"]))


@case("SYNC-11")
async def fullest_send(stage: Stage) -> None:
    """A `send` of 1,024 items gets 1,024 results, each in its place."""
    session = await stage.session()
    emissions = Author().samples(4)
    items = [emissions[index // 256] for index in range(MAX_LIST)]
    expected = ["duplicate" if index % 256 else "stored" for index in range(MAX_LIST)]
    expect("The outcomes", await session.push(*items), expected)


async def withhold_acks(session: Session) -> None:
    """Returns when the node has sent items, and is waiting to hear what became of them."""
    session.withholding = {"ack"}
    await session.until("a `send` with items", lambda: session.items)


@case("SYNC-11 LINK-5", refusals="bad-frame")
async def ack_with_wrong_count(stage: Stage) -> None:
    """An `ack` with more or fewer results than there were items is a bad frame."""
    await stage.node.store(Author().sample())
    peer = await stage.peer()
    for variant in ("too many", "too few"):
        session = await peer.connect()
        await withhold_acks(session)
        *earlier, ack = session.withheld
        results = [*ack["results"], STORED] if variant == "too many" else ack["results"][1:]
        with stage.context.trying(variant):
            await session.connection.send_frames(*earlier, ack | {"results": results})
            await session.connection.expect_failure("bad-frame")
    await peer.expect_served()


@case("SYNC-12")
async def stored_survives_a_kill(stage: Stage) -> None:
    """What the node has answered `stored` for is still there if it is killed at that moment."""
    peer = await stage.peer()
    for count in (1, 50):
        emissions = Author().samples(count)
        await (await peer.connect()).store(*emissions)
        await stage.node.restart("kill")
        await stage.node.expect_holding(*emissions)


@case("SYNC-13", refusals="forbidden-area")
async def forbidden_area(stage: Stage) -> None:
    """A peer cannot write an area that it may only read, whoever the author is."""
    session = await stage.session(write=["open"])
    intruders = [session.author.sample(area="shut"), Author().sample(area="shut").bodiless()]
    outcomes = await session.push(*intruders, Author().sample(area="open"))
    expect("The outcomes", outcomes, ["forbidden-area", "forbidden-area", "stored"])
    expect_absent("The node's packet", await stage.node.held(), intruders)


@case("SYNC-13", refusals="forbidden-area")
async def forbidden_area_though_held(stage: Stage) -> None:
    """An item that the peer may not write is refused, and not a duplicate, when it is held."""
    shut, open_ = Author().sample(area="shut"), Author().sample(area="open")
    await stage.node.store(shut, open_)
    session = await stage.session(write=["open"])
    expect("The outcomes", await session.push(shut, open_), ["forbidden-area", "duplicate"])


@case("SYNC-14", refusals="wrong-lane", live=True)
async def parcel_in_send(stage: Stage) -> None:
    """An item with `to` is refused in a `send`, whether it is for this node or another."""
    session, author = await stage.writer(), stage.author()
    parcels = [author.emit(UNKNOWN_KIND, {}, to=to) for to in (stage.node_id, Author().node)]
    outcomes = await session.push(*parcels, author.sample())
    expect("The outcomes", outcomes, ["wrong-lane", "wrong-lane", "stored"])


@case("SYNC-15", refusals="truncated", live=True)
async def refusals_leave_the_connection_open(stage: Stage) -> None:
    """However many items are refused, the connection goes on."""
    session = await stage.writer()
    for _ in range(3):
        expect("The outcomes", await session.push(*[Emission(b"", None)] * 20), ["truncated"] * 20)
    await session.store(stage.author().sample())


@case("SYNC-15")
async def sender_carries_on_past_refusals(stage: Stage) -> None:
    """A sender whose items are refused, with whatever code, goes on to send the next."""
    session = await stage.session()
    for code in ("bad-signature", "over-quota", "org.example.unheard-of", ""):
        emission = Author().sample()
        session.outcome = refused(code) if code else STORED
        await stage.node.store(emission)
        await session.expect_given(emission)
