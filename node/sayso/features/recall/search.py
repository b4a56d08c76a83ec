"""Finds the beliefs that bear on a question."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sayso.common import times
from sayso.core.context import Context
from sayso.core.results import Belief
from sayso.core.to_results import belief_results
from sayso.features.recall import prompt
from sayso.features.recall.results import Recall, Recalled
from sayso.rules.fold import Folded, Key
from sayso.rules.items import LocalPolicy
from sayso.rules.ontology import RESERVED
from sayso_router.errors import SaysoError
from sayso_router.wire import names

_MAX_QUERY = 10_000
_MAX_BUDGET = 1_000_000
# A match this much weaker than the best one is noise.
_WEAKEST = 0.25
# Links are followed from the best few matches, and rank below the match that they came from.
_LINKED_FROM, _LINKED_EACH, _LINK_SHARE = 5, 8, 0.5


class _Hit(NamedTuple):
    score: float
    key: Key
    folded: Folded
    via: str | None  # The subject that led to it, if the question did not match it directly.


def recall(context: Context, query: str, budget: int, area: str | None) -> Recall:
    if type(budget) is not int or not 1 <= budget <= _MAX_BUDGET:
        raise SaysoError("bad-budget", f"a budget is 1 to {_MAX_BUDGET:,} characters")
    if len(query) > _MAX_QUERY:
        raise SaysoError("too-large", f"a question is at most {_MAX_QUERY:,} characters")
    pattern = names.require("pattern", area) if area else None
    with context.projection.reading():
        hits = find_beliefs(context, query, pattern)
        local, now = context.projection.config.local(), times.moment(context.router.now())
        beliefs = belief_results(context, ((key, folded) for _, key, folded, _ in hits))
        pending = context.projection.verdicts.count_deferred(pattern)
    found = [recalled(b, hit.via, local, now) for b, hit in zip(beliefs, hits, strict=True)]
    shown, text = prompt.fit(found, budget, now)
    return Recall(beliefs=shown, text=text, omitted=len(found) - len(shown), pending=pending)


def find_beliefs(context: Context, query: str, pattern: str | None) -> list[_Hit]:
    beliefs = context.projection.beliefs
    ranked = beliefs.search.ranked(query, pattern)
    strong = [(ref, score) for ref, score in ranked if score >= _WEAKEST * ranked[0][1]]
    found = beliefs.by_ref(ref for ref, _ in strong)
    hits = [_Hit(score, *found[ref], None) for ref, score in strong]
    hits += _linked(context, hits[:_LINKED_FROM])
    hits.sort(key=lambda hit: (-hit.score, hit.folded.stale))
    unique: dict[object, _Hit] = {}
    for hit in hits:
        unique.setdefault((hit.key, hit.folded.winner and hit.folded.winner.value), hit)
    return list(unique.values())


def recalled(belief: Belief, via: str | None, local: LocalPolicy, now: datetime) -> Recalled:
    notes = [local.subject_notes.get(each) for each in (belief.subject, *belief.aliases)]
    notes.append(local.predicate(belief.predicate).note)
    return Recalled(
        **vars(belief),
        age=max(0, int((now - belief.time).total_seconds())),
        disputed=bool(belief.dissent),
        notes=[each for each in notes if each],
        via=via,
        clipped=False,
    )


def _linked(context: Context, hits: Sequence[_Hit]) -> Iterator[_Hit]:
    """A value that is itself a subject brings in what its own area believes about that."""
    for score, (area, subject, _), folded, _ in hits:
        value = json.loads(folded.winner.value) if folded.winner else None
        for name in value[:_LINKED_EACH] if isinstance(value, list) else [value]:
            if isinstance(name, str) and name != subject:
                rows = context.projection.beliefs.page(
                    subject=name, pattern=area, limit=_LINKED_EACH
                )
                for key, linked in rows:
                    if not key.predicate.startswith(RESERVED):
                        yield _Hit(score * _LINK_SHARE, key, linked, subject)
