"""What all the parties to one case share: its transcript, its patience and its refusals."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import trio

from .checks import Failure, TimedOut
from .display import show

TO_NODE, FROM_NODE, NOTE = "→", "←", "·"

_MOST_LINES = 300


class Line(NamedTuple):
    seconds: float
    party: str
    direction: str
    text: str


class Context:
    def __init__(self, timeout: float, *, websocket: bool = False) -> None:
        self.timeout = timeout
        # Whether the node and the suite's peers listen for WebSockets, and not for plain links.
        self.websocket = websocket
        # Every code that the node has answered with.
        self.refusals: set[str] = set()
        self._started = time.monotonic()
        self._lines: deque[tuple[float, str, str, str, tuple[Any, ...]]] = deque(maxlen=_MOST_LINES)
        self._recorded = 0

    def record(self, party: str, direction: str, title: str, *values: Any) -> None:
        self._recorded += 1
        self._lines.append((time.monotonic() - self._started, party, direction, title, values))

    def transcript(self) -> list[Line]:
        lines = [
            Line(seconds, party, direction, " ".join([title, *map(show, values)]).strip())
            for seconds, party, direction, title, values in self._lines
        ]
        if dropped := self._recorded - len(lines):
            lines.insert(0, Line(0, "suite", NOTE, f"{dropped} earlier lines are left out"))
        return lines

    @contextmanager
    def waiting_for(
        self, expected: str, *, allowance: float = 0, instead: Callable[[], str] | None = None
    ) -> Iterator[None]:
        """Bounds a wait. `allowance` is the time that the spec itself gives the node."""
        seconds = self.timeout + allowance
        with trio.move_on_after(seconds) as scope:
            yield
        if scope.cancelled_caught:
            actual = instead() if instead else "no such thing"
            raise TimedOut(
                "The node kept the suite waiting", expected, f"{actual} in {seconds:g} s"
            )

    @contextmanager
    def trying(self, variant: str) -> Iterator[None]:
        """Says in the transcript, and in any failure, which of a case's variants is meant."""
        self.record("suite", NOTE, variant)
        try:
            yield
        except Failure as failure:
            failure.what += f" ({variant})"
            raise
