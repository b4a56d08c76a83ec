"""How a case ends, when it does not pass."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ..wire.author import ids
from ..wire.emission import Emission
from .display import contrast, show


class Failure(Exception):
    """The node broke the spec.

    `requirements` says which part, where that is more exact than all that the case names.
    """

    def __init__(
        self, what: str, expected: str, actual: str, requirements: tuple[str, ...] | None = None
    ) -> None:
        super().__init__(f"{what}: expected {expected}, got {actual}")
        self.what, self.expected, self.actual = what, expected, actual
        self.requirements = requirements


class TimedOut(Failure):
    pass


class Inapplicable(Exception):
    """The node made a choice that the spec permits, and that leaves nothing to test."""


class Unusable(Exception):
    """The run cannot be made as asked. The message is a sentence for the person who asked."""


class Unfit(Exception):
    """An adapter cannot take part in a comparison. The message is a sentence that says why."""


def expect(what: str, actual: Any, expected: Any) -> None:
    if actual != expected:
        raise Failure(what, *contrast(expected, actual))


def expect_that(what: str, holds: object, expected: str, actual: Any) -> None:
    if not holds:
        raise Failure(what, expected, show(actual))


def expect_random(what: str, draws: Sequence[bytes]) -> None:
    shown = [it.hex() for it in draws]
    expect_that(what, len(set(draws)) == len(draws), "all different", shown)
    # A counter or a clock would leave most bytes the same in every draw.
    fixed = sum(len(set(column)) == 1 for column in zip(*draws, strict=True))
    expect_that(what, fixed < 4, "random bytes", shown)


def expect_among(what: str, found: Collection[bytes], wanted: Iterable[Emission]) -> None:
    """For lists of ids to which the node is free to add, as with its card."""
    if missing := [it for it in wanted if it.id not in found]:
        raise Failure(what, "to include " + show(missing), "only " + show(list(found)))


def expect_absent(what: str, found: Collection[bytes], unwanted: Iterable[Emission]) -> None:
    if present := [it for it in unwanted if it.id in found]:
        raise Failure(what, "none of " + show(ids(present)), show(present))
