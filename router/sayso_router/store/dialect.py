"""Rewrites the store's SQL for PostgreSQL. It is written for SQLite, and keeps close to both."""

import re
from functools import lru_cache

_REWRITES = (
    # Three ways to tell SQLite which index to use, or in which order to join.
    (r" INDEXED BY \w+", ""),
    (r"(?<=[ (])\+(?=[a-z])", ""),
    (r"\bCROSS JOIN\b", "JOIN"),
    # Comparisons in which a null equals a null.
    (r"\bIS NOT (?=[?:(])", "IS DISTINCT FROM "),
    (r"\bIS (?=[?:(])", "IS NOT DISTINCT FROM "),
    (r"(?s)^INSERT OR IGNORE (.*)", r"INSERT \1 ON CONFLICT DO NOTHING"),
)
_QUOTED_OR_PARAMETER = re.compile(r"'[^']*'|\?(\d*)|:([a-z_]+)")


@lru_cache(maxsize=512)
def for_postgres(sql: str) -> tuple[str, tuple[str, ...]]:
    """The statement with numbered parameters, and their names in order if they had any."""
    for pattern, replacement in _REWRITES:
        sql = re.sub(pattern, replacement, sql)
    names: dict[str, int] = {}
    unnumbered = iter(range(1, len(sql)))

    def numbered(found: re.Match[str]) -> str:
        number, name = found.groups()
        if name:
            return f"${names.setdefault(name, len(names) + 1)}"
        return found[0] if number is None else f"${number or next(unnumbered)}"

    return _QUOTED_OR_PARAMETER.sub(numbered, sql), tuple(names)
