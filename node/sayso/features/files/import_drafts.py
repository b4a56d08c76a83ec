"""Checks every row of an import and makes a draft of it, before anything is signed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sayso.common import times
from sayso.common.text_files import note
from sayso.core.context import Context
from sayso.core.drafts import DEFAULT_CONFIDENCE, Draft, make_draft, make_statement
from sayso.features.files.importers.rows import ImportedFile, ImportedRow, first_of, import_error
from sayso.rules.claims import Observation, Statement
from sayso.rules.fold import Key
from sayso_router.errors import SaysoError
from sayso_router.wire import names

METHOD = "imported"


class Wanted(NamedTuple):
    """A claim that the import is to end with, and the names of the files that give it."""

    place: str
    draft: Draft
    derived: bool
    files: list[str]

    def differs_from(self, details: Mapping[str, object]) -> bool:
        """A derived row's source is not compared, since it changes whenever a line moves."""
        compared = ("method", "confidence") if self.derived else ("method", "confidence", "source")
        return any(self.draft.content.get(name) != details.get(name) for name in compared)

    def is_told_by(self, seen: Observation) -> bool:
        return not self.differs_from(seen._asdict())


# By actor and key, and then by statement. That of a derived row is given without its start: the
# same text with a later date is no new claim.
WantedByKey = dict[tuple[str, Key], dict[Statement, Wanted]]


def draft_rows(
    context: Context, files: Sequence[ImportedFile], area: str, allow_secret: bool
) -> WantedByKey:
    with context.projection.reading():
        accumulates = context.projection.config.local().accumulates
        merged = context.projection.merges.current()
    now = context.router.now()
    groups: WantedByKey = {}
    repeats = []
    for file, row in ((each, row) for each in files for row in each.rows):
        try:
            draft = _draft(row, row.also or accumulates(row.predicate), now, allow_secret)
            actor = names.require("actor", row.actor or context.actor)
            key = Key(context.area(row.area or area), row.subject, row.predicate)
        except SaysoError as error:
            raise import_error(row.place, error, error.code) from None
        key = key._replace(subject=merged.merged_by_operator(key)[0])
        group, stated = groups.setdefault((actor, key), {}), draft.statement
        identity = stated._replace(start=None) if row.derived else stated
        first = group.setdefault(identity, Wanted(row.place, draft, row.derived, []))
        if file.name not in first.files[-1:]:
            first.files.append(file.name)
        if (stated.start or 0) > (first.draft.statement.start or 0):
            group[identity] = first._replace(place=row.place, draft=draft)
        elif first.draft is not draft and first.differs_from(draft.content):
            repeats.append(row.place)
    if repeats:
        cause = "it repeats an earlier row with another method, source or confidence"
        note(f"{first_of(repeats)}: left out, as {cause}")
    return groups


def _draft(row: ImportedRow, many: bool, now: int, allow_secret: bool) -> Draft:
    moments = (row.valid_from, row.valid_until, row.written)
    start, end, written = (times.instant(each) if each else None for each in moments)
    # A date of writing must not hide the claim, as it would if its producer's clock were ahead.
    if written is not None and written <= now and (end is None or written < end):
        start = written
    stated = make_statement(row.subject, row.predicate, row.value, many=many, start=start, end=end)
    confidence = DEFAULT_CONFIDENCE if row.confidence is None else row.confidence
    method = row.method or METHOD
    return make_draft(stated, method, row.source, confidence, allow_secret=allow_secret)
