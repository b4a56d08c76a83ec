"""Answers queries about the beliefs that are stored."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

from sayso.projection import totals
from sayso.projection.index import Index, value_checksum
from sayso.projection.merges import OTHER_AREAS, Merges
from sayso.projection.search import all_of, in_areas
from sayso.rules import fold
from sayso.rules.fold import Folded, Key, Tally
from sayso.rules.ontology import RESERVED
from sayso_router.store.queries import Queries
from sayso_router.wire import names

# The same join twice: SQLite reads the tables of a CROSS JOIN in the order given.
_FROM_KEYS = "FROM belief_keys k CROSS JOIN beliefs b ON key = k.ref"
_FROM_BELIEFS = "FROM beliefs b CROSS JOIN belief_keys k ON key = k.ref"
_COLUMNS = "area, subject, predicate, folded"
# No name is longer, and SQLite refuses a very long pattern.
_LONGEST_PART = 1024


class BeliefFilter(TypedDict, total=False):
    """A subject may be given by any of its names."""

    subject: str | None
    predicate: str | None
    pattern: str | None
    contested: bool | None
    disputed: bool | None
    search: str | None
    reserved: bool | None


class Held(NamedTuple):
    """A belief's row. `start` is when a note starts to hold, and is None for any other belief."""

    ref: int
    key: Key
    folded: Folded
    start: int | None


class BeliefTable:
    def __init__(self, db: Queries, index: Index, merges: Merges) -> None:
        self._db = db
        self._index = index
        self._merges = merges

    def holding(self, key: Key, value: str) -> Held | None:
        """The belief in this value, under whichever name its subject now has."""
        key = self._merges.current().canonical(key)
        ref = self._index.keys(key.subject, key.predicate).get(key.area)
        refs = self._db.column(
            "SELECT ref FROM beliefs WHERE key = ?1 AND value = ?2"
            " UNION ALL SELECT ref FROM beliefs WHERE key = ?1 AND place = x''",
            (ref, value_checksum(value)),
        )
        rows = self.by_ref(refs).values()
        return next((r for r in rows if r.folded.winner and r.folded.winner.value == value), None)

    def on(self, key: Key) -> list[Folded]:
        """The beliefs kept under exactly this key."""
        where = "area = ? AND subject = ? AND predicate = ?"
        texts = self._db.column(
            f"SELECT folded {_FROM_KEYS} WHERE {where} ORDER BY place, value", key
        )
        return list(map(read_folded, texts))

    def page(
        self, *, limit: int | None = None, offset: int = 0, **wanted: Unpack[BeliefFilter]
    ) -> list[tuple[Key, Folded]]:
        source, parameters = self._source(wanted)
        rows = self._db.rows(
            f"SELECT {_COLUMNS} {source} ORDER BY subject, predicate, area, place, value"
            " LIMIT ? OFFSET ?",
            [*parameters, -1 if limit is None else limit, offset],
        )
        return [(Key(*key), read_folded(folded)) for *key, folded in rows]

    def in_order(self, **wanted: Unpack[BeliefFilter]) -> Iterator[tuple[Key, Folded]]:
        """Like `page`, but one at a time. Only refs are sorted, as SQLite does that in memory."""
        source, parameters = self._source(wanted)
        sql = f"SELECT b.ref {source} ORDER BY subject, predicate, area, place, value"
        for (ref,) in self._db.scan(sql, parameters):
            held = self.by_ref([ref])[ref]
            yield held.key, held.folded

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
        if disputed := wanted.get("disputed"):
            status += " AND disputed"
        if (reserved := wanted.get("reserved")) is not None:
            status += f" AND predicate {'' if reserved else 'NOT'} GLOB '{RESERVED}*'"
        # Few have rivals or match a search, so those are found first and sorted after.
        narrow = subject is None and (contested or disputed or search)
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

    def by_ref(self, refs: Iterable[int]) -> dict[int, Held]:
        sql = f"SELECT b.ref, start, {_COLUMNS} {_FROM_BELIEFS} WHERE b.ref IN (?)"
        return {
            ref: Held(ref, Key(*key), read_folded(folded), start)
            for ref, start, *key, folded in self._db.rows_for(sql, refs)
        }

    def about(
        self, subject: str, area: str, limit: int, predicate: str | None = None
    ) -> list[Held]:
        """Any few of the beliefs on a subject, found without sorting them all."""
        source, parameters = self._source(
            {"subject": subject, "pattern": area, "predicate": predicate}
        )
        refs = self._db.column(f"SELECT b.ref {source} LIMIT ?", [*parameters, limit])
        return list(self.by_ref(refs).values())

    def refs_at(self, positions: Iterable[int]) -> dict[int, int]:
        """By position, the beliefs whose newest support is there."""
        return dict(self._db.rows_for("SELECT pos, ref FROM beliefs WHERE pos IN (?)", positions))

    def notes_between(self, start: int, end: int, patterns: Sequence[str], limit: int) -> list[int]:
        """The refs of the notes that are dated in this period, the latest first."""
        return self._db.column(
            f"SELECT b.ref {_FROM_BELIEFS} WHERE start >= ? AND start < ? AND {in_areas(patterns)}"
            " ORDER BY start DESC LIMIT ?",
            (start, end, *patterns, limit),
        )

    def count_notes(self, pattern: str | None) -> int:
        sql = f"SELECT count(*) {_FROM_BELIEFS} WHERE start NOT NULL AND area GLOB +?"
        return int(self._db.value(sql, (pattern or "*",)))

    def newest_notes(self, pattern: str | None, limit: int) -> list[int]:
        sql = f"SELECT b.ref {_FROM_BELIEFS} WHERE start NOT NULL AND area GLOB +?"
        return self._db.column(f"{sql} ORDER BY pos DESC LIMIT ?", (pattern or "*", limit))

    def newest(self, patterns: Sequence[str], limit: int) -> dict[int, str]:
        """The subjects of the latest beliefs in these areas, by ref, without the team's records.

        A local area counts only if it is named in full.
        """
        sql = f"SELECT pos, b.ref, subject {_FROM_BELIEFS} WHERE listed_in = ? ORDER BY pos DESC"
        areas = (e for e in self._areas() if e in patterns or names.carries(tuple(patterns), e))
        rows = [row for each in areas for row in self._db.rows(f"{sql} LIMIT ?", (each, limit))]
        return {ref: subject for _, ref, subject in sorted(rows, reverse=True)[:limit]}

    def counts_by_area(self) -> dict[str, int]:
        """Without the team's records."""
        records = self._db.rows(
            f"SELECT area, count(*) {_FROM_KEYS} WHERE predicate GLOB '{RESERVED}*' GROUP BY area"
        )
        counts = totals.by_area(self._db, "believed") + totals.by_area(self._db, "contested")
        return dict(counts - Counter(dict(records)))

    def names_in_use(
        self, field: Literal["subject", "predicate"], part: str, pattern: str, limit: int
    ) -> list[str]:
        """Those that have this text in them, the most used first. No stranger's is among them."""
        return self._db.column(
            f"SELECT {field} FROM belief_keys k WHERE {field} LIKE +? ESCAPE '!'"
            f" AND area GLOB +? AND predicate NOT GLOB '{RESERVED}*'"
            " AND EXISTS (SELECT 1 FROM beliefs WHERE key = k.ref)"
            " GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ?",
            ("%{}%".format(re.sub("([!%_])", r"!\1", part[:_LONGEST_PART])), pattern, limit),
        )

    def _areas(self) -> Iterator[str]:
        """It hops along the index, where DISTINCT would read all of it."""
        area = ""
        while area := self._db.value(
            "SELECT min(listed_in) FROM beliefs WHERE listed_in > ?", [area]
        ):
            yield area

    def neighbours(self, refs: Iterable[int], offsets: Sequence[int]) -> dict[int, dict[int, int]]:
        """For each note that is from a session or a file, the refs of those at these offsets."""
        beside = (
            "(SELECT ref FROM beliefs WHERE thread = b.thread"
            f" AND pos {'< b.pos ORDER BY pos DESC' if each < 0 else '> b.pos ORDER BY pos'}"
            f" LIMIT 1 OFFSET {abs(each) - 1})"
            for each in offsets
        )
        sql = f"SELECT ref, {', '.join(beside)} FROM beliefs b WHERE ref IN (?) AND thread NOT NULL"
        return {
            ref: {offset: each for offset, each in zip(offsets, found, strict=True) if each}
            for ref, *found in self._db.rows_for(sql, refs)
        }

    def counts(self, pattern: str | None = None) -> tuple[int, int]:
        """How many are believed, and how many contested."""
        if pattern is not None:
            contested = self.count(pattern=pattern, contested=True)
            return self.count(pattern=pattern) - contested, contested
        return totals.get(self._db, "believed"), totals.get(self._db, "contested")

    def in_digest_order(self, pattern: str | None = None) -> Iterator[tuple[Key, Folded]]:
        source, parameters = self._source(BeliefFilter(pattern=pattern))
        sql = f"SELECT {_COLUMNS} {source} ORDER BY area, subject, predicate"
        rows = self._db.scan(sql, parameters)
        for key, group in groupby(rows, key=itemgetter(0, 1, 2)):
            for folded in sorted((read_folded(text) for *_, text in group), key=sort_key):
                yield Key(*key), folded


def sort_key(folded: Folded) -> bytes:
    return fold.encoded(folded.winner) if folded.many and folded.winner else b""


def read_folded(text: str) -> Folded:
    winner, dissent, *rest = json.loads(text)
    return Folded(winner and Tally(*winner), [Tally(*each) for each in dissent], *rest)
