"""Claims an import's rows, and withdraws the earlier claims whose place they take."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from sayso.core.claim_writer import emit, emit_claim, from_other_sessions, own_claims
from sayso.core.context import Context
from sayso.core.drafts import make_draft
from sayso.features.files.holdings import Holdings
from sayso.features.files.import_drafts import METHOD, Batch, Wanted
from sayso.features.files.importers.rows import Places
from sayso.rules.claims import Observation, Proposal, Statement, displaces, remainder
from sayso.rules.fold import Key

# A transaction ends once it has dealt with more rows than this, or more text.
STEP_ROWS, STEP_CHARACTERS = 1000, 2_000_000


class Earlier(NamedTuple):
    """A live claim of this node's. `ids` are those of both its halves."""

    proposal: Proposal
    ids: list[bytes]
    seen: Observation | None


def _earlier_claims(context: Context, actor: str, key: Key, value: str | None) -> list[Earlier]:
    if not (claims := own_claims(_as_actor(context, actor), key, value)):
        return []
    cited = context.projection.index.by_id(each for _, ids in claims for each in ids[1:])
    seen = {each.entry.id: each.claim for each in cited if isinstance(each.claim, Observation)}
    return [Earlier(proposal, ids, seen.get(ids[-1])) for proposal, ids in claims]


class ImportWriter:
    """Use it inside the import's transactions, and call `start_step` in each.

    `passed_over` has the places of rows that are claimed already, but with other details. `unsure`
    loses any claim that is withdrawn.
    """

    def __init__(self, context: Context, holdings: Holdings, *, sync: bool, overrule: bool) -> None:
        self._context = context
        self._holdings = holdings
        self._sync = sync
        self._overrule = overrule
        self._now = context.router.now()
        self.counts: Counter[str] = Counter()
        self.passed_over = Places()
        self.unsure: set[bytes] = set()
        self._rows = self._characters = 0

    def start_step(self) -> None:
        self._now, self._rows, self._characters = self._context.router.now(), 0, 0

    @property
    def is_step_full(self) -> bool:
        return self._rows > STEP_ROWS or self._characters > STEP_CHARACTERS

    def adopt(self, file: str, claim: bytes) -> None:
        self._holdings.adopt(file, claim)
        self._rows += 1

    def let_go(self, claim: bytes, files: set[str]) -> None:
        """These files no longer hold the claim, which may stand for another reason."""
        self._holdings.log.remove(claim, files)
        self._rows += 1

    def claim(self, batch: Batch) -> None:
        actor, key, wanted, rows = batch
        context, earlier = _as_actor(self._context, actor), self._earlier(batch)
        self._rows += max(rows, len(earlier))
        self._characters += max(_size(wanted), _size(each.proposal.statement for each in earlier))
        fresh, replaced, others = self._match(actor, wanted, earlier)
        displaced, remainders = self._displaced(context, wanted, fresh, others)
        replaced += displaced
        withdraws = [each for claim in replaced for each in claim.ids]
        for each in fresh:
            if withdraws and each.room is not None and len(withdraws) > each.room:
                emit(context, "retraction", key.area, {}, withdraws)
                withdraws = []
            _, proposal = emit_claim(context, each.draft, key.area, withdraws)
            self._holdings.hold(each.files, proposal, is_new=True)
            withdraws = []
        if withdraws:
            emit(context, "retraction", key.area, {}, withdraws)
        for rest in remainders:
            emit_claim(context, make_draft(rest, allow_secret=True), key.area)
        for claim in replaced:
            self._forget(claim.proposal.id)
        self.counts.update(imported=len(fresh), replaced=len(replaced))

    def retract(self, proposals: Iterable[bytes], counted_as: str) -> set[bytes]:
        """Returns those that have to stay, since an agent may not retract another actor's claim."""
        context = self._context
        by_area: dict[str, list[bytes]] = {}
        staying = set()
        for record in context.projection.index.by_id(proposals):
            if not isinstance(claim := record.live, Proposal):
                continue
            self._characters += len(claim.statement.value)
            is_own = context.actor in (claim.author.actor, self._holdings.importer(claim.id))
            if is_own or context.caller.role == "operator":
                by_area.setdefault(claim.area, []).extend([claim.id, *claim.evidence])
                self._forget(claim.id)
                self.counts[counted_as] += 1
            else:
                staying.add(claim.id)
        for area, ids in by_area.items():
            emit(context, "retraction", area, {}, ids)
        return staying

    def _forget(self, claim: bytes) -> None:
        self._holdings.forget(claim)
        self.unsure.discard(claim)

    def _earlier(self, batch: Batch) -> list[Earlier]:
        """For a sync, what another actor imported from the same files is claimed already too."""
        context, holdings, (actor, key, wanted, _) = self._context, self._holdings, batch
        # One value of many can replace only the same value, so skip the key's others.
        value = next(iter(wanted)).value if all(each.many for each in wanted) else None
        claims = _earlier_claims(context, actor, key, value)
        for other in holdings.other_importers if self._sync and actor == context.actor else ():
            theirs = _earlier_claims(context, other, key, value)
            claims += [each for each in theirs if holdings.importer(each.proposal.id)]
        return claims

    def _match(
        self, actor: str, wanted: dict[Statement, Wanted], earlier: Sequence[Earlier]
    ) -> tuple[list[Wanted], list[Earlier], list[Earlier]]:
        """The rows to claim, the claims that they state anew, and the actor's other claims."""
        fresh, restated, others = dict(wanted), [], []
        for claim in earlier:
            old, is_actors = claim.proposal.statement, claim.proposal.author.actor == actor
            undated = old._replace(start=None)
            if undated in wanted and wanted[undated].derived and (old.start or 0) <= self._now:
                old = undated
            if (row := wanted.get(old)) is None:
                others += [claim] if is_actors else []
            elif is_actors and self._improves(row, claim):
                restated.append(claim)
            else:
                fresh.pop(old, None)
                self._holdings.hold(row.files, claim.proposal.id)
                if claim.seen and not row.derived and not row.is_told_by(claim.seen):
                    self.passed_over.add(row.place)
        return list(fresh.values()), restated, others

    def _improves(self, row: Wanted, claim: Earlier) -> bool:
        """Whether a row shows its file's own claim to be older, or under sync gives new details."""
        start, old = row.draft.statement.start, claim.proposal
        since = old.time if old.statement.start is None else old.statement.start
        is_older = row.derived and start is not None and start < since
        is_revised = self._sync and claim.seen is not None and not row.is_told_by(claim.seen)
        return (is_older or is_revised) and self._holdings.is_only_ours(old.id)

    def _displaced(
        self,
        context: Context,
        wanted: dict[Statement, Wanted],
        fresh: Sequence[Wanted],
        others: Sequence[Earlier],
    ) -> tuple[list[Earlier], list[Statement]]:
        """The claims that the rows replace, and the parts of them that go on holding."""
        new = [each.draft.statement for each in fresh]
        new_by_value = {stated.value: [stated] for stated in new if stated.many}
        new_singles = [stated for stated in new if not stated.many]
        singles = [
            each.draft.statement for each in wanted.values() if not each.draft.statement.many
        ]
        values = {stated.value for stated in wanted}
        is_table = not any(each.derived for each in wanted.values())
        displaced, remainders = [], []
        for claim in others:
            proposal, old = claim.proposal, claim.proposal.statement
            # If one of two rival rows was deleted, the other replaces it, though it is not new.
            rivals = chain(new_singles if old.many else singles, new_by_value.get(old.value, ()))
            if (rest := _remainder_after(proposal, rivals, self._now)) is old:
                continue
            if self._sync and self._holdings.is_only_ours(proposal.id):
                # With no new row to replace it, it is retracted with the others that were deleted.
                displaced += [claim] if fresh else []
            elif self._overrule or self._may_replace(context, claim, is_table):
                displaced.append(claim)
                remainders += [rest] if rest else []
            elif old.value not in values:
                self.counts["disagreeing"] += 1
        return displaced, remainders

    def _may_replace(self, context: Context, claim: Earlier, is_table: bool) -> bool:
        """A sync leaves what came from elsewhere, but a row from Sayso 1.0 may be this table's."""
        if self._sync:
            was_imported = is_table and claim.seen is not None and claim.seen.method == METHOD
            if not was_imported or self._holdings.is_held_elsewhere(claim.proposal.id):
                return False
        return not from_other_sessions(context, [claim.proposal.id])


def _size(statements: Iterable[Statement]) -> int:
    return sum(len(each.value) for each in statements)


def _as_actor(context: Context, actor: str) -> Context:
    return context if actor == context.actor else context.acting_as(actor, context.session)


def _remainder_after(earlier: Proposal, rivals: Iterable[Statement], now: int) -> Statement | None:
    """What would be left of an earlier statement if each rival were claimed in turn."""
    for rival in rivals:
        if displaces(rival, earlier, now):
            if (rest := remainder(rival, earlier, now)) is None:
                return None
            earlier = earlier._replace(statement=rest)
    return earlier.statement
