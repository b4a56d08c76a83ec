"""The sessions that have registered on this node. They are kept in its settings, and never sent."""

import json
from typing import Any, NamedTuple

from sayso.common.processes import Process
from sayso_router.router import Router
from sayso_router.store.queries import ROWS_PER_STEP
from sayso_router.wire.emission import SKEW_MS

# How long a presence lasts. A session with no process to watch ends after this long unused.
LEASE_MS = 3_600_000


class Registration(NamedTuple):
    actor: str
    session: str
    started: int
    until: int  # When its lease ends.
    areas: dict[str, int]  # When its presence in each area expires.
    process: Process | None = None
    parent: int | None = None  # The pid of its process's parent, when it registered.
    task: str | None = None
    task_area: str | None = None  # The only area in which the task is published.
    task_since: int = 0  # When the task was given.
    project: str | None = None

    def is_live(self, now: int) -> bool:
        running = self.process.is_running() if self.process else None
        return _is_running(self.until, now) if running is None else running


def _is_running(lease_end: int, now: int) -> bool:
    """A lease that ends later than a new one would was given before the clock went back."""
    return now < lease_end <= now + LEASE_MS + SKEW_MS


def is_renewal_due(lease_end: int, now: int) -> bool:
    return lease_end - now < LEASE_MS // 2 or not _is_running(lease_end, now)


class SettingsNamespace:
    """The node's settings whose names start with one prefix."""

    def __init__(self, router: Router, prefix: str) -> None:
        self._settings, self._prefix = router.settings, prefix

    def all(self) -> list[Any]:
        return self._settings.under(self._prefix)

    def keys(self) -> list[list[str | None]]:
        names = self._settings.names(self._prefix)
        return [json.loads(each.removeprefix(self._prefix)) for each in names]

    def get(self, *key: str | None) -> Any:
        return self._settings.get(f"{self._prefix} {json.dumps(key)}")

    def put(self, *key: str | None, value: object) -> None:
        """A value of None removes the setting."""
        self._settings.set(f"{self._prefix} {json.dumps(key)}", value)


class Registry:
    def __init__(self, router: Router) -> None:
        self._sessions = SettingsNamespace(router, "session")
        # What each session had been told when it last asked.
        self.bookmarks = SettingsNamespace(router, "bookmark")
        # Warnings for a model that can be told only after its tool has run.
        self.warnings = SettingsNamespace(router, "warning")
        # The position in the journal up to which it has heard all announcements and mail.
        self.heard = SettingsNamespace(router, "heard")
        # The beliefs that it has been told unasked.
        self.recalled = SettingsNamespace(router, "recalled")
        # What the guard has denied it once, and so lets through.
        self.denied = SettingsNamespace(router, "denied")
        # Where no event tells of them: its open calls of subagents, and its last compaction.
        self.delegations = SettingsNamespace(router, "delegations")
        self.compactions = SettingsNamespace(router, "compaction")

    def all(self) -> list[Registration]:
        return [_read(each) for each in self._sessions.all()]

    def get(self, actor: str, session: str | None) -> Registration | None:
        stored = self._sessions.get(actor, session)
        return _read(stored) if stored else None

    def put(self, registration: Registration) -> None:
        self._sessions.put(registration.actor, registration.session, value=registration._asdict())

    def remove(self, registration: Registration) -> None:
        for namespace in self._namespaces():
            namespace.put(registration.actor, registration.session, value=None)

    def forget_unregistered(self) -> bool:
        """Drops what was recorded for sessions after their end. Says if more may be left."""
        registered = self._sessions.keys()
        left = [
            (namespace, key)
            for namespace in self._namespaces()
            for key in namespace.keys()  # noqa: SIM118
            if key[1] and key not in registered
        ]
        for namespace, key in left[:ROWS_PER_STEP]:
            namespace.put(*key, value=None)
        return len(left) > ROWS_PER_STEP

    def _namespaces(self) -> list[SettingsNamespace]:
        return [each for each in vars(self).values() if isinstance(each, SettingsNamespace)]

    def forget_told(self, actor: str, session: str | None) -> None:
        """For a session whose model has lost its context, and so has to be told again."""
        for namespace in (self.bookmarks, self.heard, self.recalled, self.denied):
            namespace.put(actor, session, value=None)

    def forget_text(self, text: str) -> None:
        """Removes the copies kept here of a text that is being erased, in the same transaction."""
        for each in self.all():
            task, project = (None if text in (it or "") else it for it in (each.task, each.project))
            if (task, project) != (each.task, each.project):
                due = dict.fromkeys(each.areas, 0)  # Renew its presences, which are erased too.
                self.put(each._replace(task=task, project=project, areas=due))
            # A warning may hold the text escaped or cut short, where no search would find it.
            self.warnings.put(each.actor, each.session, value=None)


def _read(stored: dict[str, Any]) -> Registration:
    process = stored["process"]
    return Registration(**{**stored, "process": Process(*process) if process else None})
