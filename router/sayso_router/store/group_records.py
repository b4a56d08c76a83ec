"""The records of groups that this node has read. Their bodies stay in the journal (GRP-4)."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sayso_router.group_rules.roster import Recipient, Roster, SignedList, SignedRemoval
from sayso_router.store.columns import columns
from sayso_router.store.db import Database
from sayso_router.store.journal import Journal, read_envelope
from sayso_router.wire.control import Card
from sayso_router.wire.emission import Emission
from sayso_router.wire.groups import LIST, REMOVAL, REQUEST, Keys, MemberList, Removal, Request

_NAME_DIGITS = 32
_RECORDS = "group_records r CROSS JOIN journal j USING (pos)"
_LISTS = (
    "SELECT body, s.key, generation, EXISTS (SELECT 1 FROM revoked WHERE (node, key) ="
    f" (s.node, s.key)) FROM {_RECORDS} CROSS JOIN streams s ON ref = stream"
    f" WHERE r.area = ? AND r.kind = '{LIST}'"
)
_IN_HEX = "IN (SELECT value FROM json_each(?))"


class GroupRecords:
    def __init__(self, db: Database) -> None:
        self._db = db

    def in_journal(self, area: str) -> Iterator[Emission]:
        """Whatever has a record's kind in an area, read or not."""
        sql = "SELECT pos FROM journal WHERE area = ? AND kind LIKE 'group-%' ORDER BY pos"
        for pos in self._db.column(sql, (area,)):
            item = f"SELECT {columns(self._db).envelope}, body FROM journal WHERE pos = ?"
            yield read_envelope(*self._db.row(item, (pos,)))

    def areas_among(self, ids: Iterable[bytes]) -> set[str]:
        sql = "SELECT area FROM journal WHERE id IN (?) AND +kind LIKE 'group-%'"
        return self._db.set_for(sql, ids)

    def add(self, record: Emission, counter: int = 0, subject: str | None = None) -> bool:
        """Returns whether it had not been read before."""
        return bool(
            self._db.run(
                "INSERT OR IGNORE INTO group_records"
                " SELECT pos, area, kind, ?, ?, ?, ? FROM journal WHERE id = ?",
                (record.node.hex(), record.generation, counter, subject, record.id),
            )
        )

    def roster(self, area: str, keeper: str) -> Roster:
        best = self._db.rows(
            f"{_LISTS} AND author = ? AND standing"
            " ORDER BY generation DESC, counter DESC, j.id DESC LIMIT 1",
            (area, keeper),
        )
        # Only a mended store has a row here whose list is not in the journal.
        is_behind = self._db.value(
            "SELECT NOT EXISTS (SELECT 1 FROM journal WHERE pos = r.pos) FROM group_records r"
            " WHERE area = ? AND kind = ? AND author = ?"
            " ORDER BY generation DESC, counter DESC, pos DESC LIMIT 1",
            (area, LIST, keeper),
        )
        signed, removals = next(map(_signed_list, best), None), self.removals(area, keeper)
        return Roster(keeper, signed, removals, is_behind=bool(is_behind))

    def removals(self, area: str, keeper: str) -> list[SignedRemoval]:
        rows = self._db.rows(
            f"SELECT id, pos, body, standing FROM {_RECORDS}"
            " WHERE r.area = ? AND r.kind = ? AND author = ? ORDER BY pos",
            (area, REMOVAL, keeper),
        )
        return [SignedRemoval(id, pos, *Removal.read(body), has) for id, pos, body, has in rows]

    def marks_read(self, area: str) -> set[str]:
        """Those of every removal, whatever its standing, and whoever was the keeper."""
        sql = f"SELECT substr(id, 1, 8) FROM {_RECORDS} WHERE r.area = ? AND r.kind = ?"
        return {each.hex() for each in self._db.column(sql, (area, REMOVAL))}

    def lists(self, area: str, keeper: str) -> list[MemberList]:
        """Those that have standing, oldest first."""
        sql = f"{_LISTS} AND author = ? AND standing ORDER BY generation, counter, j.id"
        return [_signed_list(row).said for row in self._db.rows(sql, (area, keeper))]

    def lists_naming(self, area: str, epoch: str) -> Iterator[SignedList]:
        sql = "SELECT pos FROM group_records WHERE area = ? AND kind = ? AND subject = ?"
        for pos in self._db.column(sql, (area, LIST, epoch)):
            yield _signed_list(self._db.row(f"{_LISTS} AND pos = ?", (area, pos)))

    def requests(self, area: str, invitations: Iterable[str]) -> dict[str, Request]:
        """Each node's best request, if it is to leave or has one of these. The oldest are first."""
        rows = self._db.rows(
            f"SELECT author, pos, subject FROM {_RECORDS} WHERE r.area = ? AND r.kind = ?"
            " AND standing ORDER BY generation, counter, id",
            (area, REQUEST),
        )
        best, wanted = {node: (pos, subject) for node, pos, subject in rows}, {None, *invitations}
        return {
            node: Request.read(self._db.value("SELECT body FROM journal WHERE pos = ?", (pos,)))
            for pos, node in sorted((p, n) for n, (p, subject) in best.items() if subject in wanted)
        }

    def note_sent(self, record: Emission, keys: Keys) -> None:
        if self._db.value("SELECT standing FROM journal WHERE id = ?", (record.id,)):
            joined = "".join(keys.epochs)
            # A sealed key is longer than its name. Without this test, a record that names many
            # epochs and seals none would take many times its own size here.
            seals = (seal for seal, text in keys.sealed.items() if len(text) > len(joined))
            self._db.run_many(
                "INSERT INTO epochs_sent VALUES (?, ?, ?, ?)"
                " ON CONFLICT (area, sender, seal)"
                " DO UPDATE SET names = epochs_sent.names || excluded.names",
                ((record.area, record.node.hex(), seal, joined) for seal in seals),
            )

    def forget_sent(self, area: str) -> None:
        self._db.run("DELETE FROM epochs_sent WHERE area = ?", (area,))

    def sent(self, area: str, members: Iterable[str]) -> dict[tuple[str, str], list[str]]:
        """The epochs that each of these has sent to each sealing key."""
        sql = f"SELECT sender, seal, names FROM epochs_sent WHERE area = ? AND sender {_IN_HEX}"
        return {
            (sender, seal): [
                names[i : i + _NAME_DIGITS] for i in range(0, len(names), _NAME_DIGITS)
            ]
            for sender, seal, names in self._db.rows(sql, (area, json.dumps(list(members))))
        }

    def cards(self, nodes: Iterable[str]) -> dict[str, Recipient]:
        rows = self._db.rows_for(
            "SELECT cards.node, body, generation FROM cards CROSS JOIN journal USING (id)"
            " WHERE cards.node IN (?)",
            map(bytes.fromhex, nodes),
        )
        return {node.hex(): Recipient(Card.read(body).seal.hex(), n) for node, body, n in rows}

    def revoked_generations(self, nodes: Iterable[str]) -> dict[str, list[int]]:
        """For each revoked key of these nodes its generation, or 0 if it signed nothing here."""
        rows = self._db.rows_for(
            "SELECT node, (SELECT journal.id FROM streams s CROSS JOIN journal ON stream = ref"
            " WHERE (s.node, s.key) = (r.node, r.key) LIMIT 1) FROM revoked r WHERE node IN (?)",
            map(bytes.fromhex, nodes),
        )
        found: dict[str, list[int]] = {}
        for node, emission_id in rows:
            signed = emission_id and Journal(self._db).emission(emission_id)
            found.setdefault(node.hex(), []).append(signed.generation if signed else 0)
        return found


def _signed_list(row: Sequence[Any]) -> SignedList:
    body, key, generation, is_key_revoked = row
    return SignedList(MemberList.read(body), key, generation, bool(is_key_revoked))
