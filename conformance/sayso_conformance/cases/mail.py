"""routing.md: mail and receipts."""

from random import Random

from ..harness.case import Section
from ..harness.checks import expect, expect_that
from ..harness.session import refused
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author
from ..wire.cbor import MAX_INTEGER, Raw
from ..wire.emission import HOUR, MINUTE, now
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
    for other in ("eve", "bo", "bobby", "Bob", "owner"):
        expect(f"The inbox of {other}", await stage.node.inbox(other), ["for all"])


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


@case("MAIL-10 MAIL-14 EM-23")
async def odd_mail_is_delivered(stage: Stage) -> None:
    """Mail that is empty, or has extreme times or counts, is shown and gets a sound receipt."""
    ann = await correspondent(stage, "ann")
    card = await card_of(stage, ann)
    oddities: dict[str, dict[str, object]] = {
        "": {},
        "past `expires`, within the margin": {"expires": now() - MINUTE},
        "the last `expires`": {"expires": MAX_INTEGER},
        "the first `time`": {"time": 0},
        "the last `seq`": {"seq": MAX_INTEGER, "prev": bytes(32)},
    }
    mails = [ann.author.mail(card, text, after=None, **it) for text, it in oddities.items()]
    expect("The outcomes", await ann.exchange(ann.carry_frame(*mails)), ["stored"] * len(mails))
    for text, mail in zip(oddities, mails, strict=True):
        with stage.context.trying(text or "no text"):
            expect_sound(receipt := (await receipt_for(ann, mail)).emission)
            life = receipt.payload["expires"] - receipt.payload["time"]
            expect_that("Its life in milliseconds", life >= 24 * HOUR, "a day or more", life)
            expect("The receipt's outcome", receipt["outcome"], "delivered")
    expect("The inbox", sorted(await stage.node.inbox()), sorted(oddities))


@case("MAIL-11 MAIL-10")
async def streams_in_any_order(stage: Stage) -> None:
    """Mail of several streams, shuffled, with gaps, forks and equal texts, is shown in order."""
    ann, random, twin = await correspondent(stage, "ann"), Random(1), Author()
    card, mails = await card_of(stage, ann), []
    # All the streams have one `stream`, so only their nodes and keys tell them apart.
    for author in (ann.author, twin, twin.successor()):
        for seq in (2, 3, 3, 9, 10, 256, 2**31, 2**32 + 1, MAX_INTEGER):
            place = {"stream": bytes(16), "seq": seq, "prev": random.randbytes(32)}
            mails.append(author.mail(card, "the same", after=None, **place))
    random.shuffle(mails)
    for start in range(0, len(mails), 9):
        await ann.exchange(ann.carry_frame(*mails[start : start + 9]))
        arrived = {it.id.hex(): it for it in mails[: start + 9]}
        shown = [it["id"] for it in (await stage.node.do("inbox", actor="owner"))["messages"]]
        expect("The ids in the inbox", sorted(shown), sorted(arrived))
        for key in {it.key for it in mails}:
            order = [arrived[it].payload["seq"] for it in shown if arrived[it].key == key]
            expect("The order of one stream", order, sorted(order))


@case("MAIL-10", stays_up=True)
async def shown_once_when_it_comes_at_once(stage: Stage) -> None:
    """Mail that two peers bring at the same moment is stored for one, and shown once."""
    hops = [await correspondent(stage, name) for name in ("ann", "bob")]
    card, author = await card_of(stage, hops[0]), Author()
    texts = [str(number) for number in range(8)]
    mails = [author.mail(card, text) for text in texts]
    requests = {hop: hop.carry_frame(*mails) for hop in hops}
    for hop, request in requests.items():
        await hop.connection.send_frames(request)
    outcomes = [await hop.outcomes(request) for hop, request in requests.items()]
    for pair in zip(*outcomes, strict=True):
        expect("The two outcomes of one mail", sorted(pair), ["duplicate", "stored"])
    expect("The inbox", await stage.node.inbox(), texts)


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


@case("MAIL-9 CARD-2", stays_up=True)
async def each_mail_is_sealed_afresh(stage: Stage) -> None:
    """Mail follows its recipient's newest sealing key, and has its own address and lifetime."""
    ann = await correspondent(stage, "ann")
    for address, hours in [({"to_actor": "bob"}, 24), ({}, 1), ({"actor": "eve"}, 24 * 20)]:
        earliest = now() + hours * HOUR
        ttl = None if hours == 24 else hours * HOUR
        mail = (await mail_from_node(stage, ann, "", ttl=ttl, **address)).emission
        in_range = earliest - MINUTE <= mail.payload["expires"] <= now() + hours * HOUR + MINUTE
        expect_that("`expires`", in_range, f"{hours} hours from now", mail.payload["expires"])
        expect("`to_actor`", mail.payload.get("to_actor"), address.get("to_actor"))
        expect("The letter", (unseal(mail, ann.author.sealing_key) or {}).get("text"), "")
        ann.author.sealing_key = Author().sealing_key
        await ann.store(ann.author.card(stage.node.id))
