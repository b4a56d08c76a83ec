"""Stores the vectors of beliefs. They are a cache: no verdict or belief ever depends on one.

A vector belongs to the claim that is a belief's newest support, and goes when no belief has it.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sayso.rules.ontology import RESERVED
from sayso_router.router import Router
from sayso_router.store.queries import Queries

# How many vectors have been removed, and the ids of the last few, for a copy in memory to follow.
_REMOVALS, _REMOVALS_KEPT = "vectors removed", 64
_UNUSED = "NOT EXISTS (SELECT 1 FROM beliefs b WHERE b.pos = vectors.pos)"


class Vector(NamedTuple):
    """`passage` counts the parts of a long text, from 0."""

    pos: int
    passage: int
    area: str
    is_note: bool
    numbers: bytes


class Vectors:
    def __init__(self, router: Router, db: Queries) -> None:
        self._db = db
        self._settings = router.settings

    def is_behind(self) -> bool:
        sql = "SELECT ref < (SELECT max(ref) FROM beliefs) FROM vectors_done"
        return bool(self._db.value(sql))

    def lacking(self, limit: int | None = None) -> list[int]:
        """The refs of the beliefs that have no vector yet, oldest first."""
        return self._db.column(
            "SELECT b.ref FROM beliefs b CROSS JOIN belief_keys k ON k.ref = key"
            f" WHERE b.ref > (SELECT ref FROM vectors_done) AND predicate NOT GLOB '{RESERVED}*'"
            " AND NOT EXISTS (SELECT 1 FROM vectors v WHERE v.pos = b.pos) ORDER BY b.ref LIMIT ?",
            (-1 if limit is None else limit,),
        )

    def add(self, vectors: Iterable[Vector]) -> None:
        """They were computed outside the lock, so those whose belief has gone are left out."""
        self._db.run_many(
            "INSERT OR IGNORE INTO vectors (pos, passage, area, is_note, vector)"
            " SELECT ?1, ?2, ?3, ?4, ?5 WHERE EXISTS (SELECT 1 FROM beliefs WHERE pos = ?1)",
            vectors,
        )
        first = next(iter(self.lacking(1)), None)
        sql = "UPDATE vectors_done SET ref = coalesce(? - 1, (SELECT max(ref) FROM beliefs), ref)"
        self._db.run(sql, (first,))

    def remove_unused(self, positions: Collection[int] | None = None) -> None:
        """Looks at these positions, or else at all."""
        sql = f"DELETE FROM vectors WHERE {_UNUSED}"
        if positions is None:
            self._note_removal(self._db.column(f"{sql} RETURNING id"))
        else:
            self._note_removal(self._db.set_for(f"{sql} AND pos IN (?) RETURNING id", positions))

    def remove_all(self) -> None:
        self._note_removal(self._db.column("DELETE FROM vectors RETURNING id"))
        self._db.run("UPDATE vectors_done SET ref = 0")

    def _note_removal(self, ids: Collection[int]) -> None:
        if ids:
            count, last = self.removals()
            self._settings.set(_REMOVALS, [count + len(ids), [*last, *ids][-_REMOVALS_KEPT:]])

    def count(self) -> int:
        """How many beliefs have vectors."""
        return int(self._db.value("SELECT count(*) FROM vectors WHERE passage = 0"))

    def removals(self) -> tuple[int, list[int]]:
        """How many vectors have ever been removed, and the ids of the last few."""
        count, last = self._settings.get(_REMOVALS, (0, []))
        return count, last

    def ids(self) -> list[int]:
        return self._db.column("SELECT id FROM vectors")

    def after(self, id: int) -> Iterator[tuple[int, int, int, str, bool, bytes]]:
        """Each later row, as its id and the fields of `Vector`. An id is never used again."""
        return self._db.scan("SELECT * FROM vectors WHERE id > ? ORDER BY id", (id,))
