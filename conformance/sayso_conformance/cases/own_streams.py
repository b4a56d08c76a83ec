"""emissions.md and standing.md: the streams that the node itself writes."""

import os
from collections.abc import Iterable, Sequence

from ..harness.case import Section
from ..harness.checks import Inapplicable, expect, expect_random, expect_that
from ..harness.stage import Stage
from ..model.journal import Journal
from ..wire.author import AREA, Claim, hex_ids, statement
from ..wire.emission import MAX_ITEM, SALT, Emission, now
from .emissions import expect_chained, expect_sound, own
from .outlook import believed, expect_digest
from .parties import (
    MAIL,
    SECONDS_TO_RETRY,
    card_of,
    correspondent,
    handed,
    mail_from_node,
    receipt_for,
)
from .revocation import expect_rotation_keeps

case = Section("emissions", "format")

# For each area: how many claims a restored node has lost, and how many it has made since.
_HISTORIES = {"ahead": (2, 0), "level": (1, 1), "behind": (1, 2), "bare": (1, 1)}


async def claims(stage: Stage, area: str, count: int = 1) -> list[Emission]:
    made = [await stage.node.claim(statement(number), area=area) for number in range(count)]
    return [emission for claim in made for emission in claim]


async def lose_claims(stage: Stage) -> list[Emission]:
    """Restores the node from a backup, and returns one emission of each area that it has lost."""
    for area in _HISTORIES:
        await claims(stage, area)
    await stage.node.back_up()
    lost = {area: (await claims(stage, area, it))[-1] for area, (it, _) in _HISTORIES.items()}
    await stage.node.roll_back()
    for area, (_, since) in _HISTORIES.items():
        await claims(stage, area, since)
    return [it.bodiless() if area == "bare" else it for area, it in reversed(lost.items())]


def expect_streams_left(later: Iterable[Emission], lost: Sequence[Emission]) -> None:
    forked = [it for it in later if it.stream in {each.stream for each in lost}]
    expect("New emissions in the stream of a lost one", forked, [])


async def expect_new_streams(stage: Stage, lost: Sequence[Emission]) -> None:
    """Half of the areas are first written to after a kill."""
    later: list[Emission] = []
    for areas in ([*_HISTORIES][::2], [*_HISTORIES]):
        if later:
            await stage.node.restart("kill")
        for area in areas:
            later += await claims(stage, area)
    expect_streams_left(later, lost)
    new = {it.stream for it in later}
    expect_chained(it for it in await own(stage, *_HISTORIES) if it.stream in new)


@case("EM-21 EM-17", stays_up=True)
async def lost_emission_at_any_place(stage: Stage) -> None:
    """A stream is left whether its lost emission is past the node's last, level, or before it."""
    lost = await lose_claims(stage)
    await stage.node.store(*lost)
    await expect_new_streams(stage, lost)


@case("EM-21 EM-17", profile="link", stays_up=True)
async def lost_emission_from_a_peer(stage: Stage) -> None:
    """A stream is left when it is a peer that brings its lost emission, at whatever place."""
    lost = await lose_claims(stage)
    await (await stage.session()).store(*lost)
    await expect_new_streams(stage, lost)


@case("EM-17", stays_up=True)
async def refused_claim_leaves_no_gap(stage: Stage) -> None:
    """A claim that the node cannot write, or can write only half of, uses up no `seq`."""
    many = [os.urandom(32).hex() for _ in range(257)]
    for said, withdraws in [
        (statement("x" * MAX_ITEM), None),
        (statement("x" * 60_000), many[:256]),
        (statement(1), many),
        (statement(1, subject=""), None),
    ]:
        await stage.node.claim(statement(1))
        await stage.node.attempt(
            "claim", area=AREA, actor="owner", statement=said, withdraws=withdraws
        )
    await stage.node.claim(statement(2))
    expect_chained(await own(stage, AREA))


@case("EM-17 EM-1 REV-9 ID-3 ERA-1", profile="link", stays_up=True)
async def streams_through_every_act(stage: Stage) -> None:
    """Claims, erasures, rotations and kills, in turn, leave whole chains that all have standing."""
    areas, erased, generations = ("one", "one.sub"), list[Emission](), list[int]()
    last: dict[str, Claim] = {}
    acts = "rotate claim erase claim kill erase rotate rotate kill claim rotate erase kill rotate"
    for act in [*acts.split(), "claim"]:
        if act == "kill":
            await stage.node.restart("kill")
        elif act == "rotate":
            await stage.node.do("rotate")
        elif act == "erase":
            for claim in last.values():
                erased.append(next(it for it in claim if it not in erased))
                await stage.node.do("erase", ids=hex_ids(erased[-1:]))
        else:
            await stage.node.do("claim", area="local.one", actor="owner", statement=statement(0))
            last = {it: await stage.node.claim(statement(1), area=it) for it in areas}
            generations.append(last["one"].proposal.payload["grant"][0])
    held, written = (await stage.node.held()).values(), await own(stage, *areas)
    for emission in held:
        expect_sound(emission)
    expect_chained(written)
    expect_random("The salts", [it.body[:SALT] for it in held if it.body])
    expect_that("The generations", generations[1] < generations[2], "to rise", generations)
    journal = Journal(held)
    expect("The number of revoked keys", len(journal.heads), acts.count("rotate"))
    expect("What has no standing", [it for it in written if it.id not in journal.standing], [])
    expect("What the node's erasures erase", journal.erased, {it.id for it in erased})
    await stage.node.expect_holding(*(it.bodiless() for it in erased))


@case("REV-9 EM-21", profile="link", stays_up=True)
async def rotation_keeps_both_sides_of_a_fork(stage: Stage) -> None:
    """A restored node keeps what it got back, what it wrote instead, and its new stream."""
    signed = await claims(stage, AREA)
    await stage.node.back_up()
    lost = [*await claims(stage, AREA), *await claims(stage, "forgotten")]
    await stage.node.roll_back()
    signed += await claims(stage, AREA, 2)
    await stage.node.store(*lost)
    await expect_rotation_keeps(stage, [*signed, *lost, *await claims(stage, AREA)])


@case("REV-9 REV-4", profile="link", stays_up=True)
async def rotation_adds_to_an_earlier_one(stage: Stage) -> None:
    """A restored node that learns of its key's revocation rotates, and both sets of heads count."""
    signed = await claims(stage, AREA)
    await stage.node.back_up()
    signed += await claims(stage, "never-seen-again")
    await stage.node.do("rotate")
    revocations = [it for it in (await stage.node.held()).values() if it.kind == "revocation"]
    await stage.node.roll_back()
    signed += [*await claims(stage, AREA), *await claims(stage, "since")]
    await stage.node.store(*revocations)
    await stage.node.restart("kill")
    await expect_rotation_keeps(stage, signed)


@case("ID-3", profile="link", stays_up=True, slow=True)
async def generation_rises_past_a_lost_key(stage: Stage) -> None:
    """A restored node that has seen the key that it lost gives its next a higher generation."""
    await stage.node.back_up()
    await stage.node.do("rotate")
    lost = await stage.node.claim(statement("lost"))
    news = (await stage.node.held()).values()
    # A node may count by the time in seconds.
    later = now() + 2_000
    await stage.node.roll_back()
    await stage.node.unpack(*news)
    await stage.pass_moment(later)
    await stage.node.do("rotate")
    both = lost, await stage.node.claim(statement("new"))
    old, new = (it.proposal.payload["grant"][0] for it in both)
    expect_that("The new key's generation", new > old, f"more than {old}", new)


@case("REV-9", profile="routing")
async def rotation_keeps_answered_mail(stage: Stage) -> None:
    """Under each key in turn, mail keeps its standing once delivered, and so do all receipts."""
    ann, signed = await correspondent(stage, "ann"), []
    for _ in range(2):
        for actor in ("one", "two"):
            await ann.carry(mail := ann.author.mail(await card_of(stage, ann), "hello"))
            signed.append((await receipt_for(ann, mail)).emission)
            signed.append((await mail_from_node(stage, ann, to_actor=actor)).emission)
        await ann.carry(ann.author.receipt(signed[-1]))
        await expect_rotation_keeps(stage, signed)


@case("REV-5 CLAIM-3 ERA-1 ID-6", profile="beliefs")
async def local_acts_outlive_a_rotation(stage: Stage) -> None:
    """A replacement and an erasure in a local area hold under later keys, and stay at home."""

    async def claim(value: int, subject: str, withdraws: list[str] | None = None) -> list[str]:
        said = statement(value, subject)
        reply = await stage.node.do(
            "claim", area="local", actor="owner", statement=said, withdraws=withdraws
        )
        return [reply[kind] for kind in Claim._fields]

    await claim(2, "db", await claim(1, "db"))
    await stage.node.do("erase", ids=await claim(3, "secret"))
    await stage.node.do("rotate")
    await expect_digest(stage, believed(2, area="local"))
    held = (await stage.node.held()).values()
    expect("Erasures in the node's packet", [it for it in held if it.kind == "erasure"], [])


@case("EM-20", profile="routing", transit=True, stays_up=True)
async def lost_mail_comes_back(stage: Stage) -> None:
    """A restored node passes on mail of its own that it had lost, and what it wrote instead."""
    peer = await stage.peer("ann", extensions=MAIL)
    await stage.node.store(peer.author.card(stage.node.id))
    await mail_from_node(stage, await peer.connect())
    await stage.node.back_up()
    lost = (await mail_from_node(stage, await peer.connect(), "lost")).emission
    await stage.node.roll_back()
    instead = await stage.node.send(peer.node, "instead")
    if await (await correspondent(stage, "hop")).carry(lost) != "stored":
        raise Inapplicable("The node does not take custody of its own mail.")
    ann = await peer.connect()
    for parcel_id in (lost.id, instead):
        await handed(ann, parcel_id, allowance=SECONDS_TO_RETRY)
