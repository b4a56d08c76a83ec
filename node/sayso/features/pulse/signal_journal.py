"""Reads and writes the pulse's signals (presences, holds and announcements) in the journal.

The record of this node's own sessions, which their presences report, is in registry.py.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sayso.common.caller import forget_session
from sayso.common.processes import Process
from sayso.features.pulse import overlap, signals
from sayso.features.pulse.registry import LEASE_MS, Registration, Registry, is_renewal_due
from sayso.features.pulse.signals import Owner, Signal
from sayso.features.pulse.trust_filter import TrustFilter
from sayso_router.errors import SaysoError
from sayso_router.router import Router
from sayso_router.store.sqlite import file_of
from sayso_router.wire.bodies import Content
from sayso_router.wire.emission import MAX_WITHDRAWS, Heading

# For what has to stay on this node.
PRIVATE_AREA = "local.pulse"
# The default lifetime of a session's hold. It normally ends sooner, with the session.
HOLD_MS = 86_400_000


class CurrentSignals(NamedTuple):
    registered: list[Registration]  # This node's live sessions.
    remote: list[Signal]  # The presences of all other sessions.
    holds: list[Signal]
    announcements: list[Signal]
    is_partial: bool  # Strangers have written more than was read.


class SignalJournal:
    def __init__(self, router: Router) -> None:
        self._router = router
        self.trust = TrustFilter(router)
        self.registry = Registry(router)

    def current(self) -> CurrentSignals:
        """Leaves out a session that has crashed, even before its end has been written."""
        now = self._router.now()
        with self._router.db.reading():
            rows, known = self.trust.unexpired(now, signals.KINDS), self.registry.all()
        current = signals.counted(rows.entries, now)
        live = [each for each in known if each.is_live(now)]
        ours = {self._owner(each) for each in known}
        remote = [each for each in current if each.kind == "presence" and each.owner not in ours]
        awake = {(each.owner, each.area) for each in remote}
        awake |= {(self._owner(each), area) for each in live for area in each.areas}
        holds = [each for each in current if each.kind == "hold"]
        # PULSE-8: a session's hold counts only while the session is present in the hold's area.
        holds = [h for h in holds if not h.owner.session or (h.owner, h.area) in awake]
        announcements = [each for each in current if each.kind == "announcement"]
        return CurrentSignals(live, remote, holds, announcements, rows.is_partial)

    def is_trusted(self, signal: Signal) -> bool:
        return self.trust.of(signal.owner, signal.area, signal.vouched) == "trusted"

    def unblocked(self, found: Iterable[Signal]) -> list[Signal]:
        """PULSE-10. The trusted come first, so that no stranger crowds them out of a list."""
        rated = [(self.trust.of(each.owner, each.area, each.vouched), each) for each in found]
        return [each for kept in ("trusted", "stranger") for level, each in rated if level == kept]

    def others_holds(self, now: CurrentSignals, me: Owner, process: Process | None) -> list[Signal]:
        """One session may act as several actors, and may have begun before its id was known."""
        sessions = (me.session, process and process.session)
        in_process = (each for each in now.registered if process and each.process == process)
        mine = {me, *(self._owner(each) for each in in_process if each.session in sessions)}
        return [each for each in now.holds if each.owner not in mine]

    def collisions(self, holds: Iterable[Signal], target: Content) -> list[Signal]:
        # Blocked authors are dropped before matching, as their globs may be made to waste time.
        return [each for each in self.unblocked(holds) if overlap.meet(target, each.content)]

    def register(
        self,
        me: Owner,
        area: str | None,
        process: Process | None,
        *,
        task: str | None = None,
        project: str | None = None,
    ) -> None:
        """Records that a session is running. Given an area, also publishes its presence there."""
        if not me.session:
            return
        now = self._router.now()
        with self._router.db.writing():
            known = self.registry.get(me.actor, me.session)
            if known and not known.is_live(now):  # Resumed after a crash.
                self.end_session(known)
                known = None
            known = known or Registration(me.actor, me.session, now, 0, {})
            entry = known._replace(until=now + LEASE_MS, project=project or known.project)
            if task and (task, area) != (known.task, known.task_area):
                entry = entry._replace(task=task, task_area=area, task_since=now)
            if process and process != known.process:
                entry = entry._replace(process=process, parent=process.parent())
            changed = any(_presence(entry, each) != _presence(known, each) for each in known.areas)
            areas = {**({area: 0} if area else {}), **known.areas}
            renew = [*areas] if changed else _areas_to_renew(areas, now)
            self._save_and_publish(entry._replace(areas=areas), renew)
            if process and process != known.process and me.session != process.session:
                self.take_over(self.registry.get(me.actor, process.session), me, process)

    def hold(self, me: Owner, area: str, content: Content, lifetime: int = HOLD_MS) -> bytes:
        """Takes a hold, in place of any that the session has on the same thing in the area."""
        with self._router.db.writing():
            same = [
                each
                for each in self._unexpired(me)
                if (each.kind, each.area) == ("hold", area) and same_target(each.content, content)
            ]
            return self.emit("hold", me, area, content, lifetime, same)

    def release(self, me: Owner, ended: Sequence[Signal]) -> None:
        for area in dict.fromkeys(each.area for each in ended):
            within = [each for each in ended if each.area == area]
            for start in range(0, len(within), MAX_WITHDRAWS):
                self.emit("release", me, area, {}, 0, within[start : start + MAX_WITHDRAWS])

    def drop_task(self, released: Iterable[Signal]) -> None:
        """A session that releases its hold on a task is no longer shown as working on it."""
        for each in released:
            entry = self.registry.get(each.owner.actor, each.owner.session)
            if entry and entry.task and entry.task == each.content.get("task"):
                self._save_and_publish(entry._replace(task=None), [*entry.areas])

    def end_session(self, entry: Registration | None) -> list[Signal]:
        """PULSE-14, inside a write transaction. Returns the holds that end with the session."""
        if entry is None:
            return []
        owner = self._owner(entry)
        ended = [each for each in self._unexpired(owner) if each.kind != "announcement"]
        self.release(owner, ended)
        self.registry.remove(entry)
        for each in self.registry.all():
            if self._owner(each).parent == owner:
                ended += self.end_session(each)
        if entry.process:
            forget_session(file_of(self._router.db).path.parent, entry.process, entry.session)
        return [each for each in ended if each.kind == "hold"]

    def take_over(self, other: Registration | None, me: Owner, process: Process | None) -> None:
        """Ends another session, and moves its holds to `me`.

        That is a subagent that has finished, or `me` itself from before its id was known.
        """
        if other:
            holds = self.end_session(other)
            for area in other.areas:
                self.register(me, area, process, task=_presence(other, area).get("task"))
            for each in holds:
                self.hold(
                    me, each.area, each.content, each.until - max(each.since, self._router.now())
                )

    def run_maintenance(self) -> None:
        """Ends the sessions that have died, and renews the presences of idle ones."""
        now = self._router.now()
        self._router.journal.add_indexes()

        def overdue(each: Registration) -> list[str]:
            is_running = each.process and each.process.is_running()
            due = _areas_to_renew(each.areas, now) if is_running else []
            return list(filter(self._router.can_write, due))

        def unchanged(each: Registration) -> bool:
            return each.is_live(now) and not (overdue(each) or self._task_erased(each))

        if self._router.db.is_read_only or all(map(unchanged, self.registry.all())):
            return
        with self._router.db.writing():
            for each in self.registry.all():
                if not each.is_live(now):
                    self.end_session(each)
                elif self._task_erased(each):  # Its next presence must not repeat the erased task.
                    self._save_and_publish(each._replace(task=None), [*each.areas])
                elif areas := overdue(each):
                    self._save_and_publish(each._replace(until=now + LEASE_MS), areas)

    def emit(
        self,
        kind: str,
        me: Owner,
        area: str,
        content: Content,
        lifetime: int,
        ends: Sequence[Signal] = (),
    ) -> bytes:
        """PULSE-1, PULSE-2: a release lasts as long as what it `ends`, and a signal `lifetime`.

        In a group whose key this node lacks it writes nothing, and the id is empty.
        """
        if problem := signals.fault(kind, content):
            raise SaysoError(f"bad-{kind}", f"in the {kind}, {problem}")
        if not self._router.can_write(area):
            return b""
        expires = self._router.now() + lifetime
        if kind == "release":
            expires = max(expires, *(each.expires for each in ends))
        elif any(each.expires > expires for each in ends):
            self.release(me, ends)
            ends = ()
        withdraws = tuple(each.id for each in ends[:MAX_WITHDRAWS])
        heading = Heading(kind, me.actor, me.session, area, expires=expires, withdraws=withdraws)
        return self._router.emit(heading, content).id

    def _save_and_publish(self, entry: Registration, areas: Sequence[str]) -> None:
        """Saves the entry, and renews its presence in these areas."""
        owner, now = self._owner(entry), self._router.now()
        # Either is later than now only if the clock has gone back.
        entry = entry._replace(started=min(entry.started, now))
        entry = entry._replace(task_since=min(entry.task_since, now))
        earlier = self._unexpired(owner) if areas else []
        for area in areas:
            ends = [each for each in earlier if (each.kind, each.area) == ("presence", area)]
            self.emit("presence", owner, area, _presence(entry, area), LEASE_MS, ends)
        # A presence that was skipped stays due, since no hold counts without it (PULSE-8).
        leases = {area: now + LEASE_MS if self._router.can_write(area) else 0 for area in areas}
        self.registry.put(entry._replace(areas=entry.areas | leases))

    def _task_erased(self, entry: Registration) -> bool:
        journal, node = self._router.journal, self._router.node
        return bool(entry.task) and any(
            each.erased and each.here and each.time >= entry.task_since
            for each in journal.unexpired(entry.task_since, "presence", node)
            if (each.actor, each.session) == (entry.actor, entry.session)
        )

    def _unexpired(self, owner: Owner) -> list[Signal]:
        """The owner's signals that nothing has ended, not even another actor.

        It includes those that do not count here because of a wrong clock, as they may elsewhere.
        """
        journal, now = self._router.journal, self._router.now()
        rows = (row for kind in signals.KINDS for row in journal.unexpired(now, kind, owner.node))
        ours = (e for e in rows if e.kind == "release" or (e.actor, e.session) == owner[1:])
        return signals.current(sorted(each for each in ours if each.standing))

    def _owner(self, entry: Registration) -> Owner:
        return Owner(self._router.node, entry.actor, entry.session)


def same_target(one: Content, other: Content) -> bool:
    return all(one.get(name) == other.get(name) for name in ("task", "path", "shape", "checkout"))


def _presence(entry: Registration, area: str) -> Content:
    """PULSE-20: a session's task is published only in the area for which it was given."""
    task = entry.task if area == entry.task_area else None
    fields = {"task": task, "project": entry.project, "started": entry.started}
    return {name: value for name, value in fields.items() if value}


def _areas_to_renew(areas: dict[str, int], now: int) -> list[str]:
    return [area for area, expires in areas.items() if is_renewal_due(expires, now)]
