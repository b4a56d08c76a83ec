"""Which connections stay open when there are too many. A newcomer always gets a seat."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import trio

# Links and the store need open files too, and a process often has only 1,024.
_SEATS = 256
# Up to this many strangers are never turned out, so that each has the time to show a token.
_FOR_STRANGERS = 64


class Seats:
    def __init__(self) -> None:
        # The token that each connection has shown, if any. The longest unused comes first.
        self._taken: dict[trio.CancelScope, str | None] = {}

    @contextmanager
    def taken(self) -> Iterator[Callable[[str], None]]:
        """The block is cancelled if it has to make way. Gives a function to note a valid token."""
        if len(self._taken) >= _SEATS:
            self._make_room()
        with trio.CancelScope() as seat:
            self._taken[seat] = None
            try:
                yield partial(self._note, seat)
            finally:
                self._taken.pop(seat, None)

    def _note(self, seat: trio.CancelScope, token: str) -> None:
        if seat in self._taken:
            del self._taken[seat]
            self._taken[seat] = token

    def _make_room(self) -> None:
        """A stranger goes, or if they are few, a connection of the token that has the most."""
        counts = Counter(self._taken.values())
        strangers = counts.pop(None, 0)
        loser = None if strangers >= _FOR_STRANGERS else counts.most_common(1)[0][0]
        seat = next(each for each, token in self._taken.items() if token == loser)
        del self._taken[seat]
        seat.cancel()
