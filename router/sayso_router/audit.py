"""Checks a journal or a packet from scratch, and finds its gaps and forks (EM-22)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sayso_router import packet
from sayso_router.errors import Refusal
from sayso_router.progress import Progress
from sayso_router.router import Router
from sayso_router.store.journal import Journal, Point, next_chain
from sayso_router.store.streams import FilledSlot
from sayso_router.verifier import Verifier

_BATCH = 1024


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
        damage = sorted(db.damage(), key=lambda each: each.in_index)
        total = router.journal.count()
        faults = list(_check_rows(router.journal, total, progress))
        valid = total - len(faults)
        faults += [Fault(0, "corrupt-index" if d.in_index else "corrupt", d.text) for d in damage]
        return Audit(valid, faults, *_forks_and_gaps(router.streams.filled_slots()))


def _check_rows(journal: Journal, total: int, progress: Progress) -> Iterator[Fault]:
    before, done = Point(), 0
    while rows := journal.stored_rows(before.pos, _BATCH):
        checked = Verifier().verify([row.item for row in rows], allow_local=True)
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
