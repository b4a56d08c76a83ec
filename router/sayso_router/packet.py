"""Writes the journal to a packet, and reads one in."""

import mmap
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from sayso_router import files
from sayso_router.errors import Refusal
from sayso_router.mailer import Mailer
from sayso_router.progress import Progress
from sayso_router.router import Router
from sayso_router.verifier import Verifier
from sayso_router.wire import names, packets
from sayso_router.wire.emission import Emission, Item, Outcome, Parcel, is_expired
from sayso_router.wire.verify import Verified

_BATCH = 1024


class Unpacked(NamedTuple):
    counts: Counter[str]  # By status: stored, duplicate or refused.
    # Each with the item's place in the packet, from 1.
    refusals: list[tuple[int, Outcome]]


def pack(router: Router, path: Path, patterns: tuple[str, ...], progress: Progress) -> int:
    """Writes the areas that the patterns match, and the parcels in custody. Returns the count."""
    router.db.require_writable()  # An erasure has to know what has left in a packet.
    now = router.now()
    with files.replacing(path) as draft, draft.open("wb") as file, router.db.reading():
        positions = [
            pos
            for pos, area, expires in router.sync_queries.all_positions()
            if area and names.carries(patterns, area) and not is_expired(expires, now)
        ]
        parcels = router.custody.unexpired(now)
        count = len(positions) + len(parcels)
        file.write(packets.header(count))
        for start in range(0, len(positions), _BATCH):
            items = router.sync_queries.items_at(positions[start : start + _BATCH])
            file.writelines(map(packets.write_item, items))
            progress(start + len(items), count)
        for each in parcels:
            file.writelines(packets.write_item(one.item) for one in router.custody.parcels([each]))
    with router.db.writing():
        router.settings.set("packed", max([router.settings.get("packed", 0), *positions[-1:]]))
    return count


def unpack(
    router: Router, mailer: Mailer, path: Path, patterns: tuple[str, ...], progress: Progress
) -> Unpacked:
    def wanted(emission: Emission) -> None:
        if emission.area and not names.carries(patterns, emission.area):
            raise Refusal("forbidden-area", f"the area {emission.area} was not asked for")

    result = Unpacked(Counter(), [])
    for batch in read(path, progress):
        parcels = {
            index: Parcel(each.item, 0, 0)
            for index, each in enumerate(batch)
            if not isinstance(each, Refusal) and each.to
        }
        others = [each for index, each in enumerate(batch) if index not in parcels]
        admitted = iter(router.admit(others, None, wanted))
        taken = iter(mailer.take(list(parcels.values()), None) if parcels else ())
        for index in range(len(batch)):
            outcome = next(taken if index in parcels else admitted)
            result.counts[outcome.status] += 1
            if outcome.code:
                result.refusals.append((result.counts.total(), outcome))
    return result


def read(path: Path, progress: Progress) -> Iterator[list[Verified | Refusal]]:
    """The verified items of a packet, a batch at a time."""
    with _mapped(path) as data:
        reader = packets.Reader(data)
        remaining, done = iter(reader), 0
        verifier = Verifier()
        batches = iter(lambda: list(islice(remaining, _BATCH)), [])
        for batch, following in pairwise(chain(batches, [[]])):
            verifier.expect(_items(batch))
            verifier.expect(_items(following))
            verified = iter(verifier.verify(_items(batch)))
            yield [next(verified) if isinstance(each, Item) else each for each in batch]
            done += len(batch)
            progress(done, max(done, reader.count))


def _items(batch: list[Item | Refusal]) -> list[Item]:
    return [each for each in batch if isinstance(each, Item)]


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap | bytes]:
    with files.explained("read", path), path.open("rb") as file:
        if os.fstat(file.fileno()).st_size == 0:  # Empty, or a pipe: neither can be mapped.
            yield file.read()
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data
