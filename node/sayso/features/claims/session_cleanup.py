"""Withdraws all that one session claimed, and claims again what it had replaced."""

import json
from collections.abc import Iterator, Mapping, Sequence

from sayso.core.claim_writer import emit, require_own
from sayso.core.context import Context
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
    # The repair must not count as the session's own work.
    repairer = context.acting_as(
        context.actor, None if context.session == session else context.session
    )
    index = context.projection.index
    with context.projection.tracking_changes(dry_run=dry_run) as before:
        work = _work_of(context, names.require("session", session))
        victims, lost = _replaced_proposals(context, work, session)
        made = [each for each in work if each.entry.kind in CLAIM_KINDS]
        withdrawals = index.withdrawals(made)
        # What the session replaced of its own is retracted too, so that it was never true.
        standing = [
            each
            for each in made
            if all(w.kind == "proposal" for w in withdrawals.get(each.entry.id, ()))
        ]
        by_area: dict[str, list[bytes]] = {}
        for each in standing:
            by_area.setdefault(context.area(each.entry.area), []).append(each.entry.id)
        for area, ids in by_area.items():
            emit(repairer, "retraction", area, content, ids)
        for victim, its_session in victims.items():
            require_own(context, victim.author, "restore")
            # It stays that session's word, in case that one has to be retracted too.
            _claim_again(context.acting_as(victim.author.actor, its_session), victim)
        effect = effect_of(context, before, dry_run)
    return Cleaned(
        session=session,
        retracted=[_stated(r.claim) for r in standing if isinstance(r.claim, Proposal)],
        restored=list(map(_stated, victims)),
        lost=lost,
        **effect,
    )


def _work_of(context: Context, session: str) -> list[ClaimEntry]:
    entries = [
        each
        for each in reversed(
            context.router.journal.latest(node=context.router.node, session=session)
        )
        if each.standing and each.kind in (*CLAIM_KINDS, "retraction")
    ]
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
    context: Context, work: Sequence[ClaimEntry], session: str
) -> tuple[dict[Proposal, str | None], int]:
    """The proposals to claim again, with their sessions, and how many more are erased."""
    victims = sorted(_displaced(context, work, session), key=lambda each: each[0].entry.pos)
    readable = [(r.claim, r.entry, end) for r, end in victims if isinstance(r.claim, Proposal)]
    rulings = context.projection.config.decisions(claim.id for claim, *_ in readable)
    wanted = {
        claim: entry.session
        for claim, entry, ended in readable
        # A new emission would escape the verdict on the old one.
        if not (claim.id in rulings and rulings[claim.id].decision == "reject")
        if not _is_outdated(context, claim, ended, session)
    }
    return wanted, len(victims) - len(readable)


def _displaced(
    context: Context, work: Sequence[ClaimEntry], session: str
) -> Iterator[tuple[ClaimEntry, int]]:
    """What the session withdrew, and where. It looks through sessions retracted before."""
    index = context.projection.index
    culprits, seen = {each.entry.pos for each in work}, set[bytes]()
    while ids := {each for record in work for each in record.entry.withdraws} - seen:
        seen |= ids
        targets = [
            record
            for record in index.by_id(ids)
            if (record.entry.kind, record.entry.node) == ("proposal", context.router.node)
            if record.entry.session != session and record.entry.standing
        ]
        withdrawals = index.withdrawals(targets)
        work = [each for each in targets if _was_cleaned_up(each, withdrawals, session)]
        culprits.update(each.entry.pos for each in work)
        for target in targets:
            ends = {each.pos for each in withdrawals.get(target.entry.id, ())}
            # What somebody else withdrew as well stays withdrawn.
            if ends and ends <= culprits:
                yield target, max(ends)


def _is_outdated(context: Context, victim: Proposal, ended: int, session: str) -> bool:
    """Whether its author has spoken since in some other session, or it has run out."""
    index, stated = context.projection.index, victim.statement
    key = index.keys(stated.subject, stated.predicate)[victim.area]
    since = [
        each
        for each in index.by_key(key, live_only=False, author=victim.author)
        if each.entry.pos > ended and each.entry.session != session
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
    cited = {each.entry.id: each for each in context.projection.index.by_id(proposal.evidence)}
    content = claims.proposal_content(
        proposal.statement, [*_evidence_again(context, proposal, cited)]
    )
    emit(context, "proposal", proposal.area, content, ())


def _evidence_again(
    context: Context, proposal: Proposal, cited: Mapping[bytes, ClaimEntry]
) -> Iterator[bytes]:
    for each in proposal.evidence:
        seen = cited[each].claim if each in cited and cited[each].withdrawn else None
        if isinstance(seen, Observation) and seen.author == proposal.author:
            content = claims.observation_content(
                seen.statement, seen.method, seen.source, seen.confidence
            )
            each = emit(context, "observation", seen.area, content, ())
        yield each


def _was_cleaned_up(
    record: ClaimEntry, withdrawals: Mapping[bytes, Sequence[Withdrawal]], session: str
) -> bool:
    """Whether an earlier clean-up took it back: it was retracted from outside its session."""
    return record.entry.session is not None and any(
        each.kind == "retraction" and each.session not in (record.entry.session, session)
        for each in withdrawals.get(record.entry.id, ())
    )


def _stated(claim: Claim) -> Statement:
    subject, predicate, value, *_ = claim.statement
    return Statement(
        area=claim.area,
        subject=subject,
        predicate=predicate,
        value=json.loads(value),
        actor=claim.author.actor,
    )
