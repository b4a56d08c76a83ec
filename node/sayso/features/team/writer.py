"""Checks the team's records, and writes them to the journal."""

import json
from collections.abc import Sequence
from typing import Any

from sayso.common.quoting import short
from sayso.core.arguments import as_list
from sayso.core.claim_writer import both_halves, emit, emit_claim
from sayso.core.context import Context
from sayso.core.drafts import make_draft, make_statement, proposal_content
from sayso.features.team import lookup
from sayso.features.team.results import Procedure, Recorded
from sayso.features.team.rules import notation, records
from sayso.features.team.rules.records import Body
from sayso.features.team.rules.state import PROMOTED_FROM
from sayso.features.team.store import ADOPTION, TeamStore
from sayso.features.team.to_results import AreaView
from sayso.projection.config import CONFIG_AREA
from sayso.rules import claims
from sayso.rules.ontology import RESERVED
from sayso_router.errors import Refusal, SaysoError
from sayso_router.wire.bodies import Content

# An actor has one goal in an area, and one of each of the others for each subject.
_REPLACING = (records.GoalBody, records.InvariantBody, records.AnswerBody, records.ReviewBody)


class RecordWriter:
    def __init__(self, context: Context, allow_secret: bool = False) -> None:
        self.context, self._allow_secret = context, allow_secret

    def add(
        self,
        kind: type[Body],
        subject: str,
        fields: Content,
        area: str | None,
        evidence: Sequence[str] = (),
    ) -> Recorded:
        """Checks the evidence, writes the record, and says whether this node accepted it."""
        context = self.context
        with context.projection.writing():
            area, cited = lookup.resolve_evidence(context, evidence, area)
            if kind is records.MechanismBody:
                require_facts(context, area, cited)
            elif kind in PROMOTED_FROM:  # TEAM-5
                for each in cited:
                    lookup.find_record(context, each, PROMOTED_FROM[kind])
            record_id = self.write(kind, subject, fields, area, cited)
            context.projection.catch_up()
            [entry] = context.router.journal.entries_for([bytes.fromhex(record_id)])
            verdict = context.projection.verdicts.recorded([entry.pos])[entry.pos].verdict
        return Recorded(id=record_id, area=area, counts=verdict.decision == "accept")

    def write(
        self, kind: type[Body], subject: str, fields: Content, area: str, cited: Sequence[str] = ()
    ) -> str:
        """TEAM-3, inside a write transaction. Returns the record's id.

        A record that cites nothing is an ordinary claim. One that does is a proposal alone.
        """
        context = self.context
        value = {name: field for name, field in fields.items() if field not in (None, "", [], {})}
        stated = make_statement(subject, RESERVED + kind.kind(), value, many=True)
        _check_form(kind.kind(), stated)
        withdraws = _replaced(context, area, kind, subject) if kind in _REPLACING else []
        if not cited:
            drafted = make_draft(stated, allow_secret=self._allow_secret)
            return emit_claim(context, drafted, area, withdraws)[1].hex()
        content = proposal_content(stated, list(map(bytes.fromhex, cited)), self._allow_secret)
        return emit(context, "proposal", area, content, withdraws).hex()


def adopt_procedure(context: Context, prefix: str, *, adopted: bool) -> Procedure:
    heading = context.heading(ADOPTION, CONFIG_AREA)
    with context.projection.writing():
        area, record, procedure = lookup.find_record(context, prefix, records.ProcedureBody)
        context.router.emit(heading, {"procedure": record.id, "adopted": adopted})
        context.projection.catch_up()
        return AreaView(context, area).procedure(record, procedure)


def read_conditions(texts: Sequence[str]) -> list[Content]:
    return [each.content() for each in notation.read_conditions(as_list(texts))]


def read_steps(
    context: Context, steps: Sequence[str], goal: Sequence[str], *, allow_parameters: bool = False
) -> dict[str, Any]:
    """The fields that plans and procedures share, from what the caller typed."""

    def resolve(who: str) -> str:
        is_parameter = allow_parameters and who.startswith("$")
        return who if is_parameter else lookup.participant_address(context, who)

    listed = [notation.read_step(each, resolve).content() for each in as_list(steps)]
    return {"steps": listed, "goal": read_conditions(goal)}


def require_facts(context: Context, area: str, cited: Sequence[str]) -> None:
    """TEAM-4."""
    if not cited:
        raise SaysoError("no-evidence", "cite what was seen: an episode or an observation")
    facts = TeamStore(context).facts(area, cited)
    for each in cited:
        if each not in facts:
            raise SaysoError(
                "not-evidence",
                f"{short(each)} is not evidence: cite an episode, or a live observation or claim"
                " of a trusted voice. Plans, consents and hypotheses show only agreement",
            )


def _replaced(context: Context, area: str, kind: type[Body], subject: str) -> list[bytes]:
    """The ids that withdraw the caller's earlier records, which a new one replaces."""
    earlier = lookup.own_records(context, area, kind, None if kind is records.GoalBody else subject)
    rows = context.projection.index.by_id(bytes.fromhex(each.id) for each in earlier)
    return [half for each in rows if each.claim for half in both_halves(context, each.claim)]


def _check_form(kind: str, stated: claims.Statement) -> None:
    if not 1 <= len(stated.subject) <= 512:
        raise SaysoError(f"bad-{kind}", f"the {kind} needs a name or text of 1 to 512 characters")
    try:
        records.read_body(stated.predicate, json.loads(stated.value))
    except Refusal as refusal:
        cause = refusal.text.replace(f"the team has a bad {stated.predicate}", f"bad {kind}")
        raise SaysoError(f"bad-{kind}", cause) from None
