"""Finds the times at which the beliefs about some subjects changed, for `flipbook`."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sayso.projection.history import History
from sayso.rules import fold
from sayso.rules.fold import Backing, Folded, Key
from sayso.rules.items import LocalPolicy

State = dict[Key, list[Folded]]

# Most times at which support changes leave the beliefs as they are. This bounds the search.
_TRIES_PER_RESULT = 10
# Each try folds a whole key, so a key with many claims gets fewer. The search may fold this many
# backings, and besides that all of the support this many times.
_MOST_FOLDED, _WHOLE_FOLDS = 100_000, 8


class Transition(NamedTuple):
    time: int
    before: State
    after: State


class _Period(NamedTuple):
    """The support for each key, during a time in which the policy did not change."""

    local: LocalPolicy
    support: dict[Key, list[Backing]]
    # The times at which each key's support changes, and a cache of its beliefs between them.
    edges: dict[Key, list[int]]
    folded: dict[tuple[Key, int], list[Folded]]


class TransitionFinder:
    def __init__(
        self,
        history: History,
        subjects: Sequence[str],
        wanted: Callable[[Key], bool],
        *,
        believed: bool,
    ) -> None:
        self._history = history
        self._subjects = subjects
        self._wanted = wanted
        self._believed = believed
        self._policy_changes = history.policy_changes() if believed else []
        self._periods: dict[int, _Period] = {}
        self._budget = _MOST_FOLDED

    def find(
        self, since: int | None, until: int, limit: int | None
    ) -> tuple[list[Transition], bool]:
        """The latest changes, oldest first, and whether there may be earlier ones."""
        transitions: list[Transition] = []
        time: int | None = until + 1
        tries = 0
        while time is not None and (time := self._previous(time)) is not None:
            if since is not None and time < since:
                break
            tries += 1
            before, after = self._state(time - 1), self._state(time)
            changed = _winners(before) != _winners(after)
            full = changed and len(transitions) == limit
            if limit and (full or tries > _TRIES_PER_RESULT * limit or self._budget < 0):
                return transitions[::-1], True
            if changed:
                transitions.append(Transition(time, before, after))
        return transitions[::-1], False

    def _previous(self, time: int) -> int | None:
        """The last time before this one at which anything could have changed."""
        lists = (self._policy_changes, *self._period(time - 1).edges.values())
        places = ((each, bisect_right(each, time - 1)) for each in lists)
        return max((each[at - 1] for each, at in places if at), default=None)

    def _state(self, time: int) -> State:
        local, support, edges, folded = self._period(time)
        state = {}
        for key, backings in support.items():
            interval = key, bisect_right(edges[key], time)
            if interval not in folded:
                folded[interval] = fold.fold_key(key, backings, time, local)
                self._budget -= len(backings)
            state[key] = folded[interval]
        return state

    def _period(self, time: int) -> _Period:
        number = bisect_right(self._policy_changes, time)
        if number not in self._periods:
            history = self._history
            local, merged = history.policy_at(time if self._believed else None)
            names = {name for each in self._subjects for name in merged.all_names(each)}
            members: dict[Key, list[int]] = {}
            for ref, key in history.index.about(names).items():
                if self._wanted(key) and any(merged.is_about(key, s) for s in self._subjects):
                    members.setdefault(merged.canonical(key), []).append(ref)
            support = {
                key: history.believed(refs, local) if self._believed else history.true(refs, local)
                for key, refs in members.items()
            }
            edges = {
                k: sorted({*fold.edges(b, local.predicate(k.predicate))})
                for k, b in support.items()
            }
            self._budget += _WHOLE_FOLDS * sum(map(len, support.values()))
            self._periods[number] = _Period(local, support, edges, {})
        return self._periods[number]


def _winners(state: State) -> set[tuple[Key, str | None]]:
    return {(key, each.winner and each.winner.value) for key in state for each in state[key]}
