"""claims.md: trust."""

from random import Random

from ..harness.case import Section
from ..harness.checks import expect
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, hex_ids, statement
from ..wire.names import node_text
from .identity import AREAS, PATTERNS
from .outlook import (
    BLOCKED,
    STRANGER,
    WITNESSED,
    believed,
    contested,
    expect_beliefs,
    expect_verdict,
    expect_weight,
    says,
    trusted,
)

case = Section("trust", "beliefs")


async def dispute(stage: Stage) -> Author:
    author = Author()
    await stage.node.claim(statement("ours"))
    await says(stage, author, "theirs")
    return author


@case("POL-1")
async def node_trusts_itself(stage: Stage) -> None:
    """A node starts by trusting itself with weight 1, in an entry like any other."""
    own = await stage.node.claim(statement(1))
    await expect_verdict(stage, own.proposal, WITNESSED)
    await says(stage, await trusted(stage, 1), 2)
    await expect_beliefs(stage, contested(1, 2))
    await stage.node.untrust(stage.node.id)
    await stage.node.restart()
    await expect_verdict(stage, own.proposal, STRANGER)


@case("POL-1 ID-5")
async def trust_stops_at_an_areas_edge(stage: Stage) -> None:
    """An author is trusted in just the areas that an entry's pattern matches as a whole."""
    author = Author()
    for pattern in PATTERNS:
        await stage.node.trust(author.node, area=pattern)
    await stage.node.store(*(it for area in AREAS for it in author.claim(statement(1), area=area)))
    await expect_beliefs(stage, *(believed(1, area=it) for it in sorted(AREAS) if AREAS[it]))


@case("POL-1")
async def trust_in_one_actor(stage: Stage) -> None:
    """An entry that names an actor trusts no other, nor that name on another node."""
    author = await trusted(stage, actor="ann")
    await says(stage, author, 1, actor="ann")
    await says(stage, author, 2, actor="Ann")
    await says(stage, Author(), 3, actor="ann")
    await expect_beliefs(stage, 1)


@case("POL-1")
async def most_specific_entry(stage: Stage) -> None:
    """The weight is the most specific entry's: by actor, then plain characters, then bytes."""
    author = await dispute(stage)
    for pattern, actor, weight in [
        ("*", None, 5),
        ("***c*****e", None, 9),
        ("con*", None, 2),
        ("c*ce", None, 7),
        ("*", "alice", 3),
    ]:
        with stage.context.trying(f"adding {pattern} for {actor or 'any actor'}"):
            await stage.node.trust(author.node, weight, pattern, actor=actor)
            await expect_weight(stage, weight)
    await stage.node.trust(author.node, 8, "conformance")
    await expect_weight(stage, 3)


@case("POL-1")
async def entry_is_replaced(stage: Stage) -> None:
    """A new entry replaces one for the same node, actor and pattern, whether or not it blocks."""
    author = await dispute(stage)
    for weight in (5, 2):
        await stage.node.trust(author.node, weight)
        await expect_weight(stage, weight)
    await stage.node.block(author.node)
    await expect_beliefs(stage, "ours")
    await stage.node.trust(author.node, 3)
    await expect_weight(stage, 3)


@case("POL-1 POL-4")
async def any_block_wins(stage: Stage) -> None:
    """A block that matches outranks the most specific trust, and any other is idle."""
    author = await trusted(stage, 9, area="conformance", actor="alice")
    claim = await says(stage, author, 1)
    await stage.node.block(author.node, actor="bob")
    await stage.node.block(author.node, area="elsewhere")
    await expect_verdict(stage, claim.proposal, WITNESSED)
    await stage.node.block(author.node)
    await expect_verdict(stage, claim.proposal, BLOCKED)
    await expect_beliefs(stage)


@case("POL-1 FOLD-2")
async def actors_as_voices(stage: Stage) -> None:
    """Actors are voices of their own under each-actor, or under entries that name them."""
    author = await dispute(stage)
    await says(stage, author, "theirs", actor="bob")
    await stage.node.trust(author.node, 2, each_actor=True)
    await expect_weight(stage, 4)
    await stage.node.trust(author.node, 2)
    await expect_weight(stage, 2)
    await stage.node.trust(author.node, 3, actor="bob")
    await expect_weight(stage, 5)


@case("POL-1 FOLD-2")
async def named_voice(stage: Stage) -> None:
    """Entries with one voice name are one voice, at its greatest weight, even with each-actor."""
    author, twin = await dispute(stage), Author()
    for actor in ("ann", "bob"):
        await says(stage, twin, "theirs", actor=actor)
    await stage.node.trust(author.node, 2, voice="vendor")
    await stage.node.trust(twin.node, 3, voice="vendor", each_actor=True)
    await expect_weight(stage, 3)
    await stage.node.trust(twin.node, 3, voice="Vendor")
    await expect_weight(stage, 5)
    await stage.node.trust(author.node, 2)
    for lookalike in (node_text(author.node), author.node.hex(), f"node {author.node.hex()}"):
        await stage.node.trust(twin.node, 3, voice=lookalike)
        await expect_weight(stage, 5)


@case("POL-2 POL-6")
async def pairing_brings_no_trust(stage: Stage) -> None:
    """A peer is a stranger until it is trusted, whichever side made the ticket."""
    joiner, inviter = await stage.session("joiner"), await stage.inviter()
    await inviter.be_joined(stage.node)
    for author in (joiner.author, inviter.author):
        claim = author.claim(statement(1))
        await joiner.store(*claim)
        await expect_verdict(stage, claim.proposal, STRANGER)
    await expect_beliefs(stage)
    await stage.node.trust(joiner.node)
    await expect_beliefs(stage, 1)


@case("POL-2", refusals="local-area")
async def trust_does_not_travel(stage: Stage) -> None:
    """Nothing that a trusted author sends, however it is dressed, makes the node trust another."""
    friend, stranger = await trusted(stage, 9), Author()
    entry = {"node": node_text(stranger.node), "area": "*", "weight": 9}
    for kind in ("trust", "policy", "config", UNKNOWN_KIND):
        for content in (entry, entry | {"node": stranger.node.hex()}):
            await stage.node.store(friend.emit(kind, content), stranger.emit(kind, content))
        outcome = await stage.node.admit(friend.emit(kind, entry, area="local.trust"))
        expect("The outcome in a local area", outcome, "local-area")
    await stage.node.store(friend.card(stranger.node), stranger.card(friend.node, stage.node.id))
    vouching = await says(stage, friend, True, subject=node_text(stranger.node), predicate="trust")
    claim = await says(stage, stranger, 1)
    expected = {vouching.proposal.id: WITNESSED, claim.proposal.id: STRANGER}
    expect("The verdicts", await stage.node.verdicts(), expected)


@case("POL-3")
async def verdicts_do_not_travel(stage: Stage) -> None:
    """A trusted node's adjudication neither accepts nor rejects anything here."""
    friend = await trusted(stage, 9)
    sound, doubtful = await says(stage, friend, 1), await says(stage, Author(), 2)
    support = [{"voice": "friend", "weight": 99}]
    verdicts = [
        {"verdict": "reject", "rule": "manual", "proposals": hex_ids(sound[1:])},
        {
            "verdict": "accept",
            "rule": "manual",
            "proposals": hex_ids(doubtful[1:]),
            "support": support,
        },
    ]
    await stage.node.store(friend.emit("adjudication", {"policy": "00" * 32, "verdicts": verdicts}))
    for restart in (False, True):
        if restart:
            await stage.node.restart()
        await expect_verdict(stage, doubtful.proposal, STRANGER)
        await expect_beliefs(stage, 1)


@case("POL-1", stays_up=True)
async def entries_in_their_whole_order(stage: Stage) -> None:
    """As each most specific entry is removed, the next gives the weight, whenever it was made."""
    author, area = Author(), "a-0_b.c"
    await stage.node.claim(statement("ours"), area=area)
    await says(stage, author, "theirs", area=area)
    patterns = "*a-0_b.c a-0_b.c a-0_b.c* *0_b* a*b*c *.c a*c ***c *-* *.* *0* *_* *b* a* * **"
    ranked = [
        *[("alice", it) for it in ("a*c", "*c", "*")],
        *[(None, it) for it in patterns.split()],
    ]
    weights = dict(zip(ranked, Random(1).sample(range(1, 99), len(ranked)), strict=True))
    for actor, pattern in sorted(ranked, key=weights.__getitem__):
        await stage.node.trust(author.node, weights[actor, pattern], pattern, actor=actor)
    for number, (actor, pattern) in enumerate(ranked):
        if number == len(ranked) // 2:
            await stage.node.restart("kill")
        with stage.context.trying(f"{pattern} for {actor or 'any actor'}"):
            await stage.node.trust(stage.node.id, weights[actor, pattern])
            await expect_beliefs(stage, contested("ours", "theirs")._replace(area=area))
            await stage.node.untrust(author.node, pattern, actor)


@case("POL-1 FOLD-2", stays_up=True)
async def actors_are_told_apart(stage: Stage) -> None:
    """Each actor of each node has an entry and a voice of its own, whatever its name looks like."""
    author, twin = await dispute(stage), Author()
    actors = ["ann", "Ann", "ann ", "\u00e9", "e\u0301", "*", "node", "null", "undefined"]
    await stage.node.trust(author.node)
    for actor in actors:
        await stage.node.trust(author.node, 2, actor=actor)
        await says(stage, author, "theirs", actor=actor)
    await stage.node.trust(twin.node, 3, each_actor=True)
    await says(stage, twin, "theirs", actor="ann")
    await stage.node.trust(twin.node, 5, actor="bob", voice="ann")
    await says(stage, twin, "theirs", actor="bob")
    await expect_weight(stage, total := 1 + 2 * len(actors) + 3 + 5)
    await stage.node.untrust(author.node)
    await stage.node.untrust(author.node, actor="ann")
    await stage.node.restart("kill")
    await expect_weight(stage, total - 3)


@case("POL-1 FOLD-4", stays_up=True)
async def sums_of_weights_are_exact(stage: Stage) -> None:
    """One more decides, at a weight of a million and at any greater one that the node takes."""
    heavy = Author(), Author()
    for value, author in enumerate(heavy, start=1):
        await says(stage, author, value)
        await says(stage, await trusted(stage, value), value)
    for weight in (1_000_000, 2**31 - 2, 2**32 - 2, 2**53 - 1):
        for author in heavy:
            entry = {"node": node_text(author.node), "area": "*", "weight": weight}
            if weight == 1_000_000:
                await stage.node.do("trust", **entry)
            elif "error" in await stage.node.attempt("trust", **entry):
                return
        await expect_beliefs(stage, believed(2, 1))
