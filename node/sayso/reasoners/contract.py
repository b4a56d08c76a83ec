"""What a reasoner is asked, and what it may answer. Both are plain JSON data."""

import json
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any, Literal, NotRequired, TypedDict, cast

from sayso_router.errors import SaysoError

FORMAT = 1
VERDICTS = ("accept", "reject", "defer")
TIMEOUT = timedelta(seconds=60)
MAX_TOKENS = 4096
MAX_REPLY_BYTES = 2**20

_LONGEST_TIMEOUT = timedelta(days=1)


class Claim(TypedDict):
    """Times are RFC 3339 texts. Only an observation has a method, a source and a confidence."""

    id: str
    kind: Literal["observation", "proposal"]
    author: str
    trusted: bool
    time: str
    subject: str
    predicate: str
    value: Any
    many: bool
    valid_from: str | None
    valid_until: str | None
    method: str | None
    source: str | None
    confidence: int | None


class Belief(TypedDict):
    """A belief of the node's. `value` is None when it is contested."""

    subject: str
    predicate: str
    status: Literal["believed", "contested"]
    value: Any
    weight: int
    dissent: list[Any]


class Question(TypedDict):
    """One proposal, what it cites, and what the node believes on its subject in its area.

    `left_out` counts the evidence and beliefs that did not fit, or that hold a credential.

    With `similar`, that and `proposal` are two believed notes. To accept is then to say that both
    can stand, and to reject is to say that they repeat or contradict each other.
    """

    format: int
    area: str
    deferred_because: str
    proposal: Claim
    evidence: list[Claim]
    beliefs: list[Belief]
    left_out: int
    similar: NotRequired[Claim]


class Answer(TypedDict):
    """`proposal` may repeat the id that was asked about. Any other id makes the answer invalid."""

    verdict: Literal["accept", "reject", "defer"]
    reason: NotRequired[str]
    proposal: NotRequired[str]


Reasoner = Callable[[Question], Answer]


class ReasonerError(SaysoError):
    """A reasoner gave no answer. If `lasting`, the next question would fail too."""

    def __init__(self, code: str, text: str, *, lasting: bool = False) -> None:
        super().__init__(code, text)
        self.lasting = lasting


def bad_reply(fault: str) -> ReasonerError:
    return ReasonerError("reasoner-nonsense", fault)


def reply_too_large() -> ReasonerError:
    return bad_reply(f"it sent more than {MAX_REPLY_BYTES // 2**20} MiB")


def timed_out(timeout: float) -> ReasonerError:
    return ReasonerError("reasoner-timeout", f"no answer in {timeout:g}s: raise --timeout")


def timeout_seconds(timeout: timedelta) -> float:
    if not timedelta() < timeout <= _LONGEST_TIMEOUT:
        raise SaysoError("bad-duration", "a time-out has to be above zero, and at most a day")
    return timeout.total_seconds()


def read_json(text: str | bytes) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique_fields)
    except (ValueError, RecursionError):
        raise bad_reply("its reply is not one JSON value") from None


def _unique_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses repeated fields: a claim pasted unescaped into the reason could add a verdict."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise bad_reply("its reply has the same field twice")
    return fields


def read_answer(reply: object, proposal: str) -> Answer:
    """Keeps only the verdict and the reason, and ignores any other field of the reply."""
    verdict = reply.get("verdict") if isinstance(reply, Mapping) else None
    word = verdict.strip().lower() if isinstance(verdict, str) else None
    if not isinstance(reply, Mapping) or word not in VERDICTS:
        raise bad_reply('its reply is not an object whose "verdict" is accept, reject or defer')
    if reply.get("proposal") not in (None, proposal):
        raise bad_reply("it answered for another proposal than the one it was asked about")
    reason = reply.get("reason") or ""
    if not isinstance(reason, str):
        raise bad_reply('the "reason" in its reply is not text')
    return cast(Answer, {"verdict": word, "reason": reason})
