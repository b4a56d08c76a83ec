"""What links and packets read from the journal. The callers decide who may have which area.

Every row of a sync passes through here, so rows are plain tuples with only the columns needed.
"""

from collections.abc import Iterable, Iterator

from sayso_router.store.columns import columns
from sayso_router.store.db import Database
from sayso_router.store.journal import VISIBLE_BODY
from sayso_router.wire.emission import Item


class SyncQueries:
    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def _area(self) -> str:
        """A row travels in the area of its envelope, even if it has been opened here."""
        return columns(self._db).wire_area

    def last_position(self) -> int:
        """Unlike the journal's tip, this is never the position of a row that has been pruned."""
        return int(self._db.value("SELECT coalesce(max(pos), 0) FROM journal"))

    def rows_after(
        self, pos: int, limit: int
    ) -> list[tuple[int, bytes, str | None, int | None, bytes | None, bytes]]:
        """The position, id, area, expiry, bringing peer and running hash of the next rows."""
        return self._db.rows(
            f"SELECT pos, id, {self._area}, expires, via, chain FROM journal"
            " WHERE pos > ? ORDER BY pos LIMIT ?",
            (pos, limit),
        )

    def all_positions(self) -> Iterator[tuple[int, str | None, int | None]]:
        """The position, area and expiry of every row, in order. Needs an open transaction."""
        return self._db.scan(f"SELECT pos, {self._area}, expires FROM journal ORDER BY pos")

    def missing_bodies(self) -> Iterator[tuple[int, bytes, str | None, int | None]]:
        """The position, id, area and expiry of each such row. Needs an open transaction."""
        return self._db.scan(
            f"SELECT pos, id, {self._area}, expires FROM journal INDEXED BY journal_missing"
            " WHERE erased IS NULL AND body IS NULL"
        )

    def items_for(
        self, ids: Iterable[bytes]
    ) -> list[tuple[bytes, str | None, int | None, bytes, bytes | None]]:
        """The id, area, expiry, envelope and body of those that are here, in any order."""
        select = f"SELECT id, {self._area}, expires, envelope, {VISIBLE_BODY}"
        return self._db.rows_for(f"{select} FROM journal WHERE id IN (?)", ids)

    def items_at(self, rising_positions: Iterable[int]) -> list[Item]:
        sql = f"SELECT envelope, {VISIBLE_BODY} FROM journal WHERE pos IN (?) ORDER BY pos"
        return list(map(Item._make, self._db.rows_for(sql, rising_positions)))

    def was_heard_before(self, node: bytes, key: bytes, time: int) -> bool:
        """Whether something that this key signed was stored here by then. It tries 16 streams."""
        return bool(
            self._db.value(
                "SELECT 1 FROM (SELECT ref FROM streams WHERE node = ? AND key = ? LIMIT 16)"
                " WHERE (SELECT received FROM journal WHERE stream = ref ORDER BY seq LIMIT 1) < ?",
                (node, key, time),
            )
        )
