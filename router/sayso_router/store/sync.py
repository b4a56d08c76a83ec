"""What links and packets read from the journal. The callers decide who may have which area.

Every row of a sync passes through here, so rows are plain tuples with only the columns needed.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sayso_router.store.columns import columns
from sayso_router.store.db import Database
from sayso_router.store.journal import VISIBLE_BODY, Journal, Point
from sayso_router.wire.emission import Item
from sayso_router.wire.templates import whole

# A row's position, id, area, expiry, bringing peer and running hash.
PlaceRow = tuple[int, bytes, str | None, int | None, bytes | None, bytes]
# A row's id, area, expiry, envelope and body.
ItemRow = tuple[bytes, str | None, int | None, bytes, bytes | None]


class Rules(NamedTuple):
    """Counters of all that can change what a link may do, or what an old row holds."""

    change: int | None
    # Links, cards and revocations all raise this one.
    topology: str | None
    mended: str | None


class StoreState(NamedTuple):
    """The parts of the store whose change is a reason to wake a connection."""

    tip: Point
    custody: str | None
    rules: Rules


class SyncQueries:
    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def _area(self) -> str:
        """A row travels in the area of its envelope, even if it has been opened here."""
        return columns(self._db).wire_area

    @property
    def _item(self) -> str:
        return f"{columns(self._db).envelope}, {VISIBLE_BODY}"

    def state(self) -> StoreState:
        setting = "(SELECT value FROM settings WHERE name = '{}')".format
        custody, *rules = self._db.row(
            f"SELECT {setting('custody')}, (SELECT max(number) FROM changes),"
            f" {setting('topology')}, {setting('mended')}"
        )
        return StoreState(Journal(self._db).tip(), custody, Rules(*rules))

    def last_position(self) -> int:
        """Unlike the journal's tip, this is never the position of a row that has been pruned."""
        return int(self._db.value("SELECT coalesce(max(pos), 0) FROM journal"))

    def rows_after(self, pos: int, limit: int) -> list[PlaceRow]:
        return self._db.rows(
            f"SELECT pos, id, {self._area}, expires, via, chain FROM journal"
            " WHERE pos > ? ORDER BY pos LIMIT ?",
            (pos, limit),
        )

    def all_positions(self) -> Iterator[tuple[int, str | None, int | None]]:
        """The position, area and expiry of every row, in order. Needs an open transaction."""
        return self._db.scan(f"SELECT pos, {self._area}, expires FROM journal ORDER BY pos")

    def missing_bodies(self) -> list[tuple[int, bytes, str | None, int | None]]:
        """The position, id, area and expiry of each such row."""
        return self._db.rows(
            f"SELECT pos, id, {self._area}, expires FROM journal INDEXED BY journal_missing"
            " WHERE erased IS NULL AND body IS NULL"
        )

    def items_for(self, ids: Iterable[bytes]) -> list[ItemRow]:
        """Those that are here, in any order."""
        sql = f"SELECT id, {self._area}, expires, {self._item} FROM journal WHERE id IN (?)"
        return [
            (emission_id, area, expires, whole(envelope, template), body)
            for emission_id, area, expires, envelope, template, body in self._db.rows_for(sql, ids)
        ]

    def items_at(self, rising_positions: Iterable[int]) -> list[Item]:
        sql = f"SELECT {self._item} FROM journal WHERE pos IN (?) ORDER BY pos"
        rows = self._db.rows_for(sql, rising_positions)
        return [Item(whole(envelope, template), body) for envelope, template, body in rows]

    def was_heard_before(self, node: bytes, key: bytes, time: int) -> bool:
        """Whether something that this key signed was stored here by then. It tries 16 streams."""
        return bool(
            self._db.value(
                "SELECT 1 FROM (SELECT ref FROM streams WHERE node = ? AND key = ? LIMIT 16) AS s"
                " WHERE (SELECT received FROM journal WHERE stream = ref ORDER BY seq LIMIT 1) < ?",
                (node, key, time),
            )
        )
