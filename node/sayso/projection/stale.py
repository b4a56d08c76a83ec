"""The queue of claims to judge again, and the search that fills it after an edit of the policy."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sayso.projection.index import Place
from sayso.rules.items import LocalPolicy
from sayso_router.store.queries import Queries

_SEARCHED_PER_STEP = 8192
_TAKEN_PER_STEP = 512

# `is_conditional`: a change of trust or of a rule could withdraw the claim, or bring it back.
_AFFECTED = """
    SELECT pos, kind = 'proposal' OR is_conditional FROM (
        SELECT pos, kind, node, key, live, :check_withdrawn AND EXISTS (
            SELECT 1 FROM withdrawals w CROSS JOIN journal b ON b.pos = w.pos WHERE target = j.id
            AND (live OR b.node != j.node OR w.pos > (SELECT min(after) FROM trust WHERE after))
        ) AS is_conditional
        FROM claims CROSS JOIN journal j USING (pos) WHERE pos > :after AND pos <= :until
    ) WHERE is_conditional OR live AND (
        :everything OR hex(node) IN (SELECT value FROM json_each(:nodes)) OR :by_key AND EXISTS (
            SELECT 1 FROM belief_keys WHERE ref = key AND (
                predicate IN (SELECT value FROM json_each(:predicates))
                OR area IN (SELECT value FROM json_each(:areas)))))"""


class Edits(NamedTuple):
    """What the operator has changed. The claims that it affects are queued up to `searched`."""

    rules: bool = False
    nodes: Sequence[str] = ()
    predicates: Sequence[str] = ()
    areas: Sequence[str] = ()
    searched: int = 0

    def plus(self, old: LocalPolicy, new: LocalPolicy, retrusted: Iterable[bytes]) -> "Edits":
        """With a further edit, for which the search has to start again."""
        predicates = (
            name
            for name in {*old.predicates, *new.predicates}
            if old.predicate(name)._replace(note=None) != new.predicate(name)._replace(note=None)
        )
        areas = (a for a in old.learned | new.learned if old.learned.get(a) != new.learned.get(a))
        return Edits(
            self.rules or old.rules.all != new.rules.all,
            sorted({*self.nodes, *(each.hex().upper() for each in retrusted)}),
            sorted({*self.predicates, *predicates}),
            sorted({*self.areas, *areas}),
        )


class StaleClaims:
    def __init__(self, db: Queries) -> None:
        self._db = db

    def add(self, places: Mapping[int, Place]) -> None:
        rows = sorted((*place, pos) for pos, place in places.items())
        self._db.run_many("INSERT OR IGNORE INTO stale VALUES (?, ?, ?)", rows)

    def add_at(self, positions: Iterable[int]) -> None:
        """An erased proposal has no key, but may still have a verdict that has to lapse."""
        self._db.rows_for(
            "INSERT OR IGNORE INTO stale SELECT coalesce(key, 0), coalesce(value, 0), pos"
            " FROM journal LEFT JOIN claims USING (pos) WHERE pos IN (?)",
            sorted(positions),
        )

    def add_on(self, keys: Iterable[int]) -> None:
        """Queues the claims on keys that the search may not have reached, up to a step's worth."""
        claims = f"SELECT key, value, pos FROM claims WHERE key IN (?) LIMIT {_TAKEN_PER_STEP + 1}"
        self._db.rows_for(f"INSERT OR IGNORE INTO stale {claims}", keys)

    def search(self, edits: Edits, end: int) -> Edits | None:
        """Queues what the edits affect in the next stretch of the journal. None at its end."""
        until = edits.searched + _SEARCHED_PER_STEP
        self.add_at(self.affected(edits, until))
        return edits._replace(searched=until) if until < end else None

    def affected(self, edits: Edits, until: int) -> set[int]:
        has_withdrawals = self._db.has_rows("withdrawals")
        rows = self._db.rows(
            _AFFECTED,
            {
                "after": edits.searched,
                "until": until,
                "everything": edits.rules,
                "by_key": bool(edits.predicates or edits.areas),
                "check_withdrawn": has_withdrawals and bool(edits.rules or edits.nodes),
                **{n: json.dumps(getattr(edits, n)) for n in ("nodes", "predicates", "areas")},
            },
        )
        sql = "SELECT proposal FROM citations WHERE evidence IN (?)"
        citing = self._db.set_for(sql, (pos for pos, _ in rows))
        return citing | {pos for pos, is_queued in rows if is_queued}

    def take(self) -> tuple[dict[int, Place], set[int]]:
        """A step's claims, and the key of which more are left, if any.

        It takes whole keys, so that no belief is folded from verdicts of two policies. Of a key
        that is too big for one step, it takes whole values.
        """
        sql = "SELECT key, value, pos FROM stale ORDER BY 1, 2, 3 LIMIT ?"
        rows, unfinished = self._db.rows(sql, (_TAKEN_PER_STEP + 1,)), set()
        if len(rows) > _TAKEN_PER_STEP:
            left = rows.pop()
            if whole_keys := [each for each in rows if each[0] != left[0]]:
                rows = whole_keys
            else:
                rows, unfinished = [each for each in rows if each[1] != left[1]] or rows, {left[0]}
        if rows:
            self._db.run("DELETE FROM stale WHERE (key, value, pos) <= (?, ?, ?)", rows[-1])
        return {pos: Place(*place) for *place, pos in rows}, unfinished

    def take_on(self, keys: Collection[int]) -> dict[int, Place]:
        """The claims on keys that are about to be folded. Nothing if they overfill a step."""
        sql = f"SELECT key, value, pos FROM stale WHERE key IN (?) LIMIT {_TAKEN_PER_STEP + 1}"
        rows = self._db.rows_for(sql, keys)
        if len(rows) > _TAKEN_PER_STEP:
            return {}
        self._db.run_many("DELETE FROM stale WHERE (key, value, pos) = (?, ?, ?)", rows)
        return {pos: Place(*place) for *place, pos in rows}

    def share_done(self) -> float:
        """Roughly, by how far through the keys the queue has got. Counting would read all of it."""
        sql = "SELECT 1.0 * (SELECT min(key) FROM stale) / (SELECT max(ref) + 1 FROM belief_keys)"
        return min(1.0, float(self._db.value(sql) or 0))

    def any(self) -> bool:
        return self._db.has_rows("stale")
