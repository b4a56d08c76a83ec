"""The checks of emissions.md that need no journal and no clock, for what a node sends."""

from . import shapes
from .cbor import Malformed, Map, sha256
from .emission import CONTROL_KINDS, MAX_ITEM, PROTECTED_START, Emission, signed_message
from .names import NETWORK_AREA, is_local
from .signatures import is_granted, revocation_message, verify

_ACTOR = shapes.both(shapes.text(1, 64), shapes.matching(r"[^@\x00-\x1f\x7f-\x9f]+"))
_PAYLOAD: shapes.Fields = {
    "v": shapes.POSITIVE,
    "kind": shapes.matching(r"[a-z][a-z0-9.-]{0,63}"),
    "node": shapes.PUBLIC_KEY,
    "grant": shapes.GRANT,
    "actor": _ACTOR,
    "session?": shapes.both(shapes.text(1, 128), shapes.matching(r"[^\x00-\x1f\x7f-\x9f]+")),
    "stream": shapes.octets(16, 16),
    "seq": shapes.POSITIVE,
    "prev?": shapes.ID,
    "time": shapes.NATURAL,
    "expires?": shapes.NATURAL,
    "area?": shapes.both(shapes.text(1, 128), shapes.matching(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")),
    "to?": shapes.PUBLIC_KEY,
    "to_actor?": _ACTOR,
    "withdraws?": shapes.array(shapes.ID, 1, 256),
    "body": shapes.ID,
}


def check_fields(emission: Emission) -> None:
    """Raises `Malformed` unless the envelope has the right form. Verifies no signature."""
    if len(emission.envelope) + len(emission.body or b"") > MAX_ITEM:
        raise Malformed("too-large", "envelope and body exceed the limit")
    check_payload(emission.payload)


def check_payload(payload: Map) -> None:
    if type(payload.get("v")) is int and payload["v"] != 1:
        raise Malformed("unsupported-version", "`v` is not 1")
    if complaint := shapes.complaint(payload, _PAYLOAD) or _conflict(payload):
        raise Malformed("bad-envelope", complaint)


def check(emission: Emission) -> None:
    """Raises `Malformed` with the code that a node has to refuse this item with, if any."""
    check_fields(emission)
    key, payload, signature = emission.parts
    if not is_granted(emission.node, key, emission.payload["grant"]):
        raise Malformed("bad-grant", "the root did not grant the key")
    if not verify(key, signature, signed_message(PROTECTED_START + key, payload)):
        raise Malformed("bad-signature", "the key did not sign the envelope")
    if emission.body is not None and sha256(emission.body) != emission.payload["body"]:
        raise Malformed("body-mismatch", "the body is not the one that was signed")
    if emission.kind in CONTROL_KINDS and not emission.is_well_formed:
        raise Malformed("bad-body", "a control body is absent or malformed")
    if emission.kind == "revocation" and not _is_signed_by_root(emission.content or {}):
        raise Malformed("bad-revocation", "the root did not sign such a part")
    if is_local(emission.area or ""):
        raise Malformed("local-area", "the area is local")


def _conflict(payload: Map) -> str | None:
    if ("prev" in payload) != (payload["seq"] > 1):
        return "`prev` does not go with `seq`"
    if ("area" in payload) == ("to" in payload):
        return "there is not exactly one of `area` and `to`"
    if "to" in payload and "expires" not in payload:
        return "`to` needs `expires`"
    if "to_actor" in payload and "to" not in payload:
        return "`to_actor` needs `to`"
    area, lasting = payload.get("area"), "expires" not in payload
    match payload["kind"]:
        case "observation" | "proposal" | "retraction" | "adjudication" | "erasure":
            fits = lasting and area != NETWORK_AREA
        case "revocation" | "card":
            fits = lasting and area == NETWORK_AREA
        case "mail" | "receipt":
            fits = area is None
        case _:
            fits = area != NETWORK_AREA
    return None if fits else "the destination or expiry does not suit the kind"


def _is_signed_by_root(content: Map) -> bool:
    root, signature = bytes.fromhex(content["node"]), bytes.fromhex(content["signature"])
    in_range: bool = content["part"] <= content["parts"]
    return in_range and verify(root, signature, revocation_message(content))
