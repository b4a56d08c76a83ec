"""What the methods for looking after a node return."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sayso.core.results import Fault, Fork, LinkState, LogEntry, Refusal


@dataclass(frozen=True, kw_only=True)
class Token:
    id: str
    actor: str
    role: Literal["agent", "operator"]
    created: datetime
    expires: datetime | None


@dataclass(frozen=True, kw_only=True)
class NewToken(Token):
    """`token` is the secret. The node keeps only its hash, so it cannot be shown again."""

    token: str


@dataclass(frozen=True, kw_only=True)
class Tokens:
    tokens: list[Token]


@dataclass(frozen=True, kw_only=True)
class Identity:
    node: str
    name: str
    home: str


@dataclass(frozen=True, kw_only=True)
class Status:
    """A hub keeps no beliefs, so its counts of them are None."""

    node: str
    name: str
    home: str
    serving: bool
    listening: str | None
    hub: bool
    emissions: int
    believed: int | None
    contested: int | None
    pending: int | None
    in_custody: int
    forks: int
    links: list[LinkState]
    refusals: list[Refusal]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Gap:
    node: str
    area: str | None
    first: int
    last: int


@dataclass(frozen=True, kw_only=True)
class Verification:
    valid: int
    invalid: int
    forks: int
    gaps: int
    faults: list[Fault]
    fork_list: list[Fork]
    gap_list: list[Gap]


@dataclass(frozen=True, kw_only=True)
class Saved:
    file: str
    has_root: bool


@dataclass(frozen=True, kw_only=True)
class Rotated:
    """`foreign` counts the emissions kept under the old key that were not written here."""

    key: str
    generation: int
    revoked: str
    foreign: int


@dataclass(frozen=True, kw_only=True)
class RevokedKey:
    """`last_kept` is the newest of what keeps its standing, and `cut` the first that loses it."""

    key: str
    kept: int
    lost: int
    last_kept: list[LogEntry]
    cut: list[LogEntry]


@dataclass(frozen=True, kw_only=True)
class Revoked:
    node: str
    keys: list[RevokedKey]
    dry_run: bool
