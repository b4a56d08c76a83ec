"""Which proposals and pairs a reasoner may be asked about, and what it is shown of each."""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypeVar

from sayso.common import times
from sayso.common.credentials import credential_in
from sayso.core.context import Context
from sayso.core.similar import Pair
from sayso.core.to_results import belief_results
from sayso.projection.index import is_held_as_evidence
from sayso.reasoners import contract
from sayso.reasoners.contract import Question
from sayso.rules import policy
from sayso.rules.claims import Claim, Observation, Proposal, Verdict
from sayso.rules.fold import Key
from sayso.rules.trust import Voice
from sayso_router.wire import names

_MAX_BELIEFS = 32
# For the evidence, and again for the beliefs, in characters of JSON.
_MAX_CHARACTERS = 16_000
_IS_LOCAL = "what is in a local area never leaves the node"
_HAS_CREDENTIAL = "it holds a credential"
_Item = TypeVar("_Item", contract.Claim, contract.Belief)


def question_about(context: Context, position: int) -> Question | str:
    """The question about the proposal at this position, or why there is none."""
    projection = context.projection
    recorded = projection.verdicts.recorded([position]).get(position)
    if recorded is None or recorded.verdict.decision != "defer":
        return "it does not await a verdict"
    because = policy.reason(recorded.verdict.rule)
    if not policy.is_open_to_reasoners(recorded.verdict):
        return because
    [record] = projection.index.by_position([position])
    proposal = record.live
    assert isinstance(proposal, Proposal)
    if names.is_local(proposal.area):
        return _IS_LOCAL
    if _goes_against_operator(context, proposal):
        return "it goes against a verdict that the operator gave"
    shown = _claim_view(context, proposal)
    if credential_in(shown):
        return _HAS_CREDENTIAL
    cited = _cited(context, proposal)
    if len(cited) < len(proposal.evidence):
        return "some of its evidence has not arrived, or no longer stands"
    if not _could_be_accepted(context, proposal, cited):
        return "the policy would not admit it, whatever the answer"

    evidence = _within_limit(map(partial(_claim_view, context), cited))
    held, total = _related_beliefs(context, proposal)
    beliefs = _within_limit(held)
    return Question(
        format=contract.FORMAT,
        area=proposal.area,
        deferred_because=because,
        proposal=shown,
        evidence=evidence,
        beliefs=beliefs,
        left_out=len(cited) - len(evidence) + total - len(beliefs),
    )


def question_about_pair(context: Context, pair: Pair) -> Question | str:
    """The question whether two notes can both stand, or why there is none."""
    area = pair.newer.key.area
    positions = [each.folded.newest.pos for each in (pair.older, pair.newer)]
    if len(context.projection.beliefs.refs_at(positions)) < len(positions):
        return "one of them is no longer believed"
    if names.is_local(area):
        return _IS_LOCAL
    claims = {
        r.entry.pos: r.claim for r in context.projection.index.by_position(positions) if r.claim
    }
    older, newer = (_claim_view(context, claims[each]) for each in positions)
    if credential_in([older, newer]):
        return _HAS_CREDENTIAL
    return Question(
        format=contract.FORMAT,
        area=area,
        deferred_because="it may repeat or contradict the earlier note in `similar`",
        proposal=newer,
        evidence=[],
        beliefs=[],
        left_out=0,
        similar=older,
    )


def _cited(context: Context, proposal: Proposal) -> list[Claim]:
    """The evidence that is still live, in the order in which it is cited (POL-8)."""
    [entry] = context.router.journal.entries_for([proposal.id])
    held = {
        each.entry.id: each.live
        for each in context.projection.index.by_id(proposal.evidence)
        if is_held_as_evidence(each.entry, entry)
    }
    return [claim for each in proposal.evidence if (claim := held.get(each))]


def _could_be_accepted(context: Context, proposal: Proposal, cited: Sequence[Claim]) -> bool:
    config, answer = context.projection.config, Verdict("accept", "reasoner")
    now = context.router.now()
    verdict = policy.judge(proposal, cited, config.trust(), answer, now, config.local())
    return verdict.decision == "accept"


def _goes_against_operator(context: Context, proposal: Proposal) -> bool:
    """Without this check a stranger could undo a verdict given by hand, just by proposing again."""
    index, merged = context.projection.index, context.projection.merges.current()
    key = merged.canonical(Key.of(proposal))
    keys = index.sharing(key, (key.subject, *merged.aliases(key)))
    decisions = context.projection.verdicts.by_hand(keys)
    for record in index.by_position(decisions):
        assert record.claim
        decided = record.claim.statement
        same = decided.value == proposal.statement.value
        if same if decisions[record.entry.pos] == "reject" else not (same or decided.many):
            return True
    return False


def _claim_view(context: Context, claim: Claim) -> contract.Claim:
    seen = claim if isinstance(claim, Observation) else None
    stated = claim.statement
    regard = context.projection.config.trust().of(claim)
    return contract.Claim(
        id=claim.id.hex(),
        kind="observation" if seen else "proposal",
        author=context.names.label(*claim.author),
        trusted=isinstance(regard, Voice),
        time=times.stamp_at(claim.time, "seconds"),
        subject=stated.subject,
        predicate=stated.predicate,
        value=json.loads(stated.value),
        many=stated.many,
        valid_from=None if stated.start is None else times.stamp_at(stated.start, "seconds"),
        valid_until=None if stated.end is None else times.stamp_at(stated.end, "seconds"),
        method=seen.method if seen else None,
        source=seen.source if seen else None,
        confidence=seen.confidence if seen else None,
    )


def _related_beliefs(context: Context, proposal: Proposal) -> tuple[list[contract.Belief], int]:
    """Beliefs on its subject, those on its predicate first, and how many there are in all."""
    select = context.projection.beliefs.select
    area, subject, predicate = Key.of(proposal)
    most = _MAX_BELIEFS
    rivals, _ = select(subject=subject, predicate=predicate, pattern=area, limit=most)
    rows, total = select(subject=subject, pattern=area, limit=most)
    ordered = [*rivals, *(row for row in rows if row not in rivals)][:most]
    return [
        contract.Belief(
            subject=each.subject,
            predicate=each.predicate,
            status=each.status,
            value=each.value,
            weight=each.weight,
            dissent=[other.value for other in each.dissent],
        )
        for each in belief_results(context, ordered)
    ], total


def _within_limit(items: Iterable[_Item]) -> list[_Item]:
    kept, room = [], _MAX_CHARACTERS
    for item in items:
        size = len(json.dumps(item, ensure_ascii=False))
        if size <= room and not credential_in(item):
            kept.append(item)
            room -= size
    return kept
