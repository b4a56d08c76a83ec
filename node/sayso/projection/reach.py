"""How far an edit of the local policy reaches, so that only that much is worked out again."""

from collections.abc import Sequence
from typing import NamedTuple

from sayso.rules.items import LocalPolicy
from sayso_router.store.db import Database


class Reach(NamedTuple):
    proposals: Sequence[int] = ()
    keys: Sequence[int] = ()
    merges: bool = False
    withdrawals: bool = False


def of_edit(db: Database, old: LocalPolicy, new: LocalPolicy) -> Reach:
    if old.fingerprint == new.fingerprint:
        return Reach()
    predicates = [
        name
        for name in {*old.predicates, *new.predicates}
        if old.predicate(name)._replace(note=None) != new.predicate(name)._replace(note=None)
    ]
    areas = [a for a in {*old.learned, *new.learned} if old.learned.get(a) != new.learned.get(a)]
    reread = _column(db, "SELECT ref FROM belief_keys WHERE predicate IN (?)", predicates)
    reweighed = _column(db, "SELECT ref FROM belief_keys WHERE area IN (?)", areas)
    if ruled := old.rules.all != new.rules.all:
        proposals = db.column("SELECT proposal FROM verdicts")
    else:
        proposals = _column(
            db,
            "SELECT pos FROM claims CROSS JOIN verdicts ON proposal = pos WHERE key IN (?)",
            reread,
        )
    return Reach(proposals, [*reread, *reweighed], merges=True, withdrawals=ruled)


def _column(db: Database, sql: str, members: Sequence[object]) -> list[int]:
    return [row[0] for row in db.rows_for(sql, members)]
