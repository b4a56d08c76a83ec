"""What the methods for erasing return."""

from dataclasses import field

from sayso.core.result_base import Result
from sayso.core.results import LogEntry


class Erased(Result):
    """`erased` is gone here and asked to be removed everywhere; `erased_here` only here.

    `peers` may have had the text already, and so may a packet if `packed`. `scrubbed` is False
    if the text may still be in the node's files: for now, as the store is very big or busy, or
    the disk full; or for good in `unopened`, the stores that were set aside and cannot be read.
    After a dry run nothing is gone, and `found` has one row for each of the latest 20 claims,
    messages or settings that would be, of `total_found`.
    """

    erased: list[str]
    erased_here: list[str]
    peers: list[str]
    packed: bool
    scrubbed: bool
    unopened: list[str]
    # Set for a hub in PostgreSQL, whose dead rows keep the text until `compact`.
    database: str | None = None
    dry_run: bool = False
    found: list[LogEntry] = field(default_factory=list)
    total_found: int = 0


class Grace(Result):
    seconds: int
