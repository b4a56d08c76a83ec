"""codes.md: "Every node accepts up to each limit, and no node sends more." Mail is apart."""

import os
from functools import partial

import trio

from ..harness.case import Section
from ..harness.checks import expect, expect_among, expect_that
from ..harness.session import STORED, Session
from ..harness.stage import Stage
from ..wire.author import AREA, UNKNOWN_KIND, Author, ids, statement
from ..wire.cbor import MAX_DEPTH, nested
from ..wire.emission import MAX_ITEM, Emission
from ..wire.frames import MAX_LIST, MAX_WAITING, WINDOW, frame
from .backlogs import BULKY, MANY, Backlog, with_each
from .emissions import expect_sound
from .outlook import believed, expect_digest, trusted
from .revocation import Gauges, expect_rotation_keeps
from .trials import altered

case = Section("limits", "link")

# Targets of an erasure, and heads in one part of a revocation.
MOST_NAMED = 512


async def written(backlog: Backlog) -> list[Emission]:
    author = Author()
    return await backlog.of(lambda text: author.emit(UNKNOWN_KIND, {"text": text}))


@with_each(case, "PKT-1 PKT-3", MANY, BULKY, profile="format", stays_up=False)
async def backlog_in_a_packet(backlog: Backlog, stage: Stage) -> None:
    """A packet is read whole, and written whole."""
    emissions = await written(backlog)
    await stage.node.store(*emissions)
    await stage.node.expect_holding(*emissions)


@with_each(case, "SYNC-2 SYNC-7 SYNC-9 LINK-4")
async def backlog_for_a_new_peer(backlog: Backlog, stage: Stage) -> None:
    """A peer that connects gets all that is held, and gets it again if it wants it outright."""
    emissions = await written(backlog)
    await stage.node.store(*emissions)
    session = await stage.session()
    await session.expect_given(*emissions)
    asked = emissions[:MAX_LIST]
    expect("The answer to an outright want", await session.fetch(*ids(asked)), asked)


@with_each(case, "SYNC-3 SYNC-2 LINK-4")
async def backlog_all_at_once(backlog: Backlog, stage: Stage) -> None:
    """A peer that has caught up gets all that one packet then brings."""
    emissions, session = await written(backlog), await stage.session()
    await session.sync()
    await stage.node.store(*emissions)
    await session.until("the last emission, unasked", lambda: emissions[-1].id in session.items)
    await session.expect_given(*emissions)


@with_each(case, "SYNC-3 SYNC-2 SYNC-23 LINK-4", MANY, BULKY)
async def backlog_behind_a_full_window(backlog: Backlog, stage: Stage) -> None:
    """What another peer sends while this one's answers are late comes once they are not."""
    emissions, writer = await written(backlog), await stage.session("writer")
    reader, writer.lacks = await stage.session("reader"), lambda _: False
    await reader.sync()
    reader.withholding = {"want", "ack"}
    singly, rest = emissions[: WINDOW + 2], emissions[WINDOW + 2 :]
    for batch in [*([it] for it in singly), *backlog.in_frames(rest)]:
        await writer.store(*batch)
        await reader.ping()
    await reader.release()
    await reader.expect_given(*emissions)


@case("SYNC-2 SYNC-3 LINK-5", stays_up=True)
async def backlog_with_late_bodies(stage: Stage) -> None:
    """Late bodies, whose ids may be offered again, overfill no offer and crowd out nothing."""
    late, reader = await written(MANY), await stage.session("reader")
    fresh = await trio.to_thread.run_sync(Author().chain, MANY.size + WINDOW)
    reader.lacks = lambda _: False
    await stage.node.store(*(it.bodiless() for it in late))
    await reader.sync()
    reader.withholding = {"want", "ack"}
    for batch in [*([it] for it in fresh[:WINDOW]), late, fresh[WINDOW:]]:
        await stage.node.store(*batch)
        await reader.ping()
    await reader.release()
    await reader.sync()
    due = {*ids(fresh)}
    expect("What was offered or pushed", [it for it in reader.announced if it in due], ids(fresh))


def of_size(size: int) -> Emission:
    """Its envelope and body have so many bytes together."""
    author = Author()
    envelope = author.emit(UNKNOWN_KIND, b"", after=None).envelope
    return author.emit(UNKNOWN_KIND, bytes(size - len(envelope)), after=None)


@case("SYNC-7 SYNC-8 LINK-4")
async def answers_that_just_outgrow_a_frame(stage: Stage) -> None:
    """Sixteen items that nearly fill a frame are split when heads or `gone` overfill it."""
    session = await (await stage.peer()).connect([])
    unknown = [os.urandom(32) for _ in range(MAX_LIST - 16)]
    # The second fit until their heads are counted, and the third until `gone` is.
    for size in (MAX_ITEM, MAX_ITEM - 4, MAX_ITEM - 2_000):
        emissions = [of_size(size) for _ in range(16)]
        await stage.node.store(*emissions)
        for asked in (ids(emissions), unknown + ids(emissions), ids(emissions) + unknown):
            session.items, session.gone = {}, []
            await session.ask(asked)
            await session.expect_given(*emissions)
            expect("The ids that are gone", {*session.gone} & {*asked}, {*unknown} & {*asked})


@case("SYNC-8 SYNC-7 LINK-5", stays_up=True)
async def full_wants_behind_a_full_window(stage: Stage) -> None:
    """Answers that have had to wait are not joined into a list that is too long."""
    session = await stage.session()
    await session.sync()
    session.withholding = {"ack"}
    wants = [[os.urandom(32) for _ in range(size)] for size in [1] * WINDOW + [MAX_LIST, 700, 700]]
    for asked in wants:
        await session.ask(asked)
        await session.ping()
    await session.release()
    await session.sync()
    expect(
        "The ids not listed as gone",
        [*{it for asked in wants for it in asked} - {*session.gone}],
        [],
    )


@case("SYNC-2 SYNC-5", stays_up=True)
async def backlog_that_is_not_due(stage: Stage) -> None:
    """A peer gets what is due to it from behind any number of emissions that are not."""
    due = Author().sample(area="due")
    await stage.node.store(*await trio.to_thread.run_sync(Author().chain, 2 * MANY.size), due)
    await (await (await stage.peer()).connect(["due"])).expect_given(due)


@case("ERA-8 LINK-5", stays_up=True)
async def many_missing_bodies(stage: Stage) -> None:
    """More bodies are missing than a list holds. All are wanted, in no more wants than allowed."""
    emissions, peer = await written(MANY), await stage.peer()
    await stage.node.store(*(it.bodiless() for it in emissions))
    slow = await peer.connect()
    slow.answers_wants = False
    await slow.until("a want for a missing body", lambda: slow.wanted)
    await slow.settle()
    wants = sum(it["type"] == "want" and "offer" not in it for it in slow.frames)
    expect_that("Wants that are unanswered", wants <= MAX_WAITING, f"at most {MAX_WAITING}", wants)
    await slow.hang_up()
    session, missing = await peer.connect(), set(ids(emissions))
    session.library = {it.id: it for it in emissions}
    await session.until("wants for all the missing bodies", lambda: missing <= {*session.wanted})
    await session.sync()
    await stage.node.expect_holding(*emissions)


async def fill_every_window(session: Session) -> None:
    """As many requests of each kind as may be unanswered at once, and then their answers."""
    sends = [session.send_frame(Author().sample()) for _ in range(WINDOW)]
    offers = [session.offer_frame() for _ in range(WINDOW)]
    unknown = [os.urandom(32) for _ in range(MAX_WAITING)]
    await session.connection.send_frames(*sends, *offers)
    await session.connection.send_frames(*(frame("want", ids=[it]) for it in unknown))
    for token in [await session.start_sync() for _ in range(MAX_WAITING)]:
        await session.answer("synced", token)
    for send in sends:
        expect("The outcome", await session.outcomes(send), STORED)
    expect("The ids that are gone", session.gone[-MAX_WAITING:], unknown)


@case("SYNC-23 SYNC-9 SYNC-26")
async def full_windows_are_accepted(stage: Stage) -> None:
    """A peer may have 8 sends, 8 offers, 64 wants and 64 syncs unanswered, time after time."""
    session = await stage.session()
    for _ in range(5):
        await session.sync()
        await fill_every_window(session)


@case("SYNC-18 SYNC-19 LINK-5", stays_up=True)
async def longest_lists_of_patterns(stage: Stage) -> None:
    """A link may have 64 patterns of 128 bytes each way, and the cursor still has 128 bytes."""
    areas = [f"{number:02}".ljust(128, "x") for number in range(64)]
    emission = Author().sample(area=areas[-1])
    await stage.node.store(emission)
    session = await (await stage.peer(read=areas, write=areas)).connect(areas)
    expect("The subscription", sorted(session.subscription["areas"]), areas)
    await session.expect_given(emission)
    await session.store(Author().sample(area=areas[-1]))


# Texts that outgrow 512 bytes when quoted back: by length, or by bytes though not by characters.
_LONG_TEXTS = ("x" * 3_000, "\U0001f600" * 500, "\u00e9" * 500, "x" + "\U0001f600" * 500)


@case("SYNC-11 LINK-5", refusals="bad-envelope bad-body", stays_up=True)
async def texts_of_refusals_stay_short(stage: Stage) -> None:
    """A refusal's text keeps to 512 bytes, however long the value that is at fault."""
    session, author = await stage.session(), Author()
    for text in _LONG_TEXTS:
        faulty = [altered(author, **{name: text}) for name in ("kind", "area", "actor", "seq")]
        expect("The outcomes", await session.push(*faulty), ["bad-envelope"] * len(faulty))
        erasure = author.emit("erasure", {"targets": [text] * 8})
        card = author.card(name=text, endpoints=[text])
        expect("The outcomes", await session.push(erasure, card), ["bad-body"] * 2)
    outcomes = await session.push(*[faulty[0]] * 256, *[Emission(b"", None)] * (MAX_LIST - 256))
    expect("The number of outcomes", len(outcomes), MAX_LIST)


@case("LINK-5 VER-4", refusals="bad-frame unsupported-version")
async def texts_of_errors_stay_short(stage: Stage) -> None:
    """An error's text keeps to 512 bytes, however long the value that is at fault."""
    peer = await stage.peer()
    for text in _LONG_TEXTS:
        for faulty in (frame("subscribe", areas=[text]), frame("ping", token=text, **{text: 1})):
            connection = await peer.shake_hands()
            await connection.send_frames(faulty)
            await connection.expect_failure("bad-frame")
        handshake = await peer.greet()
        await handshake.connection.send_frames(handshake.auth(name=text))
        await handshake.connection.expect_failure("bad-frame")
    handshake = await peer.dial()
    await handshake.send_hello(versions=[2**40 + it for it in range(400)])
    await handshake.connection.expect_failure("unsupported-version")


@case("CLAIM-1 EM-2 EM-5", profile="format", stays_up=True)
async def own_claims_keep_to_the_limits(stage: Stage) -> None:
    """Asked for a claim that would break a limit, a node refuses, or writes what is sound."""
    claim = partial(stage.node.attempt, "claim", area=AREA, actor="owner")
    # In steps smaller than an envelope, so that one body fits alone and not with its envelope.
    for size in range(MAX_ITEM - 700, MAX_ITEM + 200, 100):
        await claim(statement=statement("x" * size))
    await claim(statement=statement(nested(MAX_DEPTH)))
    await claim(statement=statement(1), withdraws=[os.urandom(32).hex() for _ in range(257)])
    await stage.node.claim(statement("x" * 60_000))
    for emission in (await stage.node.held()).values():
        expect_sound(emission)
        is_claim = emission.kind in ("observation", "proposal")
        fits = not is_claim or emission.is_well_formed
        expect_that("The node's own claim", fits, "content that meets its schema", emission)


async def claim_often(stage: Stage, areas: list[str]) -> list[Emission]:
    for number, area in enumerate(areas):
        await stage.node.do("claim", area=area, actor="owner", statement=statement(1, f"s{number}"))
    return [it for it in (await stage.node.held()).values() if it.area in {*areas}]


@case("ERA-1 EM-10", stays_up=True, long=True)
async def own_erasure_of_many(stage: Stage) -> None:
    """Asked to erase more than one erasure can name, a node refuses, or writes several."""
    claims = await claim_often(stage, [AREA] * (MOST_NAMED // 2 + 1))
    reply = await stage.node.attempt("erase", ids=[it.id.hex() for it in claims])
    erasures = [it for it in (await stage.node.held()).values() if it.kind == "erasure"]
    for erasure in erasures:
        expect_sound(erasure)
    if "error" not in reply:
        named = {bytes.fromhex(target) for it in erasures for target in it["targets"]}
        expect_among("The targets of the node's erasures", named, claims)
        await stage.node.expect_holding(*(it.bodiless() for it in claims))


@case("REV-9 EM-10", stays_up=True, long=True)
async def rotation_with_many_heads(stage: Stage) -> None:
    """A node with more streams than one part of a revocation can name keeps them all."""
    signed = await claim_often(stage, [f"area{number}" for number in range(MOST_NAMED + 1)])
    await expect_rotation_keeps(stage, signed)


@case("REV-5 REV-6")
async def long_line_of_ancestors(stage: Stage) -> None:
    """Standing reaches from a head to the start of a stream of thousands."""
    gauges = Gauges(1)
    line = await trio.to_thread.run_sync(gauges.old.chain, 2_500, gauges.erasures[0])
    await stage.node.store(*gauges.erasures, *line)
    await stage.node.store(gauges.new.publish(gauges.old.revocation(line[-1])))
    await gauges.expect_standing(stage, "2,500 places before the head", [0])


@case("FOLD-7 POL-13", profile="beliefs", stays_up=True)
async def many_beliefs(stage: Stage) -> None:
    """Over a thousand claims are all judged and believed, and all judged again."""
    author = await trusted(stage)
    seen = await MANY.of(lambda text: author.observe(statement(1, text)))
    proposals = await MANY.of(lambda text: author.propose(statement(1, text), seen[int(text)]))
    await stage.node.store(*seen, *proposals)
    expect_among("The verdicts", await stage.node.verdicts(), proposals)
    await expect_digest(stage, *(believed(1, subject=text) for text in MANY.texts))
    await stage.node.untrust(author.node)
    await expect_digest(stage)
