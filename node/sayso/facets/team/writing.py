"""How a record is put into the journal, and how one is found by its id."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from sayso.credentials import refuse_credentials
from sayso.facets import writing
from sayso.facets.base import several
from sayso.facets.team.views import TeamViews
from sayso.facets.writing import Writing
from sayso.results.team import Recorded
from sayso.rules import claims
from sayso.rules.claims import CLAIM_KINDS, Author, Proposal
from sayso.team import notation, records, steps
from sayso.team.records import Record
from sayso_router.errors import Refusal, SaysoError
from sayso_router.wire.bodies import Content

_Body = TypeVar("_Body", bound=records.Body)


def contents(conditions: Sequence[str]) -> list[Content]:
    return [each.content() for each in notation.read_conditions(several(conditions))]


class TeamWriting(TeamViews, Writing):
    """Every method here is called while the projection is held."""

    def _write_record(
        self,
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
        stated = writing.statement(subject, records.PREFIX + kind, value, many=True)
        _check_form(kind, stated)
        replaced = self._projection.index.by_id(bytes.fromhex(each.id) for each in replaces)
        withdraws = [i for each in replaced if each.claim for i in self._with_twins(each.claim)]
        if not evidence:
            drafted = writing.draft(stated, allow_secret=allow_secret)
            return self._emit_claim(drafted, area, withdraws)[1].hex()
        try:
            content = claims.proposal_content(stated, list(map(bytes.fromhex, evidence)))
        except Refusal as refusal:
            raise writing.explained(refusal) from None
        if not allow_secret:
            refuse_credentials(content)
        return self._emit_withdrawing("proposal", area, content, withdraws).hex()

    def _recorded(self, area: str, record_id: str) -> Recorded:
        self._projection.catch_up()
        [entry] = self._router.journal.entries_for([bytes.fromhex(record_id)])
        verdict = self._projection.verdicts.recorded([entry.pos])[entry.pos].verdict
        return Recorded(id=record_id, area=area, counts=verdict.decision == "accept")

    def _own_records(
        self, area: str, kind: type[records.Body], subject: str | None = None
    ) -> list[Record]:
        return [each for each, _ in self._board(area).of(kind, subject) if each.who == self._me]

    def _claim_id(self, prefix: str) -> tuple[str, str]:
        """The area and the id of a claim. Either half of a record stands for the record."""
        [row] = self._projection.index.records([self._entry(prefix)])
        if row.entry.kind not in CLAIM_KINDS or not row.entry.area:
            raise SaysoError(
                "not-a-claim",
                f"{row.entry.id.hex()[:12]} is of kind {row.entry.kind}: give a claim's id",
            )
        claim = row.claim
        if claim and records.is_reserved(claim.statement[1]) and not isinstance(claim, Proposal):
            return row.entry.area, self._with_twins(claim)[-1].hex()
        return row.entry.area, row.entry.id.hex()

    def _find(self, prefix: str, kind: type[_Body]) -> tuple[str, Record, _Body]:
        area, record_id = self._claim_id(prefix)
        board = self._board(area)
        body = board.get(record_id, kind)
        if body is None:
            noun = kind.__name__.lower()
            raise SaysoError(
                f"unknown-{noun}",
                f"{record_id[:12]} is no {noun} that counts here: it is something else, was taken"
                " back, or awaits trust or evidence, which `sayso pending` would show",
            )
        return area, board.records[record_id], body

    def _cite(self, prefixes: Sequence[str], area: str | None) -> tuple[str, list[str]]:
        """The area to write in, which is by default that of the evidence; and the full ids."""
        found = [self._claim_id(each) for each in several(prefixes)]
        area = self._area(area or next((at for at, _ in found), None))
        for at, cited in found:
            if at != area:
                raise SaysoError(
                    "wrong-area",
                    f"{cited[:12]} is in {at}, and evidence stays within one area:"
                    f" cite what is in {area}",
                )
        return area, list(dict.fromkeys(cited for _, cited in found))

    def _require_facts(self, area: str, cited: Sequence[str]) -> None:
        """TEAM-4."""
        if not cited:
            raise SaysoError("no-evidence", "cite what was seen: an episode or an observation")
        facts = self._team().facts(area, cited)
        for each in cited:
            if each not in facts:
                raise SaysoError(
                    "not-evidence",
                    f"{each[:12]} is not evidence: cite an episode, or a live observation or claim"
                    " of a trusted voice. Plans, consents and hypotheses show only agreement",
                )

    def _participant_address(self, who: str) -> str:
        """A bare name is an actor on this node, since a node as a whole consents to nothing."""
        if who.lower() == "self":
            return self._me
        if "@" not in who and self._router.directory.named(who):
            raise SaysoError(
                "bad-participant",
                f"{who[:80]!r} is a node, and a step is an actor's: write ACTOR@{who[:80]},"
                f" or {who[:80]}@self for an actor here",
            )
        node, actor = self._address(who if "@" in who else f"{who}@self")
        return steps.address(Author(node, actor or ""))


def _check_form(kind: str, stated: claims.Statement) -> None:
    if not 1 <= len(stated.subject) <= 512:
        raise SaysoError(f"bad-{kind}", f"the {kind} needs a name or text of 1 to 512 characters")
    try:
        records.read_body(stated.predicate, json.loads(stated.value))
    except Refusal as refusal:
        cause = refusal.text.replace(f"the team has a bad {stated.predicate}", f"bad {kind}")
        raise SaysoError(f"bad-{kind}", cause) from None
