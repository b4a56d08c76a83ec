"""Follows the journal: indexes what is new, judges what that touches, and folds again.

The router calls nobody. This keeps its own position, and catches up after writes and before reads.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from sayso.projection.beliefs import BeliefTable
from sayso.projection.config import CONFIG_AREA, Config
from sayso.projection.folding import Before, Folding
from sayso.projection.index import Index
from sayso.projection.merges import Merges
from sayso.projection.search import Search
from sayso.projection.vectors import Vectors
from sayso.projection.verdicts import Verdicts
from sayso.rules.fold import Key
from sayso.rules.items import LocalPolicy
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress, quiet
from sayso_router.router import Router
from sayso_router.store.journal import Entry, Point

# Raising this makes every home rebuild its projection on first use.
_FORMAT = 7
_BATCH = 2048
_MANY_CLAIMS = 64
# If the clock is set back further than this, verdicts given "later" no longer hold.
_CLOCK_SLACK_MS = 60_000


class _RollBack(Exception):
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
        self.beliefs = BeliefTable(router.db, self.index, self.merges)
        self.search = Search(router.db)
        self.vectors = Vectors(router)
        self.folding = Folding(
            router.db, self.index, self.config, self.merges, self.search, self.vectors
        )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A view that takes in at least everything committed before the call."""
        self.catch_up()
        with self._db.reading():
            yield

    @contextmanager
    def writing(self, *, for_reading: bool = False) -> Iterator[None]:
        """One durable transaction, which starts from an up-to-date projection and leaves one."""
        self.catch_up()
        with self._db.writing(for_reading=for_reading):
            self.catch_up()
            yield
            self.catch_up()

    @contextmanager
    def tracking_changes(self, *, dry_run: bool) -> Iterator[Before]:
        """Like `writing`, and collects the beliefs that change. A dry run is rolled back."""
        with (
            suppress(_RollBack),
            self.writing(for_reading=dry_run),
            self.folding.recording() as before,
        ):
            yield before
            if dry_run:
                raise _RollBack

    def keys_behind(self, subject: str, predicate: str) -> dict[str, list[int]]:
        """By area, the keys whose claims count toward this belief, whatever name they used."""
        merged = self.merges.current()
        found: dict[str, list[int]] = {}
        for name in merged.all_names(subject):
            for area, ref in self.index.keys(name, predicate).items():
                if merged.is_about(Key(area, name, predicate), subject):
                    found.setdefault(area, []).append(ref)
        return found

    def catch_up(self, progress: Progress = quiet) -> None:
        """Commits a batch at a time, so that a long backlog does not keep other writers out."""
        with self._db.reading():
            end, change = self._journal.tip(), self._journal.last_change()
            position = self._position(end)
            is_current = position and (position.point, position.change) == (end, change)
            if is_current and not self._work_is_due():
                return
        start, tip = position.point.pos if position else 0, end.pos
        while True:
            # All of this can be computed again, so it needs no fsync.
            with self._db.writing(durable=False, for_reading=True):
                position = self._position()
                if not position:
                    position = self._rebuild(progress)
                # While this waited for the lock, another reader may have done the work.
                elif position.point.pos < tip or position.change < change or self._work_is_due():
                    position = self._advance(position, tip)
            progress(min(position.point.pos, tip) - min(start, tip), max(0, tip - start))
            if position.point.pos >= tip and position.change >= change:
                return

    def rebuild(self, progress: Progress = quiet) -> None:
        with self._db.writing():
            self._rebuild(progress)

    def _work_is_due(self) -> bool:
        """Whether the passing of time alone may have changed a verdict or a belief."""
        now = self._router.now()
        return bool(self.verdicts.due(now) or self.folding.due(now))

    def _position(self, tip: Point | None = None) -> _Position | None:
        """None if it has to be rebuilt: it is absent or old, or journal or clock has gone back."""
        saved = self._router.settings.get("projection")
        if not saved or saved["format"] != _FORMAT:
            return None
        point = Point.read(bytes.fromhex(saved["point"]))
        in_time = saved["time"] <= self._router.now() + _CLOCK_SLACK_MS
        is_ours = point == tip or self._journal.has(point)
        return _Position(point, saved["change"], saved["time"]) if in_time and is_ours else None

    def _save(self, position: _Position) -> _Position:
        point, change, time = position
        saved = {"format": _FORMAT, "point": bytes(point).hex(), "change": change, "time": time}
        self._router.settings.set("projection", saved)
        return position

    def _advance(self, position: _Position, goal: int) -> _Position:
        """Takes in one batch of the rows that are new, or whose body or standing has changed."""
        now = self._router.now()
        new = self._journal.after(position.point.pos, _BATCH)
        changes = self._journal.changes(position.change, _BATCH)
        changed = self._journal.entries_for(
            sorted({each for _, each in changes}.difference(entry.id for entry in new))
        )
        if any(each.here and each.area == CONFIG_AREA and each.erased for each in changed):
            return self._rebuild(quiet)  # Any verdict may have rested on the erased setting.
        self._take_in(new, changed, now, more_to_come=len(new) == _BATCH and new[-1].pos < goal)
        # At the end of the journal, the only rows after `new` are the verdicts just written.
        point = self._journal.point(new[-1].pos) if len(new) == _BATCH else self._journal.tip()
        return self._save(_Position(point, changes[-1][0] if changes else position.change, now))

    def _take_in(
        self, new: list[Entry], changed: list[Entry], now: int, *, more_to_come: bool
    ) -> None:
        # The operator's settings come first, since all else depends on them.
        was = self.config.local()
        retrusted, decided = self.config.apply(new)
        local = self.config.local()
        edited = was.fingerprint != local.fingerprint
        to_judge, to_fold = self._affected_by_edit(was, local) if edited else (set(), set())
        if retrusted or (edited and was.rules.all != local.rules.all):
            seen = {entry.id for entry in (*new, *changed)}
            changed += [e for e in self.index.conditionally_withdrawn() if e.id not in seen]

        # Index the rows. Judge those that are proposals, and then the others that they affect.
        records, keys = self.index.update([*new, *changed])
        to_judge |= self.verdicts.depending_on(records)
        to_judge |= self.verdicts.affected_by_trust_in(retrusted)
        to_judge |= {*self.verdicts.due(now), *(e.pos for e in self._journal.entries_for(decided))}
        revised = {pos: keys[pos] for pos in self.verdicts.revise(records, now) if pos in keys}
        revised |= self._revise(to_judge.difference(each.entry.pos for each in records), now)

        # Fold the keys whose support or name has changed, or on which time has had an effect.
        due = set(self.folding.due(now))
        renamed = self._merge(local, now, None if edited else {*revised.values(), *due})
        to_fold |= self.folding.refold_values(revised, now)
        erased = [r.entry.pos for r in records if r.entry.erased is not None]
        if more_to_come and not erased:
            # Folding a key with many claims after every batch would take quadratic time.
            large = {key for key, count in Counter(keys.values()).items() if count > _MANY_CLAIMS}
            self.folding.postpone(large & to_fold)
            to_fold -= large
        else:
            to_fold |= due
        for batch in _batches(sorted(to_fold | renamed)):
            self.folding.refold(batch, now)
        if emptied := {keys[pos] for pos in erased if pos in keys}:
            self.search.forget_removed()
        self.index.drop_unused(emptied | renamed)

    def _affected_by_edit(self, old: LocalPolicy, new: LocalPolicy) -> tuple[set[int], set[int]]:
        """The proposals to judge again and the keys to fold again, after an edit of the policy."""
        names = [
            name
            for name in {*old.predicates, *new.predicates}
            if old.predicate(name)._replace(note=None) != new.predicate(name)._replace(note=None)
        ]
        areas = {a for a in old.learned | new.learned if old.learned.get(a) != new.learned.get(a)}
        redefined = self._db.set_for("SELECT ref FROM belief_keys WHERE predicate IN (?)", names)
        keys = redefined | self._db.set_for("SELECT ref FROM belief_keys WHERE area IN (?)", areas)
        if old.rules.all != new.rules.all:
            return set(self._db.column("SELECT proposal FROM verdicts")), keys
        sql = "SELECT pos FROM claims CROSS JOIN verdicts ON proposal = pos WHERE key IN (?)"
        return self._db.set_for(sql, redefined), keys

    def _merge(self, local: LocalPolicy, now: int, touched: set[int] | None = None) -> set[int]:
        """Computes the merges again, and returns the keys to fold again."""
        merge_keys = self.index.merge_keys() if local.claimed_corrections else {}
        if touched is not None and touched.isdisjoint(merge_keys):  # No merge can have changed.
            return set()
        claimed = self.folding.backings(merge_keys).items()
        merged = self.merges.compute(local, ((merge_keys[k], b) for k, b in claimed), now)
        return set(self.index.about(self.merges.store(merged)))

    def _revise(self, proposals: Iterable[int], now: int) -> dict[int, int]:
        """Judges proposals again. Returns the key of each whose support may have changed."""
        keys: dict[int, int] = {}
        for batch in _batches(sorted(proposals)):
            keys |= self.index.keys_at(self.verdicts.revise(self.index.by_position(batch), now))
        return keys

    def clear(self) -> None:
        self._empty_tables()
        self.vectors.remove_unused()

    def _empty_tables(self) -> None:
        """All but `vectors`, whose definition starts with IF NOT EXISTS."""
        schema = Path(__file__).with_name("schema.sql").read_text()
        self.search.drop()
        for table in re.findall(r"CREATE (?:VIRTUAL )?TABLE (\w+) (?:\(|USING)", schema):
            self._db.run(f"DROP TABLE IF EXISTS {table}")
        self._db.run_script(schema)
        self.config.trust_own_node()

    def _rebuild(self, progress: Progress) -> _Position:
        """The journal alone is enough (spec/README.md, law 5). No verdict is written twice."""
        if self._router.settings.get("hub"):
            raise SaysoError("hub", "a hub keeps no beliefs: serve it without --router-only first")
        self._empty_tables()
        now, total, pos = self._router.now(), self._journal.tip().pos, 0
        while entries := self._journal.after(pos, _BATCH):
            self.config.apply(entries)
            self.index.update(entries)
            self.verdicts.replay(entries)
            pos = entries[-1].pos
            progress(pos // 2, total)
        for batch in self._pages("SELECT pos FROM journal WHERE kind = 'proposal' AND pos > ?"):
            self._revise(batch, now)
            progress((total + batch[-1]) // 2, total)
        self._merge(self.config.local(), now)
        for batch in self._pages("SELECT ref FROM belief_keys WHERE ref > ?"):
            self.folding.refold(batch, now)
        self.vectors.remove_unused()
        return self._save(_Position(self._journal.tip(), self._journal.last_change(), now))

    def _pages(self, select: str) -> Iterator[list[int]]:
        """A query's numbers in rising order, without ever holding them all."""
        page = [0]
        while page := self._db.column(f"{select} ORDER BY 1 LIMIT ?", (page[-1], _BATCH)):
            yield page


def _batches(members: Sequence[int]) -> Iterator[Sequence[int]]:
    return (members[start : start + _BATCH] for start in range(0, len(members), _BATCH))
