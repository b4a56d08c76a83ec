"""Combines the signs that a belief answers a question into one score. No I/O.

Scores are on the scale of a cosine. `python -m bench.recall` measures any change to the weights.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sayso.features.recall.dates import Period, asks_only_when
from sayso.features.recall.exact import ExactMatcher
from sayso.projection.beliefs import Held
from sayso.projection.search import Matches
from sayso.projection.search_terms import name_stems, stems, text_of
from sayso.rules.ontology import DEFAULT_SUBJECT

# What a word counts for if only the note at this offset, in the same session or file, has it.
NEIGHBOUR_SHARES = {-1: 0.5, 1: 0.4, -2: 0.4, 2: 0.3}
# A note that follows a question probably answers it, and takes more of its words and its meaning.
_ANSWER_SHARE, _ANSWER_MEANING = 0.7, 0.35
# For having all the question's words. Where the question is in other words than the memory, a
# shared word or two is mostly chance, so there the share that a belief has is cubed.
_WORDS, _CHANCE_POWER = 0.7, 3
_MANY_ON_SUBJECT = 10
_SUBJECT, _IDENTIFIERS = 0.1, 0.4
# The right date raises a score by this share, so a "today" in passing lifts nothing far.
_DATE = 0.4
# More than all the rest together, so that an exact match ranks first.
_EXACT = 4.0
# People tell of things a few days later, so a note from just after a period counts for half.
AFTERWARDS_MS = 7 * 86_400_000
# A long text has more words by chance.
_USUAL_LENGTH, _LENGTH_PENALTY = 300, 0.15

# Below these shares of the best belief's words and meaning, and this cosine, a match is noise.
_WEAKEST_WORDS, _WEAKEST_MEANING = 0.25, 0.5
LEAST_COSINE = 0.15
# Up to this cosine, any question is near some beliefs by chance. Only a few of those are shown.
_FAR_COSINE, _FAR_SHOWN = 0.25, 10


class Signals(NamedTuple):
    """What the store has found for a question. Beliefs are named by their refs.

    `trusts_words` is set if the model is absent, or knows few of the question's words.
    """

    beliefs: Mapping[int, Held]
    matches: Matches
    cosines: Mapping[int, float]
    neighbours: Mapping[int, Mapping[int, int]]
    periods: Sequence[Period]
    trusts_words: bool


class Measures(NamedTuple):
    """Each is from 0 to 1, but for `exact`, which is a rank."""

    held: Held
    words: float
    meaning: float
    subject: bool
    date: float
    identifiers: float
    exact: int
    stands_alone: bool


def ranked(question: str, signals: Signals) -> list[tuple[float, Measures]]:
    """The beliefs that bear on the question, with their scores, the best first."""
    by_date = bool(signals.periods) and asks_only_when(question)
    found = [m for m in _measure(question, signals) if m.stands_alone or (by_date and m.date == 1)]
    # A subject's name is in the vectors of all its beliefs, so it takes words to tell many apart.
    trusts_words = signals.trusts_words or sum(each.subject for each in found) >= _MANY_ON_SUBJECT
    power = 1 if trusts_words else _CHANCE_POWER
    least_words = _WEAKEST_WORDS * max((each.words for each in found), default=0)
    meanings = sorted((each.meaning for each in found), reverse=True) or [0]
    far = min(_FAR_COSINE, meanings[:_FAR_SHOWN][-1])
    least_meaning = max(LEAST_COSINE, far, _WEAKEST_MEANING * meanings[0])

    def score(each: Measures) -> float:
        likeness = each.meaning + _WORDS * each.words**power + _IDENTIFIERS * each.identifiers
        likeness += _SUBJECT * (each.subject and trusts_words)
        return likeness * (1 + _DATE * each.date) + by_date * each.date + _EXACT * each.exact

    scored = [
        (score(each), each)
        for each in found
        if each.exact
        or each.words > least_words
        or each.meaning >= least_meaning
        or (by_date and each.date == 1)
    ]
    return sorted(scored, key=lambda each: (-each[0], each[1].held.folded.stale, -each[1].held.ref))


def _measure(question: str, signals: Signals) -> Iterator[Measures]:
    asked, exact, weights = stems(question), ExactMatcher(question), signals.matches.weights
    most = max([signals.matches.needed, *(sum(each.values()) for each in weights.values()), 1e-9])
    usual = sum(signals.cosines.values()) / (len(signals.cosines) or 1)
    values = {ref: _value_text(held) for ref, held in signals.beliefs.items()}
    names = {name for h in signals.beliefs.values() for name in (h.key.subject, *h.folded.aliases)}
    named = {each for each in names - {DEFAULT_SUBJECT} if asked >= (name_stems(each) or {""})}
    for ref, held in signals.beliefs.items():
        value, own = values[ref], signals.cosines.get(ref, 0)
        having, meaning, answers = dict(weights.get(ref, {})), own, False
        for offset, other in signals.neighbours.get(ref, {}).items():
            is_question = offset == -1 and "?" in values.get(other, "")
            share = _ANSWER_SHARE if is_question else NEIGHBOUR_SHARES[offset]
            for term, weight in weights.get(other, {}).items():
                having[term] = max(having.get(term, 0), share * weight)
            if is_question:
                answers = True
                meaning += _ANSWER_MEANING * max(0, signals.cosines.get(other, 0) - usual)
        penalty = 1 + _LENGTH_PENALTY * math.log(max(1, len(value) / _USUAL_LENGTH))
        subjects = held.key.subject, *held.folded.aliases
        text = f"{' '.join(subjects)} {held.key.predicate} {value}" if ref in weights else ""
        is_named, date = not named.isdisjoint(subjects), _dated_in(signals.periods, held.start)
        yield Measures(
            held,
            words=min(1, sum(having.values()) / most) / penalty,
            meaning=max(0, meaning),
            subject=is_named,
            date=date,
            identifiers=exact.share_of_identifiers(text),
            exact=exact.rank_of(text, value),
            # Standing beside a match is no reason by itself to be recalled.
            stands_alone=ref in weights or own >= LEAST_COSINE or is_named or answers,
        )


def _value_text(held: Held) -> str:
    winner, dissent, *_ = held.folded
    return " ".join(text_of(each.value) for each in ([winner] if winner else dissent))


def _dated_in(periods: Sequence[Period], when: int | None) -> float:
    if when is None:
        return 0
    shares = (
        1 if when < end else 0.5 for start, end in periods if start <= when < end + AFTERWARDS_MS
    )
    return max(shares, default=0)
