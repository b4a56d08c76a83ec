"""Reads the team's records out of the projection. Nothing is stored, so erasure misses nothing.

A question loads only the records that it needs, with all that they rest on. Episodes outnumber the
rest by far, so they are loaded only where they are cited or asked for.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sayso.features.team.rules.board import Board
from sayso.features.team.rules.conditions import Condition, Conditions
from sayso.features.team.rules.records import (
    PREFIX,
    Body,
    Record,
    is_reserved,
    read_body,
    record_of,
)
from sayso.projection.config import CONFIG_AREA
from sayso.projection.contents import open_entry
from sayso.projection.follower import Projection
from sayso.rules.claims import Claim, Observation, Proposal
from sayso.rules.trust import Voice
from sayso_router.errors import Refusal
from sayso_router.router import Router
from sayso_router.store.journal import Point

# A kind of its own, which no agent's claim can pose as.
ADOPTION = "adoption"
# How many of an area's latest plans its agenda takes in.
_AGENDA_PLANS = 100
# TEAM-1. A reasoner may let a stranger's claim be believed, but not let a stranger join the team.
_ACCEPTED = "decision = 'accept' AND rule != 'reasoner'"


class _Listed(NamedTuple):
    """An accepted proposal under a reserved predicate, as yet unread."""

    pos: int
    kind: str
    subject: str


@dataclass
class _Memo:
    """`read` is by position, and stays good while the journal only grows."""

    version: tuple[Point, int]
    read: dict[int, Record | None]
    listings: dict[bool, dict[str, list[_Listed]]] = field(default_factory=dict)
    boards: dict[tuple[str, bool], Board] = field(default_factory=dict)


_memos: WeakKeyDictionary[Projection, _Memo] = WeakKeyDictionary()


class Store:
    """The records as they stand. It is good only while the projection is held, and unchanged."""

    def __init__(self, router: Router, projection: Projection) -> None:
        self._router, self._projection = router, projection
        journal = router.journal
        # Every change of verdict moves the journal's tip.
        self.version = journal.tip(), journal.last_change()
        memo = _memos.get(projection)
        if not (memo and memo.version[1] == self.version[1] and journal.has(memo.version[0])):
            memo = _Memo(self.version, {})
        elif memo.version != self.version:
            # A copy, as this transaction may be undone while another thread has the original.
            memo = _Memo(self.version, memo.read.copy())
        self._memo = _memos[projection] = memo

    def areas(self, *, episodes: bool = False) -> list[str]:
        return sorted(self._listing(episodes))

    def board(self, area: str, *, episodes: bool = False) -> Board:
        """Without `episodes` it has only those that are cited."""
        boards = self._memo.boards
        if (area, episodes) not in boards:
            listed = self._listing(episodes).get(area, ())
            boards[area, episodes] = self._load(area, [each.pos for each in listed])
        return boards[area, episodes]

    def agenda(self, area: str) -> Board:
        """Goals, invariants and the status of the latest plans, however long the area's past."""
        listed = self._listing(False).get(area, ())
        latest = [each.pos for each in listed if each.kind == "plan"][-_AGENDA_PLANS:]
        plans = {each.id for each in self._records(latest)}
        wanted = (
            each.pos
            for each in listed
            if each.kind in ("goal", "invariant")
            or (each.kind in ("answer", "review") and each.subject in plans)
        )
        return self._load(area, [*latest, *wanted])

    def facts(self, area: str, ids: Iterable[str]) -> set[str]:
        """Those of the ids that are facts."""
        cited = set(ids)
        return cited & self._load(area, self._accepted(area, cited), cited).facts.keys()

    def is_adopted(self, procedure: Record) -> bool:
        """TEAM-16: by the operator's latest word on it, or else by where it was written."""
        rows = self._router.journal.written_here(self._router.node, CONFIG_AREA)
        rulings = [open_entry(each).content for each in rows if each.kind == ADOPTION]
        said = [each["adopted"] for each in rulings if each and each["procedure"] == procedure.id]
        return bool(said[-1]) if said else procedure.here

    def _listing(self, episodes: bool) -> dict[str, list[_Listed]]:
        """By area, in the journal's order."""
        if episodes not in self._memo.listings:
            listing: dict[str, list[_Listed]] = {}
            for area, pos, predicate, subject in self._router.db.rows(
                "SELECT area, pos, predicate, subject FROM belief_keys"
                " CROSS JOIN claims ON key = ref CROSS JOIN verdicts ON proposal = pos"
                f" WHERE predicate GLOB '{PREFIX}*' AND (? OR predicate != '{PREFIX}episode')"
                f" AND live = 1 AND {_ACCEPTED} ORDER BY pos",
                (episodes,),
            ):
                kind = predicate.removeprefix(PREFIX)
                listing.setdefault(area, []).append(_Listed(pos, kind, subject))
            self._memo.listings[episodes] = listing
        return self._memo.listings[episodes]

    def _accepted(self, area: str, ids: Iterable[str]) -> list[int]:
        """The positions of those that are accepted proposals in the area."""
        rows = self._router.db.rows_for(
            "SELECT pos, area FROM journal CROSS JOIN verdicts ON proposal = pos"
            f" WHERE id IN (?) AND {_ACCEPTED}",
            map(bytes.fromhex, ids),
        )
        return [pos for pos, at in rows if at == area]

    def _load(self, area: str, positions: Sequence[int], also: Iterable[str] = ()) -> Board:
        """The records at these positions, and all that they cite. `also` counts as cited."""
        records: dict[str, Record] = {}
        cited, accepted = set(also), set(positions)
        while new := self._records(positions):
            records.update((each.id, each) for each in new)
            sources = {source for each in new for source in each.sources} - records.keys()
            positions = self._accepted(area, sources - cited)
            accepted.update(positions)
            cited |= sources
        rows = self._projection.index.by_id(map(bytes.fromhex, cited - records.keys()))
        reserved = {c.id.hex() for r in rows if (c := r.claim) and _is_record(c)}
        plain = [c for r in rows if (c := r.live) and c.area == area and not _is_record(c)]
        listed = sorted(records.values(), key=lambda each: each.order)
        return Board(listed, self._said(plain, accepted), reserved | records.keys())

    def _said(self, claims: Sequence[Claim], accepted: set[int]) -> dict[str, Conditions]:
        """What each claim says, if it is a fact."""
        if not claims:
            return {}
        trust = self._projection.config.trust()
        return {
            each.id.hex(): (Condition(*each.statement[:3], many=each.statement.many),)
            for each in claims
            if each.pos in accepted
            or (isinstance(each, Observation) and isinstance(trust.of(each), Voice))
        }

    def _records(self, positions: Sequence[int]) -> list[Record]:
        """The well-formed records among the proposals at these positions."""
        index, read = self._projection.index, self._memo.read
        known = [read[each] for each in positions if each in read]
        rows = index.by_position(each for each in positions if each not in read)
        proposals = [(row.entry, row.claim) for row in rows if isinstance(row.claim, Proposal)]
        cited = index.by_id({c for _, proposal in proposals for c in proposal.evidence})
        at_hand = {each.entry.id for each in cited}
        observed = {c.id: c.statement for row in cited if isinstance(c := row.claim, Observation)}
        for entry, proposal in proposals:
            stated, body = proposal.statement, _body(proposal)
            twins = {c for c in proposal.evidence if c in observed and observed[c].agrees(stated)}
            here = bool(entry.here)
            record = None if body is None else record_of(proposal, body, twins, entry.pos, here)
            known.append(record)
            # A source that has yet to arrive may turn out to be the record's own observation.
            if at_hand.issuperset(proposal.evidence):
                read[entry.pos] = record
        return [each for each in known if each]


def _is_record(claim: Claim) -> bool:
    return is_reserved(claim.statement.predicate)


def _body(proposal: Proposal) -> Body | None:
    stated = proposal.statement
    if stated.start is not None or stated.end is not None:
        return None
    try:
        return read_body(stated.predicate, json.loads(stated.value))
    except Refusal:  # TEAM-2
        return None
