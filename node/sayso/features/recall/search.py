"""Finds the beliefs that bear on a question."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sayso.common import times
from sayso.core.context import Context
from sayso.core.meaning import is_readable
from sayso.features.recall import ranking
from sayso.features.recall.dates import periods_in
from sayso.projection.beliefs import Held
from sayso.rules.ontology import RESERVED

if TYPE_CHECKING:
    from sayso.embeddings.model import Model

# So many candidates come in each way. The best by words and by meaning bring their neighbours.
_BY_WORDS, _BY_MEANING, _BY_DATE, _WITH_NEIGHBOURS = 100, 40, 100, 12
# With fewer words to a token than this, a question is in a jargon or language new to the model.
_FAMILIAR = 0.55
# Links are followed from the best few matches, and rank below the match that they came from.
_LINKED_FROM, _LINKED_EACH, _LINK_SHARE = 5, 8, 0.5


class Hit(NamedTuple):
    """`passage` is the nearest in meaning, and `cosine` how near, if the model has read both.

    `via` is another subject that led here. `has_subject` says that the question names its own.
    """

    score: float
    held: Held
    passage: int = 0
    via: str | None = None
    cosine: float | None = None
    has_subject: bool = False


def find_beliefs(
    context: Context, query: str, patterns: Sequence[str], model: "Model | None", wanted: int
) -> list[Hit]:
    """The best first. Call it in a read transaction.

    With no patterns it reads every area. `wanted` is the most that could be shown.
    """
    beliefs, model = context.projection.beliefs, model if is_readable(query) else None
    matches = context.projection.search.matches(query, patterns)
    near = model and context.meaning.matrix().cosines(model.embed(query), patterns)
    positions = near.nearest(_BY_MEANING, ranking.LEAST_COSINE) if near else {}
    refs = beliefs.refs_at(positions)
    by_words, by_meaning = list(matches.weights), [refs[p] for p in positions if p in refs]
    periods = periods_in(query, times.moment(context.router.now()))
    by_date = [ref for each in periods for ref in beliefs.notes_between(*each, patterns, _BY_DATE)]

    offsets = list(ranking.NEIGHBOUR_SHARES)
    best = {*by_words[:_WITH_NEIGHBOURS], *by_meaning[:_WITH_NEIGHBOURS]}
    beside = {ref for row in beliefs.neighbours(best, offsets).values() for ref in row.values()}
    held = beliefs.by_ref(
        {*by_words[: max(_BY_WORDS, wanted)], *by_meaning, *by_date[:_BY_DATE], *beside}
    )
    measured = near.at([each.folded.newest.pos for each in held.values()]) if near else {}
    passages = {r: measured[p] for r, h in held.items() if (p := h.folded.newest.pos) in measured}
    signals = ranking.Signals(
        held,
        matches,
        cosines={ref: cosine for ref, (cosine, _) in passages.items()},
        neighbours=beliefs.neighbours(held, offsets),
        periods=periods,
        trusts_words=not model or len(passages) < len(held) or model.familiarity(query) < _FAMILIAR,
    )
    hits = []
    for score, found in ranking.ranked(query, signals):
        cosine, passage = passages.get(found.held.ref, (None, 0))
        hits.append(Hit(score, found.held, passage, None, cosine, found.subject))
    return best_first([*hits, *_linked(context, hits[:_LINKED_FROM])])


def best_first(hits: Iterable[Hit]) -> list[Hit]:
    """Each belief once, with its best score."""
    unique: dict[int, Hit] = {}
    for hit in sorted(hits, key=lambda each: -each.score):
        unique.setdefault(hit.held.ref, hit)
    return list(unique.values())


def _linked(context: Context, hits: Sequence[Hit]) -> Iterator[Hit]:
    """A value that is itself a subject brings in what its own area believes about that."""
    for score, (_, (area, subject, _), folded, _), *_ in hits:
        value = json.loads(folded.winner.value) if folded.winner else None
        for name in value[:_LINKED_EACH] if isinstance(value, list) else [value]:
            if isinstance(name, str) and name != subject:
                for linked in context.projection.beliefs.about(name, area, _LINKED_EACH):
                    if not linked.key.predicate.startswith(RESERVED):
                        yield Hit(min(score, 1) * _LINK_SHARE, linked, via=subject)
