"""Checks every row of an import and makes a draft of it, before anything is signed."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sayso.common import times
from sayso.common.credentials import refuse_credentials
from sayso.core.claim_writer import with_size_remedy
from sayso.core.context import Context
from sayso.core.drafts import DEFAULT_CONFIDENCE, Draft, make_draft, make_statement
from sayso.features.files.importers.rows import ImportedFile, ImportedRow, Places, import_error
from sayso.features.files.store import Staging
from sayso.rules.claims import Observation, Statement
from sayso.rules.fold import Key
from sayso_router.errors import Refusal, SaysoError
from sayso_router.wire import cbor, emission, names
from sayso_router.wire.bodies import Content

METHOD = "imported"
# Content of up to this size leaves room for any envelope, with as many withdrawals as one can name.
_SURELY_FITS = 54_000
_ID_BYTES = 34


class StagedRow(NamedTuple):
    """A checked row. `room` is how many withdrawals its proposal has room for, if not for all."""

    place: str
    file: str
    actor: str
    key: Key
    content: Content
    derived: bool
    is_bare_one: bool
    room: int | None


class Wanted(NamedTuple):
    """A claim that the import is to end with, and the names of the files that give it."""

    place: str
    draft: Draft
    derived: bool
    room: int | None
    files: list[str]

    def differs_from(self, details: Mapping[str, object]) -> bool:
        """A derived row's source is not compared, since it changes whenever a line moves."""
        compared = ("method", "confidence") if self.derived else ("method", "confidence", "source")
        return any(self.draft.content.get(name) != details.get(name) for name in compared)

    def is_told_by(self, seen: Observation) -> bool:
        return not self.differs_from(seen._asdict())


class Batch(NamedTuple):
    """One actor's rows on one key that bear on each other. `rows` counts them, repeats included.

    A derived row's statement is given without its start: the same text with a later date is no new
    claim.
    """

    actor: str
    key: Key
    wanted: dict[Statement, Wanted]
    rows: int


def stage_rows(
    context: Context, staged: Staging, files: Iterable[ImportedFile], area: str, allow_secret: bool
) -> ImportedFile:
    """Returns the last file. Only a folder has more than one."""
    with context.projection.reading():
        accumulates = context.projection.config.local().accumulates
        merged = context.projection.merges.current()
    now, file = context.router.now(), ImportedFile("")
    for file in files:
        staged.add_text(file.name, file.markdown)
        for row in file.rows:
            try:
                if row.actor or row.area:
                    refuse_credentials([row.actor, row.area], unless=allow_secret)
                draft = _draft(row, row.also or accumulates(row.predicate), now, allow_secret)
                actor = names.require("actor", row.actor or context.actor)
                key = Key(context.area(row.area or area), row.subject, row.predicate)
                room = _room(context, draft.content, actor, key.area)
            except SaysoError as error:
                raise import_error(row.place, error, error.code) from None
            key, stated = key._replace(subject=merged.merged_by_operator(key)[0]), draft.statement
            origin = (file.name, None) if row.derived else (None, draft.content.get("source"))
            details = draft.content, row.derived, row.is_bare_one, room
            staged.add(
                StagedRow(row.place, file.name, actor, key, *details),
                (actor, *key),
                stated.value if stated.many else None,
                (*stated[:3], *origin),
            )
    staged.sort()
    return file


def read_batch(rows: Iterable[StagedRow], bare_one: int, repeats: Places) -> Batch:
    """Adds to `repeats` the rows that repeat an earlier one with other details."""
    wanted, count = dict[Statement, Wanted](), 0
    for row in rows:
        count += 1
        content = {**row.content, "confidence": bare_one} if row.is_bare_one else row.content
        stated = Statement.read(content["statement"])
        this = Wanted(row.place, Draft(stated, content), row.derived, row.room, [])
        identity = stated._replace(start=None) if row.derived else stated
        first = wanted.setdefault(identity, this)
        if row.file not in first.files[-1:]:
            first.files.append(row.file)
        if (stated.start or 0) > (first.draft.statement.start or 0):
            wanted[identity] = this._replace(files=first.files)
        elif first.differs_from(content):
            repeats.add(row.place)
    return Batch(row.actor, row.key, wanted, count)


def _room(context: Context, content: Content, actor: str, area: str) -> int | None:
    """Refuses a claim that is too large, which would otherwise come to light only in signing."""
    if len(cbor.encode(content)) <= _SURELY_FITS:
        return None
    proposal = {"statement": content["statement"], "evidence": [bytes(32).hex()]}
    heading = emission.Heading("observation", actor, context.session, area)
    try:
        context.router.size_of(heading, content)
        size = context.router.size_of(heading._replace(kind="proposal"), proposal)
    except Refusal as refusal:
        raise with_size_remedy(refusal) from None
    # The list of withdrawals has a name and a length, which take less room than one more id.
    return (emission.MAX_BYTES - size) // _ID_BYTES - 1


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
