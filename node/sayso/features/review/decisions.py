"""Finds the proposals that the operator decides by hand, and records the verdicts."""

import json
from collections.abc import Collection, Mapping, Sequence

from sayso.common import times
from sayso.core.claim_writer import both_halves
from sayso.core.context import Context
from sayso.core.drafts import reason_content
from sayso.core.results import GroupState
from sayso.core.to_results import beliefs_on
from sayso.features.review.results import Decided, Deferred
from sayso.projection.index import ClaimEntry
from sayso.rules import policy
from sayso.rules.claims import Decision, Proposal, Statement, Verdict, value_text
from sayso.rules.trust import Voice
from sayso_router.errors import SaysoError
from sayso_router.wire import names


def deferred_result(
    context: Context, proposal: Proposal, rule: str, group: GroupState | None
) -> Deferred:
    """`group` is the one in which it is sealed."""
    is_unapproved = group and context.names.name(proposal.author.node) in group.unapproved
    return Deferred(
        proposal=proposal.id.hex(),
        author=context.names.label(*proposal.author),
        node=names.node_text(proposal.author.node),
        area=proposal.area,
        subject=proposal.statement.subject,
        predicate=proposal.statement.predicate,
        value=json.loads(proposal.statement.value),
        time=times.moment(proposal.time),
        rule=rule,
        reason=policy.reason(rule),
        unapproved_in=group.name if group and is_unapproved else None,
    )


def live_proposals(context: Context, record: ClaimEntry) -> dict[int, Proposal]:
    """By position: this proposal, or those paired with this observation, if they are live."""
    halves = [record]
    if record.claim and not isinstance(record.claim, Proposal):
        halves = context.projection.index.by_id(both_halves(context, record.claim))
    return {each.entry.pos: each.live for each in halves if isinstance(each.live, Proposal)}


def is_blocked(context: Context, proposal: Proposal) -> bool:
    return context.projection.config.trust().of(proposal) == "blocked"


def with_a_voice(context: Context, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Those whose author is trusted, or that have been accepted although it is not."""
    trust = context.projection.config.trust()
    held = context.projection.verdicts.recorded(each.pos for each in proposals)
    accepted = {pos for pos, each in held.items() if each.verdict.decision == "accept"}
    return [each for each in proposals if each.pos in accepted or isinstance(trust.of(each), Voice)]


def disputed_area(context: Context, keys: Collection[str], area: str | None) -> str:
    choices = [each for each in keys if area in (None, each)]
    if not choices:
        cause = "nothing has been claimed about that here"
        raise SaysoError("no-dispute", f"{cause}: use `sayso claim` to state it")
    if len(choices) > 1 and context.scope.area not in choices:
        raise SaysoError("ambiguous", f"that is claimed in {', '.join(choices)}: give --area")
    return choices[0] if len(choices) == 1 else context.scope.area


def refuse_look_alike(stated: Statement, proposals: Sequence[Proposal]) -> None:
    """Whoever types 7 to settle a dispute about the number 7 does not mean a new value, "7"."""
    values = {each.statement.value for each in proposals}
    if value_text(stated.value) in values:
        remedy = "is text: leave out --value-json"
    elif stated.value in map(value_text, values):
        remedy = "is not text: add --value-json"
    else:
        return
    raise SaysoError(
        "look-alike", f"nobody proposed {stated.value[:60]}; the value on record {remedy}"
    )


def record(
    context: Context,
    verdicts: Mapping[bytes, Decision],
    reason: str | None,
    about: Statement,
    area: str,
) -> Decided:
    reason_content(reason)  # The same checks as for a retraction.
    manual = {each: Verdict(d, "manual", reason=reason) for each, d in verdicts.items()}
    context.projection.config.write_decisions(context.caller, manual)
    decision = context.router.journal.id_at(context.router.journal.tip().pos)
    context.projection.catch_up()
    return Decided(
        accepted=[each.hex() for each, decision in verdicts.items() if decision == "accept"],
        rejected=[each.hex() for each, decision in verdicts.items() if decision == "reject"],
        beliefs=beliefs_on(context, about.subject, about.predicate, area),
        decision=decision.hex(),
    )
