"""The HTTP exchange that turns a connection into a WebSocket, from either side (WS-4 to WS-6)."""

import re
from contextlib import suppress

import trio
from wsproto import ConnectionType, WSConnection, events
from wsproto.utilities import RemoteProtocolError

from sayso_router.net.obstacles import PAGE_BYTES, PAGE_SECONDS, Obstacle, describe_answer
from sayso_router.net.websocket import WebSocketStream
from sayso_router.wire.tickets import Endpoint

MAX_REQUEST_BYTES = 16_384
# A header that is not ASCII gets past wsproto's own checks.
_FAULTS = (RemoteProtocolError, UnicodeError)
# wsproto checks neither the version of HTTP nor that the key is 16 bytes (WS-6).
_REQUEST_LINE = re.compile(rb"GET \S+ HTTP/1\.[1-9]\r?\n")
_KEY = re.compile(rb"(?i)\nsec-websocket-key:\s*[a-z0-9+/]{22}==[ \t]*\r?\n")
_UPGRADE_REQUIRED = events.RejectConnection(
    426,
    [(b"Upgrade", b"websocket"), (b"Connection", b"Upgrade"), (b"Sec-WebSocket-Version", b"13")],
)


async def accept(stream: trio.abc.Stream) -> WebSocketStream | None:
    """None if the other side asked for something else, or has gone."""
    websocket, head = WSConnection(ConnectionType.SERVER), b""
    with suppress(trio.BrokenResourceError):
        with suppress(*_FAULTS):
            while room := MAX_REQUEST_BYTES - len(head):
                if not (data := bytes(await stream.receive_some(room))):
                    break
                head += data
                websocket.receive_data(data)
                if next(websocket.events(), None):
                    if not (_REQUEST_LINE.match(head) and _KEY.search(head)):
                        break
                    await stream.send_all(websocket.send(events.AcceptConnection()))
                    return WebSocketStream(stream, websocket)
        await stream.send_all(websocket.send(_UPGRADE_REQUIRED))
    return None


async def request(stream: trio.abc.Stream, endpoint: Endpoint) -> WebSocketStream:
    websocket = WSConnection(ConnectionType.CLIENT)
    asking = websocket.send(events.Request(host=endpoint.host_header, target=endpoint.path))
    # A port for plain links expects TLS, and hangs up on anything else or sends an alert.
    if_plain = f"if that is the port of `sayso serve --listen`, dial it as {endpoint.host_and_port}"
    try:
        await stream.send_all(asking)
        answer = await _next_event(websocket, stream)
    except trio.BrokenResourceError:
        raise Obstacle("it hung up without an HTTP answer", if_plain) from None
    except _FAULTS:
        raise Obstacle("its answer is neither a WebSocket nor other HTTP", if_plain) from None
    if isinstance(answer, events.RejectConnection):
        page = await _read_page(websocket, stream) if answer.has_body else b""
        said = describe_answer(answer.status_code, answer.headers, page)
        raise Obstacle(f"a web server answered {said}", _remedy(answer.status_code))
    return WebSocketStream(stream, websocket)


def _remedy(status: int) -> str:
    if 300 <= status < 400:
        return "links follow no redirect, so give the final URL, with ws:// or wss://"
    if status in (401, 403, 407):
        return "have the web server let this node through without a login"
    if status >= 500:
        return "check that `sayso serve --websocket` is running behind it"
    return (
        "check the URL's scheme and path, and that the web server passes the headers Upgrade and"
        " Connection on to `sayso serve --websocket`"
    )


async def _next_event(websocket: WSConnection, stream: trio.abc.Stream) -> events.Event:
    while not (event := next(websocket.handshake.events(), None)):
        if not (data := await stream.receive_some()):
            raise trio.BrokenResourceError
        websocket.receive_data(bytes(data))
    return event


async def _read_page(websocket: WSConnection, stream: trio.abc.Stream) -> bytes:
    page = b""
    with trio.move_on_after(PAGE_SECONDS), suppress(trio.BrokenResourceError, *_FAULTS):
        while len(page) < PAGE_BYTES:
            event = await _next_event(websocket, stream)
            if not isinstance(event, events.RejectData) or event.body_finished:
                break
            page += event.data
    return page
