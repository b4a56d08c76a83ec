"""A group's members, leavers and what is kept, as functions of a set of emissions (GRP-3)."""

from collections import defaultdict
from collections.abc import Iterable

from ..wire.emission import Emission
from ..wire.groups import LIST, REMOVAL, SEALED, removal_mark
from .journal import Journal


def rank(record: Emission) -> tuple[int, int, bytes]:
    return record.payload["grant"][0], record["counter"], record.id


def marks(listing: Emission) -> set[str]:
    return {*listing["removals"], *listing["undone"]}


class Roster:
    def __init__(self, emissions: Iterable[Emission], area: str, keeper: bytes) -> None:
        self._journal, self._keeper = Journal(emissions), keeper
        self._in_area = {it.id: it for it in self._journal.held.values() if it.area == area}
        self.lists = sorted(self._records(LIST), key=rank)
        self.best = self.lists[-1] if self.lists else None
        self.removals = [it for it in self._records(REMOVAL) if it["node"] != keeper.hex()]
        # Each with its removals in force.
        self.leavers: dict[bytes, list[Emission]] = defaultdict(list)
        for removal in self.removals:
            if not (self.best and removal_mark(removal) in self.best["undone"]):
                self.leavers[bytes.fromhex(removal["node"])].append(removal)
        listed = map(bytes.fromhex, self.best["members"] if self.best else ())
        self.members = {it for it in listed if it not in self.leavers}

    def _records(self, kind: str) -> list[Emission]:
        return [
            it
            for it in self._in_area.values()
            if (it.kind, it.node) == (kind, self._keeper) and it.id in self._journal.standing
            if "expires" not in it.payload and it.is_well_formed
        ]

    @property
    def is_current(self) -> bool:
        """GRP-9."""
        if self.best is None or (self._keeper, self.best.key) in self._journal.heads:
            return False
        return marks(self.best).issuperset(map(removal_mark, self.removals))

    @property
    def kept(self) -> set[bytes]:
        kept: set[bytes] = set()
        for leaver, removals in self.leavers.items():
            if all(it["heads"] for it in removals):
                waiting = [bytes.fromhex(head) for it in removals for head in it["heads"]]
                while waiting:
                    found = self._in_area.get(waiting.pop())
                    if found and found.node == leaver and found.id not in kept:
                        kept.add(found.id)
                        waiting.append(found.payload.get("prev", b""))
        return kept

    @property
    def vouched(self) -> set[bytes]:
        kept, sealed = self.kept, (it for it in self._in_area.values() if it.kind == SEALED)
        return {it.id for it in sealed if it.node in self.members or it.id in kept}
