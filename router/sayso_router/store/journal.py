"""The journal: every emission that this node holds, in the order in which it stored them."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sayso_router.store.columns import columns
from sayso_router.store.db import Database
from sayso_router.store.queries import ALL_ROWS, ROWS_PER_STEP, Parameters
from sayso_router.store.settings import Settings
from sayso_router.wire import emission as envelopes
from sayso_router.wire.emission import Emission, Item
from sayso_router.wire.templates import whole

if TYPE_CHECKING:
    from sayso_router.store.packing import Packer

_CHAIN_BYTES = 12
_ID_BYTES = 32


class Point(NamedTuple):
    """A position, with the running hash there, which differs if the journal was rolled back."""

    pos: int = 0
    chain: bytes = bytes(_CHAIN_BYTES)

    def __bytes__(self) -> bytes:
        return self.pos.to_bytes(7) + self.chain

    @classmethod
    def read(cls, data: bytes) -> "Point":
        return cls(int.from_bytes(data[:7]), data[7 : 7 + _CHAIN_BYTES])


class Entry(NamedTuple):
    """A row of the journal. `body` is None while it is missing or erased (ERA-1).

    A sealed row that is open has its inner kind, area and body, and its envelope's area as
    `group_area`. It is `vouched` if its group makes its author a voice (GRP-5).
    """

    pos: int
    id: bytes
    kind: str
    area: str | None
    node: bytes
    actor: str
    session: str | None
    time: int
    expires: int | None
    received: int
    here: bool
    via: bytes | None
    standing: bool
    erased: int | None
    joined_withdraws: bytes | None
    body: bytes | None
    group_area: str | None = None
    vouched: bool = False

    @property
    def wire_area(self) -> str | None:
        """The area by which it travels, and is withdrawn or erased."""
        return self.group_area or self.area

    @property
    def withdraws(self) -> list[bytes]:
        return split_ids(self.joined_withdraws or b"")


class StoredRow(NamedTuple):
    """A row as an audit needs it: the item, and the columns that were copied from its envelope."""

    pos: int
    chain: bytes
    item: Item
    columns: tuple[object, ...]

    def agrees_with(self, read: Emission) -> bool:
        author = (read.node, read.actor, read.session)
        rest = (read.seq, read.time, read.expires, b"".join(read.withdraws) or None)
        return self.columns == (read.id, read.kind, read.area, *author, *rest)


# An erased body stays in its row for the grace period, but must not be shown or sent (ERA-1).
VISIBLE_BODY = "CASE WHEN erased IS NULL THEN body END"


def next_chain(chain: bytes, emission_id: bytes) -> bytes:
    """The journal's running hash, after one more row."""
    return sha256(chain + emission_id).digest()[:_CHAIN_BYTES]


def read_envelope(stored: bytes, template: bytes | None, body: bytes | None = None) -> Emission:
    """Takes the values of `Columns.envelope`."""
    return envelopes.read(Item(whole(stored, template), body))


def split_ids(joined: bytes) -> list[bytes]:
    return [joined[at : at + _ID_BYTES] for at in range(0, len(joined), _ID_BYTES)]


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db

    def tip(self) -> Point:
        rows = self._db.rows(
            "SELECT * FROM (SELECT pos, chain FROM journal ORDER BY pos DESC LIMIT 1) AS kept"
            " UNION ALL"
            " SELECT * FROM (SELECT pos, chain FROM pruned ORDER BY pos DESC LIMIT 1) AS gone"
        )
        return Point(*max(rows)) if rows else Point()

    def chain_at(self, pos: int) -> bytes | None:
        """The running hash at a position, even if the row there has been pruned."""
        chain: bytes | None = self._db.value(
            "SELECT chain FROM journal WHERE pos = ?1"
            " UNION ALL SELECT chain FROM pruned WHERE pos = ?1",
            (pos,),
        )
        return chain

    def has(self, point: Point) -> bool:
        """Whether the journal up to this point is still what it was."""
        return point == Point() or self.chain_at(point.pos) == point.chain

    def point(self, pos: int) -> Point:
        """The point at a row that is in the journal."""
        return Point(pos, self._db.value("SELECT chain FROM journal WHERE pos = ?", (pos,)))

    def id_at(self, pos: int) -> bytes:
        return bytes(self._db.value("SELECT id FROM journal WHERE pos = ?", (pos,)))

    def append(
        self,
        emissions: Sequence[Emission],
        now: int,
        *,
        here: bool,
        via: bytes | None = None,
        packer: "Packer | None" = None,
    ) -> None:
        """Adds emissions that are not in the journal yet. Only the router calls this."""
        pos, chain = self.tip()
        refs: dict[tuple[bytes, bytes, bytes], int] = {}
        rows = []
        for each in emissions:
            stream = (each.node, each.key, each.stream)
            ref = refs.get(stream) or refs.setdefault(stream, self._stream_ref(stream))
            pos, chain = pos + 1, next_chain(chain, each.id)
            envelope = packer.packed(each.envelope, each.kind, ref) if packer else each.envelope
            rows.append(
                (
                    *(pos, each.id, chain, each.kind, each.area, each.node, each.actor),
                    *(each.session, ref, each.seq, each.time, each.expires, now, here, via, True),
                    *(b"".join(each.withdraws) or None, envelope, each.body),
                )
            )
        self._db.insert(
            "journal",
            "pos, id, chain, kind, area, node, actor, session, stream, seq, time, expires,"
            " received, here, via, standing, withdraws, envelope, body",
            rows,
        )

    def _stream_ref(self, stream: tuple[bytes, bytes, bytes]) -> int:
        ref = self._db.value(
            "SELECT ref FROM streams WHERE node = ? AND key = ? AND id = ?", stream
        )
        return int(
            ref
            or self._db.value(
                "INSERT INTO streams (node, key, id) VALUES (?, ?, ?) RETURNING ref", stream
            )
        )

    def held(self, ids: Iterable[bytes]) -> dict[bytes, bool]:
        """Those of the ids whose envelopes are here, each with whether its body is missing."""
        return dict(
            self._db.rows_for(
                "SELECT id, body IS NULL AND erased IS NULL FROM journal WHERE id IN (?)", ids
            )
        )

    def supply_body(self, emission: Emission) -> None:
        self._db.run("UPDATE journal SET body = ? WHERE id = ?", (emission.body, emission.id))
        self.note_changes([emission.id])

    def _entries(self, where: str, parameters: Parameters = ()) -> list[Entry]:
        sql = f"{columns(self._db).select_entries()} WHERE {where}"
        return list(map(Entry._make, self._db.rows(sql, parameters)))

    def entries_for(self, ids: Iterable[bytes]) -> list[Entry]:
        sql = f"{columns(self._db).select_entries()} WHERE id IN (?)"
        return list(map(Entry._make, self._db.rows_for(sql, ids)))

    def entries_at(self, positions: Iterable[int], *, with_erased: bool = False) -> list[Entry]:
        """`with_erased` shows the bodies that are erased, and kept only for the grace period."""
        select = columns(self._db).select_entries(with_erased=with_erased)
        sql = f"{select} WHERE pos IN (?) ORDER BY pos"
        return list(map(Entry._make, self._db.rows_for(sql, positions)))

    def after(self, pos: int, limit: int = ALL_ROWS) -> list[Entry]:
        return self._entries("pos > ? ORDER BY pos LIMIT ?", (pos, limit))

    def batch_after(self, pos: int, most_rows: int, most_bytes: int) -> tuple[list[Entry], bool]:
        """The next rows, and whether they are surely the last. Needs an open transaction."""
        batch, size, select = [], 0, columns(self._db).select_entries()
        for row in self._db.scan(f"{select} WHERE pos > ? ORDER BY pos", (pos,)):
            batch.append(entry := Entry._make(row))
            size += len(entry.body or b"")
            if len(batch) == most_rows or size >= most_bytes:
                return batch, False
        return batch, True

    def between_ids(self, lowest: bytes, highest: bytes, limit: int) -> list[Entry]:
        return self._entries("id BETWEEN ? AND ? LIMIT ?", (lowest, highest, limit))

    def latest(
        self,
        limit: int = ALL_ROWS,
        *,
        kind: str | None = None,
        pattern: str | None = None,
        node: bytes | None = None,
        actor: str | None = None,
        session: str | None = None,
        id: bytes | None = None,
    ) -> list[Entry]:
        """The rows that meet every condition given, newest first."""
        conditions = {
            "kind = ?": kind,
            "area LIKE ? ESCAPE '!'": pattern and pattern.replace("_", "!_").replace("*", "%"),
            "node = ?": node,
            "actor = ?": actor,
            "session = ?": session,
            "id = ?": id,
        }
        given = {sql: value for sql, value in conditions.items() if value}
        where = " AND ".join([*given, "TRUE"])
        return self._entries(f"{where} ORDER BY pos DESC LIMIT ?", [*given.values(), limit])

    def written_here(self, node: bytes, area: str) -> list[Entry]:
        """The rows that this node, whose id is given, has emitted in an area. Oldest first."""
        # The journal has no index of areas, but each of our own streams keeps to one area.
        return self._entries(
            "stream IN (SELECT ref FROM streams WHERE node = ?1"
            " AND (SELECT area FROM journal WHERE stream = ref LIMIT 1) = ?2)"
            " AND area = ?2 AND here ORDER BY +pos",
            (node, area),
        )

    def add_indexes(self) -> None:
        """Adds those that a store from an earlier release lacks. That release can still use it."""
        if not (self._db.is_read_only or self._db.has_table("journal_by_kind")):
            with self._db.writing():
                for line in Path(__file__).with_name("schema.sql").read_text().splitlines():
                    if line.startswith("CREATE INDEX IF NOT EXISTS"):
                        self._db.run(line)

    def unexpired(
        self, now: int, kind: str, node: bytes, *, after: int = 0, limit: int = ALL_ROWS
    ) -> list[Entry]:
        """A node's rows of one kind that expire after now, last first. `after` is a position."""
        return self._entries(
            "kind = ? AND node = ? AND expires > ? AND +pos > ? ORDER BY expires DESC LIMIT ?",
            (kind, node, now, after, limit),
        )

    def all_unexpired(self, now: int, kind: str, nodes: Iterable[bytes]) -> list[Entry]:
        """Like `unexpired`, for many nodes at once, and in no order."""
        where = f"kind = '{kind}' AND node IN (?) AND expires > {now:d}"
        sql = f"{columns(self._db).select_entries()} WHERE {where}"
        return list(map(Entry._make, self._db.rows_for(sql, nodes)))

    def nodes_with_expiring(self, kind: str) -> Iterator[bytes]:
        """The nodes that wrote such rows. Each takes one look-up, however many rows it has."""
        sql = "SELECT node FROM journal WHERE kind = ? AND node > ? AND expires > 0 ORDER BY node"
        node = b""
        while node := self._db.value(f"{sql} LIMIT 1", (kind, node)):
            yield node

    def authors(self, positions: Iterable[int]) -> list[tuple[int, bytes, bytes, str]]:
        """The position, id, node and actor of each row, which is quicker than reading it whole."""
        sql = "SELECT pos, id, node, actor FROM journal WHERE pos IN (?)"
        return self._db.rows_for(sql, positions)

    def containing(self, data: bytes, *, any_case: bool = False) -> list[int]:
        """The positions of the rows whose stored body has these bytes. Case is that of ASCII."""
        readable = columns(self._db).readable
        body = f"CAST(lower({readable}) AS BLOB)" if any_case else readable
        sought = data.lower() if any_case else data
        return self._db.column(f"SELECT pos FROM journal WHERE instr({body}, ?) > 0", (sought,))

    def bodies(self, kind: str) -> Iterator[tuple[bytes, bytes]]:
        """The id and the stored body of every row of a kind."""
        readable = columns(self._db).readable
        sql = f"SELECT id, {readable} FROM journal WHERE kind = ? AND body IS NOT NULL"
        return self._db.scan(sql, (kind,))

    def kinds_after(self, pos: int, *, addressed: bool) -> list[str]:
        """The kinds of the rows past a position. Mail and receipts count only with `addressed`."""
        return self._db.column(
            "SELECT DISTINCT kind FROM journal WHERE pos > ? AND (area IS NOT NULL OR ?)"
            " ORDER BY kind",
            (pos, addressed),
        )

    def count(self) -> int:
        from sayso_router.store import totals  # Hooks should not pay for loading it.

        return totals.current(self._db).rows

    def received_at(self, pos: int) -> int | None:
        """When the first row at or after this position was stored."""
        sql = "SELECT received FROM journal WHERE pos >= ? ORDER BY pos LIMIT 1"
        received: int | None = self._db.value(sql, (pos,))
        return received

    def first_received_after(self, node: bytes, time: int) -> list[Entry]:
        return self._entries("node = ? AND received > ? ORDER BY pos LIMIT 1", (node, time))

    def newest_of_each_peer(self, received_after: int) -> list[Entry]:
        return self._entries(
            "pos IN (SELECT max(pos) FROM journal WHERE NOT here AND received > ? GROUP BY node)",
            (received_after,),
        )

    def emission(self, emission_id: bytes) -> Emission | None:
        sql = f"SELECT {columns(self._db).envelope}, {VISIBLE_BODY} FROM journal WHERE id = ?"
        row = self._db.row(sql, (emission_id,))
        return read_envelope(*row) if row else None

    def stored_rows(self, after: int, limit: int) -> list[StoredRow]:
        sql = columns(self._db)
        rows = self._db.rows(
            f"SELECT pos, chain, {sql.envelope}, body, id, {sql.wire_kind}, {sql.wire_area}, node,"
            " actor, session, seq, time, expires, withdraws FROM journal"
            " WHERE pos > ? ORDER BY pos LIMIT ?",
            (after, limit),
        )
        return [
            StoredRow(pos, chain, Item(whole(stored, template), body), tuple(fields))
            for pos, chain, stored, template, body, *fields in rows
        ]

    def expired(self, before: int, sender: bytes, sent_before: int) -> list[bytes]:
        """The ids of a step's worth of the rows that expired before a time.

        The mail and receipts that `sender` wrote count only if they expired before `sent_before`.
        Rows that a mailbox refers to never do, as they hold the author and standing of its mail.
        """
        return self._db.column(
            "SELECT id FROM journal WHERE expires < ?"
            " AND (expires < ? OR area IS NOT NULL OR node != ?)"
            " AND id NOT IN (SELECT id FROM inbox) AND id NOT IN (SELECT id FROM outbox)"
            " AND id NOT IN (SELECT id FROM receipts) LIMIT ?",
            (before, sent_before, sender, ROWS_PER_STEP),
        )

    def prune(self, ids: Iterable[bytes]) -> None:
        """Forgets rows, but keeps their hashes for cursors, and seqs to count missing mail."""
        for pos, gone, chain, stream, seq, kind in self._db.rows_for(
            "DELETE FROM journal WHERE id IN (?) RETURNING pos, id, chain, stream, seq, kind", ids
        ):
            self._db.run("INSERT INTO pruned VALUES (?, ?)", (pos, chain))
            self._db.run("DELETE FROM erasures WHERE target = ? AND erasure = ?", (gone, b""))
            self._db.run(
                "UPDATE streams SET pruned_seq = max(pruned_seq, ?) WHERE ref = ?", (seq, stream)
            )
            if kind != "mail":
                self._db.run(
                    "DELETE FROM streams WHERE ref = ?1"
                    " AND NOT EXISTS (SELECT 1 FROM journal WHERE stream = ?1)",
                    (stream,),
                )

    def note_changes(self, ids: Iterable[bytes]) -> None:
        """Logs that these rows' standing or body changed, for whoever follows the journal."""
        self._db.run_many("INSERT INTO changes (id) VALUES (?)", ((each,) for each in ids))

    def followers(self) -> list[tuple[Point, int]]:
        """How far the projection, and any rebuild of it, have got in the rows and the changes."""
        settings = Settings(self._db)
        saved = filter(None, (settings.get("projection"), *settings.under("projection")))
        return [(Point.read(bytes.fromhex(each["point"])), each["change"]) for each in saved]

    def last_change(self) -> int:
        return int(self._db.value("SELECT coalesce(max(number), 0) FROM changes"))

    def has_erased_since(self, change: int) -> bool:
        sql = "SELECT 1 FROM changes CROSS JOIN journal USING (id) WHERE number > ?"
        return bool(self._db.value(f"{sql} AND erased IS NOT NULL LIMIT 1", (change,)))

    def changes(self, after: int, limit: int) -> list[tuple[int, bytes]]:
        return self._db.rows(
            "SELECT number, id FROM changes WHERE number > ? ORDER BY number LIMIT ?",
            (after, limit),
        )
