"""The methods of `Node` for deciding."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, Literal

from sayso import reasoners
from sayso.common.quoting import short
from sayso.core.arguments import checked_limit, checked_offset, page_of
from sayso.core.base import NodeBase, operator_only
from sayso.core.challenges import open_challenges, proposals_of
from sayso.core.claim_writer import emit_claim
from sayso.core.drafts import make_draft, make_statement
from sayso.core.group_status import group_states
from sayso.core.similar import Opinions
from sayso.core.to_results import belief_results, effect_of
from sayso.features.review import consultation, decisions, history, rivals
from sayso.features.review.consultation import DEFAULT_LIMIT
from sayso.features.review.queues import queue_of
from sayso.features.review.results import (
    Consulted,
    Decided,
    Decisions,
    Pending,
    Published,
    Unconsulted,
)
from sayso.features.review.undoing import RESOLVED, undo
from sayso.reasoners.contract import MAX_TOKENS, TIMEOUT, Reasoner
from sayso.rules.claims import Decision, Proposal, Verdict
from sayso.rules.fold import Key
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress, quiet
from sayso_router.wire import names

_NAMES_SHOWN = 8


class ReviewApi(NodeBase):
    def pending(
        self, *, area: str | None = None, limit: int = 50, offset: int = 0, all: bool = False
    ) -> Pending:
        """List what awaits a verdict, and what is contested, challenged or disputed.

        Args:
            area: Only areas that match this pattern.
            limit: At most this many of each.
            offset: Skip this many of each first.
            all: No limit.
        """
        context, projection = self._context, self._context.projection
        pattern = names.require("pattern", area) if area else None
        most, skipped = checked_limit(limit, all), checked_offset(offset)
        with projection.reading():
            rules = projection.verdicts.deferred(pattern, most, skipped)
            records = sorted(projection.index.by_position(rules), key=lambda each: each.entry.pos)
            contested, total = projection.beliefs.select(
                pattern=pattern, contested=True, limit=most, offset=skipped
            )
            disputed, total_disputed = projection.beliefs.select(
                pattern=pattern, disputed=True, limit=most, offset=skipped
            )
            challenged = {
                each.challenged.ref: (each.challenged.key, each.challenged.folded)
                for each in open_challenges(context)
                if names.matches(pattern or "*", each.challenged.key.area)
            }
            groups = {each.area: each for each in group_states(context)}
            return Pending(
                pending=[
                    decisions.deferred_result(
                        context,
                        each.claim,
                        rules[each.entry.pos],
                        groups.get(each.entry.group_area or ""),
                    )
                    for each in records
                    if isinstance(each.claim, Proposal)
                ],
                contested=belief_results(context, contested),
                total_pending=projection.verdicts.count_deferred(pattern),
                total_contested=total,
                challenged=belief_results(context, [*challenged.values()][skipped:][:most]),
                total_challenged=len(challenged),
                disputed=belief_results(context, disputed),
                total_disputed=total_disputed,
            )

    @operator_only
    def decide(
        self, id: str, verdict: Literal["accept", "reject", "undo"], *, reason: str | None = None
    ) -> Decided:
        """Accept or reject one proposal by hand, or undo that.

        On a note in a challenge it settles that: to accept one side rejects the other.
        Undo hands a proposal back to the policy, also from a reasoner.

        Args:
            id: The claim's proposal or observation. To undo a whole decision, and put back the
                verdicts that it overruled, the id of that decision.
            verdict: What to do with it.
            reason: Why. It stays on this node.
        """
        context = self._context
        if verdict not in ("accept", "reject", "undo"):
            raise SaysoError("bad-verdict", "the verdict is accept, reject or undo")
        with context.projection.writing():
            [record] = context.projection.index.records([context.names.emission(id)])
            if verdict == "undo":
                return undo(context, record, reason)
            proposals = list(decisions.live_proposals(context, record).values())
            if not proposals:
                raise SaysoError(
                    "not-live",
                    f"{short(record.entry.id)} is not a live proposal:"
                    " `sayso pending` lists those that await a verdict",
                )
            first = proposals[0]
            if verdict == "accept" and decisions.is_blocked(context, first):
                who = context.names.label(*first.author)
                raise SaysoError("blocked", f"{who} is blocked: lift that with `sayso untrust`")
            verdicts: dict[bytes, Decision] = {each.id: verdict for each in proposals}
            key, value = Key.of(first), first.statement.value
            if opposing := rivals.opposing_notes(context, key, value):
                # A challenge is between notes, however many voices have claimed each.
                losers = opposing if verdict == "accept" else proposals_of(context, key, value)
                verdicts |= {each.id: "reject" for each in losers}
            return decisions.record(context, verdicts, reason, first.statement, first.area)

    @operator_only
    def resolve(
        self,
        subject: str,
        predicate: str,
        value: Any,
        *,
        area: str | None = None,
        reason: str | None = None,
    ) -> Decided:
        """Settle a dispute in favour of one value.

        The rivals now on record are rejected: not another of many values, nor one for another
        time, and of notes only those in a challenge with it. A stranger's claim to the value is not
        accepted by this. If no other has been made, the value becomes this actor's own claim.

        Args:
            subject: What the dispute is about.
            predicate: Which property of it.
            value: The value to believe.
            area: Needed only if the dispute exists in several.
            reason: Why. It stays on this node.
        """
        context, index = self._context, self._context.projection.index
        stated = make_statement(subject, predicate, value)
        with context.projection.writing():
            keys = context.projection.keys_behind(subject, predicate)
            area = decisions.disputed_area(context, keys, area)
            records = [each for key in keys[area] for each in index.by_key(key, live_only=True)]
            proposals = [each.live for each in records if isinstance(each.live, Proposal)]
            admitted = [each for each in proposals if not decisions.is_blocked(context, each)]
            key, value = Key(area, subject, predicate), stated.value
            losers = rivals.rival_values(context, key, value, admitted)
            losers += rivals.opposing_notes(context, key, value)
            verdicts: dict[bytes, Decision] = {each.id: "reject" for each in losers}
            agreeing = [each for each in admitted if each.statement.value == value]
            verdicts |= {each.id: "accept" for each in decisions.with_a_voice(context, agreeing)}
            if "accept" not in verdicts.values():
                decisions.refuse_look_alike(stated, proposals)
                stated = stated._replace(many=rivals.holds_many(context, key))
                verdicts[emit_claim(context, make_draft(stated, RESOLVED), area)[1]] = "accept"
            decided = decisions.record(context, verdicts, reason, stated, area)
        return replace(decided, passed_over=[e.id.hex() for e in agreeing if e.id not in verdicts])

    def decisions(
        self,
        *,
        rejected: bool = False,
        area: str | None = None,
        limit: int = 20,
        offset: int = 0,
        all: bool = False,
    ) -> Decisions:
        """List what was decided by hand or by a reasoner, latest first.

        Args:
            rejected: List instead every proposal that is rejected, also by a block or a rule.
            area: Only areas that match this pattern.
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        context, page = self._context, page_of(limit, offset, all)
        pattern = names.require("pattern", area) if area else None
        with context.projection.reading():
            return (history.rejections if rejected else history.decisions)(context, pattern, page)

    def publish(self, *, areas: Sequence[str] = (), off: bool = False) -> Published:
        """Show or set where this node tells others its verdicts.

        Reasons are never published, and to others a verdict is only news.

        Args:
            areas: From now on, publish in areas that match this pattern.
            off: Publish in none.
        """
        context, config = self._context, self._context.projection.config
        if areas and off:
            raise SaysoError("usage", "give either areas to publish in or --off, not both")
        if areas or off:
            context.caller.require_operator("publishing verdicts")
            with context.projection.writing():
                config.write_published(context.caller, () if off else names.require_patterns(areas))
        with context.projection.reading():
            return Published(areas=list(config.published()))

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
        similar: bool = False,
        limit: int = DEFAULT_LIMIT,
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
            similar: Ask instead about the pairs that `similar` lists. That changes no belief.
            limit: At most this many questions.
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
        queue = queue_of(self._context, ids, area, similar, progress)
        return consultation.consult(
            self._context, reasoner, queue, progress, name=name, limit=limit, dry_run=dry_run
        )

    @operator_only
    def consult_with(
        self,
        reasoner: Reasoner,
        ids: Sequence[str] = (),
        *,
        name: str | None = None,
        area: str | None = None,
        similar: bool = False,
        limit: int = DEFAULT_LIMIT,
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
            similar: Ask instead about the pairs that `similar` lists. That changes no belief.
            limit: At most this many questions.
            dry_run: Ask, but record nothing.
        """
        if not callable(reasoner):
            raise SaysoError("bad-reasoner", "a reasoner is a callable that takes one question")
        queue = queue_of(self._context, ids, area, similar, progress)
        return consultation.consult(
            self._context, reasoner, queue, progress, name=name, limit=limit, dry_run=dry_run
        )

    @operator_only
    def unconsult(
        self,
        name: str | None = None,
        *,
        all: bool = False,
        area: str | None = None,
        dry_run: bool = False,
    ) -> Unconsulted:
        """Take back all that a reasoner decided.

        Those proposals await a verdict again, and its opinions on similar notes are dropped.
        Verdicts given by hand stay.

        Args:
            name: The reasoner, as `why` calls it.
            all: Every reasoner.
            area: Only areas that match this pattern.
            dry_run: Only show which beliefs would change.
        """
        context = self._context
        if all == (name is not None):
            raise SaysoError("usage", "give either a reasoner's name or --all")
        pattern = names.require("pattern", area or "*")
        with context.projection.tracking_changes(dry_run=dry_run) as changes:
            with context.projection.writing():
                deciders = consultation.reasoner_names(context, pattern)
                chosen = [each for each, decider in deciders.items() if name in (None, decider)]
                had_opinions = Opinions(context).forget(name, pattern)
                if name is not None and not (chosen or had_opinions):
                    known = ", ".join(map(repr, sorted({*deciders.values()} - {""})[:_NAMES_SHOWN]))
                    others = f": there are some by {known}" if known else ""
                    raise SaysoError(
                        "no-entry", f"no verdict in force is by {name[:100]!r}{others}"
                    )
                reopened = dict.fromkeys(chosen, Verdict("defer", "reasoner"))
                context.projection.config.write_decisions(context.caller, reopened)
            effect = effect_of(context, changes, dry_run)
        return Unconsulted(**vars(effect), reopened=[each.hex() for each in chosen])
