"""What the store shows of a clock that has been wrong, and a time that is safe to delete by."""

from collections.abc import Sequence

from sayso_router.store.db import Database
from sayso_router.store.settings import Settings
from sayso_router.wire.emission import SKEW_MS

DAY_MS = 86_400_000
# A clock that has moved on this far since it was last read may be wrong. It is doubted for a week.
_LEAP_MS, _DOUBT_MS = 120 * DAY_MS, 7 * DAY_MS
_RECENT_ROWS = "pos > (SELECT max(pos) FROM journal) - 10000"


class ClockRecord:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._settings = Settings(db)

    def time_to_delete_by(self, now: int) -> int:
        """Now, except that a leap ahead is left out for a week. Needs a write transaction.

        Otherwise a moment with the wrong year would destroy queued mail, hand-offs and old keys.
        """
        saved = self._settings.get("clock")
        steady, leapt = saved or (self._last_stored_before(now - _DOUBT_MS)[1] or now, None)
        if now - steady > _LEAP_MS:
            leapt = min(leapt or now, now)
            if now - leapt < _DOUBT_MS:
                self._settings.set("clock", [steady, leapt])
                return int(steady + now - leapt)
        if not saved or leapt or now - steady > DAY_MS:
            self._settings.set("clock", [max(steady, now), None])
        return now

    def _last_stored_before(self, time: int) -> tuple[int, int]:
        """The position of that row, and when it was stored. Both are 0 if there is none."""
        sql = "SELECT pos, received FROM journal WHERE received < ? ORDER BY pos DESC LIMIT 1"
        return self._db.row(sql, (time,)) or (0, 0)

    def step_back(self, now: int) -> int:
        """How far the clock has gone back, unless a row has been stored since, over a day ago."""
        received = self._db.value(
            f"SELECT received FROM journal WHERE {_RECENT_ROWS} AND received NOT BETWEEN ? AND ?"
            " ORDER BY pos DESC LIMIT 1",
            (now - DAY_MS, now + SKEW_MS),
        )
        return max(0, int(received or 0) - now)

    def leads_of_peers(self, now: int) -> dict[bytes, int]:
        """The nodes whose newest emission came within a day and was dated ahead, with how far."""
        rows = self._db.rows(
            "SELECT node, time - received FROM journal WHERE pos IN (SELECT max(pos) FROM journal"
            f" WHERE {_RECENT_ROWS} AND NOT here AND received BETWEEN ? AND ? GROUP BY node)"
            " ORDER BY node",
            (now - DAY_MS, now + SKEW_MS),
        )
        return {node: lead for node, lead in rows if lead > SKEW_MS}

    def has_expiring_after(self, time: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM journal WHERE expires > ? LIMIT 1", (time,)))

    def overstaying(self, kinds: Sequence[str], now: int, longest: int, limit: int) -> list[bytes]:
        """The ids of rows that have been here for `longest`, and would stay as long again.

        Age goes by position, as the clock may have been wrong when a row was stored.
        """
        return self._db.column(
            "SELECT id FROM journal INDEXED BY journal_expiring WHERE expires > ? AND +pos <= ?"
            f" AND kind IN ({','.join('?' * len(kinds))}) ORDER BY expires LIMIT ?",
            (now + longest, self._last_stored_before(now - longest)[0], *kinds, limit),
        )
