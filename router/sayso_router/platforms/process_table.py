"""Looks up single processes.

On Linux they are read from /proc: every command asks for its ancestors, and loading psutil takes as
long as starting Python.
"""

import os
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

# Besides process 1, these become the parent of a process whose own parent has exited.
_ADOPTERS = ("systemd", "init", "launchd")


class ProcessInfo(NamedTuple):
    """`start` is in ticks, from any origin that stays put when the clock is set."""

    pid: int
    parent: int
    name: str
    start: int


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


def parent_pid() -> int:
    """On Windows a virtual environment's `python.exe` only starts the real one, and is skipped."""
    if sys.platform == "win32" and sys.prefix != sys.base_prefix and (stub := info(os.getppid())):
        return stub.parent
    return os.getppid()


def has_lost_parent(child: ProcessInfo) -> bool:
    """Whether the process that started it has exited, as far as that can be told."""
    parent = info(child.parent)
    if sys.platform == "win32":  # The child keeps its parent's pid, which may be given out again.
        return parent is None or parent.start > child.start
    if child.parent == 1 or (parent and parent.name in _ADOPTERS):
        return True
    try:  # A process shares its original parent's terminal session, unless it leads its own.
        return os.getsid(child.pid) not in (child.pid, os.getsid(child.parent))
    except OSError:
        return False


def load_average() -> float:
    """Over the last minute. Windows keeps none, and counts as idle."""
    if sys.platform == "win32":
        return 0.0
    return os.getloadavg()[0]


def portable_info(pid: int) -> ProcessInfo | None:
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return ProcessInfo(pid, process.ppid(), process.name(), round(process.create_time() * 100))
    except (psutil.Error, OSError, ValueError):
        return None


def portable_command_line(pid: int) -> list[str]:
    import psutil

    try:
        return psutil.Process(pid).cmdline()
    except (psutil.Error, OSError):
        return []


def _read(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            return os.fsdecode(file.read(4096))
    except OSError:
        return ""


@cache
def namespace() -> int:
    """Tells this table of processes from those of other containers."""
    try:
        return Path("/proc/self/ns/pid").stat().st_ino
    except OSError:
        return 0
