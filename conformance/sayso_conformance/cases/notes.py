"""notes.md: challenges and citations change nothing that is believed."""

from ..harness.case import Section
from ..harness.checks import expect
from ..harness.stage import Stage
from ..model.fold import Belief
from ..spec import vectors
from ..wire.author import AREA, Author, Claim, hex_ids, observation_of, statement
from ..wire.cbor import Map, encode
from ..wire.emission import Emission
from .outlook import STRANGER, WITNESSED, expect_digest, trusted

case = Section("notes", "beliefs")


def note(text: str) -> Map:
    return statement(text, "notes", "note", many=True)


def claim_of(author: Author, content: Map) -> Claim:
    observation = author.emit("observation", content)
    return Claim(observation, author.propose(content["statement"], observation))


def challenge(author: Author, text: str, *targets: Emission) -> Claim:
    return claim_of(author, observation_of(note(text)) | {"challenges": hex_ids(targets)})


async def expect_notes(stage: Stage, *texts: str) -> None:
    in_order = sorted(texts, key=encode)
    await expect_digest(
        stage, *(Belief(AREA, "notes", "note", "believed", text, []) for text in in_order)
    )


@case("NOTE-1")
async def fields_change_no_verdict(stage: Stage) -> None:
    """A note is judged and believed as ever, whether its two fields are sound or malformed."""
    author, stranger = await trusted(stage), Author()
    listed = vectors("notes")["annotations"]
    contents = {it["name"]: it["content"] for it in listed["valid"] + listed["invalid"]}
    claims = [
        (name, claim_of(who, content), verdict)
        for name, content in contents.items()
        for who, verdict in [(author, WITNESSED), (stranger, STRANGER)]
    ]
    await stage.node.store(*(emission for _, claim, _ in claims for emission in claim))
    verdicts = await stage.node.verdicts()
    for name, claim, verdict in claims:
        expect(f"The verdict on a note ({name})", verdicts.get(claim.proposal.id), verdict)
    await expect_notes(stage, *(it["statement"]["value"] for it in contents.values()))


@case("NOTE-1")
async def challenge_withdraws_nothing(stage: Stage) -> None:
    """Both notes stay believed, whichever came first, and whoever made the challenge."""
    author, heavier = await trusted(stage), await trusted(stage, 5)
    claims: list[Claim] = []
    for who, challenger in [("a heavier voice", heavier), ("its author", author)]:
        for when in ("before", "with", "after"):
            old = author.claim(note(f"challenged by {who}, {when} it"))
            new = challenge(challenger, f"the challenge by {who}, {when} it", *old)
            packets = {
                "before": [[*new], [*old]],
                "with": [[*old, *new]],
                "after": [[*old], [*new]],
            }
            for packet in packets[when]:
                await stage.node.store(*packet)
                # A node may put off judging until it is asked, which would hide the order.
                await stage.node.verdicts()
            claims += [old, new]
    expected = {it.proposal.id: WITNESSED for it in claims}
    expect("The verdicts", await stage.node.verdicts(), expected)
    await expect_notes(stage, *(it.proposal["statement"]["value"] for it in claims))


@case("NOTE-1")
async def challenge_may_name_anything(stage: Stage) -> None:
    """A note is believed though it challenges what is no note, is not live, or is not held."""
    author = await trusted(stage)
    erased, withdrawn = author.claim(note("erased")), author.claim(note("withdrawn"))
    targets = [
        *(author.erase(*erased), erased.proposal, author.retract(*withdrawn), withdrawn.proposal),
        *(author.sample(), author.sample().bodiless(), author.emit("observation", b"")),
        *(author.observe(note("elsewhere"), area="elsewhere"), author.observe(note("new"))),
    ]
    await stage.node.store(*targets, *challenge(author, "new", *targets, author.sample()))
    await expect_notes(stage, "new")
