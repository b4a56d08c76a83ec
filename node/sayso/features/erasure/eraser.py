"""Erases rows, and makes sure that no copy of their text stays in the node's folder."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from sayso.common.quoting import plural
from sayso.core.claim_writer import require_own
from sayso.core.context import Context
from sayso.core.to_results import log_entry
from sayso.features.erasure import finding
from sayso.features.erasure.redact_config import config_mentioning, redact_config
from sayso.features.erasure.results import Erased
from sayso.projection.config import DECISIONS_AREA
from sayso.projection.contents import open_entry
from sayso.rules.claims import Adjudication, Author
from sayso_router import scrubber
from sayso_router.errors import SaysoError, StoreError
from sayso_router.progress import Progress, quiet
from sayso_router.store.journal import Entry
from sayso_router.wire import names

# Anything shorter is more likely a typing mistake than a secret, and would match far too much.
_MIN_MATCH = 4
_PREVIEWED = 20
_CLAIMS_PER_STEP = 64
# Clearing the files is work in proportion to the store. After erasing one claim, only so many steps
# of it are taken at once, which is all of it up to about 100,000 beliefs.
_CLEARING_STEPS = 128


def erase_one(context: Context, prefix: str, local: bool, dry_run: bool) -> Erased:
    with context.reading():
        entry = context.names.emission(prefix)
        if not finding.is_erasable(entry):
            cause = f"an emission of kind {entry.kind} holds no text to erase"
            raise SaysoError("not-erasable", cause)
        if not local:
            require_own(context, Author(entry.node, entry.actor), "erase")
        [entries] = finding.with_other_halves(context, [entry])
        if dry_run:
            return _preview(context, [entries], local)
    with context.writing():
        asked = erase_entries(context, entries, local=local)
    return _finish(
        context, entries, asked, lambda old: _erase_copies(old, entries), _CLEARING_STEPS
    )


def preview_matching(context: Context, text: str, local: bool) -> Erased:
    _require_long_enough(text)
    with context.reading():
        settings = [[each] for each in config_mentioning(context, text)]
        return _preview(context, [*finding.holding(context, text), *settings], local)


def erase_matching(context: Context, text: str, local: bool, progress: Progress = quiet) -> Erased:
    _require_long_enough(text)
    with context.writing():
        entries = redact_config(context, text)
        asked = erase_entries(context, entries, local=local)
    try:
        if entries:  # Verdicts that name a renamed voice must have been replaced before they go.
            context.projection.finish_judging()
        with context.reading():
            left = finding.holding(context, text)
        total = len(left)
        # More peers have had the older rows. Those go last, so that a second try still names them.
        while left:
            step = [entry for together in left[-_CLAIMS_PER_STEP:] for entry in together]
            del left[-_CLAIMS_PER_STEP:]
            with context.writing():
                asked |= erase_entries(context, step, local=local)
            entries += step
            progress(total - len(left), total)
            context.router.db.let_others_write()
    except StoreError as error:
        if not entries:
            raise
        peers = ", ".join(_peers_that_had(context, entries)) or "no known peer"
        done = f"erased {plural(len(entries), 'emission')} (already had by {peers}), but not all"
        raise StoreError(error.code, f"{done}, as {error.text}") from error
    return _finish(
        context, entries, asked, lambda old: erase_matching(old, text, local=True).scrubbed
    )


def erase_entries(context: Context, entries: Sequence[Entry], *, local: bool) -> set[bytes]:
    """Returns the ids that other nodes are asked to erase too."""
    router = context.router
    shared: dict[str, list[bytes]] = {}
    for entry in entries:
        if entry.wire_area and not local and _is_own_and_shared(context, entry):
            shared.setdefault(entry.wire_area, []).append(entry.id)
        elif entry.kind == "adjudication" and entry.area == DECISIONS_AREA and entry.body:
            _keep_decisions(context, entry)
    for area, ids in shared.items():
        router.erase(ids, area, context.actor, context.session)
    asked = {each for ids in shared.values() for each in ids}
    rest = [entry.id for entry in entries if entry.id not in asked]
    router.erasures.erase_here(rest, router.now())
    router.mailboxes.erase(rest)
    for each in rest:
        router.custody.release(each)
    scrubber.request(router)
    return asked


def clear_files(context: Context, steps: float = math.inf) -> bool:
    """False if some is left for later. It never fails, since the text is erased either way."""
    is_tidy = False
    with suppress(StoreError):
        is_tidy = context.projection.tidy(steps=steps)
    return scrubber.scrub(context.router, steps=steps) and is_tidy


def _require_long_enough(text: str) -> None:
    if len(text) < _MIN_MATCH:
        raise SaysoError("bad-text", f"give at least {_MIN_MATCH} characters to look for")


def _is_own_and_shared(context: Context, entry: Entry) -> bool:
    return entry.node == context.router.node and not names.is_local(entry.area or "")


def _preview(context: Context, found: Sequence[finding.Together], local: bool) -> Erased:
    entries = [entry for together in found for entry in together]
    asked = {e.id for e in entries if e.area and not local and _is_own_and_shared(context, e)}
    latest = (together[-1] for together in reversed(found[-_PREVIEWED:]))
    return replace(
        _report(context, entries, asked),
        dry_run=True,
        found=[log_entry(context, each) for each in latest],
        total_found=len(found),
    )


def _erase_copies(context: Context, entries: Sequence[Entry]) -> bool:
    with context.writing():
        copies = context.router.journal.entries_for([each.id for each in entries])
        erase_entries(context, copies, local=True)
    return clear_files(context)


def _finish(
    context: Context,
    entries: Sequence[Entry],
    asked: set[bytes],
    repeat: Callable[[Context], bool],
    steps: float = math.inf,
) -> Erased:
    """Clears the files. `repeat` erases in a replaced store."""
    report, scrubbed, unopened = _report(context, entries, asked), clear_files(context, steps), []
    # `restore --force` leaves the store that it replaced in the folder, text and all.
    for home in context.home.replaced():
        try:
            with closing(Context(context.caller._replace(home=home.path, database=None))) as old:
                scrubbed &= repeat(old)
        except StoreError:
            unopened.append(home.path.name)
    return replace(report, scrubbed=scrubbed and not unopened, unopened=unopened)


def _report(context: Context, entries: Sequence[Entry], asked: set[bytes]) -> Erased:
    """What goes, and who may have a copy."""
    packed = context.router.settings.get("packed", 0)
    return Erased(
        erased=sorted(each.hex() for each in asked),
        erased_here=sorted(each.id.hex() for each in entries if each.id not in asked),
        peers=_peers_that_had(context, entries),
        packed=any(pos <= packed for pos in _oldest_by_area(entries).values()),
        scrubbed=False,
        unopened=[],
        database=context.database,
    )


def _peers_that_had(context: Context, entries: Sequence[Entry]) -> list[str]:
    oldest = _oldest_by_area(entries)
    peers = {each.via for each in entries if each.via and each.area} | {
        peer
        for peer, read, position in context.router.links.acknowledged_positions()
        if any(pos <= position and names.carries(read, area) for area, pos in oldest.items())
    }
    router = context.router
    # A group's hub cannot read what it had, but has passed it on to the members.
    for area in {each.group_area for each in entries if each.group_area} if peers else ():
        if following := router.groups.table.following(area):
            members = router.groups.records.roster(area, following.keeper).members
            peers |= set(map(bytes.fromhex, members)) - {router.node}
    return sorted(map(context.names.name, peers))


def _oldest_by_area(entries: Sequence[Entry]) -> dict[str, int]:
    """The first position in each area that can be shared."""
    newest_first = sorted(entries, reverse=True)
    return {a: e.pos for e in newest_first if (a := e.wire_area) and not names.is_local(a)}


def _keep_decisions(context: Context, entry: Entry) -> None:
    """Erasing the reason for a verdict must not undo the verdict."""
    config = context.projection.config
    in_force = {
        proposal: verdict.public()
        for proposal, verdict in Adjudication.read(open_entry(entry).content).verdicts.items()
        if (held := config.decisions.holding(proposal)) and held.id == entry.id
    }
    config.write_decisions(context.caller, in_force)
