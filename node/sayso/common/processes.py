"""Names a process in a way that no later one can share."""

import re
from typing import NamedTuple

from sayso_router.platforms.process_table import info, namespace


class Process(NamedTuple):
    """A pid can be reused, but not with the same start. `table` is the pid namespace."""

    pid: int
    start: int
    table: int

    @classmethod
    def of(cls, pid: int) -> "Process | None":
        """None unless it is running."""
        found = info(pid)
        return cls(pid, found.start, namespace()) if found else None

    def is_running(self) -> bool | None:
        """None if it is in a pid namespace that cannot be seen from here."""
        return Process.of(self.pid) == self if self.table == namespace() else None

    def parent(self) -> int | None:
        found = info(self.pid)
        return found.parent if found else None

    @property
    def session(self) -> str:
        """The name of its session, where the agent gives none."""
        return f"pid{self.pid}-{self.start:x}"


def is_named_by_pid(session: str | None) -> bool:
    return bool(re.fullmatch(r"pid\d+-[0-9a-f]+", session or ""))
