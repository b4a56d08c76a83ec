"""A group's names, proofs, invitations and seals (groups.md)."""

import base64
import hmac
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from . import admission, shapes
from .cbor import Malformed, Map, encode, sha256
from .emission import CONTROL_KINDS, SALT, Emission, read_content
from .names import TICKET, checked_text, read_fields
from .sealing import SUITE

LIST, REMOVAL, REQUEST, KEYS = RECORDS = (
    "group-list",
    "group-removal",
    "group-request",
    "group-keys",
)
SEALED = "sealed"
EPOCH = 32
INVITATION_PREFIX = "saysogroup1"
INVITATION_LABEL = "sayso/1 invitation"

_NONCE = bytes(12)


class Inner(NamedTuple):
    area: str
    kind: str
    # None if the bytes there are not content.
    content: Map | None


def is_name(text: object) -> bool:
    reserved = ("general", "group", "local", "project", "sayso")
    return shapes.matching("[a-z0-9_-]{1,32}")(text) and text not in reserved


def is_inner(area: str, name: str) -> bool:
    return area == name or area.startswith(f"{name}.")


def group_area(founder: bytes, name: str) -> str:
    return "group." + sha256(encode(["sayso/1 group", founder, name]))[:16].hex()


def epoch_name(epoch: bytes) -> str:
    return sha256(encode(["sayso/1 epoch", epoch]))[:16].hex()


def removal_mark(removal: Emission) -> str:
    return removal.id[:8].hex()


def list_proof(epoch: bytes, signing_key: bytes) -> str:
    return hmac.new(epoch, encode(["sayso/1 list", signing_key]), "sha256").hexdigest()


def request_proof(key: bytes, area: str, joiner: bytes) -> str:
    return hmac.new(key, encode(["sayso/1 request", area, joiner]), "sha256").hexdigest()


def invitation_text(invitation: Map) -> str:
    return INVITATION_PREFIX + checked_text(INVITATION_LABEL, encode(invitation))


def read_invitation(text: str) -> Map:
    fields: shapes.Fields = {
        "name": is_name,
        "keeper": shapes.PUBLIC_KEY,
        "founder?": shapes.PUBLIC_KEY,
        "key": shapes.octets(16, 16),
    }
    return read_fields(text, INVITATION_PREFIX, INVITATION_LABEL, TICKET | fields)


def invited_area(invitation: Map) -> str:
    return group_area(invitation.get("founder") or invitation["keeper"], invitation["name"])


def invitation_hash(invitation: Map) -> str:
    return sha256(encode([INVITATION_LABEL, invited_area(invitation), invitation["secret"]])).hex()


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def read_base64url(text: str) -> bytes:
    data = base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))
    if base64url(data) != text:
        raise ValueError("it has spare bits")
    return data


def _cipher(epoch: bytes, salt: bytes, envelope: Map) -> AESGCM:
    bound = [envelope[name] for name in ("node", "actor", "area", "stream", "seq")]
    info = encode(["sayso/1 sealed", *bound])
    return AESGCM(HKDF(algorithm=SHA256(), length=32, salt=salt, info=info).derive(epoch))


def seal(plaintext: bytes, epoch: bytes, salt: bytes, envelope: Map) -> Map:
    """The content of a sealed emission whose envelope has these fields."""
    sealed = _cipher(epoch, salt, envelope).encrypt(_NONCE, plaintext, None)
    return {"epoch": epoch_name(epoch), "sealed": base64url(sealed)}


def unseal(emission: Emission, name: str, epochs: Iterable[bytes]) -> Inner | None:
    """What a sealed emission of the group with this name says, or None if it stays unopened."""
    if emission.kind != SEALED or emission.body is None or not emission.is_well_formed:
        return None
    epoch = next((it for it in epochs if epoch_name(it) == emission["epoch"]), None)
    if epoch is None:
        return None
    try:
        cipher = _cipher(epoch, emission.body[:SALT], emission.payload)
        plaintext = cipher.decrypt(_NONCE, read_base64url(emission["sealed"]), None)
        if not (parts := re.fullmatch(rb"([^ ]+) ([^ ]+) (.*)", plaintext, re.DOTALL)):
            return None
        area, kind = parts[1].decode(), parts[2].decode()
        admission.check_payload(emission.payload | {"area": area, "kind": kind})
    except (InvalidTag, ValueError, Malformed):
        return None
    if kind in (*CONTROL_KINDS, *RECORDS, SEALED) or not is_inner(area, name):
        return None
    return Inner(area, kind, read_content(parts[3]))


def _keys_info(area: str | None) -> bytes:
    return sha256(encode(["sayso/1 keys", area]))


def seal_keys(epochs: Sequence[bytes], area: str, sealing_keys: Iterable[str]) -> Map:
    """The content of a record of keys."""
    sealed = {}
    for each in sealing_keys:
        public = X25519PublicKey.from_public_bytes(bytes.fromhex(each))
        sealed[each] = base64url(SUITE.encrypt(b"".join(epochs), public, info=_keys_info(area)))
    return {"epochs": list(map(epoch_name, epochs)), "sealed": sealed}


def unseal_keys(record: Emission, private: X25519PrivateKey) -> list[bytes]:
    """The epochs that a record has for this sealing key, under their right names."""
    public = private.public_key().public_bytes_raw().hex()
    if record.kind != KEYS or not record.is_well_formed or public not in record["sealed"]:
        return []
    try:
        sealed = read_base64url(record["sealed"][public])
        joined = SUITE.decrypt(sealed, private, info=_keys_info(record.area))
    except (InvalidTag, ValueError):
        return []
    epochs = (joined[start : start + EPOCH] for start in range(0, len(joined), EPOCH))
    return [
        it for it, name in zip(epochs, record["epochs"], strict=False) if epoch_name(it) == name
    ]
