"""What a restart has to leave as it was, after a long run.

kills.py never lets a node do two things in one run. Here it does everything in one, since an act
such as rewriting a file can spoil the saving of all that follows it.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from ..harness.case import Section
from ..harness.checks import expect, expect_that
from ..harness.peer import Peer
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, hex_ids, statement
from ..wire.frames import MAX_LIST, WINDOW
from ..wire.names import node_text
from .cards import own_card
from .cursor import presented
from .outlook import says, trusted
from .parties import MAIL, card_of, correspondent, handed, mail_from_node, receipt_for

case = Section("restarts", "link")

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
            for name, now in (await look(stage)).items():
                expect(name, now, before[name])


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
