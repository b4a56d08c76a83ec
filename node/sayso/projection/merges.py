"""Computes and stores, for each area, the canonical name of each merged subject."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sayso.rules import fold
from sayso.rules.fold import Backing, Key
from sayso.rules.items import LocalPolicy
from sayso.rules.merges import MergeConflict, Merger, Pair
from sayso.rules.ontology import CORRECTIONS, RESERVED, SAME_AS
from sayso.rules.trust import REASONER
from sayso_router.router import Router
from sayso_router.store.queries import Queries

# Stands for every area with no `same_as` or `distinct_from` claims: only the policy merges there.
OTHER_AREAS = ""


class AreaMerges(NamedTuple):
    """`names` maps each alias to its canonical name, and `aliases` is the reverse."""

    names: Mapping[str, str]
    aliases: Mapping[str, Sequence[str]]
    refused: Sequence[MergeConflict]

    @classmethod
    def of(cls, names: Mapping[str, str], refused: Sequence[MergeConflict]) -> "AreaMerges":
        aliases: dict[str, list[str]] = {}
        for subject in sorted(names):
            aliases.setdefault(names[subject], []).append(subject)
        return cls(names, aliases, refused)


class MergedSubjects(dict[str, AreaMerges]):
    """By area. It is empty when nothing is merged anywhere."""

    def canonical(self, key: Key) -> Key:
        """The key under which a claim on this one counts: the same, with the canonical subject."""
        if not self or _ignores_merges(key.predicate):
            return key
        return key._replace(subject=self.within(key.area).names.get(key.subject, key.subject))

    def is_about(self, key: Key, subject: str) -> bool:
        """Whether the key has this subject, or one that is merged with it."""
        return self.canonical(key._replace(subject=subject)) == self.canonical(key)

    def aliases(self, canonical: Key) -> Sequence[str]:
        if not self or _ignores_merges(canonical.predicate):
            return ()
        return self.within(canonical.area).aliases.get(canonical.subject, ())

    def merged_by_operator(self, key: Key) -> list[str]:
        """The key's subject and those that the local policy merges with it, canonical first."""
        if not self:
            return [key.subject]
        by_policy = self.canonical(key._replace(area=OTHER_AREAS))
        names = (by_policy.subject, *self.aliases(by_policy))
        return [each for each in names if self.is_about(key, each)]

    def within(self, area: str) -> AreaMerges:
        return self.get(area) or self[OTHER_AREAS]

    def all_names(self, subject: str) -> list[str]:
        """The subject, and every other name that it has in some area."""
        canonical = [(each, each.names.get(subject, subject)) for each in self.values()]
        found = (n for each, name in canonical for n in (name, *each.aliases.get(name, ())))
        return list(dict.fromkeys((subject, *found)))


class Merges:
    def __init__(self, router: Router, db: Queries) -> None:
        self._router = router
        self._db = db
        self._cached: tuple[bytes | None, MergedSubjects] = (None, MergedSubjects())

    def current(self) -> MergedSubjects:
        stamp, (known, merged) = self._db.value("SELECT stamp FROM merges"), self._cached
        if stamp != known:
            stored = json.loads(self._db.value("SELECT namings FROM merges") or "{}")
            merged = MergedSubjects(
                (area, AreaMerges.of(names, [MergeConflict(*map(tuple, each)) for each in refused]))
                for area, (names, refused) in stored.items()
            )
            self._cached = stamp, merged
        return merged

    def store(self, merged: MergedSubjects) -> set[str]:
        """Returns the subjects whose beliefs have to be folded again."""
        before = self.current()
        if merged == before:
            return set()
        self._db.run("DELETE FROM merges")
        if merged:
            stored = {area: (each.names, each.refused) for area, each in merged.items()}
            self._db.run("INSERT INTO merges VALUES (randomblob(16), ?)", (json.dumps(stored),))
        changed = (_pairs(before, area) ^ _pairs(merged, area) for area in {*before, *merged})
        return {subject for pairs in changed for pair in pairs for subject in pair}

    def compute(
        self, local: LocalPolicy, claimed: Iterable[tuple[Key, Sequence[Backing]]], now: int
    ) -> MergedSubjects:
        """`claimed` is the support for `same_as` and `distinct_from`, each in its own area."""
        by_area: dict[str, list[tuple[int, bytes, str, Pair, bool]]] = {OTHER_AREAS: []}
        for (area, subject, predicate), backings in claimed:
            for belief in fold.fold(backings, now, local.predicate(predicate)):
                assert belief.winner, "corrections hold many values"
                value, weight, voices, *_ = belief.winner
                if isinstance(other := json.loads(value), str) and 0 < len(other) <= 512:
                    # History passes support from all times. Only what holds now may break a tie.
                    positions = (b.pos for b in backings if b.value == value and b.holds(now))
                    first = min(map(self._router.journal.id_at, positions))
                    edge = (-weight, first, predicate, (subject, other), voices == [REASONER])
                    by_area.setdefault(area, []).append(edge)
        merged = MergedSubjects()
        for area, edges in by_area.items():
            edges.sort()
            apart = [(pair, reasoned) for _, _, p, pair, reasoned in edges if p != SAME_AS]
            merger = Merger()
            merger.keep_apart([*local.distinct_from, *(p for p, reasoned in apart if not reasoned)])
            merger.merge(local.same_as)
            # Given only now, as a reasoner may not undo the operator's own merge.
            merger.keep_apart(pair for pair, reasoned in apart if reasoned)
            merger.merge(pair for _, _, predicate, pair, _ in edges if predicate == SAME_AS)
            merged[area] = AreaMerges.of(merger.names(), merger.refused)
        in_use = any(each.names or each.refused for each in merged.values())
        return merged if in_use else MergedSubjects()


def _ignores_merges(predicate: str) -> bool:
    return predicate in CORRECTIONS or predicate.startswith(RESERVED)


def _pairs(merged: MergedSubjects, area: str) -> set[Pair]:
    return set(merged.within(area).names.items()) if merged else set()
