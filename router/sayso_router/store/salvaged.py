"""Fills a new store from a damaged one, and finds out which emissions are gone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from sayso_router.errors import Refusal
from sayso_router.progress import Progress
from sayso_router.store.damaged import DamagedStore, Row
from sayso_router.store.db import Database
from sayso_router.store.journal import Point, next_chain, split_ids
from sayso_router.verifier import Verifier
from sayso_router.wire import emission as envelopes
from sayso_router.wire.control import RevocationPart
from sayso_router.wire.emission import Emission, Item
from sayso_router.wire.groups import LIST
from sayso_router.wire.templates import whole

_BATCH = 1024
_ID_INDEX, _SLOT_INDEX = "sqlite_autoindex_journal_1", "journal_slot"
# Without its lanes the node starts new streams, so it cannot sign a slot that it has used before.
_NOT_COPIED = ("journal", "cards", "lanes")
# These follow from the journal, and are worked out again.
DERIVED_FOR_GROUPS = {"group_records", "epochs_sent", "group_voices", "group_kept"}
# What the router knows of a row that its envelope does not say.
_OWN_COLUMNS = ("pos", "chain", "received", "here", "via", "standing", "erased", "envelope", "body")
_OPENED_COLUMNS = ("group_area", "vouched", "opened")


@dataclass(frozen=True)
class LostEmission:
    """A field is None if nothing that survived tells it. Mail has no area."""

    position: int
    id: bytes | None
    node: bytes | None
    area: str | None
    seq: int | None


class SalvagedStore:
    """Use it inside one write transaction of the new store."""

    def __init__(self, damaged: DamagedStore, db: Database) -> None:
        self._damaged, self._db = damaged, db
        # The node and area of each stream, by its ref in the damaged store.
        self._streams: dict[int, tuple[bytes, str | None]] = {}

    def copy_side_tables(self) -> None:
        for table in self._damaged.tables:
            if table not in (*_NOT_COPIED, *DERIVED_FOR_GROUPS):
                self._insert(table, self._damaged.rows(table))
        # The projection's tables are not copied, so its record of its progress has to go too.
        self._db.run("DELETE FROM settings WHERE name GLOB 'projection*'")
        areas = {
            row["stream"]: row["lane"].removesuffix(" expiring")
            for row in self._damaged.rows("lanes")
            if "@" not in row["lane"]
        }
        for ref, node, stream in self._db.rows("SELECT ref, node, id FROM streams"):
            self._streams[ref] = node, areas.get(stream)

    def copy_journal(self, progress: Progress) -> list[LostEmission]:
        """Every row that verifies keeps its position, its standing and its erasure."""
        rows, failed, done = self._damaged.rows("journal"), {}, 0
        templates = {row["ref"]: row.get("template") for row in self._damaged.rows("streams")}
        while batch := list(islice(rows, _BATCH)):
            for row in batch:
                row["envelope"] = whole(row["envelope"], templates.get(row["stream"]))
            items = [Item(row["envelope"], row["body"]) for row in batch]
            good = []
            for row, each in zip(batch, Verifier().verify(items, allow_local=True), strict=True):
                if isinstance(each, Refusal):
                    failed[row["pos"]] = row
                else:
                    good.append(self._journal_row(row, each))
            self._insert("journal", good)
            done += len(batch)
            progress(done, None)
        lost = self._find_lost(failed)
        self._mend_chain(lost)
        return lost

    def _journal_row(self, row: Row, read: Emission) -> Row:
        stream = (read.node, read.key, read.stream)
        self._db.run("INSERT OR IGNORE INTO streams (node, key, id) VALUES (?, ?, ?)", stream)
        ref = self._db.value("SELECT ref FROM streams WHERE (node, key, id) = (?, ?, ?)", stream)
        self._streams[row["stream"]] = read.node, read.area
        kept = (*_OWN_COLUMNS, *_OPENED_COLUMNS)
        return {name: row[name] if name in kept else getattr(read, name) for name in row} | {
            "stream": ref,
            "withdraws": b"".join(read.withdraws) or None,
        }

    def _find_lost(self, failed: dict[int, Row]) -> list[LostEmission]:
        """The journal's two full indexes still list the rows that it has lost."""
        damaged = self._damaged
        ids = {pos: row["id"] for pos, row in failed.items()}
        slots = {pos: (row["stream"], row["seq"]) for pos, row in failed.items()}
        if "journal" in damaged.broken:
            saved = set(self._db.column("SELECT pos FROM journal"))
            ids |= {pos: id_ for id_, pos in damaged.entries(_ID_INDEX, 2) if pos not in saved}
            for stream, seq, pos in damaged.entries(_SLOT_INDEX, 3):
                if pos not in saved:
                    slots[pos] = stream, seq
            if not damaged.broken >= {_ID_INDEX, _SLOT_INDEX}:
                damaged.broken.remove("journal")  # It has lost these rows, and no others.
        lost = []
        for pos in sorted({*ids, *slots}):
            stream, seq = slots.get(pos, (0, None))
            node, area = self._streams.get(stream, (None, None))
            if pos in failed and type(failed[pos]["area"]) is str:
                area = area or failed[pos]["area"]
            lost.append(LostEmission(pos, ids.get(pos), node, area, seq))
        return lost

    def _mend_chain(self, lost: list[LostEmission]) -> None:
        """Records each gap as pruned, so that its positions are never used again.

        From the first gap on, the running hash differs from before, which voids any cursor there.
        """
        gaps = {each.position for each in lost}
        if "journal" in self._damaged.broken:  # Its end is unknown, but a peer may have seen it.
            gaps.update(self._db.column("SELECT pos FROM reached"))
        self._db.run_many(
            "INSERT OR IGNORE INTO pruned SELECT ?1, randomblob(12)"
            " WHERE NOT EXISTS (SELECT 1 FROM journal WHERE pos = ?1)",
            ((each,) for each in gaps),
        )
        last, has_changed = Point(), False
        while rows := self._db.rows(
            "SELECT pos, chain, id FROM journal WHERE pos > ?1 UNION ALL"
            " SELECT pos, chain, NULL FROM pruned WHERE pos > ?1 ORDER BY pos LIMIT ?2",
            (last.pos, _BATCH),
        ):
            for pos, stored, emission_id in rows:
                if emission_id and pos != last.pos + 1:
                    last = Point(pos - 1, next_chain(last.chain, b""))
                    self._db.run("INSERT INTO pruned VALUES (?, ?)", last)
                    if "pruned" not in self._damaged.broken:
                        self._damaged.broken.add("journal")
                is_new = emission_id or has_changed
                last = Point(
                    pos, next_chain(last.chain, emission_id or stored) if is_new else stored
                )
                if last.chain != stored:
                    table, has_changed = "journal" if emission_id else "pruned", True
                    self._db.run(f"UPDATE {table} SET chain = ?2 WHERE pos = ?1", last)

    def emissions(self, kind: str) -> Iterator[tuple[Emission, bool]]:
        """Each saved emission of a kind, and whether it is erased."""
        for envelope, body, erased in self._db.scan(
            "SELECT envelope, body, erased NOT NULL FROM journal WHERE kind = ?", (kind,)
        ):
            yield envelopes.read(Item(envelope, body)), erased

    def own_node(self) -> bytes | None:
        sql = "SELECT node FROM journal WHERE here UNION ALL SELECT node FROM keys LIMIT 1"
        node: bytes | None = self._db.value(sql)
        return node

    def last_generation(self) -> int:
        return int(self._db.value("SELECT coalesce(max(generation), 0) FROM keys"))

    def take_revocation_parts(self) -> list[RevocationPart]:
        """Removes them, as a part takes effect only when it is new."""
        rows = self._db.rows(
            "DELETE FROM revocation_parts RETURNING node, key, number, set_id, part, parts, marks"
        )
        return [RevocationPart._make((*row, tuple(split_ids(marks)), b"")) for *row, marks in rows]

    def keep_erased(self, lost_erasures: Iterable[bytes]) -> None:
        """Records as the operator's own the erasures whose cause may be gone, so that they last."""
        mark = "INSERT OR IGNORE INTO erasures SELECT"
        self._db.rows_for(f"{mark} target, x'' FROM erasures WHERE erasure IN (?)", lost_erasures)
        if "erasures" in self._damaged.broken:
            self._db.run(f"{mark} id, x'' FROM journal WHERE erased NOT NULL AND body IS NULL")

    def list_sent_mail(self, mail: Emission) -> None:
        """Its text was sealed to the recipient, so only the damaged outbox had it."""
        row = mail.id, mail.to, mail.to_actor
        self._db.run("INSERT OR IGNORE INTO outbox VALUES (?, ?, ?, NULL)", row)

    def drop_mail_of_lost_rows(self) -> None:
        """Without its row in the journal, a text could be neither shown nor erased."""
        for table in ("inbox", "outbox"):
            self._db.run(f"DELETE FROM {table} WHERE id NOT IN (SELECT id FROM journal)")

    def note_lost_lists(self, own_node: bytes) -> None:
        """Keeps the rank of each lost list, so that an older one does not pass for the best."""
        gaps = set(self._db.column("SELECT pos FROM pruned"))
        lists = (
            row | {"subject": None}
            for row in self._damaged.rows("group_records")
            if row["pos"] in gaps and row["kind"] == LIST and row["author"] != own_node.hex()
        )
        self._insert("group_records", lists)

    def voices(self) -> dict[str, dict[str, str | None]]:
        """What each group had in `SealedRows.vouch_for`, with the nodes in hex."""
        found: dict[str, dict[str, str | None]] = {}
        for row in self._damaged.rows("group_voices"):
            found.setdefault(row["area"], {})[row["node"].hex()] = row["heads"]
        return found

    def _insert(self, table: str, rows: Iterable[Row]) -> None:
        columns = self._db.column("SELECT name FROM pragma_table_info(?)", (table,))
        values = ", ".join(f":{name}" for name in columns)
        self._db.run_many(f"INSERT OR IGNORE INTO {table} VALUES ({values})", rows)
