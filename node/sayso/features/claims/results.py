"""What the methods for claiming return."""

from typing import Any, Literal

from sayso.core.result_base import Result
from sayso.core.results import Effect


class Observed(Result):
    area: str
    observation: str


class Proposed(Result):
    area: str
    proposal: str
    verdict: Literal["accept", "reject", "defer"]
    reason: str


class Retracted(Result):
    """`retraction` is None if there was nothing left to withdraw."""

    retraction: str | None
    withdrawn: list[str]


class Statement(Result):
    area: str
    subject: str
    predicate: str
    value: Any
    actor: str


class Cleaned(Effect):
    """What a session had claimed, and the values that it had replaced, now claimed again.

    `lost` counts the replaced values that cannot come back, as they have been erased.
    """

    session: str
    retracted: list[Statement]
    restored: list[Statement]
    lost: int


class Redated(Result):
    """The claims that were dated ahead."""

    claims: list[Statement]
    dry_run: bool
