"""Turns rows of the journal and the projection into results, with nicknames for ids."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from sayso.common import times
from sayso.core.challenges import opponents_of
from sayso.core.context import Context
from sayso.core.results import Belief, Change, Dissent, Effect, LogEntry, Related
from sayso.projection.beliefs import Held
from sayso.projection.changes import ChangeLog, Difference
from sayso.projection.contents import open_entry
from sayso.rules import policy
from sayso.rules.claims import Adjudication
from sayso.rules.fold import Folded, Key
from sayso_router.progress import Progress, quiet
from sayso_router.store.journal import Entry
from sayso_router.wire import names


def belief_results(context: Context, rows: Iterable[tuple[Key, Folded]]) -> list[Belief]:
    """Each note comes with those that oppose it, so that no interface shows it without them."""
    listed = list(rows)
    beliefs, opponents = unmarked_results(context, listed), opponents_of(context, listed)
    for at, (key, folded) in enumerate(listed if opponents else ()):
        if found := opponents.get((key, folded.newest.value)):
            opposing = related_results(context, [each.held for each in found])
            by = [r.id for r, each in zip(opposing, found, strict=True) if each.is_challenger]
            beliefs[at] = replace(beliefs[at], opposing=opposing, challenged_by=by)
    return beliefs


def related_results(context: Context, held: Iterable[Held]) -> list[Related]:
    rows = [(each.key, each.folded) for each in held]
    opponents, related = opponents_of(context, rows), []
    for (key, folded), belief in zip(rows, unmarked_results(context, rows), strict=True):
        found = opponents.get((key, folded.newest.value), ())
        challengers = (each.held.folded.newest.pos for each in found if each.is_challenger)
        related.append(
            Related(
                id=belief.id,
                subject=belief.subject,
                predicate=belief.predicate,
                value=belief.value,
                author=belief.author,
                challenged_by=[context.router.journal.id_at(each).hex() for each in challengers],
            )
        )
    return related


def unmarked_results(context: Context, rows: Iterable[tuple[Key, Folded]]) -> list[Belief]:
    """Like `belief_results`, but without challenges, which are known only for the present."""
    listed = [(key, folded, folded.newest) for key, folded in rows]
    voice, label = cache(context.names.voice), cache(context.names.label)
    authors = context.router.journal.authors({newest.pos for *_, newest in listed})
    labels = {pos: label(node, actor) for pos, _, node, actor in authors}
    ids = {pos: emission.hex() for pos, emission, *_ in authors}
    return [
        Belief(
            area=area,
            subject=subject,
            predicate=predicate,
            status=folded.status,
            value=json.loads(winner.value) if (winner := folded.winner) else None,
            many=folded.many,
            weight=winner.weight if winner else 0,
            voices=list(map(voice, winner.voices)) if winner else [],
            dissent=[
                Dissent(
                    value=json.loads(each.value),
                    weight=each.weight,
                    voices=list(map(voice, each.voices)),
                    time=times.moment(each.time),
                )
                for each in folded.dissent
            ],
            time=times.moment(newest.time),
            author=labels[newest.pos],
            id=ids[newest.pos],
            stale=folded.stale,
            likelihood=folded.likelihood,
            aliases=list(folded.aliases),
        )
        for (area, subject, predicate), folded, newest in listed
    ]


def beliefs_on(context: Context, subject: str, predicate: str, pattern: str | None) -> list[Belief]:
    rows = context.projection.beliefs.page(subject=subject, predicate=predicate, pattern=pattern)
    return belief_results(context, rows)


def reason_for(context: Context, proposal: bytes, rule: str) -> str:
    """Why the verdict in force was given: the rule's words, or who decided it and why."""
    was_decided = rule in ("manual", "reasoner")
    decided = context.projection.config.decisions.holding(proposal) if was_decided else None
    if decided is None or decided.body is None:
        return policy.reason(rule)
    given = Adjudication.read(open_entry(decided).content).verdicts[proposal].reason
    who = decided.actor if rule == "manual" else "a reasoner"
    return f"{who} decided it" + (f": {given}" if given else "")


def changed_beliefs(context: Context, shown: Sequence[Difference]) -> list[Change]:
    rows = ((key, each) for key, *both in shown for each in both if each)
    sides = iter(belief_results(context, rows))
    return [
        Change(
            area=area,
            subject=subject,
            predicate=predicate,
            before=next(sides) if before else None,
            after=next(sides) if after else None,
        )
        for (area, subject, predicate), before, after in shown
    ]


def effect_of(
    context: Context, log: ChangeLog, dry_run: bool, progress: Progress = quiet
) -> Effect:
    """Which beliefs have changed. Call it in `Projection.tracking_changes`, after the commit."""
    context.projection.finish_judging(progress)
    first, total = log.summary()
    with context.projection.reading():
        changes = changed_beliefs(context, first)
        return replace(no_effect(context), changes=changes, total_changes=total, dry_run=dry_run)


def no_effect(context: Context) -> Effect:
    """The effect of doing nothing."""
    believed, contested = context.projection.beliefs.counts()
    return Effect(
        changes=[],
        total_changes=0,
        believed=believed,
        contested=contested,
        pending=context.projection.verdicts.count_deferred(),
        dry_run=False,
    )


def log_entry(context: Context, entry: Entry) -> LogEntry:
    return LogEntry(
        position=entry.pos,
        id=entry.id.hex(),
        kind=entry.kind,
        node=names.node_text(entry.node),
        actor=entry.actor,
        author=context.names.label(entry.node, entry.actor),
        session=entry.session,
        area=entry.area,
        time=times.moment(entry.time),
        received=times.moment(entry.received),
        written_here=bool(entry.here),
        standing=bool(entry.standing),
        erased=entry.erased is not None,
        withdraws=[each.hex() for each in entry.withdraws],
        content=open_entry(entry).content,
    )
