"""Every stated limit, met and then passed by one, against a real server."""

import os
import socket
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path
from time import time_ns

import pytest
from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, BytesMessage, Ping, Pong, Request

from sayso.rules.claims import Author, Statement, observation_content, proposal_content, read_claim
from sayso_router.errors import SaysoError
from sayso_router.wire import cbor, control, emission, groups, keys, names, packets
from sayso_router.wire.emission import Item
from sayso_router.wire.frames import frame
from sayso_router.wire.tickets import Ticket
from tests.support import PATIENCE, held, router_of

MINUTE = 60_000


def now():
    return time_ns() // 1_000_000


def signed(rig, content=None, **fields):
    """An item of the rude peer's. A field that is None is left out."""
    router = router_of(rig.rude)
    signer, body = router.keyring.signer(), os.urandom(16) + cbor.encode(content or {})
    payload = {
        "v": 1,
        "kind": "org.example.note",
        "node": signer.node,
        "grant": signer.grant,
        "actor": "ada",
        "stream": os.urandom(16),
        "seq": 1,
        "time": router.now(),
        "area": "general",
        "body": sha256(body).digest(),
    }
    given = {name: value for name, value in (payload | fields).items() if value is not None}
    return Item(emission.wrap(signer.key, cbor.encode(given)), body)


def outcome(rig, *items, hops=None):
    """The status or the code of the last item."""
    with rig.wire() as wire:
        wire.link_up()
        if hops is None:
            wire.say(frame("send", number=1, items=items))
        else:
            wire.say(frame("carry", number=1, parcels=[[*each, hops, 0] for each in items]))
        status, *refusal = wire.hear("ack")["results"][-1]
        assert wire.verdict() == "ok"
    return refusal[0] if refusal else "ok" if status == "stored" else status


def verdict(rig, said):
    with rig.wire() as wire:
        wire.shake_hands() if said["type"] == "subscribe" else wire.link_up()
        wire.say(said)
        return wire.verdict()


def ids(how_many):
    return sorted(os.urandom(32) for _ in range(how_many))


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def padded(said, size):
    spare = size - len(cbor.encode(said | {"padding": bytes(size // 2)}))
    return said | {"padding": bytes(size // 2 + spare)}


def emission_size(rig, size):
    spare = size - signed(rig, {"text": "x" * 1000}).size
    item = signed(rig, {"text": "x" * (1000 + spare)})
    assert item.size == size
    return outcome(rig, item)


def erasure(rig, targets=1, **more):
    return outcome(rig, signed(rig, {**control.erasure(ids(targets)), **more}, kind="erasure"))


def heads(rig, how_many):
    root = keys.KeyPair(os.urandom(32))
    part = control.RevocationPart(root.public, *ids(1), 1, bytes(16), 1, 1, tuple(ids(how_many)))
    content = part._replace(signature=root.sign(part.message())).content()
    return outcome(rig, signed(rig, content, kind="revocation", area=names.NETWORK_AREA))


def handshake_size(rig, size):
    with rig.wire() as wire:
        wire.say(padded(wire.hello, size))
        return wire.hear("auth").get("code", "ok")


def links_crossed(rig, links):
    """It has crossed `hops` + 1 links when it arrives, and would cross one more."""
    to, expires = names.read_node(rig.honest.id), now() + 60 * MINUTE
    return outcome(rig, signed(rig, area=None, to=to, expires=expires), hops=links - 2)


def minutes_expired(rig, minutes):
    """The clock is real, so each case keeps half a minute clear of the limit."""
    return outcome(rig, signed(rig, expires=now() - minutes * MINUTE + 30_000))


def minutes_ahead(rig, minutes):
    stated, time = Statement(f"ahead-{minutes}", "p", "1"), now()
    time += minutes * MINUTE - 5000
    seen = signed(rig, observation_content(stated, "stated", None, 100), kind="observation")
    asked = signed(rig, proposal_content(stated, [seen.id]), kind="proposal", time=time)
    assert outcome(rig, seen, asked) == "ok"
    return "ok" if held(rig.node, stated.subject) else "deferred"


def neighbours(rig, how_many):
    card = control.Card(2**40 + how_many, "rude", bytes(32), False, tuple(ids(how_many)))
    return outcome(rig, signed(rig, card.content(), kind="card", area=names.NETWORK_AREA))


def evidence(rig, how_many):
    stated = Statement(f"cited-{how_many}", "p", "1")
    content = observation_content(stated, "stated", None, 100)
    seen = [signed(rig, content, kind="observation") for _ in range(how_many)]
    asking = {"statement": content["statement"], "evidence": [each.id.hex() for each in seen]}
    assert outcome(rig, *seen, signed(rig, asking, kind="proposal")) == "ok"
    return "ok" if held(rig.node, stated.subject) else "not live"


def code_of(call, *arguments):
    try:
        call(*arguments)
    except SaysoError as error:
        return error.code
    return "ok"


def packet_header(rig, size):
    packet = rig.node.home.with_name("header.packet")
    packet.write_bytes(cbor.encode(padded(cbor.decode(packets.header(0)), size)))
    return code_of(rig.node.unpack, packet)


def ticket_length(rig, length):
    fields = {"node": bytes(32), "endpoints": ["a:1"], "secret": bytes(16), "expires": 0}
    texts = (
        "sayso1" + names.checked_text("sayso/1 ticket", cbor.encode(padded(fields, size)))
        for size in range(length * 5 // 8 - 16, length)
    )
    return code_of(Ticket.read, next(text for text in texts if len(text) >= length))


def unanswered(rig, how_many, make):
    """This peer acknowledges nothing and answers no offer, so the server's work piles up."""
    with rig.wire() as wire:
        wire.link_up()
        wire.say(*map(make, range(1, how_many + 1)))
        return wire.verdict()


def sends(rig, how_many):
    return unanswered(rig, how_many, lambda n: frame("send", number=n, items=[]))


def offers(rig, how_many):
    return unanswered(rig, how_many, lambda n: frame("offer", number=n, ids=ids(1)))


def wants(rig, how_many):
    return unanswered(rig, how_many, lambda n: frame("want", ids=ids(1)))


def syncs(rig, how_many):
    with rig.wire() as wire:
        wire.shake_hands()
        wire.say(frame("subscribe", areas=["*"]))
        wire.hear("offer")  # Until it is answered, no `sync` can be.
        wire.say(*(frame("sync", token=n) for n in range(how_many)))
        return wire.verdict()


def group_list(rig, **fields):
    """The rude peer keeps a group on the server. Its next list has these fields."""
    router, keeper = router_of(rig.node), router_of(rig.rude).node
    if not rig.rude.groups().groups:
        rig.rude.group_create("limits", hub=rig.node.invite(group="limits", members=1).ticket)
    area = groups.group_area(keeper, "limits")

    def best():
        return router.groups.records.roster(area, keeper.hex()).best.said

    said = best()._replace(members={keeper.hex(): 1}, invitations={}, removals=[])
    said = said._replace(counter=said.counter + 1, **fields)
    assert outcome(rig, signed(rig, said.content(), kind=groups.LIST, area=area)) == "ok"
    return "ok" if best() == said else "ignored"


def members(rig, how_many):
    return group_list(rig, members={each.hex(): 1 for each in ids(how_many)})


def invitations(rig, how_many):
    return group_list(rig, invitations={each.hex(): 0 for each in ids(how_many)})


def removals(rig, how_many):
    return group_list(rig, removals=[each[:8].hex() for each in ids(how_many)])


def annotations_read(rig, count):
    citation = {"repository": ["0" * 32], "path": "a", "size": 0, "hash": "0" * 64}
    statement = {"subject": "notes", "predicate": "note", "value": "text", "many": True}
    content = {"statement": statement, "method": "noted", "confidence": 100}
    content |= {"challenges": ["0" * 64] * count, "cites": [citation] * count}
    seen = read_claim("observation", b"", Author(b"", "ann"), "general", 0, content, 1)
    return {(count, count): "ok", (0, 0): "ignored"}[len(seen.challenges), len(seen.cites)]


# By row of the table in spec/codes.md: how to try a size, and what comes of one too many.
# In a row with several limits, the name is that of the limit's own part.
def upgrade(client, size):
    """A request for a WebSocket, of that many bytes."""

    def request(connection, padding):
        return connection.send(Request("a", "/", extra_headers=[(b"x", b"x" * padding)]))

    return request(client, 1 + size - len(request(WSConnection(ConnectionType.CLIENT), 1)))


def request_size(rig, size):
    with socket.create_connection(rig.websocket_at, PATIENCE) as caller:
        caller.sendall(upgrade(WSConnection(ConnectionType.CLIENT), size))
        with suppress(ConnectionResetError):
            if caller.recv(4096).startswith(b"HTTP/1.1 101"):
                return "ok"
    return "refused"


def message_size(rig, size):
    client = WSConnection(ConnectionType.CLIENT)
    with socket.create_connection(rig.websocket_at, PATIENCE) as caller:
        caller.sendall(upgrade(client, 200))
        client.receive_data(caller.recv(4096))
        assert isinstance(next(client.events()), AcceptConnection)
        # To TLS these are the first pieces of a long ClientHello, in records of 1,024 bytes.
        hello = b"\x01\x01\x10\x00".ljust(70_000, b"\0")
        records = b"".join(
            b"\x16\x03\x01\x04\x00" + hello[at : at + 1024] for at in range(0, size, 1024)
        )
        caller.sendall(client.send(BytesMessage(records[:size])) + client.send(Ping()))
        with suppress(ConnectionResetError):
            client.receive_data(caller.recv(4096) or None)
            if isinstance(next(client.events()), Pong):
                return "ok"
    return "closed"


LIMITS = [
    ("Request for a WebSocket", request_size, "refused"),
    ("WebSocket message", message_size, "closed"),
    ("Envelope and body together", emission_size, "too-large"),
    ("Depth of a payload", lambda rig, n: outcome(rig, signed(rig, x=nested(n - 1))), "too-deep"),
    ("Depth of a body's content", lambda rig, n: erasure(rig, x=nested(n - 1)), "bad-body"),
    (
        "Ids in `withdraws`",
        lambda rig, n: outcome(rig, signed(rig, withdraws=ids(n))),
        "bad-envelope",
    ),
    ("Targets of an erasure; heads in one part", erasure, "bad-body"),
    ("Targets of an erasure; heads in one part", heads, "bad-body"),
    ("Neighbours in a card", neighbours, "bad-body"),
    ("Evidence of a proposal", evidence, "not live"),
    ("Packet header", packet_header, "bad-packet"),
    (
        "Depth of a frame",
        lambda rig, n: verdict(rig, frame("pong", token=0, x=nested(n - 1))),
        "bad-frame",
    ),
    ("Frame", lambda rig, n: verdict(rig, padded(frame("pong", token=0), n)), "frame-too-large"),
    ("Frame during the handshake", handshake_size, "frame-too-large"),
    (
        "Entries of a list in a frame",
        lambda rig, n: verdict(rig, frame("offer", number=1, ids=ids(n))),
        "bad-frame",
    ),
    (
        "Patterns in `subscribe`",
        lambda rig, n: verdict(rig, frame("subscribe", areas=[f"a{i}.*" for i in range(n)])),
        "bad-frame",
    ),
    (
        "Cursor",
        lambda rig, n: verdict(rig, frame("subscribe", areas=[], cursor=bytes(n))),
        "bad-frame",
    ),
    ("Ids in `challenges`; citations in `cites`", annotations_read, "ignored"),
    ("Members", members, "ignored"),
    ("open invitations", invitations, "ignored"),
    ("removals of a group", removals, "ignored"),
    ("Links that a parcel crosses", links_crossed, "hop-limit"),
    ("Clock skew", minutes_expired, "expired"),
    ("Clock skew", minutes_ahead, "deferred"),
]
# Past these a node may refuse or go on: what comes of four times as many.
SOFT_LIMITS = [
    ("Ticket", ticket_length, "bad-ticket"),
    ("Offers unanswered; `send` and `carry` frames unacknowledged", offers, "ok"),
    ("Offers unanswered; `send` and `carry` frames unacknowledged", sends, "ok"),
    ("Outright wants unanswered; `sync` frames unanswered", wants, "flooding"),
    ("Outright wants unanswered; `sync` frames unanswered", syncs, "flooding"),
]


def stated_limits():
    chapter = (Path(__file__).parents[2] / "spec" / "codes.md").read_text()
    rows = [line.split("|") for line in chapter.partition("## Limits")[2].splitlines()]
    stated = {}
    for _, what, limits, *_ in (row for row in rows if len(row) > 2):
        parts = what.split(";") if ";" in limits else [what]
        for part, limit in zip(parts, limits.split(";"), strict=True):
            if (number := limit.split()[0].replace(",", "")).isdigit():
                stated[part.strip()] = int(number)
    return stated


def test_the_limits_of_the_protocol(rig):
    stated = stated_limits()
    assert {what for what, _, _ in LIMITS + SOFT_LIMITS} == stated.keys()
    for what, attempt, refusal in LIMITS:
        assert (attempt(rig, stated[what]), attempt(rig, stated[what] + 1)) == ("ok", refusal), what
    for what, attempt, result in SOFT_LIMITS:
        assert (attempt(rig, stated[what]), attempt(rig, 4 * stated[what])) == ("ok", result), what


def test_a_frame_is_refused_by_its_length_alone(rig):
    with rig.wire() as wire:
        wire.link_up()
        wire.socket.sendall(b"\xff" * 4)
        assert wire.hear()["code"] == "frame-too-large"


@pytest.mark.parametrize("chunked", [False, True])
def test_the_size_of_a_request(rig, chunked):
    def status(size):
        body = b"{}".ljust(size)
        return rig.client.send("POST", "/v1/status", iter([body]) if chunked else body).status

    assert (status(1 << 20), status((1 << 20) + 1)) == (200, 413)


def test_a_request_that_is_nested_without_end(rig):
    assert rig.client.send("POST", "/v1/claim", b"[" * (1 << 20)).status == 400


def test_the_streams_of_one_token(rig):
    with ExitStack() as stack:
        for _ in range(32):
            assert next(stack.enter_context(rig.client.events())).name == "ready"
        assert rig.client.get("/v1/events").failure == (429, "too-many-streams")
        rig.assert_unharmed()
