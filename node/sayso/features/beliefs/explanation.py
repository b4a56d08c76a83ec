"""`why`: traces a belief to its verdicts, evidence and signers."""

import json
from collections.abc import Sequence

from sayso.common import times
from sayso.core.context import Context
from sayso.core.to_results import beliefs_on
from sayso.features.beliefs.results import Evidence, Explanation, Ground, Signer, State, Support
from sayso.projection.contents import open_entry
from sayso.projection.index import ClaimEntry, is_held_as_evidence
from sayso.projection.verdicts import StoredVerdict
from sayso.rules import policy
from sayso.rules.claims import Adjudication, Observation, Proposal, Verdict
from sayso_router.errors import Refusal
from sayso_router.store.journal import Entry
from sayso_router.wire import names
from sayso_router.wire.verify import verify_all


def explain(
    context: Context, subject: str, predicate: str, pattern: str, limit: int | None
) -> Explanation:
    index = context.projection.index
    with context.projection.reading():
        by_area = context.projection.keys_behind(subject, predicate)
        keys = [ref for at, refs in by_area.items() if names.matches(pattern, at) for ref in refs]
        records = [each for key in keys for each in index.by_key(key, live_only=False)]
        proposals = [each for each in records if isinstance(each.claim, Proposal)]
        verdicts = context.projection.verdicts.recorded(each.entry.pos for each in proposals)

        def rank(record: ClaimEntry) -> tuple[bool, str, int]:
            held = verdicts.get(record.entry.pos)
            return held is None, held.verdict.decision if held else "", -record.entry.pos

        no_quorum = context.projection.verdicts.short_of_voices(keys)
        shown = sorted(proposals, key=rank)[:limit]
        return Explanation(
            subject=subject,
            predicate=predicate,
            beliefs=beliefs_on(context, subject, predicate, pattern),
            proposals=[
                _ground(context, r, verdicts.get(r.entry.pos), r.entry.pos in no_quorum)
                for r in shown
            ],
            total=len(proposals),
        )


def _ground(
    context: Context, record: ClaimEntry, recorded: StoredVerdict | None, no_quorum: bool
) -> Ground:
    proposal = record.claim
    assert isinstance(proposal, Proposal)
    cited = {each.entry.id: each for each in context.projection.index.by_id(proposal.evidence)}
    verdict = Verdict("defer", "quorum") if no_quorum else recorded and recorded.verdict
    adjudication = recorded and context.router.journal.id_at(recorded.adjudication)
    return Ground(
        proposal=proposal.id.hex(),
        area=proposal.area,
        subject=proposal.statement.subject,
        value=json.loads(proposal.statement.value),
        state=_state(record),
        signer=_signer(context, record.entry),
        time=times.moment(proposal.time),
        valid_from=times.optional_moment(proposal.statement.start),
        valid_until=times.optional_moment(proposal.statement.end),
        verdict=verdict.decision if verdict else None,
        rule=verdict.rule if verdict else None,
        reason=_reason(context, proposal, verdict.rule) if verdict else None,
        adjudication=adjudication.hex() if adjudication else None,
        support=[
            Support(voice=context.names.voice(each.voice), weight=each.weight)
            for each in (verdict.support if verdict else ())
        ],
        evidence=[_evidence(context, i, cited.get(i), record.entry) for i in proposal.evidence],
        group=proposal.area.partition(".")[0] if record.entry.group_area else None,
        vouched=bool(record.entry.vouched),
    )


def _reason(context: Context, proposal: Proposal, rule: str) -> str:
    was_decided = rule in ("manual", "reasoner")
    decided = context.projection.config.decided_in(proposal.id) if was_decided else None
    if decided is None or decided.body is None:
        return policy.reason(rule)
    given = Adjudication.read(open_entry(decided).content).verdicts[proposal.id].reason
    who = decided.actor if rule == "manual" else "a reasoner"
    return f"{who} decided it" + (f": {given}" if given else "")


def _evidence(
    context: Context, cited: bytes, record: ClaimEntry | None, proposal: Entry
) -> Evidence:
    if record is None or not is_held_as_evidence(record.entry, proposal):
        return Evidence(id=cited.hex(), state="missing")
    claim = record.claim
    observation = claim if isinstance(claim, Observation) else None
    return Evidence(
        id=cited.hex(),
        state=_state(record),
        kind=record.entry.kind,
        signer=_signer(context, record.entry),
        time=times.moment(record.entry.time),
        subject=claim.statement.subject if claim else None,
        predicate=claim.statement.predicate if claim else None,
        value=json.loads(claim.statement.value) if claim else None,
        method=observation.method if observation else None,
        source=observation.source if observation else None,
        confidence=observation.confidence if observation else None,
    )


def _signer(context: Context, entry: Entry) -> Signer:
    emission = context.router.journal.emission(entry.id)
    assert emission is not None
    [checked] = verify_all([emission.item], allow_local=True)
    return Signer(
        author=context.names.label(emission.node, emission.actor),
        node=names.node_text(emission.node),
        actor=emission.actor,
        session=emission.session,
        key=emission.key.hex(),
        generation=emission.generation,
        verified=not isinstance(checked, Refusal),
    )


def _state(record: ClaimEntry) -> State:
    entry = record.entry
    states: Sequence[tuple[object, State]] = (
        (not entry.standing, "revoked"),
        (entry.erased is not None, "erased"),
        (record.withdrawn, "withdrawn"),
        (entry.body is None, "missing"),
        (record.claim is None, "unreadable"),
    )
    return next((state for applies, state in states if applies), "live")
