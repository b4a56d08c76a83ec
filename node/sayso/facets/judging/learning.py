"""Learned trust."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from sayso.facets.base import operator_only
from sayso.facets.judging.revising import Revising
from sayso.projection.follower import Progress, quiet
from sayso.results.governing import Confusion, Learned, VoiceRecord
from sayso.rules import fold, learning
from sayso.rules.fold import Backing, Key
from sayso.rules.items import learned_items
from sayso.rules.learning import Question
from sayso.rules.reliability import Reliability, label
from sayso_router.wire import names

# A mistake made less often than this is no habit.
_LEAST_MISTAKES = 3


class Learning(Revising):
    @operator_only
    def policy_learn(
        self,
        *,
        area: str | None = None,
        undo: bool = False,
        dry_run: bool = False,
        progress: Progress = quiet,
    ) -> Learned:
        """Weigh the trusted voices by their record.

        Each area is learned apart, from how its voices agree. The result only chooses among values
        that trusted voices gave, so it admits no stranger.

        Args:
            area: Only areas that match this pattern.
            undo: Forget what was learned, and go back to the plain weights.
            dry_run: Only show the records, and which beliefs would change.
        """
        pattern = names.require("pattern", area or "*")
        questions = {} if undo else self._questions(pattern)
        rounds, total = count(1), learning.ROUNDS * len(questions)
        # This takes a while, so it runs outside any transaction.
        learned = {
            at: learning.learn(asked, lambda: progress(next(rounds), total))
            for at, asked in questions.items()
        }
        with self._projection.trial(keep=not dry_run) as before:
            held = self._projection.config.local().items("learned")
            outdated = dict.fromkeys(name for name in held if names.matches(pattern, name[1]))
            items = (item for at, each in learned.items() for item in learned_items(at, each))
            self._write_edit(outdated | dict(items))
            return Learned(
                **self._effect(before, dry_run),
                keys=sum(map(len, questions.values())),
                undone=undo,
                voices=[
                    record
                    for at in sorted(learned)
                    for record in self._records(at, learned[at], questions[at])
                ],
            )

    def _questions(self, pattern: str) -> dict[str, list[Question]]:
        projection, now = self._projection, self._router.now()
        by_home: dict[Key, list[Backing]] = {}
        with projection.reading():
            local, namings = projection.config.local(), projection.merges.current()
            named = projection.index.within(pattern)
            for ref, backings in projection.beliefs.backings(named).items():
                by_home.setdefault(namings.home(named[ref]), []).extend(backings)
        questions: dict[str, list[Question]] = {}
        for (area, _, predicate), support in sorted(by_home.items()):
            votes = fold.votes(fold.deciding(support, now, local.predicate(predicate)))
            if question := learning.question(predicate, votes):
                questions.setdefault(area, []).append(question)
        return questions

    def _records(
        self, area: str, learned: Reliability, questions: Sequence[Question]
    ) -> Iterator[VoiceRecord]:
        values = {label(value): value for each in questions for value in each.votes}
        for voice, record in sorted(learned.voices.items(), key=lambda e: (-e[1].accuracy, e[0])):
            yield VoiceRecord(
                area=area,
                voice=self._voice(voice),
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
        if said != truth and times >= _LEAST_MISTAKES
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
