"""Checks a store or a packet from scratch, and finds its gaps and forks (EM-22)."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from sayso_router import packet
from sayso_router.errors import Refusal, StoreError
from sayso_router.groups.recovery import Choices, choices_in_journal
from sayso_router.progress import Progress, quiet
from sayso_router.router import Router
from sayso_router.store import whole_file
from sayso_router.store.db import Database
from sayso_router.store.journal import Journal, Point, next_chain
from sayso_router.store.sqlite import SqliteDatabase
from sayso_router.store.streams import FilledSlot
from sayso_router.verifier import Verifier
from sayso_router.wire.emission import Item
from sayso_router.wire.sealed_bodies import Inner, Place, unseal
from sayso_router.wire.verify import Verified, verify_all

_BATCH = 1024
_DAMAGE_CODES = ("corrupt", "corrupt-index")


class Fault(NamedTuple):
    """`place` is the position in the journal, or in the packet."""

    place: int
    code: str
    text: str


class Fork(NamedTuple):
    node: bytes
    area: str | None
    seq: int
    ids: tuple[bytes, ...]


class Gap(NamedTuple):
    node: bytes
    area: str | None
    first: int
    last: int


class Audit(NamedTuple):
    valid: int
    faults: list[Fault]
    forks: list[Fork]
    gaps: list[Gap]


def audit_packet(path: Path, progress: Progress) -> Audit:
    faults, slots, place = [], set(), 0
    for batch in packet.read(path, progress):
        for each in batch:
            place += 1
            if isinstance(each, Refusal):
                faults.append(Fault(place, each.code, each.text))
            else:
                stream = (each.node, each.key, each.stream)
                slots.add(FilledSlot(stream, each.seq, each.id, each.node, each.area, each.expires))
    return Audit(place - len(faults), faults, *_forks_and_gaps(sorted(slots)))


def audit_journal(router: Router, progress: Progress) -> Audit:
    db = router.db
    with db.reading():
        damage = sorted(damage_in(db), key=lambda each: each.in_index)
        total = router.journal.count()
        verify = partial(Verifier().verify, allow_local=True)
        faults = list(_check_rows(router.journal, verify, total, progress))
        if all(each.in_index for each in damage):
            listed = {each.place for each in faults}
            faults += (each for each in _check_opened(router) if each.place not in listed)
        valid = total - len(faults)
        faults += faults_in(partial(check_records, router))
        faults += [Fault(0, "corrupt-index" if d.in_index else "corrupt", d.text) for d in damage]
        return Audit(valid, faults, *_forks_and_gaps(router.streams.filled_slots()))


def damage_in(db: Database) -> list[whole_file.Damage]:
    """PostgreSQL's files are its own to check."""
    return whole_file.damage(db) if isinstance(db, SqliteDatabase) else []


def faults_in(check: Callable[[], None]) -> list[Fault]:
    """The damage that a check raises, as a fault."""
    try:
        check()
    except StoreError as error:
        if error.code not in _DAMAGE_CODES:
            raise
        return [Fault(0, error.code, error.text.rpartition(": ")[0])]
    return []


def check_records(router: Router) -> None:
    """Raises on damage outside the journal that SQLite's own check cannot tell."""
    if isinstance(router.db, SqliteDatabase):
        whole_file.check_tables(router.db)
    router.settings.check()
    if router.db.has_groups:
        table = router.groups.table
        with router.db.reading():
            if table.garbled_epochs() or table.choices() != _choices(router):
                raise router.db.damaged()


def _choices(router: Router) -> Choices | None:
    """None if one is garbled."""
    try:
        return choices_in_journal(router)
    except (Refusal, AttributeError, KeyError, TypeError, ValueError):
        return None


def is_sound(store: Path) -> bool:
    """Reads the whole store and takes no lock. A damaged search index alone does not count.

    It opens the store anew, as pages in a cache would hide damage on the disk. It checks hashes and
    no signatures, which were checked when the rows were stored.
    """
    verify = partial(verify_all, allow_local=True, is_known_good=lambda each: True)
    try:
        with closing(SqliteDatabase(store)) as db, db.reading():
            router = Router(db)
            check_records(router)
            router.links.all()  # It raises if a link's lists are garbled.
            if not router.keyring.can_sign():
                return False
            faults = chain(_check_rows(router.journal, verify, None, quiet), _check_opened(router))
            return all(each.in_index for each in damage_in(db)) and not any(faults)
    except StoreError as error:
        if error.code not in _DAMAGE_CODES:
            raise
    except (sqlite3.OperationalError, TypeError, ValueError):
        pass  # Tables and rows that are missing or garbled surface as any of these.
    return False


def _check_rows(
    journal: Journal,
    verify: Callable[[Sequence[Item]], list[Verified | Refusal]],
    total: int | None,
    progress: Progress,
) -> Iterator[Fault]:
    before, done = Point(), 0
    while rows := journal.stored_rows(before.pos, _BATCH):
        checked = verify([row.item for row in rows])
        for row, each in zip(rows, checked, strict=True):
            if before.pos != row.pos - 1:
                before = Point(row.pos - 1, journal.chain_at(row.pos - 1) or b"")
            if isinstance(each, Refusal):
                yield Fault(row.pos, each.code, each.text)
            elif not row.agrees_with(each):
                yield Fault(row.pos, "corrupt", "the row does not say what its envelope says")
            elif row.chain != next_chain(before.chain, each.id):
                yield Fault(row.pos, "corrupt", "a row before this one was removed or altered")
            before = Point(row.pos, row.chain)
        done += len(rows)
        progress(done, total)


def _check_opened(router: Router) -> Iterator[Fault]:
    """No signature covers what was opened from a sealed body, so it is opened again."""
    if not router.db.has_groups:
        return
    sealing, epoch = cache(router.sealed_rows.sealing), cache(router.groups.table.epoch)
    for pos, area, is_vouched_right, here, body, expires, *rest in router.sealed_rows.opened_rows():
        stored, (node, actor, stream, seq) = Inner(*rest[:3]), rest[3:]
        group = sealing(area) if isinstance(area, str) else None
        if not (group and is_vouched_right):
            is_right = False
        elif body is None:
            is_right = stored.body is None
        else:
            place = Place(node, actor, area, stream, seq)
            inner = unseal(
                body, place, partial(epoch, area), group.name, expires=expires is not None
            )
            # With no key to use, a node seals its retractions under one that it throws away.
            is_right = inner == stored or (not inner and here and stored.kind == "retraction")
        if not is_right:
            yield Fault(pos, "corrupt", "the row does not say what its sealed body says")


def _forks_and_gaps(slots: Iterable[FilledSlot]) -> tuple[list[Fork], list[Gap]]:
    """Takes slots in order of stream and seq. Expired rows are pruned, and leave no gap."""
    forks, gaps = [], []
    last: dict[object, int] = defaultdict(int)
    for (stream, seq), group in groupby(slots, key=lambda slot: (slot.stream, slot.seq)):
        first, *rivals = group
        if rivals:
            forks.append(Fork(first.node, first.area, seq, (first.id, *(r.id for r in rivals))))
        if seq > last[stream] + 1 and first.expires is None:
            gaps.append(Gap(first.node, first.area, last[stream] + 1, seq - 1))
        last[stream] = seq
    return forks, gaps
