"""Putting deferred proposals to a reasoner. Nothing else in the node ever calls one (law 5)."""

import copy
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from sayso.core.arguments import as_list, checked_limit
from sayso.core.claim_writer import both_halves
from sayso.core.context import Context
from sayso.features.review.questions import question_about
from sayso.features.review.results import Consultation, Consulted, Outcome
from sayso.projection.follower import Progress
from sayso.reasoners.contract import Answer, Question, Reasoner, ReasonerError, read_answer
from sayso.reasoners.discretion import discreet
from sayso.rules.claims import Proposal, Verdict
from sayso_router.errors import SaysoError
from sayso_router.wire import names

DEFAULT_LIMIT = 20
_FAILURES_IN_A_ROW = 3
_NAME_CHARACTERS = 100
_REASON_CHARACTERS = 400
_OUTCOMES: dict[str, Outcome] = {"accept": "accepted", "reject": "rejected", "defer": "deferred"}
# Where the last run stopped. The next goes on from there, so that proposals which a reasoner
# defers or chokes on cannot use up every run's limit.
_CURSOR = "consulted"


def queue_of_proposals(context: Context, ids: Sequence[str], area: str | None) -> list[int]:
    """The positions of the proposals to ask about, in order."""
    pattern = area and names.require("pattern", area)
    with context.projection.reading():
        deferred = context.projection.verdicts.deferred(pattern, None)
        if ids:
            chosen = dict.fromkeys(pos for each in as_list(ids) for pos in _chosen(context, each))
            return [pos for pos in chosen if pos in deferred]
        last = context.router.settings.get(_CURSOR, 0)
    return sorted(deferred, key=lambda pos: (pos <= last, pos))


def consult_on(
    context: Context,
    reasoner: Reasoner | None,
    name: str | None,
    queue: Sequence[int],
    limit: int,
    dry_run: bool,
    progress: Progress,
) -> Consulted:
    most = min(len(queue), checked_limit(limit, False) or 0)
    name = _name(reasoner, name)
    done: list[Consultation] = []
    failures, stopped, last = 0, False, None
    try:
        for position in queue:
            if stopped or len(done) == most:
                break
            with context.projection.reading():
                question = question_about(context, position)
            if isinstance(question, str):
                continue
            last = position
            try:
                done.append(_consult_one(context, position, question, reasoner, name, dry_run))
                failures = 0
            except ReasonerError as error:
                done.append(_consultation(question, "failed", error.text, error.code))
                failures += 1
                stopped = error.lasting or failures == _FAILURES_IN_A_ROW
            progress(len(done), most)
    finally:
        if last is not None and not dry_run:
            with context.router.db.writing(durable=False):
                context.router.settings.set(_CURSOR, last)
    counts = Counter(each.outcome for each in done)
    with context.projection.reading():
        return Consulted(
            reasoner=None if reasoner is None else name,
            dry_run=dry_run,
            consultations=done,
            accepted=counts["accepted"],
            rejected=counts["rejected"],
            failed=counts["failed"],
            stopped=stopped,
            pending=context.projection.verdicts.count_deferred(),
        )


def reasoner_names(context: Context, pattern: str) -> dict[bytes, str]:
    """By proposal, the reasoner whose word stands. One whose reason was erased has no name."""
    verdicts = context.projection.config.by_reasoners(pattern)
    return {each: (v.reason or "").partition(": ")[0] for each, v in verdicts.items()}


def _chosen(context: Context, prefix: str) -> list[int]:
    index = context.projection.index
    [record] = index.records([context.names.emission(prefix)])
    halves = [record]
    if record.claim and not isinstance(record.claim, Proposal):
        halves = index.by_id(both_halves(context, record.claim))
    positions = [each.entry.pos for each in halves if isinstance(each.live, Proposal)]
    for question in [*map(partial(question_about, context), positions)] or [
        "it is not a live proposal"
    ]:
        if isinstance(question, str):
            raise SaysoError(
                "not-for-a-reasoner",
                f"no reasoner can decide {record.entry.id.hex()[:12]}, as {question}:"
                " see `sayso pending` and `sayso decide`",
            )
    return positions


def _consult_one(
    context: Context,
    position: int,
    question: Question,
    reasoner: Reasoner | None,
    name: str,
    dry_run: bool,
) -> Consultation:
    if reasoner is None:
        return _consultation(question, "unasked")
    answer = _ask(reasoner, question)
    decision, reason = answer["verdict"], discreet(answer["reason"], _REASON_CHARACTERS)
    if decision != "defer" and not dry_run:
        verdict = Verdict(decision, "reasoner", reason=f"{name}: {reason}" if reason else name)
        with context.projection.writing():
            if question_about(context, position) != question:
                return _consultation(question, "overtaken")
            proposal = bytes.fromhex(question["proposal"]["id"])
            context.projection.config.write_decisions(context.caller, {proposal: verdict})
    return _consultation(question, _OUTCOMES[decision], reason)


def _ask(reasoner: Reasoner, question: Question) -> Answer:
    try:
        # A copy, because ours is what the verdict is checked against.
        return read_answer(reasoner(copy.deepcopy(question)), question["proposal"]["id"])
    except ReasonerError:
        raise
    except Exception as error:
        raise ReasonerError(
            "reasoner-crashed", f"it raised {type(error).__name__}: {error}"
        ) from None


def _name(reasoner: Reasoner | None, given: str | None) -> str:
    """A verdict's reason starts with this and ": ", so the name itself cannot hold that."""
    own = getattr(reasoner, "name", None) or getattr(reasoner, "__name__", None)
    name = discreet(str(given or own or ""), _NAME_CHARACTERS)
    return re.sub(":+ ", " ", name) or type(reasoner).__name__


def _consultation(
    question: Question, outcome: Outcome, reason: str = "", code: str | None = None
) -> Consultation:
    return Consultation(
        proposal=question["proposal"]["id"],
        outcome=outcome,
        reason=discreet(reason, _REASON_CHARACTERS) or None,
        code=code,
        question=question,
    )
