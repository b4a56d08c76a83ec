"""Quotes beliefs to a session that has not asked for them, and none of them twice."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from sayso.briefing.prompt import digest_line
from sayso.common.quoting import utf8_size
from sayso.core.context import Context
from sayso.features.pulse.registry import Registry
from sayso.features.recall import prompt, unasked
from sayso.features.recall.answer import units_of
from sayso.features.recall.results import Recalled
from sayso.features.recall.search import Hit

# A longer session may be told its oldest beliefs again.
_MOST_REMEMBERED = 2000


class Memory(NamedTuple):
    beliefs: Sequence[Recalled] = ()
    text: str = ""


def digest(context: Context, budget: int, task: str | None) -> Memory:
    """What there is to recall here, and then what bears on the task, or else the latest."""
    with context.projection.reading():
        counts = context.projection.beliefs.counts_by_subject(context.scope.reads)
    if not counts:
        return Memory()
    for_task = unasked.for_task(context, task) if task else []
    line = digest_line(context.scope.name, counts, is_for_task=bool(for_task))
    hits = for_task or unasked.latest(context)
    beliefs, text = _quote(context, hits, task or "", budget - utf8_size(line) - 1, set())
    return Memory(beliefs, f"{line}\n{text}") if text else Memory()


def for_prompt(context: Context, text: str, budget: int) -> Memory:
    hits = unasked.bearing_on(context, text)
    return _quote(context, hits, text[:1000], budget, {*_told(context)})


def for_files(context: Context, files: Sequence[Path], budget: int) -> Memory:
    return _quote(context, unasked.citing(context, files), "", budget, {*_told(context)})


def mark_told(context: Context, memory: Memory) -> None:
    """Call it once the session is registered, as the record ends with its registration."""
    if memory.beliefs and context.session:
        with context.router.db.writing(durable=False):
            told = [*dict.fromkeys([*_told(context), *map(_key, memory.beliefs)])]
            recalled = Registry(context.router).recalled
            recalled.put(context.actor, context.session, value=told[-_MOST_REMEMBERED:])


def _quote(
    context: Context, hits: Sequence[Hit], question: str, budget: int, told: set[str]
) -> Memory:
    with context.projection.reading():
        units = units_of(context, hits)
        new = (unit for unit in units if any(_key(each.belief) not in told for each in unit))
        return Memory(*prompt.fit(new, question, budget, is_alone=len(hits) == 1, size=utf8_size))


def _told(context: Context) -> list[str]:
    return Registry(context.router).recalled.get(context.actor, context.session) or []


def _key(belief: Recalled) -> str:
    """A belief is told again once it is disputed. It hashes no text, which might be erased."""
    facts = belief.id, belief.status, belief.disputed, belief.challenged_by
    return sha256(repr(facts).encode()).hexdigest()[:12]
