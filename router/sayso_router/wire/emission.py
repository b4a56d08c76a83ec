"""The envelope (spec/emissions.md): signing one, and reading one strictly."""

from hashlib import sha256
from typing import Any, Literal, NamedTuple

from sayso_router.errors import Refusal
from sayso_router.wire import cbor, keys, names, shapes, templates

VERSION = 1
MAX_BYTES = 65_536
MAX_WITHDRAWS = 256
SKEW_MS = 5 * 60 * 1000

CONTROL_KINDS = frozenset({"card", "revocation", "erasure", "receipt"})
SEALED = "sealed"
RECORD_KINDS = frozenset({"group-list", "group-removal", "group-request", "group-keys"})
UNERASABLE_KINDS = CONTROL_KINDS | RECORD_KINDS  # ERA-4, GRP-4
_NETWORK_KINDS = frozenset({"card", "revocation"})
_ADDRESSED_KINDS = frozenset({"mail", "receipt"})
_LASTING_KINDS = _NETWORK_KINDS | {
    "observation",
    "proposal",
    "retraction",
    "adjudication",
    "erasure",
}

# Tag 18, an array of four, and the protected header up to its key.
OPENING = bytes.fromhex("d284 5826 a2 0132 04 5820")
_KEY = slice(10, 42)
_UNPROTECTED_AT = 42
# A map of the nine fields that every payload has, with `area` and `prev`.
_USUAL_MAP_HEAD = 0xA0 + 11
_SIGNATURE_HEAD = b"\x58\x40"
_SIGNATURE_FIELD = 66
_SIGNED_OPENING = b"\x84" + cbor.encode("Signature1")

_PAYLOAD = shapes.Fields(
    {
        "v": shapes.POSITIVE,
        "kind": names.KIND,
        "node": shapes.PUBLIC_KEY,
        "grant": shapes.GRANT,
        "actor": names.ACTOR,
        "stream": shapes.octets(16),
        "seq": shapes.POSITIVE,
        "time": shapes.NATURAL,
        "body": shapes.ID,
    },
    {
        "session": names.SESSION,
        "prev": shapes.ID,
        "expires": shapes.NATURAL,
        "area": names.AREA,
        "to": shapes.PUBLIC_KEY,
        "to_actor": names.ACTOR,
        "withdraws": shapes.array(shapes.ID, 1, MAX_WITHDRAWS),
    },
)


class Item(NamedTuple):
    """An emission as it travels: nothing about it has been checked."""

    envelope: bytes
    body: bytes | None

    @property
    def id(self) -> bytes:
        return sha256(self.envelope).digest()

    @property
    def size(self) -> int:
        return len(self.envelope) + len(self.body or b"")


class Parcel(NamedTuple):
    """An addressed item on its way, with the two counters that are outside its signature."""

    item: Item
    hops: int
    attempt: int


class Outcome(NamedTuple):
    status: Literal["stored", "duplicate", "refused"]
    code: str = ""
    text: str = ""

    @classmethod
    def of(cls, refusal: Refusal) -> "Outcome":
        return cls("refused", refusal.code, refusal.text)

    @property
    def temporary(self) -> bool:
        return self.code in ("over-quota", "no-route", "no-transit")


STORED = Outcome("stored")
DUPLICATE = Outcome("duplicate")


class Heading(NamedTuple):
    """What an author chooses about an envelope."""

    kind: str
    actor: str
    session: str | None = None
    area: str | None = None
    to: bytes | None = None
    to_actor: str | None = None
    expires: int | None = None
    withdraws: tuple[bytes, ...] = ()


class Slot(NamedTuple):
    """A place in a stream."""

    stream: bytes
    seq: int = 1
    prev: bytes | None = None


class Emission(NamedTuple):
    id: bytes
    envelope: bytes
    body: bytes | None
    kind: str
    node: bytes
    key: bytes
    generation: int
    root_signature: bytes
    actor: str
    session: str | None
    stream: bytes
    seq: int
    prev: bytes | None
    time: int
    expires: int | None
    area: str | None
    to: bytes | None
    to_actor: str | None
    withdraws: tuple[bytes, ...]

    @property
    def item(self) -> Item:
        return Item(self.envelope, self.body)


# For each shape of envelope, the fields of an `Emission` before its place in the stream, and after.
_read_before: dict[object, tuple[tuple[Any, ...], tuple[Any, ...]]] = {}
_REMEMBERED_SHAPES = 2048
_KIND, _SEQ, _EXPIRES = map(Emission._fields.index, ("kind", "seq", "expires"))
_new = tuple.__new__


def is_expired(expires: int | None, now: int) -> bool:
    return expires is not None and now > expires + SKEW_MS


def may_be_sealed(kind: str, *, expires: bool) -> bool:
    """GRP-11."""
    is_barred = kind == SEALED or kind in UNERASABLE_KINDS or kind in _ADDRESSED_KINDS
    return not (is_barred or (expires and kind in _LASTING_KINDS))


def sign(signer: keys.NodeSigner, heading: Heading, slot: Slot, time: int, body: bytes) -> Emission:
    fields = {
        **heading._asdict(),
        **slot._asdict(),
        "withdraws": list(heading.withdraws) or None,
        "v": VERSION,
        "node": signer.node,
        "grant": signer.grant,
        "time": time,
        "body": sha256(body).digest(),
    }
    payload = cbor.encode({name: value for name, value in fields.items() if value is not None})
    # Reading it back holds our own emissions to the rules that peers will apply.
    return read(Item(wrap(signer.key, payload), body))


def wrap(key: keys.KeyPair, payload: bytes) -> bytes:
    """The envelope in which the key signs this payload."""
    unsigned = OPENING + key.public + b"\xa0" + cbor.encode(payload)
    return unsigned + _SIGNATURE_HEAD + key.sign(_to_be_signed(unsigned))


def _to_be_signed(unsigned: bytes) -> bytes:
    """COSE's Sig_structure, spliced from an envelope that lacks its last field."""
    return _SIGNED_OPENING + unsigned[2:_UNPROTECTED_AT] + b"\x40" + unsigned[_UNPROTECTED_AT + 1 :]


def is_signed(envelope: bytes) -> bool:
    """Checks only the signature (EM-8). It is safe on bytes of any form."""
    unsigned = envelope[:-_SIGNATURE_FIELD]
    if len(unsigned) <= _UNPROTECTED_AT:
        return False
    return keys.verify(envelope[_KEY], envelope[-64:], _to_be_signed(unsigned))


def read(item: Item) -> Emission:
    """Applies every rule of form to an item. It checks no signature.

    Most envelopes differ from one that was read before only in fields that may hold any value.
    Those are not read again in full, which would take four times as long.
    """
    envelope, body = item
    if not (parts := templates.split(envelope)):
        return read_strictly(item)
    template, (heads, seq, body_hash, kind, prev, time, actor, rest, _) = parts
    shape = template, heads, len(seq), kind, actor, rest
    like = _read_before.get(shape)
    if like and (
        body is None
        or (len(envelope) + len(body) <= MAX_BYTES and sha256(body).digest() == body_hash)
    ):
        place = int.from_bytes(seq[1:] or seq), prev, int.from_bytes(time)
        return _new(
            Emission, (sha256(envelope).digest(), envelope, body, *like[0], *place, *like[1])
        )
    emission = read_strictly(item)
    # With any further field it seldom comes again, and an unknown one could pass for those above.
    if heads[-1] == _USUAL_MAP_HEAD + (emission.session is not None):
        if len(_read_before) >= _REMEMBERED_SHAPES:
            _read_before.clear()
        _read_before[shape] = emission[_KIND:_SEQ], emission[_EXPIRES:]
    return emission


def read_strictly(item: Item) -> Emission:
    envelope, body = item
    if item.size > MAX_BYTES:
        raise Refusal("too-large", f"the emission is {item.size:,} bytes; the limit is 65,536")
    payload = cbor.decode(_payload_bytes(envelope))
    _check_fields(payload)
    if body is not None and sha256(body).digest() != payload["body"]:
        raise Refusal("body-mismatch", "the body is not the one that the envelope signs")
    get = payload.get
    return Emission(
        sha256(envelope).digest(),
        envelope,
        body,
        payload["kind"],
        payload["node"],
        envelope[_KEY],
        payload["grant"][0],
        payload["grant"][1],
        payload["actor"],
        get("session"),
        payload["stream"],
        payload["seq"],
        get("prev"),
        payload["time"],
        get("expires"),
        get("area"),
        get("to"),
        get("to_actor"),
        tuple(get("withdraws", ())),
    )


def _payload_bytes(envelope: bytes) -> bytes:
    """The payload of an envelope, which must have exactly the layout of EM-3."""
    _expect(envelope, 0, OPENING)
    _expect(envelope, _UNPROTECTED_AT, b"\xa0")
    span = cbor.read_bytes_head(envelope, _UNPROTECTED_AT + 1)
    if span is None:
        raise Refusal("bad-envelope", "the payload is not a byte string of definite length")
    begin, end = span
    _expect(envelope, end, _SIGNATURE_HEAD)
    if len(envelope) < end + _SIGNATURE_FIELD:
        raise Refusal("truncated", "the envelope ends early")
    if len(envelope) > end + _SIGNATURE_FIELD:
        raise Refusal("non-canonical", "bytes follow the envelope's signature")
    if begin - (_UNPROTECTED_AT + 1) != len(cbor.encode(end - begin)):
        raise Refusal("non-canonical", "the payload's length is not in its shortest form")
    return envelope[begin:end]


def _expect(envelope: bytes, start: int, fixed: bytes) -> None:
    if not fixed.startswith(envelope[start : start + len(fixed)]):
        raise Refusal("bad-envelope", "this is not a COSE_Sign1 in the layout that Sayso uses")


def _check_fields(payload: Any) -> None:
    """EM-4, EM-5, EM-6."""
    version = payload.get("v") if type(payload) is dict else None
    if type(version) is int and version != VERSION:
        raise Refusal("unsupported-version", f"the emission is of version {version}, not 1")
    fault = _PAYLOAD.fault(payload) or _conflict_between_fields(payload)
    if fault:
        raise Refusal("bad-envelope", f"in the payload, {fault}")


def _conflict_between_fields(payload: dict[str, Any]) -> str | None:
    kind, addressed, expires = payload["kind"], "to" in payload, "expires" in payload
    if ("prev" in payload) != (payload["seq"] > 1):
        return "`prev` has to be there exactly when `seq` is above 1"
    if addressed == ("area" in payload):
        return "there has to be exactly one of `area` and `to`"
    if addressed and not expires:
        return "`to` needs `expires`"
    if not addressed and ("to_actor" in payload or kind in _ADDRESSED_KINDS):
        return "`to` is missing"
    if expires and kind in _LASTING_KINDS:
        return f"kind {kind} cannot expire"
    if (payload.get("area") == names.NETWORK_AREA) != (kind in _NETWORK_KINDS):
        return f"{names.NETWORK_AREA} is for cards and revocations, and they go nowhere else"
    return None
