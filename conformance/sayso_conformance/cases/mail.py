"""routing.md: mail and receipts."""

from ..harness.case import Section
from ..harness.checks import expect, expect_that
from ..harness.session import refused
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author
from ..wire.cbor import Raw
from ..wire.emission import HOUR, now
from ..wire.names import node_text
from ..wire.sealing import unseal
from .cards import own_card
from .emissions import expect_sound
from .parties import (
    MAIL,
    SECONDS_TO_RETRY,
    card_of,
    correspondent,
    handed,
    mail_from_node,
    receipt_for,
    receipts,
)

case = Section("mail", "routing")

ODD_TEXT = "\ufeffe\u0301 \U0001f600\n\0"


async def expect_status(stage: Stage, mail: bytes, status: str) -> None:
    await stage.eventually(
        f"the status `{status}`", lambda: stage.node.status(mail), lambda it: it == status
    )


@case("MAIL-9")
async def node_seals_mail(stage: Stage) -> None:
    """The node's mail opens with the recipient's key, bound to its author and its address."""
    ann = await correspondent(stage, "ann")
    for address in ({}, {"to_actor": "zo\u00eb"}):
        mail = (await mail_from_node(stage, ann, ODD_TEXT, actor="bj\u00f6rn", **address)).emission
        expect_sound(mail)
        fields = [mail.payload.get(name) for name in ("kind", "actor", "to", "to_actor")]
        expect("The envelope", fields, ["mail", "bj\u00f6rn", ann.node, address.get("to_actor")])
        expect("The letter", (unseal(mail, ann.author.sealing_key) or {}).get("text"), ODD_TEXT)
        expect("`seal`", mail["seal"], ann.author.card()["seal"])


@case("MAIL-9 MAIL-10 VER-1")
async def node_opens_mail(stage: Stage) -> None:
    """Mail is shown with its id, its author and its exact text. Unknown fields are ignored."""
    ann = await correspondent(stage, "ann")
    card = await card_of(stage, ann)
    content = ann.author.sealed(card, {"text": ODD_TEXT, "org.example.x": 1}, actor="zo\u00eb")
    mail = ann.author.emit("mail", content | {"org.example.y": 2}, to=card.node, actor="zo\u00eb")
    expect("The outcome", await ann.carry(mail), "stored")
    expected = {
        "id": mail.id.hex(),
        "node": node_text(ann.node),
        "actor": "zo\u00eb",
        "text": ODD_TEXT,
    }
    messages = (await stage.node.do("inbox", actor="owner"))["messages"]
    expect("The inbox", [{name: it[name] for name in expected} for it in messages], [expected])


@case("MAIL-9")
async def mail_for_one_actor(stage: Stage) -> None:
    """Mail with `to_actor` is for that actor, and mail without it is for every actor."""
    ann = await correspondent(stage, "ann")
    card = await card_of(stage, ann)
    for mail in (
        ann.author.mail(card, "for bob", to_actor="bob"),
        ann.author.mail(card, "for all"),
    ):
        expect("The outcome", await ann.carry(mail), "stored")
    expect("Bob's inbox", sorted(await stage.node.inbox("bob")), ["for all", "for bob"])
    expect("Eve's inbox", await stage.node.inbox("eve"), ["for all"])


@case("MAIL-9 MAIL-14")
async def stolen_ciphertext_does_not_open(stage: Stage) -> None:
    """A ciphertext under another node, actor or address is unreadable, and is not shown."""
    eve = await correspondent(stage, "eve")
    card = await card_of(stage, eve)
    thefts = {
        "another node": Author().sealed(card, {"text": "stolen"}),
        "another actor": eve.author.sealed(card, {"text": "stolen"}, actor="bob"),
        "another address": eve.author.sealed(card, {"text": "stolen"}, to_actor="owner"),
    }
    for variant, content in thefts.items():
        with stage.context.trying(f"sealed for {variant}"):
            mail = eve.author.emit("mail", content, to=card.node)
            expect("The outcome", await eve.carry(mail), "stored")
            expect("The receipt", (await receipt_for(eve, mail)).emission["outcome"], "unreadable")
    await eve.carry(eve.author.mail(card, "honest"))
    expect("The inbox", await stage.node.inbox(), ["honest"])


@case("MAIL-14 EM-11")
async def malformed_mail_is_unreadable(stage: Stage) -> None:
    """Mail that is not of the right form is stored, answered as unreadable and not shown."""
    ann = await correspondent(stage, "ann")
    card = await card_of(stage, ann)
    contents = {
        "not CBOR": b"\xff" * 40,
        "no `sealed`": {"seal": card["seal"]},
        "sealed to another key": ann.author.sealed(Author().card(), {"text": "x"}, to=card.node),
        "a letter without `text`": ann.author.sealed(card, {"body": "x"}),
        "a letter with a byte string": ann.author.sealed(card, {"text": "x", "x": b""}),
        "a letter that is badly encoded": ann.author.sealed(card, {"text": Raw.hex("780178")}),
    }
    for variant, content in contents.items():
        with stage.context.trying(variant):
            mail = ann.author.emit("mail", content, to=card.node)
            expect("The outcome", await ann.carry(mail), "stored")
            expect("The receipt", (await receipt_for(ann, mail)).emission["outcome"], "unreadable")
    await ann.carry(ann.author.mail(card, "sound"))
    expect("The inbox", await stage.node.inbox(), ["sound"])


@case("MAIL-10")
async def shown_once(stage: Stage) -> None:
    """Mail that arrives again, by another peer or on another attempt, is a duplicate."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    mail = ann.author.mail(await card_of(stage, ann), "once")
    outcomes = [await ann.carry(mail), await ann.carry(mail, attempt=1), await bob.carry(mail)]
    expect("The outcomes", outcomes, ["stored", "duplicate", "duplicate"])
    expect("The inbox", await stage.node.inbox(), ["once"])


@case("MAIL-10")
async def inbox_survives_a_kill(stage: Stage) -> None:
    """Mail that was answered `stored` is there after a kill, and is still known for a repeat."""
    peer = await stage.peer("ann", extensions=MAIL)
    ann = await peer.connect()
    mail = ann.author.mail(await card_of(stage, ann), "kept")
    expect("The outcome", await ann.carry(mail), "stored")
    await stage.node.restart("kill")
    expect("The inbox", await stage.node.inbox(), ["kept"])
    expect("The repeat", await (await peer.connect()).carry(mail), "duplicate")
    expect("The inbox after it", await stage.node.inbox(), ["kept"])


@case("MAIL-11")
async def shown_in_order_of_seq(stage: Stage) -> None:
    """One stream's mail is shown by `seq`, not by arrival or time, and no gap holds it back."""
    ann = await correspondent(stage, "ann")
    card = await card_of(stage, ann)
    stream = {seq: ann.author.mail(card, str(seq), time=now() - seq * HOUR) for seq in range(1, 12)}
    arrived: list[int] = []
    for seq in (10, 2, 11, 1):
        await ann.carry(stream[seq])
        arrived.append(seq)
        expect("The inbox", await stage.node.inbox(), list(map(str, sorted(arrived))))


@case("MAIL-12 MAIL-14")
async def thiefs_mail_is_not_shown(stage: Stage) -> None:
    """Mail under a revoked key is neither shown nor answered, unless it is among the heads."""
    ann = await correspondent(stage, "ann")
    card, old_key = await card_of(stage, ann), Author(root=ann.author.root)
    genuine, forged = old_key.mail(card, "genuine"), old_key.mail(card, "forged")
    await ann.store(ann.author.publish(old_key.revocation(genuine)))
    expect("The outcome without standing", await ann.carry(forged), "stored")
    expect("The outcome of the head", await ann.carry(genuine), "stored")
    await receipt_for(ann, genuine)
    await ann.sync()
    expect("The inbox", await stage.node.inbox(), ["genuine"])
    expect("Receipts for the forged mail", receipts(ann, forged), [])


@case("MAIL-12 MAIL-14 REV-6")
async def mail_gains_standing(stage: Stage) -> None:
    """Mail that arrives ahead of the head that vouches for it is shown, and answered, after it."""
    ann = await correspondent(stage, "ann")
    card, old_key = await card_of(stage, ann), Author(root=ann.author.root)
    first, head = old_key.mail(card, "first"), old_key.mail(card, "head")
    await ann.store(ann.author.publish(old_key.revocation(head)))
    await ann.carry(first)
    expect("The inbox without the head", await stage.node.inbox(), [])
    await ann.carry(head)
    expect("The inbox with it", await stage.node.inbox(), ["first", "head"])
    expect("The retry", await ann.carry(first, attempt=1), "duplicate")
    expect("The receipt", (await receipt_for(ann, first)).emission["outcome"], "delivered")


@case("MAIL-12")
async def mail_loses_its_standing(stage: Stage) -> None:
    """Mail that has been shown is no longer, once its key is revoked."""
    ann, author = await correspondent(stage, "ann"), Author()
    card = await card_of(stage, ann)
    genuine, forged = author.mail(card, "genuine"), author.mail(card, "forged")
    await ann.exchange(ann.carry_frame(genuine, forged))
    expect("The inbox", await stage.node.inbox(), ["genuine", "forged"])
    await ann.store(author.revoked(genuine))
    expect("The inbox after the revocation", await stage.node.inbox(), ["genuine"])


@case("MAIL-13")
async def old_sealing_key_still_opens(stage: Stage) -> None:
    """Mail that is sealed to the card from two rotations ago still opens, after a restart."""
    peer, cards = await stage.peer("ann", extensions=MAIL), []
    for step in ("rotate", "rotate", "stop"):
        session = await peer.connect()
        cards.append(await card_of(stage, session))
        await session.hang_up()
        await stage.node.do(step)
    await stage.node.start()
    ann = await peer.connect()
    for number, card in enumerate(cards):
        expect("The outcome", await ann.carry(ann.author.mail(card, f"card {number}")), "stored")
    expect("The inbox", await stage.node.inbox(), ["card 0", "card 1", "card 2"])


@case("MAIL-14")
async def receipt_is_sent(stage: Stage) -> None:
    """A receipt names the mail, goes to the node that wrote it, and travels with its attempt."""
    hop, writer = await correspondent(stage, "hop"), await correspondent(stage, "writer")
    mail = writer.author.mail(await card_of(stage, hop), "hello")
    expect("The outcome", await hop.carry(mail, hops=4, attempt=0), "stored")
    parcel = await receipt_for(writer, mail)
    expect_sound(receipt := parcel.emission)
    life = receipt.payload["expires"] - receipt.payload["time"]
    expect_that("Its life in milliseconds", life >= 24 * HOUR, "a day or more", life)
    expect(
        "Its author and address",
        [receipt.node, receipt.payload["to"]],
        [stage.node.id, writer.node],
    )
    expect(
        "Its outcome, hops and attempt",
        [receipt["outcome"], parcel.hops, parcel.attempt],
        ["delivered", 0, 0],
    )


@case("MAIL-14")
async def receipt_for_every_duplicate(stage: Stage) -> None:
    """A duplicate is answered with another receipt, which travels with the duplicate's attempt."""
    ann = await correspondent(stage, "ann")
    mail = ann.author.mail(await card_of(stage, ann), "hello")
    for times, attempt in enumerate((2, 5, 6), start=1):
        await ann.carry(mail, attempt=attempt)
        expect("The receipt's attempt", (await receipt_for(ann, mail, times)).attempt, attempt)
        await ann.sync()


@case("MAIL-14 VER-2")
async def only_mail_is_answered(stage: Stage) -> None:
    """A receipt, or a parcel of an unknown kind, is stored and gets no receipt."""
    ann = await correspondent(stage, "ann")
    card = await card_of(stage, ann)
    own = (await mail_from_node(stage, ann)).emission
    unknown = ann.author.emit(UNKNOWN_KIND, ann.author.sealed(card, {"text": "x"}), to=card.node)
    mail = ann.author.mail(card, "hello")
    for parcel in (ann.author.receipt(own), unknown, mail):
        expect(f"The outcome of {parcel.kind}", await ann.carry(parcel), "stored")
    await receipt_for(ann, mail)
    await ann.sync()
    answered = {it.emission["mail"] for it in ann.parcels if it.emission.kind == "receipt"}
    expect("What the receipts answer", answered, {mail.id.hex()})
    expect("The inbox", await stage.node.inbox(), ["hello"])


@case("MAIL-15")
async def delivered_on_receipt(stage: Stage) -> None:
    """Mail stays queued on its recipient's `stored`, and follows its own receipt's outcome."""
    ann = await correspondent(stage, "ann")
    mail = [(await mail_from_node(stage, ann)).emission for _ in range(3)]
    await ann.sync()
    await ann.carry(ann.author.receipt(mail[0]))
    await ann.carry(ann.author.receipt(mail[1], "unreadable"))
    await expect_status(stage, mail[1].id, "unreadable")
    statuses = [await stage.node.status(it.id) for it in mail]
    expect("The statuses", statuses, ["delivered", "unreadable", "queued"])


@case("MAIL-14 MAIL-15 MAIL-9")
async def mail_to_itself(stage: Stage) -> None:
    """Mail from the node to itself is shown, and counts as delivered, with no link at all."""
    await own_card(stage, "to seal to", bool)
    await expect_status(stage, await stage.node.send(stage.node.id, "to self"), "delivered")
    expect("The inbox", await stage.node.inbox(), ["to self"])


@case("MAIL-15")
async def forged_receipts(stage: Stage) -> None:
    """A receipt from another node, or under the recipient's revoked key, delivers nothing."""
    ann, eve = await correspondent(stage, "ann"), await correspondent(stage, "eve")
    stolen = Author(root=ann.author.root)
    await ann.store(ann.author.publish(stolen.revocation()))
    mail = (await mail_from_node(stage, ann)).emission
    for variant, forger in [("another node", eve.author), ("a revoked key", stolen)]:
        await ann.carry(forger.receipt(mail))
        await ann.sync()
        expect(
            f"The status after a receipt from {variant}", await stage.node.status(mail.id), "queued"
        )
    await eve.carry(ann.author.receipt(mail))
    await expect_status(stage, mail.id, "delivered")


@case("MAIL-15")
async def delivered_while_the_receipt_stands(stage: Stage) -> None:
    """`delivered` outranks `unreadable` in either order, until its receipt loses standing."""
    ann = await correspondent(stage, "ann")
    mail, stolen = (await mail_from_node(stage, ann)).emission, Author(root=ann.author.root)
    for author, outcome in [(ann.author, "unreadable"), (stolen, "delivered")]:
        await ann.carry(author.receipt(mail, outcome))
    await ann.carry(ann.author.receipt(mail, "unreadable"))
    await expect_status(stage, mail.id, "delivered")
    await ann.store(ann.author.publish(stolen.revocation()))
    await expect_status(stage, mail.id, "unreadable")


@case("MAIL-16 MAIL-4", slow=True)
async def retries_without_a_receipt(stage: Stage) -> None:
    """Mail that no receipt answers goes again with a higher attempt, whatever the hop said."""
    ann, bob = await correspondent(stage, "ann"), await correspondent(stage, "bob")
    bob.outcome = refused("hop-limit")
    for hop, first in [(hop, await mail_from_node(stage, hop)) for hop in (ann, bob)]:
        retry = await handed(hop, first.emission.id, times=2, allowance=SECONDS_TO_RETRY)
        expect("The retry and its hops", [retry.emission, retry.hops], [first.emission, 0])
        expect_that("The retry's attempt", retry.attempt > 0, "more than 0", retry.attempt)


@case("MAIL-16", slow=True)
async def outbox_survives_a_kill(stage: Stage) -> None:
    """After a kill, mail goes out whether it had never left or had left and got no receipt."""
    peer = await stage.peer("ann", extensions=MAIL)
    ann = await peer.connect()
    await ann.store(ann.author.card(stage.node.id))
    left = (await mail_from_node(stage, ann)).emission.id
    await ann.sync()
    await ann.hang_up()
    waiting = await stage.node.send(ann.node, "hello")
    await stage.node.restart("kill")
    ann = await peer.connect()
    for mail in (waiting, left):
        await handed(ann, mail, allowance=SECONDS_TO_RETRY)


@case("MAIL-17", slow=True)
async def expiry_and_late_receipt(stage: Stage) -> None:
    """Mail is expired as soon as `expires` passes, with no margin, until a late receipt comes."""
    ann = await correspondent(stage, "ann")
    lasting = await stage.node.send(ann.node, "lasting")
    brief = await stage.node.send(ann.node, "brief", ttl=200)
    await stage.pass_moment(now() + 200)
    await expect_status(stage, brief, "expired")
    expect("The status of other mail", await stage.node.status(lasting), "queued")
    receipt = {"mail": brief.hex(), "outcome": "delivered"}
    await ann.carry(ann.author.emit("receipt", receipt, to=stage.node.id))
    await expect_status(stage, brief, "delivered")
