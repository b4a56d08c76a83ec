"""Claims again, with today's date, what this node claimed while its clock was fast.

Only the operator may ask for it, as a node cannot tell whether its clock was wrong then or is now.
"""

from sayso.core.claim_writer import emit
from sayso.core.context import Context
from sayso.features.claims.results import Redated
from sayso.features.claims.session_cleanup import statement_result
from sayso.features.claims.store import dated_ahead
from sayso.rules.claims import Observation, Proposal, proposal_content
from sayso_router.wire.emission import SKEW_MS

_BATCH = 200


def redate(context: Context, dry_run: bool) -> Redated:
    projection, done = context.projection, []
    with projection.reading():
        positions = dated_ahead(context.router)
    new_ids: dict[bytes, bytes] = {}
    for start in range(0, len(positions), _BATCH):
        with projection.reading() if dry_run else projection.writing():
            for entry, claim, withdrawn in projection.index.by_position(
                positions[start : start + _BATCH]
            ):
                if isinstance(claim, Proposal) and not withdrawn:
                    done.append(statement_result(claim))
                    if not dry_run:
                        _claim_again(context.acting_as(entry.actor, entry.session), claim, new_ids)
        context.router.db.let_others_write()
    return Redated(claims=done, dry_run=dry_run)


def _claim_again(context: Context, proposal: Proposal, new_ids: dict[bytes, bytes]) -> None:
    """`new_ids` has what was emitted in place of each id, so that later claims can cite that."""
    horizon, withdraws = context.router.now() + SKEW_MS, [proposal.id]
    if _is_superseded(context, proposal):
        emit(context, "retraction", proposal.area, {}, withdraws)
        return
    for record in context.projection.index.by_id(set(proposal.evidence).difference(new_ids)):
        seen = record.live
        if isinstance(seen, Observation) and record.entry.here and seen.time > horizon:
            seen = seen._replace(challenges=tuple(new_ids.get(i, i) for i in seen.challenges))
            observer = context.acting_as(seen.author.actor, record.entry.session)
            new_ids[seen.id] = emit(observer, "observation", seen.area, seen.content(), ())
            withdraws.append(seen.id)
    content = proposal_content(proposal.statement, [new_ids.get(i, i) for i in proposal.evidence])
    new_ids[proposal.id] = emit(context, "proposal", proposal.area, content, withdraws)


def _is_superseded(context: Context, proposal: Proposal) -> bool:
    """Where only a voice's latest claim counts, a new date must not put an older one first."""
    config, index = context.projection.config, context.projection.index
    subject, predicate, *_ = proposal.statement
    if not config.local().predicate(predicate).latest:
        return False
    trust, key = config.trust(), index.keys(subject, predicate)[proposal.area]
    others = (each.claim for each in index.by_key(key, live_only=True))
    later = (each for each in others if isinstance(each, Proposal) and each.pos > proposal.pos)
    return trust.of(proposal) in map(trust.of, later)
