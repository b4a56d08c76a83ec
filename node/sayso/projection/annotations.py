"""Indexes what accepted notes challenge and cite (spec/notes.md). A stranger's leave no row."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sayso.projection.cited_paths import path_checksum
from sayso.projection.index import value_checksum
from sayso.rules import policy
from sayso.rules.claims import Observation, Proposal, Verdict
from sayso.rules.ontology import NOTE
from sayso.rules.policy import Evidence
from sayso.rules.trust import REASONER
from sayso_router.store.queries import Queries


class Annotated(NamedTuple):
    """An observation behind an accepted proposal. Only a witness's challenges count."""

    proposal: int
    observation: Observation
    is_witness: bool


def annotated(
    proposal: Proposal, evidence: Sequence[Evidence], verdict: Verdict
) -> list[Annotated]:
    if verdict.decision != "accept" or proposal.statement.predicate != NOTE:
        return []
    trusted = [each for each in verdict.support if each.voice != REASONER]
    witnesses = [policy.source(proposal, evidence, each) for each in trusted]
    return [
        Annotated(proposal.pos, each, each in witnesses)
        for each in evidence
        if isinstance(each, Observation) and (each.cites or each.challenges)
        if each.statement.is_note and each.statement.agrees(proposal.statement)
        # A stranger's note that was let in keeps its own citations.
        if each in witnesses or each.author == proposal.author
    ]


class Annotations:
    def __init__(self, db: Queries) -> None:
        self._db = db

    def replace(self, judged: Collection[int], found: Sequence[Annotated]) -> None:
        """Takes the positions of proposals that were judged again, and what they now bring."""
        self._db.rows_for("DELETE FROM challenges WHERE proposal IN (?)", judged)
        self._db.rows_for("DELETE FROM citing_notes WHERE proposal IN (?)", judged)
        for proposal, observation, is_witness in found:
            row, value = (proposal, observation.pos), value_checksum(observation.statement.value)
            self._db.run_many(
                "INSERT OR IGNORE INTO citing_notes VALUES (?, ?, ?, ?)",
                [(*row, path_checksum(each.path), value) for each in observation.cites],
            )
            self._db.run_many(
                "INSERT OR IGNORE INTO challenges VALUES (?, ?, ?, ?)",
                [(*row, target, value) for target in observation.challenges if is_witness],
            )

    def challenges_around(self, values: Iterable[str] | None) -> list[tuple[int, int]]:
        """The positions of each challenger and its target, where either may have such a value."""
        rows = self._db.rows(
            "SELECT observation, t.pos, c.value, t.value FROM challenges c"
            " CROSS JOIN journal j ON j.id = target CROSS JOIN claims t ON t.pos = j.pos"
            " ORDER BY observation"
        )
        if rows and values is not None:
            wanted = set(map(value_checksum, values))
            rows = [each for each in rows if not wanted.isdisjoint(each[2:])]
        return [(challenger, target) for challenger, target, *_ in rows]

    def all_citing(self) -> list[int]:
        """The positions of the accepted observations that have citations, the latest first."""
        return self._db.column("SELECT DISTINCT observation FROM citing_notes ORDER BY 1 DESC")

    def citing(self, values: Iterable[str]) -> set[int]:
        """The positions of the observations that have citations, and may have such a value."""
        sql = "SELECT observation FROM citing_notes WHERE value IN (?)"
        return self._db.set_for(sql, map(value_checksum, values))
