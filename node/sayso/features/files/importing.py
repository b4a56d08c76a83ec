"""Imports a file or a folder: checks every row, and then claims them in short transactions."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

from sayso.common.quoting import plural
from sayso.common.text_files import note
from sayso.core.context import Context
from sayso.core.extensions import extensions
from sayso.features.files.holdings import Holdings, Target
from sayso.features.files.import_drafts import read_batch, stage_rows
from sayso.features.files.import_log import ImportLog
from sayso.features.files.import_writer import ImportWriter
from sayso.features.files.importers.formats import read_files
from sayso.features.files.importers.rows import ImportedFile, Places, import_error
from sayso.features.files.results import Imported
from sayso.features.files.store import Staging, staging
from sayso.features.files.unlogged import Adopted, find_unlogged
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress

# Each claim has two halves, and one retraction names up to 256.
_RETRACTED_AT_ONCE = 128
_Member = TypeVar("_Member")


def import_path(
    context: Context,
    path: Path,
    area: str | None,
    progress: Progress,
    *,
    sync: bool,
    overrule: bool,
    allow_secret: bool,
) -> Imported:
    log = ImportLog(context.router)
    target = _target(context, log, path, area, sync)
    with staging() as staged:
        file = _check(context, staged, path, target, sync, allow_secret)
        holdings = Holdings(log, staged, target, sync=sync)
        writer = ImportWriter(context, holdings, sync=sync, overrule=overrule)
        with context.projection.reading():
            adopted, writer.unsure = find_unlogged(context, holdings, staged, file.name)
        repeats, staying = Places(), set[bytes]()

        def work() -> Iterator[None]:
            yield from _adopt(context, writer, holdings, adopted, sync and not file.partial)
            done, last_key = 0, None
            for rows in staged.batches():
                batch = read_batch(rows, file.bare_one, repeats)
                # Rivals on one key stay in one step, as each step would fold them all again.
                if batch.key != last_key or all(each.many for each in batch.wanted):
                    yield
                writer.claim(batch)
                progress(done := done + batch.rows, staged.count)
                last_key = batch.key
            yield
            # What a page of an export lacks may only have moved to another page.
            if sync and not file.partial:
                yield from _drop_unseen(writer, holdings, staged, staying)

        _write_in_steps(context, writer, log, work())
    if repeats:
        cause = "it repeats an earlier row with another method, source or confidence"
        note(f"{repeats}: left out, as {cause}")
    if writer.passed_over:
        details = "it is claimed already with another method, source or confidence"
        remedy = "" if sync else "; --sync updates what this file claimed"
        note(f"{writer.passed_over}: left out, as {details}{remedy}")
    if sync:
        _note_what_stays(path, file.partial, len(staying), len(writer.unsure))
    return _result(writer, staged.count, file.partial)


def _check(
    context: Context, staged: Staging, path: Path, target: Target, sync: bool, allow_secret: bool
) -> ImportedFile:
    folder = target.path if target.is_folder else target.path.parent
    above = folder.relative_to(target.root)
    # The error is raised after the block, by when the memory is free again.
    with suppress(MemoryError):
        return stage_rows(
            context, staged, read_files(path, above, emptied=sync), target.area, allow_secret
        )
    cause = "there is too little memory for one of its notes, lines or JSON objects: split that"
    raise import_error(str(path), cause, "too-large")


def _write_in_steps(
    context: Context, writer: ImportWriter, log: ImportLog, work: Iterator[None]
) -> None:
    """`work` yields wherever a transaction may end."""
    has_more, has_written = True, False
    try:
        while has_more:
            if has_written:
                context.router.db.let_others_write()
            with context.projection.writing():
                for extension in extensions():
                    extension.before_claim(context)
                writer.start_step()
                has_more = any(writer.is_step_full for _ in work)
                log.save()
            has_written = True
    except SaysoError as error:
        if not has_written:
            raise
        rest = "Part of the import was written; the same command will finish it"
        raise type(error)(error.code, f"{error.text}. {rest}") from error


def _adopt(
    context: Context, writer: ImportWriter, holdings: Holdings, adopted: list[Adopted], sync: bool
) -> Iterator[None]:
    """Recut notes are retracted at once, since a later run could not tell that they were recut."""
    for some in _groups(adopted):
        for each in some:
            writer.adopt(each.file, each.proposal)
        recut = (each.proposal for each in some if each.is_recut)
        writer.retract(filter(holdings.is_only_ours, recut), "retracted" if sync else "replaced")
        context.projection.catch_up()
        yield


def _drop_unseen(
    writer: ImportWriter, holdings: Holdings, staged: Staging, staying: set[bytes]
) -> Iterator[None]:
    """Adds to `staying` the claims that the caller may not retract."""
    for some in _groups(staged.unseen()):
        gone = [claim for claim, files in some if holdings.is_left_by_all(claim, files)]
        staying |= writer.retract(gone, "retracted")
        for claim, files in some:
            if claim not in staying:
                writer.let_go(claim, files)
        yield


def _groups(members: Iterable[_Member]) -> Iterator[list[_Member]]:
    rest = iter(members)
    return iter(lambda: list(islice(rest, _RETRACTED_AT_ONCE)), [])


def _target(context: Context, log: ImportLog, path: Path, given: str | None, sync: bool) -> Target:
    """A sync keeps the earlier import's area, and its names if it was of a folder further up."""
    is_folder, area = path.is_dir(), context.area(given)
    if sync and path.exists() and not (is_folder or path.is_file()):
        raise SaysoError("bad-file", f"{path} is a stream, so it has no earlier import to sync")
    real = Path(os.path.realpath(path))
    # A link to a note, when it was found in a folder, was logged under its own name.
    link = Path(os.path.realpath(path.parent), path.name)
    real = link if path.is_symlink() and not is_folder and log.earlier(link) else real
    folder = real if is_folder else real.parent
    earlier = log.earlier(real) if sync else []
    areas = sorted({each.area for each in earlier})
    if given is None and areas and area not in areas:
        if len(areas) > 1:
            cause = f"{path} was imported into {' and '.join(areas)}"
            raise SaysoError("bad-area", f"{cause}: say which to sync with --area")
        area = areas[0]
    depth = min((each.root_depth for each in earlier if each.area == area), default=None)
    return Target(real, is_folder, Path(*folder.parts[:depth]), area, context.actor)


def _note_what_stays(path: Path, partial: bool, staying: int, unsure: int) -> None:
    if partial:
        note(f"{path}: retracted nothing, since a page does not show what was deleted")
    if staying:
        left = f"left {plural(staying, 'claim')} that another actor imported"
        note(f"{path}: {left}; only that actor or the operator can sync them away")
    if unsure:
        left = f"left {plural(unsure, 'claim')} that Sayso 1.0 imported, perhaps from another file"
        note(f"{path}: {left}; `sayso retract` withdraws any that are out of date")


def _result(writer: ImportWriter, rows: int, partial: bool) -> Imported:
    counts = writer.counts
    return Imported(
        imported=counts["imported"],
        unchanged=rows - counts["imported"],
        replaced=counts["replaced"],
        disagreeing=counts["disagreeing"],
        retracted=counts["retracted"],
        partial=partial,
    )
