"""How long work reports its progress."""

from collections.abc import Callable

# Called with how much is done, and how much there is in all, if that is known.
Progress = Callable[[int, int | None], None]


def quiet(done: int, total: int | None) -> None:
    """The progress report that goes nowhere."""
