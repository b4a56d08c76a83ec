"""What all the parties to one case share: its transcript, its patience and its refusals."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import trio

from .checks import Failure, TimedOut
from .display import show, whole
from .killer import Killer

TO_NODE, FROM_NODE, NOTE = "→", "←", "·"

_MOST_LINES = 300
# Of the lines before those. A node that floods the suite must not fill its memory.
_MOST_EARLIER_CHARACTERS = 16_000_000


class Line(NamedTuple):
    seconds: float
    party: str
    direction: str
    text: str


class _Event(NamedTuple):
    seconds: float
    party: str
    direction: str
    title: str
    values: tuple[Any, ...]

    def line(self) -> Line:
        text = self.title
        for value in self.values:
            text += " " + show(value) if text else show(value)
        return Line(self.seconds, self.party, self.direction, text)


class Context:
    def __init__(self, timeout: float, *, websocket: bool = False, keep_all: bool = False) -> None:
        """Without `keep_all`, `whole_transcript` has no more lines than `transcript`."""
        self.timeout = timeout
        # Whether the node and the suite's peers listen for WebSockets, and not for plain links.
        self.websocket = websocket
        # Every code that the node has answered with.
        self.refusals: set[str] = set()
        self.killer = Killer()
        self._started = time.monotonic()
        self._events: deque[_Event] = deque(maxlen=_MOST_LINES)
        self._recorded = 0
        self._earlier: list[Line] = []
        self._room_for_earlier = _MOST_EARLIER_CHARACTERS if keep_all else 0

    def record(self, party: str, direction: str, title: str, *values: Any) -> None:
        if len(self._events) == _MOST_LINES and self._room_for_earlier > 0:
            self._earlier.append(self._events[0].line())
            self._room_for_earlier -= len(whole(self._earlier[-1].text))
        self._recorded += 1
        self._events.append(
            _Event(time.monotonic() - self._started, party, direction, title, values)
        )

    def transcript(self) -> list[Line]:
        """The last lines."""
        return self._after([])

    def whole_transcript(self) -> list[Line]:
        return self._after(self._earlier)

    def _after(self, earlier: list[Line]) -> list[Line]:
        lines = [event.line() for event in self._events]
        if dropped := self._recorded - len(earlier) - len(lines):
            lines.insert(0, Line(0, "suite", NOTE, f"{dropped} earlier lines are left out"))
        return earlier + lines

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
                "The node kept the suite waiting", expected, actual + f" in {seconds:g} s"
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
