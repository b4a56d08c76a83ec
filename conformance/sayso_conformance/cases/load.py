"""sync.md: load, and knowing when it is done."""

import trio

from ..harness.case import Section
from ..harness.checks import expect, expect_among
from ..harness.session import STORED, Session
from ..harness.stage import Stage
from ..wire.author import Author
from ..wire.emission import Emission
from ..wire.frames import MAX_LIST, WINDOW, frame, framed
from .parties import correspondent, handed
from .sync import bulky, withhold_acks

case = Section("sync", "link")


@case("SYNC-23 SYNC-2", slow=True)
async def at_most_eight_offers(stage: Stage) -> None:
    """With more to tell than eight frames can hold, a sender waits for answers, and goes on."""
    author = Author()
    emissions: list[Emission] = []
    for count in [MAX_LIST] * WINDOW + [1]:
        # In a thread, as signing so many would hold up the cases that run beside this one.
        emissions += await trio.to_thread.run_sync(author.chain, count)
        await stage.node.store(*emissions[-count:])
    session = await stage.session()
    session.lacks, session.withholding = lambda _: False, {"want", "ack"}
    await session.until("an offer or a push", lambda: session.announced)
    await session.settle()
    await session.release()
    await session.sync()
    expect_among("What was offered or pushed", session.announced, emissions)


@case("SYNC-23 SYNC-7 SYNC-26")
async def at_most_eight_sends(stage: Stage) -> None:
    """Asked twenty times, a sender stops at eight unacknowledged frames, and then goes on."""
    emissions = Author().samples(20)
    await stage.node.store(*emissions)
    session = await stage.session()
    await session.sync()
    session.items.clear()
    session.withholding = {"ack"}
    for emission in emissions:
        await session.ask([emission.id])
        await session.ping()
    token = await session.start_sync()
    await session.settle()
    await session.release()
    await session.answer("synced", token)
    expect_among("What was sent ahead of `synced`", session.items, emissions)


@case("SYNC-23", profile="routing")
async def at_most_eight_carries(stage: Stage) -> None:
    """Frames of mail count towards the same eight."""
    ann = await correspondent(stage, "ann")
    await ann.sync()
    ann.withholding = {"ack"}
    sent = []
    for number in range(WINDOW + 4):
        sent.append(await stage.node.send(ann.node, f"number {number}"))
        await ann.ping()
    await ann.settle()
    await ann.release()
    for mail in sent:
        await handed(ann, mail)


@case("SYNC-24")
async def answers_while_it_waits(stage: Stage) -> None:
    """A node whose own frames go unanswered still answers `ping`, `offer` and `send`."""
    await stage.node.store(*Author().samples(3))
    peer = await stage.peer()
    for withheld in ({"want", "ack"}, {"ack"}):
        session = await peer.connect()
        session.withholding = withheld
        await expect_answers_while_waiting(session)
        await session.hang_up()


async def expect_answers_while_waiting(session: Session) -> None:
    await session.until("an offer or a push", lambda: session.withheld)
    await session.ping()
    await session.store(Author().sample())
    offer = session.offer_frame(Author().sample())
    await session.connection.send_frames(offer)
    expect("The want", (await session.answer("want", offer["number"]))["ids"], offer["ids"])


async def expect_others_are_served(stage: Stage) -> None:
    writer = await stage.session("writer")
    reader = await (await stage.peer("reader")).connect(["fresh"])
    writer.lacks = lambda _: False
    for _ in range(3):
        emission = Author().sample(area="fresh")
        await writer.store(emission)
        await reader.expect_given(emission)


@case("SYNC-25")
async def peer_that_stops_reading(stage: Stage) -> None:
    """A peer that asks for megabytes, and reads none of them, holds up no other link."""
    emissions = bulky(17)
    await stage.node.store(*emissions)
    stalled = await stage.session("stalled")
    for _ in range(WINDOW):
        await stalled.ask(it.id for it in emissions)
    await expect_others_are_served(stage)


@case("SYNC-25")
async def peers_that_stop_halfway(stage: Stage) -> None:
    """Peers that go silent before TLS, in the handshake or within a frame hold up no other link."""
    await stage.stranger("mute").open_socket()
    await stage.stranger("shy").greet()
    halting = await stage.session("halting")
    await halting.connection.send_bytes(framed(frame("ping", token=1))[:-3])
    await expect_others_are_served(stage)


@case("SYNC-25", refusals="bad-frame")
async def peers_that_fail(stage: Stage) -> None:
    """A peer that vanishes in mid-sync, and one that is failed, leave another's connection open."""
    await stage.node.store(*bulky(5))
    bystander, vanishing = await stage.session("bystander"), await stage.session("vanishing")
    await withhold_acks(vanishing)
    vanishing.connection.close()
    faulty = await stage.session("faulty")
    await faulty.sync()
    await faulty.connection.send("offer")
    await faulty.connection.expect_failure("bad-frame")
    await bystander.store(Author().sample())
    await bystander.sync()


@case("SYNC-26", live=True)
async def synced_follows_earlier_answers(stage: Stage) -> None:
    """`synced` repeats its token, and comes after the answers to all earlier frames."""
    session = await stage.writer()
    send, offer = session.send_frame(stage.author().sample()), session.offer_frame()
    want, syncs = frame("want", ids=[bytes(32)]), [frame("sync", token=it) for it in (2**40, 0)]
    await session.connection.send_frames(send, offer, want, *syncs)
    await session.answer("synced", 2**40)
    answered = {
        "send": session.has_answer("ack", send["number"]),
        "offer": session.has_answer("want", offer["number"]),
        "want": bytes(32) in session.gone,
    }
    expect("What was answered ahead of `synced`", answered, dict.fromkeys(answered, True))
    await session.answer("synced", 0)
    expect("The outcome", await session.outcomes(send), STORED)


async def expect_synced_waits(session: Session, withheld: str) -> None:
    token = await session.start_sync()
    await session.until(f"a frame that needs our `{withheld}`", lambda: session.withheld)
    await session.settle()
    expect(
        f"Whether `synced` came before our `{withheld}`", session.has_answer("synced", token), False
    )
    await session.release()
    await session.answer("synced", token)


@case("SYNC-26")
async def synced_waits_for_the_peer(stage: Stage) -> None:
    """`synced` does not come until what was due has been wanted, sent and acknowledged."""
    emissions = Author().samples(3)
    await stage.node.store(*emissions)
    peer = await stage.peer()
    for withheld in ("ack", "want"):
        session = await peer.connect()
        # A node that pushes needs no `want`, so the ack is kept back too.
        session.withholding = {withheld, "ack"}
        await expect_synced_waits(session, withheld)
        expect_among("What was sent ahead of `synced`", session.items, emissions)
        await session.hang_up()


@case("SYNC-26", profile="routing")
async def synced_waits_for_parcels(stage: Stage) -> None:
    """`synced` does not come while a parcel is unacknowledged."""
    ann = await correspondent(stage, "ann")
    await ann.sync()
    ann.withholding = {"ack"}
    await handed(ann, await stage.node.send(ann.node, "hello"))
    await expect_synced_waits(ann, "ack")
