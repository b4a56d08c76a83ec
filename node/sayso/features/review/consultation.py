"""Puts deferred proposals to a reasoner. Nothing else calls one (spec/README.md, law 5)."""

import copy
import re
from collections import Counter
from collections.abc import Sequence

from sayso.common.quoting import short
from sayso.core.arguments import as_list, checked_limit
from sayso.core.context import Context
from sayso.features.review.decisions import live_proposals
from sayso.features.review.questions import question_about
from sayso.features.review.results import Consultation, Consulted, Outcome
from sayso.reasoners.contract import Answer, Question, Reasoner, ReasonerError, read_answer
from sayso.reasoners.redaction import safe_line
from sayso.rules.claims import Verdict
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress
from sayso_router.wire import names

DEFAULT_LIMIT = 20
_FAILURES_IN_A_ROW = 3
_NAME_CHARACTERS = 100
_REASON_CHARACTERS = 400
_OUTCOMES: dict[str, Outcome] = {"accept": "accepted", "reject": "rejected", "defer": "deferred"}
# Where the last run stopped. The next goes on from there, so that proposals which a reasoner
# defers or fails on cannot use up every run's limit.
_CURSOR = "consulted"


def proposals_to_ask(context: Context, ids: Sequence[str], area: str | None) -> list[int]:
    """The positions of the proposals to ask about, in order."""
    pattern = area and names.require("pattern", area)
    with context.projection.reading():
        deferred = context.projection.verdicts.deferred(pattern, None)
        if ids:
            named = [pos for each in as_list(ids) for pos in _named_proposals(context, each)]
            return [pos for pos in dict.fromkeys(named) if pos in deferred]
        last = context.router.settings.get(_CURSOR, 0)
    return sorted(deferred, key=lambda pos: (pos <= last, pos))


def consult(
    context: Context,
    reasoner: Reasoner | None,
    queue: Sequence[int],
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
                done.append(_result(question, "failed", error.text, error.code))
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
    """By proposal, the reasoner whose verdict is in force, or "" if the reason was erased."""
    verdicts = context.projection.config.by_reasoners(pattern)
    return {each: (v.reason or "").partition(": ")[0] for each, v in verdicts.items()}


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


def _consult_one(
    context: Context,
    position: int,
    question: Question,
    reasoner: Reasoner | None,
    name: str,
    dry_run: bool,
) -> Consultation:
    if reasoner is None:
        return _result(question, "unasked")
    answer = _ask(reasoner, question)
    decision, reason = answer["verdict"], safe_line(answer["reason"], _REASON_CHARACTERS)
    if decision != "defer" and not dry_run:
        verdict = Verdict(decision, "reasoner", reason=f"{name}: {reason}" if reason else name)
        with context.projection.writing():
            if question_about(context, position) != question:
                return _result(question, "overtaken")
            proposal = bytes.fromhex(question["proposal"]["id"])
            context.projection.config.write_decisions(context.caller, {proposal: verdict})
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
