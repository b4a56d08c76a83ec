"""Frames, as frames.cddl defines them."""

from typing import Any

from . import shapes
from .cbor import Malformed, Map, decode, encode
from .shapes import NATURAL, POSITIVE, array, instance, matching, octets, row

MAX_FRAME = 1_048_576
MAX_HANDSHAKE_FRAME = 4_096
MAX_LIST = 1_024
WINDOW = 8
# Of outright wants, and of `sync` frames.
MAX_WAITING = 64

_IDS = array(shapes.ID)
_NAME = matching(r"[A-Za-z0-9][A-Za-z0-9._-]{0,31}")
_CODE, _REASON, _CURSOR = shapes.text(1, 64), shapes.text(0, 512), octets(1, 128)
_RESULT = shapes.either(row(matching("stored|duplicate")), row(matching("refused"), _CODE, _REASON))

FRAMES: dict[str, shapes.Fields] = {
    "hello": {
        "versions": array(NATURAL, 1),
        "extensions": array(instance(str)),
        "node": shapes.PUBLIC_KEY,
        "nonce": octets(32, 32),
    },
    "auth": {
        "key": shapes.PUBLIC_KEY,
        "grant": shapes.GRANT,
        "signature": shapes.SIGNATURE,
        "name?": _NAME,
        "ticket?": octets(16, 16),
    },
    "welcome": {"name?": _NAME},
    "error": {"code": _CODE, "text": _REASON},
    "ping": {"token": NATURAL},
    "pong": {"token": NATURAL},
    "subscribe": {"areas": array(matching(r"[a-z0-9_.*-]{1,128}"), 0, 64), "cursor?": _CURSOR},
    "offer": {"number": POSITIVE, "ids": _IDS},
    "want": {"offer?": POSITIVE, "ids": _IDS},
    "send": {"number": POSITIVE, "items": array(shapes.ITEM), "gone?": _IDS, "cursor?": _CURSOR},
    "carry": {
        "number": POSITIVE,
        "parcels": array(row(instance(bytes), instance(bytes), NATURAL, NATURAL)),
    },
    "ack": {"number": POSITIVE, "results": array(_RESULT)},
    "sync": {"token": NATURAL},
    "synced": {"token": NATURAL},
}


def frame(frame_type: str, **fields: Any) -> Map:
    """A frame without the fields that are None, since optional fields are never null."""
    return {"type": frame_type} | {name: it for name, it in fields.items() if it is not None}


def framed(value: Any) -> bytes:
    data = encode(value)
    return len(data).to_bytes(4, "big") + data


def padded(unpadded: Map, size: int) -> Map:
    """The map with an unknown field that brings its encoding to exactly `size` bytes."""
    padding = "x" * (size - len(encode(unpadded | {"org.example.padding": ""})))
    excess = len(encode(unpadded | {"org.example.padding": padding})) - size
    return unpadded | {"org.example.padding": padding[excess:]}


def read_frame(data: bytes) -> Map:
    value: Map = decode(data)
    complaint = shapes.complaint(value, {"type": instance(str)})
    if complaint := complaint or shapes.complaint(value, FRAMES.get(value["type"], {})):
        raise Malformed("bad-frame", complaint)
    return value
