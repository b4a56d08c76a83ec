"""routing.md: receipts, retries and expiry."""

from ..harness.case import Section
from ..harness.checks import expect, expect_that
from ..harness.session import refused
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author
from ..wire.cbor import MAX_INTEGER, Raw
from ..wire.emission import HOUR, now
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


async def expect_status(stage: Stage, mail: bytes, status: str) -> None:
    await stage.eventually(
        f"the status `{status}`", lambda: stage.node.status(mail), lambda it: it == status
    )


@case("MAIL-14 EM-11", stays_up=True)
async def malformed_mail_is_unreadable(stage: Stage) -> None:
    """Mail that is not of the right form is stored, answered as unreadable and not shown."""
    ann = await correspondent(stage, "ann")
    card = await card_of(stage, ann)
    # With this text the last character of `sealed` has four spare bits, and lacks two `=`.
    sound = ann.author.sealed(card, {"text": "xyz"})
    sealed = sound["sealed"]
    contents = {
        "padding": sound | {"sealed": sealed + "=="},
        "spare bits that are not zero": sound | {"sealed": sealed[:-1] + chr(ord(sealed[-1]) + 1)},
        "a line break": sound | {"sealed": sealed + "\n"},
        "a length that base64 cannot have": sound | {"sealed": sealed[:-1]},
        "less than a key": sound | {"sealed": sealed[:8]},
        "an encapsulated key of zeros": sound | {"sealed": "A" * 80},
        "`seal` in upper case": sound | {"seal": sound["seal"].upper()},
        "a `text` that is no text": ann.author.sealed(card, {"text": 7}),
        "a letter that is no map": ann.author.sealed(card, "x"),
        "a letter with bytes after it": ann.author.sealed(card, {"text": Raw.hex("617800")}),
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
    await ann.carry(ann.author.emit("mail", sound, to=card.node))
    expect("The inbox", await stage.node.inbox(), ["xyz"])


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
    for times, attempt in enumerate((2, 5, 6, MAX_INTEGER), start=1):
        await ann.carry(mail, attempt=attempt)
        expect("The receipt's attempt", (await receipt_for(ann, mail, times)).attempt, attempt)
        await ann.sync()


@case("MAIL-14", stays_up=True)
async def receipt_for_a_stale_duplicate(stage: Stage) -> None:
    """A duplicate whose attempt is no higher than an earlier one gets a receipt with its own."""
    ann = await correspondent(stage, "ann")
    mail = ann.author.mail(await card_of(stage, ann), "hello")
    for times, attempt in enumerate((5, 5, 1, 0), start=1):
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
    old = await own_card(stage, "to seal to", bool)
    await expect_status(stage, await stage.node.send(stage.node.id, "to self"), "delivered")
    expect("The inbox", await stage.node.inbox(), ["to self"])
    await stage.node.do("rotate")
    await own_card(stage, "under the new key", lambda it: it.key != old.key)
    mail = await stage.node.send(stage.node.id, "to bob", to_actor="bob")
    await expect_status(stage, mail, "delivered")
    expect("Bob's inbox", sorted(await stage.node.inbox("bob")), ["to bob", "to self"])
    expect("The inbox", await stage.node.inbox(), ["to self"])
    parcels = [it for it in (await stage.node.held()).values() if it.kind in ("mail", "receipt")]
    expect("Mail and receipts in the node's packet", parcels, [])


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


@case("MAIL-14 MAIL-13 MAIL-10")
async def duplicates_after_rotations(stage: Stage) -> None:
    """After many rotations the first card still serves, and duplicates get the same outcomes."""
    peer = await stage.peer("ann", extensions=MAIL)
    ann = await peer.connect()
    card = await card_of(stage, ann)
    mails = {
        "delivered": ann.author.mail(card, "early"),
        "unreadable": ann.author.emit("mail", {}, to=card.node),
    }
    await ann.exchange(ann.carry_frame(*mails.values()))
    for mail in mails.values():
        await receipt_for(ann, mail)
    await ann.sync()
    await ann.hang_up()
    async with stage.context.killer.one_step("change"):
        for _ in range(11):
            await stage.node.do("rotate")
    ann = await peer.connect()
    for outcome, mail in mails.items():
        expect("The outcome", await ann.carry(mail, attempt=1), "duplicate")
        await receipt_for(ann, mail)
        expect("The receipts", {it.emission["outcome"] for it in receipts(ann, mail)}, {outcome})
    expect("Mail to the first card", await ann.carry(ann.author.mail(card, "late")), "stored")
    expect("The inbox", await stage.node.inbox(), ["early", "late"])


@case("MAIL-15 REV-6 REV-4")
async def receipt_gains_standing(stage: Stage) -> None:
    """A receipt counts once a head vouches for it, as does one under a key newer than the card."""
    ann = await correspondent(stage, "ann")
    mail = [(await mail_from_node(stage, ann)).emission for _ in range(3)]
    old_key = Author(root=ann.author.root)
    behind, corrected = old_key.receipt(mail[0]), old_key.receipt(mail[1])
    head = old_key.emit(UNKNOWN_KIND, {}, to=stage.node.id, after=behind)
    await ann.store(ann.author.publish(old_key.revocation(head)))
    await ann.exchange(ann.carry_frame(behind, corrected))
    expect("The statuses", [await stage.node.status(it.id) for it in mail], ["queued"] * 3)
    await ann.carry(head)
    await expect_status(stage, mail[0].id, "delivered")
    await ann.store(ann.author.publish(old_key.revocation(head, corrected, number=2)))
    await expect_status(stage, mail[1].id, "delivered")
    await ann.carry(ann.author.successor().receipt(mail[2]))
    await expect_status(stage, mail[2].id, "delivered")


@case("MAIL-16 MAIL-15 PKT-3")
async def mail_is_packed_until_its_receipt(stage: Stage) -> None:
    """Mail that a hop has answered for is still packed, and a receipt may come by packet."""
    ann = await correspondent(stage, "ann")
    mail = (await mail_from_node(stage, ann)).emission
    await ann.sync()
    await stage.node.expect_holding(mail)
    await stage.node.store(receipt := ann.author.receipt(mail))
    await expect_status(stage, mail.id, "delivered")
    expect("The same receipt by link", await ann.carry(receipt), "duplicate")


@case("MAIL-17 MAIL-15", slow=True, stays_up=True)
async def statuses_after_expiry(stage: Stage) -> None:
    """Past `expires`, mail keeps the outcome of a receipt with standing, and else is expired."""
    ann, away = await correspondent(stage, "ann"), await stage.peer("away", extensions=MAIL)
    await ann.store(away.author.card(stage.node.id))
    stolen = Author(root=ann.author.root)
    answers = [(ann.author, "delivered"), (ann.author, "unreadable"), (stolen, "delivered")]
    mails = []
    for author, outcome in answers:
        mails.append(await stage.node.send(ann.node, "brief", ttl=700))
        content = {"mail": mails[-1].hex(), "outcome": outcome}
        await ann.carry(author.emit("receipt", content, to=stage.node.id, after=None))
    mails.append(await stage.node.send(away.node, "never left", ttl=700))
    await stage.pass_moment(now() + 700)
    await ann.store(ann.author.publish(stolen.revocation()))
    for _ in ("as it runs", "after a restart"):
        for mail, status in zip(mails, ["delivered", "unreadable", *["expired"] * 2], strict=True):
            await expect_status(stage, mail, status)
        await stage.node.restart("kill")
