"""One verdict for one live proposal (POL-4 to POL-11). No I/O.

With an empty local policy and no reasoner, this is exactly the spec's baseline.
"""

from collections.abc import Sequence
from hashlib import sha256
from typing import Literal

from sayso.rules.claims import Claim, Observation, Proposal, Support, Verdict
from sayso.rules.items import EMPTY, LocalPolicy
from sayso.rules.trust import REASONER, Trust, Voice, node_voice
from sayso_router.wire.emission import SKEW_MS

NAME = "baseline/1"
HASH = sha256(NAME.encode()).digest()

# What the node has for a cited id: a live claim, something else that it holds, or nothing.
Evidence = Claim | Literal["void", "missing"]

# Recorded when a proposal stops being live, so that the journal shows when its support ended.
LAPSED = Verdict("reject", "lapsed")
# Goes before the name of the local rule that gave a verdict.
_LOCAL = "rule:"

REASONS = {
    "blocked": "its author is blocked",
    "manual": "the operator decided it",
    "reasoner": "a reasoner decided it",
    "stranger": "its author is not trusted in this area",
    "future": "it is dated in the future",
    "evidence-missing": "its evidence has not arrived",
    "witnessed": "a trusted voice observed it",
    "echo": "it repeats what no trusted voice observed",
    "evidence-void": "its evidence was withdrawn or erased, or is not a claim",
    "concluded": "a trusted voice concluded it from other statements",
    "schema": "its value does not meet the predicate's schema",
    "quorum": "too few independent voices support it",
}


def reason(rule: str) -> str:
    return REASONS.get(rule) or f"it meets the local rule {rule.removeprefix(_LOCAL)}"


def is_open_to_reasoners(verdict: Verdict) -> bool:
    """A reasoner cannot fix a wrong date or missing evidence, so those deferrals stand."""
    return verdict.decision == "defer" and verdict.rule.startswith(("stranger", _LOCAL))


def judge(
    proposal: Proposal,
    evidence: Sequence[Evidence],
    trust: Trust,
    ruling: Verdict | None,
    now: int,
    local: LocalPolicy = EMPTY,
) -> Verdict:
    """`ruling` is the operator's or a reasoner's verdict on this proposal."""
    manual = ruling if ruling and ruling.rule == "manual" else None
    verdict = _baseline(proposal, evidence, trust, manual, now)
    if verdict.decision == "accept" and not manual:
        verdict = _apply_local(local, verdict, proposal, evidence)
    if ruling and not manual and is_open_to_reasoners(verdict):
        if ruling.decision == "reject":
            return Verdict("reject", ruling.rule)
        if _may_admit(proposal, evidence, trust, now):
            seen = _witnesses(proposal, evidence, trust, now)
            admitted = Verdict("accept", ruling.rule, seen or _reasoner_support(proposal, evidence))
            return _apply_local(local, admitted, proposal, evidence, deferring=False)
    return verdict


def source(proposal: Proposal, evidence: Sequence[Evidence], support: Support) -> Claim:
    """The observation that a support stands for, or else the proposal itself."""
    found = proposal if support.witness is None else evidence[support.witness]
    assert not isinstance(found, str)
    return found


def next_change(proposal: Proposal, evidence: Sequence[Evidence], now: int) -> int | None:
    """When the passing of time alone could next change the verdict (POL-13)."""
    claims = [proposal, *(each for each in evidence if not isinstance(each, str))]
    return min((each.time - SKEW_MS for each in claims if _is_future(each, now)), default=None)


def _baseline(
    proposal: Proposal, evidence: Sequence[Evidence], trust: Trust, manual: Verdict | None, now: int
) -> Verdict:
    """The rules are in the order of the spec's table: the first that applies decides."""
    proposer = trust.of(proposal)
    if proposer == "blocked":
        return Verdict("reject", "blocked")
    witnesses = _witnesses(proposal, evidence, trust, now)
    if manual:
        voice = proposer if isinstance(proposer, Voice) else (node_voice(proposal.author.node), 1)
        support = (witnesses or (Support(*voice),)) if manual.decision == "accept" else ()
        return Verdict(manual.decision, manual.rule, support)
    if not isinstance(proposer, Voice):
        return Verdict("defer", "stranger")
    if _is_future(proposal, now):
        return Verdict("defer", "future")
    if "missing" in evidence:
        return Verdict("defer", "evidence-missing")
    if witnesses:
        return Verdict("accept", "witnessed", witnesses)
    if any(not isinstance(e, str) and e.statement.agrees(proposal.statement) for e in evidence):
        return Verdict("defer", "echo")
    if "void" in evidence:
        return Verdict("defer", "evidence-void")
    return Verdict("accept", "concluded", (Support(*proposer),))


def _apply_local(
    local: LocalPolicy,
    accepted: Verdict,
    proposal: Proposal,
    evidence: Sequence[Evidence],
    *,
    deferring: bool = True,
) -> Verdict:
    """The local policy can remove support or change its weight. It never adds any."""
    if not local.predicate(proposal.statement.predicate).admits(proposal.statement.value):
        return Verdict("reject", "schema")
    if not local.rules.all:
        return accepted
    kept, objections = [], []
    for support in accepted.support:
        claim = source(proposal, evidence, support)
        objection = local.rules.objection(claim)
        if objection and (deferring or objection.verdict == "reject"):
            objections.append(objection)
        elif support.voice == REASONER:
            kept.append(support)
        else:
            kept.append(support._replace(weight=local.rules.weight(claim, support.weight)))
    if kept:
        return accepted._replace(support=tuple(kept))
    rule = min(objections, key=lambda each: each.order)
    return Verdict("reject" if rule.verdict == "reject" else "defer", _LOCAL + rule.name)


def _may_admit(proposal: Proposal, evidence: Sequence[Evidence], trust: Trust, now: int) -> bool:
    """What a reasoner may let in: nothing from the future, and nothing of a blocked author's."""
    return all(
        not isinstance(each, str) and not _is_future(each, now) and trust.of(each) != "blocked"
        for each in (proposal, *evidence)
    )


def _reasoner_support(proposal: Proposal, evidence: Sequence[Evidence]) -> tuple[Support]:
    """All that reasoners let in has one voice, so a crowd of strangers weighs no more than one."""
    observed = (
        index
        for index, each in enumerate(evidence)
        if isinstance(each, Observation) and each.statement.agrees(proposal.statement)
    )
    return (Support(REASONER, 1, next(observed, None)),)


def _witnesses(
    proposal: Proposal, evidence: Sequence[Evidence], trust: Trust, now: int
) -> tuple[Support, ...]:
    """POL-9: support comes from whoever observed, and never from whoever repeats it."""
    return tuple(
        Support(*voice, index)
        for index, each in enumerate(evidence)
        if isinstance(each, Observation)
        and each.statement.agrees(proposal.statement)
        and not _is_future(each, now)
        and isinstance(voice := trust.of(each), Voice)
    )


def _is_future(claim: Claim, now: int) -> bool:
    """What was not ahead when it was stored stays valid, even if the clock has since gone back."""
    return claim.time > max(now, claim.received) + SKEW_MS
