"""Checks a statement and builds the content of its claim, before anything is signed."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sayso.common import times
from sayso.common.credentials import refuse_credentials
from sayso.core.context import Context
from sayso.rules import claims
from sayso.rules.claims import Statement
from sayso_router.errors import Refusal, SaysoError
from sayso_router.wire import bodies, cbor
from sayso_router.wire.bodies import Content

DEFAULT_METHOD = "stated"
DEFAULT_CONFIDENCE = 100
# A readable message for each field that the schema validator can refuse.
_FIELD_MESSAGES = {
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


def make_statement(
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


def make_draft(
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
        raise _explain_refusal(refusal) from None
    refuse_credentials(content, unless=allow_secret)
    return Draft(stated, content)


def proposal_content(stated: Statement, evidence: Sequence[bytes], allow_secret: bool) -> Content:
    try:
        content = claims.proposal_content(stated, evidence)
    except Refusal as refusal:
        raise _explain_refusal(refusal) from None
    refuse_credentials(content, unless=allow_secret)
    return content


def reason_content(reason: str | None) -> Content:
    refuse_credentials(reason)
    try:
        return bodies.validate("retraction", cbor.normalise({"reason": reason} if reason else {}))
    except Refusal as refusal:
        raise _explain_refusal(refusal) from None


def _explain_refusal(refusal: Refusal) -> SaysoError:
    if refusal.code != "bad-body":
        return refusal
    field = refusal.text.partition(":")[0].rpartition(" ")[2]
    return SaysoError("bad-claim", _FIELD_MESSAGES.get(field, refusal.text))


def validity_period(
    context: Context,
    ttl: timedelta | None,
    start: datetime | None = None,
    end: datetime | None = None,
) -> tuple[int | None, int | None]:
    if ttl is not None and end is not None:
        raise SaysoError("usage", "give either a ttl or an end time, not both")
    since = times.instant(start) if start else None
    if ttl is not None:
        return since, (context.router.now() if since is None else since) + times.span(ttl)
    return since, times.instant(end) if end else None
