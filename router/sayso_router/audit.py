"""Checks a journal or a packet from scratch, and finds its gaps and forks (EM-22)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sayso_router import packet
from sayso_router.errors import Refusal
from sayso_router.packet import Progress
from sayso_router.router import Router
from sayso_router.store.journal import CHAIN_BYTES, Point
from sayso_router.verifier import Verifier
from sayso_router.wire.emission import Emission, Item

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


class _Slot(NamedTuple):
    stream: object
    seq: int
    id: bytes
    node: bytes
    area: str | None
    expires: int | None


def audit_packet(path: Path, progress: Progress) -> Audit:
    faults, slots, place = [], set(), 0
    for batch in packet.read(path, progress):
        for each in batch:
            place += 1
            if isinstance(each, Refusal):
                faults.append(Fault(place, each.code, each.text))
            else:
                stream = (each.node, each.key, each.stream)
                slots.add(_Slot(stream, each.seq, each.id, each.node, each.area, each.expires))
    return Audit(place - len(faults), faults, *_irregularities(sorted(slots)))


def audit_journal(router: Router, progress: Progress) -> Audit:
    db = router.db
    with db.reading():
        damage = db.damage(10)
        total = router.journal.count()
        faults = list(_check_rows(router, total, progress))
        valid = total - len(faults)
        faults += [Fault(0, "corrupt", line) for line in damage]
        rows = db.scan(
            "SELECT stream, seq, id, node, area, expires FROM journal ORDER BY stream, seq"
        )
        return Audit(valid, faults, *_irregularities(map(_Slot._make, rows)))


def count_forks(router: Router) -> int:
    """Reads only an index, so it is cheap enough for `status`."""
    return int(
        router.db.value(
            "SELECT count(*) FROM (SELECT 1 FROM journal GROUP BY stream, seq HAVING count(*) > 1)"
        )
    )


def _check_rows(router: Router, total: int, progress: Progress) -> Iterator[Fault]:
    before, done = Point(), 0
    while rows := router.db.rows(
        "SELECT pos, chain, envelope, body, id, kind, area, node, actor, session, seq, time,"
        " expires, withdraws FROM journal WHERE pos > ? ORDER BY pos LIMIT ?",
        (before.pos, _BATCH),
    ):
        checked = Verifier().verify([Item(*row[2:4]) for row in rows], allow_local=True)
        for (pos, chain, _, _, *columns), each in zip(rows, checked, strict=True):
            if before.pos != pos - 1:
                before = Point(
                    pos - 1,
                    router.db.value("SELECT chain FROM pruned WHERE pos = ?", (pos - 1,)) or b"",
                )
            if isinstance(each, Refusal):
                yield Fault(pos, each.code, each.text)
            elif columns != _columns(each):
                yield Fault(pos, "corrupt", "the row does not say what its envelope says")
            elif chain != sha256(before.chain + each.id).digest()[:CHAIN_BYTES]:
                yield Fault(pos, "corrupt", "a row before this one was removed or altered")
            before = Point(pos, chain)
        done += len(rows)
        progress(done, total)


def _columns(each: Emission) -> list[object]:
    author = [each.node, each.actor, each.session]
    withdraws = b"".join(each.withdraws) or None
    return [each.id, each.kind, each.area, *author, each.seq, each.time, each.expires, withdraws]


def _irregularities(slots: Iterable[_Slot]) -> tuple[list[Fork], list[Gap]]:
    """Takes slots in order of stream and seq. Streams that expire are pruned, so have no gaps."""
    forks, gaps = [], []
    last: dict[object, int] = defaultdict(int)
    for (stream, seq), group in groupby(slots, key=lambda slot: slot[:2]):
        first, *rivals = group
        if rivals:
            forks.append(Fork(first.node, first.area, seq, (first.id, *(r.id for r in rivals))))
        if seq > last[stream] + 1 and first.expires is None:
            gaps.append(Gap(first.node, first.area, last[stream] + 1, seq - 1))
        last[stream] = seq
    return forks, gaps
