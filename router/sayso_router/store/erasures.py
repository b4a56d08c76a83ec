"""Hides, restores and destroys bodies (ERA-1 to ERA-7)."""

from collections.abc import Iterable

from sayso_router.store.db import Database
from sayso_router.store.journal import Journal
from sayso_router.store.queries import ROWS_PER_STEP
from sayso_router.store.settings import SCRUB_DUE, Settings
from sayso_router.wire import control
from sayso_router.wire.emission import UNERASABLE_KINDS

DEFAULT_GRACE_MS = 7 * 86_400_000
# Stored in place of an erasure's id when the operator erases a body on this node only.
_BY_OPERATOR = b""


class Erasures:
    def __init__(self, db: Database, journal: Journal, settings: Settings) -> None:
        self._db = db
        self._journal = journal
        self._settings = settings

    def add(self, erasure_id: bytes, body: bytes | None) -> tuple[bytes, ...]:
        """Records a request, whose targets may not have arrived yet, and returns them."""
        targets = control.read_erasure(body)
        self._db.run_many(
            "INSERT OR IGNORE INTO erasures VALUES (?, ?)", ((each, erasure_id) for each in targets)
        )
        return targets

    def erase_here(self, targets: Iterable[bytes], now: int) -> None:
        listed = list(targets)
        self._db.run_many(
            "INSERT OR IGNORE INTO erasures VALUES (?, ?)",
            ((each, _BY_OPERATOR) for each in listed),
        )
        self.apply(listed, now)

    def targets_of(self, ids: Iterable[bytes]) -> list[bytes]:
        """The targets of those among the ids that are erasures."""
        bodies = self._db.rows_for(
            "SELECT body FROM journal WHERE id IN (?) AND kind = 'erasure'", ids
        )
        return [target for (body,) in bodies for target in control.read_erasure(body)]

    def apply(self, targets: Iterable[bytes], now: int) -> None:
        """Hides, restores or destroys these bodies, by the erasures that now have standing."""
        if not self._db.has_rows("erasures"):
            return
        area = "coalesce(t.group_area, t.area)" if self._db.has_groups else "t.area"  # GRP-12
        for target, kind, erased, asked, ours in self._db.rows_for(
            f"""SELECT t.id, t.kind, t.erased,
                      count(*) FILTER (WHERE length(x.erasure) = 0 OR e.pos IS NOT NULL),
                      count(*) FILTER (WHERE length(x.erasure) = 0 OR e.here)
               FROM erasures x JOIN journal t ON t.id = x.target
               LEFT JOIN journal e
                   ON e.id = x.erasure AND e.standing AND e.node = t.node AND e.area = {area}
               WHERE x.target IN (?) GROUP BY t.id, t.kind, t.erased""",
            targets,
        ):
            if kind in UNERASABLE_KINDS:
                continue
            if bool(asked) != (erased is not None):
                self._db.run(
                    "UPDATE journal SET erased = ? WHERE id = ?", (now if asked else None, target)
                )
                self._journal.note_changes([target])
            if ours:
                self._destroy("id = ?", target)

    def destroy_hidden(self, now: int) -> bool:
        """Destroys hidden bodies whose grace period is over (ERA-6). Says if more may be due."""
        # If the clock has gone back since a body was hidden, its grace period starts again.
        sql = "UPDATE journal SET erased = ?1 WHERE erased > ?1 AND body IS NOT NULL"
        self._db.run(sql, (now,))
        before = now - self._settings.get("grace", DEFAULT_GRACE_MS)
        return self._destroy("erased <= ?", before) == ROWS_PER_STEP

    def _destroy(self, where: str, parameter: object) -> int:
        copy = ", opened = NULL" if self._db.has_groups else ""
        if destroyed := self._db.run(
            f"UPDATE journal SET body = NULL{copy} WHERE pos IN (SELECT pos FROM journal"
            f" WHERE erased IS NOT NULL AND body IS NOT NULL AND {where} LIMIT {ROWS_PER_STEP})",
            (parameter,),
        ):
            self._settings.set(SCRUB_DUE, True)
        return destroyed
