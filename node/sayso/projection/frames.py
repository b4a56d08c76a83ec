"""Finds the times at which the beliefs about some subjects changed."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sayso.projection.follower import Projection
from sayso.projection.history import History, Outlook
from sayso.rules import fold
from sayso.rules.fold import Backing, Folded, Key

State = dict[Key, list[Folded]]

# Most times at which support changes leave the beliefs as they are. This bounds the search.
_TRIES_PER_FRAME = 10
# A try folds a whole key, so a crowded one gets fewer: this many backings, and a few whole folds.
_MOST_FOLDED, _WHOLE_FOLDS = 100_000, 8


class Still(NamedTuple):
    time: int
    before: State
    after: State


class _Era(NamedTuple):
    """The support for each key, as one policy reads it."""

    outlook: Outlook
    support: dict[Key, list[Backing]]
    # Each key's own edges, and its beliefs between them, so that none is folded twice.
    edges: dict[Key, list[int]]
    folded: dict[tuple[Key, int], list[Folded]]


class Reel:
    def __init__(
        self,
        history: History,
        projection: Projection,
        subjects: Sequence[str],
        wanted: Callable[[Key], bool],
        *,
        believed: bool,
    ) -> None:
        self._history = history
        self._index = projection.index
        self._subjects = subjects
        self._wanted = wanted
        self._believed = believed
        self._turns = history.turning_points() if believed else []
        self._eras: dict[int, _Era] = {}
        self._allowance = _MOST_FOLDED

    def stills(self, since: int | None, until: int, limit: int | None) -> tuple[list[Still], bool]:
        """The latest changes, oldest first, and whether there may be earlier ones."""
        stills: list[Still] = []
        time: int | None = until + 1
        tries = 0
        while time is not None and (time := self._previous(time)) is not None:
            if since is not None and time < since:
                break
            tries += 1
            before, after = self._state(time - 1), self._state(time)
            changed = _gist(before) != _gist(after)
            if limit and (
                tries > _TRIES_PER_FRAME * limit
                or self._allowance < 0
                or (changed and len(stills) == limit)
            ):
                return stills[::-1], True
            if changed:
                stills.append(Still(time, before, after))
        return stills[::-1], False

    def _previous(self, time: int) -> int | None:
        """The last time before this one at which anything could have changed."""
        lists = (self._turns, *self._era(time - 1).edges.values())
        places = ((each, bisect_right(each, time - 1)) for each in lists)
        return max((each[at - 1] for each, at in places if at), default=None)

    def _state(self, time: int) -> State:
        outlook, support, edges, folded = self._era(time)
        state = {}
        for key, backings in support.items():
            stretch = key, bisect_right(edges[key], time)
            if stretch not in folded:
                folded[stretch] = fold.fold_key(key, backings, time, outlook.local)
                self._allowance -= len(backings)
            state[key] = folded[stretch]
        return state

    def _era(self, time: int) -> _Era:
        number = bisect_right(self._turns, time)
        if number not in self._eras:
            history = self._history
            local, namings = outlook = history.outlook(time if self._believed else None)
            names = {name for each in self._subjects for name in namings.any_name(each)}
            members: dict[Key, list[int]] = {}
            for ref, key in self._index.about(names).items():
                homes = (namings.home((key[0], each, key[2])) for each in self._subjects)
                if self._wanted(key) and (home := namings.home(key)) in homes:
                    members.setdefault(home, []).append(ref)
            support = {
                key: history.believed(refs, local) if self._believed else history.true(refs, local)
                for key, refs in members.items()
            }
            edges = {k: sorted({*fold.edges(support[k], local.predicate(k[2]))}) for k in support}
            self._allowance += _WHOLE_FOLDS * sum(map(len, support.values()))
            self._eras[number] = _Era(outlook, support, edges, {})
        return self._eras[number]


def _gist(state: State) -> set[tuple[Key, str | None]]:
    return {(key, each.winner and each.winner.value) for key in state for each in state[key]}
