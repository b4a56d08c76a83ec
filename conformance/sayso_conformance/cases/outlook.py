"""Steps that the cases about claims have in common.

Their expectations are written out, and not taken from the suite's model, so that a reader can
check each against the spec. The exception is `Ledger`, for cases with hundreds of them.
"""

from collections.abc import Sequence
from typing import Any

from ..harness.checks import Failure, expect
from ..harness.display import contrast, show
from ..harness.stage import Stage
from ..model.fold import Belief, digest, fold
from ..model.journal import Journal
from ..model.policy import Entry, Policy
from ..wire.author import AREA, Author, Claim, statement
from ..wire.cbor import encode
from ..wire.emission import Emission, now

WITNESSED, CONCLUDED = ("accept", "witnessed"), ("accept", "concluded")
ACCEPTED, REJECTED = ("accept", "manual"), ("reject", "manual")
BLOCKED = ("reject", "blocked")
STRANGER, FUTURE, ECHO = ("defer", "stranger"), ("defer", "future"), ("defer", "echo")
MISSING, VOID = ("defer", "evidence-missing"), ("defer", "evidence-void")
NOT_LIVE = None


def believed(value: Any, *dissent: Any, subject: str = "db", area: str = AREA) -> Belief:
    return Belief(area, subject, "port", "believed", value, list(dissent))


def contested(*values: Any, subject: str = "db") -> Belief:
    return Belief(AREA, subject, "port", "contested", None, list(values))


async def trusted(stage: Stage, weight: int = 1, **entry: Any) -> Author:
    author = Author()
    await stage.node.trust(author.node, weight, **entry)
    return author


async def says(stage: Stage, author: Author, value: Any, **more: Any) -> Claim:
    """Has the author claim a value. Fields of the envelope and of the statement may be mixed."""
    envelope = {
        name: more.pop(name) for name in ("actor", "area", "time", "replaces") if name in more
    }
    claim = author.claim(statement(value, **more), **envelope)
    await stage.node.store(*claim)
    return claim


def expect_same(what: str, actual: Sequence[Belief], expected: Sequence[Belief]) -> None:
    if encode(actual) != encode(expected):
        raise Failure(what, *contrast(expected, actual))


async def expect_beliefs(stage: Stage, *expected: Any) -> None:
    """All the node's beliefs, in order. A bare value is believed, with no dissent."""
    beliefs = [it if isinstance(it, Belief) else believed(it) for it in expected]
    expect_same("The beliefs", (await stage.node.beliefs())[0], beliefs)


async def expect_digest(stage: Stage, *expected: Belief) -> None:
    beliefs, actual = await stage.node.beliefs()
    expect_same("The beliefs", beliefs, expected)
    expect("The digest", actual, digest(expected))


async def expect_verdict(stage: Stage, proposal: Emission, verdict: tuple[str, str] | None) -> None:
    actual = (await stage.node.verdicts()).get(proposal.id)
    expect("The verdict on " + show(proposal), actual, verdict)


async def expect_weight(stage: Stage, weight: int) -> None:
    """Weighs the support for "theirs", by giving the node's own word that weight: a tie."""
    await stage.node.trust(stage.node.id, weight)
    await expect_beliefs(stage, contested("ours", "theirs"))


class Ledger:
    """Keeps account of what the node is given, and holds it to the suite's model of the spec."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._given: list[Emission] = []
        self._entries: list[Entry] = []
        self._manual: dict[bytes, str] = {}
        self._erased: set[bytes] = set()

    async def give(self, *emissions: Emission) -> None:
        self._given += emissions
        # A node may destroy a body that is erased for a while, and would then get it from a peer.
        erasures = (it for it in emissions if it.kind == "erasure")
        self._erased |= {bytes.fromhex(target) for it in erasures for target in it["targets"]}
        again = [it for it in self._given if it.id in self._erased]
        reply = await self._stage.node.unpack(*emissions, *again)
        expect("The refusals of sound items", reply.get("refused", reply), [])

    async def enter(self, entry: Entry) -> None:
        self._entries.append(entry)
        await self._stage.node.enter(entry)

    async def trust(self, author: Author, weight: int | None, **entry: Any) -> None:
        await self.enter(Entry(author.node, "*", weight, **entry))

    async def decide(self, proposal: Emission, verdict: str) -> None:
        self._manual[proposal.id] = verdict
        await self._stage.node.decide(proposal, verdict)

    async def check(self) -> None:
        journal = Journal(self._given)
        verdicts = Policy(journal, self._entries, self._manual, now()).verdicts()
        expected = {proposal: (it.verdict, it.rule) for proposal, it in verdicts.items()}
        actual = await self._stage.node.verdicts()
        for proposal in journal.held.values():
            if (verdict := actual.get(proposal.id)) != expected.get(proposal.id):
                expect("The verdict on " + show(proposal), verdict, expected.get(proposal.id))
        await expect_digest(self._stage, *fold(verdicts.values(), now()))
