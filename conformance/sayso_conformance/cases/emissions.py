"""emissions.md: the journal, streams and expiry."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable

from ..harness.case import Section
from ..harness.checks import Failure, expect, expect_absent, expect_random, expect_that
from ..harness.display import show
from ..harness.stage import Stage
from ..wire import admission
from ..wire.author import UNKNOWN_KIND, Author, statement
from ..wire.cbor import Malformed
from ..wire.emission import HOUR, MAX_ITEM, MINUTE, SALT, SKEW_MARGIN, Emission, now
from .admission import of_size
from .parties import correspondent, mail_from_node
from .trials import altered, flipped

case = Section("emissions", "format")


def expect_sound(emission: Emission) -> None:
    try:
        admission.check(emission)
    except Malformed as fault:
        raise Failure("The node's own " + show(emission), "to be sound", str(fault)) from None


def expect_chained(emissions: Iterable[Emission]) -> None:
    """EM-17 and EM-18, given every emission of the streams that they are in."""
    streams = defaultdict(list)
    for emission in emissions:
        streams[emission.stream].append(emission)
    for stream in streams.values():
        stream.sort(key=lambda it: it.payload["seq"])
        payloads = [it.payload for it in stream]
        expect("A stream's numbers", [it["seq"] for it in payloads], [*range(1, len(stream) + 1)])
        expect(
            "A stream's `prev`", [it["prev"] for it in payloads[1:]], [it.id for it in stream[:-1]]
        )
        places = {(it.get("area"), it.get("to"), it.get("to_actor")) for it in payloads}
        expect_that("A stream's destinations", len(places) == 1, "just one", places)
        expiring = {"expires" in it for it in payloads}
        expect_that("A stream", len(expiring) == 1, "`expires` in all or in none", stream)


async def own(stage: Stage, *areas: str) -> list[Emission]:
    held = (await stage.node.held()).values()
    return [it for it in held if it.node == stage.node.id and it.area in areas]


@case("EM-1")
async def fresh_salt(stage: Stage) -> None:
    """Each body has a salt of its own, even for the same statement and after a restart."""
    emissions = [*await stage.node.claim(statement(1)), *await stage.node.claim(statement(1))]
    await stage.node.restart()
    emissions += await stage.node.claim(statement(1))
    expect_random("The salts", [(it.body or b"")[:SALT] for it in emissions])


@case("EM-7")
async def grant_checked_every_time(stage: Stage) -> None:
    """A key that was once soundly granted does not excuse a later, forged grant."""
    author = Author()
    await stage.node.store(author.sample())
    forgeries = {
        "another signature": altered(author, grant=[1, flipped(author.grant[1], 0)]),
        "another generation": altered(author, grant=[9, author.grant[1]]),
        "another node": altered(author, node=Author().node),
    }
    for variant, forgery in forgeries.items():
        with stage.context.trying(variant):
            expect("The outcome", await stage.node.admit(forgery), "bad-grant")


@case("EM-9 EM-12", refusals="body-mismatch")
async def wrong_body_for_held_envelope(stage: Stage) -> None:
    """A wrong body is refused even when the envelope is held, with its body or without."""
    whole, bare = Author().samples(2)
    await stage.node.store(whole, bare.bodiless())
    for emission in (whole, bare):
        wrong = Emission(emission.envelope, flipped(emission.body or b"", -1))
        expect("The outcome of a wrong body", await stage.node.admit(wrong), "body-mismatch")
    await stage.node.expect_holding(whole, bare.bodiless())


@case("EM-12")
async def body_arrives_later(stage: Stage) -> None:
    """An envelope is stored without its body, and the body is added when it comes."""
    emission = Author().sample()
    await stage.node.store(emission.bodiless())
    await stage.node.expect_holding(emission.bodiless())
    expect("The outcome of the body", await stage.node.admit(emission), "stored")
    await stage.node.expect_holding(emission)


@case("EM-16 EM-12")
async def null_body_takes_nothing_away(stage: Stage) -> None:
    """An item without a body is a duplicate of one with or without, and leaves the body alone."""
    whole, bare = Author().samples(2)
    await stage.node.store(whole, bare.bodiless())
    for emission in (whole, bare):
        expect("The outcome", await stage.node.admit(emission.bodiless()), "duplicate")
    await stage.node.expect_holding(whole, bare.bodiless())


@case("EM-13", profile="beliefs")
async def blocked_author_is_stored(stage: Stage) -> None:
    """Blocking an author changes verdicts, and not what the node stores and passes on."""
    author = Author()
    await stage.node.block(author.node)
    claim = author.claim(statement(1))
    await stage.node.store(*claim)
    await stage.node.expect_holding(*claim)


@case("EM-14", refusals="body-mismatch")
async def refusal_does_not_poison_id(stage: Stage) -> None:
    """An id that came with a wrong body is not held against the sound item."""
    first, second = Author().samples(2)
    for emission, body, code in [
        (first, b"x", "body-mismatch"),
        (second, bytes(70_000), "too-large"),
    ]:
        outcome = await stage.node.admit(Emission(emission.envelope, body))
        expect_that("The spoilt item", outcome in (code, "body-mismatch"), code, outcome)
        expect("The sound item, afterwards", await stage.node.admit(emission), "stored")
    await stage.node.expect_holding(first, second)


@case("EM-14 SYNC-11 SYNC-15", profile="link", refusals="bad-signature body-mismatch", live=True)
async def refusal_spares_its_neighbours(stage: Stage) -> None:
    """A refused item affects neither the others of its `send` nor the sound item that follows."""
    session = await stage.writer()
    before, spoilt, after = stage.author().samples(3)
    forged = Emission(flipped(spoilt.envelope, -1), spoilt.body)
    outcomes = await session.push(before, forged, Emission(spoilt.envelope, b"x"), spoilt, after)
    expected = ["stored", "bad-signature", "body-mismatch", "stored", "stored"]
    expect("The outcomes", outcomes, expected)


def oddities() -> list[Emission]:
    """Emissions that would change if they were rebuilt from the fields that a node knows."""
    author = Author()
    return [
        author.sample(x=[2.0**53, b"\0"], session="\ufeffe\u0301", **{"org.example.y": {}}),
        author.emit("observation", {"statement": statement("\ufeff"), "extra": 0.1}),
        author.emit("observation", bytes(16) + bytes.fromhex("bf61611801ff")),
    ]


@case("EM-15 VER-1", stays_up=True)
async def exact_bytes_in_packet(stage: Stage) -> None:
    """Unknown fields and odd bodies come out of a packet byte for byte, after a restart."""
    emissions = oddities()
    await stage.node.store(*emissions)
    await stage.node.restart("kill")
    await stage.node.expect_holding(*emissions)


@case("EM-15 VER-1", profile="link")
async def exact_bytes_on_link(stage: Stage) -> None:
    """Unknown fields and odd bodies go from one peer to another byte for byte."""
    writer, reader = await stage.session("writer"), await stage.session("reader")
    emissions = oddities()
    await writer.store(*emissions)
    await reader.expect_given(*emissions)


@case("EM-16")
async def kept_once(stage: Stage) -> None:
    """A repeat is a duplicate: in the same packet, in the next, and after a restart."""
    emission = Author().sample()
    expected = {"stored": 1, "duplicate": 1, "refused": []}
    expect("A packet with an item twice", await stage.node.unpack(emission, emission), expected)
    expect("The item again", await stage.node.admit(emission), "duplicate")
    await stage.node.restart()
    expect("The item after a restart", await stage.node.admit(emission), "duplicate")
    expect("Copies in the node's packet", (await stage.node.pack()).count(emission.envelope), 1)


@case("EM-16", profile="link", live=True)
async def kept_once_by_link(stage: Stage) -> None:
    """A repeat is a duplicate in the same `send` and in the next."""
    session, emission = await stage.writer(), stage.author().sample()
    expect("An item twice", await session.push(emission, emission), ["stored", "duplicate"])
    expect("The item again", await session.admit(emission), "duplicate")


@case("EM-17")
async def streams_are_chains(stage: Stage) -> None:
    """The node's streams count from 1, name their previous ids and keep to one area each."""
    for number, area in enumerate(["one", "two", "one", "two"]):
        await stage.node.claim(statement(number), area=area, actor=f"actor{number // 2}")
    expect_chained(await own(stage, "one", "two"))


@case("EM-17")
async def streams_survive_restarts(stage: Stage) -> None:
    """Neither a clean stop nor a kill makes a gap or a fork in the node's streams."""
    claimed = [*await stage.node.claim(statement(0), area="one")]
    for how in ("stop", "kill"):
        await stage.node.restart(how)
        claimed += await stage.node.claim(statement(how), area="one")
    await stage.node.expect_holding(*claimed)
    expect_chained(await own(stage, "one"))


@case("EM-17 EM-18", profile="routing")
async def mail_has_streams_of_its_own(stage: Stage) -> None:
    """Mail, which expires, shares no stream with claims, cards or mail to another address."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    await stage.node.claim(statement(0), area="one")
    mail = [
        (await mail_from_node(stage, session, **address)).emission
        for session, address in [(ann, {}), (bob, {}), (ann, {"to_actor": "x"}), (ann, {})]
    ]
    await stage.node.claim(statement(1), area="one")
    expect_chained([*mail, *await own(stage, "one")])
    lasting = {it.stream for it in [*ann.items.values(), *bob.items.values()]}
    shared = [it for it in mail if it.stream in lasting]
    expect("Mail in the stream of a card or a claim", shared, [])


@case("EM-19")
async def gap_is_stored(stage: Stage) -> None:
    """An emission is stored and passed on though those before it are missing, as are they later."""
    first, _, third = Author().samples(3)
    await stage.node.store(third)
    await stage.node.expect_holding(third)
    await stage.node.store(first)


@case("EM-19 EM-20", profile="link")
async def gaps_and_forks_are_forwarded(stage: Stage) -> None:
    """An emission after a gap, and both sides of a fork, go on to another peer."""
    writer, reader = await stage.session("writer"), await stage.session("reader")
    author = Author()
    missing = author.sample()
    sides = [author.sample(after=missing), author.sample(after=missing)]
    for side in sides:
        await writer.store(side)
    await reader.expect_given(*sides)


@case("EM-20")
async def fork_is_stored(stage: Stage) -> None:
    """Both sides of a fork are kept, and so is all that their author says next."""
    author = Author()
    trunk = author.sample()
    left, right = author.sample(after=trunk), author.sample(after=trunk)
    later = [author.sample(after=left), author.sample(after=right), author.sample(after=None)]
    for emission in (trunk, left, right, *later):
        await stage.node.store(emission)
    await stage.node.expect_holding(trunk, left, right, *later)


@case("EM-21")
async def new_stream_after_restore(stage: Stage) -> None:
    """A restored node that meets its own lost emission leaves that stream, for good."""
    await stage.node.claim(statement("kept"))
    await stage.node.back_up()
    lost = await stage.node.claim(statement("lost"))
    await stage.node.roll_back()
    await stage.node.store(lost.proposal)
    later = [*await stage.node.claim(statement("later"))]
    await stage.node.restart()
    later += await stage.node.claim(statement("later still"))
    forked = [it for it in later if it.stream == lost.proposal.stream]
    expect("New emissions in the stream of the lost one", forked, [])


async def about_to_expire(
    stage: Stage, put: Callable[[Emission], Awaitable[str]], **fields: object
) -> tuple[Emission, int]:
    """An emission that the node has stored, and the moment at which it expires."""
    for deadline in stage.deadlines():
        brief = Author().emit(UNKNOWN_KIND, {}, expires=deadline - SKEW_MARGIN, **fields)
        outcome = await put(brief)
        if outcome == "stored" or now() < deadline:
            break
    expect("The outcome just inside the margin", outcome, "stored")
    return brief, deadline


async def store_and_let_expire(stage: Stage) -> tuple[Emission, Emission]:
    """An emission that expired after the node stored it, and one that has not."""
    brief, deadline = await about_to_expire(stage, stage.node.admit)
    lasting = Author().emit(UNKNOWN_KIND, {}, expires=now() + HOUR)
    await stage.node.store(lasting)
    await stage.pass_moment(deadline)
    return brief, lasting


@case("EM-24 EM-23", slow=True)
async def expired_is_not_packed(stage: Stage) -> None:
    """An emission that expires while the node holds it is left out of packets."""
    expired, lasting = await store_and_let_expire(stage)
    await stage.node.expect_holding(lasting)
    expect_absent("The node's packet", await stage.node.held(), [expired])


@case("EM-24", profile="link", slow=True)
async def expired_is_not_sent(stage: Stage) -> None:
    """An emission that expires while the node holds it is neither offered nor sent on request."""
    expired, lasting = await store_and_let_expire(stage)
    session = await stage.session()
    await session.expect_given(lasting)
    expect_absent("What the peer was told of", session.announced, [expired])
    expect("The answer to a want for it", await session.fetch(expired.id), [None])


@case("EM-10 EM-16", refusals="bad-body")
async def held_control_needs_its_body(stage: Stage) -> None:
    """A control emission is refused without its body even when it is held, and stays whole."""
    author = Author()
    emissions = [author.erase(author.sample()), Author().revoked()]
    await stage.node.store(*emissions)
    for emission in emissions:
        expect(f"The bare {emission.kind}", await stage.node.admit(emission.bodiless()), "bad-body")
    await stage.node.expect_holding(*emissions)


@case("EM-2 EM-12", refusals="too-large")
async def late_body_counts_toward_the_size(stage: Stage) -> None:
    """A body that comes after its envelope is added only if the two fit the limit together."""
    fitting, large = (of_size(Author(), MAX_ITEM + it, now() + HOUR) for it in (0, 1))
    await stage.node.store(fitting.bodiless(), large.bodiless())
    expected = {"stored": 1, "duplicate": 0, "refused": ["too-large"]}
    expect("A packet with the bodies", await stage.node.unpack(fitting, large), expected)
    await stage.node.expect_holding(fitting, large.bodiless())


def faulty_parcels(to: bytes) -> list[tuple[str, Emission]]:
    author, receipt = Author(), {"mail": "00" * 32, "outcome": "delivered"}

    def parcel(kind: str = UNKNOWN_KIND, content: object = b"", **fields: object) -> Emission:
        return author.emit(kind, content, after=None, to=to, **fields)

    sound = parcel()
    return [
        ("too-large", parcel(content=bytes(MAX_ITEM - 100))),
        ("unsupported-version", parcel(v=2)),
        ("bad-envelope", parcel(to_actor="a@b")),
        ("bad-grant", parcel(grant=[2, author.grant[1]])),
        ("bad-signature", Emission(flipped(sound.envelope, -20), sound.body)),
        ("body-mismatch", Emission(sound.envelope, b"x")),
        ("expired", parcel(expires=now() - SKEW_MARGIN - 1_000)),
        ("bad-body", parcel("receipt")),
        ("bad-body", parcel("receipt", receipt | {"outcome": "lost"})),
        ("bad-body", parcel("receipt", receipt | {"mail": "00"})),
        ("stored", parcel("receipt", receipt)),
        ("stored", parcel("mail", b"not mail")),
        ("stored", parcel(expires=now() - MINUTE)),
        ("stored", sound),
    ]


@case("EM-8 EM-2 EM-4 EM-5 EM-7 EM-9 EM-10 EM-11 EM-14 EM-23", profile="routing", transit=True)
async def parcels_pass_admission(stage: Stage) -> None:
    """A parcel is checked like any item: by link and by packet, for the node and for another."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    for variant, put, to in [
        ("by link, for the node", ann.carry, stage.node.id),
        ("by link, for another", ann.carry, bob.node),
        ("by packet, for the node", stage.node.admit, stage.node.id),
    ]:
        with stage.context.trying(variant):
            for outcome, parcel in faulty_parcels(to):
                expect("The outcome of " + show(parcel), await put(parcel), outcome)
