"""Reads the team's records out of the projection. Nothing is stored, so erasure misses nothing.

A query loads only the records that it needs, with all that they cite. Episodes outnumber the
rest by far, so they are loaded only where they are cited or asked for.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sayso.core.context import Context
from sayso.features.team.rules.conditions import Condition, Conditions
from sayso.features.team.rules.records import TeamRecord, is_reserved, read_body
from sayso.features.team.rules.state import TeamState
from sayso.features.team.rules.steps import address
from sayso.projection.config import CONFIG_AREA
from sayso.projection.contents import open_entry
from sayso.projection.follower import Projection
from sayso.rules.claims import Claim, Observation, Proposal
from sayso.rules.ontology import RESERVED
from sayso.rules.trust import Voice
from sayso_router.errors import Refusal
from sayso_router.store.journal import Point

# Adopting a procedure is a kind of emission of its own, so that no agent's claim can pass for it.
ADOPTION = "adoption"
# How many of an area's latest plans its agenda includes.
_AGENDA_PLANS = 100
# TEAM-1. A reasoner may let a stranger's claim be believed, but not let a stranger join the team.
_ACCEPTED = "decision = 'accept' AND rule != 'reasoner'"


class _Listed(NamedTuple):
    """An accepted proposal under a reserved predicate, whose value has not been parsed yet."""

    pos: int
    kind: str
    subject: str


@dataclass
class _Cache:
    """`read` has the parsed records by position. It stays valid while the journal only grows."""

    tip: Point
    change: int
    read: dict[int, TeamRecord | None]
    listings: dict[bool, dict[str, list[_Listed]]] = field(default_factory=dict)
    states: dict[tuple[str, bool], TeamState] = field(default_factory=dict)


_caches: WeakKeyDictionary[Projection, _Cache] = WeakKeyDictionary()


class TeamStore:
    """The current records. Make a new one for each transaction, and after each write."""

    def __init__(self, context: Context) -> None:
        self._router, self._projection = context.router, context.projection
        journal = context.router.journal
        # Every change of verdict moves the journal's tip.
        self.version = tip, change = journal.tip(), journal.last_change()
        cache = _caches.get(self._projection)
        if not (cache and cache.change == change and journal.has(cache.tip)):
            cache = _Cache(tip, change, {})
        elif cache.tip != tip:
            # A copy, as this transaction may be undone while another thread has the original.
            cache = _Cache(tip, change, cache.read.copy())
        self._cache = _caches[self._projection] = cache

    def areas(self, *, episodes: bool = False) -> list[str]:
        return sorted(self._listing(episodes))

    def state(self, area: str, *, episodes: bool = False) -> TeamState:
        """Without `episodes` it has only those that are cited."""
        states = self._cache.states
        if (area, episodes) not in states:
            listed = self._listing(episodes).get(area, ())
            states[area, episodes] = self._load(area, [each.pos for each in listed])
        return states[area, episodes]

    def agenda(self, area: str) -> TeamState:
        """Only the goals, invariants and latest plans, so that a long past does not slow `boot`."""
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

    def is_adopted(self, procedure: TeamRecord) -> bool:
        """TEAM-16: the operator's latest decision, or else whether it was written on this node."""
        rows = self._router.journal.written_here(self._router.node, CONFIG_AREA)
        decisions = [open_entry(each).content for each in rows if each.kind == ADOPTION]
        said = [each["adopted"] for each in decisions if each and each["procedure"] == procedure.id]
        return bool(said[-1]) if said else procedure.here

    def _listing(self, episodes: bool) -> dict[str, list[_Listed]]:
        """By area, in the journal's order."""
        if episodes not in self._cache.listings:
            listing: dict[str, list[_Listed]] = {}
            for area, pos, predicate, subject in self._router.db.rows(
                "SELECT area, pos, predicate, subject FROM belief_keys"
                " CROSS JOIN claims ON key = ref CROSS JOIN verdicts ON proposal = pos"
                f" WHERE predicate GLOB '{RESERVED}*' AND (? OR predicate != '{RESERVED}episode')"
                f" AND live = 1 AND {_ACCEPTED} ORDER BY pos",
                (episodes,),
            ):
                kind = predicate.removeprefix(RESERVED)
                listing.setdefault(area, []).append(_Listed(pos, kind, subject))
            self._cache.listings[episodes] = listing
        return self._cache.listings[episodes]

    def _accepted(self, area: str, ids: Iterable[str]) -> list[int]:
        """The positions of those that are accepted proposals in the area."""
        rows = self._router.db.rows_for(
            "SELECT pos, area FROM journal CROSS JOIN verdicts ON proposal = pos"
            f" WHERE id IN (?) AND {_ACCEPTED}",
            map(bytes.fromhex, ids),
        )
        return [pos for pos, at in rows if at == area]

    def _load(self, area: str, positions: Sequence[int], also: Iterable[str] = ()) -> TeamState:
        """The records at these positions, and all that they cite. `also` counts as cited."""
        records: dict[str, TeamRecord] = {}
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
        listed = sorted(records.values(), key=lambda each: each.pos)
        return TeamState(listed, self._fact_conditions(plain, accepted), reserved | records.keys())

    def _fact_conditions(self, claims: list[Claim], accepted: set[int]) -> dict[str, Conditions]:
        """What each claim says, if it is a fact."""
        if not claims:
            return {}
        trust = self._projection.config.trust()
        return {
            each.id.hex(): (Condition.of(each.statement),)
            for each in claims
            if each.pos in accepted
            or (isinstance(each, Observation) and isinstance(trust.of(each), Voice))
        }

    def _records(self, positions: Sequence[int]) -> list[TeamRecord]:
        """The well-formed records among the proposals at these positions."""
        index, read = self._projection.index, self._cache.read
        known = [read[each] for each in positions if each in read]
        rows = index.by_position(each for each in positions if each not in read)
        proposals = [(row.entry, row.claim) for row in rows if isinstance(row.claim, Proposal)]
        cited = index.by_id({c for _, proposal in proposals for c in proposal.evidence})
        arrived = {each.entry.id for each in cited}
        observed = {c.id: c.statement for row in cited if isinstance(c := row.claim, Observation)}
        for entry, proposal in proposals:
            stated = proposal.statement
            repeats = {c for c in proposal.evidence if c in observed and observed[c].agrees(stated)}
            record = read_record(proposal, repeats, bool(entry.here))
            known.append(record)
            # A source that has yet to arrive may turn out to be the record's own observation.
            if arrived.issuperset(proposal.evidence):
                read[entry.pos] = record
        return [each for each in known if each]


def _is_record(claim: Claim) -> bool:
    return is_reserved(claim.statement.predicate)


def read_record(proposal: Proposal, repeats: set[bytes], here: bool) -> TeamRecord | None:
    """None if it is malformed (TEAM-2). `repeats` is the evidence that only repeats it."""
    stated = proposal.statement
    if stated.start is not None or stated.end is not None:
        return None
    try:
        body = read_body(stated.predicate, json.loads(stated.value))
    except Refusal:
        return None
    sources = tuple(dict.fromkeys(each.hex() for each in proposal.evidence if each not in repeats))
    id, author = proposal.id.hex(), address(proposal.author)
    return TeamRecord(id, author, stated.subject, body, sources, proposal.time, proposal.pos, here)
