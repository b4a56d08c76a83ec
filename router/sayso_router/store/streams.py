"""Reads the journal by signing key and stream, to work out standing and to find forks and gaps."""

from collections.abc import Iterator
from typing import NamedTuple

from sayso_router.store.columns import columns
from sayso_router.store.db import Database
from sayso_router.store.journal import Entry, read_envelope
from sayso_router.wire.emission import Emission


class FilledSlot(NamedTuple):
    """An emission at its place in a stream. `stream` is any value that tells streams apart."""

    stream: object
    seq: int
    id: bytes
    node: bytes
    area: str | None
    expires: int | None


class Streams:
    def __init__(self, db: Database) -> None:
        self._db = db

    def keys_of(self, node: bytes) -> list[bytes]:
        return self._db.column("SELECT DISTINCT key FROM streams WHERE node = ?", (node,))

    def areas(self) -> list[str]:
        """Each area on the wire that the journal has anything in. A stream stays in one area."""
        first = f"SELECT {columns(self._db).wire_area} FROM journal WHERE stream = ref LIMIT 1"
        return sorted(filter(None, self._db.column(f"SELECT DISTINCT ({first}) FROM streams")))

    def under_key(self, node: bytes, key: bytes) -> Iterator[tuple[Emission, bool, bool]]:
        """Each envelope that a key signed, with `standing` and `here`. Each stream newest first."""
        streams = self._db.column("SELECT ref FROM streams WHERE node = ? AND key = ?", (node, key))
        for stream in streams:
            for standing, here, *envelope in self._db.scan(
                f"SELECT standing, here, {columns(self._db).envelope} FROM journal"
                " WHERE stream = ? ORDER BY seq DESC",
                (stream,),
            ):
                yield read_envelope(*envelope), bool(standing), bool(here)

    def shared_under_key(self, node: bytes, key: bytes) -> dict[int, bytes]:
        """The ids that a key has signed, by rising position. Cards and local areas are left out."""
        rows = self._db.rows(
            "SELECT pos, id FROM journal"
            " WHERE stream IN (SELECT ref FROM streams WHERE node = ? AND key = ?)"
            " AND kind != 'card' AND coalesce(area, '') NOT LIKE 'local.%'",
            (node, key),
        )
        return dict(sorted(rows))

    def ends_at(self, node: bytes, key: bytes, pos: int) -> list[tuple[bytes, str]]:
        """The id and area of the last row, up to a position, in each stream of a key.

        Only rows that have standing or were written here count, and no cards or rows that expire.
        """
        return self._db.rows(
            f"SELECT id, {columns(self._db).wire_area} FROM journal WHERE pos IN ("
            "SELECT max(pos) FROM journal"
            " WHERE stream IN (SELECT ref FROM streams WHERE node = ? AND key = ?) AND pos <= ?"
            " AND (standing OR here) AND kind != 'card' AND expires IS NULL GROUP BY stream"
            ") ORDER BY stream",
            (node, key, pos),
        )

    def at_offset(self, emission: Emission, offset: int) -> list[tuple[Emission, bool]]:
        """The envelopes, with their standing, a number of slots along in the same stream."""
        rows = self._db.rows(
            f"SELECT standing, {columns(self._db).envelope} FROM journal WHERE seq = ? AND stream ="
            " (SELECT ref FROM streams WHERE node = ? AND key = ? AND id = ?)",
            (emission.seq + offset, emission.node, emission.key, emission.stream),
        )
        return [(read_envelope(*envelope), bool(standing)) for standing, *envelope in rows]

    def filled_slots(self) -> Iterator[FilledSlot]:
        """Every row of the journal, in order of stream and seq. Needs an open transaction."""
        sql = "SELECT stream, seq, id, node, area, expires FROM journal ORDER BY stream, seq"
        return map(FilledSlot._make, self._db.scan(sql))

    def count_forks(self) -> int:
        from sayso_router.store import totals  # Hooks should not pay for loading it.

        return totals.current(self._db).forks

    def forked_slots(self) -> list[tuple[int, int]]:
        """Each stream and seq that holds more than one emission, latest first."""
        if not self.count_forks():
            return []
        return self._db.rows(
            "SELECT stream, seq FROM journal GROUP BY stream, seq HAVING count(*) > 1"
            " ORDER BY max(pos) DESC"
        )

    def in_slot(self, stream: int, seq: int) -> list[Entry]:
        sql = f"{columns(self._db).select_entries()} WHERE stream = ? AND seq = ? ORDER BY pos"
        return list(map(Entry._make, self._db.rows(sql, (stream, seq))))
