"""Puts claims into the journal, for every feature that writes one."""

import json
from collections.abc import Iterable, Sequence

from sayso.core.context import Context
from sayso.core.drafts import Draft, make_draft
from sayso.core.extensions import extensions
from sayso.core.results import Claimed, Rival
from sayso.rules.claims import Author, Claim, Observation, Proposal, displaces, remainder
from sayso.rules.fold import Key
from sayso_router.errors import Refusal, SaysoError
from sayso_router.wire import names
from sayso_router.wire.bodies import Content
from sayso_router.wire.emission import MAX_WITHDRAWS


def emit_claim(
    context: Context, drafted: Draft, area: str, withdraws: Sequence[bytes] = ()
) -> tuple[bytes, bytes]:
    """Returns the ids of the observation and the proposal."""
    observation = emit(context, "observation", area, drafted.content, ())
    content = {"statement": drafted.content["statement"], "evidence": [observation.hex()]}
    return observation, emit(context, "proposal", area, content, withdraws)


def emit(
    context: Context, kind: str, area: str, content: Content, withdraws: Sequence[bytes]
) -> bytes:
    """Returns the id. Withdrawals that do not fit in one envelope follow in retractions."""
    ids = tuple(dict.fromkeys(withdraws))
    try:
        first = context.router.emit(context.heading(kind, area, ids[:MAX_WITHDRAWS]), content)
    except Refusal as refusal:
        if refusal.code != "too-large":
            raise
        raise with_size_remedy(refusal) from None
    for start in range(MAX_WITHDRAWS, len(ids), MAX_WITHDRAWS):
        batch = ids[start : start + MAX_WITHDRAWS]
        context.router.emit(context.heading("retraction", area, batch), {})
    return first.id


def with_size_remedy(too_large: Refusal) -> Refusal:
    remedy = "shorten the value, or claim where to find it"
    return Refusal(too_large.code, f"{too_large.text}: {remedy}")


def own_claims(
    context: Context, key: Key, value: str | None = None
) -> list[tuple[Proposal, list[bytes]]]:
    """This actor's live proposals on a key, each with the ids of both halves of its claim.

    Only the operator's merges count. Otherwise a peer could claim a merge, and so make this node
    withdraw its own claims.
    """
    index, author = context.projection.index, Author(context.router.node, context.actor)
    records = [
        record
        for ref in index.sharing(key, context.projection.merges.current().merged_by_operator(key))
        for record in index.by_key(ref, live_only=True, author=author, value=value)
    ]
    live = {each.entry.id: each.live for each in records if each.live}
    return [
        (claim, [claim.id, *(c for c in claim.evidence if c in live and is_pair(claim, live[c]))])
        for claim in live.values()
        if isinstance(claim, Proposal)
    ]


def both_halves(context: Context, claim: Claim) -> list[bytes]:
    """The ids of a claim's observation and its proposal, given either one."""
    index = context.projection.index
    subject, predicate, value, *_ = claim.statement
    key = index.keys(subject, predicate)[claim.area]
    others = (r.claim for r in index.by_key(key, live_only=False, author=claim.author, value=value))
    paired = (o.id for o in others if o and (is_pair(claim, o) or is_pair(o, claim)))
    return [claim.id, *paired]


def require_own(context: Context, author: Author, act: str) -> None:
    if author.node != context.router.node:
        raise SaysoError(
            "not-yours",
            f"that is {context.names.label(*author)}'s, and only its own node can {act} it:"
            " here you can `sayso decide ID reject`, or `sayso erase --local`",
        )
    if author.actor != context.actor:
        context.caller.require_operator(f"to {act} another actor's claim")


def is_pair(proposal: Claim, observation: Claim) -> bool:
    return (
        isinstance(proposal, Proposal)
        and isinstance(observation, Observation)
        and proposal.evidence == (observation.id,)
        and proposal.statement.agrees(observation.statement)
    )


def make_claim(
    context: Context,
    drafted: Draft,
    area: str,
    now: int,
    *,
    overrule: bool = False,
    withdrawing: Sequence[bytes] = (),
) -> Claimed:
    """Emits a claim in place of the actor's earlier ones. Read `now` before making the draft.

    Otherwise a short ttl could run out meanwhile, and the claim be treated as one about the past.
    """
    stated = drafted.statement
    subject, predicate = stated.subject, stated.predicate
    with context.projection.writing():
        for extension in extensions():
            extension.before_claim(context)
        if not stated.many and context.projection.config.local().accumulates(predicate):
            stated = stated._replace(many=True)
            drafted = Draft(stated, {**drafted.content, "statement": stated.content()})
        # One value of many can replace only the same value, so skip the key's other notes.
        only_value = stated.value if stated.many else None
        own = [
            (proposal, ids)
            for proposal, ids in own_claims(context, Key(area, subject, predicate), only_value)
            if displaces(stated, proposal, now)
        ]
        rivals = {} if overrule else from_other_sessions(context, (p.id for p, _ in own))
        earlier = [(p.statement.value, ids) for p, ids in own if p.id not in rivals]
        withdraws = [*withdrawing, *(each for _, ids in earlier for each in ids)]
        observation, proposal = emit_claim(context, drafted, area, withdraws)
        for left_over in {remainder(stated, p, now) for p, _ in own if p.id not in rivals}:
            if left_over:
                emit_claim(context, make_draft(left_over, allow_secret=True), area)
        context.projection.catch_up()
        held = context.projection.beliefs.holding(Key(area, subject, predicate), stated.value)
    return Claimed(
        area=area,
        observation=observation.hex(),
        proposal=proposal.hex(),
        replaced=[json.loads(text) for text in dict(earlier) if text != stated.value],
        believed=held is not None,
        disagrees=[
            Rival(session=rivals[p.id], value=json.loads(p.statement.value), proposal=p.id.hex())
            for p, _ in own
            if p.id in rivals and p.statement.value != stated.value
        ],
        notice=context.scope.notice if names.is_local(area) else None,
    )


def from_other_sessions(context: Context, ids: Iterable[bytes]) -> dict[bytes, str]:
    """Those of this actor's emissions that another live session wrote, with the session."""
    return {
        each.id: each.session
        for each in context.router.journal.entries_for(ids)
        if each.session and each.session != context.session
        if any(extension.is_session_live(context, each.session) for extension in extensions())
    }
