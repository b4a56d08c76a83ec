"""Deletes the rows of side tables that nothing needs any longer.

No index finds them, so once a day a pass goes through these tables, a few rows at a time.
"""

from sayso_router.store.db import Database
from sayso_router.store.journal import Journal, Point
from sayso_router.store.settings import Settings

_PASS = "upkeep pass"
_PAUSE_MS = 86_400_000
_ROWS_PER_STEP = 2048
# A cursor that is this many positions old may have to start again.
_RECENT_POSITIONS = 20_000
_RECENT_STREAMS = 10_000

# Each table, its key, a value below every key, and which of its rows can go.
_TABLES = (
    # `verify` needs the hash that comes before each row of the journal.
    (
        *("pruned", "pos", 0),
        "pos < {recent} AND pos NOT IN ({cursors})"
        " AND NOT EXISTS (SELECT 1 FROM journal WHERE pos = pruned.pos + 1)",
    ),
    # The last row stays, since its number is how a follower knows that it is up to date.
    ("changes", "number", 0, "number < {followed}"),
    # An empty stream is one of mail, kept so that the next message is not shown after a gap.
    (
        *("streams", "ref", 0),
        "ref <= {old_stream} AND NOT EXISTS (SELECT 1 FROM journal WHERE stream = ref)",
    ),
    # The next emission then starts a new stream, as an author may at any time.
    ("lanes", "lane", "", "NOT EXISTS (SELECT 1 FROM journal WHERE id = head)"),
)


class Leftovers:
    def __init__(self, db: Database, journal: Journal, settings: Settings) -> None:
        self._db = db
        self._journal = journal
        self._settings = settings

    def start_again(self) -> None:
        self._settings.set(_PASS, None)

    def drop_some(self, now: int) -> bool:
        """Takes a step of the pass, if one is due. Returns whether it has further to go."""
        began, number, after = self._settings.get(_PASS, (None, len(_TABLES), None))
        if number >= len(_TABLES):
            if began is not None and 0 <= now - began < _PAUSE_MS:
                return False
            began, number = now, 0
        needed = self._still_needed()
        for table, key, lowest, is_leftover in _TABLES[number:]:
            keys = self._db.column(
                f"SELECT {key} FROM {table} WHERE {key} > ? ORDER BY 1 LIMIT ?",
                (after or lowest, _ROWS_PER_STEP),
            )
            if keys:
                where = f"{key} BETWEEN ? AND ? AND {is_leftover.format_map(needed)}"
                self._db.run(f"DELETE FROM {table} WHERE {where}", (keys[0], keys[-1]))
            if len(keys) == _ROWS_PER_STEP:
                after = keys[-1]
                break
            number, after = number + 1, None
        self._settings.set(_PASS, [began, number, after])
        return bool(number < len(_TABLES))

    def _still_needed(self) -> dict[str, object]:
        """Where the links and the projection stand, however long they have been idle."""
        followers = self._journal.followers()
        points = [bytes(point) for point, _ in followers]
        points += self._db.column("SELECT cursor_anchor FROM links WHERE cursor_anchor IS NOT NULL")
        cursors = [Point.read(each).pos for each in points]
        cursors += self._db.column("SELECT pos FROM reached")
        last_stream = self._db.value("SELECT coalesce(max(ref), 0) FROM streams")
        return {
            "recent": self._journal.tip().pos - _RECENT_POSITIONS,
            "old_stream": last_stream - _RECENT_STREAMS,
            "cursors": ",".join(map(str, [0, *cursors])),
            "followed": min([self._journal.last_change(), *(change for _, change in followers)]),
        }
