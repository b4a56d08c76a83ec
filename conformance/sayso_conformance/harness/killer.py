"""Kills the node between the steps of a case, so that the case tests what the node has saved.

A step is anything that a case asks of the node. It is a *change*, such as storing an item or
trusting an author, or a *look*, such as listing beliefs or connecting. Before a step, if the node
has confirmed anything since it last started, it is killed and started again, and the open sessions
connect anew. The case notices none of this.

A case is played twice. Killing before each look finds what was never saved. Killing before each
change finds what was saved and then loaded wrongly, which one more start might put right unseen.

Waiting is no step. A node that has yet to answer is left alone, as is one from which a session is
withholding answers, since what is under way on a connection may be lost with it.
"""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from .node import Node
    from .peer import Inviter
    from .session import Session

Step = Literal["look", "change"]
STEPS: tuple[Step, ...] = ("look", "change")


class Killer:
    """It does nothing without a victim."""

    def __init__(self, victim: "Node | None" = None, before: Step = "look") -> None:
        self._victim, self._before = victim, before
        self.kills = 0
        self.inviters: list[Inviter] = []
        self._sessions: dict[Session, Callable[[], Awaitable[None]]] = {}
        self._has_confirmed = self._is_killing = self._is_within_a_step = False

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

    @asynccontextmanager
    async def one_step(self, step: Step) -> AsyncIterator[None]:
        """For what many cases do alike, such as pairing. Kills within it would only cost time."""
        await self.before(step)
        was_within, self._is_within_a_step = self._is_within_a_step, True
        try:
            yield
        finally:
            self._is_within_a_step = was_within

    async def before(self, step: Step) -> None:
        node = self._victim if step == self._before and not self._is_within_a_step else None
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
