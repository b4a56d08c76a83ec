"""A node played by the suite, which dials the node under test or is dialled by it."""

import os
import ssl
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from copy import copy
from functools import partial
from itertools import count
from typing import Any, Protocol

import trio

from ..wire.author import Author
from ..wire.cbor import Map
from ..wire.emission import HOUR, now
from ..wire.names import ticket_text
from ..wire.urls import PLACEHOLDER, Address
from .checks import Failure
from .connection import Connection
from .context import NOTE, Context
from .display import show
from .handshake import DIALLER, LISTENER, Handshake
from .http import Http
from .node import EVERYTHING, Node
from .session import Session
from .tls import Certified, Tls, dialler_context, listener_context
from .websocket import WebSocket, ask_upgrade, grant_upgrade, read_upgrade, request_headers

LOOPBACK = "127.0.0.1"
SECONDS_TO_REDIAL = 5


class Target(Protocol):
    """The node under test, as far as a peer needs to know it."""

    @property
    def id(self) -> bytes: ...

    @property
    def addresses(self) -> list[Address]: ...


class NoTls(Failure):
    """TCP connected, and TLS did not."""


class Peer:
    def __init__(
        self,
        context: Context,
        sockets: ExitStack,
        target: Target,
        name: str,
        author: Author,
        extensions: Sequence[str] = (),
        areas: Sequence[str] = EVERYTHING,
    ) -> None:
        self.context, self.name, self.author, self.extensions = context, name, author, extensions
        self._sockets, self._target, self._areas = sockets, target, areas
        self._connections = count(1)

    @property
    def node(self) -> bytes:
        return self.author.node

    def http(self, stream: trio.abc.Stream) -> Http:
        return Http(self.context, self.name, stream)

    async def open_socket(self) -> tuple[trio.SocketStream, Address]:
        await self.context.killer.before("look")
        reason = "no address"
        for address in self._target.addresses:
            host, port, *_ = address
            reason = f"no answer from {host}:{port}"
            with trio.move_on_after(self.context.timeout):
                try:
                    stream = await trio.open_tcp_stream(host, port)
                except (OSError, OverflowError, UnicodeError) as error:
                    reason = str(error)
                else:
                    self._sockets.callback(stream.socket.close)
                    return stream, address
        raise Failure("Dialling the node", "a TCP connection", reason)

    async def _secure(
        self,
        stream: trio.SocketStream | WebSocket,
        role: str,
        context: ssl.SSLContext,
        certificate: bytes,
    ) -> Handshake:
        party = f"{self.name}#{next(self._connections)}"
        self.context.record(party, NOTE, f"connected, as the {role}")
        tls = Tls(stream, context)
        try:
            with self.context.waiting_for("the TLS handshake"):
                await tls.handshake()
        except ssl.SSLError as error:
            tls.close()
            self.context.record(party, NOTE, f"TLS failed: {error.reason}")
            raise NoTls("The TLS handshake", "success", str(error.reason)) from None
        connection = Connection(self.context, party, tls, certificate or tls.peer_certificate)
        return Handshake(connection, role, self.author, self._target.id, self.extensions)

    async def dial(self, context: ssl.SSLContext | None = None) -> Handshake:
        """TCP, any upgrade and TLS, and no frame yet."""
        socket, address = await self.open_socket()
        if not address.scheme:
            return await self.dial_over(socket, context)
        stream: trio.abc.Stream = socket
        if address.scheme == "wss":  # Only a node in service is behind a web server.
            outer = ssl.create_default_context()
            stream = trio.SSLStream(
                socket, outer, server_hostname=address.host, https_compatible=True
            )
            try:
                with self.context.waiting_for("the outer TLS"):
                    await stream.do_handshake()
            except trio.BrokenResourceError as error:
                raise Failure("The outer TLS", "success", str(error.__cause__), ()) from None
        websocket = await ask_upgrade(self.http(stream), address.path, request_headers(address))
        return await self.dial_over(websocket, context)

    async def dial_over(
        self, stream: trio.SocketStream | WebSocket, context: ssl.SSLContext | None = None
    ) -> Handshake:
        return await self._secure(stream, DIALLER, context or dialler_context(), b"")

    async def greet(self, **changes: Any) -> Handshake:
        handshake = await self.dial()
        await handshake.greet(**changes)
        return handshake

    async def shake_hands(self, ticket: Map | None = None) -> Connection:
        if ticket:
            await self.context.killer.before("change")
        handshake = await self.greet()
        return await handshake.conclude(handshake.auth(**_showing(ticket)))

    async def expect_turned_away(self, code: str, ticket: Map | None = None) -> None:
        handshake = await self.greet()
        await handshake.connection.send_frames(handshake.auth(**_showing(ticket)))
        await handshake.connection.expect_failure(code)

    async def connect(
        self,
        areas: Sequence[str] | None = None,
        cursor: bytes | None = None,
        ticket: Map | None = None,
    ) -> Session:
        session = await self.carry_on(await self.shake_hands(ticket), areas, cursor)
        # A copy, since the case may go on to give this peer another key or other extensions.
        return self._lasting(session, copy(self).shake_hands)

    def _lasting(self, session: Session, reopen: Callable[[], Awaitable[Connection]]) -> Session:
        """Has the session go on, on a connection from `reopen`, whenever the node is killed."""

        async def resume() -> None:
            await session.resume(await reopen())

        self.context.killer.note_session(session, resume)
        return session

    async def carry_on(
        self,
        connection: Connection,
        areas: Sequence[str] | None = None,
        cursor: bytes | None = None,
    ) -> Session:
        session = Session(connection, self.author)
        return await session.subscribe(self._areas if areas is None else areas, cursor)

    async def expect_served(self) -> None:
        """The usual positive control: a sound connection works."""
        session = await self.connect()
        await session.ping()
        await session.hang_up()


class Inviter(Peer):
    """A peer that listens, on a port of its own that stays open for as long as the case."""

    _listener: trio.SocketListener
    secret = b""

    async def listen(self) -> None:
        self._listener = await self._open_port(0)
        self.secret = os.urandom(16)

    async def _open_port(self, port: int) -> trio.SocketListener:
        (listener,) = await trio.open_tcp_listeners(port, host=LOOPBACK)
        self._sockets.callback(listener.socket.close)
        return listener

    async def refuse_calls(self, seconds: float) -> None:
        """Stops listening for so long, and meanwhile holds the port against anything else."""
        address = self._listener.socket.getsockname()
        with trio.socket.socket() as holder:
            holder.setsockopt(trio.socket.SOL_SOCKET, trio.socket.SO_REUSEADDR, 1)
            self._listener.socket.close()
            await holder.bind(address)
            await trio.sleep(seconds)
        self._listener = await self._open_port(address[1])

    async def drop_calls(self) -> None:
        """Closes the connections that wait to be accepted."""
        while self.is_dialled:
            (await self._listener.accept()).socket.close()

    @property
    def endpoint(self) -> str:
        return f"{LOOPBACK}:{self._listener.socket.getsockname()[1]}"

    @property
    def is_dialled(self) -> bool:
        """Whether a connection is waiting to be accepted."""
        return self._listener.socket.is_readable()

    async def deaf_endpoint(self) -> str:
        """A port that refuses connections, and that we hold so that nothing else can take it."""
        deaf = self._sockets.enter_context(trio.socket.socket())
        await deaf.bind((LOOPBACK, 0))
        return f"{LOOPBACK}:{deaf.getsockname()[1]}"

    def place(self, *endpoints: str) -> Map:
        """The fields of a ticket that lead to these ports, or to ours, in the way of this run."""
        endpoints = endpoints or (self.endpoint,)
        if self.context.websocket:
            return {"endpoints": [PLACEHOLDER], "urls": [f"ws://{it}/" for it in endpoints]}
        return {"endpoints": list(endpoints)}

    def ticket(self, **changes: Any) -> Map:
        usual = {
            "node": self.node,
            **self.place(),
            "secret": self.secret,
            "expires": now() + HOUR,
        }
        return usual | changes

    async def accept_socket(self, allowance: float = 0) -> trio.SocketStream:
        with self.context.waiting_for("the node to dial", allowance=allowance):
            stream = await self._listener.accept()
        self._sockets.callback(stream.socket.close)
        return stream

    async def answer(
        self, stream: trio.SocketStream, certified: Certified | None = None
    ) -> Handshake:
        """Any upgrade and TLS, and no frame yet."""
        if not self.context.websocket:
            return await self.answer_over(stream, certified)
        http = self.http(stream)
        return await self.answer_over(
            await grant_upgrade(http, await read_upgrade(http)), certified
        )

    async def answer_over(
        self, stream: trio.SocketStream | WebSocket, certified: Certified | None = None
    ) -> Handshake:
        return await self._secure(stream, LISTENER, *(certified or listener_context()))

    async def accept(self, certified: Certified | None = None, allowance: float = 0) -> Handshake:
        return await self.answer(await self.accept_socket(allowance), certified)

    async def be_called(self, node: Node, ticket: str | None = None) -> trio.SocketStream:
        """Has the operator join us. The case goes on with the connection, and reads the reply."""
        text = ticket or ticket_text(self.ticket())
        await node.begin("join", ticket=text, read=EVERYTHING, write=EVERYTHING)
        if await self._is_answered_before_dialled(node):
            reply = await node.outcome("join")
            raise Failure("The node answered `join` without dialling", "a connection", show(reply))
        return await self.accept_socket()

    async def begin_join(
        self, node: Node, ticket: str | None = None, certified: Certified | None = None
    ) -> Handshake:
        return await self.answer(await self.be_called(node, ticket), certified)

    async def _is_answered_before_dialled(self, node: Node) -> bool:
        async def until(event: Callable[[], Awaitable[None]]) -> None:
            await event()
            nursery.cancel_scope.cancel()

        with self.context.waiting_for("the node to dial"):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(until, partial(node.replied, "join"))
                nursery.start_soon(
                    until, partial(trio.lowlevel.wait_readable, self._listener.socket)
                )
        return not self.is_dialled

    async def be_joined(
        self, node: Node, ticket: str | None = None, certified: Certified | None = None
    ) -> Handshake:
        handshake = await self.begin_join(node, ticket, certified)
        await handshake.greet()
        await handshake.conclude()
        await node.finish("join")
        return handshake

    async def be_dialled(self, allowance: float = SECONDS_TO_REDIAL) -> Session:
        """Serves the connection that a node owes to a peer that it joined."""

        async def take_call() -> Connection:
            handshake = await self.accept(allowance=allowance)
            await handshake.greet()
            return await handshake.conclude()

        return self._lasting(await self.carry_on(await take_call()), take_call)


def _showing(ticket: Map | None) -> Map:
    return {"ticket": ticket["secret"]} if ticket else {}
