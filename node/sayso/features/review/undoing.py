"""Hands decided proposals back to the policy."""

from sayso.common.quoting import short
from sayso.core.claim_writer import both_halves, emit
from sayso.core.context import Context
from sayso.core.drafts import reason_content
from sayso.core.to_results import beliefs_on
from sayso.features.review.results import Decided
from sayso.projection.config import DECISIONS_AREA
from sayso.projection.index import ClaimEntry
from sayso.rules.claims import Observation, Proposal, Verdict
from sayso_router.errors import SaysoError
from sayso_router.store.journal import Entry

# The method of the claim that `resolve` makes for a value which no voice has proposed.
RESOLVED = "resolved"


def undo(context: Context, named: ClaimEntry, reason: str | None) -> Decided:
    """`named` is a claim, or a decision. Call it inside a write transaction."""
    reason_content(reason)
    config, entry = context.projection.config, named.entry
    is_decision = (entry.kind, entry.area) == ("adjudication", DECISIONS_AREA)
    halves = both_halves(context, named.claim) if named.claim else []
    ids = list(config.decided_by(entry.pos) if is_decision else config.decisions(halves))
    proposals = [e.claim for e in context.projection.index.by_id(ids) if e.claim]
    if not (proposals and (decision := config.decided_in(ids[0]))):
        cause = f"no verdict by hand or by a reasoner is in force for {short(entry.id)}"
        raise SaysoError("not-decided", f"{cause}: `sayso decisions` lists them")
    retracted = _retract_own_value(context, decision) if is_decision else []
    config.write_decisions(
        context.caller, dict.fromkeys(ids, Verdict("defer", "manual", reason=reason))
    )
    context.projection.catch_up()
    about = proposals[0].statement
    return Decided(
        accepted=[],
        rejected=[],
        beliefs=beliefs_on(context, about.subject, about.predicate, proposals[0].area),
        decision=decision.id.hex() if config.decided_by(decision.pos) else None,
        undone=[each.hex() for each in ids],
        retracted=[each.hex() for each in retracted],
    )


def _retract_own_value(context: Context, decision: Entry) -> list[bytes]:
    """A claim that `resolve` made is a part of its settlement. It is the two rows before that."""
    records = context.projection.index.by_position([decision.pos - 2, decision.pos - 1])
    claims = [each.live for each in sorted(records) if each.entry.here]
    match claims:
        case [Observation() as seen, Proposal() as made] if (
            seen.method == RESOLVED
            and made.id in context.projection.config.decided_by(decision.pos)
        ):
            emit(context, "retraction", made.area, {}, [seen.id, made.id])
            return [made.id]
    return []
