"""Runs the policy over proposals, and journals each verdict that differs from the last."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from sayso.projection import totals
from sayso.projection.annotations import Annotations, annotated
from sayso.projection.config import Config
from sayso.projection.contents import open_entry
from sayso.projection.index import ClaimEntry, Index, is_held_as_evidence
from sayso.rules import fold, policy
from sayso.rules.claims import Adjudication, Proposal, Support, Verdict, value_text
from sayso.rules.ontology import RESERVED
from sayso.rules.policy import Evidence
from sayso_router.router import NODE_ACTOR, Router
from sayso_router.store.columns import columns
from sayso_router.store.journal import Entry
from sayso_router.store.queries import Queries
from sayso_router.wire import names
from sayso_router.wire.emission import SKEW_MS, Heading

VERDICTS_AREA = "local.verdicts"
_IN_AREA = "CROSS JOIN journal ON pos = proposal AND area GLOB :pattern"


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
    passed: int | None = None


class Verdicts:
    def __init__(self, router: Router, db: Queries, index: Index, config: Config) -> None:
        self._router = router
        self._db = db
        self._index = index
        self._config = config
        self.annotations = Annotations(db)

    def recorded(self, positions: Iterable[int]) -> dict[int, StoredVerdict]:
        rows = self._db.rows_for(
            "SELECT proposal, decision, rule, support, adjudication FROM verdicts"
            " WHERE proposal IN (?)",
            positions,
        )
        return {pos: StoredVerdict(_read_verdict(*verdict), at) for pos, *verdict, at in rows}

    def deferred(self, pattern: str | None, limit: int | None, offset: int = 0) -> dict[int, str]:
        """The oldest deferred proposals by position, each with the rule that deferred it."""
        sql = (
            "SELECT proposal, rule FROM (SELECT proposal, rule FROM verdicts"
            " WHERE decision = 'defer' UNION ALL SELECT proposal, 'quorum' FROM short_of_voices)"
            f" {_IN_AREA if pattern else ''} ORDER BY 1 LIMIT :limit OFFSET :offset"
        )
        given = {"pattern": pattern, "limit": -1 if limit is None else limit, "offset": offset}
        return dict(self._db.rows(sql, given))

    def count_deferred(self, pattern: str | None = None) -> int:
        sql = f"SELECT count(*) FROM short_of_voices {_IN_AREA if pattern else ''}"
        short_of_voices = self._db.value(sql, {"pattern": pattern})
        return totals.get(self._db, "deferred", pattern) + int(short_of_voices)

    def rejected(self, pattern: str | None, page: slice) -> tuple[list[int], int]:
        """The positions of a page of rejected proposals, the latest verdict first, and a total."""
        found = self._db.column(
            f"SELECT proposal FROM verdicts {_IN_AREA if pattern else ''}"
            " WHERE decision = 'reject' ORDER BY adjudication DESC, +proposal DESC",
            {"pattern": pattern},
        )
        return found[page], len(found)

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
    ) -> Iterator[tuple[int, bytes, str, str, str | None, bool]]:
        """Each acceptance or withdrawal, newest first.

        That is its position, node, actor, area and group area, and whether it is vouched for.
        It leaves out the team's records, and what the node, actor and session in `but` wrote.
        """
        return self._db.scan(
            f"SELECT j.pos, node, actor, j.area, {columns(self._router.db).of_group}"
            " FROM journal j LEFT JOIN claims USING (pos)"
            " LEFT JOIN belief_keys ON ref = key LEFT JOIN verdicts ON proposal = j.pos"
            " WHERE j.pos > ? AND kind IN ('proposal', 'retraction') AND standing"
            " AND j.area NOT NULL AND (decision = 'accept' OR withdraws NOT NULL)"
            f" AND coalesce(predicate, '') NOT GLOB '{RESERVED}*'"
            " AND NOT (node = ? AND actor = ? AND session IS ?) ORDER BY j.pos DESC",
            (pos, *but),
        )

    def unvouched_endings_after(self, pos: int) -> list[int]:
        """The positions of erasures in groups, and of withdrawals there that nobody vouches for.

        The store must be in format 2.
        """
        return self._db.column(
            "SELECT pos FROM journal WHERE pos > ? AND coalesce(group_area, area) GLOB 'group.*'"
            " AND standing AND NOT here AND NOT coalesce(vouched, 0) AND expires IS NULL"
            " AND (kind = 'erasure' OR withdraws NOT NULL) ORDER BY pos",
            (pos,),
        )

    def depending_on(self, records: Sequence[ClaimEntry]) -> set[int]:
        """The proposals that cite any of these rows."""
        ids = [each.entry.id for each in records] if self._db.has_rows("awaited") else []
        arrived = self._db.set_for("DELETE FROM awaited WHERE id IN (?) RETURNING proposal", ids)
        sql = "SELECT proposal FROM citations WHERE evidence IN (?)"
        return arrived | self._db.set_for(sql, (each.entry.pos for each in records))

    def due(self, now: int, limit: int) -> list[int]:
        """The proposals whose verdicts the clock may have changed, by going on or going back."""
        return self._db.column(
            "SELECT proposal FROM verdicts WHERE recheck <= ?1"
            " UNION ALL SELECT proposal FROM verdicts WHERE passed > ?1 LIMIT ?2",
            (now, limit),
        )

    def revise(self, records: Sequence[ClaimEntry], now: int) -> list[int]:
        """Judges the proposals among the records. Returns those whose support may have changed."""
        proposals = [each for each in records if each.entry.kind == "proposal"]
        known = {each.entry.id: each for each in records}
        live = [claim for each in proposals if isinstance(claim := each.live, Proposal)]
        cited = {each for claim in live for each in claim.evidence}
        known.update((r.entry.id, r) for r in self._index.by_id(sorted(cited - known.keys())))
        self._store_citations(live, known)

        before = self.recorded(each.entry.pos for each in proposals)
        trust, manual = self._config.trust(), self._config.decisions.on(each.id for each in live)
        local = self._config.local()
        judged, annotations = [], []
        for record in proposals:
            if isinstance(claim := record.live, Proposal):
                evidence = [_as_evidence(known.get(each), record.entry) for each in claim.evidence]
                verdict = policy.judge(claim, evidence, trust, manual.get(claim.id), now, local)
                backings = fold.backings(claim, evidence, verdict, local)
                backing = value_text(backings) if backings else None
                recheck = policy.next_change(claim, evidence, now)
                behind = (known[e].entry for e in (claim.id, *claim.evidence) if e in known)
                passed = _stopped_being_future(behind, now)
                judged.append(_Judged(record.entry, verdict, backing, recheck, passed))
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
        adjudications = [
            written.get(e.entry.id) or before[e.entry.pos].adjudication for e in judged
        ]
        self._store(list(zip(judged, adjudications, strict=True)), before)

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
            if self._router.can_write(area):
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

    def replay(self, entries: Iterable[Entry]) -> set[int]:
        """Reads back the verdicts that this node journalled. Returns their proposals."""
        proposals: set[int] = set()
        for entry in entries:
            is_verdict = (entry.kind, entry.area) == ("adjudication", VERDICTS_AREA)
            if is_verdict and entry.here and entry.body:
                verdicts = Adjudication.read(open_entry(entry).content).verdicts
                found = self._router.journal.entries_for(verdicts)
                before = self.recorded(each.pos for each in found)
                self._store([(_Judged(e, verdicts[e.id]), entry.pos) for e in found], before)
                proposals.update(each.pos for each in found)
        return proposals

    def _store(
        self, rows: Sequence[tuple[_Judged, int]], before: Mapping[int, StoredVerdict]
    ) -> None:
        """Takes each verdict with the position of its adjudication."""
        replaced, lapsed, stored = [], [], []
        counts: Counter[tuple[totals.Counted, str]] = Counter()
        for (entry, verdict, backing, *times), at in rows:
            if old := before.get(entry.pos):
                replaced.append((entry.pos, at, verdict == policy.LAPSED))
            is_deferred = verdict.decision == "defer"
            if change := is_deferred - bool(old and old.verdict.decision == "defer"):
                counts["deferred", entry.area or ""] += change
            if verdict == policy.LAPSED:
                lapsed.append(entry.pos)
            else:
                support = _support_text(verdict.support)
                stored.append((entry.pos, *verdict[:2], support, backing, at, *times))
        # The acceptances that end here are kept, for questions about the past.
        self._db.run_many(
            "INSERT OR IGNORE INTO former_verdicts"
            " SELECT proposal, adjudication, ?2, rule, support, ?3"
            " FROM verdicts WHERE proposal = ?1 AND decision = 'accept' AND adjudication != ?2",
            replaced,
        )
        self._db.rows_for("DELETE FROM verdicts WHERE proposal IN (?)", lapsed)
        self._db.run_many("REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", stored)
        totals.add(self._db, counts.items())


def _stopped_being_future(entries: Iterable[Entry], now: int) -> int | None:
    """When the last of those that were dated in the future as they arrived ceased to be."""
    edges = ((each.time - SKEW_MS, each.received) for each in entries)
    return max((edge for edge, received in edges if received < edge <= now), default=None)


def _as_evidence(record: ClaimEntry | None, proposal: Entry) -> Evidence:
    if record is None or not is_held_as_evidence(record.entry, proposal):
        return "missing"
    return record.live or "void"


# Most verdicts share their support with many others.
@lru_cache(maxsize=4096)
def _support_text(support: tuple[Support, ...]) -> str:
    return value_text(support)


@lru_cache(maxsize=4096)
def _read_verdict(decision: str, rule: str, support: str) -> Verdict:
    return Verdict._make((decision, rule, tuple(map(Support._make, json.loads(support))), None))
