"""What the methods for erasing return."""

from sayso.core.result_base import Result


class Erased(Result):
    """`erased` is gone here and asked to be removed everywhere; `erased_here` only here.

    `peers` may have had the text already, and so may a packet if `packed`. `scrubbed` is False
    if the text may still be in the node's files: for now, as another process is reading them or the
    disk is full, or for good in `unopened`, the stores set aside by a restore that cannot be read.
    """

    erased: list[str]
    erased_here: list[str]
    peers: list[str]
    packed: bool
    scrubbed: bool
    unopened: list[str]


class Grace(Result):
    seconds: int
