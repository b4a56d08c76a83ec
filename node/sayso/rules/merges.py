"""Works out which subjects are one, and keeps apart those that are known to be distinct."""

from collections.abc import Iterable
from typing import NamedTuple

Pair = tuple[str, str]


class MergeConflict(NamedTuple):
    """A merge that did not take place, and the distinction that it would have broken."""

    merge: Pair
    because: Pair


class Merger:
    """Union-find. Whatever is given first prevails, so give every distinction before a merge."""

    def __init__(self) -> None:
        self._parent: dict[str, str] = {}
        self._size: dict[str, int] = {}
        self._name: dict[str, str] = {}
        # By root: the distinctions that involve any subject of its class.
        self._apart: dict[str, list[Pair]] = {}
        self.refused: list[MergeConflict] = []

    def keep_apart(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            roots = {self._root(each) for each in pair}
            if len(roots) == 2:
                for root in roots:
                    self._apart.setdefault(root, []).append(pair)

    def merge(self, pairs: Iterable[Pair]) -> None:
        """The class of each pair's first subject takes the name of the second's."""
        for pair in pairs:
            first, second = map(self._root, pair)
            if first == second:
                continue
            fewer, more = sorted((self._apart.get(each, []) for each in (first, second)), key=len)
            broken = (each for each in fewer if {*map(self._root, each)} == {first, second})
            if because := next(broken, None):
                self.refused.append(MergeConflict(pair, because))
                continue
            name = self._name.get(second, second)
            small, large = sorted((first, second), key=lambda root: self._size.get(root, 1))
            self._parent[small] = large
            self._size[large] = self._size.get(small, 1) + self._size.get(large, 1)
            self._name[large] = name
            more += fewer
            self._apart[large] = more

    def names(self) -> dict[str, str]:
        """Each merged subject, with its canonical name."""
        named = ((each, self._name[self._root(each)]) for each in {*self._parent, *self._name})
        return {subject: name for subject, name in named if subject != name}

    def _root(self, subject: str) -> str:
        while subject in self._parent:
            subject = self._parent[subject]
        return subject
