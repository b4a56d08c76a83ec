"""Exports beliefs: chooses the format, and makes a row for each value, or each rival value."""

import json
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

from sayso.common import times
from sayso.core.challenges import opponents_of
from sayso.core.context import Context
from sayso.features.files.exporters import ExportedRow, write_csv, write_json_lines, write_markdown
from sayso.rules.claims import Observation
from sayso.rules.fold import Backing, Folded, Key, Tally
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress

WRITERS = {"jsonl": write_json_lines, "csv": write_csv, "markdown": write_markdown}
_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    ".csv": "csv",
}
_BELIEFS_AT_ONCE = 64


def choose_format(path: Path, given: str | None) -> str:
    chosen = given or _BY_SUFFIX.get(path.suffix.lower())
    if chosen is None or chosen not in WRITERS:
        remedy = "end its name in .jsonl, .csv or .md, or give --format"
        raise SaysoError("bad-format", f"cannot tell how to write {path}: {remedy}")
    return chosen


def export_rows(
    context: Context, held: Iterator[tuple[Key, Folded]], total: int, progress: Progress
) -> Iterator[ExportedRow]:
    done = 0
    while some := list(islice(held, _BELIEFS_AT_ONCE)):
        opponents = opponents_of(context, some)
        for key, alike in groupby(some, itemgetter(0)):
            sides = [
                (f, side) for _, f in alike for side in ([f.winner] if f.winner else f.dissent)
            ]
            longest = _longest_backings(context, key, [side.value for _, side in sides])
            for folded, side in sides:
                row = _row(context, key, folded, side, longest[side.value])
                # The dissent from a note is the notes that it challenges or is challenged by.
                opposing = (o.held.folded.newest for o in opponents.get((key, side.value), ()))
                yield row._replace(dissent=[*row.dissent, *(json.loads(o.value) for o in opposing)])
        progress(done := done + len(some), total)


def _longest_backings(context: Context, key: Key, values: list[str]) -> dict[str, Backing]:
    """For each value, the support that goes on holding longest."""
    projection, now = context.projection, context.router.now()
    keys = projection.keys_behind(key.subject, key.predicate)[key.area]
    ranked = sorted(
        projection.folding.backings_of_values(keys, values),
        key=lambda each: (each.holds(now), each.end is None, each.end or 0, each.time),
    )
    return {each.value: each for each in ranked}


def _row(context: Context, key: Key, folded: Folded, side: Tally, backing: Backing) -> ExportedRow:
    area, subject, predicate = key
    [record] = context.projection.index.by_position([backing.pos])
    seen = record.claim if isinstance(record.claim, Observation) else None
    return ExportedRow(
        subject=subject,
        predicate=predicate,
        value=json.loads(side.value),
        area=area,
        status=folded.status,
        also=folded.many,
        valid_from=None if backing.start is None else times.stamp_at(backing.start),
        valid_until=None if backing.end is None else times.stamp_at(backing.end),
        method=seen.method if seen else None,
        source=seen.source if seen else None,
        confidence=seen.confidence if seen else None,
        weight=side.weight,
        voices=[context.names.voice(each) for each in side.voices],
        dissent=[json.loads(each.value) for each in folded.dissent if each is not side],
        time=times.stamp_at(side.time),
    )
