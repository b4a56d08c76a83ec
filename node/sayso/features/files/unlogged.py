"""Works out which of the claims that Sayso 1.0 imported came from the files being imported now.

That version kept no log, and a source gives only a file's name, which another file may share.
But each of its imports is one unbroken run of rows in the journal. So a run counts as an import of
these files if most of what it claimed under their names is still in them. Exactly half will do if
the rest has been edited under the same headings.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from sayso.common import setup_block
from sayso.core.context import Context
from sayso.features.files.holdings import Holdings
from sayso.features.files.import_drafts import METHOD
from sayso.features.files.importers.folders import is_note
from sayso.features.files.store import Staging, own_proposals
from sayso.rules.claims import CLAIM_KINDS, Observation, Proposal
from sayso.rules.ontology import NOTE

_BATCH = 256
_NOTE_SOURCE = re.compile(r"(.+), line \d+")
# Unrelated files have these in common: `setup` writes the first, and Claude Code the second.
_BOILERPLATE = (setup_block.END, "This file provides guidance to Claude Code")


class Adopted(NamedTuple):
    """A claim of one of the files. A recut note is still in its file, but now as other notes."""

    file: str
    proposal: bytes
    is_recut: bool


class _Member(NamedTuple):
    """A live claim of a run. `file` is None if its source names no file, as for a table's row."""

    proposal: bytes
    file: str | None
    is_row: bool
    is_in_file: bool
    has_its_heading: bool
    is_boilerplate: bool


def find_unlogged(
    context: Context, holdings: Holdings, staged: Staging, name: str
) -> tuple[list[Adopted], set[bytes]]:
    """Also returns the claims that are not in the files, and may be from them or from others.

    `name` is the file's, unless a folder is being imported.
    """
    texts = _Texts(holdings, staged, name)
    runs, visited = list[list[_Member]](), set[int]()
    for seen in _unlogged_on_keys(context, holdings, staged):
        if seen.method == METHOD and seen.pos not in visited and texts.may_have_made(seen):
            positions = _run_around(context, seen.pos)
            visited.update(positions)
            claims = _live_claims(context, positions)
            members = (texts.member(*each) for each in claims if not holdings.is_logged(each[0]))
            runs.append([each for each in members if each])
    # If a name was imported twice, what the two files share was claimed by the first import only.
    # That one may then look like an import of the second file, so the rest of it is left alone.
    imports = Counter(name for run in runs for name in {each.file for each in run})
    adopted, unsure = [], set()
    for run in runs:
        telling = [each for each in run if not each.is_boilerplate]
        kept = sum(each.is_in_file for each in telling)
        is_edited = all(each.is_in_file or each.has_its_heading for each in telling)
        is_ours = kept > 0 and 2 * kept + is_edited > len(telling)
        # What is still in the file goes last, so that the rest of an interrupted run is ours too.
        for each in sorted(run, key=lambda each: each.is_in_file):
            if is_ours and (each.is_in_file or (each.file and imports[each.file] == 1)):
                is_recut = each.is_in_file and not each.is_row
                adopted.append(Adopted(each.file or name, each.proposal, is_recut))
            elif not each.is_row and (is_ours or each.file):
                unsure.add(each.proposal)
    return adopted, unsure


def _unlogged_on_keys(
    context: Context, holdings: Holdings, staged: Staging
) -> Iterator[Observation]:
    """Those of the claims on the rows' keys that no import is known to have made."""
    index = context.projection.index
    for row in staged.first_on_each_key():
        for each in filterfalse(holdings.is_logged, own_proposals(context, row.actor, row.key)):
            [record] = index.by_id([each])
            cited = record.claim.evidence if isinstance(record.claim, Proposal) else ()
            yield from (r.live for r in index.by_id(cited[:1]) if isinstance(r.live, Observation))


class _Texts:
    """Compares an earlier claim with what the files say now."""

    def __init__(self, holdings: Holdings, staged: Staging, name: str) -> None:
        self._target = holdings.target
        self._staged = staged
        self._name = name
        self._lines = lru_cache(maxsize=16)(self._read_lines)
        self._is_markdown = self._target.is_folder or is_note(name)

    def may_have_made(self, seen: Observation) -> bool:
        return self._file_of(seen) is not None or self._is_row(seen, None)

    def member(self, proposal: bytes, seen: Observation) -> _Member | None:
        file = self._file_of(seen)
        if file is None and self._is_markdown:
            return None
        is_row, value = self._is_row(seen, file), json.loads(seen.statement.value)
        text = value if file and seen.statement.predicate == NOTE and type(value) is str else ""
        is_in_file = is_row or bool(text and self._lines(file).issuperset(text.split("\n")))
        has_heading = not text.startswith("#") or text.partition("\n")[0] in self._lines(file)
        is_boilerplate = any(each in text for each in _BOILERPLATE)
        return _Member(proposal, file, is_row, is_in_file, has_heading, is_boilerplate)

    def _file_of(self, seen: Observation) -> str | None:
        source, target = seen.source or "", self._target
        if not target.is_folder:
            name = self._name
            return name if source == name or source.startswith(f"{name}, ") else None
        found = _NOTE_SOURCE.fullmatch(source)
        is_ours = found and is_note(found[1]) and target.path in target.path_of(found[1]).parents
        return found[1] if found and is_ours else None

    def _is_row(self, seen: Observation, file: str | None) -> bool:
        """A derived row is known by its file's name, and a table's by its own source, if any."""
        return self._staged.has_origin((*seen.statement[:3], file, None if file else seen.source))

    def _read_lines(self, file: str | None) -> set[str]:
        text = self._staged.text(file or "")
        return {"", *(line.rstrip() for line in text.split("\n"))}


def _run_around(context: Context, pos: int) -> range:
    """The rows of one transaction. The verdicts on its claims follow them, and so end the run."""
    ends = []
    for step in (-1, 1):
        at, read = pos, pos
        while at == read:
            read = at + step * _BATCH
            entries = context.router.journal.entries_at(range(at + step, read + step, step))
            inside = {e.pos for e in entries if e.here and e.kind in (*CLAIM_KINDS, "retraction")}
            while at + step in inside:
                at += step
        ends.append(at)
    return range(ends[0], ends[1] + 1)


def _live_claims(context: Context, positions: range) -> Iterator[tuple[bytes, Observation]]:
    """The id of each proposal, with its observation."""
    for start in positions[::_BATCH]:
        # One more is read at the front, as a proposal's observation is the row before it.
        page = range(max(start - 1, positions.start), min(start + _BATCH, positions.stop))
        live = {r.entry.id: r.live for r in context.projection.index.by_position(page)}
        for claim in live.values():
            seen = live.get(claim.evidence[0]) if isinstance(claim, Proposal) else None
            if claim and isinstance(seen, Observation) and seen.method == METHOD:
                yield claim.id, seen
