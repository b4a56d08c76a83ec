"""What a restart has to leave as it was, after a long run.

kills.py never lets a node do two things in one run. Here it does everything in one, since an act
such as rewriting a file can spoil the saving of all that follows it.
"""

from collections.abc import Awaitable, Callable
from typing import Any

import trio

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_that
from ..harness.peer import Peer
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, hex_ids, statement
from ..wire.emission import HOUR, MINUTE, Emission, now
from ..wire.frames import MAX_LIST, WINDOW
from ..wire.names import node_text
from .cards import own_card
from .cursor import presented
from .emissions import about_to_expire
from .outlook import contested, expect_beliefs, says, trusted
from .parties import MAIL, card_of, correspondent, handed, mail_from_node, receipt_for

case = Section("restarts", "link")

# Long enough for whatever a node puts off until just after its start.
SECONDS_TO_TIDY = 2

Work = Callable[[Stage], Awaitable[None]]
Look = Callable[[Stage], Awaitable[Any]]


async def expect_unchanged(stage: Stage, work: Work, look: Look) -> None:
    """Each later round also builds on what the node has loaded, and may have tidied as it did."""
    for how in ("kill", "stop", "kill"):
        for act in (erase_a_claim, rotate):
            await act(stage)
            await work(stage)
        before = await look(stage)
        await stage.node.restart(how)
        with stage.context.trying(f"after a {how}"):
            for name, after in (await look(stage)).items():
                expect(name, after, before[name])


async def erase_a_claim(stage: Stage) -> None:
    await stage.node.do("erase", ids=hex_ids(await stage.node.claim(statement("hunter2"))))


async def rotate(stage: Stage) -> None:
    await stage.node.do("rotate")


async def move_cursor(peer: Peer, times: int) -> None:
    session = await peer.connect([])
    for first in range(0, times, WINDOW):
        sends = [session.send_frame(cursor=b"%d" % (first + it)) for it in range(WINDOW)]
        await session.connection.send_frames(*sends)
        await session.outcomes(sends[-1])
    await session.store(cursor=Author().node)
    await session.hang_up()


@case("SYNC-12 SYNC-17 EM-12 EM-15 ERA-1", stays_up=True)
async def journal_and_links(stage: Stage) -> None:
    """The journal and the peers' cursors are as they were, whatever the node has done before."""
    peer = await stage.peer()
    await move_cursor(peer, MAX_LIST + WINDOW)

    async def work(stage: Stage) -> None:
        author, session = Author(), await stage.session("writer")
        whole, late, erased = author.samples(3)
        await session.store(whole, late.bodiless(), erased, author.erase(erased))
        await session.store(late)
        await session.hang_up()
        await stage.node.store(Author().sample(), Author().revoked())
        await stage.node.claim(statement(1))
        await stage.node.do("unlink", node=node_text(session.node))
        await move_cursor(peer, WINDOW)

    async def look(stage: Stage) -> dict[str, Any]:
        held = sorted((await stage.node.held()).values(), key=lambda it: it.id)
        return {
            # A node may publish a card whenever it likes.
            "The node's packet": [it for it in held if it.kind != "card"],
            "The cursor presented": await presented(peer),
        }

    await expect_unchanged(stage, work, look)


@case("MAIL-10 MAIL-15 MAIL-7 MAIL-13", profile="routing", transit=True, stays_up=True)
async def mail_and_custody(stage: Stage) -> None:
    """Inbox, outbox and custody are as they were, whatever the node has done before."""
    away = await stage.peer("away", extensions=MAIL)

    async def work(stage: Stage) -> None:
        ann = await correspondent(stage, "ann")
        await ann.carry(ann.author.mail(await card_of(stage, ann), "hello"))
        await ann.carry(ann.author.emit(UNKNOWN_KIND, {}, to=away.node))
        await ann.carry(ann.author.receipt((await mail_from_node(stage, ann)).emission))
        await mail_from_node(stage, ann)
        await ann.hang_up()

    async def look(stage: Stage) -> dict[str, Any]:
        held = (await stage.node.held()).values()
        outbox = (await stage.node.do("outbox"))["messages"]
        return {
            "The inbox": await stage.node.inbox(),
            "The outbox": sorted([it["id"], it["status"]] for it in outbox),
            "The parcels in custody": sorted(it.id for it in held if it.kind == UNKNOWN_KIND),
        }

    await expect_unchanged(stage, work, look)


@case("FOLD-8 POL-5 POL-1", profile="beliefs", stays_up=True)
async def trust_and_verdicts(stage: Stage) -> None:
    """Verdicts and beliefs are as they were, whatever the node has done before."""

    async def work(stage: Stage) -> None:
        ann, bob, eve = await trusted(stage, 2), await trusted(stage), await trusted(stage)
        for value, author in enumerate((ann, bob, eve)):
            await says(stage, author, value, subject=ann.node.hex())
        await stage.node.block(eve.node)
        await stage.node.untrust(bob.node)
        await stage.node.decide((await says(stage, Author(), 3)).proposal, "accept")

    async def look(stage: Stage) -> dict[str, Any]:
        return {
            "The verdicts": await stage.node.verdicts(),
            "The beliefs": await stage.node.beliefs(),
        }

    await expect_unchanged(stage, work, look)


@case("LINK-21", stays_up=True)
async def port_is_kept(stage: Stage) -> None:
    """A node comes back on the port that its tickets name, or its joiners could not dial again."""
    places = [stage.node.addresses]
    # Something else may take the port in between, but hardly three times.
    while len(places) < 4 and places[-1] not in places[:-1]:
        await (await stage.session()).sync()
        await stage.node.restart("kill")
        places.append(stage.node.addresses)
    expect_that("The node's endpoints", places[-1] in places[:-1], "one that it had before", places)


@case("CARD-1", profile="routing", stays_up=True)
async def card_follows_the_settings(stage: Stage) -> None:
    """A node that is started as a hub, and then as none, says so in a better card each time."""
    for stage.node.transit in (True, False):
        await stage.node.restart()
        await own_card(
            stage, "with the new `transit`", lambda it: it["transit"] is stage.node.transit
        )


@case("MAIL-14 MAIL-16", profile="routing")
async def mail_waits_for_a_peer(stage: Stage) -> None:
    """Mail and a receipt for a peer that is away are kept, and leave when it comes."""
    hop, peer = await correspondent(stage, "hop"), await stage.peer("ann", extensions=MAIL)
    await hop.store(peer.author.card(stage.node.id))
    theirs = peer.author.mail(await card_of(stage, hop), "hello")
    expect("The outcome", await hop.carry(theirs), "stored")
    ours = await stage.node.send(peer.node, "hello")
    expect("Whether the node's packet has its mail", ours in await stage.node.held(), True)
    ann = await peer.connect()
    await handed(ann, ours)
    await receipt_for(ann, theirs)


async def start_and_tidy(stage: Stage, how: str) -> None:
    await stage.node.restart(how)
    await trio.sleep(SECONDS_TO_TIDY)


def clutter() -> tuple[list[Emission], list[Emission]]:
    """What a node might take for rubbish and has to keep: as it arrives, and as it is passed on."""
    author, thief = Author(), Author()
    erased, withdrawn, spared, forked = author.samples(4)
    stolen = thief.successor().sample()
    expiries = now() - MINUTE, now() + MINUTE, now() + HOUR, 2**53 - 1
    emissions = [
        *(author.emit(UNKNOWN_KIND, {}, expires=it) for it in expiries),
        *(author.emit(UNKNOWN_KIND, {}, time=0, expires=it).bodiless() for it in expiries),
        *(author.sample(time=it) for it in (0, 2**53 - 1)),
        *(erased, author.erase(erased), withdrawn, author.retract(withdrawn)),
        *(spared, Author().erase(spared), author.erase(spared, area="elsewhere")),
        *(forked, author.sample(after=spared), author.sample(after=author.sample())),
        *(stolen, thief.erase(stolen), thief.sample(), thief.revoked()),
        *(thief.revoked(number=2), author.revoked(parts=2), author.erase(author.sample())),
        *(author.sample().bodiless(), author.emit("proposal", b"")),
    ]
    # The revocations come first, or a node might destroy the body that the thief erases.
    emissions.sort(key=lambda it: it.kind != "revocation")
    return emissions, [it.bodiless() if it is erased else it for it in emissions]


@case("SYNC-2 EM-23 EM-24 EM-12 EM-15 REV-7 ERA-2", slow=True, stays_up=True)
async def tidying_spares_what_is_due(stage: Stage) -> None:
    """A while after each start, a node has all that has not expired, and offers it in order."""
    peer, late = await stage.peer(), Author().samples(2)
    expired, deadline = await about_to_expire(stage, stage.node.admit)
    arrivals, kept = clutter()
    await stage.node.store(*(it.bodiless() for it in late), *arrivals)
    await stage.pass_moment(deadline)
    cursor: bytes | None = None
    for count, how in enumerate(("stop", "kill", "kill")):
        await start_and_tidy(stage, how)
        session = await peer.connect()
        await session.expect_given(*kept, *late[:count])
        await stage.node.expect_holding(*kept, *late[:count])
        expect_absent("What the peer was told of", session.announced, [expired])
        order = [it.id for it in kept]
        expect("The order of the journal", [it for it in session.announced if it in order], order)
        await session.hang_up()
        if cursor:
            resumed = await peer.connect(cursor=cursor)
            await resumed.expect_given(*kept[-2:])
            await resumed.hang_up()
        cursor = session.cursors[-1][0] if session.cursors else None
        kept += Author().samples(2)
        await stage.node.store(*late[count : count + 1], *kept[-2:])


@case("FOLD-8 POL-5 CLAIM-3 REV-3 ERA-3", profile="beliefs", slow=True, stays_up=True)
async def tidying_spares_what_waits(stage: Stage) -> None:
    """What does nothing at a start, such as trust in an unheard author, still counts later."""
    author, unheard, thief, doubted = *[await trusted(stage) for _ in range(3)], Author()
    withdrawn, erased = author.claim(statement("withdrawn")), author.claim(statement("erased"))
    by_hand, parts = await says(stage, doubted, "by hand"), {"set": "aa" * 16, "parts": 2}
    await stage.node.decide(by_hand.proposal, "accept")
    await says(stage, thief, "stolen")
    await stage.node.store(
        author.retract(*withdrawn),
        author.erase(*erased),
        thief.revoked(**parts),
        doubted.retract(*by_hand),
    )
    await expect_beliefs(stage, "stolen")
    await start_and_tidy(stage, "stop")
    await stage.node.restart("kill")
    await stage.node.store(
        *withdrawn,
        *erased,
        thief.revoked(part=2, **parts),
        doubted.revoked(by_hand.proposal),
        *unheard.claim(statement("heard")),
    )
    await expect_beliefs(stage, contested("heard", "by hand"))


@case("SYNC-12 SYNC-2 ERA-1", stays_up=True)
async def long_journal_is_rewritten(stage: Stage) -> None:
    """A journal of a thousand keeps its items and their order through an erasure and a rotation."""
    emissions = await trio.to_thread.run_sync(Author().chain, MAX_LIST + 10)
    await stage.node.store(*emissions)
    await erase_a_claim(stage)
    await rotate(stage)
    await stage.node.restart("kill")
    session, order = await stage.session(), dict.fromkeys(it.id for it in emissions)
    await session.expect_given(*emissions)
    expect("The order of the journal", [it for it in session.announced if it in order], [*order])
