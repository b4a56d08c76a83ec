"""Which keys have changed their beliefs, in order. Only the latest change to each is kept."""

import re
from collections.abc import Callable
from typing import NamedTuple

from sayso.rules.fold import Key
from sayso_router.errors import SaysoError
from sayso_router.router import Router
from sayso_router.store.journal import Point

_CURSOR = re.compile(r"([0-9a-f]{16})-([0-9a-f]{38})-([0-9]{1,18})")
_PAGE = """SELECT number, area, subject, predicate FROM feed CROSS JOIN belief_keys ON ref = key
           WHERE number > ? AND area GLOB +? ORDER BY number LIMIT ?"""


class Cursor(NamedTuple):
    """A place in the feed. `epoch` detects a rebuild or an erasure, and `point` a rollback."""

    epoch: bytes
    point: Point
    number: int

    def __str__(self) -> str:
        return f"{self.epoch.hex()}-{bytes(self.point).hex()}-{self.number}"

    @classmethod
    def read(cls, text: str) -> "Cursor":
        if not (found := _CURSOR.fullmatch(text.strip())):
            raise SaysoError(
                "bad-cursor", f"{text[:80]!r} is not a cursor: give that of an earlier change"
            )
        return cls(bytes.fromhex(found[1]), Point.read(bytes.fromhex(found[2])), int(found[3]))


class Feed:
    def __init__(self, router: Router) -> None:
        self._db = router.db
        self._journal = router.journal

    def end(self) -> Cursor:
        epoch = self._db.value("SELECT epoch FROM feed_epoch")
        number = self._db.value("SELECT coalesce(max(number), 0) FROM feed")
        return Cursor(epoch, self._journal.tip(), number)

    def can_resume(self, cursor: Cursor, end: Cursor) -> bool:
        """Whether the changes after a cursor are all that has happened since."""
        in_range = cursor.epoch == end.epoch and cursor.number <= end.number
        return in_range and self._journal.has(cursor.point)

    def after(
        self, number: int, pattern: str, is_wanted: Callable[[Key], bool], limit: int
    ) -> list[tuple[int, Key]]:
        found: list[tuple[int, Key]] = []
        while len(found) < limit and (rows := self._db.rows(_PAGE, (number, pattern, limit))):
            found += [(at, key) for at, *parts in rows if is_wanted(key := Key(*parts))]
            number = rows[-1][0]
        return found[:limit]
