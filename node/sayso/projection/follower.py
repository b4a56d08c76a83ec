"""Follows the journal: indexes what is new, judges what that touches, and folds again.

The router calls nobody. This keeps its own position, and catches up after writes and before reads.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sayso.projection import reach
from sayso.projection.beliefs import Before, Beliefs
from sayso.projection.config import CONFIG_AREA, Config
from sayso.projection.index import Index
from sayso.projection.merges import Merges
from sayso.projection.verdicts import Verdicts
from sayso.rules.items import LocalPolicy
from sayso_router.errors import SaysoError
from sayso_router.router import Router
from sayso_router.store.journal import Entry, Point

# Raising this makes every home rebuild its projection on first use.
_FORMAT = 4
_BATCH = 2048
_CROWD = 64
# If the clock is set back further than this, verdicts given "later" no longer hold.
_CLOCK_SLACK_MS = 60_000

Progress = Callable[[int, int | None], None]


def quiet(done: int, total: int | None) -> None:
    """The progress report that goes nowhere."""


class _Undo(Exception):
    pass


class _Position(NamedTuple):
    point: Point
    change: int
    time: int


class Projection:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._db = router.db
        self._journal = router.journal
        self.config = Config(router)
        self.index = Index(router, self.config)
        self.merges = Merges(router)
        self.verdicts = Verdicts(router, self.index, self.config)
        self.beliefs = Beliefs(router.db, self.index, self.config, self.merges)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A view that takes in at least everything committed before the call."""
        self.catch_up()
        with self._db.reading():
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One durable transaction, which starts from an up-to-date projection and leaves one."""
        self.catch_up()
        with self._db.writing():
            self.catch_up()
            yield
            self.catch_up()

    @contextmanager
    def trial(self, *, keep: bool) -> Iterator[Before]:
        """Like `writing`, and collects the beliefs that change. Unless kept, it is undone."""
        try:
            with self.writing(), self.beliefs.recording() as before:
                yield before
                if not keep:
                    raise _Undo
        except _Undo:
            pass

    def keys_behind(self, subject: str, predicate: str) -> dict[str, list[int]]:
        """By area, the keys whose claims count toward this belief, whatever name they used."""
        namings = self.merges.current()
        found: dict[str, list[int]] = {}
        for name in namings.any_name(subject):
            for area, ref in self.index.keys(name, predicate).items():
                if namings.home((area, name, predicate)) == namings.home(
                    (area, subject, predicate)
                ):
                    found.setdefault(area, []).append(ref)
        return found

    def catch_up(self, progress: Progress = quiet) -> None:
        """Commits a batch at a time, so that a long backlog does not keep other writers out."""
        with self._db.reading():
            end, change = self._journal.tip(), self._journal.last_change()
            position = self._position(end)
            if position and (position.point, position.change) == (end, change) and self._is_still():
                return
        start, tip = position.point.pos if position else 0, end.pos
        while True:
            # All of this can be computed again, so it needs no fsync.
            with self._db.writing(durable=False):
                position = self._position()
                if not position:
                    position = self._rebuild(progress)
                # While this waited for the lock, another reader may have done the work.
                elif position.point.pos < tip or position.change < change or not self._is_still():
                    position = self._advance(position, tip)
            progress(min(position.point.pos, tip) - min(start, tip), max(0, tip - start))
            if position.point.pos >= tip and position.change >= change:
                return

    def rebuild(self, progress: Progress = quiet) -> None:
        with self._db.writing():
            self._rebuild(progress)

    def _is_still(self) -> bool:
        """Whether the passing of time has changed nothing."""
        now = self._router.now()
        return not (self.verdicts.due(now) or self.beliefs.due(now))

    def _position(self, tip: Point | None = None) -> _Position | None:
        """None if the projection is absent or old, or is not of this journal and this clock."""
        saved = self._router.settings.get("projection")
        if not saved or saved["format"] != _FORMAT:
            return None
        position = _Position(
            Point.read(bytes.fromhex(saved["point"])), saved["change"], saved["time"]
        )
        in_time = position.time <= self._router.now() + _CLOCK_SLACK_MS
        is_ours = position.point == tip or self._journal.has(position.point)
        return position if in_time and is_ours else None

    def _save(self, position: _Position) -> _Position:
        point, change, time = position
        saved = {"format": _FORMAT, "point": bytes(point).hex(), "change": change, "time": time}
        self._router.settings.set("projection", saved)
        return position

    def _advance(self, position: _Position, goal: int) -> _Position:
        now = self._router.now()
        new = self._read_after(position.point.pos)
        changes = self._journal.changes(position.change, _BATCH)
        changed = self._journal.entries_for(
            sorted({each for _, each in changes}.difference(entry.id for entry in new))
        )
        if any(each.here and each.area == CONFIG_AREA and each.erased for each in changed):
            return self._rebuild(quiet)
        was = self.config.local()
        retrusted, decided = self.config.apply(new)
        local = self.config.local()
        edit = reach.of_edit(self._db, was, local)
        if retrusted or edit.withdrawals:
            seen = {entry.id for entry in (*new, *changed)}
            changed += [each for each in self.index.withdrawn_by_leave() if each.id not in seen]
        records, keys = self.index.update([*new, *changed])
        others = {
            *edit.proposals,
            *self.verdicts.depending_on(records),
            *self.verdicts.resting_on(retrusted),
            *self.verdicts.due(now),
            *(entry.pos for entry in self._journal.entries_for(decided)),
        }.difference(record.entry.pos for record in records)
        stale = {keys[pos] for pos in self.verdicts.revise(records, now) if pos in keys}
        due = set(self.beliefs.due(now))
        stale |= self._revise(others, now) | {*edit.keys}
        renamed = self._merge(local, now, None if edit.merges else stale | due)
        erased = [r.entry.pos for r in records if r.entry.erased is not None]
        if len(new) == _BATCH and new[-1].pos < goal and not erased:
            # Folding a crowded key after every batch would take quadratic time.
            crowded = {key for key, count in Counter(keys.values()).items() if count > _CROWD}
            self.beliefs.put_off(crowded)
            stale -= crowded
        else:
            stale |= due
        for share in _shares(sorted(stale | renamed)):
            self.beliefs.refold(share, now)
        if emptied := {keys[pos] for pos in erased if pos in keys}:
            self.beliefs.search.forget_removed()
        self.index.drop_unused(emptied | renamed)
        # At the end of the journal, the only rows after `new` are the verdicts just written.
        point = self._journal.point(new[-1].pos) if len(new) == _BATCH else self._journal.tip()
        return self._save(_Position(point, changes[-1][0] if changes else position.change, now))

    def _merge(self, local: LocalPolicy, now: int, if_among: set[int] | None = None) -> set[int]:
        """Works out the merges again, and returns the keys that they move."""
        correcting = self.index.correcting() if local.claimed_corrections else {}
        if if_among is not None and if_among.isdisjoint(correcting):
            return set()
        claimed = self.beliefs.backings(correcting).items()
        namings = self.merges.work_out(local, ((correcting[k], b) for k, b in claimed), now)
        return set(self.index.about(self.merges.keep(namings)))

    def _read_after(self, pos: int) -> list[Entry]:
        return self._journal.after(pos, _BATCH)

    def _revise(self, proposals: Iterable[int], now: int) -> set[int]:
        """Judges proposals again, and returns the keys to fold again."""
        keys: set[int] = set()
        for share in _shares(sorted(proposals)):
            revised = self.verdicts.revise(self.index.by_position(share), now)
            keys.update(self.index.keys_at(revised).values())
        return keys

    def clear(self) -> None:
        schema = Path(__file__).with_name("schema.sql").read_text()
        self.beliefs.search.drop()
        for table in re.findall(r"CREATE (?:VIRTUAL )?TABLE (\w+)", schema):
            self._db.run(f"DROP TABLE IF EXISTS {table}")
        self._db.run_script(schema)
        self.config.start()

    def _rebuild(self, progress: Progress) -> _Position:
        """Law 5. Only verdicts that differ from those in the journal are written again."""
        if self._router.settings.get("hub"):
            raise SaysoError("hub", "a hub keeps no beliefs: serve it without --router-only first")
        self.clear()
        now, total, pos = self._router.now(), self._journal.tip().pos, 0
        while entries := self._read_after(pos):
            self.config.apply(entries)
            self.index.update(entries)
            self.verdicts.replay(entries)
            pos = entries[-1].pos
            progress(pos // 2, total)
        for share in self._pages("SELECT pos FROM journal WHERE kind = 'proposal' AND pos > ?"):
            self._revise(share, now)
            progress((total + share[-1]) // 2, total)
        self._merge(self.config.local(), now)
        for share in self._pages("SELECT ref FROM belief_keys WHERE ref > ?"):
            self.beliefs.refold(share, now)
        return self._save(_Position(self._journal.tip(), self._journal.last_change(), now))

    def _pages(self, numbers_after: str) -> Iterator[list[int]]:
        """A query's numbers in rising order, without ever holding them all."""
        page = [0]
        while page := self._db.column(f"{numbers_after} ORDER BY 1 LIMIT ?", (page[-1], _BATCH)):
            yield page


def _shares(members: Sequence[int]) -> Iterator[Sequence[int]]:
    return (members[start : start + _BATCH] for start in range(0, len(members), _BATCH))
