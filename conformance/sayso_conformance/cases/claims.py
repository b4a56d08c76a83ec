"""claims.md: statements, withdrawal and liveness."""

import os

from ..harness.case import Section
from ..harness.checks import expect
from ..harness.display import show
from ..harness.stage import Stage
from ..wire.author import (
    ABSENT,
    UNKNOWN_KIND,
    hex_ids,
    ids,
    observation_of,
    present,
    statement,
)
from ..wire.cbor import MAX_DEPTH, Map, Raw, encode, nested
from ..wire.emission import HOUR, Emission, now
from .emissions import expect_sound
from .outlook import (
    CONCLUDED,
    MISSING,
    NOT_LIVE,
    VOID,
    WITNESSED,
    believed,
    contested,
    expect_beliefs,
    expect_verdict,
    says,
    trusted,
)

case = Section("claims", "beliefs")


@case("CLAIM-1", profile="format", stays_up=True)
async def claim_is_written(stage: Stage) -> None:
    """A claim is a sound observation, and a sound proposal of the same statement that cites it."""
    said = statement({"a": [None, True]}, "\U0001f600" * 512, "p" * 128, many=True, until=2**50)
    said["from"] = -1
    claim = await stage.node.claim(said, area="ops.db", actor="zo\u00eb")
    for kind, emission in claim._asdict().items():
        expect_sound(emission)
        fields = [emission.kind, emission.node, emission.area, emission.payload["actor"]]
        expect("The envelope", fields, [kind, stage.node.id, "ops.db", "zo\u00eb"])
        expect(f"Whether the {kind} meets its schema", emission.is_well_formed, True)
        expect(f"The {kind}'s statement", encode(emission["statement"]), encode(said))
    expect("The evidence", claim.proposal["evidence"], hex_ids([claim.observation]))


@case("CLAIM-1", profile="format")
async def replacement_is_written(stage: Stage) -> None:
    """A proposal withdraws the ids that it was asked to, and by default none."""
    first, second = await stage.node.claim(statement(1)), await stage.node.claim(statement(2))
    third = await stage.node.claim(statement(3), replaces=first)
    expect("What a plain claim withdraws", second.proposal.payload.get("withdraws"), None)
    expect(
        "What a replacement withdraws",
        sorted(third.proposal.payload.get("withdraws", [])),
        sorted(ids(first)),
    )


@case("CLAIM-2")
async def values_differ_by_type(stage: Stage) -> None:
    """1, "1", true and their like are all different values."""
    author = await trusted(stage)
    maps = [{"a": 1}, {"a": True}, {"__proto__": 1}, {"__proto__": 2}]
    values = [0, 1, "", "1", [1], [True], *maps, False, True, None, 1.5]
    await stage.node.store(*(it for value in values for it in author.claim(statement(value))))
    await expect_beliefs(stage, contested(*values))


@case("CLAIM-2")
async def texts_are_not_folded(stage: Stage) -> None:
    """Subjects and values that differ in case, spacing or normal form stay apart."""
    author = await trusted(stage)
    texts = ["E", "e", "e ", "e\0", "e\u0301", "\u00e9", "\ufeffe"]
    for text in texts:
        await says(stage, author, 1, subject=text)
        await says(stage, author, text, subject="A")
    dissent = ["E", "e", "e\0", "e ", "\u00e9", "e\u0301", "\ufeffe"]
    subjects = [believed(1, subject=text) for text in sorted(texts)]
    await expect_beliefs(stage, contested(*dissent, subject="A"), *subjects)


@case("CLAIM-2 POL-11")
async def agreement_is_exact(stage: Stage) -> None:
    """An observation witnesses a proposal only if subject, predicate and value are all equal."""
    author = await trusted(stage)
    for said, verdict in [
        (statement(1, many=True, until=2**50), WITNESSED),
        (statement(True), CONCLUDED),
        (statement("1"), CONCLUDED),
        (statement(1, "DB"), CONCLUDED),
        (statement(1, "db", "Port"), CONCLUDED),
    ]:
        observation = author.observe(said)
        proposal = author.propose(statement(1), observation)
        await stage.node.store(observation, proposal)
        await expect_verdict(stage, proposal, verdict)


@case("CLAIM-3 CLAIM-6")
async def retraction(stage: Stage) -> None:
    """A retraction by any actor or key of the node takes back just what it names."""
    author = await trusted(stage)
    claim, _ = await says(stage, author, 1), await says(stage, author, 2)
    await expect_beliefs(stage, contested(1, 2))
    await stage.node.store(author.successor().retract(claim.proposal, actor="bob"))
    await expect_verdict(stage, claim.proposal, NOT_LIVE)
    await expect_beliefs(stage, 2)


@case("CLAIM-3")
async def withdrawal_ahead_of_target(stage: Stage) -> None:
    """A withdrawal waits, across a restart, for a target that has not yet come."""
    author = await trusted(stage)
    old = author.claim(statement(1))
    await says(stage, author, 2, replaces=old)
    await stage.node.restart()
    await stage.node.store(*old)
    await expect_beliefs(stage, 2)


@case("CLAIM-3")
async def own_replacement(stage: Stage) -> None:
    """The node's own replacement takes the place of what it withdraws."""
    old = await stage.node.claim(statement(1), actor="ann")
    await expect_beliefs(stage, 1)
    await stage.node.claim(statement(2), actor="bob", replaces=old)
    await expect_beliefs(stage, 2)


@case("CLAIM-4")
async def any_emission_withdraws(stage: Stage) -> None:
    """The envelope alone withdraws, whatever its kind, time, body or verdict."""
    author = await trusted(stage)
    await stage.node.block(author.node, actor="blocked")
    await says(stage, author, "kept")
    unheld = {"statement": statement(0), "evidence": ["00" * 32]}
    ways: dict[str, tuple[str, object, Map]] = {
        "an unknown kind": (UNKNOWN_KIND, {}, {}),
        "an observation": ("observation", observation_of(statement(0)), {}),
        "dated before its target": ("retraction", {}, {"time": 0}),
        "future-dated": ("retraction", {}, {"time": now() + 24 * HOUR}),
        "a malformed body": ("retraction", b"\xff", {}),
        "a deferred proposal": ("proposal", unheld, {}),
        "a rejected proposal": ("proposal", unheld, {"actor": "blocked"}),
        "no body": ("retraction", {}, {}),
        "an erasure": ("erasure", {"targets": ["00" * 32]}, {}),
        "an adjudication": ("adjudication", {}, {}),
    }
    for variant, (kind, content, fields) in ways.items():
        with stage.context.trying(variant):
            claim = await says(stage, author, variant)
            emission = author.emit(kind, content, withdraws=ids(claim), **fields)
            await stage.node.store(emission.bodiless() if variant == "no body" else emission)
            await expect_beliefs(stage, "kept")


@case("CLAIM-4")
async def nothing_is_revived(stage: Stage) -> None:
    """Retracting or erasing a replacement does not bring back what it replaced."""
    author = await trusted(stage)
    for take_back in (author.retract, author.erase):
        replacement = await says(stage, author, 2, replaces=await says(stage, author, 1))
        await expect_beliefs(stage, 2)
        await stage.node.store(take_back(*replacement))
        await expect_beliefs(stage)


@case("CLAIM-5")
async def withdrawals_that_do_not_apply(stage: Stage) -> None:
    """Nothing is withdrawn by another node, from another area, or by an emission that expires."""
    author, heavier = await trusted(stage), await trusted(stage, 9)
    claim = author.claim(statement(1))

    def attempts() -> list[Emission]:
        return [
            heavier.retract(*claim),
            author.retract(*claim, area="elsewhere"),
            author.emit(UNKNOWN_KIND, {}, withdraws=ids(claim), expires=now() + HOUR),
        ]

    await stage.node.store(*attempts(), *claim)
    await stage.node.store(*attempts())
    await expect_beliefs(stage, 1)
    await stage.node.store(author.retract(*claim))
    await expect_beliefs(stage)


@case("CLAIM-3 REV-5 REV-6 POL-13")
async def thiefs_withdrawal_is_undone(stage: Stage) -> None:
    """A replacement that loses its standing neither is believed nor withdraws anything."""
    author = await trusted(stage)
    genuine = await says(stage, author, 1)
    await says(stage, author, 666, replaces=genuine)
    await expect_beliefs(stage, 666)
    await stage.node.store(author.revoked(genuine.proposal))
    await expect_beliefs(stage, 1)


@case("CLAIM-6 REV-5")
async def no_standing_no_support(stage: Stage) -> None:
    """An observation without standing is no witness, though its proposal has standing."""
    author = await trusted(stage)
    observation = author.observe(statement(1))
    proposal = author.successor().propose(statement(1), observation)
    await stage.node.store(observation, proposal)
    await expect_beliefs(stage, 1)
    await stage.node.store(author.revoked())
    await expect_verdict(stage, proposal, VOID)
    await expect_beliefs(stage)


@case("CLAIM-6 ERA-1")
async def erased_or_withdrawn_is_not_live(stage: Stage) -> None:
    """A belief goes when either half of its claim is erased or withdrawn."""
    author = await trusted(stage)
    for take_back in (author.erase, author.retract):
        for half, verdict in [(0, VOID), (1, NOT_LIVE)]:
            claim = await says(stage, author, "hunter2")
            await expect_beliefs(stage, "hunter2")
            await stage.node.store(take_back(claim[half]))
            await expect_verdict(stage, claim.proposal, verdict)
            await expect_beliefs(stage)


@case("CLAIM-6 ERA-7 POL-13")
async def thiefs_erasure_is_undone(stage: Stage) -> None:
    """A claim is live again once its erasure loses standing, and its bodies are at hand."""
    author = await trusted(stage)
    claim = await says(stage, author, 1)
    await stage.node.store(author.erase(*claim))
    await expect_beliefs(stage)
    await stage.node.store(author.revoked(claim.proposal))
    await stage.node.unpack(*claim)
    await expect_beliefs(stage, 1)


@case("CLAIM-6 POL-13 EM-12")
async def live_once_the_body_comes(stage: Stage) -> None:
    """Neither half of a claim counts without its body."""
    observation, proposal = (await trusted(stage)).claim(statement(1))
    await stage.node.store(observation.bodiless(), proposal.bodiless())
    await expect_verdict(stage, proposal, NOT_LIVE)
    await stage.node.store(proposal)
    await expect_verdict(stage, proposal, VOID)
    await stage.node.store(observation)
    await expect_beliefs(stage, 1)


@case("CLAIM-6")
async def malformed_proposals(stage: Stage) -> None:
    """A proposal is not live if it breaks its schema or the encoding, or is deeper than 16."""
    author = await trusted(stage)
    observation = author.observe(statement(1, "other"))
    cited = hex_ids([observation])
    await stage.node.store(observation)
    for variant, (said, evidence) in {
        "no evidence": (statement(1), []),
        "65 ids": (statement(1), cited * 65),
        "upper-case hex": (statement(1), [*cited, "AB" * 32]),
        "no value": (present(statement(ABSENT)), cited),
        "an empty subject": (statement(1, ""), cited),
        "a subject of 513 code points": (statement(1, "x" * 513), cited),
        "an empty predicate": (statement(1, predicate=""), cited),
        "a predicate of 129 code points": (statement(1, predicate="x" * 129), cited),
        "`from` is null": (statement(1) | {"from": None}, cited),
        "a byte string in an unknown field": (statement(1, x={"y": b""}), cited),
        "`many` is 1": (statement(1, many=1), cited),
        "`until` is a float": (statement(1, until=2.0**53), cited),
        "a byte string": (statement([b"x"]), cited),
        "a whole float": (statement(Raw.hex("f93c00")), cited),
        "depth 17": (statement(nested(MAX_DEPTH - 1)), cited),
    }.items():
        with stage.context.trying(variant):
            await stage.node.store(
                author.emit("proposal", {"statement": said, "evidence": evidence})
            )
            expect("The verdicts", await stage.node.verdicts(), {})
    subject, value = "\U0001f600" * 512, nested(MAX_DEPTH - 2)
    await stage.node.store(author.propose(statement(value, subject), *[observation] * 64))
    await expect_beliefs(stage, believed(value, subject=subject))


@case("CLAIM-6")
async def malformed_observations(stage: Stage) -> None:
    """An observation that breaks its schema is no witness, and no ground for a conclusion."""
    author = await trusted(stage)
    wrong: Map = {
        "confidence": [101, 0.5, -1, True, ABSENT],
        "method": [ABSENT, "", "x" * 65],
        "source": ["", None, "x" * 1_025],
    }
    changes = [{field: it} for field, values in wrong.items() for it in values]
    observations = [
        author.emit("observation", present(observation_of(statement(1)) | it)) for it in changes
    ]
    proposals = [author.propose(statement(1), it) for it in observations]
    await stage.node.store(*observations, *proposals)
    verdicts = await stage.node.verdicts()
    for observation, proposal in zip(observations, proposals, strict=True):
        expect("The verdict by " + show(observation), verdicts.get(proposal.id), VOID)
    await says(stage, author, 2)
    await expect_beliefs(stage, 2)


@case("CLAIM-6 POL-8 POL-9 VER-1")
async def claims_at_their_limits(stage: Stage) -> None:
    """A claim is live with each field at its limit, and the last of 64 ids is evidence like any."""
    author, wide = await trusted(stage), "\U0001f600"
    said = statement(1, predicate=wide * 128, x=None, until=2**53 - 1) | {"from": 1 - 2**53}
    changes: list[Map] = [
        {"confidence": 0, "method": wide * 64},
        {"confidence": 100, "source": wide * 1_024},
        {"evidence": ["00" * 32], "__proto__": {"source": 0}},
    ]
    seen = [author.emit("observation", observation_of(said) | it) for it in changes]
    others = [author.observe(statement(number, "other")) for number in range(63)]
    expected = {author.propose(said, *others, it): WITNESSED for it in seen}
    expected[author.propose(said, seen[0], *others[1:], author.sample())] = MISSING
    await stage.node.store(*seen, *others, *expected)
    verdicts = {proposal.id: verdict for proposal, verdict in expected.items()}
    expect("The verdicts", await stage.node.verdicts(), verdicts)


@case("CLAIM-3 CLAIM-5 REV-5")
async def one_withdrawal_is_enough(stage: Stage) -> None:
    """A withdrawal applies, to the last of 256 ids, among earlier and later ones that do not."""
    author, other = await trusted(stage), await trusted(stage)
    thief, claim = author.successor(), await says(stage, author, 1)
    await says(stage, author, "kept")

    def idle() -> list[Emission]:
        return [other.retract(*claim), thief.retract(*claim), author.retract(*claim, area="x")]

    named = [*(os.urandom(32) for _ in range(255)), claim.proposal.id]
    await stage.node.store(*idle(), author.emit("retraction", {}, withdraws=named), *idle())
    await stage.node.store(thief.revoked())
    await expect_beliefs(stage, "kept")


@case("CLAIM-6 ERA-1 REV-9 POL-13")
async def own_acts_show_at_once(stage: Stage) -> None:
    """The node's rotation changes no belief, and its erasure ends one, whichever key signed it."""
    old = await stage.node.claim(statement(1))
    await stage.node.claim(statement(2))
    await expect_beliefs(stage, contested(1, 2))
    await stage.node.do("rotate")
    await expect_beliefs(stage, contested(1, 2))
    await stage.node.do("erase", ids=hex_ids([old.observation]))
    await expect_verdict(stage, old.proposal, VOID)
    await expect_beliefs(stage, 2)
