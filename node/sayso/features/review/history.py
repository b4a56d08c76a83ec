"""Lists past decisions, and the proposals that are rejected."""

import json

from sayso.common import times
from sayso.core.context import Context
from sayso.core.to_results import reason_for
from sayso.features.review.results import Decisions, PastDecision, Ruling
from sayso.projection.contents import open_entry
from sayso.projection.index import ClaimEntry
from sayso.rules.claims import Adjudication, Verdict
from sayso_router.store.journal import Entry
from sayso_router.wire import names

_RULINGS_SHOWN = 20


def decisions(context: Context, pattern: str | None, page: slice) -> Decisions:
    positions, total = context.projection.config.decisions.latest(pattern or "*", page)
    entries = sorted(context.router.journal.entries_at(positions), reverse=True)
    return Decisions(
        decisions=[_decision(context, each) for each in entries], rejected=[], total=total
    )


def rejections(context: Context, pattern: str | None, page: slice) -> Decisions:
    projection = context.projection
    positions, total = projection.verdicts.rejected(pattern, page)
    records = {each.entry.pos: each for each in projection.index.by_position(positions)}
    verdicts = projection.verdicts.recorded(positions)
    rejected = [_ruling(context, records[pos], verdicts[pos].verdict) for pos in positions]
    return Decisions(decisions=[], rejected=rejected, total=total)


def _decision(context: Context, entry: Entry) -> PastDecision:
    in_force = list(context.projection.config.decisions.held_by(entry.pos))
    verdicts = Adjudication.read(open_entry(entry).content).verdicts
    shown = in_force[:_RULINGS_SHOWN]
    records = {each.entry.id: each for each in context.projection.index.by_id(shown)}
    first = verdicts[shown[0]]
    return PastDecision(
        id=entry.id.hex(),
        time=times.moment(entry.time),
        by=entry.actor if first.rule == "manual" else "a reasoner",
        reason=first.reason,
        rulings=[_ruling(context, records[each], verdicts[each]) for each in shown],
        total=len(in_force),
    )


def _ruling(context: Context, record: ClaimEntry, verdict: Verdict) -> Ruling:
    entry, claim, _ = record
    assert claim
    return Ruling(
        proposal=entry.id.hex(),
        author=context.names.label(*claim.author),
        node=names.node_text(entry.node),
        area=claim.area,
        subject=claim.statement.subject,
        predicate=claim.statement.predicate,
        value=json.loads(claim.statement.value),
        time=times.moment(claim.time),
        verdict="accept" if verdict.decision == "accept" else "reject",
        rule=verdict.rule,
        reason=reason_for(context, entry.id, verdict.rule),
        live=record.live is not None,
    )
