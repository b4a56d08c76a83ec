"""Estimates each voice's reliability from how the voices agree, with no known answers.

It is expectation-maximisation, started from the vote: weigh the values by the voices' records,
score the records against those weights, and repeat.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from sayso.rules.reliability import Labels, Reliability, TrackRecord, Votes, chances, label

ROUNDS = 20
# How many imagined answers of common accuracy every voice starts with.
_NEWCOMER_ANSWERS = 4.0
# And how many of its own usual accuracy it starts with on each predicate.
_USUAL_ANSWERS = 16.0
_MOST_LABELS = 16
_LEAST_RECURRENCE = 3
# The bounds on an accuracy. At 0 or 1, one voice could outweigh all the others.
_LEAST, _MOST = 0.001, 0.999

# For each key, the chance that each value is true; and for each predicate, its recurring values.
_Chances = Sequence[Mapping[str, float]]
_Values = Mapping[str, Sequence[str]]


class KeyVotes(NamedTuple):
    """One key that holds a single value, and the voices for each value."""

    predicate: str
    votes: Votes


def comparable_votes(predicate: str, votes: Votes) -> KeyVotes | None:
    """None unless two voices can be compared. A voice that gave several values is left out."""
    given = Counter(voice for voices in votes.values() for voice in voices)
    answers = {
        value: clear
        for value, voices in sorted(votes.items())
        if (clear := {voice: 1 for voice in sorted(voices) if given[voice] == 1})
    }
    return KeyVotes(predicate, answers) if sum(map(len, answers.values())) > 1 else None


def learn(keys: Sequence[KeyVotes], on_round: Callable[[], None]) -> Reliability:
    labels = _labels(keys)
    learned = _score_records(keys, [_shares(each.votes) for each in keys], labels)
    for _ in range(ROUNDS):
        truths = [
            chances(learned.scores(*each)) if len(each.votes) > 1 else _shares(each.votes)
            for each in keys
        ]
        learned = _score_records(keys, truths, labels)
        on_round()
    return learned


def _shares(votes: Votes) -> dict[str, float]:
    total = sum(map(len, votes.values()))
    return {value: len(voices) / total for value, voices in votes.items()}


def _labels(keys: Sequence[KeyVotes]) -> dict[str, list[str]]:
    """The values that keep coming up, for each predicate whose answers are mostly among them."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for predicate, votes in keys:
        seen[predicate].update(votes.keys())
    labels = {}
    for predicate, counts in seen.items():
        ranked = sorted(counts, key=lambda value: (-counts[value], value))[:_MOST_LABELS]
        recurring = [value for value in ranked if counts[value] >= _LEAST_RECURRENCE]
        if len(recurring) > 1 and 2 * sum(counts[each] for each in recurring) > counts.total():
            labels[predicate] = sorted(recurring)
    return labels


def _score_records(keys: Sequence[KeyVotes], truths: _Chances, labels: _Values) -> Reliability:
    # For each answer, the chance that it was right.
    hits: dict[str, list[float]] = defaultdict(list)
    hits_on: dict[tuple[str, str], list[float]] = defaultdict(list)
    for (predicate, votes), truth in zip(keys, truths, strict=True):
        for value, voices in votes.items():
            for voice in voices:
                hits[voice].append(truth[value])
                hits_on[predicate, voice].append(truth[value])
    common = sum(map(sum, hits.values())) / sum(map(len, hits.values()))
    records = {
        voice: TrackRecord(_shrunk(each, common, _NEWCOMER_ANSWERS), len(each))
        for voice, each in hits.items()
    }
    specialties = {
        (predicate, voice): _shrunk(each, records[voice].accuracy, _USUAL_ANSWERS)
        for (predicate, voice), each in hits_on.items()
        if _LEAST_RECURRENCE <= len(each) < len(hits[voice])
    }
    tables = _tabulate(keys, truths, labels)
    return Reliability(TrackRecord(_bounded(common), len(keys)), records, tables, specialties)


def _shrunk(hits: Sequence[float], toward: float, imagined: float) -> float:
    return _bounded((sum(hits) + imagined * toward) / (len(hits) + imagined))


def _tabulate(keys: Sequence[KeyVotes], truths: _Chances, labels: _Values) -> dict[str, Labels]:
    counts = {predicate: [0.0] * len(values) for predicate, values in labels.items()}
    tables: dict[str, dict[str, list[list[float]]]] = {predicate: {} for predicate in labels}
    for (predicate, votes), truth in zip(keys, truths, strict=True):
        values = labels.get(predicate, ())
        if not all(value in values for value in votes):
            continue
        rows = [(values.index(value), chance) for value, chance in truth.items()]
        for row, chance in rows:
            counts[predicate][row] += chance
        for said, voices in votes.items():
            column = values.index(said)
            for voice in voices:
                if voice not in tables[predicate]:
                    tables[predicate][voice] = [[0.0] * len(values) for _ in values]
                for row, chance in rows:
                    tables[predicate][voice][row][column] += chance
    return {
        predicate: Labels(list(map(label, values)), counts[predicate], tables[predicate])
        for predicate, values in labels.items()
    }


def _bounded(accuracy: float) -> float:
    return min(_MOST, max(_LEAST, accuracy))
