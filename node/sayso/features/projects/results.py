"""What the methods for projects return."""

from sayso.core.result_base import Result


class Project(Result):
    """`name` is that of the repository's folder, and `file` the `.sayso.toml` that applies.

    `projects` says whether this node gives each repository an area. `reads` has the patterns that
    unasked recall reads here. `sent_to` names the peers that may read the area, and may pass it on.
    """

    area: str
    name: str | None
    file: str | None
    projects: bool
    reads: list[str]
    sent_to: list[str]
