"""The sessions on this machine. The process table says who is there; registration only adds."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from sayso.common import agents, processes
from sayso.common.processes import Process
from sayso.features.pulse.places import Checkout
from sayso.features.pulse.registry import Registration
from sayso.features.pulse.results import Vitals

# What takes in a process whose parent has gone, besides process 1.
_ADOPTERS = ("systemd", "init", "launchd")


class Seat(NamedTuple):
    actor: str
    session: str
    registration: Registration | None
    pid: int | None = None
    started: int | None = None
    project: str | None = None
    orphaned: bool = False
    memory: int | None = None


def seats(registered: Sequence[Registration]) -> list[Seat]:
    running = _running_agents()
    # An agent may start through a wrapper of its own, and the two are one session.
    wrappers = {
        pid: parent
        for pid, (name, parent) in running.items()
        if running.get(parent, ("",))[0] == name
    }
    orphans = {pid for pid in running if _is_adopted(wrappers.get(pid, pid))}
    found = []
    for each in registered:
        seat = Seat(each.actor, each.session, each, started=each.started, project=each.project)
        if each.process and each.process.is_running():
            seat = _described(seat, each.process.pid, orphans, each.parent)
        found.append(seat)
    taken = {each.pid for each in found}
    taken |= {*wrappers.values(), *(pid for pid, outer in wrappers.items() if outer in taken)}
    for pid, (name, _) in running.items():
        if pid not in taken and (process := Process.of(pid)):
            found.append(_described(Seat(name, process.session, None), pid, orphans, None))
    return found


def project_of(folder: Path) -> str | None:
    checkout = Checkout.around(folder)
    return checkout.root.name.encode(errors="replace").decode() if checkout.git else None


def vitals(home: Path) -> Vitals:
    memory, disk = psutil.virtual_memory(), shutil.disk_usage(home)
    return Vitals(
        load=round(psutil.getloadavg()[0], 2),
        processors=psutil.cpu_count() or 1,
        memory_free=memory.available,
        memory_total=memory.total,
        disk_free=disk.free,
        disk_total=disk.total,
    )


def _running_agents() -> dict[int, tuple[str, int]]:
    """Each agent's name and parent, by pid."""
    rows = filter(None, map(processes.info, psutil.pids()))
    return {row.pid: (agent.name, row.parent) for row in rows if (agent := agents.recognise(row))}


def _is_adopted(pid: int) -> bool:
    row = processes.info(pid)
    if row is None or row.parent == 0:  # A container's first process never had a parent.
        return False
    parent = processes.info(row.parent)
    if row.parent == 1 or (parent and parent.name in _ADOPTERS):
        return True
    try:  # A child is born into its parent's terminal session, and leaves only to lead its own.
        return os.getsid(pid) not in (pid, os.getsid(row.parent))
    except (AttributeError, OSError):
        return False


def _described(seat: Seat, pid: int, orphans: set[int], first_parent: int | None) -> Seat:
    seat = seat._replace(pid=pid)
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        seat = seat._replace(
            started=int(process.create_time() * 1000),
            orphaned=pid in orphans or first_parent not in (None, process.ppid()),
            memory=process.memory_info().rss,
        )
        if not seat.project and (folder := process.cwd()):
            seat = seat._replace(project=project_of(Path(folder)))
    return seat
