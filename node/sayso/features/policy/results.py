"""What the methods for trust and the policy return."""

from typing import Any

from sayso.core.result_base import Result
from sayso.core.results import Effect


class TrustEntry(Result):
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


class TrustList(Effect):
    """`groups` names those that give a voice to the node asked about, or else to any other."""

    entries: list[TrustEntry]
    groups: list[str]


class PredicateMeaning(Result):
    """`many` is None where the claims decide. `stale_after` is in seconds."""

    predicate: str
    many: bool | None
    schema: Any
    stale_after: float | None
    latest: bool
    note: str | None


class SubjectNote(Result):
    subject: str
    note: str


class Correction(Result):
    subject: str
    other: str


class Merge(Result):
    """`subject` goes by the name `other`. `area` is None if that is so in areas at large."""

    area: str | None
    subject: str
    other: str


class RefusedMerge(Merge):
    """`because` is the distinction that the merge would have broken."""

    because: Correction


class Ontology(Result):
    """`same_as` and `distinct_from` are the operator's; `merged` and `refused` are what follows."""

    predicates: list[PredicateMeaning]
    subjects: list[SubjectNote]
    same_as: list[Correction]
    distinct_from: list[Correction]
    claimed_corrections: bool
    merged: list[Merge]
    refused: list[RefusedMerge]


class Revised(Effect):
    """The entries of the policy that were set and removed, in words, and the effect."""

    set: list[str]
    removed: list[str]


class PolicyText(Result):
    """`text` is None if it went to a file."""

    text: str | None
    file: str | None


class Confusion(Result):
    """When the truth was `truth`, the voice said `said` in `percent` of the cases."""

    predicate: str
    truth: Any
    said: Any
    percent: int


class VoiceRecord(Result):
    """`accuracy` is a percentage, over the `compared` answers that another voice also gave."""

    area: str
    voice: str
    accuracy: int
    compared: int
    commonest_mistake: Confusion | None


class Learned(Effect):
    """`keys` counts those on which voices could be compared. The best voices come first."""

    keys: int
    voices: list[VoiceRecord]
    undone: bool
