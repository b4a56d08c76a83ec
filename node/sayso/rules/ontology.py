"""What predicates mean here: how many values they hold, of what shape, and for how long."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

# The spec's extensions own these predicates, and have their own ways to show them.
RESERVED = "sayso."
NOTE = "note"
DEFAULT_SUBJECT = "notes"  # For a note that is about nothing in particular.
SAME_AS = "same_as"
DISTINCT_FROM = "distinct_from"
CORRECTIONS = (SAME_AS, DISTINCT_FROM)


class Predicate(NamedTuple):
    """`many` overrides the statements' own hint. `schema` is JSON text, `stale_after` is in ms."""

    many: bool | None = None
    schema: str | None = None
    stale_after: int | None = None
    latest: bool = False
    note: str | None = None

    def admits(self, value: str) -> bool:
        return self.schema is None or checker(self.schema)(json.loads(value))


UNDECLARED = Predicate()


@lru_cache(maxsize=256)
def checker(schema: str) -> Callable[[Any], bool]:
    """Raises ValueError for a bad schema. It fetches no reference, and no pattern backtracks."""
    import jsonschema_rs  # Slow to load, and most nodes have no schema.

    return jsonschema_rs.validator_for(
        json.loads(schema), offline=True, pattern_options=jsonschema_rs.RegexOptions()
    ).is_valid
