"""Frames: their shapes (frames.cddl) and their framing (LINK-3 to LINK-5)."""

from typing import Any

from sayso_router.errors import LinkFailure, Refusal
from sayso_router.wire import cbor, names, shapes
from sayso_router.wire.emission import Outcome
from sayso_router.wire.shapes import GRANT, NATURAL, POSITIVE, PUBLIC_KEY, SIGNATURE, Fields

MAX_BYTES = 1 << 20
MAX_HANDSHAKE_BYTES = 4096
MAX_ENTRIES = 1024
_MAX_REASON_BYTES = 512
_LENGTH_BYTES = 4

Frame = dict[str, Any]


def _list(member: shapes.Shape) -> shapes.Shape:
    return shapes.array(member, 0, MAX_ENTRIES)


def _item(value: Any) -> bool:
    return (
        type(value) is list
        and len(value) == 2
        and type(value[0]) is bytes
        and (value[1] is None or type(value[1]) is bytes)
    )


def _result(value: Any) -> object:
    return value in (["stored"], ["duplicate"]) or _REFUSED(value)


_BYTES = shapes.octets(0, MAX_BYTES)
_CODE = shapes.text(1, 64)
_REASON = shapes.text(0, _MAX_REASON_BYTES)
_REFUSED = shapes.row(lambda status: status == "refused", _CODE, _REASON)
_IDS = _list(shapes.ID)
_CURSOR = shapes.octets(1, 128)
_TOKEN = Fields({"token": NATURAL})

SHAPES = {
    "hello": Fields(
        {
            "versions": shapes.array(NATURAL, 1, MAX_ENTRIES),
            "extensions": _list(shapes.text(0, MAX_BYTES)),
            "node": PUBLIC_KEY,
            "nonce": shapes.octets(32),
        }
    ),
    "auth": Fields(
        {"key": PUBLIC_KEY, "grant": GRANT, "signature": SIGNATURE},
        {"name": names.NODE_NAME, "ticket": shapes.octets(16)},
    ),
    "welcome": Fields({}, {"name": names.NODE_NAME}),
    "error": Fields({"code": _CODE, "text": _REASON}),
    "ping": _TOKEN,
    "pong": _TOKEN,
    "subscribe": Fields(
        {"areas": shapes.array(names.PATTERN, 0, names.MAX_PATTERNS)}, {"cursor": _CURSOR}
    ),
    "offer": Fields({"number": POSITIVE, "ids": _IDS}),
    "want": Fields({"ids": _IDS}, {"offer": POSITIVE}),
    "send": Fields({"number": POSITIVE, "items": _list(_item)}, {"gone": _IDS, "cursor": _CURSOR}),
    "carry": Fields(
        {"number": POSITIVE, "parcels": _list(shapes.row(_BYTES, _BYTES, NATURAL, NATURAL))}
    ),
    "ack": Fields({"number": POSITIVE, "results": _list(_result)}),
    "sync": _TOKEN,
    "synced": _TOKEN,
}


def frame(type_: str, **fields: Any) -> Frame:
    """Builds a frame, leaving out the fields that are None."""
    return {"type": type_, **{name: v for name, v in fields.items() if v is not None}}


def ack(number: int, outcomes: list[Outcome]) -> Frame:
    results = [
        ["refused", each.code, reason(each.text)] if each.code else [each.status]
        for each in outcomes
    ]
    return frame("ack", number=number, results=results)


def reason(text: str) -> str:
    return text.encode(errors="replace")[:_MAX_REASON_BYTES].decode(errors="ignore")


def write(outgoing: Frame) -> bytes:
    encoded = cbor.encode(outgoing)
    return len(encoded).to_bytes(_LENGTH_BYTES) + encoded


def take(buffer: bytearray, limit: int = MAX_BYTES) -> Frame | None:
    """Removes the first frame from the buffer; None until all of it has arrived."""
    if len(buffer) < _LENGTH_BYTES:
        return None
    length = int.from_bytes(buffer[:_LENGTH_BYTES])
    if length > limit:
        if buffer.startswith(b"HTTP"):  # Its TLS passes for a link's, so it shows only here.
            remedy = "if a node is behind it, dial that by a wss:// URL"
            raise LinkFailure("frame-too-large", f"what answers is a web server: {remedy}")
        raise LinkFailure("frame-too-large", f"a frame of {length:,} bytes is over {limit:,}")
    if len(buffer) < _LENGTH_BYTES + length:
        return None
    encoded = bytes(buffer[_LENGTH_BYTES : _LENGTH_BYTES + length])
    del buffer[: _LENGTH_BYTES + length]
    return _read(encoded)


def known_part(incoming: Frame) -> Frame:
    """Unknown fields have no limits of their own, and in memory can take 70 times their size."""
    known = SHAPES[incoming["type"]].names if incoming["type"] in SHAPES else ()
    return {name: v for name, v in incoming.items() if name == "type" or name in known}


def _read(encoded: bytes) -> Frame:
    try:
        incoming = cbor.decode(encoded)
    except Refusal as refusal:
        raise LinkFailure("bad-frame", f"a frame is badly encoded: {refusal}") from None
    if type(incoming) is not dict or type(incoming.get("type")) is not str:
        raise LinkFailure("bad-frame", "a frame is not a map with a text `type`")
    shape = SHAPES.get(incoming["type"])
    if shape and (fault := shape.fault(incoming)):
        raise LinkFailure("bad-frame", f"in a `{incoming['type']}` frame, {fault}")
    return incoming
