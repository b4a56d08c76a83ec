"""Claims from a file, all or none."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from sayso.common import times
from sayso.core.arguments import StrPath
from sayso.core.claim_writer import emit, emit_claim, from_other_sessions, own_claims
from sayso.core.context import Context
from sayso.core.drafts import DEFAULT_CONFIDENCE, Draft, make_draft, make_statement
from sayso.core.extensions import extensions
from sayso.features.files.importers.formats import read_rows
from sayso.features.files.importers.rows import Row, fault
from sayso.features.files.results import Imported
from sayso.projection.follower import Progress
from sayso.rules.claims import Proposal, Statement, displaces, remainder
from sayso.rules.fold import Key
from sayso_router.errors import SaysoError
from sayso_router.wire import names

# Each distinct statement of one actor on one key, with the place where it was found.
_Drafts = dict[Statement, tuple[str, Draft]]


def import_file(
    context: Context,
    file: StrPath,
    area: str | None,
    overrule: bool,
    allow_secret: bool,
    progress: Progress,
) -> Imported:
    area = context.area(area)
    with context.projection.reading():
        accumulates = context.projection.config.local().accumulates
        merged = context.projection.merges.current()
    groups: dict[tuple[str, Key], _Drafts] = {}
    rows = 0
    for row in read_rows(Path(file)):
        rows += 1
        try:
            drafted = _draft(row, row.also or accumulates(row.predicate), allow_secret)
            actor = names.require("actor", row.actor or context.actor)
            key = (context.area(row.area or area), row.subject, row.predicate)
        except SaysoError as error:
            raise fault(row.place, error, error.code) from None
        key = (key[0], merged.merged_by_operator(key)[0], key[2])
        groups.setdefault((actor, key), {}).setdefault(drafted.statement, (row.place, drafted))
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
    area, now = key[0], context.router.now()
    earlier = own_claims(context, *key)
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
        # Deleting one of two rival rows settles the matter, though it leaves no fresh row.
        rivals = chain(fresh_singles if old.many else singles, fresh_by_value.get(old.value, ()))
        if (rest := _left_of(proposal, rivals, now)) is old:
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
            raise fault(place, error, error.code) from None
        withdraws = []
    if withdraws:
        emit(context, "retraction", area, {}, withdraws)
    for rest in remainders:
        emit_claim(context, make_draft(rest, allow_secret=True), area)
    counts["imported"] += len(fresh)


def _left_of(earlier: Proposal, rivals: Iterable[Statement], now: int) -> Statement | None:
    """What would be left of an earlier statement if each rival were claimed in turn."""
    for rival in rivals:
        if displaces(rival, earlier, now):
            if (rest := remainder(rival, earlier, now)) is None:
                return None
            earlier = earlier._replace(statement=rest)
    return earlier.statement


def _draft(row: Row, many: bool, allow_secret: bool) -> Draft:
    stated = make_statement(
        row.subject,
        row.predicate,
        row.value,
        many=many,
        start=times.instant(row.valid_from) if row.valid_from else None,
        end=times.instant(row.valid_until) if row.valid_until else None,
    )
    confidence = DEFAULT_CONFIDENCE if row.confidence is None else row.confidence
    return make_draft(
        stated, row.method or "imported", row.source, confidence, allow_secret=allow_secret
    )
