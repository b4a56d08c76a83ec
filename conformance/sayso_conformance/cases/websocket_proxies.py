"""websocket.md: forward proxies. One inviter plays the proxy, and then the peer behind it."""

import base64

import trio

from ..harness.case import Section
from ..harness.checks import Failure, expect, expect_that
from ..harness.http import Head, head_bytes
from ..harness.peer import LOOPBACK, Inviter
from ..harness.stage import Stage
from ..harness.websocket import read_upgrade
from ..wire.names import ticket_text
from ..wire.urls import PLACEHOLDER
from .time_passing import SECONDS_TO_BACK_OFF
from .websocket_dialling import first_byte
from .websocket_steps import (
    NAME,
    NO_BODY,
    by_urls,
    expect_join_fails,
    finish_join,
    outer_tls,
    restart_quietly,
    restart_with,
    serve_join,
    trickle,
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


@case("WS-14 WS-4 WS-2 WS-1 WS-8")
async def every_form_of_address(stage: Stage) -> None:
    """Each form of host and port is named rightly to the proxy, and in `Host` behind it."""
    proxy = await stage.inviter("proxy")
    authority = await trusted_authority(stage, proxy=f"http://{proxy.endpoint}")
    # The IPv6 form of the proxy's own address, so that even a direct call would reach only us.
    six = proxy.endpoint.replace(LOOPBACK, "[::ffff:7f00:1]")
    forms = {
        f"ws://{NAME}": (f"{NAME}:80", NAME),
        f"ws://{NAME}:80/": (f"{NAME}:80", NAME),
        f"ws://{NAME}:443/": (f"{NAME}:443", f"{NAME}:443"),
        f"wss://{NAME}:80/": (f"{NAME}:80", f"{NAME}:80"),
        f"wss://{NAME}:443": (f"{NAME}:443", NAME),
        f"ws://a_b-1.{NAME}:65535/": (f"a_b-1.{NAME}:65535", f"a_b-1.{NAME}:65535"),
        f"ws://{six}/": (six, six),
    }
    urls, endpoints = [f"ws://{NAME}:65536/", *forms], [PLACEHOLDER, six, f"{NAME}:7"]
    socket = await proxy.be_called(
        stage.node, ticket_text(proxy.ticket(urls=urls, endpoints=endpoints))
    )
    for url, (target, host) in forms.items():
        with stage.context.trying(url):
            await read_connect(proxy, socket, target)
            await proxy.http(socket).send("HTTP/1.1 200 OK", {})
            stream = outer_tls(socket, authority.web_server(NAME)) if "wss:" in url else socket
            expect("`Host`", (await read_upgrade(proxy.http(stream))).headers["host"], host)
            await socket.aclose()
            socket = await proxy.accept_socket()
    await read_connect(proxy, socket, six)
    await socket.aclose()
    await read_connect(proxy, socket := await proxy.accept_socket(), f"{NAME}:7")
    await proxy.http(socket).send("HTTP/1.1 200 OK", {})
    await finish_join(stage, await proxy.answer_over(socket))


@case("WS-8 WS-14")
async def checks_the_certificate_in_a_tunnel(stage: Stage) -> None:
    """Behind a proxy, a certificate for the proxy, or for a host above or below, is refused."""
    proxy = await stage.inviter("proxy")
    authority = await trusted_authority(stage, proxy=f"http://{proxy.endpoint}")
    contexts = {it: authority.web_server(it) for it in (LOOPBACK, f"a.{NAME}", NAME[4:])}
    for host, context in contexts.items():
        with stage.context.trying(f"for {host}"):
            socket = await proxy.be_called(stage.node, by_urls(proxy, f"wss://{NAME}/"))
            await read_connect(proxy, socket, f"{NAME}:443")
            await proxy.http(socket).send("HTTP/1.1 200 OK", {})
            with stage.context.waiting_for("the node to give up"):
                first = await first_byte(outer_tls(socket, context))
                expect("What the node sent inside the outer TLS", first, b"")
                await socket.aclose()
                await expect_join_fails(stage)


@case("WS-14 WS-15")
async def only_success_opens_a_tunnel(stage: Stage) -> None:
    """Any status from 200 to 299 opens a tunnel, however it is split, and no other does."""
    proxy = await stage.inviter("proxy")
    await restart_with(stage, proxy=f"http://{proxy.endpoint}")
    statuses = 300, 407, 503, 204, 299, 200
    ticket = by_urls(proxy, *(f"ws://{NAME}:{it}/" for it in statuses))
    socket = await proxy.be_called(stage.node, ticket)
    for status in statuses:
        with stage.context.trying(f"status {status}"):
            await read_connect(proxy, socket, f"{NAME}:{status}")
            answer = head_bytes(f"HTTP/1.1 {status} Not 200 OK", NO_BODY | {"Via": "x" * 2_000})
            await trickle(socket.send_all, answer, 10, len(answer) - 3, len(answer) - 1)
            if status == statuses[-1]:
                break
            if status < 300:
                await read_upgrade(proxy.http(socket))
            else:
                await socket.send_eof()
                with stage.context.waiting_for("the node to give up"):
                    first = await first_byte(socket)
                # It may ask for its next tunnel on the same connection.
                expect_that("What the node sent next", first in (b"", b"C"), "no upgrade", first)
            await socket.aclose()
            socket = await proxy.accept_socket()
    await serve_join(stage, proxy, socket)


@case("WS-14 WS-15 LINK-21", slow=True)
async def dials_again_through_the_proxy(stage: Stage) -> None:
    """A link that was made directly is dialled through the proxy of each start, on every try."""
    proxy, direct = await stage.inviter("proxy"), await stage.inviter("peer")
    await direct.be_joined(stage.node)

    async def tunnel(login: str) -> trio.SocketStream:
        with stage.context.waiting_for("the node to dial", allowance=SECONDS_TO_BACK_OFF):
            while not await either_is_dialled(proxy, direct):  # noqa: ASYNC110
                await trio.sleep(0.01)
        expect("Whether the peer was dialled directly", direct.is_dialled, False)
        request = await read_connect(proxy, socket := await proxy.accept_socket(), direct.endpoint)
        basic = "Basic " + base64.b64encode(login.encode()).decode()
        expect("`Proxy-Authorization`", request.headers.get("proxy-authorization"), basic)
        return socket

    # The second login is long, and has the two characters in which the forms of base64 differ.
    logins = {"a%2Bb+c:%2541%c3%a9": "a+b+c:%41\u00e9", "u:" + "~%3F" * 40: "u:" + "~?" * 40}
    for written, login in logins.items():
        stage.node.settings["proxy"] = f"http://{written}@{proxy.endpoint}"
        await restart_quietly(stage, proxy, direct)
        await (await tunnel(login)).aclose()
        await proxy.http(socket := await tunnel(login)).send("HTTP/1.1 200 OK", {})
        handshake = await direct.answer(socket)
        await handshake.greet()
        await (await direct.carry_on(await handshake.conclude())).hang_up()
        await tunnel(login)
    del stage.node.settings["proxy"]
    await restart_quietly(stage, proxy, direct)
    await (await direct.be_dialled()).ping()
