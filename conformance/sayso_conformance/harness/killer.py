"""Kills the node between the steps of a case, so that every check is of what it has saved.

A step is anything that a case asks of the node: an act of the operator's, a new connection, or a
request in a session. Before each, if the node has confirmed anything since it last started, it is
killed and started again, and the open sessions connect anew. The case notices none of this.

Waiting is no step. A node that has yet to answer is left alone, as is one from which a session is
withholding answers, since what is under way on a connection may be lost with it.
"""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .node import Node
    from .peer import Inviter
    from .session import Session


class Killer:
    """It does nothing until it has a `victim`."""

    def __init__(self) -> None:
        self.victim: Node | None = None
        self.kills = 0
        self.inviters: list[Inviter] = []
        self._sessions: dict[Session, Callable[[], Awaitable[None]]] = {}
        self._has_confirmed = self._is_killing = False

    def note_confirmed(self) -> None:
        """The node has given an answer that the spec allows only once something is durable."""
        self._has_confirmed = True

    def note_session(self, session: "Session", resume: Callable[[], Awaitable[None]]) -> None:
        self._sessions[session] = resume

    def note_stopped(self) -> None:
        """A case that stops the node itself does not expect its sessions to go on."""
        if not self._is_killing:
            self._sessions.clear()
            self._has_confirmed = False

    async def before_step(self) -> None:
        node = self.victim
        if not (node and node.is_idle and self._has_confirmed) or self._is_killing:
            return
        sessions = [it for it in self._sessions if it.connection.is_open]
        if any(it.withholding for it in sessions):
            return
        self._is_killing = True
        try:
            await node.stop("kill")
            for inviter in self.inviters:
                await inviter.drop_calls()
            await node.start()
            for session in sessions:
                await self._sessions[session]()
        finally:
            self._is_killing = self._has_confirmed = False
        self.kills += 1
