"""The spec's vectors, fed to the node.

Those for the handshake and for mail need the node to have a fixed key, so they cannot be fed to
it. Nor are the tickets, whose endpoints are not the suite's to have dialled.
"""

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_among, expect_that
from ..harness.stage import Stage
from ..model.fold import Belief
from ..spec import vectors
from ..wire.author import Author, statement
from ..wire.cbor import MAX_DEPTH, Map, Raw, encode
from ..wire.emission import Emission
from ..wire.names import NETWORK_AREA, is_local
from .outlook import expect_same
from .trials import altered

case = Section("vectors", "format")


def item(vector: Map) -> Emission:
    body = vector["body"]
    whole = None if body is None else bytes.fromhex(body) + bytes(vector.get("body_zeros", 0))
    return Emission(bytes.fromhex(vector["envelope"]), whole)


def depth(value: object) -> int:
    inside = list(value.values()) if isinstance(value, dict) else value
    return 1 + max(map(depth, inside), default=0) if isinstance(inside, list) else 0


@case("ENC-1 ENC-4")
async def valid_values(stage: Stage) -> None:
    """Each valid value is accepted in its encoding, and is written in it."""
    # The deepest would be too deep once inside a payload or a statement.
    valid = [it for it in vectors("encoding")["valid"] if depth(it["value"]) < MAX_DEPTH - 3]
    await stage.node.store(*(altered(Author(), x=Raw.hex(it["encoded"])) for it in valid))
    observation, _ = await stage.node.claim(statement([it["value"] for it in valid]))
    for vector, written in zip(valid, observation["statement"]["value"], strict=True):
        expect(
            f"The encoding of {vector['name']}", encode(written), bytes.fromhex(vector["encoded"])
        )


@case("ENC-2 ENC-3 ENC-4", refusals="truncated too-deep non-canonical")
async def invalid_values(stage: Stage) -> None:
    """Each invalid encoding is refused with its code, as the last field of a payload."""
    author = Author()
    for vector in vectors("encoding")["invalid"]:
        with stage.context.trying(vector["name"]):
            emission = altered(author, **{"org.example.last": Raw.hex(vector["encoded"])})
            expect("The outcome", await stage.node.admit(emission), vector["code"])
    await stage.node.store(author.sample())


@case("EM-2 EM-5 EM-11 EM-12 EM-13 EM-15 EM-19 VER-2")
async def valid_emissions(stage: Stage) -> None:
    """Each valid emission of an area is stored, and passed on as it came."""
    listed = vectors("emissions")
    for vector in listed["valid"] + listed["not_live"]:
        if (emission := item(vector)).area is not None:
            with stage.context.trying(vector["name"]):
                expect("The outcome", await stage.node.admit(emission), "stored")
    await stage.node.expect_holding(*map(item, listed["not_live"]))


@case(
    "EM-2 EM-3 EM-4 EM-5 EM-6 EM-7 EM-8 EM-9 EM-10 EM-23 ID-7 REV-1",
    refusals=" ".join(sorted({it["code"] for it in vectors("emissions")["invalid"]})),
)
async def invalid_emissions(stage: Stage) -> None:
    """Each invalid emission is refused with its code."""
    invalid = vectors("emissions")["invalid"]
    for vector in invalid:
        with stage.context.trying(vector["name"]):
            expect("The outcome", await stage.node.admit(item(vector)), vector["code"])
    await stage.node.store(Author().sample())
    expect_absent("The node's packet", await stage.node.held(), map(item, invalid))


@case("PKT-3 PKT-4 PKT-5")
async def readable_packets(stage: Stage) -> None:
    """Each damaged or unusual packet yields its sound items, and its codes."""
    for vector in vectors("packets")["readable"]:
        with stage.context.trying(vector["name"]):
            # The packets share items, so an earlier one's count as duplicates.
            reply = await stage.node.read_file(bytes.fromhex(vector["packet"]))
            expect("The refusals", reply.get("refused", reply), vector["refused"])
            held = [it.hex() for it in await stage.node.held()]
            expect("Sound items that were lost", [*{*vector["stored"]} - {*held}], [])
            enough = reply["stored"] + reply["duplicate"] >= len(vector["stored"])
            expect_that("The counts", enough, f"{len(vector['stored'])} items or more", reply)


@case("PKT-2", refusals="bad-packet unsupported-version")
async def unreadable_packets(stage: Stage) -> None:
    """Each file with a wrong header is refused whole, with its code."""
    before = await stage.node.held()
    for vector in vectors("packets")["unreadable"]:
        with stage.context.trying(vector["name"]):
            reply = await stage.node.read_file(bytes.fromhex(vector["packet"]))
            expect("Reading the file", reply, {"error": vector["code"]})
    await stage.node.store(sound := Author().sample())
    gained = [it for it in (await stage.node.held()).values() if it.node != stage.node.id]
    expect("What the node has gained", [it for it in gained if it.id not in before], [sound])


@case("ID-5 SYNC-5", profile="link")
async def patterns(stage: Stage) -> None:
    """Each pattern, as a subscription, brings just the areas that it matches, without delay."""
    listed = [it for it in vectors("identity")["patterns"] if not is_special(it["area"])]
    emissions = [Author().sample(area=it["area"]) for it in listed]
    await stage.node.store(*emissions)
    peer = await stage.peer()
    for vector, emission in zip(listed, emissions, strict=True):
        session = await peer.connect([vector["pattern"]])
        session.lacks = lambda _: False
        await session.sync()
        await session.hang_up()
        matched = emission.id in session.announced
        expect(f"Whether {vector['pattern']} matches {vector['area']}", matched, vector["matches"])


def is_special(area: str) -> bool:
    return is_local(area) or area == NETWORK_AREA


@case("REV-3 REV-5 REV-7", profile="beliefs")
async def standing(stage: Stage) -> None:
    """The proposals under the revoked key are live until both parts are held, and then by heads."""
    listed = vectors("revocation")
    emissions = [item(it) for it in listed["emissions"]]
    await stage.node.store(*emissions, item(listed["parts"][1]))
    # An observation's standing shows in the verdict on a conclusion that cites it.
    reasoner = Author()
    await stage.node.trust(reasoner.node)
    gauges = [reasoner.propose(statement(0, "gauge"), it, area=it.area) for it in emissions]
    await stage.node.store(*gauges)

    async def live() -> list[bool]:
        verdicts = await stage.node.verdicts()
        return [verdicts.get(gauge.id) == ("accept", "concluded") for gauge in gauges]

    expect("Which are live, with one part", await live(), [True] * len(emissions))
    await stage.node.store(item(listed["parts"][0]))
    expect(
        "Which are live, with both", await live(), [it["standing"] for it in listed["emissions"]]
    )
    expect_among("The node's packet", await stage.node.held(), emissions)


@case("CLAIM-6", profile="beliefs")
async def claims_that_are_not_live(stage: Stage) -> None:
    """No malformed proposal gets a verdict, and no malformed claim is ground for a conclusion."""
    reasoner, listed = Author(), vectors("emissions")
    await stage.node.trust(reasoner.node)
    grounds = [(it, "evidence-void") for it in listed["not_live"]]
    grounds += [(it, "concluded") for it in listed["valid"] if it["name"] == "observation"]
    for count, (vector, rule) in enumerate(grounds, start=1):
        with stage.context.trying(vector["name"]):
            ground = item(vector)
            conclusion = reasoner.propose(statement(0, "gauge"), ground, area=ground.area)
            await stage.node.store(ground, conclusion)
            verdicts = await stage.node.verdicts()
            expect("The rule", verdicts.get(conclusion.id, ("", None))[1], rule)
            expect("The number of live proposals", len(verdicts), count)


@case("FOLD-7 FOLD-8", profile="beliefs")
async def beliefs(stage: Stage) -> None:
    """Each history gives its verdicts, its beliefs and its digest."""
    await stage.node.back_up()
    for index, history in enumerate(vectors("beliefs")["histories"]):
        if index:
            await stage.node.roll_back()
        with stage.context.trying(history["name"]):
            for entry in history["trust"]:
                await stage.node.do("block" if entry.get("block") else "trust", **entry)
            await stage.node.store(*map(item, history["items"]))
            verdicts = {
                bytes.fromhex(it["proposal"]): (it["verdict"], it["rule"])
                for it in history["verdicts"]
            }
            expect("The verdicts", await stage.node.verdicts(), verdicts)
            actual, digest = await stage.node.beliefs()
            expect_same("The beliefs", actual, [Belief(**it) for it in history["beliefs"]])
            expect("The digest", digest, history["digest"])
