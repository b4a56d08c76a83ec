"""websocket.md: forward proxies. One inviter plays the proxy, and then the peer behind it."""

import base64

import trio

from ..harness.case import Section
from ..harness.checks import Failure, expect
from ..harness.http import Head
from ..harness.peer import Inviter
from ..harness.stage import Stage
from ..wire.names import ticket_text
from .websocket_steps import (
    NAME,
    NO_BODY,
    by_urls,
    expect_join_fails,
    finish_join,
    outer_tls,
    restart_with,
    serve_join,
    trusted_authority,
)

case = Section("websocket", "websocket")


async def read_connect(proxy: Inviter, socket: trio.SocketStream, target: str) -> Head:
    request = await proxy.http(socket).receive("`CONNECT`")
    found = [request.words, request.headers.get("host")]
    expect("The request to the proxy", found, [["CONNECT", target, "HTTP/1.1"], target])
    return request


async def be_asked(stage: Stage, proxy: Inviter, ticket: str, direct: Inviter) -> trio.SocketStream:
    """The node's connection to the proxy. A direct one is turned away, so that `join` ends."""

    async def turn_away() -> None:
        stream = await direct.accept_socket(allowance=stage.context.timeout)
        dialled.append(direct.name)
        await stream.aclose()

    dialled: list[str] = []
    socket: trio.SocketStream | Failure
    async with trio.open_nursery() as nursery:
        nursery.start_soon(turn_away)
        try:
            socket = await proxy.be_called(stage.node, ticket)
        except Failure as failure:
            socket = failure
        nursery.cancel_scope.cancel()
    expect("What the node dialled directly", dialled, [])
    if isinstance(socket, Failure):
        raise socket
    return socket


@case("WS-8 WS-14 WS-4")
async def names_the_host(stage: Stage) -> None:
    """A `wss` URL's host goes to the proxy with port 443, and into SNI and `Host` without it."""
    proxy = await stage.inviter("proxy")
    context = (await trusted_authority(stage, proxy=f"http://{proxy.endpoint}")).web_server(NAME)
    named: list[str | None] = []
    context.sni_callback = lambda connection, name, context: named.append(name)
    socket = await proxy.be_called(stage.node, by_urls(proxy, f"wss://{NAME}/sayso"))
    await read_connect(proxy, socket, f"{NAME}:443")
    await proxy.http(socket).send("HTTP/1.1 200 OK", {})
    request = await serve_join(stage, proxy, outer_tls(socket, context))
    expect("SNI and `Host`", [*named[:1], request.headers["host"]], [NAME, NAME])


def _dials_through_the_proxy(name: str, what: str, url: bool) -> None:
    async def script(stage: Stage) -> None:
        proxy, direct = await stage.inviter("proxy"), await stage.inviter("the peer")
        await restart_with(stage, proxy=f"http://ann:p%40ss%3Aword@{proxy.endpoint}")
        plain = ticket_text(proxy.ticket(endpoints=[direct.endpoint], urls=[]))
        ticket = by_urls(proxy, f"ws://{direct.endpoint}/") if url else plain
        socket = await be_asked(stage, proxy, ticket, direct)
        request = await read_connect(proxy, socket, direct.endpoint)
        login = "Basic " + base64.b64encode(b"ann:p@ss:word").decode()
        expect("`Proxy-Authorization`", request.headers.get("proxy-authorization"), login)
        await proxy.http(socket).send("HTTP/1.0 200 Connection established", {"Via": "1.0 suite"})
        if url:
            inner = await serve_join(stage, proxy, socket)
            expect("Credentials in the tunnel", inner.headers.get("proxy-authorization"), None)
        else:
            await finish_join(stage, await proxy.answer_over(socket))

    summary = f"A dialler reaches {what} on loopback through its proxy, with its credentials."
    case.add(name, summary, "WS-14", script)


_dials_through_the_proxy("endpoint_through_a_proxy", "an endpoint", url=False)
_dials_through_the_proxy("url_through_a_proxy", "a `ws` URL", url=True)


@case("WS-15")
async def never_goes_round_the_proxy(stage: Stage) -> None:
    """A dialler whose proxy refuses, or is down, does not dial the peer directly."""
    proxy, direct = await stage.inviter("proxy"), await stage.inviter("the peer")
    urls = [f"ws://{direct.endpoint}/"]
    ticket = ticket_text(direct.ticket(endpoints=[direct.endpoint], urls=urls))
    await restart_with(stage, proxy=f"http://{proxy.endpoint}")
    socket = await be_asked(stage, proxy, ticket, direct)
    for status in ("403 Forbidden", "502 Bad Gateway"):
        await read_connect(proxy, socket, direct.endpoint)
        await proxy.http(socket).send(f"HTTP/1.1 {status}", NO_BODY | {"Connection": "close"})
        await socket.aclose()
        if status.startswith("403"):
            await stage.eventually("a second try", lambda: either_is_dialled(proxy, direct))
            expect("Whether the peer was dialled directly", direct.is_dialled, False)
            socket = await proxy.accept_socket()
    with stage.context.waiting_for("the reply to `join`"):
        await expect_join_fails(stage, direct)
    await restart_with(stage, proxy=f"http://{await proxy.deaf_endpoint()}")
    await stage.node.begin("join", ticket=ticket, read=["*"], write=["*"])
    with stage.context.waiting_for("the reply to `join`"):
        await expect_join_fails(stage, direct)


async def either_is_dialled(*inviters: Inviter) -> bool:
    return any(it.is_dialled for it in inviters)
