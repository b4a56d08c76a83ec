"""What the methods for erasing return."""

from sayso.core.result_base import Result


class Erased(Result):
    """`erased` is gone here and asked to be removed everywhere; `erased_here` only here.

    `peers` may have had the text already, and so may a packet if `packed`. `scrubbed` is False
    if the text may still be in the node's files: for now, as the store is very big or busy, or
    the disk full; or for good in `unopened`, the stores that were set aside and cannot be read.
    """

    erased: list[str]
    erased_here: list[str]
    peers: list[str]
    packed: bool
    scrubbed: bool
    unopened: list[str]
    # Set for a hub in PostgreSQL, whose dead rows keep the text until `compact`.
    database: str | None = None


class Grace(Result):
    seconds: int
