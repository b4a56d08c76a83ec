"""Single rows of the process table.

On Linux they are read from /proc: every command asks for its ancestors, and loading psutil takes as
long as starting Python.
"""

import os
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    """`start` is in ticks, from any origin that stays put when the clock is set."""

    pid: int
    parent: int
    name: str
    start: int


class Process(NamedTuple):
    """A pid is used again, but not with the same start. `table` tells sandboxes apart."""

    pid: int
    start: int
    table: int

    @classmethod
    def of(cls, pid: int) -> "Process | None":
        """None unless it is running."""
        found = row(pid)
        return cls(pid, found.start, _table()) if found else None

    def is_running(self) -> bool | None:
        """None if it is in a process table that cannot be seen from here."""
        return Process.of(self.pid) == self if self.table == _table() else None

    def parent(self) -> int | None:
        found = row(self.pid)
        return found.parent if found else None

    @property
    def session(self) -> str:
        """The name of its session, where the agent gives none."""
        return f"pid{self.pid}-{self.start:x}"


def row(pid: int) -> Row | None:
    """None if it has gone, or is a zombie."""
    if sys.platform != "linux":
        return portable_row(pid)
    opening, _, rest = _read(pid, "stat").rpartition(") ")  # proc_pid_stat(5)
    fields = rest.split()
    if not fields or fields[0] in ("Z", "X"):
        return None
    return Row(pid, int(fields[1]), opening.partition(" (")[2], int(fields[19]))


def command_line(pid: int) -> list[str]:
    if sys.platform != "linux":
        return portable_command_line(pid)
    text = _read(pid, "cmdline").rstrip("\0")
    # A program that sets its own title leaves spaces between the words.
    return text.split("\0") if "\0" in text else text.split()


def portable_row(pid: int) -> Row | None:
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return Row(pid, process.ppid(), process.name(), round(process.create_time() * 100))
    except (psutil.Error, ValueError):
        return None


def portable_command_line(pid: int) -> list[str]:
    import psutil

    try:
        return psutil.Process(pid).cmdline()
    except psutil.Error:
        return []


def _read(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            return os.fsdecode(file.read(4096))
    except OSError:
        return ""


@cache
def _table() -> int:
    try:
        return Path("/proc/self/ns/pid").stat().st_ino
    except OSError:
        return 0
