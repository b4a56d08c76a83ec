"""The journal's sealed rows: which wait to be opened, and which their group vouches for.

The hook uses this, so it imports little. Its store must be in format 2.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sayso_router.store.columns import columns
from sayso_router.store.db import Database
from sayso_router.store.journal import Journal, read_envelope
from sayso_router.wire.emission import Emission

_IS_VOUCHED = """(
    EXISTS (SELECT 1 FROM group_voices WHERE (area, node) = (?1, journal.node) AND heads IS NULL)
    OR EXISTS (SELECT 1 FROM group_kept WHERE (area, node, id) = (?1, journal.node, journal.id)))"""
# The journal has no index of areas, but a stream keeps to one (EM-17).
_STREAMS_IN_AREA = """SELECT ref FROM streams WHERE node = ?2
    AND (SELECT coalesce(group_area, area) FROM journal WHERE stream = ref LIMIT 1) = ?1"""


class Sealing(NamedTuple):
    """How a followed group is written to. `epoch` is None while this node may not seal."""

    area: str
    name: str
    epoch: bytes | None


class SealedRows:
    def __init__(self, db: Database, journal: Journal) -> None:
        self._db = db
        self._journal = journal

    def sealing(self, area: str) -> Sealing | None:
        """The followed group of which this is an inner area, or the group area."""
        row = self._db.row(
            "SELECT f.area, f.name, key FROM followed f LEFT JOIN epochs e"
            " ON (e.area, e.name) = (f.area, epoch) WHERE f.name = ? OR f.area = ?",
            (area.partition(".")[0], area),
        )
        return Sealing(*row) if row else None

    def names(self) -> list[str]:
        return self._db.column("SELECT name FROM followed ORDER BY name")

    def members(self) -> set[bytes]:
        """Those that any group vouches for."""
        return set(self._db.column("SELECT node FROM group_voices WHERE heads IS NULL"))

    def vouching_for(self, node: bytes | None, me: bytes) -> list[str]:
        """The names of the groups that vouch for a member. With None, for any but this node."""
        return self._db.column(
            "SELECT DISTINCT name FROM group_voices JOIN followed USING (area)"
            " WHERE heads IS NULL AND node = coalesce(?, node) AND node != ? ORDER BY name",
            (node, me),
        )

    def add_index(self) -> None:
        """It is not part of the format, since a hub has no use for it."""
        self._db.run(
            "CREATE INDEX IF NOT EXISTS journal_sealed ON journal (area) WHERE kind = 'sealed'"
        )

    def open_again(self, area: str, after: int = 0) -> None:
        sql = "UPDATE followed SET open_after = min(?1, coalesce(open_after, ?1)) WHERE area = ?2"
        self._db.run(sql, (after, area))

    def due(self) -> tuple[str, str, int] | None:
        """The area and name of a group that may have rows to open, and after which position."""
        sql = "SELECT area, name, open_after FROM followed WHERE open_after IS NOT NULL LIMIT 1"
        found: tuple[str, str, int] | None = self._db.row(sql)
        return found

    def unopened(self, area: str, after: int, most_rows: int, most_bytes: int) -> list[Any]:
        """The next rows: position, body, expiry, and the fields of a `Place`. None come twice."""
        rows, size, end = [], 0, None
        for row in self._db.scan(
            "SELECT pos, body, expires, j.node, actor, area, s.id, seq"
            " FROM journal j CROSS JOIN streams s ON ref = stream"
            " WHERE area = ? AND kind = 'sealed' AND pos > ? AND body IS NOT NULL ORDER BY pos",
            (area, after),
        ):
            rows.append(row)
            size += len(row[1])
            if len(rows) == most_rows or size >= most_bytes:
                end = row[0]
                break
        self._db.run("UPDATE followed SET open_after = ? WHERE area = ?", (end, area))
        return rows

    def save_opened(self, area: str, rows: Sequence[tuple[int, str, str, bytes]]) -> None:
        """Takes the position and the inner area, kind and body of each."""
        self._db.run_many(
            "UPDATE journal SET group_area = ?1, area = ?3, kind = ?4, opened = ?5,"
            f" vouched = {_IS_VOUCHED} WHERE pos = ?2",
            ((area, *row) for row in rows),
        )

    def opened_rows(self) -> Iterator[Any]:
        """For an audit: all that opening has written in a row, and all that it went by.

        The position, `group_area`, whether `vouched` is right, `here`, the body and the expiry;
        the inner area, kind and body; and the node, actor, stream and seq.
        """
        return self._db.scan(
            f"SELECT pos, group_area, vouched IS {_IS_VOUCHED.replace('?1', 'group_area')}, here,"
            " body, expires, area, kind, opened, journal.node, actor, s.id, seq"
            " FROM journal CROSS JOIN streams s ON ref = stream"
            " WHERE group_area IS NOT NULL OR opened IS NOT NULL OR vouched IS NOT NULL"
            " ORDER BY pos"
        )

    def note_changed(self, positions: Iterable[int]) -> None:
        self._db.rows_for(
            "INSERT INTO changes (id) SELECT id FROM journal WHERE pos IN (?)", positions
        )

    def close(self, emission_id: bytes) -> None:
        """For a row whose body has come back after it was destroyed."""
        self._db.run(
            "UPDATE journal SET kind = 'sealed', area = group_area, group_area = NULL,"
            " vouched = NULL WHERE id = ? AND group_area IS NOT NULL",
            (emission_id,),
        )

    def lasting(self, area: str, node: bytes) -> list[tuple[bytes, bytes | None]]:
        """The id and `prev` of each of a node's emissions in a group area that does not expire."""
        rows = self._db.scan(
            f"SELECT {columns(self._db).envelope} FROM journal WHERE stream IN ({_STREAMS_IN_AREA})"
            " AND coalesce(group_area, area) = ?1 AND +expires IS NULL ORDER BY +pos",
            (area, node),
        )
        return [(e.id, e.prev) for e in (read_envelope(*row) for row in rows)]

    def written_after(self, area: str, pos: int, most: int) -> list[bytes]:
        """The first ids that this node wrote in a group area past a position."""
        return self._db.column(
            "SELECT id FROM journal WHERE pos > ? AND +here AND coalesce(group_area, area) = ?"
            " ORDER BY pos LIMIT ?",
            (pos, area, most),
        )

    def vouch_for(self, area: str, voices: Mapping[bytes, str | None]) -> None:
        """Takes None for each member, and its heads, joined, for each leaver."""
        sql = "SELECT node, heads FROM group_voices WHERE area = ?"
        before = dict(self._db.rows(sql, (area,)))
        for node in sorted({node for node, _ in before.items() ^ voices.items()}):
            for table in ("group_voices", "group_kept"):
                self._db.run(f"DELETE FROM {table} WHERE area = ? AND node = ?", (area, node))
            if node in voices:
                self._db.run(
                    "INSERT INTO group_voices VALUES (?, ?, ?)", (area, node, voices[node])
                )
                for head in (voices[node] or "").split():
                    self._keep(area, node, bytes.fromhex(head))
            # Every stream is searched, as a leaver could hide a row in a stream of another area.
            self._revouch("stream IN (SELECT ref FROM streams WHERE node = ?2)", area, node)

    def keep_ancestors(self, area: str, arrivals: Sequence[Emission]) -> None:
        """If a kept emission is among these, what it follows is kept too."""
        sql = "SELECT node FROM group_voices WHERE area = ? AND heads > ''"
        leavers = set(self._db.column(sql, (area,)))
        for each in arrivals:
            if each.node in leavers and self._db.value(
                "SELECT 1 FROM group_kept WHERE (area, node, id) = (?, ?, ?)",
                (area, each.node, each.id),
            ):
                for kept in self._keep(area, each.node, each.prev):
                    self._revouch("id = ?2", area, kept)

    def _keep(self, area: str, node: bytes, head: bytes | None) -> list[bytes]:
        """Follows `prev` as far as the journal goes. Returns the ids that were not kept before."""
        kept, sql = [], "INSERT OR IGNORE INTO group_kept VALUES (?, ?, ?)"
        while head and self._db.run(sql, (area, node, head)):
            kept.append(head)
            found = self._journal.emission(head)
            head = found.prev if found and (found.node, found.area) == (node, area) else None
        return kept

    def _revouch(self, where: str, area: str, given: bytes) -> None:
        changed = self._db.column(
            f"UPDATE journal SET vouched = NOT vouched WHERE {where} AND group_area = ?1"
            f" AND vouched != {_IS_VOUCHED} RETURNING id",
            (area, given),
        )
        self._journal.note_changes(changed)
