"""What the methods for trust and the policy return."""

from dataclasses import dataclass
from typing import Any

from sayso.core.results import Effect


@dataclass(frozen=True, kw_only=True)
class TrustEntry:
    """`area` is a pattern. An entry that blocks has no weight."""

    who: str
    node: str
    actor: str | None
    area: str
    blocked: bool
    weight: int | None
    voice: str | None
    each_actor: bool
    keep_existing: bool


@dataclass(frozen=True, kw_only=True)
class TrustList(Effect):
    entries: list[TrustEntry]


@dataclass(frozen=True, kw_only=True)
class PredicateMeaning:
    """`many` is None where the claims decide. `stale_after` is in seconds."""

    predicate: str
    many: bool | None
    schema: Any
    stale_after: float | None
    latest: bool
    note: str | None


@dataclass(frozen=True, kw_only=True)
class SubjectNote:
    subject: str
    note: str


@dataclass(frozen=True, kw_only=True)
class Correction:
    subject: str
    other: str


@dataclass(frozen=True, kw_only=True)
class Merge:
    """`subject` goes by the name `other`. `area` is None if that is so in areas at large."""

    area: str | None
    subject: str
    other: str


@dataclass(frozen=True, kw_only=True)
class RefusedMerge(Merge):
    """`because` is the distinction that the merge would have broken."""

    because: Correction


@dataclass(frozen=True, kw_only=True)
class Ontology:
    """`same_as` and `distinct_from` are the operator's; `merged` and `refused` are what follows."""

    predicates: list[PredicateMeaning]
    subjects: list[SubjectNote]
    same_as: list[Correction]
    distinct_from: list[Correction]
    claimed_corrections: bool
    merged: list[Merge]
    refused: list[RefusedMerge]


@dataclass(frozen=True, kw_only=True)
class Revised(Effect):
    """The entries of the policy that were set and removed, in words, and the effect."""

    set: list[str]
    removed: list[str]


@dataclass(frozen=True, kw_only=True)
class PolicyText:
    """`text` is None if it went to a file."""

    text: str | None
    file: str | None


@dataclass(frozen=True, kw_only=True)
class Confusion:
    """When the truth was `truth`, the voice said `said` in `percent` of the cases."""

    predicate: str
    truth: Any
    said: Any
    percent: int


@dataclass(frozen=True, kw_only=True)
class VoiceRecord:
    """`accuracy` is a percentage, over the `compared` answers that another voice also gave."""

    area: str
    voice: str
    accuracy: int
    compared: int
    commonest_mistake: Confusion | None


@dataclass(frozen=True, kw_only=True)
class Learned(Effect):
    """`keys` counts those on which voices could be compared. The best voices come first."""

    keys: int
    voices: list[VoiceRecord]
    undone: bool
