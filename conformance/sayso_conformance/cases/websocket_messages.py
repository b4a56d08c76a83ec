"""websocket.md: the listener's side of the upgrade, and messages."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ..harness.case import Section
from ..harness.checks import expect, expect_that
from ..harness.connection import Closed
from ..harness.http import HungUp, head_bytes
from ..harness.peer import Inviter
from ..harness.session import Session
from ..harness.stage import Stage
from ..harness.websocket import (
    BINARY,
    CLOSE,
    CONTINUATION,
    MAX_MESSAGE,
    MAX_REQUEST,
    PING,
    PONG,
    SWITCHING,
    TEXT,
    WebSocket,
    answer_headers,
    ask_upgrade,
    read_upgrade,
    request_headers,
)
from ..wire.frames import frame, padded
from .parties import joined, side_by_side
from .sync import bulky
from .time_passing import SECONDS_TO_BACK_OFF
from .websocket_steps import finish_join, trickle

case = Section("websocket", "websocket")

# A frame that takes more than two of the longest messages.
LONG_PING = padded(frame("ping", token=77), 150_000)

Framing = Callable[[WebSocket, bytes], bytes]


async def quiet_session(stage: Stage, role: str) -> Session:
    """One in which the node has that role, and has nothing more to say."""
    if role == "listener":
        session = await stage.session()
    else:
        inviter = await stage.inviter()
        await (await inviter.be_joined(stage.node)).connection.hang_up()
        session = await inviter.be_dialled()
    await session.sync()
    return session


async def send_framed(session: Session, value: object, framing: Framing) -> None:
    websocket = session.connection.websocket
    websocket.framing = lambda data: framing(websocket, data)
    await session.connection.send_frames(value)
    websocket.framing = websocket.messages


@case("WS-5", websocket=True)
async def accepts_any_upgrade(stage: Stage) -> None:
    """A listener heeds no path or other header, agrees to no extra, and reads 16,384 bytes."""
    peer = await stage.peer()
    requests = {
        "another path and host": ("/a/b?c", {"Host": "a.invalid", "Origin": "https://b.invalid"}),
        "other spellings": ("/", {"Connection": "keep-alive, upgrade", "Upgrade": "WebSocket"}),
        "an extension": ("/", {"Sec-WebSocket-Extensions": "permessage-deflate"}),
        "a subprotocol": ("/", {"Sec-WebSocket-Protocol": "chat"}),
        "a long path": ("/" + "a%zz/" * 1_000, {}),
        "a list of subprotocols": ("/", {"Sec-WebSocket-Protocol": "chat, chat,, a b"}),
        "a malformed extension": ("/", {"Sec-WebSocket-Extensions": "permessage-deflate; =;"}),
        "a proxy's headers": ("/", {"X-Forwarded-For": "unknown", "Authorization": "Basic eA=="}),
        "many headers": ("/", {f"x{number:x}": "" for number in range(2_010)}),
        "the longest": ("/", {"X-Padding": ""}),
    }
    for variant, (path, more) in requests.items():
        with stage.context.trying(variant):
            socket, address = await peer.open_socket()
            # Those that the upgrade needs come last.
            headers = more | request_headers(address) | more
            if "X-Padding" in more:
                headers["X-Padding"] = "x" * (
                    MAX_REQUEST - len(head_bytes("GET / HTTP/1.1", headers))
                )
            handshake = await peer.dial_over(await ask_upgrade(peer.http(socket), path, headers))
            await handshake.greet()
            await (await handshake.conclude()).hang_up()


@case("WS-5", websocket=True)
async def reads_an_upgrade_in_pieces(stage: Stage) -> None:
    """A listener takes a request that comes bit by bit, with its headers' names in lower case."""
    peer = await stage.peer()
    socket, address = await peer.open_socket()
    headers = request_headers(address)
    request = head_bytes("GET / HTTP/1.1", {name.lower(): it for name, it in headers.items()})
    await trickle(socket.send_all, request, 2, 40, len(request) - 3, len(request) - 1)
    http = peer.http(socket)
    expect("The status", (await http.receive("an answer to the upgrade")).words[1:2], ["101"])
    handshake = await peer.dial_over(WebSocket(http, is_client=True))
    await handshake.greet()
    await (await handshake.conclude()).hang_up()


@case("WS-6", websocket=True)
async def serves_nothing_else(stage: Stage) -> None:
    """A request that is no valid upgrade gets a status from 400 to 499, or no answer."""
    peer = await stage.peer()
    upgrade = request_headers(address := stage.node.addresses[0])
    host = {"Host": address.host_header}
    requests = {
        "a page": ("GET /", host),
        "a health check": ("GET /healthz", host),
        "an upgrade by POST": ("POST /", upgrade | {"Content-Length": "0"}),
        "an upgrade by HEAD": ("HEAD /", upgrade),
        "a question": ("OPTIONS /", host),
        "a body to come": ("POST /", host | {"Content-Length": "0", "Expect": "100-continue"}),
        "another version": ("GET /", upgrade | {"Sec-WebSocket-Version": "7"}),
        "a draft's version": ("GET /", upgrade | {"Sec-WebSocket-Version": "8"}),
        "another protocol": ("GET /", upgrade | {"Upgrade": "h2c"}),
        "a short key": ("GET /", upgrade | {"Sec-WebSocket-Key": "c2hvcnQ="}),
        "an old HTTP": ("GET / HTTP/1.0", upgrade),
        "no wish to upgrade": ("GET /", upgrade | {"Connection": "keep-alive"}),
        "no key": ("GET /", {k: it for k, it in upgrade.items() if k != "Sec-WebSocket-Key"}),
    }
    for variant, (line, headers) in requests.items():
        with stage.context.trying(variant), suppress(HungUp):
            http = peer.http((await peer.open_socket())[0])
            await http.send(line if "HTTP" in line else f"{line} HTTP/1.1", headers)
            words = (await http.receive("an answer")).words
            expect_that("The answer", "".join(words[1:2]).startswith("4"), "400 to 499", words)
    await peer.expect_served()


async def sends_short_messages(stage: Stage, role: str) -> None:
    """sends a long frame in binary messages of at most 65,536 bytes."""
    await stage.node.store(*(emissions := bulky(8)))
    session = await quiet_session(stage, role)
    expect("What did not arrive", [it for it in emissions if it.id not in session.items], [])


async def reads_any_split(stage: Stage, role: str) -> None:
    """reads the longest messages, tiny and empty ones, and fragments with a Pong between."""
    session = await quiet_session(stage, role)
    await session.connection.send_frames(LONG_PING)
    await session.answer("pong", 77)
    framings: dict[str, Framing] = {
        "a byte to a message": lambda it, data: it.messages(data, 1),
        "empty messages": lambda it, data: it.frame(BINARY) * 3 + it.messages(data),
        "fragments": lambda it, data: it.fragments(data, 5, between=it.frame(PONG, b"unasked")),
        "a Ping between fragments": lambda it, data: it.fragments(data, 9, between=it.frame(PING)),
        "an empty first fragment": lambda it, data: (
            it.frame(BINARY, final=False) + it.frame(CONTINUATION, data)
        ),
    }
    for token, (variant, framing) in enumerate(framings.items(), 100):
        with stage.context.trying(variant):
            await send_framed(session, frame("ping", token=token), framing)
            await session.answer("pong", token)
    with stage.context.trying("the longest message, in 20,000 fragments and more"):
        await send_framed(session, padded(frame("ping", token=78), 70_000), in_tiny_fragments)
        await session.answer("pong", 78)


def in_tiny_fragments(websocket: WebSocket, data: bytes) -> bytes:
    return websocket.fragments(data[:MAX_MESSAGE], 3) + websocket.messages(data[MAX_MESSAGE:])


def before(frames: Callable[[WebSocket], bytes]) -> Framing:
    return lambda websocket, data: frames(websocket) + websocket.messages(data)


async def ends_on_a_fault(stage: Stage, role: str) -> None:
    """ends the connection on a text message, a longer message or a broken frame."""
    over = MAX_MESSAGE + 1
    faults: dict[str, tuple[int, Framing]] = {
        "text": (1003, lambda it, data: it.frame(TEXT, b"hello") + it.messages(data)),
        "65,537 bytes": (1009, lambda it, data: it.messages(data, over)),
        "65,537 bytes in fragments": (
            1009,
            lambda it, data: it.fragments(data[:over], 30_000) + it.messages(data[over:]),
        ),
        "a reserved bit": (1002, lambda it, data: it.frame(BINARY, reserved=4) + it.messages(data)),
        "the wrong masking": (
            1002,
            lambda it, data: it.frame(BINARY, wrong_mask=True) + it.messages(data),
        ),
        "a stray fragment": (1002, lambda it, data: it.frame(CONTINUATION) + it.messages(data)),
        "an empty text": (1003, before(lambda it: it.frame(TEXT))),
        "text in fragments": (
            1003,
            before(lambda it: it.frame(TEXT, final=False) + it.frame(CONTINUATION)),
        ),
        "another reserved bit": (1002, before(lambda it: it.frame(PING, reserved=1))),
        "a reserved opcode": (1002, before(lambda it: it.frame(3))),
        "a reserved control opcode": (1002, before(lambda it: it.frame(11))),
        "a Ping in fragments": (1002, before(lambda it: it.frame(PING, final=False))),
        "a message within a message": (1002, before(lambda it: it.frame(BINARY, final=False))),
    }
    for variant, (status, framing) in faults.items():
        with stage.context.trying(variant):
            session = await quiet_session(stage, role)
            # But for the fault, these bytes would get a `pong`.
            await send_framed(session, LONG_PING, framing)
            with suppress(Closed):
                await session.answer("pong", 77)
                expect("The connection", "open", "closed")
            found = session.connection.websocket.status
            expect_that("The status of any Close", found in (status, None), str(status), found)
            session.connection.close()


async def answers_a_ping(stage: Stage, role: str) -> None:
    """answers a WebSocket Ping, or the last of several, with its data, and ignores a Pong."""
    session = await quiet_session(stage, role)
    websocket = session.connection.websocket

    async def pongs() -> list[bytes]:
        await session.ping()
        return websocket.pongs

    for data in (b"", os.urandom(125)):
        websocket.pongs.clear()
        await websocket.send_raw(websocket.frame(PONG, b"unasked") + websocket.frame(PING, data))
        expect("The Pongs", await stage.eventually("a Pong", pongs), [data])
    for burst in ([b"1", b"2", b"3"], [b"%d" % it for it in range(40)], [b"1", b"2", b""]):
        with stage.context.trying(f"{len(burst)} Pings in one write"):
            websocket.pongs.clear()
            await websocket.send_raw(b"".join(websocket.frame(PING, it) for it in burst))
            await expect_pong(stage, session, burst[-1])
            expect("Pongs that answer nothing", [it for it in await pongs() if it not in burst], [])
    with stage.context.trying("a Ping between fragments"):
        ping = websocket.frame(PING, b"\xff between")
        await send_framed(session, frame("ping", token=77), lambda it, d: it.fragments(d, 99, ping))
        await expect_pong(stage, session, b"\xff between")
    with stage.context.trying("a Ping that comes in pieces"):
        await trickle(websocket.send_raw, websocket.frame(PING, b"in pieces"), 1, 2, 4, 8)
        await expect_pong(stage, session, b"in pieces")


async def expect_pong(stage: Stage, session: Session, data: bytes) -> None:
    async def pongs() -> list[bytes]:
        await session.ping()
        return session.connection.websocket.pongs

    await stage.eventually("a Pong for the last Ping", pongs, lambda it: data in it)


async def closes_on_a_close(stage: Stage, role: str) -> None:
    """closes when it reads a Close, with any status or none, though TCP stays open."""
    for payload in (b"", (1001).to_bytes(2), (4000).to_bytes(2) + b"why not"):
        with stage.context.trying(f"a Close of {len(payload)} bytes"):
            connection = (await quiet_session(stage, role)).connection
            await connection.websocket.send_raw(connection.websocket.frame(CLOSE, payload))
            await connection.frames_until_closed()


for _requirement, _script in [
    ("WS-9", sends_short_messages),
    ("WS-10", reads_any_split),
    ("WS-11", ends_on_a_fault),
    ("WS-12", answers_a_ping),
    ("WS-13", closes_on_a_close),
]:
    for _role in ("listener", "dialler"):
        _name, _summary = f"{_role}_{_script.__name__}", f"A {_role} {_script.__doc__}"
        case.add(_name, _summary, _requirement, partial(_script, role=_role), websocket=True)


@case("WS-13", refusals="ticket-used", websocket=True)
async def reads_up_to_a_close(stage: Stage) -> None:
    """An `error` is read though a Close follows it in the same write."""
    handshake = await (await stage.inviter()).begin_join(stage.node)
    await handshake.read_hello()
    websocket = handshake.connection.websocket
    websocket.framing = lambda data: websocket.messages(data) + websocket.frame(CLOSE)
    await handshake.connection.send("error", code="ticket-used", text="sent by a test")
    expect("The error from `join`", (await stage.node.outcome("join")).get("error"), "ticket-used")


@case("WS-12 WS-10", websocket=True)
async def pings_before_the_inner_tls(stage: Stage) -> None:
    """In either role, a Ping and an empty message right behind the upgrade are taken as ever."""
    peer, inviter = await stage.peer(), await stage.inviter()
    socket, address = await peer.open_socket()
    dialled = await ask_upgrade(peer.http(socket), "/", request_headers(address))
    await dialled.send_raw(dialled.frame(PING, b"early") + dialled.frame(BINARY))
    handshake = await peer.dial_over(dialled)
    await handshake.greet()
    await expect_pong(stage, await peer.carry_on(await handshake.conclude()), b"early")

    request = await read_upgrade(http := inviter.http(await inviter.be_called(stage.node)))
    answer = head_bytes(SWITCHING, answer_headers(request.headers["sec-websocket-key"]))
    called = WebSocket(http, is_client=False)
    await called.send_raw(answer + called.frame(PING, b"early") + called.frame(BINARY))
    handshake = await inviter.answer_over(called)
    await finish_join(stage, handshake)
    # A joiner may close the connection on which it paired.
    with suppress(Closed):
        await expect_pong(stage, await inviter.carry_on(handshake.connection), b"early")


@case("LINK-21 WS-13 WS-11", websocket=True, slow=True, stays_up=True)
async def dials_again_however_it_ends(stage: Stage) -> None:
    """A joiner dials again after a Close with any status, a text message and a broken frame."""

    async def recover(inviter: Inviter, opcode: int, payload: bytes) -> None:
        with stage.context.trying(f"opcode {opcode}, with {payload!r}"):
            connection = (await inviter.be_dialled(SECONDS_TO_BACK_OFF)).connection
            await connection.websocket.send_raw(connection.websocket.frame(opcode, payload))
            await connection.frames_until_closed()
            await (await inviter.be_dialled(SECONDS_TO_BACK_OFF)).ping()

    ends = [(CLOSE, it.to_bytes(2)) for it in (1001, 1002, 1008, 4000)] + [(TEXT, b"x"), (3, b"")]
    await side_by_side(*[partial(recover, await joined(stage, "inviter"), *it) for it in ends])
