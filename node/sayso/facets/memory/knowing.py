"""What the node believes, why, and what it has heard."""

import json
from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import Literal

from sayso import times
from sayso.facets.base import bound, skip
from sayso.facets.views import Views
from sayso.projection.beliefs import Wanted
from sayso.projection.contents import open_entry
from sayso.projection.follower import Progress, quiet
from sayso.projection.history import Clocks, History
from sayso.projection.index import Record
from sayso.projection.verdicts import Recorded
from sayso.results.knowing import (
    Beliefs,
    Digest,
    Evidence,
    Explanation,
    Ground,
    Log,
    Signer,
    State,
    Support,
)
from sayso.rules import fold, policy
from sayso.rules.claims import Adjudication, Observation, Proposal, Verdict
from sayso_router.errors import Refusal, SaysoError
from sayso_router.store.journal import Entry
from sayso_router.wire import names
from sayso_router.wire.verify import verify_all


class Knowing(Views):
    def beliefs(
        self,
        subject: str | None = None,
        *,
        predicate: str | None = None,
        area: str | None = None,
        status: Literal["believed", "contested"] | None = None,
        search: str | None = None,
        at: datetime | None = None,
        known_at: datetime | None = None,
        records: bool = False,
        limit: int = 100,
        offset: int = 0,
        all: bool = False,
    ) -> Beliefs:
        """List what this node believes, with any dissent.

        Args:
            subject: Only beliefs about this.
            predicate: Only beliefs with this predicate.
            area: Only areas that match this pattern.
            status: Only these.
            search: Only beliefs that have all these words.
            at: What was true at this time, by all that is known now.
            known_at: What this node believed at this time. With --at, by what it knew then.
            records: Also the team's records, such as plans, whose predicates start with `sayso.`.
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        pattern = names.require("pattern", area) if area else None
        if status not in (None, "believed", "contested"):
            raise SaysoError("bad-status", "the status is either believed or contested")
        most, skipped = bound(limit, all), skip(offset)
        hides = not (records or predicate)
        wanted = Wanted(
            subject=subject,
            predicate=predicate,
            pattern=pattern,
            contested=None if status is None else status == "contested",
            search=search or None,
            reserved=False if hides else None,
        )
        with self._projection.reading():
            if at or known_at:
                clocks = Clocks(*(times.instant(t) if t else None for t in (at, known_at)))
                found = History(self._router, self._projection).beliefs(clocks, wanted)
                seen = list(islice(found, None if most is None else skipped + most + 1))
                rows, total, hidden = seen[skipped:][:most], len(seen), 0
            else:
                held = self._projection.beliefs
                rows, total = held.select(limit=most, offset=skipped, **wanted)
                hidden = held.count(**wanted | {"reserved": True}) if hides and not search else 0
            return Beliefs(
                beliefs=self._beliefs(rows),
                total=total,
                more=total > skipped + len(rows),
                records=hidden,
                pending=self._projection.verdicts.count_deferred(pattern),
            )

    def why(
        self,
        subject: str,
        predicate: str,
        *,
        area: str | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> Explanation:
        """Trace a belief to its verdicts, evidence and signers.

        Args:
            subject: What the belief is about.
            predicate: Which property of it.
            area: Only areas that match this pattern.
            limit: At most this many proposals, the accepted first.
            all: No limit.
        """
        pattern = names.require("pattern", area or "*")
        index = self._projection.index
        with self._projection.reading():
            keys = [
                ref
                for at, refs in self._projection.keys_behind(subject, predicate).items()
                if names.matches(pattern, at)
                for ref in refs
            ]
            records = [each for key in keys for each in index.by_key(key, live_only=False)]
            proposals = [each for each in records if isinstance(each.claim, Proposal)]
            verdicts = self._projection.verdicts.recorded(each.entry.pos for each in proposals)

            def rank(record: Record) -> tuple[bool, str, int]:
                held = verdicts.get(record.entry.pos)
                return held is None, held.verdict.decision if held else "", -record.entry.pos

            short = self._projection.verdicts.short_of_voices(keys)
            shown = sorted(proposals, key=rank)[: bound(limit, all)]
            return Explanation(
                subject=subject,
                predicate=predicate,
                beliefs=self._beliefs_on(subject, predicate, pattern),
                proposals=[
                    self._ground(r, verdicts.get(r.entry.pos), r.entry.pos in short) for r in shown
                ],
                total=len(proposals),
            )

    def log(
        self,
        *,
        kind: str | None = None,
        area: str | None = None,
        author: str | None = None,
        in_session: str | None = None,
        id: str | None = None,
        limit: int = 50,
        all: bool = False,
    ) -> Log:
        """Show the latest emissions in the journal, oldest first.

        Args:
            kind: Only this kind, such as observation or proposal.
            area: Only areas that match this pattern.
            author: Only from this node, or actor@node.
            in_session: Only from this session.
            id: Only the emission with this id.
            limit: At most this many.
            all: No limit.
        """
        most = bound(limit, all)
        with self._router.db.reading():
            node, actor = self._address(author) if author else (None, None)
            entries = self._router.journal.latest(
                -1 if most is None else most + 1,
                kind=kind,
                pattern=area and names.require("pattern", area),
                node=node,
                actor=actor,
                session=in_session,
                id=self._entry(id).id if id else None,
            )
            shown = [self._log_entry(each) for each in reversed(entries[:most])]
        return Log(emissions=shown, more=len(shown) < len(entries))

    def digest(self) -> Digest:
        """Hash all beliefs, to compare them with another node's."""
        beliefs = self._projection.beliefs
        with self._projection.reading():
            believed, contested = beliefs.counts()
            digest = fold.digest(beliefs.in_digest_order())
        return Digest(digest=digest, believed=believed, contested=contested)

    def rebuild(self, *, progress: Progress = quiet) -> Digest:
        """Throw the projection away, and build it again from the journal."""
        self._projection.rebuild(progress)
        return self.digest()

    def _ground(self, record: Record, recorded: Recorded | None, short: bool) -> Ground:
        proposal = record.claim
        assert isinstance(proposal, Proposal)
        cited = {each.entry.id: each for each in self._projection.index.by_id(proposal.evidence)}
        verdict = Verdict("defer", "quorum") if short else recorded and recorded.verdict
        adjudication = recorded and self._router.journal.id_at(recorded.adjudication)
        return Ground(
            proposal=proposal.id.hex(),
            area=proposal.area,
            subject=proposal.statement.subject,
            value=json.loads(proposal.statement.value),
            state=_state(record),
            signer=self._signer(record.entry),
            time=times.moment(proposal.time),
            valid_from=times.optional_moment(proposal.statement.start),
            valid_until=times.optional_moment(proposal.statement.end),
            verdict=verdict.decision if verdict else None,
            rule=verdict.rule if verdict else None,
            reason=self._reason(proposal, verdict.rule) if verdict else None,
            adjudication=adjudication.hex() if adjudication else None,
            support=[
                Support(voice=self._voice(each.voice), weight=each.weight)
                for each in (verdict.support if verdict else ())
            ],
            evidence=[
                self._evidence(each, cited.get(each), proposal.area) for each in proposal.evidence
            ],
        )

    def _reason(self, proposal: Proposal, rule: str) -> str:
        ruled = rule in ("manual", "reasoner")
        decided = self._projection.config.decided_in(proposal.id) if ruled else None
        if decided is None or decided.body is None:
            return policy.reason(rule)
        given = Adjudication.read(open_entry(decided).content).verdicts[proposal.id].reason
        who = decided.actor if rule == "manual" else "a reasoner"
        return f"{who} decided it" + (f": {given}" if given else "")

    def _evidence(self, cited: bytes, record: Record | None, area: str) -> Evidence:
        if record is None or record.entry.area != area:
            return Evidence(id=cited.hex(), state="missing")
        claim = record.claim
        observation = claim if isinstance(claim, Observation) else None
        return Evidence(
            id=cited.hex(),
            state=_state(record),
            kind=record.entry.kind,
            signer=self._signer(record.entry),
            time=times.moment(record.entry.time),
            subject=claim.statement.subject if claim else None,
            predicate=claim.statement.predicate if claim else None,
            value=json.loads(claim.statement.value) if claim else None,
            method=observation.method if observation else None,
            source=observation.source if observation else None,
            confidence=observation.confidence if observation else None,
        )

    def _signer(self, entry: Entry) -> Signer:
        emission = self._router.journal.emission(entry.id)
        assert emission is not None
        [checked] = verify_all([emission.item], allow_local=True)
        return Signer(
            author=self._label(emission.node, emission.actor),
            node=names.node_text(emission.node),
            actor=emission.actor,
            session=emission.session,
            key=emission.key.hex(),
            generation=emission.generation,
            verified=not isinstance(checked, Refusal),
        )


def _state(record: Record) -> State:
    entry = record.entry
    states: Sequence[tuple[object, State]] = (
        (not entry.standing, "revoked"),
        (entry.erased is not None, "erased"),
        (record.withdrawn, "withdrawn"),
        (entry.body is None, "missing"),
        (record.claim is None, "unreadable"),
    )
    return next((state for applies, state in states if applies), "live")
