"""groups.md, with the node as a follower: what it seals, and what it opens."""

import os

from ..harness.case import Section
from ..harness.checks import expect, expect_absent, expect_among, expect_that
from ..spec import vectors
from ..wire import groups
from ..wire.author import UNKNOWN_KIND, Author, hex_ids, ids, statement
from ..wire.cbor import encode
from ..wire.emission import HOUR, Emission, now
from ..wire.group_author import NAME, KeptGroup, new_epoch
from .emissions import expect_chained
from .group_steps import Member, Outsider, agreed, tied
from .outlook import MISSING, NOT_LIVE, VOID, WITNESSED, expect_beliefs
from .vectors import item

case = Section("groups.sealing", "groups")

BELOW = f"{NAME}.db"


async def in_inner_areas(party: Outsider) -> list[Emission]:
    held = (await party.node.held()).values()
    return [it for it in held if groups.is_inner(it.area or "", NAME)]


@case("GRP-8")
@Member.plays
async def seals_the_inner_areas(party: Member) -> None:
    """Claims and signals in the inner areas are sealed. An area with a longer name is not one."""
    node, epoch = party.node, party.group.epoch
    await party.expect_sealing(epoch, 1)
    await node.restart("kill")
    await party.expect_sealing(epoch, 2, f"{BELOW}.disk")
    clear = await node.claim(statement(3), area=f"{NAME}s")
    expect("The areas of a claim outside the group", [it.area for it in clear], [f"{NAME}s"] * 2)
    beliefs = agreed(1), agreed(2, area=f"{BELOW}.disk"), agreed(3, area=f"{NAME}s")
    await expect_beliefs(party.stage, *beliefs)
    if "pulse" in (await node.do("describe"))["profiles"]:
        reply = await node.do("announce", area=NAME, actor="owner", text="hunter2")
        sealed = [it for it in await party.written(groups.SEALED) if it.id.hex() == reply["id"]]
        opened = [(groups.unseal(it, NAME, [epoch]) or ())[:2] for it in sealed]
        expect("The sealed announcement", opened, [(NAME, "announcement")])
    expect("What is in the inner areas, in the clear", await in_inner_areas(party), [])


@case("GRP-8 GRP-12")
@Member.plays
async def takes_back_its_sealed_claims(party: Member) -> None:
    """A sealed claim is replaced by a sealed one, and erased in the clear, in the group area."""
    node = party.node
    first = await node.claim(statement(1), area=NAME)
    second = await node.claim(statement(2), area=NAME, replaces=first)
    await expect_beliefs(party.stage, agreed(2))
    await node.do("erase", ids=hex_ids(second))
    erasures = await party.written("erasure")
    expect("The areas of the erasures", {it.area for it in erasures}, {party.group.area})
    await node.expect_holding(*first, *(it.bodiless() for it in second))
    await expect_beliefs(party.stage)
    expect("What is in the inner areas, in the clear", await in_inner_areas(party), [])


@case("GRP-8")
@Outsider.plays
async def takes_back_earlier_clear_claims(party: Outsider) -> None:
    """What ends a claim from before the group goes in that claim's area, and has no text."""
    node = party.node
    erased, replaced = [await node.claim(statement(it), area=NAME) for it in (1, 2)]
    await party.join()
    await node.do("erase", ids=hex_ids(erased))
    await node.expect_holding(*(it.bodiless() for it in erased))
    new = await node.claim(statement("hunter2"), area=NAME, replaces=replaced)
    expect("The kinds of the new claim", [it.kind for it in new], [groups.SEALED] * 2)
    await expect_beliefs(party.stage, agreed("hunter2"))
    for it in await in_inner_areas(party):
        if it.id not in ids([*erased, *replaced]):
            ends = it.kind == "erasure" or "withdraws" in it.payload
            harmless = ends and b"hunter2" not in (it.body or b"")
            expect_that("A new, clear emission", harmless, "one that only takes back", it)


@case("GRP-9")
@Outsider.plays
async def seals_only_as_a_member_with_the_key(party: Outsider) -> None:
    """A claim is refused before admission, without the best list's epoch, and after removal."""
    group, node, trying = party.group, party.node, party.stage.context.trying
    await party.follow()
    await party.publish()
    with trying("it has the epoch, and is not yet listed"):
        await party.expect_no_key()
    await node.store(group.listing(node.id))
    await party.expect_sealing(group.epoch)

    group.epoch = new_epoch()
    await node.store(group.listing())
    with trying("it has only an earlier epoch"):
        await party.expect_no_key()
    await node.store(group.keys(group.keeper, await party.seal(), group.epoch, new_epoch()))
    await party.expect_sealing(group.epoch)

    await node.store(group.remove(node.id))
    await party.publish()
    with trying("it is a leaver, and has the epoch"):
        await party.expect_no_key()
        await party.expect_state("removed")


@case("GRP-9")
@Member.plays
async def seals_only_under_a_current_list(party: Member) -> None:
    """Between a removal and the list that marks it, nothing is sealed."""
    await party.node.store(party.group.remove(party.ann.node))
    await party.expect_no_key()
    await party.expect_state("member")
    await party.publish()
    await party.expect_sealing(party.group.epoch)


@case("GRP-10")
@Outsider.plays
async def opens_in_any_order(party: Outsider) -> None:
    """An emission opens if it came before the group, before its key, or before its body."""
    group, node, later = party.group, party.node, new_epoch()
    await node.store(*group.claim(party.ann, 1))
    await party.join()
    await expect_beliefs(party.stage, agreed(1))
    early, slow = group.claim(party.ann, 2, inner=BELOW, epoch=later), group.claim(party.bob, 1)
    await node.store(*early, *(it.bodiless() for it in slow))
    await party.expect_verdicts(("a claim with no key", early.proposal, NOT_LIVE))
    await node.restart("kill")
    await node.store(group.keys(group.keeper, await party.seal(), later))
    await party.expect_verdicts(("a claim whose key came later", early.proposal, WITNESSED))
    await node.store(*slow)
    await party.expect_verdicts(("a claim whose bodies came later", slow.proposal, WITNESSED))
    await expect_beliefs(party.stage, agreed(1), agreed(2, area=BELOW))


@case("GRP-10")
@Member.plays
async def carries_by_the_envelope(party: Member) -> None:
    """An opened emission travels as it came, in the group area, and has its envelope's standing."""
    group, stage = party.group, party.stage
    said = group.claim(party.ann)
    await (await stage.session("writer", [], [group.area])).store(*said)
    await expect_beliefs(stage, agreed(1))
    both = [*said, *await party.node.claim(statement(1), area=NAME)]
    await party.node.expect_holding(*said)
    await party.node.store(clear := party.bob.sample(area=NAME))

    inside = await stage.session("inner", [NAME, f"{NAME}.*"])
    await inside.expect_given(clear)
    expect_absent("What a reader of the inner areas was told", inside.revealed, both)
    expect("What it gets by asking", await inside.fetch(*ids(both)), [None] * len(both))
    await (await stage.session("outer", [group.area])).expect_given(*both)
    await party.node.store(party.ann.revoked())
    await party.expect_verdicts(("a claim under a revoked key", said.proposal, NOT_LIVE))


@case("GRP-11 GRP-10")
@Outsider.plays
async def sealed_vectors(party: Outsider) -> None:
    """The sealed vectors open or stay unopened as listed, among them bodies in other envelopes."""
    listed, node, judge = vectors("groups")["sealed"], party.node, Author()
    group = await party.follow_vector(listed)
    group.epoch, second = (bytes.fromhex(it["key"]) for it in vectors("groups")["epochs"])
    await node.store(group.keys(judge, await party.seal(), group.epoch, second))
    await node.store(*map(item, listed["opened"] + listed["unopened"]))
    verdicts = await node.verdicts()
    proposals = [item(it) for it in listed["opened"] if it["inner"]["kind"] == "proposal"]
    expect_among("The live proposals", verdicts, proposals)
    for vector in listed["unopened"]:
        expect(f"The verdict on: {vector['name']}", verdicts.get(item(vector).id), NOT_LIVE)
    expect("The number of live proposals", len(verdicts), len(proposals))
    await node.expect_holding(*map(item, listed["unopened"]))


@case("GRP-11")
@Member.plays
async def copied_body_stays_unopened(party: Member) -> None:
    """A member cannot pass off another's sealed body as its own, nor move one of its own."""
    group, ann = party.group, party.ann
    await party.node.store(seen := group.observe(ann))
    content = {"statement": statement(1), "evidence": hex_ids([seen])}
    salt, sealed, place = group.sealing(ann, f"{NAME} proposal ".encode() + encode(content))

    def signed(author: Author, **changes: object) -> Emission:
        return author.emit(groups.SEALED, salt + encode(sealed), after=None, **(place | changes))

    copies = {
        "a copy by another node": signed(party.bob),
        "a copy for another actor": signed(ann, actor="spy"),
        "a copy in another stream": signed(ann, stream=os.urandom(16)),
        "a copy at another seq": signed(ann, seq=2, prev=seen.id),
        "a copy in the inner area": signed(ann, area=NAME),
    }
    await party.node.store(*copies.values(), original := signed(ann))
    await party.expect_verdicts(
        ("the original", original, WITNESSED),
        *((name, it, NOT_LIVE) for name, it in copies.items()),
    )


@case("GRP-11")
@Member.plays
async def control_is_never_sealed(party: Member) -> None:
    """A sealed erasure, list or removal does nothing, and counts as unopened where it is cited."""
    group, ann, keeper = party.group, party.ann, party.group.keeper
    said = group.claim(ann, inner=BELOW)
    contents = {
        "erasure": (ann, {"targets": hex_ids(said)}),
        "card": (ann, ann.card_content()),
        groups.LIST: (keeper, group.list_content(Author().node)),
        groups.REMOVAL: (keeper, {"node": ann.node.hex(), "heads": []}),
        groups.SEALED: (ann, said.proposal.content),
    }
    barred = {kind: group.seal(by, kind, it, inner=BELOW) for kind, (by, it) in contents.items()}
    # Evidence that had been opened would be missing, since it is of another inner area.
    gauges = {kind: group.propose(party.bob, 0, it) for kind, it in barred.items()}
    await party.node.store(*said, *barred.values(), *gauges.values())
    await party.expect_members(ann, party.bob)
    await expect_beliefs(party.stage, agreed(1, area=BELOW))
    await party.expect_verdicts(
        *((f"a proposal that cites a sealed {kind}", it, VOID) for kind, it in gauges.items())
    )


@case("GRP-12")
@Member.plays
async def withdraws_by_the_envelope(party: Member) -> None:
    """A withdrawal in the group area applies, open or not. One in an inner area does not."""
    group, ann = party.group, party.ann
    claims = [group.claim(ann, it) for it in range(5)]
    clear = ann.claim(statement(5), area=NAME)
    await party.node.trust(ann.node)
    await party.node.store(group.retract(ann, *claims[0], epoch=new_epoch()))
    await party.node.store(*(it for claim in (*claims, clear) for it in claim))
    await party.node.store(
        group.retract(ann, *claims[1], inner=BELOW),
        ann.retract(*claims[2], area=group.area),
        ann.retract(*claims[3], area=NAME),
        group.retract(party.bob, *claims[4]),
        group.retract(ann, *clear),
    )
    await party.expect_verdicts(
        ("a claim that an unopened emission withdraws", claims[0].proposal, NOT_LIVE),
        ("a claim withdrawn from another inner area", claims[1].proposal, NOT_LIVE),
        ("a claim withdrawn in the clear, in the group area", claims[2].proposal, NOT_LIVE),
        ("a claim that a retraction in its inner area names", claims[3].proposal, WITNESSED),
        ("a claim that another member's retraction names", claims[4].proposal, WITNESSED),
        ("a clear claim that a sealed retraction names", clear.proposal, WITNESSED),
    )


@case("GRP-12")
@Member.plays
async def erases_by_the_envelope(party: Member) -> None:
    """An erasure in the group area ends a claim, open or not. One in an inner area does not."""
    group, ann, node, later = party.group, party.ann, party.node, new_epoch()
    opened, unopened = group.claim(ann, 1), group.claim(ann, 2, epoch=later)
    await node.store(*opened, *unopened, *(spared := group.claim(ann, 3)))
    await party.expect_verdicts(("a claim before its erasure", opened.proposal, WITNESSED))
    await node.store(ann.erase(*opened, *unopened, area=group.area), ann.erase(*spared, area=NAME))
    await node.store(group.keys(group.keeper, await party.seal(), later))
    await expect_beliefs(party.stage, agreed(3))
    await node.expect_holding(*spared, *(it.bodiless() for it in (*opened, *unopened)))


@case("GRP-13")
@Member.plays
async def evidence_has_to_be_sealed_alike(party: Member) -> None:
    """Evidence is held only if it and the proposal are sealed in one group, and agree in area."""
    group, ann, node, other = party.group, party.ann, party.node, KeptGroup(Author(), "other")
    await party.join(other)
    await node.trust(ann.node)
    later, soon = new_epoch(), now() + HOUR
    sealed, unopened = group.observe(ann), group.observe(ann, epoch=later)
    elsewhere = group.observe(ann, inner=BELOW, epoch=later)
    erased = group.observe(ann, inner=BELOW)
    malformed = group.seal(ann, "observation", b"bytes", inner=BELOW)
    withdrawn, slow = (group.observe(ann, inner=BELOW) for _ in range(2))
    stolen = group.observe(thief := Author(), inner=BELOW)
    cited = {
        "sealed evidence": (sealed, WITNESSED),
        "clear evidence in the inner area": (ann.observe(statement(1), area=NAME), MISSING),
        "clear evidence in the group area": (ann.observe(statement(1), area=group.area), MISSING),
        "evidence of another inner area": (group.observe(ann, inner=BELOW), MISSING),
        "evidence of another group": (other.observe(ann), MISSING),
        "unopened evidence of another group": (other.observe(ann, epoch=new_epoch()), MISSING),
        "evidence that expires": (group.observe(ann, expires=soon), MISSING),
        "open evidence of another inner area, whose content is no map": (malformed, MISSING),
        "unopened evidence": (unopened, VOID),
        "unopened evidence of another inner area": (elsewhere, VOID),
        "erased evidence of another inner area": (erased, VOID),
        "withdrawn evidence of another inner area": (withdrawn, MISSING),
        "evidence of another inner area that has no standing": (stolen, MISSING),
        "evidence of another inner area that has no body": (slow.bodiless(), VOID),
        "evidence of an unknown kind": (group.seal(ann, UNKNOWN_KIND, {}), VOID),
        "that, of another inner area": (group.seal(ann, UNKNOWN_KIND, {}, inner=BELOW), MISSING),
        "unopened evidence that expires": (group.observe(ann, epoch=later, expires=soon), MISSING),
    }
    proposals = {it: group.propose(party.bob, 1, it) for it, _ in cited.values()}
    clear = ann.propose(statement(1), sealed, area=NAME)
    beside = ann.propose(statement(1), unopened, area=group.area)
    namesake = ann.emit(groups.SEALED, {}, area="ops")
    ordinary = ann.propose(statement(1), namesake, area="ops")
    await node.store(*proposals.values(), clear, beside, namesake, ordinary, *proposals)
    await node.store(
        ann.erase(erased, area=group.area), group.retract(ann, withdrawn), thief.revoked()
    )
    await party.expect_verdicts(
        *((f"a proposal with {name}", proposals[it], rule) for name, (it, rule) in cited.items()),
        ("a clear proposal with sealed evidence", clear, MISSING),
        ("a clear proposal in the group area with unopened evidence", beside, MISSING),
        ("a proposal whose evidence has the kind `sealed` outside any group", ordinary, VOID),
    )
    await node.store(group.keys(group.keeper, await party.seal(), later))
    await party.expect_verdicts(
        ("a proposal whose evidence has opened", proposals[unopened], WITNESSED),
        ("one whose evidence has opened in another inner area", proposals[elsewhere], MISSING),
    )


@case("GRP-13")
@Outsider.plays
async def evidence_in_a_group_not_followed(party: Outsider) -> None:
    """Sealed evidence is not held for a clear proposal in any group area, and is in others."""
    ann, area = party.ann, party.group.area
    await party.node.trust(ann.node)
    lookalikes = ["group", "group.team", area[:-1], f"{area}0", f"{area}.db", f"x{area}"]
    rows = []
    for where, rule in [(area, MISSING), *((it, VOID) for it in lookalikes)]:
        evidence = party.group.observe(ann, area=where, after=None)
        rows.append((evidence, ann.propose(statement(1), evidence, area=where), rule))
    clear = ann.claim(statement(1), area=area)
    await party.node.store(*clear, *(it for row in rows for it in row[:2]))
    await party.expect_verdicts(
        ("a clear claim in the group area", clear.proposal, WITNESSED),
        *((f"a proposal with sealed evidence in {it.area}", it, rule) for _, it, rule in rows),
    )


@case("GRP-11 GRP-10")
@Member.plays
async def no_group_speaks_for_another(party: Member) -> None:
    """An emission of one followed group does not open into the areas of another."""
    group, ann, other = party.group, party.ann, KeptGroup(party.group.keeper, f"{NAME}s")
    await party.join(other)
    strays = [
        group.claim(ann, 2, inner=other.name),
        group.claim(ann, 2, inner=f"{other.name}.{NAME}"),
        other.claim(ann, 2, inner=NAME),
        *(group.claim(ann, 2, inner=it) for it in (f"local.{NAME}", f"{NAME}.", f"{NAME}.*")),
    ]
    claims = [*strays, group.claim(ann, 1), other.claim(ann, 3)]
    await party.node.store(*(it for claim in claims for it in claim))
    await expect_beliefs(party.stage, agreed(1), agreed(3, area=other.name))


@case("GRP-10 GRP-8", stays_up=True)
@Member.plays
async def any_content_is_sealed_and_opened(party: Member) -> None:
    """Spaces, line ends, any script and 47,000 bytes pass through a seal, in both directions."""
    values = [" a  b ", "a\nb\r\n", "é\u2028\U0001f511", [32, 10, -1, 0.5, None], "x" * 47_000]
    areas = [f"{NAME}.{at}.deep_er-area" for at in range(len(values))]
    rows = list(zip(values, areas, strict=True))
    for value, area in rows:
        await party.node.store(*party.group.claim(party.ann, value, inner=area))
    await expect_beliefs(party.stage, *(agreed(value, area=area) for value, area in rows))
    for value, area in rows:
        await party.expect_sealing(party.group.epoch, value, area)


@case("GRP-8 GRP-9 EM-17")
@Member.plays
async def sealed_streams_stay_whole(party: Member) -> None:
    """Any actor's claims open and leave no gap, around a refusal, an erasure and a rotation."""
    group, node, first = party.group, party.node, party.group.epoch
    erased = await node.claim(statement(1), area=NAME, actor="alice")
    await node.store(group.remove(party.ann.node))
    await party.expect_no_key()
    # An erasure is in the clear, and so needs no key.
    await node.do("erase", ids=hex_ids(erased))
    await party.publish()
    await node.claim(statement(2), area=BELOW, actor="bob")
    await node.do("rotate")
    await node.claim(statement(3), area=NAME, actor="alice")
    await expect_beliefs(party.stage, agreed(3), agreed(2, area=BELOW))
    own = [it for it in (await node.held()).values() if (it.node, it.area) == (node.id, group.area)]
    expect_chained(own)
    for it in own:
        if it.kind == groups.SEALED and it.body:
            expect_that(
                "A sealed emission", groups.unseal(it, NAME, [first, group.epoch]), "to open", it
            )


@case("GRP-8 GRP-9")
@Outsider.plays
async def replaces_clear_and_sealed_at_once(party: Outsider) -> None:
    """One claim ends a clear one and a sealed one, and a claim that is refused writes no text."""
    node = party.node
    clear, _ = [await node.claim(statement(it), area=BELOW) for it in (1, 2)]
    await party.follow()
    said, withdraws = statement("hunter2"), hex_ids(clear)
    reply = await node.attempt(
        "claim", area=BELOW, actor="owner", statement=said, withdraws=withdraws
    )
    expect("The reply to `claim`", reply.get("error", reply), "no-key")
    await node.store(party.group.listing(node.id))
    await party.publish()
    sealed = await node.claim(statement(3), area=BELOW)
    await node.claim(statement(2), area=BELOW, replaces=[*sealed, *clear])
    await expect_beliefs(party.stage, agreed(2, area=BELOW))
    leaks = [it for it in (await node.held()).values() if b"hunter2" in (it.body or b"")]
    expect("What has the text of the refused claim", leaks, [])


@case("GRP-12")
@Member.plays
async def withdrawal_needs_only_its_envelope(party: Member) -> None:
    """A sealed withdrawal counts with no body or a bad one, while it has standing and lasts."""
    group, ann, node, thief = party.group, party.ann, party.node, party.ann.successor()
    claims = [group.claim(ann, it) for it in range(5)]
    await node.store(*(it for claim in claims for it in claim))
    await party.expect_verdicts(*(("a claim", it.proposal, WITNESSED) for it in claims))
    await node.store(
        group.retract(ann, *claims[0]).bodiless(),
        ann.emit(groups.SEALED, {}, area=group.area, withdraws=ids(claims[1])),
        group.retract(ann, *claims[2], inner="elsewhere"),
        group.retract(thief, *claims[3]),
        group.seal(ann, UNKNOWN_KIND, {}, withdraws=ids(claims[4]), expires=now() + HOUR),
    )
    await party.expect_verdicts(
        *(("a withdrawn claim", it.proposal, NOT_LIVE) for it in claims[:4])
    )
    await node.store(thief.revoked())
    await expect_beliefs(party.stage, tied(3, 4))
