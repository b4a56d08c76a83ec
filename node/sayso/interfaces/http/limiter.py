"""Limits the open connections. A new one is always accepted, and an older one is closed for it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import trio

# Links and the store need open files too, and a process often has only 1,024.
_MAX_CONNECTIONS = 256
# While fewer connections than this have sent no token, none of them is closed, so that each has
# the time to send one.
_RESERVED_FOR_ANONYMOUS = 64


class ConnectionLimiter:
    def __init__(self) -> None:
        # The id of each connection's token, or None. The least recently used comes first.
        self._open: dict[trio.CancelScope, str | None] = {}

    @contextmanager
    def track(self) -> Iterator[Callable[[str], None]]:
        """Cancels the block to close its connection. Yields a function to record a valid token."""
        if len(self._open) >= _MAX_CONNECTIONS:
            self._close_one()
        with trio.CancelScope() as connection:
            self._open[connection] = None
            try:
                yield partial(self._record_token, connection)
            finally:
                self._open.pop(connection, None)

    def _record_token(self, connection: trio.CancelScope, token: str) -> None:
        if connection in self._open:
            del self._open[connection]
            self._open[connection] = token

    def _close_one(self) -> None:
        """Closes an anonymous connection, or if those are few, one of the token with the most."""
        counts = Counter(self._open.values())
        anonymous = counts.pop(None, 0)
        chosen = None if anonymous >= _RESERVED_FOR_ANONYMOUS else counts.most_common(1)[0][0]
        connection = next(each for each, token in self._open.items() if token == chosen)
        del self._open[connection]
        connection.cancel()
