"""This node's own record of its sessions, which never leaves it."""

import json
from typing import Any, NamedTuple

from sayso.common.processes import Process
from sayso_router.router import Router

# How long a presence lasts, and so a session that has no process to watch.
LEASE_MS = 3_600_000


class Registration(NamedTuple):
    """`until` is when its lease ends. `areas` gives the expiry of its presence in each.

    `task` was given at `task_since`, and is told only in `task_area`.
    """

    actor: str
    session: str
    started: int
    until: int
    areas: dict[str, int]
    process: Process | None = None
    parent: int | None = None
    task: str | None = None
    task_area: str | None = None
    task_since: int = 0
    project: str | None = None

    def is_live(self, now: int) -> bool:
        running = self.process.is_running() if self.process else None
        return now < self.until if running is None else running


class Shelf:
    """Local values under one prefix of the node's settings."""

    def __init__(self, router: Router, prefix: str) -> None:
        self._router = router
        self._prefix = prefix

    def all(self) -> list[Any]:
        return self._router.settings.under(self._prefix)

    def get(self, *key: str | None) -> Any:
        return self._router.settings.get(f"{self._prefix} {json.dumps(key)}")

    def put(self, *key: str | None, value: object) -> None:
        """None removes it."""
        self._router.settings.set(f"{self._prefix} {json.dumps(key)}", value)


class Registry:
    def __init__(self, router: Router) -> None:
        self._sessions = Shelf(router, "session")
        # What each session had been told when it last asked.
        self.bookmarks = Shelf(router, "bookmark")
        # Warnings for a model that can be told only after its tool has run.
        self.warnings = Shelf(router, "warning")

    def all(self) -> list[Registration]:
        return [_read(each) for each in self._sessions.all()]

    def get(self, actor: str, session: str | None) -> Registration | None:
        stored = self._sessions.get(actor, session)
        return _read(stored) if stored else None

    def put(self, registration: Registration) -> None:
        self._sessions.put(*registration[:2], value=registration._asdict())

    def remove(self, registration: Registration) -> None:
        for shelf in (self._sessions, self.bookmarks, self.warnings):
            shelf.put(*registration[:2], value=None)

    def forget(self, text: str) -> None:
        """Within a write, drops the copies kept here of a text that is being erased."""
        for each in self.all():
            task, project = (None if text in (it or "") else it for it in (each.task, each.project))
            if (task, project) != (each.task, each.project):
                due = dict.fromkeys(each.areas, 0)  # Its presences are erased with the text.
                self.put(each._replace(task=task, project=project, areas=due))
            # A warning may hold the text escaped or cut short, where no search would find it.
            self.warnings.put(*each[:2], value=None)


def _read(stored: dict[str, Any]) -> Registration:
    process = stored["process"]
    return Registration(**{**stored, "process": Process(*process) if process else None})
