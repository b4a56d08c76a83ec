"""Steps that the cases about peers, cards and mail have in common."""

import socket
import struct
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

import trio

from ..harness.checks import Failure
from ..harness.peer import Inviter
from ..harness.session import Session
from ..harness.stage import Stage
from ..wire.emission import Emission, Parcel

MAIL = ("mail",)
SECONDS_TO_RETRY = 10
_TICK, _SECONDS_OF_GRACE = 0.25, 2


def rank(card: Emission) -> tuple[int, int, bytes]:
    return card.payload["grant"][0], card["counter"], card.id


async def joined(stage: Stage, name: str, extensions: Sequence[str] = ()) -> Inviter:
    """A peer that the node has joined. It has hung up, so the node owes it a call."""
    inviter = await stage.inviter(name, extensions)
    await (await inviter.be_joined(stage.node)).connection.hang_up()
    return inviter


def reset(connection: trio.socket.SocketType) -> None:
    """Closes with a TCP reset, as a crash does."""
    with suppress(OSError):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


async def in_time(
    stage: Stage,
    expected: str,
    seconds: float,
    done: Callable[[], object],
    session: Session | None = None,
) -> None:
    """Holds the node to a deadline of the spec's, without blaming it for a slow machine.

    Only the pauses between pings are counted. Whatever keeps the node from working keeps it from
    answering too, and so stops the count.
    """
    session = session or await stage.session("timekeeper")
    for _ in range(round((seconds + _SECONDS_OF_GRACE) / _TICK)):
        await session.ping()
        if done():
            return
        await trio.sleep(_TICK)
    actual = f"none in {seconds + _SECONDS_OF_GRACE:g} s, while it answered pings"
    raise Failure("The node missed a deadline", f"{expected} within {seconds:g} s", actual)


async def side_by_side(*scripts: Callable[[], Awaitable[None]]) -> None:
    """The first failure ends them all."""
    try:
        async with trio.open_nursery() as nursery:
            for script in scripts:
                nursery.start_soon(script)
    except ExceptionGroup as group:
        raise group.exceptions[0] from None


async def correspondent(
    stage: Stage, name: str, *neighbours: bytes, transit: bool = False
) -> Session:
    """A connected peer that handles mail, and whose card the node holds."""
    async with stage.context.killer.one_step("look"):
        session = await stage.session(name, extensions=MAIL)
        await session.store(session.author.card(stage.node.id, *neighbours, transit=transit))
    return session


def cards_seen(session: Session, node: bytes) -> list[Emission]:
    return [it for it in session.items.values() if it.kind == "card" and it.node == node]


async def card_of(stage: Stage, session: Session) -> Emission:
    """The best card of its own that the node has given this peer."""
    await session.sync()
    await session.until("the node's card", lambda: cards_seen(session, stage.node.id))
    return max(cards_seen(session, stage.node.id), key=rank)


def copies(session: Session, parcel_id: bytes) -> list[Parcel]:
    return [it for it in session.parcels if it.emission.id == parcel_id]


async def handed(session: Session, parcel_id: bytes, times: int = 1, allowance: int = 0) -> Parcel:
    """Waits until the node has handed this peer the parcel so many times."""
    await session.until(
        f"the parcel {parcel_id[:4].hex()} in a `carry`" + " again" * (times > 1),
        lambda: len(copies(session, parcel_id)) >= times,
        allowance,
    )
    return copies(session, parcel_id)[times - 1]


async def mail_from_node(stage: Stage, to: Session, text: str = "hello", **fields: Any) -> Parcel:
    return await handed(to, await stage.node.send(to.node, text, **fields))


def receipts(session: Session, mail: Emission) -> list[Parcel]:
    parcels = (it for it in session.parcels if it.emission.kind == "receipt")
    return [it for it in parcels if it.emission["mail"] == mail.id.hex()]


async def receipt_for(session: Session, mail: Emission, times: int = 1) -> Parcel:
    expected = f"a receipt for {mail.id[:4].hex()}" + " again" * (times > 1)
    await session.until(expected, lambda: len(receipts(session, mail)) >= times)
    return receipts(session, mail)[times - 1]


async def next_hop(stage: Stage, parcel_id: bytes, *sessions: Session) -> list[str]:
    """The names of the peers that are first handed the parcel."""

    async def holders() -> list[str]:
        for session in sessions:
            await session.sync()
        # On a slow machine a retry, which may go another way, could have left by now.
        given = (it for it in sessions if any(copy.attempt == 0 for copy in copies(it, parcel_id)))
        parties = (it.connection.party for it in given)
        return [party.partition("#")[0] for party in parties]

    return await stage.eventually("the parcel to be handed to a peer", holders)
