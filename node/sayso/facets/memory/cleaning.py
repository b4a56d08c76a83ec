"""Cleaning up after a bad session."""

import json
from collections.abc import Iterator, Mapping, Sequence

from sayso.facets import writing
from sayso.facets.views import Views
from sayso.facets.writing import Writing
from sayso.projection.index import Record, Withdrawal
from sayso.results.recalling import Cleaned, Statement
from sayso.rules import claims
from sayso.rules.claims import CLAIM_KINDS, Author, Claim, Observation, Proposal
from sayso_router.errors import SaysoError
from sayso_router.wire import names


class Cleaning(Views, Writing):
    def retract_session(
        self, session: str, *, reason: str | None = None, dry_run: bool = False
    ) -> Cleaned:
        """Withdraw all that a session of this node claimed, and put back what it replaced.

        A retraction revives nothing, so the replaced values are claimed again, as new emissions.

        Args:
            session: Its id, as `sayso log` shows it.
            reason: Why, for others to read.
            dry_run: Only show what would happen.
        """
        content = writing.reason_content(reason)
        # The repair must not count as the session's own work.
        mender = self.acting_as(
            self.actor, session=None if self.session == session else self.session
        )
        index = self._projection.index
        with self._projection.trial(keep=not dry_run) as before:
            work = self._work_of(names.require("session", session))
            victims, lost = self._victims(work, session)
            made = [each for each in work if each.entry.kind in CLAIM_KINDS]
            withdrawals = index.withdrawals(made)
            # What the session replaced of its own is retracted too, so that it was never true.
            standing = [
                each
                for each in made
                if all(w.kind == "proposal" for w in withdrawals.get(each.entry.id, ()))
            ]
            by_area: dict[str, list[bytes]] = {}
            for each in standing:
                by_area.setdefault(self._area(each.entry.area), []).append(each.entry.id)
            for area, ids in by_area.items():
                mender._emit_withdrawing("retraction", area, content, ids)
            for victim, its_session in victims.items():
                self._require_own(victim.author, "restore")
                # It stays that session's word, in case that one has to be retracted too.
                self.acting_as(victim.author.actor, session=its_session)._claim_again(victim)
            effect = self._effect(before, dry_run)
        return Cleaned(
            session=session,
            retracted=[_stated(r.claim) for r in standing if isinstance(r.claim, Proposal)],
            restored=list(map(_stated, victims)),
            lost=lost,
            **effect,
        )

    def _work_of(self, session: str) -> list[Record]:
        entries = [
            each
            for each in reversed(
                self._router.journal.latest(node=self._router.node, session=session)
            )
            if each.standing and each.kind in (*CLAIM_KINDS, "retraction")
        ]
        if not entries:
            raise SaysoError(
                "unknown-session",
                f"no session {session!r} has claimed anything on this node: `sayso log` shows"
                " sessions, and `sayso block` deals with another node's",
            )
        for actor in {each.actor for each in entries}:
            self._require_own(Author(self._router.node, actor), "retract")
        return self._projection.index.records(entries)

    def _victims(
        self, work: Sequence[Record], session: str
    ) -> tuple[dict[Proposal, str | None], int]:
        """The proposals to claim again, with their sessions, and how many more are erased."""
        victims = sorted(self._displaced(work, session), key=lambda each: each[0].entry.pos)
        readable = [(r.claim, r.entry, end) for r, end in victims if isinstance(r.claim, Proposal)]
        rulings = self._projection.config.decisions(claim.id for claim, *_ in readable)
        wanted = {
            claim: entry.session
            for claim, entry, ended in readable
            # A new emission would escape the verdict on the old one.
            if not (claim.id in rulings and rulings[claim.id].decision == "reject")
            if not self._is_outdated(claim, ended, session)
        }
        return wanted, len(victims) - len(readable)

    def _displaced(self, work: Sequence[Record], session: str) -> Iterator[tuple[Record, int]]:
        """What the session withdrew, and where. It looks through sessions retracted before."""
        index = self._projection.index
        culprits, seen = {each.entry.pos for each in work}, set[bytes]()
        while ids := {each for record in work for each in record.entry.withdraws} - seen:
            seen |= ids
            targets = [
                record
                for record in index.by_id(ids)
                if (record.entry.kind, record.entry.node) == ("proposal", self._router.node)
                if record.entry.session != session and record.entry.standing
            ]
            withdrawals = index.withdrawals(targets)
            work = [each for each in targets if _is_disowned(each, withdrawals, session)]
            culprits.update(each.entry.pos for each in work)
            for target in targets:
                ends = {each.pos for each in withdrawals.get(target.entry.id, ())}
                # What somebody else withdrew as well stays withdrawn.
                if ends and ends <= culprits:
                    yield target, max(ends)

    def _is_outdated(self, victim: Proposal, ended: int, session: str) -> bool:
        """Whether its author has spoken since in some other session, or it has run out."""
        index, stated = self._projection.index, victim.statement
        key = index.keys(stated.subject, stated.predicate)[victim.area]
        since = [
            each
            for each in index.by_key(key, live_only=False, author=victim.author)
            if each.entry.pos > ended and each.entry.session != session
        ]
        withdrawals = index.withdrawals(since)
        later = (
            each.claim.statement
            for each in since
            if isinstance(each.claim, Proposal) and not _is_disowned(each, withdrawals, session)
        )
        ran_out = stated.end is not None and stated.end <= self._router.now()
        return ran_out or any(
            each.agrees(stated) or not (each.many or stated.many) for each in later
        )

    def _claim_again(self, proposal: Proposal) -> None:
        cited = {each.entry.id: each for each in self._projection.index.by_id(proposal.evidence)}
        content = claims.proposal_content(
            proposal.statement, [*self._evidence_again(proposal, cited)]
        )
        self._emit_withdrawing("proposal", proposal.area, content, ())

    def _evidence_again(self, proposal: Proposal, cited: Mapping[bytes, Record]) -> Iterator[bytes]:
        for each in proposal.evidence:
            seen = cited[each].claim if each in cited and cited[each].withdrawn else None
            if isinstance(seen, Observation) and seen.author == proposal.author:
                content = claims.observation_content(
                    seen.statement, seen.method, seen.source, seen.confidence
                )
                each = self._emit_withdrawing("observation", seen.area, content, ())
            yield each


def _is_disowned(
    record: Record, withdrawals: Mapping[bytes, Sequence[Withdrawal]], session: str
) -> bool:
    """Whether an earlier clean-up took it back: it was retracted from outside its session."""
    return record.entry.session is not None and any(
        each.kind == "retraction" and each.session not in (record.entry.session, session)
        for each in withdrawals.get(record.entry.id, ())
    )


def _stated(claim: Claim) -> Statement:
    subject, predicate, value, *_ = claim.statement
    return Statement(
        area=claim.area,
        subject=subject,
        predicate=predicate,
        value=json.loads(value),
        actor=claim.author.actor,
    )
