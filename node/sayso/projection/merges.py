"""Keeps, for each area, the name that each merged subject goes by."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sayso.rules import fold
from sayso.rules.fold import Backing, Key
from sayso.rules.items import LocalPolicy
from sayso.rules.merges import Merger, Pair, Refused
from sayso.rules.ontology import CORRECTIONS, RESERVED, SAME_AS
from sayso.rules.trust import REASONER
from sayso_router.router import Router

# Stands for every area in which no correction has been claimed.
ELSEWHERE = ""


class Naming(NamedTuple):
    """The merges of one area."""

    names: Mapping[str, str]
    aliases: Mapping[str, Sequence[str]]
    refused: Sequence[Refused]

    @classmethod
    def of(cls, names: Mapping[str, str], refused: Sequence[Refused]) -> "Naming":
        aliases: dict[str, list[str]] = {}
        for subject in sorted(names):
            aliases.setdefault(names[subject], []).append(subject)
        return cls(names, aliases, refused)


class Namings(dict[str, Naming]):
    """By area. It is empty when nothing is merged anywhere."""

    def home(self, key: Key) -> Key:
        """The key under which a claim on this one counts."""
        area, subject, predicate = key
        if not self or _stays_as_stated(predicate):
            return key
        return area, self.within(area).names.get(subject, subject), predicate

    def aliases(self, home: Key) -> Sequence[str]:
        area, subject, predicate = home
        if not self or _stays_as_stated(predicate):
            return ()
        return self.within(area).aliases.get(subject, ())

    def operators_names(self, key: Key) -> list[str]:
        """The subjects that the operator's own merges make one with this key's."""
        area, subject, predicate = key
        if not self:
            return [subject]
        usual = self.home((ELSEWHERE, subject, predicate))
        home = self.home(key)
        names = (usual[1], *self.aliases(usual))
        return [each for each in names if self.home((area, each, predicate)) == home]

    def within(self, area: str) -> Naming:
        return self.get(area) or self[ELSEWHERE]

    def any_name(self, subject: str) -> list[str]:
        """The subject, and every other name that it has in some area."""
        homes = [(each, each.names.get(subject, subject)) for each in self.values()]
        found = (name for each, home in homes for name in (home, *each.aliases.get(home, ())))
        return list(dict.fromkeys((subject, *found)))


class Merges:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._db = router.db
        self._cached: tuple[bytes | None, Namings] = (None, Namings())

    def current(self) -> Namings:
        stamp, (known, namings) = self._db.value("SELECT stamp FROM merges"), self._cached
        if stamp != known:
            stored = json.loads(self._db.value("SELECT namings FROM merges") or "{}")
            namings = Namings(
                (area, Naming.of(names, [Refused(*map(tuple, each)) for each in refused]))
                for area, (names, refused) in stored.items()
            )
            self._cached = stamp, namings
        return namings

    def keep(self, namings: Namings) -> set[str]:
        """Returns the subjects whose beliefs have to be folded again."""
        before = self.current()
        if namings == before:
            return set()
        self._db.run("DELETE FROM merges")
        if namings:
            stored = {area: (each.names, each.refused) for area, each in namings.items()}
            self._db.run("INSERT INTO merges VALUES (randomblob(16), ?)", (json.dumps(stored),))
        return {
            subject
            for area in {*before, *namings}
            for pair in _pairs(before, area) ^ _pairs(namings, area)
            for subject in pair
        }

    def work_out(
        self, local: LocalPolicy, claimed: Iterable[tuple[Key, Sequence[Backing]]], now: int
    ) -> Namings:
        """`claimed` is the support for corrections, which counts only within its own area."""
        by_area: dict[str, list[tuple[int, bytes, str, Pair, bool]]] = {ELSEWHERE: []}
        for (area, subject, predicate), backings in claimed:
            for belief in fold.fold(backings, now, local.predicate(predicate)):
                assert belief.winner, "corrections hold many values"
                value, weight, voices, *_ = belief.winner
                if isinstance(other := json.loads(value), str) and 0 < len(other) <= 512:
                    # A replay is given the support of all times, and only `now`'s may break a tie.
                    sources = (b.source for b in backings if b.value == value and b.holds(now))
                    first = min(map(self._router.journal.id_at, sources))
                    edge = (-weight, first, predicate, (subject, other), voices == [REASONER])
                    by_area.setdefault(area, []).append(edge)
        namings = Namings()
        for area, edges in by_area.items():
            edges.sort()
            apart = [(pair, reasoned) for _, _, p, pair, reasoned in edges if p != SAME_AS]
            merger = Merger()
            merger.keep_apart([*local.distinct_from, *(p for p, reasoned in apart if not reasoned)])
            merger.merge(local.same_as)
            # Given only now, as a reasoner may not undo the operator's own merge.
            merger.keep_apart(pair for pair, reasoned in apart if reasoned)
            merger.merge(pair for _, _, predicate, pair, _ in edges if predicate == SAME_AS)
            namings[area] = Naming.of(merger.names(), merger.refused)
        return (
            namings if any(each.names or each.refused for each in namings.values()) else Namings()
        )


def _stays_as_stated(predicate: str) -> bool:
    return predicate in CORRECTIONS or predicate.startswith(RESERVED)


def _pairs(namings: Namings, area: str) -> set[Pair]:
    return set(namings.within(area).names.items()) if namings else set()
