"""Checks of the arguments that many operations take."""

import os
from collections.abc import Sequence

from sayso_router.errors import SaysoError

StrPath = str | os.PathLike[str]

# Past this, SQLite could not add an offset to a limit.
_MAX_COUNT = 2**61


def as_list(given: Sequence[str]) -> Sequence[str]:
    """Treats one string as a list of one. Otherwise "ops.*" would be read letter by letter."""
    return (given,) if isinstance(given, str) else given


def checked_limit(limit: int, everything: bool) -> int | None:
    """Returns None for no limit."""
    if limit < 1:
        raise SaysoError("bad-limit", "the limit has to be 1 or more")
    return None if everything else min(limit, _MAX_COUNT)


def checked_offset(offset: int) -> int:
    if offset < 0:
        raise SaysoError("bad-limit", "the offset has to be 0 or more")
    return min(offset, _MAX_COUNT)


def page_of(limit: int, offset: int, everything: bool) -> slice:
    most, first = checked_limit(limit, everything), checked_offset(offset)
    return slice(first, None if most is None else first + most)
