"""Finds the participants, records and evidence that a caller names, and what the node believes."""

from collections.abc import Sequence
from typing import TypeVar

from sayso.common.quoting import short
from sayso.core.arguments import as_list
from sayso.core.claim_writer import both_halves
from sayso.core.context import Context
from sayso.core.to_results import beliefs_on
from sayso.features.team.rules import records, steps
from sayso.features.team.rules.conditions import Condition, Conditions, truth
from sayso.features.team.rules.records import Body, TeamRecord
from sayso.features.team.rules.state import PlanState
from sayso.features.team.store import TeamStore
from sayso.rules.claims import CLAIM_KINDS, Author, Proposal, value_text
from sayso_router.errors import SaysoError

_Body = TypeVar("_Body", bound=Body)


def own_address(context: Context) -> str:
    return steps.address(Author(context.router.node, context.actor))


def address_label(context: Context, who: str) -> str:
    """As `actor@nickname`. Other text, such as a procedure's `$parameter`, is left as it is."""
    return context.names.label(*steps.author_at(who)) if records.is_address(who) else who


def participant_address(context: Context, who: str) -> str:
    """A bare name is an actor on this node, since a node as a whole consents to nothing."""
    if who.lower() == "self":
        return own_address(context)
    if "@" not in who and context.router.directory.named(who):
        raise SaysoError(
            "bad-participant",
            f"{who[:80]!r} is a node, and a step is an actor's: write ACTOR@{who[:80]},"
            f" or {who[:80]}@self for an actor here",
        )
    node, actor = context.names.address(who if "@" in who else f"{who}@self")
    return steps.address(Author(node, actor or ""))


def believed_truth(context: Context, area: str, conditions: Conditions) -> bool | None:
    """Whether the conditions are true by this node's beliefs. None if those do not say."""
    believed = [
        Condition(subject, predicate, value_text(each.value), many=each.many)
        for subject, predicate in {each.key for each in conditions}
        for each in beliefs_on(context, subject, predicate, area)
        if each.status == "believed"
    ]
    return truth(conditions, believed)


def own_records(
    context: Context, area: str, kind: type[Body], subject: str | None
) -> list[TeamRecord]:
    found = TeamStore(context).state(area).of(kind, subject)
    return [each for each, _ in found if each.author == own_address(context)]


def find_record(context: Context, prefix: str, kind: type[_Body]) -> tuple[str, TeamRecord, _Body]:
    """The record whose id starts with `prefix`, with its area before it and its body after."""
    area, record_id = _find_claim(context, prefix)
    state = TeamStore(context).state(area)
    body = state.get(record_id, kind)
    if body is None:
        raise SaysoError(
            f"unknown-{kind.kind()}",
            f"{short(record_id)} is no {kind.kind()} that counts here: it is something else, was"
            " taken back, or awaits trust or evidence, which `sayso pending` would show",
        )
    return area, state.records[record_id], body


def find_plan(context: Context, prefix: str) -> tuple[str, PlanState]:
    area, record, _ = find_record(context, prefix, records.PlanBody)
    return area, TeamStore(context).state(area).plans[record.id]


def resolve_evidence(
    context: Context, prefixes: Sequence[str], area: str | None
) -> tuple[str, list[str]]:
    """The area to write in, which is by default that of the evidence; and the full ids."""
    found = [_find_claim(context, each) for each in as_list(prefixes)]
    area = context.area(area or next((at for at, _ in found), None))
    for at, cited in found:
        if at != area:
            raise SaysoError(
                "wrong-area",
                f"{short(cited)} is in {at}, and evidence stays within one area:"
                f" cite what is in {area}",
            )
    return area, list(dict.fromkeys(cited for _, cited in found))


def _find_claim(context: Context, prefix: str) -> tuple[str, str]:
    """The area and the id of a claim. For a record's observation, the id is its proposal's."""
    [row] = context.projection.index.records([context.names.emission(prefix)])
    entry, claim = row.entry, row.claim
    if entry.kind not in CLAIM_KINDS or not entry.area:
        raise SaysoError(
            "not-a-claim", f"{short(entry.id)} is of kind {entry.kind}: give a claim's id"
        )
    if claim and records.is_reserved(claim.statement.predicate) and not isinstance(claim, Proposal):
        return entry.area, both_halves(context, claim)[-1].hex()
    return entry.area, entry.id.hex()
