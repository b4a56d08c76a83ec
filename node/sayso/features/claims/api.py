"""The methods of `Node` for claiming."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from sayso.common.quoting import short
from sayso.common.spelling import bare_name
from sayso.core import drafts
from sayso.core.arguments import as_list
from sayso.core.base import NodeBase, operator_only
from sayso.core.claim_writer import both_halves, emit, make_claim, require_own
from sayso.core.context import Context, writable_area
from sayso.core.drafts import DEFAULT_CONFIDENCE, DEFAULT_METHOD, make_draft, make_statement
from sayso.core.results import Claimed, Related
from sayso.core.to_results import related_results
from sayso.features.claims.redating import redate
from sayso.features.claims.results import Cleaned, Observed, Proposed, Redated, Retracted
from sayso.features.claims.session_cleanup import retract_session
from sayso.projection.index import ClaimEntry
from sayso.rules import policy
from sayso.rules.claims import CLAIM_KINDS, Author
from sayso.rules.fold import Key
from sayso_router.errors import SaysoError

_SPELLINGS_TRIED, _SIMILAR_SHOWN = 32, 3


class ClaimsApi(NodeBase):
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
        context = self._context
        area, now = context.area(area), context.router.now()
        start, end = drafts.validity_period(context, ttl, valid_from, valid_until)
        stated = make_statement(subject, predicate, value, many=also, start=start, end=end)
        drafted = make_draft(stated, method, source, confidence, allow_secret=allow_secret)
        claimed = make_claim(context, drafted, area, now, overrule=overrule)
        with context.router.db.reading():
            return replace(claimed, similar=_spelled_otherwise(context, Key(area, *stated[:2])))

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
        context, area = self._context, self._context.area(area)
        _, end = drafts.validity_period(context, ttl)
        stated = make_statement(subject, predicate, value, many=also, end=end)
        drafted = make_draft(stated, method, source, confidence, allow_secret=allow_secret)
        with context.projection.writing():
            observation = emit(context, "observation", area, drafted.content, ())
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
        context = self._context
        _, end = drafts.validity_period(context, ttl)
        stated = make_statement(subject, predicate, value, many=also, end=end)
        with context.projection.writing():
            cited = _claim_records(context, evidence)
            replaced = _claim_records(context, replaces)
            area = context.area(area or next((each.entry.area for each in cited), None))
            for each in (*cited, *replaced):
                if each.entry.area != area:
                    raise SaysoError(
                        "wrong-area",
                        f"{short(each.entry.id)} is in {each.entry.area}, and evidence and"
                        f" replacement stay within one area: cite what is in {area}",
                    )
            cited_ids = [each.entry.id for each in cited]
            content = drafts.proposal_content(stated, cited_ids, allow_secret)
            # An observation that the new proposal cites has to stay.
            ids = (i for each in replaced for i in _replaced_ids(context, each))
            withdraws = [i for i in ids if i not in cited_ids]
            proposal = emit(context, "proposal", area, content, withdraws)
            context.projection.catch_up()
            [entry] = context.router.journal.entries_for([proposal])
            verdict = context.projection.verdicts.recorded([entry.pos])[entry.pos].verdict
        reason = policy.reason(verdict.rule)
        return Proposed(area=area, proposal=proposal.hex(), verdict=verdict.decision, reason=reason)

    def retract(self, id: str, *, reason: str | None = None) -> Retracted:
        """Withdraw a claim of this node's.

        It stays on record, and nothing earlier comes back.

        Args:
            id: The claim's observation or proposal.
            reason: Why, for others to read.
        """
        context, content = self._context, drafts.reason_content(reason)
        with context.projection.writing():
            record = _claim_record(context, id)
            halves = context.projection.index.by_id(_own_ids(context, record, "retract"))
            ids = [each.entry.id for each in halves if not each.withdrawn]
            area = writable_area(record.entry.area)
            retraction = emit(context, "retraction", area, content, ids).hex() if ids else None
        return Retracted(retraction=retraction, withdrawn=[each.hex() for each in ids])

    def retract_session(
        self, session: str, *, reason: str | None = None, dry_run: bool = False
    ) -> Cleaned:
        """Withdraw all that a session of this node claimed, and put back what it replaced.

        A retraction revives nothing, so the replaced values are claimed again, as new emissions.

        Args:
            session: Its id, as `sayso log` shows it.
            reason: Why, for others to read.
            dry_run: Only show what would happen.
        """
        return retract_session(self._context, session, reason, dry_run)

    @operator_only
    def retract_redate(self, *, dry_run: bool = False) -> Redated:
        """Withdraw this node's claims that are dated ahead of its clock, and claim them again.

        Peers defer what was claimed while the clock was fast. Check that it is right now.

        Args:
            dry_run: Only show what would happen.
        """
        return redate(self._context, dry_run)


def _spelled_otherwise(context: Context, key: Key) -> list[Related]:
    """Beliefs that a claim on this key was perhaps meant to replace, or to stand beside."""
    projection, merged = context.projection, context.projection.merges.current()
    own = merged.canonical(key)
    found = (
        held
        for other in projection.index.spelled_like(key, _SPELLINGS_TRIED)
        # A subject that is merged with this one is no misspelling.
        if merged.canonical(other).subject != own.subject
        or bare_name(other.predicate) == bare_name(key.predicate)
        if merged.canonical(other) != own
        for held in projection.beliefs.about(other.subject, key.area, 1, other.predicate)
    )
    return related_results(context, islice(found, _SIMILAR_SHOWN))


def _claim_records(context: Context, prefixes: Sequence[str]) -> list[ClaimEntry]:
    records = (_claim_record(context, each) for each in as_list(prefixes))
    return list({each.entry.id: each for each in records}.values())


def _claim_record(context: Context, prefix: str) -> ClaimEntry:
    entry = context.names.emission(prefix)
    if entry.kind not in CLAIM_KINDS:
        raise SaysoError(
            "not-a-claim", f"{short(entry.id)} is of kind {entry.kind}: give a claim's id"
        )
    return context.projection.index.records([entry])[0]


def _replaced_ids(context: Context, record: ClaimEntry) -> list[bytes]:
    """Each node decides by its own rules whether this one may replace another's proposal."""
    if record.entry.node != context.router.node and record.entry.kind == "proposal":
        return [record.entry.id]
    return _own_ids(context, record, "replace")


def _own_ids(context: Context, record: ClaimEntry, act: str) -> list[bytes]:
    require_own(context, Author(record.entry.node, record.entry.actor), act)
    return both_halves(context, record.claim) if record.claim else [record.entry.id]
