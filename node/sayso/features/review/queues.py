"""What a consultation works through: deferred proposals, or pairs of similar notes."""

from collections.abc import Sequence
from typing import Protocol

from sayso.common.quoting import short
from sayso.core.arguments import as_list
from sayso.core.context import Context
from sayso.core.similar import Opinions, Pair, similar_pairs
from sayso.features.review.decisions import live_proposals
from sayso.features.review.questions import question_about, question_about_pair
from sayso.reasoners.contract import Question
from sayso.rules.claims import Decision, Verdict
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress
from sayso_router.wire import names

# Where the last run stopped. The next goes on from there, so that proposals which a reasoner
# defers or fails on cannot use up every run's limit.
_CURSOR = "consulted"


class Queue(Protocol):
    """Its members are numbered from 0, in the order in which they are asked about."""

    def __len__(self) -> int: ...

    def question(self, number: int) -> Question | str:
        """The question as it now stands, or why there is none."""

    def record(self, number: int, decision: Decision, reasoner: str, reason: str) -> None:
        """Called inside a write transaction."""

    def stop_at(self, number: int) -> None:
        """Called inside a write transaction, with the last member that was asked about."""


class Proposals:
    def __init__(self, context: Context, ids: Sequence[str], area: str | None) -> None:
        self._context = context
        pattern = area and names.require("pattern", area)
        with context.projection.reading():
            deferred = context.projection.verdicts.deferred(pattern, None)
            if ids:
                named = [pos for each in as_list(ids) for pos in _named_proposals(context, each)]
                self._positions = [pos for pos in dict.fromkeys(named) if pos in deferred]
            else:
                last = context.router.settings.get(_CURSOR, 0)
                self._positions = sorted(deferred, key=lambda pos: (pos <= last, pos))

    def __len__(self) -> int:
        return len(self._positions)

    def question(self, number: int) -> Question | str:
        return question_about(self._context, self._positions[number])

    def record(self, number: int, decision: Decision, reasoner: str, reason: str) -> None:
        if decision != "defer":
            context, signed = self._context, f"{reasoner}: {reason}" if reason else reasoner
            proposal = context.router.journal.id_at(self._positions[number])
            verdict = Verdict(decision, "reasoner", reason=signed)
            context.projection.config.write_decisions(context.caller, {proposal: verdict})

    def stop_at(self, number: int) -> None:
        self._context.router.settings.set(_CURSOR, self._positions[number])


class Pairs:
    """An answer here is an opinion, which `similar` shows. It changes no verdict."""

    def __init__(self, context: Context, area: str | None, progress: Progress) -> None:
        self._context = context
        pattern = area and names.require("pattern", area)
        if model := context.meaning.model():
            context.meaning.catch_up_if_quick(model, progress)
        with context.projection.reading():
            opinions, pairs = Opinions(context), similar_pairs(context, pattern, progress)
        # Those on which a reasoner could not tell come last, or they would use up every run.
        self._pairs: list[Pair] = [p for o in (None, "defer") for p in pairs if opinions.on(p) == o]

    def __len__(self) -> int:
        return len(self._pairs)

    def question(self, number: int) -> Question | str:
        return question_about_pair(self._context, self._pairs[number])

    def record(self, number: int, decision: Decision, reasoner: str, reason: str) -> None:
        Opinions(self._context).record(self._pairs[number], decision, reasoner)

    def stop_at(self, number: int) -> None:
        """The opinions themselves say where to go on."""


def _named_proposals(context: Context, prefix: str) -> list[int]:
    [record] = context.projection.index.records([context.names.emission(prefix)])
    positions = list(live_proposals(context, record))
    questions = [question_about(context, each) for each in positions]
    for question in questions or ["it is not a live proposal"]:
        if isinstance(question, str):
            raise SaysoError(
                "not-for-a-reasoner",
                f"no reasoner can decide {short(record.entry.id)}, as {question}:"
                " see `sayso pending` and `sayso decide`",
            )
    return positions


def queue_of(
    context: Context, ids: Sequence[str], area: str | None, similar: bool, progress: Progress
) -> Queue:
    if similar and ids:
        raise SaysoError("usage", "give either ids of proposals or --similar, not both")
    return Pairs(context, area, progress) if similar else Proposals(context, ids, area)
