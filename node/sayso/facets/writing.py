"""How a claim is put into the journal, shared by everything that writes one."""

from collections.abc import Sequence
from typing import NamedTuple

from sayso.credentials import refuse_credentials
from sayso.facets.base import Facet
from sayso.rules import claims
from sayso.rules.claims import Author, Claim, Observation, Proposal, Statement
from sayso_router.errors import Refusal, SaysoError
from sayso_router.wire import bodies, cbor
from sayso_router.wire.bodies import Content
from sayso_router.wire.emission import MAX_WITHDRAWS

DEFAULT_METHOD = "stated"
DEFAULT_CONFIDENCE = 100

# The schemas' rules in words, by the field that a refusal names.
_RULES = {
    "statement.subject": "the subject has to be text of 1 to 512 characters",
    "statement.predicate": "the predicate has to be text of 1 to 128 characters",
    "method": "the method has to be text of 1 to 64 characters",
    "source": "the source has to be text of up to 1,024 characters",
    "confidence": "the confidence has to be a whole number from 0 to 100",
    "evidence": "the evidence has to be 1 to 64 different ids",
    "reason": "the reason has to be text of up to 1,024 characters",
}


class Draft(NamedTuple):
    """An observation that has passed every check, and is ready to sign."""

    statement: Statement
    content: Content


def statement(
    subject: str,
    predicate: str,
    value: object,
    *,
    many: bool = False,
    start: int | None = None,
    end: int | None = None,
) -> Statement:
    if start is not None and end is not None and end <= start:
        raise SaysoError("bad-time", "the statement would stop holding before it starts")
    names = cbor.normalise(subject), cbor.normalise(predicate)
    return Statement(*names, claims.value_text(cbor.normalise(value)), bool(many), start, end)


def draft(
    stated: Statement,
    method: str = DEFAULT_METHOD,
    source: str | None = None,
    confidence: int = DEFAULT_CONFIDENCE,
    *,
    allow_secret: bool = False,
) -> Draft:
    try:
        content = claims.observation_content(stated, method, source, confidence)
    except Refusal as refusal:
        raise explained(refusal) from None
    if not allow_secret:
        refuse_credentials(content)
    return Draft(stated, content)


def reason_content(reason: str | None) -> Content:
    refuse_credentials(reason, allowable=False)
    try:
        return bodies.validate("retraction", cbor.normalise({"reason": reason} if reason else {}))
    except Refusal as refusal:
        raise explained(refusal) from None


def explained(refusal: Refusal) -> SaysoError:
    if refusal.code != "bad-body":
        return refusal
    field = refusal.text.partition(":")[0].rpartition(" ")[2]
    return SaysoError("bad-claim", _RULES.get(field, refusal.text))


class Writing(Facet):
    def _emit_claim(
        self, drafted: Draft, area: str, withdraws: Sequence[bytes] = ()
    ) -> tuple[bytes, bytes]:
        """Returns the ids of the observation and the proposal."""
        observation = self._emit_withdrawing("observation", area, drafted.content, ())
        content = {"statement": drafted.content["statement"], "evidence": [observation.hex()]}
        return observation, self._emit_withdrawing("proposal", area, content, withdraws)

    def _emit_withdrawing(
        self, kind: str, area: str, content: Content, withdraws: Sequence[bytes]
    ) -> bytes:
        """What one envelope cannot withdraw goes into retractions after it."""
        ids = tuple(dict.fromkeys(withdraws))
        try:
            first = self._router.emit(self._heading(kind, area, ids[:MAX_WITHDRAWS]), content)
        except Refusal as refusal:
            if refusal.code != "too-large":
                raise
            raise Refusal(
                refusal.code, f"{refusal.text}: shorten the value, or claim where to find it"
            ) from None
        for start in range(MAX_WITHDRAWS, len(ids), MAX_WITHDRAWS):
            share = ids[start : start + MAX_WITHDRAWS]
            self._router.emit(self._heading("retraction", area, share), {})
        return first.id

    def _own_claims(
        self, area: str, subject: str, predicate: str, value: str | None = None
    ) -> list[tuple[Proposal, list[bytes]]]:
        """This actor's live proposals on a key, each with the ids that withdraw it whole.

        A merge that was only claimed is not followed, or a peer could make this node withdraw.
        """
        index, key = self._projection.index, (area, subject, predicate)
        author = Author(self._router.node, self.actor)
        records = [
            record
            for ref in index.sharing(key, self._projection.merges.current().operators_names(key))
            for record in index.by_key(ref, live_only=True, author=author, value=value)
        ]
        live = {each.entry.id: each.live for each in records if each.live}
        return [
            (
                claim,
                [claim.id, *(c for c in claim.evidence if c in live and is_pair(claim, live[c]))],
            )
            for claim in live.values()
            if isinstance(claim, Proposal)
        ]

    def _with_twins(self, claim: Claim) -> list[bytes]:
        """Both halves of a claim, given either."""
        index = self._projection.index
        key = index.keys(*claim.statement[:2])[claim.area]
        others = (each.claim for each in index.by_key(key, live_only=False, author=claim.author))
        twins = (o.id for o in others if o and (is_pair(claim, o) or is_pair(o, claim)))
        return [claim.id, *twins]

    def _require_own(self, author: Author, act: str) -> None:
        if author.node != self._router.node:
            raise SaysoError(
                "not-yours",
                f"that is {self._label(*author)}'s, and only its own node can {act} it:"
                " here you can `sayso decide ID reject`, or `sayso erase --local`",
            )
        if author.actor != self.actor:
            self._caller.require_operator(f"to {act} another actor's claim")


def is_pair(proposal: Claim, observation: Claim) -> bool:
    return (
        isinstance(proposal, Proposal)
        and isinstance(observation, Observation)
        and proposal.evidence == (observation.id,)
        and proposal.statement.agrees(observation.statement)
    )
