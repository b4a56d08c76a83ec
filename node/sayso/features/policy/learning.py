"""Learns how reliable each trusted voice is, and reports it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count

from sayso.core.context import Context
from sayso.core.to_results import effect_of
from sayso.features.policy.edits import write_edit
from sayso.features.policy.results import Confusion, Learned, VoiceRecord
from sayso.rules import fold, learning
from sayso.rules.fold import Backing, Key
from sayso.rules.items import learned_items
from sayso.rules.learning import KeyVotes
from sayso.rules.reliability import Reliability, label
from sayso_router.progress import Progress
from sayso_router.wire import names

# A mistake that was made fewer times than this is not reported.
_MIN_MISTAKES = 3


def learn_trust(
    context: Context, area: str | None, progress: Progress, *, undo: bool, dry_run: bool
) -> Learned:
    pattern = names.require("pattern", area or "*")
    questions = {} if undo else _questions(context, pattern)
    rounds, total = count(1), learning.ROUNDS * len(questions)
    # This takes a while, so it runs outside any transaction.
    learned = {
        at: learning.learn(asked, lambda: progress(next(rounds), total))
        for at, asked in questions.items()
    }
    with context.projection.tracking_changes(dry_run=dry_run) as changes:
        with context.projection.writing():
            held = context.projection.config.local().items("learned")
            outdated = dict.fromkeys(name for name in held if names.matches(pattern, name[1]))
            items = (item for at, each in learned.items() for item in learned_items(at, each))
            write_edit(context, outdated | dict(items))
        effect, keys = effect_of(context, changes, dry_run), sum(map(len, questions.values()))
        records = (_voice_records(context, a, learned[a], questions[a]) for a in sorted(learned))
        return Learned(**vars(effect), keys=keys, undone=undo, voices=list(chain(*records)))


def _questions(context: Context, pattern: str) -> dict[str, list[KeyVotes]]:
    projection, now = context.projection, context.router.now()
    by_key: dict[Key, list[Backing]] = {}
    with projection.reading():
        local, merged = projection.config.local(), projection.merges.current()
        named = projection.index.within(pattern)
        for ref, backings in projection.folding.backings(named).items():
            by_key.setdefault(merged.canonical(named[ref]), []).extend(backings)
    questions: dict[str, list[KeyVotes]] = {}
    for (area, _, predicate), support in sorted(by_key.items()):
        votes = fold.votes(fold.deciding(support, now, local.predicate(predicate)))
        if question := learning.comparable_votes(predicate, votes):
            questions.setdefault(area, []).append(question)
    return questions


def _voice_records(
    context: Context, area: str, learned: Reliability, questions: Sequence[KeyVotes]
) -> Iterator[VoiceRecord]:
    values = {label(value): value for each in questions for value in each.votes}
    for voice, record in sorted(learned.voices.items(), key=lambda e: (-e[1].accuracy, e[0])):
        yield VoiceRecord(
            area=area,
            voice=context.names.voice(voice),
            accuracy=round(100 * record.accuracy),
            compared=record.compared,
            commonest_mistake=_commonest_mistake(learned, voice, values),
        )


def _commonest_mistake(
    learned: Reliability, voice: str, values: Mapping[str, str]
) -> Confusion | None:
    mistakes = [
        (times, predicate, values[labels[truth]], values[labels[said]], sum(row))
        for predicate, (labels, _, tables) in learned.labels.items()
        for truth, row in enumerate(tables.get(voice, ()))
        for said, times in enumerate(row)
        if said != truth and times >= _MIN_MISTAKES
    ]
    if not mistakes:
        return None
    times, predicate, true, given, total = max(mistakes)
    return Confusion(
        predicate=predicate,
        truth=json.loads(true),
        said=json.loads(given),
        percent=round(100 * times / total),
    )
