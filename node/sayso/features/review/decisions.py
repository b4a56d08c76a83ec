"""Records the operator's own verdicts."""

import json
from collections.abc import Collection, Mapping

from sayso.common import times
from sayso.core.context import Context
from sayso.core.drafts import reason_content
from sayso.core.to_results import beliefs_on
from sayso.features.review.results import Decided, Deferred
from sayso.rules import policy
from sayso.rules.claims import Decision, Proposal, Statement, Verdict
from sayso_router.errors import SaysoError
from sayso_router.wire import names


def deferred_result(context: Context, proposal: Proposal, rule: str) -> Deferred:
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
    )


def is_blocked(context: Context, proposal: Proposal) -> bool:
    return context.projection.config.trust().of(proposal) == "blocked"


def disputed_area(context: Context, keys: Collection[str], area: str | None) -> str:
    choices = [each for each in keys if area in (None, each)]
    if not choices:
        raise SaysoError(
            "no-dispute",
            "nothing has been claimed about that here: use `sayso claim` to state it",
        )
    if len(choices) > 1 and context.default_area not in choices:
        raise SaysoError("ambiguous", f"that is claimed in {', '.join(choices)}: give --area")
    return choices[0] if len(choices) == 1 else context.default_area


def record_decisions(
    context: Context,
    verdicts: Mapping[bytes, Decision],
    reason: str | None,
    about: Statement,
    area: str,
) -> Decided:
    reason_content(reason)  # The same checks as for a retraction.
    context.projection.config.write_decisions(
        context.caller,
        {each: Verdict(d, "manual", reason=reason) for each, d in verdicts.items()},
    )
    context.projection.catch_up()
    return Decided(
        accepted=[each.hex() for each, decision in verdicts.items() if decision == "accept"],
        rejected=[each.hex() for each, decision in verdicts.items() if decision == "reject"],
        beliefs=beliefs_on(context, about.subject, about.predicate, area),
    )
