"""The limits of codes.md, on the cards, mail and parcels that a node itself writes."""

from collections.abc import Collection

from ..harness.case import Section
from ..harness.checks import Inapplicable, expect, expect_that
from ..harness.session import Session
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, ids
from ..wire.emission import MAX_ITEM, Emission
from ..wire.frames import WINDOW
from ..wire.names import node_text
from .backlogs import BULKY, MANY, Backlog, with_each
from .cards import neighbours, own_card
from .emissions import expect_sound
from .parties import MAIL, SECONDS_TO_RETRY, card_of, correspondent

case = Section("limits", "routing")

MOST_NEIGHBOURS = 900


async def carry_all(session: Session, batches: list[list[Emission]]) -> list[Emission]:
    """Returns the parcels that the node took. It may have a quota, which the rest are over."""
    taken = []
    for batch in batches:
        outcomes = await session.exchange(session.carry_frame(*batch))
        sound = {*outcomes} <= {"stored", "over-quota"}
        expect_that("The outcomes", sound, "`stored`, or `over-quota`", sorted({*outcomes}))
        taken += [it for it, outcome in zip(batch, outcomes, strict=True) if outcome == "stored"]
    if not taken:
        raise Inapplicable("The node's quota takes none of the backlog.")
    return taken


async def expect_all_handed(session: Session, parcel_ids: Collection[bytes]) -> None:
    def missing() -> set[bytes]:
        return {*parcel_ids} - {it.emission.id for it in session.parcels}

    expected = f"all {len(parcel_ids)} parcels"
    await session.until(expected, lambda: not missing(), SECONDS_TO_RETRY)


async def parcels_for(backlog: Backlog, node: bytes) -> list[Emission]:
    author = Author()
    return await backlog.of(lambda text: author.emit(UNKNOWN_KIND, {"text": text}, to=node))


@with_each(case, "MAIL-7 MAIL-4 LINK-4", transit=True)
async def backlog_in_custody(backlog: Backlog, stage: Stage) -> None:
    """A peer that was away gets all the parcels that waited for it."""
    ann, bob = await correspondent(stage, "ann"), await stage.peer("bob", extensions=MAIL)
    taken = await carry_all(ann, backlog.in_frames(await parcels_for(backlog, bob.node)))
    await expect_all_handed(await bob.connect(), ids(taken))


@with_each(case, "MAIL-7 SYNC-23 LINK-4", MANY, BULKY, transit=True)
async def parcels_behind_a_full_window(backlog: Backlog, stage: Stage) -> None:
    """Parcels that come while the next hop's answers are late follow once they are not."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    parcels = await parcels_for(backlog, bob.node)
    await bob.sync()
    bob.withholding, taken = {"ack"}, []
    for parcel in parcels[: WINDOW + 2]:
        taken += await carry_all(ann, [[parcel]])
        await bob.ping()
    taken += await carry_all(ann, backlog.in_frames(parcels[WINDOW + 2 :]))
    await bob.release()
    await expect_all_handed(bob, ids(taken))


@case("SYNC-23 MAIL-7", transit=True)
async def sends_and_carries_share_the_window(stage: Stage) -> None:
    """With both emissions and parcels to hand over, a node stops at eight frames of the two."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    await bob.sync()
    bob.withholding, author = {"ack"}, Author()
    emissions, parcels = author.samples(WINDOW + 1), []
    for emission in emissions:
        await ann.store(emission)
        parcels += await carry_all(ann, [[author.emit(UNKNOWN_KIND, {}, to=bob.node)]])
        await bob.ping()
    await bob.settle()
    await bob.release()
    await expect_all_handed(bob, ids(parcels))
    await bob.expect_given(*emissions)


@with_each(case, "MAIL-16 MAIL-4 LINK-4", BULKY)
@with_each(case, "MAIL-16 MAIL-4 LINK-4", MANY, long=True)
async def backlog_of_own_mail(backlog: Backlog, stage: Stage) -> None:
    """All the mail that was written while its recipient was away leaves when that comes."""
    peer = await stage.peer("ann", extensions=MAIL)
    await stage.node.store(peer.author.card(stage.node.id))
    sent = [await stage.node.send(peer.node, text) for text in backlog.texts]
    listed = {it["id"] for it in (await stage.node.do("outbox"))["messages"]}
    expect("Mail that the outbox leaves out", [it for it in sent if it.hex() not in listed], [])
    await expect_all_handed(await peer.connect(), sent)


@with_each(case, "MAIL-14 MAIL-10 MAIL-11 LINK-4", MANY, long=True)
async def backlog_of_receipts(backlog: Backlog, stage: Stage) -> None:
    """Mail is all shown, and its writer, who was away, gets a receipt for each message."""
    hop, peer = await correspondent(stage, "hop"), await stage.peer("ann", extensions=MAIL)
    card = await card_of(stage, hop)
    await hop.store(peer.author.card(stage.node.id))
    mail = await backlog.of(lambda text: peer.author.mail(card, text))
    taken = {it.id.hex() for it in await carry_all(hop, backlog.in_frames(mail))}
    shown = [text for text, it in zip(backlog.texts, mail, strict=True) if it.id.hex() in taken]
    expect("The inbox", await stage.node.inbox(), shown)
    ann = await peer.connect()
    await ann.until(
        f"all {len(taken)} receipts",
        lambda: taken <= {it.emission["mail"] for it in ann.parcels},
        SECONDS_TO_RETRY,
    )


@case("MAIL-9 EM-2", stays_up=True)
async def own_mail_keeps_to_the_limit(stage: Stage) -> None:
    """Asked for mail that would be too large once sealed, a node refuses."""
    ann = await correspondent(stage, "ann")
    sent = [await stage.node.send(ann.node, "x" * 40_000)]
    # Base64 makes four bytes of three. The steps are smaller than an envelope.
    for size in [*range(MAX_ITEM * 3 // 4 - 700, MAX_ITEM * 3 // 4, 100), MAX_ITEM - 999]:
        to = node_text(ann.node)
        reply = await stage.node.attempt("send", actor="owner", to=to, text="x" * size)
        sent += [] if "error" in reply else [bytes.fromhex(reply["id"])]
    await expect_all_handed(ann, sent)
    for parcel in ann.parcels:
        expect_sound(parcel.emission)


@case("CARD-1 EM-10", stays_up=True, long=True)
async def card_with_many_neighbours(stage: Stage) -> None:
    """A node with more peers than a card can list still publishes one, with 900 of them."""
    peers = set()
    for number in range(MOST_NEIGHBOURS + 1):
        peers.add((await stage.peer(f"peer{number}", read=[], write=[])).node.hex())
    old = await own_card(stage, "to begin with", bool)
    await stage.node.do("rotate")
    card = await own_card(stage, "under the new key", lambda it: it.key != old.key)
    expect(
        "How many of its peers the card lists", len(peers & {*neighbours(card)}), MOST_NEIGHBOURS
    )
