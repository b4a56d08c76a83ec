"""Which proposals lose when the operator chooses a value. Only those that contradict it do."""

from collections.abc import Sequence

from sayso.core.challenges import name_of, opponents_of, proposals_of
from sayso.core.context import Context
from sayso.rules.claims import Proposal, Statement
from sayso.rules.fold import Key
from sayso.rules.ontology import NOTE

_FOREVER = float("inf")


def holds_many(context: Context, key: Key) -> bool:
    """Whether its values stand side by side, so that none is the rival of another."""
    declared = context.projection.config.local().predicate(key.predicate).many
    if declared is not None or key.predicate == NOTE:
        return declared is not False
    held = context.projection.beliefs.about(key.subject, key.area, 1, key.predicate)
    return any(each.folded.many for each in held)


def rival_values(
    context: Context, key: Key, value: str, proposals: Sequence[Proposal]
) -> list[Proposal]:
    """Those among the live proposals on a key that cannot be true together with this value."""
    if holds_many(context, key):
        return []
    chosen = [each for each in proposals if each.statement.value == value]
    others = [each for each in proposals if each.statement.value != value]
    is_single = context.projection.config.local().predicate(key.predicate).many is False
    if any(each.statement.many for each in chosen) and not is_single:
        # Only the claims to be the one value keep this out, and the rest of its set with it.
        others = [each for each in others if not each.statement.many]
    now = context.router.now()
    if not chosen or any(_holds(each.statement, now) for each in chosen):
        return [each for each in others if _holds(each.statement, now)]
    return [each for each in others if any(_overlap(each, one) for one in chosen)]


def opposing_notes(context: Context, key: Key, value: str) -> list[Proposal]:
    """The live proposals of the notes that challenge this one, or that it challenges."""
    if (held := context.projection.beliefs.holding(key, value)) is None:
        return []
    opponents = opponents_of(context, [(held.key, held.folded)]).get(name_of(held), ())
    return [p for each in opponents for p in proposals_of(context, *name_of(each.held))]


def _holds(stated: Statement, now: int) -> bool:
    has_started = stated.start is None or stated.start <= now
    return has_started and (stated.end is None or now < stated.end)


def _overlap(one: Proposal, other: Proposal) -> bool:
    """A statement that gives no start is known to have held only from when it was made."""
    starts = (p.time if p.statement.start is None else p.statement.start for p in (one, other))
    ends = (_FOREVER if p.statement.end is None else p.statement.end for p in (one, other))
    return max(starts) < min(ends)
