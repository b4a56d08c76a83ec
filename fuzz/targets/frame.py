"""Frames, and the link machine of a real node that is fed with them.

An input opens with a number, which picks the role. After it a map is a frame, a byte string goes on
the wire as it is, and a number lets that many milliseconds pass. The node draws the same nonce
every time, so a recorded handshake has a good signature.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from fuzz import sequences, stage
from sayso import Node
from sayso_router.errors import FailedByPeer, LinkFailure
from sayso_router.link.connection import Connection
from sayso_router.link.handshake import Dial
from sayso_router.link_host import LinkHost
from sayso_router.wire import frames
from sayso_router.wire.frames import frame
from sayso_router.wire.tickets import Endpoint, Ticket
from tools.loopback import CERTIFICATE_HASH, EVERYTHING, Pair, split

IS_CBOR = True
_LISTENER, _DIALLER, _NO_MACHINE = range(3)
_SECRET = bytes(16)
_HOUR_MS = 3_600_000
_MOST_STEPS = 50


def seeds() -> Iterator[bytes]:
    with _template(_LISTENER).copy() as listener, _template(_DIALLER).copy() as dialler:
        ends = _connect(dialler, _DIALLER), _connect(listener, _LISTENER)
        transcript = Pair(*ends, _template(_LISTENER)).settle()
    items = stage.small(stage.vectors("emissions")["valid"])
    ids, parcels = [each.id for each in items[:3]], stage.small(stage.vectors("mail")["cases"])
    endings: list[list[Any]] = [
        [frame("ping", token=1), 31_000, frame("pong", token=0), 95_000],
        [frame("sync", token=1), frame("synced", token=0), frame("org.example.new")],
        [frame("offer", number=2, ids=ids), frame("send", number=2, items=items[:2], gone=ids[2:])],
        [frame("carry", number=2, parcels=[[*parcels[0], 0, 0]]), frame("want", ids=ids)],
        [frame("error", code="timeout", text="too slow")],
        *([frame("send", number=2, items=[each], cursor=b"c")] for each in items),
    ]
    for role in (_LISTENER, _DIALLER):
        heard = [each.frame for each in transcript if each.by_dialler == (role == _LISTENER)]
        for ending in endings if role == _LISTENER else endings[:2]:
            yield sequences.join(role, *heard, *ending)
    for each in [said.frame for said in transcript] + [ending[0] for ending in endings[:6]]:
        yield sequences.join(_NO_MACHINE, each)
        yield sequences.join(_NO_MACHINE, frames.write(each))


def check(data: bytes) -> bool:
    role, *script = sequences.split(data) or [_NO_MACHINE]
    steps = [each if type(each) in (int, bytes) else frames.write(each) for each in script]
    taken = _check_framing(b"".join(each for each in steps if type(each) is bytes))
    if not taken or type(role) is not int or role not in (_LISTENER, _DIALLER):
        return taken
    template = _template(role)
    with template.copy() as node:
        connection = _connect(node, role)
        for each in steps:
            if type(each) is int:
                template.now += max(-_HOUR_MS, min(each, _HOUR_MS))
            _feed(connection, each if type(each) is bytes else b"", template.now)
        if connection.peer is None:
            assert not node.links().links, "a link was made without a handshake"
        else:
            assert node.verify().invalid == 0
    return connection.peer is not None


def _check_framing(wire: bytes) -> bool:
    buffer, rewritten = bytearray(wire), b""
    try:
        while (taken := frames.take(buffer)) is not None:
            rewritten += frames.write(taken)
        assert rewritten + buffer == wire
    except LinkFailure as failure:
        stage.assert_stated(failure)
        assert wire.startswith(rewritten)
    return bool(rewritten)


def _feed(connection: Connection, data: bytes, now: int) -> None:
    had_failed = connection.failure is not None
    # `split` holds what the node says to the rules for what it hears.
    said = split(connection.step(data, now))
    for _ in range(_MOST_STEPS):
        if connection.failure or connection.deadline > now:
            break
        said += split(connection.step(b"", now))
    else:
        raise AssertionError("the connection never falls quiet")
    if had_failed:
        assert not said
    elif connection.failure and not isinstance(connection.failure, FailedByPeer):
        stage.assert_stated(connection.failure)
        assert (said[-1]["type"], said[-1]["code"]) == ("error", connection.failure.code)


@cache
def _template(role: int) -> stage.Template:
    def prepare(node: Node) -> None:
        node.claim("db", "port", role)
        with node._context.router.db.writing():
            node._context.router.links.add_ticket(
                _SECRET, EVERYTHING, node._context.router.now() + _HOUR_MS
            )
            node._context.router.settings.set("transit", True)

    return stage.Template(f"end{role}", prepare)


@cache
def _ticket() -> Ticket:
    inviter = _template(_LISTENER)
    return Ticket(inviter.node, (Endpoint("example.org", 7450),), _SECRET, inviter.now + _HOUR_MS)


def _connect(node: Node, role: int) -> Connection:
    router, ticket = node._context.router, _ticket()
    if role == _LISTENER:
        return Connection(LinkHost(router, node._context.mailer), CERTIFICATE_HASH, router.now())
    host = LinkHost(router, node._context.mailer, (ticket, EVERYTHING))
    return Connection(host, CERTIFICATE_HASH, router.now(), Dial(ticket.node, _SECRET))
