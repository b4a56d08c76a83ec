"""Brings one set of the projection's tables up to date. Each method is one bounded step.

The caller holds the write lock. A step saves its position with its work, so a kill loses nothing.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sayso.projection import tables
from sayso.projection.beliefs import BeliefTable
from sayso.projection.config import CONFIG_AREA, Config
from sayso.projection.folding import Folding
from sayso.projection.index import ClaimEntry, Index, Place
from sayso.projection.merges import Merges
from sayso.projection.search import Search
from sayso.projection.search_renewal import SearchRenewal
from sayso.projection.stale import Edits, StaleClaims
from sayso.projection.vectors import Vectors
from sayso.projection.verdicts import VERDICTS_AREA, Verdicts
from sayso_router.router import Router
from sayso_router.store.journal import Entry, Point

# Raising this makes every home rebuild its projection on first use.
_FORMAT = 9
_BATCH = 2048
# One row can hold hundreds of verdicts, or a long text.
_BATCH_BYTES = 640_000
_MANY_CLAIMS = 64


class Position(NamedTuple):
    """How far the tables have followed the journal, and what they still have to judge again."""

    point: Point
    change: int
    is_building: bool = False
    edits: Edits | None = None
    has_stale: bool = False

    @property
    def is_judging(self) -> bool:
        return self.is_building or self.has_stale or self.edits is not None


class Updater:
    def __init__(self, router: Router, *, is_draft: bool = False) -> None:
        self._router = router
        self._journal = router.journal
        self._is_draft = is_draft
        self._setting = "projection draft" if is_draft else "projection"
        self._store = tables.InMemory() if router.db.is_shared else router.db
        db = self._db = tables.Draft(self._store) if is_draft else self._store
        self.config = Config(router, db)
        self.index = Index(router, db, self.config)
        self.merges = Merges(router, db)
        self.verdicts = Verdicts(router, db, self.index, self.config)
        self.beliefs = BeliefTable(db, self.index, self.merges)
        self.search = Search(db)
        self.vectors = Vectors(router, db)
        self.folding = Folding(db, self.index, self.config, self.merges, self.search, self.vectors)
        self.stale = StaleClaims(db)

    def position(self, tip: Point | None = None) -> Position | None:
        """None if the tables are absent or in an old format, or the journal has gone back."""
        saved = self._router.settings.get(self._setting)
        if not saved or saved["format"] != _FORMAT:
            return None
        point = Point.read(bytes.fromhex(saved["point"]))
        if point != tip and not self._journal.has(point):
            return None
        edits = saved["edits"] and Edits(*saved["edits"])
        return Position(point, saved["change"], saved["is_building"], edits, saved["has_stale"])

    def save(self, position: Position) -> Position:
        saved = {"format": _FORMAT, **position._asdict(), "point": bytes(position.point).hex()}
        self._router.settings.set(self._setting, saved)
        return position

    def exists(self) -> bool:
        return self._router.settings.get(self._setting) is not None

    def remove(self) -> None:
        tables.retire_all(self._store, tables.DRAFT if self._is_draft else "")
        if not self._router.db.is_shared:
            SearchRenewal(self._router).abandon()
            self._router.settings.set(self._setting, None)

    def empty(self) -> None:
        self.remove()
        tables.create(self._db)
        self.config.trust_own_node()

    def start(self) -> Position:
        """Begins again from the journal alone, which is enough (spec/README.md, law 5)."""
        self.empty()
        return self.save(Position(Point(), self._journal.last_change(), is_building=True))

    def is_work_due(self) -> bool:
        """Whether the clock alone may have changed a verdict or a belief."""
        now = self._router.now()
        return bool(self.verdicts.due(now, 1) or self.folding.due(now, 1))

    def follow(self, position: Position, goal: float) -> Position:
        """Takes in a batch of the rows that are new, or whose body or standing has changed.

        `goal` is how far the caller will go on. It is infinite while rows are still arriving.
        """
        new, is_last = self._journal.batch_after(position.point.pos, _BATCH, _BATCH_BYTES)
        changes = self._journal.changes(position.change, _BATCH)
        changed = self._journal.entries_for(
            sorted({each for _, each in changes}.difference(entry.id for entry in new))
        )
        if any(map(_is_erased_setting, changed)):  # Any table may have a copy of its text.
            if position.is_building:
                return self.start()
            Updater(self._router, is_draft=True).start()
        more_to_come = goal == math.inf or (not is_last and new[-1].pos < goal)
        after = self._take_in(new, changed, position, more_to_come)
        # At the end of the journal, the only rows after `new` are the verdicts just written.
        point = self._journal.tip() if is_last else self._journal.point(new[-1].pos)
        after = after._replace(point=point, change=changes[-1][0] if changes else position.change)
        if after.edits != position.edits and not after.is_building:
            return self.judge_again(after)  # A small edit then takes effect all at once.
        return self.save(after)

    def judge_again(self, position: Position) -> Position:
        """Finds claims that an edit affects, and once all are found, judges some of them."""
        was_current = position.point == self._journal.tip()
        if edits := position.edits and self.stale.search(position.edits, position.point.pos):
            return self.save(position._replace(edits=edits, has_stale=True))
        places, unfinished = self.stale.take()
        if aliased := self.folding.merged_with({each.key for each in places.values()}):
            places |= self.stale.take_on(aliased - unfinished)
        now = self._router.now()
        records = self._judge_stale(places, now)
        self._fold(places, _erased_keys(records, places), now, unfinished=unfinished)
        has_stale = self.stale.any()
        is_building = position.is_building and has_stale
        if position.is_building and not is_building:
            self.vectors.remove_unused()
        point = self._journal.tip() if was_current else position.point
        return self.save(Position(point, position.change, is_building, None, has_stale))

    def _take_in(
        self, new: list[Entry], changed: list[Entry], position: Position, more_to_come: bool
    ) -> Position:
        # The operator's settings come first, since all else depends on them.
        now, was = self._router.now(), self.config.local()
        retrusted, decided = self.config.apply(new)
        local = self.config.local()
        is_edited = was.fingerprint != local.fingerprint
        if is_edited or retrusted:
            edits = (position.edits or Edits()).plus(was, local, retrusted)
            position = position._replace(edits=edits if any(edits) else None)
        if is_edited:
            self._merge(now)

        records, places = self.index.update([*new, *changed])
        others = self.verdicts.depending_on(records)
        others.update(each.pos for each in self._journal.entries_for(decided))
        if position.is_building:
            # Judging waits until all journalled verdicts are read, so that none is written twice.
            self.stale.add_at(others | self.verdicts.replay(new))
            wanted = {e.pos for e, *_ in records if e.kind == "proposal" or e.erased is not None}
            self.stale.add({pos: places[pos] for pos in wanted & places.keys()})
            return position

        others.difference_update(each.entry.pos for each in records)
        if len(others) > _BATCH:
            self.stale.add_at(others)
            others, position = set(), position._replace(has_stale=True)
        revised = {pos: places[pos] for pos in self.verdicts.revise(records, now) if pos in places}
        revised |= self._judge(others.union(self.verdicts.due(now, _BATCH)), now)
        if position.has_stale:
            keys = {each.key for each in revised.values()}
            keys |= self.folding.merged_with(keys)
            if position.edits:
                self.stale.add_on(keys)
            waiting = self.stale.take_on(keys)
            self._judge_stale(waiting, now)
            revised |= waiting

        emptied = _erased_keys(records, places)
        if more_to_come and not emptied:
            # Folding a key with many claims after every batch would take quadratic time.
            counts = Counter(each.key for each in places.values())
            large = {key for key, count in counts.items() if count > _MANY_CLAIMS}
            self.folding.postpone(self._fold(revised, emptied, now, unfinished=large))
        else:
            self._fold(revised, emptied, now, due=self.folding.due(now, _BATCH))
        return position

    def _judge(self, proposals: set[int], now: int) -> dict[int, Place]:
        """Returns the place of each proposal whose support may have changed."""
        if not proposals:
            return {}
        records = self.index.by_position(sorted(proposals))
        return self.index.places(self.verdicts.revise(records, now))

    def _judge_stale(self, positions: Iterable[int], now: int) -> list[ClaimEntry]:
        records = self.index.by_position(sorted(positions))
        self.index.store_liveness(records)
        self.verdicts.revise(records, now)
        return records

    def _fold(
        self,
        revised: dict[int, Place],
        emptied: set[int],
        now: int,
        *,
        due: Sequence[int] = (),
        unfinished: Iterable[int] = (),
    ) -> set[int]:
        """Returns those of the `unfinished` keys, with more claims to come, that it has left."""
        self._merge(now, {*(each.key for each in revised.values()), *due})
        whole = self.folding.refold_values(revised, now)
        left = whole.intersection(unfinished)
        self.folding.refold(whole.difference(left).union(due), now)
        left = {key for key in left if not self.folding.start_by_value(key, revised, now)}
        if emptied:
            self.index.drop_unused(emptied)
            SearchRenewal(self._router).request(now_if_small=not self._is_draft)
        return left

    def _merge(self, now: int, touched: set[int] | None = None) -> None:
        """Computes the merges again, and folds the keys whose names that changes."""
        local = self.config.local()
        merge_keys = self.index.merge_keys() if local.claimed_corrections else {}
        if touched is not None and touched.isdisjoint(merge_keys):  # No merge can have changed.
            return
        claimed = self.folding.backings(merge_keys).items()
        merged = self.merges.compute(local, ((merge_keys[k], b) for k, b in claimed), now)
        renamed = self.index.about(self.merges.store(merged))
        self.folding.refold(renamed, now)
        self.index.drop_unused(renamed)


def _is_erased_setting(entry: Entry) -> bool:
    return bool(entry.here and entry.erased and entry.area in (CONFIG_AREA, VERDICTS_AREA))


def _erased_keys(records: Iterable[ClaimEntry], places: dict[int, Place]) -> set[int]:
    erased = (each.entry.pos for each in records if each.entry.erased is not None)
    return {places[pos].key for pos in erased if pos in places} - {0}
