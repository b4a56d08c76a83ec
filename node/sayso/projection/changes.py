"""Collects the beliefs that a piece of work changes, in memory that does not grow with it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sayso.projection.beliefs import read_folded
from sayso.rules.fold import Folded, Key

# A belief before and after. None stands for no belief.
Difference = tuple[Key, Folded | None, Folded | None]

# How many differences are kept, to be shown.
_KEPT = 100
# A change that is undone again cancels out, unless more than this many came in between.
_REMEMBERED = 5000


class ChangeLog:
    def __init__(self) -> None:
        self._rows: Counter[tuple[Key, str]] = Counter()
        self._first: list[Difference] = []
        self._total = 0

    def add(self, gone: Iterable[tuple[Key, str]], new: Iterable[tuple[Key, str]]) -> None:
        """Takes beliefs as they are stored."""
        self._rows.subtract(gone)
        self._rows.update(new)
        if len(self._rows) > _REMEMBERED:
            self.summary()

    def summary(self) -> tuple[list[Difference], int]:
        """The first differences in the order of their keys, and how many there are in all."""
        sides: dict[Key, tuple[list[Folded], list[Folded]]] = {}
        for (key, text), balance in self._rows.items():
            if balance:
                sides.setdefault(key, ([], []))[balance > 0].append(read_folded(text))
        self._rows.clear()
        found = [each for key, both in sides.items() for each in differences(key, *both)]
        self._total += len(found)
        self._first = sorted([*self._first, *found], key=lambda each: each[0])[:_KEPT]
        return self._first, self._total


def differences(key: Key, before: Sequence[Folded], after: Sequence[Folded]) -> list[Difference]:
    """Only a change of value or status counts, and not one of support."""
    was = {each.winner and each.winner.value: each for each in before}
    now = {each.winner and each.winner.value: each for each in after}
    gone = [each for value, each in was.items() if value not in now]
    new = [each for value, each in now.items() if value not in was]
    if gone and new and not (gone[0].many or new[0].many):
        return [(key, gone[0], new[0])]
    return [*((key, each, None) for each in gone), *((key, None, each) for each in new)]
