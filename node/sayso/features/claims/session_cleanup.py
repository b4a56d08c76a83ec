"""Withdraws all that one session claimed, and claims again what it had replaced."""

import json
from collections.abc import Iterator, Mapping, Sequence

from sayso.core.claim_writer import emit, require_own
from sayso.core.context import Context, writable_area
from sayso.core.drafts import reason_content
from sayso.core.to_results import effect_of
from sayso.features.claims.results import Cleaned, Statement
from sayso.projection.index import ClaimEntry, Withdrawal
from sayso.rules import claims
from sayso.rules.claims import CLAIM_KINDS, Author, Claim, Observation, Proposal
from sayso_router.errors import SaysoError
from sayso_router.wire import names


def retract_session(context: Context, session: str, reason: str | None, dry_run: bool) -> Cleaned:
    content = reason_content(reason)
    # The retractions must not carry the id of the session that they retract.
    outside = context.acting_as(context.actor, None) if context.session == session else context
    index = context.projection.index
    with context.projection.tracking_changes(dry_run=dry_run) as changes:
        with context.projection.writing():
            emitted = _emitted_by(context, names.require("session", session))
            replaced, lost = _replaced_proposals(context, emitted, session)
            made = [each for each in emitted if each.entry.kind in CLAIM_KINDS]
            withdrawals = index.withdrawals(made)
            # Its claims that were only replaced are retracted too, or they would still count for
            # the time before they were replaced.
            to_retract = [
                each
                for each in made
                if all(w.kind == "proposal" for w in withdrawals.get(each.entry.id, ()))
            ]
            by_area: dict[str, list[bytes]] = {}
            for each in to_retract:
                by_area.setdefault(writable_area(each.entry.area), []).append(each.entry.id)
            for area, ids in by_area.items():
                emit(outside, "retraction", area, content, ids)
            for proposal, its_session in replaced.items():
                require_own(context, proposal.author, "restore")
                # The new claim keeps the original's session, so that session can be retracted too.
                _claim_again(context.acting_as(proposal.author.actor, its_session), proposal)
        effect = effect_of(context, changes, dry_run)
    return Cleaned(
        session=session,
        retracted=[statement_result(r.claim) for r in to_retract if isinstance(r.claim, Proposal)],
        restored=list(map(statement_result, replaced)),
        lost=lost,
        **vars(effect),
    )


def _emitted_by(context: Context, session: str) -> list[ClaimEntry]:
    rows = reversed(context.router.journal.latest(node=context.router.node, session=session))
    entries = [each for each in rows if each.standing and each.kind in (*CLAIM_KINDS, "retraction")]
    if not entries:
        raise SaysoError(
            "unknown-session",
            f"no session {session!r} has claimed anything on this node: `sayso log` shows"
            " sessions, and `sayso block` deals with another node's",
        )
    for actor in {each.actor for each in entries}:
        require_own(context, Author(context.router.node, actor), "retract")
    return context.projection.index.records(entries)


def _replaced_proposals(
    context: Context, emitted: Sequence[ClaimEntry], session: str
) -> tuple[dict[Proposal, str | None], int]:
    """The proposals to claim again, with their sessions, and how many more are erased."""
    replaced = sorted(_withdrawn_by(context, emitted, session), key=lambda each: each[0].entry.pos)
    readable = [(r.claim, r.entry, end) for r, end in replaced if isinstance(r.claim, Proposal)]
    decisions = context.projection.config.decisions.on(claim.id for claim, *_ in readable)
    wanted = {
        claim: entry.session
        for claim, entry, withdrawn_at in readable
        # The operator's rejection would not apply to a new emission, so do not make one.
        if not (claim.id in decisions and decisions[claim.id].decision == "reject")
        if not _is_outdated(context, claim, withdrawn_at, session)
    }
    return wanted, len(replaced) - len(readable)


def _withdrawn_by(
    context: Context, emitted: Sequence[ClaimEntry], session: str
) -> Iterator[tuple[ClaimEntry, int]]:
    """The proposals that the session withdrew, each with the position of its last withdrawal.

    If one belongs to a session that was retracted earlier, what it withdrew is followed too.
    """
    index = context.projection.index
    withdrawers, seen = {each.entry.pos for each in emitted}, set[bytes]()
    while ids := {each for record in emitted for each in record.entry.withdraws} - seen:
        seen |= ids
        targets = [
            record
            for record in index.by_id(ids)
            if (record.entry.kind, record.entry.node) == ("proposal", context.router.node)
            if record.entry.session != session and record.entry.standing
        ]
        withdrawals = index.withdrawals(targets)
        emitted = [each for each in targets if _was_cleaned_up(each, withdrawals, session)]
        withdrawers.update(each.entry.pos for each in emitted)
        for target in targets:
            ends = {each.pos for each in withdrawals.get(target.entry.id, ())}
            # What somebody else withdrew as well stays withdrawn.
            if ends and ends <= withdrawers:
                yield target, max(ends)


def _is_outdated(context: Context, proposal: Proposal, withdrawn_at: int, session: str) -> bool:
    """Whether it has expired, or its author has claimed in its place from another session."""
    index, stated = context.projection.index, proposal.statement
    key = index.keys(stated.subject, stated.predicate)[proposal.area]
    since = [
        each
        for each in index.by_key(key, live_only=False, author=proposal.author)
        if each.entry.pos > withdrawn_at and each.entry.session != session
    ]
    withdrawals = index.withdrawals(since)
    later = (
        each.claim.statement
        for each in since
        if isinstance(each.claim, Proposal) and not _was_cleaned_up(each, withdrawals, session)
    )
    ran_out = stated.end is not None and stated.end <= context.router.now()
    return ran_out or any(each.agrees(stated) or not (each.many or stated.many) for each in later)


def _claim_again(context: Context, proposal: Proposal) -> None:
    """Emits the proposal anew, and likewise those of its author's observations now withdrawn."""
    cited = {each.entry.id: each for each in context.projection.index.by_id(proposal.evidence)}
    evidence = []
    for each in proposal.evidence:
        seen = cited[each].claim if each in cited and cited[each].withdrawn else None
        if isinstance(seen, Observation) and seen.author == proposal.author:
            each = emit(context, "observation", seen.area, seen.content(), ())
        evidence.append(each)
    content = claims.proposal_content(proposal.statement, evidence)
    emit(context, "proposal", proposal.area, content, ())


def _was_cleaned_up(
    record: ClaimEntry, withdrawals: Mapping[bytes, Sequence[Withdrawal]], session: str
) -> bool:
    """Whether an earlier clean-up took it back: it was retracted from outside its session."""
    return record.entry.session is not None and any(
        each.kind == "retraction" and each.session not in (record.entry.session, session)
        for each in withdrawals.get(record.entry.id, ())
    )


def statement_result(claim: Claim) -> Statement:
    subject, predicate, value, *_ = claim.statement
    return Statement(
        area=claim.area,
        subject=subject,
        predicate=predicate,
        value=json.loads(value),
        actor=claim.author.actor,
    )
