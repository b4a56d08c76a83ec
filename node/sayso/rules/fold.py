"""Folds the support for one key into beliefs, and beliefs into the digest (FOLD-1 to FOLD-7)."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from typing import Literal, NamedTuple

from sayso.rules.claims import Claim, Proposal, Support, Verdict
from sayso.rules.items import LocalPolicy
from sayso.rules.ontology import UNDECLARED, Predicate
from sayso.rules.policy import Evidence, source
from sayso.rules.reliability import Votes, chances
from sayso_router.wire import cbor
from sayso_router.wire.emission import SKEW_MS

Status = Literal["believed", "contested"]
Scorer = Callable[[Votes], dict[str, int]]


class Key(NamedTuple):
    area: str
    subject: str
    predicate: str

    @classmethod
    def of(cls, claim: Claim) -> "Key":
        return cls(claim.area, claim.statement.subject, claim.statement.predicate)


class Backing(NamedTuple):
    """A support, with what the fold needs from the statements behind it.

    `pos` is the journal position of the claim, and `quorum` how many voices its value needs.
    """

    value: str
    voice: str
    weight: int
    many: bool
    start: int | None
    end: int | None
    time: int
    pos: int = 0
    quorum: int = 1

    def holds(self, now: int) -> bool:
        return (self.start is None or self.start <= now) and (self.end is None or now < self.end)


class Tally(NamedTuple):
    """One value, the voices for it, and when and at what position it was last stated."""

    value: str
    weight: int
    voices: Sequence[str]
    time: int
    pos: int = 0


class Folded(NamedTuple):
    """One belief. `winner` is None when it is contested.

    `likelihood` is a percentage, and is there when learned trust chose the winner.
    """

    winner: Tally | None
    dissent: Sequence[Tally] = ()
    many: bool = False
    stale: bool = False
    likelihood: int | None = None
    aliases: Sequence[str] = ()

    @property
    def status(self) -> Status:
        return "believed" if self.winner else "contested"

    @property
    def newest(self) -> Tally:
        """The winner, or in a contest the value that was stated last."""
        return self.winner or max(self.dissent, key=lambda tally: tally.time)


def backing(
    proposal: Proposal, evidence: Sequence[Evidence], support: Support, quorum: int = 1
) -> Backing:
    """Support counts only while both statements hold, so citing an observation cannot extend it."""
    claim = source(proposal, evidence, support)
    ours, theirs = proposal.statement, claim.statement
    start = max((t for t in (ours.start, theirs.start) if t is not None), default=None)
    end = min((t for t in (ours.end, theirs.end) if t is not None), default=None)
    voice, weight, _ = support
    return Backing(
        ours.value, voice, weight, theirs.many, start, end, claim.time, claim.pos, quorum
    )


def backings(
    proposal: Proposal, evidence: Sequence[Evidence], verdict: Verdict, local: LocalPolicy
) -> list[Backing]:
    """What the operator accepts by hand needs no other voice."""
    found = []
    has_rules = local.rules.all and verdict.rule != "manual"
    for each in verdict.support:
        quorum = local.rules.quorum(source(proposal, evidence, each)) if has_rules else 1
        found.append(backing(proposal, evidence, each, quorum))
    return found


def fold(
    backings: Iterable[Backing],
    now: int,
    meaning: Predicate = UNDECLARED,
    score: Scorer | None = None,
) -> list[Folded]:
    """The beliefs on one key. The ontology gives `meaning`, and learned trust gives `score`."""
    counting = _with_quorum(_current(backings, now, meaning))
    if not counting:
        return []
    oldest = None if meaning.stale_after is None else now - meaning.stale_after
    if _holds_many(counting, meaning):
        return [
            Folded(tally, many=True, stale=oldest is not None and tally.time <= oldest)
            for tally in sorted(_tallies(counting), key=encoded)
        ]
    fresh = counting if oldest is None else _with_quorum([b for b in counting if b.time > oldest])
    folded = _choose(fresh or counting, score)
    if not fresh:
        return [folded._replace(stale=True)]
    if len(fresh) < len(counting):
        fresh_values = {each.value for each in fresh}
        outdated = _ranked(each for each in counting if each.value not in fresh_values)
        folded = folded._replace(dissent=[*folded.dissent, *outdated])
    return [folded]


def values_are_independent(backings: Iterable[Backing], meaning: Predicate) -> bool:
    """Whether the key holds many at any time, and each belief follows from its own support."""
    plural = all(each.many for each in backings) if meaning.many is None else meaning.many
    return plural and not meaning.latest


def short_of_voices(backings: Iterable[Backing], now: int, meaning: Predicate) -> set[Backing]:
    """The support that would count, if only more voices agreed with it."""
    current = _current(backings, now, meaning)
    return set(current).difference(_with_quorum(current))


def votes(backings: Iterable[Backing]) -> Votes:
    return {value: _weights(group) for value, group in _by_value(backings).items()}


def deciding(backings: Iterable[Backing], now: int, meaning: Predicate) -> list[Backing]:
    """The support that a key with a single value is decided on, or nothing if it holds many."""
    counting = _with_quorum(_current(backings, now, meaning))
    return [] if _holds_many(counting, meaning) else counting


def turning_times(backings: Sequence[Backing], meaning: Predicate) -> list[int]:
    """The times at which the clock alone can change the beliefs."""
    no_longer_ahead = [each.time - SKEW_MS for each in backings] if meaning.latest else []
    return [*edges(backings, meaning), *no_longer_ahead]


def edges(backings: Iterable[Backing], meaning: Predicate) -> Iterator[int]:
    """The times at which some support starts or stops counting, or goes stale."""
    for each in backings:
        stale = None if meaning.stale_after is None else each.time + meaning.stale_after
        yield from (edge for edge in (each.start, each.end, stale) if edge is not None)


def _current(backings: Iterable[Backing], now: int, meaning: Predicate) -> list[Backing]:
    holding = [each for each in backings if each.holds(now)]
    if not meaning.latest:
        return holding
    # A voice is compared only with itself, so no sender outranks another by its clock.
    # What a fast clock dated ahead gives way to whatever its voice has said since.
    horizon = now + SKEW_MS
    last = {b.voice: b.pos for b in sorted(holding, key=lambda b: b.pos) if b.time <= horizon}
    holding = [b for b in holding if b.time <= horizon or b.pos > last.get(b.voice, -1)]
    newest = {each.voice: each.time for each in sorted(holding, key=lambda each: each.time)}
    return [each for each in holding if each.time == newest[each.voice]]


def _with_quorum(backings: list[Backing]) -> list[Backing]:
    if all(each.quorum == 1 for each in backings):
        return backings
    return [
        each
        for group in _by_value(backings).values()
        if len(_weights(group)) >= min(each.quorum for each in group)
        for each in group
    ]


def _choose(backings: Sequence[Backing], score: Scorer | None) -> Folded:
    """FOLD-4, FOLD-5: the heaviest value wins, or by `score` the likeliest. A tie is contested."""
    ranked = _ranked(backings)
    if len(ranked) == 1:
        return Folded(ranked[0])
    scores = score(votes(backings)) if score else {each.value: each.weight for each in ranked}
    # However good its record, a lone voice does not prevail over heavier ones that agree.
    agreed = max((each.weight for each in ranked if len(each.voices) > 1), default=0)
    rank = {t.value: (len(t.voices) > 1 or t.weight >= agreed, scores[t.value]) for t in ranked}
    ranked.sort(key=lambda tally: rank[tally.value], reverse=True)
    first, second = ranked[:2]
    # If the same voices gave both values, learned trust cannot say which they meant.
    split = (first.voices, first.weight) == (second.voices, second.weight)
    if split or rank[first.value] == rank[second.value]:
        return Folded(None, ranked)
    chance = round(100 * chances(scores)[first.value]) if score else None
    return Folded(first, ranked[1:], likelihood=chance)


def _ranked(backings: Iterable[Backing]) -> list[Tally]:
    return sorted(_tallies(backings), key=lambda tally: (-tally.weight, tally.value))


def _by_value(backings: Iterable[Backing]) -> dict[str, list[Backing]]:
    by_value: dict[str, list[Backing]] = {}
    for each in backings:
        by_value.setdefault(each.value, []).append(each)
    return by_value


def _weights(backings: Iterable[Backing]) -> dict[str, int]:
    """FOLD-2: each voice once, at its greatest weight."""
    weights: dict[str, int] = {}
    for each in backings:
        if each.weight > weights.get(each.voice, -1):
            weights[each.voice] = each.weight
    return weights


def _tallies(backings: Iterable[Backing]) -> Iterator[Tally]:
    for value, group in _by_value(backings).items():
        weights, newest = _weights(group), max((each.time, each.pos) for each in group)
        yield Tally(value, sum(weights.values()), sorted(weights), *newest)


def _holds_many(backings: Sequence[Backing], meaning: Predicate) -> bool:
    """FOLD-3: the voices vote on `many`. Otherwise any one could add its value beside a belief."""
    if meaning.many is not None:
        return meaning.many
    for_many = {each.voice for each in backings if each.many}
    if not for_many:
        return False
    weights = _weights(backings)
    return 2 * sum(weights[voice] for voice in for_many) >= sum(weights.values())


def fold_key(key: Key, backings: Sequence[Backing], now: int, local: LocalPolicy) -> list[Folded]:
    # Learned trust is read only when there is a dispute for it to settle.
    disputed = any(each.value != backings[0].value for each in backings)
    learned = local.learned.get(key.area) if disputed else None
    score = partial(learned.scores, key.predicate) if learned else None
    return fold(backings, now, local.predicate(key.predicate), score)


def digest(beliefs: Iterable[tuple[Key, Folded]]) -> str:
    """FOLD-7. Takes the beliefs in the digest's order."""
    running = sha256()
    for key, folded in beliefs:
        running.update(cbor.encode(digest_row(key, folded)))
    return running.hexdigest()


def digest_row(key: Key, folded: Folded) -> list[object]:
    dissent = [json.loads(each.value) for each in sorted(folded.dissent, key=encoded)]
    value = json.loads(folded.winner.value) if folded.winner else None
    return [*key, folded.status, value, dissent]


def encoded(tally: Tally) -> bytes:
    return cbor.encode(json.loads(tally.value))
