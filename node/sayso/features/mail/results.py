"""What the methods for mail return."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Sent:
    id: str
    to: str
    status: Literal["queued", "delivered", "unreadable", "expired"]
    text: str | None
    time: datetime
    expires: datetime


@dataclass(frozen=True, kw_only=True)
class Message:
    """`missing_before` counts earlier messages from this sender that have not arrived."""

    id: str
    from_: str
    node: str
    text: str
    time: datetime
    trusted: bool
    acknowledged: bool
    missing_before: int


@dataclass(frozen=True, kw_only=True)
class Inbox:
    """`notices` is this actor's own mail that failed. `withheld` counts the messages left out
    because their author is blocked or their key revoked.
    """

    messages: list[Message]
    notices: list[Sent]
    withheld: int


@dataclass(frozen=True, kw_only=True)
class Outbox:
    """`total` counts those beyond the limit too."""

    messages: list[Sent]
    total: int


@dataclass(frozen=True, kw_only=True)
class Acknowledged:
    acknowledged: list[str]


@dataclass(frozen=True, kw_only=True)
class Route:
    """`path` starts at this node, and is empty if there is none. `reason` says how it was found."""

    to: str
    path: list[str]
    by_uplink: bool
    reason: str
    alternatives: list[list[str]]
