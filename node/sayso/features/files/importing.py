"""Imports a file or a folder: checks every row, and then claims them all in one transaction."""

import os
from collections.abc import Sequence
from pathlib import Path

from sayso.common.quoting import plural
from sayso.common.text_files import note
from sayso.core.context import Context
from sayso.core.extensions import extensions
from sayso.features.files.holdings import Holdings, Target
from sayso.features.files.import_drafts import WantedByKey, draft_rows
from sayso.features.files.import_log import ImportLog
from sayso.features.files.import_writer import Earlier, ImportWriter, earlier_claims
from sayso.features.files.importers.formats import read_files
from sayso.features.files.importers.rows import ImportedFile, first_of
from sayso.features.files.results import Imported
from sayso.features.files.unlogged import adopt_unlogged
from sayso.rules.fold import Key
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress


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
    folder = target.path if target.is_folder else target.path.parent
    files = read_files(path, folder.relative_to(target.root), emptied=sync)
    wanted = draft_rows(context, files, target.area, allow_secret)
    partial = any(each.partial for each in files)
    with context.projection.writing():
        for extension in extensions():
            extension.before_claim(context)
        holdings = Holdings(log, target)
        writer = ImportWriter(context, holdings, sync=sync, overrule=overrule)
        earlier = _earlier_claims(context, holdings, wanted, sync)
        unlogged = (
            claim.seen
            for claims in earlier.values()
            for claim in claims
            if claim.seen and not holdings.is_logged(claim.proposal.id)
        )
        adopted = adopt_unlogged(context, holdings, files, wanted, unlogged)
        for done, ((actor, key), rows) in enumerate(wanted.items(), 1):
            writer.claim(actor, key, rows, earlier.get((actor, key), ()))
            progress(done, len(wanted))
        # What a page of an export lacks may only have moved to another page.
        if sync and not partial:
            staying = writer.retract(holdings.dropped(), "retracted")
        else:
            writer.retract(filter(holdings.is_only_ours, adopted.recut), "replaced")
            staying = None
        holdings.save(staying, writer.withdrawn)
    if writer.passed_over:
        details = "it is claimed already with another method, source or confidence"
        remedy = "" if sync else "; --sync updates what this file claimed"
        note(f"{first_of(writer.passed_over)}: left out, as {details}{remedy}")
    if sync:
        unsure = adopted.unsure - writer.withdrawn
        _note_what_stays(path, partial, len(staying or ()), len(unsure))
    return _result(writer, files, partial)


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


def _earlier_claims(
    context: Context, holdings: Holdings, wanted: WantedByKey, sync: bool
) -> dict[tuple[str, Key], list[Earlier]]:
    """For a sync, what another actor imported from the same files is claimed already too."""
    others = sorted({*holdings.importers.values()} - {context.actor}) if sync else []
    found = {}
    for actor, key in wanted:
        claims = earlier_claims(context, actor, key)
        for other in others if actor == context.actor else ():
            theirs = earlier_claims(context, other, key)
            claims += [each for each in theirs if each.proposal.id in holdings.importers]
        if claims:
            found[actor, key] = claims
    return found


def _note_what_stays(path: Path, partial: bool, staying: int, unsure: int) -> None:
    if partial:
        note(f"{path}: retracted nothing, since a page does not show what was deleted")
    if staying:
        left = f"left {plural(staying, 'claim')} that another actor imported"
        note(f"{path}: {left}; only that actor or the operator can sync them away")
    if unsure:
        left = f"left {plural(unsure, 'claim')} that Sayso 1.0 imported, perhaps from another file"
        note(f"{path}: {left}; `sayso retract` withdraws any that are out of date")


def _result(writer: ImportWriter, files: Sequence[ImportedFile], partial: bool) -> Imported:
    counts = writer.counts
    return Imported(
        imported=counts["imported"],
        unchanged=sum(len(each.rows) for each in files) - counts["imported"],
        replaced=counts["replaced"],
        disagreeing=counts["disagreeing"],
        retracted=counts["retracted"],
        partial=partial,
    )
