"""Whether two holds on paths can name the same file (PULSE-11, PULSE-12). No I/O."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sayso_router.wire.bodies import Content

_Token = TypeVar("_Token")
# One part of a path, as characters. None stands for `*` and the empty text for `?`.
_Part = tuple[str | None, ...]


def meet(one: Content, other: Content) -> bool:
    if "path" not in one or "path" not in other:
        return False
    if set(one["repository"]).isdisjoint(other["repository"]):
        return False
    if one["shape"] == other["shape"] == "file":
        return bool(one["path"] == other["path"])
    return _intersect(_parts(one), _parts(other), _parts_meet)


def _parts(hold: Content) -> list[_Part | None]:
    """None stands for any number of parts."""
    names = [] if hold["path"] == "." else hold["path"].split("/")
    if hold["shape"] != "glob":
        return [*map(tuple, names), *[None] * (hold["shape"] == "folder")]
    wild = {"*": None, "?": ""}
    return [None if name == "**" else tuple(wild.get(c, c) for c in name) for name in names]


def _parts_meet(one: _Part, other: _Part) -> bool:
    return one == other or _intersect(one, other, lambda a, b: a == b or not a or not b)


def _intersect(
    one: Sequence[_Token | None],
    other: Sequence[_Token | None],
    agree: Callable[[_Token, _Token], bool],
) -> bool:
    """Whether any sequence fits both patterns. None matches any number of tokens."""
    # A stranger can send any glob. These two steps bound the work by the other path's length.
    one, other = _merge_wildcards(one), _merge_wildcards(other)
    if _is_too_long(one, other) or _is_too_long(other, one):
        return False
    todo, seen = [(0, 0)], {(0, 0)}  # Each pair of positions is visited once: no backtracking.
    while todo:
        i, j = todo.pop()
        heads = [*one[i : i + 1], *other[j : j + 1]]
        if not heads:
            return True
        steps = []
        if None in heads:  # The wildcard ends here, or matches the other side's token.
            steps = [(i + 1, j)] * (i < len(one)) + [(i, j + 1)] * (j < len(other))
        elif len(heads) == 2 and agree(*(each for each in heads if each is not None)):
            steps = [(i + 1, j + 1)]
        todo += [each for each in steps if each not in seen]
        seen.update(steps)
    return False


def _merge_wildcards(pattern: Sequence[_Token | None]) -> list[_Token | None]:
    """Several wildcards in a row match the same as one."""
    return [it for at, it in enumerate(pattern) if not (at and it is None is pattern[at - 1])]


def _is_too_long(pattern: Sequence[_Token | None], other: Sequence[_Token | None]) -> bool:
    return None not in other and len(pattern) - pattern.count(None) > len(other)
