"""What the methods for projects return."""

from sayso.core.result_base import Result


class Project(Result):
    """`name` is that of the repository's folder, and `file` the `.sayso.toml` that applies.

    `projects` says whether this node gives each repository an area. `reads` has the patterns that
    unasked recall reads here. `sent_to` names the peers that may read the area, and may pass it on.
    If the area is a `group`'s, those peers only carry it sealed, and its `members` read it.
    `notice` says why work here does not reach the group that the project is shared with.
    """

    area: str
    name: str | None
    file: str | None
    projects: bool
    reads: list[str]
    sent_to: list[str]
    group: str | None
    members: list[str]
    notice: str | None


class EarlierClaims(Result):
    """This node's own notes and claims in the project's earlier `areas`.

    So many were `claimed` again in the group just now, and so many are `waiting` for that. Those
    that look like a `secret` need `allow_secret`. Those that are `tied` stay where they are: they
    rest on another claim, support or challenge one, or are too large to seal.
    """

    areas: list[str]
    claimed: int
    waiting: int
    secret: int
    tied: int


class SharedProject(Result):
    """`written` says whether `file` has changed, and so has to be committed."""

    area: str
    name: str
    file: str
    written: bool
    group: str
    members: list[str]
    hub: str | None
    is_served: bool
    earlier: EarlierClaims
    warnings: list[str]
