"""Keeps the fold's result for every key."""

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any, TypedDict, Unpack

from sayso.projection.config import Config
from sayso.projection.index import Index
from sayso.projection.merges import ELSEWHERE, Merges, Namings
from sayso.projection.search import Search, all_of
from sayso.rules import fold
from sayso.rules.claims import value_text
from sayso.rules.fold import Backing, Folded, Key, Tally
from sayso.rules.ontology import RESERVED
from sayso_router.store.db import Database

# The beliefs on each key that a piece of work touched, as they stood before it.
Before = dict[Key, list[Folded]]

_FROM = "FROM belief_keys k CROSS JOIN beliefs b ON key = k.ref"
_COLUMNS = "area, subject, predicate, folded"
_ALIASES_SHOWN = 16
_PLACE_BYTES = 32


class Wanted(TypedDict, total=False):
    """A subject may be given by any of its names."""

    subject: str | None
    predicate: str | None
    pattern: str | None
    contested: bool | None
    search: str | None
    reserved: bool | None


class _Recording(threading.local):
    before: Before | None = None


class Beliefs:
    def __init__(self, db: Database, index: Index, config: Config, merges: Merges) -> None:
        self._db = db
        self._index = index
        self._config = config
        self._merges = merges
        self._recording = _Recording()
        self.search = Search(db)

    def due(self, now: int) -> list[int]:
        return self._db.column("SELECT ref FROM belief_keys WHERE recheck <= ?", (now,))

    def put_off(self, keys: Iterable[int]) -> None:
        """Leaves these keys due."""
        self._db.rows_for("UPDATE belief_keys SET recheck = 0 WHERE ref IN (?)", keys)

    def backings(self, keys: Iterable[int]) -> dict[int, list[Backing]]:
        """The accepted support on each key."""
        return {key: [each for _, each in pairs] for key, pairs in self._brought(keys).items()}

    def _brought(self, keys: Iterable[int]) -> dict[int, list[tuple[int, Backing]]]:
        """The same, each with the position of the proposal that brings it."""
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
        local, namings = self._config.local(), self._merges.current()
        homes = self._gather(named, namings)
        touched = sorted(named)
        self._db.rows_for(
            "UPDATE belief_keys SET recheck = NULL WHERE ref IN (?) AND recheck IS NOT NULL",
            touched,
        )
        self._db.rows_for("DELETE FROM short_of_voices WHERE key IN (?)", touched)
        held = self._brought(touched)
        beliefs: dict[tuple[int, str], Folded] = {}
        rechecks, short = [], []
        for home, members in homes.items():
            key, backings = named[home], [b for ref in members for _, b in held.get(ref, ())]
            meaning, aliases = local.predicate(key[2]), namings.aliases(key)[:_ALIASES_SHOWN]
            for folded in fold.fold_key(key, backings, now, local):
                folded = folded._replace(aliases=aliases) if aliases else folded
                beliefs[home, value_text(folded)] = folded
            # These go with the keys that hold claims, as a home with no belief is dropped.
            if (recheck := fold.next_change(backings, now, meaning)) is not None:
                rechecks += [(recheck, ref) for ref in members]
            if local.rules.all:
                lacking = fold.short_of_voices(backings, now, meaning)
                short += [(r, pos) for r in members for pos, b in held.get(r, ()) if b in lacking]
        self._replace(touched, beliefs, named)
        self._db.run_many("UPDATE belief_keys SET recheck = ? WHERE ref = ?", rechecks)
        self._db.run_many("INSERT OR IGNORE INTO short_of_voices VALUES (?, ?)", short)
        if namings:
            self._index.drop_unused(homes)

    def _gather(self, named: dict[int, Key], namings: Namings) -> dict[int, Sequence[int]]:
        """The keys that count under each home. Adds those that it finds to `named`."""
        if not namings:
            return {ref: (ref,) for ref in named}
        homes: dict[int, Sequence[int]] = {}
        for home in dict.fromkeys(map(namings.home, named.values())):
            ref = self._index.key_ref(home)
            members = {ref: home, **self._index.sharing(home, namings.aliases(home))}
            homes[ref] = list(members)
            named.update(members)
        return homes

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
            unseen = {
                key: before.setdefault(named[key], [])
                for key in changed
                if named[key] not in before
            }
            for key, text in old:
                if key in unseen:
                    unseen[key].append(_read(text))
        self._db.rows_for("DELETE FROM beliefs WHERE ref IN (?)", gone.values())
        self.search.remove(gone.values())
        last = self._db.value("SELECT coalesce(max(ref), 0) FROM beliefs")
        added = [
            (ref, key, text, beliefs[key, text]) for ref, (key, text) in enumerate(new, last + 1)
        ]
        self._db.run_many(
            "INSERT INTO beliefs VALUES (?, ?, ?, ?, ?)",
            [
                (ref, key, _place(f)[:_PLACE_BYTES], int(not f.winner), text)
                for ref, key, text, f in added
            ],
        )
        self.search.add((ref, named[key], folded) for ref, key, _, folded in added)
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
        texts = self._db.column(f"SELECT folded {_FROM} WHERE {where} ORDER BY place", key)
        return list(map(_read, texts))

    def page(
        self, *, limit: int | None = None, offset: int = 0, **wanted: Unpack[Wanted]
    ) -> list[tuple[Key, Folded]]:
        source, parameters = self._source(wanted)
        rows = self._db.rows(
            f"SELECT {_COLUMNS} {source} ORDER BY subject, predicate, area, place LIMIT ? OFFSET ?",
            [*parameters, -1 if limit is None else limit, offset],
        )
        return [(row[:3], _read(row[3])) for row in rows]

    def select(
        self, *, limit: int | None = None, offset: int = 0, **wanted: Unpack[Wanted]
    ) -> tuple[list[tuple[Key, Folded]], int]:
        """A page of beliefs, and how many there are in all."""
        rows = self.page(limit=limit, offset=offset, **wanted)
        if not offset and len(rows) != limit:
            return rows, len(rows)
        return rows, self.count(**wanted)

    def count(self, **wanted: Unpack[Wanted]) -> int:
        given = {name: value for name, value in wanted.items() if value is not None}
        if not given:
            return sum(self.counts())
        if given == {"reserved": False}:  # The reserved ones are few, and have an index.
            return self.count() - self.count(reserved=True)
        source, parameters = self._source(wanted)
        return int(self._db.value(f"SELECT count(*) {source}", parameters))

    def _source(self, wanted: Wanted) -> tuple[str, list[Any]]:
        subject, contested, search = map(wanted.get, ("subject", "contested", "search"))
        filters = {  # Without the plus, SQLite compiles the statement again for every pattern.
            "predicate = ?": wanted.get("predicate"),
            "area GLOB +?": wanted.get("pattern"),
            "b.ref IN (SELECT rowid FROM search WHERE search MATCH ?)": all_of(str(search))
            if search
            else None,
        }
        given = {sql: value for sql, value in filters.items() if value is not None}
        about, names = self._about(subject) if isinstance(subject, str) else ("1", [])
        status = "1" if contested is None else "contested" if contested else "NOT contested"
        if (reserved := wanted.get("reserved")) is not None:
            status += f" AND predicate {'' if reserved else 'NOT'} GLOB '{RESERVED}*'"
        # Few are contested or match a search, so those are found first and sorted after.
        narrow = subject is None and (contested or search)
        tables = "FROM beliefs b CROSS JOIN belief_keys k ON key = k.ref" if narrow else _FROM
        return f"{tables} WHERE {' AND '.join([*given, about, status])}", [*given.values(), *names]

    def _about(self, subject: str) -> tuple[str, list[Any]]:
        namings = self._merges.current()
        homes = {area: each.names.get(subject, subject) for area, each in namings.items()}
        names = sorted({subject, *homes.values()})
        if len(names) == 1:
            return "subject = ?", names
        cases = [part for area, home in homes.items() for part in (area, home)]
        return (
            f"subject IN ({','.join('?' * len(names))})"
            f" AND subject IN (?, CASE area {'WHEN ? THEN ? ' * len(homes)} ELSE ? END)",
            [*names, subject, *cases, homes[ELSEWHERE]],
        )

    def by_ref(self, refs: Iterable[int]) -> dict[int, tuple[Key, Folded]]:
        rows = self._db.rows_for(
            f"SELECT b.ref, {_COLUMNS} FROM beliefs b CROSS JOIN belief_keys k ON key = k.ref"
            " WHERE b.ref IN (?)",
            refs,
        )
        return {row[0]: (row[1:4], _read(row[4])) for row in rows}

    def counts(self) -> tuple[int, int]:
        """How many are believed, and how many contested."""
        contested = self._db.value("SELECT count(*) FROM beliefs WHERE contested")
        return self._db.value("SELECT count(*) FROM beliefs") - contested, contested

    def in_digest_order(self) -> Iterator[tuple[Key, Folded]]:
        rows = self._db.scan(f"SELECT {_COLUMNS} {_FROM} ORDER BY area, subject, predicate")
        for key, group in groupby(rows, key=itemgetter(0, 1, 2)):
            for folded in sorted((_read(row[3]) for row in group), key=_place):
                yield key, folded


def _place(folded: Folded) -> bytes:
    return fold.encoded(folded.winner) if folded.many and folded.winner else b""


def _read(text: str) -> Folded:
    winner, dissent, *rest = json.loads(text)
    return Folded(winner and Tally(*winner), [Tally(*each) for each in dissent], *rest)
