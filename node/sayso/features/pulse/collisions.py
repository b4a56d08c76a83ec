"""Finds which of the current holds collide with each other, for `who`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from sayso.core.context import Context
from sayso.core.meaning import is_readable
from sayso.features.pulse import overlap, tasks
from sayso.features.pulse.signal_journal import SignalJournal
from sayso.features.pulse.signals import Signal

# The holds of trusted voices come first, so no stranger can use these up.
_MOST_PAIRS = 20_000
_MOST_TASKS = 50


def colliding(context: Context, pulse: SignalJournal) -> dict[str, list[str]]:
    """By the id of each hold that collides, the ids of the others."""
    holds, found = pulse.unblocked(reversed(pulse.current().holds)), defaultdict(list)
    for one, other in (*_on_paths(holds), *_on_tasks(context, pulse, holds)):
        found[one.id.hex()].append(other.id.hex())
        found[other.id.hex()].append(one.id.hex())
    return found


def _are_rivals(one: Signal, other: Signal) -> bool:
    """One session may act as several actors."""
    ours, theirs = one.owner, other.owner
    is_one_session = ours.session and (ours.node, ours.session) == (theirs.node, theirs.session)
    return ours != theirs and not is_one_session


def _on_paths(holds: Sequence[Signal]) -> Iterator[tuple[Signal, Signal]]:
    def candidates() -> Iterator[tuple[Signal, Signal]]:
        """Each hold with the earlier ones that it could meet. Two files have to be the same."""
        wide: list[Signal] = []
        files: dict[str, list[Signal]] = defaultdict(list)
        for each in (each for each in holds if "path" in each.content):
            is_file, path = each.content["shape"] == "file", each.content["path"]
            near = files[path] if is_file else [file for same in files.values() for file in same]
            yield from ((each, other) for other in (*wide, *near))
            (files[path] if is_file else wide).append(each)

    for one, other in islice(candidates(), _MOST_PAIRS):
        if _are_rivals(one, other) and overlap.meet(one.content, other.content):
            yield one, other


def _on_tasks(
    context: Context, pulse: SignalJournal, holds: Sequence[Signal]
) -> Iterator[tuple[Signal, Signal]]:
    """As for `hold`, the model reads only what trusted voices have written."""
    listed = [each for each in holds if "task" in each.content][:_MOST_TASKS]
    readable = {e.id for e in listed if pulse.is_trusted(e) and is_readable(e.content["task"])}
    for one, other in combinations(listed, 2):
        if _are_rivals(one, other):
            texts = one.content["task"], other.content["task"]
            model = context.meaning.model() if {one.id, other.id} <= readable else None
            if tasks.alike(*texts, model.similarity(*texts) if model else None):
                yield one, other
