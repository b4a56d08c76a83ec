"""What the methods for mail return."""

from datetime import datetime
from typing import Literal

from sayso.core.result_base import Result

MOST_WITHHELD = 100


class Sent(Result):
    """`actor` wrote it. While it is queued, `waiting` says why."""

    id: str
    to: str
    status: Literal["queued", "delivered", "unreadable", "expired"]
    text: str | None
    time: datetime
    expires: datetime
    actor: str = ""
    waiting: str | None = None


class Message(Result):
    """`missing_before` counts earlier messages from this sender that have not arrived."""

    id: str
    from_: str
    node: str
    text: str
    time: datetime
    trusted: bool
    acknowledged: bool
    missing_before: int


class Inbox(Result):
    """`notices` is this actor's own mail that failed. `withheld` counts the messages left out
    because their author is blocked or their key revoked, up to 100 from a blocked node.
    """

    messages: list[Message]
    notices: list[Sent]
    withheld: int


class Outbox(Result):
    """`total` counts those beyond the limit too."""

    messages: list[Sent]
    total: int


class Acknowledged(Result):
    acknowledged: list[str]


class Route(Result):
    """`path` starts at this node, and is empty if there is none. `reason` says how it was found."""

    to: str
    path: list[str]
    by_uplink: bool
    reason: str
    alternatives: list[list[str]]
