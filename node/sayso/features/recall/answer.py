"""Answers a question: finds the beliefs, marks what speaks against each, and quotes them."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from sayso.common import times
from sayso.core.challenges import name_of, opponents_of, with_opponents
from sayso.core.context import Context
from sayso.core.meaning import embedded_passages
from sayso.core.repositories import PathNamer
from sayso.core.results import Belief
from sayso.core.to_results import belief_results
from sayso.features.recall import prompt
from sayso.features.recall.citations import WorkingTree, citations_of
from sayso.features.recall.readiness import notice_of, ready_model
from sayso.features.recall.results import Recall, Recalled
from sayso.features.recall.search import Hit, best_first, find_beliefs
from sayso.rules.citations import Citation
from sayso_router.errors import SaysoError
from sayso_router.wire import names

_MAX_QUERY = 10_000
_MAX_BUDGET = 1_000_000
_SHORT_LINE = 25
# Results are built for so many hits at a time, since most will not fit.
_AT_ONCE = 16
# So many of this project's beliefs come first, however well those of other projects match.
_ALWAYS_FROM_HERE = 3


def recall(context: Context, query: str, budget: int, area: str | None) -> Recall:
    if type(budget) is not int or not 1 <= budget <= _MAX_BUDGET:
        raise SaysoError("bad-budget", f"a budget is 1 to {_MAX_BUDGET:,} characters")
    if len(query) > _MAX_QUERY:
        raise SaysoError("too-large", f"a question is at most {_MAX_QUERY:,} characters")
    pattern = names.require("pattern", area) if area else None
    model, problem = ready_model(context)
    scope, wanted = context.scope, budget // _SHORT_LINE
    with context.projection.reading():
        # A project is shown by its name, so that is what people type.
        named = [area for area, name in context.projects.names().items() if name == pattern]
        hits = find_beliefs(context, query, [pattern, *named] if pattern else [], model, wanted)
        if scope.projects_are_on and not pattern:
            # A search of its own, or a larger project's beliefs could crowd these out.
            here = find_beliefs(context, query, scope.reads, model, wanted)
            first = (each._replace(score=math.inf) for each in here[:_ALWAYS_FROM_HERE])
            hits = best_first([*first, *here, *hits])
        shown, text = prompt.fit(units_of(context, hits), query, budget, is_alone=len(hits) == 1)
        pending = context.projection.verdicts.count_deferred(pattern)
        ids = context.router.journal.authors({each.held.folded.newest.pos for each in hits})
    omitted = len({each.hex() for _, each, *_ in ids} - {each.id for each in shown})
    notice = notice_of(context, problem)
    return Recall(beliefs=shown, text=text, omitted=omitted, pending=pending, notice=notice)


def units_of(context: Context, hits: Sequence[Hit]) -> Iterator[list[prompt.Item]]:
    """Each hit, followed by the notes that oppose it."""
    tree, waiting = WorkingTree.here(PathNamer(context.router)), iter(hits)
    while batch := list(islice(waiting, _AT_ONCE)):
        opponents = opponents_of(context, ((each.held.key, each.held.folded) for each in batch))
        units = [
            [hit, *(Hit(0, each) for each in with_opponents(context, hit.held)[1:])]
            if name_of(hit.held) in opponents
            else [hit]
            for hit in batch
        ]
        held = [each.held for unit in units for each in unit]
        beliefs = iter(belief_results(context, ((each.key, each.folded) for each in held)))
        cited = citations_of(context, held)
        for unit in units:
            yield [_item(context, h, next(beliefs), cited.get(h.held.ref, ()), tree) for h in unit]


def _item(
    context: Context, hit: Hit, belief: Belief, cites: Sequence[Citation], tree: WorkingTree
) -> prompt.Item:
    local, now = context.projection.config.local(), times.moment(context.router.now())
    notes = [local.subject_notes.get(each) for each in (belief.subject, *belief.aliases)]
    notes.append(local.predicate(belief.predicate).note)
    states = [(each.path, tree.state_of(each)) for each in cites]
    scope = context.scope
    is_elsewhere = context.projects.is_elsewhere(belief.area, scope)
    date = times.optional_moment(hit.held.start) or belief.time
    recalled = Recalled(
        **vars(belief),
        age=max(0, int((now - date).total_seconds())),
        date=date,
        disputed=bool(belief.dissent or belief.opposing),
        notes=[each for each in notes if each],
        via=hit.via,
        clipped=False,
        cites=[c.path + (":{}-{}".format(*c.lines) if c.lines else "") for c in cites],
        changed=list({path: None for path, state in states if state in ("changed", "gone")}),
        project=context.projects.name_of(belief.area),
        elsewhere=is_elsewhere,
    )
    is_long = hit.passage and isinstance(belief.value, str)
    nearest = embedded_passages(belief.value)[hit.passage].start if is_long else 0
    gone = list({path: None for path, state in states if state == "gone"})
    is_ours = scope.projects_are_on and belief.area == scope.area
    return prompt.Item(recalled, gone, nearest, place=0 if is_ours else 2 if is_elsewhere else 1)
