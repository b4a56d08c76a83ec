"""Hands a proposal back to the policy, or puts back what stood before a decision."""

from collections.abc import Sequence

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

# The method of the claim that `resolve` makes for a value which no voice has proposed.
RESOLVED = "resolved"
_HANDED_BACK = Verdict("defer", "manual")


def undo(context: Context, named: ClaimEntry, reason: str | None) -> Decided:
    """`named` is a claim, or a decision. Call it inside a write transaction."""
    reason_content(reason)
    config, entry = context.projection.config, named.entry
    is_decision = (entry.kind, entry.area) == ("adjudication", DECISIONS_AREA)
    halves = both_halves(context, named.claim) if named.claim else []
    ids = list(config.decisions.held_by(entry.pos) if is_decision else config.decisions.on(halves))
    records = context.projection.index.by_id(ids)
    claims = [each.claim for each in records if each.claim]
    if not (claims and (decision := config.decisions.holding(ids[0]))):
        cause = f"no verdict by hand or by a reasoner is in force for {short(entry.id)}"
        raise SaysoError("not-decided", f"{cause}: `sayso decisions` lists them")
    if not is_decision:
        verdicts, retracted = dict.fromkeys(ids, _HANDED_BACK._replace(reason=reason)), []
    elif reason:
        raise SaysoError("usage", "undoing a whole decision takes no reason: leave it out")
    else:
        earlier = {each: config.decisions.overruled(each) for each in ids}
        verdicts = {each: found[0] if found else _HANDED_BACK for each, found in earlier.items()}
        retracted = _retract_own_value(context, [r for r in records if not earlier[r.entry.id]])
    config.write_decisions(context.caller, verdicts, undoes=entry.id if is_decision else None)
    context.projection.catch_up()
    about = claims[0].statement
    return Decided(
        accepted=[each.hex() for each, verdict in verdicts.items() if verdict.decision == "accept"],
        rejected=[each.hex() for each, verdict in verdicts.items() if verdict.decision == "reject"],
        beliefs=beliefs_on(context, about.subject, about.predicate, claims[0].area),
        decision=decision.id.hex() if config.decisions.held_by(decision.pos) else None,
        undone=[each.hex() for each in ids],
        retracted=[each.hex() for each in retracted],
    )


def _retract_own_value(context: Context, first_decided: Sequence[ClaimEntry]) -> list[bytes]:
    """A claim that `resolve` made belongs to the first decision on it, and goes with that."""
    retracted = []
    for made in (each.live for each in first_decided if each.entry.here):
        if isinstance(made, Proposal):
            cited = (each.live for each in context.projection.index.by_id(made.evidence))
            if any(isinstance(each, Observation) and each.method == RESOLVED for each in cited):
                emit(context, "retraction", made.area, {}, both_halves(context, made))
                retracted.append(made.id)
    return retracted
