"""Which proposals lose when the operator chooses a value. Only those that contradict it do."""

from collections.abc import Iterable, Sequence

from sayso.core.challenges import name_of, opponents_of, proposals_of
from sayso.core.context import Context
from sayso.rules.claims import Proposal, Statement
from sayso.rules.fold import Key
from sayso.rules.ontology import NOTE

_FOREVER = float("inf")


def is_one_of_many(context: Context, key: Key, statements: Iterable[Statement]) -> bool:
    """Whether a value, stated in these ways or not yet at all, leaves room for others."""
    declared = context.projection.config.local().predicate(key.predicate).many
    if declared is not None or key.predicate == NOTE:
        return declared is not False
    plural = [each.many for each in statements]
    return any(plural) if plural else _holds_many(context, key)


def rival_values(
    context: Context, key: Key, value: str, proposals: Sequence[Proposal]
) -> list[Proposal]:
    """Those among the live proposals on a key that cannot be true together with this value."""
    chosen = [each for each in proposals if each.statement.value == value]
    others = [each for each in proposals if each.statement.value != value]
    if is_one_of_many(context, key, (each.statement for each in chosen)):
        # A claim to be the only value is a rival only while it keeps the others out.
        is_shared = _holds_many(context, key)
        others = [each for each in others if not (is_shared or each.statement.many)]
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


def _holds_many(context: Context, key: Key) -> bool:
    held = context.projection.beliefs.about(key.subject, key.area, 1, key.predicate)
    return any(each.folded.many for each in held)


def _holds(stated: Statement, now: int) -> bool:
    return (stated.start is None or stated.start <= now) and (
        stated.end is None or now < stated.end
    )


def _overlap(one: Proposal, other: Proposal) -> bool:
    """A statement that gives no start is known to have held only from when it was made."""
    starts = (p.time if p.statement.start is None else p.statement.start for p in (one, other))
    ends = (_FOREVER if p.statement.end is None else p.statement.end for p in (one, other))
    return max(starts) < min(ends)
