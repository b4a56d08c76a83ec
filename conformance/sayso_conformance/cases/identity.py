"""identity.md: ids, keys, areas and patterns."""

import os
from itertools import product

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_that
from ..harness.stage import Stage
from ..wire.author import Author, statement
from ..wire.names import TICKET_PREFIX, is_local, matches, node_text, ticket_text
from .emissions import expect_sound
from .outlook import expect_beliefs, says
from .trials import Trials, Variants

case = Section("identity", "format")
trial = Trials(case)

BASE32 = "abcdefghijklmnopqrstuvwxyz234567"

# Areas, and whether one of the patterns matches each.
PATTERNS = ["ops.*", "exact", "*.log", "a*b*c", "dot.ted", "under_score"]
AREAS = {
    **dict.fromkeys(["ops.db", "ops.db.disk", "exact", "x.y.log", "abc", "a.1.b.b.c"], True),
    **dict.fromkeys(["dot.ted", "under_score"], True),
    **dict.fromkeys(["ops", "opsx.db", "dev.ops.db", "exactly", "inexact", "exact.sub"], False),
    **dict.fromkeys(["log", "x.logs", "abcd", "acb", "dot-ted", "under-score"], False),
    **dict.fromkeys(["sayso.network", "sayso.net.x", "x.sayso.net"], False),
}


def mistyped(text: str, index: int) -> str:
    return text[:index] + ("a" if text[index] != "a" else "b") + text[index + 1 :]


@case("ID-1")
async def id_is_checked_text(stage: Stage) -> None:
    """The id that the node shows is the checked text of the root that grants its key."""
    observation, _ = await stage.node.claim(statement(1))
    expect_sound(observation)
    expect("The node's id", node_text(stage.node.id), node_text(observation.node))


@case("ID-2", profile="link", refusals="not-linked")
async def id_in_either_case(stage: Stage) -> None:
    """A node id is read in upper case, and refused if only its check bytes are wrong."""
    peer = await stage.peer()
    reply = await stage.node.attempt("unlink", node=mistyped(node_text(peer.node), 54))
    expect_that("Unlinking a mistyped id", "error" in reply, "an error", reply)
    await peer.expect_served()
    await stage.node.do("unlink", node=node_text(peer.node).upper())
    await peer.expect_turned_away("not-linked")


@case("ID-2 LINK-14", profile="link", refusals="bad-ticket")
async def ticket_in_either_case(stage: Stage) -> None:
    """A ticket is read in upper case, and refused if its check bytes or spare bits are wrong."""
    inviter = await stage.inviter()
    text = ticket_text(inviter.ticket())
    # Of two tickets whose lengths differ by a byte, at least one has spare bits.
    uneven = (ticket_text(inviter.ticket(x=padding)) for padding in ("", "x"))
    spare = next(it for it in uneven if (len(it) - len(TICKET_PREFIX)) % 8)
    wrong = {
        "a check byte is wrong": mistyped(text, len(text) - 3),
        "a spare bit is set": spare[:-1] + BASE32[BASE32.index(spare[-1]) | 1],
    }
    for variant, ticket in wrong.items():
        reply = await stage.node.attempt("join", ticket=ticket, read=["*"], write=["*"])
        expect(f"Joining when {variant}", reply.get("error"), "bad-ticket")
    await inviter.be_joined(stage.node, text.upper())


@case("ID-2", profile="beliefs", stays_up=True)
async def id_has_one_length(stage: Stage) -> None:
    """A node id is read in mixed case, and refused if it is of another length or alphabet."""
    author = next(it for it in iter(Author, None) if "k" in node_text(it.node))
    text = node_text(author.node)
    wrong = {
        "31 bytes, soundly checked": node_text(author.node[:31]),
        "33 bytes, soundly checked": node_text(author.node + os.urandom(1)),
        "a letter is added": text + "a",
        "a letter is missing": text[:-1],
        "a Kelvin sign for a k": text.replace("k", "\u212a"),
        **{f"letter {it} is wrong": mistyped(text, it) for it in (0, 52, 53, 55)},
    }
    for variant, node in wrong.items():
        reply = await stage.node.attempt("trust", node=node, area="*", weight=1)
        expect_that(f"Trusting an id ({variant})", "error" in reply, "an error", reply)
    await stage.node.do("trust", node=text[:28].upper() + text[28:], area="*", weight=1)
    await says(stage, author, 1)
    await expect_beliefs(stage, 1)


@case("ID-5 SYNC-5", profile="link")
async def pieces_of_a_pattern_do_not_overlap(stage: Stage) -> None:
    """The pieces between stars match in order, each on characters of its own."""
    areas = ["".join(it) for size in range(1, 5) for it in product("ab", repeat=size)]
    emissions = [Author().sample(area=it) for it in [*areas, "a.a", "a.b.a", "aabab"]]
    await stage.node.store(*emissions)
    peer = await stage.peer()
    patterns = "a*a ab*ba a*a*a *a*a* *ab*b *ab*ba* a*ab* *b*a* a**b **a *aab* *ab a.*.a *.* ab*"
    for pattern in patterns.split():
        session = await peer.connect([pattern])
        session.lacks = lambda _: False
        await session.sync()
        await session.hang_up()
        given = [it.area for it in emissions if it.id in session.announced]
        due = [it.area for it in emissions if matches(pattern, it.area or "")]
        expect(f"The areas given under {pattern}", given, due)


@case("ID-3", profile="link")
async def generations_rise(stage: Stage) -> None:
    """Each new signing key has a higher generation, however quickly it follows the last."""
    signed = [(await stage.node.claim(statement(0))).proposal]
    for number in (1, 2):
        await stage.node.do("rotate")
        signed.append((await stage.node.claim(statement(number))).proposal)
        expect_sound(signed[-1])
    keys, generations = [it.key for it in signed], [it.payload["grant"][0] for it in signed]
    expect_that("The signing keys", len(set(keys)) == 3, "three different ones", keys)
    expect_that("Their generations", generations == sorted({*generations}), "to rise", generations)


@case("ID-5 SYNC-4", profile="link")
async def read_patterns(stage: Stage) -> None:
    """Read patterns match whole areas, and only `*` is special in them."""
    emissions = [Author().sample(area=area) for area in AREAS]
    await stage.node.store(*emissions)
    session = await stage.session(read=PATTERNS)
    await session.sync()
    given = [it.area for it in emissions if it.id in session.announced]
    expect(f"The areas given under {PATTERNS}", given, [it for it in AREAS if AREAS[it]])


@case("ID-5 SYNC-13", profile="link", refusals="forbidden-area")
async def write_patterns(stage: Stage) -> None:
    """Write patterns match whole areas, and only `*` is special in them."""
    session = await stage.session(write=PATTERNS)
    for area, matched in AREAS.items():
        outcome = await session.admit(Author().sample(area=area))
        expect(f"{area} under {PATTERNS}", outcome, "stored" if matched else "forbidden-area")


async def claim_locally(stage: Stage) -> list[bytes]:
    """Gives the node local affairs, and returns their ids."""
    await stage.node.claim(statement("shared"), area="locality")
    secrets = []
    for area in ("local", "local.notes"):
        reply = await stage.node.do("claim", area=area, actor="owner", statement=statement(0))
        secrets += [bytes.fromhex(reply[kind]) for kind in ("observation", "proposal")]
    return secrets


@case("ID-6")
async def local_areas_stay_out_of_packets(stage: Stage) -> None:
    """A packet holds no emission of a local area, and none of their ids."""
    secrets = await claim_locally(stage)
    held = (await stage.node.held()).values()
    expect("Local emissions in the packet", [it for it in held if is_local(it.area or "")], [])
    packet = await stage.node.pack()
    named = [it for it in secrets if it in packet or it.hex().encode() in packet]
    expect("Local ids in the packet", named, [])


@case("ID-6", profile="link")
async def local_areas_stay_off_links(stage: Stage) -> None:
    """No pattern opens a local area to a peer, nor does wanting its ids."""
    patterns = ["*", "local", "local.*"]
    peer = await stage.peer(read=patterns)
    early = await peer.connect(patterns)
    secrets = await claim_locally(stage)
    for session in (early, await peer.connect(patterns)):
        await session.sync()
        areas = {it.area or "" for it in session.items.values()}
        expect_that("The areas sent", "locality" in areas, "to include `locality`", areas)
        expect("Local areas that were sent", list(filter(is_local, areas)), [])
        expect("Local ids that were named", session.revealed & {*secrets}, set())
        expect("The answer to a want", await session.fetch(*secrets), [None] * len(secrets))


@case("ID-7", profile="link", refusals="local-area")
async def local_area_despite_patterns(stage: Stage) -> None:
    """A local area is refused from a peer whose write patterns name it."""
    session = await stage.session(write=["local", "local.*", "locality"])
    intruder = session.author.sample(area="local.trust")
    expect("The outcome", await session.admit(intruder), "local-area")
    await session.store(session.author.sample(area="locality"))
    expect_absent("The node's packet", await stage.node.held(), [intruder])


@trial("ID-7", "local-area", live=False)
def local_areas_are_refused(author: Author) -> Variants:
    """An emission of a local area is refused, with its body or without."""
    for area in ("local", "local.trust", "local.a.b"):
        yield area, author.sample(area=area)
    yield "no body", author.sample(area="local.x").bodiless()


@trial("ID-7", "stored", live=False)
def ordinary_areas_are_accepted(author: Author) -> Variants:
    """Areas that only look special are accepted, as is the longest."""
    for area in (
        "locality",
        "local-x",
        "x.local",
        "sayso.network",
        "sayso.net.x",
        "a_-0." * 25 + "end",
    ):
        yield area, author.sample(area=area)


trial.repeat_by_link()
