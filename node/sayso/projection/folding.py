"""Runs the fold on the keys whose support has changed, and stores the beliefs that differ."""

import json
import threading
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sayso.projection import totals
from sayso.projection.beliefs import sort_key
from sayso.projection.changes import ChangeLog
from sayso.projection.config import Config
from sayso.projection.index import Index, Place, value_checksum
from sayso.projection.merges import MergedSubjects, Merges
from sayso.projection.search import Search
from sayso.projection.vectors import Vectors
from sayso.rules import fold
from sayso.rules.claims import value_text
from sayso.rules.fold import Backing, Folded, Key
from sayso.rules.ontology import NOTE, RESERVED
from sayso_router.store.queries import Queries

# The accepted support on each key, each with the position of its proposal.
_Accepted = dict[int, list[tuple[int, Backing]]]
# The keys that count under each canonical key.
_Groups = dict[int, Sequence[int]]

_STATUS: tuple[fold.Status, ...] = ("believed", "contested")
_ALIASES_SHOWN = 16
_SORT_KEY_BYTES = 32
# With less support than this, it is quicker to fold a key whole, in one batch with other keys.
_BY_VALUE_FROM = 16
_IS_MARKED = "SELECT 1 FROM belief_keys WHERE ref = ? AND by_value NOT NULL"


class _Scope(NamedTuple):
    """Which rows of `claims` and `beliefs` are folded, as arguments for `Queries.rows_for`."""

    where: str
    members: Collection[int]

    @classmethod
    def whole(cls, keys: Iterable[int]) -> "_Scope":
        return cls("key IN (?)", sorted(keys))

    @classmethod
    def values(cls, keys: Iterable[int], checksums: Collection[int]) -> "_Scope":
        return cls(f"key IN ({','.join(map(str, keys))}) AND value IN (?)", checksums)


class _Recording(threading.local):
    log: ChangeLog | None = None


class Folding:
    def __init__(
        self,
        db: Queries,
        index: Index,
        config: Config,
        merges: Merges,
        search: Search,
        vectors: Vectors,
    ) -> None:
        self._db = db
        self._index = index
        self._config = config
        self._merges = merges
        self._search = search
        self._vectors = vectors
        self._recording = _Recording()

    def due(self, now: int, limit: int) -> list[int]:
        """The keys whose beliefs the clock may have changed, by going on or going back."""
        return self._db.column(
            "SELECT ref FROM belief_keys WHERE recheck <= ?1"
            " UNION ALL SELECT ref FROM belief_keys WHERE passed > ?1 LIMIT ?2",
            (now, limit),
        )

    def merged_with(self, keys: Iterable[int]) -> set[int]:
        """The keys that are folded together with any of these."""
        if not (merged := self._merges.current()):
            return set()
        canonical = set(map(merged.canonical, self._index.named(keys).values()))
        names = ((key, (key.subject, *each)) for key in canonical if (each := merged.aliases(key)))
        return {ref for key, subjects in names for ref in self._index.sharing(key, subjects)}

    def postpone(self, keys: Iterable[int]) -> None:
        """Marks these keys as due, so that a later pass folds them."""
        self._db.rows_for("UPDATE belief_keys SET recheck = 0 WHERE ref IN (?)", keys)

    def backings(self, keys: Iterable[int]) -> dict[int, list[Backing]]:
        """The accepted support on each key."""
        accepted = self._accepted(_Scope.whole(keys))
        return {key: [each for _, each in pairs] for key, pairs in accepted.items()}

    def backings_of_values(self, keys: Sequence[int], values: Iterable[str]) -> list[Backing]:
        """The accepted support for these values, and for any other that shares a checksum."""
        scope = _Scope.values(keys, set(map(value_checksum, values)))
        return _backings_of(keys, self._accepted(scope))

    @contextmanager
    def recording(self) -> Iterator[ChangeLog]:
        """Collects what this thread's work changes."""
        log = self._recording.log = ChangeLog()
        try:
            yield log
        finally:
            self._recording.log = None

    def refold(self, keys: Iterable[int], now: int) -> None:
        if not (named := self._index.named(sorted(keys))):
            return
        merged = self._merges.current()
        groups = self._groups(named, merged)
        scope, local = _Scope.whole(named), self._config.local()
        self._db.rows_for(
            "UPDATE belief_keys SET recheck = NULL, passed = NULL, by_value = NULL"
            " WHERE ref IN (?) AND coalesce(recheck, passed, by_value) NOT NULL",
            scope.members,
        )
        self._db.rows_for("DELETE FROM short_of_voices WHERE key IN (?)", scope.members)
        held = self._accepted(scope)
        for canonical, members in groups.items():
            backings = _backings_of(members, held)
            if len(backings) >= _BY_VALUE_FROM:
                meaning = local.predicate(named[canonical].predicate)
                self._mark(members, by_value=fold.values_are_independent(backings, meaning))
        self._fold(scope, named, groups, held, now)
        if merged:
            self._index.drop_unused(groups)

    def refold_values(self, revised: Mapping[int, Place], now: int) -> set[int]:
        """Folds only the values of these claims, so a note costs no more among thousands.

        Returns the keys that have to be folded whole.
        """
        keys = {each.key for each in revised.values()}
        plural = self._db.set_for("SELECT ref FROM belief_keys WHERE ref IN (?) AND by_value", keys)
        by_key: dict[int, dict[int, int]] = {}
        for pos, (key, value) in revised.items():
            if key in plural:
                by_key.setdefault(key, {})[pos] = value
        return keys - {key for key, at in by_key.items() if self._refold_some(key, at, now)}

    def start_by_value(self, key: int, revised: Mapping[int, Place], now: int) -> bool:
        """Folds a key that is still filling up, if all the rest can then go value by value."""
        named = self._index.named([key])
        if not named or self._db.rows(_IS_MARKED, (key,)):
            return False
        values = {each.value for each in revised.values() if each.key == key}
        backings = _backings_of(named, self._accepted(_Scope.values(named, values)))
        meaning = self._config.local().predicate(named[key].predicate)
        if not (backings and fold.values_are_independent(backings, meaning)):
            return False
        self.refold([key], now)
        return True

    def _refold_some(self, key: int, values: Mapping[int, int], now: int) -> bool:
        """Takes the checksum of each claim's value, by its position."""
        named = self._index.named([key])
        groups = self._groups(named, self._merges.current())
        scope = _Scope.values(named, set(values.values()))
        held, meaning = self._accepted(scope), self._config.local().predicate(named[key].predicate)
        if not fold.values_are_independent(_backings_of(named, held), meaning):
            self._mark(named, by_value=False)
            return False
        self._db.rows_for(
            "DELETE FROM short_of_voices WHERE (key, proposal) IN"
            f" (SELECT key, pos FROM claims WHERE live IN (0, 1) AND {scope.where})",
            scope.members,
        )
        # An erased proposal is no longer among the claims.
        sql = f"DELETE FROM short_of_voices WHERE key = {key} AND proposal IN (?)"
        self._db.rows_for(sql, values)
        self._fold(scope, named, groups, held, now)
        return True

    def _mark(self, keys: Iterable[int], *, by_value: bool) -> None:
        self._db.rows_for(f"UPDATE belief_keys SET by_value = {by_value:d} WHERE ref IN (?)", keys)

    def _accepted(self, scope: _Scope) -> _Accepted:
        found: _Accepted = {}
        for key, proposal, text in self._db.rows_for(
            "SELECT key, proposal, backing FROM claims CROSS JOIN verdicts ON proposal = pos"
            f" WHERE {scope.where} AND live = 1 AND backing IS NOT NULL",
            scope.members,
        ):
            found.setdefault(key, []).extend((proposal, Backing(*b)) for b in json.loads(text))
        return found

    def _groups(self, named: dict[int, Key], merged: MergedSubjects) -> _Groups:
        """Adds the keys that it finds to `named`."""
        if not merged:
            return {ref: (ref,) for ref in named}
        groups: _Groups = {}
        for canonical in dict.fromkeys(map(merged.canonical, named.values())):
            ref = self._index.key_ref(canonical)
            members = {ref: canonical, **self._index.sharing(canonical, merged.aliases(canonical))}
            groups[ref] = list(members)
            named.update(members)
        return groups

    def _fold(
        self, scope: _Scope, named: dict[int, Key], groups: _Groups, held: _Accepted, now: int
    ) -> None:
        local, merged = self._config.local(), self._merges.current()
        beliefs: dict[tuple[int, str], Folded] = {}
        rechecks, passed, short = [], [], []
        for canonical, members in groups.items():
            key, backings = named[canonical], _backings_of(members, held)
            meaning, aliases = local.predicate(key.predicate), merged.aliases(key)[:_ALIASES_SHOWN]
            for folded in fold.fold_key(key, backings, now, local):
                folded = folded._replace(aliases=aliases) if aliases else folded
                beliefs[canonical, value_text(folded)] = folded
            # Set on every member, since a canonical key with no claim or belief is deleted.
            edges = fold.turning_times(backings, meaning)
            if coming := [each for each in edges if each > now]:
                rechecks += [(min(coming), ref) for ref in members]
            if past := [each for each in edges if each <= now]:
                passed += [(max(past), ref) for ref in members]
            if local.rules.all:
                lacking = fold.short_of_voices(backings, now, meaning)
                short += [(r, pos) for r in members for pos, b in held.get(r, ()) if b in lacking]
        self._replace(scope, beliefs, named)
        sql = "UPDATE belief_keys SET recheck = min(?1, coalesce(recheck, ?1)) WHERE ref = ?2"
        self._db.run_many(sql, rechecks)
        sql = "UPDATE belief_keys SET passed = max(?1, coalesce(passed, ?1)) WHERE ref = ?2"
        self._db.run_many(sql, passed)
        self._db.run_many("INSERT OR IGNORE INTO short_of_voices VALUES (?, ?)", short)

    def _replace(
        self, scope: _Scope, beliefs: dict[tuple[int, str], Folded], named: dict[int, Key]
    ) -> None:
        """Writes only the rows that differ, as one key may hold thousands of notes."""
        sql = f"SELECT key, folded, ref FROM beliefs WHERE {scope.where}"
        old = {(key, text): ref for key, text, ref in self._db.rows_for(sql, scope.members)}
        gone = {row: ref for row, ref in old.items() if row not in beliefs}
        new = {row: folded for row, folded in beliefs.items() if row not in old}
        changed = {key for key, _ in (*gone, *new)}
        if log := self._recording.log:
            log.add(*(((named[key], text) for key, text in each) for each in (gone, new)))
        sql = "DELETE FROM beliefs WHERE ref IN (?) RETURNING pos, key, contested"
        deleted = self._db.rows_for(sql, gone.values())
        counts = Counter((folded.status, named[key].area) for (key, _), folded in new.items())
        counts.subtract((_STATUS[contested], named[key].area) for _, key, contested in deleted)
        totals.add(self._db, counts.items())
        self._search.remove(gone.values())
        self._insert(new, named)
        self._vectors.remove_unused({pos for pos, *_ in deleted})
        self._db.run_many("REPLACE INTO feed (key) VALUES (?)", [(key,) for key in sorted(changed)])

    def _insert(self, new: dict[tuple[int, str], Folded], named: dict[int, Key]) -> None:
        notes = (f.newest.pos for (key, _), f in new.items() if named[key].predicate == NOTE)
        sql = "SELECT pos, start, thread FROM claims WHERE pos IN (?)"
        origins = {pos: origin for pos, *origin in self._db.rows_for(sql, notes)}
        last = self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'beliefs'") or 0
        rows, indexed = [], []
        for ref, ((key, text), folded) in enumerate(new.items(), last + 1):
            newest, place = folded.newest, sort_key(folded)[:_SORT_KEY_BYTES]
            value = value_checksum(newest.value) if folded.many else None
            origin = origins.get(newest.pos, (None, None))
            area = None if named[key].predicate.startswith(RESERVED) else named[key].area
            status = not folded.winner, bool(folded.winner and folded.dissent)
            rows.append((ref, key, place, *status, newest.pos, value, *origin, area, text))
            indexed.append((ref, named[key], folded))
        self._db.run_many("INSERT INTO beliefs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self._search.add(indexed)


def _backings_of(keys: Iterable[int], held: _Accepted) -> list[Backing]:
    return [backing for key in keys for _, backing in held.get(key, ())]
