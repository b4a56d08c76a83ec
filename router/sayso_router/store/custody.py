"""The queue of parcels that this node has promised to pass on (MAIL-7, MAIL-8, MAIL-16)."""

from collections.abc import Iterable
from typing import NamedTuple

from sayso_router import quotas
from sayso_router.store.db import Database
from sayso_router.store.queries import ALL_ROWS, ROWS_PER_STEP, Parameters
from sayso_router.store.settings import Settings
from sayso_router.wire.emission import MAX_BYTES, SKEW_MS, Emission, Item, Parcel

MAX_CUSTODY_MS = 30 * 86_400_000  # MAIL-7
_FIRST_RETRY_MS = 5_000
_MAX_RETRY_MS = 3_600_000
_NEVER = 2**62


class WaitingParcel(NamedTuple):
    id: bytes
    via: bytes | None
    retry: bool
    tries: int
    seed: bytes
    units: int


class HeldParcel(NamedTuple):
    """A parcel as the operator sees it. `via` is the peer that brought it."""

    item: Item
    recipient: bytes
    via: bytes | None
    attempts: int
    until: int
    is_own_mail: bool
    was_put_off: bool
    awaits_recipient: bool


class Custody:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db = db
        self._settings = settings

    def _schedule(self, sql: str, parameters: Parameters) -> bool:
        """Runs a change to when parcels are due, and counts it, so that a server notices."""
        if changed := bool(self._db.run(sql, parameters)):
            self._settings.touch("custody")
        return changed

    def take(
        self,
        emission: Emission,
        now: int,
        *,
        via: bytes | None = None,
        hops: int = 0,
        attempt: int = 0,
        retry: bool = False,
    ) -> None:
        """`retry` is for our own mail, which is sent again until its receipt comes."""
        assert emission.expires is not None
        until = emission.expires if retry else min(emission.expires + SKEW_MS, now + MAX_CUSTODY_MS)
        self._schedule(
            "INSERT OR IGNORE INTO custody (id, recipient, via, retry, hops, attempt, due, until,"
            " seed, units, envelope, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(emission.id, emission.to, via, retry, hops, attempt, 0, until),
                emission.stream + emission.seq.to_bytes(8),
                *(quotas.units(emission.item.size), *emission.item),
            ),
        )

    def renew(
        self, parcel_id: bytes, attempt: int, via: bytes | None = None, hops: int = 0
    ) -> bool:
        """Whether the parcel is in custody. If so, a higher attempt makes it due again.

        It then counts as brought by `via`, since the peer that first brought it may now be the
        next hop.
        """
        self._schedule(
            "UPDATE custody SET attempt = ?1, due = 0, hops = min(hops, ?3),"
            " via = CASE WHEN via IS NOT NULL THEN coalesce(?2, via) END"
            " WHERE id = ?4 AND attempt < ?1 AND NOT retry",
            (attempt, via, hops, parcel_id),
        )
        return bool(self._db.value("SELECT 1 FROM custody WHERE id = ?", (parcel_id,)))

    def units_from(self, via: bytes) -> int:
        return int(self._db.value("SELECT sum(units) FROM custody WHERE via = ?", (via,)) or 0)

    def counts(self) -> dict[bytes, int]:
        """How many parcels wait for each recipient."""
        return dict(self._db.rows("SELECT recipient, count(*) FROM custody GROUP BY recipient"))

    def unsent_since(self, now: int) -> list[int]:
        """When each message of our own was written that no peer has answered for yet."""
        # It starts from the outbox, as custody may hold a receipt for each message of a flood.
        return self._db.column(
            "SELECT time FROM outbox CROSS JOIN custody USING (id) CROSS JOIN journal USING (id)"
            " WHERE custody.via IS NULL AND retry AND attempt = 0 AND until >= ?",
            (now,),
        )

    def oldest(self, limit: int = ALL_ROWS, offset: int = 0) -> list[HeldParcel]:
        return self._held("ORDER BY number LIMIT ? OFFSET ?", (limit, offset))

    def held(self, parcel_id: bytes) -> HeldParcel | None:
        return next(iter(self._held("WHERE id = ?", (parcel_id,))), None)

    def _held(self, which: str, parameters: Parameters) -> list[HeldParcel]:
        rows = self._db.rows(
            "SELECT envelope, body, recipient, via, attempt, until, retry, refusals > 0,"
            f" due = {_NEVER} FROM custody {which}",
            parameters,
        )
        return [HeldParcel(Item(envelope, body), *rest) for envelope, body, *rest in rows]

    def recipients(self) -> list[bytes]:
        return self._db.column("SELECT DISTINCT recipient FROM custody ORDER BY recipient")

    def waiting(self, recipient: bytes, now: int, *, recipient_online: bool) -> list[WaitingParcel]:
        """The parcels that are due. With `recipient_online`, also those kept for the recipient."""
        rows = self._db.rows(
            "SELECT id, via, retry, attempt + refusals, seed, units FROM custody"
            " WHERE recipient = ?1 AND (due <= ?2 OR (?3 AND due = ?4)) AND until >= ?2"
            " ORDER BY number",
            (recipient, now, recipient_online, _NEVER),
        )
        return list(map(WaitingParcel._make, rows))

    def parcels(self, ids: Iterable[bytes]) -> list[Parcel]:
        """Leaves out damaged rows: one that is too big for a frame, or has the wrong id."""
        rows = self._db.rows_for(
            "SELECT number, id, envelope, body, hops, attempt FROM custody WHERE id IN (?)", ids
        )
        return [
            Parcel(item, hops, attempt)
            for _, parcel_id, envelope, body, hops, attempt in sorted(rows)
            if (item := Item(envelope, body)).size <= MAX_BYTES and item.id == parcel_id
        ]

    def recipient_of(self, parcel_id: bytes) -> bytes | None:
        found: bytes | None = self._db.value(
            "SELECT recipient FROM custody WHERE id = ?", (parcel_id,)
        )
        return found

    def unexpired(self, now: int) -> list[bytes]:
        return self._db.column("SELECT id FROM custody WHERE until >= ? ORDER BY number", (now,))

    def next_due(self, now: int) -> int | None:
        due: int | None = self._db.value(
            "SELECT min(due) FROM custody WHERE due > ? AND due < ?", (now, _NEVER)
        )
        return due

    def retry_later(self, parcel_id: bytes, now: int) -> bool:
        """Schedules the next attempt of our own mail; False for any other parcel."""
        return self._postpone("attempt", "retry", parcel_id, now)

    def refused_for_now(self, parcel_id: bytes, now: int) -> None:
        self._postpone("refusals", "TRUE", parcel_id, now)

    def _postpone(self, counter: str, condition: str, parcel_id: bytes, now: int) -> bool:
        return self._schedule(
            f"UPDATE custody SET due = ? + min(? << CAST(min({counter}, 20) AS INTEGER), ?),"
            f" {counter} = {counter} + 1 WHERE id = ? AND {condition}",
            (now, _FIRST_RETRY_MS, _MAX_RETRY_MS, parcel_id),
        )

    def keep_for_recipient(self, parcel_id: bytes) -> None:
        """From now on the parcel goes only to its recipient, when that connects."""
        self._schedule("UPDATE custody SET due = ? WHERE id = ?", (_NEVER, parcel_id))

    def retry_now(self, after: int) -> None:
        """Makes the retries that are planned for after this time due at once."""
        self._schedule("UPDATE custody SET due = 0 WHERE due > ? AND due < ?", (after, _NEVER))

    def fix_schedule(self, now: int) -> None:
        """A retry that is further off than the longest pause was planned by a wrong clock."""
        self.retry_now(now + _MAX_RETRY_MS)

    def release(self, parcel_id: bytes) -> None:
        self._schedule("DELETE FROM custody WHERE id = ?", (parcel_id,))

    def drop_expired(self, now: int) -> bool:
        """Returns whether more may have expired than one step could take."""
        expired = f"SELECT number FROM custody WHERE until < ? LIMIT {ROWS_PER_STEP}"
        dropped = self._db.run(f"DELETE FROM custody WHERE number IN ({expired})", (now,))
        return dropped == ROWS_PER_STEP
