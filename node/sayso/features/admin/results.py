"""What the methods for looking after a node return."""

from datetime import datetime
from typing import Literal

from sayso.core.result_base import Result
from sayso.core.results import Fault, Fork, LinkState, LogEntry, Refusal


class Token(Result):
    id: str
    actor: str
    role: Literal["agent", "operator"]
    created: datetime
    expires: datetime | None


class NewToken(Token):
    """`token` is the secret. The node keeps only its hash, so it cannot be shown again."""

    token: str


class Tokens(Result):
    tokens: list[Token]


class Identity(Result):
    node: str
    name: str
    home: str
    # Where a hub in PostgreSQL is kept, without the user and the password.
    database: str | None = None


class Moved(Result):
    """`kept` is the folder that now has the hub's former file."""

    node: str
    name: str
    database: str
    kept: str


class Status(Result):
    """A hub keeps no beliefs, so its counts of them are None. So are they while judging fails.

    `judging` is set while an edit of the policy has yet to reach some beliefs. `group_warnings` say
    where this node cannot write, and who waits for it. `ended_groups` is as for `Links`.
    """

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
    judging: bool
    in_custody: int
    forks: int
    links: list[LinkState]
    refusals: list[Refusal]
    warnings: list[str]
    connection_warnings: list[str]
    group_warnings: list[str]
    ended_groups: list[str]
    database: str | None = None
    websocket: str | None = None


class Gap(Result):
    node: str
    area: str | None
    first: int
    last: int


class Verification(Result):
    valid: int
    invalid: int
    forks: int
    gaps: int
    faults: list[Fault]
    fork_list: list[Fork]
    gap_list: list[Gap]


class Saved(Result):
    file: str
    has_root: bool


class Compacted(Result):
    """The bytes that the store and its write-ahead log took.

    `backup` is the copy of a hub's store from before its format was raised.
    """

    before: int
    after: int
    backup: str | None


class Rotated(Result):
    """`foreign` counts the emissions kept under the old key that were not written here."""

    key: str
    generation: int
    revoked: str
    foreign: int


class RevokedKey(Result):
    """`last_kept` is the newest of what keeps its standing, and `cut` the first that loses it."""

    key: str
    kept: int
    lost: int
    last_kept: list[LogEntry]
    cut: list[LogEntry]


class Revoked(Result):
    node: str
    keys: list[RevokedKey]
    dry_run: bool
