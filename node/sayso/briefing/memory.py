"""Quotes beliefs to a session that has not asked for them, and none of them twice."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sayso.briefing.prompt import MOST_COUNTED, digest_line, withdrawn_line
from sayso.common.quoting import utf8_size
from sayso.core.context import Context
from sayso.features.pulse.registry import Registry
from sayso.features.recall import prompt, unasked
from sayso.features.recall.answer import units_of
from sayso.features.recall.results import Recalled
from sayso.features.recall.search import Hit

# A longer session may be told its oldest beliefs again.
_MOST_REMEMBERED = 500
_MOST_WITHDRAWN = 10


class Memory(NamedTuple):
    """`withdrawn` has the ids of notes that the text says are no longer believed."""

    beliefs: Sequence[Recalled] = ()
    text: str = ""
    withdrawn: Sequence[str] = ()


def digest(context: Context, budget: int, task: str | None) -> Memory:
    """What there is to recall here, and then what bears on the task, or else the latest."""
    with context.projection.reading():
        subjects = context.projection.beliefs.newest(context.scope.reads, MOST_COUNTED + 1)
    if not subjects:
        return Memory()
    for_task = unasked.for_task(context, task) if task else []
    line = digest_line(context.scope.name, [*subjects.values()], is_for_task=bool(for_task))
    hits = for_task or unasked.latest(context)
    beliefs, text, _ = _quote(context, hits, task or "", budget - utf8_size(line) - 1, {})
    return Memory(beliefs, f"{line}\n{text}") if text else Memory()


def for_prompt(context: Context, text: str, budget: int) -> Memory:
    """Also takes back the notes that the session was told, and that have since gone."""
    told = _told(context)
    gone = unasked.withdrawn(context, told)[:_MOST_WITHDRAWN]
    line = withdrawn_line(gone) if gone else ""
    hits = unasked.bearing_on(context, text)
    beliefs, quoted, _ = _quote(context, hits, text[:1000], budget - len(line) - 1, told)
    return Memory(beliefs, "\n".join(filter(None, (line, quoted))), gone)


def for_files(context: Context, files: Sequence[Path], budget: int) -> Memory:
    return _quote(context, unasked.citing(context, files), "", budget, _told(context))


def mark_told(context: Context, memory: Memory) -> None:
    """Call it once the session is registered, as the record ends with its registration."""
    if memory.text and context.session:
        with context.router.db.writing(durable=False):
            told = _told(context) | {each.id: _state(each) for each in memory.beliefs}
            kept = [each for each in told.items() if each[0] not in memory.withdrawn]
            recalled = Registry(context.router).recalled
            recalled.put(context.actor, context.session, value=dict(kept[-_MOST_REMEMBERED:]))


def _quote(
    context: Context, hits: Sequence[Hit], question: str, budget: int, told: Mapping[str, str]
) -> Memory:
    with context.projection.reading():
        units = units_of(context, unasked.without_overridden(context, hits))
        new = (u for u in units if any(told.get(e.belief.id) != _state(e.belief) for e in u))
        return Memory(*prompt.fit(new, question, budget, is_alone=len(hits) == 1, size=utf8_size))


def _told(context: Context) -> dict[str, str]:
    """By id, the state in which each belief was told. It holds no text, which might be erased."""
    return Registry(context.router).recalled.get(context.actor, context.session) or {}


def _state(belief: Recalled) -> str:
    """A belief is told again if this changes."""
    return f"{belief.status} {len(belief.challenged_by)} {belief.disputed:d}"
