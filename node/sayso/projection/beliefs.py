"""Stores the beliefs that the fold gives for each key, and answers queries about them."""

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any, TypedDict, Unpack

from sayso.projection.config import Config
from sayso.projection.index import Index
from sayso.projection.merges import OTHER_AREAS, MergedSubjects, Merges
from sayso.projection.search import Search, all_of
from sayso.rules import fold
from sayso.rules.claims import value_text
from sayso.rules.fold import Backing, Folded, Key, Tally
from sayso.rules.ontology import RESERVED
from sayso_router.store.db import Database

# The beliefs on each key that a piece of work touched, as they stood before it.
Before = dict[Key, list[Folded]]

# The same join twice: SQLite reads the tables of a CROSS JOIN in the order given.
_FROM_KEYS = "FROM belief_keys k CROSS JOIN beliefs b ON key = k.ref"
_FROM_BELIEFS = "FROM beliefs b CROSS JOIN belief_keys k ON key = k.ref"
_COLUMNS = "area, subject, predicate, folded"
_ALIASES_SHOWN = 16
_SORT_KEY_BYTES = 32


class BeliefFilter(TypedDict, total=False):
    """A subject may be given by any of its names."""

    subject: str | None
    predicate: str | None
    pattern: str | None
    contested: bool | None
    search: str | None
    reserved: bool | None


class _Recording(threading.local):
    before: Before | None = None


class BeliefTable:
    def __init__(self, db: Database, index: Index, config: Config, merges: Merges) -> None:
        self._db = db
        self._index = index
        self._config = config
        self._merges = merges
        self._recording = _Recording()
        self.search = Search(db)

    def due(self, now: int) -> list[int]:
        return self._db.column("SELECT ref FROM belief_keys WHERE recheck <= ?", (now,))

    def postpone(self, keys: Iterable[int]) -> None:
        """Marks these keys as due, so that a later pass folds them."""
        self._db.rows_for("UPDATE belief_keys SET recheck = 0 WHERE ref IN (?)", keys)

    def backings(self, keys: Iterable[int]) -> dict[int, list[Backing]]:
        """The accepted support on each key."""
        return {key: [each for _, each in pairs] for key, pairs in self._accepted(keys).items()}

    def _accepted(self, keys: Iterable[int]) -> dict[int, list[tuple[int, Backing]]]:
        """The accepted support on each key, each with the position of its proposal."""
        found: dict[int, list[tuple[int, Backing]]] = {}
        for key, proposal, text in self._db.rows_for(
            "SELECT key, proposal, backing FROM claims CROSS JOIN verdicts ON proposal = pos"
            " WHERE key IN (?) AND live = 1 AND backing IS NOT NULL",
            keys,
        ):
            found.setdefault(key, []).extend((proposal, Backing(*b)) for b in json.loads(text))
        return found

    def refold(self, keys: Iterable[int], now: int) -> None:
        named = self._index.named(sorted(keys))
        local, merged = self._config.local(), self._merges.current()
        groups = self._groups(named, merged)
        touched = sorted(named)
        sql = "UPDATE belief_keys SET recheck = NULL WHERE ref IN (?) AND recheck IS NOT NULL"
        self._db.rows_for(sql, touched)
        self._db.rows_for("DELETE FROM short_of_voices WHERE key IN (?)", touched)
        held = self._accepted(touched)
        beliefs: dict[tuple[int, str], Folded] = {}
        rechecks, short = [], []
        for canonical, members in groups.items():
            key, backings = named[canonical], [b for ref in members for _, b in held.get(ref, ())]
            meaning, aliases = local.predicate(key.predicate), merged.aliases(key)[:_ALIASES_SHOWN]
            for folded in fold.fold_key(key, backings, now, local):
                folded = folded._replace(aliases=aliases) if aliases else folded
                beliefs[canonical, value_text(folded)] = folded
            # Set on every member, since a canonical key with no claim or belief is deleted.
            if (recheck := fold.next_change(backings, now, meaning)) is not None:
                rechecks += [(recheck, ref) for ref in members]
            if local.rules.all:
                lacking = fold.short_of_voices(backings, now, meaning)
                short += [(r, pos) for r in members for pos, b in held.get(r, ()) if b in lacking]
        self._replace(touched, beliefs, named)
        self._db.run_many("UPDATE belief_keys SET recheck = ? WHERE ref = ?", rechecks)
        self._db.run_many("INSERT OR IGNORE INTO short_of_voices VALUES (?, ?)", short)
        if merged:
            self._index.drop_unused(groups)

    def _groups(self, named: dict[int, Key], merged: MergedSubjects) -> dict[int, Sequence[int]]:
        """The keys that count under each canonical key. Adds those that it finds to `named`."""
        if not merged:
            return {ref: (ref,) for ref in named}
        groups: dict[int, Sequence[int]] = {}
        for canonical in dict.fromkeys(map(merged.canonical, named.values())):
            ref = self._index.key_ref(canonical)
            members = {ref: canonical, **self._index.sharing(canonical, merged.aliases(canonical))}
            groups[ref] = list(members)
            named.update(members)
        return groups

    def _replace(
        self, keys: Sequence[int], beliefs: dict[tuple[int, str], Folded], named: dict[int, Key]
    ) -> None:
        """Writes only the rows that differ, as one key may hold thousands of notes."""
        rows = self._db.rows_for("SELECT key, folded, ref FROM beliefs WHERE key IN (?)", keys)
        old = {(key, text): ref for key, text, ref in rows}
        gone = {row: ref for row, ref in old.items() if row not in beliefs}
        new = [row for row in beliefs if row not in old]
        changed = {key for key, _ in (*gone, *new)}
        if (before := self._recording.before) is not None:
            unseen = {key for key in changed if named[key] not in before}
            before.update((named[key], []) for key in unseen)
            for key, text in old:
                if key in unseen:
                    before[named[key]].append(_read(text))
        self._db.rows_for("DELETE FROM beliefs WHERE ref IN (?)", gone.values())
        self.search.remove(gone.values())
        last = self._db.value("SELECT coalesce(max(ref), 0) FROM beliefs")
        added, indexed = [], []
        for ref, (key, text) in enumerate(new, last + 1):
            folded = beliefs[key, text]
            place = _sort_key(folded)[:_SORT_KEY_BYTES]
            added.append((ref, key, place, int(not folded.winner), text))
            indexed.append((ref, named[key], folded))
        self._db.run_many("INSERT INTO beliefs VALUES (?, ?, ?, ?, ?)", added)
        self.search.add(indexed)
        self._db.run_many("REPLACE INTO feed (key) VALUES (?)", [(key,) for key in sorted(changed)])

    @contextmanager
    def recording(self) -> Iterator[Before]:
        """Collects what this thread's work changes."""
        before = self._recording.before = {}
        try:
            yield before
        finally:
            self._recording.before = None

    def on(self, key: Key) -> list[Folded]:
        """The beliefs kept under exactly this key."""
        where = "area = ? AND subject = ? AND predicate = ?"
        texts = self._db.column(f"SELECT folded {_FROM_KEYS} WHERE {where} ORDER BY place", key)
        return list(map(_read, texts))

    def page(
        self, *, limit: int | None = None, offset: int = 0, **wanted: Unpack[BeliefFilter]
    ) -> list[tuple[Key, Folded]]:
        source, parameters = self._source(wanted)
        rows = self._db.rows(
            f"SELECT {_COLUMNS} {source} ORDER BY subject, predicate, area, place LIMIT ? OFFSET ?",
            [*parameters, -1 if limit is None else limit, offset],
        )
        return [(Key(*key), _read(folded)) for *key, folded in rows]

    def select(
        self, *, limit: int | None = None, offset: int = 0, **wanted: Unpack[BeliefFilter]
    ) -> tuple[list[tuple[Key, Folded]], int]:
        """A page of beliefs, and how many there are in all."""
        rows = self.page(limit=limit, offset=offset, **wanted)
        if not offset and len(rows) != limit:
            return rows, len(rows)
        return rows, self.count(**wanted)

    def count(self, **wanted: Unpack[BeliefFilter]) -> int:
        given = {name: value for name, value in wanted.items() if value is not None}
        if not given:
            return sum(self.counts())
        if given == {"reserved": False}:  # The reserved ones are few, and have an index.
            return self.count() - self.count(reserved=True)
        source, parameters = self._source(wanted)
        return int(self._db.value(f"SELECT count(*) {source}", parameters))

    def _source(self, wanted: BeliefFilter) -> tuple[str, list[Any]]:
        subject, contested, search = map(wanted.get, ("subject", "contested", "search"))
        query = all_of(str(search)) if search else None
        filters = {  # Without the plus, SQLite compiles the statement again for every pattern.
            "predicate = ?": wanted.get("predicate"),
            "area GLOB +?": wanted.get("pattern"),
            "b.ref IN (SELECT rowid FROM search WHERE search MATCH ?)": query,
        }
        given = {sql: value for sql, value in filters.items() if value is not None}
        about, names = self._about(subject) if isinstance(subject, str) else ("1", [])
        status = "1" if contested is None else "contested" if contested else "NOT contested"
        if (reserved := wanted.get("reserved")) is not None:
            status += f" AND predicate {'' if reserved else 'NOT'} GLOB '{RESERVED}*'"
        # Few are contested or match a search, so those are found first and sorted after.
        narrow = subject is None and (contested or search)
        tables = _FROM_BELIEFS if narrow else _FROM_KEYS
        return f"{tables} WHERE {' AND '.join([*given, about, status])}", [*given.values(), *names]

    def _about(self, subject: str) -> tuple[str, list[Any]]:
        merged = self._merges.current()
        by_area = {area: each.names.get(subject, subject) for area, each in merged.items()}
        names = sorted({subject, *by_area.values()})
        if len(names) == 1:
            return "subject = ?", names
        cases = [part for area_and_name in by_area.items() for part in area_and_name]
        return (
            f"subject IN ({','.join('?' * len(names))})"
            f" AND subject IN (?, CASE area {'WHEN ? THEN ? ' * len(by_area)} ELSE ? END)",
            [*names, subject, *cases, by_area[OTHER_AREAS]],
        )

    def by_ref(self, refs: Iterable[int]) -> dict[int, tuple[Key, Folded]]:
        sql = f"SELECT b.ref, {_COLUMNS} {_FROM_BELIEFS} WHERE b.ref IN (?)"
        rows = self._db.rows_for(sql, refs)
        return {ref: (Key(*key), _read(folded)) for ref, *key, folded in rows}

    def counts(self) -> tuple[int, int]:
        """How many are believed, and how many contested."""
        contested = self._db.value("SELECT count(*) FROM beliefs WHERE contested")
        return self._db.value("SELECT count(*) FROM beliefs") - contested, contested

    def in_digest_order(self) -> Iterator[tuple[Key, Folded]]:
        rows = self._db.scan(f"SELECT {_COLUMNS} {_FROM_KEYS} ORDER BY area, subject, predicate")
        for key, group in groupby(rows, key=itemgetter(0, 1, 2)):
            for folded in sorted((_read(text) for *_, text in group), key=_sort_key):
                yield Key(*key), folded


def _sort_key(folded: Folded) -> bytes:
    return fold.encoded(folded.winner) if folded.many and folded.winner else b""


def _read(text: str) -> Folded:
    winner, dissent, *rest = json.loads(text)
    return Folded(winner and Tally(*winner), [Tally(*each) for each in dissent], *rest)
