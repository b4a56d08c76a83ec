"""How likely a voice is to say one value when another is true, given its record.

Each voice has an accuracy, in all and on each predicate. Where a predicate keeps taking the same
values, its labels, a voice also has a table of what it said when each was true. Each of these is
shrunk toward the one before, so a short record says little. Learning and folding share this
arithmetic, and stored records depend on it: a change here needs a new name for what is stored.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

# How many imagined answers the prior of a row is worth.
_SHRINKAGE = 4.0
# The share of the labels' prior that is spread evenly, so that no label becomes impossible.
_EVEN_SHARE = 0.05
# Scores are whole numbers, so that their sums do not depend on the order of the voices.
_SCALE = 1000
# An accuracy is kept this far above chance, or a vote could count against its own value.
_CHANCE_MARGIN = 0.01
_LABEL_DIGITS = 12

Table = Sequence[Sequence[float]]
# For each value, the voices that gave it, with their weights.
Votes = Mapping[str, Mapping[str, int]]


class TrackRecord(NamedTuple):
    """`compared` is how many of the voice's answers another voice also answered."""

    accuracy: float
    compared: int = 0


class Labels(NamedTuple):
    """The labels of a predicate, how often each was true, and each voice's table."""

    values: Sequence[str]
    counts: Sequence[float]
    tables: Mapping[str, Table]


class Reliability(NamedTuple):
    """What has been learned about one area. A voice with no record is as good as `common`."""

    common: TrackRecord
    voices: Mapping[str, TrackRecord]
    labels: Mapping[str, Labels]
    # By predicate and voice.
    specialties: Mapping[tuple[str, str], float]

    def accuracy(self, predicate: str, voice: str) -> float:
        special = self.specialties.get((predicate, voice))
        return special or self.voices.get(voice, self.common).accuracy

    def scores(self, predicate: str, votes: Votes) -> dict[str, int]:
        """For each value, the scaled logarithm of how likely it is to be the true one."""
        labels = self.labels.get(predicate)
        if labels and all(label(value) in labels.values for value in votes):
            return self._by_tables(predicate, labels, votes)
        return {
            value: sum(
                weight * _odds(self.accuracy(predicate, voice), len(votes))
                for voice, weight in voices.items()
            )
            for value, voices in votes.items()
        }

    def _by_tables(self, predicate: str, labels: Labels, votes: Votes) -> dict[str, int]:
        size = len(labels.values)
        place = {value: labels.values.index(label(value)) for value in votes}
        even = _EVEN_SHARE * sum(labels.counts) / size or 1
        scores = {value: _log(labels.counts[at] + even) for value, at in place.items()}
        for said, voices in votes.items():
            column = place[said]
            for voice, weight in voices.items():
                accuracy = self.accuracy(predicate, voice)
                table = labels.tables.get(voice)
                for value, row in place.items():
                    prior = accuracy if row == column else (1 - accuracy) / (size - 1)
                    if table:
                        seen = table[row]
                        prior = (seen[column] + _SHRINKAGE * prior) / (sum(seen) + _SHRINKAGE)
                    scores[value] += weight * _log(prior)
        return scores


@lru_cache(maxsize=4096)
def label(value: str) -> str:
    """Stands for a value, so that the policy keeps no copy of it that `erase` would miss."""
    return sha256(value.encode()).hexdigest()[:_LABEL_DIGITS]


def chances(scores: Mapping[str, int]) -> dict[str, float]:
    best = max(scores.values())
    odds = {value: math.exp((score - best) / _SCALE) for value, score in scores.items()}
    total = sum(odds.values())
    return {value: each / total for value, each in odds.items()}


@lru_cache(maxsize=4096)
def _odds(accuracy: float, values: int) -> int:
    accuracy = max(accuracy, 1 / values + _CHANCE_MARGIN)
    return _log(accuracy * (values - 1) / (1 - accuracy))


def _log(chance: float) -> int:
    return round(_SCALE * math.log(chance))
