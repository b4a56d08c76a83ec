"""routing.md: sealing, opening and showing mail."""

from random import Random

from ..harness.case import Section
from ..harness.checks import expect, expect_that
from ..harness.stage import Stage
from ..wire.author import Author
from ..wire.cbor import MAX_INTEGER
from ..wire.emission import HOUR, MINUTE, now
from ..wire.names import node_text
from ..wire.sealing import unseal
from .emissions import expect_sound
from .parties import (
    MAIL,
    card_of,
    correspondent,
    mail_from_node,
    receipt_for,
    receipts,
)

case = Section("mail", "routing")

ODD_TEXT = "\ufeffe\u0301 \U0001f600\n\0"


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
