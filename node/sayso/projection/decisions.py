"""The verdicts that the policy cannot compute again: the operator's, and those of reasoners.

Each is journalled in a local area. A deferral hands a proposal back to the policy. An adjudication
that withdraws another undoes it, and spells out the verdicts that then stand again.
"""

from collections.abc import Iterable

from sayso.projection.contents import open_entry
from sayso.rules.claims import Adjudication, Decision, Verdict
from sayso_router.router import Router
from sayso_router.store.journal import Entry
from sayso_router.store.queries import Queries

# The verdicts in force, on proposals that can still be read.
_IN_FORCE = (
    "FROM decisions CROSS JOIN journal j ON id = proposal CROSS JOIN claims c ON c.pos = j.pos"
    " WHERE decision != 'defer'"
)
_IS_BY_HAND = (
    "SELECT 1 FROM decisions WHERE proposal = ? AND rule = 'manual' AND decision != 'defer'"
)


class Decisions:
    def __init__(self, router: Router, db: Queries) -> None:
        self._journal = router.journal
        self._db = db

    def on(self, proposals: Iterable[bytes]) -> dict[bytes, Verdict]:
        if not self._db.has_rows("decisions"):
            return {}
        rows = self._db.rows_for(
            "SELECT proposal, decision, rule FROM decisions"
            " WHERE proposal IN (?) AND decision != 'defer'",
            proposals,
        )
        return {proposal: Verdict(decision, rule) for proposal, decision, rule in rows}

    def holding(self, proposal: bytes) -> Entry | None:
        """The adjudication that holds the verdict in force."""
        at = self._db.column("SELECT adjudication FROM decisions WHERE proposal = ?", (proposal,))
        return next(iter(self._journal.entries_at(at)), None)

    def held_by(self, adjudication: int) -> dict[bytes, Decision]:
        """Those of its verdicts that are still in force, by proposal. The accepted come first."""
        sql = f"SELECT proposal, decision {_IN_FORCE} AND adjudication = ? ORDER BY decision, c.pos"
        return dict(self._db.rows(sql, (adjudication,)))

    def latest(self, pattern: str, page: slice) -> tuple[list[int], int]:
        """The positions of a page of adjudications with such verdicts, and how many there are."""
        sql = f"SELECT DISTINCT adjudication {_IN_FORCE} AND area GLOB +? ORDER BY 1 DESC"
        found = self._db.column(sql, (pattern,))
        return found[page], len(found)

    def by_reasoners(self, pattern: str) -> dict[bytes, Verdict]:
        """The verdicts of reasoners that are in force in these areas, by proposal, oldest first."""
        rows = self._db.rows(
            "SELECT proposal, adjudication FROM decisions CROSS JOIN journal ON id = proposal"
            " WHERE rule = 'reasoner' AND decision != 'defer' AND area GLOB ? ORDER BY pos",
            (pattern,),
        )
        entries = self._journal.entries_at({at for _, at in rows})
        verdicts = {e.pos: Adjudication.read(open_entry(e).content).verdicts for e in entries}
        return {proposal: verdicts[at][proposal] for proposal, at in rows}

    def overruled(self, proposal: bytes) -> tuple[Verdict, int] | None:
        """The verdict before the one in force, with the position of its adjudication."""
        rows = self._db.rows(
            "SELECT decision, rule, pos FROM overruled CROSS JOIN journal ON pos = adjudication"
            " WHERE proposal = ? AND erased IS NULL ORDER BY adjudication DESC LIMIT 1",
            (proposal,),
        )
        return next(((Verdict(decision, rule), at) for decision, rule, at in rows), None)

    def apply(self, entry: Entry) -> Iterable[bytes]:
        """Takes in an adjudication, and returns its proposals."""
        verdicts = Adjudication.read(open_entry(entry).content).verdicts
        for proposal, verdict in verdicts.items():
            at = entry.pos
            if entry.withdraws:
                at = self._restore(proposal, verdict) or at
            elif verdict.rule != "manual" and self._db.value(_IS_BY_HAND, (proposal,)):
                continue  # No reasoner overrules the operator.
            else:
                self._db.run(
                    "REPLACE INTO overruled SELECT proposal, adjudication, decision, rule"
                    " FROM decisions WHERE proposal = ?",
                    (proposal,),
                )
            self._db.run("REPLACE INTO decisions VALUES (?, ?, ?, ?)", (proposal, *verdict[:2], at))
        return verdicts

    def _restore(self, proposal: bytes, verdict: Verdict) -> int | None:
        """The earlier adjudication holds the verdict again, unless it has been erased since."""
        earlier, at = self.overruled(proposal) or (None, None)
        if earlier != verdict:
            return None
        self._db.run(
            "DELETE FROM overruled WHERE proposal = ? AND adjudication = ?", (proposal, at)
        )
        return at
