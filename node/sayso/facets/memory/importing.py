"""Claims from a file, all or none."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from sayso import times
from sayso.facets import writing
from sayso.facets.base import StrPath
from sayso.facets.pulse.attending import Attending
from sayso.facets.writing import Draft, Writing
from sayso.importers.formats import read_rows
from sayso.importers.rows import Row, fault
from sayso.projection.follower import Progress, quiet
from sayso.results.claiming import Imported
from sayso.rules.claims import Proposal, Statement, displaces, remainder
from sayso.rules.fold import Key
from sayso_router.errors import SaysoError
from sayso_router.wire import names

# Each distinct statement of one actor on one key, with the place where it was found.
_Drafts = dict[Statement, tuple[str, Draft]]


class Importing(Attending, Writing):
    def import_file(
        self,
        file: StrPath,
        *,
        area: str | None = None,
        overrule: bool = False,
        allow_secret: bool = False,
        progress: Progress = quiet,
    ) -> Imported:
        """Claim all that a file, or a folder of notes, holds.

        Rows replace their actor's earlier values, but not each other, nor those of another live
        session. A row that is claimed already is skipped, and one bad row stops the whole import.

        Args:
            file: CSV or JSON Lines with subject, predicate and value, and optionally actor, area,
                also, method, source, confidence, valid_from and valid_until. Or the MCP memory
                server's memory.jsonl, a mem0 export, a Markdown note or a folder of them.
            area: The area of rows that name none.
            overrule: Replace what the actor's other live sessions said too.
            allow_secret: Sign rows even if they look like credentials.
        """
        area = self._area(area)
        with self._projection.reading():
            accumulates = self._projection.config.local().accumulates
            namings = self._projection.merges.current()
        groups: dict[tuple[str, Key], _Drafts] = {}
        rows = 0
        for row in read_rows(Path(file)):
            rows += 1
            try:
                drafted = _draft(row, row.also or accumulates(row.predicate), allow_secret)
                actor = names.require("actor", row.actor or self.actor)
                key = (self._area(row.area or area), row.subject, row.predicate)
            except SaysoError as error:
                raise fault(row.place, error, error.code) from None
            key = (key[0], namings.operators_names(key)[0], key[2])
            groups.setdefault((actor, key), {}).setdefault(drafted.statement, (row.place, drafted))
        counts: Counter[str] = Counter()
        with self._projection.writing():
            if self.session:
                self._attend(None)
            for done, ((actor, key), drafts) in enumerate(groups.items(), 1):
                writer = self.acting_as(actor, session=self.session)
                writer._claim_rows(key, drafts, overrule, counts)
                progress(done, len(groups))
        return Imported(
            imported=counts["imported"],
            unchanged=rows - counts["imported"],
            replaced=counts["replaced"],
            disagreeing=counts["disagreeing"],
        )

    def _claim_rows(self, key: Key, drafts: _Drafts, overrule: bool, counts: Counter[str]) -> None:
        area, now = key[0], self._router.now()
        earlier = self._own_claims(*key)
        claimed = {proposal.statement for proposal, _ in earlier}
        fresh = [stated for stated in drafts if stated not in claimed]
        fresh_by_value = {stated.value: [stated] for stated in fresh if stated.many}
        singles = [stated for stated in drafts if not stated.many]
        fresh_singles = [stated for stated in fresh if not stated.many]
        withdraws: list[bytes] = []
        remainders = []
        for proposal, ids in earlier:
            old = proposal.statement
            if old in drafts:
                continue
            # Deleting one of two rival rows settles the matter, though it leaves no fresh row.
            rivals = chain(
                fresh_singles if old.many else singles, fresh_by_value.get(old.value, ())
            )
            if (rest := _left_of(proposal, rivals, now)) is old:
                continue
            if overrule or not self._from_other_sessions([proposal.id]):
                withdraws += ids
                remainders += [rest] if rest else []
                counts["replaced"] += 1
            elif all(stated.value != old.value for stated in drafts):
                counts["disagreeing"] += 1
        for stated in fresh:
            place, drafted = drafts[stated]
            try:
                self._emit_claim(drafted, area, withdraws)
            except SaysoError as error:
                raise fault(place, error, error.code) from None
            withdraws = []
        if withdraws:
            self._emit_withdrawing("retraction", area, {}, withdraws)
        for rest in remainders:
            self._emit_claim(writing.draft(rest, allow_secret=True), area)
        counts["imported"] += len(fresh)


def _left_of(earlier: Proposal, rivals: Iterable[Statement], now: int) -> Statement | None:
    """What would be left of an earlier statement if each rival were claimed in turn."""
    for rival in rivals:
        if displaces(rival, earlier, now):
            if (rest := remainder(rival, earlier, now)) is None:
                return None
            earlier = earlier._replace(statement=rest)
    return earlier.statement


def _draft(row: Row, many: bool, allow_secret: bool) -> Draft:
    stated = writing.statement(
        row.subject,
        row.predicate,
        row.value,
        many=many,
        start=times.instant(row.valid_from) if row.valid_from else None,
        end=times.instant(row.valid_until) if row.valid_until else None,
    )
    confidence = writing.DEFAULT_CONFIDENCE if row.confidence is None else row.confidence
    return writing.draft(
        stated, row.method or "imported", row.source, confidence, allow_secret=allow_secret
    )
