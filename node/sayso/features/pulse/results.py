"""What the methods for the pulse return."""

from dataclasses import field
from datetime import datetime
from typing import Any, Literal

from sayso.core.result_base import Result

ProbeKind = Literal["command", "process", "port", "http", "file"]


class Session(Result):
    """`reported` is when another node last vouched for it, and None for one on this machine.

    `memory` is in bytes. An orphan's parent process has gone.
    """

    author: str
    node: str
    session: str | None
    you: bool
    trusted: bool
    registered: bool
    task: str | None
    project: str | None
    started: datetime | None
    reported: datetime | None = None
    pid: int | None = None
    orphaned: bool = False
    memory: int | None = None


class Hold(Result):
    """`path` is relative to its repository. `here` says whether that is the caller's.

    Only `who` fills in `collides_with`, which has ids, and the `project` of its session or area.
    """

    id: str
    author: str
    node: str
    session: str | None
    you: bool
    trusted: bool
    area: str | None
    kind: Literal["file", "folder", "glob", "task"]
    path: str | None
    task: str | None
    note: str | None
    here: bool
    time: datetime
    expires: datetime
    collides_with: list[str] = field(default_factory=list)
    project: str | None = None


class Held(Result):
    """`hold` is the id. It is taken whatever it collides with.

    Matching misses many tasks that are described differently, so `other_tasks` has the nearest of
    those that did not match, for the reader to judge.
    """

    hold: str
    expires: datetime
    collisions: list[Hold]
    other_tasks: list[Hold]


class Released(Result):
    released: list[str]


class Announcement(Result):
    id: str
    author: str
    node: str
    session: str | None
    area: str
    text: str
    handoff: bool
    time: datetime
    expires: datetime


class Announced(Result):
    announcement: str
    handoff: bool
    expires: datetime


class Promoted(Result):
    area: str
    subject: str
    observation: str
    proposal: str


class Probe(Result):
    """`target` is what it looks at. `found` or `error` is from its last run, at `checked`."""

    subject: str
    predicate: str
    area: str | None
    kind: ProbeKind
    target: list[str]
    found: str | None
    error: str | None
    checked: datetime | None


class Probes(Result):
    probes: list[Probe]


class FailedProbe(Result):
    subject: str
    predicate: str
    error: str
    area: str | None = None


class ProbeState(Result):
    """How a probe's last finding stands to the belief. Only `agrees` is an all-clear.

    It is `outdated` if the belief has been stated since, or the finding has been erased. With no
    `area`, it checks every area.
    """

    subject: str
    predicate: str
    area: str | None
    state: Literal["never-run", "failed", "outdated", "no-belief", "diverges", "agrees"]
    found: str | None
    error: str | None
    checked: datetime | None


class Divergence(Result):
    """A belief that a probe contradicts. `stated` is when the belief was last stated."""

    area: str
    subject: str
    predicate: str
    believed: Any
    contested: bool
    voices: list[str]
    stated: datetime
    found: str
    observation: str
    checked: datetime


class ProbeRun(Result):
    probes: list[ProbeState]
    divergences: list[Divergence]


class Vitals(Result):
    """`load` is over the last minute. Sizes are in bytes, and the disk is the node's."""

    load: float
    processors: int
    memory_free: int
    memory_total: int
    disk_free: int
    disk_total: int


class Roster(Result):
    """`omitted` counts what is beyond the limit, and `withheld` strangers' announcements.

    With `more_withheld`, strangers have written more than was read, counted or listed.
    Only `who` fills in `probes`, and the totals, which count what is beyond the limit too.
    """

    divergences: list[Divergence]
    failed_probes: list[FailedProbe]
    sessions: list[Session]
    orphans: int
    holds: list[Hold]
    announcements: list[Announcement]
    vitals: Vitals
    omitted: int
    withheld: int
    more_withheld: bool = False
    probes: list[ProbeState] = field(default_factory=list)
    total_sessions: int = 0
    total_holds: int = 0
    total_announcements: int = 0
