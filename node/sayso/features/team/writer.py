"""How a record is put into the journal, and how one is found by its id."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from sayso.common.credentials import refuse_credentials
from sayso.core.arguments import as_list
from sayso.core.claim_writer import both_halves, emit, emit_claim
from sayso.core.context import Context
from sayso.core.drafts import explain_refusal, make_draft, make_statement
from sayso.features.team.results import Recorded
from sayso.features.team.rules import notation, records, steps
from sayso.features.team.rules.board import RUNG_BELOW
from sayso.features.team.rules.records import Record
from sayso.features.team.to_results import area_state, own_address, team_store
from sayso.rules import claims
from sayso.rules.claims import CLAIM_KINDS, Author, Proposal
from sayso_router.errors import Refusal, SaysoError
from sayso_router.wire.bodies import Content

_Body = TypeVar("_Body", bound=records.Body)


def promoted_from(
    context: Context, evidence: Sequence[str], rung: type, area: str | None
) -> tuple[str, list[str]]:
    """TEAM-5."""
    area, cited = resolve_evidence(context, evidence, area)
    for each in cited:
        find_record(context, each, RUNG_BELOW[rung])
    return area, cited


def condition_contents(conditions: Sequence[str]) -> list[Content]:
    return [each.content() for each in notation.read_conditions(as_list(conditions))]


def write_record(
    context: Context,
    area: str,
    kind: str,
    subject: str,
    fields: Mapping[str, Any],
    evidence: Sequence[str] = (),
    replaces: Iterable[Record] = (),
    *,
    allow_secret: bool = False,
) -> str:
    """TEAM-3. With evidence it is a conclusion, and without it a claim. Returns its id."""
    value = {name: field for name, field in fields.items() if field not in (None, "", [], {})}
    stated = make_statement(subject, records.PREFIX + kind, value, many=True)
    _check_form(kind, stated)
    replaced = context.projection.index.by_id(bytes.fromhex(each.id) for each in replaces)
    withdraws = [i for each in replaced if each.claim for i in both_halves(context, each.claim)]
    if not evidence:
        drafted = make_draft(stated, allow_secret=allow_secret)
        return emit_claim(context, drafted, area, withdraws)[1].hex()
    try:
        content = claims.proposal_content(stated, list(map(bytes.fromhex, evidence)))
    except Refusal as refusal:
        raise explain_refusal(refusal) from None
    if not allow_secret:
        refuse_credentials(content)
    return emit(context, "proposal", area, content, withdraws).hex()


def recorded(context: Context, area: str, record_id: str) -> Recorded:
    context.projection.catch_up()
    [entry] = context.router.journal.entries_for([bytes.fromhex(record_id)])
    verdict = context.projection.verdicts.recorded([entry.pos])[entry.pos].verdict
    return Recorded(id=record_id, area=area, counts=verdict.decision == "accept")


def own_records(
    context: Context, area: str, kind: type[records.Body], subject: str | None = None
) -> list[Record]:
    return [
        each
        for each, _ in area_state(context, area).of(kind, subject)
        if each.who == own_address(context)
    ]


def find_record(context: Context, prefix: str, kind: type[_Body]) -> tuple[str, Record, _Body]:
    area, record_id = _claim_id(context, prefix)
    board = area_state(context, area)
    body = board.get(record_id, kind)
    if body is None:
        noun = kind.__name__.lower()
        raise SaysoError(
            f"unknown-{noun}",
            f"{record_id[:12]} is no {noun} that counts here: it is something else, was taken"
            " back, or awaits trust or evidence, which `sayso pending` would show",
        )
    return area, board.records[record_id], body


def resolve_evidence(
    context: Context, prefixes: Sequence[str], area: str | None
) -> tuple[str, list[str]]:
    """The area to write in, which is by default that of the evidence; and the full ids."""
    found = [_claim_id(context, each) for each in as_list(prefixes)]
    area = context.area(area or next((at for at, _ in found), None))
    for at, cited in found:
        if at != area:
            raise SaysoError(
                "wrong-area",
                f"{cited[:12]} is in {at}, and evidence stays within one area:"
                f" cite what is in {area}",
            )
    return area, list(dict.fromkeys(cited for _, cited in found))


def require_facts(context: Context, area: str, cited: Sequence[str]) -> None:
    """TEAM-4."""
    if not cited:
        raise SaysoError("no-evidence", "cite what was seen: an episode or an observation")
    facts = team_store(context).facts(area, cited)
    for each in cited:
        if each not in facts:
            raise SaysoError(
                "not-evidence",
                f"{each[:12]} is not evidence: cite an episode, or a live observation or claim"
                " of a trusted voice. Plans, consents and hypotheses show only agreement",
            )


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


def _claim_id(context: Context, prefix: str) -> tuple[str, str]:
    """The area and the id of a claim. Either half of a record stands for the record."""
    [row] = context.projection.index.records([context.names.emission(prefix)])
    if row.entry.kind not in CLAIM_KINDS or not row.entry.area:
        raise SaysoError(
            "not-a-claim",
            f"{row.entry.id.hex()[:12]} is of kind {row.entry.kind}: give a claim's id",
        )
    claim = row.claim
    if claim and records.is_reserved(claim.statement[1]) and not isinstance(claim, Proposal):
        return row.entry.area, both_halves(context, claim)[-1].hex()
    return row.entry.area, row.entry.id.hex()


def _check_form(kind: str, stated: claims.Statement) -> None:
    if not 1 <= len(stated.subject) <= 512:
        raise SaysoError(f"bad-{kind}", f"the {kind} needs a name or text of 1 to 512 characters")
    try:
        records.read_body(stated.predicate, json.loads(stated.value))
    except Refusal as refusal:
        cause = refusal.text.replace(f"the team has a bad {stated.predicate}", f"bad {kind}")
        raise SaysoError(f"bad-{kind}", cause) from None
