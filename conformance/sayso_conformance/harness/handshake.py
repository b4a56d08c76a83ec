"""The handshake in either role, one step at a time so that a case can spoil any of them."""

import os
from collections.abc import Sequence
from typing import Any

from ..wire.author import Author, present
from ..wire.cbor import Map
from ..wire.frames import frame
from ..wire.signatures import is_granted, link_message, verify
from .checks import Failure
from .connection import Connection
from .display import show

DIALLER, LISTENER = "dialler", "listener"


class Handshake:
    def __init__(
        self,
        connection: Connection,
        role: str,
        author: Author,
        node: bytes,
        extensions: Sequence[str],
    ) -> None:
        self.connection, self.role, self.author = connection, role, author
        self.node_role = LISTENER if role == DIALLER else DIALLER
        self.hello = frame(
            "hello",
            versions=[1],
            extensions=list(extensions),
            node=author.node,
            nonce=os.urandom(32),
        )
        self.node_hello: Map = {}
        self.node_auth: Map = {}
        self._node = node

    def message(self, role: str, certificate: bytes | None = None) -> bytes:
        hellos = {self.role: self.hello, self.node_role: self.node_hello}
        certificate = certificate or self.connection.certificate
        return link_message(role, hellos[DIALLER], hellos[LISTENER], certificate)

    def auth(self, **changes: Any) -> Map:
        usual = frame(
            "auth",
            key=self.author.key.public,
            grant=self.author.grant,
            signature=self.author.key.sign(self.message(self.role)),
            name=self.connection.party.partition("#")[0] if self.role == DIALLER else None,
        )
        return present(usual | changes)

    async def send_hello(self, **changes: Any) -> None:
        self.hello = present(self.hello | changes)
        await self.connection.send_frames(self.hello)

    async def read_hello(self) -> None:
        hello = self.node_hello = await self.connection.expect("hello")
        if hello["node"] != self._node or 1 not in hello["versions"]:
            expected = "the node " + show(self._node) + " and version 1"
            raise Failure("The node's `hello`", expected, show(hello), ("LINK-7",))

    async def read_auth(self) -> None:
        auth = self.node_auth = await self.connection.expect("auth")
        if not is_granted(self._node, auth["key"], auth["grant"]):
            raise Failure("The node's `auth`", "its root's grant", show(auth), ("LINK-7",))
        if not verify(auth["key"], auth["signature"], self.message(self.node_role)):
            expected = f"a signature over the transcript, as the {self.node_role}"
            raise Failure("The node's `auth`", expected, show(auth), ("LINK-7",))

    async def greet(self, **changes: Any) -> None:
        """All that comes before our `auth`."""
        if self.role == DIALLER:
            await self.send_hello(**changes)
            await self.read_hello()
            await self.read_auth()
        else:
            await self.read_hello()
            await self.send_hello(**changes)

    async def conclude(self, auth: Map | None = None, welcome: Map | None = None) -> Connection:
        """Our `auth`, and all that comes after it."""
        await self.connection.send_frames(auth or self.auth())
        if self.role == DIALLER:
            await self.connection.expect("welcome")
            if "ticket" in (auth or {}):
                self.connection.context.killer.note_confirmed()
        else:
            await self.read_auth()
            await self.connection.send_frames(welcome or frame("welcome", name="inviter"))
        self.connection.established = True
        self.connection.extensions = {*self.hello["extensions"]} & {*self.node_hello["extensions"]}
        return self.connection
