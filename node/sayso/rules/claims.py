"""Statements, observations, proposals and adjudications (spec/claims.md). No I/O."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sayso.rules.citations import Citation
from sayso.rules.ontology import NOTE
from sayso_router.errors import Refusal
from sayso_router.wire import bodies, cbor
from sayso_router.wire.bodies import Content

MAX_CHALLENGES = 16

_value_encoder = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))
# How much an adjudication may hold and still fit an emission, even a sealed one.
_ADJUDICATION_BYTES = 47_000
_ID_BYTES = 66
_IDS_PER_GROUP = 512


def value_text(value: object) -> str:
    """One text for each value, so that 1, "1" and true stay apart (CLAIM-2)."""
    return _value_encoder.encode(value)


class Statement(NamedTuple):
    """`value` is the value's one JSON text. It holds from `start` until just before `end`."""

    subject: str
    predicate: str
    value: str
    many: bool = False
    start: int | None = None
    end: int | None = None

    @classmethod
    def read(cls, content: Content) -> "Statement":
        value = value_text(content["value"])
        optional = content.get("many", False), content.get("from"), content.get("until")
        return cls(content["subject"], content["predicate"], value, *optional)

    def content(self) -> Content:
        optional = {"many": self.many or None, "from": self.start, "until": self.end}
        return {
            "subject": self.subject,
            "predicate": self.predicate,
            "value": json.loads(self.value),
            **{name: field for name, field in optional.items() if field is not None},
        }

    @property
    def is_note(self) -> bool:
        return self.predicate == NOTE and self.many and self.value.startswith('"')

    def agrees(self, other: "Statement") -> bool:
        same_key = self.subject == other.subject and self.predicate == other.predicate
        return same_key and self.value == other.value


class Author(NamedTuple):
    node: bytes
    actor: str


class Observation(NamedTuple):
    """A statement that its author saw for itself. `pos` is its position in this node's journal."""

    id: bytes
    author: Author
    area: str
    time: int
    statement: Statement
    method: str
    source: str | None
    confidence: int
    pos: int = 0
    cites: tuple[Citation, ...] = ()
    challenges: tuple[bytes, ...] = ()
    received: int = 0  # When this node stored it.
    vouched: bool = False  # Whether a group makes its author a voice.

    def content(self) -> Content:
        """The body with which to emit it again."""
        content = observation_content(self.statement, self.method, self.source, self.confidence)
        return {**content, **annotations_content(self.cites, self.challenges)}


class Proposal(NamedTuple):
    """A request to believe a statement, citing other claims as evidence."""

    id: bytes
    author: Author
    area: str
    time: int
    statement: Statement
    evidence: tuple[bytes, ...]
    pos: int = 0
    received: int = 0
    vouched: bool = False


Claim = Observation | Proposal
CLAIM_KINDS = ("observation", "proposal")


def displaces(new: Statement, earlier: Proposal, now: int) -> bool:
    """Whether a new claim takes the place of its author's earlier one on the same key."""
    old = earlier.statement
    if new.many:
        return old.agrees(new)
    # Statements about different periods do not contradict each other, so both stay.
    old_start = earlier.time if old.start is None else old.start
    ends_before = new.end is not None and new.end <= min(old_start, now)
    starts_after = new.start is not None and old.end is not None and old.end <= new.start
    return not (ends_before or starts_after)


def remainder(new: Statement, earlier: Proposal, now: int) -> Statement | None:
    """The part of a displaced statement that holds today, if the new one is about another time."""
    old = earlier.statement
    if old.end is not None and old.end <= now:
        return None
    start = min(earlier.time, now) if old.start is None else old.start
    if new.start is not None and max(now, start) < new.start:
        return old._replace(start=start, end=new.start)
    if new.end is not None and new.end <= now:
        return old._replace(start=new.end)
    return None


def read_claim(
    kind: str,
    id: bytes,
    author: Author,
    area: str,
    time: int,
    content: Any,
    pos: int,
    received: int = 0,
    vouched: bool = False,
) -> Claim:
    """Raises a Refusal unless the content meets the schema of its kind."""
    bodies.validate(kind, content)
    statement = Statement.read(content["statement"])
    if kind == "proposal":
        evidence = tuple(map(bytes.fromhex, content["evidence"]))
        return Proposal(id, author, area, time, statement, evidence, pos, received, vouched)
    how = content["method"], content.get("source"), content["confidence"]
    observation = Observation(
        id, author, area, time, statement, *how, pos, (), (), received, vouched
    )
    if "cites" not in content and "challenges" not in content:
        return observation
    cites = map(Citation.read, _annotation(content, "cites"))
    return observation._replace(
        cites=tuple(each for each in cites if each.says_something),
        challenges=tuple(map(bytes.fromhex, _annotation(content, "challenges"))),
    )


def _annotation(content: Content, name: str) -> list[Any]:
    """NOTE-1: a field that is malformed is ignored, and its observation stays live."""
    try:
        return list(bodies.validate("annotations", {name: content.get(name)})[name])
    except Refusal:
        return []


def observation_content(
    statement: Statement, method: str, source: str | None, confidence: int
) -> Content:
    how = {"method": method, "confidence": confidence, **({"source": source} if source else {})}
    return _checked("observation", {"statement": statement.content(), **how})


def annotations_content(cites: Sequence[Citation], challenges: Sequence[bytes]) -> Content:
    """The optional fields of a note's observation."""
    fields = {"cites": [c.content() for c in cites], "challenges": [c.hex() for c in challenges]}
    given = {name: members for name, members in fields.items() if members}
    return _checked("annotations", given) if given else {}


def proposal_content(statement: Statement, evidence: Sequence[bytes]) -> Content:
    cited = [each.hex() for each in evidence]
    return _checked("proposal", {"statement": statement.content(), "evidence": cited})


def _checked(kind: str, content: Content) -> Content:
    return bodies.validate(kind, cbor.normalise(content))


class Support(NamedTuple):
    """A voice behind a proposal. `witness` is the index of its observation in the evidence."""

    voice: str
    weight: int
    witness: int | None = None


Decision = Literal["accept", "reject", "defer"]


class Verdict(NamedTuple):
    decision: Decision
    rule: str
    support: tuple[Support, ...] = ()
    reason: str | None = None

    def public(self) -> "Verdict":
        """The verdict as others may see it."""
        return Verdict(self.decision, self.rule)


class Adjudication(NamedTuple):
    """A node's verdicts by proposal, under the policy with the given hash."""

    policy: bytes
    verdicts: Mapping[bytes, Verdict]

    @classmethod
    def read(cls, content: Any) -> "Adjudication":
        bodies.validate("adjudication", content)
        verdicts = {}
        for group in content["verdicts"]:
            support = tuple(
                Support(each["voice"], each["weight"], each.get("witness"))
                for each in group.get("support", ())
            )
            verdict = Verdict(group["verdict"], group["rule"], support, group.get("reason"))
            verdicts.update(dict.fromkeys(map(bytes.fromhex, group["proposals"]), verdict))
        return cls(bytes.fromhex(content["policy"]), verdicts)

    def contents(self) -> Iterator[tuple[Content, list[bytes]]]:
        """As few bodies as will hold the verdicts, each with the proposals that it covers."""
        alike: dict[Verdict, list[bytes]] = {}
        for proposal, verdict in self.verdicts.items():
            alike.setdefault(verdict, []).append(proposal)
        groups: list[Content] = []
        covered: list[bytes] = []
        size = 0
        for verdict, proposals in alike.items():
            head = _group(verdict)
            for start in range(0, len(proposals), _IDS_PER_GROUP):
                batch = proposals[start : start + _IDS_PER_GROUP]
                needed = len(cbor.encode(head)) + _ID_BYTES * (len(batch) + 1)
                if size + needed > _ADJUDICATION_BYTES:
                    yield {"policy": self.policy.hex(), "verdicts": groups}, covered
                    groups, covered, size = [], [], 0
                groups.append({**head, "proposals": [each.hex() for each in batch]})
                covered += batch
                size += needed
        if groups:
            yield {"policy": self.policy.hex(), "verdicts": groups}, covered


def _group(verdict: Verdict) -> dict[str, Any]:
    group: dict[str, Any] = {"verdict": verdict.decision, "rule": verdict.rule}
    if verdict.reason:
        group["reason"] = verdict.reason
    if verdict.support:
        group["support"] = [
            {name: field for name, field in each._asdict().items() if field is not None}
            for each in verdict.support
        ]
    return group
