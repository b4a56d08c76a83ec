"""Counts what became of the items that crossed a link in one direction."""

from collections import Counter
from collections.abc import Iterable

from sayso_router.wire.emission import Outcome

# Past this many refused items, one that comes again is counted again.
_MOST_REMEMBERED = 200_000


class Tally:
    """An item that was put off is soon sent again, so only each item's last outcome counts."""

    def __init__(self) -> None:
        self.stored = self.duplicates = 0
        self._refused: dict[bytes, str] = {}
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, Outcome] = {}

    def add(self, ids: Iterable[bytes], outcomes: Iterable[Outcome]) -> None:
        for item_id, outcome in zip(ids, outcomes, strict=True):
            if earlier := self._refused.pop(item_id, None):
                self._counts[earlier] -= 1
            if outcome.status == "stored":
                self.stored += 1
            elif outcome.status == "duplicate":
                self.duplicates += 1
            elif outcome.code != "superseded":  # An old card often comes again by another path.
                self._counts[outcome.code] += 1
                self._examples[outcome.code] = outcome
                if len(self._refused) < _MOST_REMEMBERED:
                    self._refused[item_id] = outcome.code

    def refusals(self) -> list[tuple[Outcome, int]]:
        """For each code, the latest refusal and the count of items. The commonest comes first."""
        return [(self._examples[code], count) for code, count in (+self._counts).most_common()]
