"""Beliefs to a file."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Literal

from sayso.common import times
from sayso.core.arguments import StrPath
from sayso.core.context import Context
from sayso.features.files.exporters import json_lines, markdown, tables
from sayso.features.files.exporters.rows import Row
from sayso.features.files.results import Exported
from sayso.projection.follower import Progress
from sayso.rules.claims import Observation
from sayso.rules.fold import Backing, Folded, Key, Tally
from sayso_router import files
from sayso_router.errors import SaysoError
from sayso_router.wire import names

_WRITERS = {"jsonl": json_lines.write, "csv": tables.write, "markdown": markdown.write}
_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    ".csv": "csv",
}


def export(
    context: Context,
    file: StrPath,
    format: Literal["jsonl", "csv", "markdown"] | None,
    area: str | None,
    subject: str | None,
    progress: Progress,
) -> Exported:
    path = Path(file)
    context.home.refuse_own_file(path)
    chosen = format or _BY_SUFFIX.get(path.suffix.lower())
    if chosen not in _WRITERS:
        raise SaysoError(
            "bad-format",
            f"cannot tell how to write {path}: end its name in .jsonl, .csv or .md,"
            " or give --format",
        )
    pattern = names.require("pattern", area) if area else None
    projection = context.projection
    with files.replacing(path) as draft, projection.reading():
        held = projection.beliefs.page(subject=subject, pattern=pattern)
        pending = projection.verdicts.count_deferred(pattern)
        with draft.open("w", encoding="utf-8", newline="") as opened:
            _WRITERS[chosen](_export_rows(context, held, progress), opened)
    return Exported(
        file=str(path),
        format=chosen,
        exported=len(held),
        contested=sum(folded.winner is None for _, folded in held),
        pending=pending,
    )


def _export_rows(
    context: Context, held: Sequence[tuple[Key, Folded]], progress: Progress
) -> Iterator[Row]:
    done = 0
    for key, alike in groupby(held, itemgetter(0)):
        longest = _longest_backings(context, key)
        for _, folded in alike:
            for side in [folded.winner] if folded.winner else folded.dissent:
                yield _export_row(context, key, folded, side, longest[side.value])
            progress(done := done + 1, len(held))


def _longest_backings(context: Context, key: Key) -> dict[str, Backing]:
    """For each value, the support that goes on holding longest."""
    area, subject, predicate = key
    projection, now = context.projection, context.router.now()
    found = projection.beliefs.backings(projection.keys_behind(subject, predicate)[area])
    ranked = sorted(
        (each for backings in found.values() for each in backings),
        key=lambda each: (each.holds(now), each.end is None, each.end or 0, each.time),
    )
    return {each.value: each for each in ranked}


def _export_row(context: Context, key: Key, folded: Folded, side: Tally, backing: Backing) -> Row:
    area, subject, predicate = key
    [record] = context.projection.index.by_position([backing.source])
    seen = record.claim if isinstance(record.claim, Observation) else None
    return Row(
        subject=subject,
        predicate=predicate,
        value=json.loads(side.value),
        area=area,
        status=folded.status,
        also=folded.many,
        valid_from=None if backing.start is None else _stamp(backing.start),
        valid_until=None if backing.end is None else _stamp(backing.end),
        method=seen.method if seen else None,
        source=seen.source if seen else None,
        confidence=seen.confidence if seen else None,
        weight=side.weight,
        voices=[context.names.voice(each) for each in side.voices],
        dissent=[json.loads(each.value) for each in folded.dissent if each is not side],
        time=_stamp(side.time),
    )


def _stamp(milliseconds: int) -> str:
    return times.stamp(times.moment(milliseconds))
