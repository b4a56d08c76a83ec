"""Runs the policy over proposals, and journals each verdict that differs from the last."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from sayso.projection.annotations import Annotations, annotated
from sayso.projection.config import Config
from sayso.projection.contents import open_entry
from sayso.projection.index import ClaimEntry, Index
from sayso.rules import fold, policy
from sayso.rules.claims import Adjudication, Proposal, Support, Verdict, value_text
from sayso.rules.ontology import RESERVED
from sayso.rules.policy import Evidence
from sayso_router.router import NODE_ACTOR, Router
from sayso_router.store.journal import Entry
from sayso_router.wire import names
from sayso_router.wire.emission import Heading

VERDICTS_AREA = "local.verdicts"

# A proposal, its verdict, its backing, the adjudication, and when to judge it again.
_VerdictRow = tuple[int, Verdict, str | None, int, int | None]


class StoredVerdict(NamedTuple):
    """A verdict in force, and the position of the adjudication that holds it."""

    verdict: Verdict
    adjudication: int


class Acceptance(NamedTuple):
    """The time for which a proposal was accepted. It `lapsed` if it stopped being live."""

    proposal: int
    verdict: Verdict
    since: int
    until: int | None
    lapsed: bool


class _Judged(NamedTuple):
    entry: Entry
    verdict: Verdict
    backing: str | None = None
    recheck: int | None = None


class Verdicts:
    def __init__(self, router: Router, index: Index, config: Config) -> None:
        self._router = router
        self._db = router.db
        self._index = index
        self._config = config
        self.annotations = Annotations(router.db)

    def recorded(self, positions: Iterable[int]) -> dict[int, StoredVerdict]:
        rows = self._db.rows_for(
            "SELECT proposal, decision, rule, support, adjudication FROM verdicts"
            " WHERE proposal IN (?)",
            positions,
        )
        return {pos: StoredVerdict(_read_verdict(*verdict), at) for pos, *verdict, at in rows}

    def deferred(self, pattern: str | None, limit: int | None, offset: int = 0) -> dict[int, str]:
        """The oldest deferred proposals by position, each with the rule that deferred it."""
        sql = f"SELECT proposal, rule {_deferred(pattern)} ORDER BY 1 LIMIT :limit OFFSET :offset"
        given = {"pattern": pattern, "limit": -1 if limit is None else limit, "offset": offset}
        return dict(self._db.rows(sql, given))

    def count_deferred(self, pattern: str | None = None) -> int:
        return int(self._db.value(f"SELECT count(*) {_deferred(pattern)}", {"pattern": pattern}))

    def short_of_voices(self, keys: Iterable[int]) -> set[int]:
        return self._db.set_for("SELECT proposal FROM short_of_voices WHERE key IN (?)", keys)

    def by_id(self) -> list[tuple[bytes, str, str]]:
        """Every verdict in force, as the proposal's id, the decision and the rule."""
        sql = "SELECT id, decision, rule FROM verdicts JOIN journal ON pos = proposal"
        return self._db.rows(sql)

    def by_hand(self, keys: Iterable[int]) -> dict[int, str]:
        """The operator's own decisions on the live proposals of these keys, by position."""
        rows = self._db.rows_for(
            "SELECT pos, decision FROM claims CROSS JOIN verdicts ON proposal = pos"
            " WHERE key IN (?) AND live AND rule = 'manual'",
            keys,
        )
        return dict(rows)

    def accepted_by_hand(self) -> set[int]:
        """The positions of the proposals that the operator has accepted, and of what they cite."""
        proposals = self._db.column(
            "SELECT pos FROM decisions CROSS JOIN journal ON id = proposal"
            " WHERE decision = 'accept' AND rule = 'manual'"
        )
        sql = "SELECT evidence FROM citations WHERE proposal IN (?)"
        return {*proposals, *self._db.set_for(sql, proposals)}

    def activity_after(
        self, pos: int, *, but: tuple[bytes, str, str | None]
    ) -> Iterator[tuple[int, bytes, str, str]]:
        """The position, node, actor and area of each acceptance or withdrawal, newest first.

        It leaves out the team's records, and what the node, actor and session in `but` wrote.
        """
        return self._db.scan(
            "SELECT j.pos, node, actor, j.area FROM journal j LEFT JOIN claims USING (pos)"
            " LEFT JOIN belief_keys ON ref = key LEFT JOIN verdicts ON proposal = j.pos"
            " WHERE j.pos > ? AND kind IN ('proposal', 'retraction') AND standing"
            " AND j.area NOT NULL AND (decision = 'accept' OR withdraws NOT NULL)"
            f" AND coalesce(predicate, '') NOT GLOB '{RESERVED}*'"
            " AND NOT (node = ? AND actor = ? AND session IS ?) ORDER BY j.pos DESC",
            (pos, *but),
        )

    def depending_on(self, records: Sequence[ClaimEntry]) -> set[int]:
        """The proposals that cite any of these rows."""
        ids = [each.entry.id for each in records] if self._db.has_rows("awaited") else []
        arrived = self._db.set_for("DELETE FROM awaited WHERE id IN (?) RETURNING proposal", ids)
        return arrived | self._citing(r.entry.pos for r in records)

    def affected_by_trust_in(self, nodes: Iterable[bytes]) -> set[int]:
        """The proposals whose verdicts a change of trust in these nodes could alter."""
        rows = self._db.rows_for(
            "SELECT pos, kind FROM claims CROSS JOIN journal USING (pos)"
            " WHERE live AND node IN (?)",
            nodes,
        )
        proposals = {pos for pos, kind in rows if kind == "proposal"}
        return proposals | self._citing(pos for pos, _ in rows)

    def _citing(self, positions: Iterable[int]) -> set[int]:
        return self._db.set_for("SELECT proposal FROM citations WHERE evidence IN (?)", positions)

    def due(self, now: int) -> list[int]:
        return self._db.column("SELECT proposal FROM verdicts WHERE recheck <= ?", (now,))

    def revise(self, records: Sequence[ClaimEntry], now: int) -> list[int]:
        """Judges the proposals among the records. Returns those whose support may have changed."""
        proposals = [each for each in records if each.entry.kind == "proposal"]
        known = {each.entry.id: each for each in records}
        live = [claim for each in proposals if isinstance(claim := each.live, Proposal)]
        cited = {each for claim in live for each in claim.evidence}
        known.update((r.entry.id, r) for r in self._index.by_id(sorted(cited - known.keys())))
        self._store_citations(live, known)

        before = self.recorded(each.entry.pos for each in proposals)
        trust, manual = self._config.trust(), self._config.decisions(each.id for each in live)
        local = self._config.local()
        judged, annotations = [], []
        for record in proposals:
            if isinstance(claim := record.live, Proposal):
                evidence = [_as_evidence(known.get(each), claim.area) for each in claim.evidence]
                verdict = policy.judge(claim, evidence, trust, manual.get(claim.id), now, local)
                backings = fold.backings(claim, evidence, verdict, local)
                backing = value_text(backings) if backings else None
                recheck = policy.next_change(claim, evidence, now)
                judged.append(_Judged(record.entry, verdict, backing, recheck))
                annotations += annotated(claim, evidence, verdict)
            elif record.entry.pos in before:
                judged.append(_Judged(record.entry, policy.LAPSED))
        self._save(judged, before)
        self.annotations.replace(before, annotations)
        return [each.entry.pos for each in judged if each.backing or each.entry.pos in before]

    def _store_citations(
        self, proposals: Sequence[Proposal], known: Mapping[bytes, ClaimEntry]
    ) -> None:
        pairs = [(cited, known[each.id].entry.pos) for each in proposals for cited in each.evidence]
        self._db.run_many(
            "INSERT OR IGNORE INTO citations VALUES (?, ?)",
            [(known[cited].entry.pos, pos) for cited, pos in pairs if cited in known],
        )
        self._db.run_many(
            "INSERT OR IGNORE INTO awaited VALUES (?, ?)", [p for p in pairs if p[0] not in known]
        )

    def _save(self, judged: Sequence[_Judged], before: Mapping[int, StoredVerdict]) -> None:
        old = {pos: each.verdict for pos, each in before.items()}
        changed = [each for each in judged if each.verdict != old.get(each.entry.pos)]
        written = self._emit(VERDICTS_AREA, {each.entry.id: each.verdict for each in changed})
        self._publish(changed)
        rows = []
        for entry, verdict, backing, recheck in judged:
            adjudication = written.get(entry.id) or before[entry.pos].adjudication
            rows.append((entry.pos, verdict, backing, adjudication, recheck))
        self._archive([row for row in rows if row[0] in before])
        self._store(rows)

    def _emit(self, area: str, verdicts: Mapping[bytes, Verdict]) -> dict[bytes, int]:
        """Returns the position of the adjudication that holds each verdict."""
        written = {}
        for content, covered in Adjudication(self._config.policy_hash(), verdicts).contents():
            self._router.emit(Heading("adjudication", NODE_ACTOR, area=area), content)
            written.update(dict.fromkeys(covered, self._router.journal.tip().pos))
        return written

    def _publish(self, changed: Sequence[_Judged]) -> None:
        patterns = self._config.published()
        if not patterns or self._router.is_revoked():
            return
        by_area: dict[str, dict[bytes, Verdict]] = {}
        for entry, verdict, *_ in changed:
            if entry.area and names.carries(patterns, entry.area):
                by_area.setdefault(entry.area, {})[entry.id] = verdict.public()
        for area, verdicts in by_area.items():
            self._emit(area, verdicts)

    def acceptances(self, keys: Iterable[int]) -> list[Acceptance]:
        """Every acceptance, past or present, of a proposal on these keys that can still be read."""
        listed = list(keys)
        present = self._db.rows_for(
            """SELECT c.pos, rule, support, s.time, NULL, 0 FROM claims c
               CROSS JOIN verdicts ON proposal = c.pos CROSS JOIN journal s ON s.pos = adjudication
               WHERE key IN (?) AND decision = 'accept'""",
            listed,
        )
        former = self._db.rows_for(
            """SELECT c.pos, rule, support, s.time, u.time, lapsed FROM claims c
               CROSS JOIN former_verdicts ON proposal = c.pos
               CROSS JOIN journal s ON s.pos = since CROSS JOIN journal u ON u.pos = until
               WHERE key IN (?)""",
            listed,
        )
        return [
            Acceptance(pos, _read_verdict("accept", rule, support), *rest)
            for pos, rule, support, *rest in (*former, *present)
        ]

    def replay(self, entries: Iterable[Entry]) -> None:
        """Reads back the verdicts that this node journalled, so that a rebuild repeats none."""
        for entry in entries:
            is_verdict = (entry.kind, entry.area) == ("adjudication", VERDICTS_AREA)
            if is_verdict and entry.here and entry.body:
                verdicts = Adjudication.read(open_entry(entry).content).verdicts
                found = self._db.rows_for("SELECT id, pos FROM journal WHERE id IN (?)", verdicts)
                rows = [(pos, verdicts[each], None, entry.pos, None) for each, pos in found]
                self._archive(rows)
                self._store(rows)

    def _archive(self, rows: Sequence[_VerdictRow]) -> None:
        """Copies the acceptances that these rows will replace, for questions about the past."""
        self._db.run_many(
            "INSERT OR IGNORE INTO former_verdicts"
            " SELECT proposal, adjudication, ?2, rule, support, ?3"
            " FROM verdicts WHERE proposal = ?1 AND decision = 'accept' AND adjudication != ?2",
            [(pos, at, verdict == policy.LAPSED) for pos, verdict, _, at, _ in rows],
        )

    def _store(self, rows: Sequence[_VerdictRow]) -> None:
        lapsed = (pos for pos, verdict, *_ in rows if verdict == policy.LAPSED)
        self._db.rows_for("DELETE FROM verdicts WHERE proposal IN (?)", lapsed)
        self._db.run_many(
            "REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (pos, verdict.decision, verdict.rule, _support_text(verdict.support), *rest)
                for pos, verdict, *rest in rows
                if verdict != policy.LAPSED
            ],
        )


def _deferred(pattern: str | None) -> str:
    in_area = "CROSS JOIN journal ON pos = proposal AND area GLOB :pattern" if pattern else ""
    return (
        "FROM (SELECT proposal, rule FROM verdicts WHERE decision = 'defer'"
        f" UNION ALL SELECT proposal, 'quorum' FROM short_of_voices) {in_area}"
    )


def _as_evidence(record: ClaimEntry | None, area: str) -> Evidence:
    """POL-8: evidence in another area counts as missing, so trust there has no effect here."""
    if record is None or record.entry.area != area or record.entry.expires is not None:
        return "missing"
    return record.live or "void"


# Most verdicts share their support with many others.
@lru_cache(maxsize=4096)
def _support_text(support: tuple[Support, ...]) -> str:
    return value_text(support)


@lru_cache(maxsize=4096)
def _read_verdict(decision: str, rule: str, support: str) -> Verdict:
    return Verdict._make((decision, rule, tuple(map(Support._make, json.loads(support))), None))
