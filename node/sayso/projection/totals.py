"""Running counts, so that `status` and `recall` need not read what they count."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from sayso_router.store.queries import Queries

Counted = Literal["believed", "contested", "deferred"]


def add(db: Queries, changes: Iterable[tuple[tuple[Counted, str], int]]) -> None:
    """Takes the change of each count in each area."""
    if rows := [(*counted, change) for counted, change in changes if change]:
        sql = "INSERT INTO totals VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET total = total + ?3"
        db.run_many(sql, rows)


def get(db: Queries, counted: Counted, pattern: str | None = None) -> int:
    sql = "SELECT sum(total) FROM totals WHERE counted = ? AND area GLOB +?"
    return int(db.value(sql, (counted, pattern or "*")) or 0)


def by_area(db: Queries, counted: Counted) -> Counter[str]:
    return Counter(dict(db.rows("SELECT area, total FROM totals WHERE counted = ?", (counted,))))
