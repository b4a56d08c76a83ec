"""Looks up single processes.

On Linux they are read from /proc: every command asks for its ancestors, and loading psutil takes as
long as starting Python.
"""

import os
import re
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple


class ProcessInfo(NamedTuple):
    """`start` is in ticks, from any origin that stays put when the clock is set."""

    pid: int
    parent: int
    name: str
    start: int


class Process(NamedTuple):
    """A pid can be reused, but not with the same start. `table` is the pid namespace."""

    pid: int
    start: int
    table: int

    @classmethod
    def of(cls, pid: int) -> "Process | None":
        """None unless it is running."""
        found = info(pid)
        return cls(pid, found.start, _namespace()) if found else None

    def is_running(self) -> bool | None:
        """None if it is in a pid namespace that cannot be seen from here."""
        return Process.of(self.pid) == self if self.table == _namespace() else None

    def parent(self) -> int | None:
        found = info(self.pid)
        return found.parent if found else None

    @property
    def session(self) -> str:
        """The name of its session, where the agent gives none."""
        return f"pid{self.pid}-{self.start:x}"


def is_named_by_pid(session: str | None) -> bool:
    return bool(re.fullmatch(r"pid\d+-[0-9a-f]+", session or ""))


def info(pid: int) -> ProcessInfo | None:
    """None if it has gone, or is a zombie."""
    if sys.platform != "linux":
        return portable_info(pid)
    opening, _, rest = _read(pid, "stat").rpartition(") ")  # proc_pid_stat(5)
    fields = rest.split()
    if not fields or fields[0] in ("Z", "X"):
        return None
    return ProcessInfo(pid, int(fields[1]), opening.partition(" (")[2], int(fields[19]))


def command_line(pid: int) -> list[str]:
    if sys.platform != "linux":
        return portable_command_line(pid)
    text = _read(pid, "cmdline").rstrip("\0")
    # A program that sets its own title leaves spaces between the words.
    return text.split("\0") if "\0" in text else text.split()


def portable_info(pid: int) -> ProcessInfo | None:
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return ProcessInfo(pid, process.ppid(), process.name(), round(process.create_time() * 100))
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
def _namespace() -> int:
    try:
        return Path("/proc/self/ns/pid").stat().st_ino
    except OSError:
        return 0
