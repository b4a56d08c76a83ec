"""Puts questions to a reasoner. Nothing else calls one (spec/README.md, law 5)."""

import copy
import re
from collections import Counter

from sayso.core.arguments import checked_limit
from sayso.core.context import Context
from sayso.features.review.queues import Queue
from sayso.features.review.results import Consultation, Consulted, Outcome
from sayso.reasoners.contract import Answer, Question, Reasoner, ReasonerError, read_answer
from sayso.reasoners.redaction import safe_line
from sayso_router.progress import Progress

DEFAULT_LIMIT = 20
_FAILURES_IN_A_ROW = 3
_NAME_CHARACTERS = 100
_REASON_CHARACTERS = 400
_OUTCOMES: dict[str, Outcome] = {"accept": "accepted", "reject": "rejected", "defer": "deferred"}


def consult(
    context: Context,
    reasoner: Reasoner | None,
    queue: Queue,
    progress: Progress,
    *,
    name: str | None,
    limit: int,
    dry_run: bool,
) -> Consulted:
    most = min(len(queue), checked_limit(limit, False) or 0)
    name = _reasoner_name(reasoner, name)
    done: list[Consultation] = []
    failures, stopped, last = 0, False, None
    if not dry_run:
        context.router.db.require_writable()  # Before a reasoner is paid for an answer.
    try:
        for number in range(len(queue)):
            if stopped or len(done) == most:
                break
            with context.projection.reading():
                question = queue.question(number)
            if isinstance(question, str):
                continue
            last = number
            try:
                done.append(_consult_one(context, queue, number, question, reasoner, name, dry_run))
                failures = 0
            except ReasonerError as error:
                done.append(_result(question, "failed", error.text, error.code))
                failures += 1
                stopped = error.lasting or failures == _FAILURES_IN_A_ROW
            progress(len(done), most)
    finally:
        if last is not None and not dry_run:
            with context.router.db.writing(durable=False):
                queue.stop_at(last)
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
    """By proposal, the reasoner whose verdict is in force, or "" if the reason was erased."""
    verdicts = context.projection.config.decisions.by_reasoners(pattern)
    return {each: (v.reason or "").partition(": ")[0] for each, v in verdicts.items()}


def _consult_one(
    context: Context,
    queue: Queue,
    number: int,
    question: Question,
    reasoner: Reasoner | None,
    name: str,
    dry_run: bool,
) -> Consultation:
    if reasoner is None:
        return _result(question, "unasked")
    answer = _ask(reasoner, question)
    decision, reason = answer["verdict"], safe_line(answer["reason"], _REASON_CHARACTERS)
    if not dry_run:
        with context.projection.writing():
            if decision != "defer" and queue.question(number) != question:
                return _result(question, "overtaken")
            queue.record(number, decision, name, reason)
    return _result(question, _OUTCOMES[decision], reason)


def _ask(reasoner: Reasoner, question: Question) -> Answer:
    try:
        # The reasoner gets a copy, because the original is later compared with a fresh question.
        return read_answer(reasoner(copy.deepcopy(question)), question["proposal"]["id"])
    except ReasonerError:
        raise
    except Exception as error:
        cause = f"it raised {type(error).__name__}: {error}"
        raise ReasonerError("reasoner-crashed", cause) from None


def _reasoner_name(reasoner: Reasoner | None, given: str | None) -> str:
    """A verdict's reason starts with this and ": ", so the name itself cannot hold that."""
    own = getattr(reasoner, "name", None) or getattr(reasoner, "__name__", None)
    name = safe_line(str(given or own or ""), _NAME_CHARACTERS)
    return re.sub(":+ ", " ", name) or type(reasoner).__name__


def _result(
    question: Question, outcome: Outcome, reason: str = "", code: str | None = None
) -> Consultation:
    return Consultation(
        proposal=question["proposal"]["id"],
        outcome=outcome,
        reason=safe_line(reason, _REASON_CHARACTERS) or None,
        code=code,
        question=question,
    )
