"""Each actor's inbox and outbox (MAIL-10 to MAIL-12, MAIL-15, MAIL-17).

`CROSS JOIN` fixes the order of a join. Left to choose, SQLite walks the whole journal.
"""

import json
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple

from sayso_router.store.db import Database
from sayso_router.store.queries import ROWS_PER_STEP
from sayso_router.wire.control import Receipt
from sayso_router.wire.emission import SKEW_MS, Emission

# How long mail and receipts are kept after they expire. They are still shown and counted then, so
# a key rotation has to find them in the journal, to list them as keeping their standing (REV-10).
REMEMBERED_MS = 30 * 86_400_000

# A receipt counts only while it has standing, so the status is never stored.
_STATUS = """coalesce(
    (SELECT min(outcome) FROM receipts r JOIN journal rj ON rj.id = r.id
     WHERE r.mail = outbox.id AND rj.standing),
    CASE WHEN j.expires < :now THEN 'expired' ELSE 'queued' END)"""
_ACKNOWLEDGED = "EXISTS (SELECT 1 FROM acknowledged a WHERE a.id = j.id AND a.actor = :actor)"
# Each ends inside its last subquery, to which `forget_old` adds a limit.
_FORGETTING = (
    """UPDATE inbox SET text = NULL WHERE id IN (SELECT id FROM inbox CROSS JOIN journal USING (id)
       WHERE text IS NOT NULL AND expires < :expired AND id IN (SELECT id FROM acknowledged)""",
    """DELETE FROM inbox WHERE id IN (SELECT id FROM inbox CROSS JOIN journal USING (id)
       WHERE text IS NULL AND expires < :forgotten""",
    """DELETE FROM outbox WHERE id IN (SELECT id FROM outbox CROSS JOIN journal USING (id)
       WHERE expires < :forgotten""",
    """DELETE FROM receipts WHERE id IN (SELECT id FROM receipts
       WHERE mail NOT IN (SELECT id FROM outbox)""",
    """DELETE FROM acknowledged WHERE id IN (SELECT id FROM acknowledged
       WHERE id NOT IN (SELECT id FROM inbox) AND id NOT IN (SELECT id FROM outbox)""",
)


class Incoming(NamedTuple):
    id: bytes
    node: bytes
    actor: str
    to_actor: str | None
    time: int
    text: str
    standing: bool
    acknowledged: bool
    missing_before: int

    @property
    def parties(self) -> tuple[bytes, str, str | None]:
        """The sender, and the actor that it wrote to."""
        return self.node, self.actor, self.to_actor


class Outgoing(NamedTuple):
    id: bytes
    actor: str
    recipient: bytes
    to_actor: str | None
    time: int
    expires: int
    text: str | None
    status: str
    acknowledged: bool


class Mailboxes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def deliver(self, mail: Emission, text: str | None) -> None:
        self._db.run(
            "INSERT OR IGNORE INTO inbox VALUES (?, ?, ?, NULL, ?)",
            (mail.id, mail.to_actor, mail.generation, text),
        )

    def note_receipt(self, mail: bytes, receipt: bytes) -> None:
        self._db.run("UPDATE inbox SET receipt = ? WHERE id = ?", (receipt, mail))

    def receipt_for(self, mail: bytes) -> bytes | None:
        """The receipt that we wrote for this mail, if it still stands."""
        found: bytes | None = self._db.value(
            "SELECT receipt FROM inbox JOIN journal j ON j.id = receipt AND standing"
            " WHERE inbox.id = ?",
            (mail,),
        )
        return found

    def add_to_outbox(self, mail: Emission, text: str) -> None:
        self._db.run(
            "INSERT INTO outbox VALUES (?, ?, ?, ?)", (mail.id, mail.to, mail.to_actor, text)
        )

    def recipient_of(self, mail: bytes) -> bytes | None:
        found: bytes | None = self._db.value("SELECT recipient FROM outbox WHERE id = ?", (mail,))
        return found

    def add_receipt(self, receipt_id: bytes, receipt: Receipt) -> None:
        self._db.run(
            "INSERT OR IGNORE INTO receipts VALUES (?, ?, ?)",
            (receipt.mail, receipt_id, receipt.outcome),
        )

    def inbox(self, actor: str, among: list[int] | None = None) -> list[Incoming]:
        """In order of arrival, except that each sender's messages are in the order written.

        `among` narrows it to these positions in the journal.
        """
        listed = "SELECT j.id FROM json_each(:among) CROSS JOIN journal j"
        listed += " ON pos = CAST(value AS BIGINT)"
        rows = self._db.rows(
            f"""SELECT generation, stream, seq,
                       j.id, j.node, j.actor, to_actor, time, text, standing, {_ACKNOWLEDGED},
                       max(0, seq - 1 - max(pruned_seq, coalesce(
                           (SELECT max(seq) FROM journal e
                            WHERE e.stream = j.stream AND e.seq < j.seq),
                           0)))
                FROM inbox CROSS JOIN journal j USING (id) CROSS JOIN streams ON ref = stream
                WHERE text IS NOT NULL AND coalesce(to_actor, :actor) = :actor
                {"" if among is None else f"AND inbox.id IN ({listed})"} ORDER BY pos""",
            {"actor": actor, "among": json.dumps(among)},
        )
        slots = {Incoming(*fields): (gen, stream, seq) for gen, stream, seq, *fields in rows}
        queues: dict[object, deque[Incoming]] = defaultdict(deque)
        # The time only orders two messages with one seq, which a rollback can cause.
        for mail in sorted(slots, key=lambda mail: (slots[mail], mail.time), reverse=True):
            queues[mail.parties].appendleft(mail)
        # Each arrival gives its place in the list to the next message between the same parties.
        return [queues[mail.parties].popleft() for mail in slots]

    def outbox(self, actor: str | None, now: int, only: bytes | None = None) -> list[Outgoing]:
        rows = self._db.rows(
            f"""SELECT j.id, actor, recipient, to_actor, time, expires, text,
                       {_STATUS}, {_ACKNOWLEDGED}
                FROM outbox CROSS JOIN journal j USING (id)
                WHERE coalesce(:actor, actor) = actor {"AND id = :only" if only else ""}
                ORDER BY pos""",
            {"actor": actor, "now": now, "only": only},
        )
        return list(map(Outgoing._make, rows))

    def unanswered_and_unqueued(self, now: int) -> list[bytes]:
        """Mail that is neither answered nor queued, because its receipt lost its standing."""
        return self._db.column(
            f"""SELECT j.id FROM outbox CROSS JOIN journal j USING (id)
                WHERE {_STATUS} = 'queued' AND j.id NOT IN (SELECT id FROM custody)""",
            {"now": now},
        )

    def acknowledge(self, ids: Iterable[bytes], actor: str) -> None:
        self._db.run_many(
            "INSERT OR IGNORE INTO acknowledged VALUES (?, ?)", ((i, actor) for i in ids)
        )

    def containing(self, text: str) -> list[bytes]:
        return self._db.column(
            "SELECT id FROM inbox WHERE instr(text, ?1) > 0"
            " UNION SELECT id FROM outbox WHERE instr(text, ?1) > 0",
            (text,),
        )

    def erase(self, ids: Iterable[bytes]) -> None:
        for each in ids:
            self._db.run("UPDATE inbox SET text = NULL WHERE id = ?", (each,))
            self._db.run("DELETE FROM outbox WHERE id = ?", (each,))

    def forget_old(self, now: int) -> bool:
        """Drops expired mail, unless it is unread: the sender was told that it arrived.

        Read mail leaves its id behind for a while, or a clock that ran fast and was put right
        would let a repeat in as new. Returns whether more may be due than one step could take.
        """
        times = {"expired": now - SKEW_MS, "forgotten": now - REMEMBERED_MS}
        counts = [self._db.run(f"{each} LIMIT {ROWS_PER_STEP})", times) for each in _FORGETTING]
        return max(counts) >= ROWS_PER_STEP
