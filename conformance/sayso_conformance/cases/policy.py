"""claims.md: the baseline policy."""

from collections.abc import Awaitable, Callable
from itertools import combinations, product

from ..harness.case import Section
from ..harness.checks import expect
from ..harness.stage import Stage
from ..wire.author import UNKNOWN_KIND, Author, observation_of, statement
from ..wire.cbor import Map
from ..wire.emission import HOUR, MINUTE, SKEW_MARGIN, Emission, now
from .outlook import (
    ACCEPTED,
    BLOCKED,
    CONCLUDED,
    ECHO,
    FUTURE,
    MISSING,
    REJECTED,
    STRANGER,
    VOID,
    WITNESSED,
    Ledger,
    contested,
    expect_beliefs,
    expect_verdict,
    expect_weight,
    says,
    trusted,
)

case = Section("policy", "beliefs")


@case("POL-4")
async def block_outranks_the_operator(stage: Stage) -> None:
    """A block rejects a proposal that the operator accepted, for as long as the block lasts."""
    author = Author()
    claim = await says(stage, author, 1)
    await stage.node.decide(claim.proposal, "accept")
    await expect_beliefs(stage, 1)
    await stage.node.block(author.node)
    await expect_verdict(stage, claim.proposal, BLOCKED)
    await expect_beliefs(stage)
    await stage.node.untrust(author.node)
    await expect_verdict(stage, claim.proposal, ACCEPTED)


@case("POL-4 POL-5")
async def verdict_given_under_a_block(stage: Stage) -> None:
    """An acceptance that is given during a block does not lift it, and counts once it is lifted."""
    author = Author()
    claim = await says(stage, author, 1)
    await stage.node.block(author.node)
    await stage.node.decide(claim.proposal, "accept")
    await expect_verdict(stage, claim.proposal, BLOCKED)
    await stage.node.untrust(author.node)
    await expect_verdict(stage, claim.proposal, ACCEPTED)


@case("POL-5")
async def latest_manual_verdict(stage: Stage) -> None:
    """The operator's latest verdict stands, through a change of trust and a kill."""
    author = await trusted(stage)
    claim = await says(stage, author, 1)
    for verdict in (REJECTED, ACCEPTED, REJECTED):
        await stage.node.decide(claim.proposal, verdict[0])
        await expect_verdict(stage, claim.proposal, verdict)
    await stage.node.trust(author.node, 5)
    await stage.node.restart("kill")
    await expect_verdict(stage, claim.proposal, REJECTED)
    await expect_beliefs(stage)


@case("POL-5")
async def stranger_accepted_by_hand(stage: Stage) -> None:
    """A stranger who is accepted by hand is one voice of weight 1, whatever else is wrong."""
    stranger = Author()
    await stage.node.claim(statement("ours"))
    for actor in ("ann", "bob"):
        unheld = stranger.observe(statement("theirs"))
        proposal = stranger.propose(statement("theirs"), unheld, actor=actor, time=now() + HOUR)
        await stage.node.store(proposal)
        await stage.node.decide(proposal, "accept")
        await expect_verdict(stage, proposal, ACCEPTED)
    await expect_weight(stage, 1)


@case("POL-5 POL-9")
async def accepted_by_hand_with_a_witness(stage: Stage) -> None:
    """A proposal that is accepted by hand has its witness's support, and lasts only while live."""
    witness, stranger = await trusted(stage, 4), Author()
    await stage.node.claim(statement("ours"))
    observation = witness.observe(statement("theirs"))
    proposal = stranger.propose(statement("theirs"), observation)
    await stage.node.store(observation, proposal)
    await stage.node.decide(proposal, "accept")
    await expect_weight(stage, 4)
    await stage.node.store(stranger.retract(proposal))
    await expect_beliefs(stage, "ours")


@case("POL-6")
async def stranger_is_deferred(stage: Stage) -> None:
    """A stranger's proposal waits, though a trusted voice witnessed it, and is not even dissent."""
    friend, stranger = await trusted(stage), Author()
    observation = friend.observe(statement(2))
    relayed = stranger.propose(statement(2), observation)
    await stage.node.store(observation, relayed)
    await says(stage, friend, 1)
    for proposal in (relayed, (await says(stage, stranger, 3, time=now() + HOUR)).proposal):
        await expect_verdict(stage, proposal, STRANGER)
    await expect_beliefs(stage, 1)


@case("POL-7")
async def future_proposal_is_deferred(stage: Stage) -> None:
    """A proposal that is dated more than five minutes ahead waits; four minutes is in order."""
    author = await trusted(stage)
    await says(stage, author, 1, time=now() + 4 * MINUTE)
    observation = author.observe(statement(2))
    proposal = author.propose(statement(2), observation, time=now() + 8 * MINUTE)
    await stage.node.store(proposal)
    await expect_verdict(stage, proposal, FUTURE)
    await stage.node.store(observation)
    await expect_beliefs(stage, 1)


@case("POL-7 POL-10")
async def future_observation_is_no_witness(stage: Stage) -> None:
    """A proposal whose only agreeing observation is future-dated is an echo."""
    author = await trusted(stage)
    for value, ahead, verdict in [(1, 4, WITNESSED), (2, 8, ECHO)]:
        observation = author.observe(statement(value), time=now() + ahead * MINUTE)
        proposal = author.propose(statement(value), observation)
        await stage.node.store(observation, proposal)
        await expect_verdict(stage, proposal, verdict)
    await expect_beliefs(stage, 1)


@case("POL-8 POL-13")
async def waits_for_all_evidence(stage: Stage) -> None:
    """A proposal waits for the last of its evidence, though it already has a witness."""
    author = await trusted(stage)
    witness, other = author.observe(statement(1)), Author().emit(UNKNOWN_KIND, {})
    proposal = author.propose(statement(1), witness, other)
    for arrival in (proposal, witness):
        await stage.node.store(arrival)
        await expect_verdict(stage, proposal, MISSING)
    await expect_beliefs(stage)
    await stage.node.store(other.bodiless())
    await expect_verdict(stage, proposal, WITNESSED)


@case("POL-8")
async def evidence_in_another_area(stage: Stage) -> None:
    """Evidence in another area is never held, though the node has it."""
    author = await trusted(stage)
    observation = author.observe(statement(1), area="one")
    inside, outside = (author.propose(statement(1), observation, area=it) for it in ("one", "two"))
    await stage.node.store(observation, inside, outside)
    expect("The verdicts", await stage.node.verdicts(), {inside.id: WITNESSED, outside.id: MISSING})


@case("POL-8")
async def evidence_that_expires(stage: Stage) -> None:
    """Evidence that has `expires` is never held, since another node may have forgotten it."""
    author = await trusted(stage)
    witness = author.observe(statement(1))
    await stage.node.store(witness)
    for fields, verdict in [({}, WITNESSED), ({"expires": now() + HOUR}, MISSING)]:
        other = author.emit(UNKNOWN_KIND, {}, **fields)
        await stage.node.store(other, proposal := author.propose(statement(1), witness, other))
        await expect_verdict(stage, proposal, verdict)


@case("POL-9")
async def credit_goes_to_witnesses(stage: Stage) -> None:
    """A proposal weighs what its trusted witnesses do together, and its proposer adds nothing."""
    proposer, blocked = await trusted(stage, 20), Author()
    await stage.node.block(blocked.node)
    observers = [await trusted(stage, 2), await trusted(stage, 3), Author(), blocked]
    evidence = [author.observe(statement("theirs")) for author in observers]
    evidence.append((await trusted(stage, 7)).observe(statement("something else")))
    await stage.node.claim(statement("ours"))
    await stage.node.store(*evidence, proposer.propose(statement("theirs"), *evidence))
    await expect_weight(stage, 5)


@case("POL-9 FOLD-2")
async def repeating_adds_nothing(stage: Stage) -> None:
    """Three trusted nodes that propose what one saw weigh no more than that one."""
    await stage.node.claim(statement("ours"))
    claim = await says(stage, await trusted(stage, 2), "theirs")
    for _ in range(3):
        repeat = (await trusted(stage, 5)).propose(statement("theirs"), claim.observation)
        await stage.node.store(repeat)
        await expect_verdict(stage, repeat, WITNESSED)
    await expect_weight(stage, 2)


@case("POL-10 POL-13")
async def stranger_cannot_be_laundered(stage: Stage) -> None:
    """A trusted proposal of what only a stranger saw is an echo, until that stranger is trusted."""
    friend, stranger = await trusted(stage), Author()
    rumour, unrelated = stranger.observe(statement(1)), friend.observe(statement(2, "other"))
    proposal = friend.propose(statement(1), unrelated, rumour)
    await stage.node.store(rumour, unrelated, proposal)
    await expect_verdict(stage, proposal, ECHO)
    await expect_beliefs(stage)
    await stage.node.trust(stranger.node)
    await expect_beliefs(stage, 1)


@case("POL-10")
async def echo_of_a_proposal(stage: Stage) -> None:
    """Citing a proposal of the same statement is an echo, even when that one is accepted."""
    await stage.node.claim(statement("ours"))
    claim, parrot = await says(stage, await trusted(stage, 2), "theirs"), await trusted(stage, 5)
    void = parrot.emit(UNKNOWN_KIND, {})
    echo = parrot.propose(statement("theirs"), claim.proposal, void)
    await stage.node.store(void, echo)
    await expect_verdict(stage, echo, ECHO)
    await expect_weight(stage, 2)


@case("POL-11")
async def conclusion_is_its_proposers(stage: Stage) -> None:
    """A conclusion from other statements has its proposer's weight, whoever made those."""
    await stage.node.claim(statement("ours"))
    grounds = [
        (await trusted(stage, 9)).observe(statement(1, "x")),
        Author().claim(statement(2, "y"))[1],
    ]
    conclusion = (await trusted(stage, 3)).propose(statement("theirs"), *grounds)
    await stage.node.store(*grounds, conclusion)
    await expect_verdict(stage, conclusion, CONCLUDED)
    await expect_weight(stage, 3)


@case("POL-11 POL-13")
async def conclusion_falls_with_its_evidence(stage: Stage) -> None:
    """A conclusion is deferred when any of its evidence is withdrawn, or was never a claim."""
    author, source = await trusted(stage), Author()
    firm, shaky = source.observe(statement(1, "x")), source.observe(statement(2, "y"))
    conclusion, retraction = author.propose(statement(3), firm, shaky), source.retract(shaky)
    await stage.node.store(firm, shaky, conclusion)
    await expect_beliefs(stage, 3)
    groundless = author.propose(statement(4), firm, retraction)
    await stage.node.store(retraction, groundless)
    expect("The verdicts", await stage.node.verdicts(), {conclusion.id: VOID, groundless.id: VOID})
    await expect_beliefs(stage)


@case("POL-12")
async def observation_alone(stage: Stage) -> None:
    """An observation that no proposal cites is neither a belief, nor dissent, nor support."""
    author, heavy = await trusted(stage), await trusted(stage, 9)
    await stage.node.store(heavy.observe(statement(1)), heavy.observe(statement(3)))
    await expect_beliefs(stage)
    await says(stage, author, 1)
    await says(stage, await trusted(stage), 2)
    await expect_beliefs(stage, contested(1, 2))


@case("POL-13")
async def verdicts_follow_trust(stage: Stage) -> None:
    """A verdict changes as the proposer, or the witness, gains and loses trust."""
    witness, proposer = Author(), Author()
    observation = witness.observe(statement(1))
    proposal = proposer.propose(statement(1), observation)
    await stage.node.store(observation, proposal)
    await expect_verdict(stage, proposal, STRANGER)
    changes: list[tuple[Callable[[bytes], Awaitable[None]], Author, tuple[str, str]]] = [
        (stage.node.trust, proposer, ECHO),
        (stage.node.trust, witness, WITNESSED),
        (stage.node.block, witness, ECHO),
        (stage.node.untrust, proposer, STRANGER),
    ]
    for change, author, verdict in changes:
        await change(author.node)
        await expect_verdict(stage, proposal, verdict)
        await expect_beliefs(stage, *[1] * (verdict == WITNESSED))


@case("POL-13 POL-7", slow=True)
async def verdicts_follow_the_clock(stage: Stage) -> None:
    """A future-dated proposal, and a future-dated witness, count when their time has come."""
    author = await trusted(stage)
    for deadline in stage.deadlines():
        seen, early = (
            author.observe(statement(1)),
            author.observe(statement(1), time=deadline + SKEW_MARGIN),
        )
        proposals = [
            author.propose(statement(1), seen, time=deadline + SKEW_MARGIN),
            author.propose(statement(1), early),
        ]
        await stage.node.store(seen, early, *proposals)
        before = await stage.node.verdicts()
        if now() < deadline:
            break
    expect("The verdicts beforehand", [before.get(it.id) for it in proposals], [FUTURE, ECHO])
    await stage.pass_moment(deadline)
    after = await stage.node.verdicts()
    expect("The verdicts afterwards", [after.get(it.id) for it in proposals], [WITNESSED] * 2)
    await expect_beliefs(stage, 1)


async def cast(ledger: Ledger) -> dict[str, Author]:
    authors = {name: Author() for name in ("trusted", "stranger", "blocked")}
    await ledger.trust(authors["trusted"], 2)
    await ledger.trust(authors["blocked"], None)
    return authors


def every_sort_of_evidence(
    authors: dict[str, Author], said: Map
) -> tuple[list[Emission], list[Emission]]:
    """What a proposal of `said` might cite, and what the node is to be given of it."""
    author, other = authors["trusted"], statement(0, "other")
    thief, unheld = author.successor(), author.observe(said)
    cited, acts = [author.emit(UNKNOWN_KIND, {}, expires=now() + HOUR)], [thief.revoked()]
    for each in (said, other):
        withdrawn, erased = author.observe(each), author.observe(each)
        both = observation_of(each) | {"evidence": [unheld.id.hex()]}
        acts += [author.retract(withdrawn), author.erase(erased)]
        cited += [
            *(it.observe(each) for it in [*authors.values(), thief]),
            *(withdrawn, erased, author.observe(each).bodiless()),
            *(author.observe(each, time=now() + HOUR), author.observe(each | {"until": 1})),
            *(author.observe(each, area="elsewhere"), author.emit("proposal", both)),
        ]
    cited.append(author.emit(UNKNOWN_KIND, observation_of(said)))
    return [unheld, *cited], cited + acts


@case("POL-8 POL-7 POL-9 POL-10 POL-11 CLAIM-6", stays_up=True)
async def every_pair_of_evidence(stage: Stage) -> None:
    """The first rule that applies decides, for each sort of evidence and for any two of them."""
    authors = await cast(ledger := Ledger(stage))
    cited, given = every_sort_of_evidence(authors, statement(1))
    lists = [*combinations(cited, 1), *combinations(cited, 2)]
    proposer = authors["trusted"]
    await ledger.give(
        *given,
        *(proposer.propose(statement(1), *it[:: (-1) ** n]) for n, it in enumerate(lists)),
    )
    await ledger.check()


@case("POL-5 POL-4 POL-6 POL-7 POL-8 POL-9", stays_up=True)
async def every_sort_of_proposer(stage: Stage) -> None:
    """Verdict and support are right for any proposer, date and evidence, by hand or not."""
    authors = await cast(ledger := Ledger(stage))
    await ledger.trust(witness := Author(), 3)
    await ledger.trust(rival := Author(), 2)
    emissions, by_hand = list[Emission](), dict[Emission, str]()
    sorts = "witness", "echo", "future", "lapsed", "missing", "witness and missing", "ground"
    for number, (proposer, ahead, verdict, sort) in enumerate(
        product(authors.values(), (0, HOUR), (None, "accept", "reject"), sorts)
    ):
        said = statement(1, str(number))
        seen = (authors["stranger"] if sort == "echo" else witness).observe(
            said | {"lapsed": {"until": 1}, "ground": {"value": 0}}.get(sort, {}),
            time=now() + HOUR * (sort == "future"),
        )
        unheld = [witness.sample()] * (sort == "witness and missing")
        proposal = proposer.propose(said, seen, *unheld, time=now() + ahead)
        # Against the rival's weight of 2, a weight of 1 loses, 2 ties and 3 wins.
        emissions += [proposal, *rival.claim(said | {"value": 2}), *[seen] * (sort != "missing")]
        by_hand |= {proposal: verdict} if verdict else {}
    await ledger.give(*emissions)
    for proposal, verdict in by_hand.items():
        await ledger.decide(proposal, verdict)
    await ledger.check()
    await ledger.trust(authors["blocked"], 1)
    await ledger.trust(authors["stranger"], 3)
    await ledger.trust(witness, None)
    await ledger.check()


@case("POL-5 POL-13")
async def verdict_is_on_one_proposal(stage: Stage) -> None:
    """The operator's verdict binds no twin, and outlasts a time when its proposal is not live."""
    author = await trusted(stage)
    claim = await says(stage, author, 1)
    await stage.node.decide(claim.proposal, "reject")
    await stage.node.store(author.revoked())
    expect("The verdicts", await stage.node.verdicts(), {})
    twin = author.successor().propose(statement(1), claim.observation)
    await stage.node.store(author.revoked(claim.proposal, number=2), twin)
    expected = {claim.proposal.id: REJECTED, twin.id: WITNESSED}
    expect("The verdicts", await stage.node.verdicts(), expected)
