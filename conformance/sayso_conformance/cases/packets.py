"""packets.md."""

import os
from typing import Any

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_that
from ..harness.stage import Stage
from ..wire.author import ABSENT, UNKNOWN_KIND, Author, present, statement
from ..wire.cbor import Raw, encode
from ..wire.emission import MINUTE, Emission, Parcel, now
from ..wire.frames import padded
from ..wire.packets import MAX_HEADER, header, items, write_packet
from .parties import MAIL, card_of, correspondent, mail_from_node, receipt_for
from .trials import flipped

case = Section("packets", "format")


def report(stored: int, *refused: str) -> dict[str, Any]:
    return {"stored": stored, "duplicate": 0, "refused": list(refused)}


async def expect_refused_whole(stage: Stage, code: str, headers: dict[str, Any]) -> None:
    emission = Author().sample()
    for variant, first in headers.items():
        with stage.context.trying(variant):
            reply = await stage.node.read_file(encode(first) + items(emission))
            expect("Reading the file", reply, {"error": code})
    expect("The item behind a sound header", await stage.node.admit(emission), "stored")


@case("PKT-1")
async def written_in_form(stage: Stage) -> None:
    """A packet is a header with a true count, and then items, at any size."""
    await stage.node.held()
    emissions = [*Author().samples(30), Author().sample().bodiless()]
    await stage.node.store(*emissions)
    claim = await stage.node.claim(statement(1))
    await stage.node.expect_holding(*emissions, *claim)


@case("PKT-2", refusals="bad-packet")
async def bad_header(stage: Stage) -> None:
    """A file that does not start with a header is refused whole."""
    expect("An empty file", await stage.node.read_file(b""), {"error": "bad-packet"})
    reply = await stage.node.read_file(encode(header(0))[:-1])
    expect("A file that ends in its header", reply, {"error": "bad-packet"})
    await expect_refused_whole(
        stage,
        "bad-packet",
        {
            "no header": Raw(b""),
            "JSON": Raw(b'{"type": "sayso packet", "v": 1, "count": 1}'),
            "another `type`": header(1) | {"type": "packet"},
            "another `type` and `v`": header(1) | {"type": "packet", "v": 2},
            "no `count`": present(header(ABSENT)),
            "a negative `count`": header(-1),
            "`count` is true": header(True),
            "`count` is a float": header(1.5),
            "no `v`": present(header(1) | {"v": ABSENT}),
            "`v` is a text": header(1) | {"v": "1"},
            "`v` is true": header(1) | {"v": True},
            "`v` is a float": header(1) | {"v": 1.5},
            "another `v`, and no `count`": present(header(ABSENT) | {"v": 2}),
            "an array": [header(1)],
            "a long head": header(Raw.hex("1801")),
        },
    )


@case("PKT-2", refusals="unsupported-version")
async def other_version(stage: Stage) -> None:
    """A packet of another version is refused whole, as such."""
    headers = {f"`v` {it}": header(1) | {"v": it} for it in (2, 0, -1)}
    await expect_refused_whole(stage, "unsupported-version", headers)


@case("PKT-2 VER-1", refusals="bad-packet")
async def header_size(stage: Stage) -> None:
    """A header may have unknown fields, up to 1,024 bytes in all."""
    await expect_refused_whole(stage, "bad-packet", {"1,025": padded(header(1), MAX_HEADER + 1)})
    packet = encode(padded(header(1), MAX_HEADER)) + items(Author().sample())
    expect("A header of 1,024 bytes", await stage.node.read_file(packet), report(1))


@case("PKT-3 EM-14", refusals="bad-signature body-mismatch truncated")
async def sound_items_are_kept(stage: Stage) -> None:
    """Sound items are kept from between refused ones, whose codes are reported in order."""
    first, forged, second, swapped, third = Author().samples(5)
    reply = await stage.node.unpack(
        Emission(flipped(forged.envelope, -1), forged.body),
        first,
        Emission(swapped.envelope, b"x"),
        second,
        Emission(forged.envelope[:50], None),
        third,
    )
    expect("Reading the packet", reply, report(3, "bad-signature", "body-mismatch", "truncated"))
    await stage.node.expect_holding(first, second, third)


@case("PKT-3", refusals="too-large")
async def large_item_is_skipped(stage: Stage) -> None:
    """An item that is too large is skipped by its lengths, and not searched for other items."""
    before, inner, after = Author().samples(3)
    large = Author().emit("observation", os.urandom(2_000_000) + items(inner))
    expect("Reading", await stage.node.unpack(before, large, after), report(2, "too-large"))
    expect_absent("The node's packet", await stage.node.held(), [inner])


@case("PKT-3")
async def items_beyond_count(stage: Stage) -> None:
    """A packet may be empty, and items beyond `count` are read like any other."""
    expect("An empty packet", await stage.node.unpack(), report(0))
    emissions = Author().samples(3)
    packet = encode(header(1)) + items(*emissions)
    expect("Three items where one was promised", await stage.node.read_file(packet), report(3))
    await stage.node.expect_holding(*emissions)


@case("PKT-4", refusals="truncated")
async def cut_inside_an_item(stage: Stage) -> None:
    """A file that ends inside an item yields what came before, and one `truncated`."""
    for kept in (1, 2, 100, -30, -1):
        with stage.context.trying(f"the item is cut at {kept}"):
            whole, cut, _ = Author().samples(3)
            packet = encode(header(3)) + items(whole) + items(cut)[:kept]
            expect("Reading the file", await stage.node.read_file(packet), report(1, "truncated"))
            await stage.node.expect_holding(whole)


@case("PKT-4", refusals="truncated")
async def cut_between_items(stage: Stage) -> None:
    """A file with fewer items than `count` yields them, and one `truncated`."""
    emissions = Author().samples(2)
    packet = encode(header(5)) + items(*emissions)
    expect("Two items of five", await stage.node.read_file(packet), report(2, "truncated"))
    await stage.node.expect_holding(*emissions)


@case("PKT-5", refusals="bad-packet")
async def damage_between_items(stage: Stage) -> None:
    """Bytes that are not an item cost only what follows them, if that."""
    damages = {"a break": b"\xff", "a map": encode({}), "a pair of texts": encode(["a", "b"])}
    for variant, damage in damages.items():
        with stage.context.trying(variant):
            before, after = Author().samples(2)
            reply = await stage.node.read_file(write_packet([before]) + damage + items(after))
            sound = reply.get("stored") in (1, 2) and reply["refused"][:1] == ["bad-packet"]
            expect_that("Reading the file", sound, "1 or 2 stored, and `bad-packet`", reply)
            await stage.node.expect_holding(before)


@case("PKT-3 MAIL-5 MAIL-10 MAIL-14", profile="routing", refusals="bad-body")
async def mail_by_packet(stage: Stage) -> None:
    """Mail in a packet is delivered, and answered, as if by link. It has to have its body."""
    ann = await correspondent(stage, "ann")
    mail = ann.author.mail(await card_of(stage, ann), "by hand")
    expect("The mail without its body", await stage.node.admit(mail.bodiless()), "bad-body")
    await stage.node.store(mail)
    expect("The receipt", (await receipt_for(ann, mail)).emission["outcome"], "delivered")
    expect("The inbox", await stage.node.inbox(), ["by hand"])


@case("PKT-3 MAIL-7", profile="routing", transit=True)
async def parcel_by_packet(stage: Stage) -> None:
    """Another's mail in a packet is either refused as `no-transit`, or carried on."""
    bob = await correspondent(stage, "bob")
    mail = Author().mail(bob.author.card(), "for bob")
    outcome = await stage.node.admit(mail)
    expect_that(
        "The outcome", outcome in ("stored", "no-transit"), "custody or `no-transit`", outcome
    )
    if outcome == "stored":
        await bob.until("the parcel", lambda: bob.parcels)
        expect("The parcel", bob.parcels[0], Parcel(mail, hops=1, attempt=0))


@case("PKT-4 PKT-3", refusals="truncated", stays_up=True)
async def cut_whatever_the_count(stage: Stage) -> None:
    """A cut item is one `truncated`, whatever size it claims, and whether or not it was counted."""
    cut = Author().sample()
    start = b"\x82" + encode(cut.envelope)
    ends = {
        "after the array's head": b"\x82",
        "after the envelope": start,
        "in the body's head": start + b"\x59\x01",
        "in a body that is too large": start + b"\x5a\x00\x10\x00\x00" + bytes(70_000),
        "in an envelope of a terabyte": b"\x82\x5b" + (2**40).to_bytes(8, "big"),
    }
    for count in (0, 1, 2, 2**53 - 1):
        for variant, end in ends.items():
            packet = encode(header(count)) + items(Author().sample()) + end
            reply = await stage.node.read_file(packet)
            expect(f"A `count` of {count}, cut {variant}", reply, report(1, "truncated"))
    expect("Only a header", await stage.node.read_file(encode(header(1))), report(0, "truncated"))


@case("PKT-5", refusals="bad-packet")
async def near_items_are_damage(stage: Stage) -> None:
    """What is nearly an item is `bad-packet`, and no `truncated` follows for the items it cost."""
    near = [[], [b"x"], [b"x", None, None], [None, None], [b"x", False], [b"x", "y"], [b"x", 0]]
    raw = [Raw.hex(it) for it in ("9f4178f6ff", "825f4178fff6", "824178f7", "00", "f6")]
    for damage in map(encode, [*near, *raw, b"x"]):
        for count in (1, 5):
            with stage.context.trying(f"{damage.hex()}, with a `count` of {count}"):
                packet = encode(header(count)) + items(Author().sample()) + damage
                reply = await stage.node.read_file(packet)
                sound = reply.get("stored") == 1 and {*reply["refused"]} == {"bad-packet"}
                expect_that("Reading the file", sound, "1 stored, and only `bad-packet`", reply)


@case("PKT-1 MAIL-16 MAIL-7", profile="routing", transit=True)
async def waiting_parcels_are_packed(stage: Stage) -> None:
    """A packet holds the node's mail that only a hop has taken, and a parcel within the margin."""
    ann, away = await correspondent(stage, "ann"), await stage.peer("away", extensions=MAIL)
    mail = (await mail_from_node(stage, ann)).emission
    parcel = ann.author.emit(UNKNOWN_KIND, {}, to=away.node, expires=now() - MINUTE)
    expect("The outcome", await ann.carry(parcel), "stored")
    await ann.sync()
    await stage.node.expect_holding(mail, parcel)
