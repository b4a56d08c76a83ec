"""What the methods for claiming return."""

from dataclasses import dataclass
from typing import Any, Literal

from sayso.core.results import Effect


@dataclass(frozen=True, kw_only=True)
class Observed:
    area: str
    observation: str


@dataclass(frozen=True, kw_only=True)
class Proposed:
    area: str
    proposal: str
    verdict: Literal["accept", "reject", "defer"]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Retracted:
    """`retraction` is None if there was nothing left to withdraw."""

    retraction: str | None
    withdrawn: list[str]


@dataclass(frozen=True, kw_only=True)
class Statement:
    area: str
    subject: str
    predicate: str
    value: Any
    actor: str


@dataclass(frozen=True, kw_only=True)
class Cleaned(Effect):
    """What a session had claimed, and the values that it had replaced, now claimed again.

    `lost` counts the replaced values that cannot come back, as they have been erased.
    """

    session: str
    retracted: list[Statement]
    restored: list[Statement]
    lost: int
