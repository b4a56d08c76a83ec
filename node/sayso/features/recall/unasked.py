"""Finds what to tell a model that has not asked. It reads only the areas of the caller's scope."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sayso.common.passages import passages
from sayso.core.context import Context
from sayso.core.meaning import is_readable
from sayso.core.repositories import PathNamer
from sayso.features.recall import relevance
from sayso.features.recall.readiness import ready_model
from sayso.features.recall.search import Hit, best_first, find_beliefs
from sayso.projection import cited_paths
from sayso.projection.beliefs import Held
from sayso.rules.claims import Observation
from sayso.rules.fold import Key

# Of a long prompt, the first and last passages are read: what lies between is mostly pasted.
_PASSAGE_CHARACTERS = 600
_MOST_FOR_A_TASK, _MOST_IN_DIGEST = 10, 12


def bearing_on(context: Context, prompt: str) -> list[Hit]:
    """The few beliefs that bear on a prompt, the best first. The prompt is not stored."""
    reads = context.scope.reads
    parts = [each for each in _ends_of(prompt) if relevance.telling_words(each)]
    with context.projection.reading():
        if not (parts and context.projection.beliefs.newest(reads, 1)):
            return []  # Without the half second that the model takes to load.
    (model, _), found = ready_model(context), []
    with context.projection.reading():
        for part in parts:
            floor = None
            if model and is_readable(part):
                stock = max(model.similarity(part, each) for each in relevance.STOCK_PROMPTS)
                floor = relevance.least_cosine(stock, context.meaning.matrix().count(reads))
            found += relevance.chosen(part, find_beliefs(context, part, reads, model, 0), floor)
    return best_first(found)


def for_task(context: Context, task: str) -> list[Hit]:
    """To name a task is to ask, so nothing is held back for being only a little near."""
    model, _ = ready_model(context)
    with context.projection.reading():
        return find_beliefs(context, task, context.scope.reads, model, 0)[:_MOST_FOR_A_TASK]


def latest(context: Context) -> list[Hit]:
    """The newest beliefs, this project's before those of the other areas."""
    beliefs, scope = context.projection.beliefs, context.scope
    with context.projection.reading():
        refs = beliefs.newest([scope.area], _MOST_IN_DIGEST)
        refs |= beliefs.newest(scope.reads, _MOST_IN_DIGEST)
        held = beliefs.by_ref(refs)
    return [Hit(0, held[each]) for each in refs][:_MOST_IN_DIGEST]


def citing(context: Context, files: Sequence[Path]) -> list[Hit]:
    """The notes that cite any of these files, the newest first."""
    projection, namer = context.projection, PathNamer(context.router)
    targets = {each["path"]: {*each["repository"]} for each in map(namer.target, files)}
    with projection.reading():
        positions = cited_paths.citing(context.router.db, targets)
        notes = [
            projection.beliefs.holding(Key.of(seen), seen.statement.value)
            for _, seen, _ in projection.index.by_position(positions)
            if isinstance(seen, Observation) and context.scope.includes(seen.area)
            if any(targets.get(each.path, set()) & {*each.repository} for each in seen.cites)
        ]
    return best_first(Hit(each.folded.newest.pos, each) for each in notes if each)


def without_overridden(context: Context, hits: Sequence[Hit]) -> list[Hit]:
    """Where the project has a value of its own, another area's is not for this project."""
    own, beliefs = context.scope.area, context.projection.beliefs

    def is_overridden(held: Held) -> bool:
        is_other = context.scope.projects_are_on and held.key.area != own and not held.folded.many
        return is_other and bool(beliefs.on(held.key._replace(area=own)))

    return [each for each in hits if not is_overridden(each.held)]


def withdrawn(context: Context, ids: Iterable[str]) -> list[str]:
    """Those of these beliefs' ids that were of a note which is now erased, or not believed."""
    projection = context.projection
    with projection.reading():
        return [
            entry.id.hex()
            for entry, claim, _ in projection.index.by_id(map(bytes.fromhex, ids))
            if claim is None
            or (
                claim.statement.is_note
                and not projection.beliefs.holding(Key.of(claim), claim.statement.value)
            )
        ]


def _ends_of(prompt: str) -> list[str]:
    if len(prompt := prompt.strip()) <= _PASSAGE_CHARACTERS:
        return [prompt]
    start, end = prompt[: 2 * _PASSAGE_CHARACTERS], prompt[-_PASSAGE_CHARACTERS:]
    # What is asked about a pasted text stands in a paragraph of its own, before it or after.
    paragraphs = start.partition("\n\n")[0], end.rpartition("\n\n")[2]
    return [each[passages(each, _PASSAGE_CHARACTERS)[0]] for each in paragraphs if each.strip()]
