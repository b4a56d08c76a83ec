"""Steps for the cases in which the node dials a web server or a proxy that the suite plays."""

import ssl
from collections.abc import Awaitable, Callable
from itertools import pairwise

import trio

from ..harness.authority import Authority
from ..harness.checks import expect, expect_that
from ..harness.handshake import Handshake
from ..harness.http import Head
from ..harness.peer import Inviter
from ..harness.stage import Stage
from ..harness.websocket import grant_upgrade, read_upgrade
from ..wire.names import ticket_text
from ..wire.urls import PLACEHOLDER

# Only ever given to a node whose proxy is the suite, so nobody looks it up.
NAME = "hub.conformance.invalid"
NO_BODY = {"Content-Length": "0"}


def by_urls(inviter: Inviter, *urls: str) -> str:
    return ticket_text(inviter.ticket(endpoints=[PLACEHOLDER], urls=list(urls)))


async def finish_join(stage: Stage, handshake: Handshake) -> None:
    await handshake.greet()
    await handshake.conclude()
    await stage.node.finish("join")


async def serve_join(stage: Stage, inviter: Inviter, stream: trio.abc.Stream) -> Head:
    """From the upgrade to the adapter's reply. Returns the node's request."""
    request = await read_upgrade(http := inviter.http(stream))
    await finish_join(stage, await inviter.answer_over(await grant_upgrade(http, request)))
    return request


async def expect_join_fails(stage: Stage, *spared: Inviter) -> None:
    """It also fails at once if the node dials one of the `spared`."""
    async with trio.open_nursery() as nursery:

        async def until_dialled() -> None:
            while not any(it.is_dialled for it in spared):  # noqa: ASYNC110
                await trio.sleep(0.01)
            nursery.cancel_scope.cancel()

        nursery.start_soon(until_dialled)
        await stage.node.replied("join")
        nursery.cancel_scope.cancel()
    expect("What the node dialled besides", [it.name for it in spared if it.is_dialled], [])
    reply = await stage.node.outcome("join")
    expect_that("Joining", "error" in reply, "an error", reply)


async def restart_with(stage: Stage, **settings: str) -> None:
    stage.node.settings |= settings
    await stage.node.restart()


async def trusted_authority(stage: Stage, **settings: str) -> Authority:
    authority, path = Authority(), stage.node.folder / "roots.pem"
    path.write_bytes(authority.pem)
    await restart_with(stage, roots=str(path), **settings)
    return authority


def outer_tls(socket: trio.SocketStream, context: ssl.SSLContext) -> trio.abc.Stream:
    return trio.SSLStream(socket, context, server_side=True, https_compatible=True)


async def trickle(send: Callable[[bytes], Awaitable[None]], data: bytes, *cuts: int) -> None:
    """Pauses at each cut, so that the node is likely to read the pieces one by one."""
    for start, end in pairwise([0, *cuts, len(data)]):
        await send(data[start:end])
        await trio.sleep(0.02)


async def restart_quietly(stage: Stage, *inviters: Inviter) -> None:
    """Any call that these get afterwards is from the new start."""
    await stage.node.stop("kill")
    for inviter in inviters:
        await inviter.drop_calls()
    await stage.node.start()
