"""The sessions on this machine: the registered ones, and any other agent in the process table."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from sayso.common import agents
from sayso.common.processes import Process
from sayso.core.repositories import project_name
from sayso.features.pulse.registry import Registration
from sayso.features.pulse.results import Vitals
from sayso_router.platforms import process_table


class LocalSession(NamedTuple):
    actor: str
    session: str
    registration: Registration | None
    pid: int | None = None
    started: int | None = None
    project: str | None = None
    orphaned: bool = False
    memory: int | None = None


def local_sessions(registered: Sequence[Registration]) -> list[LocalSession]:
    running = _running_agents()
    # An agent may start through a wrapper of the same name, and the two are one session.
    wrappers = {
        pid: parent
        for pid, (name, parent) in running.items()
        if running.get(parent, ("",))[0] == name
    }
    orphans = {pid for pid in running if _is_adopted(wrappers.get(pid, pid))}
    found = []
    for each in registered:
        local = LocalSession(each.actor, each.session, each, None, each.started, each.project)
        if each.process and each.process.is_running():
            local = _with_process(local, each.process.pid, orphans, each.parent)
        found.append(local)
    taken = {each.pid for each in found}
    taken |= {*wrappers.values(), *(pid for pid, outer in wrappers.items() if outer in taken)}
    for pid, (name, _) in running.items():
        if pid not in taken and (process := Process.of(pid)):
            found.append(_with_process(LocalSession(name, process.session, None), pid, orphans))
    return found


def vitals(home: Path) -> Vitals:
    memory, disk = psutil.virtual_memory(), shutil.disk_usage(home)
    return Vitals(
        load=round(process_table.load_average(), 2),
        processors=psutil.cpu_count() or 1,
        memory_free=memory.available,
        memory_total=memory.total,
        disk_free=disk.free,
        disk_total=disk.total,
    )


def _running_agents() -> dict[int, tuple[str, int]]:
    """Each agent's name and parent, by pid. A daemon is no session, and is no orphan either."""
    rows = filter(None, map(process_table.info, psutil.pids()))
    return {
        row.pid: (agent.name, row.parent)
        for row in rows
        if (agent := agents.recognise(row)) and not agents.is_shared(row.pid)
    }


def _is_adopted(pid: int) -> bool:
    row = process_table.info(pid)
    # A container's first process never had a parent.
    return row is not None and row.parent != 0 and process_table.has_lost_parent(row)


def _with_process(
    local: LocalSession, pid: int, orphans: set[int], first_parent: int | None = None
) -> LocalSession:
    local = local._replace(pid=pid)
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        local = local._replace(
            started=int(process.create_time() * 1000),
            orphaned=pid in orphans or first_parent not in (None, process.ppid()),
            memory=process.memory_info().rss,
        )
        if not local.project and (folder := process.cwd()):
            local = local._replace(project=project_name(Path(folder)))
    return local
