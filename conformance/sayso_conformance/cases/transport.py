"""links.md: TLS and frames."""

from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from ..harness.case import Section
from ..harness.checks import Failure, expect, expect_that
from ..harness.connection import Connection
from ..harness.peer import SECONDS_TO_REDIAL, NoTls, Peer
from ..harness.session import Session
from ..harness.stage import Stage
from ..harness.tls import TLS_1_2, dialler_context, listener_context
from ..wire.author import ABSENT, present
from ..wire.cbor import MAX_DEPTH, Map, Raw, encode, nested
from ..wire.frames import MAX_FRAME, MAX_HANDSHAKE_FRAME, MAX_LIST, frame, framed, padded
from .parties import MAIL, joined

case = Section("transport", "link")

AN_ID = bytes(32)


async def expect_each_fails(stage: Stage, peer: Peer, code: str, frames: dict[str, Any]) -> None:
    """Sends each value as a frame, on a quiet connection of its own."""
    for variant, value in frames.items():
        with stage.context.trying(variant):
            session = await peer.connect()
            await session.sync()
            await session.connection.send_frames(value)
            await session.connection.expect_failure(code)
    await peer.expect_served()


async def awaiting(peer: Peer, step: str) -> Connection:
    """A connection on which the node is waiting for our `hello`, or for our `auth`."""
    return (await (peer.dial() if step == "hello" else peer.greet())).connection


@case("LINK-1", live=True)
async def listener_refuses_old_tls(stage: Stage) -> None:
    """A listener agrees to TLS 1.3, and not to TLS 1.2."""
    peer = await stage.peer()
    try:
        await peer.dial(dialler_context(TLS_1_2))
    except NoTls:
        await peer.expect_served()
    else:
        raise Failure("Offered only TLS 1.2", "a refusal", "a TLS 1.2 connection")


@case("LINK-1")
async def dialler_refuses_old_tls(stage: Stage) -> None:
    """A dialler agrees to TLS 1.3, and not to TLS 1.2."""
    old, new = await stage.inviter("old"), await stage.inviter("new")
    try:
        await old.begin_join(stage.node, certified=listener_context(version=TLS_1_2))
    except NoTls:
        reply = await stage.node.outcome("join")
        expect_that("Joining over TLS 1.2", "error" in reply, "an error", reply)
        await new.be_joined(stage.node)
    else:
        raise Failure("Offered only TLS 1.2", "a refusal", "a TLS 1.2 connection")


@case("LINK-2", live=True)
async def listener_certificate(stage: Stage) -> None:
    """A listener presents an Ed25519 or P-256 certificate, and serves a dialler that has none."""
    connection = await (await stage.peer()).shake_hands()
    key = x509.load_der_x509_certificate(connection.certificate).public_key()
    p256 = isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name == "secp256r1"
    permitted = p256 or isinstance(key, ed25519.Ed25519PublicKey)
    expect_that("The certificate's key", permitted, "Ed25519 or P-256", type(key).__name__)


@case("LINK-2")
async def dialler_takes_any_certificate(stage: Stage) -> None:
    """A dialler accepts either type of key, under a strange name, expired or not yet valid."""
    for curve, years in [("ed25519", (2001, 2002)), ("p256", (2190, 2191))]:
        with stage.context.trying(f"{curve}, valid in {years[0]}"):
            inviter = await stage.inviter(curve)
            await inviter.be_joined(stage.node, certified=listener_context(curve, years))


@case("LINK-3", live=True)
async def frames_split(stage: Stage) -> None:
    """Frames are read when they come a byte to a TLS record, in TCP segments that split those."""
    peer = await stage.peer()
    handshake = await peer.dial()
    await handshake.connection.send_frames(handshake.hello, piece=1)
    await handshake.read_hello()
    await handshake.read_auth()
    session = await peer.carry_on(await handshake.conclude())
    await session.connection.send_frames(frame("ping", token=71), frame("ping", token=72), piece=3)
    await session.answer("pong", 71)
    await session.answer("pong", 72)


@case("LINK-3", live=True)
async def frames_joined(stage: Stage) -> None:
    """Frames are read when one TLS record holds several, and half of the next."""
    session = await (await stage.peer()).connect()
    await session.sync()
    # An answer of ours would land in the middle of the half-written frame.
    session.withholding = {"want", "ack"}
    data = b"".join(framed(frame("ping", token=token)) for token in range(100, 106))
    for part, token in [(data[:-8], 104), (data[-8:], 105)]:
        await session.connection.send_bytes(part)
        await session.answer("pong", token)
    answered = [it["token"] for it in session.frames if it["type"] == "pong"]
    expect("The pongs", sorted(answered), [*range(100, 106)])


@case("LINK-4", live=True)
async def largest_frame(stage: Stage) -> None:
    """A frame of 1,048,576 bytes is accepted."""
    session = await stage.session()
    await session.connection.send_frames(padded(frame("ping", token=77), MAX_FRAME))
    await session.answer("pong", 77)


@case("LINK-4", refusals="frame-too-large", live=True)
async def frame_too_large(stage: Stage) -> None:
    """A longer frame fails the connection on its length alone."""
    peer = await stage.peer()
    for length in (MAX_FRAME + 1, 2**31, 2**32 - 1):
        with stage.context.trying(f"{length} bytes"):
            session = await peer.connect()
            await session.sync()
            await session.connection.send_bytes(length.to_bytes(4, "big"))
            await session.connection.expect_failure("frame-too-large")
    await peer.expect_served()


@case("LINK-4", refusals="frame-too-large", live=True)
async def handshake_frame_limit(stage: Stage) -> None:
    """Until the handshake is over, a frame may have 4,096 bytes and no more."""
    peer = await stage.peer()
    for step in ("hello", "auth"):
        with stage.context.trying(f"4,097 bytes in place of `{step}`"):
            connection = await awaiting(peer, step)
            await connection.send_bytes((MAX_HANDSHAKE_FRAME + 1).to_bytes(4, "big"))
            await connection.expect_failure("frame-too-large")
    handshake = await peer.dial()
    await handshake.greet(**padded(handshake.hello, MAX_HANDSHAKE_FRAME))
    await handshake.conclude(padded(handshake.auth(), MAX_HANDSHAKE_FRAME))


@case("LINK-4", refusals="frame-too-large")
async def dialler_frame_limit(stage: Stage) -> None:
    """A dialler holds the listener to the handshake's limit too."""
    inviter = await stage.inviter()
    handshake = await inviter.begin_join(stage.node)
    await handshake.read_hello()
    await handshake.connection.send_bytes((MAX_HANDSHAKE_FRAME + 1).to_bytes(4, "big"))
    await handshake.connection.expect_failure("frame-too-large")
    await stage.node.outcome("join")
    await (await stage.inviter("honest")).be_joined(stage.node)


@case("LINK-4 LINK-3", slow=True)
async def dialler_takes_the_largest_frame(stage: Stage) -> None:
    """A dialler accepts a frame of 1,048,576 bytes, even in the same write as `welcome`."""
    handshake = await (await joined(stage, "inviter")).accept(allowance=SECONDS_TO_REDIAL)
    connection = handshake.connection
    await handshake.greet()
    await connection.send_frames(handshake.auth())
    await handshake.read_auth()
    connection.established = True
    await connection.send_frames(frame("welcome"), padded(frame("ping", token=77), MAX_FRAME))
    await (await Session(connection, handshake.author).subscribe()).answer("pong", 77)


@case("LINK-5", refusals="bad-frame", live=True)
async def frame_not_a_typed_map(stage: Stage) -> None:
    """A frame has to be a map with a text `type`."""
    frames = {
        "no bytes": Raw(b""),
        "an array": ["ping", 1],
        "no `type`": {"token": 1},
        "a `type` that is a number": {"type": 1},
        "a `type` that is bytes": {"type": b"ping", "token": 1},
    }
    await expect_each_fails(stage, await stage.peer(), "bad-frame", frames)


@case("LINK-5", refusals="bad-frame", live=True)
async def frame_badly_encoded(stage: Stage) -> None:
    """A fault of encoding in a frame is `bad-frame`, even in a field or type that is unknown."""
    ping = frame("ping", token=1)
    frames = {
        "cut short": Raw(encode(ping)[:-1]),
        "a byte follows": Raw(encode(ping) + b"\0"),
        "a long head": ping | {"token": Raw.hex("1801")},
        "depth 17": ping | {"x": nested(MAX_DEPTH)},
        "a tag in an unknown type": frame("org.example.x", x=Raw.hex("c100")),
    }
    await expect_each_fails(stage, await stage.peer(), "bad-frame", frames)


@case("LINK-5", refusals="bad-frame", live=True)
async def frame_breaks_cddl(stage: Stage) -> None:
    """A frame of a known type has to have that type's fields."""
    frames = {
        "`ping` without a token": frame("ping"),
        "malformed, and out of turn too": frame("hello"),
        "a token of true": frame("ping", token=True),
        "a negative token": frame("sync", token=-1),
        "a short id": frame("offer", number=1, ids=[AN_ID[:31]]),
        "1,025 ids": frame("want", ids=[AN_ID] * (MAX_LIST + 1)),
        "a null `offer`": frame("want", ids=[]) | {"offer": None},
        "an item of one": frame("send", number=1, items=[[b"envelope"]]),
        "an envelope that is a text": frame("send", number=1, items=[["envelope", None]]),
        "a cursor of 129 bytes": frame("send", number=1, items=[], cursor=bytes(129)),
    }
    await expect_each_fails(stage, await stage.peer(), "bad-frame", frames)


_NOT_NATURAL = [ABSENT, -1, 0.5, "1"]
_NOT_IDS = [AN_ID, [AN_ID + b"x"], [AN_ID.hex()], [AN_ID] * (MAX_LIST + 1)]
_NOT_CODES, _NOT_TEXTS = ["", "\u00e9" * 32 + "x"], ["\u00e9" * 256 + "x", b""]
_NOT_RESULTS = [
    *(["kept"], ["stored", "x"], ["refused"], ["refused", "x"], ["refused", "x", "", ""]),
    *(["refused", it, ""] for it in _NOT_CODES),
    *(["refused", "x", it] for it in _NOT_TEXTS),
]

# A sound frame of each type, and values that each of its fields may not have.
FAULTY_FIELDS: list[tuple[Map, dict[str, list[Any]]]] = [
    (
        frame("hello", versions=[1], extensions=[], node=AN_ID, nonce=AN_ID),
        {
            "versions": [[1, "2"], [1, -1], [1] * (MAX_LIST + 1)],
            "extensions": [ABSENT, [1], [""] * (MAX_LIST + 1)],
            "node": [bytes(33)],
            "nonce": [bytes(33)],
        },
    ),
    (
        frame("auth", key=AN_ID, grant=[1, bytes(64)], signature=bytes(64)),
        {
            "key": [bytes(31)],
            "grant": [ABSENT, [0, bytes(64)], [1, bytes(63)], [1, bytes(64), 1]],
            "name": ["", "-x", "x" * 33],
            "ticket": [None, bytes(17)],
        },
    ),
    (frame("welcome"), {"name": [None, "two words", "x\n"]}),
    (
        frame("error", code="x", text=""),
        {"code": [ABSENT, *_NOT_CODES], "text": [ABSENT, *_NOT_TEXTS]},
    ),
    (frame("pong", token=1), {"token": _NOT_NATURAL}),
    (frame("synced", token=1), {"token": _NOT_NATURAL}),
    (
        frame("subscribe", areas=[]),
        {"areas": [ABSENT, "*", [""], ["x" * 129], ["x\n"]], "cursor": [None, "x", bytes(129)]},
    ),
    (frame("offer", number=1, ids=[]), {"number": [0, *_NOT_NATURAL], "ids": [ABSENT, *_NOT_IDS]}),
    (frame("want", ids=[]), {"offer": [0, "1"], "ids": [ABSENT, *_NOT_IDS]}),
    (
        frame("send", number=1, items=[]),
        {
            "number": [0, ABSENT],
            "items": [ABSENT, [[b"", "x"]], [[b"", None, 0]], [[b"", None]] * (MAX_LIST + 1)],
            "gone": [None, *_NOT_IDS],
            "cursor": [None, b"", "x"],
        },
    ),
    (
        frame("ack", number=1, results=[]),
        {
            "number": [0, ABSENT],
            "results": [
                ABSENT,
                ["stored"],
                [["stored"]] * (MAX_LIST + 1),
                *([it] for it in _NOT_RESULTS),
            ],
        },
    ),
]


async def expect_fields_checked(
    stage: Stage, peer: Peer, sound: Map, faults: dict[str, list[Any]]
) -> None:
    """Most of these frames are out of turn too, but `bad-frame` comes first."""
    for field, values in faults.items():
        for value in values:
            shown = "absent" if value is ABSENT else repr(value)[:40]
            with stage.context.trying(f"`{field}` in `{sound['type']}` is {shown}"):
                connection = await peer.shake_hands()
                faulty = present(sound | {field: value})
                await connection.send_frames(frame("subscribe", areas=[]), faulty)
                await connection.expect_failure("bad-frame")


@case("LINK-5", refusals="bad-frame")
async def every_field_is_checked(stage: Stage) -> None:
    """Each field of each frame is held to its type and its limits."""
    peer = await stage.peer()
    for sound, faults in FAULTY_FIELDS:
        await expect_fields_checked(stage, peer, sound, faults)
    await peer.expect_served()


@case("LINK-5", profile="routing", refusals="bad-frame")
async def fields_of_carry_are_checked(stage: Stage) -> None:
    """Each field of `carry` is held to its type and its limits."""
    peer, parcel = await stage.peer(extensions=MAIL), [b"", b"", 0, 0]
    parcels = [parcel[:3], [*parcel, 0], [b"", None, 0, 0], [b"", b"", -1, 0], [b"", b"", 0, 0.5]]
    faults: dict[str, list[Any]] = {
        "number": [0, ABSENT],
        "parcels": [ABSENT, [parcel] * (MAX_LIST + 1), *([it] for it in parcels)],
    }
    await expect_fields_checked(stage, peer, frame("carry", number=1, parcels=[]), faults)
    await peer.expect_served()


async def dialler_awaiting(stage: Stage, step: str) -> Connection:
    """A connection on which the node is joining us, and is waiting for this frame."""
    handshake = await (await stage.inviter()).begin_join(stage.node)
    await (handshake.read_hello() if step == "hello" else handshake.greet())
    if step == "welcome":
        await handshake.connection.send_frames(handshake.auth())
        await handshake.read_auth()
    return handshake.connection


@case("LINK-6 LINK-4 LINK-5 LINK-7", refusals="unexpected-frame bad-frame frame-too-large")
async def dialler_checks_each_step(stage: Stage) -> None:
    """At each step, a dialler fails a frame that is early, malformed or too long."""
    for step, early in [("hello", "welcome"), ("auth", "welcome"), ("welcome", "subscribe")]:
        faults = [
            ("unexpected-frame", framed(frame(early, areas=[]))),
            ("unexpected-frame", framed(frame("ping", token=1))),
            ("bad-frame", framed(frame(step, name="two words"))),
            ("frame-too-large", (MAX_HANDSHAKE_FRAME + 1).to_bytes(4, "big")),
        ]
        for code, data in faults:
            with stage.context.trying(f"`{code}` in place of `{step}`"):
                connection = await dialler_awaiting(stage, step)
                await connection.send_bytes(data)
                await connection.expect_failure(code, at_once=True)
                expect("Joining", (await stage.node.outcome("join")).get("error"), code)
    handshake = await (await stage.inviter()).begin_join(stage.node)
    await handshake.greet(**padded(handshake.hello, MAX_HANDSHAKE_FRAME))
    auth, welcome = (
        handshake.auth(name="ignored", ticket=bytes(16)),
        frame("welcome", name="X" * 32),
    )
    await handshake.conclude(*(padded(it, MAX_HANDSHAKE_FRAME) for it in (auth, welcome)))
    await stage.node.finish("join")


@case("LINK-6 LINK-5")
async def no_error_is_answered(stage: Stage) -> None:
    """The shortest `error` and the longest go unanswered, in either role at any step."""
    peer = await stage.peer()
    for code, text in [("x", ""), ("\u00e9" * 32, "\u00e9" * 256)]:
        for step in ("hello", "auth", "subscribe"):
            connection = await (peer.shake_hands() if step == "subscribe" else awaiting(peer, step))
            await expect_unanswered(connection, code, text)
        for step in ("hello", "auth", "welcome"):
            await expect_unanswered(await dialler_awaiting(stage, step), code, text)
            reply = await stage.node.outcome("join")
            expect_that("Joining", "error" in reply, "an error", reply)


async def expect_unanswered(connection: Connection, code: str, text: str) -> None:
    await connection.send("error", code=code, text=text, **{"org.example.extra": 1})
    answers = [it for it in await connection.frames_until_closed() if it["type"] == "error"]
    expect("Errors in answer to an error", answers, [])


@case("LINK-4 VER-3", refusals="frame-too-large", live=True)
async def unknown_frames_keep_the_limits(stage: Stage) -> None:
    """A frame of an unknown type may be as long as any other, and lifts no limit for the next."""
    peer, unknown = await stage.peer(), frame("org.example.x")
    for step in ("hello", "auth"):
        connection = await awaiting(peer, step)
        await connection.send_frames(*[padded(unknown, MAX_HANDSHAKE_FRAME)] * 3)
        await connection.send_bytes((MAX_HANDSHAKE_FRAME + 1).to_bytes(4, "big"))
        await connection.expect_failure("frame-too-large")
    connection = await peer.shake_hands()
    await connection.send_frames(
        padded(unknown, MAX_FRAME), *[unknown] * 200, frame("pong", token=9)
    )
    await (await peer.carry_on(connection)).ping()


@case("LINK-5", refusals="bad-frame", live=True)
async def malformed_handshake(stage: Stage) -> None:
    """`hello` and `auth` have to have their fields."""
    peer = await stage.peer()
    faults: Map = {"nonce": bytes(31), "node": ABSENT, "versions": []}
    for field, value in faults.items():
        with stage.context.trying(f"`{field}` in `hello`"):
            handshake = await peer.dial()
            await handshake.send_hello(**{field: value})
            await handshake.connection.expect_failure("bad-frame")
    for field, value in [("signature", bytes(63)), ("name", "two words"), ("ticket", bytes(15))]:
        with stage.context.trying(f"`{field}` in `auth`"):
            handshake = await peer.greet()
            await handshake.connection.send_frames(handshake.auth(**{field: value}))
            await handshake.connection.expect_failure("bad-frame")
    await peer.expect_served()


@case("LINK-5", refusals="bad-frame", live=True)
async def subscription_limits(stage: Stage) -> None:
    """`subscribe` may hold 64 valid patterns and a cursor of 128 bytes, and no more."""
    peer = await stage.peer()
    patterns = [f"conformance.{number}" for number in range(65)]
    faults: dict[str, Map] = {
        "65 patterns": {"areas": patterns},
        "a capital in a pattern": {"areas": ["Ops"]},
        "an empty cursor": {"areas": [], "cursor": b""},
    }
    for variant, fields in faults.items():
        with stage.context.trying(variant):
            connection = await peer.shake_hands()
            await connection.send("subscribe", **fields)
            await connection.expect_failure("bad-frame")
    await (await peer.connect(patterns[:64], bytes(128))).sync()


@case("LINK-6 LINK-7", refusals="unexpected-frame", live=True)
async def frames_ahead_of_handshake(stage: Stage) -> None:
    """Nothing is taken in place of `hello`, or of `auth`."""
    peer = await stage.peer()
    early = [frame("subscribe", areas=["*"]), frame("want", ids=[]), frame("welcome")]
    early += [frame("ping", token=1), frame("pong", token=1)]
    for step in ("hello", "auth"):
        for value in early:
            with stage.context.trying(f"`{value['type']}` in place of `{step}`"):
                connection = await awaiting(peer, step)
                await connection.send_frames(value)
                await connection.expect_failure("unexpected-frame")
    with stage.context.trying("`hello` twice"):
        handshake = await peer.greet()
        await handshake.send_hello()
        await handshake.connection.expect_failure("unexpected-frame")
    await peer.expect_served()


@case("LINK-6", refusals="unexpected-frame", live=True)
async def handshake_frames_afterwards(stage: Stage) -> None:
    """`hello`, `auth` and `welcome` are out of turn once the handshake is over."""
    peer = await stage.peer()
    earlier = await peer.greet()
    await earlier.connection.hang_up()
    frames = {"hello": earlier.hello, "auth": earlier.auth(), "welcome": frame("welcome")}
    await expect_each_fails(stage, peer, "unexpected-frame", frames)


@case("LINK-6", refusals="unexpected-frame", live=True)
async def wrong_numbers(stage: Stage) -> None:
    """A frame with any other number than the next is out of turn, be it an answer or not."""
    frames = {
        "offer": frame("offer", number=10**9, ids=[]),
        "send": frame("send", number=10**9, items=[]),
        "ack": frame("ack", number=10**9, results=[]),
        "want": frame("want", offer=10**9, ids=[]),
    }
    await expect_each_fails(stage, await stage.peer(), "unexpected-frame", frames)


@case("LINK-6", live=True)
async def error_is_not_answered(stage: Stage) -> None:
    """An `error` may come at any time, with any code, and the node does not answer it."""
    peer = await stage.peer()
    session = await peer.connect()
    await session.sync()
    for connection in (session.connection, (await peer.greet()).connection):
        await connection.send("error", code="org.example.bored", text="sent by a test")
        answers = [it for it in await connection.frames_until_closed() if it["type"] == "error"]
        expect("Errors in answer to an error", answers, [])
    await peer.expect_served()
