"""Who is awake and what they hold: reading it from the journal, and writing to it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sayso.common.caller import forget_session
from sayso.common.processes import Process
from sayso.features.pulse import overlap, signals
from sayso.features.pulse.regard import Regard, Regarder
from sayso.features.pulse.registry import LEASE_MS, Registration, Registry
from sayso.features.pulse.signals import Owner, Signal
from sayso_router.errors import SaysoError
from sayso_router.router import Router
from sayso_router.wire.bodies import Content
from sayso_router.wire.emission import MAX_WITHDRAWS, Heading

# A session's holds end with it, so theirs is only a last resort.
HOLD_MS = 86_400_000


class Present(NamedTuple):
    """What counts just now. `registered` is this node's live sessions, and `remote` the rest."""

    registered: list[Registration]
    remote: list[Signal]
    holds: list[Signal]
    announcements: list[Signal]


class Board:
    def __init__(self, router: Router) -> None:
        self._router = router
        self.regarder = Regarder(router)
        self.registry = Registry(router)

    def present(self) -> Present:
        """It writes nothing, and still leaves out a session that has just crashed."""
        router = self._router
        with router.db.reading():
            current, known = self._current(), self.registry.all()
        now = router.now()
        live = [each for each in known if each.is_live(now)]
        ours = {self._owner(each) for each in known}
        reported = [each for each in current if each.kind == "presence" and each.owner not in ours]
        awake = {(each.owner, each.area) for each in reported}
        awake |= {(self._owner(each), area) for each in live for area in each.areas}
        return Present(
            live,
            reported,
            [
                each
                for each in current
                if each.kind == "hold"
                and (not each.owner.session or (each.owner, each.area) in awake)  # PULSE-8
            ],
            [each for each in current if each.kind == "announcement"],
        )

    def regard(self, signal: Signal) -> Regard:
        return self.regarder.of(signal.owner, signal.area)

    def heard(self, found: Iterable[Signal]) -> list[Signal]:
        """PULSE-10. The trusted come first, so that no stranger crowds them out of a list."""
        regarded = [(self.regard(each), each) for each in found]
        return [each for kept in ("trusted", "stranger") for its, each in regarded if its == kept]

    def others_holds(self, present: Present, me: Owner, process: Process | None) -> list[Signal]:
        """A session may act under several names, and may have begun before it knew its own."""
        names = (me.session, process and process.session)
        selves = {
            me,
            *(
                self._owner(each)
                for each in present.registered
                if process and each.process == process and each.session in names
            ),
        }
        return [each for each in present.holds if each.owner not in selves]

    def meeting(self, holds: Iterable[Signal], target: Content) -> list[Signal]:
        # The blocked go first, as their globs may be made to waste the hook's time.
        return [each for each in self.heard(holds) if overlap.meet(target, each.content)]

    def attend(
        self,
        me: Owner,
        area: str | None,
        process: Process | None,
        *,
        task: str | None = None,
        project: str | None = None,
    ) -> None:
        """Notes that a session is awake. Given an area, it says so there too."""
        if not me.session:
            return
        now = self._router.now()
        with self._router.db.writing():
            held = self.registry.get(me.actor, me.session)
            if held and not held.is_live(now):  # Resumed after a crash.
                self.end(held)
                held = None
            held = held or Registration(me.actor, me.session, now, 0, {})
            entry = held._replace(until=now + LEASE_MS, project=project or held.project)
            if task and (task, area) != (held.task, held.task_area):
                entry = entry._replace(task=task, task_area=area, task_since=now)
            if process and process != held.process:
                entry = entry._replace(process=process, parent=process.parent())
            changed = any(_told(entry, each) != _told(held, each) for each in held.areas)
            areas = {**({area: 0} if area else {}), **held.areas}
            self._report(entry._replace(areas=areas), [*areas] if changed else _due(areas, now))
            if process and process != held.process and me.session != process.session:
                self._adopt(self.registry.get(me.actor, process.session), me, process)

    def hold(self, me: Owner, area: str, content: Content, lifetime: int = HOLD_MS) -> bytes:
        """Takes a hold, in place of any that the session has on the same thing in the area."""
        with self._router.db.writing():
            same = [
                each
                for each in self._current(me)
                if (each.kind, each.area) == ("hold", area) and same_target(each.content, content)
            ]
            if any(each.expires > self._router.now() + lifetime for each in same):
                self.release(me, same)  # What ends a hold has to outlast it.
                same = []
            return self.emit("hold", me, area, content, lifetime, same)

    def release(self, me: Owner, ended: Sequence[Signal]) -> None:
        for area in dict.fromkeys(each.area for each in ended):
            within = [each for each in ended if each.area == area]
            for start in range(0, len(within), MAX_WITHDRAWS):
                self.emit("release", me, area, {}, 0, within[start : start + MAX_WITHDRAWS])

    def drop_task(self, released: Iterable[Signal]) -> None:
        """A session that lets go of a task is no longer shown as working on it."""
        for each in released:
            entry = self.registry.get(*each.owner[1:])
            if entry and entry.task and entry.task == each.content.get("task"):
                self._report(entry._replace(task=None), [*entry.areas])

    def end(self, entry: Registration) -> list[Signal]:
        """PULSE-14. Returns the holds that end with the session."""
        owner = self._owner(entry)
        ended = [each for each in self._current(owner) if each.kind != "announcement"]
        self.release(owner, ended)
        self.registry.remove(entry)
        if entry.process:
            forget_session(self._router.db.path.parent, entry.process, entry.session)
        return [each for each in ended if each.kind == "hold"]

    def tend(self) -> None:
        """Tells peers of sessions that have died, and that idle ones are still there."""
        now = self._router.now()

        def overdue(each: Registration) -> list[str]:
            return _due(each.areas, now) if each.process and each.process.is_running() else []

        def unchanged(each: Registration) -> bool:
            return each.is_live(now) and not (overdue(each) or self._task_erased(each))

        if all(map(unchanged, self.registry.all())):
            return
        with self._router.db.writing():
            for each in self.registry.all():
                if not each.is_live(now):
                    self.end(each)
                elif self._task_erased(each):  # Or the next presence would say it again.
                    self._report(each._replace(task=None), [*each.areas])
                elif areas := overdue(each):
                    self._report(each._replace(until=now + LEASE_MS), areas)

    def emit(
        self,
        kind: str,
        me: Owner,
        area: str,
        content: Content,
        lifetime: int,
        ends: Sequence[Signal] = (),
    ) -> bytes:
        """PULSE-1, PULSE-2: it lasts for its lifetime, or as long as what it ends."""
        if problem := signals.fault(kind, content):
            raise SaysoError(f"bad-{kind}", f"in the {kind}, {problem}")
        expires = max([self._router.now() + lifetime, *(each.expires for each in ends)])
        withdraws = tuple(each.id for each in ends[:MAX_WITHDRAWS])
        heading = Heading(kind, me.actor, me.session, area, expires=expires, withdraws=withdraws)
        return self._router.emit(heading, content).id

    def _report(self, entry: Registration, areas: Sequence[str]) -> None:
        """Saves the entry, and renews its presence in these areas."""
        owner = self._owner(entry)
        earlier = (
            [each for each in self._current(owner) if each.kind == "presence"] if areas else []
        )
        for area in areas:
            ends = [each for each in earlier if each.area == area]
            self.emit("presence", owner, area, _told(entry, area), LEASE_MS, ends)
        renewed = dict.fromkeys(areas, self._router.now() + LEASE_MS)
        self.registry.put(entry._replace(areas=entry.areas | renewed))

    def _task_erased(self, entry: Registration) -> bool:
        return bool(entry.task) and any(
            (each.kind, each.actor, each.session) == ("presence", entry.actor, entry.session)
            and each.time >= entry.task_since
            for each in self._router.journal.erased_and_expiring(entry.task_since)
        )

    def _adopt(self, nameless: Registration | None, me: Owner, process: Process) -> None:
        """Moves over what a session did before it learned the name that its agent gives it."""
        if nameless:
            holds = self.end(nameless)
            for area in nameless.areas:
                self.attend(me, area, process, task=_told(nameless, area).get("task"))
            for each in holds:
                self.hold(me, each.area, each.content, each.expires - self._router.now())

    def _current(self, owner: Owner | None = None) -> list[Signal]:
        """With an owner, only theirs. Another actor's release may have ended one of them."""
        journal, now = self._router.journal, self._router.now()
        entries = journal.unexpired(now, signals.KINDS, owner, node_wide_kind="release")
        return signals.current(entries)

    def _owner(self, entry: Registration) -> Owner:
        return Owner(self._router.node, entry.actor, entry.session)


def same_target(one: Content, other: Content) -> bool:
    return all(one.get(name) == other.get(name) for name in ("task", "path", "shape", "checkout"))


def _told(entry: Registration, area: str) -> Content:
    """A session's presence in an area. PULSE-20: the task stays where it was given."""
    task = entry.task if area == entry.task_area else None
    told = {"task": task, "project": entry.project, "started": entry.started}
    return {name: value for name, value in told.items() if value}


def _due(areas: dict[str, int], now: int) -> list[str]:
    return [area for area, expires in areas.items() if expires - now < LEASE_MS // 2]
