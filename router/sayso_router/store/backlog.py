"""Counts the emissions that a peer may read and does not have yet, as far as is known here."""

from itertools import chain, islice

from sayso_router.store.columns import columns
from sayso_router.store.db import Database
from sayso_router.store.links import Link, put_off_by
from sayso_router.wire import names
from sayso_router.wire.emission import SKEW_MS

_IS_CURRENT = "area IS NOT NULL AND (+expires IS NULL OR +expires >= :expiry)"
_IS_UNSENT = f"pos > :after AND via IS NOT :peer AND {_IS_CURRENT}"
_PUT_OFF = (
    "FROM postponed CROSS JOIN journal USING (id)"
    f" WHERE peer = :put_off AND +pos <= :after AND {_IS_CURRENT}"
)
_NEVER = 2**62


def count(db: Database, link: Link, now: int | None, most: int | None = None) -> int:
    """With no `now`, it leaves out all that will ever expire. It stops counting at `most`."""
    given = {
        "peer": link.peer,
        "put_off": put_off_by(link.peer),
        "after": link.acknowledged,
        "expiry": _NEVER if now is None else now - SKEW_MS,
    }
    with db.reading():
        select = f"SELECT {columns(db).wire_area}"
        unsent = f"{select} FROM journal WHERE {_IS_UNSENT}"
        if (streams := _few_streams(db, link)) is not None:
            unsent = (
                f"{select} FROM journal INDEXED BY journal_slot"
                f" WHERE stream IN ({','.join(map(str, streams)) or 0}) AND {_IS_UNSENT}"
            )
        rows = chain(db.scan(f"{select} {_PUT_OFF}", given), db.scan(unsent, given))
        readable = (area for (area,) in rows if names.carries(link.areas.read, area))
        return sum(1 for _ in islice(readable, most))


def _few_streams(db: Database, link: Link) -> list[int] | None:
    """The streams that the peer may read, if that is less to read than the rest of the journal.

    The journal has no index of areas, but a stream keeps to one area (EM-17).
    """
    rest = db.value("SELECT coalesce(max(pos), 0) FROM journal") - link.acknowledged
    if rest <= db.value("SELECT coalesce(max(ref), 0) FROM streams"):
        return None
    rows = db.scan(
        f"SELECT ref, (SELECT {columns(db).wire_area} FROM journal WHERE stream = ref LIMIT 1),"
        " (SELECT max(seq) FROM journal WHERE stream = ref)"
        " - (SELECT min(seq) FROM journal WHERE stream = ref) + 1 FROM streams"
    )
    sizes = {ref: size for ref, area, size in rows if area and names.carries(link.areas.read, area)}
    return list(sizes) if sum(sizes.values()) < rest else None
