"""websocket.md: URLs, the dialler's side of the upgrade, and the outer TLS."""

import ssl
from contextlib import suppress

import trio

from ..harness.authority import Authority
from ..harness.case import Section
from ..harness.checks import Inapplicable, expect, expect_that
from ..harness.http import Head, head_bytes
from ..harness.peer import LOOPBACK, Inviter
from ..harness.stage import Stage
from ..harness.websocket import SWITCHING, WebSocket, answer_headers, grant_upgrade, read_upgrade
from ..spec import vectors
from ..wire.author import Author
from ..wire.cbor import Map
from ..wire.names import ticket_text
from ..wire.urls import PLACEHOLDER, addresses_in
from .group_keeping import Keeper
from .group_steps import Outsider
from .time_passing import SECONDS_TO_BACK_OFF
from .vectors import item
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


@case("WS-1", websocket=True)
async def ticket_has_the_url(stage: Stage) -> None:
    """A node that takes only WebSockets writes its URL in `urls`, beside the placeholder."""
    ticket = await stage.node.invite()
    expect("The ticket's `endpoints`", ticket["endpoints"], [PLACEHOLDER])
    expect("The ticket's `urls`", addresses_in(ticket), stage.node.addresses)
    await (await stage.stranger().connect(ticket=ticket)).ping()


@case("WS-1", websocket=True)
async def malformed_urls_are_skipped(stage: Stage) -> None:
    """A malformed URL is not dialled, and spoils neither the ticket nor the URLs after it."""
    inviter = await stage.inviter()
    at = inviter.endpoint
    malformed = [f"{it}{at}/bad" for it in ("http://", "WS://", "ws://ann@", "")]
    malformed += [f"ws://{at}{it}" for it in ("/bad#a", "?bad", "/b ad")]
    socket = await inviter.be_called(stage.node, by_urls(inviter, *malformed, f"ws://{at}/good"))
    expect("The path", (await serve_join(stage, inviter, socket)).words[1], "/good")


@case("WS-1", websocket=True)
async def odd_paths_are_malformed(stage: Stage) -> None:
    """A path with a character outside the form, even at its end, is not dialled."""
    inviter = await stage.inviter()
    malformed = [f"ws://{inviter.endpoint}/bad{it}" for it in '\n\\[|"\u00e9#']
    longest = f"ws://{inviter.endpoint}/".ljust(255, "x")
    socket = await inviter.be_called(stage.node, by_urls(inviter, *malformed, longest))
    path = (await serve_join(stage, inviter, socket)).words[1]
    expect("The URL that was dialled", f"ws://{inviter.endpoint}{path}", longest)


@case("WS-1", websocket=True)
async def malformed_field_is_ignored(stage: Stage) -> None:
    """With a `urls` that is not 1 to 8 texts, a joiner dials the endpoints."""
    for variant in ("a text", "empty", "nine URLs", "with a number", "empty text", "256 bytes"):
        with stage.context.trying(variant):
            inviter = await stage.inviter()
            url = f"ws://{inviter.endpoint}/"
            odd = {"empty text": "", "256 bytes": "\u00e9" * 128}.get(variant, 7)
            urls = {"a text": url, "empty": [], "nine URLs": [url] * 9}.get(variant, [url, odd])
            ticket = ticket_text(inviter.ticket(endpoints=[inviter.endpoint], urls=urls))
            socket = await inviter.be_called(stage.node, ticket)
            await finish_join(stage, await inviter.answer_over(socket))


@case("WS-1", websocket=True)
async def invitation_has_the_url(stage: Stage) -> None:
    """A keeper passes its hub's URL on in an invitation."""

    async def invites(party: Keeper) -> None:
        invitation = await party.invite()
        place = {name: invitation.get(name) for name in ("endpoints", "urls")}
        expect("Where the invitation leads", place, party.hub.place())

    await require_groups(stage)
    await Keeper.plays(invites)(stage)


@case("WS-1 WS-2", websocket=True)
async def joins_a_group_by_a_url(stage: Stage) -> None:
    """A joiner dials the URL in an invitation."""

    async def follows(party: Outsider) -> None:
        invitation = await party.follow()
        expect("The secrets shown to the hub", {*party.hub.secrets_shown}, {invitation["secret"]})

    await require_groups(stage)
    await Outsider.plays(follows)(stage)


async def require_groups(stage: Stage) -> None:
    if "groups" not in (await stage.node.do("describe"))["profiles"]:
        raise Inapplicable("The node lacks `groups`.")


@case("WS-2")
async def urls_come_before_endpoints(stage: Stage) -> None:
    """A joiner tries each URL in turn, also past one that hangs up, and then the endpoints."""
    inviter = await stage.inviter()
    urls = [f"ws://{it}" for it in (await inviter.deaf_endpoint(), inviter.endpoint)]
    urls = [urls[0], f"{urls[1]}/first", f"{urls[1]}/second"]
    ticket = ticket_text(inviter.ticket(endpoints=[inviter.endpoint], urls=urls))
    socket = await inviter.be_called(stage.node, ticket)
    for path in ("/first", "/second"):
        request = await inviter.http(socket).receive(f"a request for {path}")
        expect("The path", request.words[1:2], [path])
        await socket.aclose()
        socket = await inviter.accept_socket()
    await finish_join(stage, await inviter.answer_over(socket))


@case("WS-2", websocket=True)
async def url_is_dialled_again(stage: Stage) -> None:
    """A node that is killed after joining dials the same URL when it is back."""
    inviter = await stage.inviter()
    await inviter.be_joined(stage.node)
    await stage.node.stop("kill")
    while inviter.is_dialled:
        await (await inviter.accept_socket()).aclose()
    await stage.node.start()
    await (await inviter.be_dialled()).ping()


@case("WS-3", refusals="bad-body")
async def cards_with_any_urls(stage: Stage) -> None:
    """A card is stored whether its `urls` is sound or not, unlike one with bad `endpoints`."""
    expect("The outcome", await stage.node.admit(Author().card(endpoints=7)), "bad-body")
    for vector in vectors("websocket")["cards"]:
        with stage.context.trying(vector["name"]):
            expect("The outcome", await stage.node.admit(item(vector)), "stored")


@case("WS-4")
async def asks_for_the_upgrade(stage: Stage) -> None:
    """A dialler sends the URL's path as it is written, its host and port, and no extension."""
    for path in ("", "/a/../b%7E//c?d=e&f", "//A/%zz/./?", "/._~%!$&'()*+,;=:@/?-'"):
        inviter = await stage.inviter()
        ticket = by_urls(inviter, f"ws://{inviter.endpoint}{path}")
        request = await serve_join(stage, inviter, await inviter.be_called(stage.node, ticket))
        found = [request.words[1], request.headers["host"]]
        expect("The path and `Host`", found, [path or "/", inviter.endpoint])


@case("WS-4")
async def takes_only_a_valid_answer(stage: Stage) -> None:
    """A dialler gives up on a page, a redirect, a wrong proof and an extension."""
    inviter, elsewhere = await stage.inviter(), await stage.inviter("the redirect's target")
    answers: dict[str, tuple[str, Map]] = {
        "a wrong proof": (SWITCHING, answer_headers("another key")),
        "an extension": (SWITCHING, {"Sec-WebSocket-Extensions": "permessage-deflate"}),
        "a subprotocol": (SWITCHING, {"Sec-WebSocket-Protocol": "chat"}),
        "another protocol": (SWITCHING, {"Upgrade": "h2c"}),
        "a page": ("HTTP/1.1 200 OK", NO_BODY),
        "a redirect": ("HTTP/1.1 307 Moved", NO_BODY | {"Location": f"ws://{elsewhere.endpoint}/"}),
    }
    ticket = by_urls(inviter, f"ws://{inviter.endpoint}/")
    for variant, (line, headers) in answers.items():
        with stage.context.trying(variant):
            socket = await inviter.be_called(stage.node, ticket)
            request = await read_upgrade(http := inviter.http(socket))
            await http.send(line, answer_headers(request.headers["sec-websocket-key"]) | headers)
            await socket.send_eof()
            with stage.context.waiting_for("the node to give up"):
                # It may send a Close, but no binary message.
                first = await first_byte(socket)
                expect_that("What the node sent next", first in (b"", b"\x88"), "no message", first)
                await expect_join_fails(stage, elsewhere)
    await serve_join(stage, inviter, await inviter.be_called(stage.node, ticket))


async def first_byte(stream: trio.abc.Stream) -> bytes:
    with suppress(trio.BrokenResourceError):
        return bytes(await stream.receive_some(1))
    return b""


@case("WS-8")
async def checks_the_outer_certificate(stage: Stage) -> None:
    """With `wss`, a dialler refuses an unknown root, another host's certificate and an old one."""
    authority, inviter = await trusted_authority(stage), await stage.inviter()
    ticket = by_urls(inviter, f"wss://{inviter.endpoint}/")
    refused = {
        "an unknown root": Authority().web_server(LOOPBACK),
        "for another host": authority.web_server(NAME),
        "expired": authority.web_server(LOOPBACK, days=-1),
    }
    for variant, context in refused.items():
        with stage.context.trying(variant):
            stream = outer_tls(await inviter.be_called(stage.node, ticket), context)
            with stage.context.waiting_for("the node to give up"):
                expect("What the node sent inside the outer TLS", await first_byte(stream), b"")
                await expect_join_fails(stage)
    socket = await inviter.be_called(stage.node, ticket)
    await serve_join(stage, inviter, outer_tls(socket, authority.web_server(LOOPBACK)))


@case("WS-8 WS-2", slow=True)
async def checks_the_certificate_each_time(stage: Stage) -> None:
    """A dialler takes any root in its file, and checks again whenever it dials again."""
    authority, inviter = Authority(), await stage.inviter()
    roots = stage.node.folder / "roots.pem"
    roots.write_bytes(Authority().pem + authority.pem + Authority().pem)
    await restart_with(stage, roots=str(roots))
    sound = authority.web_server(LOOPBACK)
    socket = await inviter.be_called(stage.node, by_urls(inviter, f"wss://{inviter.endpoint}/"))
    await serve_join(stage, inviter, outer_tls(socket, sound))
    await socket.aclose()

    async def first_sent(context: ssl.SSLContext) -> bytes:
        socket = await inviter.accept_socket(SECONDS_TO_BACK_OFF)
        with stage.context.waiting_for("the node to ask for an upgrade, or give up"):
            first = await first_byte(outer_tls(socket, context))
        await socket.aclose()
        return first

    expect(
        "What it sent to an unknown root", await first_sent(Authority().web_server(LOOPBACK)), b""
    )
    await restart_quietly(stage, inviter)
    expect("What it sent after a restart", await first_sent(sound), b"G")
    del stage.node.settings["roots"]
    await restart_quietly(stage, inviter)
    expect("What it sent once that root was not given", await first_sent(sound), b"")


@case("WS-4")
async def takes_any_valid_answer(stage: Stage) -> None:
    """A dialler takes a `101` that comes bit by bit, in other spellings and with other headers."""
    inviter = await stage.inviter()
    socket = await inviter.be_called(stage.node, by_urls(inviter, f"ws://{inviter.endpoint}/"))
    request = await read_upgrade(http := inviter.http(socket))
    proof = answer_headers(request.headers["sec-websocket-key"])["Sec-WebSocket-Accept"]
    headers = {"set-cookie": "x" * 2_000, "upgrade": "WebSocket", "connection": "upgrade"}
    answer = head_bytes("HTTP/1.1 101 Go ahead", headers | {"sec-websocket-accept": proof})
    await trickle(socket.send_all, answer, 10, 1_000, len(answer) - 3, len(answer) - 1)
    await finish_join(stage, await inviter.answer_over(WebSocket(http, is_client=False)))


async def expect_path(inviter: Inviter, socket: trio.SocketStream, path: str) -> Head:
    request = await read_upgrade(inviter.http(socket))
    expect("The path", request.words[1], path)
    return request


@case("WS-2")
async def goes_on_at_every_stage(stage: Stage) -> None:
    """A joiner gets to the last of 8 URLs and 8 endpoints, however the others fail."""
    inviter = await stage.inviter()
    statuses = "401 Unauthorized", "404 Not Found", "503 Service Unavailable", "200 OK"
    after_upgrade = b"", b"\x88\x00", b"\x82\x08not TLS!"
    urls = [f"wss://{inviter.endpoint}/", *(f"ws://{inviter.endpoint}/{it}" for it in range(7))]
    endpoints = [await inviter.deaf_endpoint() for _ in range(7)] + [inviter.endpoint]
    socket = await inviter.be_called(
        stage.node, ticket_text(inviter.ticket(urls=urls, endpoints=endpoints))
    )
    with stage.context.waiting_for("the node to give up on an unknown root"):
        await first_byte(outer_tls(socket, Authority().web_server(LOOPBACK)))
    mishaps: list[str | bytes] = [*statuses, *after_upgrade]
    for number, mishap in enumerate(mishaps):
        await socket.aclose()
        socket = await inviter.accept_socket(SECONDS_TO_BACK_OFF)
        request = await expect_path(inviter, socket, f"/{number}")
        if isinstance(mishap, str):
            await inviter.http(socket).send(f"HTTP/1.1 {mishap}", NO_BODY)
        else:
            await (await grant_upgrade(inviter.http(socket), request)).send_raw(mishap)
    await socket.aclose()
    await finish_join(stage, await inviter.answer_over(await inviter.accept_socket()))


@case("WS-2 LINK-21", slow=True)
async def dials_again_in_the_same_order(stage: Stage) -> None:
    """A joiner keeps all the addresses of its latest ticket, and begins again with the first."""
    old, inviter = await stage.inviter("old"), await stage.inviter()
    inviter.author = old.author
    socket = await old.be_called(stage.node, by_urls(old, f"ws://{old.endpoint}/old"))
    await serve_join(stage, old, socket)
    await socket.aclose()
    urls = [f"ws://{inviter.endpoint}{path}" for path in ("/z?1", "/a")]
    ticket = ticket_text(inviter.ticket(endpoints=[inviter.endpoint], urls=urls))
    socket = await inviter.be_called(stage.node, ticket)
    await expect_path(inviter, socket, "/z?1")
    await socket.aclose()
    await serve_join(stage, inviter, socket := await inviter.accept_socket())
    await socket.aclose()
    for variant in ("after a loss", "after a change of patterns and a kill"):
        with stage.context.trying(variant):
            for path in ("/z?1", "/a"):
                await expect_path(
                    inviter, socket := await inviter.accept_socket(SECONDS_TO_BACK_OFF), path
                )
                await socket.aclose()
            handshake = await inviter.answer_over(await inviter.accept_socket(SECONDS_TO_BACK_OFF))
            await handshake.greet()
            await (await inviter.carry_on(await handshake.conclude())).ping()
            await stage.node.link(inviter.node, ["*"], ["sayso.net"])
            await restart_quietly(stage, inviter, old)
    expect("Whether the old ticket's URL was dialled", old.is_dialled, False)
