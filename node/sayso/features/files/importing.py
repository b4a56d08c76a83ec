"""Imports a file: checks every row, and then claims them all in one transaction."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from sayso.common import times
from sayso.core.claim_writer import emit, emit_claim, from_other_sessions, own_claims
from sayso.core.context import Context
from sayso.core.drafts import DEFAULT_CONFIDENCE, Draft, make_draft, make_statement
from sayso.core.extensions import extensions
from sayso.features.files.importers.formats import read_rows
from sayso.features.files.importers.rows import ImportedRow, import_error
from sayso.features.files.results import Imported
from sayso.rules.claims import Proposal, Statement, displaces, remainder
from sayso.rules.fold import Key
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress
from sayso_router.wire import names

# Each distinct statement of one actor on one key, with the place where it was found.
_Drafts = dict[Statement, tuple[str, Draft]]
_ByActorAndKey = dict[tuple[str, Key], _Drafts]


def read_drafts(
    context: Context, path: Path, area: str, allow_secret: bool
) -> tuple[_ByActorAndKey, int]:
    """Returns the checked claims, and how many rows the file has."""
    with context.projection.reading():
        accumulates = context.projection.config.local().accumulates
        merged = context.projection.merges.current()
    groups: _ByActorAndKey = {}
    rows = 0
    for row in read_rows(path):
        rows += 1
        try:
            drafted = _draft(row, row.also or accumulates(row.predicate), allow_secret)
            actor = names.require("actor", row.actor or context.actor)
            key = Key(context.area(row.area or area), row.subject, row.predicate)
        except SaysoError as error:
            raise import_error(row.place, error, error.code) from None
        key = key._replace(subject=merged.merged_by_operator(key)[0])
        groups.setdefault((actor, key), {}).setdefault(drafted.statement, (row.place, drafted))
    return groups, rows


def claim_drafts(
    context: Context, groups: _ByActorAndKey, rows: int, overrule: bool, progress: Progress
) -> Imported:
    counts: Counter[str] = Counter()
    with context.projection.writing():
        for extension in extensions():
            extension.before_claim(context)
        for done, ((actor, key), drafts) in enumerate(groups.items(), 1):
            _claim_rows(context.acting_as(actor, context.session), key, drafts, overrule, counts)
            progress(done, len(groups))
    return Imported(
        imported=counts["imported"],
        unchanged=rows - counts["imported"],
        replaced=counts["replaced"],
        disagreeing=counts["disagreeing"],
    )


def _claim_rows(
    context: Context, key: Key, drafts: _Drafts, overrule: bool, counts: Counter[str]
) -> None:
    area, now = key.area, context.router.now()
    earlier = own_claims(context, key)
    claimed = {proposal.statement for proposal, _ in earlier}
    fresh = [stated for stated in drafts if stated not in claimed]
    fresh_by_value = {stated.value: [stated] for stated in fresh if stated.many}
    singles = [stated for stated in drafts if not stated.many]
    fresh_singles = [stated for stated in fresh if not stated.many]
    withdraws: list[bytes] = []
    remainders = []
    for proposal, ids in earlier:
        old = proposal.statement
        if old in drafts:
            continue
        # If a file had two rival rows and one was deleted, the other replaces it, though not new.
        rivals = chain(fresh_singles if old.many else singles, fresh_by_value.get(old.value, ()))
        if (rest := _remainder_after(proposal, rivals, now)) is old:
            continue
        if overrule or not from_other_sessions(context, [proposal.id]):
            withdraws += ids
            remainders += [rest] if rest else []
            counts["replaced"] += 1
        elif all(stated.value != old.value for stated in drafts):
            counts["disagreeing"] += 1
    for stated in fresh:
        place, drafted = drafts[stated]
        try:
            emit_claim(context, drafted, area, withdraws)
        except SaysoError as error:
            raise import_error(place, error, error.code) from None
        withdraws = []
    if withdraws:
        emit(context, "retraction", area, {}, withdraws)
    for rest in remainders:
        emit_claim(context, make_draft(rest, allow_secret=True), area)
    counts["imported"] += len(fresh)


def _remainder_after(earlier: Proposal, rivals: Iterable[Statement], now: int) -> Statement | None:
    """What would be left of an earlier statement if each rival were claimed in turn."""
    for rival in rivals:
        if displaces(rival, earlier, now):
            if (rest := remainder(rival, earlier, now)) is None:
                return None
            earlier = earlier._replace(statement=rest)
    return earlier.statement


def _draft(row: ImportedRow, many: bool, allow_secret: bool) -> Draft:
    start, end = (times.instant(t) if t else None for t in (row.valid_from, row.valid_until))
    stated = make_statement(row.subject, row.predicate, row.value, many=many, start=start, end=end)
    confidence = DEFAULT_CONFIDENCE if row.confidence is None else row.confidence
    method = row.method or "imported"
    return make_draft(stated, method, row.source, confidence, allow_secret=allow_secret)
