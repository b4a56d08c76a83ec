"""Settling by hand what the policy leaves open, and telling others."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from sayso import times
from sayso.facets import writing
from sayso.facets.base import bound, operator_only, several, skip
from sayso.facets.views import Views
from sayso.facets.writing import Writing
from sayso.results.deciding import Decided, Deferred, Pending, Published
from sayso.rules import policy
from sayso.rules.claims import Decision, Proposal, Statement, Verdict, value_text
from sayso_router.errors import SaysoError
from sayso_router.wire import names


class Deciding(Views, Writing):
    def pending(
        self, *, area: str | None = None, limit: int = 50, offset: int = 0, all: bool = False
    ) -> Pending:
        """List what awaits a verdict, and what is contested.

        Args:
            area: Only areas that match this pattern.
            limit: At most this many of each.
            offset: Skip this many of each first.
            all: No limit.
        """
        pattern, most = names.require("pattern", area) if area else None, bound(limit, all)
        projection = self._projection
        with projection.reading():
            rules = projection.verdicts.deferred(pattern, most, skip(offset))
            records = sorted(projection.index.by_position(rules), key=lambda each: each.entry.pos)
            contested, total = projection.beliefs.select(
                pattern=pattern, contested=True, limit=most, offset=skip(offset)
            )
            return Pending(
                pending=[
                    self._deferred(each.claim, rules[each.entry.pos])
                    for each in records
                    if isinstance(each.claim, Proposal)
                ],
                contested=self._beliefs(contested),
                total_pending=projection.verdicts.count_deferred(pattern),
                total_contested=total,
            )

    @operator_only
    def decide(
        self, id: str, verdict: Literal["accept", "reject"], *, reason: str | None = None
    ) -> Decided:
        """Accept or reject one proposal by hand.

        Args:
            id: The claim's proposal or observation.
            verdict: What to do with it.
            reason: Why. It stays on this node.
        """
        if verdict not in ("accept", "reject"):
            raise SaysoError("bad-verdict", "the verdict is either accept or reject")
        index = self._projection.index
        with self._projection.writing():
            [record] = index.records([self._entry(id)])
            halves = index.by_id(self._with_twins(record.claim)) if record.claim else []
            proposals = [each.live for each in halves if isinstance(each.live, Proposal)]
            if isinstance(record.claim, Proposal):
                proposals = [each for each in proposals if each.id == record.claim.id]
            if not proposals:
                raise SaysoError(
                    "not-live",
                    f"{record.entry.id.hex()[:12]} is not a live proposal:"
                    " `sayso pending` lists those that await a verdict",
                )
            if verdict == "accept" and self._is_blocked(proposals[0]):
                raise SaysoError(
                    "blocked",
                    f"{self._label(*proposals[0].author)} is blocked:"
                    " lift that with `sayso untrust`",
                )
            verdicts: dict[bytes, Decision] = dict.fromkeys(
                (each.id for each in proposals), verdict
            )
            return self._rule(verdicts, reason, proposals[0].statement, proposals[0].area)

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

        The rivals now on record are rejected. If nobody has proposed the value, it becomes this
        actor's own claim.

        Args:
            subject: What the dispute is about.
            predicate: Which property of it.
            value: The value to believe.
            area: Needed only if the dispute exists in several.
            reason: Why. It stays on this node.
        """
        stated = writing.statement(subject, predicate, value)
        index = self._projection.index
        with self._projection.writing():
            keys = self._projection.keys_behind(subject, predicate)
            area = self._disputed_area(keys, area)
            records = [each for key in keys[area] for each in index.by_key(key, live_only=True)]
            proposals = [each.live for each in records if isinstance(each.live, Proposal)]
            verdicts: dict[bytes, Decision] = {
                each.id: "accept" if each.statement.value == stated.value else "reject"
                for each in proposals
                if not self._is_blocked(each)
            }
            if "accept" not in verdicts.values():
                _refuse_look_alike(stated, proposals)
                verdicts[self._emit_claim(writing.draft(stated, "resolved"), area)[1]] = "accept"
            return self._rule(verdicts, reason, stated, area)

    def publish(self, *, areas: Sequence[str] = (), off: bool = False) -> Published:
        """Show or set where this node tells others its verdicts.

        Reasons are never published, and to others a verdict is only news.

        Args:
            areas: From now on, publish in areas that match this pattern.
            off: Publish in none.
        """
        config = self._projection.config
        if areas and off:
            raise SaysoError("usage", "give either areas to publish in or --off, not both")
        if areas or off:
            self._caller.require_operator("publishing verdicts")
            with self._projection.writing():
                config.write_published(
                    self._caller, () if off else names.require_patterns(several(areas))
                )
        with self._projection.reading():
            return Published(areas=list(config.published()))

    def _deferred(self, proposal: Proposal, rule: str) -> Deferred:
        return Deferred(
            proposal=proposal.id.hex(),
            author=self._label(*proposal.author),
            node=names.node_text(proposal.author.node),
            area=proposal.area,
            subject=proposal.statement.subject,
            predicate=proposal.statement.predicate,
            value=json.loads(proposal.statement.value),
            time=times.moment(proposal.time),
            rule=rule,
            reason=policy.reason(rule),
        )

    def _is_blocked(self, proposal: Proposal) -> bool:
        return self._projection.config.trust().of(proposal) == "blocked"

    def _disputed_area(self, keys: Collection[str], area: str | None) -> str:
        choices = [each for each in keys if area in (None, each)]
        if not choices:
            raise SaysoError(
                "no-dispute",
                "nothing has been claimed about that here: use `sayso claim` to state it",
            )
        if len(choices) > 1 and self._default_area not in choices:
            raise SaysoError("ambiguous", f"that is claimed in {', '.join(choices)}: give --area")
        return choices[0] if len(choices) == 1 else self._default_area

    def _rule(
        self, verdicts: Mapping[bytes, Decision], reason: str | None, about: Statement, area: str
    ) -> Decided:
        writing.reason_content(reason)  # The same checks as for a retraction.
        self._projection.config.write_decisions(
            self._caller,
            {each: Verdict(d, "manual", reason=reason) for each, d in verdicts.items()},
        )
        self._projection.catch_up()
        return Decided(
            accepted=[each.hex() for each, decision in verdicts.items() if decision == "accept"],
            rejected=[each.hex() for each, decision in verdicts.items() if decision == "reject"],
            beliefs=self._beliefs_on(about.subject, about.predicate, area),
        )


def _refuse_look_alike(stated: Statement, proposals: Sequence[Proposal]) -> None:
    """Whoever types 7 to settle a dispute about the number 7 does not mean a new value, "7"."""
    values = {each.statement.value for each in proposals}
    if value_text(stated.value) in values:
        remedy = "is text: leave out --value-json"
    elif stated.value in map(value_text, values):
        remedy = "is not text: add --value-json"
    else:
        return
    raise SaysoError(
        "look-alike", f"nobody proposed {stated.value[:60]}; the value on record {remedy}"
    )
