"""A hub played by the suite, which serves the node's connections while a case goes on."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio

from .checks import TimedOut
from .connection import Closed
from .http import HungUp
from .peer import Inviter, NoTls
from .session import Session


class Hub(Inviter):
    """It takes all that the node offers, and offers nothing. So the case decides what arrives."""

    # The code with which it fails any secret.
    refusal: str | None = None
    secrets_shown: list[bytes]
    sessions: list[Session]

    @asynccontextmanager
    async def serving(self) -> AsyncIterator["Hub"]:
        self.secrets_shown, self.sessions = [], []
        await self.listen()
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._accept_all, nursery)
                yield self
                nursery.cancel_scope.cancel()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    async def received(self) -> set[bytes]:
        """The ids of the items that have come over the node's own connections."""
        return {it for session in self.sessions for it in session.items}

    async def _accept_all(self, nursery: trio.Nursery) -> None:
        while True:
            stream = await self._listener.accept()
            self._sockets.callback(stream.socket.close)
            nursery.start_soon(self._serve, stream)

    async def _serve(self, stream: trio.SocketStream) -> None:
        # The node may hang up or be stopped at any moment, and then dials again.
        with suppress(Closed, HungUp, NoTls, TimedOut):
            handshake = await self.answer(stream)
            connection = handshake.connection
            await handshake.greet()
            await connection.send_frames(handshake.auth())
            await handshake.read_auth()
            if secret := handshake.node_auth.get("ticket"):
                self.secrets_shown.append(secret)
            if secret and self.refusal:
                await connection.send("error", code=self.refusal, text="as the case has it")
                await connection.hang_up()
                return
            await connection.send("welcome", name=self.name)
            connection.established = True
            self.sessions.append(session := await self.carry_on(connection))
            await session.serve()
        await stream.aclose()
