"""Finds notes that may repeat or contradict each other. It only ever suggests.

Nearness cannot tell a repeat from a contradiction, nor either from a note on the same topic.
"""

from collections.abc import Mapping
from typing import NamedTuple

from sayso.core.context import Context
from sayso.core.meaning import embedded_texts, is_readable
from sayso.projection.beliefs import Held
from sayso.projection.search_terms import stems, text_of
from sayso.rules.claims import Decision
from sayso.rules.fold import Key
from sayso.rules.ontology import NOTE
from sayso_router.progress import Progress
from sayso_router.wire import names

# So many of the newest notes are compared with all the others.
COMPARED = 2000
# The least likeness at which a note is shown to a writer, and at which a pair is listed. A writer
# loses little by a needless suggestion, but a list of all pairs has to be choosier.
_NEAR, _WORTH_A_LOOK = 0.4, 0.5
_NEAREST = 3
_SHARING_WORDS = 8
# Two notes that share this much of their words are as near as a cosine of 1.
_OVERLAP_SCALE = 0.65
# Only the start of a long note is compared by its words.
_CHARACTERS_COMPARED = 1000
_OPINIONS = "opinions on pairs"


class Pair(NamedTuple):
    likeness: float
    older: Held
    newer: Held


def nearest_notes(context: Context, key: Key, text: str) -> list[Held]:
    """The believed notes of the key's area that are nearest to this text, the nearest first."""
    cosines: dict[int, float] = {}
    if is_readable(text) and (model := context.meaning.model()):
        vector = model.embed(embedded_texts(key, text)[0])
        found = context.meaning.matrix().cosines(vector, [key.area], notes_only=True)
        cosines = found.nearest(_NEAREST + 1, _NEAR)
    ranked = sorted(_alike(context, key.area, text, cosines), key=lambda each: -each[0])
    return [held for likeness, held in ranked if likeness >= _NEAR][: _NEAREST + 1]


def similar_pairs(context: Context, pattern: str | None, progress: Progress) -> list[Pair]:
    """The likest first. A pair is left out once the operator has accepted both notes by hand."""
    beliefs = context.projection.beliefs
    notes = list(beliefs.by_ref(beliefs.newest_notes(pattern, COMPARED)).values())
    near: dict[int, dict[int, float]] = {}
    if context.meaning.model():
        positions = [each.folded.newest.pos for each in notes if is_readable(_text(each))]
        near = dict(context.meaning.matrix().near_notes(positions, _NEAREST, _WORTH_A_LOOK))
    pairs: dict[tuple[int, int], Pair] = {}
    for done, note in enumerate(notes, 1):
        cosines = near.get(note.folded.newest.pos, {})
        others = [p for p in _alike(context, note.key.area, _text(note), cosines) if p[1] != note]
        for likeness, other in sorted(others, key=lambda each: -each[0])[:_NEAREST]:
            older, newer = sorted((note, other), key=lambda each: each.folded.newest.pos)
            if likeness >= _WORTH_A_LOOK:
                pairs.setdefault((older.ref, newer.ref), Pair(likeness, older, newer))
        progress(done, len(notes))
    kept = context.projection.verdicts.accepted_by_hand()
    unseen = (p for p in pairs.values() if not kept.issuperset(_positions(p)))
    return sorted(unseen, key=lambda each: (-each.likeness, -each.newer.folded.newest.pos))


class Opinions:
    """What reasoners said of pairs: only the verdict and who gave it, so no erased text stays."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._stored: dict[str, list[str]] = context.router.settings.get(_OPINIONS, {})

    def on(self, pair: Pair) -> str | None:
        return self._stored.get(_name(pair), [None])[0]

    def record(self, pair: Pair, opinion: Decision, reasoner: str) -> None:
        """It also drops the opinions on notes that have gone."""
        stored = self._stored | {_name(pair): [opinion, reasoner, pair.newer.key.area]}
        positions = {name: set(map(int, name.split())) for name in stored}
        held = self._context.projection.beliefs.refs_at(set().union(*positions.values())).keys()
        self._save({name: each for name, each in stored.items() if held >= positions[name]})

    def forget(self, reasoner: str | None, pattern: str) -> bool:
        """Drops those of one reasoner, or of all. Returns whether there were any."""
        before = self._stored
        self._save(
            {
                name: [opinion, by, area]
                for name, (opinion, by, area) in before.items()
                if reasoner not in (None, by) or not names.matches(pattern, area)
            }
        )
        return self._stored != before

    def _save(self, stored: dict[str, list[str]]) -> None:
        self._stored = stored
        self._context.router.settings.set(_OPINIONS, stored or None)


def _alike(
    context: Context, area: str, text: str, cosines: Mapping[int, float]
) -> list[tuple[float, Held]]:
    """Those that are near in meaning, and some that share words, each with the higher measure."""
    beliefs, start = context.projection.beliefs, text[:_CHARACTERS_COMPARED]
    refs = context.projection.search.sharing_words(start, area, _SHARING_WORDS)
    ours, found = stems(start), []
    for held in beliefs.by_ref({*refs, *beliefs.refs_at(cosines).values()}).values():
        if held.key.predicate == NOTE and held.folded.winner:
            theirs = stems(_text(held)[:_CHARACTERS_COMPARED])
            overlap = 2 * len(ours & theirs) / max(1, len(ours) + len(theirs))
            by_words = min(1, overlap / _OVERLAP_SCALE)
            found.append((min(1, max(by_words, cosines.get(held.folded.newest.pos, 0))), held))
    return found


def _text(held: Held) -> str:
    return text_of(held.folded.newest.value)


def _positions(pair: Pair) -> tuple[int, int]:
    return pair.older.folded.newest.pos, pair.newer.folded.newest.pos


def _name(pair: Pair) -> str:
    return "{} {}".format(*_positions(pair))
