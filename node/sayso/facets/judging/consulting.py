"""Putting deferred proposals to a reasoner. Nothing else in the node ever calls one (law 5)."""

import copy
import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from sayso import reasoners
from sayso.facets.base import bound, operator_only, several
from sayso.facets.judging.questioning import Questioning
from sayso.facets.writing import Writing
from sayso.projection.follower import Progress, quiet
from sayso.reasoners.contract import (
    MAX_TOKENS,
    TIMEOUT,
    Answer,
    Question,
    Reasoner,
    ReasonerError,
    read_answer,
)
from sayso.reasoners.discretion import discreet
from sayso.results.consulting import Consultation, Consulted, Outcome
from sayso.rules.claims import Proposal, Verdict
from sayso_router.errors import SaysoError
from sayso_router.wire import names

_LIMIT = 20
_FAILURES_IN_A_ROW = 3
_NAME_CHARACTERS = 100
_REASON_CHARACTERS = 400
_OUTCOMES: dict[str, Outcome] = {"accept": "accepted", "reject": "rejected", "defer": "deferred"}
# Where the last run stopped. The next goes on from there, so that proposals which a reasoner
# defers or chokes on cannot use up every run's limit.
_CURSOR = "consulted"


class Consulting(Questioning, Writing):
    @operator_only
    def consult(
        self,
        ids: Sequence[str] = (),
        *,
        program: str | None = None,
        openai: str | None = None,
        anthropic: str | None = None,
        url: str | None = None,
        key_from: str | None = None,
        instructions: str | None = None,
        max_tokens: int = MAX_TOKENS,
        timeout: timedelta = TIMEOUT,
        name: str | None = None,
        area: str | None = None,
        limit: int = _LIMIT,
        dry_run: bool = False,
        progress: Progress = quiet,
    ) -> Consulted:
        """Put pending proposals to a program or a model.

        Its verdicts are journalled, and stand when it is gone. What it fails on stays pending.

        Args:
            ids: Only these proposals.
            program: A command that reads a question and prints an answer, both in JSON.
            openai: The name of a model at OpenAI, or at a compatible server given by --url.
            anthropic: The name of a model at Anthropic.
            url: The base address of the model's API, if it is not the vendor's.
            key_from: The environment variable that holds the key. At the vendor's own address it
                is OPENAI_API_KEY or ANTHROPIC_API_KEY by default, and elsewhere there is none.
            instructions: Your own guidance to the model.
            max_tokens: The most that the model may write for one answer, thinking included.
            timeout: For one proposal, retries included.
            name: What `why` is to call the reasoner.
            area: Only areas that match this pattern.
            limit: At most this many proposals.
            dry_run: Ask, but record nothing. With no reasoner named, only show the questions.
        """
        chosen = sum(each is not None for each in (program, openai, anthropic))
        if chosen > 1 or not (chosen or dry_run):
            raise SaysoError("usage", "name one reasoner, with --program, --openai or --anthropic")
        model = anthropic if openai is None else openai
        reasoner: Reasoner | None = None
        if model is not None:
            reasoner = (reasoners.Anthropic if openai is None else reasoners.OpenAI)(
                model,
                url=url,
                key_from=key_from,
                instructions=instructions,
                max_tokens=max_tokens,
                timeout=timeout,
            )
        elif (url, key_from, instructions, max_tokens) != (None, None, None, MAX_TOKENS):
            raise SaysoError(
                "usage",
                "--url, --key-from, --instructions and --max-tokens are for a model:"
                " name one with --openai or --anthropic",
            )
        elif program is not None:
            reasoner = reasoners.Program(program, timeout=timeout)
        return self._consult(reasoner, name, self._queue(ids, area), limit, dry_run, progress)

    @operator_only
    def consult_with(
        self,
        reasoner: Reasoner,
        ids: Sequence[str] = (),
        *,
        name: str | None = None,
        area: str | None = None,
        limit: int = _LIMIT,
        dry_run: bool = False,
        progress: Progress = quiet,
    ) -> Consulted:
        """Put pending proposals to any callable.

        Args:
            reasoner: Takes a `Question` and returns an `Answer`. It runs on the caller's thread,
                with no time limit but its own, while the node is open to others.
            ids: Only these proposals.
            name: What `why` is to call it. By default its `name`, or else its `__name__`.
            area: Only areas that match this pattern.
            limit: At most this many proposals.
            dry_run: Ask, but record nothing.
        """
        if not callable(reasoner):
            raise SaysoError("bad-reasoner", "a reasoner is a callable that takes one question")
        return self._consult(reasoner, name, self._queue(ids, area), limit, dry_run, progress)

    def _queue(self, ids: Sequence[str], area: str | None) -> list[int]:
        """The positions of the proposals to ask about, in order."""
        pattern = area and names.require("pattern", area)
        with self._projection.reading():
            deferred = self._projection.verdicts.deferred(pattern, None)
            if ids:
                chosen = dict.fromkeys(pos for each in several(ids) for pos in self._chosen(each))
                return [pos for pos in chosen if pos in deferred]
            last = self._router.settings.get(_CURSOR, 0)
        return sorted(deferred, key=lambda pos: (pos <= last, pos))

    def _chosen(self, prefix: str) -> list[int]:
        index = self._projection.index
        [record] = index.records([self._entry(prefix)])
        halves = [record]
        if record.claim and not isinstance(record.claim, Proposal):
            halves = index.by_id(self._with_twins(record.claim))
        positions = [each.entry.pos for each in halves if isinstance(each.live, Proposal)]
        for question in [*map(self._question, positions)] or ["it is not a live proposal"]:
            if isinstance(question, str):
                raise SaysoError(
                    "not-for-a-reasoner",
                    f"no reasoner can decide {record.entry.id.hex()[:12]}, as {question}:"
                    " see `sayso pending` and `sayso decide`",
                )
        return positions

    def _consult(
        self,
        reasoner: Reasoner | None,
        name: str | None,
        queue: Sequence[int],
        limit: int,
        dry_run: bool,
        progress: Progress,
    ) -> Consulted:
        most = min(len(queue), bound(limit, False) or 0)
        name = _name(reasoner, name)
        done: list[Consultation] = []
        failures, stopped, last = 0, False, None
        try:
            for position in queue:
                if stopped or len(done) == most:
                    break
                with self._projection.reading():
                    question = self._question(position)
                if isinstance(question, str):
                    continue
                last = position
                try:
                    done.append(self._put(position, question, reasoner, name, dry_run))
                    failures = 0
                except ReasonerError as error:
                    done.append(_consultation(question, "failed", error.text, error.code))
                    failures += 1
                    stopped = error.lasting or failures == _FAILURES_IN_A_ROW
                progress(len(done), most)
        finally:
            if last is not None and not dry_run:
                with self._router.db.writing(durable=False):
                    self._router.settings.set(_CURSOR, last)
        counts = Counter(each.outcome for each in done)
        with self._projection.reading():
            return Consulted(
                reasoner=None if reasoner is None else name,
                dry_run=dry_run,
                consultations=done,
                accepted=counts["accepted"],
                rejected=counts["rejected"],
                failed=counts["failed"],
                stopped=stopped,
                pending=self._projection.verdicts.count_deferred(),
            )

    def _put(
        self, position: int, question: Question, reasoner: Reasoner | None, name: str, dry_run: bool
    ) -> Consultation:
        if reasoner is None:
            return _consultation(question, "unasked")
        answer = _ask(reasoner, question)
        decision, reason = answer["verdict"], discreet(answer["reason"], _REASON_CHARACTERS)
        if decision != "defer" and not dry_run:
            verdict = Verdict(decision, "reasoner", reason=f"{name}: {reason}" if reason else name)
            with self._projection.writing():
                if self._question(position) != question:
                    return _consultation(question, "overtaken")
                proposal = bytes.fromhex(question["proposal"]["id"])
                self._projection.config.write_decisions(self._caller, {proposal: verdict})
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
