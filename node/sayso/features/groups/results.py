"""What the methods for groups return."""

from dataclasses import field
from datetime import datetime

from sayso.core.result_base import Result
from sayso.core.results import GroupState


class HostedGroup(Result):
    """`linked` counts the nodes that this hub links to it, of at most `cap`.

    `expiring` and `joiners` are as in `GroupState`.
    """

    name: str
    area: str
    keeper: str
    members: list[str]
    linked: int
    cap: int
    expiring: list[datetime] = field(default_factory=list)
    joiners: list[str] = field(default_factory=list)


class Groups(Result):
    """`warnings` say what a change still waits for, such as a hub that could not be reached.

    `backup` is the copy of the store that `group_create` made first, if it raised the format.
    """

    groups: list[GroupState]
    hosted: list[HostedGroup]
    warnings: list[str]
    backup: str | None = None


class GroupInvitation(Result):
    """`ticket` is the invitation. It and `expires` are None after `cancel`."""

    ticket: str | None
    group: str
    endpoints: list[str]
    expires: datetime | None
    is_served: bool
    warnings: list[str]
