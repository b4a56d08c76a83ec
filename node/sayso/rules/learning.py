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
# No record is perfect, and none is hopeless: either would give one voice a veto.
_LEAST, _MOST = 0.001, 0.999


class Question(NamedTuple):
    """One key that holds a single value, and the voices for each value."""

    predicate: str
    votes: Votes


def question(predicate: str, votes: Votes) -> Question | None:
    """None unless two voices can be compared. One that gave several values gave no answer."""
    given = Counter(voice for voices in votes.values() for voice in voices)
    answers = {
        value: clear
        for value, voices in sorted(votes.items())
        if (clear := {voice: 1 for voice in sorted(voices) if given[voice] == 1})
    }
    return Question(predicate, answers) if sum(map(len, answers.values())) > 1 else None


def learn(questions: Sequence[Question], on_round: Callable[[], None]) -> Reliability:
    labels = _labels(questions)
    learned = _score_records(questions, [_shares(each.votes) for each in questions], labels)
    for _ in range(ROUNDS):
        truths = [
            chances(learned.scores(*each)) if len(each.votes) > 1 else _shares(each.votes)
            for each in questions
        ]
        learned = _score_records(questions, truths, labels)
        on_round()
    return learned


def _shares(votes: Votes) -> dict[str, float]:
    total = sum(map(len, votes.values()))
    return {value: len(voices) / total for value, voices in votes.items()}


def _labels(questions: Sequence[Question]) -> dict[str, list[str]]:
    """The values that keep coming up, for each predicate whose answers are mostly among them."""
    keys: dict[str, Counter[str]] = defaultdict(Counter)
    for predicate, votes in questions:
        keys[predicate].update(votes.keys())
    labels = {}
    for predicate, counts in keys.items():
        ranked = sorted(counts, key=lambda value: (-counts[value], value))[:_MOST_LABELS]
        recurring = [value for value in ranked if counts[value] >= _LEAST_RECURRENCE]
        if len(recurring) > 1 and 2 * sum(counts[each] for each in recurring) > counts.total():
            labels[predicate] = sorted(recurring)
    return labels


def _score_records(
    questions: Sequence[Question],
    truths: Sequence[Mapping[str, float]],
    labels: Mapping[str, Sequence[str]],
) -> Reliability:
    # For each answer, the chance that it was right.
    hits: dict[str, list[float]] = defaultdict(list)
    hits_on: dict[tuple[str, str], list[float]] = defaultdict(list)
    for (predicate, votes), truth in zip(questions, truths, strict=True):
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
    tables = _tabulate(questions, truths, labels)
    return Reliability(TrackRecord(_bounded(common), len(questions)), records, tables, specialties)


def _shrunk(hits: Sequence[float], toward: float, imagined: float) -> float:
    return _bounded((sum(hits) + imagined * toward) / (len(hits) + imagined))


def _tabulate(
    questions: Sequence[Question],
    truths: Sequence[Mapping[str, float]],
    labels: Mapping[str, Sequence[str]],
) -> dict[str, Labels]:
    counts = {predicate: [0.0] * len(values) for predicate, values in labels.items()}
    tables: dict[str, dict[str, list[list[float]]]] = {predicate: {} for predicate in labels}
    for (predicate, votes), truth in zip(questions, truths, strict=True):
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
