"""claims.md: the fold and the digest."""

from random import Random

from ..differential.delivery import deliver
from ..differential.history import make_history
from ..harness.case import Section
from ..harness.stage import Stage
from ..model.fold import Belief
from ..wire.author import AREA, Author, statement
from ..wire.cbor import Map
from ..wire.emission import HOUR, MINUTE, Emission, now
from .encoding import NUMBERS, TEXTS
from .outlook import (
    WITNESSED,
    Ledger,
    believed,
    contested,
    expect_beliefs,
    expect_digest,
    expect_same,
    expect_verdict,
    says,
    trusted,
)

case = Section("fold", "beliefs")


@case("FOLD-1")
async def validity_times(stage: Stage) -> None:
    """Support counts between `from` and `until`, with no margin. The verdict is not affected."""
    author, past, future = await trusted(stage), now() - MINUTE, now() + 4 * MINUTE
    for times in ({"until": past}, {"from": future}, {"until": 0}, {"from": future, "until": past}):
        claim = await says(stage, author, "lapsed", **times)
        await expect_verdict(stage, claim.proposal, WITNESSED)
    await expect_beliefs(stage)
    await says(stage, author, "current", **{"from": past, "until": future})
    await expect_beliefs(stage, "current")


@case("FOLD-1")
async def both_statements_have_to_hold(stage: Stage) -> None:
    """A proposal cannot outlast its witness's statement, nor the other way about."""
    author = await trusted(stage)
    lapsed: Map = {"until": now() - HOUR}
    for value, seen, asked in [(1, lapsed, {}), (2, {}, lapsed)]:
        observation = author.observe(statement(value, **seen))
        await stage.node.store(observation, author.propose(statement(value, **asked), observation))
    ground = author.observe(statement(0, "other", **lapsed))
    await stage.node.store(ground, author.propose(statement("concluded"), ground))
    await expect_beliefs(stage, "concluded")


@case("FOLD-1 POL-13", slow=True)
async def beliefs_follow_the_clock(stage: Stage) -> None:
    """One value gives way to the next at the stated moment, though nothing arrives."""
    author = await trusted(stage)
    for deadline in stage.deadlines():
        old = await says(stage, author, "old", until=deadline)
        new = await says(stage, author, "new", **{"from": deadline})
        before, _ = await stage.node.beliefs()
        if now() < deadline:
            break
        await stage.node.store(author.retract(*old, *new))
    expect_same("The beliefs beforehand", before, [believed("old")])
    await stage.pass_moment(deadline)
    await expect_beliefs(stage, "new")


@case("FOLD-2")
async def one_node_is_one_voice(stage: Stage) -> None:
    """Repeats, other actors and other keys of one node add nothing to its weight."""
    loud, quiet = await trusted(stage, 2), await trusted(stage, 3)
    for author, actor in [(loud, "ann"), (loud, "ann"), (loud, "bob"), (loud.successor(), "cy")]:
        await says(stage, author, "loud", actor=actor)
    await says(stage, quiet, "quiet")
    await expect_beliefs(stage, believed("quiet", "loud"))


@case("FOLD-2")
async def voice_is_weighed_value_by_value(stage: Stage) -> None:
    """A voice has, for each value, the greatest weight among its supports for that value."""
    light, heavy = await trusted(stage, 1, voice="firm"), await trusted(stage, 5, voice="firm")
    await says(stage, heavy, "a")
    await says(stage, light, "a")
    await says(stage, light, "b")
    await says(stage, await trusted(stage, 3), "b")
    await expect_beliefs(stage, believed("a", "b"))


@case("FOLD-3")
async def many_values(stage: Stage) -> None:
    """Where a key holds many, each value is a belief of its own, once, with no dissent."""
    ann, bob = await trusted(stage, 3), await trusted(stage)
    for author, value in [(ann, "b"), (ann, "aa"), (bob, "b"), (bob, 7)]:
        await says(stage, author, value, many=True)
    await expect_beliefs(stage, 7, "b", "aa")


@case("FOLD-3")
async def many_is_decided_by_weight(stage: Stage) -> None:
    """A key holds many if the voices that say so weigh at least as much as the rest."""
    plural = await trusted(stage, 2)
    for value in (1, 2):
        await says(stage, plural, value, many=True)
    await says(stage, await trusted(stage, 3), 3, many=False)
    await expect_beliefs(stage, believed(3, 1, 2))
    await stage.node.trust(plural.node, 3)
    await expect_beliefs(stage, 1, 2, 3)


@case("FOLD-3")
async def one_plural_support_decides_for_its_voice(stage: Stage) -> None:
    """A voice with any plural support is wholly in the first group, at its greatest weight."""
    light, heavy = await trusted(stage, 1, voice="firm"), await trusted(stage, 4, voice="firm")
    await says(stage, light, 1, many=True)
    await says(stage, heavy, 2)
    await says(stage, await trusted(stage, 4), 3)
    await expect_beliefs(stage, 1, 2, 3)


@case("FOLD-3 FOLD-1")
async def witness_says_whether_it_is_many(stage: Stage) -> None:
    """`many` is taken from the observation, or from a conclusion, and only while it holds."""
    author = await trusted(stage)
    for subject, seen, asked in [("a", True, False), ("b", False, True)]:
        observation = author.observe(statement(1, subject, many=seen))
        await stage.node.store(
            observation, author.propose(statement(1, subject, many=asked), observation)
        )
    await stage.node.store(author.propose(statement(1, "c", many=True), observation))
    await says(stage, author, 0, subject="b", many=True, until=1)
    for subject in "abc":
        await says(stage, author, 2, subject=subject)
    many = {subject: [believed(it, subject=subject) for it in (1, 2)] for subject in "ac"}
    await expect_beliefs(stage, *many["a"], contested(1, 2, subject="b"), *many["c"])


@case("FOLD-4")
async def heaviest_value_is_believed(stage: Stage) -> None:
    """Weights add up: the heaviest value wins over the newest, the commonest and the loudest."""
    for age, (value, weight) in enumerate(
        [("common", 1)] * 3 + [("loud", 5), ("sum", 3), ("sum", 3)]
    ):
        await says(stage, await trusted(stage, weight), value, time=now() - age * HOUR)
    await says(stage, await trusted(stage), "new")
    await expect_beliefs(stage, believed("sum", "new", "loud", "common"))


@case("FOLD-4")
async def split_voice_cannot_unsettle(stage: Stage) -> None:
    """A voice that supports two values counts for both, and null can be believed like any value."""
    split = await trusted(stage, 5)
    await says(stage, split, None)
    await says(stage, split, False)
    await says(stage, await trusted(stage), None)
    await expect_beliefs(stage, believed(None, False))


@case("FOLD-5")
async def tie_is_contested(stage: Stage) -> None:
    """A tie is contested whichever side is newer or came last, and lists lighter values too."""
    ann, bob, light = await trusted(stage, 2), await trusted(stage, 2), await trusted(stage)
    for subject, times in [("a", (0, now())), ("b", (now(), 0))]:
        await says(stage, ann, 2, subject=subject, time=times[0])
        await says(stage, bob, 1, subject=subject, time=times[1])
    await says(stage, light, 0, subject="b")
    await expect_beliefs(stage, contested(1, 2, subject="a"), contested(0, 1, 2, subject="b"))


@case("FOLD-5")
async def voice_contests_itself(stage: Stage) -> None:
    """A later value that withdraws nothing does not overwrite the same voice's earlier one."""
    author = await trusted(stage)
    await says(stage, author, 1, time=now() - HOUR)
    await says(stage, author, 2)
    await expect_beliefs(stage, contested(1, 2))


@case("FOLD-6")
async def areas_are_kept_apart(stage: Stage) -> None:
    """One subject and predicate has a belief of its own in each area."""
    ann, bob = await trusted(stage), await trusted(stage, 2)
    await says(stage, ann, 1, area="ops")
    await says(stage, bob, 2, area="ops.db")
    await says(stage, ann, 1, area="ops.web", many=True)
    await expect_beliefs(
        stage, believed(1, area="ops"), believed(2, area="ops.db"), believed(1, area="ops.web")
    )


@case("FOLD-7")
async def digest_of_each_status(stage: Stage) -> None:
    """The digest is right for no beliefs, for one, and for dissent and a contest."""
    await expect_digest(stage)
    ann, bob = await trusted(stage, 2), await trusted(stage)
    await says(stage, ann, 1)
    await expect_digest(stage, believed(1))
    for value in ("aa", "b", -1, 24):
        await says(stage, bob, value)
        await says(stage, bob, value, subject="tied")
    dissent = 24, -1, "b", "aa"
    await expect_digest(stage, believed(1, *dissent), contested(*dissent, subject="tied"))


@case("FOLD-7")
async def digest_sorts_keys_bytewise(stage: Stage) -> None:
    """Keys sort by their UTF-8, field by field: not by length, by locale or as UTF-16 would."""
    author = await trusted(stage)
    texts = ["B", "a", "a\0", "a b", "aa", "b", "\u00e9", "\uffff", "\U00010000"]
    keys = [
        ("a", "z", "z"),
        ("a-b", "z", "z"),
        ("a.b", "z", "z"),
        ("b", "a", "z"),
        ("b", "ab", "a"),
    ]
    keys += [(AREA, text, "z") for text in texts] + [("d", "z", text) for text in texts]
    claims = [author.claim(statement(1, *key[1:]), area=key[0]) for key in reversed(keys)]
    await stage.node.store(*(emission for claim in claims for emission in claim))
    await expect_digest(stage, *(Belief(*key, "believed", 1, []) for key in keys))


@case("FOLD-7 ENC-1")
async def digest_encodes_values_exactly(stage: Stage) -> None:
    """Numbers of every width, odd texts and maps reach the digest in their one encoding."""
    author = await trusted(stage)
    values = [*NUMBERS, *TEXTS, {"10": 1, "9": 2, "b": {"__proto__": []}, "aa": None}]
    subjects = [f"{index:02}" for index in range(len(values))]
    pairs = list(zip(values, subjects, strict=True))
    await stage.node.store(*(it for pair in pairs for it in author.claim(statement(*pair))))
    await expect_digest(stage, *(believed(value, subject=subject) for value, subject in pairs))


# The two seeds were picked for having erasures, revocations, manual verdicts and dissent.


@case("FOLD-8")
async def digest_survives_restarts(stage: Stage) -> None:
    """A busy history gives the same digest after a clean stop, and after a kill."""
    history = make_history(28)
    await deliver(history, stage.node, Random(1))
    await expect_digest(stage, *history.beliefs())
    for how in ("stop", "kill"):
        await stage.node.restart(how)
        await expect_digest(stage, *history.beliefs())


@case("FOLD-8")
async def digest_ignores_order(stage: Stage) -> None:
    """A busy history gives the spec's digest, in each of three orders of arrival."""
    history = make_history(192)
    await stage.node.back_up()
    for order in range(3):
        if order:
            await stage.node.roll_back()
        with stage.context.trying(f"order {order + 1}"):
            await deliver(history, stage.node, Random(order))
            await expect_digest(stage, *history.beliefs())


@case("FOLD-8 POL-13 CLAIM-3 CLAIM-6", stays_up=True)
async def right_after_every_change(stage: Stage) -> None:
    """As six random histories arrive piecemeal, verdicts and digest are right after each piece."""
    ledger, random, rounds = Ledger(stage), Random(0), 6
    histories = [make_history(seed) for seed in range(6)]
    items = [it for history in histories for it in history.items]
    entries = [it for history in histories for it in history.passing_trust + history.trust]
    random.shuffle(items)
    for number in range(rounds):
        with stage.context.trying(f"piece {number + 1}"):
            await ledger.give(*items[number::rounds])
            await ledger.check()
            if number % 2:
                for entry in entries[number // 2 :: rounds // 2]:
                    await ledger.enter(entry)
                await ledger.check()
    await stage.node.restart("kill")
    await ledger.check()


@case("FOLD-2 FOLD-1 FOLD-3 FOLD-4 FOLD-5 POL-1 POL-9", stays_up=True)
async def random_support(stage: Stage) -> None:
    """Many keys, each with a few random voices, values and times, fold as the rules say."""
    ledger, random = Ledger(stage), Random(0)
    authors = [Author(random=random) for _ in range(5)]
    for author, weight in zip(authors, (1, 2, 1, 3, 2), strict=True):
        voice = "firm" if author in authors[2:4] else None
        await ledger.trust(author, weight, voice=voice, each_actor=author is authors[0])
    await ledger.trust(authors[1], 1, actor="bob")

    def extras() -> Map:
        choices: list[Map] = [{}, {"many": True}, {"many": False}, {"until": 1, "many": True}]
        return random.choices(choices, (12, 3, 2, 1))[0]

    emissions: list[Emission] = []
    for subject in map(str, range(70)):
        for _ in range(random.randint(2, 4)):
            said = statement(random.choice([None, 9, 10, "a"]), subject)
            seen = [
                author.observe(said | extras(), actor=random.choice(["ann", "bob"]))
                for author in random.choices(authors, k=random.randint(1, 2))
            ]
            # One that cites some other statement is a conclusion.
            cited = seen if random.random() < 0.8 else emissions[:1] or seen
            emissions += [*seen, random.choice(authors).propose(said | extras(), *cited)]
    await ledger.give(*emissions)
    await ledger.check()


@case("FOLD-6 CLAIM-2", stays_up=True)
async def fields_of_a_key_do_not_run_together(stage: Stage) -> None:
    """Keys stay apart, and do not agree, though their fields would join to the same text."""
    await (ledger := Ledger(stage)).trust(author := Author(), 1)
    emissions: list[Emission] = []
    for joint in ("", " ", "\0", "\n", ".", ",", ":", "/", "|", '","'):
        one, other = statement(1, f"a{joint}b", "c"), statement(1, "a", f"b{joint}c")
        claim = author.claim(one, area="x")
        emissions += [*claim, author.propose(other, claim.observation, area="x")]
    emissions += author.claim(statement(2, "b", "c"), area="x.a")
    emissions += author.claim(statement(2, "b", "c"), area="xa")
    await ledger.give(*emissions)
    await ledger.check()
    for proposal in emissions[1:-4:3]:
        await ledger.decide(proposal, "reject")
    await ledger.check()
