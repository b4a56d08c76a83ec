"""`why`: traces a belief to its verdicts, evidence and signers."""

import json
from collections.abc import Mapping, Sequence

from sayso.common import times
from sayso.common.quoting import short
from sayso.core.context import Context
from sayso.core.to_results import belief_results, reason_for, unmarked_results
from sayso.features.beliefs.results import Evidence, Explanation, Ground, Signer, State, Support
from sayso.projection.beliefs import BeliefFilter
from sayso.projection.history import Clocks, History
from sayso.projection.index import ClaimEntry, is_held_as_evidence
from sayso.projection.verdicts import StoredVerdict
from sayso.rules import policy
from sayso.rules.claims import Claim, Observation, Proposal, Verdict
from sayso.rules.fold import Key
from sayso_router.errors import Refusal, SaysoError
from sayso_router.store.journal import Entry
from sayso_router.wire import names
from sayso_router.wire.verify import verify_all


def explain(
    context: Context, wanted: Key, prefix: str | None, clocks: Clocks | None, limit: int | None
) -> Explanation:
    """The area of `wanted` is a pattern. `prefix` names the claim to begin with."""
    projection, (pattern, subject, predicate) = context.projection, wanted
    with projection.reading():
        first = _named_claim(context, prefix, wanted) if prefix else None
        if prefix and not first:
            return Explanation(
                subject=subject, predicate=predicate, beliefs=[], proposals=[], total=0
            )
        value = first.statement.value if first else None
        only = value if first and _is_one_of_many(context, first) else None
        pattern = first.area if first else pattern
        history = History(context.router, projection)
        _, merged = history.policy_at(clocks.known_at if clocks else None)
        by_area = projection.keys_behind(subject, predicate, merged)
        keys = [ref for at, refs in by_area.items() if names.matches(pattern, at) for ref in refs]
        proposals = [
            each
            for key in keys
            for each in projection.index.by_key(key, live_only=False, value=only)
            if isinstance(each.claim, Proposal)
        ]
        verdicts = _verdicts_now(context, keys, proposals)
        filters = BeliefFilter(subject=subject, predicate=predicate, pattern=pattern)
        if clocks:
            proposals = _as_known(context, proposals, clocks.known_at)
            verdicts = _verdicts_then(context, verdicts, history.accepted(keys, clocks), clocks)
            rows = list(history.beliefs(clocks, filters))
        else:
            rows = projection.beliefs.page(**filters)
        rows = [(k, f) for k, f in rows if not (only and f.many and f.newest.value != only)]

        def rank(record: ClaimEntry) -> tuple[bool, bool, str, int]:
            held = verdicts.get(record.entry.pos)
            is_other = bool(record.claim and record.claim.statement.value != value)
            return is_other, held is None, held.verdict.decision if held else "", -record.entry.pos

        shown = sorted(proposals, key=rank)[:limit]
        return Explanation(
            subject=subject,
            predicate=predicate,
            beliefs=(unmarked_results if clocks else belief_results)(context, rows),
            proposals=[_ground(context, each, verdicts.get(each.entry.pos)) for each in shown],
            total=len(proposals),
        )


def _named_claim(context: Context, prefix: str, wanted: Key) -> Claim | None:
    """None if it has been erased."""
    [(entry, claim, _)] = context.projection.index.records([context.names.emission(prefix)])
    if entry.erased is not None:
        return None
    subjects = context.projection.merges.current().all_names(wanted.subject)
    if not (
        claim
        and claim.statement.subject in subjects
        and claim.statement.predicate == wanted.predicate
        and names.matches(wanted.area, claim.area)
    ):
        raise SaysoError("not-a-claim", f"{short(entry.id)} is no claim about that: leave out --id")
    return claim


def _is_one_of_many(context: Context, claim: Claim) -> bool:
    """What the ontology says of the predicate outranks what the claim says of itself."""
    declared = context.projection.config.local().predicate(claim.statement.predicate).many
    return claim.statement.many if declared is None else declared


def _verdicts_now(
    context: Context, keys: Sequence[int], proposals: Sequence[ClaimEntry]
) -> dict[int, StoredVerdict]:
    verdicts = context.projection.verdicts
    no_quorum = verdicts.short_of_voices(keys)
    return {
        pos: each._replace(verdict=Verdict("defer", "quorum")) if pos in no_quorum else each
        for pos, each in verdicts.recorded(each.entry.pos for each in proposals).items()
    }


def _verdicts_then(
    context: Context,
    present: Mapping[int, StoredVerdict],
    accepted: Mapping[int, Verdict],
    clocks: Clocks,
) -> dict[int, StoredVerdict]:
    """Only acceptances are kept once they end. Any other verdict is known if it still stands."""
    journal, until = context.router.journal, clocks.known_at
    standing = {
        pos: each
        for pos, each in present.items()
        if until is None or (journal.received_at(each.adjudication) or 0) <= until
        if each.verdict.decision != "accept" or pos in accepted
    }
    return {pos: StoredVerdict(each, 0) for pos, each in accepted.items()} | standing


def _as_known(
    context: Context, proposals: Sequence[ClaimEntry], known_at: int | None
) -> list[ClaimEntry]:
    """Those that had arrived by then, each withdrawn only if that had arrived too."""
    if known_at is None:
        return list(proposals)
    withdrawals = context.projection.index.withdrawals(proposals)
    return [
        each._replace(
            withdrawn=any(w.received <= known_at for w in withdrawals.get(each.entry.id, ()))
        )
        for each in proposals
        if each.entry.received <= known_at
    ]


def _ground(context: Context, record: ClaimEntry, recorded: StoredVerdict | None) -> Ground:
    """The adjudication of a verdict that is no longer in force is given as 0."""
    proposal = record.claim
    assert isinstance(proposal, Proposal)
    cited = {each.entry.id: each for each in context.projection.index.by_id(proposal.evidence)}
    verdict, position = recorded or (None, 0)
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
        reason=_reason(context, proposal, verdict.rule, position) if verdict else None,
        adjudication=context.router.journal.id_at(position).hex() if position else None,
        support=[
            Support(voice=context.names.voice(each.voice), weight=each.weight)
            for each in (verdict.support if verdict else ())
        ],
        evidence=[_evidence(context, i, cited.get(i), record.entry) for i in proposal.evidence],
        group=proposal.area.partition(".")[0] if record.entry.group_area else None,
        vouched=bool(record.entry.vouched),
        many=proposal.statement.many,
    )


def _reason(context: Context, proposal: Proposal, rule: str, adjudication: int) -> str:
    return reason_for(context, proposal.id, rule) if adjudication else policy.reason(rule)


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
        cites=[each.path for each in observation.cites] if observation else [],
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
