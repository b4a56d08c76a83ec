"""What every operation works with: the open store, and who is calling."""

import copy
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from sayso.common.caller import Caller, Role
from sayso.core.homes import home_of
from sayso.core.meaning import Meaning
from sayso.core.names import Names
from sayso.core.project_file import root_of
from sayso.core.projects import Projects, Scope
from sayso.projection.config import CONFIG_AREA, DECISIONS_AREA
from sayso.projection.follower import Projection, no_beliefs
from sayso_router import faults, upkeep
from sayso_router.errors import SaysoError
from sayso_router.mailer import Mailer
from sayso_router.progress import Progress
from sayso_router.router import Router
from sayso_router.wire import names
from sayso_router.wire.emission import Heading


class Context:
    """An open node, as one caller sees it. The clock is `router.now`."""

    def __init__(self, caller: Caller, router: Router | None = None) -> None:
        """Opens the caller's home, unless it is given a router that has done so."""
        self.caller = caller
        self.home = home_of(caller, router)
        self.router = router or self.home.open()
        self.mailer = Mailer(self.router)
        self.projection = Projection(self.router)
        self.meaning = Meaning(self.router, self.projection)
        self.names = Names(self.router)
        self.projects = Projects(self.router)
        self._declared_scope = Scope()
        self.default_area: str | None = None
        if self.router.db.is_shared:  # Its projection is in memory, and so starts empty.
            self._keep_only_configuration()

    @property
    def scope(self) -> Scope:
        """It is worked out at each use, as a `Node` may stay open while it joins a group."""
        scope = self.projects.with_groups(self._declared_scope)
        if (area := self.default_area) and root_of(area) != scope.unjoined:
            return scope._replace(area=area, reads=(area, *scope.reads))
        return scope

    @property
    def node_id(self) -> str:
        return names.node_text(self.router.node)

    @property
    def actor(self) -> str:
        return self.caller.actor

    @property
    def session(self) -> str | None:
        return self.caller.session

    @property
    def is_hub(self) -> bool:
        return bool(self.router.settings.get("hub"))

    @property
    def database(self) -> str | None:
        """The name of the database that a hub is kept in, which is safe to show."""
        return self.router.db.name if self.router.db.is_shared else None

    def acting_as(self, actor: str, session: str | None, role: Role | None = None) -> "Context":
        """The same open store, for another caller. An agent cannot become an operator this way."""
        if role not in (None, "agent"):
            self.caller.require_operator("acting as an operator")
        other = copy.copy(self)
        other.caller = self.caller._replace(
            actor=names.require("actor", actor),
            session=names.require("session", session) if session else None,
            role=role or self.caller.role,
        )
        return other

    def work_in(self, folder: Path) -> None:
        """From now on, writes where this folder's project does. Call it outside any transaction."""
        self._declared_scope = self.projects.scope_of(folder)

    def close(self) -> None:
        self.router.db.close()

    def area(self, given: str | None) -> str:
        """The area to write in: the one given, or else the default.

        What is meant for a project's group stays on this node until it has joined that group.
        """
        area = writable_area(self.scope.area if given is None else given)
        if self._declared_scope.group:
            project = self.projects.with_groups(self._declared_scope)
            return project.area if root_of(area) == project.unjoined else area
        return area

    def heading(self, kind: str, area: str, withdraws: tuple[bytes, ...] = ()) -> Heading:
        return Heading(kind, self.actor, self.session, area, withdraws=withdraws)

    def require_beliefs(self) -> None:
        """For work that would change something before it finds out that this is a hub."""
        if self.is_hub:
            raise no_beliefs(self.router)

    def judge_arrivals(self, progress: Progress) -> tuple[int, SaysoError | None]:
        """Judges what has arrived, unless this is a hub, and then runs maintenance.

        Returns how many proposals now wait, and any failure, since what arrived is stored anyway.
        """
        pending = 0

        def judge() -> None:
            nonlocal pending
            self.projection.catch_up(progress)
            with self.router.db.reading():
                pending = self.projection.verdicts.count_deferred()

        judging = None if self.is_hub else faults.attempt(faults.JUDGING, judge)
        maintaining = self.try_maintenance()
        return pending, judging or maintaining

    def try_maintenance(self) -> SaysoError | None:
        work = partial(upkeep.run_maintenance, self.router, self.mailer)
        return faults.attempt(faults.MAINTENANCE, work)

    def reading(self) -> AbstractContextManager[None]:
        """Like `Projection.reading`, but it works on a hub too, where no claims are indexed."""
        return self.router.db.reading() if self.is_hub else self.projection.reading()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Like `Projection.writing`, but it works on a hub too, where no claims are indexed."""
        if self.is_hub:
            with self.router.db.writing():
                yield
                self._keep_only_configuration()
        else:
            with self.projection.writing():
                yield

    def set_http_address(self, url: str | None) -> None:
        """Stores it where `sayso console` looks for it."""
        with self.router.db.writing():
            self.router.settings.set("http", url)

    def become_hub(self) -> None:
        """Drops the beliefs. A hub never updates them, so they would keep text that peers erase."""
        with self.router.db.writing():
            if not self.is_hub:
                self.router.settings.set("hub", True)
                self._keep_only_configuration()
        self.projection.tidy()

    def index_hub_configuration(self) -> None:
        """For a store that has been mended. Any other node builds its projection on first use."""
        if self.is_hub:
            with self.router.db.writing():
                self._keep_only_configuration()

    def _keep_only_configuration(self) -> None:
        """A hub's projection holds only what its operator has set."""
        self.projection.clear()
        for area in (CONFIG_AREA, DECISIONS_AREA):
            self.projection.config.apply(self.router.journal.written_here(self.router.node, area))


def writable_area(area: str | None) -> str:
    if (area := names.require("area", area or "")) == names.NETWORK_AREA:
        raise SaysoError("bad-area", f"{area} is kept for cards and revocations: choose another")
    return area
