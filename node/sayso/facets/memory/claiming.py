"""Saying things, and taking them back."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sayso import times
from sayso.credentials import refuse_credentials
from sayso.facets import writing
from sayso.facets.base import several
from sayso.facets.pulse.attending import Attending
from sayso.facets.writing import DEFAULT_CONFIDENCE, DEFAULT_METHOD, Writing
from sayso.projection.index import Record
from sayso.results.claiming import Claimed, Observed, Proposed, Retracted, Rival
from sayso.rules import claims, policy
from sayso.rules.claims import CLAIM_KINDS, Author, displaces, remainder
from sayso_router.errors import Refusal, SaysoError


class Claiming(Attending, Writing):
    def claim(
        self,
        subject: str,
        predicate: str,
        value: Any,
        *,
        area: str | None = None,
        also: bool = False,
        ttl: timedelta | None = None,
        valid_from: datetime | None = None,
        valid_until: datetime | None = None,
        method: str = DEFAULT_METHOD,
        source: str | None = None,
        confidence: int = DEFAULT_CONFIDENCE,
        overrule: bool = False,
        allow_secret: bool = False,
    ) -> Claimed:
        """State a fact, in place of this actor's own earlier value.

        It emits an observation, and a proposal that cites it. A value from another session that
        is still live is not replaced: the two show as a disagreement.

        Args:
            subject: What the statement is about.
            predicate: Which property of it.
            value: The value.
            area: The topic, which decides who gets it and whose trust applies.
            also: Add one value among many, and replace none.
            ttl: How long the statement holds.
            valid_from: When it starts to hold.
            valid_until: When it stops holding.
            method: How it is known.
            source: Where it was seen.
            confidence: From 0 to 100.
            overrule: Replace what this actor's other live sessions said too.
            allow_secret: Sign it even if it looks like a credential.
        """
        # Read first, so that a ttl that runs out while this waits is not taken for a past period.
        area, now = self._area(area), self._router.now()
        start, end = self._validity(ttl, valid_from, valid_until)
        stated = writing.statement(subject, predicate, value, many=also, start=start, end=end)
        drafted = writing.draft(stated, method, source, confidence, allow_secret=allow_secret)
        with self._projection.writing():
            if self.session:
                self._attend(None)
            if not also and self._projection.config.local().accumulates(predicate):
                stated = stated._replace(many=True)
                drafted = writing.draft(stated, method, source, confidence, allow_secret=True)
            # One of many replaces only its like, and a key may hold thousands of notes.
            like = stated.value if stated.many else None
            own = [
                (proposal, ids)
                for proposal, ids in self._own_claims(area, subject, predicate, like)
                if displaces(stated, proposal, now)
            ]
            rivals = {} if overrule else self._from_other_sessions(p.id for p, _ in own)
            earlier = [(p.statement.value, ids) for p, ids in own if p.id not in rivals]
            withdraws = [each for _, ids in earlier for each in ids]
            observation, proposal = self._emit_claim(drafted, area, withdraws)
            for rest in {remainder(stated, p, now) for p, _ in own if p.id not in rivals}:
                if rest:
                    self._emit_claim(writing.draft(rest, allow_secret=True), area)
            self._projection.catch_up()
            held = self._projection.beliefs.page(subject=subject, predicate=predicate, pattern=area)
        return Claimed(
            area=area,
            observation=observation.hex(),
            proposal=proposal.hex(),
            replaced=[json.loads(text) for text in dict(earlier) if text != stated.value],
            believed=any(f.winner and f.winner.value == stated.value for _, f in held),
            disagrees=[
                Rival(
                    session=rivals[p.id], value=json.loads(p.statement.value), proposal=p.id.hex()
                )
                for p, _ in own
                if p.id in rivals and p.statement.value != stated.value
            ],
        )

    def observe(
        self,
        subject: str,
        predicate: str,
        value: Any,
        *,
        area: str | None = None,
        also: bool = False,
        ttl: timedelta | None = None,
        method: str = DEFAULT_METHOD,
        source: str | None = None,
        confidence: int = DEFAULT_CONFIDENCE,
        allow_secret: bool = False,
    ) -> Observed:
        """Report what was seen, without asking anyone to believe it.

        Args:
            subject: What the statement is about.
            predicate: Which property of it.
            value: The value.
            area: The topic, which decides who gets it and whose trust applies.
            also: This is one value among many.
            ttl: How long the statement holds.
            method: How it is known.
            source: Where it was seen.
            confidence: From 0 to 100.
            allow_secret: Sign it even if it looks like a credential.
        """
        area = self._area(area)
        stated = writing.statement(subject, predicate, value, many=also, end=self._validity(ttl)[1])
        drafted = writing.draft(stated, method, source, confidence, allow_secret=allow_secret)
        with self._projection.writing():
            observation = self._emit_withdrawing("observation", area, drafted.content, ())
        return Observed(area=area, observation=observation.hex())

    def propose(
        self,
        subject: str,
        predicate: str,
        value: Any,
        *,
        evidence: Sequence[str],
        replaces: Sequence[str] = (),
        area: str | None = None,
        also: bool = False,
        ttl: timedelta | None = None,
        allow_secret: bool = False,
    ) -> Proposed:
        """Ask for a statement to be believed, on evidence.

        Args:
            subject: What the statement is about.
            predicate: Which property of it.
            value: The value.
            evidence: The id of an observation or proposal that it rests on.
            replaces: The id of an earlier proposal to withdraw. Another node's is withdrawn only
                where a rule lets this actor replace it.
            area: The topic. By default that of the evidence, which has to be the same.
            also: This is one value among many.
            ttl: How long the statement holds.
            allow_secret: Sign it even if it looks like a credential.
        """
        stated = writing.statement(subject, predicate, value, many=also, end=self._validity(ttl)[1])
        with self._projection.writing():
            cited = self._claim_records(evidence)
            replaced = self._claim_records(replaces)
            area = self._area(area or next((each.entry.area for each in cited), None))
            for each in (*cited, *replaced):
                if each.entry.area != area:
                    raise SaysoError(
                        "wrong-area",
                        f"{each.entry.id.hex()[:12]} is in {each.entry.area}, and evidence and"
                        f" replacement stay within one area: cite what is in {area}",
                    )
            try:
                content = claims.proposal_content(stated, [each.entry.id for each in cited])
            except Refusal as refusal:
                raise writing.explained(refusal) from None
            if not allow_secret:
                refuse_credentials(content)
            # An observation that the new proposal cites has to stay.
            kept = {each.entry.id for each in cited}
            withdraws = [i for each in replaced for i in self._replaced_ids(each) if i not in kept]
            proposal = self._emit_withdrawing("proposal", area, content, withdraws)
            self._projection.catch_up()
            [entry] = self._router.journal.entries_for([proposal])
            verdict = self._projection.verdicts.recorded([entry.pos])[entry.pos].verdict
        reason = policy.reason(verdict.rule)
        return Proposed(area=area, proposal=proposal.hex(), verdict=verdict.decision, reason=reason)

    def retract(self, id: str, *, reason: str | None = None) -> Retracted:
        """Withdraw a claim of this node's.

        It stays on record, and nothing earlier comes back.

        Args:
            id: The claim's observation or proposal.
            reason: Why, for others to read.
        """
        content = writing.reason_content(reason)
        with self._projection.writing():
            record = self._claim_record(id)
            halves = self._projection.index.by_id(self._own_ids(record, "retract"))
            ids = [each.entry.id for each in halves if not each.withdrawn]
            area = self._area(record.entry.area)
            retraction = (
                self._emit_withdrawing("retraction", area, content, ids).hex() if ids else None
            )
        return Retracted(retraction=retraction, withdrawn=[each.hex() for each in ids])

    def _claim_records(self, prefixes: Sequence[str]) -> list[Record]:
        records = map(self._claim_record, several(prefixes))
        return list({each.entry.id: each for each in records}.values())

    def _claim_record(self, prefix: str) -> Record:
        entry = self._entry(prefix)
        if entry.kind not in CLAIM_KINDS:
            raise SaysoError(
                "not-a-claim", f"{entry.id.hex()[:12]} is of kind {entry.kind}: give a claim's id"
            )
        return self._projection.index.records([entry])[0]

    def _replaced_ids(self, record: Record) -> list[bytes]:
        """Each node decides by its own rules whether this one may replace another's proposal."""
        if record.entry.node != self._router.node and record.entry.kind == "proposal":
            return [record.entry.id]
        return self._own_ids(record, "replace")

    def _own_ids(self, record: Record, act: str) -> list[bytes]:
        self._require_own(Author(record.entry.node, record.entry.actor), act)
        return self._with_twins(record.claim) if record.claim else [record.entry.id]

    def _validity(
        self, ttl: timedelta | None, start: datetime | None = None, end: datetime | None = None
    ) -> tuple[int | None, int | None]:
        if ttl is not None and end is not None:
            raise SaysoError("usage", "give either a ttl or an end time, not both")
        since = times.instant(start) if start else None
        if ttl is not None:
            return since, (self._router.now() if since is None else since) + times.span(ttl)
        return since, times.instant(end) if end else None
