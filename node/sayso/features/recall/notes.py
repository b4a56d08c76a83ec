"""Writes a note, in place of another or against it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from sayso.common import times
from sayso.common.credentials import refuse_credentials
from sayso.common.quoting import short
from sayso.core.challenges import (
    open_challenges,
    proposals_of,
    with_opponents,
)
from sayso.core.claim_writer import both_halves, emit, emit_claim, make_claim, own_claims
from sayso.core.context import Context
from sayso.core.drafts import Draft, make_draft, make_statement
from sayso.core.repositories import PathNamer
from sayso.core.results import Claimed
from sayso.core.similar import nearest_notes
from sayso.core.to_results import related_results
from sayso.features.recall import citations, prompt
from sayso.projection.beliefs import Held
from sayso.rules.citations import Citation
from sayso.rules.claims import (
    MAX_CHALLENGES,
    Claim,
    Observation,
    Proposal,
    Statement,
    annotations_content,
    remainder,
)
from sayso.rules.fold import Key
from sayso.rules.ontology import DEFAULT_SUBJECT, NOTE
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress

_SIMILAR_SHOWN = 3


class _Correction(NamedTuple):
    """The proposals of the note that is corrected: those the caller may withdraw, and the rest."""

    own: Sequence[Proposal] = ()
    others: Sequence[Proposal] = ()


def write_note(
    context: Context,
    text: str,
    progress: Progress,
    *,
    about: str | None,
    area: str | None,
    replaces: str | None,
    cite: Sequence[str],
    valid_from: datetime | None,
    allow_secret: bool,
) -> Claimed:
    _refuse_bad_text(context, text)
    target = None if replaces is None else _named_note(context, replaces)
    if target:
        about = target.statement.subject if about is None else about
        area = target.area if area is None else area
    key = Key(context.area(area), DEFAULT_SUBJECT if about is None else about, NOTE)
    now, start = context.router.now(), times.instant(valid_from) if valid_from else None
    stated = make_statement(key.subject, NOTE, text.strip(), many=True, start=start)
    drafted = make_draft(stated, "noted", allow_secret=allow_secret)
    namer = PathNamer(context.router)
    cites = citations.cite(namer, cite)
    refuse_credentials([each.path for each in cites], unless=allow_secret)
    if model := context.meaning.model():
        context.meaning.catch_up_if_quick(model, progress)

    def is_target(held: Held) -> bool:
        return target is not None and held.folded.newest.value == target.statement.value

    with context.projection.reading():
        near = nearest_notes(context, key, text.strip())
        others = [each for each in near if not is_target(each)]
        shown = {
            n.ref: n for each in others[:_SIMILAR_SHOWN] for n in with_opponents(context, each)
        }
        similar = related_results(context, (n for n in shown.values() if not is_target(n)))
    with context.projection.writing():
        namer.save()
        claimed = _claim(context, key, drafted, cites, target, now)
    if model:
        context.meaning.catch_up_if_quick(model, progress)
    return replace(claimed, similar=similar)


def _refuse_bad_text(context: Context, text: str) -> None:
    if not isinstance(text, str) or not text.strip():
        raise SaysoError("bad-note", "a note needs some text")
    ids = prompt.quoted_ids(text)
    if prompt.has_framing(text) or any(map(context.names.emissions_starting, ids)):
        raise SaysoError(
            "already-known",
            "that is the output of `recall`, so it is in memory already: note only what is new",
        )


def _named_note(context: Context, prefix: str) -> Claim:
    with context.projection.reading():
        [(entry, claim, _)] = context.projection.index.records([context.names.emission(prefix)])
    if entry.erased is not None:
        raise SaysoError("not-live", f"{short(entry.id)} has been erased: leave out --replaces")
    if claim is None or claim.statement.predicate != NOTE:
        remedy = "give an id that `recall` shows for one; a fact is corrected with `claim`"
        raise SaysoError("not-a-note", f"{short(entry.id)} is not a note: {remedy}")
    return claim


def _claim(
    context: Context,
    key: Key,
    drafted: Draft,
    cites: list[Citation],
    target: Claim | None,
    now: int,
) -> Claimed:
    stated = drafted.statement
    own, others = _correction(context, target) if target else _Correction()
    # Nobody disagrees with a note by repeating it.
    opposed = [each for each in others if each.statement.value != stated.value]
    _refuse_bad_challenge(context, key, opposed)
    replaced = _observations(context, (i for each in own for i in both_halves(context, each)))
    # Saying a note again takes the place of its earlier claim, which must lose nothing by it.
    again = _observations(
        context, (i for _, ids in own_claims(context, key, stated.value) for i in ids)
    )
    for seen in (each for each in again if each not in replaced):
        cites = cites or list(seen.cites)
        stated = stated._replace(
            start=seen.statement.start if stated.start is None else stated.start
        )
    # To reword a challenge is not to give it up.
    carried = (
        each for seen in (*again, *replaced) if seen.area == key.area for each in seen.challenges
    )
    challenges = list(dict.fromkeys([*(each.id for each in opposed), *carried]))[:MAX_CHALLENGES]
    content = {
        **drafted.content,
        "statement": stated.content(),
        **annotations_content(cites, challenges),
    }
    withdraws = _withdraw(context, own, stated, key.area, now)
    claimed = make_claim(context, Draft(stated, content), key.area, now, withdrawing=withdraws)
    return replace(
        claimed,
        replaced=[json.loads(each) for each in {p.statement.value for p in own} - {stated.value}],
        challenged=_texts_challenged(context, key, stated.value),
    )


def _withdraw(
    context: Context, own: Sequence[Proposal], new: Statement, area: str, now: int
) -> list[bytes]:
    """Returns the ids that are left for the new note to withdraw."""
    withdraws = [each for proposal in own for each in both_halves(context, proposal)]
    for old in (each for each in own[:1] if each.statement.value != new.value):
        if rest := remainder(new, old, now):  # It holds until a note about the future starts.
            emit_claim(context, make_draft(rest, "noted", allow_secret=True), old.area)
    if own and own[0].area != area:  # A withdrawal counts only in its target's area.
        emit(context, "retraction", own[0].area, {}, withdraws)
        return []
    return withdraws


def _observations(context: Context, ids: Iterable[bytes]) -> list[Observation]:
    records = context.projection.index.by_id(ids)
    return [each.claim for each in records if isinstance(each.claim, Observation)]


def _texts_challenged(context: Context, key: Key, value: str) -> list[Any]:
    """The texts of the notes that this one now challenges. One that is not believed is left out."""
    held = context.projection.beliefs.holding(key, value)
    found = open_challenges(context, [value]) if held else ()
    return [json.loads(c.challenged.folded.newest.value) for c in found if c.challenger == held]


def _correction(context: Context, target: Claim) -> _Correction:
    """An agent cannot retract another actor's claim, so it challenges that too."""
    proposals = proposals_of(context, Key.of(target), target.statement.value)
    if not proposals:
        cause = f"{short(target.id)} has been retracted or replaced already"
        raise SaysoError("not-live", f"{cause}: `sayso recall` shows what stands")
    is_operator = context.caller.role == "operator"
    here = [each for each in proposals if each.author.node == context.router.node]
    own = [each for each in here if is_operator or each.author.actor == context.actor]
    return _Correction(own, [each for each in proposals if each not in own])


def _refuse_bad_challenge(context: Context, key: Key, opposed: Sequence[Proposal]) -> None:
    if not opposed:
        return
    whose = f"{short(opposed[0].id)} is {context.names.label(*opposed[0].author)}'s"
    if opposed[0].area != key.area:
        remedy = "a challenge stays within one area: leave out --area"
        raise SaysoError("wrong-area", f"{whose} note in {opposed[0].area}, and {remedy}")
    if not any(each.statement.is_note for each in opposed):
        raise SaysoError("not-a-note", f"{whose} claim of a single value: answer it with `claim`")
