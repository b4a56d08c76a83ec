"""SYNC-25: a peer that stalls, or fails, holds up no other link. Each nuisance is one case."""

import inspect
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import trio

from ..harness.case import Section
from ..harness.checks import Failure, expect
from ..harness.connection import Closed
from ..harness.peer import SECONDS_TO_REDIAL
from ..harness.session import Session
from ..harness.stage import Stage
from ..harness.tls import client_hello
from ..wire.author import UNKNOWN_KIND, Author, ids, statement
from ..wire.frames import WINDOW, frame, framed
from ..wire.names import node_text
from .parties import MAIL, correspondent, handed, in_time, joined, reset
from .sync import bulky

case = Section("neighbours", "link")

Socket = trio.socket.SocketType
# It returns the connection that it leaves open.
Nuisance = Callable[[Stage], Awaitable[Socket]]

_TRIES, _SECONDS_THAT_COUNT_AS_A_WAIT = 3, 1.5


async def expect_service(stage: Stage, standing: Session) -> None:
    """The node pairs, dials, floods and obeys its operator, and an older connection goes on."""
    writer = await stage.stranger("writer").connect(["fresh"], ticket=await stage.node.invite())
    await (await stage.inviter()).be_joined(stage.node)
    await writer.store(emission := Author().sample(area="fresh"))
    reply = await stage.node.do("claim", area="fresh", actor="owner", statement=statement(1))
    claimed = bytes.fromhex(reply["proposal"])
    await writer.until("the claim, unasked", lambda: claimed in writer.items)
    await standing.until("both, unasked", lambda: {emission.id, claimed} <= standing.items.keys())
    await standing.sync()


async def seconds_to_serve(stage: Stage, standing: Session) -> float:
    started = trio.current_time()
    await expect_service(stage, standing)
    return trio.current_time() - started


async def is_closed(connection: Socket) -> bool:
    if connection.fileno() < 0:  # The nuisance has reset it.
        return True
    with suppress(OSError):
        while connection.is_readable():
            if not await connection.recv(1 << 16):
                return True
        return False
    return True


async def despite(nuisance: Nuisance, stage: Stage) -> None:
    """A node that serves the others only once it has given up on the nuisance was held up by it.

    That may well be within the suite's patience, so it is told by the order of the two. A node
    that is merely slow shows the same order, but is as slow without the nuisance.
    """
    standing = await (await stage.peer("standing")).connect(["fresh"])
    for _ in range(_TRIES):
        connection = await nuisance(stage)
        seconds = await seconds_to_serve(stage, standing)
        came_after = seconds > _SECONDS_THAT_COUNT_AS_A_WAIT and await is_closed(connection)
        # The nuisance now goes without a word, which must not hurt the node either.
        reset(connection)
        usual = await seconds_to_serve(stage, standing)
        if not came_after or seconds < 2 * usual + _SECONDS_THAT_COUNT_AS_A_WAIT:
            return
    expected = f"service in about {usual:.1f} s, as without that connection"
    actual = f"service after {seconds:.1f} s, once that connection had closed"
    raise Failure(f"Other links, {_TRIES} times over", expected, actual)


def nuisance(*, in_websockets_too: bool = False) -> Callable[[Nuisance], Nuisance]:
    def declare(script: Nuisance) -> Nuisance:
        name, summary = script.__name__, f"{inspect.getdoc(script)} It holds up no other link"
        case.add(name, f"{summary}.", "SYNC-25", partial(despite, script))
        if in_websockets_too:
            case.add(
                f"websocket.{name}",
                f"{summary} in a WebSocket.",
                "SYNC-25",
                partial(despite, script),
                profile="websocket",
                websocket=True,
            )
        return script

    return declare


async def client_that_says(stage: Stage, data: bytes) -> Socket:
    stream, _ = await stage.stranger("nuisance").open_socket()
    await stream.send_all(data)
    return stream.socket


@nuisance(in_websockets_too=True)
async def silent_client(stage: Stage) -> Socket:
    """A client opens TCP, and says nothing."""
    return await client_that_says(stage, b"")


@nuisance(in_websockets_too=True)
async def client_of_another_protocol(stage: Stage) -> Socket:
    """A client sends bytes that are neither TLS nor HTTP."""
    return await client_that_says(stage, b"SSH-2.0-other\r\n\r\n" + bytes(range(256)))


@nuisance(in_websockets_too=True)
async def client_that_stops_in_its_greeting(stage: Stage) -> Socket:
    """A client stops after the first message of TLS, or within its request for a WebSocket."""
    start = b"GET / HTTP/1.1\r\nHost: " if stage.context.websocket else client_hello()
    return await client_that_says(stage, start)


@nuisance(in_websockets_too=True)
async def dialler_without_hello(stage: Stage) -> Socket:
    """A dialler finishes TLS, and sends no frame."""
    return (await stage.stranger("nuisance").dial()).connection.socket


@nuisance()
async def dialler_without_auth(stage: Stage) -> Socket:
    """A dialler sends `hello`, and no `auth`."""
    return (await stage.stranger("nuisance").greet()).connection.socket


@nuisance()
async def peer_without_subscribe(stage: Stage) -> Socket:
    """A peer finishes the handshake, and does not subscribe."""
    return (await (await stage.peer("nuisance")).shake_hands()).socket


@nuisance()
async def peer_that_stops_in_a_frame(stage: Stage) -> Socket:
    """A peer sends all of a frame but its end."""
    connection = (await stage.session("nuisance")).connection
    await connection.send_bytes(framed(frame("ping", token=1))[:-3])
    return connection.socket


@nuisance(in_websockets_too=True)
async def peer_that_breaks_the_transport(stage: Stage) -> Socket:
    """A peer writes bytes beneath its frames that are no TLS record, and no WebSocket frame."""
    connection = (await stage.session("nuisance")).connection.socket
    await connection.send(b"\x17\x03\x03\x00\x20" + b"\xff" * 32)
    return connection


async def peer_that_withholds(stage: Stage, *answers: str) -> Socket:
    session = await stage.session("nuisance")
    session.withholding = {*answers}
    for emission in Author().samples(WINDOW + 2):
        await stage.node.store(emission)
        for _ in ("the offer", "the send"):
            await session.ping()
    return session.connection.socket


@nuisance()
async def peer_that_answers_nothing(stage: Stage) -> Socket:
    """A peer reads all that it is told, and never answers, until the node's window is full."""
    return await peer_that_withholds(stage, "want", "ack")


@nuisance()
async def peer_that_acknowledges_nothing(stage: Stage) -> Socket:
    """A peer wants all that it is offered, and sends no `ack`, until the node's window is full."""
    return await peer_that_withholds(stage, "ack")


@nuisance()
async def peer_that_wants_and_vanishes(stage: Stage) -> Socket:
    """A peer sends requests, and its connection is reset before it has read any answer."""
    session = await stage.session("nuisance")
    await session.sync()
    requests = [session.send_frame(Author().sample()), session.offer_frame(Author().sample())]
    await session.connection.send_frames(*requests, frame("sync", token=99))
    reset(session.connection.socket)
    return session.connection.socket


async def stalled_peer(stage: Stage) -> Session:
    await stage.node.store(*(emissions := bulky(17)))
    session = await stage.session("nuisance")
    for _ in range(WINDOW):
        await session.ask(ids(emissions))
    return session


@nuisance(in_websockets_too=True)
async def peer_that_reads_nothing(stage: Stage) -> Socket:
    """A peer asks for more megabytes than the sockets hold, and reads none."""
    return (await stalled_peer(stage)).connection.socket


@nuisance(in_websockets_too=True)
async def silent_listener(stage: Stage) -> Socket:
    """A peer that the node dials takes the call, and says nothing."""
    return (await (await joined(stage, "nuisance")).accept_socket(SECONDS_TO_REDIAL)).socket


@nuisance()
async def listener_without_hello(stage: Stage) -> Socket:
    """A peer that the node dials finishes TLS, and sends no frame."""
    inviter = await joined(stage, "nuisance")
    return (await inviter.accept(allowance=SECONDS_TO_REDIAL)).connection.socket


@case("SYNC-25 LINK-21", slow=True)
async def silent_listener_at_a_restart(stage: Stage) -> None:
    """A node that starts dials each of its peers, though those before and after it say nothing."""
    inviters = [await joined(stage, f"peer{number}") for number in range(13)]
    await stage.node.stop()
    for inviter in inviters:
        await inviter.drop_calls()
    await stage.node.start()
    await in_time(stage, "a call", SECONDS_TO_REDIAL, lambda: inviters[6].is_dialled)
    await (await inviters[6].be_dialled()).sync()


@case("SYNC-25 LINK-22")
async def connections_that_vanish(stage: Stage) -> None:
    """Many connections that were reset, in the handshake or after it, leave no place taken."""
    peer = await stage.peer()

    async def serves() -> bool:
        # A node that has not yet noticed that one is gone may fail the next as `flooding`.
        with suppress(Closed):
            reset((await peer.greet()).connection.socket)
            session = await peer.connect()
            await session.ping()
            reset(session.connection.socket)
            return True
        return False

    for _ in range(70):
        reset((await peer.open_socket())[0].socket)
        await stage.eventually("a connection to be served", serves)


@case("SYNC-25 LINK-23 LINK-24")
async def stalled_peer_can_be_removed(stage: Stage) -> None:
    """The operator can change, and remove, the link of a peer that reads nothing."""
    standing = await (await stage.peer("standing")).connect(["fresh"])
    for act in ("link", "unlink"):
        stalled = await stalled_peer(stage)
        await expect_service(stage, standing)
        await stage.node.do(act, node=node_text(stalled.node), read=["other"], write=[])
    await expect_service(stage, standing)


@case("SYNC-25 ERA-8 SYNC-6")
async def peer_that_sends_nothing_wanted(stage: Stage) -> None:
    """What one peer was asked for, and does not send, is still wanted of another."""
    missing, offered = Author().samples(2)
    await stage.node.store(missing.bodiless())
    mute = await stage.session("mute")
    mute.answers_wants = False
    await mute.connection.send_frames(offer := mute.offer_frame(offered))
    await mute.answer("want", offer["number"])
    await mute.until("a want for the missing body", lambda: missing.id in mute.wanted)
    other = await stage.session("other")
    await other.until("a want for the missing body", lambda: missing.id in other.wanted)
    expect("The want for the same offer", await other.offer(offered), [offered.id])


@case("SYNC-25 MAIL-7 MAIL-16", profile="routing", transit=True)
async def hop_that_acknowledges_nothing(stage: Stage) -> None:
    """Parcels for a peer that leaves them unanswered, or is away, hold up no other's."""
    ann, mute = await correspondent(stage, "ann"), await correspondent(stage, "mute")
    bob, away = await correspondent(stage, "bob"), await stage.peer("away", extensions=MAIL)
    await mute.sync()
    mute.withholding = {"ack"}
    for _ in range(WINDOW + 2):
        for to in (mute.node, away.node):
            await ann.carry(Author().emit(UNKNOWN_KIND, {}, to=to))
        await stage.node.send(mute.node, "hello")
        await mute.ping()
    await ann.carry(parcel := Author().emit(UNKNOWN_KIND, {}, to=bob.node))
    await handed(bob, parcel.id)
    await handed(bob, await stage.node.send(bob.node, "hello"))
