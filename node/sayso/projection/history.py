"""Beliefs at other times, on either of two clocks.

One clock asks what was true, by all that the node knows. The other asks what the node believed.
Both give each support a start and an end, and then use the ordinary fold.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sayso.projection import search_terms
from sayso.projection.beliefs import BeliefFilter
from sayso.projection.contents import may_contain
from sayso.projection.follower import Projection
from sayso.projection.index import ClaimEntry, Withdrawal, start_of
from sayso.projection.merges import MergedSubjects
from sayso.rules import fold, policy
from sayso.rules.claims import Proposal, Verdict
from sayso.rules.fold import Backing, Folded, Key
from sayso.rules.items import LocalPolicy
from sayso.rules.ontology import RESERVED
from sayso.rules.policy import Evidence
from sayso_router.router import Router

_PROPOSALS = "FROM claims CROSS JOIN journal USING (pos) WHERE key = ref AND kind = 'proposal'"
# The rarest of so many words narrows a search. Each takes a pass over the journal.
_TERMS_SOUGHT = 4


class Clocks(NamedTuple):
    """What held `at` one time, by what was known at another. None stands for the present."""

    at: int | None = None
    known_at: int | None = None


class _Span(NamedTuple):
    """The support that a proposal gives for as long as it counts under one verdict."""

    proposal: int
    verdict: Verdict
    backings: list[Backing]


class History:
    """Make one for each query, and use it inside one read transaction."""

    def __init__(self, router: Router, projection: Projection) -> None:
        self._router = router
        self._projection = projection
        self.index = projection.index
        self._trust = projection.config.trust()
        self.now = router.now()
        self._present = projection.config.local(), projection.merges.current()

    def policy_at(self, known_at: int | None) -> tuple[LocalPolicy, MergedSubjects]:
        """The local policy and the merges that were in force then, or with None are now."""
        if known_at is None:
            return self._present
        local = self._projection.config.items.at(known_at)
        merge_keys = self.index.merge_keys() if local.claimed_corrections else {}
        claimed = ((key, self.believed([ref], local)) for ref, key in merge_keys.items())
        return local, self._projection.merges.compute(local, claimed, known_at)

    def policy_changes(self) -> list[int]:
        """The times at which the local policy or the merges may have changed."""
        times = set(self._projection.config.items.edit_times())
        if times:
            claimed = self.believed(list(self.index.merge_keys()), self._present[0])
            times.update(edge for b in claimed for edge in (b.start, b.end) if edge is not None)
        return sorted(times)

    def beliefs(self, clocks: Clocks, wanted: BeliefFilter) -> Iterator[tuple[Key, Folded]]:
        """Folds one key at a time, so that a page costs the same however many follow it."""
        local, merged = self.policy_at(clocks.known_at)
        subject, predicate = wanted.get("subject"), wanted.get("predicate")
        contested, disputed = wanted.get("contested"), wanted.get("disputed")
        search = wanted.get("search")
        filters: list[tuple[str, object]] = [
            ("predicate = ?", predicate),
            ("area GLOB ?", wanted.get("pattern")),
            (f"(predicate GLOB '{RESERVED}*') = ?", wanted.get("reserved")),
        ]
        terms = search_terms.words(search or "")
        candidates = None
        if not merged:  # These only spare the folding of keys that cannot match.
            has_rivals = contested or disputed
            filters.append((f"(SELECT count(*) {_PROPOSALS}) >= ?", 2 if has_rivals else None))
            if sought := sorted(filter(str.isascii, terms), key=len)[-_TERMS_SOUGHT:]:
                found = (may_contain(self._router.journal, each, any_case=True) for each in sought)
                rarest = min(found, key=len)
                candidates = {each.key for each in self.index.places(rarest).values()}
        done: set[Key] = set()
        for ref, stated in self._keys(
            clocks, merged.all_names(subject) if subject else [], filters
        ):
            if candidates is not None and ref not in candidates:
                continue
            key = merged.canonical(stated)
            if key in done or (subject and not merged.is_about(stated, subject)):
                continue
            done.add(key)
            aliases = merged.aliases(key)
            refs = list(self.index.sharing(key, (key.subject, *aliases))) if aliases else [ref]
            if clocks.at is None:
                backings, when = self.believed(refs, local), clocks.known_at
            else:
                backings, when = self.true(refs, local, clocks.known_at), clocks.at
            for folded in fold.fold_key(key, backings, self.now if when is None else when, local):
                named = folded._replace(aliases=aliases)
                is_wanted = contested in (None, not folded.winner) and (
                    folded.dissent or not disputed
                )
                if is_wanted and _mentions(terms, key, named):
                    yield key, named

    def accepted(self, keys: Sequence[int], clocks: Clocks) -> dict[int, Verdict]:
        """By position, the verdicts of the proposals that gave support at that time."""
        local, _ = self.policy_at(clocks.known_at)
        if clocks.at is None:
            spans, when = self._believed(keys, local), clocks.known_at
        else:
            spans, when = self._true(keys, local, clocks.known_at), clocks.at
        when = self.now if when is None else when
        return {
            span.proposal: span.verdict
            for span in spans
            for each in span.backings
            if (each.start or 0) <= when and (each.end is None or when < each.end)
        }

    def _keys(
        self, clocks: Clocks, names: Sequence[str], filters: Sequence[tuple[str, object]]
    ) -> Iterator[tuple[int, Key]]:
        """Leaves out the keys that had no claim yet."""
        early = {"start <= ?": clocks.at, "pos <= ?": self._position_at(clocks.known_at)}
        early = {sql: value for sql, value in early.items() if value is not None}
        given = [(sql, value) for sql, value in filters if value is not None]
        conditions = [
            f"EXISTS (SELECT 1 FROM claims WHERE {' AND '.join(['key = ref', *early])})",
            *(sql for sql, _ in given),
            f"subject IN ({','.join('?' * len(names))})" if names else "1",
        ]
        for ref, *key in self._router.db.scan(
            f"SELECT ref, area, subject, predicate FROM belief_keys"
            f" WHERE {' AND '.join(conditions)} ORDER BY subject, predicate, area",
            [*early.values(), *(value for _, value in given), *names],
        ):
            yield ref, Key(*key)

    def _position_at(self, time: int | None) -> int | None:
        """The last row received by then. It is sought from the end, in case the clock was reset."""
        if time is None:
            return None
        sql = "SELECT pos FROM journal WHERE received <= ? ORDER BY pos DESC LIMIT 1"
        return int(self._router.db.value(sql, (time,)) or 0)

    def believed(self, keys: Sequence[int], local: LocalPolicy) -> list[Backing]:
        """Support for what the node believed: each counts while its verdict was in force."""
        return [each for span in self._believed(keys, local) for each in span.backings]

    def _believed(self, keys: Sequence[int], local: LocalPolicy) -> list[_Span]:
        spans = self._projection.verdicts.acceptances(keys)
        records = {r.entry.pos: r for r in self.index.by_position({s.proposal for s in spans})}
        cited = self._cited(records.values())
        return [
            _span(records[each.proposal], cited, each.verdict, local, each.since, each.until)
            for each in spans
        ]

    def true(
        self, keys: Sequence[int], local: LocalPolicy, known_at: int | None = None
    ) -> list[Backing]:
        """Support for what was true.

        A replaced statement held until its replacement took over. A retracted one never held.
        """
        return [each for span in self._true(keys, local, known_at) for each in span.backings]

    def _true(self, keys: Sequence[int], local: LocalPolicy, known_at: int | None) -> list[_Span]:
        records = [each for key in keys for each in self.index.by_key(key, live_only=False)]
        proposals = [r for r in records if isinstance(r.claim, Proposal) and r.entry.standing]
        cited = self._cited(proposals)
        withdrawals = {
            target: [each for each in found if known_at is None or each.received <= known_at]
            for target, found in self.index.withdrawals([*proposals, *cited.values()]).items()
        }
        starts = {r.entry.pos: start_of(r.claim, r.entry) for r in records if r.claim}
        if known_at is None:
            verdicts = self._judged_now(proposals, cited, withdrawals, local)
        else:
            replaced = {each.entry.pos for each in proposals if withdrawals.get(each.entry.id)}
            verdicts = self._judged_then(keys, known_at, replaced)
        found = []
        for record in proposals:
            ended = withdrawals.get(record.entry.id, ())
            if record.entry.pos in verdicts and _not_retracted(ended):
                ends = [min(w.received, starts.get(w.pos, w.received)) for w in ended]
                start, end = starts[record.entry.pos], min(ends, default=None)
                found.append(_span(record, cited, verdicts[record.entry.pos], local, start, end))
        return found

    def _judged_now(
        self,
        proposals: Sequence[ClaimEntry],
        cited: Mapping[bytes, ClaimEntry],
        withdrawals: Mapping[bytes, Sequence[Withdrawal]],
        local: LocalPolicy,
    ) -> dict[int, Verdict]:
        """A replaced proposal has no verdict, so it gets the one that it would have today."""
        held = self._projection.verdicts.recorded(each.entry.pos for each in proposals)
        verdicts = {pos: each.verdict for pos, each in held.items()}
        replaced = [r.claim for r in proposals if r.withdrawn and isinstance(r.claim, Proposal)]
        rulings = self._projection.config.decisions.on(each.id for each in replaced)
        valid = {
            each: record
            for each, record in cited.items()
            if record.entry.standing and _not_retracted(withdrawals.get(each, ()))
        }
        for claim in replaced:
            evidence, ruling = _evidence(claim, valid), rulings.get(claim.id)
            verdict = policy.judge(claim, evidence, self._trust, ruling, self.now, local)
            verdicts[claim.pos] = verdict
        return verdicts

    def _judged_then(self, keys: Sequence[int], at: int, replaced: set[int]) -> dict[int, Verdict]:
        """A proposal that had been replaced by then keeps the verdict that it last had."""
        return {
            span.proposal: span.verdict
            for span in self._projection.verdicts.acceptances(keys)
            if span.since <= at
            if span.until is None or span.until > at or (span.lapsed and span.proposal in replaced)
        }

    def _cited(self, records: Iterable[ClaimEntry]) -> dict[bytes, ClaimEntry]:
        ids = {c for r in records if isinstance(r.claim, Proposal) for c in r.claim.evidence}
        return {each.entry.id: each for each in self.index.by_id(sorted(ids))}


def _mentions(terms: Sequence[str], key: Key, folded: Folded) -> bool:
    """The index has only the present, so the past is searched word by word, with no stemming."""
    values = [each.value for each in ([folded.winner] if folded.winner else folded.dissent)]
    text = " ".join([key.subject, key.predicate, *folded.aliases, *values]).lower()
    return all(term in text for term in terms)


def _not_retracted(withdrawals: Iterable[Withdrawal]) -> bool:
    """True if there are none, or each is a proposal that replaces the claim."""
    return all(each.kind == "proposal" for each in withdrawals)


def _evidence(proposal: Proposal, cited: Mapping[bytes, ClaimEntry]) -> list[Evidence]:
    claims = (cited[each].claim if each in cited else None for each in proposal.evidence)
    return [each if each and each.area == proposal.area else "void" for each in claims]


def _span(
    record: ClaimEntry,
    cited: Mapping[bytes, ClaimEntry],
    verdict: Verdict,
    local: LocalPolicy,
    start: int,
    end: int | None,
) -> _Span:
    backings = _backings(record, cited, verdict, local)
    return _Span(record.entry.pos, verdict, [_within(each, start, end) for each in backings])


def _backings(
    record: ClaimEntry, cited: Mapping[bytes, ClaimEntry], verdict: Verdict, local: LocalPolicy
) -> list[Backing]:
    """What has since been erased is left out of the past as well."""
    if not isinstance(record.claim, Proposal):
        return []
    evidence = _evidence(record.claim, cited)
    readable = tuple(
        s for s in verdict.support if s.witness is None or evidence[s.witness] != "void"
    )
    return fold.backings(record.claim, evidence, verdict._replace(support=readable), local)


def _within(backing: Backing, start: int, end: int | None) -> Backing:
    ends = [each for each in (backing.end, end) if each is not None]
    start = start if backing.start is None else max(start, backing.start)
    return backing._replace(start=start, end=min(ends, default=None))
